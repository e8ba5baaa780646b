"""Write an image or a result as a file that the field's own programs open, in its place."""

import importlib
import itertools
import os
from collections.abc import Hashable
from typing import Any

import numpy as np
import xarray as xr

from ..atomic import atomic_write
from ..checks import refuse
from .axes import BAND_DIMS, CHANNEL_DIMS, bare_channel_axis, named, sort_dims
from .files import local_path
from .formats.common import Layers
from .geometry import crs_of
from .pixels import AXES
from .unpack import has_alpha, native, nodata_values
from .world import plane_dims, with_axes

_WRITERS = {
    ".tif": "microscopy.write_ome_tiff",
    ".tiff": "microscopy.write_ome_tiff",
    ".nii": "nifti.write_nifti",
    ".nii.gz": "nifti.write_nifti",
    ".nrrd": "itk.write_nrrd",
    ".png": "pictures.write_png",
}
WRITE_SUFFIXES = tuple(_WRITERS)
"""The suffixes that `write_image` takes."""

_RESULT_DIMS = {"class", "sample", "label", "direction", "distance", "angle", "offset", "variable"}
_STALE = (".aux.xml", ".ovr", ".msk")  # what GDAL keeps beside a file, and believes over the file


def write_image(array: Any, path: str | os.PathLike[str], *, channel_axis: int | None = None) -> None:
    """Write an image or a result for QGIS, Fiji, 3D Slicer and their like, placed as its source was.

    Values are written as they are, never rescaled. With them go their place, which pixels are invalid, and
    the names of bands and classes; nothing else does. The file appears whole or not at all, so after a
    failure any earlier one is as it was.

    Parameters
    ----------
    array : DataArray, Dataset or array
        An image, a volume, a label image, or a stack of bands such as ``(feature, y, x)``. Of a Dataset, each
        variable that is an image becomes a named band. A Dask-backed map goes to GeoTIFF chunk by chunk.
    path : path
        The file to write or replace. Its suffix decides the format:

        - ``.tif``, ``.tiff``: GeoTIFF if the image lies on a map, and otherwise OME-TIFF.
        - ``.nii``, ``.nii.gz``, ``.nrrd``: NIfTI and NRRD, which need the ``medical`` extra.
        - ``.png``: one picture of whole numbers from 0 to 65535. A map's place goes in ``.png.aux.xml``.
    channel_axis : int, optional
        The axis that holds bands, if the dims do not say.

    See Also
    --------
    read_image : Reads the file back.
    save : Keeps any result or model with all its settings, as netCDF.

    Examples
    --------
    >>> import tempfile
    >>> from pathlib import Path
    >>> from texwidgets import read_image
    >>> bands = xr.DataArray(np.ones((2, 4, 5)), {"feature": ["contrast", "entropy"]}, ("feature", "y", "x"))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_image(bands, Path(folder, "bands.tif"))
    ...     read_image(Path(folder, "bands.tif")).band.values.tolist()
    ['contrast', 'entropy']
    """
    target = local_path(path)
    suffix = next((suffix for suffix in _WRITERS if target.name.lower().endswith(suffix)), None)
    if suffix is None:
        raise refuse("path", target.name, f"end it in {', '.join(_WRITERS)}; tw.save writes netCDF")
    layers = _of_dataset(array) if isinstance(array, xr.Dataset) else _of_array(array, channel_axis)
    on_map = _lies_on_map(layers.source)
    writer = "gdal.write_geotiff" if on_map and suffix.startswith(".tif") else _WRITERS[suffix]
    if writer == "gdal.write_geotiff" and len(layers.dims) == 3:
        layers = _slices_as_bands(layers)
    module, function = writer.split(".")
    write = getattr(importlib.import_module(f"{__package__}.formats.{module}"), function)
    with atomic_write(target) as draft:
        try:
            write(layers, draft)
        except OSError as error:
            if error.errno:
                raise
            raise OSError(f"Nothing was written to '{target}': {error}. Is the disk full?") from error
    for stale in _STALE:
        target.with_name(target.name + stale).unlink(missing_ok=True)
    if on_map and suffix == ".png":
        from .formats.gdal import placing_text

        with atomic_write(target.with_name(f"{target.name}.aux.xml")) as draft:
            draft.write_bytes(placing_text(layers.source))


def _lies_on_map(image: xr.DataArray) -> bool:
    has_transform = any("GeoTransform" in coordinate.attrs for coordinate in image.coords.values())
    return has_transform or bool(crs_of(image.coords, image.attrs))


def _of_array(array: Any, channel_axis: int | None) -> Layers:
    image = with_axes(array) if isinstance(array, xr.DataArray) else _labelled(array, channel_axis)
    extra = [dim for dim in image.dims if _holds_bands(image, dim)]
    if image.ndim - len(extra) < 2 or image.size == 0 or {"g1", "dx"} & set(image.dims):
        raise ValueError(f"array has dims {dict(image.sizes)}, so it is no image: keep it with tw.save.")
    dims, band_dim = sort_dims(image.isel(dict.fromkeys(extra, 0)), "array", None if extra else channel_axis)
    extra += [] if band_dim is None else [band_dim]
    values = native(image.transpose(*extra, *dims).data, "array")
    values = values.reshape(-1, *(1, *values.shape[len(extra) :])[-3:])

    notes: dict[str, Any] = {}
    labels = [image[dim].values.tolist() for dim in extra]
    names = [" ".join(map(str, parts)) for parts in itertools.product(*labels)]
    markers = sorted(nodata_values(image, "array"))
    invalid: Any = None
    if has_alpha(tuple(names)):
        invalid, values, names = values[-1:] == 0, values[:-1], names[:-1]
    if values.dtype.kind == "f" or invalid is not None or len(markers) > 1:
        values = _with_nan(values, markers, invalid)
    elif markers and np.iinfo(values.dtype).min <= markers[0] <= np.iinfo(values.dtype).max:
        notes["nodata"] = markers[0]
    if values.dtype.itemsize == 8 and values.dtype.kind != "f":
        values = _narrowed(values)

    is_colour = len(values) == 3 and len(extra) == 1 and bool(named(extra, CHANNEL_DIMS))
    is_colour = is_colour and (extra[0] not in image.coords or names == ["red", "green", "blue"])
    if any(dim in image.coords for dim in extra) and not is_colour:
        notes["band_names"] = names
    elif not extra and image.name is not None:
        notes["band_names"] = [str(image.name)]
    return Layers(values, image, dims, is_colour, notes | _classes(image))


