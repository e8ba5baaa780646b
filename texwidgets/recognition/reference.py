"""Fit one texture at one window size: its metric, and the law of windows that the fit has not seen."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..compute.threads import run_parallel, single_blas
from . import scores
from .metric import Metric
from .null import DRIFT, Null
from .samples import Pieces, Spread
from .signature import CELL

MAX_FOLDS = 8
LEAST_CENTRE = 2.2
"""No random texture's windows come nearer, in log squared distance; a regular one gets no narrower a test."""


@dataclass(frozen=True)
class Reference:
    """A fitted texture.

    Attributes
    ----------
    held_out
        The scores of the sample's windows, each by a fit that left it out.
    without
        For each image that was held out whole, by its place in the sample, the fit without it.
    """

    metric: Metric
    null: Null
    held_out: np.ndarray
    without: dict[int, Metric]


def fit_reference(spread: Spread) -> Reference:
    """Fit the metric to the whole sample, and its null to windows held out in turn."""
    pieces = spread.pieces
    with single_blas:
        mean = pieces.large @ pieces.coverage / pieces.coverage.sum()
        folds = [fold for fold in _folds(pieces) if spread.share(fold[1]) < 0.95]

        def hold_out(fold: tuple[np.ndarray, np.ndarray]) -> tuple[Metric, np.ndarray]:
            metric = spread.metric_without(mean, fold[1])
            return metric, metric.squared_distances([pieces.large[:, fold[0]]])

        nothing = np.zeros(len(pieces.coverage), bool)
        (metric, seen), *fits = run_parallel(hold_out, [(~nothing, nothing), *folds])
    squared = np.full_like(seen, np.nan)
    for (scored, held), (_, unseen) in zip(folds, fits, strict=True):
        # A fit flatters what it has seen as much as it wrongs the rest, both as 1 / area. That gives the
        # distance under a fit to the whole area, which no fold has.
        share = spread.share(held)
        squared[scored] = unseen - (unseen - seen[scored]) * share / (2 - share)
    null, held_out = _null(pieces, squared)
    first_cells = np.cumsum([0] + [math.prod(shape) for shape in pieces.shapes])
    without = {
        owner: fit
        for owner, cell in zip(pieces.owners, first_cells, strict=False)
        for (scored, _), (fit, _) in zip(folds, fits, strict=True)
        if pieces.examples > 1 and scored[cell]
    }
    return Reference(metric, null, held_out, without)


def _folds(pieces: Pieces) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield which cells to score, and which to hold out for that: whole images, pieces, or else squares."""
    owners = np.unique(pieces.owners, return_inverse=True)[1]
    if pieces.examples > 1 or np.bincount(owners).max() >= 4:
        units = owners if pieces.examples > 1 else np.arange(len(owners))
        fold = np.repeat(units % MAX_FOLDS, [math.prod(shape) for shape in pieces.shapes])
        yield from ((fold == k, fold == k) for k in np.unique(fold))
        return
    guard = round(pieces.window / 2 / CELL)  # the windows of scored cells reach this far
    count = 3 if pieces.weights.sum() > 10 * (pieces.window / CELL) ** 2 else 4  # a small sample spares less
    for place in itertools.product(range(count), repeat=2):
        scored, held = np.zeros((2, len(pieces.coverage)), bool)
        for inner, outer in zip(pieces.grids(scored), pieces.grids(held), strict=True):
            spans = [(n * i // count, n * (i + 1) // count) for n, i in zip(inner.shape, place, strict=True)]
            inner[tuple(slice(a, b) for a, b in spans)] = True
            outer[tuple(slice(max(a - guard, 0), b + guard) for a, b in spans)] = True
        yield scored, held


def _null(pieces: Pieces, squared: np.ndarray) -> tuple[Null, np.ndarray]:
    """Fit the null to held-out squared distances, and return it with their scores."""
    coverage = np.where(np.isnan(squared), 0, pieces.coverage)
    if coverage.max() < 0.1:
        raise ValueError(
            f"The sample has too few whole neighbourhoods to calibrate window={pieces.window}: give a larger "
            "one with fewer invalid pixels, or lower the order."
        )
    used = coverage >= 0.6 * coverage.max()
    weights = coverage[used]

    def moments(values: np.ndarray) -> tuple[float, float]:
        mean = np.average(values, weights=weights)
        return float(mean), float(np.average((values - mean) ** 2, weights=weights))

    # Noise falls as 1 / area in a random texture, and faster in a periodic one.
    some = coverage >= 2 * scores.LEAST_COVERAGE
    (variation, slope), _ = np.cov(-np.log(coverage[some]), np.log(squared[some]), bias=True)
    exponent = float(np.clip(slope / (variation + 1e-6), 1, 3))
    raw_mean, raw_variance = moments(np.log(squared[used] * weights**exponent))
    clipping = scores.Clipping(exponent, math.exp(max(raw_mean, LEAST_CENTRE) + 2 * math.sqrt(raw_variance)))
    grids = zip(pieces.grids(squared), pieces.grids(coverage), strict=True)
    sharp = np.concatenate([scores.sharpened(*grid, clipping, pieces.window).ravel() for grid in grids])[used]
    centre, variance = moments(sharp)
    # Sharpened scores are so correlated that a small sample understates their spread. Half the raw spread
    # is a second estimate of it, which fades as the sample grows.
    windows = float(coverage.sum()) * (CELL / pieces.window) ** 2
    variance += (raw_variance / 4 - variance) * 12 / (12 + windows)
    centre = max(centre, LEAST_CENTRE)
    width = max(math.sqrt(variance * (1 + 1.5 / max(windows, 1))), 0.05)
    return Null(centre, width, DRIFT / pieces.examples**0.25, *clipping), (sharp - centre) / width
