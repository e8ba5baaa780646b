"""Sums over the sites of a sliding window, which is clipped at borders and masks."""

import numpy as np

from ..checks import check_integer, refuse
from ..compute.threads import kernel
from .neighbourhoods import reach

MAX_WINDOW = 1001

FEWEST_SITES = 5
"""A clipped window needs this many sites, or as many as the corner of an image leaves it."""


def window_radius(window: int, order: int) -> int:
    """Return how far from its centre a window has sites whose whole neighbourhood is inside it."""
    radius = check_integer("window", window, 3, MAX_WINDOW, odd=True) // 2 - reach(order)
    if radius < 1:
        raise refuse(
            "window", window, f"neighbourhoods of order {order} need at least {2 * reach(order) + 3}"
        )
    return radius


def fewest_sites(radius: int, order: int) -> int:
    """Return the number of sites below which a window has no value."""
    return min(FEWEST_SITES, max(radius - reach(order) + 1, 1) ** 2)


@kernel
def integer_window_sums(values: np.ndarray, radius: int) -> np.ndarray:
    """Sum integers over the square around each pixel, exactly, at a cost that does not depend on `radius`."""
    height, width = values.shape
    sums = np.empty((height, width), np.int64)
    columns = np.zeros(width + 2 * radius + 1, np.int64)
    inner = columns[radius + 1 :]
    for y in range(-radius, height):
        if y + radius < height:
            for x in range(width):
                inner[x] += values[y + radius, x]
        if y > radius:
            for x in range(width):
                inner[x] -= values[y - radius - 1, x]
        if y >= 0:
            running = 0
            for x in range(radius):
                running += inner[x]
            for x in range(width):
                running += inner[np.uintp(x + radius)] - columns[x]
                sums[y, x] = running
    return sums
