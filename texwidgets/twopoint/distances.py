"""The distance between two PDFs (G 3)."""

from typing import Any

import numpy as np
import xarray as xr

from ..images.intake import Sample, as_pixel_list
from ..images.pixels import Pixels
from .comparison import estimate_together, shared_settings
from .estimates import Estimate
from .frequency import for_each
from .labelled import comparable_to, estimate_like, squared_distances
from .labels import is_pdf, offset_dims
from .noise import noise_floor
from .offsets import OFFSET_DIMS, Offsets
from .pdfs import moments_to_fit


def distance(a: Any, b: Any, *, per_offset: bool = False, **options: Any) -> Any:
    """Return the L2 distance between two textures' PDFs.

    That is ``sqrt(sum over offsets of the integral of (pdf_a - pdf_b)**2 dg1 dg2)``. PDFs with other levels,
    offsets, grey scales or known pixel sizes are refused. Where both have coordinates and an axis runs
    opposite ways in them, `b` is mirrored to match `a`.

    Parameters
    ----------
    a : PDF, TextureClass, image, or list of images
        The first texture. A class stands for its mean PDF, and a list for the PDF of all its pairs.
    b : PDF, TextureClass, image, or list of images
        The second. An image that meets a PDF is estimated with that PDF's settings.
    per_offset : bool, default False
        Keep the offsets apart. The squares of these distances add up to the square of the total.
    **options
        For two images, the options of `two_point_pdf` other than `mask`. `method` is "maxent" by default
        here, since the distance between small images' relative frequencies is mostly counting noise.

    Returns
    -------
    float or xarray.DataArray
        A DataArray over the offsets if `per_offset`, and over any extra dims of the PDFs.

    See Also
    --------
    compare : Test whether two batches of images differ.
    TextureClass : How far images of one texture lie from their mean.
    texwidgets.twopoint.distance_by_range : Which ranges make up the distance.

    References
    ----------
    .. [1] A. A. Goon and J. P. Rolland, "Texture classification based on comparison of second-order
       statistics. I", J. Opt. Soc. Am. A 16 (1999), equation 3.

    Examples
    --------
    Side by side, the pairs of one image are all (0, 1) and those of the other all (1, 0): two of the four
    cells differ by 4, so d**2 = 2 * 16 / 4.

    >>> d = distance([[0, 1]], [[1, 0]], offsets=[(1, 0)], levels=2, equalize=None, method="frequency")
    >>> round(d**2, 6)
    8.0
    """
    a, b = _mean_if_class(a), _mean_if_class(b)
    if not (is_pdf(a) or is_pdf(b) or per_offset):
        first, second = _estimate_both(a, b, **options)
        return first.distance(second)
    squares = squared_distances(*pdf_pair(a, b, **options))
    if per_offset:
        return (squares**0.5).rename("distance")
    total = (squares.sum(offset_dims(squares)) ** 0.5).rename("distance")
    return total if total.ndim else float(total)


def pdf_pair(a: Any, b: Any, **options: Any) -> tuple[xr.DataArray, xr.DataArray]:
    """Return the two PDFs that `distance` compares, given the same arguments.

    Parameters
    ----------
    a : PDF, TextureClass, image, or list of images
        The first texture. A class stands for its mean PDF, and a list for the PDF of all its pairs.
    b : PDF, TextureClass, image, or list of images
        The second. An image that meets a PDF is estimated with that PDF's settings.
    **options
        For two images, the options of `two_point_pdf` other than `mask`. `method` is "maxent" by default
        here, since the distance between small images' relative frequencies is mostly counting noise.

    Returns
    -------
    tuple of xarray.DataArray
        The PDFs of `a` and of `b`, on one grey scale and with their offsets pointing the same way.

    See Also
    --------
    texwidgets.distance : The distance between them.

    References
    ----------
    .. [1] A. A. Goon and J. P. Rolland, "Texture classification based on comparison of second-order
       statistics. I", J. Opt. Soc. Am. A 16 (1999), equation 3.

    Examples
    --------
    Unequalised images share one grey scale.

    >>> a, b = pdf_pair([[0, 3]], [[1, 4]], offsets=[(1, 0)], levels=2, equalize=None, method="frequency")
    >>> float(b.grey_low), float(a.grey_high)
    (0.0, 4.0)
    """
    a, b = _mean_if_class(a), _mean_if_class(b)
    if not (is_pdf(a) or is_pdf(b)):
        first, second = _estimate_both(a, b, **options)
        return first.label(), second.label()
    channel_axis = options.pop("channel_axis", None)
    if options:
        raise ValueError(
            f"{', '.join(options)} cannot be set for a PDF, which has its settings already: give two images."
        )
    a = a if is_pdf(a) else estimate_like(_images(a, "a", channel_axis), b, "a")
    b = b if is_pdf(b) else estimate_like(_images(b, "b", channel_axis), a, "b")
    return a, comparable_to(a, b)


