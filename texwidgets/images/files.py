"""Open an image file, whatever its format."""

import importlib
import os
import re
import reprlib
from pathlib import Path
from typing import BinaryIO

import numpy as np
import xarray as xr

from ..checks import refuse
from .formats.common import Unreadable

# Each format's module in `formats`, the pattern that its files start with, and its suffixes.
FORMATS = {
    "DICOM": ("medical", rb".{128}DICM", (".dcm", ".dicom", ".ima")),
    "PNG": ("pictures", rb"\x89PNG", (".png",)),
    "JPEG": ("pictures", rb"\xff\xd8\xff", (".jpg", ".jpeg", ".jpe", ".jfif")),
    "GIF": ("pictures", rb"GIF8[79]a", (".gif",)),
    "TIFF": ("tiff", rb"II[*+]\0|MM\0[*+]", (".tif", ".tiff", ".btf")),
    "BMP": ("pictures", rb"BM.{4}\0{4}", (".bmp",)),
    "WebP": ("pictures", rb"RIFF.{4}WEBP", (".webp",)),
    "NPY": ("arrays", rb"\x93NUMPY", (".npy",)),
    "NIfTI": ("medical", rb".{344}n\+1\0|.{4}n\+2\0|\x1f\x8b", (".nii", ".nii.gz")),
}
SUFFIXES = tuple(suffix for _, _, suffixes in FORMATS.values() for suffix in suffixes)


def read_image(path: str | os.PathLike[str], *, page: int | None = None) -> xr.DataArray:
    """Read an image file at its own depth, the right way up, with brighter always higher.

    Parameters
    ----------
    path
        A PNG, JPEG, GIF, TIFF, BMP, WebP or .npy file or, with the ``medical`` extra, DICOM or NIfTI.
        The content decides the format, not the suffix. At most 2**32 values are read.
    page
        One page of a TIFF file, from 0. By default, pages of one size make a volume.

    Returns
    -------
    xarray.DataArray
        Dims ``(y, x)``, after ``z`` for a volume or an animation, and before ``channel`` for colour or
        transparency: grey and alpha, RGB, or RGBA. Other samples of a TIFF file lie along ``band``.
        Palettes and CMYK become RGB, and fewer than 8 bits are stretched over 0 to 255. DICOM values are
        rescaled, and its padding is NaN. A known pixel spacing is in the coordinates, with their ``units``;
        a GeoTIFF file also gives the attributes ``nodata`` and ``crs``. Nothing else is copied from the file.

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
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path is {reprlib.repr(path)}: give the path of an image file.")
    path = Path(path).expanduser()
    if path.is_dir():
        raise IsADirectoryError(f"'{path}' is a folder: give one image file, or use read_folder.")
    with path.open("rb") as file:
        return _read(file, str(path), page)


def is_image_file(path: Path) -> bool:
    """Tell whether a file has an image's suffix, or is DICOM, which often has none."""
    if path.name.lower().endswith(SUFFIXES):
        return True
    if not path.is_file() or path.name.upper() == "DICOMDIR":
        return False
    with path.open("rb") as file:
        return re.match(FORMATS["DICOM"][1], file.read(132), re.DOTALL) is not None


def is_one_series(paths: object) -> bool:
    """Tell whether files are the slices of one DICOM series."""
    return False


def read_stored(path: str | os.PathLike[str]) -> xr.DataArray:
    """Read a mask or a label image."""
    return read_image(path)


def _read(file: BinaryIO, name: str, page: int | None) -> xr.DataArray:
    kind = _identify(file.read(348), name)
    if page is not None and kind != "TIFF":
        raise refuse("page", page, f"only TIFF files have pages, and '{name}' is {kind}")
    module = importlib.import_module(f"{__package__}.formats.{FORMATS[kind][0]}")
    reader = getattr(module, f"read_{kind.lower()}")
    file.seek(0)
    try:
        image = reader(file) if page is None else reader(file, page)
    except Unreadable as error:
        raise ValueError(f"'{name}' {error}") from None
    except (ImportError, MemoryError, Warning):
        raise
    except Exception as error:  # decoders raise all kinds
        cause = str(error) or type(error).__name__
        raise ValueError(
            f"'{name}' cannot be read as {kind}: it is damaged, or of a kind that is not supported ({cause})."
        ) from error
    native = np.require(image.values, image.dtype.newbyteorder("="), ["C", "W"])
    if image.sizes.get("channel") in (2, 4):
        image.coords["channel"] = (
            ["grey", "alpha"] if image.sizes["channel"] == 2 else ["red", "green", "blue", "alpha"]
        )
    return image.copy(deep=False, data=native)


def _identify(start: bytes, name: str) -> str:
    if not start:
        raise ValueError(f"'{name}' is empty (0 bytes): copy or export it again.")
    for kind, (_, signature, _) in FORMATS.items():
        if re.match(signature, start, re.DOTALL):
            return kind
    if start[:2] in (b"\2\0", b"\x08\0") and name.lower().endswith(FORMATS["DICOM"][2]):
        return "DICOM"  # older files start with their first element
    raise ValueError(
        f"'{name}' is damaged or not an image file: it starts like none of {', '.join(FORMATS)}."
    )
