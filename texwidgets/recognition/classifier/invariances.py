"""Let held-out training images decide how much lighting, direction and size matter."""

import numpy as np
from scipy.special import expit

from .library import Recipe
from .training import Training

SOFTNESS = 0.05
"""The width of a tie, as a part of the typical margin. Tuned on KTH-TIPS, as it is and relit."""

SETTLED = 0.01
"""Where the held-out images' mean doubt is below this, no other recipe can gain much, so none is tried."""

EVIDENCE = 1.0
"""Another recipe must win by so many standard errors: the usual rule of cross-validation."""

SCATTERED = 2
"""Derived: n images at random angles differ n - 1 times as much as they agree, and n is seldom under four."""


def usual_recipe(ignore_lighting: bool | None, ignore_rotation: bool | None) -> Recipe:
    """Return the recipe that stands unless held-out images speak against it."""
    return Recipe(bool(ignore_lighting), bool(ignore_rotation))


def choose_recipe(training: Training, ignore_lighting: bool | None, ignore_rotation: bool | None) -> Recipe:
    """Return the recipe that does best on held-out images, of those that the options allow."""
    full = usual_recipe(ignore_lighting, ignore_rotation)
    if _settled(training, full):
        return full
    best = _choose_variants(training, full, ignore_rotation)
    relit = full._replace(ignore_lighting=True)
    # Variants in the other units would double the time of describing, so the images alone speak first.
    if (
        ignore_lighting is None
        and not _settled(training, best)
        and _wins(training, _bare(relit), _bare(full))
    ):
        relit = _choose_variants(training, relit, ignore_rotation)
        return relit if _wins(training, relit, best) else best
    return best


def _choose_variants(training: Training, full: Recipe, ignore_rotation: bool | None) -> Recipe:
    best = full
    if _wins(training, _bare(full), full):  # the classes differ in just what some variants change
        choices = [full._replace(zoom=False), full._replace(turn=False), _bare(full)]
        best = min(choices, key=lambda recipe: _doubt(training, recipe).mean())
    turned = best._replace(ignore_rotation=True)
    if ignore_rotation is None and _directions_vary(training, best) and _wins(training, turned, best):
        return turned
    return best


def _directions_vary(training: Training, recipe: Recipe) -> bool:
    """Tell whether the images' grain differs more within the classes than they have a grain in common.

    Only then can turned copies help, and describing them takes as long as all the rest of a fit.
    """
    names = training.library.describer.signature.names
    columns = [names.index(f"scale2_step_{way}") for way in ("right", "down", "down_right", "down_left")]
    within = common = 0.0
    for group in training.classes:
        images = training.library.whole_images(group, recipe)
        steps = np.array([windows.features[:, columns].mean(axis=0) for windows in images])
        grains = steps[:, ::2] - steps[:, 1::2]  # across against down, and one diagonal against the other
        within += grains.var(axis=0).sum()
        common += np.square(grains.mean(axis=0)).sum()
    return bool(within > SCATTERED * common)


def _bare(recipe: Recipe) -> Recipe:
    return recipe._replace(turn=False, zoom=False)


def _wins(training: Training, other: Recipe, usual: Recipe) -> bool:
    return not _settled(training, usual) and _evidence(training, usual, other) > EVIDENCE


def _settled(training: Training, recipe: Recipe) -> bool:
    doubt = _doubt(training, recipe)
    return bool(doubt.sum() <= SETTLED * len(doubt))


def _evidence(training: Training, usual: Recipe, other: Recipe) -> float:
    """Return by how many standard errors `other` lowers the doubt."""
    gain = _doubt(training, usual) - _doubt(training, other)
    return float(gain.mean() / (gain.std(ddof=1) or 1) * np.sqrt(len(gain)))


def _doubt(training: Training, recipe: Recipe) -> np.ndarray:
    """Return a smooth count of each held-out source's error: 1 if plainly wrong, 1/2 at a tie, 0 if safe."""
    labels, distances = training.held_out(recipe)
    if not len(labels):
        return np.empty(0)
    own = labels[:, None] == np.arange(distances.shape[1])
    margins = np.where(own, np.inf, distances).min(axis=1) - distances[own]
    doubts = expit(-margins / (SOFTNESS * np.median(np.abs(margins)) or 1))
    sources = [(one.label, one.source) for fold in training.folds(recipe) for one in fold.held_out]
    source = np.unique(sources, axis=0, return_inverse=True)[1].ravel()
    return np.bincount(source, doubts) / np.bincount(source)  # repeats are one piece of evidence
