"""Draw a texture from a field: coarse to fine, resampling one pixel at a time from its conditional density.

The Parzen density (P 4) is a mixture with a component at each of the sample's sites. A Gibbs step picks a
component, given a pixel and its neighbours, and gives the pixel that site's value. So each pixel of the
synthesis is the index of a pixel of the sample.

At a coarse scale the sample is blurred and its neighbourhoods are spread out by a `step`, so that a few
neighbours span a long range.
"""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from ..compute.progress import progress
from .neighbourhoods import reach, site_offsets, whole_sites
from .resampling import SiteSampler

MAX_PIXELS = 2**24
MAX_CANDIDATES = 2**15
"""A sample with more sites is thinned to this many at each scale, at random."""

_SWEEPS = {1: 3, 2: 4, 4: 8, 8: 16, 16: 24}  # at each step
_BLUR = 0.4  # of the step
_WINDOW, _WINDOW_SHARE = 0.02, 0.005  # see `SiteSampler.draw`
_BALANCE, _HEAD_START = 0.05, 0.07  # see `_Balance`
_BATCH = 2**14


def synthesize(
    planes: Sequence[np.ndarray],
    order: int,
    shape: tuple[int, int],
    rng: np.random.Generator,
    widening: float,
) -> np.ndarray:
    """Return grey values drawn from `planes` (NaN where invalid). `widening` scales the Parzen window."""
    scales = _scales(planes, order)
    coarsest = max(scales)
    cell = 2 * coarsest
    # The work is on a torus of whole cells, which is longer than a neighbourhood.
    height, width = (max(math.ceil(size / cell), reach(order) + 1) * cell for size in shape)
    values = np.concatenate([plane.ravel() for plane in planes])
    strides = np.repeat([plane.shape[1] for plane in planes], [plane.size for plane in planes])
    source = rng.choice(scales[coarsest], (height // coarsest, width // coarsest))
    done, total = 0, sum(_SWEEPS[step] * height * width // step**2 for step in scales)
    with progress("Synthesis", total) as report:
        for step, sites in sorted(scales.items(), reverse=True):
            if len(source) * step < height:
                source = _refine(source, step, values, strides)
            if len(sites) > MAX_CANDIDATES:
                sites = np.sort(rng.choice(sites, MAX_CANDIDATES, replace=False))
            grey = _blurred(planes, step)
            for count in _resample(source, grey, sites, strides, order, step, rng, widening):
                done += count
                report(done)
    return values[source[: shape[0], : shape[1]]]


def _scales(planes: Sequence[np.ndarray], order: int) -> dict[int, np.ndarray]:
    """Return the whole sites at each step, for as long as a quarter of the sample's remain."""
    scales: dict[int, np.ndarray] = {}
    for step in _SWEEPS:
        whole = [whole_sites(~np.isnan(plane), order, step=step).ravel() for plane in planes]
        sites = np.flatnonzero(np.concatenate(whole))
        if scales and 4 * len(sites) < len(scales[1]):
            break
        scales[step] = sites
    return scales


def _blurred(planes: Sequence[np.ndarray], step: int) -> np.ndarray:
    """Return the sample as it is seen at a step: flat, with mean 0 and variance 1 over its valid pixels."""
    from scipy.ndimage import gaussian_filter

    low, high = min(map(np.nanmin, planes)), max(map(np.nanmax, planes))
    parts = []
    for plane in planes:
        valid, part = ~np.isnan(plane), (plane - low) / (high - low)
        if step > 1:
            total = gaussian_filter(np.where(valid, part, 0), _BLUR * step)
            weight = gaussian_filter(valid.astype(float), _BLUR * step)
            np.divide(total, weight, out=part, where=valid)
        parts.append(part.ravel())
    flat = np.concatenate(parts)
    return ((flat - np.nanmean(flat)) / (np.nanstd(flat) or 1)).astype(np.float32)


def _refine(source: np.ndarray, step: int, values: np.ndarray, strides: np.ndarray) -> np.ndarray:
    """Double the grid. New pixels start as the sample's pixels beside their parent's."""
    parents = source.repeat(2, axis=0).repeat(2, axis=1)
    y, x = np.ogrid[: parents.shape[0], : parents.shape[1]]
    children = parents + step * (y % 2 * strides[parents] + x % 2)
    return np.where(np.isnan(values[children]), parents, children)


def _resample(
    source: np.ndarray,
    grey: np.ndarray,
    sites: np.ndarray,
    strides: np.ndarray,
    order: int,
    step: int,
    rng: np.random.Generator,
    widening: float,
) -> Iterator[int]:
    """Sweep over `source` in place, a quarter of its pixels at a time, yielding how many were drawn."""
    offsets, radius = site_offsets(order), reach(order)
    weights = np.exp(-(offsets**2).sum(axis=1) / (2 * order))  # near neighbours count for more
    weights = (weights / np.sqrt(np.mean(weights**2))).astype(np.float32)
    down, across = step * offsets.T
    vectors = grey[sites[:, None] + down * strides[sites, None] + across] * weights
    sampler, balance = SiteSampler(vectors), _Balance(vectors, weights)
    histogram = np.sort(grey[~np.isnan(grey)])
    places = np.arange(source.size).reshape(source.shape)
    from_corner = (offsets + radius) @ (source.shape[1] + 2 * radius, 1)
    for _, (top, left) in itertools.product(range(_SWEEPS[step]), [(0, 0), (1, 1), (0, 1), (1, 0)]):
        current = _matched(grey[source], histogram) if step > 1 else grey[source]
        padded, quarter = np.pad(current, radius, mode="wrap"), places[top::2, left::2].ravel()
        sampler.handicap(balance.handicaps())
        for batch in np.array_split(quarter, math.ceil(len(quarter) / _BATCH)):
            corners = batch + batch // source.shape[1] * 2 * radius  # each row of `padded` is longer
            queries = padded.take(corners[:, None] + from_corner) * weights
            chosen = sampler.draw(queries, rng, share=_WINDOW_SHARE * widening**2, least=_WINDOW * widening)
            source.flat[batch] = sites[chosen]
            balance.record(chosen, ((queries - vectors[chosen]) ** 2).sum(axis=1))
            yield len(batch)


def _matched(image: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """Give an image the histogram of `ordered`. Without this, one flat shade can take over a coarse grid."""
    matched = np.empty_like(image)
    ranks = (np.arange(image.size) + 0.5) * len(ordered) / image.size
    matched.ravel()[np.argsort(image, axis=None, kind="stable")] = ordered[ranks.astype(np.intp)]
    return matched


class _Balance:
    """Keep the sample's mix of sites. Plain neighbourhoods match most easily, and would otherwise spread.

    A site has a head start that grows with its contrast. Sites are also sorted into 8 x 8 kinds, by grey
    value and by contrast, and a kind that is drawn more often than the sample has it is held back.
    """

    def __init__(self, vectors: np.ndarray, weights: np.ndarray) -> None:
        means = (vectors * weights).mean(axis=1, keepdims=True)
        self._contrast = ((vectors - means * weights) ** 2).sum(axis=1)
        eighths = np.arange(1, 8) / 8
        grey = np.searchsorted(np.quantile(vectors[:, 0], eighths), vectors[:, 0])
        contrast = np.searchsorted(np.quantile(self._contrast, eighths), self._contrast)
        self._kinds = 8 * grey + contrast
        self._shares = np.bincount(self._kinds, minlength=64) / len(vectors)
        self._held, self._drawn, self._mismatch = np.zeros((3, 64))

    def record(self, chosen: np.ndarray, mismatches: np.ndarray) -> None:
        """Note the sites that were drawn, and their squared distances."""
        self._drawn += np.bincount(self._kinds[chosen], minlength=64)
        self._mismatch += np.bincount(self._kinds[chosen], mismatches, minlength=64)

    def handicaps(self) -> np.ndarray:
        """Return what to add to each site's squared distance, given the draws since the last call."""
        if draws := self._drawn.sum():
            usual = (self._mismatch + self._mismatch.sum() / draws / 2) / (self._drawn + 0.5)
            self._held += _BALANCE * usual * np.log((self._drawn + 2) / (self._shares * draws + 2))
            self._drawn[:] = self._mismatch[:] = 0
        return self._held[self._kinds] - _HEAD_START * self._contrast
