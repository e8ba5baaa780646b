"""The explorer of Paget's Markov random field."""

import xarray as xr

from ..plots import parts
from ..plots.fields import SAMPLE_SIDE, markov_scene
from ..plots.scene import Scene
from ..studies.markov import FieldAtSite, MarkovStudy
from . import code, settings
from .events import Event
from .image_explorer import ImageExplorer
from .settings import Bandwidth, Setting, Slider

MAX_SIDE = 256
"""The longest side of a sample: synthesis compares every pixel with every site of it."""


class MarkovExplorer(ImageExplorer):
    """A sample's neighbourhoods, the histogram against the Parzen estimate, and a synthesis.

    Parameters
    ----------
    image : array_like, DataArray or path, optional
        By default an example.
    region : tuple of slice, optional
        The sample, as ``np.s_[rows, columns]``, at most 256 on a side; by default a square in the middle.
    site : tuple of int, optional
        The (y, x) in the sample whose neighbours are given; by default its middle.
    order : int, default 2
        Neighbours lie within ``sqrt(order)`` pixels; from 1 to 8.
    bandwidth : float, optional
        The Parzen window in the sample's grey units; by default Silverman's rule.
    levels : int, default 12
        The histogram's bins, from 2 to 64.
    size : int, default 48
        The side of the synthesis, from 16 to 512.
    seed : int, default 0
        Which synthesis is drawn.
    **settings
        ``example``, ``z``, ``bands``, ``mask`` and ``show``: see `ImageExplorer`.

    Attributes
    ----------
    result : Dataset
        ``histogram`` and ``parzen`` (the site's conditional density), and ``synthesis``.

    See Also
    --------
    texwidgets.MarkovField, texwidgets.plots.markov

    Examples
    --------
    >>> explorer = MarkovExplorer(size=24)
    >>> explorer.result["synthesis"].shape
    (24, 24)
    >>> explorer.close()
    """

    hint = (
        "Drag on the image to choose a sample. Click in the sample, or use the arrow keys, to move the site."
    )

    example = "granite"
    region = Setting(help="The sample, as np.s_[rows, columns].", per_image=True)
    site = settings.place("The (y, x) in the sample whose neighbours are given.")
    order = settings.order()
    bandwidth = Bandwidth()
    levels = Slider(12, 2, 64, help="Finer bins leave fewer matching sites.")
    size = Slider(48, 16, 96, 8, limits=(16, 512), help="The side of the synthesis, in pixels.")
    seed = Slider(0, 0, 20, limits=(0, None), help="Each seed is another draw from the model.")

    def prepare(self) -> None:
        self.study = MarkovStudy(self.source.pixels)

    def draw(self) -> Scene:
        shape = self.source.pixels.shape
        asked = parts.as_region(
            parts.centred(shape, SAMPLE_SIDE) if self.region is None else self.region, shape
        )
        self.region = tuple(slice(span.start, min(span.stop, span.start + MAX_SIDE)) for span in asked)
        try:
            found = self._examine()
        except ValueError as error:
            return markov_scene(self.picture, self.region, error)
        self.site = found.site
        Bandwidth.around(self.bound["bandwidth"], found.field.rule_bandwidth)
        scene = markov_scene(self.picture, self.region, found)
        if self.region != asked:
            scene.summary = f"The sample was cut to {MAX_SIDE} pixels a side. {scene.summary}"
        return scene

    def react(self, event: Event) -> None:
        if event.kind == "box":
            self.set(region=event.region, site=None)
        elif event.kind == "pick" and event.key != "image":
            self.site = round(event.y), round(event.x)
        elif event.kind == "step":
            self.site = self.site[0] + event.dy, self.site[1] + event.dx

    def compute(self) -> xr.Dataset:
        found = self._examine()
        densities = {"histogram": found.counted, "parzen": found.smoothed}
        densities = {method: density.drop_vars("matches") for method, density in densities.items()}
        return xr.Dataset({**densities, "synthesis": found.synthesis.copy()})

    def write_code(self) -> list[str]:
        sample = self.source.image(self.region), *self.source.mask(self.region)
        return [
            "field = " + code.call("tw.MarkovField", *sample, order=self.order, bandwidth=self.bandwidth),
            f"given = field.neighbours{self.site}",
            "densities = {",
            f"    method: field.conditional(given, method=method, levels={self.levels}).drop_vars('matches')",
            "    for method in ('histogram', 'parzen')",
            "}",
            f"synthesis = field.synthesize({self.size, self.size}, seed={self.seed})",
            "result = xr.Dataset({**densities, 'synthesis': synthesis})",
        ]

    def _examine(self) -> FieldAtSite:
        options = self.order, self.bandwidth, self.levels, self.size, self.seed
        return self.study.examine(self.region, self.site, *options)
