"""Count co-occurrence matrices: which pixels pair up, and how often each two levels do."""

import functools
import itertools
import math
import operator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ..checks import check_choice, check_integer, refuse
from ..compute.threads import kernel, run_parallel, split
from ..compute.tiling import Window, sum_tiles
from ..images.pixels import Pixels
from .binning import Bins, encode_row
from .spans import grey_values, true_span, valid_rows, widen

Steps = tuple[tuple[int, ...], ...]

AGGREGATES = ("2D_avg", "2D_comb", "2_5D_avg", "2_5D_comb", "3D_avg", "3D_comb")

DIRECTIONS = np.array(list(itertools.product((-1, 0, 1), repeat=3))[14:])
"""One of each pair of opposite (dz, dy, dx). The first four lie within a slice."""

PAIRS_PER_THREAD = 500_000
"""Below this much counting, about 0.2 ms, waking another thread or clearing more tables saves nothing."""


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

    def steps(self, pixels: Pixels) -> Steps:
        """Return each direction as (slices, rows, columns) forward in the array.

        A direction is named by the coordinates, so it is mirrored along an axis where they descend. A step
        is cut to the image's size, where it finds no pair either.
        """
        ways = (1, *(axis.direction or 1 for axis in pixels.axes))[-3:]
        lengths = tuple(min(self.distance, size) for size in shape_3d(pixels.shape))
        return _steps(len(self.directions), ways, lengths)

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


@functools.lru_cache(maxsize=64)
def _steps(count: int, ways: tuple[int, ...], lengths: tuple[int, ...]) -> Steps:
    steps = DIRECTIONS[:count] * ways
    forward = np.sign(steps @ [9, 3, 1])
    return tuple(map(tuple, (steps * forward[:, None] * lengths).tolist()))


@functools.lru_cache(maxsize=64)
def margins(steps: Steps) -> tuple[int, ...]:
    """Return the longest step along each of (slices, rows, columns)."""
    return tuple(np.abs(steps).max(axis=0).tolist())


@functools.lru_cache(maxsize=64)
def flat_layout(shape: tuple[int, ...], steps: Steps) -> tuple[tuple[int, int], tuple[np.uint64, ...]]:
    """Lay pixels out flat, with a margin after each row and slice, so that no step needs a bounds check.

    Returns the strides of slices and of rows, and each step as a distance in that layout.
    """
    _, height, width = map(operator.add, shape_3d(shape), margins(steps))
    return (height * width, width), tuple(np.dot(steps, [height * width, width, 1]).astype(np.uint64))


def new_tables(directions: int, levels: int, pixels: int) -> np.ndarray:
    """Return an empty (code, code, direction) for `count_run`, of a type that holds so many pixels' pairs."""
    kind = np.uint32 if directions * pixels < 2**32 else np.uint64
    return np.zeros((levels + 1, levels + 1, directions), kind)


def count_matrices(pixels: Pixels, bins: Bins, steps: Steps) -> np.ndarray:
    """Count the pairs of a whole image into `new_tables`."""
    size = math.prod(pixels.shape)
    # In a smooth image, neighbours fall in one cell. With only four directions to take turns, each count
    # would wait for the last. So every other pixel gets tables of its own, if there is room in the cache.
    twin = len(steps) if len(steps) == 4 and bins.levels <= 128 and size > PAIRS_PER_THREAD else 0
    lanes = len(steps) + twin

    def count_tile(tile: Pixels, origin: Any, core: Window) -> np.ndarray:
        strides, jumps = flat_layout(tile.shape, steps)
        depth, height, width = shape_3d(tile.shape)
        codes = np.empty(depth * strides[0] + int(max(jumps)), np.uint16)
        spans = _lay_out(grey_values(tile), valid_rows(tile), bins, lanes, height, strides, codes)
        slices, rows, columns = ((0, 1), *((span.start, span.stop) for span in core))[-3:]

        def count_rows(part: tuple[int, int]) -> np.ndarray:
            tables = new_tables(lanes, bins.levels, size)
            bounds = slices, (rows[0] + part[0], rows[0] + part[1]), columns
            _count_tile(codes, spans, height, strides, bounds, jumps, twin, tables)
            return tables

        parts = split(rows[1] - rows[0], least=PAIRS_PER_THREAD // (depth * width * len(steps)))
        return functools.reduce(operator.iadd, run_parallel(count_rows, parts))

    tables = sum_tiles(count_tile, pixels, halo=margins(steps)[-pixels.ndim :], label="Counting pairs")
    return tables[..., :twin] + tables[..., twin:] if twin else tables


@kernel
def _lay_out(
    values: np.ndarray,
    valid: np.ndarray,
    bins: Bins,
    lanes: int,
    height: int,
    strides: tuple[int, int],
    codes: np.ndarray,
) -> np.ndarray:
    """Write the codes for `count_run`. Return the columns from each row's first valid pixel to its last."""
    codes[:] = bins.levels * lanes
    spans = np.empty((len(values), 2), np.int64)
    for row in range(len(values)):
        use = valid[row % len(valid)]
        first, stop = true_span(use)
        spans[row, 0], spans[row, 1] = first, stop
        if first < stop:
            first, stop = widen(first, stop, use.size)
            start = row // height * strides[0] + row % height * strides[1] + first
            encode_row(values[row][first:stop], use[first:stop], bins, lanes, codes[start:])
    return spans


@kernel
def _count_tile(
    codes: np.ndarray,
    spans: np.ndarray,
    height: int,
    strides: tuple[int, int],
    bounds: Any,
    jumps: Any,
    twin: int,
    tables: np.ndarray,
) -> None:
    slices, rows, columns = bounds
    counts = tables.reshape(-1)
    for z in range(*slices):
        for y in range(*rows):
            first, stop = max(spans[z * height + y, 0], columns[0]), min(spans[z * height + y, 1], columns[1])
            start = z * strides[0] + y * strides[1] + first
            count_run(codes, start, stop - first, jumps, len(tables), twin, counts)


@kernel
def count_run(
    codes: np.ndarray, start: int, length: int, jumps: Any, side: int, twin: int, counts: np.ndarray
) -> None:
    """Count the pairs that begin in a run of pixels, into `new_tables` of that `side`, made flat.

    The codes come multiplied by the length of the tables' last axis, which saves a step for every pair. The
    last code marks an invalid pixel. Every other pixel counts `twin` places further along that axis.
    """
    shift = np.uint64(0)
    for i in range(length):
        here = np.uint64(start + i)
        row = codes[here] * np.uint64(side) + shift
        for k in range(len(jumps)):
            counts[row + codes[here + jumps[k]] + np.uint64(k)] += np.uint32(1)
        shift ^= np.uint64(twin)
