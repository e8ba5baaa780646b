"""A sample as windows: their features, and how those scatter."""

import math

import numpy as np

from ..checks import check_integer
from ..compute.threads import run_parallel, single_blas
from ..images.pixels import Pixels
from . import views
from .metric import Metric, shrink, whitener
from .signature import Signature

SHRINKAGE = 0.2
FLOOR = 0.016
"""The least variance of a feature, times the window's area. An exactly regular texture shows none, yet
shifts move its features."""

AREA_AN_IMAGE, MAX_AREA = 2**19, 2**21
"""How many pixels of a sample are used, evenly spread: so many an image, and so many in all."""

HOT = 12
"""A pixel so many standard deviations from the mean is hot."""

TURN = 14
"""A turn of this many degrees counts as much as the difference between two small windows."""


def small_window(window: int) -> float:
    """Return the side of the windows that give a metric its shape: a sample holds too few whole ones."""
    return max(window / 3, 8)


def check_window(window: int) -> int:
    return check_integer("window", window, 5, 255, odd=True)


def _without_hot_pixels(planes: np.ndarray) -> np.ndarray:
    """Make a sample's lone, extreme pixels invalid: one would widen its law until anything passed."""
    hot = np.abs(planes[0]) > HOT
    if 0 < hot.mean() < 1e-3 and np.nanstd(planes[0][~hot]) > 0.1:  # not if they are all that it shows
        planes[:, hot] = np.nan
    return planes


class Pieces:
    """The features of the `small` and the `large` window around every cell of a sample, piece after piece.

    `weights` and `coverage` say how whole each of those is, and `owners` which image each piece is from.
    `examples` counts the images that can be held out whole: 1 if a single one is nearly all of the sample.
    """

    def __init__(
        self, signature: Signature, images: list[Pixels], window: int, *, calibrate: bool = True
    ) -> None:
        self.signature, self.window = signature, window
        budget = min(AREA_AN_IMAGE * len(images), MAX_AREA)
        side = max(min(math.isqrt(budget // len(images)), 192), 4 * window)
        found = [(i, piece) for i, image in enumerate(images) for piece in views.pieces(image, side)]
        area = sum(math.prod(piece.shape) for _, piece in found)
        found = [found[i] for i in views.spread_out(len(found), max(len(found) * budget // area, 4))]
        self.owners = [owner for owner, _ in found]
        self._name, self._shapes = images[0].name.partition("[0]")[0], [image.shape for image in images]
        self._planes = [_without_hot_pixels(signature.planes(piece)) for _, piece in found]
        self._area = sum(int(np.isfinite(planes[0]).sum()) for planes in self._planes)

        def describe(planes: np.ndarray) -> tuple[tuple[int, int], tuple[np.ndarray, ...]]:
            cells = signature.cells(planes)
            small, small_coverage = signature.windows(cells.copy(), small_window(window))
            large, coverage = signature.windows(cells, window)
            return cells.shape, (np.concatenate(small), small_coverage, np.concatenate(large), coverage)

        self.shapes, described = zip(*run_parallel(describe, self._planes), strict=True)
        joined = (np.concatenate(part, axis=-1) for part in zip(*described, strict=True))
        self.small, small_coverage, self.large, self.coverage = joined
        self.weights = np.where(small_coverage >= small_coverage.max() / 2, small_coverage, 0)
        self._require(calibrate)
        areas = np.bincount(self.owners, [grid.sum() for grid in self.grids(self.weights)])
        self.examples = int(np.count_nonzero(areas)) if areas.max() < 0.9 * areas.sum() else 1

    def _require(self, calibrate: bool) -> None:
        """Refuse a sample with less area than the square that it needs, or too thin for windows."""
        side = max(2 * self.window, 24) if calibrate else max(self.window, 16)
        side += 2 * (self.signature.reach - 4)  # a high order loses more at the edges
        purpose = "to calibrate" if calibrate else "for"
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


class Spread:
    """The scatter of a sample's small windows about their `centre`, from which any part can be taken out."""

    def __init__(self, pieces: Pieces) -> None:
        self.pieces = pieces
        self._roots, self._total = np.sqrt(pieces.weights), float(pieces.weights.sum())
        self.centre = pieces.small @ pieces.weights / self._total
        self._rows = np.multiply(pieces.small.T - self.centre, self._roots[:, None], order="C")
        with single_blas:
            self._scatter = self._rows.T @ self._rows
        self._scatter[np.diag_indices(len(self.centre))] *= 1.001  # rounding cannot then leave it indefinite
        turning = pieces.turning()
        self._turning, self._slack = np.outer(turning, turning), pieces.signature.slack()

    def covariance(self) -> np.ndarray:
        return self._scatter / self._total

    def share(self, held: np.ndarray) -> float:
        """Return the part of the sample that the `held` cells make up."""
        return float((self._roots[held] ** 2).sum()) / self._total

    def metric(self, mean: np.ndarray, covariance: np.ndarray) -> Metric:
        """Return the metric of a covariance, which is overwritten, with room for light and direction."""
        covariance = shrink(covariance, SHRINKAGE, FLOOR / small_window(self.pieces.window) ** 2, self._slack)
        covariance += self._turning
        return Metric(mean, whitener(covariance))

    def metric_without(self, mean: np.ndarray, held: np.ndarray) -> Metric:
        """Return the metric that the sample would have without the `held` cells, given its whole `mean`."""
        rows, kept = self._rows[held], self._total * (1 - self.share(held))
        moved = -(self._roots[held] @ rows) / kept
        rows = np.vstack([rows, moved * math.sqrt(kept)])
        covariance = self._scatter - rows.T @ rows
        covariance /= kept
        return self.metric(mean + moved, covariance)
