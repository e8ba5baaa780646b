"""Turn whatever a user calls an image into `Pixels`. Input is checked here, once."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import xarray as xr
from numpy.typing import ArrayLike

from .masks import as_mask, is_one_label, is_slices
from .pixels import Pixels
from .unpack import both, is_dicom_series, is_number, is_path, unpack

Image: TypeAlias = "ArrayLike | xr.DataArray | str | os.PathLike[str] | Pixels"
Sample: TypeAlias = "Image | Iterable[Image]"

MAX_BANDS = 64


def as_pixels(
    image: Image,
    mask: Any = None,
    *,
    name: str = "image",
    lazy: bool = False,
    bands: bool = False,
    series: bool = False,
    channel_axis: int | None = None,
    empty: bool = False,
) -> Pixels:
    """Check an image and work out which of its pixels are valid. One in memory has at least one.

    Parameters
    ----------
    mask
        Any region: slices, a mask, a path to one, or ``(labels, number)``.
    lazy
        Leave a Dask-backed image as it is, rather than load it.
    bands
        Accept up to `MAX_BANDS` bands, rather than only grey and colour.
    series
        Accept a stack along time or wells. The caller must keep its planes apart (`Pixels.is_series`).
    channel_axis
        The axis that holds bands, in an array whose dims do not say.
    empty
        Accept an image with no valid pixel.

    `Pixels` have been accepted already, so `bands` and `series` do not apply to them.
    """
    if isinstance(image, Pixels):
        pixels = image
    else:
        pixels = unpack(image, name, channel_axis)
        _check_kind(pixels, bands, series)
    if mask is not None:
        pixels = replace(pixels, valid=both(pixels.valid, as_mask(mask, pixels, empty=empty)))
    if not lazy:
        pixels = pixels.compute()
    if pixels.valid is not None and not pixels.lazy:
        if not (empty or pixels.valid.any()):
            raise ValueError(
                f"{name} has no valid pixel: all {pixels.valid.size} are masked, NaN, nodata or transparent. "
                "In a mask, nonzero means use this pixel."
            )
        if pixels.valid.all():
            pixels = replace(pixels, valid=None)
    return pixels


def as_pixel_list(
    sample: Sample,
    mask: Any = None,
    *,
    name: str = "sample",
    lazy: bool = False,
    bands: bool = False,
    channel_axis: int | None = None,
    one_each: bool = False,
    empty: bool = False,
) -> list[Pixels]:
    """Check one image or a list of separate ones. The options are those of `as_pixels`.

    `mask` is one region for every image, or one for each: a list, which may hold None, or an array with one
    more axis. The files of one DICOM series are one volume, and a stack along time or wells is its separate
    planes. With `one_each`, for items that each have a label, every item gives exactly one `Pixels` instead.
    """
    items = list_items(sample, name, join_dicom=not one_each)
    options: dict[str, Any] = {"bands": bands, "series": True, "channel_axis": channel_axis}
    images = [as_pixels(item, name=label, lazy=True, empty=True, **options) for label, item in items]
    masks = _each_mask(mask, images, from_list=items[0][0] != name)
    found = []
    for (label, _), image, own in zip(items, images, masks, strict=True):
        pixels = as_pixels(image, own, name=label, lazy=lazy, empty=empty)
        found += [pixels] if one_each else separate_planes(pixels, empty=empty)
    return found


def list_items(sample: Sample, name: str, *, join_dicom: bool = True) -> list[tuple[str, Any]]:
    """Return the name and the item for each of one image or several. A nested list of numbers is one."""
    if isinstance(sample, Mapping) and not isinstance(sample, xr.Dataset):
        raise TypeError(f"{name} is a {type(sample).__name__}: give an image or a list of images.")
    single = is_path(sample) or isinstance(sample, Pixels | xr.Dataset) or not isinstance(sample, Iterable)
    if single or (hasattr(sample, "__array__") and _holds_numbers(sample)):
        return [(name, sample)]
    items: list[Any] = list(sample)  # type: ignore[arg-type]
    if not items:
        raise ValueError(f"{name} is an empty list: give at least one image.")
    is_row = isinstance(items[0], list | tuple) and all(map(is_number, items[0]))
    if is_row or (join_dicom and len(items) > 1 and is_dicom_series(items)):
        return [(name, items)]
    return [(f"{name}[{i}]", item) for i, item in enumerate(items)]


def separate_planes(pixels: Pixels, *, empty: bool = False) -> list[Pixels]:
    """Return a stack along time or wells as its planes, without those that are all invalid unless `empty`."""
    if not pixels.is_series:
        return [pixels]
    planes = [replace(pixels[i], name=f"{pixels.name}[{i}]") for i in range(pixels.shape[0])]
    kept = [p for p in planes if empty or p.lazy or p.valid is None or p.valid.any()]
    return [as_pixels(p, lazy=True, empty=True) for p in kept]


def require_plane(pixels: Pixels) -> Pixels:
    """Refuse a volume where only a 2-D image makes sense."""
    if pixels.ndim != 2:
        raise ValueError(
            f"{pixels.name} is a volume of shape {pixels.shape}, but a 2-D image is needed: "
            "pick a slice, or give a list of slices as a sample."
        )
    return pixels


def require_luminance(pixels: Pixels) -> Pixels:
    """Refuse `Pixels` that were accepted with any bands, where only grey or colour makes sense."""
    _check_kind(pixels, bands=False, series=True)
    return pixels


def require_contrast(images: list[Pixels]) -> None:
    """Refuse images in memory that have one grey value between them."""
    first = None
    for pixels in images:
        for part in (pixels[(slice(16),) * pixels.ndim], pixels):  # a corner usually settles it
            values = part.valid_grey()
            first = values[0] if first is None and values.size else first
            if values.size and (values != first).any():
                return
    name = images[0].name if len(images) == 1 else images[0].name.partition("[")[0]
    raise ValueError(
        f"{name} is constant (every valid pixel is {first}), so it has no texture: choose a part that varies."
    )


def _each_mask(mask: Any, images: list[Pixels], from_list: bool) -> list[Any]:
    """Return a region, or None, for each image."""
    if mask is None or is_one_label(mask) or (is_slices(mask) and not isinstance(mask, list)):
        return [mask] * len(images)
    if isinstance(mask, list | tuple):
        rows = bool(mask) and isinstance(mask[0], list | tuple) and all(map(is_number, mask[0]))
        one_each = from_list and not rows and not is_dicom_series(mask)
    else:
        one_each = from_list and getattr(mask, "shape", ())[1:] == images[0].shape
    if not one_each:
        return [mask] * len(images)
    if len(mask) != len(images):
        raise ValueError(
            f"There are {len(mask)} masks for {len(images)} images: give one for all, or one each."
        )
    return list(mask)


def _holds_numbers(array: Any) -> bool:
    """Tell an image from an array of images or of paths."""
    return getattr(getattr(array, "dtype", None), "kind", "f") not in "OU"


def _check_kind(pixels: Pixels, bands: bool, series: bool) -> None:
    name, count, source = pixels.name, pixels.band_count, pixels.source
    if count > MAX_BANDS or not (bands or count in (1, 3)):
        dim = None if source is None else next(d for d in source.dims if d not in pixels.dims)
        where = "bands" if dim is None else f"values along {dim!r}"
        picking = "" if dim is None else f", as in {name}.isel({dim}={[0, 1, 2] if bands else 0})"
        wanted = f"up to {MAX_BANDS} of them" if bands else "one, or three to be red, green and blue"
        raise ValueError(f"{name} has {count} {where}: pick {wanted}{picking}.")
    if pixels.is_series and pixels.shape[0] > 1 and not series:
        dim = pixels.dims[0]
        raise ValueError(
            f"{name} has {pixels.shape[0]} pictures along {dim!r}, which is not depth: pick one, as in "
            f"{name}.isel({dim}=0). To treat them as a volume all the same, give {name}.rename({dim}='z')."
        )
