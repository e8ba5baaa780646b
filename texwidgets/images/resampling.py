"""Give an image another pixel size."""

import functools
import math
import re
from collections.abc import Hashable
from typing import Any

import numpy as np
import xarray as xr

from ..checks import check_positive, refuse
from .frame import SAME_SIZE, Frame
from .geometry import ORIENTATION, Axis
from .intake import Image, as_pixels
from .pixels import Pixels
from .units import conversion
from .unpack import WHOLE_TYPE, is_path, nodata_values
from .world import with_own_transform

MAX_VALUES = 2**31
"""The most values in a result: 8 GB of floats. More is likely a slip in the unit."""


def resample(
    image: Image, spacing: Any, *, labels: bool = False, channel_axis: int | None = None
) -> xr.DataArray:
    """Give an image another pixel size, so that it can be compared with images of that size.

    Values are interpolated by a cubic kernel, which is widened when the pixels grow so that fine detail does
    not alias. The new pixels cover the same ground, from the same corner. One is invalid if most of it was,
    and invalid values enter no other.

    Parameters
    ----------
    image : DataArray or path
        An image or a volume, with any number of bands, whose coordinates give its pixel size. A Dask-backed
        one is loaded.
    spacing : float, tuple of float, str, DataArray or path
        The new size: one number for y and x, or ``(y, x)`` or ``(z, y, x)``, in the image's own units; text
        with a unit, such as ``"0.5 mm"``; or an image whose pixel size to take.
    labels : bool, default False
        Take each pixel's nearest stored value, as a label image needs. A boolean image always does.
    channel_axis : int, optional
        The axis that holds bands, if the dims do not say.

    Returns
    -------
    xarray.DataArray
        The image on its new coordinates, in its own reference system. Whole numbers are rounded and keep
        their type, unless there are invalid pixels, which are NaN.

    See Also
    --------
    read_image : Reads a file's pixel size into coordinates.

    References
    ----------
    R. Keys, "Cubic convolution interpolation for digital image processing", IEEE Trans. ASSP 29 (1981).

    Examples
    --------
    >>> mm = {"units": "mm"}
    >>> coords = {"y": ("y", np.arange(4.0), mm), "x": ("x", np.arange(6.0), mm)}
    >>> image = xr.DataArray(np.ones((4, 6)), coords)
    >>> resample(image, "0.2 cm").x.values.tolist()
    [0.5, 2.5, 4.5]
    """
    if labels and is_path(image):
        from .files import read_stored

        image = read_stored(image)  # type: ignore[arg-type]
    pixels = as_pixels(image, bands=True, series=True, channel_axis=channel_axis)
    factors = _factors(pixels, spacing)
    shape = tuple(map(_new_size, pixels.shape, factors))
    if math.prod(shape) * pixels.band_count > MAX_VALUES:
        raise refuse("spacing", spacing, f"it would make an image of shape {shape}; check its unit")
    centres = list(map(_centres, pixels.shape, factors))

    is_boolean = getattr(image, "dtype", None) == np.dtype(bool)
    if labels or is_boolean:
        nearest = [np.rint(c).astype(int).clip(0, n - 1) for c, n in zip(centres, pixels.shape, strict=True)]
        markers = nodata_values(pixels.source, "image")
        picked = pixels[np.ix_(*nearest)]
        values = picked.values.astype(bool) if is_boolean else picked.values
        if picked.valid is not None and not markers - {0}:  # a marker that is stored stays, and else 0 is one
            values[~picked.valid] = 0
        result = _relabel(values, pixels, centres)
        return result.assign_attrs(nodata=min(markers)) if markers else result
    values = _interpolate(pixels, factors)
    result = _relabel(values, pixels, centres)
    if values.dtype != pixels.values.dtype:
        result.encoding[WHOLE_TYPE] = pixels.values.dtype.name
    return result


def _new_size(size: int, factor: float) -> int:
    return max(round(size / factor), 1)


def _centres(size: int, factor: float) -> np.ndarray:
    """Return the centre of each new pixel along an axis, counted in old ones."""
    return (np.arange(_new_size(size, factor)) + 0.5) * factor - 0.5


def _factors(pixels: Pixels, spacing: Any) -> list[float]:
    """Return for each axis how many old pixels make a new one."""
    wanted = _wanted(spacing)
    if len(wanted) > pixels.ndim and isinstance(spacing, tuple | list):
        raise refuse("spacing", spacing, "the image has only y and x")
    wanted = [Axis(), *wanted][-pixels.ndim :]
    factors = []
    for axis, (dim, old, new) in enumerate(zip(pixels.dims, pixels.axes, wanted, strict=True)):
        across_slices = axis == 0 and pixels.ndim == 3
        if new.step is None or (across_slices and old.step is None and not isinstance(spacing, tuple | list)):
            factors.append(1.0)
            continue
        if old.step is None:
            raise ValueError(
                f"image has no known, even pixel size along {dim!r}. Give it one, as in image.assign_coords("
                f"{dim}=({dim!r}, 0.5 * numpy.arange({pixels.shape[axis]}), {{'units': 'mm'}}))."
            )
        scale = conversion(new.unit, old.unit)
        if scale is None:
            raise refuse("spacing", spacing, f"the image's {dim!r} is in {old.unit}, not in {new.unit}")
        factor = new.step * scale / old.step
        factors.append(1.0 if math.isclose(factor, 1, rel_tol=SAME_SIZE / 2) else factor)
    return factors


