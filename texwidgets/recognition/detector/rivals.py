"""The other textures of an image, found from its windows on a coarse lattice.

A p-value can say only that no difference was found, so a texture much like the sample passes. Such a rival
shows in another way: it meets the sample's texture at a border, where a texture that merely drifts has none.
Everything here is in the sample's whitened features, in which the sample lies at the origin.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import sparse

from .. import views

MOST_NEAR, MOST_FAR = 3, 6
"""How many rivals are sought among windows that are like the sample, and among the rest."""

FEWEST = 8
"""A rival needs so many lattice points away from its border: the area of about three windows."""

# A border's three marks. They were tuned to tell mosaics of like textures from single Brodatz plates.
LEAST_FIRST_STEP, LEAST_STEP = 3.3, 2.2
"""How far apart the two sides are where they meet, in standard deviations of the windows on one side. An
image that has shown no rival yet may be all one texture, so it needs more."""

LEAST_SCATTER = 0.3
"""That deviation is at least a random texture's, or in a regular one the least change would be a step."""

LEAST_INLAND = 0.75
"""The share of the points that touch no border. Stripes and blotches of one texture have fewer."""

MOST_OF_SAMPLE = 0.15
"""The share of the sample's own windows that may lie on the far side. With more, the sample shows both."""

CHANCE = 8
"""By chance alone, two sides differ by so many squared standard errors: windows overlap fourfold, and the
split was chosen to be wide. That part of the step is taken off."""

_BELL = np.exp(-(np.mgrid[-2:3, -2:3] ** 2).sum(axis=0) / 2).astype(np.float32)
_ROUNDS = 3  # of each iteration below; more gained nothing on mosaics


class Textures(NamedTuple):
    """The (texture, feature) `centres` of an image's textures.

    The first is the sample itself. The first `own` are its texture, and the rest are rivals.
    """

    centres: np.ndarray
    own: int


class _Split(NamedTuple):
    """The lattice points `beyond` a border, the centres on its near and far side, and the step across it."""

    beyond: np.ndarray
    near: np.ndarray
    far: np.ndarray
    step: float

    def has_rival(self, least_step: float) -> bool:
        """A sample that is about as far from both sides cannot say which of them is its own."""
        return self.step >= least_step and self.far @ self.far >= 2 * self.near @ self.near


def find_textures(
    white: np.ndarray, near: np.ndarray, far: np.ndarray, examples: np.ndarray, own_limit: float
) -> Textures:
    """Find the textures of an image.

    Parameters
    ----------
    white
        (slice, y, x, feature): windows half a window apart, or further in a large image.
    near, far
        Which of them are somewhat like the sample, and which are plainly not.
    examples
        (window, feature): some windows of the sample.
    own_limit
        The greatest squared distance of a centre that is the sample's texture.
    """
    rivals = _cluster(white[_inland(far, near)], MOST_FAR)
    area = near
    split = _best_split(white, area, examples)
    for _ in range(MOST_NEAR):
        if split is None or not split.has_rival(LEAST_STEP if rivals else LEAST_FIRST_STEP):
            break
        rivals.append(split.far)
        area = _inland(area & ~split.beyond, split.beyond)
        split = _best_split(white, area, examples)
    own = [np.zeros(white.shape[-1])]
    if split is not None:  # two shades of the sample's texture
        own += [split.near, split.far]
    elif area.any():
        own.append(white[area].mean(axis=0))
    rivals += [centre for centre in own if centre @ centre > own_limit]
    own = [centre for centre in own if centre @ centre <= own_limit]
    return Textures(np.array(own + rivals, np.float32), len(own))


