"""The two-point correlation S2 of one phase, and the length over which it decays."""

import functools
import math
import numbers
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from ..checks import check_fraction, check_integer, check_positive, refuse
from ..compute.tiling import Window, sum_tiles
from ..images.intake import Image, as_pixels
from ..images.pixels import Pixels
from ..twopoint.offsets import Offsets, check_offsets
from ..twopoint.ranks import grey_range
from ..twopoint.spacing import Spacing
from .autocorrelation import FEW_OFFSETS, count_listed, count_within
from .radial import ring_keys

MAX_TRANSFORM = 160_000_000
"""The most cells in one transform: 8192 x 8192, or 360 cubed, to half its side. Each takes 8 to 15 bytes."""

WHOLE = 2**24
"""An image in memory of up to this many pixels is transformed whole, which takes a third less work."""

FIRST_RANGE = 32
"""`correlation_length` looks this many pixels far at first, then four times as far, and so on."""


def two_point_correlation(
    image: Image,
    *,
    offsets: Offsets = 16,
    phase: float | None = None,
    bin_width: float | None = None,
    mask: Any = None,
    channel_axis: int | None = None,
) -> xr.DataArray:
    """Return S2(r): the probability that two points a distance r apart both lie in one phase.

    S2(0) is that phase's volume fraction, and far apart S2 tends to its square. Each value is a ratio of two
    exact counts, over the pairs whose two ends are valid. Nothing is padded or wrapped.

    Parameters
    ----------
    image : array, DataArray or path
        A segmented image or volume. A Dask-backed one is counted chunk by chunk.
    offsets : int or list of (dx, dy[, dz]), default 16
        A range in pixels, of any length: every offset up to that long is counted. Where pixels are not
        square, the range is in their shortest side. Or a list of offsets, such as those along one axis.
    phase : float, optional
        The value that marks the phase. By default the image must have two values, and the higher is taken.
    bin_width : float, optional
        Pool lengths in rings this wide, centred on its multiples; `r` is then each ring's mean length. By
        default each distinct length has a value of its own.
    mask : array, path, slices or (labels, number), optional
        Where the image is to be used (nonzero).
    channel_axis : int, optional
        The axis of a bare array that holds colour.

    Returns
    -------
    xarray.DataArray
        Over `r`, from 0, in the units of the image's coordinates or in pixels. The coordinate `pairs` counts
        the valid pairs, and `in_phase` those with both ends in the phase. Lengths with no pair are left out.

    See Also
    --------
    correlation_length : How far the curve takes to decay.
    texwidgets.radial_pdf : The same average over direction, for grey levels.

    References
    ----------
    Torquato, "Random Heterogeneous Materials", Springer (2002), chapter 2.

    Examples
    --------
    >>> two_point_correlation([[1, 1], [0, 0]], offsets=1).values
    array([0.5 , 0.25])
    """
    width = None if bin_width is None else check_positive("bin_width", bin_width)
    pixels = as_pixels(image, mask, lazy=True, channel_axis=channel_axis)
    return _curve(*_mark_phase(pixels, phase), offsets, width)


def correlation_length(
    image_or_s2: Image,
    *,
    threshold: float = 1 / math.e,
    phase: float | None = None,
    mask: Any = None,
    channel_axis: int | None = None,
) -> xr.DataArray:
    """Return the distance at which two points' being in a phase stops being correlated.

    With the volume fraction f, the correlation ``(S2(r) - f**2) / (f - f**2)`` falls from 1 towards 0. The
    length is where it first reaches `threshold`, in rings a pixel wide. With the default, 1/e, a correlation
    of ``exp(-r / a)``, as in Debye's random medium, gives `a`.

    Parameters
    ----------
    image_or_s2 : array, DataArray or path
        A segmented image or volume, or a result of `two_point_correlation`. For the length along one axis,
        give the S2 of the offsets along it.
    threshold : float, default 1/e
        The correlation to reach, from 0 and below 1.
    phase : float, optional
        For an image, the value that marks the phase; by default the higher of two.
    mask : array, path, slices or (labels, number), optional
        Where an image is to be used (nonzero).
    channel_axis : int, optional
        The axis of a bare array that holds colour.

    Returns
    -------
    xarray.DataArray
        One number, in the units of the image's coordinates or in pixels, as its attribute `units` says.

    Raises
    ------
    ValueError
        If the correlation stays above `threshold` as far as the curve or the image reaches.

    See Also
    --------
    two_point_correlation : The curve itself.

    References
    ----------
    Debye, Anderson and Brumberger, "Scattering by an inhomogeneous solid. II", J. Appl. Phys. 28 (1957).

    Examples
    --------
    >>> r = np.arange(0, 20, 0.5)
    >>> s2 = xr.DataArray(0.09 + 0.21 * np.exp(-r / 4.2), {"r": ("r", r, {"units": "um"})})
    >>> length = correlation_length(s2)
    >>> f"{length:.2f} {length.units}"
    '4.20 um'
    """
    threshold = check_fraction("threshold", threshold, zero=True)
    if isinstance(image_or_s2, xr.DataArray) and image_or_s2.dims == ("r",):
        if phase is not None or mask is not None:
            raise ValueError("phase and mask cannot be set for an S2 curve: give them with the image.")
        s2, remedy = image_or_s2, "give S2 to a longer range (offsets=), or the image itself"
        length = _first_crossing(s2, threshold)
    else:
        pixels, phase = _mark_phase(as_pixels(image_or_s2, mask, lazy=True, channel_axis=channel_axis), phase)
        steps = _steps(pixels)
        across = math.hypot(*(pixels.shape * steps)) / steps.min()
        length, reach, remedy = None, FIRST_RANGE, "the image is too small to show its longest scale"
        while length is None and reach < 4 * max(across, FIRST_RANGE):
            s2 = _curve(pixels, phase, reach, None)
            length, reach = _first_crossing(s2, threshold), 4 * reach
    unit = s2.r.attrs.get("units", "")
    if length is None:
        last = f"{float(s2.r.max()):g} {unit}".strip()
        raise ValueError(f"The correlation is still above {threshold:.3g} at r = {last}: {remedy}.")
    return xr.DataArray(length, name="correlation_length", attrs={"units": unit, "threshold": threshold})


