"""Classes of signatures: each a mean, in a metric that all share, widened along the class's own scatter."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import xarray as xr
from sklearn.utils.extmath import randomized_svd

from ..compute.threads import run_parallel, single_blas
from ..images.intake import require_contrast
from ..images.pixels import Pixels, bounds
from ..images.value_scale import ValueScale
from . import views
from .describe import MAX_TRAINING_PIECES, PIECE, TURNS, VARIANTS, Describer, Description, View
from .metric import shrink, whitener
from .signature import Signature

SHRINKAGE, FLOOR = 0.2, 1e-5
RANK = 80
OWN, VARIED = 5.0, 0.2
"""The weights, against the shared metric, of a class's own scatter and of that of its variants."""

MOST_VARIANTS, MOST_TURNS = 36, 48
"""Extra views for each class: the more images it has, the fewer each one needs."""

FOLDS = 4


class _Item(NamedTuple):
    """One view of one training image."""

    label: int
    image: int
    variant: bool
    description: Description


class _Geometry(NamedTuple):
    """(feature,), (white, feature), (class, white) and (class, direction, white)."""

    origin: np.ndarray
    whitener: np.ndarray
    means: np.ndarray
    directions: np.ndarray

    @classmethod
    def fit(cls, items: list[_Item], count: int) -> "_Geometry":
        def rows(label: int, variant: bool) -> tuple[np.ndarray, np.ndarray]:
            chosen = [item.description for item in items if (item.label, item.variant) == (label, variant)]
            weights = [part.coverage / part.coverage.sum() / len(chosen) for part in chosen]
            return np.concatenate([part.features for part in chosen]), np.concatenate(weights)

        def centred(part: tuple[np.ndarray, np.ndarray], label: int, weight: float) -> np.ndarray:
            return (part[0] - means[label]) * np.sqrt(weight * part[1])[:, None]

        own = [rows(label, False) for label in range(count)]
        means = np.array([weights @ features for features, weights in own])
        scatter = np.concatenate([centred(part, label, 1 / count) for label, part in enumerate(own)])
        white = whitener(shrink(scatter.T @ scatter, SHRINKAGE, FLOOR))

        def directions(label: int) -> np.ndarray:
            parts = [centred(own[label], label, OWN), centred(rows(label, True), label, VARIED)]
            lengths, axes = randomized_svd(np.concatenate(parts) @ white.T, RANK, n_iter=1, random_state=0)[
                1:
            ]
            return np.pad(axes * (lengths / np.hypot(1, lengths))[:, None], [(0, RANK - len(axes)), (0, 0)])

        origin = means.mean(axis=0)
        return cls(
            origin, white, (means - origin) @ white.T, np.array(run_parallel(directions, range(count)))
        )

    def distances(self, description: Description) -> np.ndarray:
        """Return the log of the windows' harmonic mean squared distance to each class.

        That mean is not swayed by an odd window, as the plain one is.
        """
        white = (description.features - self.origin) @ self.whitener.T
        total = np.zeros(len(self.means))
        for start in range(0, len(white), 64):
            apart = white[None, start : start + 64] - self.means[:, None]
            along = apart @ self.directions.transpose(0, 2, 1)
            whole = np.einsum("cwf,cwf->cw", apart, apart)
            rest = np.maximum(whole - np.einsum("cwd,cwd->cw", along, along), 1e-6 * whole + 1e-3)
            total += (1 / rest).sum(axis=1)
        return np.log(description.coverage.sum() / total)  # a clipped window is noisier by 1 / coverage


@dataclass(frozen=True, eq=False)
class SignatureModel:
    """The model behind ``TextureClassifier(method="signature")``.

    Attributes
    ----------
    sharpness
        Turns distances into log probabilities; fitted to held-out images.
    laws
        (class, 3): the centre, width and degrees of freedom of Student's t for held-out images' distances.
    """

    describer: Describer
    scale: ValueScale
    geometry: _Geometry
    sharpness: float
    laws: np.ndarray

    @classmethod
    def fit(
        cls,
        groups: list[list[Pixels]],
        *,
        order: int,
        bandwidth: float | None,
        ignore_lighting: bool,
        ignore_rotation: bool,
    ) -> Self:
        images = [pixels for group in groups for pixels in group]
        require_contrast(images)
        scale = ValueScale.of(images[:1] if ignore_lighting else images)
        side = np.median([min(views.slices(pixels)[0].shape) for pixels in images]) // 2
        signature = Signature.fit(images, order=order, bandwidth=bandwidth, detailed=True)
        describer = Describer(signature, int(np.clip(side, 12, 128)), ignore_lighting)
        with single_blas:
            items = _describe_groups(describer, groups, ignore_rotation)
            geometry = _Geometry.fit(items, len(groups))
            if min(map(len, groups)) == 1:  # to hold something out, a lone image counts as its two halves
                halved = [_halves(group[0]) if len(group) == 1 else group for group in groups]
                items = _describe_groups(describer, halved, ignore_rotation)
            labels, distances = _held_out(items, len(groups))
        return cls(
            describer, scale, geometry, _sharpness(labels, distances), _laws(labels, distances, groups)
        )

    def distances(self, images: list[Pixels]) -> np.ndarray:
        """Return (image, class): the log squared distance of each image from each class."""

        def measure(pixels: Pixels) -> np.ndarray:
            self.describer.signature.check_image(pixels)
            if not self.describer.ignore_lighting:
                self.scale.check(pixels, against="the training set")
            return self.geometry.distances(_whole(self.describer(pixels), pixels, self.describer))

        with single_blas:
            return np.array(run_parallel(measure, images, label="Classifying"))

    def scores_at(self, distances: np.ndarray) -> np.ndarray:
        """Return unnormalised log probabilities."""
        return -self.sharpness * distances

    def radii(self, level: float) -> np.ndarray:
        """Return the distance within which that part of each class's fresh images lies."""
        from scipy.special import stdtrit

        centre, width, freedom = self.laws.T
        return centre + width * stdtrit(freedom, level)

    def to_dataset(self) -> xr.Dataset:
        dims = [("feature",), ("white", "feature"), ("texture", "white"), ("texture", "direction", "white")]
        arrays = dict(zip(_Geometry._fields, zip(dims, self.geometry, strict=True), strict=True))
        dataset = self.describer.signature.to_dataset().assign(
            arrays | {"laws": (("texture", "law"), self.laws)}
        )
        settings = {"side": self.describer.side, "per_image_units": int(self.describer.ignore_lighting)}
        return dataset.assign_attrs(settings | self.scale.to_attrs(), sharpness=self.sharpness)

    @classmethod
    def from_dataset(cls, dataset: xr.Dataset) -> Self:
        attrs = dataset.attrs
        describer = Describer(
            Signature.from_dataset(dataset), int(attrs["side"]), bool(attrs["per_image_units"])
        )
        geometry = _Geometry(*(dataset[name].values for name in _Geometry._fields))
        return cls(
            describer,
            ValueScale.from_attrs(attrs),
            geometry,
            float(attrs["sharpness"]),
            dataset["laws"].values,
        )


