"""The p-value of a whole image, from its worst window and its worst area.

The highest level of an own image follows Gumbel's law, whose centre rises with the log of the area. So a
larger image moves the bar only a little, and cannot hide a gross difference.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from .law import DRIFT, FREEDOM, HeldOut

RARE_EVENTS = 0.8
"""Gumbel's scale is the levels' deviation if their tail is exponential. For single windows it is at least
this share of the small windows' deviation: tuned on sparse and two-valued textures, for their rare events."""

PRIOR_EXAMPLES = 3
"""The spread of peaks that Gumbel's law implies counts as much as so many examples."""


class PeakLaw(NamedTuple):
    """Student's t for an image's highest level. Each field has two values: before and after sharpening.

    The `centre` is that for an area of ``exp(log_area)`` windows, and rises by `growth` with its log.
    """

    centre: np.ndarray
    width: np.ndarray
    growth: np.ndarray
    log_area: np.ndarray
    freedom: np.ndarray

    @classmethod
    def fit(cls, held_out: HeldOut) -> Self:
        peaks, log_areas = held_out.peaks[:, :2], np.log(held_out.peaks[:, 2:])
        growth = np.array([max(held_out.noise, RARE_EVENTS * held_out.unevenness), held_out.smoothed_noise])
        alike = peaks + growth * (log_areas.mean() - log_areas)  # as if the examples had one size
        count, gumbel = len(peaks), (math.pi * growth) ** 2 / 6
        variance = (alike.var(axis=0) * count + PRIOR_EXAMPLES * gumbel) / (count - 1 + PRIOR_EXAMPLES)
        drift = np.array([DRIFT, held_out.drift])  # no number of examples shows every single window
        width = np.sqrt(variance * (1 + 1 / count) + drift**2)
        freedom = min(count + 1 + PRIOR_EXAMPLES, FREEDOM)  # the upper tail stays heavier than a normal one
        return cls(alike.mean(axis=0), width, growth, np.full(2, log_areas.mean()), np.full(2, freedom))

    def p_value(self, peaks: np.ndarray, area: float) -> float:
        """Test both peaks, and double the lesser p-value, as Bonferroni does."""
        from scipy.special import stdtr

        rise = self.growth * np.maximum(math.log(area) - self.log_area, 0)
        width = np.hypot(self.width, rise / 4)  # the growth is known to about a quarter
        return min(2 * float(stdtr(self.freedom, (self.centre + rise - peaks) / width).min()), 1.0)
