"""Named lists of images as classes, and what a classifier makes of them."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from .. import twopoint
from ..images.intake import Sample, as_pixel_list, list_items
from ..images.pixels import Pixels
from ..images.unpack import is_path
from ..recognition.classifier import folds, options, paper
from .stages import stage

Pair = tuple[int, int]

USUAL_PULL = 0.8
"""The nearest class's share of the pull on a typical image, in `Verdicts.ring`. Chosen by eye."""

KEPT = 12
"""Verdicts are small, so those of every position of two sliders can be remembered."""


@dataclass(frozen=True)
class ClassSettings:
    method: str
    moments: int
    offsets: int
    levels: int
    level: float
    radius: str
    ignore_lighting: bool | None = None
    ignore_rotation: bool | None = None

    @property
    def estimation(self) -> dict[str, int]:
        """The options of a two-point PDF."""
        return {"offsets": self.offsets, "levels": self.levels, "moments": self.moments}

    @property
    def classification(self) -> dict[str, Any]:
        """The options of `TextureClassifier`."""
        ignoring = {"ignore_lighting": self.ignore_lighting, "ignore_rotation": self.ignore_rotation}
        return {"method": self.method, **(self.estimation if self.method == "goon" else ignoring)}


class Projection(NamedTuple):
    """The (x, y) of each class, and of each image."""

    centres: np.ndarray
    points: np.ndarray


@dataclass(frozen=True, eq=False)
class Verdicts:
    """Each image's class, and its distances (image, class) in a fit that left it out."""

    true: np.ndarray
    distances: np.ndarray

    @functools.cached_property
    def predicted(self) -> np.ndarray:
        return self.distances.argmin(axis=1)

    @functools.cached_property
    def counts(self) -> np.ndarray:
        """(true, predicted)."""
        return folds.count_confusions(np.unique(self.true), self.true, self.predicted).values

    @functools.cached_property
    def typical(self) -> np.ndarray:
        """(class of the images, class measured from): the median distance."""
        return np.array([np.median(self.distances[self.true == k], axis=0) for k in np.unique(self.true)])

    @functools.cached_property
    def ratios(self) -> np.ndarray:
        """`typical`, against that from the images' own class."""
        return self.typical / self.typical.diagonal()[:, None].clip(1e-12)

    @functools.cached_property
    def hardest(self) -> Pair:
        """The commonest mistake. Among equals, or with none, the class that another is relatively nearest."""
        pairs = [(i, j) for i, j in np.ndindex(self.ratios.shape) if i != j]
        return min(pairs, key=lambda pair: (-self.counts[pair], self.ratios[pair]))

    @functools.cached_property
    def ring(self) -> Projection:
        """The classes round a circle, like beside like, and each image pulled towards those it is near.

        No flat projection keeps ten classes apart, so one would show confusions that never happen.
        """
        order, apart = list(self.hardest), self.ratios + self.ratios.T
        while len(order) < len(apart):
            order.append(min(set(range(len(apart))) - set(order), key=lambda k: apart[order[-1], k]))
        angles = 2 * np.pi * np.argsort(order) / len(order)
        corners = np.column_stack([np.sin(angles), np.cos(angles)])
        nearness = self.distances.min(axis=1, keepdims=True) / self.distances
        for power in np.geomspace(0.5, 500, 60):
            pulls = nearness**power / (nearness**power).sum(axis=1, keepdims=True)
            if np.median(pulls.max(axis=1)) >= USUAL_PULL:
                break
        return Projection(corners, pulls @ corners)

    def in_cell(self, cell: Pair) -> np.ndarray:
        """Return the images of one class that were taken for another, or for their own."""
        return np.flatnonzero((self.true == cell[0]) & (self.predicted == cell[1]))


