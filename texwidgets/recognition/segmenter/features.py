"""What the segmenter sees around a pixel: features on grids of 1 to 32 pixels a cell.

Each feature lives on the coarsest grid that can carry it, so wide windows cost almost nothing.

Saved models hold a weight for each feature, in this order. A change here needs a new file format.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...compute.threads import contiguous, run_parallel
from ...compute.tiling import Window
from ...images.pixels import Pixels
from ..signature import CELL, Signature, box_taps
from ..signature.sites import box_sums
from .pyramid import blur, halve, local_shape, mean_and_anisotropy, means

STEPS = (1, 2, 4, 8, 16, 32)
"""The side of a cell on each grid. A feature's window is about three cells wide."""

TEXTURE_STEPS = (4, 8, 16)
"""The grids that hold the signature, in windows of about 8, 20 and 48 pixels."""

LAST_POOLED = 8
"""Slopes and curvatures up to this grid are pooled on the coarser ones, as measures of texture."""

EXTREME = 30
"""Values further from the centre, in standard deviations, are drawn in: a hot pixel stays a local matter."""

HINGES = np.array([-1.5, -0.5, 0.5], np.float32)
"""Ramps of grey start here, so that one class can be both darker and brighter than another."""

FAINT = 0.01
"""Added to a slope or a curvature before its log, in standard deviations: less than this is noise."""

ENOUGH_COVERAGE = 0.3
"""A window with less of its area usable is noisy, and is drawn towards the mean. A corner's has about 0.1."""

THICKEST = 17
"""The most that a window reaches across slices, in pixels and in slices. It bounds a tile's memory."""

EVEN_PAIRS = ("step", "step_evenness", "step_peakedness", "bend", "bend_sign")
ODD_PAIRS = ("step_sign", "step_level")
"""The signature's pair statistics that stay the same in a half turn; and those that do not: unused."""

BINOMIAL = np.array([0.25, 0.5, 0.25], np.float32)

Layout = list[tuple[str, int]]
"""The kind and the grid of each feature."""


class Block(NamedTuple):
    """Features of one kind on one grid.

    Attributes
    ----------
    values
        (feature, y, x).
    trust
        (y, x): from 0, where the features are unknown and count as their mean, to 1. None means 1.
    """

    kind: str
    step: int
    values: np.ndarray
    trust: np.ndarray | None = None


class Plane(NamedTuple):
    """The features of a 2-D tile, on grids that start `shift` pixels before it; within it, if negative.

    Attributes
    ----------
    validity
        For each step, (y, x): the valid share of each cell's window.
    """

    blocks: list[Block]
    validity: dict[int, np.ndarray]
    shift: tuple[int, int]

    def layout(self) -> Layout:
        return [(block.kind, block.step) for block in self.blocks for _ in range(len(block.values))]


