"""An image's one-point and two-point PDFs, counted and fitted."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from .. import twopoint
from ..images.intake import as_pixels
from ..images.pixels import Pixels
from ..twopoint import NoDensityError, Quantized
from .stages import stage


@dataclass
class Estimates:
    """The estimates at one offset. One that does not exist is None; `refusal` says why a fit does not."""

    dx: int
    dy: int
    moments: int
    histogram: xr.DataArray
    errors: xr.DataArray
    original_histogram: xr.DataArray | None = None
    original_errors: xr.DataArray | None = None
    marginal_fit: xr.DataArray | None = None
    frequency: xr.DataArray | None = None
    maxent: xr.DataArray | None = None
    refusal: NoDensityError | None = None


class EstimationStudy:
    """An image's PDFs, each kept until a setting that it depends on changes."""

    def __init__(self, pixels: Pixels) -> None:
        self._quantized = stage(lambda levels, to: twopoint.quantize(pixels, levels=levels, equalize=to))
        self._original = stage(lambda: _unequalized(pixels))
        self._histogram = histogram = stage(Quantized.one_point_pdf)
        self._errors = stage(lambda image: twopoint.moment_error(histogram(image)))
        self._marginal = stage(lambda image, n: twopoint.maxent_pdf(histogram(image), moments=n))
        self._frequency = frequency = stage(lambda image, dx, dy: image.two_point_pdf([(dx, dy)]))
        self._maxent = stage(lambda *at, n: twopoint.maxent_pdf(frequency(*at), moments=n))

    def estimate(self, dx: int, dy: int, moments: int, levels: int, equalize: Any) -> Estimates:
        """Return every estimate that exists at these settings."""
        named = equalize is None or isinstance(equalize, str)
        image = self._quantized(levels, equalize if named else as_pixels(equalize, name="equalize"))
        found = Estimates(dx, dy, moments, self._histogram(image), self._errors(image))
        if equalize is not None:
            found.original_histogram, found.original_errors = self._original()
        image._warn_of_ties(moments)  # as `two_point_pdf` does; a fit to counts cannot know of the ties
        if dx or dy:
            found.frequency = self._frequency(image, dx, dy)
        try:
            found.marginal_fit = self._marginal(image, moments)
            if dx or dy:
                found.maxent = self._maxent(image, dx, dy, n=moments)
        except NoDensityError as refusal:
            found.refusal = refusal
        return found


def _unequalized(pixels: Pixels) -> tuple[xr.DataArray, xr.DataArray]:
    """Return the image's own histogram and moment errors: once equalised, every image has the same."""
    grey = pixels.valid_grey()
    fills_a_byte = grey.dtype == np.uint8 and np.ptp(grey) > 16  # fewer values would share a few bins
    histogram = twopoint.one_point_pdf(pixels, value_range=None if fills_a_byte else (grey.min(), grey.max()))
    return histogram, twopoint.moment_error(histogram)
