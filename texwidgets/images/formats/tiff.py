"""TIFF: its colour models, and stacks of pages."""

import logging
import math
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np
import tifffile
import xarray as xr
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from ...checks import check_integer
from .common import Unreadable, check_size, upright, without_false_colour
from .tiff_coordinates import locate

_JPEG = (COMPRESSION.JPEG, COMPRESSION.OJPEG, COMPRESSION.JPEG_LOSSY, COMPRESSION.ALT_JPEG)
_RGB_FROM_YCBCR = np.array([[1, 1, 1], [0, -0.344136, 1.772], [1.402, -0.714136, 0]], np.float32)


def read_tiff(file: BinaryIO, page: int | None = None) -> xr.DataArray:
    with _logged_errors_raised(), tifffile.TiffFile(file, name="image.tif") as tiff:
        check_size(tiff.pages.first.shape)
        if page is not None:
            try:
                chosen = tiff.pages[check_integer("page", page, 0, len(tiff.pages) - 1)].aspage()
            except ValueError as error:
                raise Unreadable(f"has {len(tiff.pages)} page(s), so {error}") from None
            parts = [(chosen, [chosen])]
        else:
            parts = [(series, list(series.pages)) for series in _main_series(tiff)]
        check_size((len(parts), *parts[0][0].shape))
        images = [_read_part(part, pages, tiff.filehandle.size) for part, pages in parts]
        image = images[0] if len(images) == 1 else xr.concat(images, "z")
        first = parts[0][1][0].keyframe
        masks = [s for s in tiff.series if s.keyframe.is_mask and s.shape == image.shape[:2]]
        if masks and image.dims[0] == "y":
            image = _with_mask(image, masks[0].asarray())
        nodata = first.tags.valueof("GDAL_NODATA")
        if nodata is not None and first.photometric != PHOTOMETRIC.PALETTE:
            image.attrs["nodata"] = float(_as_shown(np.array(float(nodata)), first))
        return upright(locate(image, tiff, first), first.tags.valueof("Orientation"))


def _main_series(tiff: tifffile.TiffFile) -> list[Any]:
    """Return the first series, and any others that are further slices of the same volume."""
    full = [s for s in tiff.series if not (s.keyframe.is_reduced or s.keyframe.is_mask)] or tiff.series
    first = full[0]
    alike = [s for s in full if (s.shape, s.dtype) == (first.shape, first.dtype)]
    kept = alike if set(first.axes) <= set("YXS") else [first]
    if len(kept) < len(full):
        warnings.warn(
            f"This TIFF file holds images of shapes {[s.shape for s in full[:6]]}, which make no one volume. "
            "Only the first was read: use read_image(path, page=...) for another page.",
            stacklevel=5,
        )
    return kept


def _read_part(part: Any, pages: list[Any], file_size: int) -> xr.DataArray:
    """Read a series or a page as (..., y, x[, channel or band])."""
    for page in pages:
        if (
            page is None
            or max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=False))) > file_size
        ):
            raise EOFError("it ends before its last pixel")
    key = pages[0].keyframe
    if not key.is_contiguous and len(key.dataoffsets) < math.prod(key.chunked):
        raise EOFError("it has too few strips or tiles for the pixels that it claims")
    values, axes = part.asarray(), part.axes
    if not key.imagelength or not key.imagewidth or values.dtype.kind not in "biuf":
        raise Unreadable(f"holds {values.dtype} values of shape {values.shape}: an image of reals is needed.")
    if "S" in axes:
        values = np.moveaxis(values, axes.index("S"), -1)
    stack = [(axis, n) for axis, n in zip(axes, part.shape, strict=True) if axis not in "YXS" and n > 1]
    values = values.reshape(*(n for _, n in stack), key.imagelength, key.imagewidth, -1)
    if key.photometric == PHOTOMETRIC.PALETTE:
        values, last = _apply_palettes(values[..., 0], pages), "channel"
    else:
        values, last = _interpret(values, key)
    dims = [*_stack_dims([axis for axis, _ in stack], values.shape[-1] > 1), "y", "x"]
    if values.shape[-1] == 1:
        return xr.DataArray(values[..., 0], dims=dims)
    return xr.DataArray(values, dims=[*dims, last])


def _stack_dims(axes: list[str], has_samples: bool) -> list[str]:
    """Name the axes before (y, x): a microscope's channels are bands, and the last other one is z."""
    names = ["band" if axis == "C" and not has_samples else f"axis_{i}" for i, axis in enumerate(axes)]
    others = [i for i, name in enumerate(names) if name != "band"]
    if others:
        names[axes.index("Z") if "Z" in axes else others[-1]] = "z"
    return ["time" if axis == "T" and name != "z" else name for axis, name in zip(axes, names, strict=True)]


