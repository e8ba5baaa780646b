"""The ways to deal specimens between two batches that are equally likely if the batches do not differ."""

import itertools
import math
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Design:
    """Units, each the images of one specimen in one batch.

    Attributes
    ----------
    in_a
        For each unit, whether it is in the first batch.
    couples
        Rows of two units that are one specimen, seen in both batches. They can only swap with each other.
    """

    in_a: np.ndarray
    couples: np.ndarray

    @property
    def singles(self) -> np.ndarray:
        return np.setdiff1d(np.arange(len(self.in_a)), self.couples)

    @property
    def count(self) -> int:
        """How many deals there are."""
        singles = self.in_a[self.singles]
        return math.comb(len(singles), int(singles.sum())) * 2 ** len(self.couples)

    @property
    def smallest_p_value(self) -> float:
        """Where the batches are of one size, a deal and its mirror image are equally far apart."""
        return (2 if 2 * self.in_a.sum() == len(self.in_a) else 1) / self.count

    def deals(self, most: int, rng: np.random.Generator) -> np.ndarray:
        """Return rows like `in_a`, the true one among them: all, or `most` at random and then that one."""
        singles, swaps = self.singles, len(self.couples)
        if self.count <= most + 1:
            chosen = list(itertools.combinations(range(len(singles)), int(self.in_a[singles].sum())))
            sides = np.zeros((len(chosen), len(singles)), bool)
            np.put_along_axis(sides, np.array(chosen, int), True, axis=1)
            swapped = np.array(list(itertools.product((False, True), repeat=swaps)), bool)
            sides, swapped = sides.repeat(len(swapped), axis=0), np.tile(swapped, (len(sides), 1))
        else:
            sides = rng.permuted(np.tile(self.in_a[singles], (most + 1, 1)), axis=1)
            swapped = rng.random((most + 1, swaps)) < 0.5
            sides[-1], swapped[-1] = self.in_a[singles], False
        deals = np.empty((len(sides), len(self.in_a)), bool)
        deals[:, singles] = sides
        for units in self.couples.T:
            deals[:, units] = self.in_a[units] ^ swapped
        return deals
