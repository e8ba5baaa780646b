"""Where an explorer's image comes from: an example, a path, an upload or a Python object."""

import math
import os
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from ..checks import check_choice, check_integer, refuse
from ..images.files import read_image
from ..images.intake import as_pixels
from ..images.masks import as_mask
from ..images.pixels import Pixels
from ..plots import parts
from ..plots.marks import Raster, Region
from ..studies.stages import Outcome, record, stage
from . import code
from .examples import IMAGES, Example
from .files import PATHS, Opener
from .settings import Given, Setting
from .source_controls import OWN, Host, SourceControls

MAX_LOADED = 2**28
"""The most pixels of a Dask-backed image that an explorer will load."""


class Names(NamedTuple):
    """What an explorer calls the settings that one source reads. It may lack `bands` and `mask`."""

    image: str = "image"
    example: str = "example"
    z: str = "z"
    bands: str = "bands"
    mask: str = "mask"


def image_settings(default: str, examples: Mapping[str, Example] = IMAGES) -> tuple[Any, Any, Any, Any]:
    """Return a source's settings: the image, the example's name, the slice, and the bands on display."""
    example = Setting(default, help="The example on show.", check=lambda n, v: check_choice(n, v, examples))
    example.allow_none = True
    return (
        Given(help="An array, a DataArray or a path; None shows the example."),
        example,
        Setting(help="A volume's slice; None is the middle.", check=lambda n, v: check_integer(n, v, 0)),
        Setting(
            help="The band shown in grey, or the three shown as red, green and blue.", check=_check_bands
        ),
    )


def _check_bands(name: str, value: Any) -> tuple[int, ...]:
    if np.size(value) not in (1, 3):
        raise refuse(name, value, "give one band's index, or three for red, green and blue")
    return tuple(check_integer(name, band, 0) for band in np.ravel(value).tolist())


