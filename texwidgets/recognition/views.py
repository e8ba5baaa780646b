"""Cut images into pieces of a workable size, and make turned and zoomed views of them."""

import itertools
import math

import numpy as np
from PIL import Image

from ..compute.tiling import tiles
from ..images.pixels import Pixels, bounds


def slices(pixels: Pixels) -> list[Pixels]:
    """Return an image, or each slice of a volume, cropped to its valid part; empty slices are dropped."""
    planes = [pixels[z] for z in np.ndindex(pixels.shape[:-2])]
    return [p if p.valid is None else p[bounds(p.valid)] for p in planes if p.valid is None or p.valid.any()]


def pieces(pixels: Pixels, side: int) -> list[Pixels]:
    """Cut an image or a volume into planes no longer than `side`, without the empty ones."""
    cut = [p[box] for p in slices(pixels) for box in tiles([slice(0, n) for n in p.shape], side=side)]
    return list(itertools.chain.from_iterable(map(slices, cut)))


def spread_out(count: int, most: int) -> np.ndarray:
    """Return the indices of at most `most` of `count` things, evenly spaced."""
    kept = min(count, most)
    return (np.arange(kept) * 2 + 1) * count // (2 * kept)


def middle(planes: np.ndarray, side: int) -> np.ndarray:
    """Return the central square of (plane, y, x), as far as it fits."""
    top, left = (max((size - side) // 2, 0) for size in planes.shape[1:])
    return planes[:, top : top + side, left : left + side]


def warp(planes: np.ndarray, degrees: float = 0, zoom: float = 1) -> np.ndarray:
    """Turn and magnify (plane, y, x) about the centre; NaN where that leaves the valid part."""
    quarters = round(degrees / 90)
    planes, angle = np.rot90(planes, quarters, axes=(1, 2)), math.radians(degrees - 90 * quarters)
    if angle == 0 and zoom == 1:
        return planes
    height, width = planes.shape[1:]
    cos, sin = math.cos(angle) / zoom, math.sin(angle) / zoom
    x, y = width / 2, height / 2
    matrix = (cos, -sin, x - cos * x + sin * y, sin, cos, y - sin * x - cos * y)
    affine, bicubic = Image.Transform.AFFINE, Image.Resampling.BICUBIC
    images = (Image.fromarray(np.ascontiguousarray(plane)) for plane in planes)
    return np.stack(
        [np.asarray(i.transform(i.size, affine, matrix, bicubic, fillcolor=math.nan)) for i in images]
    )
