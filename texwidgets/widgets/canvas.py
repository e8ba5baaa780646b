"""The browser's view of a scene. Python decides what is drawn; the scripts in `static` paint it."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

import anywidget
import numpy as np
import traitlets

from ..plots import raster, readout
from ..plots.marks import Box, Line, Mark, Outline, Points, Raster, Region, Stroke
from ..plots.scene import Axis, Panel, Scene
from .events import Event, decode

STATIC = Path(__file__).parent / "static"
SCRIPTS = ("axes.js", "shrink.js", "paint.js", "panel.js", "page.js", "view.js")
"""They are joined into one module, so each may use what those before it define, with no build step."""
SLOTS = 48
"""Each raster and outline travels in a trait of its own, so one that has not changed is not sent again."""


@dataclass(frozen=True, eq=False)
class _Sent:
    """A mark whose bytes are in the browser, how they were made, and what the browser needs to draw them."""

    mark: Raster | Outline
    recipe: Any
    place: dict[str, Any]


class Canvas(anywidget.AnyWidget):
    """Paints a scene, reads it out, zooms it, and passes other events on to a handler."""

    _esm = "\n".join((STATIC / name).read_text(encoding="utf-8") for name in SCRIPTS)
    _css = (STATIC / "explorer.css").read_text(encoding="utf-8")

    revision = traitlets.Int().tag(sync=True)
    panels: Any = traitlets.List().tag(sync=True)
    palettes = traitlets.Dict().tag(sync=True)
    status = traitlets.Dict().tag(sync=True)
    notice = traitlets.Dict().tag(sync=True)
    hint = traitlets.Unicode().tag(sync=True)
    comm_id = traitlets.Unicode().tag(sync=True)
    locals().update({f"slot{i}": traitlets.Bytes().tag(sync=True) for i in range(SLOTS)})

    def __init__(self, handler: Callable[[Event], None], lock: Any, **traits: Any) -> None:
        super().__init__(**traits)
        self.comm_id = self.model_id or ""
        self.scene = self._whole = Scene([])
        self._handler: Callable[[Event], None] | None = handler
        self._lock = lock
        self._views: dict[str, tuple[tuple[int, int], list[float]]] = {}
        self._sent: list[_Sent] = []
        self.on_msg(self._receive)

    def show(self, scene: Scene) -> None:
        """Paint a scene, zoomed as the user left it, in one message."""
        self._whole, self.scene = scene, scene.with_panels(self._zoomed)
        with self.hold_sync():
            self.revision += 1
            slots = self._fill_slots()
            self.panels = [
                _encode_panel(panel, place, slots)
                for panel, place in zip(self.scene.panels, self.scene.places, strict=True)
            ]
            used = {sent.mark.colours for sent in self._sent if isinstance(sent.mark, Raster)}
            self.palettes = {str(colours): raster.palette(colours).tobytes() for colours in used}

    def zoom(self, region_of: Callable[[Panel], Region]) -> None:
        """Show a region of each panel that zooms."""
        for panel in self._whole.panels:
            if panel.zoom:
                rows, columns = region_of(panel)
                edges = [edge - 0.5 for span in (columns, rows) for edge in (span.start, span.stop)]
                self._views[panel.zoom] = panel.size, edges
        self.show(self._whole)

    def forget_zoom(self) -> None:
        """Show all of each image from the next scene on."""
        self._views.clear()

    def close(self) -> None:
        super().close()
        if hasattr(self, "_sent"):
            self.show(Scene([]))
            self._handler = None

    def _zoomed(self, panel: Panel) -> Panel:
        size, edges = self._views.get(panel.zoom, (None, []))
        if size != panel.size:
            return panel
        left, right, top, bottom = edges
        x, y = replace(panel.x, limits=(left, right)), replace(panel.y, limits=(bottom, top))
        return replace(panel, x=x, y=y)

    def _receive(self, _widget: Any, message: dict[str, Any], _buffers: Any) -> None:
        with self._lock:
            panels, kind = self.scene.panels, message["type"]
            panel = panels[message["panel"]] if message["panel"] < len(panels) else None
            if panel is not None and panel.key != message["key"]:
                panel = None  # the scene changed while the message was on its way
            if kind == "read":
                self.send({"type": "readout", **_read(panel, message)})
            elif panel is not None and kind == "zoom":
                self._views[panel.zoom] = panel.size, message["edges"]
                self.show(self._whole)
            elif panel is not None and self._handler is not None:
                self._handler(decode(message, panel))
            if kind in ("box", "stroke"):
                self.send({"type": "handled"})  # the browser may drop its own drawing of it

    def _fill_slots(self) -> dict[tuple[int, int], dict[str, Any]]:
        """Put each raster's and outline's bytes in a slot, unless they are in one, and say where they are."""
        wanted = [
            (panel, mark, _recipe(mark, panel))
            for panel in self.scene.panels
            for mark in panel.marks
            if isinstance(mark, Raster | Outline)
        ]
        before = {sent.place["slot"] for sent in self._sent}
        self._sent = [s for s in self._sent if any(_same(s, mark, recipe) for _, mark, recipe in wanted)]
        free = sorted(set(range(SLOTS)) - {sent.place["slot"] for sent in self._sent}, reverse=True)
        places = {}
        for panel, mark, recipe in wanted:
            sent = next((sent for sent in self._sent if _same(sent, mark, recipe)), None)
            if sent is None:
                if not free:
                    raise ValueError(f"The scene has over {SLOTS} rasters and outlines: join some into one.")
                sent = _Sent(mark, recipe, self._fill_slot(free.pop(), mark, recipe[0]))
                self._sent.append(sent)
            places[id(panel), id(mark)] = sent.place
        for slot in before.intersection(free):
            setattr(self, f"slot{slot}", b"")
        return places

    def _fill_slot(self, slot: int, mark: Raster | Outline, part: Region) -> dict[str, Any]:
        if isinstance(mark, Outline):
            setattr(self, f"slot{slot}", raster.border(mark, part).tobytes())
            return {"slot": slot}
        cells = raster.shades(mark, part)
        setattr(self, f"slot{slot}", cells.tobytes())
        return {"slot": slot, "shape": cells.shape, "extent": [float(e) for e in raster.extent(mark, part)]}


def _read(panel: Panel | None, message: dict[str, Any]) -> dict[str, Any]:
    if panel is None or panel.message:
        return {"text": ""}
    place = message["x"], message["y"]
    if "dx" in message:
        place = readout.move(panel, *place, message["dx"], message["dy"])
    text, x, y = readout.read(panel, *place)
    return {"text": text, "x": float(x), "y": float(y) if math.isfinite(y) else message["y"]}


def _recipe(mark: Raster | Outline, panel: Panel) -> tuple[Any, ...]:
    look = (mark.limits, mark.colours, mark.log, id(mark.valid)) if isinstance(mark, Raster) else mark.level
    return raster.visible_part(mark, panel, margin=0.25), look, mark.origin, mark.step


def _same(sent: _Sent, mark: Raster | Outline, recipe: Any) -> bool:
    return sent.mark.values is mark.values and sent.recipe == recipe


def _encode_panel(panel: Panel, place: Any, slots: dict[tuple[int, int], Any]) -> dict[str, Any]:
    marks = [
        {"kind": type(mark).__name__, **_encode_mark(mark), **slots.get((id(panel), id(mark)), {})}
        for mark in panel.marks
    ]
    return _fields(panel) | {
        "x": _encode_axis(panel.x),
        "y": _encode_axis(panel.y),
        "brush": asdict(panel.brush),
        "cursor": panel.cursor and [float(value) for value in panel.cursor],
        "margins": panel.margins,
        "place": place,
        "marks": marks,
    }


def _encode_mark(mark: Mark) -> dict[str, Any]:
    if isinstance(mark, Line | Points | Stroke):
        xy = np.column_stack([mark.x, mark.y]).astype("<f4").tobytes()
        return _fields(mark, "x", "y", "names", "data") | {"xy": xy}
    if isinstance(mark, Box):
        edges = [edge for span in mark.region[::-1] for edge in (span.start, span.stop)]
        return _fields(mark, "region") | {"edges": edges}
    if isinstance(mark, Outline):
        return {"colour": mark.colour, "label": mark.label}
    if isinstance(mark, Raster):
        bar = _encode_axis(Axis(mark.name, mark.limits, mark.log)) if mark.bar else None
        return {"palette": str(mark.colours), "opacity": mark.opacity, "bar": bar}
    return _fields(mark)


def _encode_axis(axis: Axis) -> dict[str, Any]:
    return _fields(axis, "full_names") | {"limits": [float(limit) for limit in axis.limits]}


def _fields(item: Any, *without: str) -> dict[str, Any]:
    return {f.name: getattr(item, f.name) for f in fields(item) if f.name not in without}
