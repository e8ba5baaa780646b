"""The model behind ``TextureClassifier(method="goon")``."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import xarray as xr

from ...checks import check_integer
from ...compute.threads import run_parallel
from ...images.pixels import Pixels
from ...twopoint import GoonModel, TextureClass
from ...twopoint.estimates import Estimate, mean_estimate
from ...twopoint.maxent import fit_estimate


@dataclass(frozen=True, eq=False)
class PaperModel:
    """Goon and Rolland's classes, with the methods that a classifier needs of its model.

    Attributes
    ----------
    pixel_count
        The valid pixels of a typical training image, or 0 if that is not known.
    """

    classes: GoonModel
    pixel_count: int

    @classmethod
    def fit(cls, images: list[Pixels], labels: np.ndarray, **options: Any) -> Self:
        return cls(GoonModel.fit(by_class(images, labels), **options), int(np.median(_pixel_counts(images))))

    def judge(self, images: Sequence[Pixels], alpha: float) -> tuple[np.ndarray, np.ndarray]:
        """Return unnormalised log probabilities (image, class), and which images are outside every sphere."""
        distances = self.classes.distances(images)
        refused = np.zeros(len(images), bool)
        if alpha:
            # Sampling noise grows as the root of how many times fewer pixels an image has.
            widening = np.sqrt(np.maximum(self.pixel_count / _pixel_counts(images), 1))
            refused = (distances > self.classes.radii(1 - alpha) * widening[:, None]).all(axis=1)
        return self.classes.scores_at(distances), refused

    def to_dataset(self) -> xr.Dataset:
        return self.classes.to_dataset().assign_attrs(pixel_count=self.pixel_count)

    @classmethod
    def from_dataset(cls, dataset: xr.Dataset) -> Self:
        return cls(
            GoonModel.from_dataset(dataset), check_integer("pixel_count", dataset.attrs["pixel_count"], 0)
        )


def by_class(images: list[Pixels], labels: np.ndarray) -> list[list[Pixels]]:
    return [[images[i] for i in np.flatnonzero(labels == k)] for k in np.unique(labels)]


def held_out_distances(
    classes: Sequence[TextureClass], labels: np.ndarray, folds: list[np.ndarray]
) -> np.ndarray:
    """Return (image, class): the distance to each class's centre, made without the image's fold.

    No image is counted or fitted again. Each class's images are in the order in which `labels` names them.
    """
    places = [np.flatnonzero(labels == k) for k in range(len(classes))]

    def centres(held: np.ndarray) -> list[Estimate]:
        kept = (
            [one.ensemble.counts[i] for i in np.flatnonzero(~held[own]).tolist()]
            for one, own in zip(classes, places, strict=True)
        )
        return [fit_estimate(mean_estimate(counted), classes[0].moments) for counted in kept]

    distances = np.empty((len(labels), len(classes)))
    for held, means in zip(folds, run_parallel(centres, folds), strict=True):
        for one, own in zip(classes, places, strict=True):
            for index in np.flatnonzero(held[own]).tolist():
                member = one.ensemble.members[index]
                distances[own[index]] = [mean.distance(member) for mean in means]
    return distances


def _pixel_counts(images: Sequence[Pixels]) -> np.ndarray:
    return np.array([np.count_nonzero(pixels.validity()) for pixels in images])
