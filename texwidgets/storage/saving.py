"""Keep results and fitted models as versioned netCDF. Nothing is pickled, so a file cannot run code."""

import importlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from . import __version__
from .atomic import atomic_write

FORMAT = 2
"""Goes up whenever an earlier release would misread a new file."""

# The classes that have `to_dataset` and `from_dataset`, all public names of the package.
_MODELS = ("TextureClass", "MarkovField", "TextureDetector", "TextureSegmenter", "TextureClassifier")
_FORMAT, _KIND, _RELEASE, _NAME = (f"texwidgets_{key}" for key in ("format", "kind", "version", "name"))
_AS_JSON, _ENCODED = "texwidgets_json_attrs", "texwidgets_encoded_attr"
_DECODED = ("_FillValue", "missing_value", "scale_factor", "add_offset")


def save(thing: Any, path: str | os.PathLike[str]) -> None:
    """Write a result or a fitted model to a netCDF file, which `load` and ``xarray.open_dataset`` read.

    The file is written beside `path` and then renamed, so a failed save leaves any earlier file as it was.
    A Dask-backed result is computed and written chunk by chunk.

    Parameters
    ----------
    thing
        A DataArray or a Dataset (a PDF, a map, a segmentation), a `TextureClass`, a `MarkovField`, a
        `TextureDetector` or a fitted `TextureClassifier`.
    path
        The file to write or replace, usually ending in ".nc".

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(xr.DataArray([1, 2], dims="x", name="score"), Path(folder, "score.nc"))
    ...     load(Path(folder, "score.nc")).values.tolist()
    [1, 2]
    """
    dataset = _pack(thing)
    with atomic_write(path) as draft:
        _write(dataset, draft)


def load(path: str | os.PathLike[str]) -> Any:
    """Read what `save` wrote, wholly into memory, as the kind of object that it was.

    To open a map that is too large for that, use ``xarray.open_dataset(path, chunks="auto")``.
    """
    path = Path(path).expanduser()
    with path.open("rb") as file:
        if file.read(4) != b"\x89HDF":
            raise ValueError(f"'{path}' was not written by texwidgets.save. For an image, use read_image.")
    try:
        with xr.open_dataset(path, engine="h5netcdf", decode_cf=False, phony_dims="sort") as stored:
            problem = _problem(stored.attrs)
            if not problem:
                return _unpack(stored.load())
    except (OSError, RuntimeError, KeyError, IndexError, TypeError, ValueError) as error:
        raise ValueError(f"'{path}' is damaged and cannot be loaded ({error}).") from error
    raise ValueError(f"'{path}' {problem}")


def _problem(attrs: Mapping[Any, Any]) -> str:
    """Say why a file with these attributes is not ours to read, if it is not."""
    if _FORMAT not in attrs:
        return "was not written by texwidgets.save: open it with xarray.open_dataset."
    if int(attrs[_FORMAT]) > FORMAT or attrs[_KIND] not in ("DataArray", "Dataset", *_MODELS):
        return (
            f"holds a {attrs.get(_KIND)} in format {attrs[_FORMAT]}, from a newer texwidgets "
            f"({attrs.get(_RELEASE)}). This release, {__version__}, reads format {FORMAT}: upgrade it."
        )
    return ""


def _pack(thing: Any) -> xr.Dataset:
    ours = [cls.__name__ for cls in type(thing).__mro__ if cls.__module__.startswith(f"{__package__}.")]
    kind = next((name for name in ours if name in _MODELS), None)
    if kind is not None:
        dataset = thing.to_dataset()
    elif isinstance(thing, xr.Dataset):
        kind, dataset = "Dataset", thing
    elif isinstance(thing, xr.DataArray):
        plain = isinstance(thing.name, str) and thing.name.isidentifier()
        usable = plain and thing.name not in (*thing.coords, *thing.dims)
        kind, dataset = "DataArray", thing.to_dataset(name=thing.name if usable else "texwidgets_values")
        dataset = dataset.assign_attrs({_NAME: json.dumps(thing.name, default=_plain)})
    else:
        hint = " The path comes second: save(thing, path)." if isinstance(thing, str | os.PathLike) else ""
        raise TypeError(
            f"Cannot save a {type(thing).__name__}: give a DataArray, a Dataset, or one of "
            f"{', '.join(_MODELS)}.{hint}"
        )
    dataset = dataset.copy()
    for variable in dataset.variables.values():
        variable.attrs = _storable(variable.attrs)
        if "grid_mapping" in variable.encoding and "grid_mapping" not in variable.attrs:
            variable.attrs |= {"grid_mapping": variable.encoding["grid_mapping"], _ENCODED: "grid_mapping"}
        variable.encoding = {}  # inherited from an input file, it could round the values
    dataset.encoding = {}
    dataset.attrs = _storable(dataset.attrs) | {_FORMAT: FORMAT, _KIND: kind, _RELEASE: __version__}
    return dataset


