"""Neighbourhoods (Paget's Fig. 1), their histogram (Fig. 2), the local conditional density, and synthesis."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from ..images.intake import Image
from ..markov import MarkovField, neighbourhood
from ..studies.markov import FieldAtSite, MarkovStudy
from . import parts
from .marks import BLUE, MUTED, ORANGE, Box, Line, Mark, Points, Raster, Region
from .render import draw
from .scene import Axis, Panel, Scene

SAMPLE_SIDE = 48
"""The side of the first sample: large enough to hold a grain, and quick to synthesise from."""


def neighbourhoods(orders: Sequence[int] = (1, 2, 8), *, figure: Figure | None = None) -> Figure:
    """Draw which pixels are a site's neighbours, at each order.

    Parameters
    ----------
    orders : sequence of int, default (1, 2, 8)
        Neighbours lie within the square root of the order.
    figure : matplotlib.figure.Figure, optional
        One to draw on, such as pyplot's.

    Returns
    -------
    matplotlib.figure.Figure

    See Also
    --------
    texwidgets.markov.neighbourhood

    References
    ----------
    .. [1] R. Paget, I. D. Longstaff and B. Lovell, "Texture classification using nonparametric Markov random
       fields", Fig. 1.

    Examples
    --------
    >>> len(neighbourhoods([1, 2]).axes)
    2
    """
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
    """Draw the histogram of a site's grey against one neighbour's, and its Parzen estimate.

    Parameters
    ----------
    field : MarkovField
        The model of a sample.
    dx : int, default -1
        How far right the neighbour lies.
    dy : int, default 0
        How far down it lies.
    levels : int, default 32
        The bins on each grey axis.
    figure : matplotlib.figure.Figure, optional
        One to draw on, such as pyplot's.

    Returns
    -------
    matplotlib.figure.Figure

    See Also
    --------
    texwidgets.MarkovField.pair_frequency

    References
    ----------
    .. [1] R. Paget, I. D. Longstaff and B. Lovell, "Texture classification using nonparametric Markov random
       fields", Fig. 2.

    Examples
    --------
    >>> import texwidgets as tw
    >>> gravel = tw.datasets.texture("gravel")[:64, :64]
    >>> figure = neighbour_histogram(tw.MarkovField(gravel))
    >>> figure.texts[0].get_text()
    'Neighbourhood'
    """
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
    """Draw a sample, a synthesis from its Markov field, and one site's conditional density.

    Parameters
    ----------
    image : array_like, DataArray or path
        A 2-D image.
    region : tuple of slice, optional
        The sample, as ``np.s_[rows, columns]``; by default a square in the middle.
    site : tuple of int, optional
        The (y, x) in the sample whose neighbours are given; by default its middle.
    order : int, default 2
        Neighbours lie within ``sqrt(order)`` pixels.
    bandwidth : float, optional
        The Parzen window in the sample's grey units; by default Silverman's rule.
    levels : int, default 12
        The histogram's bins.
    size : int, default 48
        The side of the synthesis.
    seed : int, default 0
        Which synthesis is drawn.
    figure : matplotlib.figure.Figure, optional
        One to draw on, such as pyplot's.

    Returns
    -------
    matplotlib.figure.Figure

    See Also
    --------
    texwidgets.widgets.MarkovExplorer : The same, with sliders.

    References
    ----------
    .. [1] R. Paget, I. D. Longstaff and B. Lovell, "Texture classification using nonparametric Markov random
       fields", equations 1 to 6.

    Examples
    --------
    >>> import texwidgets as tw
    >>> gravel = tw.datasets.texture("gravel")[:64, :64]
    >>> figure = markov(gravel, size=16)
    >>> figure.texts[0].get_text()
    'Image'
    """
    pixels = parts.plane(image)
    region = parts.as_region(region or parts.centred(pixels.shape, SAMPLE_SIDE), pixels.shape)
    found = MarkovStudy(pixels).examine(region, site, order, bandwidth, levels, size, seed)
    return draw(markov_scene(parts.photograph(pixels), region, found), figure)


def markov_scene(picture: Raster, region: Region, found: FieldAtSite | ValueError) -> Scene:
    """Return the image, its sample and a synthesis, over one site's density; or why there is no field."""
    use: dict[str, Any] = {
        "key": "image",
        "zoom": "image",
        "tool": "select",
        "hint": "drag to choose the sample",
    }
    source = parts.image_panel("Image", picture, Box("sample", region), **use)
    if isinstance(found, ValueError):
        rows = [
            [source, *parts.blank("Sample", "Synthesis")],
            parts.blank("Neighbourhood", "Density", "Pairs"),
        ]
        return Scene(rows, [300, 310], error=found)

    field, (y, x) = found.field, found.site
    sample = parts.photograph(parts.plane(field.planes[0]))
    drawn = replace(sample, values=found.synthesis.values, valid=None)
    side = max(*drawn.values.shape, *sample.values.shape)
    same_scale = np.s_[0:side, 0:side]
    close = parts.centred(sample.values.shape, max(11, 2 * math.isqrt(field.order) + 3), (y + 0.5, x + 0.5))
    cells = _cells(field.offsets + np.array([y, x]), (y, x))
    use = {"tool": "pick", "cursor": (x, y)}
    note = f"drawn from the model, seed {found.seed}"
    above = [
        source,
        parts.image_panel("Sample", sample, *cells, view=same_scale, key="sample", **use),
        parts.image_panel("Synthesis", drawn, view=same_scale, note=note, key="synthesis"),
    ]
    below = [
        parts.image_panel("Neighbourhood", sample, *cells, view=close, key="close", **use),
        _conditional_panel(found.counted, found.smoothed, field.planes[0][y, x]),
        _pair_panel("Site and left neighbour", found.pairs),
    ]
    summary = (
        f"Order {field.order} has {len(field.offsets)} neighbours. Of {field.sites:,} sites, the histogram "
        f"finds {int(found.counted.matches):,} with neighbours like these, the site itself included; "
        f"the Parzen window of h = {field.bandwidth:.3g} draws on the equivalent of "
        f"{float(found.smoothed.matches):,.1f}."
    )
    return Scene([above, below], [300, 310], summary)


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
        parts.bars(edges, counted.values, MUTED, "histogram"),
        Line(grey, smooth.values, BLUE, "Parzen", width=2.2),
        Line([value, value], [0, 1.05], ORANGE, "actual", dashed=True, data=((), ())),
    ]
    return Panel(
        "Grey level, given neighbours",
        marks,
        Axis("grey", (edges[0], edges[-1])),
        Axis("probability", (0, 1.05)),
        key="conditional",
    )


def _pair_panel(title: str, pairs: xr.DataArray) -> Panel:
    grey = pairs["grey"].values
    step = float(grey[1] - grey[0])
    limits, origin = (grey[0] - step / 2, grey[-1] + step / 2), (float(grey[0]), float(grey[0]))
    percent = 100 * pairs.values.T
    cells = Raster(
        percent, (0, parts.ceiling(percent.max())), "magma", "% of sites", True, origin=origin, step=step
    )
    note = "counted (P 3)" if pairs.attrs["method"] == "histogram" else "Parzen-smoothed (P 4)"
    return Panel(
        title, [cells], Axis("site's grey", limits), Axis("neighbour's grey", limits), note, equal=True
    )
