"""Files that explorers write: uploads, figures and results. None replaces an existing file unasked."""

import hashlib
import itertools
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anywidget
import numpy as np
import traitlets
import xarray as xr

from .canvas import STATIC

UPLOADS = Path("uploads")
PATHS = (str, os.PathLike)


def free_path(name: str, folder: Path = Path()) -> Path:
    """Return `folder / name`, numbered if that is taken: map.nc, map-2.nc, map-3.nc."""
    stem, dot, suffixes = name.partition(".")
    names = itertools.chain([name], (f"{stem}-{n}{dot}{suffixes}" for n in itertools.count(2)))
    return next(folder / name for name in names if not (folder / name).exists())


def writable(path: str | Path, overwrite: bool) -> Path:
    """Refuse a path that is taken, unless it may be overwritten."""
    path = Path(path).expanduser()
    if path.exists() and not overwrite:
        raise FileExistsError(f"'{path}' exists: choose another name, or pass overwrite=True.")
    return path


def keep(array: Any) -> Path:
    """Write an array where generated code can read it. Its content names the file, so there is one copy."""
    from ..storage import save

    labelled = isinstance(array, xr.DataArray | xr.Dataset)
    suffix = ".nc" if labelled else ".npz" if np.ma.isMaskedArray(array) else ".npy"
    UPLOADS.mkdir(exist_ok=True)
    draft = free_path(f"draft-{os.getpid()}{suffix}", UPLOADS)
    try:
        if labelled:
            save(array, draft)
        elif np.ma.isMaskedArray(array):
            np.savez(draft, data=array.data, mask=np.ma.getmaskarray(array))
        else:
            np.save(draft, array, allow_pickle=False)
        with draft.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()[:12]
        return draft.replace(UPLOADS / f"array-{digest}{suffix}")
    finally:
        draft.unlink(missing_ok=True)


class Opener(anywidget.AnyWidget):
    """A box for a path, and a button that copies a file into `uploads`, where generated code can read it.

    A stock text box reports only a changed text, but Enter must read the same path again.
    """

    _esm = (STATIC / "opener.js").read_text(encoding="utf-8")

    path = traitlets.Unicode(help="What the box shows.").tag(sync=True)
    placeholder = traitlets.Unicode().tag(sync=True)
    limit = traitlets.Int(500_000_000, help="The largest upload, in bytes.").tag(sync=True)

    def __init__(
        self, done: Callable[[Any], None], failed: Callable[[Exception], None], **traits: Any
    ) -> None:
        super().__init__(**traits)
        self._done, self._failed = done, failed
        self._pieces: list[bytes] = []
        self.on_msg(self._receive)

    def enter(self, text: str) -> None:
        """Open a typed path. File managers copy one with quotes around it."""
        if text.strip():
            self.path = text
            self._done(text.strip().strip("\"'"))

    def _receive(self, _widget: Any, message: dict[str, Any], buffers: list[memoryview]) -> None:
        if "typed" in message:
            self.enter(message["typed"])
            return
        try:
            self._add(message["name"], message["size"], message["start"], b"".join(buffers))
        except (OSError, ValueError) as error:
            self._pieces = []
            self.send({"next": None})
            self._failed(error)

    def _add(self, name: str, size: int, start: int, piece: bytes) -> None:
        if size > self.limit:
            raise ValueError(
                f"'{name}' has {size / 1e6:,.0f} MB, and uploads may have {self.limit / 1e6:,.0f} MB: "
                "copy it with JupyterLab's file browser, and type its path."
            )
        self._pieces = [*self._pieces, piece] if start else [piece]
        if start + len(piece) < size:
            self.send({"next": start + len(piece)})
            return
        UPLOADS.mkdir(exist_ok=True)
        path = free_path(re.sub(r'[\\/:*?"<>|\0]', "_", name).lstrip(".") or "image", UPLOADS)
        with path.open("xb") as file:
            file.writelines(self._pieces)
        self._pieces = []
        self.send({"next": None})
        self._done(path)