def _inland(area: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Leave out the points next to another area, whose windows hold some of each."""
    return area & ~_grown(other)


def _grown(area: np.ndarray) -> np.ndarray:
    """Add the four neighbours of each point, within its slice."""
    grown = area.copy()
    grown[..., 1:] |= area[..., :-1]
    grown[..., :-1] |= area[..., 1:]
    grown[..., 1:, :] |= area[..., :-1, :]
    grown[..., :-1, :] |= area[..., 1:, :]
    return grown


def _cluster(points: np.ndarray, most: int) -> list[np.ndarray]:
    """Return the centres of k-means on the points' directions, so that loud textures do not take them all."""
    count = min(most, len(points) // FEWEST)
    if not count:
        return []
    directions = points / np.linalg.norm(points, axis=1, keepdims=True)
    likeness = np.full(len(points), -1, np.float32)
    tried = directions[:: len(points) // 64 + 1] @ directions.T
    seeds = []
    for _ in range(count):  # each seed is the one that most improves the cover
        seeds.append(tried[np.maximum(tried, likeness).sum(axis=1).argmax()])
        likeness = np.maximum(likeness, seeds[-1])
    members = np.argmax(seeds, axis=0) == np.arange(count)[:, None]
    for _ in range(_ROUNDS):
        sums = members.astype(np.float32) @ directions
        sums /= np.linalg.norm(sums, axis=1, keepdims=True) + 1e-9
        members = (directions @ sums.T).argmax(axis=1) == np.arange(count)[:, None]
    return [points[chosen].mean(axis=0) for chosen in members if chosen.sum() >= FEWEST]


def _best_split(white: np.ndarray, area: np.ndarray, examples: np.ndarray) -> _Split | None:
    """Split an area in two along each of its broadest trends, and return the split with the highest step."""
    if area.sum() < 2 * FEWEST:
        return None
    points = white[area]
    centred = points - points.mean(axis=0)
    smooth = _neighbour_means(area)
    beyond = _trends(centred, smooth) > 0
    for _ in range(_ROUNDS):  # two-means on the smoothed windows, from every start at once
        first, second = (centred.T @ _mean_weights(side) for side in (~beyond, beyond))
        middle = ((first + second) * (second - first)).sum(axis=0) / 2
        beyond = smooth @ (centred @ (second - first)) > middle
    splits = [_measure_split(points, area, split, examples) for split in beyond.T]
    return max(filter(None, splits), key=lambda split: split.step, default=None)


def _mean_weights(chosen: np.ndarray) -> np.ndarray:
    """Turn (point, set) booleans into the weights of each set's mean."""
    return chosen / np.maximum(chosen.sum(axis=0), 1, dtype=np.float32)


def _neighbour_means(area: np.ndarray) -> sparse.csr_array:
    """Return the matrix that averages each of an area's points with those about a window around it."""
    numbers = np.full(area.shape, -1)
    numbers[area] = np.arange(area.sum())
    padded = np.pad(numbers, [(0, 0), (2, 2), (2, 2)], constant_values=-1)
    around = sliding_window_view(padded, (5, 5), axis=(1, 2))[area].reshape(-1, 25)
    weights = _BELL.ravel() * (around >= 0)
    weights /= weights.sum(axis=1, keepdims=True)
    starts = np.arange(0, around.size + 1, 25)
    return sparse.csr_array((weights.ravel(), around.clip(0).ravel(), starts), (len(around),) * 2)


def _trends(centred: np.ndarray, smooth: sparse.csr_array) -> np.ndarray:
    """Return (point, trend): the leading principal components of the smoothed windows, by power iteration."""
    directions = centred[views.spread_out(len(centred), 6)].T
    for _ in range(_ROUNDS):
        directions = np.linalg.qr(centred.T @ (smooth @ (smooth @ (centred @ directions))))[0]
    return np.linalg.svd(smooth @ (centred @ directions), full_matrices=False)[0][:, :3]


def _measure_split(
    points: np.ndarray, area: np.ndarray, split: np.ndarray, examples: np.ndarray
) -> _Split | None:
    """Measure a split of an area's points, unless its sides are too small or the sample shows both."""
    sides = np.zeros((2, *area.shape), bool)
    sides[:, area] = split, ~split
    touched = _grown(sides[::-1])
    inland, shores = (sides & ~touched)[:, area], (sides & ~touched & _grown(touched))[:, area]
    counts = inland.sum(axis=1)
    surrounded = ~_grown(~sides)[..., 1:-1, 1:-1]  # a strip along the image's rim has no such point
    if (
        counts.min() < FEWEST
        or not surrounded.any(axis=(1, 2, 3)).all()
        or counts.sum() < LEAST_INLAND * len(points)
    ):
        return None
    centres = _mean_weights(inland.T).T @ points
    lengths = (centres**2).sum(axis=1)
    own, other = np.argsort(lengths)
    across = centres[other] - centres[own]
    if np.mean((examples - centres.mean(axis=0)) @ across > 0) > MOST_OF_SAMPLE:
        return None
    if not shores.any(axis=1).all():  # they do not meet
        shores = inland
    height = points @ across
    scatter = np.sqrt((height[inland[0]].var() + height[inland[1]].var()) / 2)
    scatter = max(scatter, LEAST_SCATTER * np.linalg.norm(across), 1e-6)
    step = (height[shores[other]].mean() - height[shores[own]].mean()) / scatter
    variances = np.einsum("pf,pf->p", points, points) @ _mean_weights(inland.T) - lengths
    by_chance = CHANCE * (variances / counts).sum() / (across @ across + 1e-9)
    return _Split(sides[other], centres[own], centres[other], float(step * max(1 - by_chance, 0)))
