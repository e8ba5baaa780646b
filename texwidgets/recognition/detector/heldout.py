"""Measure a sample's windows by fits that have not seen them."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...compute.threads import run_parallel, single_blas
from ..metric import Metric
from ..signature import CELL
from .sample import SampleWindows, Scatter

FOLDS = 4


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
