import numpy as np
import pytest

import texwidgets as tw


@pytest.fixture(scope="module")
def by_brightness(phases, dabs):
    image, truth = phases(0.5)
    return tw.TextureSegmenter().fit(image, dabs(truth))


@pytest.mark.parametrize(("gain", "offset"), [(0.6, 0), (1, 40), (1.3, -20), (1 / 255, 0), (257, 0)])
def test_a_relit_copy_gets_the_same_labels(model, scene, gain, offset):
    assert np.mean(model.predict(scene * float(gain) + offset) != model.predict(scene)) < 0.01


@pytest.mark.parametrize("share", [0.05, 0.3, 0.9])
@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (0.7, 0), (1, 45)])
def test_a_change_of_share_is_not_taken_for_light(by_brightness, phases, share, gain, offset):
    image, _ = phases(share, seed=1)
    assert by_brightness.segment(image * gain + offset)["share"][1] == pytest.approx(share, abs=0.01)


@pytest.mark.parametrize(("grey", "number"), [(100, 1), (150, 2)])
def test_a_field_of_one_phase_keeps_it(by_brightness, field, grey, number):
    assert np.mean(by_brightness.predict(grey + 8 * field((96, 96), 0)) == number) > 0.99


def test_painted_images_may_differ_in_light(phases, dabs):
    (first, one), (second, two), (third, three) = (
        phases(share, seed) for seed, share in enumerate([0.5, 0.2, 0.7])
    )
    model = tw.TextureSegmenter().fit([first, second + 50], [dabs(one), dabs(two)])
    for image, truth in [(first, one), (second + 50, two), (third * 0.5, three)]:
        assert np.mean(model.predict(image).values != truth) < 0.02


def test_bands_in_different_units_are_relit_together(phases, dabs):
    (image, truth), (other, wanted) = phases(0.5), phases(0.3, seed=1)
    model = tw.TextureSegmenter(channel_axis=0).fit(np.multiply.outer([1, 30, 2, 900], image), dabs(truth))
    assert np.mean(model.predict(np.multiply.outer([1, 30, 2, 900], other) * 0.6).values != wanted) < 0.02


def test_calibrated_values_can_be_left_alone(phases, dabs):
    image, truth = phases(0.5)
    model = tw.TextureSegmenter(relight=False).fit(image, dabs(truth))
    assert np.mean(model.predict(image + 50) == 2) > 0.9
