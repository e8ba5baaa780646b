"""The linear head: a score for each class from the features, fitted in closed form.

It is linear discriminant analysis with a ridge. Strokes show few places, and nothing of how common a class
is. So the head then labels a sample of the unpainted pixels, is fitted again with those, and takes the
classes' shares from them.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ...compute.threads import single_blas
from .features import Block, Plane

# These were tuned together, on steel, alloy and aerial scenes and Brodatz mosaics (docs/segmentation.md).
RIDGE = 0.5
"""Added to the variance of each feature, once that is standardised and weighted."""

BETWEEN = 0.1
"""The part of the scatter between classes that counts as noise, so that trust in a contrast is bounded."""

MARGIN = 5.5
"""The log odds of a class against its nearest rival, at its own mean."""

UNPAINTED = 0.3
"""The weight of the pixels that the head labelled itself."""

PRIOR = 0.7
"""The power of a class's share in its probability. At 1, Bayes' rule, rare classes are lost."""

LEAST_SHARE = 0.01
"""Added to a class's share: whatever was painted is there."""

WITHIN = 0.9
"""The part of a feature's unit that is its spread within classes; the rest is its spread over all."""

DOUBT = 30
"""A class that the head finds at fewer unpainted points than this takes less from them."""

W = {"fine": 2.0, "coarse": 0.6, "landmarks": 0.4, "bfine": 0.3, "bland": 0.8, "ben": 1.0}


def importance(kind: str, step: int, *, broad: bool) -> float:
    """Return the weight of a kind of feature: the less, the more the ridge holds it back."""
    if broad:
        return (
            W["bfine"]
            if kind in ("value", "shape")
            else W["bland"]
            if kind == "landmarks"
            else W["ben"]
            if kind == "energy"
            else 1.0
        )
    if kind == "landmarks":  # they are many, and tell directions apart, which most classes should not
        return W["landmarks"]
    if step >= 16:  # a stroke holds few windows so wide
        return W["coarse"]
    return W["fine"] if kind in ("pixel", "value", "shape") and step <= 4 else 1.0


class Points(NamedTuple):
    """The features at some pixels.

    Attributes
    ----------
    values, trust
        (feature, point), as in `Block`.
    classes
        Each one's index among the classes; -1 where it is unpainted.
    places
        (4, point): the image, the slice, y and x.
    """

    values: np.ndarray
    trust: np.ndarray
    classes: np.ndarray
    places: np.ndarray

    def first(self, count: int) -> Self:
        """Keep the first `count` features."""
        return self._replace(values=self.values[:count], trust=self.trust[:count])


@dataclass(frozen=True, eq=False)
class Head:
    """The scores are ``weights @ (features - centre) + bias``, and their softmax is the probabilities."""

    centre: np.ndarray
    weights: np.ndarray
    bias: np.ndarray

    @classmethod
    def fit(cls, painted: Points, anywhere: Points, importances: np.ndarray, count: int) -> Self:
        """Fit `count` classes to painted pixels, and to a fair sample of all pixels, which may be empty."""
        painted, anywhere = (p.first(len(importances)) for p in (painted, anywhere))
        centre = (painted.values * painted.trust).sum(axis=1) / np.maximum(painted.trust.sum(axis=1), 1e-6)
        known, others = ((p.values - centre[:, None]) * p.trust for p in (painted, anywhere))
        shares = _class_weights(painted.classes, count)
        with single_blas:
            scale = (importances / _deviations(known, others, shares))[:, None]
            known *= scale
            others *= scale
            strokes = _Moments.of(known, shares)
            weights, bias = strokes.discriminant()
            if others.size and count > 1:
                scores = weights @ others + bias[:, None]
                guessed = (scores + _log_prior(scores)[:, None]).argmax(axis=0)
                classes = np.where(anywhere.classes >= 0, anywhere.classes, guessed)
                guesses = _class_weights(classes, count, doubt=DOUBT)
                weights, bias = strokes.blend(_Moments.of(others, guesses), UNPAINTED).discriminant()
                bias += _log_prior(weights @ others + bias[:, None])
        return cls(centre, weights * scale.T, bias)

    def scores(self, plane: Plane) -> dict[int, np.ndarray]:
        """Return, for each grid, (class, y, x): what its features add to the scores."""
        found: dict[int, np.ndarray] = {}
        start = 0
        with single_blas:
            for block in plane.blocks:
                if start == len(self.centre):  # any further grid serves only "none of these"
                    break
                part = self._block_scores(block, slice(start, start + len(block.values)))
                start += len(block.values)
                if block.step in found:
                    part += found[block.step]
                found[block.step] = part
        found[max(found)] += self.bias[:, None, None]
        return found

    def _block_scores(self, block: Block, own: slice) -> np.ndarray:
        weights = self.weights[:, own]
        part = np.dot(weights, block.values.reshape(len(block.values), -1))
        part -= (weights @ self.centre[own])[:, None]
        part = part.reshape(-1, *block.values.shape[1:])
        return part if block.trust is None else part * block.trust


