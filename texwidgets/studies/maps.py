"""Find one texture in an image, or divide it among several. A new level or opacity recomputes nothing."""

import math
from collections.abc import Hashable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import xarray as xr

from ..images.intake import as_pixels
from ..images.pixels import Pixels
from ..images.regions import Region, Samples
from .painting import Painting, in_stored_order
from .stages import slices, stage

if TYPE_CHECKING:
    from ..recognition.segmenter import TextureSegmenter

MAX_PAIRS = 2e11
"""The most pairs of a pixel and a sample's site that Paget's method compares while a user waits."""
ANY_WINDOW = 25
NO_LEVEL = 1e-300
"""A level that no p-value is below. It gives every pixel its likeliest class, and also its p-value."""


class View(NamedTuple):
    """What is analysed: an `area` (as `stages.edges`) of slice `z`, or with `volume` all of every slice."""

    z: int | None
    area: tuple[int, ...] | None
    volume: bool = False

    @property
    def is_all(self) -> bool:
        return self.volume or (self.z is None and self.area is None)

    @property
    def origin(self) -> tuple[int, int]:
        """The (x, y) of the area's first pixel."""
        return (self.area[2], self.area[0]) if self.area else (0, 0)

    def box(self, pixels: Pixels) -> tuple[Any, ...]:
        """Return an index for each axis of the whole image."""
        spans = [slice(0, size) for size in pixels.shape]
        depth = [] if self.z is None else [spans[0] if self.volume else self.z]
        return *depth, *(slices(self.area) if self.area else spans[-2:])

    def scope(self) -> "View":
        """Return the view as stages know it: all of a volume is the same from any slice."""
        return self._replace(z=0) if self.volume else self

    def place(self, pixels: Pixels) -> dict[Hashable, range]:
        """Return the area's rows and columns, along any axes that lack coordinates to place it."""
        known = pixels.geometry.coords() if pixels.geometry else {}
        spans = zip(pixels.dims[-2:], self.box(pixels)[-2:], pixels.shape[-2:], strict=True)
        cut = {dim: range(size)[span] for dim, span, size in spans if dim not in known}
        return cut if [len(span) for span in cut.values()] != list(pixels.shape[-2:]) and self.area else {}

    def plane(self, variable: xr.DataArray, pixels: Pixels) -> np.ndarray:
        """Return the (y, x) values on show of one of a result's variables."""
        values = variable.variable.transpose(*pixels.dims[-variable.ndim :]).values
        return values[self.z] if self.volume else values


class Test(NamedTuple):
    """How a window is tested against a sample."""

    method: str
    order: int
    bandwidth: float | None
    window: int


class MapStudy:
    """The map of one sample. It keeps the latest two, so that switching between methods costs nothing."""

    def __init__(self) -> None:
        self.detector = stage(_detector, keep=2)
        self._rule = stage(self._fit_rule)
        self._rank_test = stage(_rank_test, keep=2)
        self._map = stage(self._unlevelled, keep=2)
        self._levelled = stage(lambda alpha, *key: _map_at(self._map(*key), alpha))

    def map(self, painting: Painting, name: str, view: View, test: Test, alpha: float) -> xr.Dataset:
        """Return what `texwidgets.probability_map` gives."""
        return self._levelled(alpha, painting, name, view.scope(), test)

    def rule(self, painting: Painting, name: str, view: View, test: Test) -> float:
        """Return the Parzen window that the sample would get if none were given."""
        return self._rule(painting, name, view.scope(), test._replace(bandwidth=None))

    def evidence(
        self, painting: Painting, name: str, view: View, test: Test, y: int, x: int
    ) -> tuple[float, xr.Dataset | None, bool]:
        """Return the p-value of a pixel of the area, what it rests on, and whether no pixel has one."""
        result = self._map(painting, name, view.scope(), test)
        p = float(view.plane(result["probability"], painting.pixels)[y, x])
        if math.isnan(p):
            return p, None, bool(result["probability"].isnull().all())
        if test.method == "paget":
            return p, self._rank_test(painting, name, view, *test[1:3]).evidence(y, x, test.window), False
        return p, self.detector(painting, name, test).evidence(p), False

    def _fit_rule(self, painting: Painting, name: str, view: View, test: Test) -> float:
        if test.method == "paget":
            return self._rank_test(painting, name, view, *test[1:3]).bandwidth
        return self.detector(painting, name, test).bandwidth

    def _unlevelled(self, painting: Painting, name: str, view: View, test: Test) -> xr.Dataset:
        if test.method == "paget":
            return self._rank_test(painting, name, view, *test[1:3]).map(test.window, 0.0)
        return self.detector(painting, name, test).map(_part(painting.pixels, view), alpha=0)


