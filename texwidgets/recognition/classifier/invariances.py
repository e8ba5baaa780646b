"""Let held-out training images decide how much lighting, direction and size matter."""

import numpy as np
from scipy.special import expit

from .library import Recipe
from .training import Training

SOFTNESS = 0.05
"""The width of a tie, as a part of the typical margin. Tuned on KTH-TIPS, as it is and relit."""

SETTLED = 0.01
"""Where the held-out images' mean doubt is below this, no other recipe can gain much, so none is tried."""

SOME, CLEAR = 0.67, 2.0
"""Evidence, in standard errors: odds of three to one, and those of a test. The first is tuned likewise."""


def usual_recipe(ignore_lighting: bool | None, ignore_rotation: bool | None) -> Recipe:
    """Return the recipe that stands unless held-out images speak against it."""
    return Recipe(bool(ignore_lighting), bool(ignore_rotation))


def choose_recipe(training: Training, ignore_lighting: bool | None, ignore_rotation: bool | None) -> Recipe:
    """Return the recipe that does best on held-out images, of those that the options allow."""
    full = usual_recipe(ignore_lighting, ignore_rotation)
    if _settled(training, full):
        return full
    bare = full._replace(turn=False, zoom=False)
    if ignore_lighting is None:  # judged without variants, which would double the time of describing
        bare = _better(training, bare, bare._replace(ignore_lighting=True))
        full = full._replace(ignore_lighting=bare.ignore_lighting)
    gain_from_variants = _evidence(training, bare, full)
    if gain_from_variants < -SOME:  # the classes differ in just what some variants change
        choices = [full._replace(zoom=False), full._replace(turn=False), bare]
        return min(choices, key=lambda recipe: _doubt(training, recipe).mean())
    halved = _doubt(training, full).mean() < _doubt(training, bare).mean() / 2
    if ignore_rotation is None and halved and gain_from_variants > CLEAR:  # if a few turns help, all may
        return _better(training, full, full._replace(ignore_rotation=True))
    return full


def _better(training: Training, usual: Recipe, other: Recipe) -> Recipe:
    return other if not _settled(training, usual) and _evidence(training, usual, other) > SOME else usual


def _settled(training: Training, recipe: Recipe) -> bool:
    doubt = _doubt(training, recipe)
    return bool(doubt.sum() <= SETTLED * len(doubt))


def _evidence(training: Training, usual: Recipe, other: Recipe) -> float:
    """Return by how many standard errors `other` lowers the doubt."""
    gain = _doubt(training, usual) - _doubt(training, other)
    return float(gain.mean() / (gain.std(ddof=1) or 1) * np.sqrt(len(gain)))


def _doubt(training: Training, recipe: Recipe) -> np.ndarray:
    """Return a smooth count of each held-out image's error: 1 if plainly wrong, 1/2 at a tie, 0 if safe."""
    labels, distances = training.held_out(recipe)
    if not len(labels):
        return np.empty(0)
    own = labels[:, None] == np.arange(distances.shape[1])
    margins = np.where(own, np.inf, distances).min(axis=1) - distances[own]
    return expit(-margins / (SOFTNESS * np.median(np.abs(margins)) or 1))
