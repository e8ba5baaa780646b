"""Which classes does a classifier take for which?"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from sklearn.base import clone, is_classifier

from ...images.intake import Image
from ...images.pixels import Pixels
from ...twopoint import texture_classes
from . import inputs, options, paper
from .estimator import TextureClassifier, read_images
from .folds import count_confusions, held_out_distances, some, split


def confusion(
    classifier: Any, images: Iterable[Image], labels: ArrayLike, groups: ArrayLike | None = None
) -> xr.DataArray:
    """Count which classes a classifier takes for which, on images that were left out of its fit.

    The images are split into four folds, or fewer if a class has fewer images or groups. A copy of the
    classifier is fitted without each fold in turn. It always picks a class, whatever its `alpha`.

    Parameters
    ----------
    classifier : TextureClassifier or scikit-learn classifier
        It need not be fitted, and is not changed. A pipeline that starts with `TextureFeatures` will do.
    images : list of images
        Arrays, DataArrays or paths, or one stack of them.
    labels : array_like
        Each image's class. A class needs two images.
    groups : array_like, optional
        The specimen, patient or photograph that each image comes from. A group is always left out whole.
        Without this, tiles or frames of one specimen vouch for each other, and the result is too good.

    Returns
    -------
    xarray.DataArray
        Counts of images, with the dims (true, predicted) and the classes as coordinates. Its
        ``attrs["predictions"]`` lists what each image was taken for.

    See Also
    --------
    TextureClassifier : The classifier.
    texwidgets.plots.confusion : Draw the result.
    texwidgets.widgets.ClassExplorer : See the images that were mistaken.

    Examples
    --------
    >>> from texwidgets import datasets
    >>> images = [*datasets.ensemble("granite", n=4, size=48), *datasets.ensemble("fibrous", n=4, size=48)]
    >>> labels, specimens = ["granite"] * 4 + ["fibrous"] * 4, [1, 1, 2, 2, 3, 3, 4, 4]
    >>> confusion(TextureClassifier(), images, labels, groups=specimens).values.tolist()
    [[4, 0], [0, 4]]
    """
    if isinstance(classifier, TextureClassifier) and classifier.rule == "nearest":
        fitted = options.checked(classifier.get_params())
        pixels = read_images(images, fitted)
        classes, true = inputs.as_classes(labels, len(pixels))
        options.refusal(classifier.alpha, classifier.unknown, classes)
        predicted = _distances(fitted, pixels, true, split(classes, true, groups)).argmin(axis=1)
    else:
        classes, true, predicted = _held_out_by_refitting(classifier, images, labels, groups)
    return count_confusions(classes, true, predicted)


def _distances(
    fitted: dict[str, Any], images: list[Pixels], true: np.ndarray, folds: list[np.ndarray]
) -> np.ndarray:
    own = options.own(fitted)
    if fitted["method"] == "signature":
        ignoring = {name: fitted[name] for name in ("ignore_lighting", "ignore_rotation")}
        return held_out_distances(images, true, folds, **ignoring, **own)
    del own["rule"]
    classes = texture_classes({str(k): group for k, group in enumerate(paper.by_class(images, true))}, **own)
    return paper.held_out_distances(list(classes.values()), true, folds)


def _held_out_by_refitting(
    classifier: Any, images: Any, labels: ArrayLike, groups: ArrayLike | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the classes, and each image's true and predicted index among them."""
    if isinstance(classifier, type) or not (hasattr(classifier, "get_params") and is_classifier(classifier)):
        raise TypeError(f"classifier is {classifier!r:.60}: give one, such as tw.TextureClassifier().")
    images = list(images)
    classes, true = inputs.as_classes(labels, len(images))
    fresh = clone(classifier)
    for part in (fresh, *fresh.get_params().values()):
        if isinstance(part, TextureClassifier):
            part.set_params(alpha=0)
    predicted = np.empty_like(true)
    for held in split(classes, true, groups):
        model = clone(fresh).fit(some(images, ~held), classes[true[~held]])
        predicted[held] = np.searchsorted(classes, model.predict(some(images, held)))
    return classes, true, predicted
