"""Where the class explorer's images come from: an example set, a folder, a dict, or one image in tiles."""

import itertools
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import datasets
from ..images.folders import read_folder
from ..plots import parts
from .code import variable
from .source import Source

if TYPE_CHECKING:
    from .explorer import Explorer

TILE = 96
SURFACES = ("grass", "gravel", "brick")
CORNERS = (0, 200, 400)
SETS = {
    "generated ensembles": (
        lambda: {kind: datasets.ensemble(kind, n=6, size=TILE) for kind in datasets.KINDS},
        f"{{kind: tw.datasets.ensemble(kind, n=6, size={TILE}) for kind in tw.datasets.KINDS}}",
    ),
    "the paper's sizes": (
        lambda: {kind: datasets.ensemble(kind) for kind in datasets.KINDS},
        "{kind: tw.datasets.ensemble(kind) for kind in tw.datasets.KINDS}",
    ),
    "tiles of photographs": (
        lambda: {
            n: [datasets.texture(n)[y : y + 96, x : x + 96] for y in CORNERS for x in CORNERS]
            for n in SURFACES
        },
        "{\n    name: [tw.datasets.texture(name)[y : y + 96, x : x + 96] "
        f"for y in {CORNERS} for x in {CORNERS}]\n    for name in {SURFACES}\n}}",
    ),
}
"""Each example set's maker, and the same as code."""


class ClassSource(Source):
    """After `load`, `groups` holds each class's images, and `code` assigns them to `classes`."""

    def __init__(self, owner: "Explorer") -> None:
        hint = "or type a folder with a sub-folder a class, or an image to add as one"
        super().__init__(owner, "Classes", ("classes", "example", "z"), hint)

    def forget(self) -> None:
        super().forget()
        self.groups: Mapping[str, Any] | None = None

    def load(self, changed: Any, mask: Any = None) -> bool:
        if self.groups is not None and "z" not in changed:
            return False
        given, self.groups = getattr(self._owner, self._names[0]), None
        self.slider.add_class("tw-hidden")
        if given is None:
            make, code = SETS[getattr(self._owner, self._names[1])]
            self.groups, self.code = make(), [f"classes = {code}"]
        elif isinstance(given, Mapping):
            self.groups, self.code = given, [variable("classes", given)]
        elif isinstance(given, str | os.PathLike) and Path(given).expanduser().is_dir():
            images, labels = read_folder(given)
            self.groups = {name: list(itertools.compress(images, labels == name)) for name in labels.tolist()}
            self.code = [
                f"images, labels = tw.read_folder({os.fspath(given)!r})",
                "classes = {n: [images[i] for i in np.flatnonzero(labels == n)] for n in labels.tolist()}",
            ]
        else:
            self._add_tiles(changed)
        return True

    def _add_tiles(self, changed: Any) -> None:
        """Make a class of up to nine tiles from the middle of one image, beside the first example set."""
        self.forget()
        super().load(changed)
        side = max(min(TILE, min(self.pixels.shape) // 2), 1)
        starts = [range(s.start, s.stop - side + 1, side) for s in parts.centred(self.pixels.shape, 3 * side)]
        regions = [np.s_[y : y + side, x : x + side] for y, x in itertools.product(*starts)]
        regions = [r for r in regions if np.unique(self.pixels[r].valid_grey()).size > 1]
        if len(regions) < 2:
            raise ValueError(
                "The middle of this image is blank or invalid: crop it, or give a folder of classes."
            )
        make, code = next(iter(SETS.values()))
        name = f"your {self.title}" if self.title in datasets.KINDS else self.title
        self.groups = {name: [parts.crop(self.pixels, region) for region in regions], **make()}
        tiles = [f"    {self.cut(region)}," for region in regions]
        self.code += ["tiles = [", *tiles, "]", f"classes = {{{name!r}: tiles}} | {code}"]
