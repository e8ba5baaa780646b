"""Turn whatever a user calls an image into `Pixels`. Input is checked here, once."""

import os
import reprlib
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from .axes import ends_in_channels, order_dims
from .pixels import AXES, Pixels

Image: TypeAlias = "ArrayLike | xr.DataArray | str | os.PathLike[str] | Pixels"
Sample: TypeAlias = "Image | Iterable[Image]"

NODATA_ATTRS = ("nodata", "_FillValue", "missing_value", "nodatavals")


def as_pixels(image: Image, mask: Any = None, *, name: str = "image", lazy: bool = False) -> Pixels:
    """Check an image and work out which of its pixels are valid.

    A Dask-backed image is loaded unless `lazy`. An image in memory has at least one valid pixel.
    """
    pixels = image if isinstance(image, Pixels) else _unpack(image, name)
    if mask is not None:
        pixels = replace(pixels, valid=_both(pixels.valid, as_mask(mask, pixels)))
    if not lazy:
        pixels = pixels.compute()
    if pixels.valid is not None and not pixels.lazy:
        if not pixels.valid.any():
            raise ValueError(
                f"{name} has no valid pixel: all {pixels.valid.size} are masked, NaN, nodata or transparent. "
                "In a mask, nonzero means use this pixel."
            )
        if pixels.valid.all():
            pixels = replace(pixels, valid=None)
    return pixels


def as_pixel_list(sample: Sample, *, name: str = "sample", lazy: bool = False) -> list[Pixels]:
    """Check one image or a list of them. A nested list of numbers is one image."""
    if isinstance(sample, Mapping) and not isinstance(sample, xr.Dataset):
        raise TypeError(f"{name} is a {type(sample).__name__}: give an image or a list of images.")
    single = isinstance(sample, str | os.PathLike | Pixels | xr.Dataset) or not isinstance(sample, Iterable)
    if single or (hasattr(sample, "__array__") and getattr(sample, "dtype", None) != np.dtype(object)):
        return [as_pixels(sample, name=name, lazy=lazy)]  # type: ignore[arg-type]
    items: list[Any] = list(sample)  # type: ignore[arg-type]
    if not items:
        raise ValueError(f"{name} is an empty list: give at least one image.")
    if isinstance(items[0], list | tuple) and np.ndim(items[0]) == 1:
        return [as_pixels(items, name=name)]
    return [as_pixels(item, name=f"{name}[{i}]", lazy=lazy) for i, item in enumerate(items)]


def as_mask(mask: Any, pixels: Pixels, *, name: str = "mask") -> Any:
    """Return booleans of the image's shape: True where the mask is valid and nonzero."""
    if isinstance(mask, xr.DataArray) and set(pixels.dims) <= set(mask.dims):
        mask = mask.transpose(*pixels.dims, ...)
    if mask is None or (np.isscalar(mask) and not isinstance(mask, str)):
        raise TypeError(f"{name} is {reprlib.repr(mask)}: give an array of shape {pixels.shape}.")
    given = _unpack(mask, name, spatial_shape=pixels.shape)
    if pixels.source is not None and given.source is None:
        given = _in_source_order(given, pixels)
    if given.shape != pixels.shape:
        raise ValueError(
            f"{name} has shape {given.shape} but {pixels.name} has shape {pixels.shape}: "
            "give one value a pixel."
        )
    given = given[_alignment(given, pixels)]
    given = given if pixels.lazy else given.compute()
    if getattr(mask, "dtype", None) == np.dtype(bool) and not given.banded:
        use = _both(given.valid, given.values != 0)
    else:
        values: Any = given.grey() if given.valid is None else np.where(given.valid, given.grey(), 0)
        use = values.map_blocks(_nonzero, name, dtype=bool) if given.lazy else _nonzero(values, name)
    if not pixels.lazy:
        return use
    import dask.array

    return dask.array.asarray(use).rechunk(pixels.values.chunks[: pixels.ndim])


def require_plane(pixels: Pixels) -> Pixels:
    """Refuse a volume where only a 2-D image makes sense."""
    if pixels.ndim != 2:
        raise ValueError(
            f"{pixels.name} is a volume of shape {pixels.shape}, but a 2-D image is needed: "
            "pick a slice, or give a list of slices as a sample."
        )
    return pixels


