"""Find the images in a folder, and read a folder with a sub-folder for each class."""

import os
import reprlib
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import xarray as xr

from ..compute.threads import run_parallel
from .files import local_path, read_image
from .identify import CONTAINERS, HEADER, OTHER_IMAGES, SUFFIXES, find_format

_CLUTTER = (
    *("thumbs.db", "dicomdir", ".ovr", ".msk", ".aux", ".pyc", ".lnk"),
    *(".pdf", ".doc", ".docx", ".xls", ".xlsx", ".odt", ".ods", ".shp", ".shx", ".dbf"),
)
_HEADERS = (".mhd", ".nhdr", ".hdr")


def read_folder(path: str | os.PathLike[str]) -> tuple[list[xr.DataArray], np.ndarray]:
    """Read a training set: each sub-folder is a class, and holds its images at any depth.

    Each file is one image, known by its content. Hidden files and folders, ``__MACOSX``, text, documents and
    the files that belong to another (a world file, a header's data) are passed over. Any other file that is
    left out is named in a warning.

    Parameters
    ----------
    path : path
        The folder that holds the classes' folders.

    Returns
    -------
    images : list of xarray.DataArray
        The images, as `read_image` gives them, in order of class and file name.
    labels : numpy.ndarray of str
        For each, the name of its class's folder.

    Raises
    ------
    ValueError
        If an image is damaged or of a kind that is not read, or a class has none. The message names it.

    See Also
    --------
    read_image : Reads one file, or a folder of DICOM slices as one volume.
    TextureClassifier : Learns from what this returns.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     for name in ("wool", "cork"):
    ...         Path(folder, name).mkdir()
    ...         np.save(Path(folder, name, "first.npy"), np.eye(8))
    ...     images, labels = read_folder(folder)
    >>> labels.tolist(), images[0].shape
    (['cork', 'wool'], (8, 8))
    """
    paths, labels = list_classes(path)
    return run_parallel(read_image, paths, label="Reading images"), labels


def list_classes(path: str | os.PathLike[str]) -> tuple[list[Path], np.ndarray]:
    """Return the files that `read_folder` reads, in its order, and the class of each."""
    root = local_path(path)
    entries = _entries(root)
    classes = {folder.name: image_files(folder) for folder in entries if folder.is_dir()}
    if not classes:
        raise ValueError(f"'{root}' has no sub-folder: put each class's images in a folder named after it.")
    for name, files in classes.items():
        if not files:
            raise ValueError(f"'{root / name}' holds no image: add some, or move the folder away.")
    loose = [entry for entry in entries if not entry.is_dir() and _is_image(entry)]
    _warn(loose, root, "lie in no class's folder")
    paths = [file for files in classes.values() for file in files]
    return paths, np.array([name for name, files in classes.items() for _ in files])


def image_files(path: str | os.PathLike[str], *, deep: bool = True) -> list[Path]:
    """Return a folder's images in order, with those that `read_image` will refuse; warn of doubtful files."""
    root = local_path(path)
    files = _files(root) if deep else (entry for entry in _entries(root) if not entry.is_dir())
    verdicts = {file: _is_image(file) for file in files}
    _warn(
        [file for file, verdict in verdicts.items() if verdict is None], root, "are of no kind that is read"
    )
    return [file for file, verdict in verdicts.items() if verdict]


def _entries(folder: Path) -> list[Path]:
    return sorted(p for p in folder.iterdir() if not p.name.startswith((".", "__MACOSX", "__pycache__")))


def _files(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    if folder.resolve() in above:  # a link back up
        return
    for entry in _entries(folder):
        if entry.is_dir():
            yield from _files(entry, (*above, folder.resolve()))
        else:
            yield entry


def _is_image(path: Path) -> bool | None:
    """Tell whether a file is an image, read or not; None for a binary file that could be anything."""
    name = path.name.lower()
    if name.endswith(SUFFIXES):
        return True
    if name.endswith(_CLUTTER) or not path.is_file():
        return False
    if find_format(path):
        return True
    stem = Path(path.name.removesuffix(".gz")).stem
    headers = [path.with_name(stem + suffix) for suffix in _HEADERS]
    if any(header.is_file() and find_format(header) for header in headers):
        return False  # that header's pixels
    if path.suffix.lower() in OTHER_IMAGES:
        return None if name.endswith(CONTAINERS) else True
    with path.open("rb") as file:
        start = file.read(HEADER)
    is_text = start.startswith((b"\xff\xfe", b"\xfe\xff")) or not any(byte < 9 for byte in start)
    return False if is_text else None


def _warn(files: list[Path], root: Path, reason: str) -> None:
    if files:
        names = reprlib.Repr()
        names.maxstring = 200
        shown = names.repr([str(file.relative_to(root)) for file in files])
        warnings.warn(f"{len(files)} file(s) in '{root}' {reason}, and were left out: {shown}.", stacklevel=3)
