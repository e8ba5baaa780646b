"""Describe a whole image, for classification, by the signatures of a few overlapping windows."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..images.pixels import Pixels
from . import views
from .signature import CELL, Signature, grey_units

PIECE = 512
MAX_TRAINING_PIECES = 4

View = Callable[[np.ndarray], np.ndarray]

VARIANTS: tuple[View, ...] = (
    lambda planes: planes[:, :, ::-1],
    functools.partial(views.warp, degrees=25),
    functools.partial(views.warp, zoom=0.8),
    lambda planes: planes.transpose(0, 2, 1),
    functools.partial(views.warp, degrees=-25),
    functools.partial(views.warp, zoom=1.25),
    lambda planes: planes[:, ::-1],
)
"""Ways in which another image of a class may differ from those at hand."""

TURNS: tuple[View, ...] = tuple(functools.partial(views.warp, degrees=150 * k % 360) for k in range(12))
"""Every 30 degrees, in an order of which any few are far apart."""


class Description(NamedTuple):
    """(window, feature), and how much of a whole window each one is."""

    features: np.ndarray
    coverage: np.ndarray


@dataclass(frozen=True)
class Describer:
    """Windows of `side` pixels, half of a typical training image, which overlap by half."""

    signature: Signature
    side: int
    ignore_lighting: bool

    def __call__(
        self, pixels: Pixels, view: View = lambda planes: planes, most: int | None = None
    ) -> Description:
        """Describe an image as seen in a `view`, from at `most` so many pieces. It may have no window."""
        signature = self.signature
        if self.ignore_lighting:
            centre, spread, _ = grey_units([pixels])
            signature = replace(signature, centre=centre, spread=spread)
        pieces = views.pieces(pixels, PIECE)
        pieces = [pieces[i] for i in views.spread_out(len(pieces), most or len(pieces))]
        described = [self._windows(view(signature.planes(piece))) for piece in pieces]
        features, coverage = (np.concatenate(part, axis=-1) for part in zip(*described, strict=True))
        kept = coverage > coverage.max() / 3
        return Description(features.T[kept], coverage[kept])

    def _windows(self, planes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        cells = self.signature.cells(planes)
        weights = _window_weights(*planes.shape[1:], self.side)
        count = math.prod(cells.shape)
        sums = [part[:, :count] @ weights for part in cells.sums]
        blocks, coverage = self.signature.features(sums, self.side**2)
        return np.concatenate(blocks), coverage


@functools.lru_cache(8)
def _window_weights(height: int, width: int, side: int) -> np.ndarray:
    """Return (cell, window): how much of each cell lies in each window."""

    def along(size: int) -> np.ndarray:
        starts = np.linspace(0, max(size - side, 0), max(round(2 * size / side) - 1, 1 + (size > side)))
        edges = np.arange(0, size, CELL)[:, None]
        return ((np.minimum(edges + CELL, starts + side) - np.maximum(edges, starts)) / CELL).clip(0)

    return np.kron(along(height), along(width)).astype(np.float32)
