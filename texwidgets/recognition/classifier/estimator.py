"""The classifier, as scikit-learn sees it."""

import json
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ...checks import check_choice
from ...images.intake import Image, as_pixel_list
from ...images.pixels import Pixels
from ...stored import stored_array
from . import inputs, options
from .model import SignatureModel, prepare
from .paper import PaperModel


class TextureClassifier(ClassifierMixin, BaseEstimator):
    """Tell which of several textures an image shows, given a few images of each.

    It is a scikit-learn estimator whose X is a list of images, volumes or paths, of any sizes. `alpha` and
    `unknown` act at once when they are changed; the other options act at the next `fit`.

    Parameters
    ----------
    method : {"signature", "goon"}, default "signature"
        "signature" compares local statistics at three scales, and uses colour and every band. "goon" is the
        method of Goon and Rolland [1]_, the distance to each class's mean two-point PDF: far less accurate.
    alpha : float, default 0
        Answer "unknown" for an image that lies further from its most probable class (for "goon", from every
        class) than all but this part of that class's images. With 0, a class is always picked.
    unknown : str or number, optional
        The label for that answer. By default "unknown", or -1 if the labels are not text.
    ignore_lighting : bool, optional
        Whether to judge each image apart from its brightness and contrast. By default, held-out training
        images decide. Give True if the light will vary in ways that they do not show.
    ignore_rotation : bool, optional
        Whether to judge each image apart from its direction, likewise. Only "signature" can.
    order : int, default 2
        For "signature", the size of a neighbourhood: 1 is a pixel's four nearest, 2 its eight, up to 18.
    bandwidth : float, optional
        For "signature", the Parzen window, in grey units. By default, from Silverman's rule.
    offsets : int or sequence of (dy, dx), default 2
        For "goon", the offsets between the two pixels of a pair, or how far they may reach.
    levels : int, default 64
        For "goon", the number of grey levels.
    moments : int, default 5
        For "goon", the highest power of each pixel's grey level that the maximum-entropy PDF keeps.
    equalize : {"gaussian", "uniform"}, image or None, default "gaussian"
        For "goon", the histogram that every image is given first.
    rule : {"nearest", "likelihood"}, default "nearest"
        For "goon": pick the nearest mean, or the class under whose law the distance is most likely.
    channel_axis : int, optional
        The axis of each image that holds its bands, in arrays whose dims do not say.

    Attributes
    ----------
    classes_ : numpy.ndarray
        The sorted labels, which name the columns of `predict_proba`.
    ignore_lighting_, ignore_rotation_ : bool
        What the fit ignores, whether that was given or decided.

    See Also
    --------
    confusion : Count a classifier's mistakes on images that it has not seen.
    TextureFeatures : The same statistics, for any other scikit-learn model.
    TextureDetector : Test images against one texture.
    TextureSegmenter : Give a class to every pixel.

    References
    ----------
    .. [1] A. A. Goon and J. P. Rolland, "Texture classification based on comparison of second-order
       statistics. I", J. Opt. Soc. Am. A 16 (1999), section 5.

    Examples
    --------
    >>> from texwidgets import datasets
    >>> granite, fibrous = (datasets.ensemble(kind, n=4, size=64) for kind in ("granite", "fibrous"))
    >>> model = TextureClassifier().fit([*granite[:3], *fibrous[:3]], ["granite"] * 3 + ["fibrous"] * 3)
    >>> model.predict([granite[3], fibrous[3]]).tolist()
    ['granite', 'fibrous']
    """

    def __init__(
        self,
        *,
        method: str = "signature",
        alpha: float = 0.0,
        unknown: str | float | None = None,
        ignore_lighting: bool | None = None,
        ignore_rotation: bool | None = None,
        order: int = 2,
        bandwidth: float | None = None,
        offsets: Any = 2,
        levels: int = 64,
        moments: int = 5,
        equalize: Any = "gaussian",
        rule: str = "nearest",
        channel_axis: int | None = None,
    ) -> None:
        self.method = method
        self.alpha = alpha
        self.unknown = unknown
        self.ignore_lighting = ignore_lighting
        self.ignore_rotation = ignore_rotation
        self.order = order
        self.bandwidth = bandwidth
        self.offsets = offsets
        self.levels = levels
        self.moments = moments
        self.equalize = equalize
        self.rule = rule
        self.channel_axis = channel_axis

    def fit(self, images: Iterable[Image], labels: ArrayLike) -> Self:
        """Learn the classes from images and a label for each.

        Parameters
        ----------
        images : list of images
            Arrays, DataArrays or paths, or one stack of them. They may differ in size, but not in their
            bands or their known pixel size. NaN and masked pixels are left out.
        labels : array_like
            Text, numbers or booleans. One image a class is enough, though `alpha` needs several.

        Returns
        -------
        TextureClassifier
            This classifier.
        """
        fitted = options.checked(self.get_params())
        pixels = read_images(images, fitted)
        classes, indices = inputs.as_classes(labels, len(pixels))
        options.refusal(self.alpha, self.unknown, classes)
        model: SignatureModel | PaperModel
        if fitted["method"] == "goon":
            model = PaperModel.fit(pixels, indices, **options.own(fitted))
        else:
            lighting, rotation = fitted["ignore_lighting"], fitted["ignore_rotation"]
            training = prepare(pixels, indices, ignore_lighting=lighting, **options.own(fitted))
            model = SignatureModel.fit(training, ignore_lighting=lighting, ignore_rotation=rotation)
        return self._keep(model, classes, fitted)

    def predict(self, images: Iterable[Image]) -> np.ndarray:
        """Return each image's most probable class, or the unknown label if `alpha` refuses it.

        Parameters
        ----------
        images : list of images
            As for `fit`, with the training images' bands and pixel size.

        Returns
        -------
        numpy.ndarray
            A label for each image.
        """
        check_is_fitted(self)
        alpha, unknown = options.refusal(self.alpha, self.unknown, self.classes_)
        scores, refused = self._model.judge(read_images(images, self._options), alpha)
        if not alpha:
            return self.classes_[scores.argmax(axis=1)]
        same_kind = self.classes_.dtype.kind in ("U" if isinstance(unknown, str) else "iuf")
        answers = np.array([*self.classes_.tolist(), unknown], None if same_kind else object)
        return answers[np.where(refused, -1, scores.argmax(axis=1))]

    def predict_proba(self, images: Iterable[Image]) -> np.ndarray:
        """Return the probability of each class, given that an image is of one of them.

        Parameters
        ----------
        images : list of images
            As for `predict`.

        Returns
        -------
        numpy.ndarray
            (image, class), in the order of `classes_`.
        """
        check_is_fitted(self)
        scores, _ = self._model.judge(read_images(images, self._options), 0)
        return softmax(scores, axis=1)

    def score(
        self, images: Iterable[Image], labels: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return the share of images whose label `predict` gives.

        Parameters
        ----------
        images : list of images
            As for `predict`.
        labels : array_like
            The right answers. A refused image is right only if its label here is the unknown one.
        sample_weight : array_like, optional
            A weight for each image.

        Returns
        -------
        float
        """
        predicted = self.predict(images).tolist()
        right = [
            a == b for a, b in zip(predicted, inputs.require_labels(labels, len(predicted)), strict=True)
        ]
        return float(np.average(right, weights=None if sample_weight is None else np.asarray(sample_weight)))

    def to_dataset(self) -> xr.Dataset:
        """Return what `texwidgets.save` writes.

        Returns
        -------
        xarray.Dataset
            The model, with the options that it was fitted with, and `alpha` and `unknown` as they are now.
        """
        check_is_fitted(self)
        options.refusal(self.alpha, self.unknown, self.classes_)
        saved: dict[str, Any] = self._options | {"alpha": self.alpha, "unknown": self.unknown}
        variables = {"classes": ("texture", self.classes_)}
        if not (saved["equalize"] is None or isinstance(saved["equalize"], str)):
            reference = as_pixel_list(saved.pop("equalize"), name="equalize")[0].valid_grey()
            variables["equalize_reference"] = ("reference_pixel", np.sort(reference))
        text = json.dumps(saved, default=lambda value: np.asarray(value).tolist())
        return self._model.to_dataset().assign(variables).assign_attrs(options=text)

    @classmethod
    def from_dataset(cls, dataset: xr.Dataset) -> Self:
        """Rebuild a classifier, as `texwidgets.load` does.

        Parameters
        ----------
        dataset : xarray.Dataset
            The result of `to_dataset`.

        Returns
        -------
        TextureClassifier
        """
        self = cls(**json.loads(dataset.attrs["options"]))
        if "equalize_reference" in dataset:
            self.equalize = stored_array(dataset, "equalize_reference", {"reference_pixel": None}, float)[
                None
            ]
        fitted = options.checked(self.get_params())
        if dataset["classes"].dims != ("texture",):
            raise ValueError("'classes' does not have one label for each texture")
        model = (PaperModel if self.method == "goon" else SignatureModel).from_dataset(dataset)
        return self._keep(model, np.array(dataset["classes"].values.tolist()), fitted)

    @staticmethod
    def from_format_1(dataset: xr.Dataset) -> xr.Dataset:
        """Bring a file of format 1 up to date, as `texwidgets.load` does. Its predictions stay the same.

        Parameters
        ----------
        dataset : xarray.Dataset
            The file's contents.

        Returns
        -------
        xarray.Dataset
            What `from_dataset` reads. The options that its method ignored are back at their defaults.
        """
        saved = json.loads(dataset.attrs["options"])
        method = check_choice("method", saved["method"], options.OWN_OPTIONS)
        if method == "signature":
            dataset = SignatureModel.from_format_1(dataset, bool(saved["ignore_rotation"]))
            dataset = dataset.drop_vars("equalize_reference", errors="ignore")
        else:
            dataset = dataset.assign_attrs(pixel_count=0)
        ignored = options.OWN_OPTIONS["goon" if method == "signature" else "signature"]
        return dataset.assign_attrs(options=json.dumps(saved | ignored))

    def __sklearn_tags__(self) -> Tags:
        return inputs.with_image_input(super().__sklearn_tags__())

    def _keep(self, model: SignatureModel | PaperModel, classes: np.ndarray, fitted: dict[str, Any]) -> Self:
        self._model, self._options, self.classes_ = model, fitted, classes
        if isinstance(model, PaperModel):
            self.ignore_lighting_, self.ignore_rotation_ = fitted["equalize"] is not None, False
        else:
            self.ignore_lighting_, self.ignore_rotation_ = (
                model.describer.ignore_lighting,
                model.ignore_rotation,
            )
        return self


def read_images(images: Iterable[Image], fitted: dict[str, Any]) -> list[Pixels]:
    """Check images as a classifier with these options does."""
    return inputs.as_images(images, fitted["channel_axis"], bands=fitted["method"] == "signature")
