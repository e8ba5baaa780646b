"""Two-point statistics against distance alone."""

import numbers
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from ..checks import check_positive, refuse
from ..images.intake import Image, as_pixels
from ..twopoint.estimates import GREY_DIMS, is_pdf, offset_dims, spacing_of
from ..twopoint.frequency import Quantized
from ..twopoint.maxent import stack_planes
from ..twopoint.offsets import OFFSET_DIMS, Offsets, check_offsets
from ..twopoint.pdfs import two_point_pdf
from ..twopoint.ranks import grey_range
from ..twopoint.scales import Binning


def radial_pdf(pdf: Any, *, bin_width: float | None = None, **options: Any) -> xr.DataArray:
    """Average a two-point PDF over direction, against physical distance.

    Offsets of one length are pooled, each weighted by its number of pairs. A square of offsets of range n
    holds every direction only up to the length n; beyond it, just the diagonals remain.

    Parameters
    ----------
    pdf
        A two-point PDF, or an image, which takes the `options` of `two_point_pdf`.
    bin_width
        Pool lengths in rings this wide, centred on its multiples. `r` is then each ring's mean length.

    Returns
    -------
    xarray.DataArray
        Dims (g1, g2, r). `r` is in the units of the image's coordinates, or in pixels if it has none.

    Examples
    --------
    Every pair of neighbours on a chessboard differs, and every diagonal pair agrees.

    >>> pdf = radial_pdf([[0, 1], [1, 0]], offsets=1, levels=2, equalize=None)
    >>> pdf.r.values.round(3), pdf[1, 1].values
    (array([1.   , 1.414]), array([0., 2.]))
    """
    width = None if bin_width is None else check_positive("bin_width", bin_width)
    if not is_pdf(pdf):
        pdf = two_point_pdf(pdf, **options)
    elif options:
        raise ValueError(f"{', '.join(options)} cannot be set for a PDF, which has its settings already.")
    steps = offset_dims(pdf)
    if not steps:
        raise ValueError(f"pdf has dims {pdf.dims}, none of them an offset: give a result of two_point_pdf.")
    spacing = spacing_of(pdf)
    stack, dims, shape = stack_planes(pdf)
    extra, sizes = dims[: -len(steps)], dict(zip(dims, shape, strict=True))
    axes = zip(OFFSET_DIMS, spacing.steps or (1, 1, 1), strict=False)
    squares: Any = sum((pdf[dim].variable * step) ** 2 for dim, step in axes if dim in pdf.coords)
    lengths = np.sqrt(squares.transpose(*dims[len(extra) :]).values).ravel()
    pairs = pdf.pairs.variable.set_dims(sizes).transpose(*dims).values.reshape(-1, lengths.size)
    stack = stack.reshape(*pairs.shape, -1)

    known = np.flatnonzero((pairs > 0).all(axis=0))
    if not known.size:
        raise ValueError("pdf holds only offsets that were not estimated, such as (0, 0): select another.")
    keys = np.round(lengths / lengths.max(), 9) if width is None else np.floor(lengths / width + 0.5)
    rings = [known[keys[known] == key] for key in np.unique(keys[known])]
    totals = np.stack([pairs[:, ring].sum(axis=1) for ring in rings], axis=1)
    density = np.stack([np.einsum("ek,ekc->ec", pairs[:, r], stack[:, r]) for r in rings], axis=1)
    radii = [np.average(lengths[ring], weights=pairs[:, ring].sum(axis=0)) for ring in rings]

    shape, levels = (*shape[: len(extra)], len(rings)), pdf.sizes["g1"]
    coords = {
        **{key: c for key, c in pdf.coords.variables.items() if not set(c.dims) & set(steps)},
        "r": ("r", np.array(radii) if width else lengths[[ring[0] for ring in rings]]),
        "pairs": ((*extra, "r"), totals.reshape(shape)),
    }
    data = (density / totals[..., None]).reshape(*shape, levels, levels)
    result = xr.DataArray(data, coords, (*extra, "r", *GREY_DIMS), "density")
    result.r.attrs["units"] = spacing.unit if spacing.steps else "pixels"
    return result.transpose(*extra, *GREY_DIMS, "r")


def two_point_correlation(
    image: Image,
    *,
    offsets: Offsets = 16,
    phase: float | None = None,
    bin_width: float | None = None,
    mask: Any = None,
) -> xr.DataArray:
    """Return S2(r): the probability that two points a distance r apart both lie in one phase.

    S2(0) is that phase's volume fraction, and far apart S2 tends to its square.

    Parameters
    ----------
    image
        A segmented image or volume.
    offsets, mask
        As in `two_point_pdf`. With a range, only the lengths that it covers in every direction are kept.
    phase
        The value that marks the phase. By default the image must have two values, and the higher is taken.
    bin_width
        As in `radial_pdf`.

    Returns
    -------
    xarray.DataArray
        Over `r`, from 0, in the units of the image's coordinates or in pixels.

    Examples
    --------
    >>> two_point_correlation([[1, 1], [0, 0]], offsets=1).values
    array([0.5 , 0.25])
    """
    pixels = as_pixels(image, mask, lazy=True)
    chosen = check_offsets(offsets, pixels.ndim, 2)
    grey, (low, high) = pixels.grey(), grey_range(pixels)

    def found(where: Any) -> bool:
        return bool((where if pixels.valid is None else where & pixels.valid).any())

    if phase is None and found((grey != low) & (grey != high)):
        raise ValueError("image has more than two values: threshold it, or name one of them as phase=.")
    if phase is not None and not (isinstance(phase, numbers.Real | np.bool_) and found(grey == phase)):
        raise refuse("phase", phase, f"give a value that the image holds; they run from {low:g} to {high:g}")
    inside = replace(pixels, values=(grey == (high if phase is None else phase)).view(np.uint8), banded=False)
    quantized = Quantized(inside, Binning(2, "none"))
    if np.ndim(offsets) == 0:
        steps = np.array(quantized.spacing.steps or [1] * pixels.ndim)
        reach = chosen.wanted.max() * steps.min() * (1 + 1e-6)
        chosen = check_offsets(
            chosen.wanted[np.linalg.norm(chosen.wanted * steps, axis=1) <= reach], pixels.ndim, 2
        )
    pdf = radial_pdf(quantized.estimate(chosen, False).label(), bin_width=bin_width)
    histogram = quantized.one_point_pdf()
    coords = {
        "r": ("r", np.append(0, pdf.r.values), pdf.r.attrs),
        "pairs": ("r", np.append(histogram.pixels, pdf.pairs)),
        "phase": float(high if phase is None else phase),
    }
    return xr.DataArray(np.append(histogram.values[1] / 2, pdf.values[1, 1] / 4), coords, "r", "S2")
