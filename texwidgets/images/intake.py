"""Turn whatever a user calls an image into `Pixels`. Input is checked here, once."""

import os
import reprlib
from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from .pixels import Pixels

Image: TypeAlias = "ArrayLike | xr.DataArray | str | os.PathLike[str] | Pixels"
Sample: TypeAlias = "Image | Iterable[Image]"

CHANNEL_DIMS = {"channel", "channels", "c", "ch", "rgb", "rgba", "colour", "color"}
BAND_DIMS = {"band", "bands"}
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
    single = isinstance(sample, str | os.PathLike | Pixels) or not isinstance(sample, Iterable)
    if single or (hasattr(sample, "__array__") and getattr(sample, "dtype", None) != np.dtype(object)):
        return [as_pixels(sample, name=name, lazy=lazy)]  # type: ignore[arg-type]
    items: list[Any] = list(sample)  # type: ignore[arg-type]
    if not items:
        raise ValueError(f"{name} is an empty list: give at least one image.")
    if isinstance(items[0], list | tuple) and np.ndim(items[0]) == 1:
        return [as_pixels(items, name=name)]
    return [as_pixels(item, name=f"{name}[{i}]", lazy=lazy) for i, item in enumerate(items)]


def as_mask(mask: Any, pixels: Pixels, *, name: str = "mask") -> Any:
    """Return booleans of the image's shape: True where the mask is nonzero."""
    if isinstance(mask, xr.DataArray) and set(mask.dims) == set(pixels.dims):
        mask = mask.transpose(*pixels.dims)
        given = Pixels(_native(mask.data, name))
    elif isinstance(mask, str | os.PathLike | xr.DataArray) or np.shape(mask) != pixels.shape:
        given = _unpack(mask, name)
    else:
        given = Pixels(_native(np.ma.filled(mask, 0) if np.ma.isMaskedArray(mask) else mask, name))
    if not isinstance(mask, xr.DataArray) and pixels.source is not None:
        given = _in_source_order(given, pixels)
    if given.shape != pixels.shape:
        raise ValueError(
            f"{name} has shape {given.shape} but {pixels.name} has shape {pixels.shape}: give one value a pixel."
        )
    given = given if pixels.lazy else given.compute()
    values = given.grey() if given.valid is None else np.where(given.valid, given.grey(), 0)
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
    if mask.ndim != pixels.ndim or mask.source is not None or mask.colour:
        return mask
    stored = [dim for dim in pixels.source.dims if dim in pixels.dims]
    order = [stored.index(dim) for dim in pixels.dims]
    return Pixels(mask.values.transpose(order), None if mask.valid is None else mask.valid.transpose(order))


def _nonzero(values: np.ndarray, name: str) -> np.ndarray:
    use = (values != 0) & (values == values)
    kept = values[use]
    if kept.size and kept.min() != kept.max():
        raise ValueError(
            f"{name} has several nonzero values ({reprlib.repr(np.unique(kept).tolist())}): give 0 for pixels "
            f"to leave out and one other value for pixels to use, such as {name}=(labels == 1)."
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
    if data.dtype.kind not in "biuf":
        shown = reprlib.repr(data.item()) if data.ndim == 0 else f"of type {data.dtype}"
        raise TypeError(f"{name} is {shown}: give an array of real numbers, a DataArray or a file's path.")
    if data.dtype.kind == "b":
        return data.astype(np.uint8)
    if data.dtype.kind == "f" and data.dtype.itemsize not in (4, 8):
        return data.astype(np.float32 if data.dtype.itemsize < 4 else np.float64)
    return data if data.dtype.isnative else data.astype(data.dtype.newbyteorder("="))


def _unpack(image: Any, name: str) -> Pixels:
    if isinstance(image, str | os.PathLike):
        from .files import read_image

        image = read_image(image)
    elif hasattr(image, "getbands") and image.mode not in ("L", "I", "F", "I;16", "I;16B", "RGB"):
        image = image.convert("RGBA")  # a Pillow image: its raw array may be palette indices or CMYK
    if isinstance(image, xr.Dataset):
        raise TypeError(
            f"{name} is a Dataset of {list(image.data_vars)}: pick one variable, as in ds['name']."
        )
    source = image if isinstance(image, xr.DataArray) else None
    dims: tuple[Hashable, ...] = ()
    if source is not None:
        image, dims, has_channels = _order_dims(source, name)
    values = _native(image, name)
    if source is None:
        has_channels = ends_in_channels(values.shape, name)
    if values.ndim - has_channels not in (2, 3) or values.size == 0:
        raise ValueError(
            f"{name} has shape {values.shape}{', which is empty' if values.size == 0 else ''}: "
            "give an image (y, x), a colour image (y, x, 3) or a volume (z, y, x)."
        )

    valid = np.isfinite(values) if values.dtype.kind == "f" else None
    if np.ma.isMaskedArray(image):
        valid = _both(valid, ~np.ma.getmaskarray(image))
    elif np.ma.isMaskedArray(getattr(values, "_meta", None)):
        import dask.array

        valid, values = _both(valid, ~dask.array.ma.getmaskarray(values)), dask.array.ma.getdata(values)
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
    for key in NODATA_ATTRS if source is not None else ():
        assert source is not None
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


def ends_in_channels(shape: tuple[int, ...], name: str) -> bool:
    """Tell whether the last axis of an unlabelled array holds channels; refuse to guess where in doubt."""
    if len(shape) != 3 or 0 in shape or shape[-1] > 4:
        return False
    if shape[-1] == 2 or (shape[-1] > 2 and shape[0] in (3, 4)):
        raise ValueError(
            f"{name} has shape {shape}, which could be channels or a volume. Label it: "
            "xarray.DataArray(image, dims=('y', 'x', 'channel')) or dims=('z', 'y', 'x')."
        )
    return True


def _order_dims(image: xr.DataArray, name: str) -> tuple[Any, tuple[Hashable, ...], bool]:
    """Return the data as ([z,] y, x[, channel]), the spatial dims, and whether channels follow."""
    dims = list(image.dims)
    channels = [dim for dim in dims if str(dim).lower() in CHANNEL_DIMS | BAND_DIMS][:1]
    if not channels and dims == [f"dim_{i}" for i in range(3)] and ends_in_channels(image.shape, name):
        channels = dims[-1:]
    for dim in channels:
        if image.sizes[dim] not in ((1, 3) if str(dim).lower() in BAND_DIMS else (1, 2, 3, 4)):
            raise ValueError(
                f"{name} has {image.sizes[dim]} values along {dim!r}: pick one, or three to be red, green "
                f"and blue, as in {name}.isel({dim}=[0, 1, 2])."
            )
    spatial = [dim for dim in dims if dim not in channels]
    by_name = {str(dim).lower(): dim for dim in spatial}
    if "y" in by_name and "x" in by_name:
        plane = [by_name["y"], by_name["x"]]
        spatial = [dim for dim in spatial if dim not in plane] + plane
    ordered = image.variable if spatial + channels == dims else image.variable.transpose(*spatial, *channels)
    return ordered.data, tuple(spatial), bool(channels)
