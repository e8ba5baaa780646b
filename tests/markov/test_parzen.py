import numba
import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

import texwidgets as tw
from texwidgets.compute import tiling
from texwidgets.compute.fastexp import fast_exp
from texwidgets.markov import neighbourhood

GRASS, BRICK = (tw.datasets.texture(name).values for name in ("grass", "brick"))


def vectors(image, order):
    """Each pixel with its neighbours, NaN where they leave the image."""
    padded = np.pad(np.asarray(image, float), 10, constant_values=np.nan)
    span = range(-10, 11)
    offsets = [(dy, dx) for dy in span for dx in span if dy * dy + dx * dx <= order]
    return np.stack([np.roll(padded, (-dy, -dx), (0, 1))[10:-10, 10:-10] for dy, dx in offsets], axis=-1)


def brute_force(samples, image, order, h):
    """P 8 in float64; without an image, the sample's own sites, each left out."""
    sample = np.concatenate([z[~np.isnan(z).any(axis=-1)] for z in (vectors(s, order) for s in samples)])
    z = sample if image is None else vectors(image, order)
    exponents = -(((z[..., None, :] - sample) / h) ** 2).sum(axis=-1) / 2
    n, d = sample.shape
    if image is None:
        np.fill_diagonal(exponents, -np.inf)
        n -= 1
    return logsumexp(exponents, axis=-1) - np.log(n) - d * np.log(h * np.sqrt(2 * np.pi))


def assert_matches(samples, image, order, bandwidth):
    field = tw.MarkovField(samples, order=order, bandwidth=bandwidth)
    for ours, scene in ((field.log_density(image).values, image), (field.sample_log_density, None)):
        np.testing.assert_allclose(ours, brute_force(samples, scene, order, field.bandwidth), 1e-12, 5e-4)


def test_neighbourhoods_are_those_of_figure_1():
    assert [len(neighbourhood(order)) for order in range(1, 10)] == [4, 8, 8, 12, 20, 20, 20, 24, 28]


def test_bandwidth_follows_p6():
    field = tw.MarkovField(GRASS[:30, :40], order=2)
    assert field.sites == 28 * 38
    assert field.bandwidth == pytest.approx(GRASS[:30, :40].std() * (4 / (28 * 38 * 19)) ** (1 / 13))
    assert tw.MarkovField(GRASS[:30, :40], bandwidth=3).rule_bandwidth == field.bandwidth


@pytest.mark.parametrize("order", [1, 2, 4, 8, 25])
@pytest.mark.parametrize("bandwidth", [None, 1e-3, 0.5, 3, 7, 1e4])
def test_log_density_matches_brute_force(order, bandwidth):
    assert_matches([GRASS[:30, :33]], GRASS[20:42, 15:40], order, bandwidth)


@pytest.mark.parametrize(
    "recode",
    [
        lambda a: a.astype(">u2") * 257,
        lambda a: a.astype(np.int32) + 2_000_000_000,
        lambda a: a * 1e-200,
        lambda a: a * 1e200,
        lambda a: (a / 255).astype(np.float32),
        lambda a: a + (a > 120) * 60000.0,
        lambda a: a > 120,
    ],
)
@pytest.mark.parametrize("share", [1, 1e-2, 1e-4])
def test_any_grey_scale_is_as_accurate(recode, share):
    sample = recode(GRASS[:30, :30])
    assert_matches([sample], recode(GRASS[20:40, 20:40]), 2, tw.MarkovField(sample).bandwidth * share)


def test_pixels_far_from_the_sample_stay_finite_and_right():
    image = GRASS[:20, :20].astype(float)
    image[5, 5], image[12, 12] = -3.4e38, 1e7
    assert_matches([BRICK[:30, :30]], image, 2, None)


@given(st.integers(0, 10**6), st.integers(1, 8), st.sampled_from([2, 5, 1000]), st.floats(-3, 1))
def test_several_masked_samples_match_brute_force(seed, order, levels, power):
    rng = np.random.default_rng(seed)
    images = [rng.integers(levels, size=rng.integers(12, 24, 2)).astype(float) for _ in range(3)]
    for image in images:
        image[:5][rng.random(image[:5].shape) < 0.1] = np.nan
    assert_matches(images[:2], images[2], order, levels * 10**power)


