"""Where the class explorer's images come from: an example set, a folder, a dict, or one image in tiles."""

import itertools
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from .. import datasets
from ..compute.threads import run_parallel
from ..images.files import read_image
from ..images.folders import list_classes
from ..images.intake import as_pixels
from ..plots import parts
from ..plots.marks import Region
from . import code
from .examples import Example
from .files import PATHS
from .source import Names, Source
from .source_controls import Host

TILE = 96
SURFACES = ("grass", "gravel", "brick")
CORNERS = (0, 200, 400)
SETS = {
    "generated ensembles": Example(
        lambda: {kind: datasets.ensemble(kind, n=6, size=TILE) for kind in datasets.KINDS},
        f"{{kind: tw.datasets.ensemble(kind, n=6, size={TILE}) for kind in tw.datasets.KINDS}}",
    ),
    "the paper's sizes": Example(
        lambda: {kind: datasets.ensemble(kind) for kind in datasets.KINDS},
        "{kind: tw.datasets.ensemble(kind) for kind in tw.datasets.KINDS}",
    ),
    "tiles of photographs": Example(
        lambda: {
            n: [datasets.texture(n)[y : y + 96, x : x + 96] for y in CORNERS for x in CORNERS]
            for n in SURFACES
        },
        "{\n    name: [tw.datasets.texture(name)[y : y + 96, x : x + 96] "
        f"for y in {CORNERS} for x in {CORNERS}]\n    for name in {SURFACES}\n}}",
    ),
}


class Folder(dict[str, list[Any]]):
    """Each sub-folder's images, as `read_folder` gives them, with their paths within it as `files`."""

    def __init__(self, root: Path) -> None:
        super().__init__()
        self.files: dict[str, list[str]] = {}
        paths, labels = list_classes(root)
        images = run_parallel(read_image, paths, label="Reading images")
        for path, name, image in zip(paths, labels.tolist(), images, strict=True):
            self.setdefault(name, []).append(image)
            self.files.setdefault(name, []).append(Path(os.path.relpath(path, root / name)).as_posix())


class ClassSource(Source):
    """After `load`, `groups` holds each class's images, and `code` assigns them to `groups`."""

    def __init__(self, host: Host) -> None:
        hint = "or type the path of a folder with a sub-folder a class, or of an image to add as one"
        super().__init__(host, "Classes", Names("classes"), examples=SETS, placeholder=hint)

    def forget(self) -> None:
        super().forget()
        self.groups: Mapping[str, Any] = {}
        self._tiles: list[Region] = []

    def read(self, given: Any) -> Any:
        if isinstance(given, Mapping):
            return given
        if isinstance(given, PATHS) and Path(given).expanduser().is_dir():
            return Folder(Path(given).expanduser())
        return super().read(given)

    def select(self, z: int | None, mask: Any, band: int | None) -> None:
        self.groups, self._tiles = {}, []
        if isinstance(self.whole, Mapping):
            self.groups = self.whole
        else:
            super().select(z, mask, band)
            self._add_tiles()

    def code(self) -> list[str]:
        if self.given is None:
            return [f"groups = {SETS[self.example].code}"]
        if isinstance(self.given, Mapping):
            return [f"groups = {code.given(self.given)}"]
        if self._tiles:
            tiles = ["tiles = [", *(f"    {self.image(tile)}," for tile in self._tiles), "]"]
            own = f"{{{next(iter(self.groups))!r}: tiles}}"
            return [*super().code(), *tiles, f"groups = {own} | {SETS[self.default].code}"]
        return [
            f"images, labels = tw.read_folder({os.fspath(self.given)!r})",
            "groups = {n: [images[i] for i in np.flatnonzero(labels == n)] for n in labels.tolist()}",
        ]

    def _add_tiles(self) -> None:
        """Make a class of up to nine tiles from the middle of one image, beside the first example set."""
        side = max(min(TILE, min(self.pixels.shape) // 2), 1)
        starts = [range(s.start, s.stop - side + 1, side) for s in parts.centred(self.pixels.shape, 3 * side)]
        tiles = [np.s_[y : y + side, x : x + side] for y, x in itertools.product(*starts)]
        self._tiles = [tile for tile in tiles if np.unique(self.pixels[tile].valid_grey()).size > 1]
        if len(self._tiles) < 2:
            raise ValueError(
                "The middle of this image is too small, blank or invalid to cut into tiles: give another, or "
                "a folder with a sub-folder for each class."
            )
        name = f"your {self.title}" if self.title in datasets.KINDS else self.title
        self.groups = {
            name: [as_pixels(self.pixels[tile]) for tile in self._tiles],
            **SETS[self.default].make(),
        }
