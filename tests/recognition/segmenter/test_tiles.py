"""Tiles, chunks, boxes and slices must not show in a result."""

import dask
import numpy as np
import pytest
import xarray as xr
from scipy import ndimage

import texwidgets as tw
from texwidgets.images.pixels import Pixels
from texwidgets.recognition.segmenter import memory, survey


def never(*_args, **_kwargs):
    raise AssertionError("something was computed")


def assert_same(found, expected):
    assert (found["label"] != expected["label"]).mean() < 1e-4  # a tie may break either way
    xr.testing.assert_allclose(found.drop_vars("label"), expected.drop_vars("label"), rtol=0, atol=2e-4)


@pytest.fixture(scope="module")
def wide(photos):
    """A darker sibling of the scene, with a hole, and wider than a tile."""
    parts = [photos["grass"][:210, :401], photos["gravel"][:210, :390], photos["brick"][:210, :60]]
    values = 0.7 * np.hstack(parts).astype(np.float32)
    values[100:130, 350:460] = np.nan
    return xr.DataArray(values, dims=("y", "x"))


@pytest.mark.parametrize("window", [None, 9, 61])
def test_chunks_tiles_and_boxes_change_nothing(scene, strokes, wide, window, monkeypatch):
    model = tw.TextureSegmenter(window=window).fit(scene, strokes)
    whole = model.segment(wide, alpha=0.01)
    with dask.config.set(scheduler=never):
        lazy = model.segment(wide.chunk(y=-1, x=(203, 7, 211, 430)), alpha=0.01)
    assert_same(lazy.compute(), whole)
    box = np.s_[30:99, 391:470]
    part = whole.isel(y=box[0], x=box[1]).drop_vars("share")
    assert_same(model.segment(wide, alpha=0.01, within=box).drop_vars("share"), part)
    monkeypatch.setattr(memory, "SMALL", 0)
    assert_same(model.segment(wide, alpha=0.01), whole)
    assert_same(model.segment(wide, alpha=0.01, within=box).drop_vars("share"), part)


def test_a_lazy_image_is_fitted_and_predicted_as_one_in_memory(wide):
    paint = {"grass": [np.s_[20:190, 50:55], np.s_[20:190, 380:385]], "gravel": np.s_[20:190, 700:705]}
    model, from_lazy = (tw.TextureSegmenter().fit(image, paint) for image in (wide, wide.chunk(300)))
    with dask.config.set(scheduler=never):
        label, chances = from_lazy.predict(wide.chunk(300)), from_lazy.predict_proba(wide.chunk(300))
    np.testing.assert_allclose(chances, model.predict_proba(wide), atol=2e-3)
    assert np.mean(label.values != model.predict(wide).values) < 1e-4


@pytest.fixture(scope="module")
def volume():
    """Two textures so alike that one slice is too little, their labels, and strokes on one slice."""
    rng, shape = np.random.default_rng(0), (20, 64, 96)
    fine, coarse = (ndimage.gaussian_filter(rng.normal(size=shape), (0, s, s)) for s in (0.8, 0.88))
    z, _, x = np.indices(shape)
    truth = 1 + (x > 38 + z)
    labels = np.zeros(shape, np.uint8)
    labels[10, 6:58, 8:32], labels[10, 6:58, 64:88] = 1, 2
    return np.where(truth == 1, fine / fine.std(), coarse / coarse.std()), truth, labels


def spaced(values, thickness, dim="z"):
    steps = zip((dim, "y", "x"), (thickness, 1.0, 1.0), values.shape, strict=True)
    return xr.DataArray(values, {name: np.arange(size) * step for name, step, size in steps})


def test_windows_reach_across_slices_by_their_spacing(volume):
    values, truth, labels = volume
    thin, thick, bare, series = (
        tw.TextureSegmenter().fit(image, labels).predict(image).values
        for image in (spaced(values, 1.0), spaced(values, 30.0), values, spaced(values, 1.0, "time"))
    )
    assert np.array_equal(thick, bare) and np.array_equal(series, bare)
    assert np.mean(thin != truth) < min(0.08, 0.6 * np.mean(bare != truth))
    assert np.mean(thin[1:] != thin[:-1]) < 0.3 * np.mean(bare[1:] != bare[:-1])


def test_a_volumes_chunks_and_slices_change_nothing(volume):
    image = spaced(volume[0], 2.0).where(lambda a: (a.z != 8) | (a.x < 20)).where(lambda a: a.z != 30)
    model = tw.TextureSegmenter().fit(image, volume[2])
    whole = model.segment(image, alpha=0.01)
    assert np.array_equal(whole["label"] == -2, np.isnan(image))
    assert_same(model.segment(image.chunk(z=7), alpha=0.01).compute(), whole)
    one = model.segment(image, alpha=0.01, within=np.s_[5, :, :])
    assert_same(one.drop_vars("share"), whole.isel(z=5).drop_vars("share"))


def test_remembered_slices_follow_the_paint_and_the_pixels(volume):
    image, labels = spaced(volume[0].copy(), 5.0), volume[2].copy()
    model = tw.TextureSegmenter()

    def check():
        whole = tw.TextureSegmenter().fit(painted, labels).segment(image, alpha=0.01).drop_vars("share")
        for z in (5, 6, 7, 6, 0, 19):
            model.segment(image, within=np.s_[z, :, :])
            one = model.segment(image, alpha=0.01, within=np.s_[z, :, :])
            assert_same(one.drop_vars("share"), whole.isel(z=z))

    painted = image.copy()
    model.fit(painted, labels)
    check()
    labels[10, :30] = 0
    model.fit(painted, labels)
    check()
    image[6] = image.values[6, :, ::-1].copy()
    check()


@pytest.mark.parametrize("shape", [(5, 3), (403, 301), (9, 250, 301)])
def test_a_survey_is_the_same_at_once_and_by_tiles(shape, monkeypatch):
    pixels = Pixels(np.random.default_rng(0).random(shape))
    at_once = survey.survey(pixels)
    monkeypatch.setattr(survey, "DRAWN_AT_ONCE", 0)
    np.testing.assert_equal(vars(survey.survey(pixels)), vars(at_once))
