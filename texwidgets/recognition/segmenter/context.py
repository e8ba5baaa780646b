"""Choose how much a pixel's surroundings count, by holding paint out.

A few strokes differ in their surroundings by chance too. Where the pixels themselves tell the classes apart,
as thin phases and spectra do, to heed the surroundings would only blur the result.
"""

import numpy as np

from ...compute.threads import run_parallel
from .discriminant import RIDGE, Moments
from .folds import FOLDS, compact_folds, stroke_folds

# Tuned on the scenes that `discriminant` names, a Landsat scene, and drawn lines and particles.
LEAST_CONTEXT = 0.05
"""Less would change nothing more."""

FINE_STEP, FINE_ERROR, FINE_CONTEXT = 2, 0.02, 0.1
"""If the features up to this grid, alone, err less often than this, surroundings get this weight."""

HANDICAPS = {1.0: 0, 0.45: 0.02, 0.2: 0.03}
"""The weights that are tried on held-out strokes, and by how much less each must err to be chosen."""


def choose_context(values: np.ndarray, steps: np.ndarray, shares: np.ndarray, places: np.ndarray) -> float:
    """Return the weight of all but the finest grid, given the painted points' weighted features."""
    members = [np.flatnonzero(share) for share in shares]
    if len(members) < 2 or min(map(len, members)) < FOLDS:
        return 1.0
    parts, strokes = np.empty((2, values.shape[1]), int)
    for index, own in enumerate(members):
        for fold, part in enumerate(compact_folds(places[:, own])):
            parts[own[part]] = fold
        strokes[own] = stroke_folds(places[:, own], first=index)
    (fine_error,) = _held_out_errors(values[steps <= FINE_STEP], shares, parts, [RIDGE])
    if fine_error < FINE_ERROR:
        return FINE_CONTEXT
    # To multiply a feature by a weight is to divide its ridge by the square.
    ridges = [np.where(steps > 1, RIDGE / weight**2, RIDGE) for weight in HANDICAPS]
    errors = _held_out_errors(values, shares, strokes, ridges) + list(HANDICAPS.values())
    return list(HANDICAPS)[errors.argmin()]


def _held_out_errors(values: np.ndarray, shares: np.ndarray, folds: np.ndarray, ridges: list) -> np.ndarray:
    """Return, for each ridge, the weight of the points that a head fitted without their fold gets wrong."""
    everything = Moments.of(values, shares)

    def errors_in(fold: int) -> np.ndarray:
        held, own = values[:, folds == fold], shares[:, folds == fold]
        rest = everything.plus(Moments.of(held, own), -1)
        heads = (rest.discriminant(ridge) for ridge in ridges)
        guesses = np.array([(weights @ held + bias[:, None]).argmax(axis=0) for weights, bias in heads])
        return (guesses != own.argmax(axis=0)) @ own.sum(axis=0)

    return sum(run_parallel(errors_in, np.unique(folds[folds >= 0])), np.zeros(len(ridges)))
