"""What a user has marked on an image, and on the images that are segmented together."""

import functools
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
import xarray as xr

from ..images.frame import Frame
from ..images.masks import as_labels
from ..images.pixels import Pixels, bounds
from ..images.regions import Region
from ..images.strokes import Stroke, draw_labels

Rectangle = tuple[slice, ...]
"""Rows and columns. In a volume, slices come first; without them it lies on whichever slice is on show."""


class Entry(NamedTuple):
    """A sample's value in label images, and its place in the palette. Neither moves when others go."""

    number: int
    colour: int


Legend = dict[str, Entry]


class GivenLabels:
    """A label image as the user gave it, and as numbers that lie on the image."""

    def __init__(self, given: Any, pixels: Pixels) -> None:
        self.given, self.pixels = given, pixels
        self.values = as_labels(given, pixels)
        self.numbers = np.unique(self.values[self.values != 0]).astype(int).tolist()

    def names(self) -> dict[int, str]:
        """Return the name that the label image carries for each number, or else one made of the number."""
        attrs = getattr(self.given, "attrs", {})
        stored = dict(zip(np.ravel(attrs.get("flag_values", [])), attrs.get("class_names", []), strict=False))
        return {number: str(stored.get(number, f"class {number}")) for number in self.numbers}

    def only(self, numbers: list[int]) -> "GivenLabels":
        """Return the same labels, unpainted wherever they have another number."""
        if set(self.numbers) <= set(numbers):
            return self
        return GivenLabels(self.pixels.label(self.values * np.isin(self.values, numbers)), self.pixels)


@dataclass(frozen=True, eq=False)
class Painting:
    """The marks on one image or volume. It never changes, so stages can know it by its identity."""

    pixels: Pixels
    legend: Legend
    rectangles: dict[str, list[Rectangle]]
    strokes: tuple[Stroke, ...]
    given: GivenLabels | None

    def same_marks(self, other: "Painting") -> bool:
        return self.given is other.given and self._data == other._data

    @property
    def _data(self) -> Any:
        return list(self.legend.items()), self.rectangles, self.strokes

    @property
    def names(self) -> dict[int, str]:
        return {entry.number: name for name, entry in self.legend.items()}

    @property
    def has_paint(self) -> bool:
        """Whether it holds more than rectangles."""
        return bool(self.strokes or self.given)

    @property
    def regions(self) -> dict[str, list[Rectangle]]:
        """The rectangles, in the order of axes that the user's array has, as the library takes them."""
        return {
            name: [in_stored_order(box, self.pixels) for box in boxes]
            for name, boxes in self.rectangles.items()
            if boxes
        }

    @functools.cached_property
    def labels(self) -> xr.DataArray:
        """Every mark, as one label image."""
        onto = self.given and Pixels(self.given.values, geometry=self.pixels.geometry)
        return draw_labels(self.pixels, self.strokes, regions=self.regions, onto=onto, names=self.names)

    @property
    def values(self) -> np.ndarray:
        """`labels`, in the order of `pixels`."""
        return self.labels.variable.transpose(*self.pixels.dims).values

    @functools.cached_property
    def marked(self) -> list[str]:
        """The samples that have a rectangle, or some paint that was not erased."""
        planes = (self.values[z] for z in self._painted_planes)
        painted = {number for plane in planes for number in np.unique(plane[plane != 0])}
        return [
            name for name, entry in self.legend.items() if self.rectangles[name] or entry.number in painted
        ]

    def paint_on(self, z: int | None) -> np.ndarray:
        """Return the numbers that the brush and the given labels leave on one plane, without rectangles."""
        plane = self.pixels if z is None else self.pixels[z]
        strokes = [stroke | {"z": None} for stroke in self.strokes if stroke.get("z") == z]
        onto = self.given and Pixels(self.given.values[... if z is None else z])
        return draw_labels(replace(plane, geometry=None), strokes, onto=onto, names=self.names).values

    def regions_of(self, name: str) -> list[Region]:
        """Return where one sample is marked."""
        if not self.has_paint:
            return [Region(box, None, repr(name)) for box in self.rectangles[name]]
        chosen = self.values == self.legend[name].number
        box = bounds(chosen)
        return [Region(box, chosen[box], repr(name))]

    @functools.cached_property
    def slices(self) -> list[int]:
        """The slices of a volume that are marked."""
        found = {
            z for boxes in self.rectangles.values() for box in boxes for z in range(box[0].start, box[0].stop)
        }
        found |= {z for z in self._painted_planes if self.values[z].any()}
        return sorted(found)

    @property
    def _painted_planes(self) -> Any:
        """Where paint may be: some slices of a volume, or all (`...`) of an image."""
        if self.pixels.ndim == 2:
            return [...] * self.has_paint
        return range(self.pixels.shape[0]) if self.given else {stroke["z"] for stroke in self.strokes}

    @property
    def floats(self) -> bool:
        """Whether some rectangle in a volume has no slice of its own."""
        return any(len(box) < self.pixels.ndim for boxes in self.rectangles.values() for box in boxes)

    @property
    def all_float(self) -> bool:
        """Whether no mark belongs to a slice."""
        return not self.has_paint and all(
            len(box) == 2 for boxes in self.rectangles.values() for box in boxes
        )

    def pinned(self, z: int | None) -> Self:
        """Return the painting with every rectangle that has no slice of its own on slice `z`."""
        if z is None or not self.floats:
            return self
        rectangles = {
            name: [box if len(box) == 3 else (slice(z, z + 1), *box) for box in boxes]
            for name, boxes in self.rectangles.items()
        }
        return replace(self, rectangles=rectangles)

    def under(self, legend: Legend) -> Self:
        """Return the painting with the names that another legend has for its numbers. Other samples go."""
        if list(legend.items()) == list(self.legend.items()):
            return self
        names = {entry.number: name for name, entry in legend.items()}
        new = {old: names[entry.number] for old, entry in self.legend.items() if entry.number in names}
        rectangles: dict[str, list[Rectangle]] = {name: [] for name in legend}
        rectangles |= {new[old]: self.rectangles[old] for old in new}
        # The strokes of a sample that goes become erasers: paint that they covered must not come back.
        strokes = tuple(stroke | {"sample": new.get(stroke["sample"])} for stroke in self.strokes)
        given = self.given and self.given.only(list(names))
        return type(self)(self.pixels, legend, rectangles, _needed(strokes, given), given)


