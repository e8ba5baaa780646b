"""Classification by the distance to each class's mean PDF (section 5 of the paper)."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from ..checks import check_choice
from ..images.pixels import Pixels
from ..stored import stored_array
from .comparison import measure_images, shared_settings
from .ensemble import Ensemble
from .estimates import Estimate
from .laws import DistanceLaw
from .maxent import check_moments
from .members import count_members
from .offsets import Offsets
from .packing import pack, unpack

RULES = ("nearest", "likelihood")


@dataclass(frozen=True, eq=False)
class GoonModel:
    """Each class's mean PDF by maximum entropy, and its law of the distance (None if it has no spread)."""

    centres: list[Estimate]
    laws: list[DistanceLaw | None]
    rule: str

    @classmethod
    def fit(
        cls,
        groups: Sequence[Sequence[Pixels]],
        *,
        offsets: Offsets = 2,
        levels: int = 64,
        moments: int = 5,
        equalize: Any = "gaussian",
        rule: str = "nearest",
    ) -> "GoonModel":
        """Fit a class to each group of images. The rule "likelihood" needs a spread in every group."""
        rule, moments = check_choice("rule", rule, RULES), check_moments(moments)
        images = [pixels for group in groups for pixels in group]
        settings = shared_settings(images, offsets, levels, equalize)
        centres, laws = [], []
        for group in groups:
            fitted = Ensemble(count_members(group, settings), moments)
            centres.append(fitted.centre)
            laws.append(fitted.law if fitted.has_spread else None)
        model = cls(centres, laws, rule)
        if rule == "likelihood":
            model._known_laws("rule='likelihood'")
        return model

    def distances(self, images: Sequence[Pixels]) -> np.ndarray:
        """Return G 3 from each image to each class's mean PDF, as (image, class)."""

        def to_each(estimate: Estimate) -> list[float]:
            return [centre.distance(estimate) for centre in self.centres]

        found = measure_images(images, self.centres[0], to_each, "the training set")
        return np.reshape(found, (len(images), len(self.centres)))

    def radii(self, level: float) -> np.ndarray:
        """Return each class's radius at `level`."""
        return np.array([law.quantile(level) for law in self._known_laws("telling unknown textures")])

    def scores_at(self, distances: np.ndarray) -> np.ndarray:
        """Return unnormalised log probabilities (image, class), the greatest being the rule's decision.

        Each law is read as that of the distance from the centre of a round Student's t cloud. Densities can
        be compared only in one space, so the clouds share their mean dimension. For "nearest" they share
        their size too; if no class has a spread, it is a quarter of the typical distance between classes.
        """
        laws = [law for law in self.laws if law is not None]
        if not laws:
            apart = [a.distance(b) for a, b in itertools.pairwise(self.centres)]
            sigma = max(np.median(apart or [1]) / 4, 1e-6)
            laws = [DistanceLaw(np.array([sigma**2]), count=2)]
        dimension = np.mean([law.dimension for law in laws])
        counts = np.array([law.count for law in laws], float)
        variances = np.array([law.sigma**2 for law in laws]) * (1 + 1 / counts)
        freedom = dimension * (counts - 1)
        if self.rule == "nearest":
            variances, freedom = np.median(variances, keepdims=True), freedom.mean(keepdims=True)
        widths = variances * freedom / dimension
        constants = [math.lgamma((f + dimension) / 2) - math.lgamma(f / 2) for f in freedom]
        peaks = constants - dimension / 2 * np.log(widths)
        return peaks - (freedom + dimension) / 2 * np.log1p(distances**2 / widths)

    def to_dataset(self) -> xr.Dataset:
        """Return the means, the laws (their weights padded with zeros) and the settings."""
        longest = max(1 if law is None else law.weights.size for law in self.laws)
        weights = np.zeros((len(self.laws), longest))
        counts = np.zeros(len(self.laws), np.int64)
        for i, law in enumerate(self.laws):
            if law is not None:
                weights[i, : law.weights.size], counts[i] = law.weights, law.count or 0
        laws = {"law_weights": (("texture", "component"), weights), "law_count": ("texture", counts)}
        return pack(self.centres, "texture").assign(laws).assign_attrs(rule=self.rule)

    @classmethod
    def from_dataset(cls, dataset: xr.Dataset) -> "GoonModel":
        """Rebuild a model from `to_dataset`."""
        centres = unpack(dataset, "texture")
        weights = stored_array(dataset, "law_weights", {"texture": len(centres), "component": None}, float)
        counts = stored_array(dataset, "law_count", {"texture": len(centres)}, np.int64)
        laws: list[DistanceLaw | None] = []
        for row, count in zip(weights, counts.tolist(), strict=True):
            if count and (count < 2 or not (row > 0).any()):
                raise ValueError("'law_weights' and 'law_count' describe no spread")
            laws.append(DistanceLaw(row[row > 0], count) if count else None)
        return cls(centres, laws, check_choice("rule", dataset.attrs["rule"], RULES))

    def _known_laws(self, purpose: str) -> list[DistanceLaw]:
        if None in self.laws:
            raise ValueError(
                f"Class number {self.laws.index(None)} (from 0) has one image, or identical ones, so no "
                f"spread, which {purpose} needs: give every class two or more different images."
            )
        return [law for law in self.laws if law is not None]
