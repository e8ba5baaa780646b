"""Panels and marks that several figures use."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import xarray as xr

from ..images.intake import Image, as_pixels, require_plane
from ..images.pixels import Pixels
from .scene import BLUE, Axis, Line, Mark, Panel, Raster, Region, Span

T = TypeVar("T")


def stage(function: Callable[..., T], keep: int = 1) -> Callable[..., T]:
    """Remember a step's last results, so that a setting recomputes only what depends on it."""
    return functools.lru_cache(maxsize=keep)(function)


def plane(image: Image, mask: Any = None, *, name: str = "image") -> Pixels:
    """Check a 2-D image."""
    return require_plane(as_pixels(image, mask, name=name))


def crop(pixels: Pixels, key: tuple[Any, ...]) -> Pixels:
    """Return a rectangle, or a volume's slice, that keeps its coordinates."""
    part = pixels[key]
    if pixels.source is not None:
        source = pixels.source.isel(dict(zip(pixels.dims, key, strict=False)))
        part = replace(part, source=source, source_dims=pixels.dims[-part.ndim :])
    return as_pixels(part)


def photograph(pixels: Pixels, *, grey: bool = False, limits: Span | None = None) -> Raster:
    """Return an image as a mark, its contrast stretched over all but its most extreme values."""
    values = pixels.grey() if grey else pixels.values
    if limits is None:
        stride = max(1, max(pixels.shape) // 256)
        some = values[::stride, ::stride]
        if pixels.valid is not None:
            keep = pixels.valid[::stride, ::stride]
            some = some[keep] if keep.any() else values[pixels.valid]
        low, high = np.percentile(some.astype(float), [0.3, 99.7])
        limits = (low, high) if low < high else (float(some.min()), float(some.max()))
    return Raster(values, limits, "gray", "colour" if values.ndim == 3 else "grey", valid=pixels.valid)


def image_panel(
    title: str, picture: Raster, *marks: Mark, view: Region | None = None, **options: Any
) -> Panel:
    """Return a panel of an image, or of the `view` of it, with marks on top. y points down."""
    height, width = picture.values.shape[:2]
    rows, columns = view or (slice(0, height), slice(0, width))
    x = Axis("x (pixels)", (columns.start - 0.5, columns.stop - 0.5), whole=True)
    y = Axis("y (pixels)", (rows.stop - 0.5, rows.start - 0.5), whole=True)
    return Panel(title, [picture, *marks], x, y, equal=True, size=(width, height), **options)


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
    return Line(np.repeat(edges, 2), np.r_[0, np.repeat(heights, 2), 0], colour, label, width=0.8, fill=0.35)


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
    if not (
        isinstance(region, tuple | list) and len(region) == 2 and all(isinstance(s, slice) for s in region)
    ):
        raise ValueError(f"{name} must be two slices, rows and then columns, such as np.s_[10:74, 20:84].")
    spans = [span.indices(size) for span, size in zip(region, shape, strict=True)]
    if any(step != 1 or stop <= start for start, stop, step in spans):
        raise ValueError(
            f"{name} has a step, or holds no pixel of this {shape[1]} x {shape[0]} image: "
            "choose a rectangle in it."
        )
    return slice(*spans[0][:2]), slice(*spans[1][:2])


def short(names: Any, length: int = 14) -> tuple[str, ...]:
    """Return names cut to fit beside an axis, keeping both ends, which is where names differ."""
    half = length // 2
    return tuple(n if len(n) <= length else f"{n[: half - 1]}…{n[-half:]}" for n in map(str, names))


def blank(*titles: str) -> list[Panel]:
    """Return panels that hold the place of ones that could not be made."""
    return [Panel(title, message="Nothing to show: see the message above.") for title in titles]


def edges(region: Region) -> tuple[int, ...]:
    """Return a region as numbers, which can be hashed."""
    return tuple(edge for span in region for edge in (span.start, span.stop))


def slices(edges: tuple[int, ...]) -> Region:
    """Undo `edges`."""
    return slice(*edges[:2]), slice(*edges[2:])