def _describe_groups(describer: Describer, groups: list[list[Pixels]], ignore_rotation: bool) -> list[_Item]:
    def plan(count: int, choices: tuple[View, ...], most: int) -> list[tuple[int, View]]:
        """Share out views so that images, and kinds of view, get equally many."""
        each = max(1, min(len(choices), most // count))
        return [(i, choices[(i * each + j) % len(choices)]) for i in range(count) for j in range(each)]

    jobs = []
    for label, group in enumerate(groups):
        own = plan(len(group), TURNS if ignore_rotation else TURNS[:1], MOST_TURNS)
        jobs += [(label, i, False, view) for i, view in own]
        jobs += [
            (label, i, True, view) for i, view in plan(len(group), VARIANTS, MOST_VARIANTS)[:MOST_VARIANTS]
        ]

    def describe(job: tuple[int, int, bool, View]) -> _Item:
        label, image, variant, view = job
        pixels = groups[label][image]
        trim = variant and len(groups[label]) * len(VARIANTS) > MOST_VARIANTS  # of many, a part will do
        side = describer.side * 13 // 8 if trim else PIECE
        description = describer(pixels, lambda planes: view(views.middle(planes, side)), MAX_TRAINING_PIECES)
        if not len(description.coverage):  # too little was left of it in this view
            description = _whole(describer(pixels), pixels, describer)
        return _Item(label, image, variant, description)

    return run_parallel(describe, jobs, label="Describing")


def _whole(description: Description, pixels: Pixels, describer: Describer) -> Description:
    if not len(description.coverage):
        side = 2 * describer.signature.reach + 8
        raise ValueError(
            f"{pixels.name} of shape {pixels.shape} is too small, or too few of its pixels are valid, to "
            f"classify: give a valid area of at least {side} x {2 * side} pixels."
        )
    return description


def _halves(pixels: Pixels) -> list[Pixels]:
    pixels = pixels if pixels.valid is None else pixels[bounds(pixels.valid)]
    axis = int(np.argmax(pixels.shape))
    middle = pixels.shape[axis] // 2
    return [pixels[(slice(None),) * axis + (half,)] for half in (slice(middle), slice(middle, None))]


def _held_out(items: list[_Item], count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the labels of the images' own views, and their distances under fits that left them out."""
    found = []
    for fold in sorted({item.image % FOLDS for item in items}):
        geometry = _Geometry.fit([item for item in items if item.image % FOLDS != fold], count)
        held = [item for item in items if item.image % FOLDS == fold and not item.variant]
        found += [(item.label, geometry.distances(item.description)) for item in held]
    labels, distances = zip(*found, strict=True)
    return np.array(labels), np.array(distances)


def _sharpness(labels: np.ndarray, distances: np.ndarray) -> float:
    """Return the most probable factor; a weak prior keeps it finite where no image is mistaken."""
    candidates = np.geomspace(0.5, 200, 60)
    excess = distances - distances[np.arange(len(labels)), labels, None]
    losses = [np.logaddexp.reduce(-factor * excess, axis=1).sum() for factor in candidates]
    return float(candidates[np.argmin(losses + np.log(candidates / 10) ** 2)])


def _laws(labels: np.ndarray, distances: np.ndarray, groups: list[list[Pixels]]) -> np.ndarray:
    """Return each class's predictive t, whose width borrows two degrees of freedom from all the classes."""
    own = [distances[labels == label, label] for label in range(len(groups))]
    counts = np.array([max(len(group), 2) for group in groups])
    squares = np.array([values.var() for values in own]) * counts
    pooled = max(squares.sum() / (counts - 1).sum(), 0.05**2)
    widths = np.sqrt((squares + 2 * pooled) / (counts + 1) * (1 + 1 / counts))
    return np.column_stack([[values.mean() for values in own], widths, counts + 1])
