"""Say what lies at a place in a panel. Only data is read out: nothing is interpolated."""

import math
from typing import NamedTuple

import numpy as np

from .marks import Line, Points, Raster, Span
from .scene import Axis, Panel

NEAR = 0.04
"""How close to a named point the pointer must be, as a fraction of the axes: about 8 screen pixels."""


class Reading(NamedTuple):
    """The words, and the (x, y) of the cell or data point that they describe."""

    text: str
    x: float
    y: float


class Curve(NamedTuple):
    name: str
    x: np.ndarray
    y: np.ndarray


def read(panel: Panel, x: float, y: float) -> Reading:
    """Describe a named point near a place, or the rasters' cell there, or the curves' nearest data point."""
    if (point := nearest_point(panel, x, y, within=NEAR)) is not None:
        return point
    if rasters := _rasters(panel):
        row, column = cell_at(rasters[0], x, y)
        middle = _middle(rasters[0], row, column)
        words = [_place(panel.x, middle[0]), _place(panel.y, middle[1])]
        words += [_cell_value(raster, x, y) for raster in rasters]
        return Reading(" · ".join(filter(None, words)), *middle)
    if curves := _curves(panel):
        return _read_curves(panel, curves, x, y)
    places = [(panel.x, x), (panel.y, y)]
    named = [(axis, value) for axis, value in places if axis.names]  # a number would pass for a bar's length
    return Reading(" · ".join(filter(None, (_place(*place) for place in named or places))), x, y)


def move(panel: Panel, x: float, y: float, dx: int, dy: int) -> Span:
    """Return the place that arrow keys lead to: so many cells, named points or data points further on."""
    if rasters := _rasters(panel):
        row, column = cell_at(rasters[0], x, y)
        height, width = rasters[0].values.shape[:2]
        rows_run_down = panel.y.limits[0] > panel.y.limits[1]
        row += dy if rows_run_down else -dy
        return _middle(rasters[0], min(max(row, 0), height - 1), min(max(column + dx, 0), width - 1))
    if (point := nearest_point(panel, x, y)) is not None:
        points = _named_points(panel)
        return points[(points.index(point) + dx + dy) % len(points)][1:]
    if curves := _curves(panel):
        nearest = _nearest_curve(panel, curves, x, y)
        curve = curves[(nearest + dy) % len(curves)]
        index = min(max(_nearest_index(panel, curve, x) + dx, 0), len(curve.x) - 1)
        return float(curve.x[index]), float(curve.y[index])
    return x, y


def nearest_point(panel: Panel, x: float, y: float, *, within: float = math.inf) -> Reading | None:
    """Return the nearest named point, if it is `within` that fraction of the axes."""
    if not (points := _named_points(panel)):
        return None
    gaps = _gaps(panel, [point.x for point in points], [point.y for point in points], x, y)
    return points[int(gaps.argmin())] if gaps.min() <= within else None


def cell_at(raster: Raster, x: float, y: float) -> tuple[int, int]:
    """Return the (row, column) at a place, which may lie outside the raster."""
    left, top = raster.origin
    return math.floor((y - top) / raster.step + 0.5), math.floor((x - left) / raster.step + 0.5)


def number(value: float) -> str:
    """Format a value: whole numbers in full, others to four digits."""
    if math.isnan(value):
        return "no value"
    return str(int(value)) if abs(value) < 1e9 and value == int(value) else f"{value:.4g}"


def _rasters(panel: Panel) -> list[Raster]:
    return [mark for mark in panel.marks if isinstance(mark, Raster)]


def _middle(raster: Raster, row: int, column: int) -> Span:
    return raster.origin[0] + column * raster.step, raster.origin[1] + row * raster.step


def _cell_value(raster: Raster, x: float, y: float) -> str:
    row, column = cell_at(raster, x, y)
    if not (raster.name and 0 <= row < raster.values.shape[0] and 0 <= column < raster.values.shape[1]):
        return ""
    value = np.atleast_1d((raster.values if raster.exact is None else raster.exact)[row, column])
    if np.isnan(value).any() or (raster.valid is not None and not raster.valid[row, column]):
        return f"{raster.name}: no value"
    shown = raster.meanings[int(value[0])] if raster.meanings else ", ".join(map(number, value.tolist()))
    return f"{raster.name} = {shown}"


def _named_points(panel: Panel) -> list[Reading]:
    return [
        Reading(name, float(x), float(y))
        for mark in panel.marks
        if isinstance(mark, Points) and len(mark.names)
        for x, y, name in zip(mark.x, mark.y, mark.names, strict=True)
    ]


def _curves(panel: Panel) -> list[Curve]:
    """Return the lines that hold data, or failing those the dots. With equal axes, lines are only shapes."""
    found = [
        (mark.label, *(mark.data or (mark.x, mark.y)))
        for mark in panel.marks
        if isinstance(mark, Line) and not panel.equal and (mark.data or not mark.fill)
    ]
    found = found or [(mark.label, mark.x, mark.y) for mark in panel.marks if isinstance(mark, Points)]
    unnamed = _quantity(panel.y) or "y"
    return [
        Curve(name or unnamed, np.asarray(x, float), np.asarray(y, float)) for name, x, y in found if len(x)
    ]


def _read_curves(panel: Panel, curves: list[Curve], x: float, y: float) -> Reading:
    nearest = curves[_nearest_curve(panel, curves, x, y)]
    index = _nearest_index(panel, nearest, x)
    x, y = float(nearest.x[index]), float(nearest.y[index])
    words = [_place(panel.x, x) or f"x = {number(x)}"]
    for curve in curves:
        index = _nearest_index(panel, curve, x)
        if math.isclose(curve.x[index], x):
            words.append(f"{curve.name} = {number(curve.y[index])}")
    return Reading(" · ".join(words), x, y)


def _nearest_index(panel: Panel, curve: Curve, x: float) -> int:
    gaps = np.abs(panel.x.fraction(curve.x) - panel.x.fraction(x))
    return int(np.nan_to_num(gaps, nan=np.inf).argmin())


def _nearest_curve(panel: Panel, curves: list[Curve], x: float, y: float) -> int:
    points = [(curve.x[i], curve.y[i]) for curve in curves for i in [_nearest_index(panel, curve, x)]]
    return int(_gaps(panel, *np.transpose(points), x, y).argmin())  # type: ignore[call-arg]


def _gaps(panel: Panel, xs: object, ys: object, x: float, y: float) -> np.ndarray:
    """Return how far points are from a place, in fractions of the axes."""
    across = panel.x.fraction(xs) - panel.x.fraction(x)
    up = panel.y.fraction(ys) - panel.y.fraction(y)
    return np.nan_to_num(np.hypot(across, up), nan=np.inf)


def _quantity(axis: Axis) -> str:
    return axis.label.partition(" (")[0]


def _place(axis: Axis, value: float) -> str:
    if names := axis.full_names or axis.names:
        return f"{axis.label} {names[min(max(round(value), 0), len(names) - 1)]}".strip()
    shown = round(value) if axis.whole else number(value)
    return f"{_quantity(axis)} = {shown}" if axis.label else ""
