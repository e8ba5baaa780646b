"""What to draw, as plain data. `render` draws a scene with matplotlib, and an explorer on its canvas."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

import numpy as np

from .marks import ORANGE, Mark, Raster, Span

HEADING, BAR = 35, 26
"""The pixels that a panel's title and the line under it take, and those of a colour bar below the axes."""


@dataclass(frozen=True)
class Axis:
    """One axis of a panel.

    Parameters
    ----------
    label : str
        What the axis measures. Read-outs drop a unit in brackets.
    limits : tuple of float
        The values at the left or bottom end, and at the other.
    log : bool
        Whether the scale is logarithmic.
    whole : bool
        Whether only whole numbers are ticked and read out.
    names : tuple of str
        Labels for the places 0, 1, 2..., in place of numbers.
    full_names : tuple of str
        What read-outs and saved figures call those places, if `names` were shortened.

    See Also
    --------
    Panel

    Examples
    --------
    >>> float(Axis("error", (0.01, 1), log=True).fraction(0.1).round(2))
    0.5
    """

    label: str = ""
    limits: Span = (0, 1)
    log: bool = False
    whole: bool = False
    names: tuple[str, ...] = ()
    full_names: tuple[str, ...] = ()

    def fraction(self, value: Any) -> Any:
        """Return how far along the axis a value lies.

        Parameters
        ----------
        value : float or array_like
            In the axis's units.

        Returns
        -------
        float or ndarray
            0 at the first limit, and 1 at the second.
        """
        low, high, value = (
            np.log(np.maximum(v, 1e-300)) if self.log else np.asarray(v) for v in (*self.limits, value)
        )
        return (value - low) / (high - low)


@dataclass(frozen=True)
class Brush:
    """How a panel's strokes look while they are drawn.

    Parameters
    ----------
    colour : str
        A CSS colour.
    width : float
        The stroke's width, in the image's pixels.

    See Also
    --------
    Stroke : A finished stroke, as a mark.

    Examples
    --------
    >>> Panel("Paint here", tool="brush", brush=Brush("#f07f13", 5)).brush.width
    5
    """

    colour: str = ORANGE
    width: float = 5.0


