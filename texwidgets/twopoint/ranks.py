"""The range and the exact quantiles of an image's grey values, in bounded memory."""

import math

import numpy as np

from ..compute.threads import contiguous, kernel
from ..compute.tiling import is_one_tile, sum_tiles
from ..images.intake import require_contrast
from ..images.pixels import Pixels

LABEL = "Reading grey values"
STRIDE = 64
"""A first pass over a large image keeps one in this many of each block's sorted values."""


def grey_range(pixels: Pixels) -> tuple[float, float]:
    """Return the least and greatest valid grey value, which must differ."""

    def extremes(block: Pixels, *_: object) -> list[float]:
        values = block.grey() if block.valid is None else block.valid_grey()
        return [values.min(), values.max()] if values.size else []

    found = np.array(sorted(sum_tiles(extremes, pixels, label=LABEL)))
    _require_variety(found, pixels)
    return float(found[0]), float(found[-1])


def rank_cuts(pixels: Pixels, quantiles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Group the grey values so that a group lies between two `quantiles` or is one value that spans some.

    Returns each group's lower limit (from the second group on), and the number of pixels below each group
    followed by their total.
    """
    values, upto = _histogram(pixels, quantiles)
    _require_variety(values, pixels)
    below = np.concatenate([[0], upto])
    pivots = values[np.searchsorted(upto, _ranks(quantiles, upto[-1]), side="right")]
    inner = pivots[pivots < values[-1]]
    successors = np.nextafter(inner, np.inf) if inner.dtype.kind == "f" else inner + 1
    limits = np.concatenate([pivots[pivots > values[0]], successors])
    edges, first = np.unique(below[np.searchsorted(values, limits)], return_index=True)
    return limits[first], np.concatenate([[0], edges, upto[-1:]])


def _ranks(quantiles: np.ndarray, total: int) -> np.ndarray:
    return np.minimum((quantiles * total).astype(np.int64), total - 1)


def _require_variety(ordered: np.ndarray, pixels: Pixels) -> None:
    if not ordered.size:
        raise ValueError(
            f"{pixels.name} has no valid pixel: all {math.prod(pixels.shape)} are masked, NaN, nodata or "
            "transparent. In a mask, nonzero means use this pixel."
        )
    if ordered[0] == ordered[-1]:
        require_contrast([Pixels(ordered[None, :1], name=pixels.name)])


def _histogram(pixels: Pixels, quantiles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return rising values and the running count of pixels, exact at least around each quantile."""
    dtype = pixels.values.dtype
    if dtype.itemsize <= 2 and not pixels.banded:
        size = 256**dtype.itemsize
        counts = sum_tiles(lambda block, *_: tally(block.values, block.valid, size), pixels, label=LABEL)
        if dtype.kind == "i":
            counts = np.roll(counts, counts.size // 2)
        present = np.flatnonzero(counts)
        return present + np.iinfo(dtype).min, np.cumsum(counts[present])
    if is_one_tile(pixels):
        values = np.sort(pixels.valid_grey())
        return values, np.arange(1, values.size + 1)
    return _bracketed_histogram(pixels, quantiles)


def _bracketed_histogram(pixels: Pixels, quantiles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bracket each quantile from a thinned sample, then count exactly inside the brackets alone."""

    def thin(block: Pixels, *_: object) -> list[tuple[np.ndarray, np.ndarray, int]]:
        values = np.sort(block.valid_grey())
        return [(values[STRIDE - 1 :: STRIDE].copy(), values[[0, -1]], values.size)] if values.size else []

    found = sum_tiles(thin, pixels, label=LABEL)
    if not found:
        return np.empty(0), np.empty(0)
    samples, extremes, sizes = zip(*found, strict=True)
    ends = np.concatenate(extremes)
    sample = np.sort(np.concatenate([*samples, [ends.min(), ends.max()]]))
    places = _ranks(quantiles, sum(sizes)) // STRIDE + 1
    lows, highs = (sample[np.clip(i, 0, sample.size - 1)] for i in (places - len(found), places))

    def refine(block: Pixels, *_: object) -> list[tuple[np.ndarray, np.ndarray]]:
        values = np.sort(block.valid_grey())
        keep = np.zeros(values.size + 1, bool)  # a kept value stands for all since the last one kept
        for start, stop in zip(values.searchsorted(lows), values.searchsorted(highs, "right"), strict=True):
            keep[start : stop + 1] = True
        keep[2:-1] &= values[1:-1] != values[2:]
        keep[:2] = keep[-1] = True
        upto = np.flatnonzero(keep)
        return [(values[upto[1:] - 1], np.diff(upto))]

    values, counts = map(np.concatenate, zip(*sum_tiles(refine, pixels, label=LABEL), strict=True))
    order = np.argsort(values)
    return values[order], np.cumsum(counts[order])


def tally(values: np.ndarray, valid: np.ndarray | None, size: int) -> np.ndarray:
    """Count the valid pixels by the bit pattern of their short integer values, all below `size`."""
    counts = np.zeros(size, np.int64)
    patterns = contiguous(values).ravel().view(f"u{values.itemsize}")
    _tally(patterns, np.empty(0, bool) if valid is None else contiguous(valid).ravel(), counts)
    return counts


@kernel
def _tally(values: np.ndarray, valid: np.ndarray, counts: np.ndarray) -> None:
    if valid.size:
        for i in range(values.size):
            counts[values[i]] += valid[i]
    else:
        for i in range(values.size):
            counts[values[i]] += 1
