"""What to draw, as plain data. `render` draws a scene with matplotlib, and an explorer on its canvas."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np

Span: TypeAlias = tuple[float, float]
Region: TypeAlias = tuple[slice, slice]

INK, MUTED = "ink", "muted"
"""Colours that follow the light or dark theme."""
BLUE, ORANGE, GREEN, PINK, YELLOW = "#2f8fd8", "#f07f13", "#1fab7d", "#d66fb0", "#e3c11b"
PALETTE = (ORANGE, BLUE, GREEN, PINK, YELLOW, "#8d6fe0", "#e0524d", "#35bccf", "#a87b4f", "#8fb339")


def colour_of(index: int) -> str:
    """Return the colour of the class or sample with this index."""
    return PALETTE[index % len(PALETTE)]


def number(value: float) -> str:
    """Format a value for a read-out: whole numbers in full, others to four digits."""
    return str(int(value)) if abs(value) < 1e9 and value == int(value) else f"{value:.4g}"


@dataclass(frozen=True, eq=False)
class Raster:
    """An image: `values` (row, column), or with a last axis of three colours.

    Cell (0, 0) is centred on `origin` (x, y), and cells are `step` apart. NaN and cells that are not `valid`
    are transparent. `colours` is a matplotlib colour map, or one colour for each of the values 0, 1, 2...
    """

    values: np.ndarray
    limits: Span
    colours: str | tuple[str, ...] = "viridis"
    name: str = "value"
    bar: bool = False
    log: bool = False
    opacity: float = 1.0
    origin: Span = (0, 0)
    step: float = 1.0
    valid: np.ndarray | None = None
    meanings: tuple[str, ...] = ()

    def read(self, x: float, y: float) -> str:
        """Describe the cell at a place, or return "" outside the raster."""
        column, row = (
            math.floor((v - o) / self.step + 0.5) for v, o in zip((x, y), self.origin, strict=True)
        )
        if not (0 <= row < self.values.shape[0] and 0 <= column < self.values.shape[1]):
            return ""
        value = np.atleast_1d(self.values[row, column])
        if np.isnan(value).any() or (self.valid is not None and not self.valid[row, column]):
            return f"{self.name}: no value"
        shown = self.meanings[int(value[0])] if self.meanings else ", ".join(map(number, value.tolist()))
        return f"{self.name} = {shown}"


@dataclass(frozen=True, eq=False)
class Outline:
    """The border of the cells of `values` that are at least `level`."""

    values: np.ndarray
    level: float
    colour: str = "#ffffff"
    label: str = ""
    origin: Span = (0, 0)
    step: float = 1.0


@dataclass(frozen=True, eq=False)
class Line:
    """A line through points, broken at NaN. With `fill`, that opacity shades its inside."""

    x: Any
    y: Any
    colour: str = BLUE
    label: str = ""
    dashed: bool = False
    width: float = 1.8
    fill: float = 0.0


@dataclass(frozen=True, eq=False)
class Points:
    """Dots or rings of `size` pixels across. `names` are read out on hovering."""

    x: Any
    y: Any
    colour: str = BLUE
    label: str = ""
    size: float = 6.0
    ring: bool = False
    names: Sequence[str] = ()


@dataclass(frozen=True)
class Text:
    """Words centred on a point."""

    x: float
    y: float
    text: str
    colour: str = INK


@dataclass(frozen=True)
class Box:
    """A rectangle of pixels that an explorer's user can move and resize. Keys act on the `active` one."""

    name: str
    region: Region
    colour: str = ORANGE
    active: bool = True


Mark: TypeAlias = Raster | Outline | Line | Points | Text | Box


@dataclass(frozen=True)
class Axis:
    """An axis from `limits[0]` (left or bottom) to `limits[1]`. `names` label the places 0, 1, 2..."""

    label: str = ""
    limits: Span = (0, 1)
    log: bool = False
    whole: bool = False
    names: tuple[str, ...] = ()

    def fraction(self, value: Any) -> Any:
        """Return how far along the axis a value lies."""
        low, high, value = (
            np.log(np.maximum(v, 1e-300)) if self.log else np.asarray(v) for v in (*self.limits, value)
        )
        return (value - low) / (high - low)


@dataclass
class Panel:
    """One set of axes. The line under its title holds the marks' labels, or else the `note`.

    In an explorer, panels with the same `zoom` name zoom together over an image of `size` (width, height),
    `tool` says what the mouse does, and events carry the `key`. A panel with a `message`
    shows that in place of axes; a `bare` one has no ticks.
    """

    title: str
    marks: Sequence[Mark] = ()
    x: Axis = field(default_factory=Axis)
    y: Axis = field(default_factory=Axis)
    note: str = ""
    message: str = ""
    equal: bool = False
    bare: bool = False
    width: float = 1.0
    key: str = ""
    zoom: str = ""
    size: tuple[int, int] = (0, 0)
    tool: Literal["", "pick", "select"] = ""

    @property
    def bar(self) -> Raster | None:
        """The raster that has a colour bar."""
        return next((mark for mark in self.marks if isinstance(mark, Raster) and mark.bar), None)

    @property
    def margins(self) -> tuple[float, float, float, float]:
        """The pixels left of, above, right of and below the axes."""
        if self.bare:
            return 6, 40, 6, 8
        left = 26 + 6.4 * max(map(len, self.y.names)) if self.y.names else 52 + 8 * self.y.log
        below = 34 + 3.6 * max(map(len, self.x.names)) if self.x.names else 36
        return left, 40, 64 if self.bar else 14, below

    def read(self, x: float, y: float) -> str:
        """Describe what lies at a place: a named point, the rasters' values, or the curves' heights."""
        if (name := self.nearest(x, y, within=0.04)) is not None:
            return name
        places = [_place(self.x, x), _place(self.y, y)]
        if rasters := [mark for mark in self.marks if isinstance(mark, Raster)]:
            return " · ".join(filter(None, places + [raster.read(x, y) for raster in rasters]))
        heights = [
            f"{mark.label} = {np.interp(x, mark.x, mark.y):.4g}"
            for mark in self.marks
            if isinstance(mark, Line) and mark.label and mark.x[0] <= x <= mark.x[-1] and not self.equal
        ]
        return " · ".join(places[:1] + (heights or places[1:]))

    def nearest(self, x: float, y: float, *, within: float) -> str | None:
        """Return the name of the nearest named point, if it is `within` that fraction of the axes."""
        found = [
            (
                math.hypot(self.x.fraction(u) - self.x.fraction(x), self.y.fraction(v) - self.y.fraction(y)),
                name,
            )
            for mark in self.marks
            if isinstance(mark, Points) and mark.names
            for u, v, name in zip(mark.x, mark.y, mark.names, strict=True)
        ]
        return min(found)[1] if found and min(found)[0] <= within else None


@dataclass
class Scene:
    """Rows of panels, each row's height in pixels when the scene is `WIDTH` wide, and a sentence about them.

    A scene with an `error` shows what could be drawn in spite of it.
    """

    rows: Sequence[Sequence[Panel]]
    heights: Sequence[float] = (280,)
    summary: str = ""
    error: ValueError | None = None

    WIDTH = 900

    @property
    def panels(self) -> list[Panel]:
        return [panel for row in self.rows for panel in row]


def _place(axis: Axis, value: float) -> str:
    if axis.names:
        return f"{axis.label} {axis.names[int(np.clip(round(value), 0, len(axis.names) - 1))]}".strip()
    return f"{axis.label.partition(' (')[0]} = {round(value) if axis.whole else format(value, '.3g')}"