@dataclass
class Panel:
    """One set of axes, and the marks in it.

    Parameters
    ----------
    title : str
        The heading.
    marks : sequence of Raster, Outline, Line, Points, Stroke, Text or Box
        What is drawn, each over those before it. Their labels make a legend under the title.
    x : Axis
        The horizontal axis.
    y : Axis
        The vertical axis.
    note : str
        A line under the title, where there is no legend.
    message : str
        Words to show in place of the axes.
    equal : bool
        Whether a unit is as long on both axes.
    bare : bool
        Whether to leave out the ticks and their labels, which gives an image more room.
    width : float
        The panel's share of its row.
    height : float
        Its share of a stack of panels within a row.
    key : str
        The name that the panel's events carry.
    zoom : str
        Panels with the same name here zoom and pan together; "" does not zoom.
    size : tuple of int
        The (width, height) of the image, which bounds zooming and dragging.
    tool : {"", "pick", "select", "brush"}
        What the mouse does in an explorer: click, drag a `Box`, or paint with `brush`.
    brush : Brush
        The look of a stroke while it is drawn.
    hint : str
        Advice on the mouse, shown in place of a missing `note` in an explorer and never in a figure.
    cursor : tuple of float, optional
        The (x, y) of what the tool has chosen, which is read out while the keyboard is in use.

    See Also
    --------
    image_panel, curve_panel : Panels whose axes fit their data.

    Examples
    --------
    >>> from texwidgets.plots import Line
    >>> panel = Panel("Squares", [Line([0, 1, 2], [0, 1, 4])], Axis("n", (0, 2)), Axis("n²", (0, 4)))
    >>> len(Scene([[panel]]).panels)
    1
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
    height: float = 1.0
    key: str = ""
    zoom: str = ""
    size: tuple[int, int] = (0, 0)
    tool: Literal["", "pick", "select", "brush"] = ""
    brush: Brush = field(default_factory=Brush)
    hint: str = ""
    cursor: Span | None = None

    @property
    def bar(self) -> Raster | None:
        """The raster that has a colour bar."""
        return next((mark for mark in self.marks if isinstance(mark, Raster) and mark.bar), None)

    @property
    def margins(self) -> tuple[float, float, float, float]:
        """The pixels left of, above, right of and below the axes. The last include a colour bar."""
        bar = BAR if self.bar else 0
        if self.bare:
            return 4, HEADING, 4, 4 + bar
        left = 44 + 6 * self.y.log
        below = 32.0
        if self.y.names:
            left = 10 + 14 * bool(self.y.label) + _longest(self.y.names)
        if self.x.names:
            below = 16 + 14 * bool(self.x.label) + 0.71 * _longest(self.x.names)  # they lean by 45 degrees
        return left, HEADING, 10, below + bar


Cell: TypeAlias = Panel | Sequence[Panel]


@dataclass
class Scene:
    """Rows of panels, and a sentence about them.

    Parameters
    ----------
    rows : sequence of sequences
        Each row's panels, from left to right. A list in place of a panel is a stack of panels, as wide as its
        first.
    heights : sequence of float, optional
        Each row's height in a figure, in pixels; by default 280. An explorer shares its room in the same
        proportions.
    summary : str
        The verdict, which an explorer's status line and its saved figure show.
    error : ValueError, optional
        Why part of the scene is missing. The rest is still shown.

    See Also
    --------
    Panel, texwidgets.widgets.Explorer

    Examples
    --------
    >>> scene = Scene([[Panel("Large", width=3), [Panel("Above"), Panel("Below")]]])
    >>> scene.places
    [(0.0, 0.0, 0.75, 1.0), (0.75, 0.0, 0.25, 0.5), (0.75, 0.5, 0.25, 0.5)]
    """

    rows: Sequence[Sequence[Cell]]
    heights: Sequence[float] = ()
    summary: str = ""
    error: ValueError | None = None

    def __post_init__(self) -> None:
        self.heights = list(self.heights) or [280] * len(self.rows)

    @property
    def panels(self) -> list[Panel]:
        """Every panel, row by row."""
        return [panel for row in self.rows for cell in row for panel in stack_of(cell)]

    @property
    def places(self) -> list[tuple[float, float, float, float]]:
        """The left, top, width and height of each of `panels`, as fractions of the whole."""
        places = []
        for row, (top, height) in zip(self.rows, _shares(self.heights), strict=True):
            stacks = [stack_of(cell) for cell in row]
            for stack, (left, width) in zip(stacks, _shares([s[0].width for s in stacks]), strict=True):
                for start, share in _shares([panel.height for panel in stack]):
                    places.append((left, top + start * height, width, share * height))
        return places

    def with_panels(self, change: Callable[[Panel], Panel]) -> "Scene":
        """Return the scene with other panels in the same places.

        Parameters
        ----------
        change : callable
            Takes a panel, and returns the one that replaces it.

        Returns
        -------
        Scene
        """
        return replace(self, rows=[[list(map(change, stack_of(cell))) for cell in row] for row in self.rows])


def stack_of(cell: Cell) -> Sequence[Panel]:
    """Return the panels in one cell of a row."""
    return [cell] if isinstance(cell, Panel) else cell


def _shares(weights: Sequence[float]) -> list[Span]:
    """Return where each part starts and how long it is, when the parts share a length of 1."""
    total = sum(weights)
    return [(sum(weights[:i]) / total, weight / total) for i, weight in enumerate(weights)]


def _longest(names: Sequence[str]) -> Any:
    """Estimate the width of tick labels in pixels. Chinese and its like take a full square a character."""
    return max(sum(10 if ord(letter) >= 0x2E80 else 6.2 for letter in name) for name in names)
