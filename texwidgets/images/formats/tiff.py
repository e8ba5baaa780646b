"""TIFF, through tifffile's series. A file that lies on a map goes to GDAL."""

import logging
import math
import operator
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
import xarray as xr
from tifffile import PHOTOMETRIC

from ...checks import check_integer
from . import microscopy, notes, steps, tiff_colours
from .common import Stored, Unreadable, check_size, even_coords

_GEO_TAGS = {"ModelPixelScaleTag", "ModelTiepointTag", "ModelTransformationTag", "GeoKeyDirectoryTag"}
_DIMS = {"Z": "z", "T": "time", "C": "band", "E": "band"}
_UNDESCRIBED = ("generic", "uniform", "shaped")  # the kinds of series in a file that no instrument wrote


def read_tiff(path: Path, page: int | None = None, *, placed: bool = False) -> Stored:
    """Read a TIFF file. It is `placed` if files beside it say where it lies, or what is valid."""
    with _broken_chain_raised(), tifffile.TiffFile(path) as tiff:
        check_size(tiff.pages.first.shape)
        microscopy.check_references(tiff)
        parts = _main_series(tiff, path) if page is None else [_chosen(tiff, page)]
        check_size((len(parts), *parts[0].shape))
        if _is_for_gdal(tiff, parts, placed):
            from .gdal import read_raster

            _check_length(parts[0])
            return read_raster(path, "GTiff", page or None)
        return _read(tiff, parts)


def _chosen(tiff: tifffile.TiffFile, page: int) -> Any:
    """Return a page or, in a microscope's file of several images, one of those with all its planes."""
    several = len(tiff.series) > 1 and tiff.series[0].kind == "ome"
    choices: Any = tiff.series if several else tiff.pages
    try:
        found = choices[check_integer("page", page, 0, len(choices) - 1)]
    except ValueError as error:
        raise Unreadable(f"has {len(choices)} page(s), so {error}") from None
    return found if several else found.aspage()


def _main_series(tiff: tifffile.TiffFile, path: Path) -> list[Any]:
    """Return the first series, and the others that are like it."""
    full = [s for s in tiff.series if not (s.keyframe.is_reduced or s.keyframe.is_mask)] or tiff.series
    first = full[0]
    if tiff.is_ome and first.kind in ("generic", "uniform") and len(first.pages) > 1:
        raise Unreadable("has OME metadata that does not say what its pages are: pick one with page=.")
    alike = [s for s in full if (s.shape, s.dtype, s.axes) == (first.shape, first.dtype, first.axes)]
    kept = alike if first.kind == "ome" or set(first.axes) <= set("YXS") else [first]
    if len(kept) > 1 and len({str(microscopy.pixel_steps(tiff, series)) for series in kept}) > 1:
        kept = [first]
    others = [s for s in full if not any(s is k for k in kept) and not _is_preview(s, first)]
    if others and first.kind in (*_UNDESCRIBED, "ome"):  # a slide scanner adds a label and an overview
        warnings.warn(
            f"'{path}' holds images of shapes {[s.shape for s in full[:6]]}, which make no one array. "
            "Only the first was read: use read_image(path, page=...) for another.",
            stacklevel=2,
        )
    return kept


def _is_preview(series: Any, first: Any) -> bool:
    """Tell whether a series is one small picture in the proportions of the first, and stored otherwise."""
    own, main = series.keyframe, first.keyframe
    scale = own.imagewidth / main.imagewidth
    in_proportion = scale <= 0.5 and abs(own.imagelength - scale * main.imagelength) <= 1
    return in_proportion and len(series.pages) == 1 and own.samplesperpixel != main.samplesperpixel


def _pages(part: Any) -> Any:
    return part.pages if isinstance(part, tifffile.TiffPageSeries) else [part]


def _is_for_gdal(tiff: tifffile.TiffFile, parts: list[Any], placed: bool) -> bool:
    """Tell whether this is one raster of which GDAL knows more: its place, its nodata or its mask."""
    tags = {tag.name for tag in tiff.pages.first.tags}
    is_plane = len(parts) == 1 and set(parts[0].axes) <= set("YXS")
    if tags & _GEO_TAGS:
        if not is_plane:
            raise Unreadable(f"holds several maps, in {len(tiff.pages)} pages: pick one with page=.")
        return True
    has_mask = any(series.keyframe.is_mask for series in tiff.series)
    by_gdal = bool(tags & {"GDAL_NODATA", "GDAL_METADATA"}) or has_mask or placed
    return by_gdal and is_plane and not microscopy.is_measured(tiff)


