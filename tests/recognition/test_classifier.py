import numpy as np
import pytest
import xarray as xr
from scipy import ndimage
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import texwidgets as tw
from texwidgets.recognition.classifier import confusion

both_methods = pytest.mark.parametrize("method", ["signature", "goon"])


def draw(kinds, n, seed=0):
    """Images of mixed sizes, and their labels."""
    groups = [tw.datasets.ensemble(kind, n=n, size=96, seed=seed) for kind in kinds]
    images = [image.values[: 96 - 4 * (i % 3)] for group in groups for i, image in enumerate(group)]
    return images, np.repeat(kinds, n)


KINDS = ["fibrous", "granite", "lumpy"]


@both_methods
def test_works_with_scikit_learn(method):
    images, labels = draw(KINDS, 6)
    pipeline = make_pipeline(FunctionTransformer(), clone(tw.TextureClassifier(method=method)))
    assert cross_val_score(pipeline, images, labels, cv=3).mean() > 0.94


@both_methods
@pytest.mark.parametrize("each", [1, 4])
def test_probabilities_agree_with_predictions(method, each):
    model = tw.TextureClassifier(method=method).fit(*draw(KINDS, each))
    images, labels = draw(KINDS, 4, seed=1)
    probabilities = model.predict_proba(images)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert model.classes_[probabilities.argmax(axis=1)].tolist() == model.predict(images).tolist()
    assert probabilities[np.arange(12), np.searchsorted(KINDS, labels)].mean() > 0.7


@both_methods
def test_unknown_keeps_its_level_and_refuses_strangers(method, photos):
    model = tw.TextureClassifier(method=method, alpha=0.05).fit(*draw(KINDS[:2], 10))
    images, labels = draw(KINDS[:2], 30, seed=1)
    assert model.score(images, labels) > 0.88
    assert model.predict([photos["brick"][:96, :96]]).tolist() == ["unknown"]


def test_numbers_as_labels_get_a_number_for_unknown(photos):
    images, _ = draw(KINDS[:2], 4)
    model = tw.TextureClassifier(alpha=0.01).fit(images, [3] * 4 + [8] * 4)
    assert model.predict([images[0], photos["brick"][:96, :96]]).tolist() == [3, -1]
    with pytest.raises(ValueError, match="unknown=3"):
        model.set_params(unknown=3).predict(images)


def test_lighting_counts_unless_ignored(field):
    images, labels = [field((64, 64), s, seed) for s in (1, 1.5) for seed in range(3)], [0] * 3 + [1] * 3
    fresh = [field((64, 64), 1, 9), field((64, 64), 1.5, 9)]
    relit = [fresh[0] * 0.6 + 0.1, fresh[1] * 3 - 0.3]
    blind, seeing = (tw.TextureClassifier(ignore_lighting=on).fit(images, labels) for on in (True, False))
    np.testing.assert_allclose(blind.predict_proba(relit), blind.predict_proba(fresh), atol=1e-4)
    assert blind.predict(relit).tolist() == [0, 1]
    assert not np.allclose(seeing.predict_proba(relit), seeing.predict_proba(fresh), atol=0.01)


def test_direction_counts_unless_ignored(field):
    sigmas = [(0.7, 3), (2, 0.7)]
    images, labels = [field((96, 96), s, seed) for s in sigmas for seed in range(3)], [0] * 3 + [1] * 3
    turned = [
        ndimage.rotate(field((140, 140), s, 9), a, reshape=False)[22:-22, 22:-22]
        for s in sigmas
        for a in (50, 90, 105)
    ]
    assert tw.TextureClassifier(ignore_rotation=True).fit(images, labels).score(turned, labels) == 1
    assert tw.TextureClassifier().fit(images, labels).score(turned, labels) < 0.6


def test_colour_is_used(photos):
    tints = 40 * np.array([[0.7154, -0.2125, 0], [-0.7154, 0.2125, 0]])
    images = [photos["gravel"][64 * i : 64 * i + 64, :64, None] + tints[i % 2] for i in range(8)]
    assert (
        tw.TextureClassifier()
        .fit(images[:4], [0, 1] * 2)
        .predict_proba(images[4:])[range(4), [0, 1] * 2]
        .min()
        > 0.9
    )


@both_methods
def test_invalid_pixels_change_nothing(method):
    images, labels = draw(KINDS, 3)

    def probabilities(fill):
        holes = [np.indices(a.shape).sum(axis=0) < 50 for a in images]
        masked = [np.ma.array(np.where(h, fill, a), mask=h) for a, h in zip(images, holes, strict=True)]
        return tw.TextureClassifier(method=method).fit(masked, labels).predict_proba(masked)

    np.testing.assert_array_equal(probabilities(np.uint8(0)), probabilities(np.uint8(255)))


def test_a_stack_is_a_list_and_a_large_image_is_classified():
    images, labels = draw(KINDS, 3)
    model = tw.TextureClassifier().fit(np.stack([image[:80] for image in images]), labels)
    stack = xr.DataArray([image[:80] for image in images], dims=("image", "y", "x"))
    assert model.predict(stack).tolist() == labels.tolist()
    assert model.predict(stack[:3].rename(image="z")).tolist() == ["fibrous"]
    assert model.predict(tw.datasets.ensemble("granite", n=1, size=700)).tolist() == ["granite"]


def test_confusion_counts_held_out_images():
    images, labels = draw(KINDS, 4)
    labels[4] = "fibrous"  # a granite image, which a fit that has not seen it calls granite
    matrix = confusion(tw.TextureClassifier(), images, labels)
    assert matrix.sum("predicted").values.tolist() == [5, 3, 4]
    assert matrix.sel(true="fibrous", predicted="granite") == 1


def test_bad_input_is_named():
    images, labels = draw(KINDS[:2], 2)
    with pytest.raises(NotFittedError):
        tw.TextureClassifier().predict(images)
    for options, given, names, message in [
        ({}, images, labels[:3], "there are 4 images"),
        ({}, images, ["a"] * 4, "two or more classes"),
        ({}, images, ["a", None, "b", "b"], "none missing"),
        ({}, [*images[:3], images[3][:5, :5]], labels, r"images\[3\].*too small"),
        ({}, [*images[:3], images[3] / 255], labels, "different grey scales"),
        ({"method": "lbp"}, images, labels, "method='lbp'"),
        ({"method": "goon", "ignore_rotation": True}, images, labels, "ignore_rotation=True"),
    ]:
        with pytest.raises(ValueError, match=message):
            tw.TextureClassifier(**options).fit(given, names)
    with pytest.raises(ValueError, match="different grey scales"):
        tw.TextureClassifier().fit(images, labels).predict([images[0] / 255])
