"""Draw a fair sample of small squares from an image, the same however the image is tiled or chunked."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...compute.tiling import Window, sum_tiles
from ...images.pixels import Pixels

SIDE = 8
"""The side of a square: enough for a mean and a contrast, and small enough to lie within one phase."""

SQUARES = 1024
"""So many squares settle an image's brightness to about 3% of its standard deviation."""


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
        kept = np.argsort(lots)[:SQUARES]
        values, valid = np.concatenate([self.values, other.values]), np.concatenate([self.valid, other.valid])
        return Survey(lots[kept], values[kept], valid[kept])

    def as_image(self, name: str = "image") -> Pixels:
        """Return the squares one below another."""
        values = self.values.reshape(-1, *self.values.shape[2:])
        valid = None if self.valid.all() else self.valid.reshape(-1, SIDE)
        return Pixels(values, valid, banded=values.ndim == 3, name=name)


def survey(pixels: Pixels) -> Any:
    """Return an image's `Survey`; for a Dask-backed image, a ``dask.delayed`` one."""
    halo = [0] * (pixels.ndim - 2) + [SIDE, SIDE]
    return sum_tiles(_survey_tile, pixels, halo=halo, label=None, lazy=True)


def _survey_tile(tile: Pixels, origin: tuple[int, ...], core: Window) -> Survey:
    """Draw among the squares of the image's lattice whose first pixel is in the core."""
    if tile.ndim == 2:
        tile = replace(tile, values=tile.values[None], valid=None if tile.valid is None else tile.valid[None])
        origin, core = (0, *origin), (slice(0, 1), *core)
    starts = [
        np.arange(span.start + -(at + span.start) % step, span.stop, step)
        for at, span, step in zip(origin, core, (1, SIDE, SIDE), strict=True)
    ]
    corners = np.stack(np.meshgrid(*starts, indexing="ij")).reshape(3, -1)
    lots = _lots(corners + np.array(origin)[:, None])
    counts = _valid_counts(tile, starts).ravel()
    lots[counts < SIDE**2 / 2] += 1  # squares that are mostly invalid come last
    usable = np.flatnonzero(counts)
    kept = usable[np.argsort(lots[usable])[:SQUARES]]

    return Survey(
        lots[kept], _squares(tile.values, corners[:, kept]), _squares(tile.validity(), corners[:, kept])
    )


def _squares(volume: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """Return (square, y, x), and then any bands, at each (z, y, x); zeros beyond the volume's edge."""
    short = np.maximum(corners[1:].max(axis=1, initial=0) + SIDE - volume.shape[1:3], 0)
    if short.any():
        volume = np.pad(volume, [(0, 0), (0, short[0]), (0, short[1]), (0, 0)][: volume.ndim])
    squares = sliding_window_view(volume, (SIDE, SIDE), axis=(1, 2))[*corners]
    return np.moveaxis(squares, (-2, -1), (1, 2))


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
