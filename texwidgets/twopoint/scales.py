"""The grey scale of a PDF, and how an image's values fall into its bins."""

import functools
import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..checks import check_integer, refuse
from ..compute.threads import contiguous, kernel
from ..compute.tiling import sum_tiles
from ..images.equalization import TARGETS, check_target, target_cdf
from ..images.pixels import Pixels
from .ranks import grey_range, rank_cuts, tally

MAX_LEVELS = 1024
GUESSES = 4096
"""Cells of the table that narrows the search for a value's code."""


@dataclass(frozen=True)
class Binning:
    """Equal bins on [0, 1], and what they stand for.

    Attributes
    ----------
    equalize
        "gaussian", "uniform", "reference" and a checksum of its histogram, or "none".
    low, high
        The grey values at 0 and 1.
    cdf
        The target's mass below each bin edge; empty without equalisation.
    """

    levels: int
    equalize: str
    low: float = 0.0
    high: float = 1.0
    cdf: tuple[float, ...] = ()

    @property
    def limits(self) -> np.ndarray:
        """The grey value at which each bin but the first starts."""
        low, high = self.low / 4096, self.high / 4096  # exact, and then nothing overflows
        return (low + (high - low) * np.arange(1, self.levels) / self.levels) * 4096


@dataclass(frozen=True, eq=False)
class Coding:
    """Groups of one image's grey values (codes), and how each code's pixels are shared among bins.

    A code lies within one bin, or is one grey value whose quantiles span several. So counting codes and
    sharing them out equals T C T' on the image's distinct values, with fewer than twice as many codes as
    bins.

    Attributes
    ----------
    limits
        The grey value at which each code but the first starts.
    codes, bins, shares
        The entries of T: this share of that code goes to that bin.
    """

    limits: np.ndarray
    codes: np.ndarray
    bins: np.ndarray
    shares: np.ndarray

    @property
    def size(self) -> int:
        return self.limits.size + 1

    def encode(self, block: Pixels) -> np.ndarray:
        """Return the code of each pixel of a block in memory."""
        values = contiguous(block.grey()).ravel()
        codes = np.empty(values.size, np.uint16)
        if values.itemsize <= 2:
            _look_up(values.view(f"u{values.itemsize}"), self._table(values.dtype), codes)
        else:
            _search(values, self.limits, codes)
        return codes.reshape(block.shape)

    def tally(self, pixels: Pixels) -> np.ndarray:
        """Count an image's valid pixels by code."""
        return sum_tiles(
            lambda block, *_: tally(self.encode(block), block.valid, self.size),
            pixels,
            label="Counting pixels",
        )

    def _table(self, dtype: np.dtype) -> np.ndarray:
        """Return the code of every value of a short integer type, in the order of their bit patterns."""
        count = 256**dtype.itemsize
        least = -count // 2 if dtype.kind == "i" else 0
        starts = np.ceil(np.concatenate([[least], self.limits, [least + count]])) - least
        starts = np.minimum(np.maximum(starts, 0), count).astype(np.intp)
        table = np.arange(self.size, dtype=np.uint16).repeat(starts[1:] - starts[:-1])
        return np.roll(table, least) if least else table


def check_levels(levels: Any) -> int:
    """Return the number of bins on a grey axis."""
    return check_integer("levels", levels, 2, MAX_LEVELS)


def choose_scale(images: Sequence[Pixels], levels: int, equalize: Any, value_range: Any) -> Binning:
    """Check the options that set a grey scale, and return one for all of `images`."""
    levels = check_levels(levels)
    if equalize is None or (isinstance(equalize, str) and equalize == "none"):
        return _linear_scale(images, levels, value_range)
    target = check_target(equalize, "equalize")
    if value_range is not None:
        raise refuse("value_range", value_range, "it acts only with equalize=None, so pass that or drop it")
    if isinstance(target, str):
        return named_scale(target, levels)
    linear = _linear_scale([target], levels, None)
    counts = code_image(target, linear).tally(target)
    cdf = np.concatenate([[0], np.cumsum(counts) / counts.sum()])
    checksum = zlib.crc32(cdf.astype("<f8").tobytes())
    return Binning(levels, f"reference {checksum:08x}", cdf=tuple(cdf.tolist()))


