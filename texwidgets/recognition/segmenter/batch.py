"""Apply a segmenter to many files: a label image for each, and one table of shares."""

import collections
import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ...checks import check_choice
from ...compute import progress
from ...images.files import local_path, read_image
from ...images.folders import image_files
from ...images.writing import WRITE_SUFFIXES, write_image
from .results import INVALID, NONE, label_counts, renumbered

NO_CLASS = "none of these"
COLUMNS = ("pixels", "labels", "error")
"""The columns that follow the shares."""

VOLUME_SUFFIXES = (".nii.gz", ".nii", ".nrrd")
"""A file of these kinds gets labels of its own kind, for its own viewer. Any other gets a TIFF."""


def segment_files(
    segment: Callable[[xr.DataArray], xr.Dataset],
    classes: list[str],
    files: Any,
    output: str | os.PathLike[str] | None,
    suffix: str | None,
    overwrite: bool,
) -> pd.DataFrame:
    """Do the work of `TextureSegmenter.segment_files`. `classes` ends in `NO_CLASS` if that can occur."""
    suffix = check_choice("suffix", suffix, (None, *WRITE_SUFFIXES))
    folder = None if output is None else local_path(output)
    sources = _sources(files, folder)
    targets = {} if folder is None else _targets(sources, folder, suffix, overwrite)
    shares = [f"{name} (class)" if name in COLUMNS else name for name in classes]
    rows = []
    with progress.progress("Segmenting files", len(sources)) as report:
        for name, path in sources.items():
            try:
                with progress.listen(lambda *_: None):  # one bar for the whole job
                    counts = _one_file(segment, path, targets.get(name))
            except Exception as error:  # noqa: BLE001  (whatever one file does, the others are kept)
                rows.append({"pixels": 0, "labels": "", "error": str(error) or type(error).__name__})
            else:
                found = dict(zip(shares, counts / counts.sum(), strict=False))
                rows.append(
                    found | {"pixels": counts.sum(), "labels": str(targets.get(name, "")), "error": ""}
                )
            report(len(rows))
    table = pd.DataFrame(rows, pd.Index(list(sources), name="file"), [*shares, *COLUMNS])
    failed = table["error"][table["error"] != ""]
    if len(failed):
        warnings.warn(
            f"{len(failed)} of {len(table)} files were not segmented; the column 'error' says why. The first "
            f"is '{failed.index[0]}': {failed.iloc[0]}",
            stacklevel=3,
        )
    return table


def _one_file(segment: Callable[[xr.DataArray], xr.Dataset], path: Path, target: Path | None) -> np.ndarray:
    """Return the number of pixels in each class, and then in none."""
    result = segment(read_image(path))
    if target is not None:
        target.parent.mkdir(parents=True, exist_ok=True)
        write_image(renumbered(result), target)
    counts = label_counts(result["label"].values, result.sizes["sample"])
    return np.append(counts[-INVALID:], counts[NONE - INVALID])


def _sources(files: Any, output: Path | None) -> dict[str, Path]:
    """Return each file under its path from the folder that holds them all. Earlier labels are left out."""
    if isinstance(files, str | os.PathLike) and local_path(files).is_dir():
        root = local_path(files).absolute()
        if output is not None and output.resolve() == root.resolve():
            raise ValueError(f"output is the images' own folder, '{root}': give the labels one of their own.")
        paths = image_files(root)
        if output is not None and output.resolve().is_relative_to(root.resolve()):
            paths = [path for path in paths if output.resolve() not in path.resolve().parents]
    else:
        listed = [files] if isinstance(files, str | os.PathLike) else list(files)
        if not all(isinstance(item, str | os.PathLike) for item in listed):
            raise TypeError("files must be a folder or a list of paths. For an array, call segment.")
        paths = [Path(os.path.abspath(local_path(item))) for item in listed]
        if isinstance(files, str | os.PathLike) and not paths[0].exists():
            raise FileNotFoundError(f"There is no folder or file '{files}'.")
        root = Path(os.path.commonpath([path.parent for path in paths] or [Path()]))
    if not paths:
        raise ValueError(
            f"There is no image in {files!r}: give a folder of images, or a list of their paths."
        )
    return {path.relative_to(root).as_posix(): path for path in paths}


def _targets(sources: dict[str, Path], folder: Path, suffix: str | None, overwrite: bool) -> dict[str, Path]:
    """Name each file's label image, and refuse to replace anything unless asked."""
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError(f"output is the file '{folder}': give a folder, which is made if need be.")
    stems = {name: Path(name.removesuffix(".gz")).with_suffix("").as_posix() for name in sources}
    uses = collections.Counter(stem.lower() for stem in stems.values())
    targets = {}
    for name, stem in stems.items():
        own_kind = next((kind for kind in VOLUME_SUFFIXES if name.lower().endswith(kind)), ".tif")
        targets[name] = folder / f"{stem if uses[stem.lower()] == 1 else name}_labels{suffix or own_kind}"
    inputs = {path.resolve() for path in sources.values()}
    for target in targets.values():
        if target.resolve() in inputs:
            raise FileExistsError(f"'{target}' is one of the images: give the labels a folder of their own.")
        if target.exists() and not overwrite:
            raise FileExistsError(f"'{target}' exists: give another output folder, or overwrite=True.")
    return targets
