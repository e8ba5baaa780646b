"""Names for the rows of the kernels' sums, once they are means over windows. Each is (row, window)."""

from functools import cached_property

import numpy as np

from . import sites
from .scales import Scale

FLOOR = 0.01
"""Added to a size before its log, in units of the sample's spread: about the rounding of 8-bit data."""

COLOUR_FLOOR = 3 * FLOOR
"""The same for hues, which cameras store more coarsely."""

RARE_SHARE = 1e-4
"""Added to a share before its root, whose slope is infinite at 0."""

MOST_SKEWNESS = 10
"""In a flat window, the third moment over the cubed deviation is rounding error, and is cut off here."""


class TextureMeans:
    """The rows of `sites.texture_sums`. The shares are overwritten by their roots, since they are many."""

    def __init__(self, means: np.ndarray, scale: Scale, detailed: bool) -> None:
        counts = [scale.landmarks, scale.landmarks * detailed, scale.bins, sites.PAIR_ROWS]
        shares, contrast_shares, bins, pairs, powers = np.split(means, np.cumsum(counts))
        if detailed:
            contrast_shares /= contrast_shares.sum(axis=0) + 1e-9
        self.root_shares, self.root_contrast_shares, self.root_bins = shares, contrast_shares, bins
        every_share = means[: sum(counts[:3])]
        every_share += RARE_SHARE
        np.sqrt(every_share, out=every_share)

        by_direction = pairs.reshape(-1, 4, means.shape[1])
        self.step = by_direction[sites.STEP]
        self.root_step = by_direction[sites.ROOT_STEP]
        self.squared_step = by_direction[sites.SQUARED_STEP]
        self.bend = by_direction[sites.BEND]
        self.bend_sign = by_direction[sites.BEND_SIGN]
        self.step_sign = by_direction[sites.STEP_SIGN]
        self.step_times_sum = by_direction[sites.STEP_TIMES_SUM]
        self.grey, self.grey_squared, self.grey_cubed = powers[:, None]

        self.log_step = np.log(self.step + FLOOR)
        self.deviation = _deviation(self.grey, self.grey_squared, FLOOR)

    def step_level(self) -> np.ndarray:
        """Return how much brighter than the window its large steps are, in deviations."""
        covariance = self.step_times_sum - 2 * self.grey * self.step
        return covariance / ((self.step + FLOOR) * self.deviation)

    def skewness(self) -> np.ndarray:
        third_moment = self.grey_cubed - self.grey * (3 * self.grey_squared - 2 * self.grey**2)
        cubed_deviation = self.deviation**2 * self.deviation
        return np.clip(third_moment / cubed_deviation, -MOST_SKEWNESS, MOST_SKEWNESS)


class _PlaneMeans:
    """The first and second moments of several planes, and each one's product with the next."""

    mean: np.ndarray
    square: np.ndarray
    product: np.ndarray
    floor: float

    @cached_property
    def deviation(self) -> np.ndarray:
        return _deviation(self.mean, self.square, self.floor)

    def correlation(self) -> np.ndarray:
        covariance = self.product - self.mean * np.roll(self.mean, -1, axis=0)
        return np.clip(covariance / (self.deviation * np.roll(self.deviation, -1, axis=0)), -1, 1)


class ColourMeans(_PlaneMeans):
    """The rows of `sites.colour_sums`: luminance, and the two opponent hues."""

    floor = COLOUR_FLOOR

    def __init__(self, means: np.ndarray) -> None:
        self.mean, self.square, self.product, hue_step = np.split(means, [3, 6, 9])
        self.log_step = np.log(hue_step + COLOUR_FLOOR)


class BandMeans(_PlaneMeans):
    """The rows of `sites.band_sums`."""

    floor = FLOOR

    def __init__(self, means: np.ndarray) -> None:
        by_band = means.reshape(-1, sites.BAND_ROWS, means.shape[1])
        self.mean, self.square, self.product = by_band[:, 0], by_band[:, 1], by_band[:, 2]
        self.steps = by_band[:, 3:]

    def log_steps(self) -> np.ndarray:
        return np.log(self.steps + FLOOR).reshape(-1, self.steps.shape[-1])


def _deviation(mean: np.ndarray, square: np.ndarray, floor: float) -> np.ndarray:
    return np.sqrt(np.maximum(square - mean**2, 0) + floor**2)
