"""Where an explorer's image comes from: an example, a path, an upload or a Python object."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import ipywidgets
import traitlets

from .. import datasets
from ..images.files import read_image
from ..images.intake import as_pixels
from ..images.pixels import Pixels
from ..plots.parts import crop
from ..plots.scene import Region
from .code import cut, variable
from .files import Upload

if TYPE_CHECKING:
    from .explorer import Explorer

IMAGES: dict[str, Any] = {
    **{name: (lambda n=name: datasets.texture(n), f"texture({name!r})") for name in datasets.names()},
    **{
        kind: (lambda k=kind: datasets.ensemble(k, n=1)[0], f"ensemble({kind!r}, n=1)[0]")
        for kind in datasets.KINDS
    },
    "mosaic": (lambda: datasets.mosaic().image, "mosaic().image"),
}
"""Each example image's maker, and the same as code."""


def image_traits(default: str, examples: Any = IMAGES) -> tuple[Any, Any, Any]:
    """Return the three traits that a `Source` controls."""
    return (
        traitlets.Any(None, help="An array, a DataArray or a path; None shows the example.").tag(
            setting=True
        ),
        traitlets.Enum(list(examples), default, allow_none=True, help="The example on show.").tag(
            setting=True
        ),
        traitlets.Int(None, min=0, allow_none=True, help="A volume's slice; None is the middle.").tag(
            setting=True
        ),
    )


class Source:
    """A row of controls for three of an explorer's traits: an image, an example's name and a slice.

    After `load`, `pixels` is the 2-D image, `title` names it, and `code` holds lines that assign it.
    """

    def __init__(
        self,
        owner: "Explorer",
        label: str = "Image",
        names: tuple[str, str, str] = ("image", "example", "z"),
        placeholder: str = "or type a file's path and press Enter",
    ) -> None:
        self._owner, self._names = owner, names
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
        self.title, self.code = "", [""]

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

    def load(self, changed: set[str], mask: Any = None) -> bool:
        """Read the image, if need be, and say whether `pixels` is new. Errors leave it to be read again."""
        if self.pixels is not None and not changed & {self._names[2], "mask"}:
            return False
        self.pixels = None
        if self._whole is None:
            self._whole = as_pixels(self._read(), name=self._names[0])
        whole, name = as_pixels(self._whole, mask), self._names[0]
        self.code = self.code[:1] + ([variable("mask", mask)] if mask is not None else [])
        if whole.ndim == 2:
            self.slider.add_class("tw-hidden")
            self.pixels = whole
            return True
        z = getattr(self._owner, self._names[2])
        z = whole.shape[0] // 2 if z is None else z
        if z >= whole.shape[0]:
            raise ValueError(f"{self._names[2]}={z} is not allowed: the last slice is {whole.shape[0] - 1}.")
        self.slider.max, self.slider.value = whole.shape[0] - 1, z
        self.slider.remove_class("tw-hidden")
        self.code.append(f"{name} = {cut(name, whole.source, whole.dims, (z,))}")
        if mask is not None:
            self.code.append(f"mask = {cut('mask', mask, whole.dims, (z,))}")
        self.pixels = crop(whole, (z,))
        return True

    def cut(self, region: Region, name: str = "", given: Any = None) -> str:
        """Return code for a rectangle of the image, or of an array `given` beside it under a `name`."""
        return cut(name or self._names[0], given if name else self.pixels.source, self.pixels.dims, region)

    def _read(self) -> Any:
        name, given = self._names[0], getattr(self._owner, self._names[0])
        if given is None:
            self.title = getattr(self._owner, self._names[1])
            make, code = IMAGES[self.title]
            self.code = [f"{name} = tw.datasets.{code}"]
            return make()
        if isinstance(given, str | os.PathLike):
            self.title, self.code = Path(given).name, [f"{name} = tw.read_image({os.fspath(given)!r})"]
            return read_image(given)
        self.title, self.code = str(getattr(given, "name", None) or "your image"), [variable(name, given)]
        return given
