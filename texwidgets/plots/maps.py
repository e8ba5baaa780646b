"""Probability maps over their image (Paget's Fig. 3), the evidence behind a pixel, and segmentations."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from ..checks import check_fraction
from ..images.intake import Image
from ..images.pixels import Pixels
from . import parts
from .marks import BLUE, INK, MUTED, Box, Line, Mark, Outline, Raster, Region, Text, colour_of
from .render import draw
from .scene import Axis, Panel, Scene

NONE = "none of these"
P_LIMITS = (1e-4, 1.0)
OUTLINE = "#ff4d6d"


def probability_map(
    image: Image,
    result: xr.Dataset,
    *,
    region: Region | None = None,
    alpha: float = 0.01,
    opacity: float = 0.6,
    figure: Figure | None = None,
) -> Figure:
    """Draw an image, and its map over it on a logarithmic scale: Paget's Fig. 3.

    Parameters
    ----------
    image, result
        A 2-D image, and what `texwidgets.probability_map` gave for it.
    region
        Where the sample was taken, as slices.
    alpha, opacity
        The level at which an outline is drawn, and how much the map hides the image.
    figure
        A figure to draw on, such as pyplot's.
    """
    pixels = parts.plane(image, bands=True)
    marks = map_marks(values(result, "probability", pixels), check_fraction("alpha", alpha), opacity)
    samples = {} if region is None else {"sample": region}
    return draw(
        Scene([image_row(parts.photograph(pixels), samples, "Probability map", marks)], [380]), figure
    )


def segmentation(
    image: Image,
    result: xr.Dataset,
    *,
    regions: Mapping[str, Region] | None = None,
    opacity: float = 0.6,
    figure: Figure | None = None,
) -> Figure:
    """Draw what `texwidgets.segment` gave over its image, with each sample's share of the area.

    `regions` says where samples were taken, in the samples' order; the rest is as for `probability_map`.
    """
    pixels, names = parts.plane(image, bands=True), [str(name) for name in result["sample"].values]
    marks: list[Mark] = [label_mark(values(result, "label", pixels), names, opacity)]
    row = image_row(parts.photograph(pixels), regions or {}, "Segmentation", marks)
    return draw(
        Scene([row, [shares_panel(names, result["share"].values)]], [380, shares_height(len(names))]), figure
    )


def values(result: xr.Dataset, name: str, pixels: Pixels) -> np.ndarray:
    """Return a result's variable as (y, x), checking that it belongs to the image."""
    variable = result[name]
    found = (variable.transpose(*pixels.dims) if set(variable.dims) == set(pixels.dims) else variable).values
    if found.shape != pixels.shape:
        raise ValueError(
            f"result has shape {found.shape} but image has {pixels.shape}: give the image it maps."
        )
    return found


def map_marks(p: np.ndarray, alpha: float, opacity: float, origin: tuple[int, int] = (0, 0)) -> list[Mark]:
    """Return a map and its outline. A true p-value is uniform, so only a logarithmic scale looks even."""
    return [
        Raster(p, P_LIMITS, name="p-value", bar=True, log=True, opacity=opacity, origin=origin),
        Outline(p, alpha, OUTLINE, f"p = {alpha:g}", origin),
    ]


def label_mark(
    labels: np.ndarray, names: list[str], opacity: float, origin: tuple[int, int] = (0, 0)
) -> Raster:
    """Return a segmentation in its samples' colours."""
    colours = ("#00000000", "#101010", *map(colour_of, range(len(names))))
    meanings = ("invalid", NONE, *names)
    return Raster(
        labels + np.int16(2), (0, 1), colours, "sample", opacity=opacity, origin=origin, meanings=meanings
    )


def image_row(
    picture: Raster, samples: Mapping[str, Region], title: str, marks: list[Mark], active: str = ""
) -> list[Panel]:
    """Return the image with its samples, and the image under `marks`."""
    shape = picture.values.shape[:2]
    boxes = [
        Box(name, parts.as_region(region, shape), colour_of(i), name == active)
        for i, (name, region) in enumerate(samples.items())
    ]
    return [
        parts.image_panel("Image", picture, *boxes, key="image", zoom="image", tool="select"),
        parts.image_panel(title, picture, *marks, key="map", zoom="image", tool="pick"),
    ]


def evidence_panel(evidence: xr.Dataset, title: str, name: str = "sample") -> Panel:
    """Return the sample's distribution against the window's, or against its one score."""
    reference, observed = (
        v[np.isfinite(v)] for v in (evidence["reference"].values, evidence["observed"].values)
    )
    if not (reference.size and observed.size):
        return Panel(title, message="This pixel has no value: it is invalid, or too few sites surround it.")
    low = min(np.quantile(reference, 0.005), np.quantile(observed, 0.05))
    high = max(reference.max(), observed.max())
    low, high = low - (pad := 0.04 * (high - low) or 0.5), high + pad
    edges = np.linspace(low, high, 61)

    def histogram(numbers: Any) -> np.ndarray:
        return np.histogram(numbers, edges)[0] / numbers.size

    marks = [
        parts.bars(
            edges,
            histogram(reference),
            MUTED,
            parts.short([name])[0] + (", held-out windows" if observed.size == 1 else ""),
        )
    ]
    if observed.size > 1:
        marks.append(parts.bars(edges, histogram(observed), BLUE, "this window"))
    top = parts.ceiling(1.05 * max(mark.y.max() for mark in marks))
    if observed.size == 1:
        marks.append(Line([observed[0]] * 2, [0, top], BLUE, "this window", width=2.5, data=((), ())))
    return Panel(title, marks, Axis(evidence.attrs["quantity"], (low, high)), Axis("fraction", (0, top)))


def shares_height(count: int) -> int:
    """Return the height that `shares_panel` needs for so many samples."""
    return max(170, 92 + 15 * count)


def shares_panel(names: list[str], shares: Any, *, overlapping: bool = False) -> Panel:
    """Return a bar for each sample's share of the valid area, and one for the rest."""
    percent = [100 * float(share) for share in shares]
    colours = [*map(colour_of, range(len(names))), MUTED]
    if not overlapping:
        names, percent = [*names, NONE if len(names) > 1 else "other"], [*percent, max(100 - sum(percent), 0)]
    marks: list[Mark] = []
    for row, share in enumerate(percent):
        marks.append(parts.rectangle((0, share), (row - 0.36, row + 0.36), colours[row], fill=0.8, width=0))
        marks.append(Text(share + 8, row, f"{share:.1f}%", INK))
    rows = Axis("", (len(names) - 0.5, -0.5), names=parts.short(names))
    panel = Panel("Share of the area", marks, Axis("percent", (0, 117)), rows)
    return replace(panel, note="each sample's own map, so they may overlap") if overlapping else panel
