"""Count co-occurrence matrices, and reduce each to the histograms that its features need."""

import itertools
import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ..checks import check_choice, check_integer, refuse
from ..compute.threads import kernel
from ..compute.tiling import Window, sum_tiles
from ..images.pixels import Pixels
from .binning import Bins, encode_row
from .formulas import Distribution, GapWeight, Matrices
from .spans import grey_values, valid_rows

AGGREGATES = ("2D_avg", "2D_comb", "2_5D_avg", "2_5D_comb", "3D_avg", "3D_comb")

DIRECTIONS = np.array(list(itertools.product((-1, 0, 1), repeat=3))[14:])
"""One of each pair of opposite (dz, dy, dx). The first four lie within a slice."""

_LOG2 = np.log2(np.maximum(np.arange(256), 1))


@dataclass(frozen=True)
class Pairing:
    """Which pixels pair up, and which of their matrices are added together or averaged."""

    aggregate: str
    distance: int
    per_direction: bool
    ndim: int

    @classmethod
    def check(cls, aggregate: Any, distance: Any, per_direction: Any, ndim: int) -> Self:
        aggregate = check_choice("aggregate", f"{ndim}D_avg" if aggregate is None else aggregate, AGGREGATES)
        per_direction = check_choice("per_direction", per_direction, (False, True))
        if per_direction and aggregate.endswith("comb"):
            raise refuse(
                "aggregate", aggregate, "it merges the directions, so drop per_direction or use 'avg'"
            )
        return cls(aggregate, check_integer("distance", distance, 1), per_direction, ndim)

    @property
    def by_slice(self) -> bool:
        """Whether each slice of a volume has matrices of its own."""
        return self.ndim == 3 and self.aggregate.startswith("2D")

    @property
    def merged(self) -> bool:
        """Whether all directions are counted in one matrix."""
        return self.aggregate.endswith("comb")

    @property
    def directions(self) -> np.ndarray:
        return DIRECTIONS if self.ndim == 3 and self.aggregate.startswith("3D") else DIRECTIONS[:4]

    def steps(self, pixels: Pixels) -> np.ndarray:
        """Return each direction as (slices, rows, columns) forward in the array.

        A direction is named by the coordinates, so it is mirrored along an axis where they descend. A step
        is cut to the image's size, where it finds no pair either.
        """
        ways = [1, *(axis.direction or 1 for axis in pixels.axes)][-3:]
        steps = self.directions * ways
        forward = np.sign(steps @ [9, 3, 1])
        return steps * forward[:, None] * [min(self.distance, size) for size in shape_3d(pixels.shape)]

    def direction_coords(self) -> dict[str, Any]:
        """Name the directions, as "x+y" for a step up both coordinates, and give their offsets."""
        forward = self.directions * np.sign(self.directions @ [1, 3, 9])[:, None]
        terms = [zip(step[::-1], "xyz", strict=True) for step in forward]
        names = ["".join("+-"[int(d < 0)] + axis for d, axis in term if d).lstrip("+") for term in terms]
        axes = zip(("dx", "dy", "dz")[: self.ndim], forward.T[::-1], strict=False)
        return {"direction": names, **{name: ("direction", d * self.distance) for name, d in axes}}

    def settings(self) -> dict[str, Any]:
        return {"aggregate": self.aggregate, "distance": self.distance}


def shape_3d(shape: tuple[int, ...]) -> tuple[int, ...]:
    """Return (slices, rows, columns); an image has one slice."""
    return (1, *shape)[-3:]


def flat_layout(shape: tuple[int, ...], steps: np.ndarray) -> tuple[np.ndarray, tuple[np.uint64, ...]]:
    """Lay pixels out flat, with a margin after each row and slice, so that no step needs a bounds check.

    Returns the strides of (slices, rows, columns), and each step as a distance in that layout.
    """
    _, height, width = shape_3d(shape) + np.abs(steps).max(axis=0)
    strides = np.array([height * width, width, 1])
    return strides, tuple((steps @ strides).astype(np.uint64))


def new_tables(directions: int, levels: int, pixels: int) -> np.ndarray:
    """Return an empty (code, code, direction) for `count_run`, of a type that holds so many pixels' pairs."""
    kind = np.uint32 if directions * pixels < 2**32 else np.uint64
    return np.zeros((levels + 1, levels + 1, directions), kind)


def count_matrices(pixels: Pixels, bins: Bins, steps: np.ndarray) -> np.ndarray:
    """Count the pairs of a whole image into `new_tables`."""
    size = math.prod(pixels.shape)

    def count_tile(tile: Pixels, origin: Any, core: Window) -> np.ndarray:
        strides, jumps = flat_layout(tile.shape, steps)
        depth, height, _ = shape_3d(tile.shape)
        codes = np.empty(depth * strides[0] + int(max(jumps)), np.uint16)
        bounds = np.array([(0, 1), *((span.start, span.stop) for span in core)][-3:])
        tables = new_tables(len(steps), bins.levels, size)
        spans = _lay_out(grey_values(tile), valid_rows(tile), bins, len(steps), height, strides, codes)
        _count_tile(codes, spans, height, strides, bounds, jumps, tables)
        return tables

    halo = np.abs(steps).max(axis=0).tolist()[-pixels.ndim :]
    return sum_tiles(count_tile, pixels, halo=halo, label="Counting pairs")


