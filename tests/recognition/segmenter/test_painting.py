"""What a segmenter learns from, and what it answers."""

import copy
import pickle

import numpy as np
import pytest
import xarray as xr
from scipy import ndimage

import texwidgets as tw
from texwidgets.recognition.segmenter.features import Features


def overlap(found, wanted):
    return (found & wanted).sum() / (found | wanted).sum()


def test_the_three_answers_agree(model, scene, truth):
    label, chances, result = model.predict(scene), model.predict_proba(scene), model.segment(scene)
    assert np.mean(label.values != truth) < 0.02
    assert label.dtype == np.uint8 and label.attrs["class_names"] == ["long grass", "gravel"]
    assert label.attrs["flag_meanings"] == "long_grass gravel"
    assert np.array_equal(label, result["number"].values[result["label"].values])
    assert np.array_equal(result["label"], chances.argmax("sample"))
    assert np.array_equal(result["confidence"], chances.max("sample"))
    np.testing.assert_allclose(chances.sum("sample"), 1, atol=1e-5)
    assert result["share"].values.tolist() == [np.mean(label.values == 3), np.mean(label.values == 7)]
    assert "probability" not in result


def test_it_is_unsure_at_the_border(model, scene):
    confidence = model.segment(scene)["confidence"].values
    assert confidence[:, 98:104].mean() < 0.8 and np.median(confidence) > 0.95


def test_a_few_dozen_pixels_a_class_are_enough(scene, truth):
    labels = np.zeros(scene.shape, int)
    labels[70:76, 47:53], labels[70:76, 150:156] = 3, 7
    assert np.mean(tw.TextureSegmenter().fit(scene, labels).predict(scene).values != truth) < 0.15


def test_one_pixel_a_class_gives_an_answer(phases):
    image, truth = phases(0.5)
    labels = np.zeros(image.shape, int)
    for number in (1, 2):
        labels.flat[ndimage.distance_transform_edt(np.pad(truth == number, 1))[1:-1, 1:-1].argmax()] = number
    result = tw.TextureSegmenter().fit(image, labels).segment(image, alpha=0.01)
    assert np.array_equal(result["label"].values[labels > 0] + 1, labels[labels > 0])
    assert (result["label"] >= 0).all()


def test_particles_of_five_pixels_are_sharp(field, dabs):
    seeds = np.random.default_rng(0).random((192, 192)) < 0.001
    particles = ndimage.distance_transform_edt(~seeds) <= 2.3
    image = 40 * particles + 8 * field(seeds.shape, 0)
    found = tw.TextureSegmenter().fit(image, dabs(1 + particles)).predict(image).values == 2
    assert overlap(found, particles) > 0.7


@pytest.mark.parametrize("bands", [2, 6, 32])
def test_spectral_classes_are_sharp_in_any_number_of_bands(field, dabs, bands):
    blobs, rng = field((96, 96), 3), np.random.default_rng(1)
    truth = 1 + np.digitize(blobs, np.quantile(blobs, [0.3, 0.6]))
    image = rng.normal(size=(96, 96, bands))
    image[..., -1] += 8 * (truth == 2)
    image[..., 0] += 8 * (truth == 3)
    image *= np.geomspace(1, 1000, bands)
    found = tw.TextureSegmenter(channel_axis=-1).fit(image, dabs(truth)).predict(image)
    assert np.mean(found.values != truth) < 0.03


def test_a_texture_in_one_band_of_many_counts(field, strokes, truth):
    image = np.random.default_rng(1).normal(size=(12, *truth.shape))
    smooth = field(truth.shape, 1)
    image[9] = np.where(truth == 3, image[9], smooth / smooth.std())
    image = xr.DataArray(image, dims=("band", "y", "x"))
    assert np.mean(tw.TextureSegmenter().fit(image, strokes).predict(image).values != truth) < 0.05


def test_classes_may_be_painted_on_different_images(photos, scene, truth):
    images = [photos["grass"][200:300, :120], scene, photos["gravel"][200:290, :90]]
    model = tw.TextureSegmenter().fit(
        images, [{"grass": np.s_[10:90, 10:110]}, {}, {"gravel": np.s_[10:80, 10:80]}]
    )
    assert model.names_ == ["grass", "gravel"]
    assert np.mean((model.predict(scene).values == 2) != (truth == 7)) < 0.08


def test_a_prediction_serves_as_labels_with_its_names(model, scene, truth):
    again = tw.TextureSegmenter().fit(scene, model.predict(scene))
    assert again.names_ == model.names_ and np.mean(again.predict(scene).values != truth) < 0.02


def test_large_numbers_are_kept(scene, strokes):
    label = tw.TextureSegmenter().fit(scene, strokes.astype(float) * 1000).predict(scene)
    assert label.dtype == np.uint16 and np.unique(label).tolist() == [3000, 7000]


