"""Turned, mirrored and zoomed copies of training images: how another image of a class may differ."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from .. import views


class View(NamedTuple):
    """A way to look at an image. The default is the image as it is.

    Attributes
    ----------
    side
        Of a larger result, only the middle of this side is kept.
    """

    degrees: float = 0
    mirrored: bool = False
    zoom: float = 1
    side: int | None = None

    @property
    def turns(self) -> bool:
        """Whether directions change."""
        return self.degrees != 0 or self.mirrored

    def __call__(self, planes: np.ndarray) -> np.ndarray:
        """Return (plane, y, x) in this view, with NaN where it shows nothing valid."""
        if self.side is not None:
            planes = views.middle(planes, round(self.side / self.zoom))
        if self.mirrored:
            planes = planes[:, :, ::-1]
        if self.zoom != 1:
            planes = np.stack([_resized(plane, self.zoom) for plane in planes])
        return views.warp(planes, self.degrees)


UPRIGHT = View()

VARIANTS = (
    View(mirrored=True),
    View(zoom=0.5),
    View(degrees=25),
    View(zoom=0.7),
    View(zoom=2),
    View(degrees=90, mirrored=True),
    View(degrees=-25),
    View(zoom=1.4),
    View(degrees=180, mirrored=True),
)
"""Tuned on KTH-TIPS, which gains from the zooms, and on Brodatz, which gains from the turns."""

TURNS = tuple(View(degrees=150 * k % 360) for k in range(1, 12))
"""With the image itself, every 30 degrees, in an order of which any few are far apart."""

MOST_VIEWS = 36
"""Of each of those two kinds, for a class. They take most of the time of a fit, and more gain little."""

TRIMMED = 13 / 8
"""The side of a variant, in windows, where a class has too many images for each to get every variant: the
least that holds 2 x 2 windows which overlap by less than half."""


def share_out(choices: tuple[View, ...], count: int) -> list[tuple[View, ...]]:
    """Return the views for each of a class's `count` images. Images and views are all used equally often."""
    each = min(max(MOST_VIEWS // count, 1), len(choices))
    shares: list[tuple[View, ...]] = [()] * count
    for turn, image in enumerate(views.spread_out(count, MOST_VIEWS)):
        shares[image] = tuple(choices[(turn * each + i) % len(choices)] for i in range(each))
    return shares


def _resized(plane: np.ndarray, zoom: float) -> np.ndarray:
    height, width = (max(round(size * zoom), 1) for size in plane.shape)
    picture = Image.fromarray(np.ascontiguousarray(plane))
    return np.asarray(picture.resize((width, height), Image.Resampling.BICUBIC))
