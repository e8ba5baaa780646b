"""A co-occurrence feature's map, and the matrix behind one of its pixels."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..checks import check_choice, check_integer
from ..images.pixels import Pixels
from ..measures.binning import BinRule, encode
from ..measures.formulas import FEATURES
from ..measures.haralick_maps import haralick_map
from ..measures.matrices import Pairing, count_matrices
from ..measures.weights import weigh
from .stages import edges, slices, stage

Region = tuple[slice, slice]

DIRECTIONS = ("x", "x-y", "y", "x+y")

MAX_WHOLE, SQUARE = 2**19, 400
"""Of an image with more pixels than this, a square of this side is mapped, so that sliders keep up."""

SLOW = {"joint_entr", "energy", "joint_max", "info_corr1", "info_corr2"}
"""These need each window's whole matrix, which takes longer the wider it is. They get half of `MAX_WHOLE`."""


@dataclass
class FeatureAtPixel:
    """A feature's `values` over the `mapped` part of an image, and how one `pixel` got its own.

    `levels` are those of the pixel's `window`, from 1 and NaN where invalid, and `steps` the (rows, columns)
    between its pairs. `matrix` and `weights` are None if the pixel has no value.
    """

    feature: str
    level_count: int
    values: np.ndarray
    mapped: Region
    pixel: tuple[int, int]
    window: Region
    levels: np.ndarray
    steps: np.ndarray
    pairs: int = 0
    matrix: np.ndarray | None = None
    weights: np.ndarray | None = None

    @property
    def value(self) -> float:
        return float(self.values[self.pixel[0] - self.mapped[0].start, self.pixel[1] - self.mapped[1].start])


class FeatureStudy:
    """The maps of a 2-D grey or colour image. Every number of levels spans the default bins' range."""

    def __init__(self, pixels: Pixels) -> None:
        self.pixels = pixels
        bins = BinRule().require_bins(pixels, pixels)
        self.value_range = bins.start, bins.stop
        self._square: Region | None = None
        self._maps = stage(self._map_part)
        self._pick = stage(lambda *part, index: self._maps(*part, index is not None)[index or 0])

    def examine(
        self,
        feature: str,
        window: int,
        distance: int,
        levels: int,
        direction: str | None,
        pixel: tuple[int, int] | None,
        whole: bool,
    ) -> FeatureAtPixel:
        """Map a feature, in one direction or averaged, and look at a pixel, by default the middle."""
        check_choice("feature", feature, FEATURES)
        check_choice("direction", direction, (None, *DIRECTIONS))
        index = None if direction is None else DIRECTIONS.index(direction)
        pixel = self.on_image(pixel)
        in_part = self.is_large(feature) and not whole
        mapped = self._near(pixel) if in_part else self._around(pixel, max(self.pixels.shape))
        values = self._pick(edges(mapped), feature, window, distance, levels, index=index)

        box = self._around(pixel, window // 2)
        part = self.pixels[box]
        bins = BinRule.check(levels, None, None, self.value_range).require_bins(part, part)
        steps = Pairing("2D_avg", distance, False, 2).steps(self.pixels)
        chosen = slice(None) if index is None else [index]
        shown = np.where(part.validity(), encode(part, bins) + 1.0, np.nan)
        found = FeatureAtPixel(
            feature, levels, values, mapped, pixel, box, shown, np.array(steps)[chosen, 1:]
        )
        if not math.isnan(found.value):
            counts = np.moveaxis(count_matrices(part, bins, steps)[:-1, :-1, chosen], -1, 0).astype(float)
            totals = counts.sum(axis=(1, 2))
            matrices = (counts + counts.transpose(0, 2, 1))[totals > 0] / (2 * totals[totals > 0, None, None])
            found.pairs = int(totals.sum())
            found.matrix, found.weights = weigh(matrices, feature)
        return found

    def is_large(self, feature: str) -> bool:
        """Tell whether mapping the whole image would hold the sliders up."""
        return math.prod(self.pixels.shape) > (MAX_WHOLE // 2 if feature in SLOW else MAX_WHOLE)

    def on_image(self, pixel: tuple[int, int] | None) -> tuple[int, int]:
        """Return the nearest pixel of the image, or for None the valid one nearest the middle."""
        height, width = self.pixels.shape
        if pixel is not None:
            return min(max(int(pixel[0]), 0), height - 1), min(max(int(pixel[1]), 0), width - 1)
        valid = self.pixels.validity()
        rows = np.flatnonzero(valid.any(axis=1))
        row = rows[np.abs(rows - height // 2).argmin()]
        columns = np.flatnonzero(valid[row])
        return int(row), int(columns[np.abs(columns - width // 2).argmin()])

    def _around(self, pixel: tuple[int, int], reach: int) -> Region:
        return self._grow((slice(pixel[0], pixel[0] + 1), slice(pixel[1], pixel[1] + 1)), reach)

    def _grow(self, region: Region, reach: int) -> Region:
        rows, columns = (
            slice(max(span.start - reach, 0), min(span.stop + reach, size))
            for span, size in zip(region, self.pixels.shape, strict=True)
        )
        return rows, columns

    def _near(self, pixel: tuple[int, int]) -> Region:
        """Return the square to map. It moves only when the pixel leaves it."""
        square = self._square
        if square is None or not all(s.start <= at < s.stop for at, s in zip(pixel, square, strict=True)):
            rows, columns = (
                slice(start := max(min(at - SQUARE // 2, size - SQUARE), 0), min(start + SQUARE, size))
                for at, size in zip(pixel, self.pixels.shape, strict=True)
            )
            self._square = square = rows, columns
        return square

    def _map_part(
        self, part: tuple[int, ...], feature: str, window: int, distance: int, levels: int, apart: bool
    ) -> np.ndarray:
        """Return (direction, y, x) over a part, equal to that part of the whole image's map."""
        inner = slices(part)
        outer = self._grow(inner, check_integer("window", window, 3, odd=True) // 2)
        shape = [span.stop - span.start for span in outer]
        crop = self.pixels[outer]
        options: dict[str, Any] = {"levels": levels, "value_range": self.value_range, "per_direction": apart}
        if not crop.validity().any():
            values = np.full((len(DIRECTIONS), *shape), np.nan, np.float32)
        else:
            bands = haralick_map(crop, window, feature, distance, **options)
            values = bands.transpose(..., *crop.dims).values.reshape(-1, *shape)
        rows, columns = (
            slice(i.start - o.start, i.stop - o.start) for i, o in zip(inner, outer, strict=True)
        )
        return values[:, rows, columns]
