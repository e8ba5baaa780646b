"""Turn what can be saved into one Dataset that says what it was, and back."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import xarray as xr

import texwidgets

from ..atomic import atomic_write
from ..images.files import SUFFIXES, local_path
from .attributes import prepare_variable, restore_variable, restored, storable, to_json
from .netcdf import write_netcdf
from .placement import place, unplace

FORMAT = 2
"""Goes up whenever an earlier release would misread a new file."""

MODELS = ("TextureClass", "MarkovField", "TextureDetector", "TextureSegmenter", "TextureClassifier")
"""The public classes that have `to_dataset` and `from_dataset`.

One whose layout changed after format n has a static ``from_format_n``, which gives the next format's layout.
"""

OTHER_SUFFIXES = (".npz", ".csv", ".tsv", ".xlsx", ".json", ".pdf", ".svg")
"""Like an image's suffix, these would make other programs take the file for something that it is not."""

_FORMAT, _KIND, _RELEASE, _NAME = (f"texwidgets_{key}" for key in ("format", "kind", "version", "name"))


def save(thing: Any, path: str | os.PathLike[str]) -> None:
    """Write a result or a fitted model to a netCDF file, which `load` and ``xarray.open_dataset`` read.

    The file is written beside `path` and then renamed, so a failed save leaves any earlier file as it was.
    A Dask-backed result is computed and written chunk by chunk. A map with a reference system opens in its
    place in GDAL and QGIS, as ``netcdf:map.nc:score``.

    Parameters
    ----------
    thing : DataArray, Dataset or fitted model
        A result (a PDF, a map, a segmentation, a table), a `TextureClass`, a `MarkovField`, or a fitted
        `TextureDetector`, `TextureSegmenter` or `TextureClassifier`.
    path : str or path
        The file to write or replace, usually ending in ".nc". The suffix of an image is refused.

    Raises
    ------
    OSError
        If the disk is full or the file is write-protected. `thing` is unharmed, and can be saved elsewhere.

    See Also
    --------
    load : Read the file back.
    write_image : Write a map as GeoTIFF, TIFF, NIfTI, NRRD or PNG.

    References
    ----------
    .. [1] NetCDF Climate and Forecast (CF) Metadata Conventions, section 5.6, on grid mappings.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(xr.DataArray([1, 2], dims="x", name="score"), Path(folder, "score.nc"))
    ...     load(Path(folder, "score.nc")).values.tolist()
    [1, 2]
    """
    kind, dataset = _as_dataset(thing)
    _check_suffix(local_path(path))
    with atomic_write(path) as draft:
        write_netcdf(_for_file(dataset, kind), draft, compress=kind in MODELS)  # much of a model is zeros


def load(path: str | os.PathLike[str]) -> Any:
    """Read what `save` wrote, wholly into memory, as the kind of object that it was.

    Files of earlier releases open too. To open a map that is too large for memory, use
    ``xarray.open_dataset(path, chunks="auto")``.

    Parameters
    ----------
    path : str or path
        A file that `save` wrote.

    Returns
    -------
    DataArray, Dataset or fitted model
        What was saved.

    Raises
    ------
    ValueError
        If the file is damaged, was written by another program, or needs a newer release.

    See Also
    --------
    save : Write such a file.
    read_image : Read an image.

    Examples
    --------
    >>> import tempfile
    >>> field = texwidgets.MarkovField(texwidgets.datasets.texture("grass")[:12, :12], bandwidth=9)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(field, Path(folder, "grass.nc"))
    ...     load(Path(folder, "grass.nc"))
    MarkovField(order=2, bandwidth=9, sites=100)
    """
    path = local_path(path)
    with path.open("rb") as file:
        if file.read(4) != b"\x89HDF":
            raise ValueError(f"'{path}' was not written by texwidgets.save. For an image, use read_image.")
    try:
        with xr.open_dataset(path, engine="h5netcdf", decode_cf=False, phony_dims="sort") as stored:
            refusal = _why_not_ours(stored.attrs)
            if not refusal:
                return _rebuild(_from_file(stored.load()))
    except (OSError, RuntimeError, KeyError, IndexError, TypeError, ValueError) as error:
        raise ValueError(f"'{path}' is damaged and cannot be loaded ({error}).") from error
    raise ValueError(f"'{path}' {refusal}")


