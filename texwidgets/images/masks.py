"""Read a mask or a label image by its stored values, and lay it on an image."""

import numbers
import reprlib
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from ..checks import refuse
from .pixels import Pixels
from .placing import place
from .unpack import ZERO_SHOWN, is_dicom_series, is_number, is_path, unpack


def as_mask(region: Any, pixels: Pixels, *, name: str = "mask", empty: bool = False) -> Any:
    """Return booleans of the image's shape for slices, a mask, a path to one, or ``(labels, number)``.

    A mask is true where it is valid and nonzero. The result is lazy if the image is. A number that the
    labels lack is refused, unless the mask may be `empty`.
    """
    if is_slices(region):
        use = np.zeros(pixels.shape, bool)
        use[as_box(region, pixels, name)] = True
    elif is_one_label(region):
        use = _one_label(region[0], region[1], pixels, name, empty)
    else:
        given = _stored(region, pixels, name)
        values = _zero_where_invalid(given, given.grey())
        if getattr(region, "dtype", None) == np.dtype(bool):
            use = values != 0
        else:
            use = values.map_blocks(_nonzero, name, dtype=bool) if given.lazy else _nonzero(values, name)
        if pixels.is_series and given.ndim == 2:  # one mask serves every picture
            use = np.broadcast_to(place(use, given, pixels[0]), pixels.shape)
        else:
            use = place(use, given, pixels)
    if not pixels.lazy:
        return use
    import dask.array

    return dask.array.asarray(use).rechunk(pixels.values.chunks[: pixels.ndim])


def as_labels(labels: Any, pixels: Pixels, *, name: str = "labels") -> np.ndarray:
    """Return whole numbers of the image's shape, in memory: 0 where the labels are 0, invalid or absent.

    Labels on the image's own invalid pixels are kept. The result may be the caller's own memory.
    """
    given, values = _whole_numbers(labels, pixels, name)
    values = _zero_where_invalid(given, values)
    if values.dtype.kind == "i" and values.min() < 0:
        raise ValueError(
            f"{name} holds {values.min()}: give whole numbers from 1, with 0 where there is no label."
        )
    return place(values, given, pixels)


def is_slices(region: Any) -> bool:
    """Tell slices, such as ``np.s_[10:60, 20:70]``, from an image or a mask."""
    return isinstance(region, slice) or (
        isinstance(region, tuple | list) and any(isinstance(part, slice) for part in region)
    )


def is_one_label(region: Any) -> bool:
    """Tell whether this is a label image and one of its numbers, such as ``("organs.nii.gz", 3)``."""
    is_pair = isinstance(region, tuple) and len(region) == 2
    return is_pair and isinstance(region[1], numbers.Integral | np.bool_) and not is_number(region[0])


def as_box(region: Any, pixels: Pixels, name: str) -> tuple[slice, ...]:
    """Return slices in the order of `pixels`, given them in the order that the user's array has."""
    given = [region] if isinstance(region, slice) else region
    parts = [slice(p, p + 1 or None) if isinstance(p, int | np.integer) else p for p in given]
    if len(parts) != pixels.ndim or any(not isinstance(p, slice) or p.step not in (None, 1) for p in parts):
        raise refuse(name, region, f"give {pixels.ndim} slices without a step, as in np.s_[10:70, 20:80]")
    geometry = pixels.geometry
    order = geometry.stored_order if geometry else range(pixels.ndim)
    flips = geometry.flips if geometry else (slice(None),) * pixels.ndim
    try:
        spans = [range(n)[flip][parts[i]] for n, flip, i in zip(pixels.shape, flips, order, strict=True)]
    except TypeError:
        raise refuse(name, region, "slices count pixels, in whole numbers") from None
    if not all(spans):
        raise refuse(name, region, f"it is empty; choose pixels inside the image's shape {pixels.shape}")
    return tuple(slice(min(span[0], span[-1]), max(span[0], span[-1]) + 1) for span in spans)


