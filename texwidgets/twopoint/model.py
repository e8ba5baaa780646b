"""Classification by the distance to each class's mean PDF (section 5 of the paper)."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

from ..checks import check_choice
from ..images.pixels import Pixels
from .classes import TextureClass
from .comparison import estimate_images, measure_images, shared_settings
from .estimates import Estimate
from .laws import DistanceLaw
from .maxent import check_moments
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
        settings = shared_settings(
            [pixels for group in groups for pixels in group], offsets, levels, equalize
        )
        centres, laws = [], []
        for group in groups:
            fitted = TextureClass.from_counts(estimate_images(group, settings), moments=moments)
            centres.append(replace(fitted.centre, spacing=settings.spacing))
            laws.append(fitted.law if fitted.has_spread else None)
        model = cls(centres, laws, rule)
        if rule == "likelihood":
            model._known_laws("rule='likelihood'")
        return model

    def distances(self, images: Sequence[Pixels]) -> np.ndarray:
        """Return G 3 from each image to each class's mean PDF, as (image, class)."""
        found = measure_images(
            images,
            self.centres[0],
            "the training set",
            lambda estimate: [centre.distance(estimate) for centre in self.centres],
        )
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
            laws = [DistanceLaw(np.array([max(np.median(apart or [1]) / 4, 1e-6) ** 2]), 2)]
        dimension = np.mean([law.dimension for law in laws])
        counts = np.array([law.count for law in laws], float)
        variances, freedom = (
            np.array([law.sigma**2 for law in laws]) * (1 + 1 / counts),
            dimension * (counts - 1),
        )
        if self.rule == "nearest":
            variances, freedom = np.median(variances, keepdims=True), freedom.mean(keepdims=True)
        widths = variances * freedom / dimension
        constants = [math.lgamma((f + dimension) / 2) - math.lgamma(f / 2) for f in freedom]
        return (
            constants
            - dimension / 2 * np.log(widths)
            - (freedom + dimension) / 2 * np.log1p(distances**2 / widths)
        )

    def to_dataset(self) -> xr.Dataset:
        """Return the means, the laws (their weights padded with zeros) and the settings."""
        weights = np.zeros((len(self.laws), max(1 if law is None else law.weights.size for law in self.laws)))
        counts = np.zeros(len(self.laws), np.int64)
        for i, law in enumerate(self.laws):
            if law is not None:
                weights[i, : law.weights.size], counts[i] = law.weights, law.count or 0
        laws = {"law_weights": (("texture", "component"), weights), "law_count": ("texture", counts)}
        return pack(self.centres, "texture").assign(laws).assign_attrs(rule=self.rule)

    @classmethod
    def from_dataset(cls, dataset: xr.Dataset) -> "GoonModel":
        """Rebuild a model from `to_dataset`."""
        rows = zip(dataset["law_weights"].values, dataset["law_count"].values.tolist(), strict=True)
        laws = [DistanceLaw(weights[weights > 0], count) if count else None for weights, count in rows]
        return cls(unpack(dataset), laws, check_choice("rule", dataset.attrs["rule"], RULES))

    def _known_laws(self, purpose: str) -> list[DistanceLaw]:
        if None in self.laws:
            raise ValueError(
                f"Class number {self.laws.index(None)} (from 0) has one image, or identical ones, so no "
                f"spread, which {purpose} needs: give every class two or more different images."
            )
        return [law for law in self.laws if law is not None]
