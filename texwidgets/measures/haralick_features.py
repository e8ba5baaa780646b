"""The 25 co-occurrence features of the Image Biomarker Standardisation Initiative (IBSI)."""

import functools
import itertools
import math
import numbers
from typing import Any

import numpy as np
import xarray as xr

from ..checks import check_choice, check_integer, check_positive, refuse
from ..compute.threads import kernel, run_parallel
from ..images.intake import Image, as_pixels
from ..images.pixels import Pixels
from ..twopoint.counts import count_pairs
from ..twopoint.ranks import grey_range
from ..twopoint.scales import MAX_LEVELS, Coding

AGGREGATES = ("2D_avg", "2D_comb", "2_5D_avg", "2_5D_comb", "3D_avg", "3D_comb")
_CLOSENESS = ("inv_diff", "inv_diff_norm", "inv_diff_mom", "inv_diff_mom_norm", "inv_var")

# One of each pair of opposite (dx, dy, dz); the first four lie within a slice.
_DIRECTIONS = np.array([step[::-1] for step in itertools.product((-1, 0, 1), repeat=3)][14:])


def haralick(
    image: Image,
    *,
    mask: Any = None,
    levels: int | None = None,
    bin_width: float | None = None,
    minimum: float | None = None,
    aggregate: str | None = None,
) -> xr.DataArray:
    """Return the 25 grey-level co-occurrence features, as IBSI defines them.

    The image is not equalised. Pairs are symmetric, one pixel apart (4 directions in a slice, 13 in a
    volume), and count only if both ends are valid. Levels are numbered from 1, and entropies are in bits.

    Parameters
    ----------
    image, mask
        An image or a volume, and where it is to be used (nonzero).
    levels
        A fixed number of bins, 64 by default and at most 1024, between the lowest and highest valid values:
        the level of x is ``floor(levels * (x - low) / (high - low)) + 1``, and that of `high` is `levels`.
    bin_width
        A fixed bin size in place of `levels`: the level of x is ``floor((x - low) / bin_width) + 1``.
    minimum
        Where the first bin starts, if not at the lowest valid value. With `bin_width`, it makes levels mean
        the same in every image: -1000 for Hounsfield units, say.
    aggregate
        "2D_" has a matrix for each slice and direction, "2_5D_" adds the slices up, and "3D_" pairs across
        slices too. Then "avg" averages the matrices' features, and "comb" adds the directions up first.
        By default "2D_avg" for an image and "3D_avg" for a volume. A matrix with no pair is left out.

    Returns
    -------
    xarray.DataArray
        Along ``feature``, named by IBSI's tags without their "cm_". Where a matrix holds a single level,
        "corr" is 1 and "info_corr1" is 0.

    References
    ----------
    Zwanenburg et al., "The Image Biomarker Standardization Initiative", Radiology 295 (2020).

    Examples
    --------
    The three pairs in this row differ by 0, 1 and 2 levels:

    >>> features = haralick([[5, 5, 6, 8]], bin_width=1)
    >>> float(features.sel(feature="dissimilarity")), round(float(features.sel(feature="contrast")), 3)
    (1.0, 1.667)
    """
    pixels = as_pixels(image, mask, lazy=True)
    aggregate = check_choice(
        "aggregate", f"{pixels.ndim}D_avg" if aggregate is None else aggregate, AGGREGATES
    )
    limits, settings = _limits(pixels, levels, bin_width, minimum)
    bins = np.arange(len(limits) + 1)
    coding = Coding(limits, bins, bins, np.ones(len(bins)))
    by_slice = pixels.ndim == 3 and aggregate.startswith("2D")
    directions = _DIRECTIONS if pixels.ndim == 3 and aggregate.startswith("3D") else _DIRECTIONS[:4]

    def summarise(part: Pixels) -> tuple[np.ndarray, ...]:
        counts = count_pairs(part, coding.encode, coding.size, directions[:, : part.ndim])
        return _summarise(counts.sum(axis=0, keepdims=True) if aggregate.endswith("comb") else counts)

    parts = [pixels[z] for z in range(pixels.shape[0])] if by_slice else [pixels]
    summaries = run_parallel(summarise, parts, label="Counting pairs")
    marginal, *others = map(np.concatenate, zip(*summaries, strict=True))
    if not len(marginal):
        raise ValueError(f"{pixels.name} is too small: no two of its valid pixels are side by side.")
    features = _features(marginal, *others)
    means = np.array(list(features.values())).sum(axis=1) / len(marginal)
    result = _template(tuple(features)).copy(deep=False, data=means)
    result.attrs = {"aggregate": aggregate, "levels": coding.size, **settings}
    return result


@functools.cache
def _template(names: tuple[str, ...]) -> xr.DataArray:
    """Build the labels once: for a small image, that takes longer than counting does."""
    return xr.DataArray(np.zeros(len(names)), coords={"feature": list(names)}, name="haralick")


