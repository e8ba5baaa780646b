"""Remember what was found in the latest small images, so that a new stroke or slice costs little."""

import functools
import hashlib
import threading
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

import numpy as np

from ...images.pixels import Pixels
from ..signature import Signature
from .features import Features, Plane

T = TypeVar("T")

SMALL = 2**20
"""A plane of up to so many pixels is described whole, with no tiles, and remembered."""

MOST_BYTES = 2**28
"""For features: enough for one such plane, or for eight of 512 x 512."""

MOST_FINDINGS = 2**26
"""The bytes for what is made of them: enough for the scores of three classes on ten slices of 512 x 512."""


def is_small(pixels: Pixels) -> bool:
    return not pixels.lazy and pixels.shape[-2] * pixels.shape[-1] <= SMALL


class Shelf:
    """Results by their keys. When their arrays pass `most_bytes`, those that were used longest ago go."""

    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self._items: dict[Hashable, tuple[Any, int]] = {}
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._items)

    def clear(self) -> None:
        with self._lock:
            self._items.clear()

    def recall(self, key: Hashable, compute: Callable[[], T], size: Callable[[T], int]) -> T:
        """Return the result that is kept under `key`, or else ``compute()``. It must not be changed."""
        with self._lock:
            item = self._items.pop(key, None)
        if item is None:
            result = compute()
            item = result, size(result)
        with self._lock:
            self._items[key] = item
            while sum(taken for _, taken in self._items.values()) > self._most_bytes:
                del self._items[next(iter(self._items))]
        return item[0]


class Memory:
    """Features, and a fitted model's `findings`, filed under a digest of the pixels. A copy starts empty."""

    def __init__(self) -> None:
        self._planes, self.findings = Shelf(MOST_BYTES), Shelf(MOST_FINDINGS)

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Memory, ()

    def signature(self, samples: list[Pixels]) -> Signature:
        """Return the usual signature, in the units of some images' surveys."""
        key = digest(array for sample in samples for array in (sample.values, sample.valid))
        fit = functools.partial(Signature.fit, samples, order=2, bandwidth=None)
        return self._planes.recall(key, fit, lambda found: sum(marks.nbytes for marks in found.landmarks))

    def describe(
        self, features: Features, tile: Pixels, origin: tuple[int, ...], key: Hashable = None
    ) -> Plane:
        """Return ``features.describe(tile, origin)``. Give their `plane_key` if it is at hand."""
        key = key or plane_key(features, tile, origin)
        return self._planes.recall(key, lambda: features.describe(tile, origin), _bytes)


def plane_key(features: Features, tile: Pixels, origin: tuple[int, ...]) -> Hashable:
    """Return all that a tile's features depend on."""
    signature = features.signature
    arrays = tile.values, tile.valid, signature.band_units, *signature.landmarks
    units = signature.centre, signature.spread, signature.bandwidth / signature.rule, signature.colour
    return digest(arrays), origin, units, features.steps


def digest(arrays: Iterable[np.ndarray | None]) -> bytes:
    """Return a short name for the shapes, the types and the values of some arrays."""
    found = hashlib.sha256()
    for array in arrays:
        found.update(b"none" if array is None else f"{array.shape} {array.dtype.str}".encode())
        if array is not None:
            found.update(np.ascontiguousarray(array).data)
    return found.digest()


def _bytes(plane: Plane) -> int:
    return sum(block.values.nbytes for block in plane.blocks)