def require_contrast(images: list[Pixels]) -> None:
    """Refuse images in memory that have one grey value between them."""
    first = None
    for pixels in images:
        for part in (pixels[(slice(16),) * pixels.ndim], pixels):  # a corner usually settles it
            values = part.valid_grey()
            first = values[0] if first is None and values.size else first
            if values.size and (values != first).any():
                return
    name = images[0].name if len(images) == 1 else images[0].name.partition("[")[0]
    raise ValueError(
        f"{name} is constant (every valid pixel is {first}), so it has no texture: choose a part that varies."
    )


def _in_source_order(mask: Pixels, pixels: Pixels) -> Pixels:
    """Read an unlabelled mask in the axis order of the DataArray it goes with."""
    assert pixels.source is not None
    if mask.ndim != pixels.ndim or mask.banded:
        return mask
    stored = [dim for dim in pixels.source.dims if dim in pixels.dims]
    order = [stored.index(dim) for dim in pixels.dims]
    return Pixels(mask.values.transpose(order), None if mask.valid is None else mask.valid.transpose(order))


def _alignment(mask: Pixels, pixels: Pixels) -> tuple[slice, ...]:
    """Return the slices that put a mask on the image's coordinates, where both have some."""
    if mask.source is None or pixels.source is None:
        return ()
    slices = []
    for own, dim in zip(mask.dims, pixels.dims, strict=True):
        steps = [1]
        if own in mask.source.coords and dim in pixels.source.coords:
            found, wanted = mask.source[own].values, pixels.source[dim].values
            steps = [step for step in (1, -1) if _same_places(found[::step], wanted)]
            if not steps:
                raise ValueError(
                    f"{mask.name} runs from {found[0]} to {found[-1]} along {own!r}, but {pixels.name} from "
                    f"{wanted[0]} to {wanted[-1]}: put it on the image's coordinates (reindex_like), or give "
                    "its .values to match them pixel by pixel."
                )
        slices.append(slice(None, None, steps[0]))
    return tuple(slices)


def _same_places(a: np.ndarray, b: np.ndarray) -> bool:
    """Tell whether two coordinates agree, numbers to within a quarter of a pixel."""
    if a.size < 2 or not {a.dtype.kind, b.dtype.kind} <= set("iuf"):
        return a.size < 2 or np.array_equal(a, b)
    a, b = a.astype(float), b.astype(float)
    return bool(np.abs(a - b).max() <= np.abs(np.diff(b)).mean() / 4)


def _nonzero(values: np.ndarray, name: str) -> np.ndarray:
    use = values != 0
    kept = values[use]
    if kept.size and kept.min() != kept.max():
        raise ValueError(
            f"{name} has several nonzero values ({reprlib.repr(np.unique(kept).tolist())}): give 0 for "
            f"pixels to leave out and one other value for pixels to use, such as {name}=(labels == 1)."
        )
    return use


def _both(a: Any, b: Any) -> Any:
    return b if a is None else a & b


def _native(data: Any, name: str) -> Any:
    """Return a NumPy or Dask array of real numbers in a type that kernels take."""
    if not hasattr(data, "dask"):
        try:
            data = np.asarray(data)
        except ValueError as error:
            raise ValueError(f"{name} has rows of different lengths: give one rectangular image.") from error
    elif np.isnan(data.shape).any():
        raise ValueError(f"{name} has chunks of unknown size: call its compute_chunk_sizes() first.")
    if data.dtype.kind not in "biuf":
        shown = reprlib.repr(data.item()) if data.ndim == 0 else f"of type {data.dtype}"
        raise TypeError(f"{name} is {shown}: give an array of real numbers, a DataArray or a file's path.")
    if data.dtype.kind == "b":
        return data.astype(np.uint8)
    if data.dtype.kind == "f" and data.dtype.itemsize not in (4, 8):
        return data.astype(np.float32 if data.dtype.itemsize < 4 else np.float64)
    return data if data.dtype.isnative else data.astype(data.dtype.newbyteorder("="))