def _unpack(stored: xr.Dataset) -> Any:
    dataset = xr.decode_cf(stored).load().drop_encoding()
    for variable in dataset.variables.values():
        variable.attrs = _restored(variable.attrs)
        if key := variable.attrs.pop(_ENCODED, None):  # the name of the coordinate that holds the CRS
            variable.encoding[key] = variable.attrs.pop(key)
    attrs = _restored(dataset.attrs)
    dataset.attrs = {key: value for key, value in attrs.items() if key not in (_FORMAT, _KIND, _RELEASE)}
    if attrs[_KIND] == "Dataset":
        return dataset
    if attrs[_KIND] == "DataArray":
        (array,) = dataset.data_vars.values()
        array.name = json.loads(attrs[_NAME])
        return array
    model = getattr(importlib.import_module(__package__), attrs[_KIND])
    for version in range(attrs[_FORMAT], FORMAT):
        if migrate := getattr(model, f"from_format_{version}", None):
            dataset = migrate(dataset)
    return model.from_dataset(dataset)


def _write(dataset: xr.Dataset, path: Path) -> None:
    """Write a dataset, with checksums so that HDF5 notices damage to its numbers."""
    numeric = {
        name: v for name, v in dataset.variables.items() if v.dtype.kind in "biuf" and v.ndim and v.size
    }
    lazy = {str(name): v for name, v in numeric.items() if v.chunks and name in dataset.data_vars}
    packed = {"zlib": True, "complevel": 1} if dataset.attrs[_KIND] in _MODELS else {}  # much of a model is 0
    encoding = {name: {"fletcher32": True, **packed} for name in numeric if name not in lazy}
    dataset.drop_vars(lazy).compute().to_netcdf(path, engine="h5netcdf", encoding=encoding)
    if lazy:
        _write_chunks(lazy, path)


def _write_chunks(variables: Mapping[str, xr.Variable], path: Path) -> None:
    """Add Dask-backed variables. On a cluster, the workers of xarray's own writer collide over the file."""
    import dask.array
    import h5netcdf

    with h5netcdf.File(path, "a") as file:
        for name, variable in variables.items():
            file.dimensions.update(
                {dim: n for dim, n in variable.sizes.items() if dim not in file.dimensions}
            )
            blocks = [min(max(sizes), 512) for sizes in variable.data.chunks]
            blocks[:-2] = [1] * len(blocks[:-2])
            flags = variable.dtype == bool  # which netCDF lacks: xarray's convention is bytes, marked so
            stored = file.create_variable(
                name, variable.dims, "i1" if flags else variable.dtype, chunks=tuple(blocks), fletcher32=True
            )
            stored.attrs.update(variable.attrs | ({"dtype": "bool"} if flags else {}))
    targets: list[Any] = [_Target(path, name) for name in variables]
    dask.array.store([variable.data for variable in variables.values()], targets, lock=True)


@dataclass(frozen=True)
class _Target:
    """A variable on disk. Its file is open only while one chunk is written, under Dask's lock."""

    path: Path
    name: str

    def __setitem__(self, where: tuple[slice, ...], values: np.ndarray) -> None:
        import h5py

        with h5py.File(self.path, "r+") as file:
            file[self.name][where] = values.view("i1") if values.dtype == bool else values


def _storable(attrs: Mapping[Any, Any]) -> dict[Any, Any]:
    """Gather as JSON the attributes that netCDF would refuse, change, or apply to the values."""
    kept = {key: value for key, value in attrs.items() if key not in _DECODED and _is_native(value)}
    others = {str(key): value for key, value in attrs.items() if key not in kept}
    return kept | ({_AS_JSON: json.dumps(others, default=_plain)} if others else {})


def _restored(attrs: Mapping[Any, Any]) -> dict[Any, Any]:
    restored = {key: value.item() if isinstance(value, np.generic) else value for key, value in attrs.items()}
    others = json.loads(restored.pop(_AS_JSON, "{}"))
    return restored | others


def _is_native(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.dtype.kind in "iuf" and value.ndim == 1 and value.size > 1
    if isinstance(value, str):
        return value.isprintable()
    return isinstance(value, int | float | np.number) and np.asarray(value).dtype.kind in "iuf"


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)
