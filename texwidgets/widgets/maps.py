"""The explorer of probability maps and segmentation."""

import itertools
import math
from typing import Any

import ipywidgets
import numpy as np
import xarray as xr

from ..plots import parts
from ..plots.marks import PALETTE, Region
from ..plots.scene import Scene
from . import code, settings
from .events import Event
from .image_explorer import ImageExplorer
from .map_study import MapSettings, MapStudy, within
from .settings import Bandwidth, Choice, Setting, Slider

LIVE_PIXELS = 1_100_000
AREA_SIDE = 640
"""An image with more than `LIVE_PIXELS` opens with only a square of this side mapped."""
ALPHAS = (0, 0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3)
ALL = np.s_[:, :]
FIRST_SAMPLES = {"tissue": np.s_[20:120, 20:120]}
"""Where an example's sample starts, if its middle is not one texture."""


class MapExplorer(ImageExplorer):
    """Drag a sample on an image and see where else that texture is; with several samples, segment it.

    Parameters
    ----------
    image
        An array, a DataArray or a path; by default an example.
    **settings
        Any of the traits ``example``, ``z``, ``mask``, ``method``, ``order``, ``bandwidth``, ``window``,
        ``alpha``, ``opacity``, and these:

        - ``samples``, from each name to its ``np.s_[rows, columns]``; ``active``, the name of the one that a
          drag replaces; and ``region``, that one's slices.
        - ``probe``, the (y, x) whose evidence is on show.
        - ``area``, the slices that are mapped, at full resolution. None means all of an image of up to 1.1
          megapixels, and a square of 640 pixels in a larger one; ``np.s_[:, :]`` maps all of that too.

    Attributes
    ----------
    result
        What `texwidgets.probability_map` gives for the ``area``; with several samples and the calibrated
        method, what `texwidgets.segment` gives.
    """

    hint = (
        "Drag to draw, move or resize a sample. Zoom: Ctrl+wheel, or + - 0. Pan: Shift+drag, or Alt+arrows."
    )

    all_bands = True

    example = "mosaic"
    samples = Setting({}, per_image=True)
    active = Setting("", per_image=True)
    region = Setting(per_image=True)
    area = Setting(per_image=True)
    probe = settings.place("The (y, x) whose evidence is on show.")
    method = Choice(
        {"calibrated": "calibrated", "paget": "Paget's, as published"},
        help="Paget's p-values come out far too low.",
    )
    order = settings.order()
    bandwidth = Bandwidth()
    window = Slider(
        25, 7, 39, limits=(7, 255), odd=True, label="Test window", help="Wider is surer, but blurs borders."
    )
    alpha = Slider(0.01, 0, 0.5, stops=ALPHAS, help="Below this p-value, a window is rejected.")
    opacity = Slider(0.6, 0, 1, 0.05, help="How much the map hides the image.")

    def add_sample(self, name: str = "", region: Region | None = None) -> None:
        """Add a sample and make it the active one. By default it lies as far as it can from the others."""
        if self.source.pixels is None:
            raise ValueError(f"There is no image. {self.status}")
        if len(self.samples) >= len(PALETTE):
            raise ValueError(
                f"There are {len(PALETTE)} samples, one for each colour: use tw.segment for more."
            )
        name = name or next(f"sample {n}" for n in itertools.count(1) if f"sample {n}" not in self.samples)
        self.set(samples=self.samples | {name: region or self._free_place()}, active=name)

    def remove_sample(self, name: str = "") -> None:
        """Remove a sample, by default the active one."""
        if len(self.samples) < 2:
            raise ValueError("This is the only sample: drag on the image to replace it.")
        self.samples = {key: value for key, value in self.samples.items() if key != (name or self.active)}

    def make_controls(self) -> dict[str, ipywidgets.Widget]:
        name = self.controls["name"] = ipywidgets.Text(
            continuous_update=False, tooltip="The active sample's name"
        )
        self.follow(name, self._renamed)
        areas = {"Map all of it": lambda: self.set(area=ALL), "Map a part": lambda: self.set(area=None)}
        return super().make_controls() | {
            "samples": self.buttons({"Add sample": self.add_sample, "Remove": self.remove_sample}, name),
            "area": self.buttons(areas),
        }

    def _renamed(self, name: str) -> dict[str, Any]:
        if not (name := name.strip()) or name in self.samples:
            return {"active": name or self.active}
        return {
            "samples": {name if k == self.active else k: v for k, v in self.samples.items()},
            "active": name,
        }

    def prepare(self) -> None:
        pixels = self.source.pixels
        self._large = math.prod(pixels.shape) > LIVE_PIXELS
        self.hide("area", not self._large)
        self.study = MapStudy(pixels)

    def _settings(self) -> MapSettings:
        names = ("samples", "active", "area", "method", "order", "bandwidth", "window", "alpha")
        return MapSettings(*(getattr(self, name) for name in names))

    def draw(self) -> Scene:
        shape = self.study.pixels.shape
        first = FIRST_SAMPLES.get(self.example) or parts.centred(shape, 80)
        samples = dict(self.samples) or {self.active or "sample 1": first}
        if self.active not in samples:
            self.active = next(reversed(samples))
        if self.region is not None and ("region" in self.changed or not self.samples):
            samples[self.active] = self.region
        self.samples = {
            name: parts.as_region(region, shape, name=repr(name)) for name, region in samples.items()
        }
        self.region, self.controls["name"].value = self.samples[self.active], self.active
        if self.area is None and self._large:
            self.area = parts.centred(shape, AREA_SIDE, parts.middle(self.region))
        elif self.area is not None:
            self.area = parts.as_region(self.area, shape, name="area")
        rows, columns = self.area or parts.as_region(ALL, shape)
        y, x = self.probe or (parts.middle(self.region)[0], (self.region[1].stop + columns.stop) // 2)
        self.probe = np.clip(y, rows.start, rows.stop - 1), np.clip(x, columns.start, columns.stop - 1)
        scene = self.study.scene(self.picture, self._settings(), self.probe, self.opacity)
        if scene.error is None:
            Bandwidth.around(self.bound["bandwidth"], self.study.rule(self._settings()))
        return scene

    def react(self, event: Event) -> None:
        if event.kind == "step":
            self.probe = (
                self.probe[0] + event.dy * event.size,
                self.probe[1] + event.dx * event.size,
            )
        elif event.kind == "box" and event.key == "map":
            self.area = event.region
        elif event.kind == "box":
            self.set(active=event.name, region=event.region)
        elif event.kind == "pick":
            y, x = round(event.y), round(event.x)
            spot = np.s_[y : y + 1, x : x + 1]
            hit = [name for name, region in self.samples.items() if within(spot, region)]
            settings = {"probe": (y, x), "active": hit[-1] if hit else self.active}
            if self.area is not None and not within(spot, self.area):
                settings["area"] = parts.centred(self.study.pixels.shape, AREA_SIDE, (y, x))
            self.set(**settings)

    def _free_place(self) -> Region:
        rows, columns = self.area or parts.as_region(ALL, self.study.pixels.shape)
        side = max(2 * self.window + 6, 56)
        grid = itertools.product(
            *(np.linspace(s.start + side / 2, s.stop - side / 2, 3) for s in (rows, columns))
        )
        taken = [parts.middle(region) for region in self.samples.values()]
        sides = list(grid)[1::2] + taken[:1]
        best = max(sides, key=lambda place: min(math.dist(place, other) for other in taken))
        return parts.centred(self.study.pixels.shape, side, best)

    def compute(self) -> xr.Dataset:
        return self.study.result(self._settings()).copy(deep=True)

    def write_code(self) -> list[str]:
        source, settings = self.source, self._settings()
        image, mask = source.image(self.area), source.mask(self.area)

        def sample(region: Region) -> tuple[bool, str]:
            """Say whether a sample lies in the mapped area, and give it as slices of that or as an image."""
            if (inside := settings.in_area(region)) is not None:
                return True, code.literal(inside)
            cut = source.image(region)
            return False, f"np.ma.masked_array({cut}, {source.mask(region)[0][5:]} == 0)" if mask else cut

        options = {"window": self.window, "order": self.order, "bandwidth": self.bandwidth}
        if settings.segmenting:
            lines = [f"    {name!r}: {sample(region)[1]}," for name, region in self.samples.items()]
            call = code.call("tw.segment", image, "samples", *mask, alpha=self.alpha, **options)
            return ["samples = {", *lines, "}", f"result = {call}"]
        inside, given = sample(self.region)
        given = f"region={given}" if inside else given
        return [
            "result = " + code.call("tw.probability_map", image, given, *mask, method=self.method, **options)
        ]
