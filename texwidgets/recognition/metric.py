"""Distance in a metric whitened by a texture's own spread, after Goon and Rolland's equations 22 and 23."""

import itertools
from collections.abc import Sequence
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
        return self.measure(features, np.empty((0, len(self.mean)), np.float32))[0]

    def measure(self, features: Sequence[np.ndarray], points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return `squared_distances`, and (point, column): the excess of those from whitened `points`."""
        count = features[0].shape[1]
        squared = np.full(count, 1e-6, np.float32)  # its log must exist
        excess = np.empty((len(points), count), np.float32)
        # Most of the triangle's zeros are skipped by taking it in strips.
        strips = list(itertools.pairwise(len(self.mean) * i // 4 for i in range(5)))

        def measure_columns(span: tuple[int, int]) -> None:
            columns = slice(*span)
            block = np.concatenate([rows[:, columns] for rows in features])
            block -= self.mean[:, None]
            excess[:, columns] = weights @ block
            for top, bottom in strips:
                white = self.whitener[top:bottom, :bottom] @ block[:bottom]
                squared[columns] += np.einsum("ij,ij->j", white, white)

        with single_blas:
            weights = -2 * points @ self.whitener
            run_parallel(measure_columns, split(count, least=_CACHED // 2, most=_CACHED))
        excess += (points**2).sum(axis=1, keepdims=True)
        return squared, excess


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
