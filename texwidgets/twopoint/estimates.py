"""Two-point PDFs as plain arrays."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import xarray as xr

from ..images.frame import Frame
from .labels import PER_OFFSET, blank_pdf
from .offsets import OffsetSet, mirror_rows
from .scales import Binning


@dataclass(frozen=True, eq=False)
class Settings:
    """All that decides how an image becomes a two-point PDF. `moments` is 0 for relative frequencies."""

    offsets: OffsetSet
    scale: Binning
    frame: Frame
    symmetric: bool
    moments: int

    @property
    def cells(self) -> int:
        """How many values an estimate holds."""
        return len(self.offsets.distinct) * self.scale.levels**2


@dataclass(frozen=True, eq=False)
class Estimate(Settings):
    """A two-point PDF at the distinct offsets.

    Attributes
    ----------
    density
        (distinct offset, g1, g2), each offset of mean 1.
    pairs, noise, residual, iterations
        One number for each distinct offset; see `two_point_pdf`.
    """

    density: np.ndarray
    pairs: np.ndarray
    noise: np.ndarray
    residual: np.ndarray
    iterations: np.ndarray

    def squared_distances(self, density: np.ndarray) -> np.ndarray:
        """Return G 3 squared at each distinct offset, to another `density` of the same layout."""
        difference = (self.density - density).reshape(len(density), -1)
        return np.einsum("ki,ki->k", difference, difference) / difference.shape[1]

    def distance(self, other: "Estimate") -> float:
        """Return G 3 to an estimate with the same settings."""
        return math.sqrt(self.offsets.weights @ self.squared_distances(other.density))

    def vector(self) -> np.ndarray:
        """Return the PDF as a point in a space where G 3 is the Euclidean distance."""
        scales = np.sqrt(self.offsets.weights) / self.scale.levels
        return (self.density * scales[:, None, None]).ravel()

    def facing(self, frame: Frame) -> "Estimate":
        """Return the PDF that the image would have if its axes ran as those of `frame` do."""
        ways = frame.ways(self.frame)
        if -1 not in ways:
            return self
        source, opposite = mirror_rows(self.offsets.distinct, ways)
        density = self.density[source]
        density[opposite] = density[opposite].swapaxes(1, 2)
        facts = {name: getattr(self, name)[source] for name in PER_OFFSET}
        return replace(self, frame=frame, density=density, **facts)

    def label(self) -> xr.DataArray:
        """Return the DataArray (g1, g2, dx, dy[, dz])."""
        offsets, levels = self.offsets, self.scale.levels
        grid = np.empty((math.prod(offsets.shape), levels, levels))
        unwanted = np.ones(len(grid), bool)
        unwanted[offsets.places] = False
        grid[unwanted] = np.nan
        for place, source, mirrored in zip(offsets.places, offsets.source, offsets.mirrored, strict=True):
            grid[place] = self.density[source].T if mirrored else self.density[source]
        data = grid.transpose(1, 2, 0).reshape(levels, levels, *offsets.shape)
        blank = blank_pdf(offsets, self.scale, self.frame, self.symmetric, self.moments)
        pdf = blank.copy(deep=False, data=data)
        for name in PER_OFFSET:
            values = getattr(self, name)
            fill = np.nan if values.dtype.kind == "f" else 0
            pdf.coords.variables[name].data = offsets.spread(values, fill)
        return pdf


def mean_estimate(estimates: Iterable[Estimate], *, by_pairs: bool = False) -> Estimate:
    """Return the mean of estimates with the same settings, reading one at a time.

    Each has equal weight, or with `by_pairs` that of its pairs, as if all their counts were added up.
    """
    sums: list[np.ndarray] = []
    for estimate in estimates:
        weights = estimate.pairs.astype(float) if by_pairs else np.ones(len(estimate.pairs))
        density = estimate.density * weights[:, None, None] if by_pairs else estimate.density
        terms = [weights, density, estimate.pairs, (weights * estimate.noise) ** 2]
        sums = sums or [np.zeros_like(term) for term in terms]
        for total, term in zip(sums, terms, strict=True):
            total += term
    weights, density, pairs, variances = sums
    density /= weights[:, None, None]
    return replace(estimate, density=density, pairs=pairs, noise=np.sqrt(variances) / weights)
