"""Fit one texture at one window size: its metric, and the law of windows that the fit has not seen."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..images.checks import check_integer
from ..images.pixels import Pixels
from ..images.threads import run_parallel, single_blas
from . import scores, views
from .metric import Metric, shrink, whitener
from .null import DRIFT, Null
from .signature import CELL, Signature

SHRINKAGE = 0.2
AREA_AN_IMAGE, MAX_AREA = 2**19, 2**21
"""How many pixels of a sample are used, evenly spread: so many an image, and so many in all."""

MAX_FOLDS = 8
TURN = 14
"""A turn of this many degrees counts as much as the difference between two small windows."""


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


def check_window(window: int) -> int:
    return check_integer("window", window, 5, 255, odd=True)


class Pieces:
    """A sample, cut into pieces and summed into cells. `fit` finishes the job for any window."""

    def __init__(self, signature: Signature, images: list[Pixels], window: int) -> None:
        self.signature, self.window = signature, window
        budget = min(AREA_AN_IMAGE * len(images), MAX_AREA)
        side = max(min(math.isqrt(budget // len(images)), 192), 6 * window)
        found = [(i, piece) for i, image in enumerate(images) for piece in views.pieces(image, side)]
        area = sum(math.prod(piece.shape) for _, piece in found)
        found = [found[i] for i in views.spread_out(len(found), max(len(found) * budget // area, 4))]
        self.owners = [owner for owner, _ in found]
        self._name, self._shapes = images[0].name.partition("[0]")[0], [image.shape for image in images]
        self._planes = [signature.planes(piece) for _, piece in found]
        self._area = sum(int(np.isfinite(planes[0]).sum()) for planes in self._planes)

        def describe(planes: np.ndarray) -> tuple[tuple[int, int], tuple[np.ndarray, ...]]:
            cells = signature.cells(planes)
            return cells.shape, (
                *signature.windows(cells, max(window / 3, 8)),
                *signature.windows(cells, window),
            )

        self.shapes, described = zip(*run_parallel(describe, self._planes), strict=True)
        joined = (np.concatenate(part, axis=-1) for part in zip(*described, strict=True))
        self.small, small_coverage, self.large, self.coverage = joined
        self.weights = np.where(small_coverage >= small_coverage.max() / 2, small_coverage, 0)

    def require(self, side: int, purpose: str) -> None:
        """Refuse a sample with less than the area of a square of this side, or too thin to hold windows."""
        if self._area < side**2 or self.coverage.max() < 0.1:
            size = " x ".join(map(str, self._shapes[0])) if len(self._shapes) == 1 else "in pieces"
            raise ValueError(
                f"{self._name} ({size}, {self._area} valid pixels) is too small or too thin {purpose} "
                f"window={self.window}: give at least {side} x {side} valid pixels, or a smaller window."
            )

    def turning(self) -> np.ndarray:
        """Return how the signature changes when the texture is turned by `TURN`."""
        planes = views.middle(max(self._planes, key=lambda p: np.isfinite(p).sum()), 64)
        turned = [self.signature.mean(views.warp(planes, degrees)) for degrees in (10, -10)]
        whole = all(coverage > 0 for _, coverage in turned)
        return (turned[0][0] - turned[1][0]) * (TURN / 20 if whole else 0)

    def grids(self, flat: np.ndarray) -> list[np.ndarray]:
        """Split a value for every cell into the pieces' grids."""
        ends = np.cumsum([math.prod(shape) for shape in self.shapes])
        return [part.reshape(s) for part, s in zip(np.split(flat, ends[:-1]), self.shapes, strict=True)]


