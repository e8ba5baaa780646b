"""A two-point PDF against distance alone."""

from typing import Any

import numpy as np
import xarray as xr

from ..checks import check_positive
from ..twopoint.labels import GREY_DIMS, is_pdf, offset_dims, spacing_of
from ..twopoint.maxent import stack_planes
from ..twopoint.offsets import OFFSET_DIMS
from ..twopoint.pdfs import two_point_pdf


def radial_pdf(pdf: Any, *, bin_width: float | None = None, **options: Any) -> xr.DataArray:
    """Average a two-point PDF over direction, against physical distance.

    Offsets of one length are pooled, each weighted by its number of pairs. A square of offsets of range n
    holds every direction only up to the length n; beyond it, just the diagonals remain.

    Parameters
    ----------
    pdf : DataArray, array or path
        A two-point PDF, or an image.
    bin_width : float, optional
        Pool lengths in rings this wide, centred on its multiples. `r` is then each ring's mean length.
    **options
        For an image, those of `two_point_pdf`.

    Returns
    -------
    xarray.DataArray
        Dims (g1, g2, r). `r` is in the units of the image's coordinates, or in pixels if it has none.

    See Also
    --------
    two_point_pdf : The PDF at each offset.
    twopoint.two_point_correlation : One phase's curve, to any range.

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
    keys = ring_keys(lengths, width)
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


def ring_keys(lengths: np.ndarray, width: float | None) -> np.ndarray:
    """Number the rings of `width` that lengths fall in. With no width, only equal lengths share a number."""
    return np.round(lengths / lengths.max(), 9) if width is None else np.floor(lengths / width + 0.5)
