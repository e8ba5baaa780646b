"""Classes as clouds of windows: each a mean, in a metric that all share, widened along its own scatter."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import xarray as xr

from ...compute.threads import run_parallel
from ...stored import stored_array
from .. import views
from ..metric import shrink, whitener
from .describe import Windows

SHRINKAGE, FLOOR = 0.1, 1e-5
"""How far the shared covariance's correlations are weakened, and what is added to its variances. Tuned on
KTH-TIPS and Brodatz, as are the next three; a factor of two in any moves the error by 0.1 or 0.2 points."""

OWN = 1.0
"""The weight of a class's own scatter, against the shared covariance."""

VARIED = 0.2
"""The weight of its variants' scatter."""

RANK = 100
"""A class is widened along at most so many directions."""

BLOCK = 64
"""Windows are measured so many at a time, which bounds the memory that a large image takes."""


class Cloud(NamedTuple):
    """(window, feature), and weights that sum to 1."""

    features: np.ndarray
    weights: np.ndarray

    def scatter_about(self, mean: np.ndarray, weight: float) -> np.ndarray:
        """Return the rows R for which R'R is `weight` times the covariance about `mean`."""
        return (self.features - mean) * np.sqrt(weight * self.weights)[:, None]


class Geometry(NamedTuple):
    """Where the classes lie. "White" is the space in which the shared covariance is the identity.

    Attributes
    ----------
    origin
        (feature,): the mean of the classes' means.
    whitener
        (white, feature).
    means
        (class, white).
    directions
        (class, direction, white): the D for which ``|z|**2 - |D z|**2`` is the class's squared distance.
    """

    origin: np.ndarray
    whitener: np.ndarray
    means: np.ndarray
    directions: np.ndarray

    @classmethod
    def fit(cls, own: Sequence[Cloud], varied: Sequence[Cloud]) -> Self:
        """Fit a class to each cloud of `own` windows, and widen it by the `varied` ones too."""
        means = np.array([cloud.weights @ cloud.features for cloud in own])
        scatters = [cloud.scatter_about(mean, 1) for cloud, mean in zip(own, means, strict=True)]
        pooled = np.concatenate(scatters)
        white = whitener(shrink(pooled.T @ pooled / len(own), SHRINKAGE, FLOOR))

        def directions(k: int) -> np.ndarray:
            rows = np.concatenate([scatters[k] * OWN**0.5, varied[k].scatter_about(means[k], VARIED)])
            found = _discounted_directions(rows @ white.T)
            return np.pad(found, [(0, RANK - len(found)), (0, 0)])

        origin = means.mean(axis=0)
        each = np.array(run_parallel(directions, range(len(own))))
        return cls(origin, white, (means - origin) @ white.T, each)

    def only(self, k: int) -> "Geometry":
        return Geometry(self.origin, self.whitener, self.means[k : k + 1], self.directions[k : k + 1])

    def squared_distances(self, features: np.ndarray) -> np.ndarray:
        """Return (window, class)."""
        found = []
        for start in range(0, len(features), BLOCK):
            white = (features[start : start + BLOCK] - self.origin) @ self.whitener.T
            apart = white - self.means[:, None]
            along = apart @ self.directions.transpose(0, 2, 1)
            whole = np.einsum("cwf,cwf->wc", apart, apart)
            rounding = 1e-6 * whole + 1e-3  # the difference must stay above 0 in single precision
            found.append(np.maximum(whole - np.einsum("cwd,cwd->wc", along, along), rounding))
        return np.concatenate(found)

    def distances(self, images: Sequence[Windows]) -> np.ndarray:
        """Return (image, class): the log of the harmonic mean of the windows' squared distances.

        That mean is not swayed by an odd window, as the plain one is. A part of a window is noisier by
        1 / coverage, so it is scaled back by that.
        """
        squares = self.squared_distances(np.concatenate([windows.features for windows in images]))
        starts = np.cumsum([0, *(len(windows.features) for windows in images[:-1])])
        coverage = np.array([windows.coverage.sum() for windows in images], float)
        return np.log(coverage[:, None] / np.add.reduceat(1 / squares, starts, dtype=float))

    def to_dataset(self) -> xr.Dataset:
        return xr.Dataset(
            {
                "origin": ("feature", self.origin),
                "whitener": (("white", "feature"), self.whitener),
                "means": (("texture", "white"), self.means),
                "directions": (("texture", "direction", "white"), self.directions),
            }
        )

    @classmethod
    def from_dataset(cls, dataset: xr.Dataset, features: int) -> Self:
        return cls(
            stored_array(dataset, "origin", {"feature": features}),
            stored_array(dataset, "whitener", {"white": features, "feature": features}),
            stored_array(dataset, "means", {"texture": None, "white": features}),
            stored_array(dataset, "directions", {"texture": None, "direction": None, "white": features}),
        )


def _discounted_directions(rows: np.ndarray) -> np.ndarray:
    """Return the D for which I - D'D is the inverse of I + R'R, by Woodbury's identity.

    More than `RANK` rows are first reduced to that many, by one step of subspace iteration.
    """
    if len(rows) > RANK:
        basis, _ = np.linalg.qr(rows @ rows[views.spread_out(len(rows), RANK)].T)
        rows = basis.T @ rows
    rows = rows.astype(float)
    factor = np.linalg.cholesky(np.eye(len(rows)) + rows @ rows.T)
    return (np.linalg.inv(factor) @ rows).astype(np.float32)
