"""The law of a texture's own scores, which turns a score into a p-value.

Held-out windows of the sample give the law's centre and width. But a photographed texture also drifts from
place to place, and one small sample cannot show by how much. So where a pixel's wider surroundings all score
high, the law follows them, up to a limit; where they do not, no power is given away.
"""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..compute.threads import contiguous, kernel
from ..compute.tiling import Window, map_tiles
from ..images.pixels import Pixels
from . import scores
from .signature import CELL, box_taps, grid_shift
from .signature.sites import box_sums

DRIFT = 0.3
"""The most that the law follows its surroundings, in log squared distance, given one example."""

SURROUNDINGS = 5
"""The side of those surroundings, in windows."""

FREEDOM = 16
_CHANCE = 0.5  # surroundings that score no higher than this have not drifted
_WIDENING = 0.7  # of the law, for each unit of drift
_STEPS, _LOWEST, _HIGHEST = 32, -16, 240


@dataclass(frozen=True)
class Null:
    """Student's t for the sharpened log squared distance, which in `width`s from `centre` is the score."""

    centre: float
    width: float
    drift: float
    exponent: float
    ceiling: float

    def scores(self, squared: np.ndarray, coverage: np.ndarray, window: int) -> np.ndarray:
        """Return the scores of a grid of windows, given their squared distances."""
        clipping = scores.Clipping(self.exponent, self.ceiling)
        return (scores.sharpened(squared, coverage, clipping, window) - self.centre) / self.width

    def probability(self, score: Any, window: int) -> Any:
        """Return the p-values of a map of scores, lazily if it is lazy."""
        most, side = self.drift / self.width, SURROUNDINGS * window

        def map_tile(tile: Pixels, origin: tuple[int, int], core: Window) -> list[np.ndarray]:
            shift = grid_shift(origin)
            grid = np.pad(tile.values, [(s, 0) for s in shift], constant_values=np.nan)[::CELL, ::CELL]
            grid = np.pad(grid, (0, 1), constant_values=np.nan)
            known = ~np.isnan(grid)
            flat = contiguous(
                [np.where(known, grid.clip(max=3 * most), 0).ravel(), known.ravel()], np.float32
            )
            total, count = box_sums(flat.copy(), *grid.shape, box_taps(side))
            drift = np.where(count > 0, total / np.maximum(count, 1e-6) - _CHANCE, most).clip(0, most)
            share = box_sums(flat[1:], *grid.shape, box_taps(window))[0] / (window / CELL) ** 2
            width = (1 + _WIDENING * drift) / share.clip(0.25, 1) ** 0.35  # near a border, less was averaged
            drift, width = (scores.at_pixels(a.reshape(grid.shape), shift, core) for a in (drift, width))
            return [tail((tile.values[core] - drift) / width)]

        halo = side // 2 + 3 * CELL
        return map_tiles(map_tile, Pixels(score), [np.float32], halo=halo, label="Probabilities")[0]

    def cautious(self, score: np.ndarray) -> np.ndarray:
        """Return the value of t behind a score where the texture has drifted as far as it may."""
        most = self.drift / self.width
        return (score - most) / (1 + _WIDENING * most)


def tail(t: np.ndarray) -> np.ndarray:
    """Return the chance that Student's t with `FREEDOM` degrees exceeds each value, as float32."""
    return _look_up(contiguous(t, np.float32).ravel(), _tail_table()).reshape(t.shape)


def behind(probability: np.ndarray) -> np.ndarray:
    """Return the t whose `tail` is each probability."""
    from scipy.special import stdtrit

    return -stdtrit(FREEDOM, probability.clip(max=1 - 1e-7).astype(float))


@functools.cache
def _tail_table() -> np.ndarray:
    from scipy.special import stdtr

    return stdtr(FREEDOM, -np.arange(_LOWEST * _STEPS, _HIGHEST * _STEPS + 2) / _STEPS).astype(np.float32)


@kernel
def _look_up(t: np.ndarray, table: np.ndarray) -> np.ndarray:
    out = np.empty(len(t), np.float32)
    for i in range(len(t)):
        if t[i] == t[i]:
            place = (min(max(t[i], _LOWEST), _HIGHEST) - _LOWEST) * _STEPS
            below = int(place)
            out[i] = table[below] + (place - below) * (table[below + 1] - table[below])
        else:
            out[i] = np.nan
    return out
