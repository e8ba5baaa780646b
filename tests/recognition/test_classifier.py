import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import ndimage
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import get_tags

import texwidgets as tw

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
    assert tw.TextureClassifier(ignore_rotation=False).fit(images, labels).score(turned, labels) < 0.6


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
        ({}, images, ["a", np.nan, "b", "b"], r"labels\[1\]=nan"),
        ({}, images, pd.array(["a", "a", pd.NA, "b"]), "none missing"),
        ({}, images, pd.Categorical([1, 1, 2, None]), "none missing"),
        ({}, images, np.ma.array([1, 1, 2, 2], mask=[0, 1, 0, 0]), "none missing"),
        ({}, images, ["a", "a", 1, 1], "either text or numbers"),
        ({}, [*images[:3], np.dstack([images[3]] * 2 + [images[3] // 2])], labels, "is grey, but"),
        ({"levels": 32}, images, labels, "levels=32.*only method='goon'"),
        ({"equalize": images[0]}, images, labels, "only method='goon'"),
        ({"method": "goon", "order": 4}, images, labels, "order=4.*only method='signature'"),
        ({"ignore_lighting": "yes"}, images, labels, "ignore_lighting='yes'"),
        ({"unknown": ["x"]}, images, labels, "unknown="),
        ({"alpha": 0.1, "unknown": "granite"}, images, labels, "a class has that label"),
        ({"method": "lbp"}, images, labels, "method='lbp'"),
        ({"method": "goon", "ignore_rotation": True}, images, labels, "ignore_rotation=True"),
    ]:
        with pytest.raises(ValueError, match=message):
            tw.TextureClassifier(**options).fit(given, names)
    with pytest.raises(ValueError, match="different grey scales"):
        tw.TextureClassifier().fit(images, labels).predict([images[0] / 255])


def test_tags_say_that_the_input_is_images():
    tags = get_tags(tw.TextureClassifier())
    assert (tags.input_tags.two_d_array, tags.input_tags.three_d_array) == (False, True)
    assert tags.input_tags.allow_nan and tags.target_tags.required


def test_boolean_labels_are_scored_with_refused_images(photos):
    images, labels = draw(KINDS[:2], 4)
    model = tw.TextureClassifier(alpha=0.01).fit(images, labels == "granite")
    given = [images[0], images[7], photos["brick"][:96, :96]]
    assert model.score(given, [False, True, True]) == pytest.approx(2 / 3)
    assert model.score(given, [False, True, True], sample_weight=[1, 1, 2]) == 0.5


@both_methods
def test_options_set_after_a_fit_spoil_nothing(method, tmp_path):
    images, labels = draw(KINDS[:2], 3)
    model = tw.TextureClassifier(method=method).fit(images, labels)
    before = model.predict_proba(images)
    other = {"signature": "goon", "goon": "signature"}[method]
    model.set_params(method=other, order=9, equalize=None, ignore_lighting=True, channel_axis=0, alpha=0.02)
    tw.save(model, tmp_path / "model.nc")
    loaded = tw.load(tmp_path / "model.nc")
    assert (loaded.method, loaded.alpha) == (method, 0.02)
    for one in (model, loaded):
        np.testing.assert_allclose(one.predict_proba(images), before, rtol=1e-5)


def placed(values, step):
    coords = {
        dim: (dim, np.arange(n) * step, {"units": "mm"}) for dim, n in zip("yx", values.shape, strict=True)
    }
    return xr.DataArray(values, coords, ("y", "x"))


@both_methods
def test_geometry_is_kept_through_a_file(method, field, tmp_path):
    def streaks(angle, seed):
        return placed(
            ndimage.rotate(field((90, 90), (0.7, 3), seed), angle, reshape=False)[15:-15, 15:-15], 0.5
        )

    images = [streaks(angle, seed + angle) for angle in (45, 135) for seed in range(4)]
    images[1] = images[1].sortby("y", ascending=False)
    tw.save(tw.TextureClassifier(method=method).fit(images, [45] * 4 + [135] * 4), tmp_path / "model.nc")
    model, fresh = tw.load(tmp_path / "model.nc"), streaks(45, 9)
    upside_down = fresh.sortby("y", ascending=False)
    assert model.predict([fresh, upside_down, upside_down.values]).tolist() == [45, 45, 135]
    with pytest.raises(ValueError, match="different pixel spacings"):
        model.predict([placed(fresh.values, 0.2)])
    with pytest.raises(ValueError, match="different pixel spacings"):
        clone(model).fit([*images[:7], placed(fresh.values, 0.2)], [45] * 4 + [135] * 4)


def test_every_band_counts(field):
    def image(label, seed):
        return np.stack(
            [field((40, 40), 2 if label and band == 9 else 1, 99 * seed + band) for band in range(12)]
        )

    labels = [0, 1] * 10
    images = [image(label, seed) for seed, label in enumerate(labels)]
    model = tw.TextureClassifier(channel_axis=0).fit(images[:8], labels[:8])
    assert model.score(np.stack(images[8:]), labels[8:]) == 1
    with pytest.raises(ValueError, match="11 bands"):
        model.predict([images[0][1:]])


def test_volumes_are_learnt_and_classified(field):
    volumes = [field((6, 40, 40), (1, grain, grain), seed) for seed, grain in enumerate([1, 1.6] * 5)]
    model = tw.TextureClassifier().fit(volumes[:4], [0, 1] * 2)
    assert model.score([*volumes[4:], volumes[4][2]], [0, 1] * 3 + [0]) == 1


def test_held_out_images_decide_about_lighting(field):
    rng = np.random.default_rng(0)
    grains = [field((32, 32), grain, seed) for seed, grain in enumerate([1, 1.12] * 40)]
    relit = [image / image.std() * 10 ** rng.uniform(-1.7, 0) + rng.uniform(5, 9) for image in grains]
    model = tw.TextureClassifier().fit(relit[:32], [0, 1] * 16)
    seeing = tw.TextureClassifier(ignore_lighting=False).fit(relit[:32], [0, 1] * 16)
    assert (model.ignore_lighting_, seeing.ignore_lighting_) == (True, False)
    assert model.score(relit[32:], [0, 1] * 24) > seeing.score(relit[32:], [0, 1] * 24)
    shades = [field((32, 32), 1, seed) + 0.3 * (seed % 2) for seed in range(12)]
    assert not tw.TextureClassifier().fit(shades, [0, 1] * 6).ignore_lighting_


def test_held_out_images_decide_about_rotation():
    def streaks(seed):
        rng = np.random.default_rng(seed)
        upright = ndimage.gaussian_filter(rng.normal(size=(72, 72)), [(0.7, 3), (0.8, 3.8)][seed % 2])
        turned = ndimage.rotate(upright, rng.uniform(0, 180), reshape=False)[12:-12, 12:-12]
        return turned / turned.std()

    images, labels = [streaks(seed) for seed in range(3000, 3056)], [0, 1] * 28
    model, fixed = (
        tw.TextureClassifier(ignore_rotation=on).fit(images[:16], labels[:16]) for on in (None, False)
    )
    assert (model.ignore_rotation_, fixed.ignore_rotation_) == (True, False)
    assert model.score(images[16:], labels[16:]) > fixed.score(images[16:], labels[16:])


@pytest.mark.parametrize("grains", [[(1, 1.5), (1.5, 1)], [1, 1.4]], ids=["direction", "size"])
def test_classes_may_differ_in_just_what_the_variants_change(grains, field):
    images = [field((48, 48), grain, seed) for seed, grain in enumerate(grains * 26)]
    images = [image / image.std() for image in images]
    assert tw.TextureClassifier().fit(images[:12], [0, 1] * 6).score(images[12:], [0, 1] * 20) > 0.95


@pytest.mark.parametrize("kind", ["field", "speckle", "binary"])
def test_alpha_holds_for_small_and_masked_images(kind, field):
    rng = np.random.default_rng(0)

    def image(grain, seed):
        smooth = field((64, 64), grain, seed) * 3.5 * grain
        return {
            "field": smooth,
            "speckle": rng.exponential(size=(64, 64)) * np.exp(smooth),
            "binary": smooth > 1,
        }[kind]

    model = tw.TextureClassifier(alpha=0.05).fit(
        [image(1 + seed % 2, seed) for seed in range(16)], [0, 1] * 8
    )
    fresh = [image(1 + seed % 2, seed) for seed in range(100, 140)]
    band = abs(np.subtract(*np.indices((64, 64)))) > 14
    for change in (
        lambda a: a,
        lambda a: a[:32, :32],
        lambda a: a[:16, :16],
        lambda a: np.ma.array(a, mask=band),
    ):
        assert (model.predict([change(a) for a in fresh]) == -1).sum() <= 5
    assert model.predict([np.indices((32, 32))[0] // 3 % 2 * 10]).tolist() == [-1]


def test_the_papers_alpha_holds_for_smaller_images():
    model = tw.TextureClassifier(method="goon", alpha=0.05, levels=32, moments=3).fit(*draw(KINDS[:2], 10))
    images, _ = draw(KINDS[:2], 15, seed=1)
    assert (model.predict([image[:32, :32] for image in images]) == "unknown").sum() <= 3


def test_frames_of_one_part_count_as_one_image(field):
    rng = np.random.default_rng(0)
    parts = [field((56, 56), 1 + seed % 2, seed) for seed in range(44)]
    parts = [part + 0.005 * rng.normal(size=part.shape) for part in parts]
    frames = [part[y : y + 48, x : x + 48] for part in parts[:4] for y, x in rng.integers(8, size=(5, 2))]
    model = tw.TextureClassifier(alpha=0.01).fit(frames, np.repeat([0, 1, 0, 1], 5))
    assert model.score([part[:48, :48] for part in parts[4:]], [0, 1] * 20) >= 0.95
