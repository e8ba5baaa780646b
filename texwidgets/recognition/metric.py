"""Distance in a metric whitened by a texture's own spread, after Goon and Rolland's equations 22 and 23."""

import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..compute.lanes import WIDTH, add, load, multiply, spread, store
from ..compute.threads import contiguous, fast_kernel, run_parallel, single_blas, split

_CACHED = 512  # columns of features that stay in a core's cache


class Metric(NamedTuple):
    """A mean signature, and the lower-triangular matrix that whitens departures from it."""

    mean: np.ndarray
    whitener: np.ndarray

    def whiten(self, features: np.ndarray) -> np.ndarray:
        """Turn (feature, window) into (window, feature) where the metric is Euclid's and the mean is 0."""
        with single_blas:
            return (features.T - self.mean) @ self.whitener.T

    def squared_distances(self, features: Sequence[np.ndarray]) -> np.ndarray:
        """Return the squared Mahalanobis distance of each column; the rows come in blocks."""
        squared = np.full(features[0].shape[1], 1e-6, np.float32)  # its log must exist
        # Most of the triangle's zeros are skipped by taking it in strips.
        strips = list(itertools.pairwise(len(self.mean) * i // 4 for i in range(5)))

        def measure(columns: slice, block: np.ndarray) -> None:
            for top, bottom in strips:
                white = self.whitener[top:bottom, :bottom] @ block[:bottom]
                squared[columns] += np.einsum("ij,ij->j", white, white)

        self._each_block(measure, features)
        return squared

    def excess(self, features: Sequence[np.ndarray], points: np.ndarray) -> np.ndarray:
        """Return (point, column): the squared distance from each whitened point, less that from the mean."""
        excess = np.empty((len(points), features[0].shape[1]), np.float32)
        with single_blas:
            weights = -2 * points @ self.whitener

        def measure(columns: slice, block: np.ndarray) -> None:
            excess[:, columns] = weights @ block

        self._each_block(measure, features)
        return excess + (points**2).sum(axis=1, keepdims=True)

    def _each_block(self, task: Callable[[slice, np.ndarray], None], features: Sequence[np.ndarray]) -> None:
        """Call `task` on the departures from the mean, a few columns at a time."""

        def run(span: tuple[int, int]) -> None:
            block = np.concatenate([rows[:, slice(*span)] for rows in features])
            block -= self.mean[:, None]
            task(slice(*span), block)

        with single_blas:
            run_parallel(run, split(features[0].shape[1], least=_CACHED // 2, most=_CACHED))


def shrink(
    covariance: np.ndarray, amount: float, floor: np.ndarray | float, slack: np.ndarray | float = 1.0
) -> np.ndarray:
    """Weaken a covariance's correlations, in place, since few windows stand behind many features.

    The variances are raised by `floor`, so that none is 0, and multiplied by `slack`.
    """
    variances = (np.abs(covariance.diagonal()) + floor) * slack
    covariance *= 1 - amount
    np.fill_diagonal(covariance, variances)
    return covariance


def whitener(covariance: np.ndarray) -> np.ndarray:
    """Return the lower-triangular W for which ``|W x|`` is the Mahalanobis length of x."""
    try:
        return contiguous(_inverse_factor(contiguous(covariance, np.float32)))
    except np.linalg.LinAlgError as error:
        message = "The sample's statistics are degenerate: mask its extreme values, or give a larger one."
        raise ValueError(message) from error


@fast_kernel
def _inverse_factor(covariance: np.ndarray) -> np.ndarray:
    """Invert the Cholesky factor. SciPy would hold the GIL, so folds could not be fitted side by side."""
    lower = np.linalg.cholesky(covariance)
    size = len(lower)
    inverse = np.zeros((size, size + WIDTH), np.float32)
    for row in range(size):
        scale = -1 / lower[row, row]
        for start in range(0, row, WIDTH):
            total = spread(0)
            for k in range(start, row):
                total = add(total, multiply(spread(lower[row, k]), load(inverse, k * (size + WIDTH) + start)))
            store(inverse, row * (size + WIDTH) + start, multiply(total, spread(scale)))
        inverse[row, row] = -scale
    return inverse[:, :size]
