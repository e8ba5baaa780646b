"""The distribution of the distance from a class's mean (G 28, 29), and radii from it."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..images.checks import check_fraction, refuse

PRINTED_FACTORS = {"uniform": 1.73, "gaussian": 2.32, "exponential": 3.26}
"""The paper's radii at the level 0.99, in units of sigma."""
_QUANTILES = {
    "uniform": lambda level: level,
    "gaussian": lambda level: max(NormalDist().inv_cdf(level), 0.0),
    "exponential": lambda level: -math.log1p(-level),
}
HIGHEST_LEVEL = 1 - 1e-9
_DIRECTION, _STEP = complex(-0.2, 1), 0.04


@dataclass(frozen=True, eq=False)
class DistanceLaw:
    """The law of the distance d from a class's mean PDF to a fresh realisation.

    If the moments are jointly Gaussian, G 28 makes d**2 a sum of independent chi-squared variables, each of
    one degree of freedom, times `weights`. The offsets are strongly correlated, so the weights come from
    their joint covariance.

    Attributes
    ----------
    weights
        The eigenvalues of that covariance in the metric of the distance. They add up to sigma**2.
    count
        How many images the mean and the weights were estimated from, or None to take them as known, as the
        paper does. From n images, d**2 is larger by 1 + 1/n, and it is divided by an independent chi-squared
        variable of mean 1 for the error in sigma, as in Student's t.

    Examples
    --------
    With one weight, d is the size of a normal variable.

    >>> round(DistanceLaw(np.array([1.0])).quantile(0.95), 2)
    1.96
    >>> round(DistanceLaw(np.array([1.0]), count=12).quantile(0.95), 2)  # t(11) = 2.201, times sqrt(13 / 12)
    2.29
    """

    weights: np.ndarray
    count: int | None = None

    @property
    def sigma(self) -> float:
        """The root-mean-square distance (G 12)."""
        return math.sqrt(self.weights.sum())

    @property
    def dimension(self) -> float:
        """How many equal weights would give d**2 the same mean and variance."""
        return float(self.weights.sum() ** 2 / np.sum(self.weights**2))

    def cdf(self, distance: ArrayLike) -> Any:
        """Return the probability that a realisation lies within `distance` (G 28)."""
        distances = np.asarray(distance, float)
        found = [self._cdf(d) if d > 0 else 0.0 if d <= 0 else math.nan for d in distances.ravel().tolist()]
        return np.reshape(found, distances.shape)[()]

    def quantile(self, level: float) -> float:
        """Return the distance within which a realisation lies with probability `level`."""
        level = check_level(level)
        from scipy.optimize import brentq

        return self.sigma * math.exp(brentq(lambda x: self._cdf(self.sigma * math.exp(x)) - level, -40, 40))

    def _cdf(self, distance: float) -> float:
        """Invert the Laplace transform of ``d**2 - distance**2 * chi2(freedom) / freedom`` at 0.

        Its singularities all lie on the real axis. The path leaves that axis just right of the pole at 0 and
        runs up and to the left, where the integrand dies quickly; in the logarithm of the length along the
        path, the trapezoid rule then converges geometrically.
        """
        freedom = 1e12 if self.count is None else self.dimension * (self.count - 1)
        inflation = 1 if self.count is None else 1 + 1 / self.count
        weights = self.weights * inflation / min(distance, 1e30 * self.sigma) ** 2
        lengths = np.exp(np.arange(-30, 60, _STEP))
        s = min(1.0, freedom / 4) + lengths * _DIRECTION
        exponent = -np.log1p(2 * weights[:, None] * s).sum(axis=0) / 2 - freedom / 2 * _log1p(
            -2 * s / freedom
        )
        integral = np.sum(np.exp(exponent) / s * lengths * _DIRECTION).imag * _STEP / math.pi
        return min(max(float(integral), 0.0), 1.0)


def _log1p(z: np.ndarray) -> np.ndarray:
    """Return log(1 + z), exact for tiny complex z too, as NumPy's is not."""
    return np.log1p(2 * z.real + np.abs(z) ** 2) / 2 + 1j * np.arctan2(z.imag, 1 + z.real)


def check_level(level: Any) -> float:
    """Return a probability that is far enough from 1 for its radius to be computed."""
    if check_fraction("level", level) > HIGHEST_LEVEL:
        raise refuse("level", level, "give a number up to 1 - 1e-9")
    return float(level)


def printed_factor(shape: str, level: float) -> float:
    """Return the paper's radius over sigma at 0.99, scaled to another level by that shape's quantiles."""
    return PRINTED_FACTORS[shape] * _QUANTILES[shape](level) / _QUANTILES[shape](0.99)


def predicted_quantile(distances: np.ndarray, level: float) -> float:
    """Return the bound on one more of `distances`, taken as log-normal: a dozen have no 0.99 quantile."""
    from scipy.special import stdtrit

    logs, count = np.log(distances), distances.size
    return math.exp(logs.mean() + stdtrit(count - 1, level) * logs.std(ddof=1) * math.sqrt(1 + 1 / count))
