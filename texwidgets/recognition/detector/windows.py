"""Read an image as windows: the signature of the square around every cell."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...checks import check_integer
from ...images.pixels import Pixels
from ..signature import Cells, Signature

KNEE = 3.0
"""Beyond so many of the sample's deviations, values grow as their log.

A Gaussian texture is left almost as it is, while in speckle one bright pixel no longer decides its window.
"""


def check_window(window: int) -> int:
    return check_integer("window", window, 5, 255, odd=True)


class Windows(NamedTuple):
    """Blocks of (feature, cell), and on the grid of cells, the part of each window that was usable."""

    features: list[np.ndarray]
    coverage: np.ndarray

    def at(self, cells: np.ndarray) -> np.ndarray:
        """Return (feature, window) for some cells, given by their flat indices."""
        return np.concatenate([block.take(cells, axis=1) for block in self.features])


@dataclass(frozen=True)
class Reader:
    """A signature, the side of the window that it is averaged over, and the `KNEE` that it reads with."""

    signature: Signature
    window: int
    knee: float = KNEE

    @property
    def small_window(self) -> float:
        """The side of the windows that give a metric its shape, since a sample holds too few whole ones."""
        return max(self.window / 3, 8)  # under two cells, most landmarks have no share

    @property
    def halo(self) -> int:
        """How far from a cell a pixel can change its window."""
        return self.signature.halo + self.window // 2

    def planes(self, pixels: Pixels) -> np.ndarray:
        planes = self.signature.planes(pixels)
        extreme = np.abs(planes) > self.knee
        values = planes[extreme]
        beyond = np.minimum(np.abs(values) - self.knee, 1e3)  # so that no dead sensor's 1e38 stands out more
        planes[extreme] = np.sign(values) * (self.knee + np.log1p(beyond))
        return planes

    def read(self, pixels: Pixels, origin: tuple[int, ...] = (0, 0)) -> Windows:
        """Return the windows of a 2-D tile that starts at `origin`."""
        return self.windows(self.signature.cells(self.planes(pixels), origin), self.window)

    def windows(self, cells: Cells, side: float) -> Windows:
        """Sum `cells`, which are overwritten, into windows of `side` pixels."""
        features, coverage = self.signature.windows(cells, side)
        return Windows(features, coverage.reshape(cells.shape))
