"""The model behind ``TextureClassifier(method="signature")``."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import xarray as xr
from scipy.special import log_softmax

from ...checks import check_positive
from ...compute.threads import run_parallel, single_blas
from ...images.pixels import Pixels
from .describe import Describer
from .geometry import Geometry
from .invariances import choose_recipe, usual_recipe
from .radii import Radii, extent
from .training import Training

SHARPNESSES = np.geomspace(0.5, 200, 60)
USUAL_SHARPNESS = 10
"""The middle of a weak prior, which keeps the sharpness finite where no held-out image is mistaken. It is
about what KTH-TIPS and Brodatz give."""


def prepare(
    images: list[Pixels],
    labels: np.ndarray,
    *,
    order: int,
    bandwidth: float | None,
    ignore_lighting: bool | None,
) -> Training:
    """Check that images can be compared, and return them as a training set; `labels` count from 0."""
    describer = Describer.fit(images, order=order, bandwidth=bandwidth, ignore_lighting=bool(ignore_lighting))
    return Training.of([describer.frame.conform(pixels) for pixels in images], labels, describer)


@dataclass(frozen=True, eq=False)
class SignatureModel:
    """Classes of signatures.

    Attributes
    ----------
    sharpness
        Turns distances into log probabilities.
    ignore_rotation
        Whether turned copies counted as a class's own images. `geometry` holds the effect.
    """

    describer: Describer
    geometry: Geometry
    sharpness: float
    radii: Radii
    ignore_rotation: bool

    @classmethod
    def fit(cls, training: Training, *, ignore_lighting: bool | None, ignore_rotation: bool | None) -> Self:
        with single_blas:
            training.library.fill(
                training.examples, usual_recipe(ignore_lighting, ignore_rotation), crops=True
            )
            recipe = choose_recipe(training, ignore_lighting, ignore_rotation)
            geometry = training.fit(recipe)
            testable = training.with_lone_images_halved()
            sharpness = _sharpness(*testable.held_out(recipe))
            radii = Radii.fit(testable, recipe)
        describer = replace(training.library.describer, ignore_lighting=recipe.ignore_lighting)
        return cls(describer, geometry, sharpness, radii, recipe.ignore_rotation)

    def judge(self, images: Sequence[Pixels], alpha: float) -> tuple[np.ndarray, np.ndarray]:
        """Return unnormalised log probabilities (image, class), and which images `alpha` refuses.

        An image is refused if it lies beyond the radius of its most probable class.
        """

        def measure(pixels: Pixels) -> tuple[np.ndarray, float]:
            windows = self.describer.windows(self.describer.accept(pixels))
            return self.geometry.distances([windows])[0], extent(windows)

        with single_blas:
            measured = run_parallel(measure, images, label="Classifying")
        distances, extents = (np.array(column) for column in zip(*measured, strict=True))
        refused = np.zeros(len(images), bool)
        if alpha:
            beyond = distances > self.radii.at(1 - alpha, extents)
            refused = beyond[np.arange(len(images)), distances.argmin(axis=1)]
        return -self.sharpness * distances, refused

    def to_dataset(self) -> xr.Dataset:
        dataset = (
            self.describer.to_dataset().assign(self.geometry.to_dataset()).assign(self.radii.to_dataset())
        )
        return dataset.assign_attrs(sharpness=self.sharpness, turned_copies=int(self.ignore_rotation))

    @classmethod
    def from_dataset(cls, dataset: xr.Dataset) -> Self:
        describer = Describer.from_dataset(dataset)
        return cls(
            describer,
            Geometry.from_dataset(dataset, len(describer.signature.names)),
            check_positive("sharpness", dataset.attrs["sharpness"]),
            Radii.from_dataset(dataset),
            bool(dataset.attrs["turned_copies"]),
        )

    @staticmethod
    def from_format_1(dataset: xr.Dataset, ignore_rotation: bool) -> xr.Dataset:
        """Format 1 had one law for images of every size, which is a ladder of one rung."""
        centres, widths, freedom = dataset["laws"].transpose("law", "texture").values
        radii = Radii(np.zeros((len(centres), 1)), centres[:, None], widths[:, None], freedom)
        return (
            dataset.drop_vars("laws")
            .assign(radii.to_dataset())
            .assign_attrs(turned_copies=int(ignore_rotation))
        )


def _sharpness(labels: np.ndarray, distances: np.ndarray) -> float:
    """Return the most probable factor that turns held-out images' distances into log probabilities."""
    images = np.arange(len(labels))
    losses = [-log_softmax(-factor * distances, axis=1)[images, labels].sum() for factor in SHARPNESSES]
    return float(SHARPNESSES[np.argmin(losses + np.log(SHARPNESSES / USUAL_SHARPNESS) ** 2)])