class SegmentStudy:
    """The segmentation of the first of some paintings. Each segmenter hands its features to the next."""

    def __init__(self) -> None:
        self._latest: TextureSegmenter | None = None
        self._fitted = stage(self._fit)
        self._segment = stage(self._unlevelled)
        self._levelled = stage(lambda alpha, *key: _segmentation_at(self._segment(*key, alpha > 0), alpha))

    def model(self, paintings: tuple[Painting, ...], window: int | None) -> "TextureSegmenter":
        """Return the fitted segmenter. The side of a window changes only the pooling, and needs no fit."""
        fitted = self._fitted(paintings, window is not None)
        return fitted if window is None else fitted.with_window(window)

    def segment(
        self, paintings: tuple[Painting, ...], window: int | None, view: View, alpha: float
    ) -> tuple[xr.Dataset, xr.DataArray]:
        """Return what `TextureSegmenter.segment` gives, and the labels before any became "none of these"."""
        key = paintings, window, view.scope()
        return self._levelled(alpha, *key), self._segment(*key, alpha > 0)["label"]

    def _fit(self, paintings: tuple[Painting, ...], broad: bool) -> "TextureSegmenter":
        from ..recognition.segmenter import TextureSegmenter

        self._latest = (self._latest or TextureSegmenter()).with_window(ANY_WINDOW if broad else None)
        marked = [painting for painting in paintings if painting.marked]
        images, labels = [painting.pixels for painting in marked], [painting.labels for painting in marked]
        return self._latest.fit(images, labels)

    def _unlevelled(
        self, paintings: tuple[Painting, ...], window: int | None, view: View, p_values: bool
    ) -> xr.Dataset:
        pixels = paintings[0].pixels
        within = None if view.is_all else in_stored_order(view.box(pixels), pixels)
        return (
            self.model(paintings, window).segment(pixels, alpha=NO_LEVEL * p_values, within=within).compute()
        )


def regions_in_view(painting: Painting, name: str, view: View) -> list[Region]:
    """Return a sample's regions as regions of the area on show, which Paget's method needs them to be."""
    (left, top), found = view.origin, []
    box = view.box(painting.pixels)
    shown = [slice(at, at + 1) if isinstance(at, int) else at for at in box]
    for region in painting.regions_of(name):
        if not all(o.start <= i.start and i.stop <= o.stop for i, o in zip(region.box, shown, strict=True)):
            raise ValueError(
                "Paget's method needs all of its sample inside the mapped area, on the slice on show: move "
                "it there, or choose the calibrated method."
            )
        rows, columns = region.box[-2:]
        moved = slice(rows.start - top, rows.stop - top), slice(columns.start - left, columns.stop - left)
        inside = None if region.inside is None else region.inside.reshape(region.inside.shape[-2:])
        found.append(replace(region, box=moved, inside=inside))
    return found


def _part(pixels: Pixels, view: View) -> Pixels:
    return as_pixels(pixels if view.is_all else pixels[view.box(pixels)])


# The recognition package is imported on first use, so that other explorers open sooner.


def _detector(painting: Painting, name: str, test: Test) -> Any:
    from ..recognition.detector import detector_for

    samples = Samples(painting.regions_of(name), [])
    return detector_for(
        painting.pixels, samples, window=test.window, order=test.order, bandwidth=test.bandwidth
    )


def _rank_test(painting: Painting, name: str, view: View, order: int, bandwidth: float | None) -> Any:
    from ..recognition.rank_test_map import RankTestMap

    part, samples = _part(painting.pixels, view), Samples(regions_in_view(painting, name, view), [])
    if part.band_count not in (1, 3):
        raise ValueError("Paget's method takes a grey or colour image: choose the calibrated method.")
    pairs = math.prod(part.shape) * sum(int(cut.validity().sum()) for cut in samples.cut(part))
    if pairs > MAX_PAIRS:
        raise ValueError(
            f"Paget's method would compare {pairs:.0e} pairs of pixels, which takes minutes: "
            "choose a smaller sample or area, or the calibrated method."
        )
    return RankTestMap(part, samples, order=order, bandwidth=bandwidth)


def _map_at(result: xr.Dataset, alpha: float) -> xr.Dataset:
    """Return the map at a level, from the one at level 0."""
    match = result["match"]
    rejected = (result["probability"].values < alpha) & (match.values == 1)
    return result.assign(match=match.copy(data=match.values - rejected)).assign_attrs(alpha=alpha)


def _segmentation_at(result: xr.Dataset, alpha: float) -> xr.Dataset:
    """Return the segmentation at a level, from the one at `NO_LEVEL`."""
    from ..recognition.segmenter.results import INVALID, NONE, label_counts

    if not alpha:
        return result
    label = np.where(result["probability"].values < alpha, np.int8(NONE), result["label"].values)
    counts = label_counts(label, result.sizes["sample"])
    shares = counts[-INVALID:] / counts[1:].sum()
    changed = {"label": result["label"].copy(data=label), "share": result["share"].copy(data=shares)}
    return result.assign(changed).assign_attrs(alpha=alpha)
