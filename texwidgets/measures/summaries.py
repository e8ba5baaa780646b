"""Reduce counted matrices to the statistics that their features are made of."""

import functools
import math
from typing import Any

import numpy as np

from ..compute.threads import kernel
from .formulas import GAP_WEIGHTS, Distribution, GapWeight, Matrices

# The columns of a summary. The moments are the mean of i + j and its central ones of orders 2 to 4. The last
# columns are the share of the pairs at each gap.
PAIRS, LARGEST, ENERGY, JOINT_ENTROPY, LEVEL_ENTROPY, GAP_ENTROPY, SUM_ENTROPY, MOMENTS = range(8)
GAPS = MOMENTS + 4

_LOG2 = np.log2(np.maximum(np.arange(256), 1))


class CountedMatrices(Matrices):
    """Matrices as `summarise` left them. `levels` is one number, or a column with one for each."""

    def __init__(self, summaries: np.ndarray, levels: Any) -> None:
        super().__init__()
        self._columns, self._gaps, self._levels = summaries.T, summaries[:, GAPS:], levels
        self.pairs = self._columns[PAIRS]
        if isinstance(levels, int):  # one product for all of them takes no longer than one for each
            weights = _all_gap_weights(self._gaps.shape[1], levels)
            self._known.update(zip(GAP_WEIGHTS, np.vecdot(self._gaps, weights), strict=True))

    def _mean_over_gaps(self, weight: GapWeight) -> np.ndarray:
        return np.vecdot(self._gaps, weight(np.arange(float(self._gaps.shape[1])), self._levels))

    def _entropy(self, of: Distribution) -> np.ndarray:
        places = {"joint": JOINT_ENTROPY, "level": LEVEL_ENTROPY, "gap": GAP_ENTROPY, "sum": SUM_ENTROPY}
        return self._columns[places[of]]

    def sum_moment(self, order: int) -> np.ndarray:
        return self._columns[MOMENTS + order - 1]

    def sum_mean(self) -> np.ndarray:
        return self._columns[MOMENTS]

    def energy(self) -> np.ndarray:
        return self._columns[ENERGY]

    def largest(self) -> np.ndarray:
        return self._columns[LARGEST]


@functools.lru_cache(maxsize=64)
def _all_gap_weights(count: int, levels: int) -> np.ndarray:
    """Return (feature, 1, gap)."""
    return np.array([[weight(np.arange(float(count)), levels)] for weight in GAP_WEIGHTS.values()])


def new_summaries(count: int, levels: int) -> np.ndarray:
    """Return room for the summaries of `count` matrices of up to so many levels."""
    return np.zeros((count, GAPS + levels))


@kernel
def summarise(tables: np.ndarray, merged: bool, summaries: np.ndarray) -> None:
    """Fill a row of `summaries` for each direction of `tables`, or one for them all, made symmetric."""
    if merged:
        tables = _add_directions(tables)
    levels = len(tables) - 1
    used, filled = np.empty(levels, np.uint64), np.empty(levels, np.uint64)
    used = used[: _find_used(tables, used)]
    for k in range(tables.shape[2]):
        summary = summaries[k]
        by_level, by_gap, by_sum = np.zeros(levels), summary[GAPS:], np.zeros(2 * levels)
        pairs, largest, squares, logs = 0.0, 0.0, 0.0, 0.0
        for rank in range(used.size):
            high, found, in_row = used[rank], np.uint64(0), 0.0
            for place in range(rank + 1):  # list the filled cells first, with no branch to mispredict
                low = used[place]
                filled[found] = low
                found += np.uint64(tables[high, low, k] | tables[low, high, k] != 0)
            for cell in range(found):
                low = filled[cell]
                entry = float(tables[high, low, k] + tables[low, high, k])
                count = entry / 2 if low == high else entry  # a pair on the diagonal is twice in one entry
                in_row += count
                by_level[low] += count
                by_gap[high - low] += count
                by_sum[high + low] += count
                largest = max(largest, entry)
                squares += count * entry
                logs += count * _log2(entry)
            by_level[high] += in_row
            pairs += in_row
        if pairs:
            summary[PAIRS] = pairs
            summary[LARGEST] = largest / (2 * pairs)
            summary[ENERGY] = squares / (2 * pairs * pairs)
            summary[JOINT_ENTROPY] = (pairs * _log2(2 * pairs) - logs) / pairs
            summary[LEVEL_ENTROPY] = _entropy(by_level, 2 * pairs)
            summary[GAP_ENTROPY] = _entropy(by_gap, pairs)
            summary[SUM_ENTROPY] = _entropy(by_sum, pairs)
            _write_moments(by_sum, pairs, summary[MOMENTS:])
            for gap in range(levels):
                by_gap[gap] /= pairs


@kernel
def _log2(count: float) -> float:
    """Most counts are small, and are looked up. A count of 0 gives 0."""
    return _LOG2[int(count)] if count < _LOG2.size else math.log2(count)


@kernel
def _entropy(counts: np.ndarray, total: float) -> float:
    logs = 0.0
    for count in counts:
        logs += count * _log2(count)
    return (total * _log2(total) - logs) / total


@kernel
def _write_moments(by_sum: np.ndarray, pairs: float, moments: np.ndarray) -> None:
    total = 0.0
    for codes in range(by_sum.size):
        total += codes * by_sum[codes]
    mean, second, third, fourth = total / pairs, 0.0, 0.0, 0.0
    for codes in range(by_sum.size):
        offset = codes - mean
        term = by_sum[codes] * offset * offset
        second, third, fourth = second + term, third + term * offset, fourth + term * offset * offset
    moments[0] = mean + 2  # codes count from 0, and levels from 1
    moments[1], moments[2], moments[3] = second / pairs, third / pairs, fourth / pairs


@kernel
def _find_used(tables: np.ndarray, used: np.ndarray) -> int:
    """List the codes that are in any pair. A small region has few."""
    levels, directions = len(tables) - 1, tables.shape[2]
    rows = tables.reshape(len(tables), -1)
    as_first, as_second = np.zeros(levels, tables.dtype), np.zeros(levels * directions, tables.dtype)
    for code in range(levels):
        anything = as_first[code]
        for cell in range(levels * directions):
            anything |= rows[code, cell]
            as_second[cell] |= rows[code, cell]
        as_first[code] = anything
    found = 0
    for code in range(levels):
        for k in range(directions):
            as_first[code] |= as_second[code * directions + k]
        used[found] = code
        found += as_first[code] != 0
    return found


@kernel
def _add_directions(tables: np.ndarray) -> np.ndarray:
    total = np.zeros((len(tables), len(tables), 1), tables.dtype)
    for first in range(len(tables)):
        for second in range(len(tables)):
            for k in range(tables.shape[2]):
                total[first, second, 0] += tables[first, second, k]
    return total
