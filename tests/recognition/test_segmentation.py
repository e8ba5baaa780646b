import numpy as np
import pytest
import xarray as xr

import texwidgets as tw
from texwidgets.recognition.segmenter import TextureSegmenter


@pytest.fixture(scope="module")
def mosaic():
    image, truth, samples = tw.datasets.mosaic()
    return image.values, truth.values, samples


@pytest.mark.parametrize("alpha", [0, 0.01])
def test_labels_and_shares_match_the_truth(mosaic, alpha):
    image, truth, samples = mosaic
    result = tw.segment(image, samples, alpha=alpha)
    assert np.mean(result["label"].values != truth) < 0.06
    assert result["sample"].values.tolist() == list(samples)
    np.testing.assert_allclose(result["share"], np.bincount(truth.ravel()) / truth.size, atol=0.03)


def test_a_border_is_sharp_and_leaves_no_unknown_band(field):
    image = np.hstack([field((120, 102), 0), field((120, 98), 2) * 7])
    label = tw.segment(image, {"rough": field((96, 96), 0, 1), "smooth": field((96, 96), 2, 2) * 7})[
        "label"
    ].values
    assert (label >= 0).all()
    assert np.abs((label == 0).sum(axis=1) - 102).mean() < 3


def test_a_texture_without_a_sample_is_none_of_these(photos, scene, grass):
    samples = {"grass": grass, "gravel": photos["gravel"][300:396, 300:396]}
    image = np.hstack([scene, photos["brick"][:150, :100]])
    label = tw.segment(image, samples)["label"].values
    assert np.mean(label[:, 215:] == -1) > 0.95 and np.mean(label[:, :195] == -1) < 0.02
    assert (tw.segment(image, samples, alpha=0)["label"] >= 0).all()


@pytest.mark.parametrize("alpha", [0, 0.01])
def test_invalid_pixels_are_marked_and_change_nothing(mosaic, alpha):
    image, _, samples = mosaic
    mask = np.ones(image.shape, bool)
    mask[100:140, 30:200] = False
    first, second = (tw.segment(a, samples, mask=mask, alpha=alpha) for a in (image, image * mask))
    assert np.array_equal(first["label"] == -2, ~mask)
    assert first.identical(second)


def test_every_form_of_a_region_gives_the_segmenters_result(scene, tmp_path):
    boxes = {"left": np.s_[20:130, 40:45], "right": np.s_[20:130, 160:165]}
    labels = np.zeros(scene.shape, np.uint8)
    labels[boxes["left"]], labels[boxes["right"]] = 1, 2
    np.save(tmp_path / "right.npy", labels == 2)
    result = tw.segment(scene, boxes)
    assert np.mean(result["label"].values == (np.arange(203) > 100)) > 0.95
    assert result.identical(tw.segment(scene, {"left": labels == 1, "right": tmp_path / "right.npy"}))
    assert result.identical(tw.segment(scene, {"left": (labels, 1), "right": [labels == 2]}))
    xr.testing.assert_allclose(result, TextureSegmenter().fit(scene, boxes).segment(scene, alpha=0.01))


@pytest.mark.parametrize("alpha", [0, 0.01])
def test_small_samples_serve(scene, alpha):
    samples = {"left": scene[:32, :32], "right": scene[:32, -32:]}
    assert np.mean(tw.segment(scene, samples, alpha=alpha)["label"].values == (np.arange(203) > 100)) > 0.85


def test_bad_input_is_named(scene, grass):
    for samples, options, message in [
        ({}, {}, "samples={}"),
        ([grass], {}, "give a dict"),
        ({"a": grass}, {"alpha": 1}, "alpha=1"),
        ({"a": grass, "b": grass / 255}, {}, "different grey scales"),
    ]:
        with pytest.raises(ValueError, match=message):
            tw.segment(scene, samples, **options)