def _first_crossing(s2: xr.DataArray, threshold: float) -> float | None:
    """Pool a curve in rings, since each exact length has its own few directions, and find where it decays."""
    s2 = s2.sortby("r").dropna("r")
    r, values = s2.r.values.astype(float), s2.values
    if len(r) < 2 or r[0] != 0 or not 0 < values[0] < 1:
        raise ValueError("image_or_s2 is no S2 curve: it must start at r = 0, with a fraction from 0 to 1.")
    pairs = s2.pairs.values if "pairs" in s2.coords else np.ones(len(r))
    rings = np.unique(ring_keys(r, r[1]), return_inverse=True)[1]
    r, values = (np.bincount(rings, column * pairs) / np.bincount(rings, pairs) for column in (r, values))
    fraction = values[0]
    correlation = (values - fraction**2) / (fraction - fraction**2)
    below = np.flatnonzero(correlation <= threshold)
    if not below.size:
        return None
    ends = [below[0], below[0] - 1]
    if correlation[below[0]] > 0:  # between rings the decay is nearer exponential than straight
        return float(np.interp(math.log(threshold), np.log(correlation[ends]), r[ends]))
    return float(np.interp(threshold, correlation[ends], r[ends]))


def _mark_phase(pixels: Pixels, phase: Any) -> tuple[Pixels, float]:
    """Return an image of booleans, true on the phase's valid pixels, and the phase's value."""
    grey, (low, high) = pixels.grey(), grey_range(pixels)

    def where(value: Any) -> Any:
        return grey == value if pixels.valid is None else (grey == value) & pixels.valid

    if phase is None:
        chosen = grey.dtype.type(high)
        inside = where(chosen)
        others = ~(inside | (grey == grey.dtype.type(low)))
        if (others if pixels.valid is None else others & pixels.valid).any():
            raise ValueError("image has more than two values: threshold it, or name one of them as phase=.")
    elif isinstance(phase, numbers.Real | np.bool_) and (inside := where(phase)).any():
        chosen = phase
    else:
        raise refuse("phase", phase, f"give a value that the image holds; they run from {low:g} to {high:g}")
    return replace(pixels, values=inside, banded=False), float(chosen)


def _steps(pixels: Pixels) -> np.ndarray:
    return np.array(pixels.spacing()[0] or [1.0] * pixels.ndim)


def _curve(pixels: Pixels, phase: float, offsets: Offsets, width: float | None) -> xr.DataArray:
    """Return S2 of an image from `_mark_phase`."""
    if np.isscalar(offsets):
        lengths, in_phase, pairs = _count_range(pixels, check_integer("offsets", offsets, 1))
    else:
        lengths, in_phase, pairs = _count_list(pixels, offsets)
    if not pairs[1:].any():
        raise ValueError(
            f"{pixels.name}, of shape {pixels.shape}, is too small: no two valid pixels lie at any of the "
            "offsets. Give shorter offsets or a larger region."
        )
    kept = np.flatnonzero(pairs)
    lengths, in_phase, pairs = lengths[kept], in_phase[kept], pairs[kept]
    keys = np.append(-1, ring_keys(lengths[1:], width))  # r = 0 stays by itself
    _, first, rings = np.unique(keys, return_index=True, return_inverse=True)
    hits, totals = _add_by(rings, in_phase), _add_by(rings, pairs)
    radii = lengths[first] if width is None else np.bincount(rings, lengths * pairs) / totals
    spacing = Spacing.of(pixels)
    coords = {
        "r": ("r", radii, {"units": spacing.unit if spacing.steps else "pixels"}),
        "pairs": ("r", totals),
        "in_phase": ("r", hits),
        "phase": phase,
    }
    return xr.DataArray(hits / totals, coords, "r", "S2")


