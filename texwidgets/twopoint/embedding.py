"""A flat picture of classes and their images."""

import itertools
from typing import Any

import numpy as np
import xarray as xr

from ..checks import check_choice, refuse
from .class_sets import Classes, comparable_classes, member_indices
from .estimates import Estimate
from .members import Members, sketch


def embed_classes(classes: Classes, *, through: tuple[str, str] | None = None) -> xr.Dataset:
    """Project classes and their images on the plane that best keeps the distances between the means.

    The distance between PDFs is Euclidean, so this is an orthogonal projection: a sphere becomes a disc of
    the same radius, no distance grows, and those between up to three means are exact. An axis that the means
    leave free shows the images' largest spread.

    Parameters
    ----------
    classes : dict or list of TextureClass
        Classes with the same settings, as `texture_classes` makes them.
    through : (str, str), optional
        The names of two classes. The first axis then runs from one's mean to the other's, so that their
        distance is exact however many classes there are.

    Returns
    -------
    xarray.Dataset
        `centre` over (texture, axis); `point` over (image, axis), whose coordinates `member_of` (a name) and
        `index` say which image each is; and `kept`, the share of the means' scatter that the plane holds.

    See Also
    --------
    separability : The spheres' radii, and whether they overlap.

    References
    ----------
    .. [1] A. A. Goon and J. P. Rolland, "Texture classification based on comparison of second-order
       statistics. I", J. Opt. Soc. Am. A 16 (1999), Fig. 1.

    Examples
    --------
    >>> from texwidgets import TextureClass
    >>> from texwidgets.datasets import ensemble
    >>> a, b = (TextureClass(ensemble(kind, n=2, size=64)) for kind in ("fibrous", "lumpy"))
    >>> centre = embed_classes([a, b]).centre.values
    >>> round(float(np.linalg.norm(centre[0] - centre[1])) / a.distance(b), 6)
    1.0
    """
    named = comparable_classes(classes)
    groups = [one.ensemble.members for one in named.values()]
    centres = np.stack([one.centre.vector() for one in named.values()])
    pair = None if through is None else _indices(through, list(named))
    origin = centres.mean(axis=0) if pair is None else centres[pair[0]].copy()
    centres -= origin
    axes = _principal_mixes(centres, 2) @ centres if pair is None else _axes_through(centres, pair)
    if len(axes) < 2:
        axes = np.vstack([axes, _axes_of_spread(groups, origin, axes)])
    axes = np.pad(axes, [(0, 2 - len(axes)), (0, 0)])
    points = [members.map(lambda _, member: axes @ (member.vector() - origin)) for members in groups]
    flat = centres @ axes.T
    scatter = centres.var(axis=0).sum()
    variables = {
        "centre": (("texture", "axis"), flat),
        "point": (("image", "axis"), np.concatenate(points)),
        "kept": flat.var(axis=0).sum() / scatter if scatter > 1e-18 else 1.0,
    }
    coords = {
        "texture": list(named),
        "member_of": ("image", np.repeat(list(named), [len(members) for members in groups])),
        "index": ("image", member_indices(named.values())),
    }
    return xr.Dataset(variables, coords)


def _indices(through: Any, names: list[str]) -> list[int]:
    if np.shape(through) != (2,):
        raise refuse("through", through, "give the names of two classes")
    return [names.index(check_choice("through", str(name), names)) for name in through]


def _axes_through(centres: np.ndarray, pair: list[int]) -> np.ndarray:
    """Return the direction from the first of a pair, at 0, to the second, and the others' main one."""
    line = centres[[pair[1]]]
    axes = np.abs(_principal_mixes(line, 1)) @ line  # none if the two coincide
    others = np.delete(centres, pair, axis=0)
    if not len(others):
        return axes
    others -= others @ axes.T @ axes
    return np.vstack([axes, _principal_mixes(others, 2 - len(axes)) @ others])


def _axes_of_spread(groups: list[Members], origin: np.ndarray, taken: np.ndarray) -> np.ndarray:
    """Return the directions of the images' largest spread at right angles to `taken`, to make two in all."""

    def remainder(member: Estimate) -> np.ndarray:
        vector = member.vector() - origin
        return vector - (taken @ vector) @ taken

    mixes = _principal_mixes(sketch(groups, remainder), 2 - len(taken))
    axes = np.zeros((len(mixes), origin.size))
    for weights, member in zip(mixes.T, itertools.chain(*groups), strict=True):
        axes += np.outer(weights, remainder(member))
    for i, axis in enumerate(axes):  # those found from a sketch are only nearly orthonormal
        axis -= (axes[:i] @ axis) @ axes[:i]
        axis /= np.linalg.norm(axis)
    return axes


def _principal_mixes(vectors: np.ndarray, count: int) -> np.ndarray:
    """Return, for up to `count` principal directions, the weights of `vectors` that make each.

    They are signed so that the figure does not flip needlessly.
    """
    few = len(vectors) <= vectors.shape[1]
    values, found = np.linalg.eigh(vectors @ vectors.T if few else vectors.T @ vectors)
    chosen = np.flatnonzero(values > max(1e-12 * values[-1], 1e-18))[::-1][:count]
    lengths = np.sqrt(values[chosen])
    mixes = found[:, chosen] if few else vectors @ found[:, chosen] / lengths
    signs = np.where(mixes[0] > 0, -1, 1)
    return (mixes * signs / lengths).T
