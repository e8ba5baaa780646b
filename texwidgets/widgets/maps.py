"""The explorer of probability maps and segmentation."""

import itertools
import math
from typing import Any

import ipywidgets
import numpy as np
import traitlets
import xarray as xr

from ..images.intake import Image
from ..plots import parts
from ..plots.map_study import MapSettings, MapStudy, within
from ..plots.scene import PALETTE, Region, Scene
from . import code, controls
from .controls import Whole, setting
from .explorer import Explorer
from .source import image_traits

LIVE_PIXELS = 1_100_000
AREA_SIDE = 640
"""An image with more than `LIVE_PIXELS` opens with only a square of this side mapped."""
ALL = np.s_[:, :]
FIRST_SAMPLES = {"tissue": np.s_[20:120, 20:120]}
"""Where an example's sample starts, if its middle is not one texture."""


class MapExplorer(Explorer):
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

    _name = "map"
    _hint = (
        "Drag to draw, move or resize a sample (or arrows, Shift+arrows). "
        "Zoom: Ctrl+wheel, or + - 0. Pan: Shift+drag, or Alt+arrows."
    )

    image, example, z = image_traits("mosaic")
    mask = controls.mask()
    samples = setting(traitlets.Dict(key_trait=traitlets.Unicode()))
    active = setting(traitlets.Unicode())
    region = setting(traitlets.Any(None))
    area = setting(traitlets.Any(None))
    probe = setting(controls.place())
    method = controls.choice(
        {"calibrated": "calibrated", "paget": "Paget's, as published"},
        "Method",
        "Paget's p-values come out far too low.",
    )
    order = controls.order()
    bandwidth = controls.Bandwidth()
    window = setting(
        Whole(25, min=7, max=255), "Test window", "Wider is surer, but blurs borders.", max=39, step=2
    )
    alpha = setting(
        traitlets.Float(0.01, min=0.0, max=0.5),
        "Alpha",
        "Below this p-value, a window is rejected.",
        base=10, min=-4, max=-0.5, step=0.1, readout_format=".2g",
    )  # fmt: skip
    opacity = setting(
        traitlets.Float(0.6, min=0.0, max=1.0), "Opacity", "How much the map hides the image.", step=0.05
    )

    def __init__(self, image: "Image | None" = None, **settings: Any) -> None:
        super().__init__(image=image, **settings)

    def add_sample(self, name: str = "", region: Region | None = None) -> None:
        """Add a sample and make it the active one. By default it lies as far as it can from the others."""
        self._require_image()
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

    def _make_controls(self) -> dict[str, ipywidgets.Widget]:
        self._window = controls.BandwidthControl(self)
        name = self.controls["name"] = ipywidgets.Text(
            continuous_update=False, tooltip="The active sample's name"
        )
        self.follow(name, self._renamed)
        actions = {"Add sample": self.add_sample, "Remove": self.remove_sample}
        cells = {key: self._cell(key) for key in ("method", "order")} | {"bandwidth": self._window.cell}
        cells |= {key: self._cell(key) for key in ("window", "alpha", "opacity")}
        cells["samples"] = self._buttons("Name this sample, or add one to segment.", actions, name)
        areas = {"Map all of it": lambda: self.set(area=ALL), "Map a part": lambda: self.set(area=None)}
        cells["area"] = self._buttons("Large image: drag the white frame about.", areas)
        return cells

    def _renamed(self, name: str) -> dict[str, Any]:
        if not (name := name.strip()) or name in self.samples:
            return {"active": name or self.active}
        return {
            "samples": {name if k == self.active else k: v for k, v in self.samples.items()},
            "active": name,
        }

    def _open(self, changed: Any) -> MapStudy:
        if changed & {"image", "example"}:
            self._reset(changed, samples={}, active="", region=None, area=None, probe=None, bandwidth=None)
        pixels = self._sources[0].pixels
        self._large = math.prod(pixels.shape) > LIVE_PIXELS
        (self._cells["area"].remove_class if self._large else self._cells["area"].add_class)("tw-hidden")
        return MapStudy(pixels)

    def _settings(self) -> MapSettings:
        names = ("samples", "active", "area", "method", "order", "bandwidth", "window", "alpha")
        return MapSettings(*(getattr(self, name) for name in names))

    def _scene(self) -> Scene:
        shape = self._study.pixels.shape
        first = FIRST_SAMPLES.get(self.example) or parts.centred(shape, 80)
        samples = dict(self.samples) or {self.active or "sample 1": first}
        if self.active not in samples:
            self.active = next(reversed(samples))
        if self.region is not None and ("region" in self._fresh or not self.samples):
            samples[self.active] = self.region
        self.samples = {
            name: parts.as_region(region, shape, name=repr(name)) for name, region in samples.items()
        }
        self.region, self.controls["name"].value = self.samples[self.active], self.active
        if self.area is None and self._large:
            self.area = parts.centred(shape, AREA_SIDE, parts.middle(self.region))
            rows, columns = parts.centred(shape, 2 * AREA_SIDE, parts.middle(self.region))
            self._views["image"] = [e - 0.5 for span in (columns, rows) for e in (span.start, span.stop)]
        elif self.area is not None:
            self.area = parts.as_region(self.area, shape, name="area")
        rows, columns = self.area or parts.as_region(ALL, shape)
        y, x = self.probe or (parts.middle(self.region)[0], (self.region[1].stop + columns.stop) // 2)
        self.probe = np.clip(y, rows.start, rows.stop - 1), np.clip(x, columns.start, columns.stop - 1)
        scene = self._study.scene(self._settings(), self.probe, self.opacity)
        if scene.error is None:
            self._window.show(self.bandwidth, self._study.rule(self._settings()))
        return scene

    def _react(self, event: dict[str, Any]) -> None:
        if event["type"] == "step":
            self.probe = (
                self.probe[0] + event["dy"] * event["size"],
                self.probe[1] + event["dx"] * event["size"],
            )
        elif event["type"] == "box" and event["key"] == "map":
            self.area = event["region"]
        elif event["type"] == "box":
            self.set(active=event["name"], region=event["region"])
        else:
            y, x = round(event["y"]), round(event["x"])
            spot = np.s_[y : y + 1, x : x + 1]
            hit = [name for name, region in self.samples.items() if within(spot, region)]
            settings = {"probe": (y, x), "active": hit[-1] if hit else self.active}
            if self.area is not None and not within(spot, self.area):
                settings["area"] = parts.centred(self._study.pixels.shape, AREA_SIDE, (y, x))
            self.set(**settings)

    def _free_place(self) -> Region:
        rows, columns = self.area or parts.as_region(ALL, self._study.pixels.shape)
        side = max(2 * self.window + 6, 56)
        grid = itertools.product(
            *(np.linspace(s.start + side / 2, s.stop - side / 2, 3) for s in (rows, columns))
        )
        taken = [parts.middle(region) for region in self.samples.values()]
        sides = list(grid)[1::2] + taken[:1]
        best = max(sides, key=lambda place: min(math.dist(place, other) for other in taken))
        return parts.centred(self._study.pixels.shape, side, best)

    def _result(self) -> xr.Dataset:
        return self._study.result(self._settings()).copy(deep=True)

    def _code(self) -> list[str]:
        source, settings = self._sources[0], self._settings()
        image, mask = source.image(self.area), source.mask(self.area)

        def sample(region: Region) -> tuple[bool, str]:
            """Say whether a sample lies in the mapped area, and give it as slices of that or as an image."""
            if (inside := settings.in_area(region)) is not None:
                return True, code.literal(inside)
            cut = source.image(region)
            return False, code.call("tw.plots.parts.plane", cut, *source.mask(region)) if mask else cut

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
