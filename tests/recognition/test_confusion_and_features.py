import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import texwidgets as tw


@pytest.fixture(scope="module")
def sample():
    kinds = ["fibrous", "granite", "lumpy"]
    images = [image.values for kind in kinds for image in tw.datasets.ensemble(kind, n=4, size=64)]
    return images, np.repeat(kinds, 4)


@pytest.mark.parametrize(
    "classifier",
    [
        tw.TextureClassifier(alpha=0.5),
        tw.TextureClassifier(method="goon", levels=32, moments=3),
        tw.TextureClassifier(method="goon", levels=32, moments=3, rule="likelihood", alpha=0.5),
        make_pipeline(tw.TextureFeatures(), StandardScaler(), LogisticRegression()),
    ],
    ids=["signature", "goon", "likelihood", "pipeline"],
)
def test_confusion_counts_held_out_images(classifier, sample):
    images, labels = sample[0], sample[1].copy()
    labels[8] = "fibrous"  # a lumpy image, which a fit that has not seen it calls lumpy
    matrix = tw.confusion(classifier, images, labels)
    assert matrix.sum("predicted").values.tolist() == [5, 4, 3]
    assert matrix.sel(true="fibrous", predicted="lumpy") == 1
    assert matrix.attrs["predictions"][8] == "lumpy"


def test_groups_keep_tiles_of_one_specimen_from_vouching_for_each_other(field):
    shades = np.repeat([0, 3, 1, 4, 2, 5], 4)  # each specimen's nearest in shade is of the other class
    images = [field((32, 32), 1, seed) + shade for seed, shade in enumerate(shades)]
    signature = tw.TextureClassifier(ignore_lighting=False)
    assert np.trace(tw.confusion(signature, images, shades % 2)) > 20
    assert np.trace(tw.confusion(signature, images, shades % 2, groups=shades)) < 14


def test_confusion_names_what_it_cannot_hold_out(sample):
    images, labels = sample
    with pytest.raises(ValueError, match="'lumpy' has one image"):
        tw.confusion(tw.TextureClassifier(), images[:9], labels[:9])
    with pytest.raises(ValueError, match="'fibrous' has one group"):
        tw.confusion(tw.TextureClassifier(), images, labels, groups=labels)
    with pytest.raises(ValueError, match=r"groups\[0\]=None"):
        tw.confusion(tw.TextureClassifier(), images, labels, groups=[None] * 12)
    with pytest.raises(TypeError, match="give one"):
        tw.confusion(tw.TextureClassifier, images, labels)


def test_features_are_named_and_mean_what_their_names_say(sample):
    images = pd.Series(sample[0], index=list("abcdefghijkl"))
    table = tw.TextureFeatures().set_output(transform="pandas").fit_transform(images)
    assert table.columns.is_unique
    assert table.index.tolist() == list("abcdefghijkl")
    steps = [np.abs(np.diff(image.astype(float), axis=1)).mean() for image in images]
    assert np.corrcoef(np.exp(table["scale1_step_right"]), steps)[0, 1] > 0.999
    assert (
        np.corrcoef(table["scale1_brightness"], [image[1:-1, 1:-1].mean() for image in images])[0, 1] > 0.999
    )


def test_features_do_not_depend_on_the_batch_or_on_pieces(sample, field):
    with pytest.raises(NotFittedError):
        tw.TextureFeatures().get_feature_names_out()
    large = field((600, 600))
    features = tw.TextureFeatures(ignore_lighting=True).fit(sample[0])
    both = features.transform([large, 3 * large[:500, :500] + 7])
    assert both.shape == (2, len(features.get_feature_names_out()))
    np.testing.assert_allclose(both[0], both[1], atol=0.06)
    np.testing.assert_array_equal(features.transform([large])[0], both[0])
