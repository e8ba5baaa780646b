"""Read the features at chosen pixels of one slice, as the head will meet them when it is applied."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...compute.threads import run_parallel
from ...images.pixels import Pixels
from .features import Features, Layout, slice_taps
from .lighting import Light
from .memory import Memory, is_small
from .pyramid import TINY, at_points


class _Reading(NamedTuple):
    """One slice at the points: `values` is (feature, point), and `trust` and `weight` are (block, point)."""

    values: np.ndarray
    trust: np.ndarray
    weight: np.ndarray
    sizes: list[int]
    layout: Layout


@dataclass(frozen=True, eq=False)
class PointReader:
    """An image in its light. A small one is described whole and remembered; a large one, near the points."""

    features: Features
    pixels: Pixels
    light: Light
    memory: Memory

    def read(
        self, z: tuple[int, ...], ys: np.ndarray, xs: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, Layout]:
        """Return the values and the trust, each (feature, point), and their layout. An image's `z` is ()."""
        taps = slice_taps(self.pixels)
        reach = len(taps[self.features.coarsest]) // 2
        near = [away for away in range(-reach, reach + 1) if not z or 0 <= z[0] + away < self.pixels.shape[0]]

        def read_slice(away: int) -> _Reading:
            says = {step: _tap(weights, away) for step, weights in taps.items()}
            return self._read_slice(tuple(at + away for at in z), ys, xs, says)

        readings = run_parallel(read_slice, near)
        values, trust, _, sizes, layout = readings[0]
        if len(readings) > 1:
            weights = np.array([reading.weight for reading in readings])
            trusted = weights * [reading.trust for reading in readings]
            trust = trusted.sum(axis=0) / np.maximum(weights.sum(axis=0), TINY)
            parts = trusted / np.maximum(trusted.sum(axis=0), TINY)
            values = np.zeros_like(values)
            for reading, part in zip(readings, parts, strict=True):
                values += reading.values * np.repeat(part, sizes, axis=0)
        return values, np.repeat(trust, sizes, axis=0), layout

    def _read_slice(
        self, z: tuple[int, ...], ys: np.ndarray, xs: np.ndarray, says: dict[int, float]
    ) -> _Reading:
        if is_small(self.pixels):
            top = left = 0
            plane = self.memory.describe(self.features, self.light.apply(self.pixels[z]), (0, 0))
        else:
            halo = self.features.halo
            top, left = (max(int(places.min()) - halo, 0) for places in (ys, xs))
            tile = self.pixels[*z, top : ys.max() + 1 + halo, left : xs.max() + 1 + halo].compute()
            wanted = slice(ys.min() - top, ys.max() + 1 - top), slice(xs.min() - left, xs.max() + 1 - left)
            plane = self.features.describe(self.light.apply(tile), (top, left), wanted)
        places = ys - top + plane.shift[0], xs - left + plane.shift[1]

        def at(grid: np.ndarray | None, step: int) -> np.ndarray:
            return np.ones(len(ys), np.float32) if grid is None else at_points(grid[None], step, *places)[0]

        values = run_parallel(lambda block: at_points(block.values, block.step, *places), plane.blocks)
        weights = {step: says[step] * at(validity, step) for step, validity in plane.validity.items()}
        return _Reading(
            np.concatenate(values),
            np.array([at(block.trust, block.step) for block in plane.blocks]),
            np.array([weights[block.step] for block in plane.blocks]),
            [len(part) for part in values],
            plane.layout(),
        )


def _tap(taps: np.ndarray, away: int) -> float:
    return float(taps[len(taps) // 2 + away]) if abs(away) <= len(taps) // 2 else 0.0
