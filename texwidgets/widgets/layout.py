"""Where an explorer's widgets go, and which of them are on show. `static/explorer.css` does the rest."""

from collections.abc import Collection, Mapping, Sequence

import ipywidgets

from .controls import set_hidden
from .source import Source

ROOMY = 6
"""The most controls that fit beside the pictures with their explanations, in a window 720 pixels high."""


class Arrangement:
    """The sources' bars on top; controls, and under them the buttons, on the left; and the pictures."""

    def __init__(
        self,
        sources: Sequence[Source],
        beside: Mapping[str, ipywidgets.Widget],
        buttons: ipywidgets.Widget,
        pictures: ipywidgets.Widget,
    ) -> None:
        bars = {source.names.image: source.controls.bar for source in sources}
        self.cells = {**bars, **beside, "buttons": buttons}
        self.idle: set[str] = set()
        for_images = [cell for s in sources for cell in (s.controls.slice_cell, s.controls.band_cell)]
        self._side = ipywidgets.VBox([*for_images, *beside.values()]).add_class("tw-controls")
        top = ipywidgets.HBox(list(bars.values())).add_class("tw-sources")
        self.parts = [top, self._side, buttons.add_class("tw-actions"), pictures.add_class("tw-pictures")]

    def show(self, chosen: Collection[str] | None) -> None:
        """Show the chosen cells, or all, but not those that are `idle`."""
        for name, cell in self.cells.items():
            set_hidden(cell, name in self.idle or (chosen is not None and name not in chosen))
        count = sum("tw-hidden" not in cell._dom_classes for cell in self._side.children)
        (self._side.add_class if count > ROOMY else self._side.remove_class)("tw-compact")
