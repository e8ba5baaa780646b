"""Which texture is this?"""

import json
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted

from ..checks import check_choice, check_fraction, refuse
from ..images.intake import Image, as_pixel_list
from ..images.pixels import Pixels
from ..twopoint import GoonModel
from .classes import SignatureModel

METHODS = ("signature", "goon")


class TextureClassifier(ClassifierMixin, BaseEstimator):
    """Tell which of several textures an image shows, given a few images of each.

    It is a scikit-learn estimator whose X is a list of images of any sizes.

    Parameters
    ----------
    method
        "signature" compares local statistics at three scales, and uses colour. "goon" is the paper's method:
        the distance (G 3) to each class's mean two-point PDF, far less accurate.
    alpha
        Answer "unknown" for an image outside the radius at ``1 - alpha`` of its most probable class (for
        "goon", of every class). About that part of the known classes' images is refused too. With 0, a class
        is always picked.
    unknown
        The label for that answer. By default "unknown", or -1 if the labels are numbers.
    ignore_lighting, ignore_rotation
        For "signature": judge each image apart from its brightness and contrast, or from its direction.
    order, bandwidth
        For "signature": as in `probability_map`.
    offsets, levels, moments, equalize
        For "goon": as in `two_point_pdf`.
    rule
        For "goon": "nearest" mean, or greatest "likelihood" under each class's law of the distance (G 28).

    Attributes
    ----------
    classes_
        The sorted labels, which name the columns of `predict_proba`.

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
        unknown: str | int | None = None,
        ignore_lighting: bool = False,
        ignore_rotation: bool = False,
        order: int = 2,
        bandwidth: float | None = None,
        offsets: Any = 2,
        levels: int = 64,
        moments: int = 5,
        equalize: Any = "gaussian",
        rule: str = "nearest",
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

    def fit(self, images: Iterable[Image], labels: ArrayLike) -> Self:
        """Learn the classes from images and a label for each."""
        method = check_choice("method", self.method, METHODS)
        check_fraction("alpha", self.alpha, zero=True)
        pixels = _as_images(images)
        classes, indices = _as_labels(labels, len(pixels))
        groups = [[pixels[i] for i in np.flatnonzero(indices == k)] for k in range(len(classes))]
        ignoring = {name: check_choice(name, getattr(self, name), (False, True)) for name in _IGNORING}
        self.model_: SignatureModel | GoonModel
        if method == "signature":
            self.model_ = SignatureModel.fit(groups, order=self.order, bandwidth=self.bandwidth, **ignoring)
        elif self.ignore_rotation or (self.ignore_lighting and self.equalize is None):
            name = "ignore_rotation" if self.ignore_rotation else "ignore_lighting"
            raise refuse(name, True, "method='goon' cannot do that; use method='signature'")
        else:
            options = {
                name: getattr(self, name) for name in ("offsets", "levels", "moments", "equalize", "rule")
            }
            self.model_ = GoonModel.fit(groups, **options)
        self.classes_ = classes
        return self

    def predict(self, images: Iterable[Image]) -> np.ndarray:
        """Return each image's most probable class, or the unknown label if `alpha` refuses it."""
        alpha = check_fraction("alpha", self.alpha, zero=True)
        distances = self._distances(images)
        chosen = self.model_.scores_at(distances).argmax(axis=1)
        if not alpha:
            return self.classes_[chosen]
        unknown = self._unknown()
        same_kind = self.classes_.dtype.kind in ("U" if isinstance(unknown, str) else "iuf")
        answers = np.array([*self.classes_.tolist(), unknown], None if same_kind else object)
        beyond = distances > self.model_.radii(1 - alpha)
        refused = beyond.all(axis=1) if self.method == "goon" else beyond[np.arange(len(chosen)), chosen]
        return answers[np.where(refused, -1, chosen)]

    def predict_proba(self, images: Iterable[Image]) -> np.ndarray:
        """Return (image, class): the probability of each of `classes_`, given that it is one of them."""
        distances = self._distances(images)
        scores = self.model_.scores_at(distances)
        return np.exp(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))

    def to_dataset(self) -> xr.Dataset:
        """Return the fitted model and the options."""
        check_is_fitted(self)
        options = self.get_params()
        variables = {"classes": ("texture", self.classes_)}
        if not (self.equalize is None or isinstance(self.equalize, str)):
            reference = as_pixel_list(options.pop("equalize"), name="equalize")[0].valid_grey()
            variables["equalize_reference"] = ("reference_pixel", np.sort(reference))
        text = json.dumps(options, default=lambda value: np.asarray(value).tolist())
        return self.model_.to_dataset().assign(variables).assign_attrs(options=text)

    @classmethod
    def from_dataset(cls, dataset: xr.Dataset) -> Self:
        """Rebuild a classifier from the result of `to_dataset`."""
        self = cls(**json.loads(dataset.attrs["options"]))
        if "equalize_reference" in dataset:
            self.equalize = dataset["equalize_reference"].values[None]
        self.model_ = (GoonModel if self.method == "goon" else SignatureModel).from_dataset(dataset)
        self.classes_ = np.array(dataset["classes"].values.tolist())
        return self

    def _distances(self, images: Iterable[Image]) -> np.ndarray:
        check_is_fitted(self)
        return self.model_.distances(_as_images(images))

    def _unknown(self) -> str | int:
        default = "unknown" if self.classes_.dtype.kind == "U" else -1
        unknown = default if self.unknown is None else self.unknown
        if unknown in self.classes_.tolist():
            raise refuse("unknown", unknown, "a class has that label, so give another for refused images")
        return unknown


