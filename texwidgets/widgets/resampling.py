"""The offer to bring images of different pixel sizes to one."""

from collections.abc import Sequence

from ..images.frame import Frame, PixelSizeError
from ..images.intake import as_pixels
from ..images.pixels import Pixels
from ..images.resampling import resample
from .settings import Toggle

Spacing = tuple[float, ...]

LABEL = "Match pixel sizes"


def offer() -> Toggle:
    """Return the setting. An explorer hides it while `needed` finds nothing to do."""
    return Toggle(label=LABEL, help="Resamples to the coarser pixels.")


def needed(images: Sequence[Pixels]) -> list[Spacing | None]:
    """Return for each image the pixel size that `texwidgets.resample` must give it, or None.

    All go to the coarsest size: finer pixels would hold detail that the other images never had.
    """
    coarsest = images[0]
    for pixels in images[1:]:
        wanted = _spacing_like(pixels, coarsest)
        if wanted and wanted[-1] < (pixels.axes[-1].step or 0):
            coarsest = pixels
    return [_spacing_like(pixels, coarsest) for pixels in images]


def apply(images: Sequence[Pixels], spacings: Sequence[Spacing | None], accepted: bool) -> list[Pixels]:
    """Return the images at one pixel size, or, until the offer is `accepted`, raise it as an error."""
    if any(spacings) and not accepted:
        sizes = dict.fromkeys(f"{a.step:.4g} {a.unit}".strip() for p in images if (a := p.axes[-1]).step)
        raise ValueError(
            f"The images have pixels of different sizes ({', '.join(list(sizes)[:4])}), so one texture would "
            f'look different in them: tick "{LABEL}".'
        )
    return [
        as_pixels(resample(pixels, spacing), name=pixels.name, bands=True) if spacing else pixels
        for pixels, spacing in zip(images, spacings, strict=True)
    ]


def _spacing_like(pixels: Pixels, other: Pixels) -> Spacing | None:
    """Return the other image's pixel size in this one's units, if it differs and the units compare."""
    try:
        Frame.of([other]).conform(pixels)
    except PixelSizeError as error:
        return error.spacing or None
    return None
