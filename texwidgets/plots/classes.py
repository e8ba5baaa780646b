"""Texture classes: Goon and Rolland's Figs. 1, 6, 7 and 8, their two tables, and a confusion matrix."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from .. import twopoint
from ..checks import check_integer
from ..images.intake import Sample, as_pixel_list, require_plane
from ..twopoint import TextureClass
from ..twopoint.geometry import Classes
from . import parts
from .marks import BLUE, INK, MUTED, ORANGE, Line, Mark, Points, Raster, Text, colour_of
from .render import draw
from .scene import Axis, Panel, Scene

VERDICTS = {"same": "#d5d9de", "separable": "#a5d8c0", "overlapping": "#f7d98c", "nested": "#f0a3a0"}
MOST_WRITTEN = 12
"""A table of more classes has no room for its numbers; an explorer reads them out on hovering."""


def texture_space(classes: Classes, *, level: float = 0.99, figure: Figure | None = None) -> Figure:
    """Draw classes as spheres of the radius at `level`, with their images: Goon and Rolland's Fig. 1."""
    radii = twopoint.separability(classes, level=level)["radius"].values
    return draw(Scene([[space_panel(twopoint.embed_classes(classes), radii)]], [380]), figure)


def distance_plane(
    a: TextureClass, b: TextureClass, *, level: float = 0.99, figure: Figure | None = None
) -> Figure:
    """Draw the (d1, d2) plane, the part of it that G 38 permits, and each class's part of that: Fig. 6."""
    names, radii = (a.name or "A", b.name or "B"), (a.radius(level), b.radius(level))
    return draw(Scene([[plane_panel(twopoint.distance_plane(a, b), names, radii, (0, 1))]], [380]), figure)


def error_rate(*, figure: Figure | None = None) -> Figure:
    """Draw the error rate between two classes of one radius (G 39): Goon and Rolland's Fig. 7."""
    rate = twopoint.error_rate()
    marks: list[Mark] = [
        Line(rate["ratio"].values, rate.values, BLUE, "error rate", width=2.2),
        Points([0.5], [0], ORANGE, "T: the spheres touch", 9),
    ]
    axes = Axis("radius / distance between the classes", (0, 3)), Axis("error rate", (-0.02, 0.5))
    return draw(Scene([[Panel("Errors grow with overlap", marks, *axes)]]), figure)


def ensembles(samples: Mapping[str, Sample], *, count: int = 3, figure: Figure | None = None) -> Figure:
    """Draw the first `count` images of each named ensemble, a column each: Goon and Rolland's Fig. 8."""
    columns = {name: as_pixel_list(images, name=f"samples[{name!r}]") for name, images in samples.items()}
    count = min(check_integer("count", count, 1), *map(len, columns.values()))
    rows = [
        [
            parts.image_panel(
                "" if i else str(name), parts.photograph(require_plane(images[i])), bare=True, width=0.5
            )
            for name, images in columns.items()
        ]
        for i in range(count)
    ]
    return draw(Scene(rows, [220] * count), figure)


def sigma_table(table: xr.DataArray, *, figure: Figure | None = None) -> Figure:
    """Draw a result of `twopoint.sigma_table`, the paper's Table 1, with its regression line."""
    x, y = table.transpose(..., "texture").values
    ends = np.array([0, parts.ceiling(1.15 * table.values.max())])
    slope, names = float(table["slope"]), parts.short(table["texture"].values)
    marks: list[Mark] = [
        Line(ends, ends, MUTED, "equal", dashed=True),
        Line(ends, slope * ends + float(table["intercept"]), BLUE, f"slope {slope:.3f} (the paper: 1.067)"),
        Points(x, y, ORANGE, size=8),
        *(
            Text(x[i], y[i] + (-1) ** rank * 0.05 * ends[1], names[i])
            for rank, i in enumerate(np.argsort(-y))
        ),
    ]
    axes = Axis("by G 36", (0, ends[1])), Axis("by direct averaging", (0, ends[1]))
    return draw(Scene([[Panel("Distance between realisations", marks, *axes, equal=True)]], [380]), figure)


def distance_table(classes: Classes, *, level: float = 0.99, figure: Figure | None = None) -> Figure:
    """Draw the paper's Table 2, each cell coloured by whether its classes are separable at `level`."""
    verdicts = twopoint.separability(classes, level=level)["verdict"]
    return draw(Scene([[table_panel(twopoint.distance_table(classes), verdicts)]], [330]), figure)


def confusion(matrix: xr.DataArray, *, figure: Figure | None = None) -> Figure:
    """Draw a confusion matrix with the dims (true, predicted)."""
    return draw(Scene([[confusion_panel(matrix)]], [330]), figure)


def image_name(name: Any, index: Any) -> str:
    """Name one of a class's images, as it is read out."""
    return f"{name}[{index}]"


