"""The explorer of two-point PDFs."""

from typing import Any

import numpy as np
import xarray as xr

from ..images.intake import Image
from ..plots.pdfs import REACH, EstimationStudy
from ..plots.scene import Scene
from . import code, controls
from .controls import Whole, setting
from .explorer import Explorer
from .source import image_traits

JOIN: dict[str, Any] = {"coords": "different", "compat": "equals"}


class EstimationExplorer(Explorer):
    """An image's two-point PDF at one offset, by relative frequency and by maximum entropy.

    Parameters
    ----------
    image
        An array, a DataArray or a path; by default an example.
    **settings
        Any of the traits ``example``, ``z``, ``mask``, ``dx``, ``dy``, ``moments``, ``levels`` and
        ``equalize``.

    Attributes
    ----------
    result
        Both PDFs: ``result.sel(estimate="frequency")`` and ``"maxent"``. None at the offset (0, 0).
    """

    _name = "estimation"
    _hint = "Hover to read values. Click the close-up, or use the arrow keys there, to move the offset."

    image, example, z = image_traits("grass")
    mask = controls.mask()
    dx = setting(Whole(2, min=-REACH, max=REACH), "dx", "How far right the second pixel lies.")
    dy = setting(Whole(0, min=-REACH, max=REACH), "dy", "How far down the second pixel lies.")
    moments = controls.moments()
    levels = controls.levels(64, 128)
    equalize = controls.equalize()

    def __init__(self, image: "Image | None" = None, **settings: Any) -> None:
        super().__init__(image=image, **settings)

    def _open(self, changed: Any) -> EstimationStudy:
        return EstimationStudy(self._sources[0].pixels)

    def _scene(self) -> Scene:
        return self._study.scene(self.dx, self.dy, self.moments, self.levels, self.equalize)

    def _react(self, event: dict[str, Any]) -> None:
        step = event["type"] == "step"
        if event["key"] == "offset":
            place = (self.dx + event["dx"], self.dy + event["dy"]) if step else (event["x"], event["y"])
            dx, dy = np.clip(np.rint(place), -REACH, REACH).astype(int)
            self.set(dx=dx, dy=dy)
        else:
            self.moments = np.clip(self.moments + event["dx"] if step else round(event["x"]), 2, 9)

    def _result(self) -> xr.DataArray | None:
        if not (self.dx or self.dy):
            return None
        pdfs = self._study.pdfs(self.dx, self.dy, self.moments, self.levels, self.equalize)
        return xr.concat(pdfs, "estimate", **JOIN).assign_coords(estimate=["frequency", "maxent"])

    def _code(self) -> list[str]:
        source = self._sources[0]
        options = {"offsets": [(self.dx, self.dy)], "levels": self.levels, "equalize": self.equalize}
        return [
            "frequency = " + code.call("tw.two_point_pdf", source.image(), *source.mask(), **options),
            "maxent = " + code.call("tw.twopoint.maxent_pdf", "frequency", moments=self.moments),
            "result = " + code.call("xr.concat", "[frequency, maxent]", "'estimate'", **JOIN),
            "result['estimate'] = ['frequency', 'maxent']",
        ]