def fit_reference(pieces: Pieces) -> Reference:
    """Fit the metric to the whole sample, and its null to windows held out in turn."""
    pieces.require(max(2 * pieces.window, 24) + 2 * pieces.signature.reach - 2 * CELL, "to calibrate")
    with single_blas:
        spread = _Spread(pieces)
        folds = [fold for fold in _folds(pieces) if spread.held_share(fold[1]) < 0.95]

        def hold_out(fold: tuple[np.ndarray, np.ndarray]) -> tuple[Metric, np.ndarray]:
            metric = spread.metric(fold[1])
            return metric, metric.squared_distances(pieces.large[:, fold[0]])

        nothing = np.zeros(len(pieces.coverage), bool)
        (metric, seen), *fits = run_parallel(hold_out, [(~nothing, nothing), *folds])
    squared = np.full_like(seen, np.nan)
    for (scored, held), (_, unseen) in zip(folds, fits, strict=True):
        # A fit flatters what it has seen as much as it wrongs the rest, both as 1 / area. That gives the
        # distance under a fit to the whole area, which no fold has.
        share = spread.held_share(held)
        squared[scored] = unseen - (unseen - seen[scored]) * share / (2 - share)
    null, held_out = _null(pieces, squared)
    first_cells = np.cumsum([0] + [math.prod(shape) for shape in pieces.shapes])
    several = len(set(pieces.owners)) > 1
    without = {
        owner: fit
        for owner, cell in zip(pieces.owners, first_cells, strict=False)
        for (scored, _), (fit, _) in zip(folds, fits, strict=True)
        if several and scored[cell]
    }
    return Reference(metric, null, held_out, without)


class _Spread:
    """The scatter of a sample's small windows, from which any part can be taken out again.

    A sample holds few whole windows, so small ones give the shape of the metric, and the null its size.
    """

    def __init__(self, pieces: Pieces) -> None:
        self._roots = np.sqrt(pieces.weights)
        self._total = float(pieces.weights.sum())
        self._mean = pieces.large @ pieces.coverage / pieces.coverage.sum()
        centre = pieces.small @ pieces.weights / self._total
        self._rows = np.multiply(pieces.small.T - centre, self._roots[:, None], order="C")
        self._scatter = self._rows.T @ self._rows
        self._scatter[np.diag_indices(len(centre))] *= 1.001  # rounding cannot then leave it indefinite
        turning = pieces.turning()
        self._turning, self._slack = np.outer(turning, turning), pieces.signature.slack()

    def held_share(self, held: np.ndarray) -> float:
        return float((self._roots[held] ** 2).sum()) / self._total

    def metric(self, held: np.ndarray) -> Metric:
        rows, kept = self._rows[held], self._total * (1 - self.held_share(held))
        moved = -(self._roots[held] @ rows) / kept
        rows = np.vstack([rows, moved * math.sqrt(kept)])
        covariance = self._scatter - rows.T @ rows
        covariance /= kept
        covariance = shrink(covariance, SHRINKAGE, self._slack)
        covariance += self._turning
        return Metric(self._mean + moved, whitener(covariance))


def _folds(pieces: Pieces) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield which cells to score, and which to hold out for that: whole images, pieces, or else squares."""
    owners = np.unique(pieces.owners, return_inverse=True)[1]
    if owners.max() > 0 or len(owners) >= 4:
        units = owners if owners.max() > 0 else np.arange(len(owners))
        fold = np.repeat(units % MAX_FOLDS, [math.prod(shape) for shape in pieces.shapes])
        yield from ((fold == k, fold == k) for k in np.unique(fold))
        return
    guard, count = (
        round(pieces.window / 2 / CELL),
        3 if pieces.weights.sum() > 10 * (pieces.window / CELL) ** 2 else 4,
    )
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

    raw_mean, raw_variance = moments(np.log(squared[used] * weights))
    ceiling = math.exp(raw_mean + 2 * math.sqrt(raw_variance))
    grids = zip(pieces.grids(squared), pieces.grids(coverage), strict=True)
    sharp = np.concatenate([scores.sharpened(*grid, ceiling, pieces.window).ravel() for grid in grids])[used]
    centre, variance = moments(sharp)
    # Sharpened scores are so correlated that a small sample understates their spread. Half the raw spread
    # is a second estimate of it, which fades as the sample grows.
    windows = float(coverage.sum()) * (CELL / pieces.window) ** 2
    variance += (raw_variance / 4 - variance) * 12 / (12 + windows)
    examples = len(set(pieces.owners))
    width = max(math.sqrt(variance * (1 + 1.5 / max(windows, 1))), 0.05)
    return Null(centre, width, ceiling, DRIFT / examples**0.25), (sharp - centre) / width