def distance_by_range(a: Any, b: Any, **options: Any) -> xr.Dataset:
    """Show how the distance between two textures adds up as offsets of longer range join in.

    Parameters
    ----------
    a : PDF, TextureClass, image, or list of images
        The first texture. A class stands for its mean PDF, and a list for the PDF of all its pairs.
    b : PDF, TextureClass, image, or list of images
        The second. An image that meets a PDF is estimated with that PDF's settings.
    **options
        For two images, the options of `two_point_pdf` other than `mask`. `method` is "maxent" by default
        here, since the distance between small images' relative frequencies is mostly counting noise.

    Returns
    -------
    xarray.Dataset
        Over `range`, the largest of abs(dx) and abs(dy): `distance`, which equals
        ``distance(a, b, offsets=range)``, and `floor`, what counting noise alone would give.

    See Also
    --------
    texwidgets.distance : The total.
    noise_floor : The counting noise at each offset.

    References
    ----------
    .. [1] A. A. Goon and J. P. Rolland, "Texture classification based on comparison of second-order
       statistics. I", J. Opt. Soc. Am. A 16 (1999), equation 3.

    Examples
    --------
    >>> options = dict(offsets=[(1, 0), (2, 0)], levels=2, equalize=None, method="frequency")
    >>> (distance_by_range([[0, 0, 1]], [[1, 0, 0]], **options).distance.values ** 2).round(6)
    array([ 2., 10.])
    """
    a, b = pdf_pair(a, b, **options)
    noise = noise_floor(a).variable ** 2 + noise_floor(b).variable ** 2
    squares = xr.Dataset({"distance": squared_distances(a, b), "floor": noise})
    lengths = [abs(squares[dim].reset_coords(drop=True)) for dim in OFFSET_DIMS if dim in a.coords]
    lengths = list(xr.broadcast(*lengths))
    reach = xr.Variable(lengths[0].dims, np.max(lengths, axis=0))
    ranges = np.unique(reach.values[reach.values > 0])
    within = xr.DataArray(reach <= xr.Variable("range", ranges), {"range": ranges})
    return (squares * within).sum(offset_dims(a)) ** 0.5


def _mean_if_class(thing: Any) -> Any:
    return thing.pdf if hasattr(type(thing), "pdf") else thing


def _estimate_both(
    a: Sample,
    b: Sample,
    *,
    offsets: Offsets = 2,
    levels: int = 64,
    equalize: Any = "gaussian",
    value_range: Any = None,
    method: str = "maxent",
    moments: int = 5,
    symmetric: bool = False,
    channel_axis: int | None = None,
    **unknown: Any,
) -> list[Estimate]:
    if unknown:
        raise TypeError(
            f"{', '.join(unknown)} is not an option: give offsets, levels, equalize, value_range, method, "
            "moments, symmetric or channel_axis. For regions, compare the PDFs of two_point_pdf(image, "
            "mask=...), or mark other pixels as NaN."
        )
    moments = moments_to_fit(method, moments)
    first, second = _images(a, "a", channel_axis), _images(b, "b", channel_axis)
    settings = shared_settings(first + second, offsets, levels, equalize, value_range, symmetric, moments)
    return for_each(lambda images: estimate_together(images, settings), [first, second], first + second)


def _images(sample: Sample, name: str, channel_axis: int | None) -> list[Pixels]:
    return as_pixel_list(sample, name=name, lazy=True, channel_axis=channel_axis)
