"""Give an image a chosen histogram, so that only its structure tells it from another."""

from statistics import NormalDist
from typing import Any

import numpy as np
import xarray as xr

from ..compute.threads import run_parallel, split
from .intake import Image, as_pixels, require_contrast
from .pixels import Pixels
from .quantiles import index_distinct, mid_quantiles

TARGETS = ("gaussian", "uniform")
_MEAN, _SIGMA = 1 / 2, 1 / 6
GAUSSIAN = NormalDist(_MEAN, _SIGMA)
"""The Gaussian target, before it is truncated to [0, 1]."""
_TAIL = GAUSSIAN.cdf(0)


def equalize(
    image: Image, target: "str | Image" = "gaussian", *, mask: Any = None, channel_axis: int | None = None
) -> xr.DataArray:
    """Map grey values, keeping their order, so that their histogram is the target's.

    A value whose pixels hold the quantiles from q0 to q1 goes to the target's quantile (q0 + q1) / 2. Equal
    values stay equal, and any strictly increasing grey map of the image gives the same result. The PDF
    functions do not go through this image: they spread each value over its whole range of quantiles.

    Parameters
    ----------
    image : array, DataArray or path
        An image or a volume. Colour is seen as luminance. A Dask-backed image is loaded.
    target : {"gaussian", "uniform"} or image, default "gaussian"
        "gaussian" has mean 1/2 and standard deviation 1/6, truncated to [0, 1]. "uniform" is on [0, 1].
        A reference image gives the result its grey units.
    mask : region, optional
        The pixels to use: a mask (nonzero means use), a path to one, slices, or ``(labels, number)``.
    channel_axis : int, optional
        The axis that holds colour, in an array whose dims do not say.

    Returns
    -------
    xarray.DataArray
        Floats on the image's own coordinates, NaN at invalid pixels.

    See Also
    --------
    two_point_pdf : Equalises by itself.
    one_point_pdf : The histogram.

    References
    ----------
    .. [1] A. A. Goon and J. P. Rolland, "Texture classification based on comparison of second-order
       statistics. I", J. Opt. Soc. Am. A 16 (1999).

    Examples
    --------
    >>> equalize([[10, 20], [20, 90]], "uniform").values
    array([[0.125, 0.5  ],
           [0.5  , 0.875]])
    """
    pixels = as_pixels(image, mask, channel_axis=channel_axis)
    require_contrast([pixels])
    goal = check_target(target, "target")
    values = _map_values(pixels.valid_grey(), goal)
    if pixels.valid is None:
        result = values.reshape(pixels.shape)
    else:
        result = np.full(pixels.shape, np.nan)
        result[pixels.valid] = values
    return pixels.label(result, "equalized", {"target": goal if isinstance(goal, str) else "reference"})


def check_target(target: "str | Image", name: str) -> str | Pixels:
    """Return a target's name or its reference image. A string with a dot in it is a path."""
    if isinstance(target, str) and target in TARGETS:
        return target
    if target is None or (np.isscalar(target) and not (isinstance(target, str) and "." in target)):
        choices = "'gaussian', 'uniform'" + (", None" if name == "equalize" else "")
        raise ValueError(f"{name}={target!r} is not allowed: give {choices} or a reference image.")
    reference = as_pixels(target, name=name)
    require_contrast([reference])
    return reference


def target_cdf(target: str, levels: int) -> np.ndarray:
    """Return a named target's mass below each of the ``levels + 1`` edges of equal bins on [0, 1]."""
    edges = np.arange(levels + 1) / levels
    if target == "uniform":
        return edges
    mass = np.array([GAUSSIAN.cdf(edge) for edge in edges.tolist()])
    return (mass - mass[0]) / (mass[-1] - mass[0])


def _map_values(values: np.ndarray, target: str | Pixels) -> np.ndarray:
    """Map flat values: through a table if they are short integers or few, else by sorting them."""
    if values.itemsize <= 2:
        index = np.subtract(values, values.min(), dtype=np.intp)
        counts = np.bincount(index)
        order = np.flatnonzero(counts > 0)
    elif few := index_distinct(values):
        index, order = few
        counts = np.bincount(index)
    else:
        return _to_target(mid_quantiles(values), target)
    counts, table = counts[order], np.empty(counts.size)
    table[order] = _to_target((np.cumsum(counts) - counts / 2) / values.size, target)
    return table.take(index)


def _to_target(quantiles: np.ndarray, target: str | Pixels) -> np.ndarray:
    """Return the target's values at `quantiles`, whose memory may be reused."""
    if isinstance(target, Pixels):
        ordered = np.sort(target.valid_grey(), kind="stable" if target.values.itemsize < 2 else None)
        return ordered[np.minimum((quantiles * ordered.size).astype(np.intp), ordered.size - 1)].astype(float)
    if target == "gaussian":
        from scipy.special import ndtri

        def convert(span: tuple[int, int]) -> None:
            part = quantiles[slice(*span)]
            part[:] = _MEAN + _SIGMA * ndtri(_TAIL + (1 - 2 * _TAIL) * part)

        run_parallel(convert, split(quantiles.size, least=2**15, most=2**15))  # parts that stay in the cache
    return quantiles
