"""PDFs by relative frequency (section 3.B of Goon and Rolland)."""

import functools
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from ..checks import check_choice
from ..compute.threads import fast_kernel, run_parallel, split
from ..images.intake import Image, as_pixels
from ..images.pixels import Pixels
from .counts import count_pairs
from .estimates import Estimate, Spacing, setting_coords
from .offsets import Offsets, OffsetSet, check_offsets
from .polynomials import centres
from .scales import Binning, choose_scale, code_image

TABLE_CELLS = 2**22
"""The most counts that one pass over an image fills; further offsets take another pass."""


class Quantized:
    """An image sorted into grey levels, ready to have any offsets counted. `quantize` makes one."""

    def __init__(self, pixels: Pixels, scale: Binning) -> None:
        self.scale = scale
        self.spacing = Spacing.of(pixels)
        self._pixels = pixels
        self._coding = code_image(pixels, scale)

    @property
    def shape(self) -> tuple[int, ...]:
        """The image's size along ([z,] y, x)."""
        return self._pixels.shape

    def warn_of_ties(self, moments: int) -> None:
        """Say so if a fit to `moments` exists only because equalisation spreads a few grey values out."""
        count = self._coding.size
        if self.scale.cdf and count < min(moments, self.scale.levels):
            warnings.warn(
                f"{self._pixels.name} has in effect only {count} distinct grey values, too few for "
                f"moments={moments}: no maximum-entropy density describes the values themselves. This one "
                "fits them as equalisation spreads each over its range of quantiles. For the exact PDF, use "
                "method='frequency'.",
                stacklevel=3,
            )

    def one_point_pdf(self) -> xr.DataArray:
        """Return the histogram as a density over `g`."""
        coding, levels = self._coding, self.scale.levels
        mass = np.bincount(coding.bins, self._code_counts[coding.codes] * coding.shares, levels)
        coords = {
            "g": centres(levels),
            "pixels": self._code_counts.sum(),
            "residual": 0.0,
            "iterations": 0,
            **setting_coords(self.scale, 0),
        }
        return xr.DataArray(mass / mass.mean(), coords, "g", "density")

    def two_point_pdf(self, offsets: Offsets = 2, *, symmetric: bool = False) -> xr.DataArray:
        """Return the relative-frequency PDF at `offsets`; see `two_point_pdf`."""
        return self.estimate(check_offsets(offsets, len(self.shape), self.scale.levels), symmetric).label()

    def estimate(self, offsets: OffsetSet, symmetric: bool) -> Estimate:
        """Return the same PDF as plain arrays."""
        symmetric = check_choice("symmetric", symmetric, (False, True))
        pixels, coding, levels = self._pixels, self._coding, self.scale.levels
        steps = offsets.distinct
        self._require_pairs(offsets, (np.abs(steps) < pixels.shape[::-1]).all(axis=1))
        density = np.empty((len(steps), levels, levels))
        pairs, noise = np.empty(len(steps), np.int64), np.empty(len(steps))
        batch = max(1, TABLE_CELLS // coding.size**2)
        starts = range(0, len(steps), batch)
        for start in starts:
            part = slice(start, start + batch)
            label = "Counting pairs" + (
                f" ({start // batch + 1} of {len(starts)})" if len(starts) > 1 else ""
            )
            counts = count_pairs(pixels, coding.encode, coding.size, steps[part], label=label)
            self._share_out(counts, density[part], pairs[part], noise[part])
        self._require_pairs(offsets, pairs > 0)
        if symmetric:
            density = (density + density.transpose(0, 2, 1)) / 2
            noise *= np.sqrt((1 + 1 / levels) / 2)
        residual, iterations = np.zeros(len(steps)), np.zeros(len(steps), np.int64)
        return Estimate(
            offsets, self.scale, self.spacing, symmetric, 0, density, pairs, noise, residual, iterations
        )

    def _share_out(self, counts: np.ndarray, *outputs: np.ndarray) -> None:
        coding = self._coding
        sharpness = np.bincount(coding.codes, coding.shares**2, coding.size)
        entries = coding.codes, coding.bins, coding.shares, sharpness
        parts = [slice(*part) for part in split(len(counts), least=2**18 // counts[0].size)]
        run_parallel(lambda part: _transfer(counts[part], *entries, *(o[part] for o in outputs)), parts)

    def _keep_codes(self) -> None:
        """Swap the grey values for their codes, which are quicker to read again."""
        pixels, coding = self._pixels, self._coding
        codes = np.empty(pixels.shape, np.uint8 if coding.size <= 256 else np.uint16)

        def fill(rows: tuple[int, int]) -> None:
            codes[slice(*rows)] = coding.encode(pixels[slice(*rows)])

        run_parallel(fill, split(len(codes), least=64, most=max(1, 2**19 // codes[0].size)))
        self._pixels = Pixels(codes, None if pixels.valid is None else pixels.valid.copy(), name=pixels.name)
        self._coding = replace(coding, limits=np.arange(1, coding.size))

    @functools.cached_property
    def _code_counts(self) -> np.ndarray:
        return self._coding.tally(self._pixels)

    def _require_pairs(self, offsets: OffsetSet, found: np.ndarray) -> None:
        if not found.all():
            offset = tuple(offsets.wanted[np.flatnonzero(~found[offsets.source])[-1]].tolist())
            remedy = "Give shorter offsets or a larger region."
            if len(offset) == 3 and abs(offset[2]) >= self.shape[0]:
                remedy = (
                    f"It is read as a volume of {self.shape[0]} slice(s): pick one slice, or list offsets "
                    "that fit, such as [(1, 0, 0), (0, 1, 0)]."
                )
            raise ValueError(
                f"{self._pixels.name}, of shape {self.shape}, is too small: no two valid pixels lie at "
                f"the offset ({', '.join(offsets.dims)}) = {offset}. {remedy}"
            )


def quantize(
    image: Image, *, levels: int = 64, equalize: Any = "gaussian", value_range: Any = None, mask: Any = None
) -> Quantized:
    """Sort an image into grey levels once, to count one set of offsets after another.

    The options are those of `two_point_pdf`. The result keeps a byte or two a pixel, not the image; a
    Dask-backed image stays lazy.

    Returns
    -------
    Quantized
        With the methods ``one_point_pdf()`` and ``two_point_pdf(offsets, symmetric=)``. They give relative
        frequencies, which `maxent_pdf` takes further.

    Examples
    --------
    >>> image = quantize([[0, 0, 1], [0, 0, 1]], levels=2, equalize=None)
    >>> image.two_point_pdf([(1, 0)]).squeeze().values
    array([[2., 2.],
           [0., 0.]])
    """
    pixels = as_pixels(image, mask, lazy=True)
    result = Quantized(pixels, choose_scale([pixels], levels, equalize, value_range))
    if not pixels.lazy:
        result._keep_codes()
    return result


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
