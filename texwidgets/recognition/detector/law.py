"""The law of a texture's own windows, which turns a distance into a p-value.

A window's *level* is ``log(squared distance + offset)``. For the sample's own texture it follows Student's t.
Held-out windows give the centre, and the part of the width that is noise. The rest of the width is drift: a
photographed texture changes from place to place, by an amount that one patch cannot show. That allowance is
fixed, so a large area of another texture is never excused as drift.
"""

import functools
import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ...compute.threads import contiguous, kernel

# These three were tuned together, on samples of 96 x 96 from Brodatz plates.
OFFSET = 8.0
"""Keeps a regular texture, whose windows lie at almost no distance, from rejecting the slightest change."""

DRIFT = 0.187
"""The standard deviation of the level that one example cannot show."""

FREEDOM = 20
"""The degrees of freedom of Student's t."""

CLIPPING = 0.35
"""The deviation of the level that a window gains as it is clipped away, for each unit of the exponent with
which clipping adds noise. Tuned on exactly periodic textures, whose exponent is 2 or 3: an image's border may
cut their period at a place that the sample's border does not."""

SMOOTHED_NOISE = 0.25
"""The share of the levels' deviation that sharpening leaves, as measured on Gaussian fields."""

_STEPS, _LOWEST, _HIGHEST = 32, -16, 96  # of the table of tails; beyond, they are 1 and under 1e-27


class HeldOut(NamedTuple):
    """What fits that had not seen them made of the sample's windows.

    Attributes
    ----------
    levels
        The windows' sharpened levels.
    noise
        The standard deviation of their levels before sharpening.
    unevenness
        The same among small windows, which shows rare events that no whole window of the sample does.
    windows
        The sample's area, in windows.
    peaks
        For each example, its highest level before and after sharpening, and its area in windows.
    drift
        The allowance for what these examples cannot show.
    """

    levels: np.ndarray
    noise: float
    unevenness: float
    windows: float
    peaks: np.ndarray
    drift: float

    @property
    def smoothed_noise(self) -> float:
        """The deviation of sharpened levels. They are so correlated that a small sample understates it."""
        return max(float(self.levels.std()), SMOOTHED_NOISE * self.noise)


@dataclass(frozen=True)
class Law:
    """Student's t for the sharpened level of one window."""

    centre: float
    width: float
    offset: float = OFFSET
    freedom: float = FREEDOM
    clipping: float = CLIPPING

    @classmethod
    def fit(cls, held_out: HeldOut, exponent: float, offset: float = OFFSET) -> Self:
        # The centre is uncertain too: a sharpened level pools about six windows.
        noise_variance = held_out.smoothed_noise**2 * (1 + 6 / max(held_out.windows, 1))
        width = math.sqrt(noise_variance + held_out.drift**2)
        return cls(float(held_out.levels.mean()), width, offset, clipping=CLIPPING * exponent)

    def levels(self, log_distances: np.ndarray) -> np.ndarray:
        return as_levels(log_distances, self.offset)

    def standardise(self, levels: np.ndarray, coverage: np.ndarray | float = 1.0) -> np.ndarray:
        """Return the values of t, for windows of which a part `coverage` is usable."""
        return (levels - self.centre) / np.hypot(self.width, self.clipping * (1 - coverage), dtype=np.float32)

    def tail(self, t: np.ndarray) -> np.ndarray:
        """Return the chance of exceeding each value of t, as float32."""
        return _look_up(contiguous(t, np.float32).ravel(), _tail_table(self.freedom)).reshape(t.shape)

    def t_at(self, probability: np.ndarray | float) -> np.ndarray:
        """Undo `tail`."""
        from scipy.special import stdtrit

        return -stdtrit(self.freedom, np.minimum(np.asarray(probability, float), 1 - 1e-7))

    def squared_distance_at(self, probability: float) -> float:
        return math.exp(self.centre + self.width * float(self.t_at(probability))) - self.offset


def as_levels(log_distances: np.ndarray, offset: float = OFFSET) -> np.ndarray:
    return np.log(np.exp(log_distances) + np.float32(offset))


@functools.cache
def _tail_table(freedom: float) -> np.ndarray:
    from scipy.special import stdtr

    return stdtr(freedom, -np.arange(_LOWEST * _STEPS, _HIGHEST * _STEPS + 2) / _STEPS).astype(np.float32)


@kernel
def _look_up(t: np.ndarray, table: np.ndarray) -> np.ndarray:
    """Interpolate in the table, which is some fifty times as fast as SciPy's function."""
    out = np.empty(len(t), np.float32)
    for i in range(len(t)):
        if np.isnan(t[i]):
            out[i] = np.nan
        else:
            place = (min(max(t[i], _LOWEST), _HIGHEST) - _LOWEST) * _STEPS
            below = int(place)
            out[i] = table[below] + (place - below) * (table[below + 1] - table[below])
    return out
