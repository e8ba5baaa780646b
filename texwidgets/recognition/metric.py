"""Distance in a metric whitened by a texture's own spread: G 22 with the covariance of G 23 put to work."""

import itertools
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from ..images.threads import single_blas


class Metric(NamedTuple):
    """A mean signature, and the lower-triangular matrix that whitens departures from it."""

    mean: np.ndarray
    whitener: np.ndarray

    def squared_distances(self, features: np.ndarray) -> np.ndarray:
        """Return the squared Mahalanobis distance of each column from the mean."""
        out = np.full(features.shape[1], 1e-6, np.float32)  # its log must exist
        bands = list(itertools.pairwise(len(self.mean) * i // 4 for i in range(5)))
        with single_blas:
            for start in range(0, len(out), 512):  # a block stays in the cache
                block = features[:, start : start + 512] - self.mean[:, None]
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
    """Return the lower-triangular W for which ``|W x|`` is the Mahalanobis length of x. Overwrites."""
    factor, invert = lapack.get_lapack_funcs(("potrf", "trtri"), (covariance,))
    upper, failed = factor(covariance.T, overwrite_a=True)
    if failed:
        raise ValueError(
            "The sample's statistics are degenerate: mask its extreme values, or give a larger one."
        )
    return invert(upper, overwrite_c=True)[0].T.astype(np.float32, copy=False)
