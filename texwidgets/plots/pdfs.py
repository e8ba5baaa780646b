"""Estimates of a PDF: Goon and Rolland's Figs. 2 to 5."""

import functools
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from .. import twopoint
from ..images.intake import Image
from ..images.pixels import Pixels
from ..twopoint import NoDensityError, Quantized
from . import parts
from .render import draw
from .scene import BLUE, GREEN, MUTED, ORANGE, YELLOW, Axis, Line, Mark, Panel, Points, Raster, Scene, Text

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
    """Draw what `EstimationExplorer` shows: an offset, both estimates there, the marginal and its error.

    The options are those of `texwidgets.two_point_pdf`; `figure` is one to draw on, such as pyplot's.
    """
    return draw(EstimationStudy(parts.plane(image, mask)).scene(dx, dy, moments, levels, equalize), figure)


def moment_error(error: xr.DataArray, *, figure: Figure | None = None) -> Figure:
    """Draw a result of `texwidgets.moment_error`: Goon and Rolland's Fig. 2."""
    return draw(Scene([[_error_panel(error)]]), figure)


def one_point_pdf(histogram: xr.DataArray, *, moments: int = 5, figure: Figure | None = None) -> Figure:
    """Draw a `texwidgets.one_point_pdf` under its maximum-entropy fit: Goon and Rolland's Fig. 3."""
    return draw(
        Scene([[_marginal_panel(histogram, twopoint.maxent_pdf(histogram, moments=moments))]]), figure
    )


def two_point_pdf(*pdfs: xr.DataArray, dx: int = 1, dy: int = 0, figure: Figure | None = None) -> Figure:
    """Draw results of `texwidgets.two_point_pdf` side by side at an offset: Goon and Rolland's Fig. 5."""
    return draw(Scene([[_pdf_panel(pdf, dx, dy) for pdf in pdfs]], [330]), figure)


