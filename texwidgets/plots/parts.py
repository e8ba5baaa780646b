"""Panels and marks that several figures use."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from ..images.intake import Image, as_pixels, require_plane
from ..images.masks import as_box, is_slices
from ..images.pixels import Pixels
from .marks import BLUE, Line, Mark, Raster, Region, Span, colour_of
from .scene import Axis, Panel


def plane(image: Image, mask: Any = None, *, name: str = "image", bands: bool = False) -> Pixels:
    """Check a 2-D image."""
    return require_plane(as_pixels(image, mask, name=name, bands=bands))


def photograph(pixels: Pixels, bands: Sequence[int] | None = None) -> Raster:
    """Return an image as a mark, its contrast stretched over all but its most extreme values.

    Of an image with bands, one of `bands` is shown in grey, or three as red, green and blue.
    """
    if not pixels.banded or (pixels.colour and bands is None):
        name = "colour" if pixels.banded else "grey"
        return Raster(pixels.values, _contrast(pixels.values, pixels.valid), "gray", name, valid=pixels.valid)
    bands = list(default_bands(pixels.band_count) if bands is None else bands)
    if len(bands) == 1:
        return replace(photograph(pixels.band(bands[0])), name="band")
    exact = pixels.values[..., bands]
    stretched = np.empty(exact.shape, np.float32)
    for i in range(3):  # one band may be many times as bright as another
        low, high = _contrast(exact[..., i], pixels.valid)
        with np.errstate(all="ignore"):  # invalid pixels hold anything
            stretched[..., i] = (exact[..., i] - low) / (high - low or 1)
    return Raster(stretched, (0, 1), "gray", "bands", valid=pixels.valid, exact=exact)


def default_bands(count: int) -> tuple[int, ...]:
    """Return the bands that are shown until others are chosen."""
    return (0, 1, 2) if count >= 3 else (0,)


def _contrast(values: np.ndarray, valid: np.ndarray | None) -> Span:
    stride = max(values.shape[:2]) // 256 | 1  # odd, or a pattern of alternate pixels would look flat
    some = values[::stride, ::stride]
    if valid is not None:
        keep = valid[::stride, ::stride]
        some = some[keep] if keep.any() else values[valid]
    low, high = np.percentile(some.astype(float), [0.3, 99.7])
    if low < high:
        return low, high
    everything = values if valid is None else values[valid]
    return float(everything.min()), float(everything.max())


def image_panel(
    title: str, image: "Raster | Image", *marks: Mark, view: Region | None = None, **options: Any
) -> Panel:
    """Return a panel that shows an image, with marks on top.

    Parameters
    ----------
    title : str
        The heading.
    image : array_like, DataArray or Raster
        A 2-D image, shown in grey or in its own colours; or a `Raster`, for a colour map of your choice.
    *marks : Raster, Outline, Line, Points, Stroke, Text or Box
        What to draw over it. x counts columns, and y counts rows downwards.
    view : tuple of slice, optional
        The rows and columns to show; by default all.
    **options
        Any other field of `Panel`, such as ``note``, ``zoom``, ``tool`` or ``bare=False`` for ticks.

    Returns
    -------
    Panel

    See Also
    --------
    curve_panel, Scene

    Examples
    --------
    >>> image_panel("Stripes", np.eye(4, 6)).size
    (6, 4)
    """
    picture = image if isinstance(image, Raster) else photograph(plane(image, bands=True))
    height, width = picture.values.shape[:2]
    rows, columns = view or (slice(0, height), slice(0, width))
    x = Axis("x (pixels)", (columns.start - 0.5, columns.stop - 0.5), whole=True)
    y = Axis("y (pixels)", (rows.stop - 0.5, rows.start - 0.5), whole=True)
    return Panel(
        title, [picture, *marks], x, y, equal=True, size=(width, height), **{"bare": True, **options}
    )


def curve_panel(
    title: str, x: Any, curves: Mapping[str, Any], xlabel: str = "x", ylabel: str = "", **options: Any
) -> Panel:
    """Return a panel of curves, with axes that hold them.

    Parameters
    ----------
    title : str
        The heading.
    x : array_like
        The places along the horizontal axis.
    curves : mapping of str to array_like
        Each curve's name, and its value at each of `x`.
    xlabel : str
        What the horizontal axis measures.
    ylabel : str
        What the vertical axis measures.
    **options
        Any other field of `Panel`, such as ``y=Axis("share", (0, 1))`` for limits that stay still.

    Returns
    -------
    Panel

    See Also
    --------
    image_panel, Scene

    Examples
    --------
    >>> curve_panel("Powers", [1, 2, 3], {"square": [1, 4, 9], "cube": [1, 8, 27]}).y.limits
    (0.0, 30.0)
    """
    x = np.asarray(x, float)
    lines = [Line(x, np.asarray(y, float), colour_of(i), name) for i, (name, y) in enumerate(curves.items())]
    for line in lines:
        if line.y.shape != x.shape:
            raise ValueError(
                f"curves[{line.label!r}] has shape {line.y.shape}: give one value for each of x."
            )
    heights = np.concatenate([[0], *(line.y[np.isfinite(line.y)] for line in lines)])
    low, high = float(heights.min()), float(heights.max())
    limits = -ceiling(-low) if low else 0.0, ceiling(high) if high or not low else 0.0
    first, last = float(np.nanmin(x)), float(np.nanmax(x))
    axes = {"x": Axis(xlabel, (first, last if last > first else first + 1)), "y": Axis(ylabel, limits)}
    return Panel(title, lines, **{**axes, **options})


def density_panel(title: str, density: np.ndarray, *, note: str = "", **style: Any) -> Panel:
    """Return a panel of one offset's PDF, given as (g1, g2), by default on one scale that suits all."""
    step = 1 / len(density)
    style = {"name": "density", "colours": "magma", "limits": (0.01, 100), "log": True, **style}
    cells = Raster(density.T, bar=True, origin=(step / 2, step / 2), step=step, **style)
    return Panel(title, [cells], Axis("g₁ (first pixel)"), Axis("g₂ (second pixel)"), note, equal=True)