def _read(tiff: tifffile.TiffFile, parts: list[Any]) -> Stored:
    first, key = parts[0], _pages(parts[0])[0].keyframe
    values = _values(first) if len(parts) == 1 else np.stack([_values(part) for part in parts])
    axes = [axis for axis, n in zip(first.axes, first.shape, strict=True) if axis not in "YXS" and n > 1]
    if len(parts) > 1:
        axes.insert(0, "R" if first.kind == "ome" else "I")
    dims = [*_stack_dims(axes), "y", "x"]
    coords = even_coords(dict(zip(dims, values.shape, strict=False)), microscopy.pixel_steps(tiff, first))

    measured = microscopy.is_measured(tiff)
    if key.photometric == PHOTOMETRIC.PALETTE and not measured:
        pages = [page for part in parts for page in _pages(part)]
        samples, shown = None, tiff_colours.palettes(pages, math.prod(values.shape[:-3]))
    else:
        samples, shown = tiff_colours.interpret(values, key, measured)
    if values.shape[-1] == 1:
        values = values[..., 0]
    else:
        dims.append("channel" if samples is not None or "band" in dims else "band")
        coords |= {"channel": list(samples)} if samples else {}
    names = microscopy.channel_names(tiff, first)
    if "band" in dims and len(names) == values.shape[dims.index("band")]:
        coords["band"] = names

    image = xr.DataArray(values, coords, dims)
    if (nodata := key.tags.valueof("GDAL_NODATA")) is not None:
        image.attrs["nodata"] = float(nodata)
        shown += steps.blank(values == float(nodata), "nodata")
    shown += microscopy.data_bar(tiff, values) + steps.turn(key.tags.valueof("Orientation"))
    return notes.restore(Stored(image, shown), microscopy.description(tiff, first))


def _check_length(part: Any) -> None:
    """Refuse a series or a page that lacks pixels, which a decoder might fill with zeros."""
    if getattr(part, "dataoffset", None) is not None:  # all in one piece, so its pages need not be parsed
        if part.dataoffset + part.nbytes > part.parent.filehandle.size:
            raise EOFError("it ends before its last pixel")
        return
    for page in _pages(part):
        if page is None:
            raise Unreadable("lacks planes that its metadata lists: keep the files of a set in one folder.")
        if max(map(operator.add, page.dataoffsets, page.databytecounts)) > page.parent.filehandle.size:
            raise EOFError("it ends before its last pixel")
    key = _pages(part)[0].keyframe
    if not key.is_contiguous and len(key.dataoffsets) < math.prod(key.chunked):
        raise EOFError("it has too few strips or tiles for the pixels that it claims")


def _values(part: Any) -> np.ndarray:
    """Read a series or a page as (..., y, x, samples)."""
    _check_length(part)
    key = _pages(part)[0].keyframe
    if key.compression not in tifffile.TIFF.DECOMPRESSORS:
        name = getattr(key.compression, "name", key.compression)
        raise Unreadable(f"uses the compression {name}, which is not supported: save it with another.")
    if not key.imagelength or not key.imagewidth or key.dtype is None or key.dtype.kind not in "biuf":
        raise Unreadable(f"holds {key.dtype} values of shape {part.shape}: an image of reals is needed.")
    values = part.asarray()
    if "S" in part.axes:
        values = np.moveaxis(values, part.axes.index("S"), -1)
    stack = [n for axis, n in zip(part.axes, part.shape, strict=True) if axis not in "YXS" and n > 1]
    if (order := [axis for axis in part.axes if axis != "S"])[-2:] != ["Y", "X"] and {"Y", "X"} <= set(order):
        values = np.moveaxis(values, [order.index("Y"), order.index("X")], [len(order) - 2, len(order) - 1])
    plane = [part.shape[part.axes.index(axis)] if axis in part.axes else 1 for axis in "YXS"]
    values = values.reshape(*stack, *plane)
    return values.view(np.uint8) if values.dtype == bool else values


def _stack_dims(axes: list[str]) -> list[str]:
    """Name the axes before (y, x). Pages that nothing describes are slices; wells and tiles are a series."""
    names: list[str] = []
    for i, axis in enumerate(axes):
        is_depth = axis in "IQ" and "Z" not in axes and not set(axes[i + 1 :]) & set("IQ")
        name = "z" if is_depth else _DIMS.get(axis, "series")
        names.append(f"{name}_{i}" if name in names else name)
    return names


@contextmanager
def _broken_chain_raised() -> Iterator[None]:
    """Raise what tifffile only logs: it would return the pages before a break as if they were all.

    A bad tag, or a description left over from before an edit, spoils no pixel.
    """
    errors: list[str] = []
    thread = threading.get_ident()

    def collect(record: logging.LogRecord) -> bool:
        if record.thread == thread and record.levelno >= logging.ERROR:
            errors.append(record.getMessage())
        return record.thread != thread

    tifffile.logger().addFilter(collect)
    try:
        yield
    finally:
        tifffile.logger().removeFilter(collect)
    for error in errors:
        if "TiffTag" not in error and "does not match page shape" not in error:
            raise ValueError(error)
