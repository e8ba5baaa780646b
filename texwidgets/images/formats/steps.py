"""What several formats do to their stored values."""

from typing import Any

import numpy as np
import xarray as xr

from ..unpack import WHOLE_TYPE, ZERO_SHOWN
from .common import Step, labelled


def recolouring(text: str, function: Any, *, zero: float | None = None) -> Step:
    """Return the step that maps the values, and so may add or change channels. `zero` is what 0 becomes."""

    def apply(image: xr.DataArray) -> xr.DataArray:
        values = function(image.values)
        if values.shape == image.shape:
            result = image.copy(deep=False, data=values)
        else:
            in_space = image.dims.index("x") + 1
            coords = {
                k: c for k, c in image.coords.variables.items() if set(c.dims) <= set(image.dims[:in_space])
            }
            result = labelled(values, [str(dim) for dim in image.dims[: in_space - 2]], coords)
            result.attrs, result.encoding = dict(image.attrs), dict(image.encoding)
        if zero is not None:
            result.encoding[ZERO_SHOWN] = zero
        return result

    return Step(text, apply)


def palette(table: np.ndarray) -> list[Step]:
    """Look each value up in rows of RGB or RGBA. The result is grey if no colour in use has a hue."""
    if table.shape[1] == 3 and (table == np.arange(len(table))[:, None]).all():
        return []

    def look_up(indices: np.ndarray) -> np.ndarray:
        tinted = (table[:, :3] != table[:, :1]).any(axis=1)
        if tinted.any() and tinted.take(indices, mode="clip").any():
            return table.take(indices, axis=0, mode="clip")
        return (table[:, 0] if table.shape[1] == 3 else table[:, 2:]).take(indices, axis=0, mode="clip")

    return [recolouring("palette applied", look_up, zero=float(table[0, :3].max()))]


def stretch(bits: int) -> list[Step]:
    """Stretch fewer than 8 bits over 0 to 255, as viewers do."""
    if bits >= 8:
        return []
    return [recolouring(f"{bits} bit(s) stretched to 8", lambda values: values * (255 // (2**bits - 1)))]


def turn(orientation: object) -> list[Step]:
    """Turn an image as its EXIF or TIFF orientation, 1 to 8, says that it is shown."""

    def apply(image: xr.DataArray) -> xr.DataArray:
        if orientation in (5, 6, 7, 8):
            image = image.rename(y="x", x="y").transpose(*image.dims)
        axes = [image.dims.index("x")] if orientation in (2, 3, 6, 7) else []
        axes += [image.dims.index("y")] if orientation in (3, 4, 7, 8) else []
        return image.copy(deep=False, data=np.flip(image.values, tuple(axes)).copy())

    if orientation not in range(2, 9):
        return []
    return [Step(f"turned upright from orientation {orientation}", apply, False)]


def blank(invalid: np.ndarray, what: str) -> list[Step]:
    """Put NaN where `invalid`, which may lack the last axis. Unlike a marker, NaN survives arithmetic."""

    def apply(image: xr.DataArray) -> xr.DataArray:
        values = image.values.astype(np.result_type(image.dtype, np.float32), copy=False)
        where = invalid[(..., *[None] * (values.ndim - invalid.ndim))]
        np.copyto(values, np.nan, where=where)
        result = image.copy(deep=False, data=values)
        if image.dtype.kind != "f":
            result.encoding[WHOLE_TYPE] = image.dtype.name
        return result

    return [Step(f"{what} set to NaN", apply, False)] if invalid.any() else []


def is_opacity(alpha: np.ndarray) -> bool:
    """Tell whether a band that is tagged as alpha is one.

    GDAL and tifffile so tag any fourth band unless told otherwise. True opacity is even, or full in most of
    what shows; a measurement such as near infrared is neither.
    """
    shown = alpha[..., :: alpha.shape[-2] // 256 + 1, :]
    shown = shown[shown != 0]
    return shown.size == 0 or np.count_nonzero(shown == shown.max()) >= shown.size / 2
