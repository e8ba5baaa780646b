"""Fits to the training images, and to all but a fold of them."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from ...compute.threads import run_parallel
from ...images.pixels import Pixels, bounds
from ..repeats import originals
from .describe import Describer, middle_slice
from .geometry import Cloud, Geometry
from .library import Example, Library, Recipe
from .variants import MOST_VIEWS, TRIMMED, TURNS, VARIANTS, share_out

FOLDS = 4
"""A fold's fit has three quarters of the images, so held-out ones stray a little more than new ones will."""

MOST_HELD_OUT = 40
"""Of a class's sources. Student's t is nearly normal by then, and each one is compared with every image."""

REPEAT_SIDE = 96
"""Repeats are sought in images shrunk to this side, the least at which chance stays under the threshold."""


class Fold(NamedTuple):
    held_out: list[Example]
    geometry: Geometry


class Training:
    """Some examples of every class, numbered from 0."""

    def __init__(self, examples: Sequence[Example], library: Library) -> None:
        self.examples, self.library = list(examples), library
        count = max(example.label for example in examples) + 1
        self.classes = [[example for example in examples if example.label == k] for k in range(count)]
        self._folds: dict[Recipe, list[Fold]] = {}
        self._distances: dict[Recipe, np.ndarray] = {}

    @classmethod
    def of(cls, images: Sequence[Pixels], labels: np.ndarray, describer: Describer) -> Self:
        """Return the training set whose `examples` are in the order of `images`."""
        members = [np.flatnonzero(labels == k) for k in range(labels.max() + 1)]

        def prepare(label: int) -> list[Example]:
            own = [images[i] for i in members[label].tolist()]
            return _examples(own, label, _sources(own), describer.side)

        by_class = [example for group in run_parallel(prepare, range(len(members))) for example in group]
        return cls([by_class[i] for i in np.argsort(np.concatenate(members))], Library(describer))

    def fit(self, recipe: Recipe) -> Geometry:
        self.library.fill(self.examples, recipe)
        own, varied = zip(*(self._clouds(group, recipe) for group in self.classes), strict=True)
        return Geometry.fit(own, varied)

    def folds(self, recipe: Recipe) -> list[Fold]:
        """Return fits that each leave some images out. A class with one source stays in all of them."""
        if recipe not in self._folds:
            self.library.fill(self.examples, recipe)
            fold_of: dict[tuple[int, int], int] = {}
            for label, group in enumerate(self.classes):
                if len(sources := sources_of(group)) > 1:
                    fold_of |= {(label, source): rank % FOLDS for rank, source in enumerate(sources)}

            def leave_out(fold: int) -> Fold:
                held_out = [e for e in self.examples if fold_of.get((e.label, e.source)) == fold]
                kept = [e for e in self.examples if fold_of.get((e.label, e.source)) != fold]
                return Fold(held_out, Training(kept, self.library).fit(recipe))

            self._folds[recipe] = run_parallel(leave_out, sorted(set(fold_of.values())))
        return self._folds[recipe]

    def held_out(self, recipe: Recipe) -> tuple[np.ndarray, np.ndarray]:
        """Return the labels of the images that can be left out, and their distances (image, class) then."""

        def measure(fold: Fold) -> np.ndarray:
            return fold.geometry.distances(self.library.whole_images(fold.held_out, recipe))

        folds = self.folds(recipe)
        labels = np.array([example.label for fold in folds for example in fold.held_out], int)
        if recipe not in self._distances:
            none = np.empty((0, len(self.classes)))
            self._distances[recipe] = np.concatenate([none, *run_parallel(measure, folds)])
        return labels, self._distances[recipe]

    def with_lone_images_halved(self) -> "Training":
        """Return a set in which every class can be held out: one with a single source becomes two halves."""
        if all(len(sources_of(group)) > 1 for group in self.classes):
            return self
        examples, side = [], self.library.describer.side
        for label, group in enumerate(self.classes):
            lone = len(sources_of(group)) == 1
            examples += _examples(_halves(group[0].pixels), label, np.arange(2), side) if lone else group
        return Training(examples, self.library)

    def _clouds(self, group: list[Example], recipe: Recipe) -> tuple[Cloud, Cloud]:
        """Return a class's own windows and its variants'. Every source weighs the same, however large."""
        repeats = Counter(example.source for example in group)
        own, varied = [], []
        for example in group:
            worth = 1 / repeats[example.source]
            for windows, _ in self.library.get(example, example.own_views(recipe), recipe):
                own.append((windows.features, windows.coverage * (worth / windows.coverage.sum())))
            for windows, _ in self.library.get(example, example.varied_views(recipe), recipe):
                varied.append((windows.features, np.full(len(windows.coverage), worth)))
        nothing = (own[0][0][:0], np.empty(0))
        return _cloud(own), _cloud([nothing, *varied])


def sources_of(group: Sequence[Example]) -> list[int]:
    """Return the sources that may be held out."""
    return sorted({example.source for example in group if example.source >= 0})


def _sources(images: list[Pixels]) -> np.ndarray:
    """Return `Example.source` for a class's images. They are shuffled, so those held out stand for all."""
    order = np.random.default_rng(0).permutation(len(images))
    found = originals([middle_slice(images[i]) for i in order], side=REPEAT_SIDE, most=MOST_HELD_OUT)
    sources = np.empty_like(order)
    sources[order] = np.where(found < 0, -1 - order, order[found])
    return sources


def _examples(images: list[Pixels], label: int, sources: np.ndarray, side: int) -> list[Example]:
    many = len(images) * len(VARIANTS) > MOST_VIEWS
    variants = tuple(view._replace(side=round(side * (TRIMMED if many else 2))) for view in VARIANTS)
    shares = zip(
        images, sources.tolist(), share_out(variants, len(images)), share_out(TURNS, len(images)), strict=True
    )
    return [Example(pixels, label, source, varied, turns) for pixels, source, varied, turns in shares]


def _cloud(parts: list[tuple[np.ndarray, np.ndarray]]) -> Cloud:
    features, weights = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    return Cloud(features, (weights / (weights.sum() or 1)).astype(np.float32))


def _halves(pixels: Pixels) -> list[Pixels]:
    pixels = pixels if pixels.valid is None else pixels[bounds(pixels.valid)]
    axis = int(np.argmax(pixels.shape))
    middle = pixels.shape[axis] // 2
    return [pixels[(slice(None),) * axis + (half,)] for half in (slice(middle), slice(middle, None))]
