"""From the grid of cells to the pixels."""

import numpy as np

from ...compute.threads import contiguous, kernel
from ...compute.tiling import Window
from ..signature import CELL


def at_pixels(grid: np.ndarray, shift: tuple[int, int], core: Window) -> np.ndarray:
    """Interpolate a grid of cells at a tile's `core` pixels; the tile starts `shift` pixels into the grid."""
    rows, columns = (np.arange(span.start, span.stop) + s for span, s in zip(core, shift, strict=True))
    known = ~np.isnan(grid)
    values = _interpolate(contiguous(np.where(known, grid, 0), np.float32), rows, columns)
    if known.all():
        return values
    weights = _interpolate(contiguous(known, np.float32), rows, columns)
    return values / np.where(weights > 0, weights, np.nan)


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
