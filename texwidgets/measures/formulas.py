"""The 25 co-occurrence features of the Image Biomarker Standardisation Initiative (IBSI).

A matrix p(i, j) is symmetric and sums to 1, and its levels count from 1. So every feature follows from a few
statistics of the *gap* |i - j|, the *sum* i + j and the entries. `Matrices` asks for those, and has each
formula once, whether the matrices were counted outright or by a moving window.
"""

import difflib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from ..checks import refuse

GapWeight = Callable[[np.ndarray, Any], np.ndarray]
"""Takes the gaps |i - j| and the number of levels."""

Distribution = Literal["joint", "level", "gap", "sum"]

GAP_WEIGHTS: dict[str, GapWeight] = {
    "dissimilarity": lambda gap, levels: gap,
    "contrast": lambda gap, levels: gap**2,
    "inv_diff": lambda gap, levels: 1 / (1 + gap),
    "inv_diff_norm": lambda gap, levels: 1 / (1 + gap / levels),
    "inv_diff_mom": lambda gap, levels: 1 / (1 + gap**2),
    "inv_diff_mom_norm": lambda gap, levels: 1 / (1 + (gap / levels) ** 2),
    "inv_var": lambda gap, levels: (gap > 0) / np.maximum(gap, 1) ** 2,
}
"""The features that are the mean of a function of the gap."""


class Matrices(ABC):
    """Many co-occurrence matrices. Each statistic is an array with a value for each, worked out on demand."""

    def __init__(self) -> None:
        self._known: dict[Any, np.ndarray] = {}

    @abstractmethod
    def _mean_over_gaps(self, weight: GapWeight) -> np.ndarray: ...

    @abstractmethod
    def _entropy(self, of: Distribution) -> np.ndarray: ...

    @abstractmethod
    def sum_moment(self, order: int) -> np.ndarray:
        """Return a central moment of i + j, of order 2 to 4."""

    @abstractmethod
    def sum_mean(self) -> np.ndarray:
        """Return the mean of i + j."""

    @abstractmethod
    def energy(self) -> np.ndarray:
        """Return the sum of the squared entries."""

    @abstractmethod
    def largest(self) -> np.ndarray:
        """Return the largest entry."""

    def gap_mean(self, feature: str) -> np.ndarray:
        """Return one of the features of `GAP_WEIGHTS`."""
        if feature not in self._known:
            self._known[feature] = self._mean_over_gaps(GAP_WEIGHTS[feature])
        return self._known[feature]

    def entropy(self, of: Distribution) -> np.ndarray:
        """Return the entropy in bits of the entries, of one level, of the gap or of the sum."""
        if of not in self._known:
            self._known[of] = self._entropy(of)
        return self._known[of]

    @cached_property
    def sum_variance(self) -> np.ndarray:
        return self.sum_moment(2)

    @cached_property
    def variance(self) -> np.ndarray:
        """Var(i + j) + Var(i - j) is four times the variance of a level."""
        return (self.sum_variance + self.gap_mean("contrast")) / 4

    @cached_property
    def covariance(self) -> np.ndarray:
        return (self.sum_variance - self.gap_mean("contrast")) / 4

    @cached_property
    def information(self) -> np.ndarray:
        """The mutual information of i and j."""
        return np.maximum(2 * self.entropy("level") - self.entropy("joint"), 0)

    def gap_variance(self) -> np.ndarray:
        return np.maximum(self.gap_mean("contrast") - self.gap_mean("dissimilarity") ** 2, 0)

    def ratio(self, above: np.ndarray, below: np.ndarray, *, flat: float) -> np.ndarray:
        """Divide, but give `flat` for a matrix that holds a single level."""
        with np.errstate(divide="ignore", invalid="ignore"):
            quotient = above / below
        quotient[self.variance <= 0] = flat
        return quotient


@dataclass(frozen=True)
class Feature:
    """A feature's usual name, and its formula."""

    title: str
    of: Callable[[Matrices], np.ndarray]


FEATURES = {
    "joint_max": Feature("maximum probability", lambda m: m.largest()),
    "joint_avg": Feature("mean", lambda m: m.sum_mean() / 2),
    "joint_var": Feature("variance", lambda m: m.variance),
    "joint_entr": Feature("entropy", lambda m: m.entropy("joint")),
    "diff_avg": Feature("difference average", lambda m: m.gap_mean("dissimilarity")),
    "diff_var": Feature("difference variance", lambda m: m.gap_variance()),
    "diff_entr": Feature("difference entropy", lambda m: m.entropy("gap")),
    "sum_avg": Feature("sum average", lambda m: m.sum_mean()),
    "sum_var": Feature("sum variance", lambda m: m.sum_variance),
    "sum_entr": Feature("sum entropy", lambda m: m.entropy("sum")),
    "energy": Feature("angular second moment", lambda m: m.energy()),
    "contrast": Feature("contrast", lambda m: m.gap_mean("contrast")),
    "dissimilarity": Feature("dissimilarity", lambda m: m.gap_mean("dissimilarity")),
    "inv_diff": Feature("inverse difference", lambda m: m.gap_mean("inv_diff")),
    "inv_diff_norm": Feature("normalised inverse difference", lambda m: m.gap_mean("inv_diff_norm")),
    "inv_diff_mom": Feature("homogeneity", lambda m: m.gap_mean("inv_diff_mom")),
    "inv_diff_mom_norm": Feature("normalised homogeneity", lambda m: m.gap_mean("inv_diff_mom_norm")),
    "inv_var": Feature("inverse variance", lambda m: m.gap_mean("inv_var")),
    "corr": Feature("correlation", lambda m: m.ratio(m.covariance, m.variance, flat=1)),
    "auto_corr": Feature("autocorrelation", lambda m: m.covariance + (m.sum_mean() / 2) ** 2),
    "clust_tend": Feature("cluster tendency", lambda m: m.sum_variance),
    "clust_shade": Feature("cluster shade", lambda m: m.sum_moment(3)),
    "clust_prom": Feature("cluster prominence", lambda m: m.sum_moment(4)),
    "info_corr1": Feature(
        "information correlation 1", lambda m: m.ratio(-m.information, m.entropy("level"), flat=0)
    ),
    "info_corr2": Feature("information correlation 2", lambda m: np.sqrt(-np.expm1(-2 * m.information))),
}
"""By IBSI's tags without their "cm_", in IBSI's order."""

REMOTE_SENSING = (
    "joint_avg",
    "joint_var",
    "inv_diff_mom",
    "contrast",
    "dissimilarity",
    "joint_entr",
    "energy",
    "corr",
)
"""Mean, variance, homogeneity, contrast, dissimilarity, entropy, second moment and correlation."""


def check_features(features: Any, default: Iterable[str]) -> tuple[str, ...]:
    """Return the features that a name, several names, "all" or None stand for."""
    if features is None:
        return tuple(default)
    if isinstance(features, str):
        features = FEATURES if features == "all" else [features]
    names = tuple(map(str, np.ravel(list(features)))) if isinstance(features, Iterable) else ()
    if not names or len(set(names)) < len(names):
        raise refuse("features", features, "give names, each once, such as ['contrast', 'corr'], or 'all'")
    for name in names:
        if name not in FEATURES:
            tags = {feature.title: tag for tag, feature in FEATURES.items()} | {"asm": "energy"}
            close = difflib.get_close_matches(name.lower(), tags, 1)
            hint = f"{close[0]} is {tags[close[0]]!r}; " if close else ""
            raise refuse("features", name, f"{hint}choose from {', '.join(FEATURES)}")
    return names
