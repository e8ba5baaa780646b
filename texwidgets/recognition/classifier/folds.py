"""Split images into folds, and measure each by a fit that left its fold out. It loads no scikit-learn."""

from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ...compute.threads import single_blas
from ...images.pixels import Pixels
from . import inputs
from .invariances import choose_recipe
from .model import prepare
from .training import FOLDS, Training


def split(classes: np.ndarray, true: np.ndarray, groups: ArrayLike | None) -> list[np.ndarray]:
    """Return which images each fold leaves out. None leaves out a whole class."""
    unit = "image" if groups is None else "group"
    owner = np.arange(len(true)) if groups is None else inputs.as_labels(groups, len(true), "groups")[1]
    counts = np.array([len(np.unique(owner[true == k])) for k in range(len(classes))])
    if counts.min() < 2:
        name = classes[counts.argmin()].item()
        raise ValueError(f"Class {name!r} has one {unit}: give each two, so that one can be held out.")
    count = min(counts.min(), FOLDS)
    fold_of = np.empty(len(true), int)
    if groups is None:
        fold_of[np.argsort(true, kind="stable")] = np.arange(len(true)) % count
    else:
        from sklearn.model_selection import StratifiedGroupKFold

        for fold, (_, held) in enumerate(StratifiedGroupKFold(count).split(true, true, owner)):
            fold_of[held] = fold
        if any(len(np.unique(fold_of[true == k])) == 1 for k in range(len(classes))):
            fold_of = owner  # the groups' classes are so entangled that only one at a time is safe
    return [fold_of == fold for fold in np.unique(fold_of)]


def some(items: list[Any], chosen: np.ndarray) -> list[Any]:
    return [items[i] for i in np.flatnonzero(chosen)]


def count_confusions(classes: np.ndarray, true: np.ndarray, predicted: np.ndarray) -> xr.DataArray:
    """Return the result of `confusion`, given each image's true and predicted index among the classes."""
    counts = np.zeros((len(classes), len(classes)), int)
    np.add.at(counts, (true, predicted), 1)
    coords = {"true": classes, "predicted": classes}
    attrs = {"predictions": classes[predicted].tolist()}
    return xr.DataArray(counts, coords, ("true", "predicted"), "confusion", attrs)


def held_out_distances(
    images: list[Pixels],
    true: np.ndarray,
    folds: list[np.ndarray],
    *,
    ignore_lighting: bool | None,
    ignore_rotation: bool | None,
    order: int,
    bandwidth: float | None,
) -> np.ndarray:
    """Return (image, class): how far each image's signature lies from each class, fitted without its fold.

    The folds share the images' descriptions, and fit no probabilities or radii, which no count needs.
    """
    everything = prepare(images, true, order=order, bandwidth=bandwidth, ignore_lighting=ignore_lighting)
    distances = np.empty((len(images), len(everything.classes)))
    with single_blas:
        for held in folds:
            training = Training(some(everything.examples, ~held), everything.library)
            recipe = choose_recipe(training, ignore_lighting, ignore_rotation)
            windows = everything.library.whole_images(some(everything.examples, held), recipe)
            distances[held] = np.exp(training.fit(recipe).distances(windows) / 2)
    return distances