def _limits(pixels: Pixels, levels: Any, bin_width: Any, minimum: Any) -> tuple[np.ndarray, dict[str, float]]:
    """Return the grey value at which each level but the first starts, and the settings that decide it."""
    if levels is not None and bin_width is not None:
        raise refuse("bin_width", bin_width, f"give either it or levels={levels!r}, not both")
    low, high = grey_range(pixels)
    if minimum is not None:
        if not (isinstance(minimum, numbers.Real) and -math.inf < float(minimum) <= low):
            raise refuse(
                "minimum", minimum, f"give a number up to the lowest value, {low:g}, or mask those below"
            )
        start = float(minimum)
    else:
        start = low
    if bin_width is None:
        count = check_integer("levels", 64 if levels is None else levels, 2, MAX_LEVELS)
        limits, width = start + (high - start) * np.arange(1, count) / count, (high - start) / count
    else:
        width = check_positive("bin_width", bin_width)
        if (high - start) / width >= MAX_LEVELS:
            remedy = f"from {start:g} to {high:g} it makes more than {MAX_LEVELS} levels; give a wider one"
            raise refuse("bin_width", bin_width, remedy)
        limits = start + width * np.arange(1, MAX_LEVELS)
        limits = limits[limits <= high]
    if not (limits > low).any():
        name, value = ("minimum", minimum) if bin_width is None else ("bin_width", bin_width)
        raise refuse(
            name, value, f"every value, from {low:g} to {high:g}, falls in one bin; make bins narrower"
        )
    return limits, {"minimum": start, "bin_width": width}


@kernel
def _summarise(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Make each matrix that has a pair symmetric and of unit sum, and return all that the features need.

    That is the distributions of i, of |i - j| and of i + j; and the largest entry, entropy and energy.
    """
    matrices, size = counts.shape[:2]
    marginal, difference = np.zeros((matrices, size)), np.zeros((matrices, size))
    total, joint = np.zeros((matrices, 2 * size - 1)), np.zeros((matrices, 3))
    kept = 0
    for matrix in range(matrices):
        pairs = 0
        for i in range(size):
            for j in range(size):
                pairs += counts[matrix, i, j]
        for i in range(size):
            for j in range(i + 1):
                both = counts[matrix, i, j] + counts[matrix, j, i]
                if both:
                    p, copies = both / (2 * pairs), 1 if i == j else 2
                    marginal[kept, i] += p
                    marginal[kept, j] += p * (copies - 1)
                    difference[kept, i - j] += copies * p
                    total[kept, i + j] += copies * p
                    joint[kept, 0] = max(joint[kept, 0], p)
                    joint[kept, 1] -= copies * p * math.log2(p)
                    joint[kept, 2] += copies * p * p
        kept += pairs > 0
    return marginal[:kept], difference[:kept], total[:kept], joint[:kept]


def _features(
    marginal: np.ndarray, difference: np.ndarray, total: np.ndarray, joint: np.ndarray
) -> dict[str, np.ndarray]:
    """Return each feature of each matrix. Symmetry lets all but three come from the distributions."""
    size = marginal.shape[1]
    gap = np.arange(size, dtype=float)
    level, level_sum = gap + 1, np.arange(2.0, 2 * size + 1)
    largest, entropy, energy = joint.T
    mean, mean_gap, contrast = marginal @ level, difference @ gap, difference @ gap**2
    variance = _dots(marginal, (level - mean[:, None]) ** 2)
    centred = level_sum - 2 * mean[:, None]
    squares = centred * centred
    tendency, marginal_entropy = _dots(total, squares), _entropy(marginal)
    covariance = (tendency - contrast) / 4
    information = np.maximum(2 * marginal_entropy - entropy, 0)
    varies = marginal_entropy > 0
    return {
        "joint_max": largest,
        "joint_avg": mean,
        "joint_var": variance,
        "joint_entr": entropy,
        "diff_avg": mean_gap,
        "diff_var": _dots(difference, (gap - mean_gap[:, None]) ** 2),
        "diff_entr": _entropy(difference),
        "sum_avg": 2 * mean,
        "sum_var": tendency,
        "sum_entr": _entropy(total),
        "energy": energy,
        "contrast": contrast,
        "dissimilarity": mean_gap,
        **dict(zip(_CLOSENESS, _closeness(size) @ difference.T, strict=True)),
        "corr": np.divide(covariance, variance, out=np.ones(len(mean)), where=varies),
        "auto_corr": covariance + mean**2,
        "clust_tend": tendency,
        "clust_shade": _dots(total, squares * centred),
        "clust_prom": _dots(total, squares * squares),
        "info_corr1": np.divide(-information, marginal_entropy, out=np.zeros(len(mean)), where=varies),
        "info_corr2": np.sqrt(-np.expm1(-2 * information)),
    }


@functools.lru_cache(maxsize=8)
def _closeness(size: int) -> np.ndarray:
    """Return the weight of each abs(i - j) in the features of `_CLOSENESS`, a row each."""
    gap = np.arange(size, dtype=float)
    plain = 1 / (1 + np.array([gap, gap / size, gap**2, (gap / size) ** 2]))
    return np.vstack([plain, np.append(0, 1 / gap[1:] ** 2)])


def _entropy(distributions: np.ndarray) -> np.ndarray:
    return -_dots(distributions, np.log2(distributions + (distributions == 0)))


def _dots(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.add.reduce(a * b, axis=1)
