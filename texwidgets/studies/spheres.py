"""A flat picture of the paper's classes in which one pair's distance is exact."""

from typing import NamedTuple

import numpy as np

from ..twopoint.embedding import _axes_of_spread, _principal_mixes
from ..twopoint.geometry import Classes, comparable_classes


class Projection(NamedTuple):
    """The (x, y) of each class's centre, and of each image, class after class."""

    centres: np.ndarray
    points: np.ndarray


def project_through(classes: Classes, pair: tuple[int, int]) -> Projection:
    """Project on the plane that holds two classes' centres, and of such planes best keeps the others.

    If no other centre lies off the line between the two, the plane shows the images' largest spread.
    """
    fitted = list(comparable_classes(classes).values())
    groups = [one._members for one in fitted]
    centres = np.stack([one.centre.vector() for one in fitted])
    origin = centres[pair[0]].copy()
    centres -= origin
    line = centres[[pair[1]]]
    axes = _principal_mixes(line, 1) @ line
    axes *= np.sign(axes @ line[0])[:, None]
    others = np.delete(centres, pair, axis=0)
    if len(others):
        off_the_line = others - others @ axes.T @ axes
        axes = np.vstack([axes, _principal_mixes(off_the_line, 2 - len(axes)) @ off_the_line])
    if len(axes) < 2:
        axes = np.vstack([axes, _axes_of_spread(groups, origin, axes)])
    axes = np.pad(axes, [(0, 2 - len(axes)), (0, 0)])
    points = [members.map(lambda _, member: axes @ (member.vector() - origin)) for members in groups]
    return Projection(centres @ axes.T, np.concatenate(points))
