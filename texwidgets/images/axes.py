"""Work out which axes of an array are rows, columns, slices and channels."""

from collections.abc import Hashable
from typing import Any

import xarray as xr

ROW_DIMS = {"y", "r", "row", "rows", "lat", "latitude", "height"}
COLUMN_DIMS = {"x", "c", "col", "cols", "column", "columns", "lon", "longitude", "width"}
SLICE_DIMS = {"z", "t", "time", "depth", "slice", "frame", "page"}
CHANNEL_DIMS = {"channel", "channels", "ch", "rgb", "rgba", "colour", "colours", "color", "colors"}
BAND_DIMS = {"band", "bands"}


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


def order_dims(image: xr.DataArray, name: str) -> tuple[Any, tuple[Hashable, ...], bool]:
    """Return the data as ([z,] y, x[, channel]), the spatial dims, and whether channels follow."""
    channels = _channel_dims(image, name)
    spatial = [dim for dim in image.dims if dim not in channels]
    if len(spatial) > 3:
        raise ValueError(
            f"{name} has dims {dict(image.sizes)}, too many for an image or a volume: pick a part, as in "
            f"{name}.squeeze() or {name}.isel({spatial[0]}=0)."
        )
    rows, columns = (_named(spatial, names) for names in (ROW_DIMS, COLUMN_DIMS))
    if len(rows) == len(columns) == 1:
        spatial = [dim for dim in spatial if dim not in rows + columns] + rows + columns
    order = (*spatial, *channels)
    ordered = image.variable if order == image.dims else image.variable.transpose(*order)
    return ordered.data, tuple(spatial), bool(channels)


def _named(dims: Any, names: set[str]) -> list[Hashable]:
    return [dim for dim in dims if str(dim).lower() in names]


def _channel_dims(image: xr.DataArray, name: str) -> list[Hashable]:
    """Return the dim that holds channels, if there is one."""
    if image.dims == ("dim_0", "dim_1", "dim_2"):
        return ["dim_2"] if ends_in_channels(image.shape, name) else []
    found = _named(image.dims, CHANNEL_DIMS | BAND_DIMS)[:1]
    if not found and image.ndim > 2:
        has_columns = bool(_named(image.dims, COLUMN_DIMS - {"c"}))
        has_r = bool(_named(image.dims, {"r"}))  # beside which "c" means columns
        found = [c for c in _named(image.dims, {"c"}) if has_columns or (not has_r and image.sizes[c] <= 4)]
    for dim in found:
        if image.sizes[dim] not in ((1, 3) if str(dim).lower() in BAND_DIMS else (1, 2, 3, 4)):
            raise ValueError(
                f"{name} has {image.sizes[dim]} values along {dim!r}: pick one, or three to be red, green "
                f"and blue, as in {name}.isel({dim}=[0, 1, 2])."
            )
    could_be_colour = not found and image.ndim == 3 and image.shape[2] in (3, 4) and min(image.shape[:2]) > 4
    if could_be_colour and not _named(image.dims[2:], ROW_DIMS | COLUMN_DIMS | SLICE_DIMS):
        raise ValueError(
            f"{name} has {image.shape[2]} values along {image.dims[2]!r}, which could be channels or slices. "
            f"Say which: {name}.rename({{{image.dims[2]!r}: 'channel'}}), or 'z'."
        )
    return found
