"""The pixel size and the directions that a fitted model's images had, and others made to match."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .geometry import Axis
from .pixels import Pixels
from .units import conversion

SAME_SIZE = 1e-3
"""Pixel sizes within this share of each other are one size, rounded differently."""


class PixelSizeError(ValueError):
    """Two images have different pixel sizes. ``tw.resample(image, error.spacing)`` mends it."""

    spacing: tuple[float, ...] = ()


@dataclass(frozen=True)
class Frame:
    """The size of a pixel along (z, y, x), and the way each axis runs, as far as they are known.

    Examples
    --------
    >>> import xarray as xr
    >>> from texwidgets.images.intake import as_pixels
    >>> image = xr.DataArray([[1, 2], [3, 4]], {"y": [0.0, 0.5], "x": [0.0, 0.5]})
    >>> Frame.of([as_pixels(image)]).conform(as_pixels(image[::-1])).values.tolist()
    [[1, 2], [3, 4]]
    """

    axes: tuple[Axis, ...] = (Axis(),) * 3

    @classmethod
    def of(cls, images: Iterable[Pixels]) -> Self:
        """Return what is known of any of the images, whose sizes must agree. Each still needs `conform`."""
        frame, against = cls(), ""
        for pixels in images:
            frame = frame.join(cls(_axes(pixels)), name=pixels.name, against=against)
            against = against or (pixels.name if any(axis.step for axis in frame.axes) else "")
        return frame

    def join(self, other: "Frame", *, name: str, against: str) -> Self:
        """Return what is known of both, in this one's directions. Their sizes must agree."""
        self._require_size(other, name, against)
        return type(self)(tuple(map(_join, self.axes, other.axes)))

    def ways(self, other: "Frame") -> tuple[int, ...]:
        """Return for (z, y, x): -1 where `other` is known to run the other way, and else 1."""
        return tuple(a.direction * b.direction or 1 for a, b in zip(self.axes, other.axes, strict=True))

    def conform(self, pixels: Pixels, *, against: str = "the sample") -> Pixels:
        """Refuse another known pixel size, and flip the axes that are known to run the other way.

        The result's `label` flips back, and regions on it are still given in the user's order.
        """
        other = Frame(_axes(pixels))
        self._require_size(other, pixels.name, against)
        ways = self.ways(other)
        if -1 not in ways:
            return pixels
        flipped = pixels[tuple(slice(None, None, way) for way in ways[-pixels.ndim :])]
        return replace(flipped, source=pixels.source)

    def to_attrs(self) -> dict[str, Any]:
        """Return attributes for a netCDF file: none if nothing is known."""
        if self == Frame():
            return {}
        return {
            "frame_steps": np.array([axis.step or np.nan for axis in self.axes]),
            "frame_units": "|".join(axis.unit for axis in self.axes),
            "frame_directions": np.array([axis.direction for axis in self.axes], np.int8),
        }

    @classmethod
    def from_attrs(cls, attrs: Mapping[Any, Any]) -> Self:
        """Undo `to_attrs`."""
        if "frame_steps" not in attrs:
            return cls()
        steps = [float(step) if step > 0 else None for step in np.ravel(attrs["frame_steps"])]
        units, directions = str(attrs["frame_units"]).split("|"), np.ravel(attrs["frame_directions"]).tolist()
        if not len(steps) == len(units) == len(directions) == 3:
            raise ValueError("its pixel size does not have one value for each of z, y and x")
        return cls(tuple(map(Axis, steps, units, directions)))

    def _require_size(self, frame: "Frame", name: str, against: str) -> None:
        pairs = [(a, b) for a, b in zip(self.axes, frame.axes, strict=True) if a.step and b.step]
        wanted = [_step_in(own, other.unit) for own, other in pairs]
        found = [other.step or math.nan for _, other in pairs]
        if all(math.isclose(a, b, rel_tol=SAME_SIZE) for a, b in zip(wanted, found, strict=True)):
            return
        sizes = f"({_describe([b for _, b in pairs])} and {_describe([a for a, _ in pairs])})"
        spacing = tuple(float(f"{step:.6g}") for step in wanted)
        remedy = f"resample it with tw.resample({name}, {spacing})"
        if any(map(math.isnan, wanted)):
            spacing, remedy = (), "project both to one reference system"
        error = PixelSizeError(
            f"{name} and {against} have different pixel spacings {sizes}, so one texture looks "
            f"different in them: {remedy}, or give its .values to compare pixel by pixel."
        )
        error.spacing = spacing
        raise error


def _axes(pixels: Pixels) -> tuple[Axis, ...]:
    """Return (z, y, x); z is unknown for a plane, and for a stack along time."""
    has_depth = pixels.ndim == 3 and not pixels.is_series
    return pixels.axes if has_depth else (Axis(), *pixels.axes[-2:])


def _join(old: Axis, new: Axis) -> Axis:
    better = new if new.step and not (old.step and old.unit) else old
    return Axis(better.step, better.unit, old.direction or new.direction)


def _step_in(axis: Axis, unit: str) -> float:
    return (axis.step or math.nan) * (conversion(axis.unit, unit) or math.nan)


def _describe(axes: list[Axis]) -> str:
    if len({axis.unit for axis in axes}) > 1:
        return " x ".join(f"{axis.step:g} {axis.unit}".strip() for axis in axes)
    return f"{' x '.join(f'{axis.step:g}' for axis in axes)} {axes[0].unit}".strip()