def _check_suffix(path: Path) -> None:
    name = path.name.lower()
    if name.endswith(SUFFIXES + OTHER_SUFFIXES):
        other = ", or use write_image for an image file" if name.endswith(SUFFIXES) else ""
        raise ValueError(
            f"save writes netCDF, which '{path.name}' would not say: end the name in '.nc'{other}."
        )


def _why_not_ours(attrs: Mapping[Any, Any]) -> str:
    """Say why a file with these attributes is not ours to read, or nothing if it is."""
    if _FORMAT not in attrs:
        return "was not written by texwidgets.save: open it with xarray.open_dataset."
    if int(attrs[_FORMAT]) > FORMAT or attrs[_KIND] not in ("DataArray", "Dataset", *MODELS):
        return (
            f"holds a {attrs[_KIND]} in format {attrs[_FORMAT]}, from a newer texwidgets "
            f"({attrs.get(_RELEASE)}). This release, {texwidgets.__version__}, reads formats up to {FORMAT}: "
            "upgrade it."
        )
    return ""


def _as_dataset(thing: Any) -> tuple[str, xr.Dataset]:
    """Return the name of a thing's kind, and its content."""
    if isinstance(thing, xr.Dataset):
        return "Dataset", thing
    if isinstance(thing, xr.DataArray):
        name = thing.name
        usable = isinstance(name, str) and name.isidentifier() and name not in (*thing.coords, *thing.dims)
        dataset = thing.to_dataset(name=name if usable else "texwidgets_values")
        return "DataArray", dataset.assign_attrs({_NAME: to_json(name)})
    for ancestor in type(thing).__mro__:
        if ancestor.__name__ in MODELS and ancestor.__module__.startswith("texwidgets."):
            return ancestor.__name__, thing.to_dataset()
    hint = " The path comes second: save(thing, path)." if isinstance(thing, str | os.PathLike) else ""
    raise TypeError(
        f"Cannot save a {type(thing).__name__}: give a DataArray, a Dataset, or one of "
        f"{', '.join(MODELS)}.{hint}"
    )


def _rebuild(dataset: xr.Dataset) -> Any:
    """Undo `_as_dataset`, for a file of any format."""
    version, kind = dataset.attrs.pop(_FORMAT), dataset.attrs.pop(_KIND)
    dataset.attrs.pop(_RELEASE, None)
    if kind == "Dataset":
        return dataset
    if kind == "DataArray":
        (array,) = dataset.data_vars.values()
        array.name = json.loads(dataset.attrs[_NAME])
        return array
    model = getattr(texwidgets, kind)
    for old in range(version, FORMAT):
        if migrate := getattr(model, f"from_format_{old}", None):
            dataset = migrate(dataset)
    return model.from_dataset(dataset)


def _for_file(dataset: xr.Dataset, kind: str) -> xr.Dataset:
    """Return a shallow copy whose attributes netCDF can hold, and other programs can place."""
    dataset, placement = place(dataset)
    dataset = dataset.copy()
    for name, variable in dataset.variables.items():
        prepare_variable(variable, placement.get(name, {}))
    dataset.encoding = {}
    dataset.attrs = storable(dataset.attrs) | {_FORMAT: FORMAT, _KIND: kind, _RELEASE: texwidgets.__version__}
    return dataset


def _from_file(stored: xr.Dataset) -> xr.Dataset:
    """Undo `_for_file`."""
    dataset = xr.decode_cf(stored).load().drop_encoding()
    for variable in dataset.variables.values():
        restore_variable(variable)
    dataset.attrs = restored(dataset.attrs)
    return unplace(dataset)