def _apply_palettes(indices: np.ndarray, pages: list[Any]) -> np.ndarray:
    planes = indices.reshape(-1, *indices.shape[-2:])
    own = (
        [page.aspage() for page in pages] if len(pages) == len(planes) else [pages[0].keyframe] * len(planes)
    )
    palettes = np.array([(page if page.colormap is not None else own[0]).colormap.T for page in own])
    if palettes.max() < 256:
        palettes = palettes.astype(np.uint8)
    elif ((palettes % 256 == 0) | (palettes % 257 == 0)).all():  # 8-bit colours, stored in 16 bits
        palettes = (palettes >> 8).astype(np.uint8)
    colours = np.stack([palette.take(plane, axis=0) for palette, plane in zip(palettes, planes, strict=True)])
    colours = without_false_colour(colours).reshape(*indices.shape, -1)
    nodata = own[0].tags.valueof("GDAL_NODATA")
    return colours if nodata is None else _add_alpha(colours, indices != float(nodata))


def _interpret(values: np.ndarray, page: Any) -> tuple[np.ndarray, str]:
    """Return grey or RGB values and any alpha; other samples make the last axis one of bands."""
    extras = list(page.extrasamples)
    has_alpha = bool(extras) and extras[0] != EXTRASAMPLE.UNSPECIFIED
    count = values.shape[-1] - len(extras)
    colours = _as_shown(values[..., :count] if has_alpha else values, page)
    if page.photometric == PHOTOMETRIC.SEPARATED and count == 4 and values.dtype.kind == "u":
        top = np.iinfo(values.dtype).max
        light = (top - colours[..., :4]).astype(np.float32)
        colours = np.rint(light[..., :3] * light[..., 3:] / top).astype(values.dtype)
    elif page.photometric == PHOTOMETRIC.YCBCR and values.dtype == np.uint8:
        if page.compression not in _JPEG:  # whose decoder has already made RGB
            centred = colours[..., :3] - np.array([0, 128, 128], np.float32)
            colours = np.rint(centred @ _RGB_FROM_YCBCR).clip(0, 255).astype(np.uint8)
    elif page.photometric not in (PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB):
        model = getattr(page.photometric, "name", page.photometric)
        raise Unreadable(f"uses the colour model {model}, which is not supported: save it as grey or RGB.")
    if not has_alpha:
        is_colour = colours.shape[-1] == 3 and page.photometric != PHOTOMETRIC.MINISBLACK
        return colours, "channel" if is_colour else "band"
    alpha = values[..., count : count + 1]
    if extras[0] == EXTRASAMPLE.ASSOCALPHA:  # colours were multiplied by their opacity
        top = _opaque(values.dtype)
        straight = colours * (np.float32(top) / np.where(alpha == 0, top, alpha))
        colours = straight if values.dtype.kind == "f" else np.rint(straight).clip(0, top)
    return np.concatenate([colours.astype(alpha.dtype, copy=False), alpha], axis=-1), "channel"


def _as_shown(stored: np.ndarray, page: Any) -> np.ndarray:
    """Make brighter higher, and stretch fewer than 8 bits over 0 to 255 as PNG does."""
    bits, kind = int(np.max(page.bitspersample)), page.dtype.kind
    if stored.dtype == bool:
        stored = stored.astype(np.uint8)
    if page.photometric == PHOTOMETRIC.MINISWHITE and "PhotometricInterpretation" in page.tags:
        stored = {"f": 0, "i": -1}.get(kind, 2**bits - 1) - stored
    return stored * (255 // (2**bits - 1)) if bits < 8 and kind in "bu" else stored


def _opaque(dtype: np.dtype) -> int:
    return 1 if dtype.kind == "f" else int(np.iinfo(dtype).max)


def _add_alpha(values: np.ndarray, valid: np.ndarray) -> np.ndarray:
    alpha = (valid != 0).astype(values.dtype) * _opaque(values.dtype)
    return np.concatenate([values, alpha[..., None]], axis=-1)


def _with_mask(image: xr.DataArray, mask: np.ndarray) -> xr.DataArray:
    """Apply a file's transparency mask: as alpha where there is room for one, else as NaN."""
    values = np.atleast_3d(image.values)
    if values.shape[-1] in (1, 3):
        return xr.DataArray(_add_alpha(values, mask), dims=("y", "x", "channel"))
    return image.where(xr.DataArray(mask != 0, dims=("y", "x")))


@contextmanager
def _logged_errors_raised() -> Iterator[None]:
    """Raise what tifffile only logs: it would return the pages before a break as if they were all."""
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
    if errors:
        raise ValueError(errors[0])