def test_equal_neighbourhoods_get_equal_densities_in_any_tile(monkeypatch):
    field, image = tw.MarkovField(GRASS[:40, :40]), np.tile(GRASS[50:63, 50:67], (8, 7))
    whole = field.log_density(image).values
    np.testing.assert_array_equal(whole[1:-14, 1:-18], whole[14:-1, 18:-1])
    monkeypatch.setattr(tiling, "TILE", 23)
    np.testing.assert_array_equal(field.log_density(image), whole)


def test_volumes_go_slice_by_slice_and_keep_their_coordinates():
    field = tw.MarkovField(GRASS[:20, :40].reshape(2, 20, 20))
    assert field.sites == 2 * 18 * 18
    volume = xr.DataArray(
        GRASS[:60, :30].reshape(3, 20, 30), coords={"t": [1, 2, 4]}, dims=("t", "row", "col")
    )
    result = field.log_density(volume)
    np.testing.assert_array_equal(result.sel(t=4), field.log_density(volume.values[2]))


def test_every_kind_of_mask_agrees_and_hidden_pixels_change_nothing():
    image, use = GRASS[:30, :30], np.random.default_rng(0).random((30, 30)) > 0.03
    expected = tw.MarkovField(image, mask=use).log_density(image, mask=use)
    for other in (np.where(use, image, np.nan), np.ma.array(np.where(use, image, 7), mask=~use)):
        xr.testing.assert_identical(tw.MarkovField(other).log_density(other), expected)


def test_dask_is_lazy_and_equal():
    pytest.importorskip("dask")
    field, image = tw.MarkovField(GRASS[:30, :30], order=8), xr.DataArray(GRASS[:50, :70], dims=("y", "x"))
    for method in (field.log_density, field.window_log_probability):
        lazy = method(image.chunk(17))
        assert lazy.chunks
        xr.testing.assert_identical(lazy.compute(), method(image))


def test_window_product_is_the_sum_of_logs_scaled_where_clipped():
    field = tw.MarkovField(GRASS[:30, :30])
    logs = field.log_density(GRASS[40:70, 40:70]).values
    product = field.window_log_probability(GRASS[40:70, 40:70], window=9).values
    assert product[15, 10] == pytest.approx(logs[12:19, 7:14].sum())
    assert product[0, 0] == pytest.approx(49 * logs[1:4, 1:4].mean())


def test_a_field_does_not_follow_later_changes_to_its_sample():
    sample = GRASS[:20, :20].astype(float)
    field, expected = tw.MarkovField(sample), tw.MarkovField(sample).log_density(BRICK[:9, :9])
    sample[:] = 0
    xr.testing.assert_identical(field.log_density(BRICK[:9, :9]), expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tw.MarkovField(np.ones((9, 9))), "constant"),
        (lambda: tw.MarkovField(np.ones((0, 9))), "empty"),
        (lambda: tw.MarkovField(np.full((9, 9), np.nan)), "no valid pixel"),
        (lambda: tw.MarkovField(GRASS[:4, :40], order=8), "too small.*5 x 6"),
        (lambda: tw.MarkovField(np.tile(GRASS, (3, 3))), "limit.*1024 x 1024"),
        (lambda: tw.MarkovField(GRASS, order=0), "order=0"),
        (lambda: tw.MarkovField(GRASS, order=2.5), "order=2.5"),
        (lambda: tw.MarkovField(GRASS, bandwidth=0), "bandwidth=0"),
        (lambda: tw.MarkovField(GRASS, bandwidth=1e-200), "bandwidth=1e-200"),
        (lambda: tw.MarkovField([np.eye(9)] * 2, mask=[np.eye(9)] * 3), "3 masks for 2 images"),
        (lambda: tw.MarkovField(GRASS[:9, :9]).log_density(GRASS[:2]), "too small.*3 x 3"),
        (lambda: tw.MarkovField(GRASS[:9, :9]).log_density(GRASS[:9, :9], mask=np.eye(9)), "too small"),
        (lambda: tw.MarkovField(GRASS[:9, :9]).window_log_probability(GRASS, window=3), "at least 5"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_fast_exp_is_accurate_even_under_fast_math():
    @numba.njit(fastmath=True)
    def apply(x):
        result = np.empty_like(x)
        for i in range(len(x)):
            result[i] = fast_exp(x[i])
        return result

    x = np.linspace(-80, 80, 10001, dtype=np.float32)
    np.testing.assert_allclose(apply(x), np.exp(x.astype(float)), rtol=1e-5)
    assert 0 < apply(np.float32([-1e30]))[0] < 1e-37
