"""Pick the pixels that the head learns from, and read their features."""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...compute.threads import run_parallel
from ...compute.tiling import Window, tiles
from ...images.pixels import Pixels
from .features import Features, Layout, Plane, slice_taps
from .head import Points
from .lighting import Light
from .memory import Memory, is_small
from .pyramid import at_points

POINTS_AN_IMAGE, POINTS_A_CLASS = 250, 1000
BROAD = [3]
"""The most painted pixels of a class that are used. Neighbours say the same, so more gained nothing."""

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
    """What a fit needs. `cut_out` tells, for each class, whether all that it has is one cut-out."""

    painted: Points
    anywhere: Points
    layout: Layout
    cut_out: np.ndarray


def label_counts(labels: np.ndarray) -> dict[int, int]:
    """Return how many pixels have each nonzero label."""
    numbers, counts = np.unique(labels[labels != 0], return_counts=True)
    return dict(zip(numbers.tolist(), counts.tolist(), strict=True))


def painted_patches(examples: list[Example]) -> list[Patch]:
    """Return every patch that holds paint."""
    patches = []
    for image, (pixels, labels, _) in enumerate(examples):
        plane = [slice(0, size) for size in pixels.shape[-2:]]
        windows = [tuple(plane)] if is_small(pixels) else tiles(plane, side=PATCH)
        for z, window in itertools.product(np.ndindex(pixels.shape[:-2]), windows):
            if counts := label_counts(labels[z][window]):
                patches.append(Patch(image, z, window, counts))
    return patches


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
    rates = _sampling_rates(patches, numbers, POINTS_AN_IMAGE * (BROAD[0] if features.finest > 1 else 1))
    whole = sum(not examples[patch.image].cut_out for patch in patches)

    def read(index: int) -> tuple[Points, Points, Layout]:
        patch, rng = patches[index], np.random.default_rng(index)
        pixels, labels, cut_out = examples[patch.image]
        labels = labels[patch.z][patch.window]
        painted = _painted_places(labels, rates[index], rng)
        anywhere = np.empty(0, int)
        if not cut_out:
            valid = None if pixels.valid is None else np.asarray(pixels.valid[patch.z][patch.window])
            anywhere = _any_places(labels.size, valid, -(-POINTS_ANYWHERE // whole), rng)
        ys, xs = np.divmod(np.concatenate([painted, anywhere]), labels.shape[1])
        classes = np.where(labels[ys, xs] == 0, -1, np.searchsorted(numbers, labels[ys, xs]))
        ys, xs = ys + patch.window[0].start, xs + patch.window[1].start

        def describe(tile: Pixels, origin: tuple[int, ...]) -> Plane:
            tile = lights[patch.image].apply(tile)
            small = is_small(pixels)
            return memory.describe(features, tile, origin) if small else features.describe(tile, origin)

        values, trust, layout = _read_points(pixels, patch.z, ys, xs, features.halo, describe)
        places = np.stack(np.broadcast_arrays(patch.image, sum(patch.z), ys, xs))
        parts = np.s_[: len(painted)], np.s_[len(painted) :]
        first, second = (Points(values[:, p], trust[:, p], classes[p], places[:, p]) for p in parts)
        return first, second, layout

    painted, anywhere, layouts = zip(*run_parallel(read, range(len(patches)), label="Learning"), strict=True)
    sources = [{patch.image for patch in patches if number in patch.counts} for number in numbers.tolist()]
    cut_out = np.array([len(images) == 1 and examples[min(images)].cut_out for images in sources])
    return Training(_joined(painted), _joined(anywhere), layouts[0], cut_out)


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


def _read_points(
    pixels: Pixels,
    z: tuple[int, ...],
    ys: np.ndarray,
    xs: np.ndarray,
    halo: int,
    describe: Callable[[Pixels, tuple[int, ...]], Plane],
) -> tuple[np.ndarray, np.ndarray, Layout]:
    """Return the values, the trust and the layout of the features at some pixels of one slice."""
    crop = [slice(0, None)] * 2
    if not is_small(pixels):
        crop = [slice(max(int(at.min()) - halo, 0), int(at.max()) + 1 + halo) for at in (ys, xs)]
    origin = crop[0].start, crop[1].start
    taps = slice_taps(pixels)
    reach = max(len(weights) for weights in taps.values()) // 2
    offsets = [away for away in range(-reach, reach + 1) if not z or 0 <= z[0] + away < pixels.shape[0]]

    def read_slice(away: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, Layout]:
        plane = describe(pixels[*(at + away for at in z), *crop].compute(), origin)
        at = ys - origin[0] + plane.shift[0], xs - origin[1] + plane.shift[1]
        values, trusts, weights = [], [], []
        for block in plane.blocks:
            values.append(at_points(block.values, block.step, *at))
            known = block.trust is not None
            trusts.append(at_points(block.trust[None], block.step, *at)[0] if known else np.ones(len(ys)))
            weights.append(
                _tap(taps[block.step], away) * at_points(plane.validity[block.step][None], block.step, *at)[0]
            )
        layout = [(block.kind, block.step) for block in plane.blocks for _ in block.values]
        return values, np.array(trusts, np.float32), np.array(weights, np.float32), layout

    values, trusts, weights, layouts = zip(*run_parallel(read_slice, offsets), strict=True)
    sizes = [len(part) for part in values[0]]
    if len(offsets) == 1:
        return np.concatenate(values[0]), np.repeat(trusts[0], sizes, axis=0), layouts[0]
    says = np.multiply(trusts, weights)
    total = np.maximum(says.sum(axis=0), 1e-12)
    mixed = sum(
        np.concatenate(v) * np.repeat(say / total, sizes, axis=0) for v, say in zip(values, says, strict=True)
    )
    return mixed, np.repeat(total / np.maximum(np.sum(weights, axis=0), 1e-12), sizes, axis=0), layouts[0]


def _tap(taps: np.ndarray, away: int) -> float:
    return float(taps[len(taps) // 2 + away]) if abs(away) <= len(taps) // 2 else 0.0


def _joined(parts: tuple[Points, ...]) -> Points:
    return Points(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)))
