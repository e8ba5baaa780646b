"""Find the examples that show the same piece of texture: frames of a part, near slices, overlapping crops.

Holding one of those out tests nothing, since the fit has seen it in the others. They are found by phase
correlation, which has one sharp peak where two images share their detail, whatever the shift between them. A
texture's period fills only a few frequencies, so separate pieces of a weave have no such peak.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy import fft, ndimage

from ..images.pixels import Pixels

SIDE = 192
"""Larger images are shrunk to about this side, which keeps a pair under a millisecond."""

SHARED = 0.08
"""A peak this high marks a repeat. Separate Brodatz tiles reach 0.07; crops that share half, 0.35."""

CHANCE = 7
"""Between separate images, the peak stays under so many of its standard errors (4.5 if it were normal)."""


def originals(images: Sequence[Pixels], *, side: int = SIDE, most: int | None = None) -> np.ndarray:
    """Return, for each 2-D image, the index of the earliest original that it repeats, or else its own.

    No original repeats another. After the `most` that are kept, a further one gets -1.
    """
    if len(images) < 2:
        return np.arange(len(images))
    factor = max(round(math.sqrt(max(math.prod(pixels.shape) for pixels in images)) / side), 1)
    details = [_detail(pixels, factor) for pixels in images]
    shape = [fft.next_fast_len(int(size), real=True) for size in np.max([d.shape for d in details], axis=0)]
    least = max(SHARED, CHANCE / math.sqrt(math.prod(shape)))
    kept: dict[int, np.ndarray] = {}
    found = np.arange(len(images))
    for index, detail in enumerate(details):
        phases = _phases(detail, shape)
        for earlier, other in kept.items():
            if fft.irfft2(phases * other, shape).max() > least:
                found[index] = earlier
                break
        else:
            if len(kept) == most:
                found[index] = -1
            else:
                kept[index] = phases.conj()
    return found


def _detail(pixels: Pixels, factor: int) -> np.ndarray:
    """Return where the shrunken image is brighter than its surroundings, which lighting does not move."""
    grey = pixels.grey()
    grey = np.subtract(grey, pixels.valid_grey()[:1], dtype=float)
    if pixels.valid is not None:
        grey[~pixels.valid] = np.nan
    height, width = (max(size // factor, 1) for size in grey.shape)
    blocks = grey[: height * factor, : width * factor].reshape(height, min(factor, len(grey)), width, -1)
    small = blocks.mean(axis=(1, 3))
    near, far = (ndimage.gaussian_filter(small, sigma, truncate=2) for sigma in (0.7, 2))
    stands_out = np.abs(near - far) > 1e-9 * np.abs(far)  # false at NaN, and for rounding in a flat area
    return np.where(stands_out, np.sign(near - far), 0).astype(np.float32)


def _phases(detail: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    spectrum = fft.rfft2(detail, shape)
    return spectrum / (np.abs(spectrum) + 1e-6)
