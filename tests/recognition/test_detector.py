import numpy as np
import pytest
import xarray as xr

import texwidgets as tw


def test_its_map_is_probability_map(scene, grass):
    xr.testing.assert_identical(tw.TextureDetector(grass).map(scene), tw.probability_map(scene, grass))


@pytest.mark.parametrize("examples", [1, 3, 10])
def test_whole_images_pass_at_the_level_and_flaws_fail(field, examples):
    good, flawed = [], []
    for trial in range(4):
        detector = tw.TextureDetector(
            [field((120, 100 + 8 * i), seed=100 * trial + i) for i in range(examples)]
        )
        for seed in range(15):
            image = field((200, 200), seed=1000 + 20 * trial + seed)
            good.append(detector.p_value(image))
            image[90:120, 90:120] = field((30, 30), 0, seed) * image.std()
            flawed.append(detector.p_value(image))
    assert np.mean(np.less(good, 0.05)) <= 0.1
    assert np.mean(np.less(flawed, 0.05)) > 0.95


def test_several_examples_teach_how_images_differ(field):
    rng = np.random.default_rng(0)
    parts = [field((128, 128), rng.uniform(0.8, 1.6), seed) for seed in range(30)]
    one, many = tw.TextureDetector(parts[0]), tw.TextureDetector(parts[:12])
    by_one, by_many = (np.mean([d.map(a)["probability"] < 0.05 for a in parts[12:]]) for d in (one, many))
    assert by_many < 0.07 < 0.2 < by_one


def test_a_colour_detector_refuses_grey():
    tissue = tw.datasets.texture("tissue")
    with pytest.raises(ValueError, match="image is grey, but the model was fitted on colour"):
        tw.TextureDetector(tissue[:96, :96]).map(tissue[..., 0].values)


def test_a_verdict_needs_a_window(grass):
    with pytest.raises(ValueError, match="at least 25 x 25"):
        tw.TextureDetector(grass).p_value(grass[:6, :6])