def counting(image: Any = None, *, dx: int = 1, dy: int = 0, figure: Figure | None = None) -> Figure:
    """Draw how pairs are counted in a tiny image of levels 0, 1, 2...: Goon and Rolland's Fig. 4.

    `image` has at most 12 pixels a side and 8 levels; by default it is an example of 4 x 4.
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
        parts.image_panel(f"Pairs at ({dx}, {dy})", shade, *marks),
        Panel("Counts", table, across, up, note=f"{counts.sum():g} pairs", equal=True),
    ]
    return draw(Scene([row], [330]), figure)


class EstimationStudy:
    """An image's PDFs, each kept until a setting that it depends on changes."""

    def __init__(self, pixels: Pixels) -> None:
        self.pixels, self.picture = pixels, parts.photograph(pixels)
        self._quantized = parts.stage(
            lambda levels, to: twopoint.quantize(pixels, levels=levels, equalize=to)
        )
        self._histogram = parts.stage(Quantized.one_point_pdf)
        self._errors = parts.stage(lambda image: twopoint.moment_error(self._histogram(image)))
        self._marginal = parts.stage(lambda image, n: twopoint.maxent_pdf(self._histogram(image), moments=n))
        self._frequency = parts.stage(lambda image, dx, dy: image.two_point_pdf([(dx, dy)]))
        self._maxent = parts.stage(lambda *at, n: twopoint.maxent_pdf(self._frequency(*at), moments=n))

    def pdfs(self, dx: int, dy: int, moments: int, levels: int, equalize: Any) -> list[xr.DataArray]:
        """Return the estimates by relative frequency and by maximum entropy."""
        at = self._quantize(levels, equalize), dx, dy
        return [self._frequency(*at), self._maxent(*at, n=moments)]

    def scene(self, dx: int, dy: int, moments: int, levels: int, equalize: Any) -> Scene:
        image, error = self._quantize(levels, equalize), None
        try:
            marginal = self._marginal(image, moments)
        except NoDensityError as refusal:
            marginal, error = None, refusal
        estimates = [
            Panel(title, message="None at this offset.")
            for title in ("Relative frequency", "Maximum entropy")
        ]
        summary = (
            "At (0, 0) each pixel pairs with itself: all the mass lies on g₁ = g₂, and there is no density."
        )
        if dx or dy:
            estimates[0] = _pdf_panel(self._frequency(image, dx, dy), dx, dy)
            try:
                frequency, fit = self.pdfs(dx, dy, moments, levels, equalize)
                estimates[1] = _pdf_panel(fit, dx, dy)
                summary = (
                    f"{frequency['pairs'].item():,} pairs at ({dx}, {dy}) fill {levels} x {levels} bins. "
                    f"The fit keeps only {moments} x {moments} moments of them, and matched those to "
                    f"{max(fit['residual'].item(), 1e-16):.0e} in {fit['iterations'].item()} steps."
                )
            except NoDensityError as refusal:
                estimates[1], error = (
                    Panel("Maximum entropy", message="None: see the message above."),
                    refusal,
                )
        whole, close = self._images(dx, dy)
        own, own_errors = (None, None) if equalize is None else self._unequalized
        below = [
            close,
            _marginal_panel(self._histogram(image), marginal, own),
            _error_panel(self._errors(image), moments, own_errors),
        ]
        return Scene([[whole, *estimates], below], [260, 260], summary, error)

    @functools.cached_property
    def _unequalized(self) -> tuple[xr.DataArray, xr.DataArray]:
        """The image's own histogram and moment errors: once equalised, every image has the same."""
        grey = self.pixels.valid_grey()
        span = None if grey.dtype == np.uint8 and np.ptp(grey) > 16 else (grey.min(), grey.max())
        histogram = twopoint.one_point_pdf(self.pixels, value_range=span)
        return histogram, twopoint.moment_error(histogram)

    def _quantize(self, levels: int, equalize: Any) -> Quantized:
        named = equalize is None or isinstance(equalize, str)
        return self._quantized(levels, equalize if named else parts.plane(equalize, name="equalize"))

    def _images(self, dx: int, dy: int) -> tuple[Panel, Panel]:
        """Return the whole image and a close-up of its middle, with the offset on both."""
        y, x = (size // 2 for size in self.pixels.shape)
        reach = max(REACH, abs(dx), abs(dy)) + 1.5
        frame = parts.rectangle((x - reach, x + reach), (y - reach, y + reach), YELLOW, width=1.5)
        height, width = self.pixels.shape
        marks = frame, parts.arrow((x, y), (x + dx, y + dy), ORANGE, 1)
        whole = parts.image_panel(
            "Image", self.picture, *marks, note=f"{width} x {height}", key="image", zoom="image"
        )
        ends = [Points([0], [0], BLUE, "g₁", 8), Points([dx], [dy], ORANGE, "g₂", 8)]
        moved: list[Mark] = [
            replace(self.picture, origin=(-x, -y)),
            Line([0, dx], [0, dy], YELLOW, width=2.5),
            *ends,
        ]
        axes = (
            Axis("dx (pixels)", (-reach, reach), whole=True),
            Axis("dy (pixels)", (reach, -reach), whole=True),
        )
        return whole, Panel("The offset, close up", moved, *axes, equal=True, key="offset", tool="pick")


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
    marks: list[Mark] = [Line(counts, values, BLUE, "ε (G 7)"), Points(counts, values, BLUE)]
    if chosen in counts:
        marks.append(Points([chosen], values[counts == chosen], ORANGE, "this fit", 12, ring=True))
    if before is not None:
        marks.insert(2, Line(counts, np.maximum(before.values, 1e-20), GREEN, "original", width=1.2))
        values = np.append(values, before.values.clip(1e-20))
    x = Axis("moments", (counts[0] - 0.5, counts[-1] + 0.5), whole=True)
    y = Axis("error", parts.decades(values), log=True)
    return Panel("Error in the next moments", marks, x, y, key="error", tool="pick")
