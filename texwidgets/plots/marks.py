"""The things that a panel can hold, and their colours."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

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


@dataclass(frozen=True, eq=False)
class Raster:
    """An array, drawn as coloured cells.

    Parameters
    ----------
    values : ndarray
        (row, column), or with a last axis of red, green and blue. NaN is transparent. An explorer sends an
        array to the browser once, so give a new array rather than change one in place.
    limits : tuple of float
        The values at the two ends of the colour scale.
    colours : str or tuple of str
        A matplotlib colour map, or one colour for each of the values 0, 1, 2...
    name : str
        What read-outs and the colour bar call a value.
    bar : bool
        Whether there is a colour bar.
    log : bool
        Whether the colour scale is logarithmic.
    opacity : float
        From 0 (unseen, but read out) to 1.
    origin : tuple of float
        The (x, y) of the middle of the first cell.
    step : float
        The distance between cells.
    valid : ndarray of bool, optional
        Cells that are False here are transparent.
    meanings : tuple of str
        What read-outs say for the values 0, 1, 2...
    exact : ndarray, optional
        What is read out in place of `values`, where those were stretched for the eye.

    See Also
    --------
    image_panel : A panel that fits a raster or an image.

    Examples
    --------
    >>> Raster(np.eye(3), (0, 1), "magma", name="weight", bar=True).name
    'weight'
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
    exact: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Outline:
    """The border of the cells of an array that reach a level.

    Parameters
    ----------
    values : ndarray
        (row, column).
    level : float
        Cells with at least this value are inside.
    colour : str
        The line's colour, such as "#2f8fd8".
    label : str
        Its entry in the legend.
    origin : tuple of float
        The (x, y) of the middle of the first cell.
    step : float
        The distance between cells.

    See Also
    --------
    Raster

    Examples
    --------
    >>> Outline(np.eye(3), 0.5, label="diagonal").level
    0.5
    """

    values: np.ndarray
    level: float
    colour: str = "#ffffff"
    label: str = ""
    origin: Span = (0, 0)
    step: float = 1.0


@dataclass(frozen=True, eq=False)
class Line:
    """A line through points, broken at NaN.

    Parameters
    ----------
    x : array_like
        The points' places along the horizontal axis.
    y : array_like
        Their places along the vertical axis.
    colour : str
        The line's colour, such as "#2f8fd8".
    label : str
        Its name in the legend and in read-outs.
    dashed : bool
        Whether the line is dashed.
    width : float
        In screen pixels.
    fill : float
        The opacity with which its inside is shaded.
    data : tuple of array_like, optional
        The x and y that are read out, where they are not the line's corners; ``((), ())`` for a mere guide.

    See Also
    --------
    curve_panel : A panel that fits some lines.

    Examples
    --------
    >>> Line([0, 1, 2], [0, 1, 4], label="square").dashed
    False
    """

    x: Any
    y: Any
    colour: str = BLUE
    label: str = ""
    dashed: bool = False
    width: float = 1.8
    fill: float = 0.0
    data: tuple[Any, Any] | None = None


@dataclass(frozen=True, eq=False)
class Points:
    """Dots or rings.

    Parameters
    ----------
    x : array_like
        Their places along the horizontal axis.
    y : array_like
        Their places along the vertical axis.
    colour : str
        Their colour, such as "#2f8fd8".
    label : str
        Their entry in the legend.
    size : float
        Their width, in screen pixels.
    ring : bool
        Whether they are hollow.
    names : sequence of str
        One for each point. It is read out on hovering, and a click on the point carries it.

    See Also
    --------
    Line

    Examples
    --------
    >>> Points([0, 1], [2, 3], names=["first", "second"]).names[1]
    'second'
    """

    x: Any
    y: Any
    colour: str = BLUE
    label: str = ""
    size: float = 6.0
    ring: bool = False
    names: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Stroke:
    """A brush stroke with round ends, whose width zooms with the image.

    Parameters
    ----------
    x : array_like
        The columns that the brush's middle passes, broken at NaN. One point is a dab.
    y : array_like
        The rows that it passes.
    colour : str
        Its colour, such as "#2f8fd8".
    label : str
        Its entry in the legend.
    width : float
        In the image's pixels.
    opacity : float
        From 0 to 1.

    See Also
    --------
    Brush : How a stroke looks while it is drawn.

    Examples
    --------
    >>> Stroke([10, 40], [12, 15], width=7).width
    7
    """

    x: Any
    y: Any
    colour: str = ORANGE
    label: str = ""
    width: float = 5.0
    opacity: float = 0.85


@dataclass(frozen=True)
class Text:
    """Words centred on a point.

    Parameters
    ----------
    x : float
        The place along the horizontal axis.
    y : float
        The place along the vertical axis.
    text : str
        The words, which are never read as markup.
    colour : str
        Their colour; by default the theme's.

    See Also
    --------
    Points

    Examples
    --------
    >>> Text(3, 4, "peak").text
    'peak'
    """

    x: float
    y: float
    text: str
    colour: str = INK


@dataclass(frozen=True)
class Box:
    """A rectangle of pixels that an explorer's user can move and resize.

    Parameters
    ----------
    name : str
        What a drag's event carries. No two boxes of a panel share one.
    region : tuple of slice
        The rows and the columns, with their starts and stops written out.
    colour : str
        Its colour.
    active : bool
        Whether the keys act on it, and a drag elsewhere redraws it.
    tag : str, optional
        The words beside it; by default the name.

    See Also
    --------
    Panel : Give it ``tool="select"``.

    Examples
    --------
    >>> Box("sample", np.s_[10:40, 20:50]).region[0].stop
    40
    """

    name: str
    region: Region
    colour: str = ORANGE
    active: bool = True
    tag: str | None = None


Mark: TypeAlias = Raster | Outline | Line | Points | Stroke | Text | Box
