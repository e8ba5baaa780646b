import numpy as np
import pytest
import xarray as xr
from scipy import stats

import texwidgets as tw
from texwidgets.compute import tiling
from texwidgets.images.intake import as_pixels
from texwidgets.markov import rank_test, site_densities, window_densities

GRASS = tw.datasets.texture("grass").values


def paget_map(field, pixels, *, window, region=None):
    return rank_test(field, site_densities(field, pixels, region=region), window=window)


@pytest.mark.parametrize("step", [1, 64, 128], ids=["no ties", "some ties", "binary"])
@pytest.mark.parametrize(("order", "window", "radius"), [(2, 9, 3), (8, 13, 4), (1, 61, 29)])
def test_k_and_p_match_scipy_at_borders_masks_and_ties(step, order, window, radius):
    image = (GRASS[100:124, 100:130] // step).astype(float)
    image[8:11, 12:20] = np.nan
    field = tw.MarkovField(GRASS[:20, :20] // step, order=order)
    probability, score = paget_map(field, as_pixels(image), window=window)
    logs = field.log_density(image).values
    np.testing.assert_array_equal(np.isnan(score), np.isnan(image))
    for y, x in np.argwhere(~np.isnan(image))[::11]:
        around = logs[max(y - radius, 0) : y + radius + 1, max(x - radius, 0) : x + radius + 1]
        expected = stats.kruskal(around[~np.isnan(around)], field.sample_log_density)
        assert score[y, x] == pytest.approx(expected.statistic, rel=1e-8, abs=1e-8)
        assert probability[y, x] == pytest.approx(expected.pvalue, rel=1e-6)


def test_a_region_is_scored_as_the_sample_is():
    image, region = GRASS[:50, :60] // 64, np.zeros((50, 60), bool)
    region[10:40, 20:50] = True
    field = tw.MarkovField(image[10:40, 20:50])
    densities = site_densities(field, as_pixels(image), region=region)
    np.testing.assert_array_equal(densities.values[11:39, 21:49].ravel(), field.sample_log_density)
    np.testing.assert_array_equal(densities.values[:11], field.log_density(image)[:11])
    behind = window_densities(field, densities, 25, 35, window=25)
    assert behind.size == 23 * 23
    expected = stats.kruskal(behind, field.sample_log_density).statistic  # with ties across the two groups
    assert rank_test(field, densities, window=25)[1][25, 35] == pytest.approx(expected)


def test_a_region_of_a_volume_is_left_out_in_its_own_slice_only():
    volume, region = np.stack([GRASS[:20, :20]] * 2), np.zeros((2, 20, 20), bool)
    region[1] = True
    field = tw.MarkovField(volume, mask=region)
    densities = site_densities(field, as_pixels(volume), region=region).values
    np.testing.assert_array_equal(densities[1, 1:-1, 1:-1].ravel(), field.sample_log_density)
    np.testing.assert_array_equal(densities[0], field.log_density(volume[0]))


def test_all_densities_equal_is_no_evidence():
    board, region = np.indices((12, 12)).sum(axis=0) % 2, np.ones((12, 12), bool)
    field = tw.MarkovField(board, bandwidth=0.01)
    probability, score = paget_map(field, as_pixels(board), window=7, region=region)
    assert (score == 0).all() and (probability == 1).all()


def test_a_window_with_too_few_sites_has_no_value():
    use = np.zeros((40, 40), bool)
    use[:20], use[35:38, 5:9] = True, True
    score = paget_map(tw.MarkovField(GRASS[:20, :20]), as_pixels(GRASS[:40, :40], use), window=11)[1]
    assert np.isfinite(score[:20]).all() and np.isnan(score[20:]).all()


def test_tiles_and_chunks_change_nothing(monkeypatch):
    pytest.importorskip("dask")
    image = xr.DataArray(GRASS[:90, :110] // 32, dims=("y", "x")).astype(float)
    image[40:, 50:] = np.nan
    region = np.zeros(image.shape, bool)
    region[10:50, 10:45] = True
    field = tw.MarkovField(image, mask=region)
    whole = paget_map(field, as_pixels(image), window=11, region=region)
    lazy = paget_map(field, as_pixels(image.chunk(27), lazy=True), window=11, region=region)
    assert all(hasattr(part, "dask") for part in lazy)
    np.testing.assert_array_equal([part.compute() for part in lazy], whole)
    monkeypatch.setattr(tiling, "TILE", 20)
    np.testing.assert_array_equal(paget_map(field, as_pixels(image), window=11, region=region), whole)
