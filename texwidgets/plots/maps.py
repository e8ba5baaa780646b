"""Probability maps over their image (Paget's Fig. 3), the evidence behind a pixel, and segmentations."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from ..checks import check_fraction, refuse
from ..images.intake import Image
from ..images.pixels import Pixels
from . import parts
from .marks import BLUE, INK, MUTED, Box, Line, Mark, Outline, Raster, Region, Text, colour_of
from .render import draw
from .scene import Axis, Panel, Scene

NONE = "none of these"
P_LIMITS = (1e-4, 1.0)
OUTLINE, BLACK, CLEAR = "#ff4d6d", "#101010", "#00000000"


def probability_map(
    image: Image,
    result: xr.Dataset,
    *,
    region: Region | None = None,
    alpha: float | None = None,
    opacity: float = 0.6,
    figure: Figure | None = None,
) -> Figure:
    """Draw an image, and over it the p-values and the outline of the texture, with its share of the area.

    Parameters
    ----------
    image : array_like, xarray.DataArray or path
        A 2-D image.
    result : xarray.Dataset
        What `texwidgets.probability_map` gave for it. The outline is its ``match``.
    region : tuple of slice, optional
        Where the sample was taken, to draw it.
    alpha : float, optional
        A stricter level than the result's own: pixels with a lower p-value leave the outline.
    opacity : float, default 0.6
        How much the map hides the image, from 0 to 1.
    figure : matplotlib.figure.Figure, optional
        One to draw on, such as pyplot's.

    Returns
    -------
    matplotlib.figure.Figure

    See Also
    --------
    segmentation : The same for several textures.
    texwidgets.widgets.MapExplorer : The same, live.

    References
    ----------
    R. Paget, I. D. Longstaff and B. Lovell, "Texture classification using nonparametric Markov random
    fields", Fig. 3.

    Examples
    --------
    >>> import texwidgets as tw
    >>> scene, _, samples = tw.datasets.mosaic()
    >>> figure = probability_map(scene, tw.probability_map(scene, samples["brick"]))
    >>> figure.texts[1].get_text()
    'Probability map'
    """
    pixels = parts.plane(image, bands=True)
    p = values(result, "probability", pixels)
    own = float(result.attrs.get("alpha", 0))
    has_match = "match" in result  # a result saved in format 1 has none
    match = values(result, "match", pixels) if has_match else np.where(np.isnan(p), np.nan, 1)
    if alpha is None:
        alpha = own if has_match else 0.01
    if check_fraction("alpha", alpha, zero=True) < own:
        raise refuse("alpha", alpha, f"the result was made at {own:g}; give tw.probability_map this alpha")
    match = match * ~(p < alpha)
    outline = Outline(match, 0.5, OUTLINE, f"match at alpha = {alpha:g}: {share_of(match):.1%} of the area")
    samples = {} if region is None else {"sample": region}
    row = image_row(parts.photograph(pixels), samples, "Probability map", [p_value_mark(p, opacity), outline])
    return draw(Scene([row], [380]), figure)


def segmentation(
    image: Image,
    result: xr.Dataset,
    *,
    regions: Mapping[str, Region] | None = None,
    opacity: float = 0.6,
    figure: Figure | None = None,
) -> Figure:
    """Draw an image, its segmentation over it, and each class's share of the area.

    Parameters
    ----------
    image : array_like, xarray.DataArray or path
        A 2-D image.
    result : xarray.Dataset
        What `texwidgets.segment` or `texwidgets.TextureSegmenter.segment` gave for it.
    regions : dict of str to tuple of slice, optional
        Where the samples were taken, to draw them.
    opacity : float, default 0.6
        How much the colours hide the image, from 0 to 1.
    figure : matplotlib.figure.Figure, optional
        One to draw on, such as pyplot's.

    Returns
    -------
    matplotlib.figure.Figure

    See Also
    --------
    probability_map : The same for one texture.
    texwidgets.widgets.MapExplorer : The same, live.

    Examples
    --------
    >>> import texwidgets as tw
    >>> scene, _, samples = tw.datasets.mosaic(["grass", "brick"], size=128)
    >>> figure = segmentation(scene, tw.segment(scene, samples))
    >>> figure.texts[1].get_text()
    'Segmentation'
    """
    pixels, names = parts.plane(image, bands=True), [str(name) for name in result["sample"].values]
    marks: list[Mark] = [label_mark(values(result, "label", pixels), names, opacity)]
    row = image_row(parts.photograph(pixels), regions or {}, "Segmentation", marks, names)
    shares = shares_panel(names, result["share"].values)
    return draw(Scene([row, [shares]], [380, max(170, 92 + 15 * len(names))]), figure)


def values(result: xr.Dataset, name: str, pixels: Pixels) -> np.ndarray:
    """Return a result's variable as (y, x), checking that it belongs to the image."""
    variable = result[name]
    found = (variable.transpose(*pixels.dims) if set(variable.dims) == set(pixels.dims) else variable).values
    if found.shape != pixels.shape:
        raise ValueError(
            f"result has shape {found.shape} but image has {pixels.shape}: give the image it maps."
        )
    return found


