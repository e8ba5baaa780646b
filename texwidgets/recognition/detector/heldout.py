"""Measure a sample's windows by fits that have not seen them."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...compute.threads import run_parallel, single_blas
from .. import views
from ..metric import Metric
from ..signature import CELL
from .law import OFFSET, HeldOut, as_levels
from .sample import SampleWindows, Scatter
from .sharpening import LEAST_COVERAGE, Sharpening

FOLDS = 4
"""Each costs a factorisation of the covariance, and four already hold out every window."""


class _Fold(NamedTuple):
    """Which cells are scored, and which are held out of the fit for that."""

    scored: np.ndarray
    held: np.ndarray


def held_out_distances(sample: SampleWindows) -> tuple[Metric, np.ndarray]:
    """Return the sample's metric, and each window's squared distance as a fresh one would have it.

    That is NaN for a window that could not be held out.
    """
    scatter = Scatter(sample)
    folds = [fold for fold in _folds(sample) if fold.scored.any() and scatter.share(fold.held) < 0.95]

    def measure(fold: _Fold | None) -> tuple[Metric, np.ndarray]:
        metric = scatter.metric(fold and fold.held)
        return metric, metric.squared_distances([sample.large[:, fold.scored] if fold else sample.large])

    with single_blas:
        (metric, seen), *fits = run_parallel(measure, [None, *folds])
    squared = np.full_like(seen, np.nan)
    for fold, (_, unseen) in zip(folds, fits, strict=True):
        # A fit flatters what it has seen as much as it wrongs the rest, both as 1 / area. That gives the
        # distance under a fit to the whole area, which no fold has.
        share = scatter.share(fold.held)
        squared[fold.scored] = unseen - (unseen - seen[fold.scored]) * share / (2 - share)
    return metric, squared


def count_examples(sample: SampleWindows) -> int:
    """Count the examples that can be held out whole: 1 if a single one is nearly all of the sample."""
    areas = np.bincount(
        sample.each_cell(np.array([piece.example for piece in sample.pieces])), sample.coverage
    )
    return int(np.count_nonzero(areas)) if areas.max() < 0.9 * areas.sum() else 1


def _folds(sample: SampleWindows) -> Iterator[_Fold]:
    """Hold out whole examples if there are several, or else pieces, or else the quarters of each piece."""
    examples = np.unique([piece.example for piece in sample.pieces], return_inverse=True)[1]
    several = count_examples(sample) > 1
    if several or np.bincount(examples).max() >= FOLDS:
        fold = sample.each_cell((examples if several else np.arange(len(examples))) % FOLDS)
        yield from (_Fold(fold == k, fold == k) for k in np.unique(fold))
        return
    guard = round(sample.reader.window / 2 / CELL)  # the windows of scored cells reach this far
    for quarter in itertools.product(range(2), repeat=2):
        scored, held = np.zeros((2, len(sample.coverage)), bool)
        for inner, outer in zip(sample.grids(scored), sample.grids(held), strict=True):
            spans = [(n * i // 2, n * (i + 1) // 2) for n, i in zip(inner.shape, quarter, strict=True)]
            inner[tuple(slice(start, stop) for start, stop in spans)] = True
            outer[tuple(slice(max(start - guard, 0), stop + guard) for start, stop in spans)] = True
        yield _Fold(scored, held)


def fit_sharpening(squared: np.ndarray, coverage: np.ndarray) -> Sharpening:
    """Learn how clipping adds noise: as 1 / area in a random texture, and faster in a periodic one."""
    some, whole = coverage >= 2 * LEAST_COVERAGE, _mostly_whole(coverage)
    (variance, covariance), _ = np.cov(-np.log(coverage[some]), np.log(squared[some]), bias=True)
    exponent = float(np.clip(covariance / (variance + 1e-6), 1, 3))
    levels = as_levels(np.log(squared[whole] * coverage[whole] ** exponent))
    return Sharpening(exponent, ceiling=math.exp(levels.mean() + 2 * levels.std()) - OFFSET / 2)


def summarise(
    sample: SampleWindows, metric: Metric, squared: np.ndarray, sharpening: Sharpening, drift: float
) -> HeldOut:
    """Turn the results of `held_out_distances` into what the laws are fitted to."""
    window, coverage = sample.reader.window, np.where(np.isnan(squared), 0, sample.coverage)
    distances = sharpening.log_distances(squared, coverage)
    sharpened = np.concatenate([sharpening.sharpen(grid, window).ravel() for grid in sample.grids(distances)])
    raw, smooth = as_levels(sharpening.cautious_log_distances(squared, coverage)), as_levels(sharpened)
    examples = sample.each_cell(np.array([piece.example for piece in sample.pieces]))
    if count_examples(sample) == 1:
        examples[:] = 0
    judged, whole, cell_area = ~np.isnan(raw), _mostly_whole(coverage), (CELL / window) ** 2
    owned = [judged & (examples == example) for example in np.unique(examples[judged])]
    peaks = np.array([(raw[own].max(), smooth[own].max(), own.sum() * cell_area) for own in owned])
    noise, windows = float(raw[whole].std()), float(coverage.sum()) * cell_area
    return HeldOut(smooth[whole], noise, _unevenness(sample, metric), windows, peaks, drift)


def _unevenness(sample: SampleWindows, metric: Metric) -> float:
    chosen = some_whole(sample.small_weights, 1000)
    return float(as_levels(np.log(metric.squared_distances([sample.small[:, chosen]]))).std())


def some_whole(weights: np.ndarray, most: int) -> np.ndarray:
    """Return the cells of at most so many windows that are mostly whole, evenly spread."""
    whole = np.flatnonzero(_mostly_whole(weights))
    return whole[views.spread_out(len(whole), most)]


def _mostly_whole(coverage: np.ndarray) -> np.ndarray:
    return coverage >= 0.6 * coverage.max()
