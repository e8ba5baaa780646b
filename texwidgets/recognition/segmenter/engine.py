"""All that a segmenter fits: a signature's units, the light, the head, and "none of these"."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import xarray as xr
from numpy.typing import DTypeLike

from ...compute.tiling import Window
from ...images.intake import require_contrast
from ...images.pixels import Pixels
from ...stored import stored_array
from ..signature import CELL, Signature
from . import novelty
from .features import Features, slice_taps
from .head import Head
from .lighting import Light, Lighting
from .memory import Memory
from .novelty import Novelty
from .survey import survey
from .training import Example, Patch, Training, gather, painted_greys
from .work import Outputs, Work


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
        patches: list[Patch],
        numbers: np.ndarray,
        *,
        window: int | None,
        context: float | None,
        relight: bool,
        signature_for: Callable[[list[Pixels]], Signature],
        memory: Memory,
    ) -> Self:
        memory.findings.clear()  # they were an earlier head's
        surveys = [survey(example.pixels) for example in examples]
        surveys = [s.compute() if e.pixels.lazy else s for s, e in zip(surveys, examples, strict=True)]
        samples = [s.as_image(e.pixels.name) for s, e in zip(surveys, examples, strict=True)]
        require_contrast([example.pixels for example in examples if not example.pixels.lazy] or samples)
        signature = signature_for(samples)
        lighting, lights = None, [Light()] * len(examples)
        if relight:
            if len(samples) > 1:  # the others are brought to the first one's light
                signature = signature.in_units_of(samples[:1])
            greys = painted_greys(examples, patches, signature) if len(samples) > 1 else [{}]
            lighting = Lighting.fit(signature, surveys, greys)
            lights = lighting.known
        features = features_for(signature, window)
        training = gather(examples, patches, numbers, with_novelty(features), lights, memory)
        read = [(kind, step) for kind, step in training.layout if step <= features.coarsest]
        head = Head.fit(
            training.painted, training.anywhere, read, len(numbers), context if window is None else 1.0
        )
        return cls(features, window, head, lighting, training)

    @functools.cached_property
    def novelty(self) -> Novelty:
        if isinstance(self.basis, Novelty):
            return self.basis
        return Novelty.fit(self.basis.painted, self.basis.layout, len(self.head.bias))

    def apply(
        self,
        pixels: Pixels,
        outputs: Outputs,
        dtypes: Sequence[DTypeLike],
        memory: Memory,
        *,
        p_values: bool = False,
        box: Window | None = None,
    ) -> list[Any]:
        """Return the arrays that `outputs` makes of the answers: for the image, or for a `box` of it."""
        features = with_novelty(self.features) if p_values else self.features
        judge = self.novelty if p_values else None
        work = Work(features, self.window, self.head, judge, slice_taps(pixels), outputs, dtypes)
        box = box or tuple(slice(0, size) for size in pixels.shape)
        return work.on_image(pixels, box, self._light_of(pixels), memory)

    def to_dataset(self) -> xr.Dataset:
        head = self.head
        parts = [self.features.signature.to_dataset(), self.novelty.to_dataset()]
        parts += [self.lighting.to_dataset()] if self.lighting else []
        dataset = xr.merge(parts, combine_attrs="override").assign(
            head_centre=("input", head.centre),
            head_weights=(("sample", "input"), head.weights),
            head_bias=("sample", head.bias),
        )
        return dataset.assign_attrs({"window": self.window} if self.window else {}, head_context=head.context)

    @classmethod
    def from_dataset(cls, dataset: xr.Dataset) -> Self:
        signature, window = Signature.from_dataset(dataset), dataset.attrs.get("window")
        features = features_for(signature, window)
        layout = features.layout()
        head = Head(
            stored_array(dataset, "head_centre", {"input": len(layout)}),
            stored_array(dataset, "head_weights", {"sample": None, "input": len(layout)}),
            stored_array(dataset, "head_bias", {"sample": None}),
            float(dataset.attrs["head_context"]),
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
