"""Paget's map: a rank test of each window's Parzen densities against the sample's."""

import functools
from typing import Any

import numpy as np
import xarray as xr

from ..checks import check_fraction
from ..images.frame import Frame
from ..images.intake import require_luminance, require_plane
from ..images.pixels import Pixels
from ..images.regions import Samples
from ..images.value_scale import ValueScale
from ..markov import MarkovField, rank_test, site_densities, window_densities
from ..markov.windows import window_radius
from .map_results import labelled_map


class RankTestMap:
    """An image's densities under a sample's Markov field, which serve a map of any window."""

    def __init__(self, pixels: Pixels, samples: Samples, *, order: int, bandwidth: float | None) -> None:
        require_luminance(pixels)
        frame = Frame.of([pixels])
        images = [frame.conform(image, against=pixels.name) for image in samples.cut(pixels)]
        self._field = MarkovField(images, order=order, bandwidth=bandwidth)
        self._pixels = pixels if samples.regions else ValueScale.of(images).check(pixels)
        self._regions = samples.regions

    @property
    def bandwidth(self) -> float:
        """The Parzen window in use, in the sample's grey units."""
        return self._field.bandwidth

    def map(self, window: int, alpha: float) -> xr.Dataset:
        alpha = check_fraction("alpha", alpha, zero=True)
        window_radius(window, self._field.order)  # refuse a bad window before the long work
        probability, score = rank_test(self._field, self._densities, window=window)
        match = np.where(np.isnan(probability), np.nan, probability >= alpha).astype(np.float32)
        settings: dict[str, Any] = {"method": "paget", "window": window, "alpha": alpha}
        settings |= {"order": self._field.order, "bandwidth": self.bandwidth}
        return labelled_map(self._pixels, probability, score, match, settings=settings)

    def evidence(self, y: int, x: int, window: int) -> xr.Dataset:
        """Return the sample's log densities (`reference`), and those of a pixel's window (`observed`)."""
        require_plane(self._pixels)
        observed = window_densities(self._field, self._densities, y, x, window=window)
        reference = self._field.sample_log_density
        variables = {"reference": ("in_sample", reference), "observed": ("in_window", observed)}
        return xr.Dataset(variables, attrs={"quantity": "log density"})

    @functools.cached_property
    def _densities(self) -> Pixels:
        if not self._regions:
            return site_densities(self._field, self._pixels)
        own = np.logical_or.reduce([region.mask(self._pixels.shape) for region in self._regions])
        return site_densities(self._field, self._pixels, region=own)