def _add_by(groups: np.ndarray, counts: np.ndarray) -> np.ndarray:
    totals = np.zeros(groups.max() + 1, np.int64)
    np.add.at(totals, groups, counts)
    return totals


def _count_range(pixels: Pixels, longest: int) -> tuple[np.ndarray, ...]:
    """Return lengths from 0 up to a range, and at each the pairs in the phase and the valid pairs."""
    steps = _steps(pixels)
    shortest = steps.min()
    steps = steps / shortest
    limit = min(longest, math.ceil(math.hypot(*(pixels.shape * steps)))) * (1 + 1e-6)
    reach = np.minimum(limit // steps, np.array(pixels.shape) - 1).astype(int).tolist()
    counts = [_fold(half) for half in _count_halves(pixels, reach)]
    if pixels.valid is None:  # along an axis of n pixels, n - d pairs lie at +d, and as many at -d
        along = [(n - d) * np.where(d, 2, 1) for n, d in zip(pixels.shape, _grid(reach), strict=True)]
        counts.append(functools.reduce(np.multiply, along))
    square_pixels = np.allclose(steps, 1, rtol=1e-10, atol=0)
    squares: Any = sum(
        (d if square_pixels else d * step) ** 2 for d, step in zip(_grid(reach), steps, strict=True)
    )
    within = squares <= limit**2
    squares, counts = squares[within], [array[within] for array in counts]
    if square_pixels:  # whole numbers can be pooled with no sort
        counts = [_add_by(squares, array) for array in counts]
        squares = np.flatnonzero(counts[1])
        counts = [array[squares] for array in counts]
    return np.sqrt(squares) * shortest, *counts


def _grid(reach: list[int]) -> tuple[np.ndarray, ...]:
    return np.ix_(*(np.arange(r + 1) for r in reach))


def _fold(half: np.ndarray) -> np.ndarray:
    """Add up the counts of the offsets that differ only in sign, and so are equally long."""
    for axis in range(1, half.ndim):
        along, reach = np.moveaxis(half, axis, 0), half.shape[axis] // 2
        along[reach + 1 :] += along[:reach][::-1]
        half = np.moveaxis(along[reach:], 0, axis)
    half[1:] *= 2
    return half


def _count_list(pixels: Pixels, offsets: Offsets) -> tuple[np.ndarray, ...]:
    """Return the same for 0 and for listed offsets, which follow the coordinates' directions."""
    rows = np.vstack([[0] * pixels.ndim, check_offsets(offsets, pixels.ndim, 0).wanted[:, ::-1]])
    rows = rows[(np.abs(rows) < pixels.shape).all(axis=1)] * [axis.direction or 1 for axis in pixels.axes]
    reach = np.abs(rows).max(axis=0).tolist()
    if len(rows) <= FEW_OFFSETS:
        counts = list(_count(pixels, functools.partial(count_listed, offsets=rows), reach))
    else:
        places = np.where(rows[:, :1] < 0, -rows, rows) + np.array([0, *reach[1:]])
        counts = [half[*places.T] for half in _count_halves(pixels, reach)]
    if pixels.valid is None:
        counts.append((pixels.shape - np.abs(rows)).prod(axis=1))
    return np.linalg.norm(rows * _steps(pixels), axis=1), *counts


def _count_halves(pixels: Pixels, reach: list[int]) -> Any:
    """Count at every offset up to `reach`, once it is known to fit in memory."""
    in_memory = not pixels.lazy and math.prod(pixels.shape) <= WHOLE
    whole = in_memory or all(4 * r >= n for r, n in zip(reach, pixels.shape, strict=True))
    sides = pixels.shape if whole else np.minimum(pixels.shape, 6 * np.array(reach) + 1).tolist()
    cells = math.prod(side + r for side, r in zip(sides, reach, strict=True))
    if cells > MAX_TRANSFORM:
        raise ValueError(
            f"offsets reach {max(reach)} pixels in an image of shape {pixels.shape}, which takes transforms "
            f"of {cells:,} cells; the limit is {MAX_TRANSFORM:,}. Give a shorter range, or crop it."
        )
    count = functools.partial(count_within, reach=reach)
    return _count(pixels, count, None if whole else reach)


def _count(pixels: Pixels, count: Any, halo: list[int] | None) -> Any:
    """Count the phase's pairs and, under a mask, the valid pairs: tile by tile, or whole with no `halo`."""
    masked = pixels.valid is not None

    def count_tile(tile: Pixels, origin: Any, core: Window) -> np.ndarray:
        planes = [tile.values, tile.validity()] if masked else [tile.values]
        return np.stack([count(marked, core) for marked in planes])

    if halo is None:
        return count_tile(pixels.compute(), None, tuple(slice(0, size) for size in pixels.shape))
    return sum_tiles(count_tile, pixels, halo=halo, label="Counting pairs")