def _wanted(spacing: Any) -> list[Axis]:
    """Return the size that is asked for along (y, x) or (z, y, x)."""
    text = isinstance(spacing, str) and re.fullmatch(r"\s*(\d*\.?\d+(?:e[-+]?\d+)?)\s*([^\d./\\]*)", spacing)
    if text:
        return [Axis(check_positive("spacing", float(text[1])), text[2])] * 2
    if isinstance(spacing, tuple | list):
        if len(spacing) not in (2, 3):
            raise refuse("spacing", spacing, "give (y, x) or (z, y, x)")
        return [Axis(check_positive("spacing", step)) for step in spacing]
    if not (is_path(spacing) or isinstance(spacing, xr.DataArray | Pixels)):
        return [Axis(check_positive("spacing", spacing))] * 2
    axes = Frame.of([as_pixels(spacing, name="spacing", lazy=True, bands=True, series=True)]).axes
    if not (axes[1].step and axes[2].step):
        raise ValueError("spacing is an image with no known pixel size: give a size, such as '0.5 mm'.")
    return list(axes)


def _interpolate(pixels: Pixels, factors: list[float]) -> np.ndarray:
    from scipy.ndimage import distance_transform_edt

    values, valid = pixels.values, pixels.valid
    if valid is not None:  # continue the valid pixels outwards, as at the image's edge
        nearest = distance_transform_edt(~valid, return_distances=False, return_indices=True)
        values = values[tuple(nearest)]
    in_space = tuple(range(pixels.ndim))
    low, high = values.min(axis=in_space), values.max(axis=in_space)
    result = values.astype(np.result_type(values.dtype, np.float32))
    cover = None if valid is None else valid.astype(np.float32)
    for axis in np.argsort(factors)[::-1].tolist():  # what shrinks most goes first
        if factors[axis] != 1:
            weights = _weights(pixels.shape[axis], factors[axis], result.dtype)
            result = _along(weights, result, axis)
            cover = None if cover is None else _along(weights, cover, axis)
    np.clip(result, low, high, out=result)  # the kernel overshoots at edges
    if values.dtype.kind != "f":
        np.rint(result, out=result)
    if cover is None:
        return result.astype(values.dtype, copy=False)
    result[cover < 0.5] = np.nan
    return result


@functools.lru_cache(maxsize=8)  # the images of a batch are mostly of one size
def _weights(size: int, factor: float, dtype: np.dtype) -> Any:
    """Return the sparse (new, old) matrix of Keys's kernel."""
    from scipy.sparse import csr_array

    centres, width = _centres(size, factor), max(factor, 1)
    reach = min(math.ceil(2 * width), size)
    taps = np.floor(centres).astype(int)[:, None] + np.arange(1 - reach, reach + 1)
    t = np.abs(taps - centres[:, None]) / width
    near, far = (1.5 * t - 2.5) * t**2 + 1, ((2.5 - 0.5 * t) * t - 4) * t + 2
    weights = np.select([t < 1, t < 2], [near, far])
    weights /= weights.sum(axis=1, keepdims=True)
    rows = np.repeat(np.arange(len(centres)), taps.shape[1])
    columns = taps.clip(0, size - 1).ravel()
    return csr_array((weights.ravel(), (rows, columns)), (len(centres), size), dtype)


def _along(weights: Any, values: np.ndarray, axis: int) -> np.ndarray:
    moved = values.swapaxes(0, axis)
    product = weights @ moved.reshape(len(moved), -1)
    return product.reshape(-1, *moved.shape[1:]).swapaxes(0, axis)


def _relabel(values: np.ndarray, pixels: Pixels, centres: list[np.ndarray]) -> xr.DataArray:
    """Return new values with the image's dims, bands and reference system, on their own positions."""
    geometry, source = pixels.geometry, pixels.source
    assert geometry is not None
    old = geometry.coords()
    moved = {dim for dim, c in zip(pixels.dims, centres, strict=True) if c[0] != 0}
    coords: dict[Hashable, Any] = {name: c for name, c in old.items() if not moved & set(c.dims)}
    for dim, axis, places in zip(pixels.dims, pixels.axes, centres, strict=True):
        if dim in moved and axis.step:
            attrs = {key: value for key, value in old[dim].attrs.items() if key != "step"}
            coords[dim] = (dim, float(old[dim].values[0]) + places * axis.step * axis.direction, attrs)
    dims = list(pixels.dims)
    if pixels.banded:
        dims.append("band" if source is None else next(d for d in source.dims if d not in dims))
        if source is not None and dims[-1] in source.coords:
            coords[dims[-1]] = source[dims[-1]].variable[: pixels.band_count]
    attrs = {key: value for key, value in geometry.attrs.items() if key != "transform"}
    result = xr.DataArray(values, coords, dims, attrs=attrs)
    if source is not None:
        order = tuple(dim for dim in source.dims if dim in dims)
        result = result if order == result.dims else result.transpose(*order)
        result.name = source.name
        described = ("units", "long_name", "flag_values", "flag_meanings", "class_names")
        result.attrs.update({key: source.attrs[key] for key in described if key in source.attrs})
    result.encoding.update(geometry.encoding)
    return with_own_transform(result) if ORIENTATION in coords else result