class Sheet(NamedTuple):
    """A painted image, with what it takes to name it on screen and to open it again in code."""

    painting: Painting
    title: str
    image: Any
    mask: Any


@dataclass(eq=False)
class Album:
    """Images that share their samples, so that one segmenter learns from the marks on them all."""

    legend: Legend = field(default_factory=dict)
    sheets: dict[Hashable, Sheet] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._under = functools.lru_cache(maxsize=64)(lambda painting, items: painting.under(dict(items)))

    def others(self, key: Hashable) -> list[Sheet]:
        """Return the images but one that have marks of the present samples."""
        legend = tuple(self.legend.items())
        sheets = [
            s._replace(painting=self._under(s.painting, legend)) for k, s in self.sheets.items() if k != key
        ]
        return [sheet for sheet in sheets if sheet.painting.marked]

    def numbers(self) -> set[int]:
        """Return every number that is painted on some image, even of a sample that was removed."""
        return {number for sheet in self.sheets.values() for number in sheet.painting.names}

    def takes(self, pixels: Pixels) -> bool:
        """Whether its marks can segment another image. If only the pixel size differs: `PixelSizeError`."""
        paintings = [sheet.painting for sheet in self.others(None)]
        if len({name for painting in paintings for name in painting.marked}) < 2:
            return False
        first = paintings[0].pixels
        if (first.ndim, first.band_count) != (pixels.ndim, pixels.band_count):
            return False
        Frame.of([*(painting.pixels for painting in paintings), pixels])
        return True


def in_stored_order(box: tuple[Any, ...], pixels: Pixels) -> tuple[Any, ...]:
    """Put an index for each axis of `pixels` in the order that the user's array has them."""
    if pixels.geometry is None:
        return box
    return tuple(box[axis] for axis in np.argsort(pixels.geometry.stored_order))


def with_entries(legend: Legend, names: list[str], fixed: Mapping[str, int], taken: set[int]) -> Legend:
    """Return a legend of `names`. A new one gets a free colour, and its `fixed` or the next number."""
    old = {name: legend[name] for name in names if name in legend}
    kept = {name: Entry(fixed.get(name, number), colour) for name, (number, colour) in old.items()}
    for name in names:
        if name not in kept:
            numbers = [*taken, *fixed.values(), *(entry.number for entry in kept.values())]
            colours = set(range(len(names))) - {entry.colour for entry in kept.values()}
            kept[name] = Entry(fixed.get(name, max(numbers, default=0) + 1), min(colours))
    return {name: kept[name] for name in names}


def _needed(strokes: tuple[Stroke, ...], given: GivenLabels | None) -> tuple[Stroke, ...]:
    """Drop the erasers that come before any paint."""
    first = next((i for i, stroke in enumerate(strokes) if stroke["sample"] is not None), len(strokes))
    return strokes if given else strokes[first:]
