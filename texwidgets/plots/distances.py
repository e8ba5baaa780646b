"""Where the distance between two textures (G 3) comes from."""

import functools
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from .. import twopoint
from ..images.intake import Image
from ..images.pixels import Pixels
from . import parts
from .render import draw
from .scene import BLUE, MUTED, Axis, Line, Mark, Panel, Points, Raster, Scene


def distance(
    a: Image,
    b: Image,
    *,
    dx: int = 1,
    dy: int = 0,
    offsets: int = 2,
    figure: Figure | None = None,
    **options: Any,
) -> Figure:
    """Draw what `DistanceExplorer` shows: two PDFs at (dx, dy), and their distance by offset and by range.

    `offsets` is a range, and `options` are those of `texwidgets.distance`. `figure` is one to draw on.
    """
    study = DistanceStudy(parts.plane(a, name="a"), parts.plane(b, name="b"))
    return draw(study.scene(Comparison(*study.images, offsets=offsets, **options), dx, dy), figure)


class Comparison:
    """Two images' PDFs, and in `result` their distance at each offset and up to each range."""

    def __init__(self, a: Pixels, b: Pixels, **options: Any) -> None:
        self.pdfs = twopoint.pdf_pair(a, b, **options)
        per_offset = twopoint.distance(*self.pdfs, per_offset=True)
        self.result: xr.Dataset = twopoint.distance_by_range(*self.pdfs).assign(per_offset=per_offset)


class DistanceStudy:
    """Two images, and their last comparison."""

    def __init__(self, a: Pixels, b: Pixels, names: tuple[str, str] = ("", "")) -> None:
        self.images = a, b
        self.compare = parts.stage(functools.partial(Comparison, a, b))
        self._pictures = [
            parts.image_panel(
                f"Image {key}", parts.photograph(pixels), note=name, bare=True, width=0.62, key=key, zoom=key
            )
            for key, pixels, name in zip("AB", self.images, names, strict=True)
        ]

    def scene(self, comparison: Comparison, dx: int, dy: int) -> Scene:
        result = comparison.result
        per_offset = result["per_offset"].variable.transpose("dy", "dx").values
        first, second = (parts.at_offset(pdf, dx, dy) for pdf in comparison.pdfs)
        total, floor = result["distance"].values[-1], result["floor"].values[-1]
        summary = (
            f"d = {total:.3g} over {np.isfinite(per_offset).sum()} offsets: {total / floor:,.1f} times the "
            f"{floor:.2g} that counting noise alone would give."
        )
        titles = "PDF of A", "PDF of B", "A minus B"
        if dx or dy:
            most, note = parts.ceiling(np.abs(first - second).max()), f"at ({dx}, {dy})"
            signed = {"name": "difference", "colours": "RdBu_r", "limits": (-most, most), "log": False}
            below = [
                parts.density_panel(titles[0], first, note=note),
                parts.density_panel(titles[1], second, note=note),
                parts.density_panel(titles[2], first - second, note=note, **signed),
            ]
        else:
            below = [Panel(title, message="At (0, 0) there is no density.") for title in titles]
        above = [*self._pictures, _offset_panel(per_offset, dx, dy), _range_panel(result)]
        return Scene([above, below], [235, 260], summary)


def _offset_panel(distances: np.ndarray, dx: int, dy: int) -> Panel:
    reach = len(distances) // 2
    cells = Raster(
        distances,
        (0, parts.ceiling(np.nanmax(distances))),
        name="distance",
        bar=True,
        origin=(-reach, -reach),
    )
    chosen = parts.rectangle((dx - 0.5, dx + 0.5), (dy - 0.5, dy + 0.5), "#ff4d6d", width=2.5)
    edge = reach + 0.5
    axes = Axis("dx", (-edge, edge), whole=True), Axis("dy", (edge, -edge), whole=True)
    note = "click one to see its PDFs"
    return Panel(
        "Distance at each offset", [cells, chosen], *axes, note, equal=True, key="offsets", tool="pick"
    )


def _range_panel(result: xr.Dataset) -> Panel:
    ranges, total, floor = (np.r_[0, result[name].values] for name in ("range", "distance", "floor"))
    marks: list[Mark] = [
        Line(ranges, total, BLUE, "distance"),
        Points(ranges[1:], total[1:], BLUE),
        Line(ranges, floor, MUTED, "noise floor", dashed=True),
    ]
    y = Axis("distance (G 3)", (0, parts.ceiling(1.05 * max(total[-1], floor[-1]))))
    return Panel("Added up", marks, Axis("range (pixels)", (0, ranges[-1] + 0.2), whole=True), y, key="range")
