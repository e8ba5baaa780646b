"""Read a folder with a sub-folder for each class."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import xarray as xr

from ..compute.threads import run_parallel
from .files import SUFFIXES, is_image_file, read_image


def read_folder(path: str | os.PathLike[str]) -> tuple[list[xr.DataArray], np.ndarray]:
    """Read a training set: each sub-folder is a class, and holds its images at any depth.

    Hidden files and folders (``.DS_Store``, ``.ipynb_checkpoints``), ``__MACOSX``, and files that are not
    images (``Thumbs.db``, notes) are passed over. A damaged image, or a class with no image, is an error.

    Returns
    -------
    images, labels
        The images in order of class and file name, and for each the name of its class's folder.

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
    root = Path(path).expanduser()
    classes = {folder.name: list(_image_files(folder)) for folder in _entries(root) if folder.is_dir()}
    if not classes:
        raise ValueError(f"'{root}' has no sub-folder: put each class's images in a folder named after it.")
    for name, files in classes.items():
        if not files:
            raise ValueError(
                f"'{root / name}' holds no image ({' '.join(SUFFIXES)}): add some, or move the folder away."
            )
    paths = [file for files in classes.values() for file in files]
    labels = np.array([name for name, files in classes.items() for _ in files])
    return run_parallel(read_image, paths, label="Reading images"), labels


def _entries(folder: Path) -> list[Path]:
    return sorted(p for p in folder.iterdir() if not p.name.startswith((".", "__MACOSX", "__pycache__")))


def _image_files(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    if folder.resolve() in above:  # a link back up
        return
    for entry in _entries(folder):
        if entry.is_dir():
            yield from _image_files(entry, (*above, folder.resolve()))
        elif is_image_file(entry):
            yield entry
