"""The range of an image's grey values, with and without its outliers."""

import functools
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..compute.threads import contiguous, fast_kernel, kernel
from ..compute.tiling import sum_tiles
from ..images.pixels import Pixels

PIXELS_PER_OUTLIER, MOST_OUTLIERS = 500, 512
"""One pixel, and one more in 500, may be outliers at each end: a whole bad row of a 512 x 512 image. The cap
bounds the time that finding them takes."""

FEWEST_TO_JUDGE = 20
"""Among fewer values, a gap as wide as the range of the rest is common by chance."""

SAMPLE = 512
"""So many pixels show a share of 5% to within about 1%."""

BLOCK = 128
"""Pixels that the first look at an image reduces to their least and greatest. There are then about four
blocks for each pixel that may be an outlier."""


class Span(NamedTuple):
    """The count and the range of some grey values, and their range without outliers."""

    pixels: int
    low: float
    high: float
    inner_low: float
    inner_high: float

    @property
    def has_outliers(self) -> bool:
        return self.pixels > 0 and (self.low, self.high) != (self.inner_low, self.inner_high)


def grey_values(pixels: Pixels) -> np.ndarray:
    """Return a tile's grey values as rows. Luminance is in float64, so that rescaling rounds it alike."""
    if pixels.banded:
        pixels = replace(pixels, values=pixels.values.astype(np.float64))
    return contiguous(pixels.grey()).reshape(-1, pixels.shape[-1])


def valid_rows(pixels: Pixels) -> np.ndarray:
    """Return a tile's validity as rows, or a single true row that stands for them all."""
    if pixels.valid is None:
        return np.ones((1, pixels.shape[-1]), bool)
    return contiguous(pixels.valid).reshape(-1, pixels.shape[-1])


def read_span(pixels: Pixels, *, outliers: bool) -> Span:
    """Survey an image. Without `outliers`, none are looked for.

    Fewer values can only narrow the bulk. So if the extremes of small blocks show no outlier there is none,
    and only otherwise is every value needed.
    """
    most = tail_length(math.prod(pixels.shape)) if outliers else 1

    def survey(candidates: Callable[[Pixels], tuple[np.ndarray, np.ndarray]]) -> tuple[Span, bool]:
        def tails(tile: Pixels, origin: Any, core: Any) -> list[tuple[int, np.ndarray, np.ndarray]]:
            lows, highs = (np.asarray(values, np.float64) for values in candidates(tile))
            count = math.prod(tile.shape) if tile.valid is None else int(np.count_nonzero(tile.valid))
            return [(count, _least(lows, most), _least(-highs, most))]

        counts, lowest, negated = zip(*sum_tiles(tails, pixels, label="Reading grey values"), strict=True)
        keep = min(most, tail_length(sum(counts)))
        *ends, clean = ranges(
            _least(np.concatenate(lowest), keep), _least(np.concatenate(negated), keep), keep
        )
        return Span(sum(counts), *ends), clean or keep == 1

    span, settled = survey(_block_extremes)
    return span if settled else survey(_every_value)[0]


def usual_range(pixels: Pixels) -> tuple[float, float]:
    """Return the range of the middle 95% of a sample of the pixels; (0, 0) if that is not quick to take."""
    if pixels.lazy or math.prod(pixels.shape) < SAMPLE:
        return 0.0, 0.0
    places = _scattered(pixels.shape)
    values = pixels.values[places] if pixels.valid is None else pixels.values[places][pixels.valid[places]]
    if len(values) < FEWEST_TO_JUDGE:
        return 0.0, 0.0
    grey = np.sort(Pixels(values, banded=pixels.banded).grey())
    spare = len(grey) // 40
    return float(grey[spare]), float(grey[-1 - spare])


@functools.lru_cache(maxsize=16)
def _scattered(shape: tuple[int, ...]) -> tuple[np.ndarray, ...]:
    """Return the same few places each time. A regular grid could fall in step with a faulty column."""
    return tuple(np.random.default_rng(0).integers(shape, size=(SAMPLE, len(shape))).T.copy())


def _least(values: np.ndarray, keep: int) -> np.ndarray:
    return values if len(values) <= keep else np.partition(values, keep - 1)[:keep].copy()


def _every_value(tile: Pixels) -> tuple[np.ndarray, np.ndarray]:
    values = grey_values(tile).ravel() if tile.valid is None else grey_values(tile)[valid_rows(tile)]
    return values, values


