"""Estimates of a PDF: Goon and Rolland's Figs. 2 to 5."""

from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from .. import twopoint
from ..images.intake import Image
from ..studies.estimation import Estimates, EstimationStudy
from . import parts
from .marks import BLUE, GREEN, MUTED, ORANGE, YELLOW, Line, Mark, Points, Raster, Text
from .render import draw
from .scene import Axis, Panel, Scene

REACH = 16
"""The longest offset in the close-up."""


def estimation(
    image: Image,
    *,
    dx: int = 2,
    dy: int = 0,
    moments: int = 5,
    levels: int = 64,
    equalize: Any = "gaussian",
    mask: Any = None,
    figure: Figure | None = None,
) -> Figure:
    """Draw an image's two-point PDF at an offset, counted and fitted, with its marginal.

    Parameters
    ----------
    image : array_like, DataArray or path
        A 2-D image.
    dx : int, default 2
        How far right the second pixel lies.
    dy : int, default 0
        How far down the second pixel lies.
    moments : int, default 5
        The fit matches orders 0 to ``moments - 1`` on each axis.
    levels : int, default 64
        The bins on each grey axis.
    equalize : {"gaussian", "uniform", None}, default "gaussian"
        The histogram that an image is given first.
    mask : array_like or path, optional
        Nonzero means use this pixel.
    figure : matplotlib.figure.Figure, optional
        One to draw on, such as pyplot's.

    Returns
    -------
    matplotlib.figure.Figure

    See Also
    --------
    texwidgets.widgets.EstimationExplorer : The same, with sliders.

    References
    ----------
    .. [1] A. A. Goon and J. P. Rolland, "Texture classification based on comparison of second-order
       statistics. I", J. Opt. Soc. Am. A 16 (1999), Figs. 2, 3 and 5.

    Examples
    --------
    >>> import texwidgets as tw
    >>> gravel = tw.datasets.texture("gravel")[:64, :64]
    >>> figure = estimation(gravel, dx=3)
    >>> figure.texts[0].get_text()
    'Image'
    """
    pixels = parts.plane(image, mask)
    found = EstimationStudy(pixels).estimate(dx, dy, moments, levels, equalize)
    return draw(estimation_scene(parts.photograph(pixels), found), figure)


def moment_error(error: xr.DataArray, *, figure: Figure | None = None) -> Figure:
    """Draw how well a fit to the first moments predicts the next ones.

    Parameters
    ----------
    error : DataArray
        A result of `texwidgets.moment_error`.
    figure : matplotlib.figure.Figure, optional
        One to draw on, such as pyplot's.

    Returns
    -------
    matplotlib.figure.Figure

    See Also
    --------
    texwidgets.moment_error

    References
    ----------
    .. [1] A. A. Goon and J. P. Rolland, "Texture classification based on comparison of second-order
       statistics. I", J. Opt. Soc. Am. A 16 (1999), Fig. 2.

    Examples
    --------
    >>> import texwidgets as tw
    >>> gravel = tw.datasets.texture("gravel")[:64, :64]
    >>> figure = moment_error(tw.moment_error(gravel))
    >>> figure.texts[0].get_text()
    'Error in the next moments'
    """
    return draw(Scene([[_error_panel(error)]]), figure)


def one_point_pdf(histogram: xr.DataArray, *, moments: int = 5, figure: Figure | None = None) -> Figure:
    """Draw a histogram under its maximum-entropy fit.

    Parameters
    ----------
    histogram : DataArray
        A result of `texwidgets.one_point_pdf`.
    moments : int, default 5
        The fit matches orders 0 to ``moments - 1``.
    figure : matplotlib.figure.Figure, optional
        One to draw on, such as pyplot's.

    Returns
    -------
    matplotlib.figure.Figure

    See Also
    --------
    texwidgets.one_point_pdf

    References
    ----------
    .. [1] A. A. Goon and J. P. Rolland, "Texture classification based on comparison of second-order
       statistics. I", J. Opt. Soc. Am. A 16 (1999), Fig. 3.

    Examples
    --------
    >>> import texwidgets as tw
    >>> gravel = tw.datasets.texture("gravel")[:64, :64]
    >>> figure = one_point_pdf(tw.one_point_pdf(gravel))
    >>> figure.texts[0].get_text()
    'One-point PDF'
    """
    return draw(
        Scene([[_marginal_panel(histogram, twopoint.maxent_pdf(histogram, moments=moments))]]), figure
    )


