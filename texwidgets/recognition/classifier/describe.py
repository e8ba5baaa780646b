"""Describe a whole image by the signatures of a few overlapping windows.

A saved classifier's answers depend on this file's constants and windows. The files in tests/saved pin them.
"""

import functools
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import xarray as xr

from ...checks import check_integer
from ...compute.threads import run_parallel
from ...images.frame import Frame
from ...images.intake import require_contrast
from ...images.pixels import Pixels
from ...images.value_scale import ValueScale
from .. import views
from ..signature import CELL, Signature
from ..signature.scales import SCALES

PIECE = 512
"""A larger image is described in pieces of this side, whose cells take about 30 MB."""

LEAST_SIDE, MOST_SIDE = 12, 128
"""Limits of a window's side. The least is three cells; the most was tuned on KTH-TIPS."""

LEAST_COVERAGE = 1 / 3
"""A window with less than this part of the fullest one's pixels is mostly noise. Not tuned."""

Sums = list[np.ndarray]
"""The signature's sums over some windows: for each of its parts, (statistic, window)."""


class Windows(NamedTuple):
    """Some windows of an image.

    Attributes
    ----------
    features
        (window, feature).
    coverage
        How much of a whole window each one is, on average over the scales.
    area
        How many of each one's pixels can be used at every scale.
    """

    features: np.ndarray
    coverage: np.ndarray
    area: np.ndarray

    def take(self, chosen: np.ndarray | slice) -> "Windows":
        return Windows(self.features[chosen], self.coverage[chosen], self.area[chosen])

    @classmethod
    def join(cls, parts: Sequence["Windows"]) -> "Windows":
        """Return the windows of several pieces of one image, without those that are nearly empty."""
        joined = cls(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))
        return joined.take(joined.coverage > LEAST_COVERAGE * joined.coverage.max())


@dataclass(frozen=True)
class Describer:
    """How a model reads images, and what they must have in common with those it was fitted on.

    Attributes
    ----------
    side
        A window's side: half that of a typical training image. Windows overlap by half.
    ignore_lighting
        Whether each image is read in units of its own brightness and contrast.
    """

    signature: Signature
    frame: Frame
    scale: ValueScale
    side: int
    ignore_lighting: bool

    @classmethod
    def fit(cls, images: list[Pixels], *, order: int, bandwidth: float | None, ignore_lighting: bool) -> Self:
        require_contrast(images)
        signature = Signature.fit(images, order=order, bandwidth=bandwidth, detailed=True)
        scale = ValueScale.of(images[:1] if ignore_lighting else images)
        typical = np.median([min(middle_slice(pixels).shape) for pixels in images])
        side = int(np.clip(typical // 2, LEAST_SIDE, MOST_SIDE))
        return cls(signature, Frame.of(images), scale, side, ignore_lighting)

    def accept(self, pixels: Pixels) -> Pixels:
        """Refuse other bands, pixel sizes or grey scales, and flip the axes that run the other way."""
        self.signature.check_image(pixels)
        if not self.ignore_lighting:
            self.scale.check(pixels, against="the training set")
        return self.frame.conform(pixels, against="the training set")

    def units_for(self, pixels: Pixels) -> Signature:
        """Return the signature whose planes read this image in the right units."""
        return self.signature.in_units_of([pixels]) if self.ignore_lighting else self.signature

    def windows(self, pixels: Pixels) -> Windows:
        """Return the windows of all of an image."""
        units = self.units_for(pixels)

        def describe(piece: Pixels) -> Windows:
            return self.finish([self.cover(self.cells(units.planes(piece)), piece.shape)])[0]

        return self.require_some(Windows.join(run_parallel(describe, views.pieces(pixels, PIECE))), pixels)

    def whole(self, pixels: Pixels) -> np.ndarray:
        """Return the features of an image taken as one window."""
        units = self.units_for(pixels)

        def add_up(piece: Pixels) -> Sums:
            return [part.sum(axis=(1, 2))[:, None] for part in self.cells(units.planes(piece))]

        pieces = run_parallel(add_up, views.pieces(pixels, PIECE))
        total = [np.sum(parts, axis=0) for parts in zip(*pieces, strict=True)]
        return self.require_some(Windows.join(self.finish([total])), pixels).features[0]

    def cells(self, planes: np.ndarray) -> list[np.ndarray]:
        """Return the signature's sums over cells, each as (statistic, row, column)."""
        cells = self.signature.cells(planes)
        return [part[:, : math.prod(cells.shape)].reshape(-1, *cells.shape) for part in cells.sums]

    def cover(self, cells: list[np.ndarray], shape: tuple[int, ...]) -> Sums:
        """Return the sums of the windows that cover planes of this shape."""
        down, across = (_shares_of_cells(size, self.side) for size in shape)
        return [(down.T @ part @ across).reshape(len(part), -1) for part in cells]

    def finish(self, batches: Sequence[Sums]) -> list[Windows]:
        """Turn each batch of sums into windows. Many take hardly longer than one."""
        sums = [np.concatenate(parts, axis=1) for parts in zip(*batches, strict=True)]
        pixels_per_site = [CELL**2 / len(scale.sites) for scale in SCALES]
        areas = [part[-1] * factor for part, factor in zip(sums, pixels_per_site, strict=False)]
        blocks, coverage = self.signature.features(sums, self.side**2)
        every = Windows(np.concatenate(blocks).T, coverage, np.min(areas, axis=0))
        edges = np.cumsum([0, *(batch[0].shape[1] for batch in batches)])
        return [every.take(slice(start, stop)) for start, stop in itertools.pairwise(edges)]

    def require_some(self, windows: Windows, pixels: Pixels) -> Windows:
        if not len(windows.coverage):
            side = 2 * self.signature.reach + 2 * CELL
            raise ValueError(
                f"{pixels.name} of shape {pixels.shape} is too small, or too few of its pixels are valid, to "
                f"classify: give a valid area of at least {side} x {2 * side} pixels."
            )
        return windows

    def to_dataset(self) -> xr.Dataset:
        settings = {"side": self.side, "per_image_units": int(self.ignore_lighting)}
        return self.signature.to_dataset().assign_attrs(
            settings | self.scale.to_attrs() | self.frame.to_attrs()
        )

    @classmethod
    def from_dataset(cls, dataset: xr.Dataset) -> Self:
        attrs = dataset.attrs
        return cls(
            Signature.from_dataset(dataset),
            Frame.from_attrs(attrs),
            ValueScale.from_attrs(attrs),
            check_integer("side", attrs["side"], LEAST_SIDE, MOST_SIDE),
            bool(attrs["per_image_units"]),
        )


def middle_slice(pixels: Pixels) -> Pixels:
    """Return an image, or a volume's middle slice among those that are not empty, cropped to the valid."""
    planes = views.slices(pixels)
    return planes[len(planes) // 2]


@functools.lru_cache(256)
def _shares_of_cells(size: int, side: int) -> np.ndarray:
    """Return (cell, window): how much of each cell lies in each window, along an axis of `size` pixels."""
    count = max(round(2 * size / side) - 1, 2 if size > side else 1)
    starts = np.linspace(0, max(size - side, 0), count)
    cell_starts = np.arange(0, size, CELL)[:, None]
    overlaps = np.minimum(cell_starts + CELL, starts + side) - np.maximum(cell_starts, starts)
    return (overlaps.clip(0) / CELL).astype(np.float32)
