"""From windows' distances on the grid of cells to a sharp, steady score at every pixel."""

import math
from typing import NamedTuple

import numpy as np

from ..compute.fastexp import fast_exp
from ..compute.threads import contiguous, fast_kernel, kernel
from ..compute.tiling import Window
from .signature import CELL

SHIFT = 0.37
"""How far, in windows, a pixel looks for the window that suits it best."""

BLUR, EDGE = 0.45, 0.6
"""The smoothing's standard deviation in windows, and the step in log distance that it leaves standing."""

LEAST_COVERAGE = 0.05
"""A window with less of its area usable has too few sites to judge."""

_NONE = np.float32(1e9)


class Clipping(NamedTuple):
    """A clipped window is noisier by ``coverage ** -exponent``.

    That is divided out of squared distances up to `ceiling`, which the texture's own windows seldom pass.
    So another texture stays far even at a border.
    """

    exponent: float
    ceiling: float


def sharpened(squared: np.ndarray, coverage: np.ndarray, clipping: Clipping, window: int) -> np.ndarray:
    """Return the log squared distance of the best window near each cell, smoothed except at edges.

    A window that straddles a border between textures fits neither, but one a little further in does.
    """
    usable = coverage >= LEAST_COVERAGE
    noise = np.where(usable, coverage, 1) ** -clipping.exponent
    log_distance = np.log(np.maximum(squared / noise, squared - clipping.ceiling * (noise - 1)))
    radius = _radius(window)
    height, width = log_distance.shape
    stride = width + 2 * radius
    padded = np.full((height + 2 * radius, stride), _NONE)
    inner = np.s_[radius : radius + height, radius : radius + width]
    padded[inner] = np.where(usable, log_distance, _NONE)
    first, length = radius * (stride + 1), (height - 1) * stride + width
    near, _ = _disc(SHIFT * window / CELL)
    padded[inner] = _least(padded.ravel(), near @ (stride, 1), first, length).reshape(padded.shape)[inner]
    around, squares = _disc(1.75 * BLUR * window / CELL)
    closeness = (-squares / (2 * (BLUR * window / CELL) ** 2)).astype(np.float32)
    smooth = _smooth(padded.ravel(), around @ (stride, 1), closeness, first, length, EDGE).reshape(
        padded.shape
    )
    return np.where(padded[inner] < _NONE, smooth[inner], np.nan)


def halo(window: int) -> int:
    """Return how far, in pixels, `sharpened` and `at_pixels` reach beyond a pixel's own window."""
    return CELL * (int(SHIFT * window / CELL) + _radius(window) + 3)


def at_pixels(grid: np.ndarray, shift: tuple[int, int], core: Window) -> np.ndarray:
    """Interpolate a grid of cells at a tile's `core` pixels; the tile starts `shift` pixels into the grid."""
    rows, columns = (np.arange(span.start, span.stop) + s for span, s in zip(core, shift, strict=True))
    known = ~np.isnan(grid)
    values = _interpolate(contiguous(np.where(known, grid, 0), np.float32), rows, columns)
    if known.all():
        return values
    weights = _interpolate(contiguous(known, np.float32), rows, columns)
    return values / np.where(weights > 0, weights, np.nan)


def _radius(window: int) -> int:
    return max(int(1.75 * BLUR * window / CELL), 1)


def _disc(radius: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the (dy, dx) within `radius` and their squared lengths; a wide disc is thinned."""
    step = max(math.floor(radius / 4), 1)
    count = int(radius / step)
    offsets = np.mgrid[-count : count + 1, -count : count + 1].reshape(2, -1).T * step
    squares = (offsets**2).sum(axis=1)
    return offsets[squares <= radius**2], squares[squares <= radius**2]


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


@kernel
def _interpolate(grid: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    height, width = grid.shape
    wide = np.empty((height, len(columns)), np.float32)
    for i in range(len(columns)):
        place = min(max((columns[i] + 0.5) / CELL - 0.5, 0.0), width - 1.0)
        left, part = int(place), np.float32(place - int(place))
        for y in range(height):
            wide[y, i] = grid[y, left] + part * (grid[y, min(left + 1, width - 1)] - grid[y, left])
    out = np.empty((len(rows), len(columns)), np.float32)
    for j in range(len(rows)):
        place = min(max((rows[j] + 0.5) / CELL - 0.5, 0.0), height - 1.0)
        above, below, part = wide[int(place)], wide[min(int(place) + 1, height - 1)], np.float32(place % 1)
        for i in range(len(columns)):
            out[j, i] = above[i] + part * (below[i] - above[i])
    return out
