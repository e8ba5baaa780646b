"""Neighbourhoods (Paget's Fig. 1), their histogram (Fig. 2), the local conditional density, and synthesis."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from ..images.intake import Image
from ..images.pixels import Pixels
from ..markov import MarkovField, neighbourhood
from . import parts
from .render import draw
from .scene import BLUE, MUTED, ORANGE, Axis, Box, Line, Mark, Panel, Points, Raster, Region, Scene


def neighbourhoods(orders: Sequence[int] = (1, 2, 8), *, figure: Figure | None = None) -> Figure:
    """Draw the neighbourhood system (P 2) of each order: Paget's Fig. 1."""
    reach = max(int(neighbourhood(order).max()) for order in orders) + 0.8
    panels = []
    for order in orders:
        dy, dx = neighbourhood(order).T
        marks = [
            Points([0], [0], ORANGE, "site", 70 / reach),
            Points(dx, dy, BLUE, f"{len(dx)} neighbours", 70 / reach),
        ]
        axes = Axis("dx", (-reach, reach), whole=True), Axis("dy", (reach, -reach), whole=True)
        panels.append(Panel(f"Order {order}", marks, *axes, equal=True))
    return draw(Scene([panels]), figure)


def neighbour_histogram(
    field: MarkovField, *, dx: int = -1, dy: int = 0, levels: int = 32, figure: Figure | None = None
) -> Figure:
    """Draw a site with one neighbour, their 2-D histogram (Paget's Fig. 2), and its Parzen estimate (P 4)."""
    pairs = [field.pair_frequency(dx=dx, dy=dy, method=m, levels=levels) for m in ("histogram", "parzen")]
    reach = max(abs(dx), abs(dy)) + 1
    marks = [Points([0], [0], ORANGE, "site", 30), Points([dx], [dy], BLUE, "neighbour", 30)]
    axes = Axis("dx", (-reach, reach), whole=True), Axis("dy", (reach, -reach), whole=True)
    row = [
        Panel("Neighbourhood", marks, *axes, equal=True),
        _pair_panel("Histogram", pairs[0]),
        _pair_panel("Parzen estimate", pairs[1]),
    ]
    return draw(Scene([row], [260]), figure)


def markov(
    image: Image,
    *,
    region: Region | None = None,
    site: tuple[int, int] | None = None,
    order: int = 2,
    bandwidth: float | None = None,
    levels: int = 12,
    size: int = 48,
    seed: int = 0,
    figure: Figure | None = None,
) -> Figure:
    """Draw what `MarkovExplorer` shows: a sample, a synthesis, and one site's conditional density.

    Parameters
    ----------
    image, region
        An image, and the slices of it that are the sample; by default a square in the middle.
    site
        The (y, x) in the sample whose neighbours are given; by default its middle.
    order, bandwidth
        As for `texwidgets.MarkovField`.
    levels
        The number of bins in the histogram.
    size, seed
        The side of the synthesis, and its seed.
    figure
        A figure to draw on, such as pyplot's.
    """
    study = MarkovStudy(parts.plane(image))
    return draw(
        study.scene(region or study.default_region, site, order, bandwidth, levels, size, seed), figure
    )


