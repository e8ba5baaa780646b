"""The local conditional density, by a plain histogram (P 3) and by Parzen windows (P 4, 5)."""

from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ..checks import check_choice, check_integer, refuse
from ..images.intake import require_plane
from ..images.pixels import Pixels
from .neighbourhoods import as_plane

METHODS = ("parzen", "histogram")
MAX_LEVELS = 1024
_DEFAULT_LEVELS = 256


def neighbours_at(pixels: Pixels, y: int, x: int, offsets: np.ndarray) -> np.ndarray:
    """Return the grey values at `offsets` from a pixel, NaN where there is none."""
    height, width = require_plane(pixels).shape
    places = offsets + np.array([check_integer("y", y, 0, height - 1), check_integer("x", x, 0, width - 1)])
    inside = ((places >= 0) & (places < pixels.shape)).all(axis=1)
    values = np.full(len(offsets), np.nan)
    values[inside] = as_plane(pixels[tuple(places[inside].T)])
    return values


def local_conditional(
    vectors: np.ndarray, bandwidth: float, neighbours: ArrayLike, method: str, levels: int | None
) -> xr.DataArray:
    """Return P(level | neighbours), from rows of a site's value and its neighbours'."""
    method, bins = check_choice("method", method, METHODS), _Levels(vectors, levels)
    given = np.asarray(neighbours)
    if given.shape != (vectors.shape[1] - 1,) or given.dtype.kind not in "biuf":
        raise refuse("neighbours", neighbours, f"give {vectors.shape[1] - 1} numbers, one for each offset")
    known = np.isfinite(given)
    given, around = given[known].astype(float), vectors[:, 1:][:, known]
    if method == "histogram":
        centres = vectors[(bins.index(around) == bins.index(given)).all(axis=1), 0]
        frequency, matches = np.bincount(bins.index(centres), minlength=bins.count), float(len(centres))
    else:
        exponents = -(((around - given) / bandwidth) ** 2).sum(axis=1) / 2
        weights = np.exp(exponents - exponents.max())
        values, which = np.unique(vectors[:, 0], return_inverse=True)
        masses = np.bincount(which, weights)
        frequency = _smooth(bins, values, masses, bandwidth)
        matches = weights.sum() ** 2 / (weights @ weights)
    return xr.DataArray(
        frequency / frequency.sum() if matches else np.full(bins.count, np.nan),
        dims="grey",
        coords={"grey": bins.centres, "matches": matches},
        name="probability",
        attrs=_settings(method, bandwidth),
    )


def pair_frequency(
    vectors: np.ndarray, column: int, bandwidth: float, method: str, levels: int | None
) -> xr.DataArray:
    """Return the joint frequency of a site's level and that of the neighbour in `column`."""
    method, bins = check_choice("method", method, METHODS), _Levels(vectors, levels)
    if method == "histogram":
        cells = bins.index(vectors[:, 0]) * bins.count + bins.index(vectors[:, column])
        frequency = np.bincount(cells, minlength=bins.count**2).reshape(bins.count, -1).astype(float)
    else:
        from scipy.sparse import csr_array

        frequency = np.zeros((bins.count, bins.count))
        for part in _parts(len(vectors)):
            values, which = np.unique(vectors[part][:, [0, column]], return_inverse=True)
            site, neighbour = which.reshape(-1, 2).T
            pairs = csr_array((np.ones(site.size), (site, neighbour)), (len(values), len(values)))
            kernels = bins.kernels(values, bandwidth)
            frequency += kernels.T @ (pairs @ kernels)
    return xr.DataArray(
        frequency / frequency.sum(),
        coords={"grey": bins.centres, "neighbour": bins.centres},
        name="frequency",
        attrs=_settings(method, bandwidth),
    )


class _Levels:
    """Equal bins over a sample's range: the paper's set of grey levels."""

    def __init__(self, vectors: np.ndarray, levels: int | None) -> None:
        low, high = vectors.min(), vectors.max()
        whole = not (vectors != np.rint(vectors)).any()
        self.low, self.high = (low - 0.5, high + 0.5) if whole or low == high else (low, high)
        if levels is None:
            self.count = int(min(high - low + 1, _DEFAULT_LEVELS)) if whole else _DEFAULT_LEVELS
        else:
            self.count = check_integer("levels", levels, 2, MAX_LEVELS)
        self.step = (self.high - self.low) / self.count
        self.centres = self.low + (np.arange(self.count) + 0.5) * self.step

    def index(self, values: np.ndarray) -> np.ndarray:
        """Return each value's bin, or -1 outside them all."""
        bins = ((values - self.low) / self.step).clip(0, self.count - 1).astype(np.intp)
        return np.where((values < self.low) | (values > self.high), -1, bins)

    def kernels(self, values: np.ndarray, bandwidth: float) -> np.ndarray:
        """Return, for each value, the part of its Gaussian window that falls in each bin.

        A window's height at the bins' centres would miss it altogether where it is narrower than they are.
        """
        from scipy.special import erf

        edges = self.low + np.arange(self.count + 1) * self.step
        return np.diff(erf((edges - values[:, None]) / bandwidth / np.sqrt(2)), axis=1) / 2


def _smooth(bins: _Levels, values: np.ndarray, masses: np.ndarray, bandwidth: float) -> np.ndarray:
    return np.sum(
        [masses[part] @ bins.kernels(values[part], bandwidth) for part in _parts(len(values))], axis=0
    )


def _parts(length: int) -> list[slice]:
    return [slice(start, start + 4096) for start in range(0, length, 4096)]


def _settings(method: str, bandwidth: float) -> dict[str, Any]:
    return {"method": method} | ({"bandwidth": bandwidth} if method == "parzen" else {})
