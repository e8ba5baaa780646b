"""None of these: the p-value of "this window shows one of the classes".

Each class has a metric, whitened by the scatter of its own small windows. Its law is Student's t for the log
squared distance of painted windows, each judged by a metric that was fitted without the paint near it.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import xarray as xr

from ...compute.threads import contiguous, run_parallel, single_blas
from ...stored import stored_array
from ..metric import Metric, whitener
from .features import Layout, Plane
from .folds import compact_folds, far_from
from .head import Points
from .pyramid import enlarge, means

SMALL_STEP, STEP = 4, 8
"""The grids of the small windows, which shape a metric, and of those judged, which are 20 pixels wide."""

# The constants below were tuned on Brodatz mosaics and on smoothed noise, for power at a true level.
SLACK = {"landmarks": 1, "statistics": 2, "energy": 2, "greys": 8}
"""The kinds of feature that are judged, and how many times their variance in the paint is allowed."""

SHRINKAGE, FLOOR = 0.2, 3e-4
"""How much correlations are weakened, since few windows stand behind them; and the least variance."""

POOLED = 0.1
"""The part of a class's scatter that is the mean of all the classes'."""

GUARD = 10
"""With each part of the paint, what lies within so many pixels is held out too: half a window."""

LEAST_CENTRE, LEAST_WIDTH = -2.5, 0.2
"""Bounds on a law. A regular texture is very like itself in one place, but less so elsewhere."""

SMOOTHING = 0.7
"""What is left of single windows' spread once each has given way to the best one near it."""

DRIFT, PLACE = 0.5, 64
"""Paint in one place, a square of this side, cannot show how a texture varies between places. So this is
added to its law's centre, divided by the number of places."""

DAB = (-0.3, 0.35)
"""The law for a class whose paint is all within one window, so that none can be held out."""

FEW, LAW_OF_FEW = 16, (2.0, 1.0)
"""Fewer points than one cell's show no scatter at all, and get a law that rejects next to nothing."""

FREEDOM = 14
"""The degrees of freedom: about the number of separate windows in a few strokes."""

NEAR = np.array([[0, 1, 0], [1, 1, 1], [0, 1, 0]], bool)
"""The windows that may speak for a cell. One on a border fits no class, but its neighbour does."""


@dataclass(frozen=True, eq=False)
class Novelty:
    """For each class: a mean, a whitener, and the centre and the width of its log squared distances."""

    means: np.ndarray
    whiteners: np.ndarray
    laws: np.ndarray

    @classmethod
    def fit(cls, painted: Points, layout: Layout, count: int) -> Self:
        """Fit each class to its painted points."""
        small_rows, large_rows = _rows(layout, SMALL_STEP), _rows(layout, STEP)
        slack = np.array([SLACK[layout[row][0]] for row in small_rows], np.float32)
        trust = painted.trust[small_rows].min(axis=0)
        classes = []
        for index in range(count):
            own = painted.classes == index
            own &= trust >= trust[own].max() / 2
            values = painted.values[:, own]
            classes.append(_Windows(values[small_rows], values[large_rows], painted.places[:, own]))
        with single_blas:
            pooled = np.mean([windows.scatter() for windows in classes], axis=0)
            metrics = run_parallel(lambda windows: windows.metric(pooled, slack), classes)
            laws = np.array(run_parallel(lambda windows: windows.law(pooled, slack), classes))
        return cls(np.array([m.mean for m in metrics]), np.array([m.whitener for m in metrics]), laws)

    def log_distances(self, plane: Plane) -> np.ndarray:
        """Return (class, y, x) on the grid, each times its window's trust; and then that trust."""
        blocks = [block for block in plane.blocks if block.step == STEP]
        first = sum(len(block.values) for block in plane.blocks if block.step < STEP)
        rows = np.concatenate([block.values for block in blocks])[_rows(plane.layout(), STEP) - first]
        metrics = map(Metric, self.means, self.whiteners)
        distances = np.array([_log_distances(metric, rows.reshape(len(rows), -1)) for metric in metrics])
        trust = next(block.trust for block in blocks if block.trust is not None)
        return np.concatenate([distances.reshape(-1, *trust.shape) * trust, trust[None]])

    def p_values(self, sums: np.ndarray, window: int) -> np.ndarray:
        """Return each pixel's p-value, given `log_distances`; NaN where no window is near."""
        from scipy.ndimage import maximum_filter, minimum_filter
        from scipy.special import stdtr

        known = sums[-1] > 0
        centres, widths = self.laws.T[:, :, None, None]
        t = np.where(known, ((means(sums) - centres) / widths).min(axis=0), np.inf)
        t = np.where(known, minimum_filter(t, footprint=NEAR, mode="constant", cval=np.inf), np.inf)
        # An opening removes what is left of the ridges where two known textures meet.
        side = 2 * _ridge(window) + 1
        t = np.where(known, minimum_filter(t, side, mode="constant", cval=np.inf), -np.inf)
        t = maximum_filter(t, side, mode="constant", cval=-np.inf)
        log_p = np.log(stdtr(FREEDOM, -np.where(known, t, 0)))
        fine = enlarge(contiguous([log_p * known, known], np.float32), STEP)
        return np.where(fine[1] > 0, np.exp(means(fine)[0]), np.nan)

    def to_dataset(self) -> xr.Dataset:
        return xr.Dataset(
            {
                "class_means": (("sample", "statistic"), self.means),
                "class_whiteners": (("sample", "white", "statistic"), self.whiteners),
                "class_laws": (("sample", "centre_and_width"), self.laws),
            }
        )

    @classmethod
    def from_dataset(cls, dataset: xr.Dataset, layout: Layout) -> Self:
        size = len(_rows(layout, STEP))
        return cls(
            stored_array(dataset, "class_means", {"sample": None, "statistic": size}),
            stored_array(dataset, "class_whiteners", {"sample": None, "white": size, "statistic": size}),
            stored_array(dataset, "class_laws", {"sample": None, "centre_and_width": 2}, float),
        )


