"""Where the signature looks: cells of 4 x 4 pixels, and within each the sites of three scales."""

import math
from typing import NamedTuple

import numpy as np

CELL = 4


class Scale(NamedTuple):
    """One spacing of the neighbours.

    Attributes
    ----------
    step
        Pixels between neighbours.
    sites
        (site, phase, y or x): the pixels of a cell that are used. A smoothed plane needs only some.
    landmarks, bins
        How many landmarks, and how many soft bins of grey, it has.
    slack
        Multiplies the slack of its features.
    """

    step: int
    sites: np.ndarray
    landmarks: int
    bins: int
    slack: float


def _in_every_phase(sites: np.ndarray) -> np.ndarray:
    """Move a pattern of sites round the cell by each of the 16 shifts."""
    return (sites[:, None] + _PIXELS) % CELL


_PIXELS = np.indices((CELL, CELL)).reshape(2, -1).T
EVERY_SITE = np.repeat(_PIXELS[:, None], CELL**2, axis=1)
CHEQUERED = _in_every_phase(_PIXELS[_PIXELS.sum(axis=1) % 2 == 0])
ONE_A_ROW = _in_every_phase(np.array([(0, 1), (1, 3), (2, 0), (3, 2)]))

# The counts were tuned on Brodatz mosaics: more landmarks gained nothing. So was the slack: a sample
# holds few coarse neighbourhoods, and understates how they vary.
SCALES = (
    Scale(step=1, sites=EVERY_SITE, landmarks=64, bins=10, slack=1),
    Scale(step=2, sites=CHEQUERED, landmarks=56, bins=0, slack=2),
    Scale(step=4, sites=ONE_A_ROW, landmarks=32, bins=0, slack=5),
)

PHASES = np.random.RandomState(0).randint(CELL**2, size=(61, 59))
"""Each cell's phase. It varies at random, or a periodic texture would look different when shifted; the sides
are primes, so that the pattern shares no period with one."""


def grid_shift(origin: tuple[int, ...]) -> tuple[int, int]:
    """Return how far into its first cell a tile starts."""
    return origin[-2] % CELL, origin[-1] % CELL


def box_taps(side: float, step: float = CELL) -> np.ndarray:
    """Return how much of each cell in a row, or each slice `step` thick, lies within `side` of the middle."""
    count = max(side / step, 1)
    radius = math.ceil((count - 1) / 2)
    places = np.arange(-radius, radius + 1)
    return np.clip(count / 2 + 0.5 - np.abs(places), 0, 1).astype(np.float32)
