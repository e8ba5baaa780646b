"""The paper's probability map: a Kruskal-Wallis test of each window's densities against the sample's (P 9).

It has two stages, `site_densities` and `rank_test`, so that a new window needs no new densities.
"""

import math
from typing import Any

import numpy as np

from ..checks import check_integer
from ..compute.threads import kernel
from ..compute.tiling import Window, map_tiles
from ..images.pixels import Pixels
from .densities import map_log_density
from .field import MarkovField
from .windows import fewest_sites, integer_window_sums, window_radius


def site_densities(field: MarkovField, pixels: Pixels, *, region: np.ndarray | None = None) -> Pixels:
    """Return an image of log densities (P 8): NaN where no neighbourhood fits, and valid where `pixels` is.

    `region` marks the part of `pixels` that `field` was fitted on. Its sites are left out of their own sums,
    as the sample's are.
    """
    return Pixels(map_log_density(field.parzen, field.order, pixels, region), pixels.valid, name=pixels.name)


def rank_test(field: MarkovField, densities: Pixels, *, window: int) -> tuple[Any, Any]:
    """Test whether each window's densities are distributed as the sample's leave-one-out densities are.

    With m sites in the window, n in the sample, N = m + n, and U the number of pairs in which the window's
    density is the higher (a tie counts a half), ``K = 12 (U - m n / 2)**2 / (m n (N + 1) C)``. The correction
    ``C = 1 - sum(t**3 - t) / (N**3 - N)`` runs over the groups of t equal densities.
    Where all are equal, K is 0.

    Returns
    -------
    probability, score
        The chance that chi-squared with one degree of freedom exceeds K (P 9), and K, as float64. Windows
        hold the sites whose whole neighbourhood is inside them and valid; with too few, both are NaN.
    """
    radius = window_radius(window, field.order)
    fewest = fewest_sites(radius, field.order)
    reference = np.sort(field.sample_log_density)
    repeats = np.unique(reference, return_counts=True)[1]
    reference_ties = int((repeats**3 - repeats).sum())

    def map_tile(tile: Pixels, _origin: tuple[int, int], core: Window) -> list[np.ndarray]:
        values = np.array(tile.values, np.float64, order="C")
        known = ~np.isnan(values)
        sites = np.flatnonzero(known)
        ascending = sites[np.argsort(values.take(sites))]
        excess, groups, sizes = _rank(values, ascending, reference)
        counts = integer_window_sums(known.astype(np.int64), radius)
        ties = _window_ties(groups, sizes, radius) if len(sizes) else np.zeros_like(counts)
        counts[~tile.validity()] = 0
        window_excess = integer_window_sums(excess, radius)
        results = _test(window_excess, counts, ties + reference_ties, len(reference), fewest)
        return [result[core] for result in results]

    probability, score = map_tiles(map_tile, densities, [np.float64] * 2, halo=radius, label="Rank tests")
    return probability, score


def window_densities(field: MarkovField, densities: Pixels, y: int, x: int, *, window: int) -> np.ndarray:
    """Return the log densities that `rank_test` compares with ``field.sample_log_density`` at a pixel."""
    radius = window_radius(window, field.order)
    height, width = densities.shape
    y, x = check_integer("y", y, 0, height - 1), check_integer("x", x, 0, width - 1)
    rows, columns = (slice(max(centre - radius, 0), centre + radius + 1) for centre in (y, x))
    values = np.asarray(densities.values[rows, columns])
    return values[~np.isnan(values)]


@kernel
def _rank(
    values: np.ndarray, ascending: np.ndarray, reference: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Merge a tile's sites, given in ascending order, with the sorted reference.

    Return for each site how many more of the reference lie below it than above it, and its group of tied
    values (from 1, or 0 if it ties with nothing); and for each group, how many of the reference it holds.
    """
    excess, groups = np.zeros(values.shape, np.int64), np.zeros(values.shape, np.int64)
    flat, flat_excess, flat_groups = values.reshape(-1), excess.reshape(-1), groups.reshape(-1)
    sizes = np.empty(len(ascending) + 1, np.int64)
    start = below = count = 0
    while start < len(ascending):
        value, stop = flat[ascending[start]], start + 1
        while stop < len(ascending) and flat[ascending[stop]] == value:
            stop += 1
        while below < len(reference) and reference[below] < value:
            below += 1
        through = below
        while through < len(reference) and reference[through] == value:
            through += 1
        tied = stop - start + through - below > 1
        for i in range(start, stop):
            flat_excess[ascending[i]] = below + through - len(reference)
            flat_groups[ascending[i]] = count + 1 if tied else 0
        sizes[count] = through - below
        count += tied
        start = stop
    return excess, groups, sizes[:count]


@kernel
def _window_ties(groups: np.ndarray, sizes: np.ndarray, radius: int) -> np.ndarray:
    """Return how much each window's sites add to the reference's ``sum(t**3 - t)``."""
    height, width = groups.shape
    # The tied sites of column x, from row a up to row b, are members[before[a, x] : before[b, x]].
    members, before = np.empty(groups.size, np.uint32), np.empty((height + 1, width), np.uint32)
    for x in range(width):
        before[0, x] = x * height
    for y in range(height):
        for x in range(width):
            members[before[y, x]] = groups[y, x] - 1
            before[y + 1, x] = before[y, x] + (groups[y, x] > 0)
    ties = np.empty((height, width), np.int64)
    for y in range(height):
        top, bottom, running = max(y - radius, 0), min(y + radius + 1, height), 0
        for x in range(-radius, width + radius + 1):
            if x + radius < width:
                for i in range(before[top, x + radius], before[bottom, x + radius]):
                    t = sizes[members[i]]
                    sizes[members[i]] = t + 1
                    running += t * (t + 1)
            if x > radius:
                for i in range(before[top, x - radius - 1], before[bottom, x - radius - 1]):
                    t = sizes[members[i]] - 1
                    sizes[members[i]] = t
                    running -= t * (t + 1)
            if 0 <= x < width:
                ties[y, x] = 3 * running
    return ties


@kernel
def _test(
    excess: np.ndarray, counts: np.ndarray, ties: np.ndarray, n: int, fewest: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return P 9's probability and K, given ``excess = 2 U - m n``."""
    probability, score = np.empty(counts.shape), np.empty(counts.shape)
    for y in range(counts.shape[0]):
        for x in range(counts.shape[1]):
            m = counts[y, x]
            pooled = m + n
            untied = max(pooled * pooled * pooled - pooled - ties[y, x], 1)  # 0 only where `excess` is too
            k = 3 * float(excess[y, x]) ** 2 * (pooled * (pooled - 1)) / (float(m * n) * untied)
            score[y, x] = k if m >= fewest else np.nan
            probability[y, x] = math.erfc(math.sqrt(score[y, x] / 2))
    return probability, score