def share_of(match: np.ndarray) -> float:
    """Return the part of the valid pixels that match."""
    return float(np.count_nonzero(match == 1) / (np.count_nonzero(match >= 0) or 1))


def p_value_mark(p: np.ndarray, opacity: float, origin: tuple[int, int] = (0, 0)) -> Raster:
    """Return a map of p-values. A true one is uniform, so only a logarithmic scale looks even."""
    return Raster(p, P_LIMITS, name="p-value", bar=True, log=True, opacity=opacity, origin=origin)


def label_mark(
    labels: np.ndarray,
    names: list[str],
    opacity: float,
    origin: tuple[int, int] = (0, 0),
    colours: Sequence[int] | None = None,
) -> Raster:
    """Return a segmentation. `colours` are the samples' places in the palette; by default their own."""
    palette = (CLEAR, BLACK, *map(colour_of, colours or range(len(names))))
    meanings = ("invalid", NONE, *names)
    return Raster(
        labels + np.int16(2), (0, 1), palette, "sample", opacity=opacity, origin=origin, meanings=meanings
    )


def image_row(
    picture: Raster, samples: Mapping[str, Region], title: str, marks: list[Mark], names: Sequence[str] = ()
) -> list[Panel]:
    """Return the image with its samples, coloured by their places in `names`, and the image under `marks`."""
    shape, order = picture.values.shape[:2], [*names, *map(str, samples)]
    boxes = [
        Box(str(name), parts.as_region(region, shape), colour_of(order.index(str(name))), active=False)
        for name, region in samples.items()
    ]
    return [parts.image_panel("Image", picture, *boxes), parts.image_panel(title, picture, *marks)]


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
            parts.short([name])[0],
        )
    ]
    if observed.size > 1:
        marks.append(parts.bars(edges, histogram(observed), BLUE, "this window"))
    top = parts.ceiling(1.05 * max(mark.y.max() for mark in marks))
    if observed.size == 1:
        marks.append(Line([observed[0]] * 2, [0, top], BLUE, "this window", width=2.5, data=((), ())))
    quantity = evidence.attrs["quantity"].partition(",")[0]
    return Panel(title, marks, Axis(quantity, (low, high)), Axis("fraction", (0, top)))


def shares_panel(names: list[str], shares: Iterable[float], colours: Sequence[int] | None = None) -> Panel:
    """Return a bar for each sample's share of the valid area, and one for any rest."""
    percent = [100 * float(share) for share in shares]
    palette = [*map(colour_of, colours or range(len(names))), MUTED]
    if (rest := 100 - sum(percent)) > 1e-6:
        names, percent = [*names, NONE], [*percent, rest]
    marks: list[Mark] = []
    for row, share in enumerate(percent):
        marks.append(parts.rectangle((0, share), (row - 0.36, row + 0.36), palette[row], fill=0.8, width=0))
        marks.append(Text(share + 23, row, f"{share:.1f}%", INK))
    rows = Axis("", (len(names) - 0.5, -0.5), names=parts.short(names), full_names=tuple(names))
    return Panel("Share of the area", marks, Axis("percent", (0, 146)), rows)
