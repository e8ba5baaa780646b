"""Sort grey values into the equal bins that co-occurrence features count."""

import math
import numbers
import sys
import warnings
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from ..checks import check_integer, check_positive, refuse
from ..compute.threads import contiguous, kernel
from ..images.pixels import Pixels
from ..twopoint.scales import MAX_LEVELS, check_range
from .spans import Span, grey_values, read_span, usual_range

DEFAULT_LEVELS = 64

COLLAPSE = 4
"""Where `levels` is given, outliers that stretch the bins this many times get a warning. Less is common in
small regions that catch the corner of something bright."""


class OneBinError(ValueError):
    """The bins tell no two values of an image apart."""


class Bins(NamedTuple):
    """`levels` bins of one `width`, from `start`. Values beyond them join the end bins.

    `slack` is the share of a bin by which a value may fall short of an edge and still be taken to lie on it.
    """

    start: float
    stop: float
    width: float
    levels: int
    slack: float

    def settings(self) -> dict[str, Any]:
        """Describe the bins for a result."""
        return {"levels": self.levels, "minimum": self.start, "maximum": self.stop, "bin_width": self.width}


NO_BINS = Bins(math.nan, math.nan, math.nan, 0, 0.0)


@dataclass(frozen=True)
class BinRule:
    """The options that say how to bin, once checked."""

    levels: int | None = None
    bin_width: float | None = None
    minimum: float | None = None
    value_range: tuple[float, float] | None = None

    @classmethod
    def check(cls, levels: Any, bin_width: Any, minimum: Any, value_range: Any) -> Self:
        if levels is not None and bin_width is not None:
            raise refuse("bin_width", bin_width, f"give either it or levels={levels!r}, not both")
        if value_range is not None and (bin_width is not None or minimum is not None):
            raise refuse("value_range", value_range, "it goes with levels, so drop bin_width and minimum")
        if minimum is not None and not (isinstance(minimum, numbers.Real) and math.isfinite(minimum)):
            raise refuse("minimum", minimum, "give a finite number, up to the lowest value")
        return cls(
            None if levels is None else check_integer("levels", levels, 2, MAX_LEVELS),
            None if bin_width is None else check_positive("bin_width", bin_width),
            None if minimum is None else float(minimum),
            None if value_range is None else check_range(value_range),
        )

    @property
    def stretches(self) -> bool:
        """Whether the bins' width follows the range of the values."""
        return self.bin_width is None and self.value_range is None

    def fit(self, span: Span, dtype: np.dtype, name: str) -> Bins | None:
        """Return the bins for values stored as `dtype`, or None if there is no range to stretch them over."""
        if self.value_range is not None:
            return _divide(*self.value_range, self.levels or DEFAULT_LEVELS, dtype)
        if not span.pixels:
            return None
        if self.minimum is not None and self.minimum > span.low + _rounding(span.low, span.high, dtype):
            remedy = f"give a number up to the lowest value of {name}, {span.low:g}, or mask those below"
            raise refuse("minimum", self.minimum, remedy)
        if self.bin_width is not None:
            return self._by_width(span, self.bin_width, dtype, name)
        if span.low == span.high:
            return None
        low, high = (span.inner_low, span.inner_high) if self.levels is None else (span.low, span.high)
        bins = _divide(
            low if self.minimum is None else self.minimum, high, self.levels or DEFAULT_LEVELS, dtype
        )
        return None if self.minimum is not None and _one_bin(bins, span) else bins

    def warn_of_outliers(self, span: Span, name: str) -> bool:
        """Say so if outliers stretch the bins, as they do where `levels` asks for IBSI's own rule."""
        low, inner_low = (span.low, span.inner_low) if self.minimum is None else (self.minimum,) * 2
        collapsed = COLLAPSE * (span.inner_high - inner_low) < span.high - low
        if not (self.levels and self.stretches and collapsed):
            return False
        inner = f"({span.inner_low:g}, {span.inner_high:g})"
        warnings.warn(
            f"A few outlying pixels stretch the bins of {name} over ({span.low:g}, {span.high:g}), while "
            f"the rest lie in {inner}. With levels=, bins span every value, as IBSI defines them. Mask "
            f"those pixels, give value_range={inner}, or leave levels out.",
            stacklevel=2,
        )
        return True

    def require_bins(self, pixels: Pixels, unmasked: Pixels) -> Bins:
        """Return an image's bins, and refuse those that can tell no two of its values apart."""
        if self.value_range is not None:
            return _divide(*self.value_range, self.levels or DEFAULT_LEVELS, pixels.values.dtype)
        span = read_span(pixels, outliers=self.stretches)
        if not span.pixels:
            raise OneBinError(
                f"{pixels.name} has no valid pixel: all {math.prod(pixels.shape)} are masked, NaN, nodata or "
                "transparent. In a mask, nonzero means use this pixel."
            )
        bins = self.fit(span, pixels.values.dtype, pixels.name)
        if bins is None:
            raise self._one_bin_error(span, pixels.name)
        if _one_bin(bins, span):
            self.require_narrow_bins(unmasked)
        if not self.warn_of_outliers(span, pixels.name) and self.stretches and self.levels is None:
            _warn_of_collapse(pixels, bins)
        return bins

    def require_narrow_bins(self, unmasked: Pixels) -> None:
        """A region may well be flat, but a `bin_width` that holds the whole image is in the wrong units."""
        if self.bin_width is not None:
            span = read_span(unmasked, outliers=False)
            start = span.low if self.minimum is None else self.minimum
            if span.pixels and _one_bin(Bins(start, math.inf, self.bin_width, sys.maxsize, 0), span):
                raise self._one_bin_error(span, unmasked.name)

    def _by_width(self, span: Span, width: float, dtype: np.dtype, name: str) -> Bins:
        start = span.low if self.minimum is None else self.minimum
        slack = _slack(start, span.high, width, dtype)
        top = (span.high - start) / width + slack
        if top >= MAX_LEVELS:
            values = f"from {start:g} to {span.high:g}, in {name},"
            raise refuse(
                "bin_width", width, f"{values} it makes more than {MAX_LEVELS} levels; give a wider one"
            )
        levels = max(math.floor(top), 0) + 1
        return Bins(start, start + levels * width, width, levels, slack)

    def _one_bin_error(self, span: Span, name: str) -> OneBinError:
        if span.low == span.high:
            return OneBinError(
                f"{name} is constant (every valid pixel is {span.low:g}), so it has no texture: choose a "
                "part that varies."
            )
        option, value = ("minimum", self.minimum) if self.bin_width is None else ("bin_width", self.bin_width)
        values = f"every value of {name}, from {span.low:g} to {span.high:g},"
        return OneBinError(*refuse(option, value, f"{values} falls in one bin; make bins narrower").args)


