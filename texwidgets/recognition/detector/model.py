"""The public detector: it checks what comes in, and labels what goes out."""

from typing import Any, Self

import numpy as np
import xarray as xr

from ...checks import check_fraction
from ...images.frame import Frame
from ...images.intake import Image, Sample, as_pixel_list, as_pixels, require_contrast
from ...images.pixels import Pixels
from ...images.regions import Samples
from ...images.value_scale import ValueScale
from ..map_results import as_regions, labelled_map
from ..signature import Signature
from . import saving
from .mapping import highest_levels, map_texture
from .small_regions import fit_regions
from .texture import fit_texture
from .windows import check_window


class TextureDetector:
    """Learn one texture, to find it in many images or to check that they hold nothing else.

    This is the model behind `probability_map`. It can be kept with `save`.

    Parameters
    ----------
    sample : array_like, DataArray, path, or a list of them
        Images of the texture, of any sizes, with up to 64 bands. Together they need the area of a square of
        twice the window. Several separate images are much better than one: each is held out in turn, so the
        p-values allow for how they differ. Images that repeat each other count as one.
    region : slices, mask, path, (labels, number), or a list of them, optional
        Use only this part of `sample`, which is then one image. A region that is too small for p-values
        still gives `score` and `match`, with a window of its own size.
    mask : array_like or path, optional
        With `region`: nonzero where `sample` may be used.
    window : int, default 25
        The side, in pixels, of the square that is judged: odd, from 5 to 255. Make it at least as wide as
        the texture's grain.
    order : int, default 2
        A pixel's neighbours are those within this squared distance, up to 18.
    bandwidth : float, optional
        The width of the Parzen kernel between neighbourhoods, in the sample's grey units. By default,
        Silverman's rule.
    channel_axis : int, optional
        The axis of an unlabelled array that holds its bands.

    See Also
    --------
    probability_map : Fit and map in one call.
    TextureSegmenter : Divide images among several textures.

    References
    ----------
    .. [1] A. A. Goon and J. P. Rolland, "Texture classification based on comparison of second-order
       statistics. I", 1999.
    .. [2] R. Paget, I. D. Longstaff and B. Lovell, "Texture Classification Using Nonparametric Markov Random
       Fields".

    Examples
    --------
    >>> from texwidgets import datasets
    >>> *good, fresh = datasets.ensemble("granite", n=7, size=128)
    >>> detector = TextureDetector(good)
    >>> flawed = np.array(fresh)
    >>> flawed[50:80, 50:80] = datasets.ensemble("fibrous", n=1, size=30)[0]
    >>> detector.p_value(fresh) > 0.01, detector.p_value(flawed) > 0.01
    (True, False)
    """

    def __init__(
        self,
        sample: Sample,
        *,
        region: Any = None,
        mask: Any = None,
        window: int = 25,
        order: int = 2,
        bandwidth: float | None = None,
        channel_axis: int | None = None,
    ) -> None:
        if region is not None:
            whole = _as_image(sample, mask, channel_axis, name="sample")
            self._fit(whole, as_regions(region, whole), window, order, bandwidth)
        elif mask is not None:
            raise ValueError("mask goes with region. To use only a part of the sample, give it as region.")
        else:
            images = as_pixel_list(sample, bands=True, channel_axis=channel_axis)
            self._fit(None, Samples([], images), window, order, bandwidth)

    def _fit(
        self, whole: Pixels | None, samples: Samples, window: int, order: int, bandwidth: float | None
    ) -> None:
        """Fit images, and regions of the `whole` image that they are sought in, if there is one."""
        window = check_window(window)
        images = samples.images if whole is None else samples.cut(whole)
        require_contrast(images)
        self._frame = Frame.of(images)
        images = [self._frame.conform(pixels) for pixels in images]
        shows_units = [whole] if whole is not None and samples.regions and not whole.lazy else []
        self._scale = ValueScale.of(images + shows_units)
        colour = whole is None or whole.banded  # a grey image is matched by luminance
        signature = Signature.fit(images, order=order, bandwidth=bandwidth, colour=colour)
        if whole is None or samples.images:
            self._texture = fit_texture(signature, images, window)
        else:
            self._texture = fit_regions(signature, whole, samples.regions, images, window)

    @property
    def window(self) -> int:
        """The side of the window in use, in pixels."""
        return self._texture.reader.window

    @property
    def order(self) -> int:
        """The order of the neighbourhood."""
        return self._texture.reader.signature.order

    @property
    def bandwidth(self) -> float:
        """The width of the Parzen kernel in use, in the sample's grey units."""
        return self._texture.reader.signature.bandwidth

    def __repr__(self) -> str:
        return f"TextureDetector(window={self.window}, order={self.order}, bandwidth={self.bandwidth:.4g})"

    def map(
        self, image: Image, *, alpha: float = 0.01, mask: Any = None, channel_axis: int | None = None
    ) -> xr.Dataset:
        """Find the texture in an image.

        Parameters
        ----------
        image : array_like, DataArray or path
            An image or a volume with the sample's bands, grey scale and pixel size. A Dask-backed one gives
            a lazy result.
        alpha : float, default 0.01
            The p-value that a window must reach to count in `match`.
        mask : array_like, slices or path, optional
            Nonzero where `image` is to be used.
        channel_axis : int, optional
            The axis of an unlabelled array that holds its bands.

        Returns
        -------
        xarray.Dataset
            `match`, `probability` and `score`, as from `probability_map`.

        See Also
        --------
        p_value : One verdict on the whole image.
        """
        alpha = check_fraction("alpha", alpha, zero=True)
        pixels = self._checked(image, mask, channel_axis)
        settings = {"method": "calibrated", "window": self.window, "alpha": alpha, "order": self.order}
        arrays = map_texture(self._texture, pixels, alpha)
        return labelled_map(pixels, *arrays, settings=settings | {"bandwidth": self.bandwidth})

    def p_value(self, image: Image, *, mask: Any = None, channel_axis: int | None = None) -> float:
        """Test whether a whole image is the texture.

        Its worst window, which finds small flaws, and its worst area, which finds slight differences, are
        compared with those of the held-out examples, allowing for the image's size. From one example, the
        answer is only as good as that example is typical.

        Parameters
        ----------
        image : array_like, DataArray or path
            An image or a volume with the sample's bands, grey scale and pixel size.
        mask : array_like, slices or path, optional
            Nonzero where `image` is to be used.
        channel_axis : int, optional
            The axis of an unlabelled array that holds its bands.

        Returns
        -------
        float
            The p-value of "all of this image is the texture": small if any part is something else.

        See Also
        --------
        map : Where the image differs.
        """
        if self._texture.peaks is None:
            raise ValueError(
                "The region that this detector was fitted to is too small for a p-value: give one of at "
                "least twice the window on each side, or use map for score and match."
            )
        pixels = self._checked(image, mask, channel_axis)
        peaks, area = highest_levels(self._texture, pixels)
        if not area:
            raise ValueError(
                f"image of shape {pixels.shape} has no window with enough valid pixels: give a valid area of "
                f"at least {self.window} x {self.window}."
            )
        return self._texture.peaks.p_value(peaks, area)

    def evidence(self, probability: float) -> xr.Dataset:
        """Show what lies behind a pixel's p-value.

        Parameters
        ----------
        probability : float
            The pixel's `probability` in a map from this detector.

        Returns
        -------
        xarray.Dataset
            `reference`, the standardised distances of the sample's held-out windows, and `observed`, the
            pixel's, which is empty if `probability` is NaN.

        See Also
        --------
        map : Gives the probabilities.
        """
        known = np.ravel(probability)[~np.isnan(np.ravel(probability))]
        observed = self._texture.law.t_at(known)
        variables = {"reference": ("in_sample", self._texture.held_out), "observed": ("in_window", observed)}
        return xr.Dataset(variables, attrs={"quantity": "distance from the sample, in standard deviations"})

    def to_dataset(self) -> xr.Dataset:
        """Return the fitted model, which holds none of the sample's pixels."""
        return saving.to_dataset(self._texture).assign_attrs(self._scale.to_attrs() | self._frame.to_attrs())

    @classmethod
    def from_dataset(cls, dataset: xr.Dataset) -> Self:
        """Rebuild a detector from the result of `to_dataset`."""
        self = cls.__new__(cls)
        self._texture = saving.from_dataset(dataset)
        self._scale, self._frame = ValueScale.from_attrs(dataset.attrs), Frame.from_attrs(dataset.attrs)
        return self

    from_format_1 = staticmethod(saving.from_format_1)

    def _checked(self, image: Image, mask: Any, channel_axis: int | None) -> Pixels:
        pixels = _as_image(image, mask, channel_axis)
        self._texture.reader.signature.check_image(pixels)
        return self._scale.check(self._frame.conform(pixels))


def detector_for(
    pixels: Pixels, samples: Samples, *, window: int, order: int, bandwidth: float | None
) -> TextureDetector:
    """Fit a detector for one image, to regions of it or to other images."""
    detector = TextureDetector.__new__(TextureDetector)
    detector._fit(pixels, samples, window, order, bandwidth)
    return detector


def _as_image(image: Any, mask: Any, channel_axis: int | None, name: str = "image") -> Pixels:
    return as_pixels(image, mask, name=name, lazy=True, bands=True, series=True, channel_axis=channel_axis)