def halo(window: int) -> int:
    """Return how far `p_values` looks, beyond its interpolation."""
    return STEP * (1 + 2 * _ridge(window))


@dataclass(frozen=True, eq=False)
class _Windows:
    """The features of the small and of the large window at each of a class's painted points."""

    small: np.ndarray
    large: np.ndarray
    places: np.ndarray

    def scatter(self) -> np.ndarray:
        apart = self.small - self.large.mean(axis=1, keepdims=True)
        return apart @ apart.T / apart.shape[1]

    def metric(self, pooled: np.ndarray, slack: np.ndarray) -> Metric:
        covariance = (1 - POOLED) * self.scatter() + POOLED * pooled
        variances = (covariance.diagonal() + FLOOR) * slack
        covariance *= 1 - SHRINKAGE
        np.fill_diagonal(covariance, variances)
        return Metric(self.large.mean(axis=1), whitener(covariance))

    def law(self, pooled: np.ndarray, slack: np.ndarray) -> tuple[float, float]:
        """Return the centre and the width of held-out log squared distances."""
        if self.places.shape[1] < FEW:
            return LAW_OF_FEW
        held_out = []
        for fold in compact_folds(self.places):
            rest = far_from(self.places, fold, GUARD)
            if rest.any():
                others = _Windows(self.small[:, rest], self.large[:, rest], self.places[:, rest])
                held_out.append(_log_distances(others.metric(pooled, slack), self.large[:, fold]))
        if not held_out:
            return DAB
        distances = np.concatenate(held_out)
        from_corner = self.places[1:] - self.places[1:].min(axis=1, keepdims=True)
        places = np.unique(np.vstack([self.places[0], from_corner // PLACE]), axis=1).shape[1]
        return max(distances.mean(), LEAST_CENTRE) + DRIFT / places, math.hypot(
            SMOOTHING * distances.std(), LEAST_WIDTH
        )


def _rows(layout: Layout, step: int) -> np.ndarray:
    """Return where, among the features of one grid, those are that the small windows have too."""
    rows: list[int] = []
    for kind in SLACK:
        start = layout.index((kind, step))
        rows += range(start, start + layout.count((kind, SMALL_STEP)))
    return np.array(rows)


def _log_distances(metric: Metric, values: np.ndarray) -> np.ndarray:
    return np.log(metric.squared_distances([values]) / len(values))


def _ridge(window: int) -> int:
    """Return the half-width, in cells, of the band in which every window holds two textures."""
    return max(round(window / 3 / STEP), 1)