def two_point_pdf(*pdfs: xr.DataArray, dx: int = 1, dy: int = 0, figure: Figure | None = None) -> Figure:
    """Draw two-point PDFs side by side, at one offset.

    Parameters
    ----------
    *pdfs : DataArray
        Results of `texwidgets.two_point_pdf`.
    dx : int, default 1
        How far right the second pixel lies.
    dy : int, default 0
        How far down the second pixel lies.
    figure : matplotlib.figure.Figure, optional
        One to draw on, such as pyplot's.

    Returns
    -------
    matplotlib.figure.Figure

    See Also
    --------
    texwidgets.two_point_pdf

    References
    ----------
    .. [1] A. A. Goon and J. P. Rolland, "Texture classification based on comparison of second-order
       statistics. I", J. Opt. Soc. Am. A 16 (1999), Fig. 5.

    Examples
    --------
    >>> import texwidgets as tw
    >>> gravel = tw.datasets.texture("gravel")[:64, :64]
    >>> figure = two_point_pdf(tw.two_point_pdf(gravel), dx=2)
    >>> figure.texts[0].get_text()
    'Relative frequency'
    """
    return draw(Scene([[_pdf_panel(pdf, dx, dy) for pdf in pdfs]], [330]), figure)


def counting(image: Any = None, *, dx: int = 1, dy: int = 0, figure: Figure | None = None) -> Figure:
    """Draw how pairs of pixels are counted in a tiny image.

    Parameters
    ----------
    image : array_like, optional
        At most 12 x 12 whole numbers from 0 to 7; by default an example of 4 x 4.
    dx : int, default 1
        How far right the second pixel lies.
    dy : int, default 0
        How far down the second pixel lies.
    figure : matplotlib.figure.Figure, optional
        One to draw on, such as pyplot's.

    Returns
    -------
    matplotlib.figure.Figure

    See Also
    --------
    texwidgets.two_point_pdf

    References
    ----------
    .. [1] A. A. Goon and J. P. Rolland, "Texture classification based on comparison of second-order
       statistics. I", J. Opt. Soc. Am. A 16 (1999), Fig. 4.

    Examples
    --------
    >>> counting([[0, 1], [1, 1]]).texts[0].get_text()
    'Pairs at (1, 0)'
    """
    values = parts.plane(
        [[0, 0, 1, 1], [0, 0, 1, 1], [0, 2, 2, 2], [2, 2, 3, 3]] if image is None else image
    ).grey()
    if max(values.shape) > 12 or not np.isin(values, range(8)).all():
        raise ValueError(
            "image is too large to count by eye: give at most 12 x 12 whole numbers from 0 to 7."
        )
    levels = int(values.max()) + 1
    pdf = twopoint.two_point_pdf(
        values, offsets=[(dx, dy)], levels=levels, equalize=None, value_range=(0, levels)
    )
    counts = np.rint(parts.at_offset(pdf, dx, dy) * pdf["pairs"].item() / levels**2).T
    marks: list[Mark] = []
    for (y, x), value in np.ndenumerate(values):
        if 0 <= y + dy < values.shape[0] and 0 <= x + dx < values.shape[1]:
            back = 0.22 / np.hypot(dx, dy)
            start, end = ((x + t * dx, y + t * dy) for t in (back, 1 - back))
            marks.append(parts.arrow(start, end, ORANGE, 0.15))
        marks.append(Text(x, y, f"{value:g}", "#000000"))
    shade = Raster(values, (-1.5 * levels, levels), "gray", "level")
    table: list[Mark] = [
        Raster(counts, (0, 1.6 * counts.max()), "Oranges", "pairs"),
        *(Text(g1, g2, f"{count:g}", "#000000") for (g2, g1), count in np.ndenumerate(counts)),
    ]
    across, up = (Axis(label, (-0.5, levels - 0.5), whole=True) for label in ("g₁ (tail)", "g₂ (head)"))
    row = [
        parts.image_panel(f"Pairs at ({dx}, {dy})", shade, *marks, bare=False),
        Panel("Counts", table, across, up, note=f"{counts.sum():g} pairs", equal=True),
    ]
    return draw(Scene([row], [330]), figure)


