"""A field's sample: its planes, and the checks on how many sites they hold."""

import math
from collections.abc import Sequence

import numpy as np
import xarray as xr

from ..images.pixels import Pixels, bounds
from ..stored import stored_array
from .neighbourhoods import as_plane, neighbourhood, reach, whole_sites

MAX_SITES = 2**20
MAX_VALUES = 2**26
"""The most sites in a sample, and the most values in all their neighbourhoods."""


def valid_slices(images: Sequence[Pixels]) -> list[Pixels]:
    """Return the 2-D images, and the slices of the volumes, that have a valid pixel."""
    slices = [image[z] for image in images for z in np.ndindex(image.shape[:-2])]
    return [plane for plane in slices if plane.valid is None or plane.valid.any()]


def read_only_plane(pixels: Pixels) -> np.ndarray:
    """Return `as_plane`. A large one is cropped to its valid part, so that a small sample stays small."""
    if pixels.valid is not None and math.prod(pixels.shape) > MAX_SITES:
        pixels = pixels[bounds(pixels.valid)]
    plane = as_plane(pixels)
    plane.flags.writeable = False
    return plane


def count_sites(planes: list[Pixels], order: int) -> int:
    """Return the number of whole sites, which must be neither too few nor too many."""
    count = sum(int(np.count_nonzero(whole_sites(plane.validity(), order))) for plane in planes)
    side = 2 * reach(order) + 1
    most = min(MAX_SITES, MAX_VALUES // (len(neighbourhood(order)) + 1))
    if count < 2:
        raise ValueError(
            f"sample is too small: {count} of its pixels have a whole valid neighbourhood of order {order}. "
            f"Give a valid area of at least {side} x {side + 1} pixels, or lower the order."
        )
    if count > most:
        raise ValueError(
            f"sample has {count:,} sites, but the limit at order {order} is {most:,}, since every pixel is "
            f"compared with every site: crop it to {math.isqrt(most)} x {math.isqrt(most)} pixels or fewer."
        )
    return count


def pack_planes(planes: Sequence[np.ndarray]) -> xr.Dataset:
    """Lay planes of any shapes end to end."""
    values = np.concatenate([plane.ravel() for plane in planes])
    shapes = np.array([plane.shape for plane in planes])
    return xr.Dataset({"values": ("pixel", values), "shapes": (("plane", "axis"), shapes)})


def unpack_planes(dataset: xr.Dataset) -> list[np.ndarray]:
    """Undo `pack_planes`, having checked every shape."""
    shapes = stored_array(dataset, "shapes", {"plane": None, "axis": 2}, np.int64)
    sizes, values = shapes.prod(axis=1), dataset["values"]  # in which NaN marks an invalid pixel
    if shapes.min() < 1 or values.sizes != {"pixel": sizes.sum()}:
        raise ValueError(f"'values' has dims {dict(values.sizes)}, which do not fill the stored 'shapes'")
    parts = np.split(values.values, np.cumsum(sizes)[:-1])
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]
