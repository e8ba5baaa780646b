"""Take an array, a DataArray, a Pillow image or a file apart into values, validity, bands and geometry."""

import os
import reprlib
from collections.abc import Hashable
from typing import Any

import numpy as np
import xarray as xr

from .axes import CHANNEL_DIMS, bare_channel_axis, named, sort_dims
from .geometry import Geometry
from .pixels import Pixels
from .world import with_axes

NODATA_ATTRS = ("nodata", "_FillValue", "missing_value", "nodatavals")
WITH_ALPHA = {2: ("grey", "alpha"), 4: ("red", "green", "blue", "alpha")}
"""The labels of channels whose last is opacity, by their count."""
ZERO_SHOWN = "zero_shown_as"
"""The key, in a DataArray's encoding, of what a stored 0 became through a palette or an inversion."""
WHOLE_TYPE = "whole_type"
"""The key, in a DataArray's encoding, of the integer type that its values had before NaN was put in."""


def unpack(image: Any, name: str, channel_axis: int | None = None, *, shape: tuple[int, ...] = ()) -> Pixels:
    """Check one image. An unlabelled array of the given `shape` is known to have no channels."""
    image = _as_array(image, name, channel_axis)
    source = with_axes(image) if isinstance(image, xr.DataArray) else None
    geometry, band_dim = None, None
    if source is not None:
        dims, band_dim = sort_dims(source, name, channel_axis)
        order = dims if band_dim is None else (*dims, band_dim)
        image = (source.variable if order == source.dims else source.variable.transpose(*order)).data
        geometry = Geometry.of(source, dims)
    values, valid = _values_and_validity(image, source, name)

    banded = band_dim is not None
    if source is None and values.shape != shape:
        axis = bare_channel_axis(values.shape, name, channel_axis)
        if axis is not None:
            banded, values = True, np.moveaxis(values, axis, -1)
            valid = None if valid is None else np.moveaxis(valid, axis, -1)
    if values.ndim - banded not in (2, 3) or values.size == 0:
        raise ValueError(
            f"{name} has shape {values.shape}{', which is empty' if values.size == 0 else ''}: give an "
            "image (y, x), a colour image (y, x, 3) or a volume (z, y, x), or say where bands lie with "
            "channel_axis=."
        )

    names: tuple[str, ...] = ()
    if banded:
        names = _band_names(source, band_dim)
        valid = None if valid is None else valid.all(axis=-1)
        if _ends_in_alpha(values, names, band_dim, channel_axis, name):
            values, valid, names = values[..., :-1], both(valid, values[..., -1] != 0), names[:-1]
        if values.shape[-1] == 1:
            values, banded, names = values[..., 0], False, ()
        elif hasattr(values, "dask"):
            values = values.rechunk({-1: -1})
    if source is not None and WHOLE_TYPE in source.encoding:
        values = _whole_again(values, source.encoding[WHOLE_TYPE])
    return Pixels(values, valid, banded, name, source, geometry=geometry, band_names=names)


def both(a: Any, b: Any) -> Any:
    """Join two validities, of which the first may be None."""
    return b if a is None else a & b


def has_alpha(names: tuple[str, ...]) -> bool:
    """Tell whether the labels of some bands say that the last is opacity."""
    lowered = tuple(name.lower() for name in names)
    return lowered in (*WITH_ALPHA.values(), ("r", "g", "b", "a"))


def is_number(item: Any) -> bool:
    return np.isscalar(item) and not isinstance(item, str)


def is_path(item: Any) -> bool:
    return isinstance(item, str | os.PathLike)


def is_dicom_series(items: Any) -> bool:
    """Tell whether this is a list of the files of one DICOM series."""
    if not isinstance(items, list | tuple) or not items or not all(map(is_path, items)):
        return False
    from .files import is_one_series

    return is_one_series(items)


