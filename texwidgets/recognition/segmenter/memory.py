"""Remember the features of the latest small images, so that a new stroke costs only a new head."""

import hashlib
import threading
from collections.abc import Hashable

import numpy as np

from ...images.pixels import Pixels
from .features import Features, Plane

SMALL = 2**20
"""A plane of up to so many pixels is described whole, with no tiles, and remembered."""

MOST_BYTES = 2**28
"""Enough for one such plane, or for eight of 512 x 512."""


def is_small(pixels: Pixels) -> bool:
    return not pixels.lazy and pixels.shape[-2] * pixels.shape[-1] <= SMALL


class Memory:
    """Planes' features, filed under a digest of their pixels. A copy or a pickle of it starts empty."""

    def __init__(self) -> None:
        self._planes: dict[Hashable, Plane] = {}
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Memory, ()

    def describe(self, features: Features, tile: Pixels, origin: tuple[int, ...]) -> Plane:
        """Return ``features.describe(tile, origin)``."""
        key = _key(features, tile, origin)
        with self._lock:
            plane = self._planes.pop(key, None)
        plane = plane or features.describe(tile, origin)
        with self._lock:
            self._planes[key] = plane
            while sum(map(_bytes, self._planes.values())) > MOST_BYTES:
                del self._planes[next(iter(self._planes))]
        return plane


def _key(features: Features, tile: Pixels, origin: tuple[int, ...]) -> Hashable:
    signature = features.signature
    digest = hashlib.sha256()
    for array in (tile.values, tile.valid, signature.band_units, *signature.landmarks):
        if array is not None:
            digest.update(np.ascontiguousarray(array).data)
    units = signature.centre, signature.spread, signature.bandwidth / signature.rule, signature.colour
    return digest.digest(), tile.values.shape, tile.values.dtype, origin, units, features.steps


def _bytes(plane: Plane) -> int:
    return sum(block.values.nbytes for block in plane.blocks)
