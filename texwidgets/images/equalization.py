"""Give an image a chosen histogram, so that only its structure tells it from another."""

from statistics import NormalDist
from typing import Any

import numpy as np
import xarray as xr

from .intake import Image, as_pixels, require_contrast
from .pixels import Pixels
from .threads import run_parallel, split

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
    grey = pixels.valid_grey()
    values = _map_by_table(grey, goal) if grey.itemsize <= 2 else _map_by_sorting(grey, goal)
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


def _map_by_table(values: np.ndarray, target: str | Pixels) -> np.ndarray:
    index = values.astype(np.intp)
    if values.dtype.kind == "i":
        index -= np.iinfo(values.dtype).min
    return _target_values(target, np.bincount(index))[index]


def _map_by_sorting(values: np.ndarray, target: str | Pixels) -> np.ndarray:
    order = _rough_order(values)
    ordered = values[order]
    if (ordered[1:] < ordered[:-1]).any():
        mend = np.argsort(ordered, kind="stable")  # quick, as long runs are in order already
        order, ordered = order[mend], ordered[mend]
    counts = np.diff(np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]])))
    result = np.empty(values.size)
    result[order] = _target_values(target, counts).repeat(counts)
    return result


def _rough_order(values: np.ndarray) -> np.ndarray:
    """Order values by their leading bits. With the index in the other bits, a sort replaces an argsort."""
    keys = values.astype(np.float64).view(np.int64)
    if values.min() < 0:
        keys ^= (keys >> 63) & (2**63 - 1)  # negative floats' bits run backwards
    spare = 2 ** values.size.bit_length() - 1
    keys &= ~spare
    keys |= np.arange(values.size)
    keys.sort()
    keys &= spare
    return keys


def _target_values(target: str | Pixels, counts: np.ndarray) -> np.ndarray:
    """Return the target's value at the middle quantile of each of `counts`, given in order of grey."""
    upto = np.cumsum(counts)
    quantiles = (upto - counts / 2) / upto[-1]
    if isinstance(target, Pixels):
        ordered = np.sort(target.valid_grey(), kind="stable" if target.values.itemsize < 2 else None)
        return ordered[np.minimum((quantiles * ordered.size).astype(np.intp), ordered.size - 1)].astype(float)
    if target == "gaussian":
        from scipy.special import ndtri

        def to_gaussian(span: tuple[int, int]) -> None:
            part = quantiles[slice(*span)]
            part[:] = GAUSSIAN.mean + GAUSSIAN.stdev * ndtri(_TAIL + part * (1 - 2 * _TAIL))

        run_parallel(to_gaussian, split(quantiles.size, least=2**14, most=2**16))
    return quantiles