def _as_array(image: Any, name: str, channel_axis: int | None) -> Any:
    """Read a path, and convert what `numpy.asarray` would get wrong."""
    if is_path(image) or is_dicom_series(image):
        from .files import local_path, read_image

        if channel_axis is not None and str(image).lower().endswith(".npy"):  # which names no axis
            return np.load(local_path(image), allow_pickle=False)
        return read_image(image)
    if hasattr(image, "getbands") and image.mode.partition(";")[0] not in ("L", "I", "F", "RGB"):
        # A Pillow image, whose own array may be palette indices or CMYK.
        return xr.DataArray(np.asarray(image.convert("RGBA")), dims=("y", "x", "rgba"))
    if isinstance(image, list | tuple) and any(map(_is_image, image)):
        raise ValueError(
            f"{name} is a list of {len(image)} separate image(s), but one is needed here: take them in turn "
            "or, if they are the slices of a volume, join them with numpy.stack or xarray.concat(..., 'z')."
        )
    if isinstance(image, xr.Dataset):
        raise TypeError(
            f"{name} is a Dataset of {list(image.data_vars)}: pick one variable, as in ds['name']."
        )
    return image


def _is_image(item: Any) -> bool:
    return is_path(item) or hasattr(item, "getbands") or getattr(item, "ndim", 0) > 1


def _values_and_validity(data: Any, source: xr.DataArray | None, name: str) -> tuple[Any, Any]:
    """Return the values, and for each whether it is valid (None if all must be)."""
    values, valid = native(data, name), None
    if np.ma.isMaskedArray(data):
        valid = ~np.ma.getmaskarray(data)
    elif np.ma.isMaskedArray(getattr(values, "_meta", None)):
        import dask.array

        valid, values = ~dask.array.ma.getmaskarray(values), dask.array.ma.getdata(values)
    if values.dtype.kind == "f":
        valid = both(valid, np.isfinite(values))
    for nodata in nodata_values(source, name):
        valid = both(valid, values != nodata)
    return values, valid


def _band_names(source: xr.DataArray | None, dim: Hashable) -> tuple[str, ...]:
    if source is None:
        return ()
    labels = source.coords.variables[dim].values.tolist() if dim in source.coords else []
    described = source.attrs.get("long_name")  # where rioxarray keeps GDAL's descriptions
    if isinstance(described, tuple | list) and labels == list(range(1, len(described) + 1)):
        labels = [text or number for text, number in zip(described, labels, strict=True)]
    return tuple(map(str, labels))


def _ends_in_alpha(
    values: Any, names: tuple[str, ...], dim: Hashable | None, channel_axis: int | None, name: str
) -> bool:
    """Tell whether the last band is opacity: it is labelled so, or holds only "clear" and "opaque"."""
    count = values.shape[-1]
    if count not in (2, 4):
        return False
    if has_alpha(names) or named([dim], {"rgba"}):
        return True
    could_be = named([dim], CHANNEL_DIMS | {"c", "dim_2"}) or dim is None
    if names or channel_axis is not None or not could_be:
        return False
    last = values[..., -1]
    opaque = (1, 255) if values.dtype.kind == "f" else (1, 255, np.iinfo(values.dtype).max)
    top = np.asarray(last.max()).item()
    if top in opaque and bool(((last == 0) | (last == top)).all()):
        return True
    if dim is None:
        raise ValueError(
            f"{name} has shape {values.shape}, and its fourth channel could be opacity or a measurement. "
            "Give channel_axis=-1 for four bands; for colour, give image[..., :3], with image[..., 3] > 0 as "
            "its mask."
        )
    return False


def _whole_again(values: Any, kind: str) -> Any:
    """Return integers that were made floats only to hold NaN, so that they are binned as in a clean file."""
    if not isinstance(values, np.ndarray) or values.dtype.kind != "f":
        return values
    filled = np.where(np.isnan(values), 0, values)
    with np.errstate(invalid="ignore"):
        whole = filled.astype(kind)
    return whole if np.array_equal(whole, filled) else values


def native(data: Any, name: str) -> Any:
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


def nodata_values(source: xr.DataArray | None, name: str) -> set[Any]:
    """Return the values that an array's attributes declare to be missing, as its pixels store them."""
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
