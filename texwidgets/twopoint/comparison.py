"""Estimate several images alike, and refuse to compare what was not."""

import math
import reprlib
from collections.abc import Callable, Sequence
from typing import Any

from ..compute.threads import run_parallel
from ..compute.tiling import TILE_PIXELS
from ..images.pixels import Pixels
from .estimates import Estimate, Settings, Spacing
from .frequency import Quantized
from .maxent import NoDensityError, fit_estimate
from .offsets import MAX_CELLS, Offsets, check_offsets
from .ranks import grey_range
from .scales import Binning, check_levels, choose_scale, require_spread


def shared_settings(
    images: Sequence[Pixels],
    offsets: Offsets,
    levels: int,
    equalize: Any,
    value_range: Any = None,
    symmetric: bool = False,
    moments: int = 0,
) -> Settings:
    """Check the options, and return settings that suit all of `images`."""
    spacing = Spacing()
    for pixels in images:
        both = f"{images[0].name} and {pixels.name}"
        if pixels.ndim != images[0].ndim:
            raise ValueError(f"{both} are an image and a volume: give only images, or only volumes.")
        spacing = spacing.join(Spacing.of(pixels), both)
    chosen = check_offsets(offsets, images[0].ndim, check_levels(levels))
    return Settings(chosen, choose_scale(images, levels, equalize, value_range), spacing, symmetric, moments)


def estimate_images(images: Sequence[Pixels], settings: Settings) -> list[Estimate]:
    """Return the PDF of each of the images that `settings` were made for."""
    cells = math.prod([len(images), len(settings.offsets.distinct), settings.scale.levels**2])
    if cells > 2 * MAX_CELLS:
        raise ValueError(
            f"The PDFs of {len(images):,} images would hold {cells:,} values; the limit is {2 * MAX_CELLS:,} "
            "(2 GB). Give fewer images, levels or offsets."
        )
    return _each(lambda pixels: _estimate(pixels, settings), images)


def measure_images(
    images: Sequence[Pixels], settings: Settings, owner: str, measure: Callable[[Estimate], Any]
) -> list[Any]:
    """Estimate new images with the settings of `owner`, and keep only what `measure` makes of each.

    Without equalisation, values beyond the owner's grey scale join its end bins.
    """
    kinds, ndim = {2: "an image", 3: "a volume"}, len(settings.offsets.dims)

    def check_and_measure(pixels: Pixels) -> Any:
        if pixels.ndim != ndim:
            raise ValueError(f"{pixels.name} is {kinds[pixels.ndim]}, but {owner} needs {kinds[ndim]}.")
        settings.spacing.join(Spacing.of(pixels), f"{pixels.name} and {owner}")
        if not settings.scale.cdf:
            require_spread(pixels, settings.scale, grey_range(pixels))
        return measure(_estimate(pixels, settings))

    return _each(check_and_measure, images)


def require_comparable(a: Settings, b: Settings, both: str) -> None:
    """Refuse two sets of settings under which a PDF's cells do not stand for the same things."""
    require_same_scale(a.scale, b.scale, both)
    a.spacing.join(b.spacing, both)
    if a.offsets is not b.offsets:
        require_same("offsets", a.offsets.wanted.tolist(), b.offsets.wanted.tolist(), both)


def require_same_scale(a: Binning, b: Binning, both: str) -> None:
    """Refuse two grey scales that differ; `both` names their owners."""
    require_same("levels", a.levels, b.levels, both)
    require_same("equalize settings", a.equalize, b.equalize, both)
    require_same("grey scales", (a.low, a.high), (b.low, b.high), both)


def require_same(what: str, a: Any, b: Any, both: str) -> None:
    """Refuse a setting, called `what`, that differs between `both`."""
    if a != b:
        raise ValueError(
            f"{both} have different {what} ({reprlib.repr(a)} and {reprlib.repr(b)}), so they cannot be "
            "compared: estimate both with the same offsets, levels, equalize and value_range."
        )


def _estimate(pixels: Pixels, settings: Settings) -> Estimate:
    counted = Quantized(pixels, settings.scale).estimate(settings.offsets, settings.symmetric)
    try:
        return fit_estimate(counted, settings.moments)
    except NoDensityError as error:
        raise NoDensityError(f"{pixels.name}: {error}") from None


def _each(task: Callable[[Pixels], Any], images: Sequence[Pixels]) -> list[Any]:
    """Give each thread an image, unless the images are large enough to keep all threads busy in turn."""
    if any(pixels.lazy or math.prod(pixels.shape) > 16 * TILE_PIXELS for pixels in images):
        return [task(pixels) for pixels in images]
    return run_parallel(task, images, label="Estimating PDFs")
