import itertools
import math

import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

from texwidgets.measures import autocorrelation, correlation
from texwidgets.twopoint import correlation_length, two_point_correlation


def spaced(image, *steps):
    dims = ("z", "y", "x")[-image.ndim :]
    axes = zip(dims, image.shape, steps, strict=True)
    return xr.DataArray(image, {d: (d, np.arange(n) * step, {"units": "um"}) for d, n, step in axes}, dims)


def count_every_pair(inside, valid, steps, longest):
    """Return {length: [pairs in the phase, pairs]} over all ordered pairs of valid pixels."""
    places, marks = np.argwhere(valid) * steps, inside[valid]
    lengths = np.linalg.norm(places[:, None] - places, axis=-1).round(7)
    both = marks[:, None] & marks
    kept = np.unique(lengths[lengths <= longest * min(steps) + 1e-6])
    return {r: [both[lengths == r].sum(), (lengths == r).sum()] for r in kept}


@settings(max_examples=40, deadline=None)
@given(
    st.integers(0, 10**6),
    st.sampled_from([(9, 14), (1, 30), (17, 2), (5, 6, 7)]),
    st.integers(2, 40),
    st.sampled_from([(0.3, 0.3, 0.3), (2.5, 1.0, 0.5)]),
    st.booleans(),
)
def test_counts_are_those_of_every_pair(seed, shape, longest, steps, masked):
    rng = np.random.default_rng(seed)
    inside, valid = rng.random(shape) < 0.5, rng.random(shape) < (0.8 if masked else 2)
    steps = steps[-len(shape) :] if min(shape) > 1 else (1, 1)
    s2 = two_point_correlation(spaced(inside, *steps), offsets=longest, mask=valid)
    expected = count_every_pair(inside, valid, steps, longest)
    np.testing.assert_allclose(s2.r, list(expected), atol=1e-6)
    assert np.column_stack([s2.in_phase, s2.pairs]).tolist() == list(expected.values())
    np.testing.assert_array_equal(s2, s2.in_phase / s2.pairs)


@pytest.mark.parametrize("masked", [False, True])
def test_tiles_and_chunks_give_the_same_counts(monkeypatch, masked):
    pytest.importorskip("dask")
    rng = np.random.default_rng(0)
    image = xr.DataArray(rng.random((900, 700)) < 0.4, dims=("y", "x"))
    options = {"offsets": 70, "mask": rng.random(image.shape) < 0.9 if masked else None}
    whole = two_point_correlation(image, **options)
    xr.testing.assert_identical(two_point_correlation(image.chunk(400), **options), whole)
    monkeypatch.setattr(correlation, "WHOLE", 0)
    xr.testing.assert_identical(two_point_correlation(image, **options), whole)


@pytest.mark.parametrize("reach", [3, 12])
def test_listed_offsets_equal_a_range_whether_few_or_many(reach):
    rng = np.random.default_rng(0)
    image, valid = rng.random((30, 40)) < 0.4, rng.random((30, 40)) < 0.9
    disc = [o for o in itertools.product(range(-reach, reach + 1), repeat=2) if 0 < math.hypot(*o) <= reach]
    for mask, width in itertools.product((None, valid), (None, 2)):
        listed, ranged = (
            two_point_correlation(image, offsets=o, mask=mask, bin_width=width) for o in (disc, reach)
        )
        xr.testing.assert_allclose(listed, ranged)


