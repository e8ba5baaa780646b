"""None of these: the p-value of "this window shows one of the classes".

Each class has a metric, whitened by the scatter of its own small windows. Its law is Student's t for the log
squared distance of painted windows, each judged by a metric fitted without the paint near it.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import xarray as xr

from ...compute.threads import contiguous, run_parallel, single_blas
from ...stored import stored_array
from ..metric import Metric, whitener
from .features import Plane
from .head import Points
from .pyramid import blur, enlarge, means

STEP = 8
"""The grid on which windows, of about 20 pixels, are judged."""

KINDS = ("landmarks", "statistics")

N = dict(
    shrink=0.3,
    floor=3e-4,
    slack=2.0,
    guard=10,
    drift=0.2,
    least=0.15,
    freedom=8,
    blurs=1,
    open=1,
    least_c=-2.5,
)
FOLDS = 4


@dataclass(frozen=True, eq=False)
class Novelty:
    """For each class: a mean, a whitener, and the centre and width of its log squared distances."""

    means: np.ndarray
    whiteners: np.ndarray
    laws: np.ndarray

    @classmethod
    def fit(cls, painted: Points, layout: list[tuple[str, int]], count: int) -> Self:
        small, large = (
            [i for i, (kind, at) in enumerate(layout) if kind in KINDS and at == step]
            for step in (STEP // 2, STEP)
        )
        slack = np.array([1 if layout[i][0] == "landmarks" else N["slack"] for i in small], np.float32)
        trust = painted.trust[small[0]]

        def fit_class(index: int) -> tuple[np.ndarray, np.ndarray, tuple[float, float]]:
            own = painted.classes == index
            own &= trust >= trust[own].max() / 2
            values = painted.values[:, own]
            return _fit_class(values[small], values[large], painted.places[:, own], slack)

        with single_blas:
            centres, whiteners, laws = zip(*run_parallel(fit_class, range(count)), strict=True)
        return cls(np.array(centres), np.array(whiteners), np.array(laws))

    def log_distances(self, plane: Plane) -> np.ndarray:
        """Return (class, y, x) on the grid, times each window's weight; and then that weight."""
        blocks = [block for block in plane.blocks if block.kind in KINDS and block.step == STEP]
        rows = [block.values.reshape(len(block.values), -1) for block in blocks]
        metrics = (Metric(mean, matrix) for mean, matrix in zip(self.means, self.whiteners, strict=True))
        distances = np.log([metric.squared_distances(rows) / self.means.shape[1] for metric in metrics])
        weight = blocks[0].trust
        return np.concatenate([distances.reshape(-1, *weight.shape) * weight, weight[None]])

    def p_values(self, sums: np.ndarray, window: int) -> np.ndarray:
        """Return each pixel's p-value from `log_distances`; NaN where no window is near."""
        from scipy import ndimage
        from scipy.special import stdtr

        for _ in range(N["blurs"]):
            sums = blur(sums)
        centres, widths = self.laws.T[:, :, None, None]
        best = np.where(sums[-1] > 0, ((means(sums) - centres) / widths).min(axis=0), np.inf)
        # Where two known textures meet, a thin ridge of windows fits neither.
        ridge = 2 * _ridge(window) + 1
        best = (
            ndimage.grey_opening(best, size=ridge, mode="constant", cval=np.inf)
            if 0
            else _opened(best, ridge)
        )
        known = sums[-1] > 0
        log_p = np.log(np.maximum(stdtr(N["freedom"], -np.where(known, best, 0)), 1e-30))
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
    def from_dataset(cls, dataset: xr.Dataset, layout: list[tuple[str, int]]) -> Self:
        size = sum(kind in KINDS and step == STEP for kind, step in layout)
        return cls(
            stored_array(dataset, "class_means", {"sample": None, "statistic": size}),
            stored_array(dataset, "class_whiteners", {"sample": None, "white": size, "statistic": size}),
            stored_array(dataset, "class_laws", {"sample": None, "centre_and_width": 2}, float),
        )


def halo(window: int) -> int:
    """Return how far `p_values` looks."""
    return STEP * (N["blurs"] + 2 * _ridge(window))


def _ridge(window: int) -> int:
    return max(round(window / 3 / STEP), 1) * N["open"]


def _opened(grid: np.ndarray, side: int) -> np.ndarray:
    from scipy import ndimage

    least = ndimage.minimum_filter(grid, side, mode="constant", cval=np.inf)
    return ndimage.maximum_filter(
        np.where(np.isinf(grid), -np.inf, least), side, mode="constant", cval=-np.inf
    )


def _metric(small: np.ndarray, large: np.ndarray, slack: np.ndarray) -> Metric:
    mean = large.mean(axis=1)
    apart = small - mean[:, None]
    covariance = apart @ apart.T / apart.shape[1]
    variances = (covariance.diagonal() + N["floor"]) * slack
    covariance *= 1 - N["shrink"]
    np.fill_diagonal(covariance, variances)
    return Metric(mean, whitener(covariance))


def _fit_class(
    small: np.ndarray, large: np.ndarray, places: np.ndarray, slack: np.ndarray
) -> tuple[np.ndarray, np.ndarray, tuple[float, float]]:
    held_out = []
    for fold in _folds(places, FOLDS):
        rest = _far_from(places, fold)
        if rest.any():
            metric = _metric(small[:, rest], large[:, rest], slack)
            held_out.append(np.log(metric.squared_distances([large[:, fold]]) / len(large)))
    metric = _metric(small, large, slack)
    if not held_out:
        return *metric, (2.0, 1.0)
    distances = np.concatenate(held_out)
    return *metric, (
        max(distances.mean(), N["least_c"]) + N["drift"],
        math.hypot(distances.std(), N["least"]),
    )


def _folds(places: np.ndarray, count: int) -> list[np.ndarray]:
    """Split points into compact groups: by image if they lie in several, else across their longest side."""
    groups = [np.arange(places.shape[1])]
    while len(groups) < min(count, places.shape[1]):
        largest = groups.pop(int(np.argmax([len(group) for group in groups])))
        extents = np.ptp(places[:, largest], axis=1)
        axis = 0 if extents[0] else int(extents.argmax())
        groups += np.array_split(largest[np.argsort(places[axis, largest], kind="stable")], 2)
    return groups


def _far_from(places: np.ndarray, fold: np.ndarray) -> np.ndarray:
    """Tell which points' windows share little with those of a fold."""
    gaps = np.abs(places[:, :, None] - places[:, None, fold])
    return ((gaps[0] > 0) | (gaps[1:].max(axis=0) > N["guard"])).all(axis=1)
