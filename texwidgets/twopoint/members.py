"""The PDFs of a class's images, in little more memory than their counts need."""

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..compute.progress import progress
from ..compute.threads import run_parallel
from ..images.pixels import Pixels
from .comparison import measure_images, require_room
from .estimates import Estimate, Settings
from .maxent import fit_estimate

ROOMY_CELLS = 2**25
"""Up to this many counts (256 MB) are kept as float64, with their fits. More are float32, and fitted anew."""

SPARE_PDFS = 4
"""Room that the limit keeps for a class's mean, its fit, and the member that is being worked on."""

SKETCH_CELLS = 2**24
"""The most values (128 MB) in the matrix from which a class's spread is found."""


def count_members(images: Sequence[Pixels], settings: Settings) -> list[Estimate]:
    """Return the relative frequencies of the images of one class or of several."""
    require_room(len(images), settings, spare=SPARE_PDFS)
    kind = np.float64 if len(images) * settings.cells <= ROOMY_CELLS else np.float32

    def keep(counted: Estimate) -> Estimate:
        return replace(counted, density=counted.density.astype(kind, copy=False))

    return measure_images(images, settings, keep)


class Members:
    """Each image's PDF: its maximum-entropy fit to `moments`, or for 0 its relative frequencies."""

    def __init__(self, counted: Sequence[Estimate], moments: int = 0) -> None:
        self.counted, self._moments = list(counted), moments
        self._roomy = (
            counted[0].density.dtype == np.float64 and len(counted) * counted[0].cells <= ROOMY_CELLS
        )

    def __len__(self) -> int:
        return len(self.counted)

    def __getitem__(self, index: int) -> Estimate:
        return self._kept[index] if self._roomy else self._make(index)

    def __iter__(self) -> Iterator[Estimate]:
        return map(self.__getitem__, range(len(self)))

    def map(self, task: Callable[[int, Estimate], Any], label: str = "Fitting each image") -> list[Any]:
        """Return ``task(index, member)`` for each. In a large class, one is in memory at a time."""
        if self._roomy:
            kept = self._kept
            return run_parallel(lambda index: task(index, kept[index]), range(len(self)), label=label)
        results = []
        with progress(label, len(self)) as report:
            for index in range(len(self)):
                results.append(task(index, self._make(index)))
                report(index + 1)
        return results

    @functools.cached_property
    def _kept(self) -> list[Estimate]:
        if not self._moments:
            return self.counted
        return run_parallel(self._make, range(len(self)), label="Fitting each image")

    def _make(self, index: int) -> Estimate:
        counted = self.counted[index]
        if counted.density.dtype != np.float64:
            density = counted.density.astype(np.float64)
            density /= density.mean(axis=(1, 2), keepdims=True)  # a fit needs the total mass exactly
            counted = replace(counted, density=density)
        return fit_estimate(counted, self._moments)


def sketch(groups: Sequence[Members], vector: Callable[[Estimate], np.ndarray]) -> np.ndarray:
    """Return a row for each member, with the lengths and nearly the inner products of their `vector`s.

    Vectors that fit in `SKETCH_CELLS` are the rows themselves. Longer ones get random signs and are folded
    over (a count sketch), which moves a cosine by about one over the root of the row's length.
    """
    count, cells = sum(map(len, groups)), groups[0].counted[0].cells
    width = min(cells, max(SKETCH_CELLS // count, 1))
    rows = np.zeros((count, width))
    signs = np.random.default_rng(0).integers(0, 2, cells, np.int8) * 2 - 1 if width < cells else None

    def fill(out: np.ndarray, index: int, member: Estimate) -> None:
        values, row = vector(member), out[index]
        if signs is None:
            row[:] = values
            return
        values *= signs
        whole = cells - cells % width
        row[:] = values[:whole].reshape(-1, width).sum(axis=0)
        row[: cells - whole] += values[whole:]
        row *= math.sqrt(values @ values / (row @ row or 1))

    start = 0
    for members in groups:
        members.map(functools.partial(fill, rows[start:]))
        start += len(members)
    return rows
