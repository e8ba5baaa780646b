"""NRRD and MetaImage, through SimpleITK. Only pixels and geometry are taken: nothing about the patient."""

import math
import re
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from ..geometry import orientation_of
from ..units import standard_unit
from ..world import world_affine, world_coords
from . import notes
from .common import (
    DEFLATE_RATIO,
    Layers,
    Stored,
    Unreadable,
    check_beside,
    check_room,
    check_size,
    import_extra,
)

MAX_HEADER = 2**22
"""Bytes. Even a header that lists thousands of files is far shorter."""


def read_nrrd(path: Path) -> Stored:
    header = _header(path, rb"\r?\n\r?\n|\r\r")
    detached = _check_data_files(header, r"(?:^|\n)data ?file: ")
    unit = re.search(r'^(?:space )?units: *(?:"" *)?"([^"]+)"', header, re.MULTILINE | re.IGNORECASE)
    placed = re.search(r"^(space directions|spacings):", header, re.MULTILINE | re.IGNORECASE)
    return _read(path, "NrrdImageIO", detached, standard_unit(unit[1] if unit else "mm") if placed else None)


def read_metaimage(path: Path) -> Stored:
    header = _header(path, rb"(?<=ElementDataFile)[ \t]*=[ \t]*(?:LOCAL|Local|local)[ \t]*\r?\n")
    detached = _check_data_files(header, r"ElementDataFile\s*[=:]")
    placed = re.search(r"^\s*(ElementSpacing|ElementSize|Offset|Origin|Position)\b", header, re.MULTILINE)
    return _read(path, "MetaImageIO", detached, "mm" if placed else None)


def write_nrrd(layers: Layers, draft: Path) -> None:
    itk = import_extra("SimpleITK", "NRRD")
    source, count = layers.source, len(layers.values)
    ndim = 3 if len(layers.dims) == 3 or orientation_of(source.coords) is not None else 2
    values = np.moveaxis(np.asarray(layers.values), 0, -1)
    values = values if ndim == 3 else values[0]
    image = itk.GetImageFromArray(values if count > 1 else values[..., 0], isVector=count > 1)
    affine = world_affine(source, layers.dims, "mm")
    spacing = np.linalg.norm(affine[:ndim, :ndim], axis=0)
    image.SetSpacing(spacing.tolist())
    image.SetDirection((affine[:ndim, :ndim] / spacing).ravel().tolist())
    image.SetOrigin(affine[:ndim, 3].tolist())
    unplaced = layers.axes[-1].step is None
    image.SetMetaData(notes.KEY, notes.to_text(layers, with_grid=unplaced))
    try:
        itk.WriteImage(image, str(draft), useCompression=True, compressionLevel=1, imageIO="NrrdImageIO")
        itk.ReadImage(str(draft), imageIO="NrrdImageIO")  # a disk that fills as it closes goes unreported
    except RuntimeError as error:
        raise OSError("the file came out incomplete") from error


def _header(path: Path, end: bytes) -> str:
    """Return the text before `end`, or all of a header whose pixels are in other files."""
    with path.open("rb") as file:
        start = b""
        while len(start) <= MAX_HEADER:
            more = file.read(max(len(start), 4096))
            start += more
            if (found := re.search(end, start)) or not more:
                return b"\n".join(start[: found.start() if found else None].splitlines()).decode("latin-1")
    raise ValueError("its header does not end")


def _check_data_files(header: str, field: str) -> bool:
    """Tell whether the pixels are in other files, which must be beside this one. A list ends the header."""
    found = re.search(field, header, re.IGNORECASE)
    for match in re.finditer(field + r"\s*([^\r\n]*)", header, re.IGNORECASE):
        is_list = match[1].upper().startswith("LIST")
        for name in header[match.end() :].splitlines() if is_list else [match[1]]:
            check_beside(name)
    return found is not None


def _read(path: Path, driver: str, detached: bool, unit: str | None) -> Stored:
    itk = import_extra("SimpleITK", "NRRD and MetaImage")
    reader = itk.ImageFileReader()
    reader.SetImageIO(driver)
    reader.SetFileName(str(path))
    try:
        reader.ReadImageInformation()
        shape, count = reader.GetSize()[::-1], reader.GetNumberOfComponents()
        check_size((*shape, count))
        if not detached:
            check_room(path, math.prod(shape) * count, DEFLATE_RATIO)
        volume = reader.Execute()
    except RuntimeError as error:  # whose text starts with a place in ITK's source
        lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith("Reason")]
        raise ValueError(lines[-1].rpartition("): ")[2].rpartition("] ")[2]) from error
    values = itk.GetArrayFromImage(volume)
    if not 2 <= len(shape) <= 4 or values.dtype.kind == "c":
        raise Unreadable(f"holds {values.dtype} values of shape {shape}, which are no real image or volume.")
    dims = ["time", "z", "y", "x"][-len(shape) :] + ["band"] * (values.ndim > len(shape))
    if "z" in dims and values.shape[dims.index("z")] == 1:
        values = values.squeeze(dims.index("z"))
        dims.remove("z")
    in_space = [size for dim, size in zip(dims, values.shape, strict=True) if dim in ("z", "y", "x")]
    coords = {} if unit is None else world_coords(_affine(volume), in_space, unit)
    if len(shape) == 2 and coords:
        del coords["z"]  # a plane that lies on no slice in particular
    text = volume.GetMetaData(notes.KEY) if volume.HasMetaDataKey(notes.KEY) else None
    return notes.restore(Stored(xr.DataArray(values, coords, dims)), text)


def _affine(volume: Any) -> np.ndarray:
    ndim, affine = volume.GetDimension(), np.eye(4)
    n = min(ndim, 3)
    affine[:n, :n] = (np.reshape(volume.GetDirection(), (ndim, ndim)) * volume.GetSpacing())[:n, :n]
    affine[:n, 3] = volume.GetOrigin()[:n]
    return affine
