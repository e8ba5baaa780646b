"""The distribution of the distance from a class's mean (G 28, 29), and radii from it."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..checks import check_fraction, refuse

PRINTED_FACTORS = {"uniform": 1.73, "gaussian": 2.32, "exponential": 3.26}
"""The paper's radii at the level 0.99, in units of sigma."""
_QUANTILES = {
    "uniform": lambda level: level,
    "gaussian": lambda level: max(NormalDist().inv_cdf(level), 0.0),
    "exponential": lambda level: -math.log1p(-level),
}
# The path of `DistanceLaw._cdf`, and its derivative.
_ALONG = np.arange(0, 40, 0.06)
_PATH = 1 + 1j * np.sinh(_ALONG) - 0.3 * (np.cosh(_ALONG) - 1)
_SLOPE = 1j * np.cosh(_ALONG) - 0.3 * np.sinh(_ALONG)


@dataclass(frozen=True, eq=False)
class DistanceLaw:
    """The law of the distance d from a class's mean PDF to a fresh realisation.

    If the moments are jointly Gaussian, d**2 is a sum of independent chi-squared variables, each of one
    degree of freedom, times `weights`. The offsets are strongly correlated, so the weights come from their
    joint covariance.

    With a mean from n images, d**2 is larger by 1 + 1/n. For the error in sigma it is divided, as in
    Student's t, by a chi-squared variable of mean 1. Gaussian moments would give that about (n - 1) *
    dimension degrees of freedom. Real ones have heavier tails, so it gets (n - 1) * sqrt(dimension), which is
    exact for one weight and cautious for more.

    Parameters
    ----------
    weights : numpy.ndarray
        The eigenvalues of that covariance in the metric of the distance. They add up to sigma**2.
    count : int, optional
        How many images the mean and the weights were estimated from. By default they are taken as known, as
        in the paper.

    See Also
    --------
    texwidgets.TextureClass.law : A class's own law.

    References
    ----------
    .. [1] A. A. Goon and J. P. Rolland, "Texture classification based on comparison of second-order
       statistics. I", J. Opt. Soc. Am. A 16 (1999), equations 28 and 29.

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
        """The root-mean-square distance."""
        return math.sqrt(self.weights.sum())

    @property
    def dimension(self) -> float:
        """How many equal weights would give d**2 the same mean and variance."""
        return float(self.weights.sum() ** 2 / np.sum(self.weights**2))

    def cdf(self, distance: ArrayLike) -> Any:
        """Return the probability that a realisation lies within a distance of the mean.

        Parameters
        ----------
        distance : float or array
            One distance or several.

        Returns
        -------
        float or numpy.ndarray
            Of the same shape.

        See Also
        --------
        quantile : Its inverse.

        Examples
        --------
        >>> round(float(DistanceLaw(np.array([1.0])).cdf(1.96)), 3)
        0.95
        """
        distances = np.asarray(distance, float)
        found = [self._cdf(d) if d > 0 else 0.0 if d <= 0 else math.nan for d in distances.ravel().tolist()]
        return np.reshape(found, distances.shape)[()]

    def quantile(self, level: float) -> float:
        """Return the distance within which a realisation lies with a given probability.

        Parameters
        ----------
        level : float
            The probability, from 1e-9 to 1 - 1e-9.

        Returns
        -------
        float
            The distance.

        See Also
        --------
        cdf : Its inverse.

        Examples
        --------
        >>> round(DistanceLaw(np.array([4.0])).quantile(0.95), 2)
        3.92
        """
        level = check_level(level)
        from scipy.optimize import brentq

        def excess(log_ratio: float) -> float:
            return self._cdf(self.sigma * math.exp(log_ratio)) - level

        low, high = (-1, 2) if excess(-1) < 0 < excess(2) else (-40, 40)
        return self.sigma * math.exp(brentq(excess, low, high, xtol=1e-10))

    def _cdf(self, distance: float) -> float:
        """Invert the Laplace transform of ``d**2 - distance**2 * chi2(freedom) / freedom`` at 0.

        Its singularities all lie on the real axis. The path is a hyperbola that crosses that axis just right
        of the pole at 0 and bends to the left, where the integrand dies quickly; along it the trapezoid rule
        converges geometrically.
        """
        freedom = 1e12 if self.count is None else (self.count - 1) * math.sqrt(self.dimension)
        inflation = 1 if self.count is None else 1 + 1 / self.count
        weights = self.weights * inflation / np.clip(distance, 1e-30 * self.sigma, 1e30 * self.sigma) ** 2
        s = min(1.0, freedom / 4) * _PATH
        exponent = -_log1p(2 * weights[:, None] * s).sum(axis=0) / 2 - freedom / 2 * _log1p(-2 * s / freedom)
        terms = (np.exp(exponent) * _SLOPE / _PATH).imag
        return min(max(float(np.trapezoid(terms, _ALONG)) / math.pi, 0.0), 1.0)


def _log1p(z: np.ndarray) -> np.ndarray:
    """Return log(1 + z), exact for tiny complex z too, as NumPy's is not."""
    return np.log1p(z.real * (2 + z.real) + z.imag**2) / 2 + 1j * np.arctan2(z.imag, 1 + z.real)


def check_level(level: Any) -> float:
    """Return a probability that is far enough from 0 and 1 for its radius to be computed."""
    if not 1e-9 <= check_fraction("level", level) <= 1 - 1e-9:
        raise refuse("level", level, "give a number from 1e-9 to 1 - 1e-9")
    return float(level)


def printed_factor(shape: str, level: float) -> float:
    """Return the paper's radius over sigma at 0.99, scaled to another level by that shape's quantiles."""
    return PRINTED_FACTORS[shape] * _QUANTILES[shape](level) / _QUANTILES[shape](0.99)


def predicted_quantile(distances: np.ndarray, level: float) -> float:
    """Return the bound on one more of `distances`, taken as log-normal: a dozen have no 0.99 quantile."""
    from scipy.special import stdtrit

    logs, count = np.log(distances), distances.size
    return math.exp(logs.mean() + stdtrit(count - 1, level) * logs.std(ddof=1) * math.sqrt(1 + 1 / count))
