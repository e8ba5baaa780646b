"""The plane of an image's distances from two classes, and the error rate that follows (G 37 to 39)."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ..checks import check_positive, refuse
from .class_sets import comparable_classes, member_indices
from .classes import TextureClass
from .estimates import Estimate


def distance_plane(
    a: TextureClass, b: TextureClass, images: Any = None, *, channel_axis: int | None = None
) -> xr.Dataset:
    """Place images by their distances d1 from class `a` and d2 from class `b`.

    Parameters
    ----------
    a : TextureClass
        The first class.
    b : TextureClass
        The second, with the same settings.
    images : image or list of images, optional
        By default, the two classes' own.
    channel_axis : int, optional
        The axis that holds colour, in an array whose dims do not say.

    Returns
    -------
    xarray.Dataset
        `d1` and `d2` over `image`, and `d_ab` between the means. For the classes' own images, the coordinates
        `member_of` (0 or 1) and `index` say which each is.

    See Also
    --------
    permitted_region : The part of the plane where images can lie.

    References
    ----------
    .. [1] A. A. Goon and J. P. Rolland, "Texture classification based on comparison of second-order
       statistics. I", J. Opt. Soc. Am. A 16 (1999), equation 37 and Fig. 6.

    Examples
    --------
    >>> from texwidgets.datasets import ensemble
    >>> a, b = (TextureClass(ensemble(kind, n=2, size=64)) for kind in ("fibrous", "lumpy"))
    >>> plane = distance_plane(a, b)
    >>> (plane.d1 < plane.d2).values
    array([ True,  True, False, False])
    """
    a, b = comparable_classes({"a": a, "b": b}).values()
    if images is not None:
        given = list(images) if isinstance(images, Iterator) else images  # it is read twice
        d1, d2 = (np.atleast_1d(one.distance(given, channel_axis=channel_axis)) for one in (a, b))
        coords = {}
    else:

        def to_both(_: int, member: Estimate) -> tuple[float, float]:
            return a.centre.distance(member), b.centre.distance(member)

        d1, d2 = np.transpose(a.ensemble.members.map(to_both) + b.ensemble.members.map(to_both))
        owners = np.repeat([0, 1], [len(a), len(b)])
        coords = {"member_of": ("image", owners), "index": ("image", member_indices([a, b]))}
    return xr.Dataset({"d1": ("image", d1), "d2": ("image", d2), "d_ab": a.distance(b)}, coords)


def permitted_region(d_ab: float, limit: float) -> xr.DataArray:
    """Return the corners of the part of the (d1, d2) plane that the triangle inequality allows.

    That is ``d1 + d2 >= d_ab`` and ``abs(d1 - d2) <= d_ab``.

    Parameters
    ----------
    d_ab : float
        The distance between the two classes' means.
    limit : float
        The largest d1 and d2 to include.

    Returns
    -------
    xarray.DataArray
        Over (corner, axis), in order round the edge. There are no corners if `limit` is under d_ab / 2.

    See Also
    --------
    distance_plane : Images in that plane.

    References
    ----------
    .. [1] A. A. Goon and J. P. Rolland, "Texture classification based on comparison of second-order
       statistics. I", J. Opt. Soc. Am. A 16 (1999), equation 38.

    Examples
    --------
    >>> permitted_region(1, 3).values.tolist()
    [[1.0, 0.0], [3.0, 2.0], [3.0, 3.0], [2.0, 3.0], [0.0, 1.0]]
    """
    d_ab, limit = (float(x) if isinstance(x, xr.DataArray) else x for x in (d_ab, limit))
    apart = 0.0 if d_ab == 0 else check_positive("d_ab", d_ab)
    top = check_positive("limit", limit)
    below_diagonal = [(apart, 0.0), (top, top - apart)] if top > apart else [(top, apart - top)]
    above_diagonal = [(d2, d1) for d1, d2 in reversed(below_diagonal)]
    corners = [*below_diagonal, (top, top), *above_diagonal] if 2 * top >= apart else []
    return xr.DataArray(np.reshape(corners, (-1, 2)), {"axis": ["d1", "d2"]}, ("corner", "axis"), "corner")


def error_rate(ratio: ArrayLike | None = None) -> xr.DataArray:
    """Return the error rate between two classes of one radius, against that radius over their distance.

    As in the paper it is proportional to the area that both classes cover in the (d1, d2) plane: half of that
    area is decided wrongly, out of the area that one class covers. With t for the ratio, it is 0 up to
    t = 1/2, then (2t - 1)**2 / (4 t**2) up to t = 1, then (4t - 3) / (8t - 4), which tends to 1/2.

    Parameters
    ----------
    ratio : float or list of float, optional
        The radius over the distance between the means. By default, 151 values from 0 to 3.

    Returns
    -------
    xarray.DataArray
        Over `ratio`.

    See Also
    --------
    distance_plane : The plane in which the areas lie.

    References
    ----------
    .. [1] A. A. Goon and J. P. Rolland, "Texture classification based on comparison of second-order
       statistics. I", J. Opt. Soc. Am. A 16 (1999), equation 39 and Fig. 7.

    Examples
    --------
    >>> error_rate([0.5, 1, 1.5]).values
    array([0.   , 0.25 , 0.375])
    """
    ratios = np.linspace(0, 3, 151) if ratio is None else np.asarray(ratio)
    if ratios.dtype.kind not in "iuf" or ratios.ndim > 1 or not (np.isfinite(ratios) & (ratios >= 0)).all():
        raise refuse("ratio", ratio, "give a finite number of at least 0, or a list of them")
    t = np.maximum(ratios, 0.5)
    rate = np.where(t <= 1, (1 - 0.5 / t) ** 2, 0.5 - 1 / (8 * np.maximum(t, 1) - 4))
    dims = ("ratio",) * ratios.ndim
    return xr.DataArray(rate, {"ratio": (dims, ratios)}, dims, "error_rate")