def _of_dataset(dataset: xr.Dataset) -> Layers:
    """Return the variables that are images as bands: of floats with NaN, unless they all are of one kind."""
    images = {}
    for name, variable in dataset.data_vars.items():
        if sum(not _holds_bands(variable, dim) for dim in variable.dims) >= 2:
            images[str(name)] = _of_array(variable.assign_attrs(_place_attrs(dataset, variable)), None)
    if not images or len({layers.dims for layers in images.values()}) > 1:
        raise ValueError(
            f"array is a Dataset of {list(dataset.data_vars)}, which are not images on one grid: pick one "
            "variable, or keep it all with tw.save."
        )
    parts = list(images.values())
    if len(parts) == 1:
        return parts[0]
    names: list[str] = []
    notes: dict[str, Any] = {}
    for name, layers in images.items():
        own = layers.notes.get("band_names", range(len(layers.values)))
        names += [name] if layers.source.ndim == len(layers.dims) else [f"{name} {band}" for band in own]
        notes = layers.notes | notes
    arrays = [layers.values for layers in parts]
    if len({(layers.values.dtype, layers.notes.get("nodata")) for layers in parts}) > 1:
        notes.pop("nodata", None)
        arrays = [_with_nan(p.values, [p.notes["nodata"]] if "nodata" in p.notes else []) for p in parts]
    return Layers(
        np.concatenate(arrays), parts[0].source, parts[0].dims, False, notes | {"band_names": names}
    )


def _place_attrs(dataset: xr.Dataset, variable: xr.DataArray) -> dict[str, Any]:
    return {"crs": dataset.attrs["crs"]} if "crs" in dataset.attrs and "crs" not in variable.attrs else {}


def _labelled(array: Any, channel_axis: int | None) -> xr.DataArray:
    """Name the axes of a bare array, as every other function reads them."""
    values = native(array, "array")
    if np.ma.is_masked(array):
        values = _with_nan(values, [], np.ma.getmaskarray(array))
    axis = bare_channel_axis(values.shape, "array", channel_axis)
    in_space = values.ndim - (axis is not None)
    if in_space not in (2, 3):
        raise ValueError(f"array has shape {values.shape}: give an image, a colour image or a volume.")
    dims = list(AXES[-in_space:])
    if axis is not None:
        dims.insert(axis, "channel")
    return xr.DataArray(values, dims=dims)


def _holds_bands(image: xr.DataArray, dim: Hashable) -> bool:
    has_names = dim in image.coords and image[dim].dtype.kind in "OUS"
    return has_names or bool(named([dim], BAND_DIMS | CHANNEL_DIMS | _RESULT_DIMS))


def _with_nan(values: Any, markers: list[Any], invalid: Any = None) -> Any:
    for marker in markers:
        invalid = values == marker if invalid is None else invalid | (values == marker)
    known_valid = isinstance(invalid, np.ndarray) and not invalid.any()
    if known_valid and values.dtype.kind != "f":
        return values
    floats = values.astype(np.result_type(values.dtype, np.float32), copy=False)
    return floats if invalid is None else np.where(invalid, floats.dtype.type(np.nan), floats)


def _narrowed(values: Any) -> Any:
    """Return NumPy's default whole numbers in 32 bits, since few programs open 64."""

    def narrow(block: np.ndarray) -> np.ndarray:
        short = block.astype(np.int32)
        if not np.array_equal(short, block):
            raise ValueError("array has whole numbers beyond 32 bits: give it as floats, or renumber them.")
        return short

    return narrow(values) if isinstance(values, np.ndarray) else values.map_blocks(narrow, dtype=np.int32)


def _classes(image: xr.DataArray) -> dict[str, Any]:
    """Return a label image's numbers and their names, from CF's attributes or the exact names beside them."""
    numbers = np.ravel(image.attrs.get("flag_values", [])).tolist()
    exact = np.ravel(image.attrs.get("class_names", [])).tolist()
    for names in (exact, str(image.attrs.get("flag_meanings", "")).split()):
        if numbers and len(names) == len(numbers):
            return {"flag_values": numbers, "class_names": list(map(str, names))}
    return {}


def _slices_as_bands(layers: Layers) -> Layers:
    """A map has no depth: each date or level of each band becomes a band."""
    source = layers.source
    stack = next(dim for dim in layers.dims if dim not in plane_dims(source))
    bands = layers.notes.get("band_names", [""] * len(layers.values))
    names = [f"{band} {stack}={place}".strip() for band in bands for place in source[stack].values]
    return layers._replace(is_colour=False, notes=layers.notes | {"band_names": names})
