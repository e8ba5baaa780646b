"""The linear head: a score for each class from the features, fitted in closed form.

It is linear discriminant analysis with a ridge. Strokes show few places, and nothing of how common a class
is. So the head then labels a sample of the unpainted pixels, is fitted again with those, and takes the
classes' shares from them.
"""

import functools
import itertools
import operator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ...compute.threads import run_parallel, single_blas
from .context import choose_context
from .discriminant import Moments
from .features import Block, Layout, Plane

# These were tuned together, on steel, alloy and aerial scenes and Brodatz mosaics.
UNPAINTED = 0.8
"""The weight of the pixels that the head labelled itself, beside that of the painted ones."""

PRIOR = 0.7
"""The power of a class's share in its probability. At 1, Bayes' rule, rare classes are lost."""

LEAST_SHARE = 0.01
"""Added to a class's share: whatever was painted is there."""

WITHIN = 0.95
"""The part of a feature's unit that is its spread within classes; the rest is its spread over all."""

DOUBT = 30
"""A class that the head finds at fewer unpainted points than this takes less from them."""


def importance(kind: str, step: int, *, broad: bool) -> float:
    """Return the weight of a kind of feature: the less it is, the more the ridge holds them back."""
    is_local = kind in ("pixel", "value", "hinge", "shape") and step <= 4
    if broad:  # where all classes are wide textures, one place's shade is noise, and direction matters
        return 0.3 if is_local else 0.8 if kind == "landmarks" else 1.0
    if kind == "landmarks":  # they are many, and tell directions apart, which most classes should not
        return 0.4
    if step >= 16:  # a stroke holds few windows so wide
        return 0.6
    return 2.0 if is_local else 1.0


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
    """The scores are ``weights @ (features - centre) + bias``, and their softmax is the probabilities.

    `context`, up to 1, is how much a pixel's surroundings count. It is low if the pixel itself tells enough.
    """

    centre: np.ndarray
    weights: np.ndarray
    bias: np.ndarray
    context: float

    @classmethod
    def fit(
        cls, painted: Points, anywhere: Points, layout: Layout, count: int, context: float | None
    ) -> Self:
        """Fit `count` classes to painted pixels, and to a fair sample of all pixels, which may be empty."""
        painted, anywhere = (points.first(len(layout)) for points in (painted, anywhere))
        steps = np.array([step for _, step in layout])
        importances = np.array([importance(*entry, broad=bool(steps[0] > 1)) for entry in layout], np.float32)
        centre = np.vecdot(painted.values, painted.trust) / np.maximum(painted.trust.sum(axis=1), 1e-6)
        known, others = ((points.values - centre[:, None]) * points.trust for points in (painted, anywhere))
        shares = _class_weights(painted.classes, count)
        with single_blas:
            scale = (importances / _deviations(known, others, shares))[:, None]
            if context is None:
                few = np.array([kind != "landmarks" for kind, _ in layout])  # they would triple the time
                context = choose_context(known[few] * scale[few], steps[few], shares, painted.places)
            scale[steps > 1] *= context
            known *= scale
            others *= scale
            strokes = Moments.of(known, shares)
            weights, bias = strokes.discriminant()
            if others.size and count > 1:
                scores = weights @ others + bias[:, None]
                guessed = (scores + _log_prior(scores)[:, None]).argmax(axis=0)
                classes = np.where(anywhere.classes >= 0, anywhere.classes, guessed)
                guesses = Moments.of(others, _class_weights(classes, count, doubt=DOUBT))
                weights, bias = strokes.plus(guesses, UNPAINTED).discriminant()
                bias += _log_prior(weights @ others + bias[:, None])
        return cls(centre, weights * scale.T, bias, context)

    def scores(self, plane: Plane) -> dict[int, np.ndarray]:
        """Return, for each grid, (class, y, x): what its features add to the scores."""
        ends = list(itertools.accumulate(len(block.values) for block in plane.blocks))
        read = [
            (block, end) for block, end in zip(plane.blocks, ends, strict=True) if end <= len(self.centre)
        ]

        def grid_scores(step: int) -> np.ndarray:
            parts = (self._block_scores(block, end) for block, end in read if block.step == step)
            return functools.reduce(operator.iadd, parts)

        steps = sorted({block.step for block, _ in read})  # any further grid serves only "none of these"
        with single_blas:
            found = dict(zip(steps, run_parallel(grid_scores, steps), strict=True))
        found[max(found)] += self.bias[:, None, None]
        return found

    def _block_scores(self, block: Block, end: int) -> np.ndarray:
        own = slice(end - len(block.values), end)
        weights = self.weights[:, own]
        part = np.dot(weights, block.values.reshape(len(block.values), -1))
        part -= (weights @ self.centre[own])[:, None]
        part = part.reshape(-1, *block.values.shape[1:])
        return part if block.trust is None else part * block.trust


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