class MarkovStudy:
    """An image's Markov fields and their syntheses, each kept until a setting that it depends on changes."""

    def __init__(self, pixels: Pixels) -> None:
        self.pixels, self.picture = pixels, parts.photograph(pixels)
        self.default_region = parts.centred(pixels.shape, 48)
        self._field = parts.stage(
            lambda edges, order, h: MarkovField(pixels[parts.slices(edges)], order=order, bandwidth=h)
        )
        self.synthesis = parts.stage(lambda field, size, seed: field.synthesize((size, size), seed=seed))

    def field(self, region: Region, order: int, bandwidth: float | None) -> MarkovField:
        return self._field(parts.edges(parts.as_region(region, self.pixels.shape)), order, bandwidth)

    @staticmethod
    def site_in(field: MarkovField, site: tuple[int, int] | None) -> tuple[int, int]:
        """Return the place nearest to `site`, or to the middle, whose neighbours are all in the sample."""
        shape, reach = np.array(field.planes[0].shape), math.isqrt(field.order)
        y, x = np.clip(shape // 2 if site is None else site, reach, shape - 1 - reach).tolist()
        return y, x

    def scene(
        self,
        region: Region,
        site: tuple[int, int] | None,
        order: int,
        bandwidth: float | None,
        levels: int,
        size: int,
        seed: int,
    ) -> Scene:
        box = Box("sample", parts.as_region(region, self.pixels.shape))
        source = parts.image_panel(
            "Image",
            self.picture,
            box,
            note="drag to choose the sample",
            key="image",
            zoom="image",
            tool="select",
        )
        try:
            field = self.field(region, order, bandwidth)
            synthesis = self.synthesis(field, size, seed)
        except ValueError as error:
            rows = [
                [source, *parts.blank("Sample", "Synthesis")],
                parts.blank("Neighbourhood", "Density", "Pairs"),
            ]
            return Scene(rows, [290, 250], error=error)

        y, x = self.site_in(field, site)
        sample = parts.photograph(parts.plane(field.planes[0]))
        drawn = replace(sample, values=synthesis.values, valid=None)
        side = max(size, *sample.values.shape)
        same_scale = (slice(0, side), slice(0, side))
        close = parts.centred(sample.values.shape, max(11, 2 * math.isqrt(order) + 3), (y + 0.5, x + 0.5))
        cells = _cells(field.offsets + np.array([y, x]), (y, x))
        given = field.neighbours(y, x)
        counted = field.conditional(given, method="histogram", levels=levels)
        smooth = field.conditional(given, levels=levels)
        rows = [
            [
                source,
                parts.image_panel("Sample", sample, *cells, view=same_scale, key="sample", tool="pick"),
                parts.image_panel(
                    "Synthesis",
                    drawn,
                    view=same_scale,
                    note=f"drawn from the model, seed {seed}",
                    key="synthesis",
                ),
            ],
            [
                parts.image_panel("Neighbourhood", sample, *cells, view=close, key="close", tool="pick"),
                _conditional_panel(counted, smooth, field.planes[0][y, x]),
                _pair_panel("Site and left neighbour", field.pair_frequency(levels=48)),
            ],
        ]
        summary = (
            f"Order {order} has {len(field.offsets)} neighbours. Of {field.sites:,} sites, the histogram "
            f"finds {int(counted.matches):,} with neighbours like these, the site itself included; "
            f"the Parzen window of h = {field.bandwidth:.3g} draws on the equivalent of "
            f"{float(smooth.matches):,.1f}."
        )
        return Scene(rows, [290, 250], summary)


def _cells(neighbours: np.ndarray, site: tuple[int, int]) -> list[Mark]:
    """Outline each neighbour's pixel, and the site's."""
    square = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1], [np.nan, np.nan]]) / 2
    x, y = (neighbours[:, None, ::-1] + square).reshape(-1, 2).T
    own = square[:-1] + site[::-1]
    return [Line(own[:, 0], own[:, 1], ORANGE, "site", fill=0.5), Line(x, y, BLUE, "neighbours", width=1.3)]


def _conditional_panel(counted: xr.DataArray, smooth: xr.DataArray, value: float) -> Panel:
    grey = smooth["grey"].values
    half = (grey[1] - grey[0]) / 2
    edges = np.append(grey - half, grey[-1] + half)
    marks = [
        parts.bars(edges, np.nan_to_num(counted.values), MUTED, "histogram"),
        Line(grey, smooth.values, BLUE, "Parzen", width=2.2),
        Line([value, value], [0, 1.05], ORANGE, "actual", dashed=True),
    ]
    return Panel(
        "Grey level, given neighbours",
        marks,
        Axis("grey", (edges[0], edges[-1])),
        Axis("probability", (0, 1.05)),
    )


def _pair_panel(title: str, pairs: xr.DataArray) -> Panel:
    grey = pairs["grey"].values
    step = float(grey[1] - grey[0])
    limits, origin = (grey[0] - step / 2, grey[-1] + step / 2), (float(grey[0]), float(grey[0]))
    percent = 100 * pairs.values.T
    cells = Raster(
        percent, (0, parts.ceiling(percent.max())), "magma", "% of sites", True, origin=origin, step=step
    )
    note = "counted (P 3)" if pairs.attrs["method"] == "histogram" else "smoothed by the Parzen window (P 4)"
    return Panel(
        title, [cells], Axis("site's grey", limits), Axis("neighbour's grey", limits), note, equal=True
    )
