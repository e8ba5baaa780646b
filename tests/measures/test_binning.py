import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

import texwidgets as tw
from texwidgets.images.intake import as_pixels
from texwidgets.measures.spans import read_span

GRASS = tw.datasets.texture("grass").values
TILES = np.arange(1, 65).reshape(8, 8).repeat(64, axis=0).repeat(64, axis=1)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("levels", [None, 10, 255])
def test_dividing_by_255_changes_no_tile(dtype, levels):
    whole, divided = (tw.haralick(a, labels=TILES, levels=levels) for a in (GRASS, GRASS.astype(dtype) / 255))
    np.testing.assert_array_equal(divided, whole)


@settings(deadline=None)
@given(st.integers(0, 10**6), st.sampled_from([255, 4095, 10000, 1 / 3]), st.sampled_from(["f4", "f8"]))
def test_rescaling_changes_nothing_under_any_rule(seed, divisor, dtype):
    image = np.random.default_rng(seed).integers(0, 97, (12, 12)) + seed % 3000 - 1000
    low, scaled = int(image.min()), (image / divisor).astype(dtype)
    for rule in ({}, {"bin_width": 3}, {"bin_width": 5, "minimum": low}, {"value_range": (low, low + 128)}):
        in_units = {key: np.divide(value, divisor) for key, value in rule.items()}
        np.testing.assert_array_equal(tw.haralick(scaled, **in_units), tw.haralick(image, **rule))


def test_dividing_colour_by_255_changes_no_map():
    tissue = tw.datasets.texture("tissue").values
    np.testing.assert_array_equal(
        tw.haralick_map(tissue / 255, 3, "contrast"), tw.haralick_map(tissue, 3, "contrast")
    )


@pytest.mark.parametrize(
    ("where", "values"),
    [
        (np.s_[9, 9], 65535),
        (np.s_[9, 9], 800),
        (np.s_[9, 9], -9999),
        (np.s_[9, 9:11], [1e30, -1e30]),
        (np.s_[9, :50], np.linspace(2000, 60000, 50)),
    ],
)
def test_hot_and_dead_pixels_do_not_set_the_default_bins(where, values):
    clean = GRASS[:256, :256].astype(float)
    spoilt = clean.copy()
    spoilt[where] = values
    expected = tw.haralick(clean)
    row = tw.haralick(spoilt, labels=np.ones(clean.shape, int))[0]
    for found in (tw.haralick(spoilt), row):
        assert (found.minimum, found.maximum) == (clean.min(), clean.max())
        assert float(found.sel(feature="contrast")) == pytest.approx(
            float(expected.sel(feature="contrast")), rel=0.03
        )
    np.testing.assert_array_equal(tw.haralick_map(spoilt)[:, 20:], tw.haralick_map(clean)[:, 20:])


def test_levels_follow_ibsi_and_say_when_outliers_stretch_them():
    spoilt = GRASS[:64, :64].astype(np.uint16)
    spoilt[9, 9] = 65535
    for options in ({}, {"labels": np.ones((64, 64), int)}):
        with pytest.warns(UserWarning, match=r"outlying pixels.*value_range=\("):
            assert tw.haralick(spoilt, levels=64, **options).maximum == 65535


def test_rare_phases_and_long_tails_keep_their_range():
    rng = np.random.default_rng(0)
    for image in (rng.random((200, 200)) < 0.001, rng.exponential(size=(512, 512)), [[1, 2, 2, 1, 900]]):
        assert tw.haralick(image).maximum == np.max(image)


@settings(deadline=None, max_examples=30)
@given(st.integers(0, 10**6), st.sampled_from([(30, 40), (700, 800), (1, 3000), (3000, 1)]))
def test_the_span_is_that_of_the_sorted_values(seed, shape):
    rng = np.random.default_rng(seed)
    image, valid = rng.standard_cauchy(shape).round(seed % 3), rng.random(shape) < 0.8
    ordered = np.sort(image[valid])
    spare = min(1 + ordered.size // 500, 512)
    low, high = ordered[spare], ordered[-1 - spare]
    inner = ordered[(ordered >= low - (high - low)) & (ordered <= high + (high - low))]
    inner = inner if np.ptp(inner) < np.ptp(ordered) / 2 else ordered
    span = read_span(as_pixels(image, valid), outliers=True)
    assert span == (ordered.size, ordered[0], ordered[-1], inner[0], inner[-1])


def test_recorded_bins_can_be_given_again():
    first = tw.haralick(GRASS[:50, :50])
    again = tw.haralick(GRASS[:50, :50], levels=first.levels, value_range=(first.minimum, first.maximum))
    xr.testing.assert_identical(again, first)


@pytest.mark.parametrize("power", [1016, -1040])
def test_the_widest_and_the_narrowest_floats_do_not_overflow(power):
    image = GRASS[:30, :30] - 128.0
    np.testing.assert_array_equal(tw.haralick(image * 2.0**power), tw.haralick(image))


def test_bins_that_a_hot_column_has_collapsed_do_not_pass_in_silence():
    image = tw.datasets.texture("gravel").values[:128, :128].astype("u2")
    image[:, 40] = 60000
    for measure in (tw.haralick, tw.haralick_map):
        with pytest.warns(UserWarning, match="nearly all its pixels lie in"):
            measure(image, features="contrast")
    assert tw.haralick(image, mask=image < 60000).maximum < 256