def estimation_scene(picture: Raster, found: Estimates) -> Scene:
    """Return the image and its offset, both two-point estimates, the marginal and its error."""
    dx, dy, moments = found.dx, found.dy, found.moments
    missing = "None at this offset." if found.refusal is None else "None: see the message above."
    frequency = Panel("Relative frequency", message=missing)
    maxent = Panel("Maximum entropy", message=missing)
    summary = "At (0, 0) each pixel pairs with itself: all the mass lies on g₁ = g₂, and there is no density."
    if found.frequency is not None:
        frequency = _pdf_panel(found.frequency, dx, dy)
    if (fit := found.maxent) is not None:
        maxent, levels = _pdf_panel(fit, dx, dy), fit.sizes["g1"]
        summary = (
            f"{fit['pairs'].item():,} pairs at ({dx}, {dy}) fill {levels} x {levels} bins. "
            f"The fit keeps only {moments} x {moments} moments of them, and matched those to "
            f"{max(fit['residual'].item(), 1e-16):.0e} in {fit['iterations'].item()} steps."
        )
    whole, close = _image_panels(picture, dx, dy)
    marginal = _marginal_panel(found.histogram, found.marginal_fit, found.original_histogram)
    errors = _error_panel(found.errors, moments, found.original_errors)
    return Scene([[whole, frequency, maxent], [close, marginal, errors]], [320, 280], summary, found.refusal)


def _image_panels(picture: Raster, dx: int, dy: int) -> tuple[Panel, Panel]:
    """Return the whole image and a close-up of its middle, with the offset on both."""
    height, width = picture.values.shape[:2]
    y, x = height // 2, width // 2
    reach = max(REACH, abs(dx), abs(dy)) + 1.5
    frame = parts.rectangle((x - reach, x + reach), (y - reach, y + reach), YELLOW, width=1.5)
    arrow = parts.arrow((x, y), (x + dx, y + dy), ORANGE, 1)
    whole = parts.image_panel(
        "Image", picture, frame, arrow, note=f"{width} x {height}", key="image", zoom="image"
    )
    marks: list[Mark] = [
        replace(picture, origin=(-x, -y)),
        Line([0, dx], [0, dy], YELLOW, width=2.5),
        Points([0], [0], BLUE, "g₁", 8),
        Points([dx], [dy], ORANGE, "g₂", 8),
    ]
    across = Axis("dx (pixels)", (-reach, reach), whole=True)
    down = Axis("dy (pixels)", (reach, -reach), whole=True)
    close = Panel(
        "The offset, close up", marks, across, down, equal=True, key="offset", tool="pick", cursor=(dx, dy)
    )
    return whole, close


def _pdf_panel(pdf: xr.DataArray, dx: int, dy: int) -> Panel:
    moments = pdf["moments"].item()
    note = f"from {moments} x {moments} moments (G 11)" if moments else f"pairs counted at ({dx}, {dy})"
    panel = parts.density_panel(
        "Maximum entropy" if moments else "Relative frequency", parts.at_offset(pdf, dx, dy)
    )
    return replace(panel, note=note, key=pdf["method"].item())


def _marginal_panel(
    histogram: xr.DataArray, fit: xr.DataArray | None, before: xr.DataArray | None = None
) -> Panel:
    marks = [parts.bars(np.linspace(0, 1, histogram.size + 1), histogram.values, MUTED, "histogram")]
    if fit is not None:
        marks.append(Line(fit["g"].values, fit.values, BLUE, "fit (G 6)", width=2.2))
    top = parts.ceiling(1.1 * histogram.values.max())
    if before is not None:
        marks.append(Line(before["g"].values, before.values, GREEN, "original", width=1.2))
        top = min(max(top, parts.ceiling(before.values.max())), 2 * top)
    return Panel("One-point PDF", marks, Axis("grey level g"), Axis("density", (0, top)), key="marginal")


def _error_panel(error: xr.DataArray, chosen: int | None = None, before: xr.DataArray | None = None) -> Panel:
    counts, values = error["moments"].values, np.maximum(error.values, 1e-20)
    marks: list[Mark] = [
        Line(counts, values, BLUE, "ε (G 7)", data=(counts, error.values)),
        Points(counts, values, BLUE),
    ]
    cursor = None
    if chosen is not None and chosen in counts:
        cursor = chosen, values[counts == chosen].item()
        marks.append(Points([chosen], [cursor[1]], ORANGE, "this fit", 12, ring=True))
    if before is not None:
        drawn = np.maximum(before.values, 1e-20)
        marks.insert(2, Line(counts, drawn, GREEN, "original", width=1.2, data=(counts, before.values)))
        values = np.append(values, drawn)
    x = Axis("moments", (counts[0] - 0.5, counts[-1] + 0.5), whole=True)
    y = Axis("error", parts.decades(values), log=True)
    return Panel("Error in the next moments", marks, x, y, key="error", tool="pick", cursor=cursor)
