"""The explorer of co-occurrence features."""

from typing import Any

import xarray as xr

from ..measures.formulas import FEATURES, REMOTE_SENSING
from ..measures.haralick_maps import MAX_WINDOW, haralick_map, has_separate_bands
from ..measures.spans import read_span
from ..plots.features import feature_scene
from ..plots.scene import Scene
from ..studies.features import FeatureStudy
from ..studies.stages import stage
from . import code, settings
from .events import Event
from .image_explorer import ImageExplorer
from .settings import Choice, Slider, Toggle

MENU = {name: FEATURES[name].title for name in ("contrast", *REMOTE_SENSING, *FEATURES)}
"""The eight of remote sensing come first."""

DIRECTIONS = {
    None: "average of all four",
    "x": "x",
    "y": "y",
    "x+y": "x+y (diagonal)",
    "x-y": "x-y (diagonal)",
}


class FeatureExplorer(ImageExplorer):
    """A co-occurrence feature's map beside the image, and the matrix and weights behind any of its pixels.

    Parameters
    ----------
    image : array_like, DataArray or path, optional
        By default an example. A volume is shown and mapped one slice at a time.
    feature : str, default "contrast"
        One of the 25 of `texwidgets.haralick`.
    window : int, default 11
        The window's side in pixels: odd, from 3 to 255.
    distance : int, default 1
        How many pixels apart a pair lies; less than `window`.
    levels : int, default 16
        The number of grey levels, from 2 to 256. They span the image's range without any hot pixels.
    direction : {None, "x", "y", "x+y", "x-y"}, optional
        The pairs' direction; by default the feature is averaged over all four.
    pixel : tuple of int, optional
        The (y, x) whose matrix is shown; by default the middle.
    band : int, default 0
        Which band to map, of an image that has three and is no colour picture.
    whole : bool, default False
        Whether to show the map of all of a large image, and not only of a square around `pixel`.
    **settings
        ``example``, ``z``, ``bands``, ``mask`` and ``show``: see `ImageExplorer`.

    Attributes
    ----------
    result : DataArray
        The feature's map over the whole image or slice, on its coordinates.

    See Also
    --------
    texwidgets.haralick_map, texwidgets.plots.haralick_map

    Examples
    --------
    >>> explorer = FeatureExplorer(feature="joint_entr", window=7)
    >>> explorer.result.dims, explorer.result.window
    (('feature', 'y', 'x'), 7)
    >>> explorer.close()
    """

    hint = "Click the image or the map, or use the arrow keys there, to choose a pixel. Ctrl+wheel zooms."

    example = "mosaic"
    feature = Choice(MENU, help="A summary of the matrix.")
    window = Slider(11, 3, 31, odd=True, limits=(3, MAX_WINDOW), help="Its side, in pixels.")
    distance = Slider(1, 1, 10, limits=(1, MAX_WINDOW - 1), help="Between a pair's pixels.")
    levels = Slider(16, 2, 64, limits=(2, 256), help="The side of the matrix.")
    direction = Choice(DIRECTIONS, help="Which way a pair lies.")
    band = Slider(0, 0, 2, help="Which of the three is mapped, from 0.", per_image=True)
    whole = Toggle(label="Map all of it", help="Slower than one square.")
    pixel = settings.place("The (y, x) whose matrix is shown.")

    def prepare(self) -> None:
        pixels = self.source.pixels
        self._by_band = pixels.banded and has_separate_bands(self.source.whole)
        self.study = stage(lambda band: FeatureStudy(pixels.band(band) if self._by_band else pixels[()]))

    def draw(self) -> Scene:
        self.hide("band", not self._by_band)
        self.hide("whole")
        try:
            study = self.study(self.band)
            self.hide("whole", not study.is_large(self.feature))
            self.pixel = study.on_image(self.pixel)
            if max(study.pixels.shape) < self.traits()["window"].min:
                raise ValueError("The image is smaller than the smallest window: choose a larger one.")
            if self.distance >= self.window:
                raise ValueError(
                    f"No pair {self.distance} pixels apart fits in a window of {self.window}: lower Distance "
                    "or raise Window."
                )
            options = self.feature, self.window, self.distance, self.levels, self.direction
            return feature_scene(self.picture, study.examine(*options, self.pixel, self.whole))
        except ValueError as error:
            return feature_scene(self.picture, error)

    def explain(self, message: str) -> str:
        if " is constant " in message:
            return (
                "What is on show has a single grey value, so it has no texture: choose another image or part."
            )
        if "nearly all its pixels lie in" in message:
            return "Some extreme pixels stretch the grey levels, so the rest fall in one or two of them."
        return message

    def react(self, event: Event) -> None:
        if event.kind == "pick":
            self.pixel = round(event.y), round(event.x)
        elif event.kind == "step":
            self.pixel = self.pixel[0] + event.dy * event.size, self.pixel[1] + event.dx * event.size

    def compute(self) -> xr.DataArray:
        result = haralick_map(self.source.pixels, **self._options())
        result = result.isel(band=self.band) if self._by_band else result
        return result if self.direction is None else result.sel(direction=self.direction)

    def write_code(self) -> list[str]:
        call = code.call("tw.haralick_map", self.source.image(), *self.source.mask(), **self._options())
        call += f".isel(band={self.band})" if self._by_band else ""
        call += "" if self.direction is None else f".sel(direction={self.direction!r})"
        return [f"result = {call}"]

    def _options(self) -> dict[str, Any]:
        """Return the arguments that give the map on show, without those that say nothing new."""
        study = self.study(self.band)
        span = read_span(study.pixels, outliers=False)
        options = {"window": self.window, "features": self.feature, "distance": self.distance}
        options["levels"] = self.levels
        if study.value_range != (span.low, span.high) or self._by_band:
            options["value_range"] = study.value_range
        if self.direction is not None:
            options["per_direction"] = True
        if self._by_band:
            options["channel_axis"] = -1
        return options
