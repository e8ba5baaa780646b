"""Estimate several images alike, and refuse to compare what was not."""

import reprlib
from collections.abc import Callable, Sequence
from typing import Any

from ..checks import check_choice
from ..images.frame import Frame
from ..images.pixels import Pixels
from .coded import TABLE_CELLS
from .estimates import Estimate, Settings
from .frequency import common_frame, count_together, for_each
from .maxent import NoDensityError, fit_estimate
from .offsets import MAX_CELLS, Offsets, check_offsets, is_range
from .ranks import grey_range
from .scales import Binning, check_levels, choose_scale, require_spread
from .thin import as_planes, longest_steps, only_slice


def shared_settings(
    images: Sequence[Pixels],
    offsets: Offsets,
    levels: int,
    equalize: Any,
    value_range: Any = None,
    symmetric: bool = False,
    moments: int = 0,
) -> Settings:
    """Check the options, and return settings that suit all of `images`.

    Regions that each lie on one slice are 2-D images, and a range reaches no further than the thinnest.
    """
    if is_range(offsets) or any(pixels.ndim == 2 for pixels in images):
        images = as_planes(images)
    frame = common_frame(images)
    longest = longest_steps(images) if is_range(offsets) else None
    chosen = check_offsets(offsets, images[0].ndim, check_levels(levels), longest)
    symmetric = check_choice("symmetric", symmetric, (False, True))
    return Settings(chosen, choose_scale(images, levels, equalize, value_range), frame, symmetric, moments)


def conform(pixels: Pixels, settings: Settings, owner: str = "the others") -> Pixels:
    """Return an image with the axes and the directions that the settings of `owner` need, or refuse it."""
    kinds, ndim = {2: "an image", 3: "a volume"}, len(settings.offsets.dims)
    shaped = only_slice(pixels) if ndim == 2 else pixels
    if shaped is None or shaped.ndim != ndim:
        raise ValueError(f"{pixels.name} is {kinds[pixels.ndim]}, but {owner} needs {kinds[ndim]}.")
    return settings.frame.conform(shaped, against=owner)


def estimate_images(images: Sequence[Pixels], settings: Settings) -> list[Estimate]:
    """Return the PDF of each of the images that `settings` were made for."""
    require_room(len(images), settings)
    return measure_images(images, settings, lambda estimate: estimate)


def measure_images(
    images: Sequence[Pixels], settings: Settings, measure: Callable[[Estimate], Any], owner: str | None = None
) -> list[Any]:
    """Estimate each image, and keep only what `measure` makes of it. `owner` is as in `estimate_together`."""
    if settings.cells > TABLE_CELLS:  # one such PDF keeps all threads busy, and several would fill the memory
        return [measure(estimate_together([pixels], settings, owner)) for pixels in images]
    return for_each(lambda pixels: measure(estimate_together([pixels], settings, owner)), images, images)


def estimate_together(images: Sequence[Pixels], settings: Settings, owner: str | None = None) -> Estimate:
    """Return one PDF, of all the images' pairs.

    If `settings` were made for other images, `owner` says whose they are. Without equalisation, values beyond
    the owner's grey scale then join its end bins.
    """
    images = [conform(pixels, settings, owner or "the others") for pixels in images]
    if owner and not settings.scale.cdf:
        for pixels in images:
            require_spread(pixels, settings.scale, grey_range(pixels))
    counted = count_together(images, settings)
    try:
        return fit_estimate(counted, settings.moments)
    except NoDensityError as error:
        raise NoDensityError(f"{images[0].name}: {error}") from None


def require_room(count: int, settings: Settings, *, spare: int = 0) -> None:
    """Refuse to hold `count` PDFs if they, and `spare` more to work in, would take over 2 GB."""
    cells = (count + spare) * settings.cells
    if cells > 2 * MAX_CELLS:
        raise ValueError(
            f"The PDFs of {count:,} images need room for {cells:,} values; the limit is {2 * MAX_CELLS:,} "
            "(2 GB). Give fewer images, levels or offsets."
        )


def comparable_frame(named: dict[str, Settings]) -> Frame:
    """Return the frame that settings share. Refuse any under which a PDF's cells stand for other things."""
    (first_name, first), *others = named.items()
    frame = first.frame
    for name, other in others:
        both = f"{first_name} and {name}"
        require_same_scale(first.scale, other.scale, both)
        if first.offsets is not other.offsets:
            require_same("offsets", first.offsets.wanted.tolist(), other.offsets.wanted.tolist(), both)
        frame = frame.join(other.frame, name=name, against=first_name)
    return frame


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