def _stored(mask: Any, pixels: Pixels, name: str, *, any_table: bool = False) -> Pixels:
    """Unpack a mask or labels as they are stored, whatever colours they are shown in."""
    if isinstance(mask, tuple) and any(map(is_number, mask)):
        raise refuse(name, mask, "give slices, as in np.s_[10:70, 20:80], or a mask of the image's shape")
    if mask is None or is_number(mask):
        remedy = f"give an array of shape {pixels.shape}, a path, or slices such as np.s_[10:70, 20:80]"
        raise TypeError(f"{name} is {reprlib.repr(mask)}: {remedy}.")
    if isinstance(mask, Pixels):
        return replace(mask, name=name)
    if is_path(mask) or is_dicom_series(mask):
        from .files import read_stored

        mask = read_stored(mask)
    elif getattr(mask, "mode", None) in ("P", "1"):
        mask = np.asarray(mask)
    if isinstance(mask, xr.DataArray):
        recoloured = ZERO_SHOWN in mask.encoding and (any_table or mask.encoding[ZERO_SHOWN] != 0)
        if recoloured and mask.dtype != bool:
            raise ValueError(
                f"{name} holds the shades that its file is shown in, not the stored numbers: give the file's "
                "path, or read it with raw=True."
            )
        if set(pixels.dims) <= set(mask.dims):
            mask = mask.transpose(*pixels.dims, ...)
    order = pixels.geometry.stored_order if pixels.geometry else range(pixels.ndim)
    stored_shape = tuple(size for _, size in sorted(zip(order, pixels.shape, strict=True)))
    given = unpack(mask, name, shape=stored_shape)
    if pixels.geometry and given.ndim == 2 and given.shape[0] == pixels.geometry.file_height:
        given = given[: pixels.shape[0]]  # it was drawn on the file, with its data bar
    return given if pixels.lazy else given.compute()


def _whole_numbers(labels: Any, pixels: Pixels, name: str) -> tuple[Pixels, np.ndarray]:
    """Return a label image, and its numbers. Invalid pixels hold anything."""
    given = _stored(labels, pixels, name, any_table=True).compute()
    if given.banded:
        if (given.values != given.values[..., :1])[given.validity()].any():
            raise ValueError(
                f"{name} has {given.band_count} bands that differ, as a colour picture has: give one whole "
                "number a pixel. An indexed (palette) file is read by its numbers."
            )
        given = given.band(0)
    values = given.values
    if values.dtype.kind == "f":
        values = _zero_where_invalid(given, values)
        wrong = (values != np.floor(values)) | (np.abs(values) >= 2**53)
        if wrong.any():
            raise ValueError(
                f"{name} holds {values[wrong][0]:g}: give whole numbers, with 0 where there is no label. "
                "Resize label images by their nearest pixel."
            )
        values = values.astype(np.int64)
    return given, values


def _zero_where_invalid(given: Pixels, values: Any) -> Any:
    return values if given.valid is None else np.where(given.valid, values, 0)


def _one_label(labels: Any, number: int, pixels: Pixels, name: str, empty: bool) -> np.ndarray:
    given, values = _whole_numbers(labels, pixels, name)
    use = place((values == number) & given.validity(), given, pixels)
    if not (empty or use.any()):
        present = reprlib.repr(np.unique(values[given.validity()]).tolist())
        raise ValueError(f"{name} has no pixel labelled {number} on the image: choose one of {present}.")
    return use


def _nonzero(values: np.ndarray, name: str) -> np.ndarray:
    use = values != 0
    count = np.count_nonzero(use)
    if count and np.count_nonzero(values == values.flat[use.argmax()]) != count:
        found = np.unique(values[use]).tolist()
        raise ValueError(
            f"{name} has several nonzero values ({reprlib.repr(found)}): give 0 for pixels to leave out and "
            f"one other value for pixels to use, or pick one label, as in {name}=(labels, {found[0]:g})."
        )
    return use