@functools.lru_cache(maxsize=32)
def named_scale(target: str, levels: int) -> Binning:
    """Return the scale of one of the named targets."""
    assert target in TARGETS
    return Binning(levels, target, cdf=tuple(target_cdf(target, levels).tolist()))


def code_image(pixels: Pixels, scale: Binning) -> Coding:
    """Work out an image's codes. Without equalisation, values beyond the scale join its end bins."""
    if not scale.cdf:
        bins = np.arange(scale.levels)
        return Coding(scale.limits, bins, bins, np.ones(scale.levels))
    cdf = np.array(scale.cdf)
    limits, below = rank_cuts(pixels, cdf[1:-1])
    edges = cdf * below[-1]
    cuts = np.union1d(below, edges)  # between two cuts, pixels have one code and one bin
    codes = np.searchsorted(below, cuts[:-1], side="right") - 1
    bins = np.searchsorted(edges, cuts[:-1], side="right") - 1
    return Coding(limits, codes, bins, np.diff(cuts) / np.diff(below)[codes])


def require_spread(pixels: Pixels, scale: Binning, span: tuple[float, float]) -> None:
    """Refuse an image whose least and greatest value, `span`, share a bin."""
    first, last = np.searchsorted(scale.limits, span, side="right")
    if first == last:
        raise ValueError(
            f"{pixels.name} has values from {span[0]:g} to {span[1]:g}, which all fall in one of the "
            f"{scale.levels} bins from {scale.low:g} to {scale.high:g}: put the images on one grey scale and "
            "give a value_range that fits it, or equalize them."
        )


def _linear_scale(images: Sequence[Pixels], levels: int, value_range: Any) -> Binning:
    given = None if value_range is None else check_range(value_range)
    spans = [grey_range(pixels) for pixels in images]
    low, high = min(span[0] for span in spans), max(span[1] for span in spans)
    if given is None and high > 1 and all(pixels.values.dtype == np.uint8 for pixels in images):
        given = (0.0, 256.0)  # but bytes that hold only 0 and 1 are two phases
    scale = Binning(levels, "none", *(given or (low, high)))
    if low < scale.low or high > scale.high:
        remedy = f"the values run from {low:g} to {high:g}; widen it, or clip or mask the pixels outside it"
        raise refuse("value_range", value_range, remedy)
    for pixels, span in zip(images, spans, strict=True):
        require_spread(pixels, scale, span)
    return scale


def check_range(value_range: Any) -> tuple[float, float]:
    """Return the (low, high) that bins are to span."""
    remedy = "give two finite numbers (low, high) with low below high"
    try:
        low, high = map(float, np.asarray(value_range))
    except (TypeError, ValueError):
        raise refuse("value_range", value_range, remedy) from None
    if not -math.inf < low < high < math.inf:
        raise refuse("value_range", value_range, remedy)
    return low, high


@kernel
def _look_up(values: np.ndarray, table: np.ndarray, codes: np.ndarray) -> None:
    for i in range(values.size):
        codes[i] = table[values[i]]


@kernel
def _cell(value: float, origin: float, density: float) -> np.uint32:
    place = (value / 2 - origin) * density + 1  # halved, so that no difference overflows
    return np.uint32(min(place, GUESSES - 1.0) if place > 0 else 0.0)


@kernel
def _search(values: np.ndarray, limits: np.ndarray, codes: np.ndarray) -> None:
    """Count the limits at or below each value. Most fall in a cell of the table that holds no limit."""
    origin = np.float64(limits[0]) / 2
    density = (GUESSES - 3) / max(np.float64(limits[-1]) / 2 - origin, 1e-300)
    before = np.zeros(GUESSES + 1, np.int32)
    for limit in limits:
        before[_cell(np.float64(limit), origin, density) + 1] += 1
    for i in range(GUESSES):
        before[i + 1] += before[i]
    for i in range(values.size):
        cell = _cell(np.float64(values[i]), origin, density)
        low, high = before[cell], before[cell + 1]
        while low < high:
            middle = (low + high) >> 1
            if limits[middle] <= values[i]:
                low = middle + 1
            else:
                high = middle
        codes[i] = low
