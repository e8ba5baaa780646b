"""What the two methods of `probability_map` share: their regions, and the form of their result."""

from typing import Any

import numpy as np
import xarray as xr

from ..images.masks import is_one_label, is_slices
from ..images.pixels import Pixels
from ..images.regions import Samples, as_region

_LONG_NAMES = {
    "probability": "p-value of being the sample's texture",
    "score": "unlikeness to the sample",
    "match": "1 where the image is the sample's texture",
}


def as_regions(region: Any, pixels: Pixels) -> Samples:
    """Resolve one region, or a list of them."""
    several = isinstance(region, list) and region and not (is_slices(region) or is_one_label(region))
    if several and not (isinstance(region[0], list) and np.ndim(region) == pixels.ndim):  # a nested mask
        return Samples([as_region(item, pixels, name=f"region[{i}]") for i, item in enumerate(region)], [])
    return Samples([as_region(region, pixels)], [])


def labelled_map(
    pixels: Pixels, probability: Any, score: Any, match: Any, *, settings: dict[str, Any]
) -> xr.Dataset:
    """Put a map on the image's coordinates. One in memory must have judged some pixel."""
    if not pixels.lazy and np.isnan(np.fmin.reduce(score, axis=None)):
        window = settings["window"]
        raise ValueError(
            f"image of shape {pixels.shape} is too small, or too few of its pixels are valid, for any "
            f"window={window}: give at least {window} x {window} valid pixels, or a smaller window."
        )
    arrays = {"probability": probability, "score": score, "match": match}
    variables = {k: pixels.label(array, attrs={"long_name": _LONG_NAMES[k]}) for k, array in arrays.items()}
    return xr.Dataset(variables, attrs=settings)
