"""Distance in a metric whitened by a texture's own spread: G 22 with the covariance of G 23 put to work."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..compute.lanes import WIDTH, add, load, multiply, spread, store
from ..compute.threads import contiguous, fast_kernel, single_blas


class Metric(NamedTuple):
    """A mean signature, and the lower-triangular matrix that whitens departures from it."""

    mean: np.ndarray
    whitener: np.ndarray

    def squared_distances(self, features: Sequence[np.ndarray]) -> np.ndarray:
        """Return the squared Mahalanobis distance of each column; the rows come in blocks."""
        out = np.full(features[0].shape[1], 1e-6, np.float32)  # its log must exist
        bands = list(itertools.pairwise(len(self.mean) * i // 4 for i in range(5)))
        with single_blas:
            for start in range(0, len(out), 512):  # a block stays in the cache
                block = np.concatenate([rows[:, start : start + 512] for rows in features])
                block -= self.mean[:, None]
                for top, bottom in bands:
                    white = self.whitener[top:bottom, :bottom] @ block[:bottom]
                    out[start : start + 512] += np.einsum("ij,ij->j", white, white)
        return out


def shrink(
    covariance: np.ndarray, amount: float, floor: float, slack: np.ndarray | float = 1.0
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
