"""Regions of a volume that span too few slices for a whole cube of offsets."""

from collections.abc import Sequence

import numpy as np

from ..images.pixels import Pixels


def only_slice(pixels: Pixels) -> Pixels | None:
    """Return a 2-D image itself, and of a volume the one slice, if any, that holds every valid pixel."""
    if pixels.ndim == 2:
        return pixels
    for axis, occupied in enumerate(_occupied_slices(pixels)):
        if np.count_nonzero(occupied) == 1:
            return pixels[(slice(None),) * axis + (int(occupied.argmax()),)]
    return None


def as_planes(images: Sequence[Pixels]) -> Sequence[Pixels]:
    """Return each image's `only_slice` if all have one, and otherwise the images as they are."""
    planes = []
    for pixels in images:
        plane = only_slice(pixels)
        if plane is None:
            return images
        planes.append(plane)
    return planes


def longest_steps(images: Sequence[Pixels]) -> list[int] | None:
    """Return how far along x, y and z the adjacent slices of every volume's region reach; None for planes."""
    if images[0].ndim == 2:
        return None
    runs = [[_longest_run(occupied) for occupied in _occupied_slices(pixels)] for pixels in images]
    steps = np.min(runs, axis=0)[::-1] - 1
    return steps.tolist() if np.count_nonzero(steps > 0) >= 2 else None  # a line is simply too small


def _occupied_slices(pixels: Pixels) -> Sequence[np.ndarray]:
    """Return, along each of z, y and x, which slices have a valid pixel."""
    if pixels.valid is None:
        return [np.ones(size, bool) for size in pixels.shape]
    along_z, from_above = pixels.valid.any(axis=(1, 2)), pixels.valid.any(axis=0)
    if pixels.lazy:
        import dask

        along_z, from_above = dask.compute(along_z, from_above)
    return [along_z, from_above.any(axis=1), from_above.any(axis=0)]


def _longest_run(flags: np.ndarray) -> int:
    gaps = np.flatnonzero(~np.concatenate([[False], flags, [False]]))
    return int(np.diff(gaps).max()) - 1
