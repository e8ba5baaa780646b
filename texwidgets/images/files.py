"""Open an image file, whatever its format, or a DICOM series."""

import importlib
import os
import re
import reprlib
import stat
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import xarray as xr

from ..checks import check_integer, refuse
from .formats.common import Step, Stored, Unreadable, named
from .identify import FORMATS, SUFFIXES, find_format, has_sidecar, why_unknown

__all__ = ["SUFFIXES", "is_one_series", "local_path", "read_image", "read_stored"]

Paths: TypeAlias = "str | os.PathLike[str] | Sequence[str | os.PathLike[str]]"

_GDAL_DRIVERS = {"PNG": "PNG", "JPEG": "JPEG", "BMP": "BMP", "GIF": "GIF"}
_ROUNDING = 1e-3  # how far from whole a label may be after a file's slope and intercept


def read_image(path: Paths, *, page: int | None = None, raw: bool = False) -> xr.DataArray:
    """Read an image at its own depth, the right way up, with brighter always higher, and where it lies.

    Nothing but pixels, geometry and the names of bands and classes is taken from a file, so no patient detail
    reaches a result. Nothing is fetched from another host.

    Parameters
    ----------
    path : path or list of paths
        A PNG, JPEG, JPEG 2000, GIF, TIFF (GeoTIFF, OME, ImageJ, LSM, SEM), BMP, WebP, PGM or .npy file or,
        with the ``medical`` extra, DICOM, NIfTI, NRRD or MetaImage; or the folder or the files of one DICOM
        series. The content decides the format, not the suffix. At most 2**32 values are read.
    page : int, optional
        Which one to read, from 0: of a TIFF file's pages, of the images (wells, say) in an OME file that has
        several, or of the series in a DICOM folder.
    raw : bool, default False
        Give the stored values: not turned, inverted, rescaled, cropped or looked up in a palette. Missing
        values then stay as they are stored, and the attribute ``nodata`` names their marker.

    Returns
    -------
    xarray.DataArray
        Dims ``(y, x)``, with ``z`` for depth, ``time``, ``series`` for wells, ``channel`` for colour and
        ``band`` for any other channels. The coordinates are the positions of the pixels' centres, with their
        ``units``; a map has its CRS where rioxarray finds it, and a scan its ``orientation``. What GDAL calls
        nodata, and DICOM's padding, is NaN. The attribute ``processing`` says what was done, if anything.

    Raises
    ------
    ValueError
        If the file is damaged, or of a kind that is not read. The message names it and says which.

    See Also
    --------
    write_image : Writes a result back, placed as its image was.
    read_folder : Reads a training set.
    resample : Changes the pixel size.

    Examples
    --------
    >>> import tempfile, pathlib, PIL.Image
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "ramp.png")
    ...     PIL.Image.fromarray(np.array([[0, 300, 65535]], "uint16")).save(path)
    ...     image = read_image(path)
    >>> image.dims, image.values.tolist()
    (('y', 'x'), [[0, 300, 65535]])
    """
    if not isinstance(raw, bool | np.bool_):
        raise refuse("raw", raw, "give True or False")
    image, steps = _open(path, page)
    return _finished(image, None if raw else steps)


def read_stored(path: Paths) -> xr.DataArray:
    """Read a mask or a label image: its stored numbers, but upright and with its invalid pixels."""
    image, steps = _open(path, None)
    image = _finished(image, [step for step in steps if not step.recolours])
    if "rescaled" in image.attrs.get("processing", ""):
        whole = np.rint(image.values)
        image.values = np.where(np.abs(image.values - whole) < _ROUNDING, whole, image.values)
    return image


def is_one_series(paths: Sequence[Any]) -> bool:
    """Tell whether files are the slices of one DICOM series, each at a place of its own."""
    files = [local_path(path) for path in paths]
    if not all(file.is_file() and find_format(file) == "DICOM" for file in files):
        return False
    from .formats import dicom, dicom_stack

    headers = []
    for file in files:
        with named(file, "DICOM"):
            headers.append(dicom.load(file, pixels=False))
        if not dicom.is_image(headers[-1]) or _series(headers[-1]) != _series(headers[0]):
            return False
    try:
        positions = dicom_stack.locate([frame for header in headers for frame in dicom.frames_of(header)])
    except Unreadable:
        return False
    return positions is not None and len(np.unique(positions, axis=0)) > 1


