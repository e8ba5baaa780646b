"""Where else in this image is this texture?"""

import functools
from typing import Any

import numpy as np
import xarray as xr

from ..checks import check_choice, check_integer
from ..images.intake import Image, Sample, as_pixel_list, as_pixels, require_contrast, require_plane
from ..images.pixels import Pixels
from ..images.regions import cut_region
from ..images.value_scale import ValueScale
from ..markov import MarkovField, rank_test, site_densities, window_densities
from ..markov.windows import window_radius
from .detector import calibrated_map, labelled_map
from .null import behind
from .reference import Reference, fit_reference
from .samples import Pieces, Spread, check_window
from .signature import Signature

METHODS = ("calibrated", "paget")


def probability_map(
    image: Image,
    sample: "Sample | None" = None,
    *,
    region: Any = None,
    window: int = 25,
    order: int = 2,
    bandwidth: float | None = None,
    method: str = "calibrated",
    mask: Any = None,
) -> xr.Dataset:
    """Test, at every pixel, whether the window around it is the sample's texture.

    Parameters
    ----------
    image
        A volume goes slice by slice, and a Dask-backed image gives a lazy result.
    sample, region
        Give one: an image of the texture (or a list of them) on the same grey scale, or the part of `image`
        that shows it, as slices or a mask. To be calibrated, it needs twice the window on each side.
    window
        The side, in pixels, of the square that is judged; odd.
    order, bandwidth
        The neighbourhood (P 2) and the Parzen window in the sample's grey units; by default, the rule of P 6.
    method
        "calibrated" compares signatures, and takes the p-value from held-out windows of the sample. "paget"
        is the paper's rank test (P 9) exactly; it rejects the true texture far more often than it says.
    mask
        Nonzero where `image` is to be used.

    Returns
    -------
    xarray.Dataset
        `probability`, the p-value of "this window is the sample's texture", and `score`, which is higher
        where it is less alike and never saturates. Both are NaN at invalid pixels, and where too few valid
        ones are near. For a verdict on a whole image, see `TextureDetector.p_value`.

    Examples
    --------
    >>> from texwidgets import datasets
    >>> grass, brick = datasets.texture("grass").values, datasets.texture("brick").values
    >>> scene = np.hstack([grass[:128, :128], brick[:128, :128]])
    >>> p = probability_map(scene, grass[200:296, 200:296])["probability"]
    >>> bool(p[64, 64] > 0.01), bool(p[64, 192] > 0.01)
    (True, False)
    """
    options: dict[str, Any] = {"order": order, "bandwidth": bandwidth, "method": method, "mask": mask}
    return MapStages(image, sample, region=region, **options).map(window)


class MapStages:
    """`probability_map` in stages, which keeps what does not depend on the window."""

    def __init__(
        self,
        image: Image,
        sample: "Sample | None" = None,
        *,
        region: Any = None,
        order: int = 2,
        bandwidth: float | None = None,
        method: str = "calibrated",
        mask: Any = None,
    ) -> None:
        method = check_choice("method", method, METHODS)
        if (sample is None) == (region is None):
            given = "Neither was" if sample is None else "Both were"
            raise ValueError(f"Give either sample (an image) or region (slices or a mask). {given} given.")
        self._pixels = as_pixels(image, mask, lazy=True)
        self._box: tuple[slice, ...] | None = None
        if sample is None:
            part, self._box = cut_region(self._pixels, region)
        self._samples = [part] if sample is None else as_pixel_list(sample)
        require_contrast(self._samples)
        if self._box is None:
            self._pixels = ValueScale.of(self._samples).check(self._pixels)
        self._model: MarkovField | Signature
        if method == "paget":
            self._model = MarkovField(self._samples, order=order, bandwidth=bandwidth)
        else:
            colour = self._pixels.colour
            self._model = Signature.fit(self._samples, order=order, bandwidth=bandwidth, colour=colour)
        self._latest: tuple[int, Reference, xr.Dataset] | None = None

    @property
    def bandwidth(self) -> float:
        """The Parzen window in use, in the sample's grey units."""
        return self._model.bandwidth

    def map(self, window: int) -> xr.Dataset:
        """Return the map for a window."""
        if isinstance(self._model, Signature):
            return self._calibrated(self._model, window)[1]
        window_radius(window, self._model.order)  # refuse a bad window before the long work
        settings = {"method": "paget", "window": window, "order": self._model.order}
        probability, score = rank_test(self._model, self._densities, window=window)
        self._require_a_window(score, window)
        return labelled_map(self._pixels, probability, score, settings | {"bandwidth": self.bandwidth})

    def evidence(self, y: int, x: int, window: int) -> xr.Dataset:
        """Return the sample's values (`reference`) and the pixel's (`observed`) behind its probability."""
        height, width = require_plane(self._pixels).shape
        y, x = check_integer("y", y, 0, height - 1), check_integer("x", x, 0, width - 1)
        if isinstance(self._model, Signature):
            fitted, result = self._calibrated(self._model, window)
            p = np.ravel(result["probability"].isel(dict(zip(self._pixels.dims, (y, x), strict=True))))
            reference, observed = fitted.held_out, behind(p[~np.isnan(p)])
            quantity = "score, less the allowance for drift"
        else:
            observed = window_densities(self._model, self._densities, y, x, window=window)
            reference, quantity = self._model.sample_log_density, "log density"
        variables = {"reference": ("in_sample", reference), "observed": ("in_window", observed)}
        return xr.Dataset(variables, attrs={"quantity": quantity})

    def _calibrated(self, signature: Signature, window: int) -> tuple[Reference, xr.Dataset]:
        window = check_window(window)
        if self._latest is None or self._latest[0] != window:
            reference = fit_reference(Spread(Pieces(signature, self._samples, window)))
            result = calibrated_map(signature, reference, self._pixels, window)
            self._require_a_window(result["score"].data, window)
            self._latest = window, reference, result
        return self._latest[1:]

    @functools.cached_property
    def _densities(self) -> Pixels:
        assert isinstance(self._model, MarkovField)
        if self._box is None:
            return site_densities(self._model, self._pixels)
        own = np.zeros(self._pixels.shape, bool)
        own[self._box] = self._samples[0].validity()
        return site_densities(self._model, self._pixels, region=own)

    def _require_a_window(self, score: Any, window: int) -> None:
        if not self._pixels.lazy and np.isnan(np.fmin.reduce(score, axis=None)):
            raise ValueError(
                f"image of shape {self._pixels.shape} is too small, or too few of its pixels are valid, for "
                f"any window={window}: give at least {window} x {window} valid pixels, or a smaller window."
            )
