"""Take a sample from the image itself."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..checks import refuse
from .intake import as_mask, as_pixels
from .pixels import Pixels, bounds


def is_slices(region: Any) -> bool:
    """Tell slices, such as ``np.s_[10:60, 20:70]``, from an image or a mask."""
    return isinstance(region, slice) or (
        isinstance(region, tuple | list) and any(isinstance(part, slice) for part in region)
    )


def cut_region(pixels: Pixels, region: Any, *, name: str = "region") -> tuple[Pixels, tuple[slice, ...]]:
    """Return the part of an image that slices or a mask select, in memory, and the box it was cut from."""
    inside = None
    if is_slices(region):
        box = _box(pixels, region, name)
    elif isinstance(region, tuple):
        raise refuse(name, region, "give slices, as in np.s_[10:70, 20:80], or a mask of the image's shape")
    else:
        chosen = np.asarray(as_mask(region, pixels, name=name))
        if not chosen.any():
            raise ValueError(f"{name} is empty: in a mask, nonzero marks the pixels of the sample.")
        box = bounds(chosen)
        inside = chosen[box]
    part = replace(pixels[box], name=name).compute()
    return as_pixels(part, inside, name=name), box


def _box(pixels: Pixels, region: Any, name: str) -> tuple[slice, ...]:
    """Return slices in the order of `pixels`, given them in the order that the user's array has."""
    given = [region] if isinstance(region, slice) else region
    parts = [slice(p, p + 1 or None) if isinstance(p, int | np.integer) else p for p in given]
    if len(parts) != pixels.ndim or any(not isinstance(p, slice) or p.step not in (None, 1) for p in parts):
        raise refuse(name, region, f"give {pixels.ndim} slices without a step, as in np.s_[10:70, 20:80]")
    stored = pixels.dims if pixels.source is None else [d for d in pixels.source.dims if d in pixels.dims]
    try:
        spans = [range(n)[parts[stored.index(dim)]] for dim, n in zip(pixels.dims, pixels.shape, strict=True)]
    except TypeError:
        raise refuse(name, region, "slices count pixels, in whole numbers") from None
    if not all(spans):
        raise refuse(name, region, f"it is empty; choose pixels inside the image's shape {pixels.shape}")
    return tuple(slice(span.start, span.stop) for span in spans)