def local_path(path: Any, name: str = "path") -> Path:
    """Return a path on this computer. Libraries would take a URL, or one of GDAL's own, for a path too."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"{name} is {reprlib.repr(path)}: give the path of an image file.")
    if address := re.match(r"[A-Za-z][\w+.-]+:(?=//)|/vsi\w+(?=[/?])", os.fspath(path)):
        raise ValueError(
            f"{name} starts with {address[0]!r}, so it is a URL or a virtual file, not a path. Only local "
            "files are opened: download it first."
        )
    return Path(path).expanduser()


def _open(path: Any, page: int | None) -> Stored:
    if isinstance(path, list | tuple):
        return _open_series([local_path(item) for item in path], f"The list of {len(path)} files", page)
    path = local_path(path)
    mode = path.stat().st_mode
    if stat.S_ISDIR(mode):
        return _open_series(_dicom_files(path), f"'{path}'", page)
    if not stat.S_ISREG(mode):
        raise ValueError(f"'{path}' is a device or a pipe: give an image file.")
    kind = find_format(path)
    if kind is None:
        raise ValueError(f"'{path}' {why_unknown(path)}")
    if page is not None and kind != "TIFF":
        raise refuse("page", page, f"only TIFF files and DICOM folders have pages, and '{path}' is {kind}")
    with named(path, kind):
        file = path.absolute()  # so that no library takes the start of its name for a protocol
        if kind == "TIFF":
            return _function(FORMATS[kind].reader)(file, page, placed=has_sidecar(path))
        if kind in _GDAL_DRIVERS and has_sidecar(path):
            return _function("gdal.read_raster")(file, _GDAL_DRIVERS[kind])
        return _function(FORMATS[kind].reader)(file)


def _dicom_files(folder: Path) -> list[Path]:
    """Return the DICOM files in a folder or, as an archive exports them, at the end of a chain of folders."""
    inner = folder
    while True:
        entries = [entry for entry in sorted(inner.iterdir()) if not entry.name.startswith(".")]
        if files := list(filter(_is_dicom, entries)):
            return files
        below = [entry for entry in entries if entry.is_dir() and not entry.is_symlink()]
        if len(below) != 1:
            raise IsADirectoryError(
                f"'{folder}' is a folder with no DICOM file in it: give one image file or the folder of one "
                "series, or use read_folder."
            )
        inner = below[0]


def _is_dicom(path: Path) -> bool:
    if not path.is_file() or path.name.upper() == "DICOMDIR":  # which only lists the others
        return False
    return path.name.lower().endswith(FORMATS["DICOM"].suffixes) or find_format(path) == "DICOM"


def _open_series(files: list[Path], name: str, page: int | None) -> Stored:
    from .formats import dicom

    found: dict[Any, dict[Any, Any]] = {}
    for file in files:
        kind = find_format(file)
        if kind is None:
            raise ValueError(f"'{file}' {why_unknown(file)}")
        if kind != "DICOM":
            raise ValueError(
                f"'{file}' is {kind}, and only the slices of one DICOM series make a volume: read each file "
                "on its own."
            )
        with named(file, kind):
            dataset = dicom.load(file)
            if dicom.is_image(dataset):  # a second copy of a file replaces the first
                identity = (
                    dataset.get("SOPInstanceUID") or file,
                    str(dataset.get("ImagePositionPatient", file)),
                )
                found.setdefault(_series(dataset), {})[identity] = dataset
    series = sorted((list(group.values()) for group in found.values()), key=lambda group: _series(group[0]))
    if not series:
        raise ValueError(f"{name} holds no DICOM image.")
    if page is None and len(series) > 1:
        raise ValueError(
            f"{name} holds {len(series)} DICOM series, of {reprlib.repr([len(s) for s in series])} files: "
            "give the files of one, or pick one with read_image(..., page=0)."
        )
    chosen = series[check_integer("page", page or 0, 0, len(series) - 1)]
    with named(name, "DICOM"):
        return dicom.join(chosen)


def _series(dataset: Any) -> tuple[int, str]:
    return int(dataset.get("SeriesNumber") or 0), str(dataset.get("SeriesInstanceUID", ""))


def _function(name: str) -> Any:
    module, function = name.split(".")
    return getattr(importlib.import_module(f"{__package__}.formats.{module}"), function)


def _finished(image: xr.DataArray, steps: Sequence[Step] | None) -> xr.DataArray:
    """Apply the steps, and record them. Without any, not even an empty list, the image stays as stored."""
    if not (image.dtype.isnative and image.values.flags.writeable):
        image.values = image.values.astype(image.dtype.newbyteorder("="))
    if steps is None:
        return image
    for step in steps:
        image = step.apply(image)
    if steps:
        image.attrs["processing"] = "; ".join(step.text for step in steps)
    # A marker would outlive arithmetic, and then mark other pixels.
    if image.attrs.pop("nodata", None) is not None and image.dtype.kind == "f":
        image.attrs["nodata"] = np.nan
    return image
