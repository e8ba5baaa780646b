"""The mathematics of a texture class, on plain arrays (sections 4 and 5 of the paper)."""

import functools
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..images.frame import Frame
from .estimates import Estimate, mean_estimate
from .laws import DistanceLaw
from .maxent import fit_estimate
from .members import Members, sketch
from .quadratic import QuadraticForm


class Ensemble:
    """The relative frequencies of a class's images, and what follows from them, each part when first needed.

    Attributes
    ----------
    counts, fits
        Each image's relative frequencies, and their maximum-entropy fit to `moments`.
    mean
        The mean of `counts`.
    members, centre
        The class's own PDFs: `fits` and `mean_fit` if it is `smooth`, and else `counts` and `mean`.
    """

    def __init__(self, counted: Sequence[Estimate], moments: int, *, smooth: bool = True) -> None:
        self.moments, self.smooth = moments, smooth
        self.counts, self.fits = Members(counted), Members(counted, moments)
        self.mean = mean_estimate(self.counts)
        self.members = self.fits if smooth else self.counts
        self.centre = self.mean_fit if smooth else self.mean

    def __len__(self) -> int:
        return len(self.counts)

    def facing(self, frame: Frame) -> "Ensemble":
        """Return the ensemble that the images would give if their axes ran as those of `frame` do."""
        if -1 not in frame.ways(self.mean.frame):
            return self
        counted = [estimate.facing(frame) for estimate in self.counts.counted]
        return Ensemble(counted, self.moments, smooth=self.smooth)

    @functools.cached_property
    def mean_fit(self) -> Estimate:
        return fit_estimate(self.mean, self.moments)

    @functools.cached_property
    def has_spread(self) -> bool:
        first = self.counts[0]
        return any(first.distance(other) > 1e-9 for other in self.counts)

    @functools.cached_property
    def law(self) -> DistanceLaw:
        """The law of the distance (G 28, 29), from the eigenvalues of the members' covariance."""
        centre = self.centre.vector()
        vectors = sketch([self.members], lambda member: member.vector() - centre)
        products = vectors @ vectors.T if len(vectors) < vectors.shape[1] else vectors.T @ vectors
        weights = np.linalg.eigvalsh(products)[::-1] / (len(self) - 1)
        return DistanceLaw(weights[weights > 1e-12 * weights[0]], len(self))

    @functools.cached_property
    def left_out_distances(self) -> list[float]:
        """Each member's distance from the centre of the others."""
        count = len(self)

        def to_the_others(index: int, member: Estimate) -> float:
            rest = (count * self.mean.density - self.counts[index].density) / (count - 1)
            rest[rest < 1e-12] = 0  # what rounding leaves in the cells that only this image filled
            return fit_estimate(replace(self.mean, density=rest), self.centre.moments).distance(member)

        return self.members.map(to_the_others, "Leaving each image out")

    @functools.cached_property
    def linear_variances(self) -> np.ndarray:
        """At each distinct offset, the variance that the moments alone give (G 26)."""
        squares = [np.sum(self._form.coordinates(counted.density) ** 2, axis=1) for counted in self.counts]
        return np.sum(squares, axis=0) / (len(self) - 1)

    def variances_about(self, middle: Estimate) -> np.ndarray:
        """Return, at each distinct offset, the variance of the fits about `middle` (G 12)."""
        squares = self.fits.map(lambda _, fit: middle.squared_distances(fit.density))
        return np.sum(squares, axis=0) / (len(self) - 1)

    def quadratic_distance(self, counted: Estimate) -> float:
        """Return G 22 from the mean's fit to an image's relative frequencies."""
        squares = np.sum(self._form.coordinates(counted.density) ** 2, axis=1)
        return math.sqrt(self.mean.offsets.weights @ squares)

    @functools.cached_property
    def _form(self) -> QuadraticForm:
        return QuadraticForm(self.mean_fit)
