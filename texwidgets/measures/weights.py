"""Each feature as a weighted sum over its matrix, ``sum(p * weight)``. This is how features are taught."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .formulas import GAP_WEIGHTS


class Cells:
    """A symmetric matrix `p` that sums to 1, and what its cells' weights are made of."""

    def __init__(self, p: np.ndarray) -> None:
        self.p = p
        levels = np.arange(1, len(p) + 1)
        self.i, self.j = np.meshgrid(levels, levels, indexing="ij")
        self.gap, self.sum = np.abs(self.i - self.j), self.i + self.j
        self.mean = self.expect(self.i)

    def expect(self, values: np.ndarray) -> float:
        return float(np.nansum(self.p * values))

    def surprise(self, keys: np.ndarray) -> np.ndarray:
        """Return -log2 of the share of the pairs that have each cell's key; NaN where none has."""
        shares = np.bincount(keys.ravel(), self.p.ravel())[keys]
        return 0 - np.log2(np.where(shares > 0, shares, np.nan))

    def joint_surprise(self) -> np.ndarray:
        return self.surprise(self.i * len(self.p) + self.j)

    def information(self) -> np.ndarray:
        return self.surprise(self.i) + self.surprise(self.j) - self.joint_surprise()

    def scaled(self, values: np.ndarray, by: float, *, flat: float) -> np.ndarray:
        """Divide, but give `flat` where the divisor is 0 but for rounding, as for a single level."""
        return values / by if by > 1e-12 else np.full(values.shape, float(flat))


class Weight(NamedTuple):
    """A cell's weight in symbols, and in numbers."""

    formula: str
    of: Callable[[Cells], np.ndarray]


def _by_gap(formula: str, name: str) -> Weight:
    return Weight(formula, lambda c: GAP_WEIGHTS[name](c.gap, len(c.p)))


def _largest(c: Cells) -> np.ndarray:
    return (c.p == c.p.max()) / np.sum(c.p == c.p.max())


def _correlation(c: Cells) -> np.ndarray:
    return c.scaled((c.i - c.mean) * (c.j - c.mean), c.expect((c.i - c.mean) ** 2), flat=1)


def _information_2(c: Cells) -> np.ndarray:
    """This feature is a curved function of the mutual information, so that one's weights are rescaled."""
    total = max(c.expect(c.information()), 0)
    return c.scaled(c.information() * np.sqrt(-np.expm1(-2 * total)), total, flat=0)


WEIGHTS = {
    "joint_max": Weight("1, shared by the top cells", _largest),
    "joint_avg": Weight("i", lambda c: c.i),
    "joint_var": Weight("(i - mean)²", lambda c: (c.i - c.mean) ** 2),
    "joint_entr": Weight("-log₂ p(i, j)", Cells.joint_surprise),
    "diff_avg": _by_gap("|i - j|", "dissimilarity"),
    "diff_var": Weight("(|i - j| - its mean)²", lambda c: (c.gap - c.expect(c.gap)) ** 2),
    "diff_entr": Weight("-log₂ p(|i - j|)", lambda c: c.surprise(c.gap)),
    "sum_avg": Weight("i + j", lambda c: c.sum),
    "sum_var": Weight("(i + j - its mean)²", lambda c: (c.sum - 2 * c.mean) ** 2),
    "sum_entr": Weight("-log₂ p(i + j)", lambda c: c.surprise(c.sum)),
    "energy": Weight("p(i, j) itself", lambda c: c.p),
    "contrast": _by_gap("(i - j)²", "contrast"),
    "dissimilarity": _by_gap("|i - j|", "dissimilarity"),
    "inv_diff": _by_gap("1 / (1 + |i - j|)", "inv_diff"),
    "inv_diff_norm": _by_gap("1 / (1 + |i - j| / levels)", "inv_diff_norm"),
    "inv_diff_mom": _by_gap("1 / (1 + (i - j)²)", "inv_diff_mom"),
    "inv_diff_mom_norm": _by_gap("1 / (1 + (i - j)² / levels²)", "inv_diff_mom_norm"),
    "inv_var": _by_gap("1 / (i - j)², 0 at i = j", "inv_var"),
    "corr": Weight("(i - mean)(j - mean) / variance", _correlation),
    "auto_corr": Weight("i j", lambda c: c.i * c.j),
    "clust_tend": Weight("(i + j - its mean)²", lambda c: (c.sum - 2 * c.mean) ** 2),
    "clust_shade": Weight("(i + j - its mean)³", lambda c: (c.sum - 2 * c.mean) ** 3),
    "clust_prom": Weight("(i + j - its mean)⁴", lambda c: (c.sum - 2 * c.mean) ** 4),
    "info_corr1": Weight(
        "log₂(p(i) p(j) / p) / H(i)",
        lambda c: c.scaled(-c.information(), c.expect(c.surprise(c.i)), flat=0),
    ),
    "info_corr2": Weight("log₂(p / p(i) p(j)), rescaled", _information_2),
}


def weigh(matrices: np.ndarray, feature: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean of some matrices, and the weights that make of it the mean of their `feature`.

    Where a weight depends on the matrix, each matrix's weight counts as much as it holds in that cell. A cell
    that none holds gets their plain mean.
    """
    weights = np.array([WEIGHTS[feature].of(Cells(p)) for p in matrices], float)
    held = matrices.sum(axis=0)
    counted = np.where(held > 0, matrices, np.isfinite(weights))
    with np.errstate(invalid="ignore"):
        return held / len(matrices), np.nansum(weights * counted, axis=0) / counted.sum(axis=0)
