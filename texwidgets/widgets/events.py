"""What the mouse and the keys did on a panel."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from ..plots import readout
from ..plots.marks import Raster, Region
from ..plots.scene import Panel


@dataclass(frozen=True, eq=False)
class Event:
    """One act on a panel that has a ``tool``, as `Explorer.react` receives it.

    Parameters
    ----------
    kind : {"pick", "step", "box", "stroke", "undo"}
        A click, an arrow key, a moved `texwidgets.plots.Box`, a brush stroke, or Ctrl+Z.
    key : str
        The panel's key.
    x : float
        Where a click was, in the units of the horizontal axis.
    y : float
        The same for the vertical axis.
    cell : tuple of int or None
        The (row, column) that was clicked in the panel's first raster.
    name : str
        The name of the box that moved, or of the named point nearest to a click.
    dx : int
        -1 for the left arrow key, and 1 for the right.
    dy : int
        -1 for the up arrow key, and 1 for the down.
    size : int
        How many pixels make a step that can be seen, at the present zoom.
    region : tuple of slice or None
        The rows and columns that the box now covers.
    points : ndarray
        The (x, y) of each point of a stroke, one a row. They may lie beyond the image.

    See Also
    --------
    Explorer.react

    Examples
    --------
    >>> Event("pick", "image", x=3.2, y=7.9, cell=(8, 3)).cell
    (8, 3)
    """

    kind: Literal["pick", "step", "box", "stroke", "undo"]
    key: str = ""
    x: float = 0.0
    y: float = 0.0
    cell: tuple[int, int] | None = None
    name: str = ""
    dx: int = 0
    dy: int = 0
    size: int = 1
    region: Region | None = None
    points: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))


def decode(message: dict[str, Any], panel: Panel) -> Event:
    """Turn the browser's message about a panel into an event."""
    plain = message.keys() & {"x", "y", "name", "dx", "dy", "size"}
    details: dict[str, Any] = {name: message[name] for name in plain}
    if message["type"] == "box":
        left, right, top, bottom = message["edges"]
        details["region"] = slice(top, max(bottom, top + 1)), slice(left, max(right, left + 1))
    elif message["type"] == "stroke":
        details["points"] = np.reshape(message["points"], (-1, 2)).astype(float)
    elif message["type"] == "pick":
        point = readout.nearest_point(panel, message["x"], message["y"])
        details["name"] = point.text if point else ""
        details["cell"] = _cell(panel, message["x"], message["y"])
    return Event(message["type"], panel.key, **details)


def _cell(panel: Panel, x: float, y: float) -> tuple[int, int] | None:
    raster = next((mark for mark in panel.marks if isinstance(mark, Raster)), None)
    if raster is None:
        return None
    row, column = readout.cell_at(raster, x, y)
    height, width = raster.values.shape[:2]
    return (row, column) if 0 <= row < height and 0 <= column < width else None
