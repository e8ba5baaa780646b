"""The explorer of probability maps and segmentation."""

import math
from dataclasses import replace
from typing import Any

import ipywidgets
import numpy as np
import xarray as xr

from ..plots import map_scene, maps, parts
from ..plots.marks import Box, Mark, colour_of
from ..plots.scene import Brush, Scene
from ..studies.maps import MapStudy, SegmentStudy, Test, View
from ..studies.painting import Painting
from ..studies.stages import edges, slices, stage
from . import controls, map_code, settings
from .events import Event
from .map_outputs import ModelOutputs
from .map_tools import ToolExplorer
from .settings import Bandwidth, Choice, Slider, Toggle

ALPHAS = (0, 0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3)
HINTS = {
    "box": "drag to draw, move or resize the rectangle of {!r}",
    "add": "drag to give {!r} one more rectangle",
    "brush": "paint some of {!r}",
    "eraser": "rub out paint, or touch a rectangle to remove it",
}


class MapExplorer(ModelOutputs, ToolExplorer):
    """Mark a sample on an image and see where else that texture is; mark several, and segment it.

    Samples are rectangles, brush strokes or both. Strokes on one of your images also segment the next that
    you open, if it has the same bands and pixel size, and the model learns from the marks on all of them.

    Parameters
    ----------
    image : array_like, DataArray or path, optional
        An image or a volume, with any bands; by default an example.
    samples : dict, optional
        For each of up to 10 names, a rectangle as ``np.s_[rows, columns]``, or a list of them. In a volume,
        ``np.s_[slices, rows, columns]`` stays on its slices, and two slices go with the slice on show.
    active : str, optional
        The sample that the tools act on.
    region : tuple of slice, optional
        The active sample's latest rectangle.
    strokes : list of dict, optional
        The brush strokes, as `texwidgets.draw_labels` takes them. `paint` and `erase` add one.
    labels : array_like, DataArray or path, optional
        A label image to start from: each number is a sample, and 0 is unpainted.
    legend : dict, optional
        For each name, its number in label images and its place in the palette.
    tool : {"box", "add", "brush", "eraser"}, default "box"
        What a drag does: redraw the active sample's rectangle, give it one more, paint, or erase.
    brush : int, default 5
        The width of the brush and the eraser, in pixels.
    method : {"calibrated", "paget"}, default "calibrated"
        As in `texwidgets.probability_map`. "paget" maps the active sample, and never segments.
    order : int, default 2
        In a map, and in the test of a clicked pixel, neighbours lie within ``sqrt(order)`` pixels.
    bandwidth : float, optional
        Their Parzen window, in the sample's grey units; by default Silverman's rule.
    broad : bool, default False
        Whether a segmentation pools its votes over `window`. Otherwise its borders follow the image's edges.
        Setting `window` on a segmentation turns this on.
    window : int, default 25
        The side of the square that is judged; odd, from 7 to 255.
    alpha : float, default 0.01
        A window with a lower p-value is no match, or in a segmentation "none of these". 0 rejects nothing.
    opacity : float, default 0.4
        How much the result hides the image.
    probe : tuple of int, optional
        The (y, x) whose evidence is on show.
    area : tuple of slice, optional
        The rows and columns that are analysed, at full resolution. By default, all of an image of up to 1.1
        megapixels, and a square of 640 pixels in a larger one; ``np.s_[:, :]`` takes all of that too.
    volume : bool, default False
        Whether all of a volume is analysed, and not only the slice on show.
    **settings
        ``example``, ``z``, ``bands``, ``mask`` and ``show``: see `ImageExplorer`.

    Attributes
    ----------
    result : Dataset
        What `texwidgets.probability_map` gives, or for several samples `texwidgets.TextureSegmenter.segment`.
        Its coordinates place it on the image. If there is paint, ``painted`` is the label image of all marks.

    See Also
    --------
    texwidgets.probability_map, texwidgets.TextureSegmenter, texwidgets.plots.segmentation

    Examples
    --------
    >>> import texwidgets as tw
    >>> explorer = MapExplorer(tw.datasets.mosaic(["grass", "brick"]).image, alpha=0)
    >>> explorer.paint("grass", [(20, 20), (20, 230)])
    >>> explorer.paint("brick", [(128, 70), (128, 190)])
    >>> explorer.result["share"].to_series().round(1).to_dict()
    {'grass': 0.7, 'brick': 0.3}
    >>> explorer.model.names_
    ['grass', 'brick']
    >>> explorer.close()
    """

    hint = "Two samples or more segment it. Undo: Ctrl+Z. Zoom: Ctrl+wheel, or + - 0. Pan: Shift+drag."

    example = "mosaic"
    probe = settings.place("The (y, x) whose evidence is on show.")
    method = Choice(
        {"calibrated": "calibrated", "paget": "Paget's, as published"},
        help="Paget's p-values come out far too low.",
    )
    order = settings.order()
    bandwidth = Bandwidth()
    broad = Toggle(
        label="Broad textures only", help="Pools votes over the window, and passes over thin things."
    )
    window = Slider(
        25, 7, 39, limits=(7, 255), odd=True, label="Test window", help="Wider is surer, but blurs borders."
    )
    alpha = Slider(0.01, 0, 0.5, stops=ALPHAS, help="Below this p-value, a window is rejected.")
    opacity = Slider(0.4, 0, 1, 0.05, help="How much the result hides the image.")

    def make_controls(self) -> dict[str, ipywidgets.Widget]:
        cells = super().make_controls()
        menu, explanation = cells["method"].children
        cells["method"].children = controls.row(menu), explanation  # on one line, to leave room for a slice
        return cells | {"area": self._area_control(), **self._model_controls()}

    def draw(self) -> Scene:
        before = getattr(self, "_painting", None)
        self._settle()
        self._settle_area(volumes=self.method == "calibrated")
        self._settle_probe(repainted=self._painting is not before)
        if self.segmenting and "window" in self.changed and "broad" not in self.changed:
            self.broad = True
        self._show_controls()
        z, colours = self.source.slice, {name: entry.colour for name, entry in self.legend.items()}
        area = self._spans() if self._in_part() else None
        sheet = map_scene.Sheet(self.picture, self._sample_marks(z), colours, area, self.opacity)
        try:
            scene = self._draw_segmentation(sheet) if self.segmenting else self._draw_map(sheet)
        except ValueError as error:
            scene = replace(
                map_scene.bare_scene(sheet, "Nothing to show: see the message above."), error=error
            )
        if z is not None and (marked := self._painting.slices) and z not in marked:
            scene.summary += f" The nearest marks are on slice {min(marked, key=lambda at: abs(at - z))}."
        main = scene.panels[0]
        main.tool = "select" if self.tool in ("box", "add") else "brush"
        main.brush = Brush(
            "#ffffff" if self.tool == "eraser" else colour_of(colours[self.active]), self.brush
        )
        main.hint = HINTS[self.tool].format(self.active)
        return scene

    def react(self, event: Event) -> None:
        with self._batch():
            if event.kind == "step":
                y, x = self.probe or parts.middle(self._spans())
                self.probe = y + event.dy * event.size, x + event.dx * event.size
            elif event.kind == "box" and event.key == "map":
                self.area = event.region
            elif event.kind == "pick":
                self._pick(round(event.y), round(event.x))
            else:
                self._use_tool(event)
                if event.region is not None:
                    self._bring_area(*parts.middle(event.region))
                elif len(event.points):
                    self._bring_area(*np.median(event.points, axis=0)[::-1])

    def compute(self) -> xr.Dataset | None:
        painting, view = self._subject()
        if (result := self._solve(painting, view)) is None:
            return None
        if painting.has_paint and painting.marked:
            cut = dict(zip(painting.pixels.dims, view.box(painting.pixels), strict=True))
            result = result.assign(painted=painting.labels.isel(cut))
        place = {dim: np.array(span) for dim, span in view.place(painting.pixels).items()}
        return result.assign_coords(place).copy(deep=True)

    def write_code(self) -> list[str]:
        painting, view = self._subject()
        if self.segmenting:
            lines = map_code.segmentation_lines(
                self.source, painting, self._others, view, self._pooling, self.alpha
            )
        else:
            lines = map_code.map_lines(self.source, painting, self._sought, view, self._test, self.alpha)
        return lines + map_code.closing_lines(painting, view, view.place(painting.pixels))

    # ---- What is asked for

    @property
    def segmenting(self) -> bool:
        """Whether two or more samples are marked, on this image or on those that it learns from."""
        marked = {name for painting in self._paintings for name in painting.marked}
        return len(marked) > 1 and self.method == "calibrated"

    @property
    def _paintings(self) -> tuple[Painting, ...]:
        return self._painting, *(sheet.painting for sheet in self._others)

    @property
    def _sought(self) -> str:
        """The sample that a map is of: the active one, unless only another is marked."""
        marked = self._painting.marked
        return self.active if self.active in marked else next(iter(marked), "")

    @property
    def _test(self) -> Test:
        return Test(self.method, self.order, self.bandwidth, self.window)

    @property
    def _pooling(self) -> int | None:
        return self.window if self.broad else None

    def _subject(self) -> tuple[Painting, View]:
        """Return the marks that count, and the part that is analysed."""
        if self.volume:
            return self._painting, View(self.source.slice, None, True)
        area, marks = edges(self.area) if self._in_part() else None, self._drawn
        if marks.pixels.ndim == 3 and marks.all_float and not self.segmenting:
            return self._flat(marks, self.source.pixels), View(None, area)
        return self._painting, View(self.source.slice, area)

    def _solve(self, painting: Painting, view: View) -> xr.Dataset | None:
        if self.segmenting:
            return self._segments.segment(self._paintings, self._pooling, view, self.alpha)[0]
        return self._maps.map(painting, self._sought, view, self._test, self.alpha) if self._sought else None

    def _fitted(self) -> Any:
        if self.segmenting:
            return self._segments.model(self._paintings, self._pooling)
        if self._sought and self.method == "calibrated":
            return self._maps.detector(self._subject()[0], self._sought, self._test)
        return None

    def _forget(self) -> None:
        super()._forget()
        self._maps, self._segments = MapStudy(), SegmentStudy()
        self._flat = stage(lambda marks, plane: replace(marks, pixels=plane))
        self._paint_marks = stage(_paint_marks)
        self._greyed = stage(lambda picture, area: map_scene.greyed(picture, area and slices(area)))

    def _settle_probe(self, repainted: bool) -> None:
        rows, columns = self._spans()
        if self.segmenting and repainted and "probe" not in self.changed:
            self.probe = None  # the shares come back, and a stroke waits for no test
        elif self.probe is None and not self.segmenting:
            y, x = parts.middle(self.region or (rows, columns))
            self.probe = y, ((self.region[1].stop if self.region else x) + columns.stop) // 2
        if self.probe is not None:
            y, x = self.probe
            self.probe = np.clip(y, rows.start, rows.stop - 1), np.clip(x, columns.start, columns.stop - 1)

    def _pick(self, y: int, x: int) -> None:
        self.set(probe=(y, x))
        self._bring_area(y, x)
        for name, index in self._boxes().values():
            rows, columns = self._drawn.rectangles[name][index][-2:]
            if rows.start <= y < rows.stop and columns.start <= x < columns.stop:
                self.active = name

    # ---- Drawing

    def _show_controls(self) -> None:
        self._show_tools()
        self._show_model_controls(self.method == "calibrated")
        no_luminance = self.source.pixels.band_count not in (1, 3)  # which Paget's method needs
        calibrated, painting = self.method == "calibrated", self.tool in ("brush", "eraser")
        self.hide("method", self.segmenting or (calibrated and (painting or no_luminance)))
        for name in ("order", "bandwidth"):
            self.hide(name, self.segmenting or painting)
        self.hide("broad", not self.segmenting)
        self.hide("window", self.segmenting and not self.broad)

    def _sample_marks(self, z: int | None) -> list[Mark]:
        marks = list(self._paint_marks(self._painting, z)) if self._painting.has_paint else []
        for key, (name, index) in self._boxes().items():
            latest, colour = key == name, colour_of(self.legend[name].colour)
            active = latest and name == self.active and self.tool == "box"
            marks.append(Box(key, self._drawn.rectangles[name][index][-2:], colour, active, name * latest))  # type: ignore[arg-type]
        return marks

    def _test_probe(self, painting: Painting, view: View, name: str) -> map_scene.Probe:
        (y, x), (left, top) = self.probe, view.origin
        if name not in painting.marked:
            return map_scene.Probe(y, x, name, self.window, math.nan, None, untestable=bool(name))
        found = self._maps.evidence(painting, name, view, self._test, y - top, x - left)
        return map_scene.Probe(y, x, name, self.window, *found)

    def _draw_map(self, sheet: map_scene.Sheet) -> Scene:
        (painting, view), name = self._subject(), self._sought
        if (result := self._solve(painting, view)) is None:
            summary = f"Drag on the image to mark some of {self.active!r}."
            return replace(map_scene.bare_scene(sheet, "No sample is marked yet."), summary=summary)
        Bandwidth.around(self.bound["bandwidth"], self._maps.rule(painting, name, view, self._test))
        p, match = (view.plane(result[key], painting.pixels) for key in ("probability", "match"))
        scene = map_scene.match_scene(sheet, name, p, match, self._test_probe(painting, view, name))
        words = [f"{maps.share_of(result['match'].values):.1%} of {self._where()} matches {name!r}"]
        if np.isnan(p).all():
            words.append(f", by windows of {result.attrs['window']}. It is too small or thin for p-values.")
        else:
            words.append(f" at alpha = {self.alpha:g}.")
        if len(self.legend) > 1 and self.method == "paget":
            words.append(" Only the calibrated method segments.")
        elif unmarked := [other for other in self.legend if other != name]:
            words.append(f" Mark some of {unmarked[0]!r} to segment it.")
        return replace(scene, summary="".join(words))

    def _draw_segmentation(self, sheet: map_scene.Sheet) -> Scene:
        painting, view = self._subject()
        result, likeliest = self._segments.segment(self._paintings, self._pooling, view, self.alpha)
        shares = dict(zip(result["sample"].values.tolist(), result["share"].values.tolist(), strict=True))
        label, confidence = (view.plane(result[key], painting.pixels) for key in ("label", "confidence"))
        probe = None
        if self.probe is not None:
            (y, x), (left, top) = self.probe, view.origin
            index = view.plane(likeliest, painting.pixels)[y - top, x - left]
            probe = self._test_probe(painting, view, list(shares)[index] if index >= 0 else "")
            probe = probe._replace(confidence=float(confidence[y - top, x - left]))
        grey = self._greyed(self.picture, view.area)
        scene = map_scene.segmentation_scene(sheet, grey, label, confidence, shares, probe)
        titles = [other.title for other in self._others]
        summary = map_scene.verdict(self._where(), shares, result["confidence"].values, self.alpha, titles)
        if unused := [name for name in self.legend if name not in shares]:
            summary += f" No pixel is marked as {unused[0]!r}."
        return replace(scene, summary=summary)


def _paint_marks(painting: Painting, z: int | None) -> list[Mark]:
    return map_scene.paint_marks(painting.paint_on(z), dict(painting.legend.values()))