@kernel
def _lay_out(
    values: np.ndarray,
    valid: np.ndarray,
    bins: Bins,
    directions: int,
    height: int,
    strides: np.ndarray,
    codes: np.ndarray,
) -> np.ndarray:
    """Write the codes for `count_run`. Return the columns from each row's first valid pixel to its last."""
    codes[:] = bins.levels * directions
    spans = np.empty((len(values), 2), np.int64)
    for row in range(len(values)):
        use = valid[row % len(valid)]
        first, stop = _true_span(use)
        spans[row, 0], spans[row, 1] = first, stop
        if first < stop:
            start = row // height * strides[0] + row % height * strides[1]
            encode_row(values[row], use, bins, directions, codes[start:])
    return spans


@kernel
def _true_span(flags: np.ndarray) -> tuple[int, int]:
    """Return where the true flags start and stop, with no branch, so that it runs in vector lanes."""
    first, stop = np.int32(flags.size), np.int32(0)
    for i in range(flags.size):
        first = min(first, np.int32(i if flags[i] else flags.size))
        stop = max(stop, np.int32(i + 1 if flags[i] else 0))
    return int(first), int(stop)


@kernel
def _count_tile(
    codes: np.ndarray,
    spans: np.ndarray,
    height: int,
    strides: np.ndarray,
    bounds: np.ndarray,
    jumps: Any,
    tables: np.ndarray,
) -> None:
    counts = tables.reshape(-1)
    for z in range(bounds[0, 0], bounds[0, 1]):
        for y in range(bounds[1, 0], bounds[1, 1]):
            first = max(spans[z * height + y, 0], bounds[2, 0])
            stop = min(spans[z * height + y, 1], bounds[2, 1])
            count_run(
                codes, z * strides[0] + y * strides[1] + first, stop - first, jumps, len(tables), counts
            )


@kernel
def count_run(codes: np.ndarray, start: int, length: int, jumps: Any, side: int, counts: np.ndarray) -> None:
    """Count the pairs that begin in a run of pixels, into `new_tables` of that `side`, made flat.

    The codes come multiplied by the number of directions, which saves a step for every pair. The last code
    marks an invalid pixel. The directions take turns, so that no count waits for the one before.
    """
    for i in range(length):
        here = np.uint64(start + i)
        row = codes[here] * np.uint64(side)
        for k in range(len(jumps)):
            counts[row + codes[here + jumps[k]] + np.uint64(k)] += np.uint32(1)


def new_summaries(count: int, levels: int) -> np.ndarray:
    """Return room for the summaries of `count` matrices. See `summarise`."""
    return np.zeros((count, 4 * levels + 4))


@kernel
def summarise(tables: np.ndarray, merged: bool, summaries: np.ndarray) -> None:
    """Write a row of `summaries` for each direction of `tables`, or one for them all.

    A row has the number of pairs, the largest entry, the entropy and the energy of the symmetric matrix. Then
    come the counts of each level, each gap and each sum, with room for the same number of levels in all rows.
    """
    if merged:
        tables = _add_directions(tables)
    levels, directions, room = len(tables) - 1, tables.shape[2], summaries.shape[1] // 4 - 1
    used, filled = np.empty(levels, np.uint64), np.empty(levels, np.uint64)
    used = used[: _find_used(tables, used)]
    for k in range(directions):
        summary = summaries[k]
        by_level, by_gap, by_sum = summary[4:], summary[4 + room :], summary[4 + 2 * room :]
        pairs, largest, squares, logs = 0.0, 0.0, 0.0, 0.0
        for rank in range(used.size):
            high, found, in_row = used[rank], np.uint64(0), 0.0
            for low in used[: rank + 1]:  # list the filled cells first, with no branch to mispredict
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
                logs += count * (_LOG2[int(entry)] if entry < _LOG2.size else math.log2(entry))
            by_level[high] += in_row
            pairs += in_row
        if pairs:
            flat = largest == 2 * pairs
            summary[0] = pairs
            summary[1] = largest / (2 * pairs)
            summary[2] = 0.0 if flat else math.log2(2 * pairs) - logs / pairs
            summary[3] = squares / (2 * pairs * pairs)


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


class CountedMatrices(Matrices):
    """Matrices as `summarise` left them. `levels` is one number, or a column with one for each."""

    def __init__(self, summaries: np.ndarray, levels: Any) -> None:
        super().__init__()
        room = summaries.shape[1] // 4 - 1
        self.pairs, self._largest, self._joint_entropy, self._energy = summaries[:, :4].T
        shares = summaries[:, 4:] / np.maximum(summaries[:, :1], 1)
        self._shares = {
            "level": shares[:, :room] / 2,
            "gap": shares[:, room : 2 * room],
            "sum": shares[:, 2 * room :],
        }
        self._levels, self._gaps = levels, np.arange(float(room))
        sums = np.arange(2.0, 2 * room + 2)
        self._sum_mean = np.vecdot(self._shares["sum"], sums)
        self._centred = sums - self._sum_mean[:, None]
        self._squared = self._centred**2

    def _mean_over_gaps(self, weight: GapWeight) -> np.ndarray:
        return np.vecdot(self._shares["gap"], weight(self._gaps, self._levels))

    def _entropy(self, of: Distribution) -> np.ndarray:
        if of == "joint":
            return self._joint_entropy
        shares = self._shares[of]
        return 0 - np.vecdot(shares, np.log2(shares + (shares == 0)))

    def sum_moment(self, order: int) -> np.ndarray:
        others = self._centred if order == 3 else self._squared
        return np.vecdot(self._shares["sum"], self._squared if order == 2 else self._squared * others)

    def sum_mean(self) -> np.ndarray:
        return self._sum_mean

    def energy(self) -> np.ndarray:
        return self._energy

    def largest(self) -> np.ndarray:
        return self._largest
