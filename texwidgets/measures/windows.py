"""The co-occurrence matrices of every window of a tile, as running sums.

A pair is filed under the corner of the box that its two ends span. The pairs of one direction that lie in a
window then fill a smaller box. A statistic that is a sum over pairs is a sum over that box, at a fixed cost a
pixel. One that needs a histogram updates it as the box slides along a row, at a cost of one face of the box.

All sums are in whole numbers, so that nothing drifts along a row and the tiling changes no digit.
"""

import functools
import itertools
import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from .formulas import Distribution, GapWeight, Matrices
from .sliding import (
    add_boxes,
    file_pairs,
    reciprocals,
    scaled_products,
    slide_columns,
    slide_largest,
    slide_sums,
)

CELLS_PER_PAIR = 4
"""Reading about this many cells of a histogram takes as long as moving one pair into it and out again."""


class WindowMatrices(Matrices):
    """A matrix for each position of a `window` within `codes`, holding the pairs at all of `steps`.

    `codes` is (slices, rows, columns). In it, `levels` marks a pixel that is invalid or beyond the image.
    """

    def __init__(self, codes: np.ndarray, levels: int, window: Sequence[int], steps: np.ndarray) -> None:
        super().__init__()
        self._codes, self._levels, self._steps = codes, levels, steps
        self._boxes = np.array(window) - np.abs(steps)
        self._shape = tuple(np.array(codes.shape) - window + 1)
        self._most_pairs = int(self._boxes.prod(axis=1).sum())
        self._keys: dict[str, np.ndarray] = {}
        self._powers: dict[int, np.ndarray] = {}
        self.pairs = self._add_up("gap", np.ones(levels, np.int64))
        self._per_pair = reciprocals(self.pairs)

    def _mean_over_gaps(self, weight: GapWeight) -> np.ndarray:
        weights = weight(np.arange(float(self._levels)), self._levels)
        scale = _scale(self._most_pairs * weights.max())
        return self._mean(self._add_up("gap", np.rint(weights * scale).astype(np.int64)), 1 / scale)

    def sum_mean(self) -> np.ndarray:
        return self._mean(self._power(1)) + 2  # codes count from 0, and levels from 1

    def sum_moment(self, order: int) -> np.ndarray:
        if order == 2:
            return self._mean(self.pairs * self._power(2) - self._power(1) ** 2) * self._per_pair
        # Raw powers would cancel in floats. So they first move, exactly, to a whole number near the mean.
        centre = np.rint(self._mean(self._power(1))).astype(np.int64)
        sums = _recentre([self.pairs, *map(self._power, range(1, order + 1))], centre)
        means = list(map(self._mean, sums))
        return _recentre(means, means[1])[order]

    def _entropy(self, of: Distribution) -> np.ndarray:
        logs = self._joint_sums[0] if of == "joint" else self._log_sums(of)
        table, scale = _count_logs(self._most_pairs)
        samples = 2 if of == "level" else 1  # both ends of a pair count towards the levels
        # With n samples in cells of c each, n H = n log n - sum(c log c). The matrix holds 2 n, two a pair.
        whole = table[::2] // 2 if of == "joint" else table[::samples]
        return self._mean(whole.take(self.pairs) - logs, 1 / (samples * scale))

    def energy(self) -> np.ndarray:
        return self._mean(self._joint_sums[1], 1 / 2) * self._per_pair

    def largest(self) -> np.ndarray:
        keys, *faces = self._histogram("joint")
        weights = np.append(np.where(_is_diagonal(self._levels), 2, 1), 0)
        largest = np.empty(self._shape, np.int64)
        slide_largest(keys, *faces, weights.astype(np.int32), 2 * self._most_pairs, largest)
        return self._mean(largest, 1 / 2)

    @cached_property
    def _joint_sums(self) -> np.ndarray:
        return self._slide("joint")

    def _mean(self, totals: np.ndarray, factor: float = 1.0) -> np.ndarray:
        """Return `factor` times whole sums over the number of pairs."""
        return scaled_products(totals, self._per_pair, factor)

    def _power(self, order: int) -> np.ndarray:
        """Return the sum of ``(a + b) ** order`` over pairs of codes."""
        if order not in self._powers:
            self._powers[order] = self._add_up("sum", np.arange(2 * self._levels - 1) ** order)
        return self._powers[order]

    def _pair_keys(self, of: Distribution) -> np.ndarray:
        """Return (planes, slices, rows, columns): the cell that each pair falls in, or the one after all."""
        if of not in self._keys:
            rules = _key_rules(of, self._levels)
            keys = np.empty((len(rules), len(self._steps), *self._codes.shape), np.uint32)
            for rule, planes in zip(rules, keys, strict=True):
                file_pairs(self._codes, self._steps, self._levels, rule, _cells(of, self._levels), planes)
            self._keys[of] = keys.reshape(-1, *self._codes.shape)
        return self._keys[of]

    def _add_up(self, of: Distribution, weights: np.ndarray) -> np.ndarray:
        """Return each window's sum of `weights` over its pairs, by their gap or their sum."""
        totals, table = np.zeros(self._shape, np.int64), np.concatenate([weights, [0]])
        for keys, box in zip(self._pair_keys(of), self._boxes, strict=True):
            add_boxes(keys, table, box, totals)
        return totals

    def _histogram(self, of: Distribution) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the keys, the flat places of the first window's near faces and their boxes' widths."""
        keys = self._pair_keys(of)
        return keys, *_faces(keys.shape, tuple(map(tuple, self._boxes.tolist())))

    def _log_sums(self, of: Distribution) -> np.ndarray:
        """Return each window's sum of c log c over the levels, the gaps or the sums, the quicker way."""
        keys, near, _ = self._histogram(of)
        cells = _cells(of, self._levels)
        if len(self._boxes) > 1 or cells > CELLS_PER_PAIR * len(near):
            return self._slide(of)[0]
        sums = np.empty(self._shape, np.int64)
        slide_columns(keys, self._boxes[0], cells, _count_logs(self._most_pairs)[0], sums)
        return sums

    def _slide(self, of: Distribution) -> np.ndarray:
        """Return each window's sums of c log c and of c squared over a histogram's cells.

        For the joint histogram they are half the sums over the symmetric matrix, where a pair is in two
        entries, or twice in one.
        """
        keys, *faces = self._histogram(of)
        gains, length = _gains(self._most_pairs)
        states = np.zeros(_cells(of, self._levels) + 1, np.uint32)
        if of == "joint":
            states[:-1][_is_diagonal(self._levels)] = length
        states[-1] = 2 * length
        sums = np.empty((2, *self._shape), np.int64)
        slide_sums(keys, *faces, states, gains, sums)
        return sums


