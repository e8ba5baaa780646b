"""A sample's Markov field, one site's conditional density, and a synthesis."""

import math
from dataclasses import dataclass

import numpy as np
import xarray as xr

from ..images.pixels import Pixels
from ..markov import MarkovField
from .stages import edges, slices, stage

PAIR_LEVELS = 48
"""Bins on each axis of the picture of a site against its neighbour: about four screen pixels a bin."""


@dataclass(frozen=True)
class FieldAtSite:
    """A field, what it predicts at `site` (y, x) by counting and by the Parzen window, and what it draws."""

    field: MarkovField
    site: tuple[int, int]
    counted: xr.DataArray
    smoothed: xr.DataArray
    pairs: xr.DataArray
    synthesis: xr.DataArray
    seed: int


class MarkovStudy:
    """An image's Markov fields and their syntheses, each kept until a setting that it depends on changes."""

    def __init__(self, pixels: Pixels) -> None:
        self._field = stage(lambda at, order, h: MarkovField(pixels[slices(at)], order=order, bandwidth=h))
        self._pairs = stage(lambda field: field.pair_frequency(levels=PAIR_LEVELS))
        self._synthesis = stage(lambda field, size, seed: field.synthesize((size, size), seed=seed))

    def examine(
        self,
        region: tuple[slice, slice],
        site: tuple[int, int] | None,
        order: int,
        bandwidth: float | None,
        levels: int,
        size: int,
        seed: int,
    ) -> FieldAtSite:
        """Fit the field of a region, and look at the usable site nearest to `site`, or to the middle."""
        field = self._field(edges(region), order, bandwidth)
        shape, reach = np.array(field.planes[0].shape), math.isqrt(order)
        y, x = np.clip(shape // 2 if site is None else site, reach, shape - 1 - reach).tolist()
        given = field.neighbours(y, x)
        counted = field.conditional(given, method="histogram", levels=levels)
        smoothed = field.conditional(given, levels=levels)
        synthesis = self._synthesis(field, size, seed)
        return FieldAtSite(field, (y, x), counted, smoothed, self._pairs(field), synthesis, seed)
