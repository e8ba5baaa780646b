"""A fitted segmenter's parts, and their work on an image: tile by tile, and slice by slice within a tile."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import xarray as xr
from numpy.typing import DTypeLike

from ...compute.progress import progress
from ...compute.threads import contiguous, run_parallel, thread_count
from ...compute.tiling import Window, map_tiles
from ...images.pixels import Pixels
from ...stored import stored_array
from ..signature import CELL, Signature
from . import novelty, smoothing
from .features import Features, slice_taps
from .head import Head, importance
from .lighting import Light, Lighting
from .memory import Memory, is_small
from .novelty import Novelty
from .pyramid import means
from .survey import survey
from .training import Example, Training, gather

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


class _Evidence(NamedTuple):
    """What one slice says by itself: scores and validity on each grid, and what guides the smoothing."""

    scores: dict[int, np.ndarray]
    validity: dict[int, np.ndarray]
    guide: np.ndarray
    distances: np.ndarray | None
    shift: tuple[int, int]


def features_for(signature: Signature, window: int | None) -> Features:
    """Return what the head reads. With a window, only small windows vote: wide ones would shift borders."""
    return Features(signature) if window is None else Features(signature, finest=CELL, coarsest=CELL)


def with_novelty(features: Features) -> Features:
    """Return the same features, followed by any that only "none of these" needs."""
    return replace(features, coarsest=max(features.coarsest, novelty.STEP))


@dataclass(frozen=True, eq=False)
class Engine:
    """Everything that was fitted. `basis` is the `Novelty`, or what it will be fitted to if it is needed."""

    features: Features
    window: int | None
    head: Head
    lighting: Lighting | None
    basis: Novelty | Training

    @classmethod
    def fit(
        cls,
        examples: list[Example],
        patches: list[Any],
        numbers: np.ndarray,
        *,
        window: int | None,
        relight: bool,
        signature_for: Callable[[list[Pixels]], Signature],
        memory: Memory,
    ) -> Self:
        surveys = [survey(example.pixels) for example in examples]
        surveys = [s.compute() if e.pixels.lazy else s for s, e in zip(surveys, examples, strict=True)]
        samples = [s.as_image(e.pixels.name) for s, e in zip(surveys, examples, strict=True)]
        signature = signature_for(samples)
        lighting, lights = None, [Light()] * len(examples)
        if relight:
            if len(samples) > 1:  # the others are brought to the first one's light
                signature = signature.in_units_of(samples[:1])
            lighting = Lighting.fit(signature, surveys)
            lights = [Light(*pair) for pair in lighting.lights.tolist()]
        features = features_for(signature, window)
        training = gather(examples, patches, numbers, with_novelty(features), lights, memory)
        read = [(kind, step) for kind, step in training.layout if step <= features.coarsest]
        importances = np.array([importance(*entry, broad=window is not None) for entry in read], np.float32)
        head = Head.fit(training.painted, training.anywhere, importances, len(numbers))
        return cls(features, window, head, lighting, training)

    @functools.cached_property
    def novelty(self) -> Novelty:
        if isinstance(self.basis, Novelty):
            return self.basis
        return Novelty.fit(self.basis.painted, self.basis.layout, self.basis.cut_out)

    def apply(
        self,
        pixels: Pixels,
        outputs: Callable[[Answer], Sequence[np.ndarray]],
        dtypes: Sequence[DTypeLike],
        memory: Memory,
        *,
        p_values: bool = False,
    ) -> list[Any]:
        """Return arrays of the image's shape, which `outputs` makes of each slice of each tile."""
        judge = self.novelty if p_values else None
        features = with_novelty(self.features) if p_values else self.features
        work = _Work(features, self.window, self.head, judge, slice_taps(pixels), outputs, dtypes)
        light = self._light_of(pixels)
        if is_small(pixels):
            whole = tuple(slice(0, size) for size in pixels.shape)
            return work.on_tile(pixels, (0,) * pixels.ndim, whole, light, memory)
        halo = [work.reach] * (pixels.ndim - 2) + [work.halo] * 2
        return map_tiles(work.on_tile, pixels, dtypes, halo=halo, label="Segmenting", shared=light)

    def to_dataset(self) -> xr.Dataset:
        head = self.head
        parts = [self.features.signature.to_dataset(), self.novelty.to_dataset()]
        parts += [self.lighting.to_dataset()] if self.lighting else []
        dataset = xr.merge(parts, combine_attrs="override").assign(
            head_centre=("input", head.centre),
            head_weights=(("sample", "input"), head.weights),
            head_bias=("sample", head.bias),
        )
        return dataset.assign_attrs({"window": self.window} if self.window else {})

    @classmethod
    def from_dataset(cls, dataset: xr.Dataset) -> Self:
        signature, window = Signature.from_dataset(dataset), dataset.attrs.get("window")
        features = features_for(signature, window)
        layout = features.layout()
        head = Head(
            stored_array(dataset, "head_centre", {"input": len(layout)}),
            stored_array(dataset, "head_weights", {"sample": None, "input": len(layout)}),
            stored_array(dataset, "head_bias", {"sample": None}),
        )
        lighting = Lighting.from_dataset(dataset, signature) if "lights" in dataset else None
        return cls(
            features, window, head, lighting, Novelty.from_dataset(dataset, with_novelty(features).layout())
        )

    def _light_of(self, pixels: Pixels) -> Any:
        if self.lighting is None:
            return Light()
        if not pixels.lazy:
            return self.lighting.light_of(survey(pixels))
        import dask

        return dask.delayed(self.lighting.light_of)(survey(pixels))


