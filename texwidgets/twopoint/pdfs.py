"""One-point and two-point PDFs of an image, and the moments behind them."""

from contextlib import suppress
from typing import Any

import numpy as np
import xarray as xr

from ..checks import check_choice, check_integer
from ..images.intake import Image, as_pixels
from .estimates import grey_dims, is_pdf, setting
from .frequency import Quantized
from .maxent import (
    MAX_MOMENTS,
    NoDensityError,
    bases,
    check_moments,
    fit_estimate,
    fit_planes,
    maxent_pdf,
    powers,
    raw_moments,
    stack_planes,
)
from .offsets import Offsets, check_offsets
from .scales import check_levels, choose_scale

METHODS = ("frequency", "maxent")


def moments_to_fit(method: Any, moments: Any) -> int:
    """Check both options, and return the moment count, or 0 for relative frequencies."""
    moments = check_moments(moments)
    return moments if check_choice("method", method, METHODS) == "maxent" else 0


def two_point_pdf(
    image: Image,
    *,
    offsets: Offsets = 2,
    levels: int = 64,
    equalize: Any = "gaussian",
    value_range: tuple[float, float] | None = None,
    method: str = "frequency",
    moments: int = 5,
    symmetric: bool = False,
    mask: Any = None,
) -> xr.DataArray:
    """Estimate the joint density of the grey values g1 at [y, x] and g2 at [y + dy, x + dx].

    A pair counts only if both its pixels are valid; nothing is padded or wrapped.

    Parameters
    ----------
    image
        An image or a volume: an array, a DataArray or a path. Colour is seen as luminance. A Dask-backed
        image is reduced chunk by chunk.
    offsets
        A range r, for every offset up to r along each axis (at most 64, or 16 in a volume), or a list of
        (dx, dy) or (dx, dy, dz). dx points right and dy down.
    levels
        The number of bins on each grey axis, 2 to 1024.
    equalize
        "gaussian", "uniform", a reference image, or None. Each grey value's pixels are spread over the bins
        that its quantiles cover, so any strictly increasing grey map of the image gives the same PDF.
    value_range
        What the bins span if `equalize` is None. By default (0, 256) for uint8, and the data's own range for
        other types and for an image of only 0 and 1.
    method
        "frequency" counts pairs. "maxent" gives ``exp(sum(beta[i, j] * g1**i * g2**j))`` with the same
        moments as those counts (G 8 to 11); `describe_fit` shows the moments and beta.
    moments
        Orders 0 to ``moments - 1`` on each axis, for "maxent"; 2 to 12.
    symmetric
        Count each pair in both directions, as the paper postulates.
    mask
        Nonzero means use this pixel.

    Returns
    -------
    xarray.DataArray
        Dims (g1, g2, dx, dy[, dz]). g1 and g2 are bin centres in [0, 1], and each offset's mean over them is
        1. (0, 0) and offsets not asked for hold NaN. Coordinates give the settings and, for each offset,
        `pairs`; `noise`, the counting error of relative frequencies (see `noise_floor`); and a fit's
        `residual` (its largest error in a moment, always under 1e-6) and `iterations`.

    Raises
    ------
    NoDensityError
        If no maximum-entropy density has these moments, as for a binary image that is not equalised.
        Equalised, such an image has one, and a warning says what it describes.

    Examples
    --------
    Of the four pairs side by side, one is (0, 0), two are (0, 1) and one is (1, 1).

    >>> pdf = two_point_pdf([[0, 0, 1], [0, 1, 1]], offsets=1, levels=2, equalize=None)
    >>> pdf.sel(dx=1, dy=0).values
    array([[1., 2.],
           [0., 1.]])
    >>> int(pdf.pairs.sel(dx=1, dy=0))
    4
    """
    moments = moments_to_fit(method, moments)
    pixels = as_pixels(image, mask, lazy=True)
    chosen = check_offsets(offsets, pixels.ndim, check_levels(levels))
    quantized = Quantized(pixels, choose_scale([pixels], levels, equalize, value_range))
    quantized.warn_of_ties(moments)
    return fit_estimate(quantized.estimate(chosen, symmetric), moments).label()


def one_point_pdf(
    image: Image,
    *,
    levels: int = 64,
    equalize: Any = None,
    value_range: tuple[float, float] | None = None,
    method: str = "frequency",
    moments: int = 5,
    mask: Any = None,
) -> xr.DataArray:
    """Estimate the density of the grey value: the histogram, or ``exp(sum(beta[i] * g**i))`` (G 6).

    The options are those of `two_point_pdf`, but the image is not equalised by default: equalised, every
    image has the same histogram.

    Returns
    -------
    xarray.DataArray
        Over `g`, the bin centres in [0, 1], with mean 1.

    Examples
    --------
    >>> one_point_pdf([[0, 0], [0, 1]], levels=2).values
    array([1.5, 0.5])
    """
    moments = moments_to_fit(method, moments)
    pixels = as_pixels(image, mask, lazy=True)
    pdf = Quantized(pixels, choose_scale([pixels], levels, equalize, value_range)).one_point_pdf()
    return maxent_pdf(pdf, moments=moments) if moments else pdf