_IGNORING = ("ignore_lighting", "ignore_rotation")


def confusion(classifier: TextureClassifier, images: Iterable[Image], labels: ArrayLike) -> xr.DataArray:
    """Count (true, predicted) over up to four folds, each image judged by a fit that left it out."""
    pixels = _as_images(images)
    classes, indices = _as_labels(labels, len(pixels))
    counts = np.bincount(indices)
    if counts.min() < 2:
        raise ValueError(
            f"Class {classes[counts.argmin()].item()!r} has one image: give each two, so one can be held out."
        )
    folds = np.empty(len(indices), int)
    folds[np.argsort(indices, kind="stable")] = np.arange(len(indices)) % min(counts.min(), 4)
    matrix = np.zeros((len(classes), len(classes)), int)
    for fold in np.unique(folds):
        kept, held = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        model = clone(classifier).set_params(alpha=0).fit([pixels[i] for i in kept], indices[kept])
        np.add.at(matrix, (indices[held], model.predict([pixels[i] for i in held])), 1)
    return xr.DataArray(matrix, {"true": classes, "predicted": classes}, ("true", "predicted"), "confusion")


def _as_images(images: Any) -> list[Pixels]:
    """Read X as scikit-learn does: a stack is a list of images, unless it is labelled as a volume, with z."""
    if isinstance(images, np.ndarray) and (images.ndim > 3 or (images.ndim == 3 and images.shape[-1] > 4)):
        images = list(images)
    elif hasattr(images, "iloc"):
        images = list(np.ravel(images))
    found = as_pixel_list(images, name="images")
    if isinstance(images, xr.DataArray) and found[0].ndim == 3 and str(found[0].dims[0]).lower() != "z":
        return as_pixel_list(list(images.transpose(found[0].dims[0], ...)), name="images")
    return found


def _as_labels(labels: ArrayLike, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted classes, and each image's index among them."""
    values = np.array(np.asarray(labels).tolist())
    if values.shape != (count,):
        raise ValueError(f"labels has shape {values.shape} but there are {count} images: give one for each.")
    if values.dtype.kind not in "biufU" or (values != values).any():
        raise refuse("labels", values.tolist(), "give text or numbers, with none missing")
    classes, indices = np.unique(values, return_inverse=True)
    if len(classes) < 2:
        raise refuse("labels", classes.tolist(), "give two or more classes; for one, use TextureDetector")
    return classes, indices
