"""Look over an image for its textures, on a lattice that depends on the image's shape alone.

So tiles, threads and Dask's chunks do not change what is found. A small image is read whole. Of a large one,
evenly spread patches of one window each are put side by side, and read as one image.
"""

import math
from typing import Any

import numpy as np
from scipy import ndimage

from ...compute.threads import run_parallel, single_blas
from ...images.pixels import Pixels
from .. import views
from ..signature import CELL
from .rivals import Textures, find_textures
from .texture import Texture
from .windows import Reader, Windows

AREA = 2**19
"""The most pixels that are read: about 400 default windows, or a whole image of 720 x 720."""

FEWEST_PATCHES, MOST_POINTS = 100, 800
"""Bounds on the lattice for wide and for narrow windows: below, no border shows; above, none shows better."""

FEWEST_SLICES = 3

NEAR = 3
"""A window within so many times the squared distance that p = 0.01 allows is somewhat like the sample.

From 2 to 3 do as well on mosaics; at 1.5, drifting textures become their own rivals.
"""


def is_read_whole(reader: Reader, shape: tuple[int, ...]) -> bool:
    """Tell whether the survey reads every pixel of a 2-D image."""
    return len(shape) == 2 and math.prod(shape) <= _budget(reader)


def survey(texture: Texture, pixels: Pixels) -> Any:
    """Return the image's `Textures`, as a ``dask.delayed`` if the image is lazy."""
    planes = list(np.ndindex(pixels.shape[:-2]))
    budget, area = _budget(texture.reader), math.prod(pixels.shape[-2:])
    planes = [planes[i] for i in views.spread_out(len(planes), max(budget // area, FEWEST_SLICES))]
    patch = None if area * len(planes) <= budget else _patch(texture.reader)
    sheets = [pixels[z] for z in planes]
    if patch:
        sheets = [_patches(sheet, patch, budget // len(planes)) for sheet in sheets]
    if not pixels.lazy:
        return _read_sheets(texture, sheets, patch)
    import dask

    loaded = [dask.delayed(Pixels)(sheet.values, sheet.valid, sheet.banded) for sheet in sheets]
    return dask.delayed(_read_sheets)(dask.delayed(texture, traverse=False), loaded, patch)


def textures_among(texture: Texture, slices: list[Windows], patch: int | None = None) -> Textures:
    """Find the textures among the windows of whole slices, or of slices made of patches."""
    height, width = slices[0].coverage.shape
    if patch:
        step = patch // CELL
    else:
        half_window = round(texture.reader.window / 2 / CELL)
        step = max(half_window, math.ceil(math.sqrt(height * width * len(slices) / MOST_POINTS)))
    first = [min(step, size - 1) // 2 for size in (height, width)]
    lattice = np.arange(height * width).reshape(height, width)[first[0] :: step, first[1] :: step]
    white = np.stack([texture.metric.whiten(windows.at(lattice.ravel())) for windows in slices])
    white = white.reshape(len(slices), *lattice.shape, -1)
    coverage = np.stack([windows.coverage.take(lattice) for windows in slices])
    usable = coverage > 0.8 * coverage.max()  # a weave's clipped windows differ from its whole ones
    squared = np.einsum("...f,...f->...", white, white) * coverage
    limit = NEAR * texture.law.squared_distance_at(0.01)
    steady = ndimage.median_filter(squared, (1, 3, 3), mode="nearest")  # so that the area has no holes
    near = (steady < limit) & (squared < 2 * limit)
    with single_blas:
        return find_textures(white, usable & near, usable & ~near, texture.examples, texture.own_limit)


def _read_sheets(texture: Texture, sheets: list[Pixels], patch: int | None) -> Textures:
    return textures_among(texture, run_parallel(texture.reader.read, sheets), patch)


def _budget(reader: Reader) -> int:
    return max(AREA, FEWEST_PATCHES * _patch(reader) ** 2)


def _patch(reader: Reader) -> int:
    """Return the side of an odd number of cells that holds a window and its sites' neighbours."""
    return CELL * (math.ceil((reader.window + 2 * reader.signature.reach) / CELL) | 1)


def _patches(plane: Pixels, patch: int, area: int) -> Pixels:
    """Return evenly spread squares of a 2-D image, side by side, with about `area` pixels in all."""
    pitch = max(math.sqrt(math.prod(plane.shape) / area), 1) * patch
    picked = []
    for size in plane.shape:
        count = max(min(int(size / pitch), area // patch**2), 1)
        starts = ((np.arange(count) + 0.5) * max(size - patch, 0) / count).astype(int)
        picked.append((starts[:, None] + np.arange(min(patch, size))).ravel())
    rows, columns = picked
    valid = None if plane.valid is None else _pick(plane.valid, rows, columns)
    return Pixels(_pick(plane.values, rows, columns), valid, plane.banded)


def _pick(array: Any, rows: np.ndarray, columns: np.ndarray) -> Any:
    return array[rows][:, columns]