def at_offset(pdf: xr.DataArray, dx: int, dy: int) -> np.ndarray:
    """Return a PDF's (g1, g2) plane at an offset."""
    if dx not in pdf["dx"].values or dy not in pdf["dy"].values:
        raise ValueError(f"(dx, dy)=({dx}, {dy}) is not among the PDF's offsets: choose a shorter one.")
    place = {dim: pdf.indexes[dim].get_loc(step) for dim, step in (("dx", dx), ("dy", dy))}
    return pdf.variable.isel(place).transpose("g1", "g2").values


def arrow(start: Span, end: Span, colour: str, head: float) -> Line:
    """Return an arrow between two (x, y), with a head of that length."""
    tail, tip = complex(*start), complex(*end)
    barb = head * (tail - tip) / (abs(tail - tip) or 1)
    points = np.array([tail, tip, tip + barb * np.exp(0.45j), tip, tip + barb * np.exp(-0.45j)])
    return Line(points.real, points.imag, colour, width=2.5)


def bars(edges: np.ndarray, heights: np.ndarray, colour: str = BLUE, label: str = "") -> Line:
    """Return a histogram."""
    x, y = np.repeat(edges, 2), np.r_[0, np.repeat(np.nan_to_num(heights), 2), 0]
    return Line(x, y, colour, label, width=0.8, fill=0.35, data=((edges[:-1] + edges[1:]) / 2, heights))


def rectangle(x: Span, y: Span, colour: str, **style: Any) -> Line:
    """Return a rectangle between two values of x and two of y."""
    return Line([x[0], x[1], x[1], x[0], x[0]], [y[0], y[0], y[1], y[1], y[0]], colour, **style)


def ceiling(value: float) -> float:
    """Round a limit up to one of a few values in each decade, so that it seldom moves with a slider."""
    if not 0 < value < np.inf:
        return 1.0
    power = 10 ** np.floor(np.log10(value))
    return float(power * next(step for step in (1, 1.5, 2, 3, 4, 6, 8, 10.0001) if step * power >= value))


def decades(values: Any) -> Span:
    """Return limits for a logarithmic axis that hold the positive values."""
    positive = np.asarray(values, float).ravel()
    logs = np.log10(positive[positive > 0]) if (positive > 0).any() else np.zeros(1)
    return 10 ** np.floor(logs.min() - 0.1), 10 ** np.ceil(logs.max() + 0.1)


def centred(shape: tuple[int, ...], side: int, at: Span | None = None) -> Region:
    """Return a square about the point (y, x), by default the middle, moved and cut to lie in an image."""
    spans = []
    for size, middle in zip(shape, at or (shape[0] / 2, shape[1] / 2), strict=False):
        start = int(np.clip(round(middle - side / 2), 0, max(size - side, 0)))
        spans.append(slice(start, min(start + side, size)))
    return spans[0], spans[1]


def middle(region: Region) -> tuple[int, int]:
    """Return the (y, x) of a region's middle pixel."""
    return (region[0].start + region[0].stop) // 2, (region[1].start + region[1].stop) // 2


def as_region(region: Any, shape: tuple[int, ...], *, name: str = "region") -> Region:
    """Check two slices, and return them with their starts and stops written out."""
    if not (is_slices(region) and len(region) == 2):
        raise ValueError(f"{name} must be two slices, rows and then columns, such as np.s_[10:74, 20:84].")
    rows, columns = as_box(region, Pixels(np.broadcast_to(np.uint8(0), shape)), name)
    return rows, columns


def short(names: Any, length: int = 14) -> tuple[str, ...]:
    """Return names cut to fit beside an axis, keeping both ends, which is where names differ."""
    half = length // 2
    return tuple(n if len(n) <= length else f"{n[: half - 1]}…{n[-half:]}" for n in map(str, names))


def blank(*titles: str) -> list[Panel]:
    """Return panels that hold the place of ones that could not be made."""
    return [Panel(title, message="Nothing to show: see the message above.") for title in titles]
