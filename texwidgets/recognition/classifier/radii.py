"""How far a class's new images stray from it, by their size: the law behind `alpha`.

A small image, or what a mask leaves of a large one, strays further than a whole one. So each class has a
ladder of laws: one for its held-out images, and one for each size of their crops.
"""

from collections import defaultdict
from typing import NamedTuple, Self

import numpy as np
import xarray as xr
from scipy.special import stdtrit

from ...compute.threads import run_parallel
from ...stored import stored_array
from ..signature import CELL
from .describe import Windows
from .library import Recipe, crop_sides
from .training import Fold, Training, sources_of

BORROWED = 2
"""A class's width takes so many degrees of freedom from all the classes, as it may have only two images."""

LEAST_WIDTH = 0.05
"""Derived: a squared distance of 800 independent normal terms varies by this part, and ours have fewer."""

BORDER = 0.3
"""A small image has a border, where smoothing is one-sided, and a crop of cells has none. So a crop's law is
raised by this times the log of how much wider an image with its sites would be. Tuned on seeded textures."""


def extent(windows: Windows) -> float:
    """Return the log of an image's size, as it bears on how far the image strays.

    Small windows raise the distance, and many windows only steady it, so their number counts for less.
    """
    return float(np.log(windows.area.mean()) + np.log(len(windows.area)) / 4)


class Radii(NamedTuple):
    """Student's t for a new image's distance from its class. All but `freedom` (class,) are (class, rung)."""

    extents: np.ndarray
    centres: np.ndarray
    widths: np.ndarray
    freedom: np.ndarray

    @classmethod
    def fit(cls, training: Training, recipe: Recipe) -> Self:
        """Fit the laws to held-out images. Every class needs two sources."""
        training.library.fill(training.examples, recipe, crops=True)
        found = defaultdict(list)
        for rows in run_parallel(lambda fold: _strays(training, fold, recipe), training.folds(recipe)):
            for label, rung, size, distance in rows:
                found[label, rung].append((size, distance))
        describer = training.library.describer
        sides = CELL * np.array(crop_sides(describer.side))
        shape = (len(training.classes), 1 + len(sides))
        extents, centres, variances = np.empty((3, *shape))
        for label, rung in np.ndindex(shape):
            sizes, distances = np.transpose(found[label, rung] or found[label, rung - 1])
            extents[label, rung] = np.median(sizes)
            centres[label, rung], variances[label, rung] = distances.mean(), distances.var()
        centres[:, 1:] += BORDER * np.log1p(2 * describer.signature.reach / sides)

        counts = np.array([[len(sources_of(group))] for group in training.classes])
        squares, freedom = variances * counts, counts - 1
        pooled = np.maximum(squares.sum(axis=0) / freedom.sum(), LEAST_WIDTH**2)
        variances = (squares + BORROWED * pooled) / (freedom + BORROWED)
        widths = np.sqrt(variances * (1 + 1 / counts))  # the centre is uncertain too
        return cls(extents, centres, widths, (freedom[:, 0] + BORROWED).astype(float))

    def at(self, level: float, extents: np.ndarray) -> np.ndarray:
        """Return (image, class): the distance that holds that part of a class's images of each extent."""
        ladders = self.centres + self.widths * stdtrit(self.freedom, level)[:, None]
        order = np.argsort(self.extents, axis=1)
        return np.transpose(
            [np.interp(extents, x[o], y[o]) for x, y, o in zip(self.extents, ladders, order, strict=True)]
        )

    def to_dataset(self) -> xr.Dataset:
        ladders = {f"law_{name}": (("texture", "rung"), getattr(self, name)) for name in self._fields[:3]}
        return xr.Dataset(ladders | {"law_freedom": (("texture",), self.freedom)})

    @classmethod
    def from_dataset(cls, dataset: xr.Dataset) -> Self:
        sizes: dict[str, int | None] = {"texture": None, "rung": None}
        extents, centres, widths = (stored_array(dataset, f"law_{n}", sizes, float) for n in cls._fields[:3])
        return cls(extents, centres, widths, stored_array(dataset, "law_freedom", {"texture": None}, float))


def _strays(training: Training, fold: Fold, recipe: Recipe) -> list[tuple[int, int, float, float]]:
    """Return the class, rung, extent and distance of each held-out image (rung 0) and of its crops."""
    rows = []
    for example in fold.held_out:
        for whole, crops in training.library.get(example, example.own_views(recipe), recipe):
            parts = [(0, whole)]
            for rung, size in enumerate(crops, 1):
                parts += [(rung, size.take(slice(i, i + 1))) for i in range(len(size.area))]
            distances = fold.geometry.only(example.label).distances([windows for _, windows in parts])[:, 0]
            rows += [
                (example.label, rung, extent(w), d) for (rung, w), d in zip(parts, distances, strict=True)
            ]
    return rows
