"""Panels of classes: their space, a pair's plane, and tables."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from .. import twopoint
from ..studies.classes import Projection
from . import parts
from .class_names import PANEL, distinct, labels
from .marks import INK, MUTED, Line, Mark, Points, Raster, Text, colour_of
from .scene import Axis, Panel

Pair = tuple[int, int]

VERDICTS = {"same": "#d5d9de", "separable": "#a5d8c0", "overlapping": "#f7d98c", "nested": "#f0a3a0"}
RIGHT, WRONG, NONE = "#a5d8c0", "#f0a3a0", "#f4f5f7"
MISTAKEN = "#d62728"

MOST_WRITTEN = 12
"""A table of more classes has no room for its numbers, nor a picture for their names. Read-outs have both."""


class Dots(NamedTuple):
    """The images: each one's class and name, which were mistaken, and the index of a chosen one."""

    owners: np.ndarray
    names: Sequence[str]
    mistaken: np.ndarray | None = None
    chosen: int | None = None

    def marks(self, places: np.ndarray, shown: np.ndarray | None = None) -> list[Mark]:
        """Return the images that are `shown` (by default all) as dots, given (x, y) for each of those."""
        images = np.arange(len(self.owners)) if shown is None else shown
        marks: list[Mark] = []
        for owner in np.unique(self.owners[images]):
            own = self.owners[images] == owner
            names = [self.names[i] for i in images[own]]
            marks.append(Points(*_xy(places[own]), colour_of(owner), size=5.5, names=names))
        if self.mistaken is not None and 0 < self.mistaken[images].mean() < 1 / 3:  # more would hide all
            marks.append(Points(*_xy(places[self.mistaken[images]]), MISTAKEN, "mistaken", size=9, ring=True))
        return [*marks, Points(*_xy(places[images == self.chosen]), INK, size=13, ring=True)]


def signature_space(ring: Projection, names: Sequence[str], dots: Dots, pair: Pair) -> Panel:
    """Return the classes as the corners of a polygon, and the images between those that they are near."""
    corners, points = ring
    limits = [(-half, half) for half in 1.25 * PANEL / PANEL[1] * (1.15, 1)]
    round_the_edge = np.argsort(np.arctan2(*corners.T))[[*range(len(corners)), 0]]
    marks: list[Mark] = [Line(*_xy(corners[round_the_edge]), MUTED, width=0.6, fill=0.06)]
    named = dict.fromkeys([*pair, *(range(len(names)) if len(names) <= MOST_WRITTEN else ())])
    marks += dots.marks(points) + _names(names, 1.06 * corners, points, limits, list(named))
    axes = Axis("", limits[0]), Axis("", limits[1])
    title, note = "Images, pulled by the classes near them", "a dot between two corners is in doubt"
    return Panel(title, marks, *axes, note, equal=True, bare=True, key="space", tool="pick")


def sphere_space(projection: Projection, spheres: xr.Dataset, dots: Dots, pair: Pair) -> Panel:
    """Return the classes as discs, in a plane through the centres of a pair, and their images as dots."""
    (centres, points), names, radii = projection, spheres["texture"].values, spheres["radius"].values
    discs = _truthful_discs(centres, radii, spheres["verdict"].values, pair)
    shown = np.flatnonzero(np.isin(dots.owners, discs))
    points = points[shown]
    low = np.vstack([centres[discs] - radii[discs, None], points]).min(axis=0)
    high = np.vstack([centres[discs] + radii[discs, None], points]).max(axis=0)
    half = 0.58 * max((high - low) / PANEL) * PANEL
    limits = list(zip((low + high) / 2 - half, (low + high) / 2 + half, strict=True))
    angles = np.linspace(0, 2 * np.pi, 65)
    marks: list[Mark] = []
    for k in discs:
        rim = centres[k, :, None] + radii[k] * np.array([np.cos(angles), np.sin(angles)])
        marks.append(Line(rim[0], rim[1], colour_of(k), width=1.2, fill=0.16 if k in pair else 0.04))
    marks.append(Line(*_xy(centres[list(pair)]), INK, "this distance is exact", dashed=True, width=1))
    marks += dots.marks(points, shown) + _names(names, centres, points, limits, discs)
    left_out = len(radii) - len(discs)
    title = f"Texture space ({len(discs)} of {len(radii)} classes)" if left_out else "Texture space"
    axes = Axis("along the pair (distance)", limits[0]), Axis("across (distance)", limits[1])
    return Panel(title, marks, *axes, equal=True, key="space", tool="pick")


def sphere_plane(plane: xr.Dataset, names: Sequence[str], radii: Any, dots: Dots, pair: Pair) -> Panel:
    """Return the (d1, d2) plane of a pair of classes, with the part that each one's sphere covers."""
    between, places = float(plane["d_ab"]), np.column_stack([plane["d1"], plane["d2"]])
    limit = parts.ceiling(1.05 * max(between + max(radii[k] for k in pair), places.max()))
    corners = twopoint.permitted_region(between, limit).values[[*range(5), 0]]
    marks: list[Mark] = [Line(corners[:, 0], corners[:, 1], MUTED, "permitted", width=1, fill=0.12)]
    for k in pair:
        own = np.array([0, radii[k], radii[k], min(radii[k], between), 0])
        other = np.abs(between + np.array([1, 1, -1, -1, 1]) * own)
        x, y = (own, other) if k == pair[0] else (other, own)
        marks.append(Line(x, y, colour_of(k), width=1.2, fill=0.25))
    shown = np.concatenate([np.flatnonzero(dots.owners == k) for k in pair])
    marks += dots._replace(mistaken=None).marks(places, shown)  # these centres have seen every image
    return _plane(marks, names, pair, (0, limit))


