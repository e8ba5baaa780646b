"""Carry any attributes through a netCDF file unchanged."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

_AS_JSON = "texwidgets_json_attrs"
_FROM_ENCODING = "texwidgets_encoded_attr"
_ADDED = "texwidgets_added_attrs"
_APPLIED_TO_VALUES = ("_FillValue", "missing_value", "scale_factor", "add_offset")


def prepare_variable(variable: xr.Variable, for_others: Mapping[str, Any]) -> None:
    """Make a variable's attributes storable, and add some for other programs that loading takes away."""
    attrs = dict(variable.attrs)
    if "grid_mapping" in variable.encoding and "grid_mapping" not in attrs:  # where rioxarray keeps it
        attrs |= {"grid_mapping": variable.encoding["grid_mapping"], _FROM_ENCODING: "grid_mapping"}
    replaced = {key: attrs.get(key) for key, value in for_others.items() if not _same(attrs.get(key), value)}
    if replaced:
        attrs |= {**for_others, _ADDED: to_json(replaced)}
    variable.attrs = storable(attrs)
    variable.encoding = {}  # inherited from an input file, it could round the values


def restore_variable(variable: xr.Variable) -> None:
    """Undo `prepare_variable`."""
    attrs = restored(variable.attrs)
    for key, own in json.loads(attrs.pop(_ADDED, "{}")).items():
        attrs[key] = own
        if own is None:
            del attrs[key]
    if key := attrs.pop(_FROM_ENCODING, None):
        variable.encoding[key] = attrs.pop(key)
    variable.attrs = attrs


def storable(attrs: Mapping[Any, Any]) -> dict[Any, Any]:
    """Gather as JSON the attributes that netCDF would refuse, change, or apply to the values."""
    kept = {key: value for key, value in attrs.items() if _is_native(key, value)}
    others = {str(key): value for key, value in attrs.items() if key not in kept}
    return kept | ({_AS_JSON: to_json(others)} if others else {})


def restored(attrs: Mapping[Any, Any]) -> dict[Any, Any]:
    """Undo `storable`."""
    kept = {key: value.item() if isinstance(value, np.generic) else value for key, value in attrs.items()}
    others = json.loads(kept.pop(_AS_JSON, "{}"))
    return kept | others


def to_json(value: Any) -> str:
    """Write arrays as lists, and whatever else JSON lacks as text."""
    return json.dumps(
        value, default=lambda v: v.tolist() if isinstance(v, np.ndarray | np.generic) else str(v)
    )


def _same(own: Any, text: Any) -> bool:
    return isinstance(own, str) and own == text


def _is_native(key: Any, value: Any) -> bool:
    if not isinstance(key, str) or not key or key in _APPLIED_TO_VALUES:
        return False
    if isinstance(value, np.ndarray):
        return value.dtype.kind in "iuf" and value.ndim == 1 and value.size > 1
    if isinstance(value, str):
        return value.isprintable()
    return isinstance(value, int | float | np.number) and np.asarray(value).dtype.kind in "iuf"
