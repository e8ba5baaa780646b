"""The example images that explorers offer."""

from collections.abc import Callable
from typing import Any, NamedTuple

from .. import datasets


class Example(NamedTuple):
    """A function that makes the example, and the same as code."""

    make: Callable[[], Any]
    code: str


def _photograph(name: str) -> Example:
    return Example(lambda: datasets.texture(name), f"tw.datasets.texture({name!r})")


def _generated(kind: str) -> Example:
    return Example(lambda: datasets.ensemble(kind, n=1)[0], f"tw.datasets.ensemble({kind!r}, n=1)[0]")


PIECES = ["grass", "gravel", "brick", "granite", "fibrous"]
IMAGES = {
    **{name: _photograph(name) for name in datasets.names()},
    **{kind: _generated(kind) for kind in datasets.KINDS},
    "mosaic": Example(lambda: datasets.mosaic(PIECES).image, f"tw.datasets.mosaic({PIECES}).image"),
}
