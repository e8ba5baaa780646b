"""Draw a fair sample of small squares from an image, the same however the image is tiled or chunked."""

import functools
import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...compute.tiling import Window, sum_tiles
from ...images.pixels import Pixels

SIDE = 8
"""The side of a square: enough for a mean and a contrast, and small enough to lie within one phase."""

SQUARES = 1024
"""So many squares settle an image's brightness to about 3% of its standard deviation."""

DRAWN_AT_ONCE = 2**25
"""Up to so many pixels, the lots of all the squares are drawn together: they take about 50 MB."""


@dataclass(frozen=True)
class Survey:
    """Squares of an image, each with a lot that depends only on where it lies. The lowest lots are kept.

    Attributes
    ----------
    values, valid
        (square, y, x), and for `values` then any bands.
    """

    lots: np.ndarray
    values: np.ndarray
    valid: np.ndarray

    def __add__(self, other: "Survey") -> "Survey":
        lots = np.concatenate([self.lots, other.lots])
        kept = _lowest(lots)
        values, valid = np.concatenate([self.values, other.values]), np.concatenate([self.valid, other.valid])
        return Survey(lots[kept], values[kept], valid[kept])

    def as_image(self, name: str = "image") -> Pixels:
        """Return the squares one below another."""
        values = self.values.reshape(-1, *self.values.shape[2:])
        valid = None if self.valid.all() else self.valid.reshape(-1, SIDE)
        return Pixels(values, valid, banded=values.ndim == 3, name=name)


def survey(pixels: Pixels) -> Any:
    """Return an image's `Survey`; for a Dask-backed image, a ``dask.delayed`` one."""
    if not pixels.lazy and pixels.valid is None and math.prod(pixels.shape) <= DRAWN_AT_ONCE:
        volume = _as_volume(pixels)
        return _read(volume, *_draw_by_shape(volume.shape))
    halo = [0] * (pixels.ndim - 2) + [SIDE, SIDE]
    return sum_tiles(_survey_tile, pixels, halo=halo, label=None, lazy=True)


def _survey_tile(tile: Pixels, origin: tuple[int, ...], core: Window) -> Survey:
    if tile.ndim == 2:
        tile, origin, core = _as_volume(tile), (0, *origin), (slice(0, 1), *core)
    return _read(tile, *_draw(tile, origin, core))


def _as_volume(pixels: Pixels) -> Pixels:
    if pixels.ndim == 3:
        return pixels
    valid = None if pixels.valid is None else pixels.valid[None]
    return replace(pixels, values=pixels.values[None], valid=valid)


def _draw(tile: Pixels, origin: tuple[int, ...], core: Window) -> tuple[np.ndarray, np.ndarray]:
    """Draw among the lattice's squares whose first pixel is in the core. Return their lots and corners."""
    starts = [
        np.arange(span.start + -(at + span.start) % step, span.stop, step)
        for at, span, step in zip(origin, core, (1, SIDE, SIDE), strict=True)
    ]
    corners = np.stack(np.meshgrid(*starts, indexing="ij")).reshape(3, -1)
    lots = _lots(corners + np.array(origin)[:, None])
    counts = _valid_counts(tile, starts).ravel()
    lots[counts < SIDE**2 / 2] += 1  # squares that are mostly invalid come last
    usable = np.flatnonzero(counts)
    kept = usable[_lowest(lots[usable])]
    return lots[kept], corners[:, kept]


@functools.lru_cache(maxsize=16)
def _draw_by_shape(shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Where every pixel is valid, the draw depends on the shape alone."""
    return _draw(Pixels(np.broadcast_to(0, shape)), (0, 0, 0), tuple(slice(0, size) for size in shape))


def _read(tile: Pixels, lots: np.ndarray, corners: np.ndarray) -> Survey:
    valid = np.broadcast_to(True, tile.shape) if tile.valid is None else tile.valid
    return Survey(lots, _squares(tile.values, corners), _squares(valid, corners))


def _lowest(lots: np.ndarray) -> np.ndarray:
    """Return where the lowest `SQUARES` lots are, in order, without sorting the others."""
    few = np.argpartition(lots, SQUARES)[:SQUARES] if len(lots) > SQUARES else np.arange(len(lots))
    return few[np.argsort(lots[few])]


def _squares(volume: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """Return (square, y, x), and then any bands, at each (z, y, x); zeros beyond the volume's edge."""
    z, top, left = corners[:, :, None, None]
    ys, xs = top + np.arange(SIDE)[:, None], left + np.arange(SIDE)
    height, width = volume.shape[1:3]
    squares = volume[z, np.minimum(ys, height - 1), np.minimum(xs, width - 1)]
    squares[(ys >= height) | (xs >= width)] = 0
    return squares


def _valid_counts(tile: Pixels, starts: list[np.ndarray]) -> np.ndarray:
    """Return (z, y, x): the number of valid pixels in the square at each start."""
    slices, tops, lefts = starts
    if tile.valid is None or not (tops.size and lefts.size):
        heights = np.minimum(tile.shape[1] - tops, SIDE)
        widths = np.minimum(tile.shape[2] - lefts, SIDE)
        return np.tile(np.outer(heights, widths), (len(slices), 1, 1))
    valid = tile.valid[slices, : tops[-1] + SIDE, : lefts[-1] + SIDE]
    return np.add.reduceat(np.add.reduceat(valid, tops, axis=1, dtype=np.uint8), lefts, axis=2)


def _lots(places: np.ndarray) -> np.ndarray:
    """Hash each (z, y, x) to a number from 0 to 1, by the mixing steps of SplitMix64."""
    z, y, x = places.astype(np.uint64)
    bits = (z << 44) ^ (y << 22) ^ x
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB
    return (bits ^ (bits >> 31)) / 2.0**64
