"""The controls of an image source: the bar that chooses an image, and the choice of slice and bands."""

import re
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import ipywidgets

from . import controls
from .files import Opener

OWN = "(your own)"


class Host(Protocol):
    """What a source needs of its explorer, whose settings it also reads and writes as attributes."""

    def set(self, **settings: Any) -> None: ...
    def traits(self, **metadata: Any) -> dict[str, Any]: ...
    def follow(self, widget: Any, settings: Callable[[Any], dict[str, Any]]) -> None: ...
    def attempt(self, action: Callable[[], object]) -> None: ...
    def refuse(self, error: Exception) -> None: ...


class SourceControls:
    """`bar` goes above the pictures, and `slice_cell` and `band_cell` beside them, where needed."""

    def __init__(self, label: str, examples: Sequence[str], opener: Opener, all_bands: bool) -> None:
        suffix = label.removeprefix("Image") if label.startswith("Image") else ""
        self._examples = tuple(examples)
        self.picker = ipywidgets.Dropdown(options=self._examples, description=label)
        self.opener = opener.add_class("tw-opener")
        self.bar = controls.row(self.picker, self.opener)
        self.slider = ipywidgets.IntSlider(description=f"Slice{suffix}")
        self.slice_cell = controls.cell(self.slider)
        if all_bands:
            self.band_menus = [ipywidgets.Dropdown(tooltip=colour) for colour in ("red", "green", "blue")]
            heading = ipywidgets.Label("Show as red, green, blue")
            self.band_cell = controls.cell(ipywidgets.VBox([heading, controls.row(*self.band_menus)]))
        else:
            self.band_menus = [ipywidgets.Dropdown(description=f"Band{suffix}")]
            self.band_cell = controls.cell(self.band_menus[0])

    def show_choice(self, example: str | None, has_own: bool, opened: bool) -> None:
        """Show which image is open, if any. The menu offers the user's own only if there is one."""
        options = (*self._examples, OWN) if has_own else self._examples
        with self.picker.hold_sync():
            if options != self.picker.options:
                self.picker.options = options
            self.picker.value = (example or OWN) if opened else None

    def show_slice(self, z: int | None, count: int) -> None:
        """Show a volume's slice, or hide the slider if `count` is 0."""
        controls.set_hidden(self.slice_cell, not count)
        if count and z is not None:
            self.slider.max = count - 1
            self.slider.value = z

    def show_bands(self, bands: Sequence[int], names: Sequence[str]) -> None:
        """Show which of the named bands are on display, or hide the menus if there are no names."""
        controls.set_hidden(self.band_cell, not names)
        if len(self.band_menus) > 1:  # three menus in a row have no room for the "Band " of "Band 1"
            first_word = re.match(r"[^\W_]+[ _:-]+", names[0]) if names else None
            if first_word and all(name.startswith(first_word[0]) for name in names):
                names = [name.removeprefix(first_word[0]) or name for name in names]
        options = tuple((name, index) for index, name in enumerate(names))
        for menu, band in zip(self.band_menus, [*bands] * 3 if names else [], strict=False):
            with menu.hold_sync():
                if options != menu.options:
                    menu.options = options
                menu.value = band

    def chosen_bands(self) -> tuple[int, ...]:
        """Return the three bands of the menus, or one if they agree."""
        bands = tuple(menu.value for menu in self.band_menus)
        return bands[:1] if len(set(bands)) == 1 else bands
