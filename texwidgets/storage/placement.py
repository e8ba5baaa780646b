"""Say where a map lies in the terms of the CF conventions, which GDAL reads."""

import json
from collections.abc import Hashable
from typing import Any

import xarray as xr

from ..images.axes import COLUMN_DIMS, ROW_DIMS, named
from ..images.geometry import crs_of, orientation_of
from ..images.world import map_transform
from .attributes import to_json

_OWN_MAPPING = "texwidgets_crs"
_OWN_DIMS = "texwidgets_dims"


def place(dataset: xr.Dataset) -> tuple[xr.Dataset, dict[Hashable, dict[str, Any]]]:
    """Return a dataset whose maps end in rows and columns, and attributes to add to each variable.

    They are made from the coordinates, which follow crops and flips as a stored transform does not.
    """
    rows, columns = named(dataset.dims, ROW_DIMS), named(dataset.dims, COLUMN_DIMS)
    if len(rows) != 1 or len(columns) != 1:
        return dataset, {}
    plane = (*rows, *columns)
    maps = {name: array for name, array in dataset.data_vars.items() if set(plane) <= set(array.dims)}
    systems = (crs_of(array.coords, dataset.attrs | array.attrs) for array in maps.values())
    crs = next(filter(None, systems), "")
    mapping = next((name for name, c in dataset.coords.items() if _is_mapping(c)), None)
    system: Any = _parse(crs) if crs else None
    if not maps or (system is None and mapping is None):
        return dataset, {}

    dataset = dataset.copy()
    if mapping is None:
        mapping = _OWN_MAPPING
        dataset.coords[mapping] = 0
    attrs: dict[Hashable, dict[str, Any]] = {name: {"grid_mapping": mapping} for name in maps}
    attrs[mapping] = _transform(next(iter(maps.values())))
    if mapping == _OWN_MAPPING:
        attrs[mapping]["crs_wkt"] = system.to_wkt()
    if orientation_of(dataset.coords) is None:  # else the coordinates run along the grid, not east and north
        attrs |= _axes(rows[0], columns[0], system)
    for name, array in maps.items():
        if array.dims[-2:] != plane:
            turned = dataset[name].transpose(..., *plane)
            dataset[name] = turned.assign_attrs({_OWN_DIMS: to_json(array.dims)})
    return dataset, attrs


def unplace(dataset: xr.Dataset) -> xr.Dataset:
    """Undo what `place` did to the dataset itself."""
    dataset = dataset.drop_vars(_OWN_MAPPING, errors="ignore")
    for name, variable in dict(dataset.variables).items():
        if dims := variable.attrs.pop(_OWN_DIMS, None):
            dataset[name] = variable.transpose(*json.loads(dims))
    return dataset


def _is_mapping(coordinate: xr.DataArray) -> bool:
    return not coordinate.ndim and not {"crs_wkt", "spatial_ref", "GeoTransform"}.isdisjoint(coordinate.attrs)


def _parse(crs: str) -> Any:
    """Return the reference system that the text names, if it names one."""
    from pyproj import CRS
    from pyproj.exceptions import CRSError

    try:
        return CRS.from_user_input(crs)
    except CRSError:
        return None


def _transform(array: xr.DataArray) -> dict[str, str]:
    try:
        numbers = map_transform(array).to_gdal()
    except ValueError:  # an uneven grid, which only its coordinates can place
        return {"GeoTransform": ""}
    return {"GeoTransform": " ".join(str(float(number)) for number in numbers)}


def _axes(rows: Hashable, columns: Hashable, system: Any) -> dict[Hashable, dict[str, Any]]:
    if system is not None and system.is_geographic:
        return {
            rows: {"axis": "Y", "standard_name": "latitude", "units": "degrees_north"},
            columns: {"axis": "X", "standard_name": "longitude", "units": "degrees_east"},
        }
    if system is not None and system.axis_info[0].unit_conversion_factor != 1:
        return {}  # GDAL would turn marked axes from feet into metres; the transform alone keeps the unit
    return {
        rows: {"axis": "Y", "standard_name": "projection_y_coordinate"},
        columns: {"axis": "X", "standard_name": "projection_x_coordinate"},
    }
