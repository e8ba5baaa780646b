"""What the readers share: the size limit, colour conversions, and labelling."""

import math
import os
from collections.abc import Mapping, Sequence
from typing import BinaryIO

import numpy as np
import xarray as xr

MAX_VALUES = 2**32
"""The most values (pixels times channels) that are read from one file."""


class Unreadable(ValueError):
    """A file that is refused for a known reason. The message continues a sentence begun by its name."""


def check_size(shape: Sequence[int]) -> None:
    """Refuse, before any pixel is decoded, a file whose header claims too many."""
    if math.prod(map(int, shape)) > MAX_VALUES:
        raise Unreadable(
            f"claims {' x '.join(f'{int(n):,}' for n in shape)} values, but the limit is {MAX_VALUES:,} "
            "(65,536 x 65,536 grey pixels). If it is not damaged, cut it into tiles, or open it as a "
            "Dask-backed DataArray."
        )


def check_room(file: BinaryIO, claimed: int, ratio: int = 1) -> None:
    """Refuse a file that is too short for what its header claims, even if compressed `ratio` times.

    Decoders would first set aside all that memory, and some would then fill it with grey.
    """
    place, size = file.tell(), file.seek(0, os.SEEK_END)
    file.seek(place)
    if claimed > size * ratio:
        raise EOFError(f"its {size:,} bytes are too few for the pixels that it claims")


def labelled(
    values: np.ndarray, *, volume: bool = False, spacing: Mapping[str, float] | None = None, units: str = ""
) -> xr.DataArray:
    """Name the axes of a ([z,] y, x[, channel]) array."""
    dims = ("z", "y", "x", "channel")[0 if volume else 1 :]
    image = xr.DataArray(values, dims=dims[: values.ndim])
    return with_spacing(image, spacing or {}, units)


def with_spacing(image: xr.DataArray, spacing: Mapping[str, float], units: str) -> xr.DataArray:
    """Add evenly spaced coordinates from 0 along each axis whose step is known."""
    attrs = {"units": units} if units else {}
    for dim, step in spacing.items():
        if dim in image.dims and 0 < step < math.inf:
            image.coords[dim] = (dim, np.arange(image.sizes[dim]) * float(step), attrs)
    return image


def upright(image: xr.DataArray, orientation: object) -> xr.DataArray:
    """Turn an image as its EXIF or TIFF orientation, 1 to 8, says that it is shown."""
    if orientation in (5, 6, 7, 8):
        image = image.rename(y="x", x="y").transpose(*image.dims)
    for dim, flipped in (("x", (2, 3, 6, 7)), ("y", (3, 4, 7, 8))):
        if orientation in flipped:
            image = image.copy(data=np.flip(image.values, image.dims.index(dim)))
    return image


def without_false_colour(values: np.ndarray) -> np.ndarray:
    """Return the RGB or RGBA colours of a palette as grey, or grey and alpha, if none has a hue."""
    if (values[..., 0] != values[..., 1]).any() or (values[..., 0] != values[..., 2]).any():
        return values
    return values[..., 0] if values.shape[-1] == 3 else values[..., 2:]
