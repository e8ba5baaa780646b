"""The explorer of Paget's Markov random field."""

from typing import Any

import ipywidgets
import traitlets
import xarray as xr

from ..images.intake import Image
from ..plots.fields import MarkovStudy
from ..plots.parts import as_region
from ..plots.scene import Scene
from . import code, controls
from .controls import Whole, setting
from .explorer import Explorer
from .source import image_traits

MAX_SIDE = 256
"""The longest side of a sample: synthesis compares every pixel with every site of it."""


class MarkovExplorer(Explorer):
    """A sample's neighbourhoods, the histogram against the Parzen estimate, and a synthesis.

    Parameters
    ----------
    image
        An array, a DataArray or a path; by default an example.
    **settings
        Any of the traits ``example``, ``z``, ``region`` (slices of the image, at most 256 on a side),
        ``site`` ((y, x) in the sample), ``order``, ``bandwidth``, ``levels``, ``size`` and ``seed``.

    Attributes
    ----------
    result
        A Dataset of ``histogram`` and ``parzen`` (the site's conditional density) and ``synthesis``.
    """

    _name = "markov"
    _hint = (
        "Drag on the image to choose a sample. Click in the sample, or use the arrow keys, to move the site."
    )

    image, example, z = image_traits("granite")
    region = setting(traitlets.Any(None), explanation="The sample, as np.s_[rows, columns].")
    site = setting(controls.place(), explanation="The (y, x) in the sample whose neighbours are given.")
    order = controls.order()
    bandwidth = controls.Bandwidth()
    levels = setting(Whole(12, min=2, max=64), "Levels", "Finer bins leave fewer matching sites.")
    size = setting(
        Whole(48, min=16, max=512), "Size", "The side of the synthesis, in pixels.", max=96, step=8
    )
    seed = setting(Whole(0, min=0), "Seed", "Each seed is another draw from the model.", max=20)

    def __init__(self, image: "Image | None" = None, **settings: Any) -> None:
        super().__init__(image=image, **settings)

    def _make_controls(self) -> dict[str, ipywidgets.Widget]:
        self._window = controls.BandwidthControl(self)
        return {"order": self._cell("order"), "bandwidth": self._window.cell} | {
            name: self._cell(name) for name in ("levels", "size", "seed")
        }

    def _open(self, changed: Any) -> MarkovStudy:
        if changed & {"image", "example"}:
            self._reset(changed, region=None, site=None, bandwidth=None)
        return MarkovStudy(self._sources[0].pixels)

    def _scene(self) -> Scene:
        study = self._study
        rows, columns = as_region(
            study.default_region if self.region is None else self.region, study.pixels.shape
        )
        self.region = tuple(slice(s.start, min(s.stop, s.start + MAX_SIDE)) for s in (rows, columns))
        scene = study.scene(
            self.region, self.site, self.order, self.bandwidth, self.levels, self.size, self.seed
        )
        if scene.error is None:
            field = study.field(self.region, self.order, self.bandwidth)
            self.site = study.site_in(field, self.site)
            self._window.show(self.bandwidth, field.rule_bandwidth)
        if self.region != (rows, columns):
            scene.summary = (
                f"The sample was cut to {MAX_SIDE} pixels a side, to keep synthesis quick. {scene.summary}"
            )
        return scene

    def _react(self, event: dict[str, Any]) -> None:
        if event["type"] == "box":
            self.set(region=event["region"], site=None)
        elif event["type"] == "pick" and event["key"] != "image":
            self.site = round(event["y"]), round(event["x"])
        elif event["type"] == "step":
            self.site = self.site[0] + event["dy"], self.site[1] + event["dx"]

    def _result(self) -> xr.Dataset:
        field = self._study.field(self.region, self.order, self.bandwidth)
        given = field.neighbours(*self.site)
        densities = {
            method: field.conditional(given, method=method, levels=self.levels).drop_vars("matches")
            for method in ("histogram", "parzen")
        }
        return xr.Dataset(
            {**densities, "synthesis": self._study.synthesis(field, self.size, self.seed).copy()}
        )

    def _code(self) -> list[str]:
        return [
            "field = "
            + code.call(
                "tw.MarkovField",
                self._sources[0].image(self.region),
                order=self.order,
                bandwidth=self.bandwidth,
            ),
            f"given = field.neighbours{self.site}",
            "densities = {",
            f"    method: field.conditional(given, method=method, levels={self.levels}).drop_vars('matches')",
            "    for method in ('histogram', 'parzen')",
            "}",
            f"synthesis = field.synthesize({self.size, self.size}, seed={self.seed})",
            "result = xr.Dataset({**densities, 'synthesis': synthesis})",
        ]