class Source:
    """Keeps an image in step with an explorer's settings, and remembers the work done on each image.

    After `load`, `whole` is all of the image, `pixels` the 2-D part that is analysed, `picture` that part as
    a mark, and `title` its name. `key` tells one image from another, and `slice` is a volume's slice or None.
    Of an image with many bands, `pixels` has all if `all_bands`, and otherwise only the chosen `band`.
    """

    def __init__(
        self,
        host: Host,
        label: str = "Image",
        names: Names = Names(),  # noqa: B008  (immutable)
        *,
        examples: Mapping[str, Example] = IMAGES,
        placeholder: str = "or type a path and press Enter",
        variable: str = "image",
        all_bands: bool = False,
    ) -> None:
        self.host, self.names, self.examples, self.variable = host, names, examples, variable
        self.all_bands = all_bands
        self.subject = label[0].lower() + label[1:] if " " in label else f"the {label.lower()}"
        self.default = host.traits()[names.example].default_value
        # Settings that describe places in an image belong to the explorer's first source.
        own = [names.z, names.bands, names.mask]
        shared = [name for name, trait in host.traits(setting=True).items() if trait.per_image]
        self._remembered = [
            name for name in own + shared * (names.example == "example") if name in host.traits()
        ]

        opener = Opener(self.open_path, host.refuse, placeholder=placeholder)
        self.controls = controls = SourceControls(label, list(examples), opener, all_bands)
        host.follow(
            controls.picker, lambda name: {names.image: self._own} if name == OWN else {names.example: name}
        )
        host.follow(controls.slider, lambda z: {names.z: z})
        for menu in controls.band_menus:
            host.follow(menu, lambda _: {names.bands: controls.chosen_bands()})
        self.forget()

    def forget(self) -> None:
        """Let go of every image, and of the work on each."""
        self.whole: Any = None
        self.pixels: Any = None
        self.key: Hashable = None
        self.title = ""
        self.slice: int | None = None
        self.band: int | None = None
        self._read: Outcome[Any] | None = None
        self._read_ahead: Outcome[Any] | None = None
        self._selected: tuple[Any, Any, Any] | None = None
        self._own: Any = None
        self._work: dict[Hashable, dict[str, Any]] = {}
        self._set_with_image: set[str] = set()
        self._photograph = stage(parts.photograph)

    @property
    def given(self) -> Any:
        """The user's array or path, or None while an example is on show."""
        return self._get(self.names.image)

    @property
    def example(self) -> str:
        return self._get(self.names.example)

    @property
    def picture(self) -> Raster:
        return self._photograph(self.pixels, self._bands() if self.all_bands else None)

    # ---- Reading

    def open_path(self, path: str | os.PathLike[str]) -> None:
        """Open a typed or uploaded path. It is read first, so that a bad one changes nothing."""

        def read_and_show() -> None:
            self._read_ahead = record(self.read, path)
            self.host.set(**{self.names.image: path})

        self.host.attempt(read_and_show)

    def settle(self, changed: frozenset[str]) -> None:
        """Make the image and the example agree on whichever was set last."""
        host, (image, example, *_) = self.host, self.names
        if image in changed and self.given is not None:
            setattr(host, example, None)
        elif example in changed and self.example is not None:
            setattr(host, image, None)
            self._set_with_image = set()
        if self.given is None and self.example is None:
            setattr(host, example, self.default)
        self._set_with_image |= changed
        if changed & {image, example}:
            self.whole = self.pixels = self._read = self._selected = None
            self.controls.opener.path = os.fspath(self.given) if isinstance(self.given, PATHS) else ""

    def load(self) -> bool:
        """Bring `pixels` up to date, and say whether it is new. After an error the next call tries again."""
        if self._read is None:
            ahead, self._read_ahead = self._read_ahead, None
            self._read = ahead or record(
                self.read, self.examples[self.example].make() if self.given is None else self.given
            )
            self.whole = self._read.value
            self._take_up_work()
        self._read.replay()
        self._set_with_image = set()
        z, mask = self._get(self.names.z), self._get(self.names.mask)
        band = self._bands()[0] if self._has_many_bands() and not self.all_bands else None  # type: ignore[index]
        if self._selected is not None and self._selected[:2] == (z, band) and self._selected[2] is mask:
            return False
        self.pixels = self._selected = self.slice = None
        self.select(z, mask, band)
        self._selected = z, band, mask
        return True

    def read(self, given: Any) -> Any:
        """Return what becomes `whole`, from an example, a path or a user's object."""
        image = read_image(given) if isinstance(given, PATHS) else given
        pixels = as_pixels(image, name=self.names.image, lazy=True, bands=True, series=True)
        if pixels.lazy and math.prod(pixels.shape[-2:]) > MAX_LOADED:
            raise ValueError(
                f"The image has {math.prod(pixels.shape[-2:]):,} pixels, and explorers load at most "
                f"{MAX_LOADED:,}: open a part of it."
            )
        return pixels

    def select(self, z: int | None, mask: Any, band: int | None) -> None:
        """Set `pixels` from `whole`."""
        whole, self.band = as_pixels(self.whole, mask, lazy=True), band
        if band is not None:
            whole = whole.band(band)
        if whole.ndim == 2:
            self.pixels = as_pixels(whole)
            return
        count = whole.shape[0]
        self.slice = count // 2 if z is None else check_integer(self.names.z, z, 0, count - 1)
        if whole.valid is not None and not whole.lazy and not whole.valid[self.slice].any():
            raise ValueError(f"Slice {self.slice} has no valid pixel: move Slice to another.")
        self.pixels = as_pixels(whole[self.slice])

    def refresh(self) -> None:
        """After a drawing, remember the work on this image, and bring the controls up to date."""
        if self._read is not None:
            self._work[self.key] = {name: self._get(name) for name in self._remembered}
        self.controls.show_choice(self.example, self._own is not None, self._read is not None)
        image = self.whole if isinstance(self.whole, Pixels) else None
        self.controls.show_slice(self.slice, image.shape[0] if image is not None and image.ndim == 3 else 0)
        if image is not None and self._has_many_bands():
            bands = self._get(self.names.bands) or parts.default_bands(image.band_count)
            names = image.band_names or [str(index) for index in range(image.band_count)]
            self.controls.show_bands([min(band, image.band_count - 1) for band in bands], names)
        else:
            self.controls.show_bands((), ())

    def _take_up_work(self) -> None:
        """Give settings the values that they had on this image, unless they were set along with it."""
        given = self.given
        if given is None:
            self.key, self.title = ("example", self.example), self.example
        elif isinstance(given, PATHS):
            path = Path(given).expanduser().absolute()
            self.key, self.title = ("path", path), path.name
        else:
            if given is not self._own:
                self._work = {key: work for key, work in self._work.items() if key[0] != "object"}  # type: ignore[index]
            self.key, self.title = ("object", id(given)), str(getattr(given, "name", None) or "your image")
        if given is not None:
            self._own = given
        work, traits = self._work.get(self.key, {}), self.host.traits()
        for name in self._remembered:
            if name not in self._set_with_image:
                setattr(self.host, name, work[name] if name in work else traits[name].default())

    def _get(self, name: str) -> Any:
        return getattr(self.host, name, None)

    def _has_many_bands(self) -> bool:
        return isinstance(self.whole, Pixels) and self.whole.banded and not self.whole.colour

    def _bands(self) -> Sequence[int] | None:
        if not self._has_many_bands():
            return None
        count = self.whole.band_count
        bands = self._get(self.names.bands) or parts.default_bands(count)
        return tuple(check_integer(self.names.bands, band, 0, count - 1) for band in bands)

    # ---- Generated code

    def code(self) -> list[str]:
        """Return the line that defines what `image` refers to, if the notebook does not."""
        return [] if code.name_of(self._array()) else [f"{self.variable} = {self._origin()}"]

    def image(self, region: Region | None = None, *, whole: bool = False) -> str:
        """Return code for `pixels`, or a rectangle of them; with `whole`, for all of a volume."""
        name, array = code.name_of(self._array()) or self.variable, self.whole.source
        if whole:
            return name
        cut = self._cut(name, array, region, sliced=self._only_slice_kept())
        if self.band is None:
            return cut
        dim = next(dim for dim in array.dims if dim not in self.whole.dims and array.sizes[dim] > 1)
        return f"{cut}.isel({code.literal({dim: self.band})})"

    def mask(self, region: Region | None = None, *, whole: bool = False) -> list[str]:
        """Return the argument that passes on the mask of `image`, if there is one."""
        if (mask := self._get(self.names.mask)) is None:
            return []
        if whole or (region is None and self.slice is None):
            return [f"mask={code.given(mask)}"]
        if not (
            isinstance(mask, np.ndarray) and self.whole.source is None and mask.shape == self.whole.shape
        ):
            mask = self.whole.label(as_mask(mask, self.whole))  # as it was placed on the image
        return ["mask=" + self._cut(code.given(mask), mask, region)]

    def _array(self) -> Any:
        return self if self.given is None or isinstance(self.given, PATHS) else self.given

    def _only_slice_kept(self) -> bool:
        """A lazy volume that has no name in the notebook may be far too large to write out."""
        return (
            self.whole.lazy
            and self.slice is not None
            and self._array() is self.given
            and not code.name_of(self.given)
        )

    def _origin(self) -> str:
        given = self.given
        if isinstance(given, PATHS):
            return f"tw.read_image({os.fspath(given)!r})"
        example = self.examples.get(self.title)
        if example and (
            given is None or (isinstance(given, xr.DataArray) and given.identical(example.make()))
        ):
            return example.code
        if self._only_slice_kept():
            labelled = isinstance(given, xr.DataArray)
            return code.given(given.isel({self.whole.dims[0]: self.slice}) if labelled else given[self.slice])
        return code.given(given)

    def _cut(self, name: str, array: Any, region: Region | None, *, sliced: bool = False) -> str:
        key = (*([] if self.slice is None or sliced else [self.slice]), *(region or ()))
        return code.cut(name, array, self.whole.dims[sliced:], key) if key else name
