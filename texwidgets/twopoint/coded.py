"""One image sorted into grey codes, and its relative frequencies (section 3.B of Goon and Rolland)."""

import functools
import math
from dataclasses import replace

import numpy as np

from ..compute.threads import fast_kernel, run_parallel, split
from ..compute.tiling import TILE_PIXELS
from ..images.pixels import Pixels, bounds
from .counts import count_pairs
from .estimates import Estimate, Settings
from .offsets import OffsetSet
from .scales import Binning, code_image

TABLE_CELLS = 2**22
"""The most counts that one pass over an image fills (32 MB); further offsets take another pass."""

CELLS_PER_THREAD = 2**18
"""Sharing out fewer counts than this is quicker than waking a thread."""


class CodedImage:
    """An image with its `Coding`, ready to have its pixels or any offsets' pairs counted."""

    def __init__(self, pixels: Pixels, scale: Binning) -> None:
        self._shape, self._levels = pixels.shape, scale.levels
        if pixels.valid is not None and not pixels.lazy and math.prod(pixels.shape) > TILE_PIXELS:
            pixels = pixels[
                bounds(pixels.valid)
            ]  # a small region of a large image is then as quick as it is small
        self.pixels = pixels
        self.coding = code_image(pixels, scale)

    @functools.cached_property
    def histogram(self) -> np.ndarray:
        """The number of pixels in each bin, which equalisation makes fractional."""
        coding = self.coding
        counts = coding.tally(self.pixels)
        return np.bincount(coding.bins, counts[coding.codes] * coding.shares, self._levels)

    def estimate(self, settings: Settings) -> Estimate:
        """Return the relative frequencies at the offsets of `settings`, whose scale must be this image's."""
        offsets, levels = settings.offsets, self._levels
        steps = offsets.distinct
        self._require_pairs(offsets, (np.abs(steps) < self.pixels.shape[::-1]).all(axis=1))
        density = np.empty((len(steps), levels, levels))
        pairs, noise = np.empty(len(steps), np.int64), np.empty(len(steps))
        per_pass = max(1, TABLE_CELLS // self.coding.size**2)
        passes = [slice(start, start + per_pass) for start in range(0, len(steps), per_pass)]
        for number, part in enumerate(passes, 1):
            label = "Counting pairs" + (f" ({number} of {len(passes)})" if len(passes) > 1 else "")
            counts = count_pairs(self.pixels, self.coding.encode, self.coding.size, steps[part], label=label)
            self._share_out(counts, density[part], pairs[part], noise[part])
        self._require_pairs(offsets, pairs > 0)
        if settings.symmetric:
            density = (density + density.transpose(0, 2, 1)) / 2
            noise *= np.sqrt((1 + 1 / levels) / 2)  # each cell off the diagonal is now a mean of two
        return Estimate(
            offsets,
            settings.scale,
            settings.frame,
            settings.symmetric,
            moments=0,
            density=density,
            pairs=pairs,
            noise=noise,
            residual=np.zeros(len(steps)),
            iterations=np.zeros(len(steps), np.int64),
        )

    def keep_codes(self) -> None:
        """Swap the grey values of an image in memory for their codes, which are quicker to read again."""
        pixels, coding = self.pixels, self.coding
        codes = np.empty(pixels.shape, np.uint8 if coding.size <= 256 else np.uint16)

        def fill(rows: tuple[int, int]) -> None:
            codes[slice(*rows)] = coding.encode(pixels[slice(*rows)])

        run_parallel(fill, split(len(codes), least=64, most=max(1, TILE_PIXELS // codes[0].size)))
        self.pixels = Pixels(codes, None if pixels.valid is None else pixels.valid.copy(), name=pixels.name)
        self.coding = replace(coding, limits=np.arange(1, coding.size))

    def _share_out(
        self, counts: np.ndarray, density: np.ndarray, pairs: np.ndarray, noise: np.ndarray
    ) -> None:
        coding = self.coding
        sharpness = np.bincount(coding.codes, coding.shares**2, coding.size)

        def share(span: tuple[int, int]) -> None:
            part = slice(*span)
            outputs = density[part], pairs[part], noise[part]
            _transfer(counts[part], coding.codes, coding.bins, coding.shares, sharpness, *outputs)

        run_parallel(share, split(len(counts), least=CELLS_PER_THREAD // counts[0].size))

    def _require_pairs(self, offsets: OffsetSet, found: np.ndarray) -> None:
        if found.all():
            return
        lacking = offsets.wanted[~found[offsets.source]]
        offset = tuple(lacking[-1].tolist())
        remedy = "Give shorter offsets or a larger region."
        if len(offset) == 3 and offset[2]:
            remedy += " To stay within slices, list the offsets, such as [(1, 0), (0, 1)]."
        raise ValueError(
            f"{self.pixels.name}, of shape {self._shape}, is too small: no two valid pixels lie at "
            f"the offset ({', '.join(offsets.dims)}) = {offset}. {remedy}"
        )


@fast_kernel
def _transfer(
    counts: np.ndarray,
    codes: np.ndarray,
    bins: np.ndarray,
    shares: np.ndarray,
    sharpness: np.ndarray,
    density: np.ndarray,
    pairs: np.ndarray,
    noise: np.ndarray,
) -> None:
    """Write T C T' as a density, and the RMS error in G 3 that it would have if pairs were independent.

    `sharpness` is the sum of each code's squared shares.
    """
    size, levels = counts.shape[1], density.shape[1]
    cells = levels * levels
    row, shared = np.empty(size), np.empty((levels, size))
    for k in range(len(counts)):
        total, square, power = 0.0, 0.0, 0.0
        for i in range(levels):
            for j in range(size):
                shared[i, j] = 0.0
        for e in range(len(codes)):
            code, share, new = codes[e], shares[e], shared[bins[e]]
            if e == 0 or code != codes[e - 1]:
                for j in range(size):
                    row[j] = np.float64(counts[k, code, j])
                for j in range(size):
                    total += row[j]
                    square += row[j] * sharpness[j] * sharpness[code]
            for j in range(size):
                new[j] += share * row[j]
        pairs[k] = total
        total = max(total, 1.0)
        for i in range(levels):
            for j in range(levels):
                density[k, i, j] = 0.0
        for e in range(len(codes)):
            column, place, share = np.uint64(codes[e]), np.uint64(bins[e]), shares[e] * cells / total
            for i in range(levels):
                density[k, i, place] += share * shared[i, column]
        for i in range(levels):
            for j in range(levels):
                power += density[k, i, j] * density[k, i, j]
        noise[k] = np.sqrt(max(square * cells / total - power / cells, 0.0) / total)