def test_invalid_pixels_are_marked_and_change_nothing(scene, strokes, truth):
    valid = np.random.default_rng(0).random(scene.shape) > 0.02
    valid[60:90, 20:140] = False
    results = []
    for image, mask in [(np.where(valid, scene, np.nan), None), (np.where(valid, scene, 1e9), valid)]:
        model = tw.TextureSegmenter().fit(image, strokes, mask=mask)
        results.append(model.segment(image, mask=mask, alpha=0.01))
        label = model.predict(image, mask=mask)
    assert results[0].identical(results[1])
    assert np.array_equal(label == 0, ~valid) and np.array_equal(results[0]["label"] == -2, ~valid)
    assert np.array_equal(np.isnan(results[0]["confidence"]), ~valid)
    assert np.mean(label.values[valid] != truth[valid]) < 0.05


def test_hot_pixels_stay_local(scene, strokes, truth):
    image = scene.astype(np.float32)
    image[40, 50] = image[100, 150] = 1e30
    assert np.mean(tw.TextureSegmenter().fit(image, strokes).predict(image).values != truth) < 0.04


@pytest.mark.parametrize("shape", [(1, 1), (6, 6), (3, 200)])
def test_tiny_and_flat_images_get_labels(model, scene, shape):
    for image in (scene[: shape[0], : shape[1]], np.zeros(shape)):
        assert set(np.unique(model.predict(image))) <= {3, 7}
        assert np.isfinite(model.segment(image, alpha=0.01)["confidence"]).all()


def test_a_refit_reuses_features_and_equals_a_fresh_fit(model, scene, strokes, monkeypatch):
    other = tw.TextureSegmenter().fit(scene, strokes * (np.arange(150) < 70)[:, None])
    earlier, before = copy.copy(other), other.predict_proba(scene)
    with monkeypatch.context() as patch:
        patch.setattr(Features, "describe", None)
        result = other.fit(scene.copy(), strokes, names=model.names_).segment(scene, alpha=0.01)
    assert result.identical(model.segment(scene, alpha=0.01))
    assert earlier.predict_proba(scene).identical(before)


def test_an_image_changed_in_place_is_described_again(scene, strokes, truth):
    image = scene.copy()
    model = tw.TextureSegmenter().fit(image, strokes)
    image[:] = np.roll(image, 102, axis=1)
    assert np.mean(model.predict(image).values != np.roll(truth, 102, axis=1)) < 0.05


def test_a_pickle_works_and_leaves_the_kept_features_behind(model, scene):
    copied = pickle.loads(pickle.dumps(model))
    assert not copied._memory._planes
    assert copied.predict(scene).identical(model.predict(scene))


def test_another_window_shares_the_head(scene, strokes):
    quick = tw.TextureSegmenter(window=15).fit(scene, strokes).with_window(41)
    assert quick.segment(scene).identical(tw.TextureSegmenter(window=41).fit(scene, strokes).segment(scene))


def test_descending_coordinates_are_the_same_texture_and_sizes_must_match(scene, strokes):
    image = xr.DataArray(scene, {"y": np.arange(150) * 0.5, "x": np.arange(203) * 0.5})
    model = tw.TextureSegmenter().fit(image, strokes)
    assert model.predict(image[::-1]).identical(model.predict(image)[::-1])
    assert model.predict(image.T).identical(model.predict(image).T)
    with pytest.raises(ValueError, match="different pixel spacings"):
        model.predict(image[::2, ::2])


def test_bad_input_is_named(model, scene, strokes):
    fit = tw.TextureSegmenter().fit
    for call, message in [
        (lambda: fit(scene, strokes[:-1]), r"labels has shape \(149, 203\)"),
        (lambda: fit(scene, strokes == 3), "only one class"),
        (lambda: fit(scene, 0 * strokes), "0 everywhere"),
        (lambda: fit(scene, strokes / 2), "whole numbers"),
        (lambda: fit(scene, scene), "limit is 127 classes"),
        (lambda: fit(np.where(strokes == 7, np.nan, scene), strokes), "class 7 is invalid"),
        (lambda: fit(scene, strokes, mask=strokes == 0), "class 3, 7 is invalid"),
        (lambda: fit([scene, scene], [strokes]), "2 images but 1 label"),
        (lambda: fit([scene, np.dstack([scene, scene, 0 * scene])], [strokes] * 2), "same bands"),
        (lambda: fit(0 * scene, strokes), "constant"),
        (lambda: fit(scene, strokes, names=["one"]), r"names=\['one'\]"),
        (lambda: fit(scene, strokes, names=["a", "a"]), "name of its own"),
        (lambda: fit(scene, strokes, names={0: "a", 1: "b"}), r"classes \[3, 7\]"),
        (lambda: fit(scene, {"a": strokes == 3, "b": strokes == 3}), "wholly covered"),
        (lambda: tw.TextureSegmenter().predict(scene), "not fitted"),
        (lambda: tw.TextureSegmenter(window=4), "window=4"),
        (lambda: tw.TextureSegmenter(context=2), "context=2"),
        (lambda: tw.TextureSegmenter(context=1, window=25), "leave one of them out"),
        (lambda: model.segment(scene, alpha=1), "alpha=1"),
        (lambda: model.predict(xr.DataArray(np.ones((5, 9, 9)), dims=("band", "y", "x"))), "5 bands"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
