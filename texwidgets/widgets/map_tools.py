"""The Map explorer's tools: add, name and remove samples; draw rectangles, paint and erase."""

import itertools
import math
from dataclasses import replace
from typing import Any

import ipywidgets
import numpy as np

from ..checks import check_choice
from ..images.resampling import resample
from ..images.strokes import WIDEST, WIDTH, check_strokes, covered, simplified, slice_of
from ..plots import parts
from ..plots.marks import PALETTE, Region, colour_of
from ..studies.painting import Rectangle
from . import controls
from .events import Event
from .map_area import AreaExplorer
from .map_samples import FIRST_SIDE
from .settings import Choice, Slider

WOBBLE = 0.75
"""A mouse path is straightened by up to so many pixels, which keeps its code short and cannot be seen."""


class ToolExplorer(AreaExplorer):
    """The part of `MapExplorer` that changes its samples, by mouse or from Python."""

    tool = Choice(
        {"box": "Box", "add": "+Box", "brush": "Brush", "eraser": "Eraser"},
        buttons=True,
        help="Box redraws the sample's rectangle, and +Box gives it one more.",
    )
    brush = Slider(
        WIDTH,
        1,
        81,
        stops=(1, 2, 3, 5, 7, 9, 13, 17, 25, 35, 51, 81),
        limits=(1, WIDEST),
        label="Brush width",
        help="In the image's pixels. A thin stroke is enough.",
    )

    def add_sample(self, name: str = "", region: Region | None = None) -> None:
        """Add a sample, and make it the active one.

        Parameters
        ----------
        name : str, optional
            By default "sample" and the next free number.
        region : tuple of slice, optional
            Its rectangle. By default it gets one away from the others, or none while the brush is in use.
        """
        with self._lock:
            rectangles = self._drawn.pinned(self.source.slice).rectangles
            name = name or next(f"sample {n}" for n in itertools.count(1) if f"sample {n}" not in rectangles)
            self._require_room(name)
            if region is None and self.tool == "box":
                region = self._placeholder(self._free_place())
            boxes = [] if region is None else [self._here(region)]
            tool = "brush" if self.tool == "eraser" else self.tool
            self.set(samples=rectangles | {name: boxes}, active=name, tool=tool)

    def remove_sample(self, name: str = "") -> None:
        """Remove a sample and its marks, from every image that shares it. The others keep their colours.

        Parameters
        ----------
        name : str, optional
            By default the active one.
        """
        with self._lock:
            legend = dict(self._drawn.legend)
            del legend[check_choice("name", name or self.active, legend)]
            if not legend:
                raise ValueError("This is the only sample: draw it again, or press Reset.")
            self._put(self._drawn.under(legend))

    def rename_sample(self, new: str, old: str = "") -> None:
        """Give a sample another name. It keeps its marks, its number and its colour.

        Parameters
        ----------
        new : str
            The name that it gets.
        old : str, optional
            The name that it has; by default the active sample is renamed.
        """
        with self._lock:
            legend = self._drawn.legend
            old, new = check_choice("old", old or self.active, legend), str(new).strip()
            if not new or (new != old and new in legend):
                raise ValueError(f"A sample needs a name that no other has, so it cannot be called {new!r}.")
            renamed = {new if name == old else name: entry for name, entry in legend.items()}
            self._put(self._drawn.under(renamed), active=new if self.active == old else self.active)

    def paint(self, sample: str, points: Any, width: float | None = None, z: int | None = None) -> None:
        """Add a brush stroke, as the mouse does.

        Parameters
        ----------
        sample : str
            Whose it is. A new name adds a sample.
        points : array_like
            The (y, x) of each point on the brush's path, in pixels.
        width : float, optional
            The brush's diameter; by default the setting ``brush``.
        z : int, optional
            The slice of a volume; by default the one on show.
        """
        with self._lock:
            stroke = self._stroke(sample, points, width, z)
            self._require_room(stroke["sample"])
            self._put(replace(self._painting, strokes=(*self.strokes, stroke)), active=stroke["sample"])

    def erase(self, points: Any, width: float | None = None, z: int | None = None) -> None:
        """Rub out the paint along a path, and remove any rectangle that the path touches.

        Parameters
        ----------
        points : array_like
            The (y, x) of each point on the eraser's path, in pixels.
        width : float, optional
            The eraser's diameter; by default the setting ``brush``.
        z : int, optional
            The slice of a volume; by default the one on show.
        """
        with self._lock:
            stroke, painting = self._stroke(None, points, width, z), self._painting
            rubbed = np.zeros(painting.pixels.shape[-2:], bool)
            rubbed.flat[covered(stroke, rubbed.shape)] = True

            def touched(box: Rectangle) -> bool:
                on_slice = len(box) == 2 or box[0].start <= stroke["z"] < box[0].stop
                return on_slice and bool(rubbed[box[-2:]].any())

            left = {name: [b for b in boxes if not touched(b)] for name, boxes in painting.rectangles.items()}
            added = [stroke] if painting.paint_on(stroke.get("z"))[rubbed].any() else []
            self._put(replace(painting, rectangles=left, strokes=(*self.strokes, *added)))

    def resample(self) -> None:
        """Give the image the pixel size of those painted before, so that their marks can segment it."""
        with self._lock:
            if self._offer is None:
                raise ValueError("No image painted before has another pixel size: use tw.resample.")
            self.image = resample(self._drawn.pixels, self._offer).rename(f"{self.source.title}, resampled")

    # ---- The screen

    def make_controls(self) -> dict[str, ipywidgets.Widget]:
        half = {"layout": {"flex": "1 1 0", "min_width": "0"}}
        menu = self.controls["sample"] = ipywidgets.Dropdown(
            tooltip="The sample that the tools act on", **half
        )
        name = self.controls["name"] = ipywidgets.Text(continuous_update=False, tooltip="Rename it", **half)
        self.follow(menu, lambda chosen: {"active": chosen})
        name.observe(self._renamed, "value")
        actions = {
            "Add": self.add_sample,
            "Remove": self.remove_sample,
            "Undo": self.undo,
            "Reset": self.reset,
        }
        heading = ipywidgets.Label("Sample, and its name", style={"font_weight": "600"})
        rows = [heading, controls.row(menu, name), self.buttons(actions).children[0]]
        for label in actions:
            self.controls[label].layout.padding = "0 2px"  # so that the four fit on one line
        cells = super().make_controls()
        self.controls["tool"].description = ""
        return {
            "resample": self.buttons({"Resample": self.resample}),
            "samples": controls.cell(ipywidgets.VBox(rows, layout={"grid_gap": "2px"})),
            **cells,
        }

    def _show_tools(self) -> None:
        """Bring the controls of the samples up to date."""
        menu, names = self.controls["sample"], tuple(self.legend)
        with menu.hold_sync():
            if menu.options != names:
                menu.options = names
            menu.value = self.controls["name"].value = self.active
        menu.layout.border_left = f"10px solid {colour_of(self.legend[self.active].colour)}"
        self.hide("resample", self._offer is None or self._painting.has_paint)
        self.hide("brush", self.tool in ("box", "add"))

    def _boxes(self) -> dict[str, tuple[str, int]]:
        """Return the sample and the index of each rectangle on show, under the name that its events carry."""
        found: dict[str, tuple[str, int]] = {}
        for name, boxes in self._drawn.rectangles.items():
            shown = [index for index, box in enumerate(boxes) if self._on_show(box)]
            found |= {name + "\n" * age: (name, index) for age, index in enumerate(reversed(shown))}
        return found

    def _use_tool(self, event: Event) -> None:
        """Act on a stroke, a drag of a rectangle, or Ctrl+Z."""
        if event.kind == "undo":
            self.undo()
        elif event.kind == "stroke":
            points = simplified(np.rint(event.points[:, ::-1]), WOBBLE)
            if self.tool == "eraser":
                self.erase(points)
            else:
                self.paint(self.active, points)
        elif event.region is not None:
            name, index = self._boxes().get(event.name, (self.active, None))
            boxes = list(self._painting.rectangles[name])
            box = self._here(event.region) if index is None else (*boxes.pop(index)[:-2], *event.region)
            self.set(samples=self._painting.rectangles | {name: [*boxes, box]}, active=name)

    def _renamed(self, change: Any) -> None:
        if change.new != self.active:
            self.attempt(lambda: self.rename_sample(change.new))
            change.owner.value = self.active

    def _stroke(self, sample: str | None, points: Any, width: float | None, z: int | None) -> dict[str, Any]:
        shape = self._drawn.pixels.shape
        place = self.source.slice if z is None else z
        stroke = {
            "sample": sample,
            "points": points,
            "width": self.brush if width is None else width,
            "z": place,
        }
        (checked,) = check_strokes("stroke", [stroke])
        slice_of(checked, shape)
        return checked

    def _here(self, region: Rectangle) -> Rectangle:
        z = self.source.slice
        return region if z is None or len(region) == 3 else (slice(z, z + 1), *region)

    def _require_room(self, name: str) -> None:
        if name not in self.legend and len(self.legend) >= len(PALETTE):
            raise ValueError(f"There are {len(PALETTE)} samples, one for each colour: remove one first.")

    def _free_place(self) -> Region:
        """Return a square in the middle of the side of the area that is farthest from the others."""
        shape = self.source.pixels.shape
        spans = self._spans()
        grid = itertools.product(
            *(np.linspace(s.start + FIRST_SIDE / 2, s.stop - FIRST_SIDE / 2, 3) for s in spans)
        )
        taken = [parts.middle(box[-2:]) for boxes in self._drawn.rectangles.values() for box in boxes]  # type: ignore[arg-type]
        sides = list(grid)[1::2]
        best = max(sides, key=lambda place: min((math.dist(place, other) for other in taken), default=0))
        return parts.centred(shape, FIRST_SIDE, best)
