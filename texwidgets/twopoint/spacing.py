"""How a PDF records its images' pixel size, and the way their axes ran."""

import math
from typing import NamedTuple, Self

from ..images.frame import Frame
from ..images.geometry import Axis
from ..images.pixels import Pixels
from ..images.units import MICROMETRE, conversion, standard_unit

_SIGNS = {1: "+", -1: "-"}


class Spacing(NamedTuple):
    """The size of a pixel along x, y[, z], all in one unit. It is empty unless every size is known."""

    steps: tuple[float, ...] = ()
    unit: str = ""

    @classmethod
    def of(cls, pixels: Pixels) -> Self:
        steps, unit = pixels.spacing()
        return cls((steps or ())[::-1], _in_ascii(unit))


def frame_to_record(frame: Frame, ndim: int) -> tuple[list[float], str, str]:
    """Return the steps along x, y[, z] (NaN if unknown), their one unit, and directions such as "x+ y-"."""
    axes = frame.axes[::-1][:ndim]
    unit = next((axis.unit for axis in axes if axis.step), "")
    steps = [(axis.step or math.nan) * (conversion(axis.unit, unit) or math.nan) for axis in axes]
    words = [name + _SIGNS[axis.direction] for name, axis in zip("xyz", axes, strict=False) if axis.direction]
    return steps, _in_ascii(unit), " ".join(words)


def frame_from_record(steps: list[float], unit: str, directions: str) -> Frame:
    """Undo `frame_to_record`. A step that is not above 0 is unknown."""
    known = {name: step for name, step in zip("xyz", steps, strict=False) if step > 0}
    axes = []
    for name in "zyx":
        direction = next((way for way, sign in _SIGNS.items() if name + sign in directions), 0)
        axes.append(Axis(known.get(name), standard_unit(unit) if name in known else "", direction))
    return Frame(tuple(axes))


def _in_ascii(unit: str) -> str:
    return "um" if unit == MICROMETRE else unit
