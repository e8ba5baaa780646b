import numpy as np
import pytest

import texwidgets as tw

STROKES = {
    "fine": [np.s_[20:170, 30:35], np.s_[20:170, 75:80]],
    "coarse": [np.s_[20:170, 140:145], np.s_[20:170, 190:195]],
}


@pytest.fixture(scope="module")
def noise(field):
    def make(sigmas, seed):
        parts = [field((192, 112), sigma, seed * 10 + i) for i, sigma in enumerate(sigmas)]
        return np.hstack([part / part.std() for part in parts])

    return make


def test_the_level_holds_and_there_is_power(noise):
    own, foreign = [], []
    for seed, (fine, coarse, between) in enumerate([(0, 1.5, 0.8), (1, 3, 1.8), (0.7, 2, 1.2)]):
        model = tw.TextureSegmenter().fit(noise([fine, coarse], seed), STROKES)
        result = model.segment(noise([coarse, fine, between], seed + 5), alpha=0.01)
        assert np.array_equal(result["label"] == -1, result["probability"] < 0.01)
        own.append(result["probability"].values[:, :224])
        foreign.append(result["label"].values[:, 240:])
    assert np.mean(np.less(own, 0.01)) <= 0.01 and np.mean(np.less(own, 0.05)) <= 0.05
    assert np.mean(np.equal(foreign, -1)) > 0.8


def test_an_unpainted_texture_of_the_painted_image_is_not_learned(photos, scene, strokes):
    image, labels = np.hstack([scene, photos["brick"][:150, :100]]), np.pad(strokes, [(0, 0), (0, 100)])
    result = tw.TextureSegmenter().fit(image, labels).segment(image, alpha=0.01)
    none = result["label"].values == -1
    assert none[:, 220:].mean() > 0.95 and none[:, :200].mean() < 0.01
    assert result["share"].sum() == pytest.approx(1 - none.mean())


def test_a_foreign_texture_is_not_relit_into_a_known_one(model, photos, scene):
    none = model.segment(np.hstack([scene, photos["brick"][:150, :100]]), alpha=0.01)["label"].values == -1
    assert none[:, 220:].mean() > 0.95 and none[:, :200].mean() < 0.01
