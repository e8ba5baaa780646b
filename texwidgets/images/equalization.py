"""Give an image a chosen histogram, so that only its structure tells it from another."""

from statistics import NormalDist
from typing import Any

import numpy as np
import xarray as xr

from .intake import Image, as_pixels, require_contrast
from .pixels import Pixels

TARGETS = ("gaussian", "uniform")
GAUSSIAN = NormalDist(1 / 2, 1 / 6)
"""The Gaussian target, before it is truncated to [0, 1]."""
_TAIL = GAUSSIAN.cdf(0)


def equalize(image: Image, target: "str | Image" = "gaussian", *, mask: Any = None) -> xr.DataArray:
    """Map grey values, keeping their order, so that their histogram is the target's.

    A value whose pixels hold the quantiles from q0 to q1 goes to the target's quantile (q0 + q1) / 2. Equal
    values stay equal, and any strictly increasing grey map of the image gives the same result. The PDF
    functions do not go through this image: they spread each value over its whole range of quantiles.

    Parameters
    ----------
    image
        An array, a DataArray or a path. Colour is seen as luminance. A Dask-backed image is loaded.
    target
        "gaussian" (mean 1/2, standard deviation 1/6, truncated to [0, 1]), "uniform" (on [0, 1]), or a
        reference image, whose grey units the result takes.
    mask
        Nonzero means use this pixel.

    Returns
    -------
    xarray.DataArray
        Floats on the image's own coordinates, NaN at invalid pixels.

    Examples
    --------
    >>> equalize([[10, 20], [20, 90]], "uniform").values
    array([[0.125, 0.5  ],
           [0.5  , 0.875]])
    """
    pixels = as_pixels(image, mask)
    require_contrast([pixels])
    goal = check_target(target, "target")
    index, counts = _distinct(pixels.valid_grey())
    quantiles = (np.cumsum(counts) - counts / 2) / index.size
    values = _target_values(goal, quantiles)[index]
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


def _distinct(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each value's place in a table of counts that is in rising order of value."""
    if values.dtype.itemsize > 2:
        return np.unique(values, return_inverse=True, return_counts=True)[1:]
    index = values.astype(np.intp)
    if values.dtype.kind == "i":
        index -= np.iinfo(values.dtype).min
    return index, np.bincount(index)


def _target_values(target: str | Pixels, quantiles: np.ndarray) -> np.ndarray:
    if isinstance(target, Pixels):
        ordered = np.sort(target.valid_grey(), kind="stable" if target.values.itemsize < 2 else None)
        return ordered[np.minimum((quantiles * ordered.size).astype(np.intp), ordered.size - 1)].astype(float)
    if target == "uniform":
        return quantiles
    from scipy.special import ndtri

    return GAUSSIAN.mean + GAUSSIAN.stdev * ndtri(_TAIL + quantiles * (1 - 2 * _TAIL))
