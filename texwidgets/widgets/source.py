"""Where an explorer's image comes from: an example, a path, an upload or a Python object."""

import math
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import ipywidgets
import traitlets
import xarray as xr

from .. import datasets
from ..checks import check_integer
from ..images.files import read_image
from ..images.intake import as_pixels
from ..images.pixels import Pixels
from ..plots.parts import crop
from ..plots.scene import Region
from . import code
from .controls import Given
from .files import Upload

if TYPE_CHECKING:
    from .explorer import Explorer

MAX_LOADED = 2**28
"""The most pixels of a Dask-backed image that an explorer will load."""

PIECES = ["grass", "gravel", "brick", "granite", "fibrous"]
IMAGES: dict[str, Any] = {
    **{name: (lambda n=name: datasets.texture(n), f"texture({name!r})") for name in datasets.names()},
    **{
        kind: (lambda k=kind: datasets.ensemble(k, n=1)[0], f"ensemble({kind!r}, n=1)[0]")
        for kind in datasets.KINDS
    },
    "mosaic": (lambda: datasets.mosaic(PIECES).image, f"mosaic({PIECES}).image"),
}
"""Each example image's maker, and the same as code."""


def image_traits(default: str, examples: Any = IMAGES) -> tuple[Any, Any, Any]:
    """Return the three traits that a `Source` controls."""
    return (
        Given(None, help="An array, a DataArray or a path; None shows the example.").tag(setting=True),
        traitlets.Enum(list(examples), default, allow_none=True, help="The example on show.").tag(
            setting=True
        ),
        traitlets.Int(None, min=0, allow_none=True, help="A volume's slice; None is the middle.").tag(
            setting=True
        ),
    )


class Source:
    """A row of controls for three of an explorer's traits: an image, an example's name and a slice.

    After `load`, `pixels` is the 2-D image and `title` names it. In generated code, an image that
    has no name of its own is called `variable`.
    """

    def __init__(
        self,
        owner: "Explorer",
        label: str = "Image",
        names: tuple[str, str, str] = ("image", "example", "z"),
        placeholder: str = "or type a file's path and press Enter",
        variable: str = "image",
    ) -> None:
        self._owner, self._names, self._variable = owner, names, variable
        example = owner.traits()[names[1]]
        self._default = example.default_value
        options = [*((name, name) for name in example.values), ("(your own)", "")]
        self.picker = ipywidgets.Dropdown(options=options, description=label, tooltip="Choose an example")
        self.path = ipywidgets.Text(placeholder=placeholder, continuous_update=False)
        self.upload = Upload(lambda path: owner.set(**{names[0]: path}), owner.fail)
        self.slider = ipywidgets.IntSlider(description="Slice", tooltip="The volume's slice to analyse")
        self.slider.add_class("tw-hidden")
        self.row = ipywidgets.HBox([self.picker, self.path, self.slider, self.upload]).add_class("tw-bar")
        owner.follow(self.picker, lambda name: {names[1]: name} if name else {})
        owner.follow(self.path, lambda text: {names[0]: text.strip().strip("\"'")} if text.strip() else {})
        owner.follow(self.slider, lambda z: {names[2]: z})
        self.forget()

    def forget(self) -> None:
        """Let go of the image."""
        self._whole: Pixels | None = None
        self.pixels: Any = None
        self.title, self._mask = "", None
        self._slice: int | None = None

    def settle(self, changed: set[str]) -> None:
        """Make the traits and the controls agree on whichever of the image and the example was set last."""
        owner, (image, example, z) = self._owner, self._names
        if image in changed and getattr(owner, image) is not None:
            setattr(owner, example, None)
        elif example in changed and getattr(owner, example) is not None:
            setattr(owner, image, None)
        given = getattr(owner, image)
        if given is None and getattr(owner, example) is None:
            setattr(owner, example, self._default)
        if changed & {image, example}:
            self.forget()
            if z not in changed:
                setattr(owner, z, None)
        self.picker.value = getattr(owner, example) or ""
        self.path.value = os.fspath(given) if isinstance(given, str | os.PathLike) else ""

    def load(self, changed: Any, mask: Any = None) -> bool:
        """Read the image, if need be, and say whether `pixels` is new. Errors leave it to be read again."""
        if self.pixels is not None and not changed & {self._names[2], "mask"}:
            return False
        self.pixels, self._slice, self._mask = None, None, mask
        self.slider.add_class("tw-hidden")
        if self._whole is None:
            self._whole = as_pixels(self._read(), name=self._names[0], lazy=True)
        whole = as_pixels(self._whole, mask, lazy=True)
        if whole.lazy and math.prod(whole.shape[-2:]) > MAX_LOADED:
            raise ValueError(
                f"{whole.name} has {math.prod(whole.shape[-2:]):,} pixels, and explorers load at most "
                f"{MAX_LOADED:,}: give a part of it. The functions take all of it, chunk by chunk."
            )
        if whole.ndim == 2:
            self.pixels = as_pixels(whole)
            return True
        z, last = getattr(self._owner, self._names[2]), whole.shape[0] - 1
        self.slider.remove_class("tw-hidden")
        self.slider.max = last
        self._slice = whole.shape[0] // 2 if z is None else check_integer(self._names[2], z, 0, last)
        self.slider.value = self._slice
        self.pixels = crop(whole, (self._slice,))
        return True

    def code(self) -> list[str]:
        """Return the lines that `image` and `mask` rely on."""
        return self._origin()[0] + ([] if self._mask is None else self._named("mask", self._mask)[0])

    def image(self, region: Region | None = None) -> str:
        """Return an expression for `pixels`, or for a rectangle of them."""
        assert self._whole is not None
        return self._cut(self._origin()[1], self._whole.source, region)

    def mask(self, region: Region | None = None) -> list[str]:
        """Return the argument that passes on the mask of `image`, if there is one."""
        if self._mask is None:
            return []
        return ["mask=" + self._cut(self._named("mask", self._mask)[1], self._mask, region)]

    @property
    def _given(self) -> Any:
        return getattr(self._owner, self._names[0])

    @property
    def _example(self) -> str:
        return getattr(self._owner, self._names[1])

    def _cut(self, name: str, array: Any, region: Region | None) -> str:
        assert self._whole is not None
        key = (*([] if self._slice is None else [self._slice]), *(region or ()))
        return code.cut(name, array, self._whole.dims, key) if key else name

    def _origin(self) -> tuple[list[str], str]:
        """Return lines that get the whole image, and the name that it then has."""
        given = self._given
        if isinstance(given, str | os.PathLike):
            return [f"{self._variable} = tw.read_image({os.fspath(given)!r})"], self._variable
        bundled = isinstance(given, xr.DataArray) and self.title in IMAGES
        if given is None or (bundled and given.identical(IMAGES[self.title][0]())):
            return [f"{self._variable} = tw.datasets.{IMAGES[self.title][1]}"], self._variable
        return self._named(self._names[0], given)

    def _named(self, trait: str, value: Any) -> tuple[list[str], str]:
        """Refer to a user's object by its own name in the notebook, or the explorer's, or the trait's."""
        if name := code.name_of(value):
            return [], name
        if name := code.name_of(self._owner):
            return [], f"{name}.{trait}"
        return [f"# `{trait}` stands for what you gave the explorer"], trait

    def _read(self) -> Any:
        given = self._given
        if given is None:
            self.title = self._example
            return IMAGES[self.title][0]()
        if isinstance(given, str | os.PathLike):
            self.title = Path(given).name
            return read_image(given)
        self.title = str(getattr(given, "name", None) or "your image")
        return given