@dataclass(frozen=True, eq=False)
class _Work:
    """One job on one image. It holds no pixels, so it can be sent to a cluster."""

    features: Features
    window: int | None
    head: Head
    novelty: Novelty | None
    taps: dict[int, np.ndarray]
    outputs: Callable[[Answer], Sequence[np.ndarray]]
    dtypes: Sequence[DTypeLike]

    @property
    def reach(self) -> int:
        """How many slices a window takes in on each side."""
        return len(self.taps[self.features.coarsest]) // 2

    @property
    def halo(self) -> int:
        after = smoothing.EDGE_HALO if self.window is None else smoothing.pooled_halo(self.window)
        judged = Features(self.features.signature, coarsest=novelty.STEP).halo
        judged += novelty.halo(self.window or USUAL_WINDOW)
        return max(self.features.halo + after, judged if self.novelty else 0)

    def on_tile(
        self, tile: Pixels, origin: tuple[int, ...], core: Window, light: Light, memory: Memory | None = None
    ) -> list[np.ndarray]:
        """Return the outputs for a tile's core. A volume's evidence is held for only a few slices at once."""

        def weigh(plane: Pixels) -> _Evidence:
            return self._evidence(light.apply(plane), origin[-2:], memory)

        if tile.ndim == 2:
            return list(self.outputs(self._answer(tile, {0: weigh(tile)}, 0, core)))
        slices, kinds = range(tile.shape[0])[core[0]], [np.dtype(dtype) for dtype in self.dtypes]
        shape = [span.stop - span.start for span in core]
        results = [np.empty((*kind.shape, *shape), kind.base) for kind in kinds]
        evidence: dict[int, _Evidence] = {}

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
                evidence.update(zip(new, run_parallel(lambda z: weigh(tile[z]), new), strict=True))
                run_parallel(finish, batch)
                report(batch.stop - slices.start)
        return results

    def _evidence(self, tile: Pixels, origin: tuple[int, ...], memory: Memory | None) -> _Evidence:
        features = self.features
        plane = memory.describe(features, tile, origin) if memory else features.describe(tile, origin)
        if self.window is None:
            guide = next(b.values[0] for b in plane.blocks if (b.kind, b.step) == ("value", 1))
        else:
            guide = next(b.trust for b in plane.blocks if b.trust is not None)
        distances = self.novelty and self.novelty.log_distances(plane)
        return _Evidence(self.head.scores(plane), plane.validity, guide, distances, plane.shift)

    def _answer(self, tile: Pixels, evidence: dict[int, _Evidence], z: int, core: Window) -> Answer:
        own = evidence[z]
        scores = {step: self._scores_across(evidence, z, step) for step in own.scores}
        inner = tuple(slice(s.start + by, s.stop + by) for s, by in zip(core, own.shift, strict=True))
        known = tile[core].validity()
        if self.window is None:
            probabilities = smoothing.along_edges(scores, own.guide, own.validity[1])[:, *inner]
        else:
            probabilities = smoothing.pooled(scores, own.guide, self.window)[:, *inner]
            known = known & probabilities.any(axis=0)
        p_values = None
        if self.novelty:
            distances = sum(tap * near.distances for tap, near in self._near(evidence, z, novelty.STEP))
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


def _batches(items: range, size: int) -> Iterator[range]:
    return (items[start : start + size] for start in range(0, len(items), size))
