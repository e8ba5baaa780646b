"""Linear discriminant analysis with a ridge, from weighted sums that can be added and rescaled."""

import functools
import operator
from typing import NamedTuple, Self

import numpy as np

from ...compute.threads import run_parallel

# These were tuned together, on steel, alloy and aerial scenes and Brodatz mosaics.
RIDGE = 0.5
"""Added to the variance of each feature, once that is standardised and weighted."""

BETWEEN = 0.04
"""The part of the scatter between classes that counts as noise, so that trust in a contrast is bounded."""

MARGIN = 5
"""The most log odds of a typical class against its nearest rival, at its own mean."""


class Moments(NamedTuple):
    """Weighted sums over points: for each class its weight and its first moment, and the second of all."""

    weight: np.ndarray
    first: np.ndarray
    second: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, shares: np.ndarray) -> Self:
        """Sum (feature, point), given each point's weight in each class as (class, point)."""
        rooted = values * np.sqrt(shares.sum(axis=0))
        halves = np.array_split(rooted, 2 if rooted.size > 2**18 else 1, axis=1)
        second = functools.reduce(operator.iadd, run_parallel(lambda part: part @ part.T, halves))
        return cls(shares.sum(axis=1), shares @ values.T, second)

    def plus(self, other: Self, times: float) -> Self:
        return type(self)(*(own + times * more for own, more in zip(self, other, strict=True)))

    def discriminant(self, ridge: float | np.ndarray = RIDGE) -> tuple[np.ndarray, np.ndarray]:
        """Return the weights and the bias of each class's score. The ridge may differ between features."""
        from scipy.linalg.lapack import sposv

        total = self.weight.sum()
        means = self.first / self.weight[:, None]
        middle = self.first.sum(axis=0) / total
        apart = means - middle
        # Take the scatter of the classes' means out of the second moment, and put a little back.
        parts = np.vstack([-self.first, BETWEEN * self.weight[:, None] * apart])
        scatter = np.vstack([means, apart]).T @ parts
        scatter += self.second
        scatter.flat[:: len(scatter) + 1] += ridge * total
        _, solution, failed = sposv(scatter.T, apart.T * total, lower=True, overwrite_a=True)
        if failed:
            raise ValueError(
                "The painted pixels' statistics are degenerate: mask the image's extreme values."
            )
        weights = solution.T
        bias = -(weights * (middle + apart / 2)).sum(axis=1)

        at_means = weights @ means.T + bias[:, None]
        leads = at_means.diagonal() - at_means
        np.fill_diagonal(leads, np.inf)
        usual_lead = np.median(leads.min(axis=0))
        calm = np.float32(MARGIN / max(usual_lead, MARGIN))  # strokes flatter the fit, so it is only lowered
        return weights * calm, bias * calm