class _Moments(NamedTuple):
    """Weighted sums over points: for each class its weight and its first moment, and the second of all."""

    weight: np.ndarray
    first: np.ndarray
    second: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, shares: np.ndarray) -> Self:
        rooted = values * np.sqrt(shares.sum(axis=0))
        return cls(shares.sum(axis=1), shares @ values.T, rooted @ rooted.T)

    def blend(self, other: Self, part: float) -> Self:
        return type(self)(*(a * (1 - part) + b * part for a, b in zip(self, other, strict=True)))

    def discriminant(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the weights and the bias of each class's score."""
        from scipy.linalg import cho_factor, cho_solve

        means = self.first / self.weight[:, None]
        middle = self.first.sum(axis=0) / self.weight.sum()
        apart = means - middle
        scatter = self.second - means.T @ self.first + BETWEEN * (apart.T * self.weight) @ apart
        scatter[np.diag_indices_from(scatter)] += RIDGE
        weights = cho_solve(cho_factor(scatter.T, overwrite_a=True, check_finite=False), apart.T).T
        bias = -(weights * (middle + apart / 2)).sum(axis=1)

        at_means = weights @ means.T + bias[:, None]
        leads = at_means.diagonal() - at_means
        np.fill_diagonal(leads, np.inf)
        usual_lead = np.median(leads.min(axis=0))
        calm = np.float32(MARGIN / max(usual_lead, MARGIN))  # strokes flatter the fit, so it is only lowered
        return weights * calm, bias * calm


def softmax(scores: np.ndarray) -> np.ndarray:
    """Return probabilities along the first axis."""
    odds = scores - scores.max(axis=0)
    np.exp(np.maximum(odds, -40, out=odds), out=odds)  # subnormals are slow
    odds *= 1 / odds.sum(axis=0)
    return odds


def _class_weights(classes: np.ndarray, count: int, doubt: int = 0) -> np.ndarray:
    """Return (class, point): weights that make the classes equal, but for one with under `doubt` points."""
    member = (classes == np.arange(count)[:, None]).astype(np.float32)
    member /= member.sum(axis=1, keepdims=True) + doubt
    return member / member.sum()


def _deviations(known: np.ndarray, others: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Return each feature's unit: mostly its spread within classes, lest one far class blur the near ones."""
    total = known**2 @ shares.sum(axis=0)
    within = np.maximum(total - (1 / shares.sum(axis=1)) @ (shares @ known.T) ** 2, 0)
    if others.size:
        total = (total + others.var(axis=1)) / 2
    return np.sqrt(WITHIN * within + (1 - WITHIN) * total) + 1e-3


def _log_prior(scores: np.ndarray) -> np.ndarray:
    """Return what to add to scores for the classes' shares, found as by Saerens and others (2002)."""
    prior = np.zeros(len(scores), np.float32)
    for _ in range(10):
        prior = PRIOR * np.log(softmax(scores + prior[:, None]).mean(axis=1) + LEAST_SHARE)
    return prior
