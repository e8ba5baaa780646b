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


def test_a_tiny_image_is_refused_as_by_probability_map(grass):
    with pytest.raises(ValueError, match="too small"):
        tw.TextureDetector(grass).map(grass[:6, :6])


@pytest.mark.parametrize("foreign", [np.s_[:, :], np.s_[600:700, 600:700]])
def test_a_large_image_hides_no_gross_difference(foreign):
    detector = tw.TextureDetector(tw.datasets.ensemble("granite", n=1, size=128))
    image, other = (tw.datasets.ensemble(k, n=1, size=1024, seed=7)[0].values for k in ("granite", "fibrous"))
    assert detector.p_value(image) > 0.05
    image = image.copy()
    image[foreign] = other[foreign]
    assert detector.p_value(image) < 0.01


@pytest.mark.parametrize("kind", ["frames", "slices", "crops"])
def test_examples_that_repeat_each_other_count_as_one(field, kind):
    part = field((110, 110), 1.5)
    sample = {
        "frames": [part + 0.05 * part.std() * field(part.shape, 0, i + 1) for i in range(4)],
        "slices": field((4, 110, 110), (4, 1.5, 1.5)),
        "crops": [part[i : i + 96, 12 - i : 108 - i] for i in (0, 3, 7, 12)],
    }[kind]
    if kind == "slices":
        sample = list(sample * part.std() / sample.std())
    detector = tw.TextureDetector(sample)
    noise = 0.05 * part.std() * (kind == "frames")
    fresh = [field((96, 96), 1.5, seed) + noise * field((96, 96), 0, seed + 50) for seed in range(10, 22)]
    assert min(map(detector.p_value, fresh)) > 0.01


@pytest.mark.parametrize("draw", ["exponential", "standard_cauchy", "lognormal"])
def test_heavy_tails_keep_the_level(field, draw):
    rng = np.random.default_rng(0)

    def speckle(side):
        return getattr(rng, draw)(size=(side, side)) * np.exp(7 * field((side, side), 2, rng))

    assert sum(tw.TextureDetector(speckle(96)).p_value(speckle(200)) < 0.05 for _ in range(12)) <= 1


@pytest.mark.parametrize(("period", "shift"), [(8, (0.5, 0.5)), (4, (0.5, 0.5)), (5, (0.2, 0.7))])
def test_a_weave_shifted_by_part_of_a_pixel_is_the_same(period, shift):
    noise = 0.15 * np.random.default_rng(0).normal(size=(3, 128, 128))
    places = np.indices((128, 128))

    def weave(period, shift):
        return np.sin(2 * np.pi * (places + np.reshape(shift, (2, 1, 1))) / period).sum(axis=0)

    detector = tw.TextureDetector(weave(period, (0, 0)) + noise[0])
    assert detector.map(weave(period, shift) + noise[1])["match"].mean() > 0.95
    assert detector.map(weave(period * 1.3, shift) + noise[2])["match"].mean() < 0.05


@pytest.mark.parametrize(("own", "other"), [((1.88, 2), (1.04, 2)), ((0, 2), (0, 1))], ids=["share", "grain"])
def test_two_valued_images_have_power(field, own, other):
    def pores(side, level, grain, seed):
        values = field((side, side), grain, seed)
        return values / values.std() > level

    detectors = [tw.TextureDetector(pores(128, *own, seed)) for seed in range(3)]
    level, power = (
        np.mean([d.map(image)["probability"] < 0.01 for d in detectors])
        for image in (pores(192, *own, 9), pores(192, *other, 9))
    )
    assert level < 0.02 and power > 0.5


def placed(values, step):
    coords = {d: (d, np.arange(n) * step, {"units": "mm"}) for d, n in zip("yx", values.shape, strict=True)}
    return xr.DataArray(values, coords, ("y", "x"))


@pytest.mark.parametrize("method", ["calibrated", "paget"])
def test_geometry_is_honoured(method):
    image = placed(tw.datasets.ensemble("fibrous", n=1, size=120)[0].values, 0.5)
    upright, flipped = (tw.probability_map(a, image[:60, :60], method=method) for a in (image, image[::-1]))
    xr.testing.assert_allclose(flipped.sortby("y"), upright, atol=1e-3)
    with pytest.raises(ValueError, match=r"different pixel spacings.*tw\.resample"):
        tw.probability_map(placed(image.values, 0.2), image[:60, :60], method=method)
