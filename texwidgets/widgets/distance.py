"""The explorer of the distance between two textures."""

from typing import Any

import numpy as np
import xarray as xr

from ..images.intake import Image
from ..plots.distances import DistanceStudy
from ..plots.scene import Scene
from . import code, controls
from .controls import Whole, setting
from .explorer import Explorer
from .source import Source, image_traits

MAX_RANGE = 16


class DistanceExplorer(Explorer):
    """Two images' PDFs, and how their distance (G 3) is made up of offsets and ranges.

    Parameters
    ----------
    image, other
        Arrays, DataArrays or paths; by default examples.
    **settings
        Any of the traits ``example``, ``other_example``, ``z``, ``other_z``, ``offsets`` (a range),
        ``method``, ``moments``, ``levels``, ``equalize``, and the ``dx`` and ``dy`` whose PDFs are on show.

    Attributes
    ----------
    result
        A Dataset of ``per_offset`` over (dx, dy), and of ``distance`` and its noise ``floor`` over ``range``.
    """

    _name = "distance"
    _hint = "Hover to read values. Click an offset, or use the arrow keys there, to see its PDFs."

    image, example, z = image_traits("grass")
    other, other_example, other_z = image_traits("brick")
    offsets = setting(
        Whole(2, min=1, max=MAX_RANGE), "Range", "Sum over every offset this far or less.", max=5
    )
    method = controls.choice(
        {"maxent": "maximum entropy", "frequency": "relative frequency"},
        "Estimate",
        "Raw counts raise the noise floor.",
    )
    moments = controls.moments()
    levels = controls.levels(64, 96)
    equalize = controls.equalize()
    dx = setting(Whole(1, min=-MAX_RANGE, max=MAX_RANGE))
    dy = setting(Whole(0, min=-MAX_RANGE, max=MAX_RANGE))

    def __init__(self, image: "Image | None" = None, other: "Image | None" = None, **settings: Any) -> None:
        super().__init__(image=image, other=other, **settings)

    def _make_sources(self) -> list[Source]:
        return [
            Source(self, "Image A", variable="image_a"),
            Source(self, "Image B", ("other", "other_example", "other_z"), variable="image_b"),
        ]

    def _open(self, changed: Any) -> DistanceStudy:
        a, b = self._sources
        return DistanceStudy(a.pixels, b.pixels, (a.title, b.title))

    def _options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("offsets", "method", "moments", "levels", "equalize")}

    def _scene(self) -> Scene:
        self.dx, self.dy = np.clip([self.dx, self.dy], -self.offsets, self.offsets)
        self.controls["moments"].disabled = self.method == "frequency"
        return self._study.scene(self._study.compare(**self._options()), self.dx, self.dy)

    def _react(self, event: dict[str, Any]) -> None:
        place = (
            (self.dx + event["dx"], self.dy + event["dy"])
            if event["type"] == "step"
            else (event["x"], event["y"])
        )
        dx, dy = np.clip(np.rint(place), -self.offsets, self.offsets).astype(int)
        self.set(dx=dx, dy=dy)

    def _result(self) -> xr.Dataset:
        return self._study.compare(**self._options()).result.copy(deep=True)

    def _code(self) -> list[str]:
        return [
            "pdfs = "
            + code.call(
                "tw.twopoint.pdf_pair", *(source.image() for source in self._sources), **self._options()
            ),
            "result = tw.twopoint.distance_by_range(*pdfs)",
            "result['per_offset'] = tw.distance(*pdfs, per_offset=True)",
        ]
