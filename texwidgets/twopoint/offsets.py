"""Which separations a two-point PDF covers."""

import functools
import itertools
import math
import numbers
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from ..checks import refuse

Offsets: TypeAlias = int | Sequence[Sequence[int]] | np.ndarray
Offset: TypeAlias = tuple[int, ...]

OFFSET_DIMS = ("dx", "dy", "dz")
MAX_RANGE = {2: 64, 3: 16}
"""The longest range of a square of offsets in an image, and of a cube in a volume."""
MAX_OFFSETS = 33**3
MAX_CELLS = 2**27
"""The most values that a PDF may hold (1 GB)."""


@dataclass(frozen=True, eq=False)
class OffsetSet:
    """Offsets, and the half of them that must be counted: the PDF at -r is the transpose of that at r.

    Attributes
    ----------
    wanted, distinct
        Rows of (dx, dy[, dz]). `distinct` has one of each opposite pair.
    source, mirrored
        For each wanted offset, its row in `distinct`, and whether it is that row's opposite.
    axes, places
        The values along dx, dy[, dz] of the grid that holds them, and each wanted offset's flat place in it.
    """

    wanted: np.ndarray
    distinct: np.ndarray
    source: np.ndarray
    mirrored: np.ndarray
    axes: tuple[np.ndarray, ...]
    places: np.ndarray

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(axis.size for axis in self.axes)

    @property
    def dims(self) -> tuple[str, ...]:
        return OFFSET_DIMS[: len(self.axes)]

    @property
    def weights(self) -> np.ndarray:
        """How many wanted offsets each distinct one stands for."""
        return np.bincount(self.source)

    def spread(self, values: np.ndarray, fill: float = np.nan) -> np.ndarray:
        """Lay out one number for each distinct offset on the grid."""
        grid = np.full(self.shape, fill, values.dtype)
        grid.flat[self.places] = values[self.source]
        return grid


def is_range(offsets: Any) -> bool:
    """Tell a range, which stands for a whole square or cube of offsets, from a list."""
    return isinstance(offsets, numbers.Integral) and not isinstance(offsets, bool)


def check_offsets(offsets: Any, ndim: int, levels: int, longest: Sequence[int] | None = None) -> OffsetSet:
    """Return the offsets for an image of `ndim` axes, if their PDF fits in memory.

    A range goes no further than `longest` along x, y and z.
    """
    if not is_range(offsets):
        rows = _as_rows(offsets, ndim)
        _check_size([len(set(column)) for column in zip(*rows, strict=True)], levels)
        return offset_set(rows)
    if not 1 <= offsets <= MAX_RANGE[ndim]:
        remedy = f"give a range from 1 to {MAX_RANGE[ndim]}, or list the longer ones: [(100, 0), (0, 100)]"
        raise refuse("offsets", offsets, remedy)
    reaches = tuple(min(int(offsets), most) for most in longest or [int(offsets)] * ndim)
    _check_size([2 * reach + 1 for reach in reaches], levels)
    return _box(reaches)


def mirror_rows(rows: np.ndarray, ways: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """Mirror each of `rows` along those of (z, y, x) whose way is -1, and find it among them again.

    Returns its index, and whether that is the index of its opposite, whose PDF is the transpose.
    """
    index = {tuple(row): i for i, row in enumerate(rows.tolist())}
    source, opposite = np.empty(len(rows), int), np.empty(len(rows), bool)
    for i, row in enumerate(rows * ways[::-1][: rows.shape[1]]):
        opposite[i] = tuple(row) not in index
        source[i] = index.get(tuple(-row if opposite[i] else row), -1)
        if source[i] < 0:
            raise ValueError(
                f"The images' coordinates run opposite ways, so the offset {tuple(rows[i].tolist())} in one "
                f"is {tuple(row.tolist())} in the other, which was not estimated: give the images "
                "themselves, or estimate both at a whole range of offsets."
            )
    return source, opposite


def _check_size(lengths: Sequence[int], levels: int) -> None:
    size = math.prod(lengths)
    if size * levels**2 > MAX_CELLS:
        raise ValueError(
            f"offsets span {size:,} PDFs of {levels} x {levels} levels, {size * levels**2:,} values; "
            f"the limit is {MAX_CELLS:,} (1 GB). Give fewer levels or offsets."
        )


@functools.lru_cache(maxsize=16)
def offset_set(rows: tuple[Offset, ...]) -> OffsetSet:
    """Index offsets that are known to be sound."""
    forward = [_forward(row) for row in rows]
    index = {row: i for i, row in enumerate(sorted(set(forward)))}
    wanted = np.array(rows, np.int64)
    axes, places = zip(*(np.unique(column, return_inverse=True) for column in wanted.T), strict=True)
    return OffsetSet(
        wanted,
        np.array(list(index), np.int64),
        np.array([index[row] for row in forward]),
        np.any(wanted != forward, axis=1),
        axes,
        np.asarray(np.ravel_multi_index(places, [axis.size for axis in axes])),
    )


@functools.lru_cache(maxsize=16)
def _box(reaches: tuple[int, ...]) -> OffsetSet:
    rows = itertools.product(*(range(-reach, reach + 1) for reach in reaches))
    return offset_set(tuple(row for row in rows if any(row)))


def _forward(row: Offset) -> Offset:
    """Return, of an offset and its opposite, the one whose last nonzero step is positive."""
    last = next(step for step in reversed(row) if step)
    return row if last > 0 else tuple(-step for step in row)


def _as_rows(offsets: Offsets, ndim: int) -> tuple[Offset, ...]:
    example = "[(1, 0), (0, 1)]" if ndim == 2 else "[(1, 0, 0), (0, 0, 1)]"
    form = f"give a whole range, or a list of whole ({', '.join(OFFSET_DIMS[:ndim])}) such as {example}"
    try:
        rows = np.array(offsets)
    except ValueError:
        raise refuse("offsets", offsets, form) from None
    if rows.dtype.kind not in "iu" or rows.ndim != 2 or not 2 <= rows.shape[1] <= ndim or not rows.size:
        raise refuse("offsets", offsets, form)
    if len(rows) > MAX_OFFSETS:
        raise refuse("offsets", offsets, f"give at most {MAX_OFFSETS:,} offsets, not {len(rows):,}")
    if not rows.any(axis=1).all():
        raise refuse(
            "offsets", offsets, "leave out (0, 0), where a pixel pairs with itself and has no density"
        )
    if max(-int(rows.min()), int(rows.max())) >= 2**62:
        raise refuse("offsets", offsets, "give offsets shorter than the image")
    with_dz = {(*row, 0)[:ndim] for row in rows.tolist()}  # in a volume, (dx, dy) stays within a slice
    return tuple(sorted(with_dz))
