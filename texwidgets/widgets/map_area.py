"""The part of a large image, or of a volume, that the Map explorer analyses while its user waits."""

import math
from typing import Any

import ipywidgets
import numpy as np

from ..checks import check_choice
from ..plots import parts
from ..plots.marks import Region
from . import controls
from .map_samples import SampleExplorer, check_rectangle
from .settings import Setting

LIVE_PIXELS = 1_100_000
AREA_SIDE = 640
"""Of an image with more than `LIVE_PIXELS`, a square of this side is analysed until all is asked for."""
ALL = np.s_[:, :]


class AreaExplorer(SampleExplorer):
    """The part of `MapExplorer` that keeps its `area`. Samples may lie outside it."""

    area = Setting(check=check_rectangle, per_image=True, help="The rows and columns that are analysed.")
    volume = Setting(
        False,
        check=lambda name, value: check_choice(name, value, (False, True)),
        per_image=True,
        help="Whether all of a volume is analysed.",
    )

    def _area_control(self) -> ipywidgets.Widget:
        def settings(everything: bool) -> dict[str, Any]:
            return (
                {"area": ALL if everything else None} if self.source.slice is None else {"volume": everything}
            )

        box = self.controls["everything"] = ipywidgets.Checkbox(indent=False, layout={"height": "18px"})
        self.follow(box, settings)
        return controls.cell(box, "Slower, but then the shares and the saved result are of all of it.")

    def _settle_area(self, volumes: bool) -> None:
        """Check or choose the area, and show its control. `volumes` says whether the method takes them."""
        shape, flat = self.source.pixels.shape, self.source.slice is None
        large = math.prod(shape) > LIVE_PIXELS
        self.volume = self.volume and volumes and not flat
        if self.area is not None:
            self.area = parts.as_region(self.area, shape, name="area")
        elif large:
            self.area = parts.centred(shape, AREA_SIDE, self.region and parts.middle(self.region))
        box = self.controls["everything"]
        box.description = "All of the image" if flat else "All of the volume"
        box.value = not self._in_part() if flat else self.volume
        self.hide("area", not (large or self._in_part()) if flat else not volumes)

    def _spans(self) -> Region:
        """Return the rows and columns that are analysed."""
        return parts.as_region(ALL if self.volume else self.area or ALL, self.source.pixels.shape)

    def _in_part(self) -> bool:
        return self._spans() != parts.as_region(ALL, self.source.pixels.shape)

    def _where(self) -> str:
        """Say what is analysed."""
        if self.volume:
            return "the volume"
        if self._in_part():
            return "the dashed area"
        return "the image" if self.source.slice is None else f"slice {self.source.slice}"

    def _bring_area(self, y: float, x: float) -> None:
        """Move the area to a place that lies outside it."""
        rows, columns = self._spans()
        if self._in_part() and not (rows.start <= y < rows.stop and columns.start <= x < columns.stop):
            side = max(rows.stop - rows.start, columns.stop - columns.start)
            self.area = parts.centred(self.source.pixels.shape, side, (y, x))
