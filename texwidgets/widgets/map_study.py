"""What `MapExplorer` shows, computed in stages."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import xarray as xr

from ..images.intake import as_pixels
from ..images.pixels import Pixels
from ..markov import MarkovField
from ..plots import maps, parts
from ..plots.marks import Box, Mark, Points, Raster, Region
from ..plots.scene import Scene
from ..studies.stages import edges, slices, stage

if TYPE_CHECKING:
    from ..recognition.maps import MapStages

T = TypeVar("T")

MAX_PAIRS = 2e11
"""The most pairs of a pixel and a sample's site that Paget's method compares while a user waits."""


def within(inner: Region, outer: Region) -> bool:
    return all(o.start <= i.start and i.stop <= o.stop for i, o in zip(inner, outer, strict=True))


@dataclass(frozen=True)
class MapSettings:
    """The samples, the `area` that is mapped (None for all), and the options of a map."""

    samples: dict[str, Region]
    active: str
    area: Region | None
    method: str
    order: int
    bandwidth: float | None
    window: int
    alpha: float

    @property
    def segmenting(self) -> bool:
        return len(self.samples) > 1 and self.method == "calibrated"

    @property
    def origin(self) -> tuple[int, int]:
        """The (x, y) of the area's first pixel."""
        return (self.area[1].start, self.area[0].start) if self.area else (0, 0)

    def in_area(self, region: Region) -> Region | None:
        """Return a region as slices of the area, or None if it reaches beyond that."""
        if self.area and not within(region, self.area):
            return None
        (rows, columns), (x, y) = region, self.origin
        return slice(rows.start - y, rows.stop - y), slice(columns.start - x, columns.stop - x)