def moment_error(
    image: Image,
    *,
    moments: int = 9,
    m: int = 4,
    levels: int = 64,
    equalize: Any = None,
    value_range: tuple[float, float] | None = None,
    mask: Any = None,
) -> xr.DataArray:
    """Measure how well a fit to the first moments predicts the next ones (G 7, Fig. 2).

    With k = moments - 1, the error is the sum over i from k + 1 to k + m + 1 of the squared difference
    between the mean of g**i in the image and under the maximum-entropy density of orders 0 to k.

    Parameters
    ----------
    image
        An image, or its histogram from `one_point_pdf`.
    moments
        The curve runs from 2 moments to this many.
    m
        As in G 7, whose sum has m + 1 terms.
    levels, equalize, value_range, mask
        As in `one_point_pdf`, for an image.

    Returns
    -------
    xarray.DataArray
        Over `moments`, with the coordinate `k`. NaN where the image has too few grey levels for a density.

    Examples
    --------
    Two moments of the levels 1/6, 1/2, 1/2, 5/6 give the uniform density, whose mean square is 1/54 too high.

    >>> error = moment_error([[0, 1], [1, 2]], levels=3, moments=2, m=0)
    >>> round(error.item() ** -0.5)
    54
    """
    counts = np.arange(2, check_moments(moments) + 1)
    m = check_integer("m", m, 0, 2 * MAX_MOMENTS)
    if is_pdf(image):
        assert isinstance(image, xr.DataArray)
        histogram = image
    else:
        histogram = one_point_pdf(image, levels=levels, equalize=equalize, value_range=value_range, mask=mask)
    if histogram.dims != ("g",):
        raise ValueError(f"image is a PDF with dims {histogram.dims}: give an image or its one_point_pdf.")
    observed = stack_planes(histogram)[0]
    errors = np.full(counts.size, np.nan)
    for i, count in enumerate(counts.tolist()):
        with suppress(NoDensityError):
            missed = raw_moments(fit_planes(observed, count)[0] - observed, count + m + 1)
            errors[i] = np.sum(missed[0, 0, count:] ** 2)
    settings = {key: setting(histogram, key) for key in ("equalize", "grey_low", "grey_high")}
    coords = {"moments": counts, "k": ("moments", counts - 1), "m": m, **settings}
    return xr.DataArray(errors, coords, "moments", "moment_error")


def describe_fit(pdf: xr.DataArray) -> xr.Dataset:
    """Show the moments (G 8) and coefficients (G 11) of a maximum-entropy PDF, and how its search went.

    Returns
    -------
    xarray.Dataset
        `moment` and `coefficient` over the orders (i, j), or (i) for a one-point PDF, and the PDF's other
        dims; `residual`, `iterations` and `converged` (1, or 0 at an offset that was not estimated). Powers
        of g are nearly dependent, so at high orders the coefficients are huge and cancel; the fit itself is
        made in orthonormal polynomials.

    Examples
    --------
    >>> pdf = one_point_pdf([[0, 0], [0, 1]], levels=2, method="maxent", moments=2)
    >>> fit = describe_fit(pdf)
    >>> fit.moment.values.round(6)
    array([1.   , 0.375])
    >>> float(np.exp(fit.coefficient[1] / 2).round(6))  # the ratio of the two bins
    0.333333
    """
    stack, dims, shape = stack_planes(pdf)
    moments = setting(pdf, "moments")
    if not moments:
        raise ValueError(
            "pdf holds relative frequencies, not a fit: pass method='maxent', or use maxent_pdf."
        )
    moment = raw_moments(stack, moments)
    coefficient = np.full(moment.shape, np.nan)
    for k in np.flatnonzero(~np.isnan(stack[:, 0, 0])):
        coefficient[k] = _coefficients(stack[k], moments)
    orders = ("i", "j")[: len(grey_dims(pdf))]
    shape += (moments,) * len(orders)
    result = xr.Dataset(
        {
            "moment": ((*dims, *orders), moment.reshape(shape)),
            "coefficient": ((*dims, *orders), coefficient.reshape(shape)),
            "converged": pdf.residual.variable.notnull().astype(np.int8),
        },
        {**pdf.drop_vars(grey_dims(pdf)).coords, **dict.fromkeys(orders, np.arange(moments))},
    )
    return result.reset_coords(["residual", "iterations"]).transpose(*orders, ...)


def _coefficients(density: np.ndarray, moments: int) -> np.ndarray:
    """Read beta off the log density, which is that polynomial wherever it has not underflowed."""
    u, v = bases(density[None], moments)
    rows, columns = np.nonzero(density > 1e-100)
    weights = density[rows, columns] ** 0.05  # the faintest cells are the least exact
    design = (u.columns[rows, :, None] * v.columns[columns, None, :]).reshape(rows.size, -1)
    fitted = np.linalg.lstsq(design * weights[:, None], np.log(density[rows, columns]) * weights)[0]
    in_powers = [
        np.linalg.lstsq(powers(basis.rows.shape[1], len(basis.rows)).T, basis.columns)[0] for basis in (u, v)
    ]
    beta = np.zeros((moments if u is v else 1, moments))
    beta[: len(u.rows), : len(v.rows)] = in_powers[0] @ fitted.reshape(len(u.rows), -1) @ in_powers[1].T
    return beta
