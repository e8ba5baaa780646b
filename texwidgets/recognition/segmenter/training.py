"""Pick the pixels that the head learns from, and read their features."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from ...compute.threads import run_parallel
from ...compute.tiling import Window, tiles
from ...images.pixels import Pixels
from ..signature import Signature
from .features import Features, Layout
from .head import Points
from .lighting import Greys, Light
from .memory import SMALL, Memory, is_small
from .points import PointReader
from .room import within_budget

POINTS_AN_IMAGE, POINTS_A_CLASS = 250, 1000
"""The most painted pixels of a class that are used. Neighbours say the same, so more gained nothing."""

POINTS_IF_BROAD = 750
"""The same for one image, where only small windows are read: those differ more from their neighbours."""

POINTS_ANYWHERE = 1000
"""How many pixels, painted or not, stand for the images as a whole."""

PATCH, PATCHES_A_CLASS = 512, 24
"""A large image is described only in patches of this side that hold paint, and only in so many of them."""


class Example(NamedTuple):
    """An image and its labels, which are 0 where it is unpainted or invalid.

    A `cut_out` shows one texture, and so says nothing of how common that is.
    """

    pixels: Pixels
    labels: np.ndarray
    cut_out: bool = False


class Patch(NamedTuple):
    """A part of one slice of an example, and how many of its pixels have each label."""

    image: int
    z: tuple[int, ...]
    window: Window
    counts: dict[int, int]


class Training(NamedTuple):
    """The features at painted pixels, and at a fair sample of all pixels."""

    painted: Points
    anywhere: Points
    layout: Layout


def count_labels(labels: np.ndarray) -> dict[int, int]:
    """Return how many pixels have each nonzero label."""
    numbers, counts = np.unique(labels[labels != 0], return_counts=True)
    return dict(zip(numbers.tolist(), counts.tolist(), strict=True))


def painted_patches(examples: list[Example]) -> list[Patch]:
    """Return every patch that holds paint."""
    patches = []
    for image, (pixels, labels, _) in enumerate(examples):
        plane = [slice(0, size) for size in pixels.shape[-2:]]
        windows = [tuple(plane)] if math.prod(pixels.shape[-2:]) <= SMALL else tiles(plane, side=PATCH)
        for z, window in itertools.product(np.ndindex(pixels.shape[:-2]), windows):
            if counts := count_labels(labels[z][window]):
                patches.append(Patch(image, z, window, counts))
    return patches


def painted_greys(examples: list[Example], patches: list[Patch], signature: Signature) -> list[Greys]:
    """Return each example's `Greys`, each class's from the patch that holds most of it."""
    greys: list[Greys] = [{} for _ in examples]
    found = [(count, number, patch) for patch in patches for number, count in patch.counts.items()]
    for _, number, patch in sorted(found, key=lambda entry: -entry[0]):
        if number not in greys[patch.image]:
            pixels, labels, _ = examples[patch.image]
            tile = pixels[*patch.z, *patch.window].compute()
            values = tile.values[labels[patch.z][patch.window] == number]
            column = Pixels(values[:: 1 + len(values) // 4096, None], banded=tile.banded)
            greys[patch.image][number] = np.percentile(signature.planes(column)[0], [25, 50, 75])
    return greys


def gather(
    examples: list[Example],
    patches: list[Patch],
    numbers: np.ndarray,
    features: Features,
    lights: list[Light],
    memory: Memory,
) -> Training:
    """Return the features at some painted pixels of each of `numbers`, and at pixels anywhere."""
    patches = _chosen_patches(patches, numbers)
    rates = _sampling_rates(patches, numbers, POINTS_IF_BROAD if features.finest > 1 else POINTS_AN_IMAGE)
    whole = sum(not examples[patch.image].cut_out for patch in patches)

    def read(index: int) -> tuple[Points, Points, Layout]:
        patch, rng = patches[index], np.random.default_rng(index)
        pixels, labels, cut_out = examples[patch.image]
        labels = labels[patch.z][patch.window]
        painted = _painted_places(labels, rates[index], rng)
        valid = None if pixels.valid is None else np.asarray(pixels.valid[patch.z][patch.window])
        anywhere = _any_places(labels.size, valid, 0 if cut_out else math.ceil(POINTS_ANYWHERE / whole), rng)
        ys, xs = np.divmod(np.concatenate([painted, anywhere]), labels.shape[1])
        classes = np.where(labels[ys, xs] == 0, -1, np.searchsorted(numbers, labels[ys, xs]))
        ys, xs = ys + patch.window[0].start, xs + patch.window[1].start
        reader = PointReader(features, pixels, lights[patch.image], memory)
        values, trust, layout = reader.read(patch.z, ys, xs)
        places = np.stack(np.broadcast_arrays(patch.image, sum(patch.z), ys, xs))
        parts = np.s_[: len(painted)], np.s_[len(painted) :]
        first, second = (Points(values[:, p], trust[:, p], classes[p], places[:, p]) for p in parts)
        return first, second, layout

    large = [example.pixels.shape for example in examples if not is_small(example.pixels)]
    task = within_budget(read, max(large, key=math.prod)) if large and len(patches) > 1 else read
    painted, anywhere, layouts = zip(*run_parallel(task, range(len(patches)), label="Learning"), strict=True)
    return Training(_joined(painted), _joined(anywhere), layouts[0])


def _chosen_patches(patches: list[Patch], numbers: np.ndarray) -> list[Patch]:
    """Keep `PATCHES_A_CLASS` for each class. They draw in one order, so that they share what they can."""
    order = np.random.default_rng(0).permutation(len(patches))
    holding = ([i for i in order if number in patches[i].counts] for number in numbers.tolist())
    return [patches[i] for i in sorted({i for found in holding for i in found[:PATCHES_A_CLASS]})]


def _sampling_rates(patches: list[Patch], numbers: np.ndarray, most: int) -> list[dict[int, float]]:
    """Return, for each patch, the part of each label's pixels to use. Each image has an equal say."""
    totals: dict[int, dict[int, int]] = {number: {} for number in numbers.tolist()}
    for patch in patches:
        for number, count in patch.counts.items():
            totals[number][patch.image] = totals[number].get(patch.image, 0) + count
    quota = {number: min(most, POINTS_A_CLASS / len(totals[number])) for number in totals}
    return [{n: min(quota[n] / totals[n][patch.image], 1) for n in patch.counts} for patch in patches]


def _painted_places(labels: np.ndarray, rates: dict[int, float], rng: np.random.Generator) -> np.ndarray:
    places = np.flatnonzero(labels != 0)
    found = labels.ravel()[places]
    each = [(places[found == number], rate) for number, rate in rates.items()]
    return np.concatenate([np.sort(rng.choice(p, round(len(p) * r) or 1, replace=False)) for p, r in each])


def _any_places(size: int, valid: np.ndarray | None, count: int, rng: np.random.Generator) -> np.ndarray:
    if valid is None:
        return np.sort(rng.choice(size, min(count, size), replace=False))
    places = np.flatnonzero(valid)
    return places[_any_places(len(places), None, count, rng)]


def _joined(parts: tuple[Points, ...]) -> Points:
    return Points(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)))
