"""One-point and two-point PDFs of an image, and how many moments they need."""

from contextlib import suppress
from typing import Any

import numpy as np
import xarray as xr

from ..checks import check_choice, check_integer
from ..images.frame import Frame
from ..images.intake import Sample, as_pixel_list
from .comparison import conform, shared_settings
from .frequency import Quantized, count_together
from .labels import is_pdf, setting
from .maxent import (
    MAX_MOMENTS,
    NoDensityError,
    check_moments,
    fit_estimate,
    fit_planes,
    maxent_pdf,
    raw_moments,
    stack_planes,
)
from .offsets import Offsets
from .scales import choose_scale

METHODS = ("frequency", "maxent")


def moments_to_fit(method: Any, moments: Any) -> int:
    """Check both options, and return the moment count, or 0 for relative frequencies."""
    moments = check_moments(moments)
    return moments if check_choice("method", method, METHODS) == "maxent" else 0


def two_point_pdf(
    image: Sample,
    *,
    offsets: Offsets = 2,
    levels: int = 64,
    equalize: Any = "gaussian",
    value_range: tuple[float, float] | None = None,
    method: str = "frequency",
    moments: int = 5,
    symmetric: bool = False,
    mask: Any = None,
    channel_axis: int | None = None,
) -> xr.DataArray:
    """Estimate the joint density of the grey values g1 at [y, x] and g2 at [y + dy, x + dx].

    A pair counts only if both its pixels are valid; nothing is padded or wrapped. A region on one slice of a
    volume has that slice's 2-D PDF, and in a region a few slices thick a range reaches as far as they do.

    Parameters
    ----------
    image : array, DataArray, path, or a list of them
        An image or a volume. Colour is seen as luminance, and a Dask-backed image is read chunk by chunk.
        A list is separate images, of any sizes, whose counts are added up.
    offsets : int or list of tuples, default 2
        A range r, for every offset up to r along each axis (at most 64, or 16 in a volume), or a list of
        (dx, dy) or (dx, dy, dz). dx points right and dy down.
    levels : int, default 64
        The number of bins on each grey axis, 2 to 1024.
    equalize : {"gaussian", "uniform", None} or image, default "gaussian"
        The histogram that each image is given first, so that any strictly increasing map of its grey values
        changes nothing. None keeps the values.
    value_range : (float, float), optional
        What the bins span if `equalize` is None. By default (0, 256) for uint8, and the data's own range for
        other types and for images of only 0 and 1.
    method : {"frequency", "maxent"}, default "frequency"
        "frequency" counts pairs. "maxent" gives the smooth ``exp(sum(beta[i, j] * g1**i * g2**j))`` that has
        the same moments as those counts.
    moments : int, default 5
        A maximum-entropy fit matches the orders 0 to ``moments - 1`` on each grey axis; 2 to 12.
    symmetric : bool, default False
        Count each pair in both directions.
    mask : region or list of regions, optional
        The pixels to use: a mask (nonzero means use), a path to one, slices, or ``(labels, number)``.
        For a list of images, give one for all or one for each.
    channel_axis : int, optional
        The axis that holds colour, in an array whose dims do not say.

    Returns
    -------
    xarray.DataArray
        Dims (g1, g2, dx, dy[, dz]). g1 and g2 are bin centres in [0, 1], and each offset's mean over them is
        1. (0, 0) and offsets not asked for hold NaN. Coordinates give the settings and, for each offset,
        `pairs`; `noise`, the counting error of relative frequencies; and a fit's `residual` (its largest
        error in a moment, always under 1e-6) and `iterations`.

    Raises
    ------
    NoDensityError
        If no maximum-entropy density has these moments, as for a binary image that is not equalised.
        Equalised, such an image has one, and a warning says what it describes.

    See Also
    --------
    distance : How far apart two such PDFs are.
    radial_pdf : The mean over directions.
    haralick : Features of the same co-occurrences.
    texwidgets.twopoint.describe_fit : The moments and coefficients of a fit.

    References
    ----------
    .. [1] A. A. Goon and J. P. Rolland, "Texture classification based on comparison of second-order
       statistics. I", J. Opt. Soc. Am. A 16 (1999), section 3.B and equations 8 to 11.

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
    images = as_pixel_list(image, mask, name="image", lazy=True, channel_axis=channel_axis)
    settings = shared_settings(images, offsets, levels, equalize, value_range, symmetric, moments)
    counted = count_together([conform(pixels, settings) for pixels in images], settings, warn=True)
    return fit_estimate(counted, moments).label()


def one_point_pdf(
    image: Sample,
    *,
    levels: int = 64,
    equalize: Any = None,
    value_range: tuple[float, float] | None = None,
    method: str = "frequency",
    moments: int = 5,
    mask: Any = None,
    channel_axis: int | None = None,
) -> xr.DataArray:
    """Estimate the density of the grey value: the histogram, or a smooth fit to its moments.

    Parameters
    ----------
    image : array, DataArray, path, or a list of them
        An image or a volume. Colour is seen as luminance, and a Dask-backed image is read chunk by chunk.
        A list is separate images, of any sizes, whose counts are added up.
    levels : int, default 64
        The number of bins on each grey axis, 2 to 1024.
    equalize : {None, "gaussian", "uniform"} or image, default None
        A histogram to give the image first. Equalised, every image has the same one.
    value_range : (float, float), optional
        What the bins span if `equalize` is None. By default (0, 256) for uint8, and the data's own range for
        other types and for images of only 0 and 1.
    method : {"frequency", "maxent"}, default "frequency"
        "frequency" counts pixels. "maxent" gives the ``exp(sum(beta[i] * g**i))`` that has the same moments.
    moments : int, default 5
        A maximum-entropy fit matches the orders 0 to ``moments - 1`` on each grey axis; 2 to 12.
    mask : region or list of regions, optional
        The pixels to use: a mask (nonzero means use), a path to one, slices, or ``(labels, number)``.
        For a list of images, give one for all or one for each.
    channel_axis : int, optional
        The axis that holds colour, in an array whose dims do not say.

    Returns
    -------
    xarray.DataArray
        Over `g`, the bin centres in [0, 1], with mean 1. The coordinate `pixels` says how many were counted.

    See Also
    --------
    two_point_pdf : The density of pairs of grey values.
    moment_error : How many moments a fit needs.

    References
    ----------
    .. [1] A. A. Goon and J. P. Rolland, "Texture classification based on comparison of second-order
       statistics. I", J. Opt. Soc. Am. A 16 (1999), equations 4 to 6.

    Examples
    --------
    >>> one_point_pdf([[0, 0], [0, 1]], levels=2).values
    array([1.5, 0.5])
    """
    moments = moments_to_fit(method, moments)
    images = as_pixel_list(image, mask, name="image", lazy=True, channel_axis=channel_axis)
    pdf = Quantized(images, choose_scale(images, levels, equalize, value_range), Frame()).one_point_pdf()
    return maxent_pdf(pdf, moments=moments) if moments else pdf


def moment_error(
    image: Sample,
    *,
    moments: int = 9,
    m: int = 4,
    levels: int = 64,
    equalize: Any = None,
    value_range: tuple[float, float] | None = None,
    mask: Any = None,
    channel_axis: int | None = None,
) -> xr.DataArray:
    """Measure how well a fit to a histogram's first moments predicts its next ones.

    With k = moments - 1, the error is the sum over i from k + 1 to k + m + 1 of the squared difference
    between the mean of g**i in the image and under the maximum-entropy density of orders 0 to k.

    Parameters
    ----------
    image : array, DataArray, path, or a list of them
        An image, several to be counted together, or a histogram from `one_point_pdf`.
    moments : int, default 9
        The curve runs from 2 moments to this many.
    m : int, default 4
        The sum has m + 1 terms.
    levels : int, default 64
        The number of bins on each grey axis, 2 to 1024.
    equalize : {None, "gaussian", "uniform"} or image, default None
        A histogram to give the image first. Equalised, every image has the same one.
    value_range : (float, float), optional
        What the bins span if `equalize` is None. By default (0, 256) for uint8, and the data's own range for
        other types and for images of only 0 and 1.
    mask : region or list of regions, optional
        The pixels to use: a mask (nonzero means use), a path to one, slices, or ``(labels, number)``.
        For a list of images, give one for all or one for each.
    channel_axis : int, optional
        The axis that holds colour, in an array whose dims do not say.

    Returns
    -------
    xarray.DataArray
        Over `moments`, with the coordinate `k`. NaN where the image has too few grey levels for a density.

    See Also
    --------
    one_point_pdf : The histogram and its fits.

    References
    ----------
    .. [1] A. A. Goon and J. P. Rolland, "Texture classification based on comparison of second-order
       statistics. I", J. Opt. Soc. Am. A 16 (1999), equation 7 and Fig. 2.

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
        histogram = one_point_pdf(
            image,
            levels=levels,
            equalize=equalize,
            value_range=value_range,
            mask=mask,
            channel_axis=channel_axis,
        )
    if histogram.dims != ("g",):
        raise ValueError(f"image is a PDF with dims {histogram.dims}: give an image or its one_point_pdf.")
    observed = stack_planes(histogram)[0]
    errors = np.full(counts.size, np.nan)
    for i, count in enumerate(counts.tolist()):
        with suppress(NoDensityError):
            fitted, _, _ = fit_planes(observed, count)
            missed = raw_moments(fitted - observed, count + m + 1)
            errors[i] = np.sum(missed[0, 0, count:] ** 2)
    settings = {key: setting(histogram, key) for key in ("equalize", "grey_low", "grey_high")}
    coords = {"moments": counts, "k": ("moments", counts - 1), "m": m, **settings}
    return xr.DataArray(errors, coords, "moments", "moment_error")
