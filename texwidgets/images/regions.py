"""Resolve what users give as a region or as a sample. Everything that takes one comes here."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from .intake import as_pixels, list_items, separate_planes
from .masks import as_box, as_labels, as_mask, is_one_label, is_slices
from .pixels import Pixels, bounds

__all__ = ["Region", "Samples", "as_labels", "as_region", "as_samples"]


@dataclass(frozen=True, eq=False)
class Region:
    """A part of an image: the `box` around it, and which pixels are `inside` that box (None for all)."""

    box: tuple[slice, ...]
    inside: np.ndarray | None
    name: str

    def cut(self, pixels: Pixels) -> Pixels:
        """Return this part of the image, in memory, with its geometry. Pixels outside it are invalid."""
        part = replace(pixels[self.box], name=self.name).compute()
        if self.inside is not None:
            part = replace(part, valid=self.inside & part.validity())
        return as_pixels(part, name=self.name)

    def mask(self, shape: tuple[int, ...]) -> np.ndarray:
        """Return booleans of the whole image's shape."""
        whole = np.zeros(shape, bool)
        whole[self.box] = True if self.inside is None else self.inside
        return whole


class Samples(NamedTuple):
    """The examples of one texture: parts of the image, and images of their own."""

    regions: list[Region]
    images: list[Pixels]

    def cut(self, pixels: Pixels) -> list[Pixels]:
        """Return every example as an image in memory."""
        return [region.cut(pixels) for region in self.regions] + self.images


def as_region(region: Any, pixels: Pixels, *, name: str = "region") -> Region:
    """Resolve slices, a mask, a path to a mask, or ``(labels, number)``.

    Slices and bare arrays are in the order of the user's image, and the result in that of `pixels`.
    """
    if is_slices(region):
        return Region(as_box(region, pixels, name), None, name)
    chosen = np.asarray(as_mask(region, pixels, name=name))
    if not chosen.any():
        raise ValueError(f"{name} is empty: in a mask, nonzero marks the pixels of the sample.")
    box = bounds(chosen)
    return Region(box, chosen[box], name)


def as_samples(
    sample: Any, pixels: Pixels, *, name: str = "sample", bands: bool = False, channel_axis: int | None = None
) -> Samples:
    """Resolve a region of `pixels`, an image, or a list of those.

    A two-valued array that lies on the image is a region. If the image is two-valued too, that is in doubt,
    and refused, unless it comes in a list of images.
    """
    single = is_slices(sample) or is_one_label(sample)
    found = Samples([], [])
    for label, item in [(name, sample)] if single else list_items(sample, name):
        if not (is_slices(item) or is_one_label(item)):
            axis = None if getattr(item, "shape", None) == pixels.shape else channel_axis
            image = as_pixels(item, name=label, bands=bands, series=True, channel_axis=axis)
            if not _is_mask(item, image, pixels, in_list=label != name):
                found.images.extend(separate_planes(image))
                continue
        found.regions.append(as_region(item, pixels, name=label))
    return found


def _is_mask(item: Any, image: Pixels, pixels: Pixels, *, in_list: bool) -> bool:
    """Tell whether a sample, checked as `image`, marks a part of `pixels` rather than shows a texture."""
    same_shape = sorted(image.shape) == sorted(pixels.shape)
    located = all(axis.direction for p in (image, pixels) for axis in p.axes[-2:])
    if not (same_shape or located) or isinstance(item, Pixels):
        return False
    count = _count_values(image)
    marks_all = image.valid is not None or getattr(item, "dtype", None) == np.dtype(bool)
    if count > 2 or (count == 1 and not marks_all):
        return False
    if _count_values(pixels) > 2:
        return True
    if image.shape != pixels.shape or in_list:
        return False
    raise ValueError(
        f"{image.name} and {pixels.name} both have two values and the same shape, so {image.name} could be a "
        "mask or a texture. Give (mask, 1) for the region where it is 1, or [image] for a texture."
    )


def _count_values(pixels: Pixels) -> int:
    """Return 1 or 2 for an image with so many valid grey values, and 3 for any more."""
    corner = pixels[(slice(32),) * pixels.ndim].compute()  # which usually settles it
    if np.unique(corner.valid_grey()).size > 2:
        return 3
    values = pixels.valid_grey()
    low, high = values.min(), values.max()
    if bool(((values != low) & (values != high)).any()):
        return 3
    return 1 if bool(low == high) else 2
