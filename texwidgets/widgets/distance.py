"""The explorer of the distance between two textures."""

from typing import Any

import numpy as np
import xarray as xr

from ..checks import check_integer
from ..images.intake import Image
from ..plots.distances import distance_scene, image_panels
from ..plots.scene import Scene
from ..studies.distance import Comparison
from ..studies.stages import stage
from . import code, resampling, settings
from .events import Event
from .explorer import Explorer
from .settings import Choice, Slider
from .source import Names, Source, image_settings

MAX_RANGE = 16


def _check_offset(name: str, value: Any) -> int:
    return check_integer(name, value, -MAX_RANGE, MAX_RANGE)


class DistanceExplorer(Explorer):
    """Two images' PDFs, and how the distance between them is made up of offsets and ranges.

    Parameters
    ----------
    image : array_like, DataArray or path, optional
        Image A; by default an example.
    other : array_like, DataArray or path, optional
        Image B; by default another example.
    offsets : int, default 2
        The range: every offset up to this far counts. From 1 to 16.
    method : {"maxent", "frequency"}, default "maxent"
        Whether the PDFs are fitted or counted.
    moments : int, default 5
        The fit matches orders 0 to ``moments - 1`` on each axis.
    levels : int, default 64
        The bins on each grey axis.
    equalize : {"gaussian", "uniform", None}, default "gaussian"
        The histogram that an image is given first.
    resample : bool, default False
        Whether an image with finer pixels than the other is resampled to match. Otherwise it is refused.
    dx : int, default 1
        How far right the offset reaches whose PDFs are on show.
    dy : int, default 0
        How far down it reaches.
    **settings
        ``example``, ``z``, ``bands`` and ``show``, as for `ImageExplorer`; and for image B ``other_example``,
        ``other_z`` and ``other_bands``.

    Attributes
    ----------
    result : Dataset
        ``per_offset`` over (dx, dy), and ``distance`` and its noise ``floor`` over ``range``.

    See Also
    --------
    texwidgets.distance, texwidgets.plots.distance

    Examples
    --------
    >>> explorer = DistanceExplorer(example="grass", other_example="grass")
    >>> float(explorer.result["distance"].max())
    0.0
    >>> explorer.close()
    """

    hint = "Point to read values. Click an offset, or use the arrow keys there, to see its PDFs."

    image, example, z, bands = image_settings("grass")
    other, other_example, other_z, other_bands = image_settings("brick")
    resample = resampling.offer()
    offsets = Slider(
        2, 1, 5, limits=(1, MAX_RANGE), label="Range", help="Sum over every offset this far or less."
    )
    method = Choice(
        {"maxent": "maximum entropy", "frequency": "relative frequency"},
        label="Estimate",
        help="Raw counts raise the noise floor.",
    )
    moments = settings.moments()
    levels = settings.levels(64, 96)
    equalize = settings.equalize()
    dx = settings.Setting(1, check=_check_offset)
    dy = settings.Setting(0, check=_check_offset)

    def __init__(self, image: "Image | None" = None, other: "Image | None" = None, **settings: Any) -> None:
        images = {name: given for name, given in (("image", image), ("other", other)) if given is not None}
        super().__init__(**images, **settings)

    def make_sources(self) -> list[Source]:
        names = Names("other", "other_example", "other_z", "other_bands")
        return [
            Source(self, "Image A", placeholder="or a path", variable="image_a"),
            Source(self, "Image B", names, placeholder="or a path", variable="image_b"),
        ]

    def prepare(self) -> None:
        images = [source.pixels for source in self.sources]
        self._spacings = spacings = resampling.needed(images)
        self.hide("resample", not any(spacings))
        matched = stage(lambda accepted: resampling.apply(images, spacings, accepted))
        self.study = stage(lambda accepted, **options: Comparison(*matched(accepted), **options))

    def draw(self) -> Scene:
        self.dx, self.dy = np.clip([self.dx, self.dy], -self.offsets, self.offsets)
        self.controls["moments"].disabled = self.method == "frequency"
        notes = [
            s.title + ", resampled" * bool(new) for s, new in zip(self.sources, self._spacings, strict=True)
        ]
        images = image_panels([source.picture for source in self.sources], notes)
        return distance_scene(images, self.study(self.resample, **self._options()), self.dx, self.dy)

    def react(self, event: Event) -> None:
        place = (self.dx + event.dx, self.dy + event.dy) if event.kind == "step" else (event.x, event.y)
        dx, dy = np.clip(np.rint(place), -self.offsets, self.offsets).astype(int)
        self.set(dx=dx, dy=dy)

    def compute(self) -> xr.Dataset:
        return self.study(self.resample, **self._options()).result.copy(deep=True)

    def write_code(self) -> list[str]:
        images = [
            f"tw.resample({source.image()}, {spacing})" if spacing else source.image()
            for source, spacing in zip(self.sources, self._spacings, strict=True)
        ]
        return [
            "pdfs = " + code.call("tw.twopoint.pdf_pair", *images, **self._options()),
            "result = tw.twopoint.distance_by_range(*pdfs)",
            "result['per_offset'] = tw.distance(*pdfs, per_offset=True)",
        ]

    def _options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("offsets", "method", "moments", "levels", "equalize")}
