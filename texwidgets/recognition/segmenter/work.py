"""One job on one image: tile by tile, and within a tile slice by slice."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ...compute.progress import progress
from ...compute.threads import contiguous, run_parallel, thread_count
from ...compute.tiling import Window, map_tiles
from ...images.pixels import Pixels
from . import novelty, smoothing
from .features import Features, Plane, grown
from .head import Head
from .lighting import Light
from .memory import Memory, is_small, plane_key
from .novelty import Novelty
from .pyramid import means
from .room import within_budget

USUAL_WINDOW = 25
"""The side over which "none of these" is judged, where no window is given."""


class Answer(NamedTuple):
    """What is known of the pixels of one slice of a tile's core.

    Attributes
    ----------
    probabilities
        (class, y, x).
    known
        False where a pixel is invalid, or has no window.
    p_values
        Of showing one of the classes, if they were asked for.
    """

    probabilities: np.ndarray
    known: np.ndarray
    p_values: np.ndarray | None


Outputs = Callable[[Answer], Sequence[np.ndarray]]


class _Evidence(NamedTuple):
    """What one slice says by itself: scores and validity on each grid, and what guides the smoothing."""

    scores: dict[int, np.ndarray]
    validity: dict[int, np.ndarray]
    guide: np.ndarray
    distances: Any
    shift: tuple[int, int]


@dataclass(frozen=True, eq=False)
class Work:
    """What to do with each tile. It holds no pixels, so it can be sent to a cluster."""

    features: Features
    window: int | None
    head: Head
    novelty: Novelty | None
    taps: dict[int, np.ndarray]
    outputs: Outputs
    dtypes: Sequence[DTypeLike]

    @property
    def reach(self) -> int:
        """How many slices a window takes in on each side."""
        return len(self.taps[self.features.coarsest]) // 2

    @property
    def smoothing_halo(self) -> int:
        return smoothing.EDGE_HALO if self.window is None else smoothing.pooled_halo(self.window)

    @property
    def pooling_halo(self) -> int:
        """How far from a pixel the scores or the distances are that its answer rests on."""
        return max(self.smoothing_halo, novelty.halo(self.window or USUAL_WINDOW) if self.novelty else 0)

    @property
    def halo(self) -> int:
        judged = Features(self.features.signature, coarsest=novelty.STEP).halo
        judged += novelty.halo(self.window or USUAL_WINDOW)
        return max(self.features.halo + self.smoothing_halo, judged if self.novelty else 0)

    def on_image(self, pixels: Pixels, box: Window, light: Any, memory: Memory) -> list[Any]:
        """Return the outputs for a box of an image. For a lazy image, they and `light` are lazy too."""
        if is_small(pixels):
            return self.on_tile(pixels, (0,) * pixels.ndim, box, light, memory)
        halo = [self.reach] * (pixels.ndim - 2) + [self.halo] * 2
        starts = [max(span.start - depth, 0) for span, depth in zip(box, halo, strict=True)]
        around = tuple(
            slice(at, span.stop + depth) for at, span, depth in zip(starts, box, halo, strict=True)
        )

        def on_tile(tile: Pixels, origin: tuple[int, ...], core: Window, light: Light) -> list[np.ndarray]:
            return self.on_tile(tile, tuple(np.add(origin, starts).tolist()), core, light)

        part = pixels[around]
        task = on_tile if part.lazy else within_budget(on_tile, part.shape)  # Dask has its own threads
        results = map_tiles(task, part, self.dtypes, halo=halo, label="Segmenting", shared=light)
        inner = tuple(slice(span.start - at, span.stop - at) for span, at in zip(box, starts, strict=True))
        return [result[..., *inner] for result in results]

    def on_tile(
        self, tile: Pixels, origin: tuple[int, ...], core: Window, light: Light, memory: Memory | None = None
    ) -> list[np.ndarray]:
        """Return the outputs for a tile's core. A volume's evidence is held for only a few slices at once."""

        def weigh(plane: Pixels, judged: bool = True) -> _Evidence:
            return self._evidence(light.apply(plane), origin[-2:], core[-2:], memory, judged=judged)

        if tile.ndim == 2:
            return list(self.outputs(self._answer(tile, {0: weigh(tile)}, 0, core)))
        slices, kinds = range(tile.shape[0])[core[0]], [np.dtype(dtype) for dtype in self.dtypes]
        shape = [span.stop - span.start for span in core]
        results = [np.empty((*kind.shape, *shape), kind.base) for kind in kinds]
        evidence: dict[int, _Evidence] = {}
        depth = len(self.taps[novelty.STEP]) // 2  # "none of these" has narrower windows than the head
        judged = range(slices.start - depth, slices.stop + depth)

        def finish(z: int) -> None:
            for result, part in zip(
                results, self.outputs(self._answer(tile[z], evidence, z, core[1:])), strict=True
            ):
                result[..., z - slices.start, :, :] = part

        with progress("Segmenting" if memory else None, len(slices)) as report:
            for batch in _batches(slices, 2 * thread_count()):
                needed = range(max(batch.start - self.reach, 0), min(batch.stop + self.reach, tile.shape[0]))
                evidence = {z: found for z, found in evidence.items() if z in needed}
                new = [z for z in needed if z not in evidence]
                # Around a single slice most are remembered, so the threads do better to share each one.
                each = map if len(slices) == 1 else run_parallel
                weighed = each(lambda z: weigh(tile[z], z in judged), new)
                evidence.update(zip(new, weighed, strict=True))
                run_parallel(finish, batch)
                report(batch.stop - slices.start)
        return results

    def _evidence(
        self, tile: Pixels, origin: tuple[int, ...], core: Window, memory: Memory | None, *, judged: bool
    ) -> _Evidence:
        """Return what a slice says about its `core`. Only one that is `judged` gets its distances."""
        judge = self.novelty if judged else None
        if memory is None:
            plane = self.features.describe(tile, origin, grown(core, self.pooling_halo))
            return self._scored(plane)._replace(distances=judge.log_distances(plane) if judge else None)
        key = plane_key(self.features, tile, origin)
        describe = functools.cache(lambda: memory.describe(self.features, tile, origin, key))
        evidence = memory.findings.recall((key, self.head), lambda: self._scored(describe()), _bytes)
        if judge is None:
            return evidence
        distances = memory.findings.recall(
            (key, judge), lambda: judge.log_distances(describe()), lambda found: found.nbytes
        )
        return evidence._replace(distances=distances)

    def _scored(self, plane: Plane) -> _Evidence:
        if self.window is None:
            guide = next(b.values[0] for b in plane.blocks if (b.kind, b.step) == ("value", 1))
        else:
            guide = next(b.trust for b in plane.blocks if b.trust is not None)
        return _Evidence(self.head.scores(plane), plane.validity, guide, None, plane.shift)

    def _answer(self, tile: Pixels, evidence: dict[int, _Evidence], z: int, core: Window) -> Answer:
        own = evidence[z]
        scores = {step: self._scores_across(evidence, z, step) for step in own.scores}
        inner = tuple(slice(s.start + by, s.stop + by) for s, by in zip(core, own.shift, strict=True))
        known = tile[core].validity()
        if self.window is None:
            probabilities = smoothing.along_edges(scores, own.guide, own.validity[1], self.head.context)[
                :, *inner
            ]
        else:
            probabilities = smoothing.pooled(scores, own.guide, self.window)[:, *inner]
            known = known & probabilities.any(axis=0)
        p_values = None
        if self.novelty:
            near = self._near(evidence, z, novelty.STEP)
            distances = np.sum([tap * other.distances for tap, other in near], axis=0)
            p_values = self.novelty.p_values(distances, self.window or USUAL_WINDOW)[inner]
        return Answer(contiguous(probabilities), known, p_values)

    def _scores_across(self, evidence: dict[int, _Evidence], z: int, step: int) -> np.ndarray:
        """Return one grid's scores in windows that reach across slices. A linear head allows that."""
        if len(self.taps[step]) == 1:
            return evidence[z].scores[step]
        sums = np.zeros((len(self.head.bias) + 1, *evidence[z].validity[step].shape), np.float32)
        for tap, near in self._near(evidence, z, step):
            weight = tap * near.validity[step]
            sums[:-1] += weight * near.scores[step]
            sums[-1] += weight
        return means(sums)

    def _near(self, evidence: dict[int, _Evidence], z: int, step: int) -> Iterator[tuple[Any, _Evidence]]:
        """Yield the weight and the evidence of each slice in the windows of one grid."""
        taps = self.taps[step]
        for index, tap in enumerate(taps, z - len(taps) // 2):
            if index in evidence:
                yield tap, evidence[index]


def _bytes(evidence: _Evidence) -> int:
    return sum(a.nbytes for a in (*evidence.scores.values(), *evidence.validity.values(), evidence.guide))


def _batches(items: range, size: int) -> Iterator[range]:
    return (items[start : start + size] for start in range(0, len(items), size))
