import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage, special, stats

from texwidgets.images.intake import as_pixels
from texwidgets.images.pixels import Pixels
from texwidgets.markov import neighbourhood
from texwidgets.recognition.detector.interpolation import at_pixels
from texwidgets.recognition.detector.law import Law
from texwidgets.recognition.metric import Metric, whitener
from texwidgets.recognition.signature import sites
from texwidgets.recognition.signature.landmarks import read_offsets
from texwidgets.recognition.signature.scales import PHASES, SCALES, box_taps
from texwidgets.recognition.signature.signature import KERNEL_WIDTH, Signature


def naive_sums(plane, signature, index, cell):
    """One cell's rows, a site at a time, in float64."""
    scale, marks, rows = SCALES[index], signature.landmarks[index], []
    padded = np.pad(plane, 20, constant_values=np.nan)
    for site in scale.sites[:, PHASES[cell]]:
        z = padded[tuple((20 + 4 * np.array(cell) + site + scale.step * read_offsets(signature.order)).T)]
        if np.isnan(z).any():
            continue
        patch = z[: len(neighbourhood(signature.order)) + 1]
        patch = patch - patch.mean()
        contrast = np.sqrt((patch**2).sum() + len(patch) * 0.02**2)
        shares = special.softmax(-((patch / contrast - marks) ** 2).sum(axis=1) / (2 * KERNEL_WIDTH**2))
        place = (z[0] / np.sqrt(4 + z[0] ** 2) + 1) * (scale.bins - 1) / 2
        bins = (1 - abs(place - np.arange(scale.bins))).clip(0)
        ahead, behind = z[[1, 2, 5, 6]], z[[3, 4, 7, 8]]
        step, bend = ahead - z[0], ahead + behind - 2 * z[0]
        signs = [bend / (abs(bend) + 0.02), step / (abs(step) + 0.02)]
        pairs = [abs(step), abs(step) ** 0.5, step**2, abs(bend), *signs, abs(step) * (ahead + z[0])]
        rows.append(np.concatenate([shares, shares * contrast, bins, *pairs, z[0] ** np.array([1, 2, 3, 0])]))
    return np.sum(rows, axis=0)


def naive_smooth(plane, step):
    weights = np.zeros((2 * step + 1,) * 2)
    weights[::step, ::step] = np.outer([1, 2, 1], [1, 2, 1])
    known = ~np.isnan(plane)
    total, count = (
        ndimage.correlate(a, weights, mode="constant") for a in (np.nan_to_num(plane), known * 1.0)
    )
    return np.where(known, total / np.maximum(count, 1), np.nan)


@pytest.mark.parametrize("order", [1, 2, 8])
def test_cell_sums_match_a_naive_count(grass, order):
    image = grass[:45, :38].astype(float)
    image[17, 18] = image[22, 13] = np.nan
    signature = Signature.fit([as_pixels(image)], order=order, bandwidth=None, detailed=True)
    planes = signature.planes(as_pixels(image))
    cells, plane = signature.cells(planes), planes[0].astype(float)
    for index, scale in enumerate(SCALES):
        plane = naive_smooth(plane, scale.step // 2) if index else plane
        for cell in [(4, 4), (5, 3), (2, 6)]:
            found = cells.sums[index][:, np.ravel_multi_index(cell, cells.shape)]
            np.testing.assert_allclose(found, naive_sums(plane, signature, index, cell), rtol=2e-3, atol=2e-3)


@given(st.integers(1, 12), st.integers(1, 12), st.integers(4, 60))
def test_box_sums_match_scipy(height, width, side):
    grid, taps = np.random.default_rng(side).random((2, height, width), np.float32), box_taps(side)
    expected = ndimage.correlate(grid, np.outer(taps, taps)[None], mode="constant")
    found = sites.box_sums(grid.reshape(2, -1), height, width, taps)
    np.testing.assert_allclose(found.reshape(grid.shape), expected, rtol=1e-5)
    assert taps.sum() == pytest.approx(side / 4)


def test_the_metric_is_mahalanobis():
    rng = np.random.default_rng(0)
    covariance, mean, points = (
        np.cov(rng.normal(size=(11, 40))),
        rng.normal(size=11),
        rng.normal(size=(11, 700)),
    )
    expected = np.einsum(
        "ij,ij->j", points - mean[:, None], np.linalg.solve(covariance, points - mean[:, None])
    )
    np.testing.assert_allclose(
        Metric(mean, whitener(covariance.copy())).squared_distances([points[:4], points[4:]]), expected, 1e-4
    )


def test_the_tail_is_students():
    t = np.array([-40, -1.3, 0, 1.7, 4.1, 30.2, np.nan])
    np.testing.assert_allclose(Law(0, 1, freedom=7).tail(t), stats.t.sf(t, 7), rtol=2e-3)


def test_interpolation_reproduces_a_ramp_of_cell_centres():
    centres = np.arange(6) * 4 + 1.5
    found = at_pixels(centres[:, None] + 10 * centres, (1, 2), np.s_[1:20, 0:19])
    np.testing.assert_allclose(found, np.arange(2, 21)[:, None] + 10 * np.arange(2, 21), rtol=1e-6)


def named(pixels, **options):
    signature = Signature.fit([pixels], order=2, bandwidth=None, **options)
    return dict(zip(signature.names, signature.mean(signature.planes(pixels))[0], strict=True))


@pytest.mark.parametrize("detailed", [False, True])
@pytest.mark.parametrize("bands", [1, 2, 3, 7])
def test_every_feature_has_a_name_of_its_own(bands, detailed):
    values = np.random.default_rng(0).random((30, 30, bands))
    pixels = Pixels(values, banded=True) if bands > 1 else Pixels(values[..., 0])
    signature = Signature.fit([pixels], order=2, bandwidth=None, detailed=detailed)
    assert len(named(pixels, detailed=detailed)) == len(signature.names) == len(signature.slack())


def test_features_are_what_their_names_say():
    stripes = np.tile(np.random.default_rng(0).exponential(size=400), (40, 1))
    features = named(Pixels(stripes))
    assert features["scale1_step_down"] == pytest.approx(np.log(0.01))
    steps = np.abs(np.diff(stripes)).mean() / stripes.std()
    assert features["scale1_step_right"] == pytest.approx(np.log(steps), abs=0.06)
    assert features["scale1_skewness"] == pytest.approx(stats.skew(stripes[0, 1:-1]), rel=0.02)


def test_each_band_is_measured_in_its_own_units():
    noise = np.random.default_rng(0).normal(size=(200, 200))
    values = np.dstack([noise, -noise, np.tile(noise[0], (200, 1)), noise.T])
    features = named(Pixels(values, banded=True))
    assert features["band_correlation_with_next_0"] == pytest.approx(-1, abs=1e-3)
    assert features["band_step_2_down"] == pytest.approx(np.log(0.01))
    assert features["band_step_3_down_left"] == pytest.approx(np.log(2 / np.sqrt(np.pi)), abs=0.04)
    assert named(Pixels(values * [1, 1e4, 1e-3, 5] + 7, banded=True)) == pytest.approx(features, abs=1e-3)
