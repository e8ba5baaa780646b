"""A sample as windows, and the metric that their scatter gives."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from ...compute.threads import run_parallel, single_blas
from ..metric import Metric, shrink, whitener
from ..signature import CELL, box_taps
from ..signature.sites import box_sums
from . import allowances
from .windows import Reader

SHRINKAGE = 0.2
"""How much the features' correlations are weakened. On Brodatz plates, 0.05 to 0.5 do about as well."""

NOISE_SHARE = 0.6
"""The part of a feature's variance in noise that is added to its variance in the sample.

A regular texture shows next to none, yet drifts as much as any other. Tuned on Brodatz plates.
"""


SEGMENTED_NOISE = 0.2
"""The share of that for a two-valued image, in which it would drown what rare pores show. Tuned on pores."""


class Piece(NamedTuple):
    """A part of the sample: its planes, the example that it is from, and how much that one counts.

    With a `focus`, only the windows on those pixels count, and the rest of the planes is their surroundings.
    """

    planes: np.ndarray
    example: int
    weight: float = 1.0
    focus: np.ndarray | None = None


@dataclass(frozen=True)
class SampleWindows:
    """The windows around every cell of a sample, piece after piece.

    Attributes
    ----------
    small, large
        (feature, cell), for the reader's small window and for its whole one.
    small_weights, large_weights
        How much each of those counts.
    coverage
        The part of each large window that was usable.
    """

    reader: Reader
    pieces: list[Piece]
    shapes: list[tuple[int, ...]]
    small: np.ndarray
    small_weights: np.ndarray
    large: np.ndarray
    large_weights: np.ndarray
    coverage: np.ndarray

    @classmethod
    def read(cls, reader: Reader, pieces: list[Piece]) -> Self:
        def read_piece(piece: Piece) -> list[np.ndarray]:
            cells = reader.signature.cells(piece.planes)
            arrays = []
            for side, sums in ((reader.small_window, cells.copy()), (reader.window, cells)):
                windows = reader.windows(sums, side)
                weights = windows.coverage * _on_focus(piece.focus, cells.shape, side)
                arrays += [np.concatenate(windows.features), weights.ravel() * np.float32(piece.weight)]
            return [*arrays, windows.coverage]

        *arrays, coverages = zip(*run_parallel(read_piece, pieces), strict=True)
        joined = [np.concatenate(parts, axis=-1) for parts in arrays]
        coverage = np.concatenate([grid.ravel() for grid in coverages])
        return cls(reader, pieces, [grid.shape for grid in coverages], *joined, coverage)  # type: ignore[call-arg]

    @property
    def is_segmented(self) -> bool:
        """Whether the sample has just two values. Then it has no lighting or focus that could differ."""
        greys = (piece.planes[0] for piece in self.pieces)
        return not any(((grey > np.nanmin(grey)) & (grey < np.nanmax(grey))).any() for grey in greys)

    def only(self, examples: np.ndarray) -> Self:
        """Return the windows of some of the examples."""
        kept = [i for i, piece in enumerate(self.pieces) if piece.example in examples]
        cells = np.isin(self.each_cell(range(len(self.pieces))), kept)
        names = ("small", "small_weights", "large", "large_weights", "coverage")
        arrays = {name: getattr(self, name)[..., cells] for name in names}
        pieces, shapes = [self.pieces[i] for i in kept], [self.shapes[i] for i in kept]
        return replace(self, pieces=pieces, shapes=shapes, **arrays)

    def each_cell(self, values: range | np.ndarray) -> np.ndarray:
        """Repeat a value of each piece for all its cells."""
        return np.repeat(values, [math.prod(shape) for shape in self.shapes])

    def grids(self, flat: np.ndarray) -> list[np.ndarray]:
        """Split a value for every cell into the pieces' grids, which are views."""
        ends = np.cumsum([math.prod(shape) for shape in self.shapes])
        return [part.reshape(s) for part, s in zip(np.split(flat, ends[:-1]), self.shapes, strict=True)]


class Scatter:
    """The scatter of a sample's small windows, from which any part can be taken out."""

    def __init__(self, sample: SampleWindows, noise_share: float = NOISE_SHARE) -> None:
        weights, reader = sample.small_weights, sample.reader
        photographed = not sample.is_segmented
        mostly_whole = weights >= sample.each_cell(np.array([g.max() for g in sample.grids(weights)])) / 2
        self._weights = np.where(mostly_whole, weights, 0)
        self._total, self._roots = float(self._weights.sum()), np.sqrt(self._weights)
        self._mean = sample.large @ sample.large_weights / sample.large_weights.sum()
        centre = sample.small @ self._weights / self._total
        self._rows = np.multiply(sample.small.T - centre, self._roots[:, None], order="C")
        fullest = max((piece.planes for piece in sample.pieces), key=lambda p: np.isfinite(p).sum())
        jobs: list[Callable[[], Any]] = [
            lambda: allowances.room_for_shifts(reader.signature, fullest) if photographed else 0,
            lambda: allowances.room_for_turns_and_light(reader.signature, fullest),
            lambda: self._rows.T @ self._rows,
        ]
        with single_blas:
            *rooms, self._scatter = run_parallel(operator.call, jobs)
        self._scatter[np.diag_indices(len(centre))] *= 1.001  # rounding cannot then leave it indefinite
        self._room = sum(rooms)
        self._slack = reader.signature.slack() if photographed else 1.0
        noise_share *= 1 if photographed else SEGMENTED_NOISE
        self._floor = noise_share * allowances.noise_variances(reader.signature) / reader.small_window**2

    def share(self, held: np.ndarray) -> float:
        """Return the part of the sample that the `held` cells make up."""
        return float(self._weights[held].sum()) / self._total

    def metric(self, held: np.ndarray | None = None) -> Metric:
        """Return the metric of the sample, or the one that it would have without the `held` cells."""
        mean, covariance = self._mean, self._scatter / self._total
        if held is not None:
            rows, kept = self._rows[held], self._total * (1 - self.share(held))
            moved = -(self._roots[held] @ rows) / kept
            rows = np.vstack([rows, moved * math.sqrt(kept)])
            mean, covariance = mean + moved, (self._scatter - rows.T @ rows) / np.float32(kept)
        covariance = shrink(covariance, SHRINKAGE, self._floor, self._slack)
        covariance += self._room
        return Metric(mean, whitener(covariance))


def _on_focus(focus: np.ndarray | None, shape: tuple[int, int], side: float) -> np.ndarray | float:
    """Weigh each window by how much of it lies on the focus, so that those most on it count most."""
    if focus is None:
        return 1.0
    padded = np.zeros((shape[0] * CELL, shape[1] * CELL), np.float32)
    padded[: focus.shape[0], : focus.shape[1]] = focus
    counts = padded.reshape(shape[0], CELL, shape[1], CELL).sum(axis=(1, 3))
    shares = box_sums(counts.reshape(1, -1).copy(), *shape, box_taps(side)).reshape(shape) / side**2
    return shares**2 * (counts > 0)