def held_out_plane(distances: np.ndarray, names: Sequence[str], dots: Dots, pair: Pair) -> Panel:
    """Return the plane of a pair's images' distances from those two classes."""
    shown = np.flatnonzero(np.isin(dots.owners, pair))
    places = distances[shown][:, list(pair)]
    limits = places.min() / 1.2, places.max() * 1.2
    return _plane(dots.marks(places, shown), names, pair, limits)


def table_panel(table: xr.DataArray, verdicts: xr.DataArray, pair: Pair | None = None) -> Panel:
    """Return the distances between classes on their verdicts' colours, with a frame on one `pair`."""
    codes = np.vectorize(list(VERDICTS).index)(verdicts.values)
    marks: list[Mark] = [
        Raster(table.values, (0, 1), name="distance", opacity=0),
        Raster(codes, (0, 1), tuple(VERDICTS.values()), "verdict", meanings=tuple(VERDICTS)),
        *(Points([], [], colour, "own" if key == "same" else key) for key, colour in VERDICTS.items()),
        *_numbers(table.values, ".3g"),
        *_frame(pair),
    ]
    names = table["texture"].values
    return Panel("Distance between classes", marks, *_named_axes(names, names), key="table", tool="pick")


def typical_panel(ratios: np.ndarray, names: Sequence[str], pair: Pair) -> Panel:
    """Return how far each class's images typically lie from each class, against how far from their own."""
    shades = Raster(1 / ratios, (0, 1.8), "Blues", "times as far", exact=ratios)
    axes = _named_axes(names, names, "from", "images of")
    marks = [shades, *_numbers(ratios, ".3g"), *_frame(pair)]
    return Panel(
        "Distance from each class", marks, *axes, "1 is as near as their own", key="table", tool="pick"
    )


def confusion_panel(counts: np.ndarray, true: Any, predicted: Any, cell: Pair | None = None) -> Panel:
    """Return counts of (true, predicted), green where right and red where wrong, with a frame on a `cell`."""
    right = np.equal.outer(np.asarray(true, object), np.asarray(predicted, object))
    kinds = np.where(counts == 0, 0, np.where(right, 1, 2))
    marks: list[Mark] = [
        Raster(counts, (0, 1), name="images", opacity=0),
        Raster(kinds, (0, 1), (NONE, RIGHT, WRONG), name=""),
        *(text for text in _numbers(counts, "g", 2 * MOST_WRITTEN) if text.text != "0"),
        *_frame(cell),
    ]
    title = f"Confusion: {counts[right].sum():g} of {counts.sum():g} right"
    axes = _named_axes(predicted, true, "taken for", "true class")
    cursor = cell and (cell[1], cell[0])
    return Panel(
        title,
        marks,
        *axes,
        key="confusion",
        tool="pick",
        hint="click a cell to see its images",
        cursor=cursor,
    )


def _truthful_discs(centres: np.ndarray, radii: np.ndarray, verdicts: np.ndarray, pair: Pair) -> list[int]:
    """Return the classes to draw as discs: the pair, and each other that meets all of those as it truly does.

    A flat picture brings centres closer, so a sphere could seem to lie inside one that it does not touch.
    """
    apart = np.linalg.norm(centres[:, None] - centres, axis=-1)
    cases = [apart > radii[:, None] + radii, apart < np.abs(radii[:, None] - radii)]
    agrees = np.select(cases, ["separable", "nested"], "overlapping") == verdicts
    discs = list(dict.fromkeys(pair))
    for k in range(len(radii)):
        if k not in discs and len(discs) < MOST_WRITTEN // 2 and agrees[k, discs].all():
            discs.append(k)
    return discs


def _names(names: Any, middles: np.ndarray, dots: np.ndarray, limits: Any, named: list[int]) -> list[Mark]:
    short = distinct(names)
    return labels([short[k] for k in named], [colour_of(k) for k in named], middles[named], dots, limits)


def _plane(marks: list[Mark], names: Sequence[str], pair: Pair, limits: tuple[float, float]) -> Panel:
    first, second = (distinct(names, 22)[k] for k in pair)
    equal = Line(limits, limits, MUTED, "d₁ = d₂", dashed=True, width=1)
    axes = Axis(f"d₁ (from {first})", limits), Axis(f"d₂ (from {second})", limits)
    return Panel("The (d₁, d₂) plane", [equal, *marks], *axes, equal=True, key="plane", tool="pick")


def _frame(cell: Pair | None) -> list[Mark]:
    if cell is None:
        return []
    row, column = cell
    return [parts.rectangle((column - 0.47, column + 0.47), (row - 0.45, row + 0.45), "#000000")]


def _numbers(table: np.ndarray, form: str, most: int = MOST_WRITTEN) -> list[Text]:
    cells = np.ndenumerate(table) if len(table) <= most else ()
    form = form if len(table) < 7 else form.replace("3", "2")
    return [Text(column, row, format(value, form), "#000000") for (row, column), value in cells]


def _named_axes(columns: Any, rows: Any, across: str = "", down: str = "") -> tuple[Axis, Axis]:
    def axis(label: str, names: Any, way: int) -> Axis:
        limits = (-0.5, len(names) - 0.5)[::way]
        return Axis(label, (limits[0], limits[1]), names=distinct(names), full_names=tuple(map(str, names)))

    return axis(across, columns, 1), axis(down, rows, -1)


def _xy(places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return places[:, 0], places[:, 1]