def _as_array(image: Any, name: str) -> Any:
    """Read a path, and convert what `numpy.asarray` would get wrong."""
    if isinstance(image, str | os.PathLike):
        from .files import read_image

        return read_image(image)
    if hasattr(image, "getbands") and image.mode.partition(";")[0] not in ("L", "I", "F", "RGB"):
        return image.convert("RGBA")  # a Pillow image: its raw array may be palette indices or CMYK
    if isinstance(image, list | tuple) and any(map(_is_image, image)):
        return _stack([_unpack(item, f"{name}[{i}]").compute() for i, item in enumerate(image)], name)
    if isinstance(image, xr.Dataset):
        raise TypeError(
            f"{name} is a Dataset of {list(image.data_vars)}: pick one variable, as in ds['name']."
        )
    return image


def _is_image(item: Any) -> bool:
    """Tell whether an item of a list is an image that may bring a validity of its own."""
    is_plane = isinstance(item, xr.DataArray | np.ma.MaskedArray) and item.ndim > 1
    return is_plane or isinstance(item, os.PathLike | str)


def _stack(slices: list[Pixels], name: str) -> xr.DataArray:
    """Make a volume of a list of images, with NaN at their invalid pixels."""
    shapes = sorted({pixels.shape for pixels in slices})
    if len(shapes) > 1 or len(shapes[0]) != 2:
        raise ValueError(f"{name} is a list of shapes {shapes}, which make no volume: give one image.")
    planes = [p.grey() if p.valid is None else np.where(p.valid, p.grey(), np.nan) for p in slices]
    return xr.DataArray(np.stack(planes), dims=AXES)


def _unpack(image: Any, name: str, *, spatial_shape: tuple[int, ...] = ()) -> Pixels:
    """Check an image. An unlabelled one of `spatial_shape` is known to have no channels."""
    image = _as_array(image, name)
    source = image if isinstance(image, xr.DataArray) else None
    dims: tuple[Hashable, ...] = ()
    if source is not None:
        image, dims, has_channels = order_dims(source, name)
    values = _native(image, name)
    if source is None:
        has_channels = values.shape != spatial_shape and ends_in_channels(values.shape, name)
    if values.ndim - has_channels not in (2, 3) or values.size == 0:
        raise ValueError(
            f"{name} has shape {values.shape}{', which is empty' if values.size == 0 else ''}: "
            "give an image (y, x), a colour image (y, x, 3) or a volume (z, y, x)."
        )

    valid: Any = None
    if np.ma.isMaskedArray(image):
        valid = ~np.ma.getmaskarray(image)
    elif np.ma.isMaskedArray(getattr(values, "_meta", None)):
        import dask.array

        valid, values = ~dask.array.ma.getmaskarray(values), dask.array.ma.getdata(values)
    if values.dtype.kind == "f":
        valid = _both(valid, np.isfinite(values))
    colour = False
    if has_channels:
        count = values.shape[-1]
        if valid is not None:
            valid = valid.all(axis=-1)
        if count in (2, 4):
            valid = _both(valid, values[..., -1] != 0)
        colour = count >= 3
        values = values[..., :3] if colour else values[..., 0]
        if colour and hasattr(values, "dask"):
            values = values.rechunk({-1: -1})
    for nodata in _nodata_values(source, name):
        differs = values != nodata
        valid = _both(valid, differs.any(axis=-1) if colour else differs)  # pure red is not nodata=0
    return Pixels(values, valid, colour, name, source, dims)


def _nodata_values(source: xr.DataArray | None, name: str) -> set[Any]:
    found: set[Any] = set()
    if source is None or source.dtype == bool:  # a comparison inherits its operand's attributes
        return found
    for key in NODATA_ATTRS:
        for value in np.ravel(source.attrs.get(key, [])):
            try:
                number = np.nan if value is None else float(value)
            except (TypeError, ValueError):
                raise ValueError(
                    f"{name}.attrs[{key!r}] is {value!r}: give a number, or remove it."
                ) from None
            if source.dtype.kind == "f" and abs(number) <= float(np.finfo(source.dtype).max) * (1 + 1e-7):
                found.add(source.dtype.type(number))  # -9999.9 as the pixels store it
            elif number.is_integer():
                found.add(int(value if isinstance(value, np.integer) else number))
    return found