def test_stripes_give_a_triangle_wave_far_past_half_the_image():
    stripes = np.tile(np.arange(400) // 50 % 2, (5, 1))
    s2 = two_point_correlation(stripes, offsets=[(dx, 0) for dx in range(1, 351)])
    assert s2.sel(r=[50, 100, 250, 300]).values.tolist() == [0, 0.5, 0, 0.5]


def test_listed_offsets_follow_the_coordinates():
    image = spaced(np.eye(9, dtype=bool), 1.0, 1.0)
    for same in (image, image[::-1]):
        assert two_point_correlation(same, offsets=[(1, 1)]).in_phase.values.tolist() == [9, 8]


def test_a_cut_gaussian_field_has_the_arcsine_law_and_its_length():
    sigma, step = 6, 0.25
    noise = np.random.default_rng(0).normal(size=(1024, 1024))
    image = spaced(gaussian_filter(noise, sigma, mode="wrap") > 0, step, step)
    s2 = two_point_correlation(image, offsets=512, bin_width=step)
    law = 0.25 + np.arcsin(np.exp(-((s2.r / step / (2 * sigma)) ** 2))) / (2 * np.pi)
    np.testing.assert_allclose(s2 - s2[0] ** 2, law - 0.25, atol=0.008)
    length = correlation_length(image)
    exact = 2 * sigma * step * math.sqrt(-math.log(math.sin(math.pi / 2 / math.e)))
    assert float(length) == pytest.approx(exact, rel=0.03) and length.units == "um"
    assert float(correlation_length(s2)) == pytest.approx(float(length), rel=1e-3)


def test_a_length_beyond_the_first_look_is_found():
    """Along a telegraph signal that flips with probability q, the correlation is (1 - 2 q) ** r."""
    signal = np.cumsum(np.random.default_rng(0).random((1, 10**6)) < 0.005, axis=1) % 2
    assert float(correlation_length(signal)) == pytest.approx(-1 / math.log(0.99), rel=0.05)


def test_bad_input_is_explained():
    halves = np.arange(200)[None].repeat(9, axis=0) > 99
    with pytest.raises(ValueError, match=r"still above 0.368 at r = 3 pixels.*longer range"):
        correlation_length(two_point_correlation(halves, offsets=3))
    with pytest.raises(ValueError, match="no S2 curve"):
        correlation_length(two_point_correlation(halves)[1:])
    with pytest.raises(ValueError, match="offsets=0"):
        two_point_correlation(halves, offsets=0)
    with pytest.raises(ValueError, match="too small"):
        two_point_correlation(halves, offsets=[(0, 9)])


def test_a_range_past_the_memory_limit_is_refused(monkeypatch):
    monkeypatch.setattr(correlation, "MAX_TRANSFORM", 1000)
    with pytest.raises(ValueError, match="the limit is 1,000"):
        two_point_correlation(np.eye(30), offsets=20)


def test_s2_of_overlapping_discs_follows_the_boolean_model():
    from scipy.ndimage import distance_transform_edt

    radius, rate = 6.3, 0.004
    pores = distance_transform_edt(np.random.default_rng(0).random((900, 900)) > rate) > radius
    s2 = two_point_correlation(spaced(pores, 2.0, 2.0), offsets=14)
    t = np.minimum(s2.r.values / 2 / (2 * radius), 1)
    union = 2 - 2 / np.pi * (np.arccos(t) - t * np.sqrt(1 - t * t))  # of two discs, in units of one
    np.testing.assert_allclose(s2, pores.mean() ** union, atol=0.01)
    assert s2.r.max() == 28


def test_s2_of_a_named_phase_in_a_masked_lazy_volume():
    rng = np.random.default_rng(0)
    labels, valid = rng.integers(0, 3, (8, 9, 10)), rng.random((8, 9, 10)) > 0.2
    s2 = two_point_correlation(xr.DataArray(labels).chunk(5), offsets=[(0, 0, 1)], phase=1, mask=valid)
    both = ((labels[1:] == 1) & (labels[:-1] == 1))[valid[1:] & valid[:-1]]
    np.testing.assert_allclose(s2, [np.mean(labels[valid] == 1), both.mean()])
    with pytest.raises(ValueError, match="more than two values"):
        two_point_correlation(labels, offsets=1)
    with pytest.raises(ValueError, match="phase=7"):
        two_point_correlation(labels, offsets=1, phase=7)


@pytest.mark.parametrize(
    ("shape", "reach"), [((9, 64), (8, 63)), ((5, 131), (2, 70)), ((4, 6, 23), (3, 2, 9)), ((1, 7), (0, 6))]
)
def test_bits_and_transforms_count_alike(monkeypatch, shape, reach):
    marked = np.random.default_rng(0).random(shape) < 0.6
    for core in (tuple(slice(0, n) for n in shape), tuple(slice(n // 3, n) for n in shape)):
        found = []
        for limit in (0, math.inf):
            monkeypatch.setattr(autocorrelation, "FEW_OFFSETS", limit)
            found.append(autocorrelation.count_within(marked, core, reach))
        np.testing.assert_array_equal(*found)
