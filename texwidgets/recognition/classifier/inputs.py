"""Read images and labels as scikit-learn hands them over."""

import numbers
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from ...checks import refuse
from ...images.intake import as_pixel_list
from ...images.pixels import Pixels

MOST_CHANNELS = 4
"""A bare array of three axes is one colour image if its last is no longer than this, or else a stack."""


def as_images(images: Any, channel_axis: int | None = None, *, bands: bool = True) -> list[Pixels]:
    """Return one `Pixels` for each image. A stack is a list of images, unless its first dim is z."""
    options: dict[str, Any] = {"name": "images", "bands": bands, "channel_axis": channel_axis}
    if isinstance(images, pd.Series | pd.DataFrame):
        images = _column(images)
    elif isinstance(images, xr.DataArray):
        (whole,) = as_pixel_list(images, one_each=True, **options)
        if whole.ndim == 2 or str(whole.dims[0]).lower() == "z":
            return [whole]
        images = list(images.transpose(whole.dims[0], ...))
    elif _is_stack(images, channel_axis):
        images = list(images)
    return as_pixel_list(images, one_each=True, **options)


def require_labels(labels: ArrayLike, count: int, name: str = "labels") -> list[Any]:
    """Return a plain value for each of `count` images, with none missing."""
    given: np.ndarray = np.ma.asarray(
        labels, dtype=object
    )  # as text, a NaN among names would become the class "nan"
    if given.shape != (count,):
        raise ValueError(f"{name} has shape {given.shape} but there are {count} images: give one for each.")
    values = [value.item() if isinstance(value, np.generic) else value for value in given.tolist()]
    for index, value in enumerate(values):
        if pd.isna(value) is True or value == "":
            raise refuse(f"{name}[{index}]", value, "give text or numbers, with none missing")
    return values


def as_labels(labels: ArrayLike, count: int, name: str = "labels") -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct labels in order, and each image's index among them."""
    values = require_labels(labels, count, name)
    if not any(all(isinstance(value, kind) for value in values) for kind in (str, numbers.Real)):
        raise refuse(name, values, "give either text or numbers")
    return np.unique(values, return_inverse=True)


def as_classes(labels: ArrayLike, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return `as_labels` of the labels to learn from."""
    classes, indices = as_labels(labels, count)
    if len(classes) < 2:
        raise refuse("labels", classes.tolist(), "give two or more classes; for one, use TextureDetector")
    return classes, indices


def with_image_input(tags: Any) -> Any:
    """Tell scikit-learn that X is images or their paths, with NaN for an invalid pixel, and not a table."""
    tags.input_tags.two_d_array = False
    tags.input_tags.three_d_array = True
    tags.input_tags.string = True
    tags.input_tags.allow_nan = True
    return tags


def _is_stack(images: Any, channel_axis: int | None) -> bool:
    shape: Any = getattr(images, "shape", ())
    if len(shape) == 3:
        return channel_axis is None and shape[-1] > MOST_CHANNELS
    return len(shape) > 3


def _column(table: pd.Series | pd.DataFrame) -> list[Any]:
    if table.ndim == 2 and table.shape[1] != 1:
        raise ValueError(
            f"images is a table of {table.shape[1]} columns: give the one that holds the images."
        )
    return list(table.to_numpy().ravel())
