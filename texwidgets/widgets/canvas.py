"""The browser's view of a scene. Python decides what is drawn; `static/canvas.js` paints it."""

from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import anywidget
import numpy as np
import traitlets

from ..plots import raster
from ..plots.scene import Axis, Box, Line, Mark, Outline, Panel, Points, Raster, Scene

STATIC = Path(__file__).parent / "static"
SLOTS = 16
"""Each raster and outline travels in a trait of its own, so one that has not changed is not sent again."""


class Canvas(anywidget.AnyWidget):
    """Paints a scene and a status line, answers hovering, and passes other events to `handler`."""

    _esm = (STATIC / "canvas.js").read_text(encoding="utf-8")
    _css = (STATIC / "explorer.css").read_text(encoding="utf-8")

    revision = traitlets.Int().tag(sync=True)
    rows: Any = traitlets.List().tag(sync=True)
    palettes = traitlets.Dict().tag(sync=True)
    status = traitlets.Dict().tag(sync=True)
    hint = traitlets.Unicode().tag(sync=True)
    locals().update({f"slot{i}": traitlets.Bytes().tag(sync=True) for i in range(SLOTS)})

    def __init__(self, handler: Callable[[dict[str, Any]], None], **traits: Any) -> None:
        super().__init__(**traits)
        self.scene = Scene([], [])
        self._handler: Callable[[dict[str, Any]], None] | None = handler
        self._sent: list[tuple[np.ndarray, Any, dict[str, Any]]] = []
        self.on_msg(self._receive)

    def show(self, scene: Scene) -> None:
        """Paint a scene, in one message."""
        self.scene, before, self._sent = scene, self._sent, []
        with self.hold_sync():
            self.revision += 1
            self.rows = [
                {"height": height, "panels": [self._encode_panel(panel, before) for panel in row]}
                for row, height in zip(scene.rows, scene.heights, strict=True)
            ]
            used = {mark.colours for p in scene.panels for mark in p.marks if isinstance(mark, Raster)}
            self.palettes = {str(colours): raster.palette(colours).tobytes() for colours in used}
            for slot in range(len(self._sent), len(before)):
                setattr(self, f"slot{slot}", b"")

    def close(self) -> None:
        super().close()
        if hasattr(self, "scene"):
            self.show(Scene([], []))
            self._handler = None

    def _receive(self, _widget: Any, event: dict[str, Any], _buffers: Any) -> None:
        if event["type"] == "hover":
            panels = self.scene.panels
            text = panels[event["panel"]].read(event["x"], event["y"]) if event["panel"] < len(panels) else ""
            self.send({"type": "readout", "text": text})
        elif self._handler is not None:
            self._handler(event)

    def _encode_panel(self, panel: Panel, before: list[Any]) -> dict[str, Any]:
        return _plain(panel, "marks", "x", "y") | {
            "x": _encode_axis(panel.x),
            "y": _encode_axis(panel.y),
            "margins": panel.margins,
            "marks": [
                {"kind": type(mark).__name__, **self._encode_mark(mark, panel, before)}
                for mark in panel.marks
            ],
        }

    def _encode_mark(self, mark: Mark, panel: Panel, before: list[Any]) -> dict[str, Any]:
        if isinstance(mark, Line | Points):
            return _plain(mark, "x", "y", "names") | {
                "xy": np.column_stack([mark.x, mark.y]).astype("<f4").tobytes()
            }
        if isinstance(mark, Box):
            return _plain(mark, "region") | {
                "edges": [e for s in mark.region[::-1] for e in (s.start, s.stop)]
            }
        if isinstance(mark, Outline):
            return {"colour": mark.colour, "label": mark.label, **self._fill_slot(mark, panel, before)}
        if isinstance(mark, Raster):
            bar = _encode_axis(Axis(mark.name, mark.limits, mark.log)) if mark.bar else None
            style = {"palette": str(mark.colours), "opacity": mark.opacity, "bar": bar}
            return style | self._fill_slot(mark, panel, before)
        return _plain(mark)

    def _fill_slot(self, mark: Raster | Outline, panel: Panel, before: list[Any]) -> dict[str, Any]:
        """Put a mark's bytes in the next slot, unless they are there already, and say where they belong."""
        slot, part = len(self._sent), raster.visible_part(mark, panel, margin=0.25)
        look = (mark.limits, mark.colours, mark.log) if isinstance(mark, Raster) else mark.level
        recipe = (part, look, mark.origin, mark.step)
        if slot < len(before) and before[slot][0] is mark.values and before[slot][1] == recipe:
            place = before[slot][2]
        elif isinstance(mark, Raster):
            cells = raster.shades(mark, part)
            place = {
                "slot": slot,
                "shape": cells.shape,
                "extent": [float(e) for e in raster.extent(mark, part)],
            }
            setattr(self, f"slot{slot}", cells.tobytes())
        else:
            place = {"slot": slot}
            setattr(self, f"slot{slot}", raster.border(mark, part).tobytes())
        self._sent.append((mark.values, recipe, place))
        return place


def _encode_axis(axis: Axis) -> dict[str, Any]:
    return _plain(replace(axis, limits=(float(axis.limits[0]), float(axis.limits[1]))))


def _plain(item: Any, *without: str) -> dict[str, Any]:
    return {f.name: getattr(item, f.name) for f in fields(item) if f.name not in without}
