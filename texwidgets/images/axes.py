"""Work out which axes of an array are rows, columns, slices and bands."""

from collections.abc import Hashable
from typing import Any

import xarray as xr

from ..checks import check_integer

ROW_DIMS = {"y", "r", "row", "rows", "lat", "latitude", "height"}
COLUMN_DIMS = {"x", "c", "col", "cols", "column", "columns", "lon", "longitude", "width"}
SLICE_DIMS = {"z", "depth", "slice", "frame", "page"}
SERIES_DIMS = {"t", "time", "series", "well", "position"}
"""Dims along which lie separate pictures, not the slices of a volume."""
CHANNEL_DIMS = {"channel", "channels", "ch", "rgb", "rgba", "colour", "colours", "color", "colors"}
BAND_DIMS = {"band", "bands", "feature", "wavelength"}


def bare_channel_axis(shape: tuple[int, ...], name: str, channel_axis: int | None = None) -> int | None:
    """Return the axis of an unlabelled array that holds channels, if any; refuse to guess where in doubt."""
    if channel_axis is not None and len(shape) > 2:
        return check_integer("channel_axis", channel_axis, -len(shape), len(shape) - 1) % len(shape)
    if len(shape) != 3 or 0 in shape or shape[-1] > 4:
        return None
    if shape[-1] == 2 or (shape[-1] > 2 and shape[0] in (3, 4)):
        raise ValueError(
            f"{name} has shape {shape}, which could be channels or a volume. Give channel_axis=, or label "
            "it: xarray.DataArray(image, dims=('y', 'x', 'channel')) or dims=('z', 'y', 'x')."
        )
    return 2


def sort_dims(
    image: xr.DataArray, name: str, channel_axis: int | None = None
) -> tuple[tuple[Hashable, ...], Hashable | None]:
    """Return the dims in space, as ([z,] y, x), and the dim of bands if there is one."""
    bands = _band_dim(image, name, channel_axis)
    spatial = [dim for dim in image.dims if dim != bands]
    if others := named(spatial, CHANNEL_DIMS | BAND_DIMS):
        raise ValueError(
            f"{name} has bands along both {bands!r} and {others[0]!r}: pick a part, as in "
            f"{name}.isel({bands}=0)."
        )
    if len(spatial) > 3:
        spare = (named(spatial, SERIES_DIMS) or spatial)[0]
        raise ValueError(
            f"{name} has dims {dict(image.sizes)}, too many for an image or a volume: pick a part, as in "
            f"{name}.squeeze() or {name}.isel({spare}=0)."
        )
    rows, columns = (named(spatial, names) for names in (ROW_DIMS, COLUMN_DIMS))
    if len(rows) == len(columns) == 1:
        spatial = [dim for dim in spatial if dim not in rows + columns] + rows + columns
    return tuple(spatial), bands


def named(dims: Any, names: set[str]) -> list[Hashable]:
    """Return those of `dims` that have one of `names`, in any case."""
    return [dim for dim in dims if str(dim).lower() in names]


def _band_dim(image: xr.DataArray, name: str, channel_axis: int | None) -> Hashable | None:
    if found := named(image.dims, CHANNEL_DIMS | BAND_DIMS):
        return found[0]
    if channel_axis is not None or image.dims == ("dim_0", "dim_1", "dim_2"):
        axis = bare_channel_axis(image.shape, name, channel_axis)
        return None if axis is None else image.dims[axis]
    if image.ndim > 2:
        has_columns = bool(named(image.dims, COLUMN_DIMS - {"c"}))
        has_r = bool(named(image.dims, {"r"}))  # beside which "c" means columns
        for dim in named(image.dims, {"c"}):
            if has_columns or (not has_r and image.sizes[dim] <= 4):
                return dim
    could_be_colour = image.ndim == 3 and image.shape[2] in (3, 4) and min(image.shape[:2]) > 4
    if could_be_colour and not named(image.dims[2:], ROW_DIMS | COLUMN_DIMS | SLICE_DIMS | SERIES_DIMS):
        raise ValueError(
            f"{name} has {image.shape[2]} values along {image.dims[2]!r}, which could be channels or slices. "
            f"Say which: {name}.rename({{{image.dims[2]!r}: 'channel'}}), or 'z'."
        )
    return None
