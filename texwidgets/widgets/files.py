"""Files that explorers write: uploads, figures and results. None replaces an existing file unasked."""

import itertools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from .canvas import STATIC

UPLOADS = Path("uploads")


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


class Upload(anywidget.AnyWidget):
    """A button that copies a file into the folder `uploads`, so that generated code can read it again."""

    _esm = (STATIC / "upload.js").read_text(encoding="utf-8")

    limit = traitlets.Int(500_000_000, help="The largest file, in bytes.").tag(sync=True)

    def __init__(self, done: Callable[[Path], None], failed: Callable[[Exception], None]) -> None:
        super().__init__()
        self._done, self._failed = done, failed
        self._pieces: list[bytes] = []
        self.on_msg(self._receive)

    def _receive(self, _widget: Any, message: dict[str, Any], buffers: list[memoryview]) -> None:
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
