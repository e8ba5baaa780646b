"""An explorer of one image."""

from typing import Any

import numpy as np

from ..images.intake import Image
from ..plots.marks import Raster
from .explorer import Explorer
from .settings import Given
from .source import Source, image_settings


class ImageExplorer(Explorer):
    """An `Explorer` with a bar that opens an example, a path or an upload, and a slider for a volume's slice.

    Parameters
    ----------
    image : array_like, DataArray or path, optional
        By default the example.
    example : str, optional
        The name of an example image, such as "grass", "granite" or "mosaic".
    z : int, optional
        A volume's slice; by default the middle one.
    bands : int or tuple of int, optional
        Of an image with many bands, the index of the one that is shown and analysed. In an explorer whose
        class sets ``all_bands = True``, every band is analysed, and this chooses one to show in grey, or
        three as red, green and blue.
    mask : array_like or path, optional
        Nonzero means use this pixel. A new image drops it.
    **settings
        The first value of any other setting, and ``show``: see `Explorer`.

    See Also
    --------
    Explorer : What to write in a subclass.

    Examples
    --------
    >>> import texwidgets as tw
    >>> class Threshold(ImageExplorer):
    ...     example = "gravel"
    ...     level = tw.widgets.Slider(128, 0, 255)
    ...     def draw(self):
    ...         outline = tw.plots.Outline(self.grey, self.level)
    ...         return tw.plots.image_panel("Image", self.picture, outline)
    >>> explorer = Threshold(level=90)
    >>> explorer.grey.shape, explorer.error
    ((512, 512), '')
    >>> explorer.close()
    """

    all_bands = False

    image, example, z, bands = image_settings("grass")
    mask = Given(help="Nonzero means use this pixel. A new image drops it.")

    def __init__(self, image: "Image | None" = None, **settings: Any) -> None:
        super().__init__(**settings if image is None else {"image": image, **settings})

    def make_sources(self) -> list[Source]:
        """Return the one source of the image, which is also `source`."""
        self.source = Source(self, all_bands=self.all_bands)
        return [self.source]

    @property
    def picture(self) -> Raster:
        """The image or slice on show, for `texwidgets.plots.image_panel`."""
        return self.source.picture

    @property
    def grey(self) -> np.ndarray:
        """The grey values of the image or slice on show, as a new array of floats, NaN where invalid."""
        pixels = self.source.pixels
        return np.where(pixels.validity(), pixels.grey().astype(float), np.nan)