def _block_extremes(tile: Pixels) -> tuple[np.ndarray, np.ndarray]:
    values = grey_values(tile).ravel()
    valid = np.ones(BLOCK, bool) if tile.valid is None else valid_rows(tile).ravel()
    limits: Any = np.finfo(values.dtype) if values.dtype.kind == "f" else np.iinfo(values.dtype)
    lows, highs = np.empty((2, -(-values.size // BLOCK)), values.dtype)
    _reduce_blocks(values, valid, np.array([limits.min, limits.max], values.dtype), lows, highs)
    used = lows <= highs
    return lows[used], highs[used]


@kernel
def true_span(flags: np.ndarray) -> tuple[int, int]:
    """Return where the true flags start and stop, with no branch, so that it runs in vector lanes."""
    first, stop = np.int32(flags.size), np.int32(0)
    for i in range(flags.size):
        first = min(first, np.int32(i if flags[i] else flags.size))
        stop = max(stop, np.int32(i + 1 if flags[i] else 0))
    return int(first), int(stop)


@kernel
def widen(first: int, stop: int, size: int) -> tuple[int, int]:
    """Widen a span to whole vectors of 16, since a loop's remainder is slower than a few needless values."""
    return first // 16 * 16, min(-(-stop // 16) * 16, size)


@fast_kernel
def _reduce_blocks(
    values: np.ndarray, valid: np.ndarray, limits: np.ndarray, lows: np.ndarray, highs: np.ndarray
) -> None:
    """Write each block's least and greatest valid value. `valid` has every pixel, or one block for all."""
    bottom, top = limits[0], limits[1]
    for block in range(lows.size):
        start = np.uint64(block * BLOCK)
        flags = start if valid.size == values.size else np.uint64(0)
        low, high = top, bottom
        size = min(BLOCK, values.size - block * BLOCK)
        first, stop = 0, size
        if values.itemsize > 4 and valid.size == values.size:  # wide values cost more to read than to skip
            first, stop = true_span(valid[block * BLOCK : block * BLOCK + size])
            first, stop = widen(first, stop, size)
        for i in range(first, stop):
            value, use = values[start + np.uint64(i)], valid[flags + np.uint64(i)]
            small, large = value if use else top, value if use else bottom
            low, high = small if small < low else low, large if large > high else high
        lows[block], highs[block] = low, high


@kernel
def tail_length(count: int) -> int:
    """Return how many values at each end settle the range: those that may be outliers, and the next."""
    return 1 if count < FEWEST_TO_JUDGE else min(1 + count // PIXELS_PER_OUTLIER, MOST_OUTLIERS) + 1


@kernel
def ranges(lowest: np.ndarray, negated: np.ndarray, keep: int) -> tuple[float, float, float, float, bool]:
    """Return the range of some values, their range without outliers, and whether they are known to have none.

    `lowest` holds at least the `keep` least values, and `negated` the same of their negatives. The bulk is
    all but the last ``keep - 1`` at each end. An outlier lies further from the bulk than the bulk is wide.
    Outliers are left out only if that at least halves the range, so ordinary long tails stay in. A bulk of
    one value, as around a rare phase, says nothing of the rest.
    """
    below, above = _nth_least(lowest, keep), _nth_least(negated, keep)
    width = -above - below
    low, high = _least_from(lowest, -np.inf), -_least_from(negated, -np.inf)
    inner_low, inner_high = _least_from(lowest, below - width), -_least_from(negated, above - width)
    if width > 0 and inner_high - inner_low < high / 2 - low / 2:
        return low, high, inner_low, inner_high, False
    return low, high, low, high, width > 0


@fast_kernel
def _least_from(values: np.ndarray, floor: float) -> float:
    least = np.inf
    for i in range(values.size):
        value = values[i] if values[i] >= floor else np.inf
        least = value if value < least else least
    return least


@kernel
def _nth_least(values: np.ndarray, keep: int) -> float:
    """Return the greatest of the `keep` least values, or infinity if there are fewer.

    They are kept in a heap. Numba's own heaps and partitions take seconds to compile.
    """
    heap = np.full(keep, np.inf)
    for value in values:
        if value < heap[0]:
            place, child = 0, 1
            while child < keep:
                child += heap[min(child + 1, keep - 1)] > heap[child]
                if heap[child] <= value:
                    break
                heap[place] = heap[child]
                place, child = child, 2 * child + 1
            heap[place] = value
    return heap[0]
