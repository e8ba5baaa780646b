"""Make a scene of whatever an explorer's `draw` returns."""

import io
import sys
from typing import Any

import numpy as np
import PIL.Image
from matplotlib.figure import Figure

from ..plots.marks import Raster
from ..plots.raster import SIDE
from ..plots.scene import Axis, Panel, Scene


def as_scene(drawn: Any) -> Scene:
    """Accept a scene, a panel, a row of panels, or a matplotlib figure."""
    if isinstance(drawn, Scene):
        return drawn
    if isinstance(drawn, Figure):
        return _figure_scene(drawn)
    row = [drawn] if isinstance(drawn, Panel) else drawn
    if not (isinstance(row, list | tuple) and row and all(isinstance(panel, Panel) for panel in row)):
        raise TypeError(
            f"draw() returned {type(drawn).__name__}: return a Panel, a list of them, a Scene or a Figure."
        )
    return Scene([row], [380])


def nothing() -> Scene:
    """Return the scene of an error. It has no title, as any would describe what is gone."""
    return Scene([[Panel("", message="Nothing to show: see the message above.")]])


def _figure_scene(figure: Figure) -> Scene:
    """Show a figure as a picture, which has no read-outs."""
    buffer = io.BytesIO()
    figure.savefig(
        buffer, format="png", dpi=SIDE // max(figure.get_size_inches()), pil_kwargs={"compress_level": 0}
    )
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close(figure)  # or it would pile up, and appear under the cell too
    colours = np.asarray(PIL.Image.open(buffer).convert("RGB"))
    height, width = colours.shape[:2]
    axes = Axis("", (-0.5, width - 0.5)), Axis("", (height - 0.5, -0.5))
    picture = Panel("", [Raster(colours, (0, 255), name="")], *axes, equal=True, bare=True, width=2)
    return Scene([[picture]], [40 + 880 * height / width])