def read_classes(
    samples: Mapping[str, Sample], files: Mapping[str, Sequence[str]] | None = None
) -> dict[str, list[Pixels]]:
    """Check each class's images, and name each after its class and its file, or its index."""
    if len(samples) < 2:
        raise ValueError(f"Classes are compared in pairs, but there are {len(samples)}: give two or more.")
    if len(set(map(str, samples))) < len(samples):
        raise ValueError("Two classes have names that read the same: rename one.")
    classes = {}
    for key, sample in samples.items():
        items = [item for _, item in list_items(sample, f"classes[{key!r}]", join_dicom=False)]
        images = as_pixel_list(items, name=f"classes[{key!r}]", bands=True, one_each=True)
        names = files[key] if files else [Path(item).name if is_path(item) else "" for item in items]
        titles = [
            f"{key}/{name}" if name and names.count(name) == 1 else f"{key}[{i}]"
            for i, name in enumerate(names)
        ]
        classes[str(key)] = [replace(pixels, name=t) for pixels, t in zip(images, titles, strict=True)]
    return classes


class ClassStudy:
    """The result of `read_classes`, in stages: new moments count nothing again, and a new level fits nothing.

    Classes are numbered in the order of `names`, and images in that of `images`, class after class.
    """

    def __init__(self, groups: dict[str, list[Pixels]]) -> None:
        self.groups, self.names = groups, list(groups)
        self.images = [pixels for group in groups.values() for pixels in group]
        self.true = np.repeat(range(len(groups)), [len(group) for group in groups.values()])
        # `confusion` numbers the classes in sorted order, on which its folds depend.
        self._sorted, self._rank = np.unique(self.names, return_inverse=True)
        self._folds = folds.split(self._sorted, self._rank[self.true], None)
        self._counted = stage(self._count, keep=3)
        self.classes = stage(self._fit)
        self.spheres = stage(self._separate)
        self.table = stage(lambda **options: twopoint.distance_table(self.classes(**options)))
        self.projection = stage(self._project)
        self._verdicts = stage(self._cross_validate, keep=KEPT)

    def verdicts(self, settings: ClassSettings) -> Verdicts:
        return self._verdicts(**settings.classification)

    def separability(self, settings: ClassSettings) -> xr.Dataset:
        return self.spheres(settings.level, settings.radius, **settings.estimation)

    def result(self, settings: ClassSettings) -> xr.Dataset:
        """Return the confusion matrix and each image's answer, and the paper's spheres if there are any."""
        verdicts, names = self.verdicts(settings), np.array(self.names)
        result = xr.Dataset()
        if self.has_spheres(settings):
            result = self.separability(settings).assign(table=self.table(**settings.estimation))
        matrix = folds.count_confusions(names, verdicts.true, verdicts.predicted)
        return result.assign(prediction=("image", matrix.attrs.pop("predictions")), confusion=matrix)

    def has_spheres(self, settings: ClassSettings) -> bool:
        """Tell whether the paper's method can take these images, as the signature may where it cannot."""
        try:
            self.separability(settings)
        except ValueError:
            return False
        return True

    def _count(self, **options: Any) -> dict[str, twopoint.TextureClass]:
        for pixels in self.images:
            if pixels.banded and not pixels.colour:
                raise ValueError(
                    f"{pixels.name} has {pixels.band_count} bands, and Goon's classifier reads one: "
                    "choose method='signature'."
                )
        return twopoint.texture_classes(self.groups, moments=2, **options)

    def _fit(self, moments: int, **options: int) -> dict[str, twopoint.TextureClass]:
        return {name: one.refit(moments=moments) for name, one in self._counted(**options).items()}

    def _separate(self, level: float, radius: str, **options: int) -> xr.Dataset:
        return twopoint.separability(self.classes(**options), level=level, method=radius)

    def _project(self, pair: Pair, **options: int) -> Projection:
        flat = twopoint.embed_classes(
            self.classes(**options), through=(self.names[pair[0]], self.names[pair[1]])
        )
        return Projection(flat["centre"].values, flat["point"].values)

    def _cross_validate(self, method: str, **given: Any) -> Verdicts:
        if method == "goon":
            classes = list(self.classes(**given).values())
            return Verdicts(self.true, paper.held_out_distances(classes, self.true, self._folds))
        ranks, usual = self._rank[self.true], options.OWN_OPTIONS[method]
        distances = folds.held_out_distances(self.images, ranks, self._folds, **given, **usual)
        return Verdicts(self.true, distances[:, self._rank])
