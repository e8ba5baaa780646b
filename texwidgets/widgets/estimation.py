"""The explorer of two-point PDFs."""

from typing import Any

import numpy as np
import xarray as xr

from ..plots.pdfs import REACH, estimation_scene
from ..plots.scene import Scene
from ..studies.estimation import Estimates, EstimationStudy
from . import code, settings
from .events import Event
from .image_explorer import ImageExplorer
from .settings import Slider

JOIN: dict[str, Any] = {"coords": "different", "compat": "equals"}


class EstimationExplorer(ImageExplorer):
    """An image's two-point PDF at one offset, by relative frequency and by maximum entropy.

    Parameters
    ----------
    image : array_like, DataArray or path, optional
        By default an example.
    dx : int, default 2
        How far right the second pixel lies, from -16 to 16.
    dy : int, default 0
        How far down the second pixel lies, from -16 to 16.
    moments : int, default 5
        The fit matches orders 0 to ``moments - 1`` on each axis; from 2 to 9.
    levels : int, default 64
        The bins on each grey axis, from 2 to 256.
    equalize : {"gaussian", "uniform", None}, default "gaussian"
        The histogram that the image is given first.
    **settings
        ``example``, ``z``, ``bands``, ``mask`` and ``show``: see `ImageExplorer`.

    Attributes
    ----------
    result : DataArray or None
        Both PDFs: ``result.sel(estimate="frequency")`` and ``"maxent"``. None at the offset (0, 0).

    See Also
    --------
    texwidgets.two_point_pdf, texwidgets.plots.estimation

    Examples
    --------
    >>> explorer = EstimationExplorer(example="brick", dx=0, dy=8)
    >>> explorer.result["estimate"].values.tolist()
    ['frequency', 'maxent']
    >>> explorer.close()
    """

    hint = "Point to read values. Click the close-up, or use the arrow keys there, to move the offset."

    dx = Slider(2, -REACH, REACH, label="dx", help="The second pixel is this far to the right.")
    dy = Slider(0, -REACH, REACH, label="dy", help="The second pixel is this far down.")
    moments = settings.moments()
    levels = settings.levels(64, 128)
    equalize = settings.equalize()

    def prepare(self) -> None:
        self.study = EstimationStudy(self.source.pixels)

    def draw(self) -> Scene:
        return estimation_scene(self.picture, self._estimates())

    def react(self, event: Event) -> None:
        stepped = event.kind == "step"
        if event.key == "offset":
            place = (self.dx + event.dx, self.dy + event.dy) if stepped else (event.x, event.y)
            dx, dy = np.clip(np.rint(place), -REACH, REACH).astype(int)
            self.set(dx=dx, dy=dy)
        elif event.key == "error":
            self.moments = np.clip(self.moments + event.dx if stepped else round(event.x), 2, 9)

    def compute(self) -> xr.DataArray | None:
        found = self._estimates()
        if found.frequency is None or found.maxent is None:
            return None
        both = xr.concat([found.frequency, found.maxent], "estimate", **JOIN)
        return both.assign_coords(estimate=["frequency", "maxent"])

    def write_code(self) -> list[str]:
        options = {"offsets": [(self.dx, self.dy)], "levels": self.levels, "equalize": self.equalize}
        return [
            "frequency = "
            + code.call("tw.two_point_pdf", self.source.image(), *self.source.mask(), **options),
            "maxent = " + code.call("tw.twopoint.maxent_pdf", "frequency", moments=self.moments),
            "result = " + code.call("xr.concat", "[frequency, maxent]", "'estimate'", **JOIN),
            "result['estimate'] = ['frequency', 'maxent']",
        ]

    def _estimates(self) -> Estimates:
        return self.study.estimate(self.dx, self.dy, self.moments, self.levels, self.equalize)