class MapStudy:
    """An image's maps: a new window recomputes no density, and a new level or opacity no map."""

    def __init__(self, pixels: Pixels) -> None:
        self.pixels = pixels
        self._part = stage(lambda area: as_pixels(pixels[slices(area)]) if area else pixels)
        self._rule = stage(lambda at, order: MarkovField(pixels[slices(at)], order=order).bandwidth)
        self._stages: dict[tuple[str, str], tuple[Any, Any]] = {}
        self._maps: dict[tuple[str, str], tuple[Any, Any]] = {}
        self._segments: tuple[Any, Any] = None, None

    def rule(self, settings: MapSettings) -> float:
        """Return the Parzen window of P 6 for the active sample."""
        return self._rule(edges(settings.samples[settings.active]), settings.order)

    def result(self, settings: MapSettings) -> xr.Dataset:
        return self._segment(settings) if settings.segmenting else self._map(settings, settings.active)

    def scene(self, picture: Raster, settings: MapSettings, probe: tuple[int, int], opacity: float) -> Scene:
        title = "Segmentation" if settings.segmenting else "Probability map"
        frame = [Box("mapped area", settings.area, "#ffffff")] if settings.area else []
        try:
            marks, shares, summary = self._overlay(settings, opacity)
            (y, x), (left, top), half = probe, settings.origin, settings.window / 2
            evidence = self._model(settings, settings.active).evidence(y - top, x - left, settings.window)
        except ValueError as error:
            row = maps.image_row(picture, settings.samples, title, [*frame], settings.active)
            return Scene([row, parts.blank("Evidence", "Share of the area")], [370, 170], error=error)
        window = parts.rectangle((x - half, x + half), (y - half, y + half), "#ffffff", width=1.5)
        marks += [window, Points([x], [y], "#ffffff", size=4), *frame]
        row = maps.image_row(picture, settings.samples, title, marks, settings.active)
        row[0].hint = "drag to choose a sample"
        row[1].hint = "click a pixel to see its evidence"
        p = maps.values(self._map(settings, settings.active), "probability", self._area(settings))[
            y - top, x - left
        ]
        heading = f"At x = {x}, y = {y}" + (f": p = {p:.2g}" if np.isfinite(p) else "")
        below = [maps.evidence_panel(evidence, heading, settings.active), shares]
        return Scene([row, below], [370, maps.shares_height(len(settings.samples))], summary)

    def _overlay(self, settings: MapSettings, opacity: float) -> tuple[list[Mark], Any, str]:
        names, part, alpha = list(settings.samples), self._area(settings), settings.alpha
        where = "the mapped area" if part.shape != self.pixels.shape else "the image"
        if settings.segmenting:
            result = self._segment(settings)
            shares = result["share"].values
            mark = maps.label_mark(maps.values(result, "label", part), names, opacity, settings.origin)
            summary = (
                f"{len(names)} samples account for {shares.sum():.1%} of {where}; the rest, in black, is "
                f"none of them at alpha = {alpha:g}."
                if alpha
                else f"With alpha = 0, every pixel of {where} goes to one of the {len(names)} samples."
            )
            return [mark], maps.shares_panel(names, shares), summary
        ps = {name: maps.values(self._map(settings, name), "probability", part) for name in names}
        accepted = {
            name: np.count_nonzero(p >= alpha) / max(np.isfinite(p).sum(), 1) for name, p in ps.items()
        }
        p = ps[settings.active]
        summary = (
            f"{accepted[settings.active]:.1%} of {where} passes as '{settings.active}' at alpha = {alpha:g}."
        )
        if (own := settings.in_area(settings.samples[settings.active])) is not None:
            summary += f" Of the sample's own pixels, {np.mean(p[own] < alpha):.1%} are rejected."
        if len(names) > 1:
            summary += " Only the calibrated method segments: click a sample to map that one."
        panel = maps.shares_panel(names, accepted.values(), overlapping=len(names) > 1)
        return maps.map_marks(p, alpha, opacity, settings.origin), panel, summary

    def _area(self, settings: MapSettings) -> Pixels:
        return self._part(settings.area and edges(settings.area))

    def _sample(self, settings: MapSettings, name: str) -> Any:
        return settings.in_area(settings.samples[name]) or self.pixels[settings.samples[name]]

    def _model(self, settings: MapSettings, name: str) -> "MapStages":
        from ..recognition.maps import MapStages  # not before the first map: other tabs open sooner

        options: dict[str, Any] = {key: getattr(settings, key) for key in ("method", "order", "bandwidth")}

        def fit() -> MapStages:
            sample, part = self._sample(settings, name), self._area(settings)
            pairs = math.prod(part.shape) * math.prod(self.pixels[settings.samples[name]].shape)
            if settings.method == "paget" and pairs > MAX_PAIRS:
                raise ValueError(
                    f"Paget's method would compare {pairs:.0e} pairs of pixels, which takes minutes: "
                    "choose a smaller sample or area, or the calibrated method."
                )
            return MapStages(part, **{"region" if isinstance(sample, tuple) else "sample": sample}, **options)

        return _kept(self._stages, settings, name, (settings.samples[name], settings.area, options), fit)

    def _map(self, settings: MapSettings, name: str) -> xr.Dataset:
        model, window = self._model(settings, name), settings.window
        return _kept(self._maps, settings, name, (model, window), lambda: model.map(window))

    def _segment(self, settings: MapSettings) -> xr.Dataset:
        from ..recognition.segmentation import segment

        options = {name: getattr(settings, name) for name in ("window", "alpha", "order", "bandwidth")}
        key = (list(settings.samples.items()), settings.area, options)
        if self._segments[0] != key:
            samples = {name: self._sample(settings, name) for name in settings.samples}
            self._segments = key, segment(self._area(settings), samples, **options)
        return self._segments[1]


def _kept(store: dict[Any, Any], settings: MapSettings, name: str, key: Any, make: Callable[[], T]) -> T:
    """Keep one result for each sample and method, so that switching between them costs nothing."""
    slot = name, settings.method
    for old in list(store):
        if old[0] not in settings.samples or (old == slot and store[old][0] != key):
            del store[old]
    if slot not in store:
        store[slot] = key, make()
    return store[slot][1]
