"""From windows' squared distances to a sharp, steady log distance on the grid of cells."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from ...compute.fastexp import fast_exp
from ...compute.threads import fast_kernel
from ..signature import CELL

LEAST_COVERAGE = 0.05
"""A window with less of its area usable has too few sites to judge."""

_NONE = np.float32(1e9)


@dataclass(frozen=True)
class Sharpening:
    """How distances are cleaned up. The defaults were tuned on Brodatz mosaics.

    Attributes
    ----------
    exponent
        A clipped window is noisier by ``coverage ** -exponent``, which is divided out.
    ceiling
        That is done for squared distances up to here, which the texture's own windows seldom pass. So another
        texture stays far even at a border.
    shift
        How far, in windows, a cell looks for the window that suits it best.
    blur
        The smoothing's standard deviation, in windows.
    edge
        The step in log distance that the smoothing leaves standing.
    """

    exponent: float
    ceiling: float
    shift: float = 0.5
    blur: float = 1.0
    edge: float = 0.6

    def log_distances(self, squared: np.ndarray, coverage: np.ndarray) -> np.ndarray:
        """Return each window's log squared distance, as if it were whole; NaN where it is too clipped."""
        usable = coverage >= LEAST_COVERAGE
        noise = np.where(usable, coverage, 1) ** -self.exponent
        whole = np.maximum(squared / noise, squared - self.ceiling * (noise - 1))
        return np.where(usable, np.log(whole), np.nan)

    def cautious_log_distances(self, squared: np.ndarray, coverage: np.ndarray) -> np.ndarray:
        """Do the same with no ceiling: among many clipped windows, one is far by chance."""
        return replace(self, ceiling=1e30).log_distances(squared, coverage)

    def sharpen(self, distances: np.ndarray, window: int) -> np.ndarray:
        """Return the log distance of the best window near each cell, smoothed except at edges.

        A window that straddles a border between textures fits neither, but one a little further in does.
        """
        sigma, margin = self.blur * window / CELL, self._margin(window)
        height, width = distances.shape
        padded = np.full((height + 2 * margin, width + 2 * margin), _NONE)
        inner = np.s_[margin : margin + height, margin : margin + width]
        padded[inner] = np.where(np.isnan(distances), _NONE, distances)
        stride = padded.shape[1]
        span = (margin * (stride + 1), (height - 1) * stride + width)  # from the first cell to the last

        near = _disc(self.shift * window / CELL)
        padded[inner] = _least(padded.ravel(), near @ (stride, 1), *span).reshape(padded.shape)[inner]
        around = _disc(1.75 * sigma)
        closeness = (-(around**2).sum(axis=1) / (2 * sigma**2)).astype(np.float32)
        smooth = _smooth(padded.ravel(), around @ (stride, 1), closeness, *span, self.edge)
        return np.where(padded[inner] < _NONE, smooth.reshape(padded.shape)[inner], np.nan)

    def halo(self, window: int) -> int:
        """Return how far, in pixels, `sharpen` and then interpolation reach."""
        return CELL * (int(self.shift * window / CELL) + self._margin(window) + 3)

    def across_slices(self, distances: np.ndarray, taps: np.ndarray) -> np.ndarray:
        """Do the like across (slice, y, x), for a window that covers `taps` of the slices."""
        mean = np.nan_to_num(mean_across_slices(distances, taps), nan=np.inf)
        best = ndimage.minimum_filter1d(mean, 2 * self.slices_shifted(taps) + 1, axis=0, mode="nearest")
        return np.where(np.isnan(distances), np.nan, best)

    def slices_shifted(self, taps: np.ndarray) -> int:
        return round(self.shift * float(taps.sum()))

    def _margin(self, window: int) -> int:
        return max(int(max(1.75 * self.blur, self.shift) * window / CELL), 1)


def mean_across_slices(values: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """Return the weighted mean along the first axis, of the values that are not NaN."""
    known = ~np.isnan(values)
    total, weight = (
        ndimage.correlate1d(array, taps, axis=0, mode="constant")
        for array in (np.where(known, values, 0), known.astype(np.float32))
    )
    return total / np.where(weight > 0, weight, np.nan)


def _disc(radius: float) -> np.ndarray:
    """Return the (dy, dx) within `radius`. A wide disc is thinned to 50 or so."""
    step = max(math.floor(radius / 4), 1)
    count = int(radius / step)
    offsets = np.mgrid[-count : count + 1, -count : count + 1].reshape(2, -1).T * step
    return offsets[(offsets**2).sum(axis=1) <= radius**2]


@fast_kernel
def _least(values: np.ndarray, offsets: np.ndarray, first: int, length: int) -> np.ndarray:
    out = values.copy()
    target = out[first:]
    for offset in offsets:
        shifted = values[first + offset :]
        for i in range(length):
            target[i] = min(target[i], shifted[i])
    return out


@fast_kernel
def _smooth(
    values: np.ndarray, offsets: np.ndarray, closeness: np.ndarray, first: int, length: int, edge: float
) -> np.ndarray:
    """A bilateral filter, in which `_NONE` is so far from any value that it has no weight."""
    out, weights = np.zeros(len(values), np.float32), np.zeros(length, np.float32)
    own, target, sharpness = values[first:], out[first:], np.float32(0.5 / edge**2)
    for k in range(len(offsets)):
        shifted, near = values[first + offsets[k] :], closeness[k]
        for i in range(length):
            weight = fast_exp(near - sharpness * (shifted[i] - own[i]) ** 2)
            target[i] += weight * shifted[i]
            weights[i] += weight
    for i in range(length):
        target[i] /= weights[i]
    return out