@functools.lru_cache(maxsize=64)
def _faces(shape: tuple[int, ...], boxes: tuple[tuple[int, ...], ...]) -> tuple[np.ndarray, np.ndarray]:
    """Where keys of this `shape` have more planes than there are boxes, the boxes repeat."""
    places, widths = [], []
    for plane, (depth, height, width) in zip(range(shape[0]), itertools.cycle(boxes), strict=False):
        places.append(np.ravel_multi_index((plane, *np.ogrid[:depth, :height], 0), shape).ravel())
        widths.append(np.full(depth * height, width))
    return np.concatenate(places), np.concatenate(widths)


def _key_rules(of: Distribution, levels: int) -> list[tuple[int, int]]:
    """Return what a pair's lower and higher code are multiplied by, and added, to give each of its cells."""
    return {"level": [(1, 0), (0, 1)], "gap": [(-1, 1)], "sum": [(1, 1)], "joint": [(1 - levels, levels)]}[of]


def _cells(of: Distribution, levels: int) -> int:
    return {"level": levels, "gap": levels, "sum": 2 * levels - 1, "joint": levels * levels}[of]


def _is_diagonal(levels: int) -> np.ndarray:
    """Mark the joint cells whose two levels are one. A cell is ``gap * levels + lower code``."""
    return np.arange(levels * levels) < levels


def _scale(largest_sum: float) -> float:
    """Return the greatest power of two by which such a sum can be multiplied, and still fit in 62 bits."""
    return 2.0 ** (62 - math.frexp(max(largest_sum, 1))[1])


def _recentre(sums: list[np.ndarray], centre: np.ndarray) -> list[np.ndarray]:
    """Turn the sums of the powers 0, 1, ... of x into those of x - centre."""
    sums = list(sums)
    for done in range(1, len(sums)):
        for power in range(len(sums) - 1, done - 1, -1):
            sums[power] = sums[power] - centre * sums[power - 1]
    return sums


@functools.lru_cache(maxsize=4)
def _count_logs(most_pairs: int) -> tuple[np.ndarray, float]:
    """Return c log2 c, up to twice the pairs, as even whole numbers; and what it was multiplied by."""
    counts = np.arange(2 * most_pairs + 1)
    logs = counts * np.log2(np.maximum(counts, 1))
    scale = _scale(logs[-1])
    return 2 * np.rint(logs * scale / 2).astype(np.int64), scale


@functools.lru_cache(maxsize=4)
def _gains(most_pairs: int) -> tuple[np.ndarray, int]:
    """Return what one more sample in a cell adds to c log c and to c squared, and the length of a part.

    The three parts are for an ordinary cell, for one on the matrix's diagonal, and for invalid pairs.
    """
    logs = _count_logs(most_pairs)[0]
    totals = np.column_stack([logs, np.arange(len(logs)) ** 2])
    length = 2 * most_pairs
    gains = np.zeros((3 * length, 2), np.int64)
    gains[:length] = np.diff(totals, axis=0)
    gains[length : length + most_pairs] = np.diff(totals[::2] // 2, axis=0)
    return gains, length