def encode(pixels: Pixels, bins: Bins) -> np.ndarray:
    """Return the codes of an image in memory; see `encode_row`."""
    codes = np.empty(pixels.shape, np.uint16)
    valid = contiguous(pixels.validity()).ravel()
    encode_row(grey_values(pixels).ravel(), valid, bins, 1, codes.ravel())
    return codes


@kernel
def encode_row(values: np.ndarray, valid: np.ndarray, bins: Bins, times: int, codes: np.ndarray) -> None:
    """Write so many `times` each value's code: its bin, from 0, or `bins.levels` if it is invalid."""
    unit = 0.5 if bins.width > 1e-300 else 2.0**100  # exact, and then no difference or reciprocal overflows
    start, per_bin, top = bins.start * unit, 1 / (bins.width * unit), bins.levels - 1.0
    spare = np.int32(bins.levels)
    for i in range(values.size):
        place = (np.float64(values[i]) * unit - start) * per_bin + bins.slack
        inside = place if place > 0 else 0.0
        code = np.int32(inside if inside < top else top)
        codes[i] = (code if valid[i] else spare) * times


def _warn_of_collapse(pixels: Pixels, bins: Bins) -> None:
    """Say so if nearly all pixels share a bin or two: the extreme ones were too many to be outliers."""
    low, high = usual_range(pixels)
    if 0 < high - low < 2 * bins.width:
        warnings.warn(
            f"The bins of {pixels.name} span ({bins.start:g}, {bins.stop:g}), but nearly all its pixels lie "
            f"in ({low:g}, {high:g}), where the bins hardly tell them apart. If the others are faulty, mask "
            "them or give value_range=. If they belong to the texture, give levels=.",
            stacklevel=2,
        )


def _divide(start: float, stop: float, levels: int, dtype: np.dtype) -> Bins:
    width = (stop / 2 - start / 2) / levels * 2
    return Bins(start, stop, width, levels, _slack(start, stop, width, dtype))


def _rounding(low: float, high: float, dtype: np.dtype) -> float:
    """Bound the rounding error in the distance from a value to a bin's edge.

    Storing a rescaled image moves a value and each end of the range by half an ulp, so the distance by one.
    Our own few operations in float64 add a few ulps of that type.
    """
    ulps = 2.0**-23 if dtype.type is np.float32 else 8 * 2.0**-52
    return ulps * max(abs(low), abs(high))


def _slack(low: float, high: float, width: float, dtype: np.dtype) -> float:
    """Whole values often lie exactly on an edge. Divided by 255, they must not slip into the bin below.

    The cap is for values so far from zero that rounding is a real part of a bin.
    """
    return min(_rounding(low, high, dtype) / width, 1e-3)


def _one_bin(bins: Bins, span: Span) -> bool:
    places = [(end - bins.start) / bins.width + bins.slack for end in (span.low, span.high)]
    first, last = (math.floor(min(max(place, 0), bins.levels - 1)) for place in places)
    return first == last
