"""Turn rasters and outlines into what a screen can show: the visible part, shrunk, as bytes and lines."""

import functools
import math

import contourpy
import matplotlib
import numpy as np
import PIL.Image
from matplotlib.colors import to_rgba_array

from .marks import Outline, Raster, Region
from .scene import Panel

CLEAR = 255
"""The colour index of a transparent cell."""
SIDE = 1024
"""The most cells along a side that are drawn. Only the picture is shrunk, never what is analysed."""
STRIP = 2**20
"""The cells that are coloured at a time, which bounds the memory that a large picture takes."""


def visible_part(mark: Raster | Outline, panel: Panel, *, margin: float = 0.0) -> Region:
    """Return strided slices for the cells inside the panel's limits, widened by a fraction for panning."""
    spans = []
    for axis, origin, size in zip((panel.y, panel.x), mark.origin[::-1], mark.values.shape, strict=False):
        low, high = sorted((limit - origin) / mark.step + 0.5 for limit in axis.limits)
        extra = margin * (high - low)
        start, stop = (0, size) if size <= SIDE else (math.floor(low - extra), math.ceil(high + extra))
        start = min(max(start, 0), size - 1)
        spans.append((start, min(max(stop, start + 1), size)))
    stride = math.ceil(max(stop - start for start, stop in spans) / SIDE)
    return slice(*spans[0], stride), slice(*spans[1], stride)


def extent(mark: Raster, part: Region) -> tuple[float, float, float, float]:
    """Return the x and then the y of the outer edges of a part's first and last cells."""
    x0, x1, y0, y1 = (
        origin + (edge - 0.5) * mark.step
        for origin, span in zip(mark.origin, part[::-1], strict=True)
        for edge in (span.start, span.stop)
    )
    return x0, x1, y0, y1


def shades(mark: Raster, part: Region) -> np.ndarray:
    """Return uint8 indices into `palette`, or RGBA for a colour image, one for each stride of `part`.

    Taking every so many pixels would turn a fine weave into bands (moire), so values are averaged. Only
    categories, which have no mean, are thinned.
    """
    rows, columns = part
    if rows.step == 1 or not isinstance(mark.colours, str):
        return _shades(mark, part)
    height = max(STRIP // (columns.stop - columns.start), 1)
    strips = [
        _shades(mark, np.s_[top : min(top + height, rows.stop), columns.start : columns.stop])
        for top in range(rows.start, rows.stop, height)
    ]
    return _shrink(np.concatenate(strips), mark.values[part].shape[:2])


def _shrink(cells: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Resize shades with a low-pass filter. Pillow weights by alpha, so transparent cells tint nothing."""
    size = shape[1], shape[0]
    if cells.ndim == 3 or cells.max() < CLEAR:
        return np.asarray(PIL.Image.fromarray(cells).resize(size, PIL.Image.Resampling.BILINEAR))
    alpha = np.where(cells == CLEAR, np.uint8(0), np.uint8(255))
    small = _shrink(np.dstack([cells, alpha]), shape)
    return np.where(small[..., 1] < 128, np.uint8(CLEAR), np.minimum(small[..., 0], CLEAR - 1))


def _shades(mark: Raster, part: Region) -> np.ndarray:
    values, (low, high) = mark.values[part], mark.limits
    clear = np.isnan(values) if mark.valid is None else ~mark.valid[part].reshape(*values.shape[:2], -1)
    clear = clear.reshape(*values.shape[:2], -1)[..., 0]
    if isinstance(mark.colours, str):
        with np.errstate(all="ignore"):  # invalid cells hold anything
            if mark.log:
                values, low, high = np.log(values), math.log(low), math.log(high)
            values = np.subtract(values, low, dtype=np.result_type(values.dtype, np.float32))
            values *= (CLEAR - 1) / (high - low or 1)
            values += 0.5
        values = np.fmin(np.fmax(values, 0), CLEAR - 1)
    indices = values.astype(np.uint8)
    if indices.ndim == 3:
        return np.dstack([indices, np.where(clear, np.uint8(0), np.uint8(255))])
    indices[clear] = CLEAR
    return indices


@functools.lru_cache(maxsize=32)
def palette(colours: str | tuple[str, ...]) -> np.ndarray:
    """Return 256 RGBA bytes, one row for each index."""
    table = np.zeros((CLEAR + 1, 4), np.uint8)
    if isinstance(colours, str):
        table[:CLEAR] = matplotlib.colormaps[colours](np.linspace(0, 1, CLEAR), bytes=True)
    else:
        table[: len(colours)] = np.round(255 * to_rgba_array(colours))
    return table


def border(mark: Outline, part: Region) -> np.ndarray:
    """Return an outline as float32 (x, y) points, broken by NaN."""
    inside = mark.values[part] >= mark.level
    if min(inside.shape) < 2:
        return np.empty((0, 2), np.float32)
    (points,) = contourpy.contour_generator(z=inside, line_type="ChunkCombinedNan").lines(0.5)[0]
    if points is None:
        return np.empty((0, 2), np.float32)
    cells = np.asarray(points) * part[0].step + (part[1].start, part[0].start)
    return (cells * mark.step + mark.origin).astype(np.float32)
