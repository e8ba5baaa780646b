"""Neighbourhood systems (P 2), where they fit, and the rule for the Parzen window (P 6)."""

import math

import numpy as np

from ..checks import check_integer, check_positive
from ..images.pixels import Pixels

MAX_ORDER = 400
"""A radius of 20 pixels, which holds 1,256 neighbours."""


def neighbourhood(order: int) -> np.ndarray:
    """Return the offsets of a site's neighbours, ``0 < dy**2 + dx**2 <= order``.

    Parameters
    ----------
    order : int
        From 1 to 400. Orders 1, 2 and 8 have 4, 8 and 24 neighbours.

    Returns
    -------
    numpy.ndarray
        A row of (dy, dx) for each neighbour, in reading order.

    See Also
    --------
    texwidgets.MarkovField : The model that uses them.

    References
    ----------
    .. [1] R. Paget, I. D. Longstaff and B. Lovell, "Texture classification using nonparametric Markov random
       fields", equation 2 and Fig. 1.

    Examples
    --------
    >>> neighbourhood(1).tolist()
    [[-1, 0], [0, -1], [0, 1], [1, 0]]
    """
    radius = reach(order)
    square = np.mgrid[-radius : radius + 1, -radius : radius + 1].reshape(2, -1).T
    squared = (square**2).sum(axis=1)
    return square[(squared > 0) & (squared <= order)]


def reach(order: int) -> int:
    """Return how many pixels a neighbourhood extends to each side of its site."""
    return math.isqrt(check_integer("order", order, 1, MAX_ORDER))


def bandwidth_rule(sigma: float, n: int, d: int) -> float:
    """Return Silverman's width for a Parzen window, ``sigma * (4 / (n * (2 d + 1))) ** (1 / (d + 4))``.

    Parameters
    ----------
    sigma : float
        The standard deviation of the grey values.
    n : int
        The number of sites.
    d : int
        The number of values at each: the site's own and its neighbours'.

    Returns
    -------
    float
        The width, in the units of `sigma`.

    See Also
    --------
    texwidgets.MarkovField : Uses it by default.

    References
    ----------
    .. [1] R. Paget, I. D. Longstaff and B. Lovell, "Texture classification using nonparametric Markov random
       fields", equation 6.

    Examples
    --------
    >>> round(bandwidth_rule(10.0, n=12, d=1), 3)  # 10 * (1 / 9) ** (1 / 5)
    6.444
    """
    n, d = check_integer("n", n, 1), check_integer("d", d, 1)
    return check_positive("sigma", sigma) * (4 / (n * (2 * d + 1))) ** (1 / (d + 4))


def site_offsets(order: int) -> np.ndarray:
    """Return the offsets of the paper's vector z: the site itself, then its neighbours."""
    return np.vstack([[0, 0], neighbourhood(order)])


def whole_sites(valid: np.ndarray, order: int, *, step: int = 1) -> np.ndarray:
    """Return which pixels of a plane are valid and have every neighbour inside it and valid.

    A `step` spreads the neighbours that many times further out.
    """
    radius = reach(order) * step
    height, width = (size - 2 * radius for size in valid.shape)
    sites = np.zeros(valid.shape, bool)
    if height > 0 and width > 0:
        inner = sites[radius:-radius, radius:-radius]
        inner[:] = True
        if not valid.all():
            for top, left in site_offsets(order) * step + radius:
                inner &= valid[top : top + height, left : left + width]
    return sites


def as_plane(pixels: Pixels) -> np.ndarray:
    """Return a copy of the grey values as float64, with NaN where they are invalid."""
    plane = np.array(pixels.grey(), float, order="C")
    if pixels.valid is not None:
        plane[~pixels.valid] = np.nan
    return plane


def site_vectors(plane: np.ndarray, order: int) -> np.ndarray:
    """Return a row z for each whole site of a plane whose invalid pixels are NaN, in reading order."""
    sites = np.flatnonzero(whole_sites(~np.isnan(plane), order))
    return plane.take(sites[:, None] + site_offsets(order) @ (plane.shape[1], 1))