def space_panel(embedding: xr.Dataset, radii: np.ndarray, chosen: str = "") -> Panel:
    """Return the classes as discs, and their images as dots, of which one may be `chosen` by name."""
    centres, points = embedding["centre"].values, embedding["point"].values
    owners, turn = embedding["member_of"].values, np.exp(2j * np.pi * np.linspace(0, 1, 65))
    low = np.vstack([centres - radii[:, None], points]).min(axis=0)
    high = np.vstack([centres + radii[:, None], points]).max(axis=0)
    span = 1.16 * max((high - low) / (1.2, 1))
    marks: list[Mark] = []
    words: list[Mark] = []
    for i, (name, (x, y), radius) in enumerate(zip(embedding["texture"].values, centres, radii, strict=True)):
        label, rim = parts.short([name])[0], x + 1j * y + radius * turn
        marks.append(
            Line(rim.real, rim.imag, colour_of(i), label if len(radii) <= 5 else "", width=1.2, fill=0.16)
        )
        words += _dots(points[owners == name, 0], points[owners == name, 1], name, colour_of(i), chosen)
        if len(radii) > 5:  # too many for a legend
            words.append(Text(x, y + radius + 0.03 * span, label))
    x, y = (
        Axis(f"axis {i + 1} (distance)", (middle - half, middle + half))
        for i, (middle, half) in enumerate(zip((low + high) / 2, (0.6 * span, 0.5 * span), strict=True))
    )
    title = f"Texture space ({float(embedding['kept']):.0%} of the scatter)"
    return Panel(title, marks + words, x, y, equal=True, width=1.15, key="space", tool="pick")


def plane_panel(
    plane: xr.Dataset, names: tuple[str, str], radii: Any, places: tuple[int, int], chosen: str = ""
) -> Panel:
    """Return the (d1, d2) plane of two classes, whose colours are those of their `places` among all."""
    between, d1, d2 = float(plane["d_ab"]), plane["d1"].values, plane["d2"].values
    limit = parts.ceiling(1.05 * max(between + max(radii), d1.max(), d2.max()))
    corners = twopoint.permitted_region(between, limit).values[[*range(5), 0]]
    marks: list[Mark] = [Line(corners[:, 0], corners[:, 1], MUTED, "permitted", width=1, fill=0.12)]
    for which, (name, radius, place) in enumerate(zip(names, radii, places, strict=True)):
        own = np.array([0, radius, radius, min(radius, between), 0])
        both = np.array([own, between + np.array([1, 1, -1, -1, 1]) * own])
        x, y = np.abs(both)[:: -1 if which else 1]
        mine = plane["member_of"].values == which
        marks.append(Line(x, y, colour_of(place), width=1.2, fill=0.25))
        marks += _dots(d1[mine], d2[mine], name, colour_of(place), chosen)
    marks.append(Line([0, limit], [0, limit], MUTED, "d₁ = d₂", dashed=True, width=1))
    first, second = parts.short(names)
    axes = Axis(f"d₁ (from {first})", (0, limit)), Axis(f"d₂ (from {second})", (0, limit))
    return Panel("The (d₁, d₂) plane", marks, *axes, equal=True, key="plane", tool="pick")


def table_panel(table: xr.DataArray, verdicts: xr.DataArray, pair: tuple[int, int] | None = None) -> Panel:
    """Return the distances between classes on their verdicts' colours, with a frame on one `pair`."""
    codes = np.vectorize(list(VERDICTS).index)(verdicts.values)
    marks: list[Mark] = [
        Raster(table.values, (0, 1), name="distance", opacity=0),
        Raster(codes, (0, 1), tuple(VERDICTS.values()), "verdict", meanings=tuple(VERDICTS)),
        *(Points([], [], colour, "own spread" if key == "same" else key) for key, colour in VERDICTS.items()),
        *_numbers(table.values, ".3g"),
    ]
    if pair is not None:
        marks.append(
            parts.rectangle((pair[1] - 0.47, pair[1] + 0.47), (pair[0] - 0.45, pair[0] + 0.45), "#000000")
        )
    names = table["texture"].values
    return Panel("Distance between classes", marks, *_named_axes(names, names), key="table", tool="pick")


def confusion_panel(matrix: xr.DataArray, method: str = "") -> Panel:
    counts = matrix.transpose("true", "predicted").values
    true, predicted = matrix["true"].values, matrix["predicted"].values
    right = counts[true[:, None] == predicted].sum()
    marks: list[Mark] = [Raster(counts, (0, 1.7 * counts.max()), "Blues", "images"), *_numbers(counts, "g")]
    note = f"{right} of {counts.sum()} right, cross-validated"
    axes = _named_axes(predicted, true, "predicted", "true")
    return Panel(f"Confusion{method and ': '}{method}", marks, *axes, note, key="confusion")


def _dots(x: np.ndarray, y: np.ndarray, name: str, colour: str, chosen: str) -> list[Mark]:
    names = [image_name(name, i) for i in range(len(x))]
    ringed = np.equal(names, chosen)
    return [
        Points(x, y, colour, size=5.5, names=names),
        Points(x[ringed], y[ringed], INK, size=11, ring=True),
    ]


def _numbers(table: np.ndarray, form: str) -> list[Text]:
    cells = np.ndenumerate(table) if len(table) <= MOST_WRITTEN else ()
    form = form if len(table) < 7 else form.replace("3", "2")
    return [Text(column, row, format(value, form), "#000000") for (row, column), value in cells]


def _named_axes(columns: Any, rows: Any, across: str = "", down: str = "") -> tuple[Axis, Axis]:
    return (
        Axis(across, (-0.5, len(columns) - 0.5), names=parts.short(columns)),
        Axis(down, (len(rows) - 0.5, -0.5), names=parts.short(rows)),
    )
