"""The signature of whole images, as a scikit-learn transformer."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ...checks import check_choice
from ...compute.threads import run_parallel
from ...images.intake import Image
from ...images.pixels import Pixels
from . import inputs
from .describe import Describer


class TextureFeatures(TransformerMixin, BaseEstimator):
    """Turn each image into a row of named texture statistics, for any scikit-learn pipeline.

    They are the signature that `TextureClassifier` uses, over the whole image: 519 numbers for a grey image,
    and more for colour or bands. Their spreads differ widely, so put a scaler before most models.

    Parameters
    ----------
    order : int, default 2
        The size of a neighbourhood: 1 is a pixel's four nearest, 2 its eight, up to 18.
    bandwidth : float, optional
        The Parzen window, in grey units. By default, from Silverman's rule.
    ignore_lighting : bool, default False
        Read each image in units of its own brightness and contrast, and not those of the training images.
    channel_axis : int, optional
        The axis of each image that holds its bands, in arrays whose dims do not say.

    Attributes
    ----------
    n_features_out_ : int
        The number of columns that `transform` gives.

    See Also
    --------
    TextureClassifier : A classifier made for these features.
    haralick : The co-occurrence features that the literature reports.

    Examples
    --------
    >>> from texwidgets import datasets
    >>> images = datasets.ensemble("granite", n=3, size=64)
    >>> table = TextureFeatures().set_output(transform="pandas").fit_transform(images)
    >>> table.shape, "scale1_step_right" in table
    ((3, 519), True)
    """

    def __init__(
        self,
        *,
        order: int = 2,
        bandwidth: float | None = None,
        ignore_lighting: bool = False,
        channel_axis: int | None = None,
    ) -> None:
        self.order = order
        self.bandwidth = bandwidth
        self.ignore_lighting = ignore_lighting
        self.channel_axis = channel_axis

    def fit(self, images: Iterable[Image], y: Any = None) -> Self:
        """Take the grey units, the bands and the pixel size from some images.

        Parameters
        ----------
        images : list of images
            Arrays, DataArrays or paths of any sizes, or one stack of them.
        y : optional
            Not used.

        Returns
        -------
        TextureFeatures
            This transformer.
        """
        ignore = check_choice("ignore_lighting", self.ignore_lighting, (False, True))
        pixels = inputs.as_images(images, self.channel_axis)
        self._describer = Describer.fit(
            pixels, order=self.order, bandwidth=self.bandwidth, ignore_lighting=ignore
        )
        self._channel_axis = self.channel_axis
        self.n_features_out_ = len(self._describer.signature.names)
        return self

    def transform(self, images: Iterable[Image], /) -> np.ndarray:
        """Return the features of each image.

        Parameters
        ----------
        images : list of images
            As for `fit`, with the same bands and pixel size. NaN and masked pixels are left out.

        Returns
        -------
        numpy.ndarray
            (image, feature), or a DataFrame after ``set_output(transform="pandas")``.
        """
        check_is_fitted(self)
        return self._rows(inputs.as_images(images, self._channel_axis))

    def fit_transform(self, images: Iterable[Image], y: Any = None, /) -> np.ndarray:
        """Fit to images and return their features, reading each file once.

        Parameters
        ----------
        images : list of images
            As for `fit`.
        y : optional
            Not used.

        Returns
        -------
        numpy.ndarray
            As for `transform`.
        """
        pixels = inputs.as_images(images, self.channel_axis)
        return self.fit(pixels)._rows(pixels)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the names of the columns that `transform` gives.

        Parameters
        ----------
        input_features : optional
            Not used.

        Returns
        -------
        numpy.ndarray
            Names such as "scale2_step_down": the log of the mean difference between pixels two rows apart.
        """
        check_is_fitted(self)
        return np.array(self._describer.signature.names, object)

    def __sklearn_tags__(self) -> Tags:
        tags = inputs.with_image_input(super().__sklearn_tags__())
        tags.transformer_tags.preserves_dtype = ["float64"]
        return tags

    def _rows(self, images: list[Pixels]) -> np.ndarray:
        def describe(pixels: Pixels) -> np.ndarray:
            return self._describer.whole(self._describer.accept(pixels))

        return np.array(run_parallel(describe, images, label="Describing"), float)