@dataclass(frozen=True, eq=False)
class Features:
    """How to describe a tile: by a signature, and on the grids from `finest` to `coarsest`."""

    signature: Signature
    finest: int = STEPS[0]
    coarsest: int = STEPS[-1]

    @property
    def steps(self) -> tuple[int, ...]:
        return tuple(step for step in STEPS if self.finest <= step <= self.coarsest)

    @property
    def halo(self) -> int:
        """How far away a pixel can change a feature that is interpolated at another."""
        # Halving reaches 1.5 cells, blurring 1, and doubling 1.5; pooled slopes add 2 of their own cells.
        pooled = 4 * self.coarsest + 2 * min(LAST_POOLED, self.coarsest // 2)
        return max(pooled, self.texture_halo)

    @property
    def texture_halo(self) -> int:
        """The same for the signature alone, which is most of the work. It covers any grid's doubling too."""
        return 4 * min(self.coarsest, TEXTURE_STEPS[-1]) + self.signature.halo

    def describe(self, tile: Pixels, origin: tuple[int, ...], wanted: Window | None = None) -> Plane:
        """Return the features of a 2-D tile that starts at `origin` in its image.

        If only a part of the tile is `wanted`, the grids cover little more, and are right only there.
        """
        top, left = (start % STEPS[-1] for start in origin)
        planes = _padded(self.signature.planes(tile), top, left)
        wanted = wanted or tuple(slice(0, size) for size in tile.shape)
        rows, columns = kept = _whole_cells(grown(wanted, self.texture_halo), (top, left))
        shift = top - rows.start, left - columns.start
        cells = self.signature.cells(planes[:, *kept], (origin[0] - shift[0], origin[1] - shift[1]))
        sums = {CELL: [part[:, : math.prod(cells.shape)].reshape(-1, *cells.shape) for part in cells.sums]}
        for step in TEXTURE_STEPS[1:]:
            if step <= self.coarsest:
                sums[step] = run_parallel(halve, sums[step // 2])
        validity: dict[int, np.ndarray] = {}
        jobs = [self._texture_blocks(step, sums[step]) for step in sums]
        pixel_blocks = (
            block._replace(values=_cut(block.values, block.step, kept))
            for block in self._pixel_blocks(planes, validity)
        )
        jobs.insert(1, pixel_blocks)  # the two longest come first
        blocks = itertools.chain.from_iterable(run_parallel(list, jobs))
        validity = {step: _cut(share, step, kept) for step, share in validity.items()}
        return Plane(sorted(blocks, key=lambda block: (block.step, block.kind)), validity, shift)

    def layout(self) -> Layout:
        """Return the kind and the grid of each feature."""
        bands = self.signature.bands
        blank = Pixels(np.zeros((1, 1, bands)), banded=True) if bands else Pixels(np.zeros((1, 1)))
        return self.describe(blank, (0, 0)).layout()

    def _pixel_blocks(self, planes: np.ndarray, validity: dict[int, np.ndarray]) -> Iterator[Block]:
        """Yield the values, their local shape and its pooled energy; and fill in `validity`."""
        sums = self._weighted_values(planes)
        energies: list[np.ndarray] = []
        if self.finest == 1:
            yield Block("pixel", 1, sums[:-1])
        for step in STEPS[: STEPS.index(self.coarsest) + 1]:
            if step > 1:
                sums = halve(sums)
            smooth = blur(sums if step > 1 else sums[[0, -1]])  # other bands are smoothed from the next grid
            values, validity[step] = means(smooth), smooth[-1] if step > 1 else sums[-1]
            found = [Block("value", step, values)]
            if step == 1:
                found.append(Block("hinge", step, (values - HINGES[:, None, None]).clip(0, 1)))
            if step >= CELL:
                found.append(Block("energy", step, _energy_features(energies, smooth[-1])))
            if step < STEPS[-1]:  # on the coarsest grid, it would widen every tile's halo
                energies = [halve(energy) for energy in energies]  # for the next grid
                shape, energy = local_shape(values[0], sums[-1])
                found.append(Block("shape", step, shape))
                if step <= LAST_POOLED:
                    energies.append(energy)
            if step >= self.finest:
                yield from found

    def _weighted_values(self, planes: np.ndarray) -> np.ndarray:
        """Return grey, what the hues or the bands add to it, and validity; all 0 at invalid pixels."""
        count = 3 if self.signature.colour else len(planes)
        sums = np.empty((count + 1, *planes.shape[1:]), np.float32)
        valid = ~np.isnan(planes[0])
        np.clip(planes[:count], -EXTREME, EXTREME, out=sums[:-1])
        if not self.signature.colour:
            sums[1:-1] -= sums[0]
        sums[-1] = valid
        np.copyto(sums, 0, where=~valid)
        return sums

    def _texture_blocks(self, step: int, sums: list[np.ndarray]) -> Iterator[Block]:
        """Yield the signature on one grid, whose cells' `sums` are overwritten.

        Its landmarks know direction. Its pair statistics are split into a mean over the directions and how
        much they differ, neither of which changes when a texture turns.
        """
        shape = sums[0].shape[1:]
        windows = [box_sums(part.reshape(len(part), -1), *shape, BINOMIAL) for part in sums]
        rows, coverage = self.signature.features(windows, CELL**2)
        trust = np.minimum(coverage / ENOUGH_COVERAGE, 1).astype(np.float32).reshape(shape)
        statistics, greys = [], []
        for group, values in zip(self.signature.groups, rows, strict=True):
            name = group.name.partition("_")[2] if group.name.startswith("scale") else group.name
            if name == "landmark" and step < TEXTURE_STEPS[-1]:  # in wide windows, they only overfit
                yield Block("landmarks", step, values.reshape(-1, *shape), trust)
            elif name in EVEN_PAIRS:
                statistics.append(mean_and_anisotropy(values))
            elif name in ("grey_bin", "brightness", "band_mean"):
                greys.append(values)
            elif name not in ("landmark", *ODD_PAIRS):
                statistics.append(values)
        yield Block("greys", step, np.concatenate(greys).reshape(-1, *shape), trust)
        yield Block("statistics", step, np.concatenate(statistics).reshape(-1, *shape), trust)


def slice_taps(pixels: Pixels) -> dict[int, np.ndarray]:
    """Return, for each grid, the weights with which a window takes in the slices around its own.

    An image, a series, and a volume whose spacing is unknown have the single weight 1.
    """
    thickness = pixels.slice_thickness()
    widest = THICKEST * min(thickness, 1)
    return {step: box_taps(min(2 * step - 1, widest), step=thickness) for step in STEPS}


def grown(window: Window, margin: int) -> Window:
    """Return a window with a margin on every side. It may pass the borders of its tile."""
    return tuple(slice(span.start - margin, span.stop + margin) for span in window)


def _whole_cells(window: Window, shift: tuple[int, int]) -> Window:
    """Return the coarsest cells that hold a window of a tile, in pixels of its padded planes."""
    cell = STEPS[-1]
    return tuple(
        slice(max((span.start + by) // cell, 0) * cell, math.ceil((span.stop + by) / cell) * cell)
        for span, by in zip(window, shift, strict=True)
    )


def _cut(grid: np.ndarray, step: int, window: Window) -> np.ndarray:
    """Return the cells of a grid that lie in a window of pixels."""
    rows, columns = (slice(span.start // step, span.stop // step) for span in window)
    return contiguous(grid[..., rows, columns])


def _padded(planes: np.ndarray, top: int, left: int) -> np.ndarray:
    """Surround planes with invalid pixels, so that they fill whole cells of the coarsest grid."""
    cell = STEPS[-1]
    height, width = planes.shape[1:]
    margins = [(0, 0), (top, -(top + height) % cell), (left, -(left + width) % cell)]
    return np.pad(planes, margins, constant_values=np.nan) if np.any(margins) else planes


def _energy_features(energies: list[np.ndarray], weight: np.ndarray) -> np.ndarray:
    """Return, for each finer grid, the logs of five pooled sizes, and how well its slopes line up."""
    pooled = np.stack([blur(energy) for energy in energies])
    pooled *= 1 / np.maximum(weight, 1e-12)
    out = np.empty((len(pooled), 6, *weight.shape), np.float32)
    np.log(pooled[:, :5] + FAINT, out=out[:, :5])
    out[:, 5] = np.sqrt(pooled[:, 6] ** 2 + pooled[:, 7] ** 2) / (pooled[:, 5] + FAINT**2)
    return out.reshape(-1, *weight.shape)
