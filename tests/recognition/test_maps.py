import numpy as np
import pytest
import xarray as xr
from scipy import stats
from sklearn.metrics import roc_auc_score

import texwidgets as tw
from texwidgets.compute import tiling
from texwidgets.images.intake import as_pixels
from texwidgets.images.regions import Samples
from texwidgets.recognition.detector import survey
from texwidgets.recognition.rank_test_map import RankTestMap

both_methods = pytest.mark.parametrize("method", ["calibrated", "paget"])


def assert_same(a, b, tolerance=2e-3):
    np.testing.assert_allclose(a["score"], b["score"], atol=tolerance, rtol=1e-4)
    np.testing.assert_allclose(a["probability"], b["probability"], atol=tolerance)


def test_finds_each_texture_of_a_mosaic():
    image, truth, samples = tw.datasets.mosaic()
    for index, sample in enumerate(samples.values()):
        result = tw.probability_map(image, sample)
        assert roc_auc_score((truth.values != index).ravel(), result["score"].values.ravel()) > 0.96
        assert result["probability"].dtype == result["score"].dtype == np.float32


@pytest.mark.parametrize(
    ("window", "order", "side"), [(25, 2, 96), (25, 8, 96), (11, 2, 64), (25, 1, 56), (45, 2, 128)]
)
def test_the_level_holds_inside_at_borders_and_at_mask_edges(field, window, order, side):
    mask = np.ones((260, 260), bool)
    mask[100:160, :200] = False
    rates = []
    for seed in range(6):
        sample, image = (field((n, n), seed % 3, seed + n) for n in (side, 260))
        p = tw.probability_map(image, sample, window=window, order=order, mask=mask)["probability"].values
        assert np.array_equal(np.isfinite(p), mask)
        rates.append([np.mean(part < 0.05) for part in (p[mask], p[[0, -1]], p[[99, 160], :200])])
    overall, border, edge = np.mean(rates, axis=0)
    assert max(overall, border, edge) < 0.05


@pytest.mark.parametrize("missing", [0.03, 0.15])
def test_the_level_holds_with_scattered_invalid_pixels(field, missing):
    mask = np.random.default_rng(0).random((200, 200)) > missing
    maps = [
        tw.probability_map(field((200, 200), s % 3, s), field((96, 96), s % 3, 50 + s), mask=mask)
        for s in range(9)
    ]
    assert np.mean([m["probability"].values[mask] < 0.05 for m in maps]) < 0.07


def test_a_smoother_field_of_the_same_variance_is_rejected(field):
    other = field((150, 150), 1.5, 1)
    sample = field((96, 96), 1.0)
    p = tw.probability_map(other * sample.std() / other.std(), sample)["probability"]
    assert (p < 0.05).mean() > 0.9


@pytest.mark.parametrize("period", [2, 4, 7, 8, 16, 20])
def test_an_exactly_periodic_texture_is_found_in_any_phase(period):
    y, x = np.indices((200, 200))
    board = ((y % period < period / 2) ^ (x % period < period / 2)).astype(np.uint8) * 200
    for shift in (1, 2, 3):
        assert (
            tw.probability_map(board[shift:, 2 * shift :], board[:96, :96])["probability"] < 0.05
        ).mean() < 0.07


def test_the_score_keeps_rising_where_the_probability_has_vanished(field):
    sample = field((96, 96))
    results = [tw.probability_map(field((64, 64), seed=1) * gain, sample) for gain in (3, 6, 11)]
    assert all(result["probability"].max() < 1e-3 for result in results)
    assert np.all(np.diff([result["score"].mean() for result in results]) > 1)


@both_methods
def test_order_and_bandwidth_act(scene, grass, method):
    plain = tw.probability_map(scene, grass, method=method)
    assert plain.attrs["bandwidth"] == pytest.approx(tw.MarkovField(grass).bandwidth)
    assert_same(plain, tw.probability_map(scene, grass, method=method, bandwidth=plain.attrs["bandwidth"]))
    for option in ({"order": 5}, {"bandwidth": 2 * plain.attrs["bandwidth"]}):
        changed = tw.probability_map(scene, grass, method=method, **option)
        assert abs(changed["score"] - plain["score"]).mean() > 0.1
        assert option.items() <= changed.attrs.items()


@pytest.mark.parametrize(
    "convert",
    [lambda a: a.astype(">u2") * 257, lambda a: a * 1e-30, lambda a: a + 1e9, lambda a: np.dstack([a] * 3)],
    ids=["uint16", "tiny", "offset", "grey as RGB"],
)
def test_units_and_storage_do_not_matter(scene, grass, convert):
    assert_same(tw.probability_map(convert(scene), convert(grass)), tw.probability_map(scene, grass), 0.02)


@both_methods
def test_every_form_of_invalid_pixel_gives_the_same_map(scene, grass, method):
    bad = np.zeros(scene.shape, bool)
    bad[40:70, 80:130] = bad[5, 5] = True
    spoiled = np.where(bad, 255 - scene, scene)
    expected = tw.probability_map(scene, grass, mask=~bad, method=method)
    assert np.array_equal(expected["score"].isnull(), bad)
    for image in (
        np.where(bad, np.nan, scene),
        np.ma.array(spoiled, mask=bad),
        xr.DataArray(np.where(bad, -9999, scene.astype(int)), dims=("y", "x"), attrs={"nodata": -9999}),
        np.dstack([spoiled] * 3 + [np.where(bad, 0, 255).astype(np.uint8)]),
    ):
        assert_same(tw.probability_map(image, grass, method=method), expected, 1e-4)


@both_methods
def test_a_region_is_its_own_texture(scene, method):
    box, mask = np.s_[20:110, 5:95], np.zeros(scene.shape, np.uint8)
    mask[box] = 255
    result = tw.probability_map(scene, region=box, method=method)
    assert_same(result, tw.probability_map(scene, region=mask, method=method), 0)
    assert result["score"][30:100, 15:85].median() < result["score"][:, 120:].median() / 3


def test_the_paget_score_is_kruskal_wallis_on_its_evidence(scene, grass):
    stages = RankTestMap(as_pixels(scene), Samples([], [as_pixels(grass[:40, :40])]), order=2, bandwidth=None)
    evidence, result = stages.evidence(70, 60, 25), stages.map(25, 0.01)
    assert evidence["observed"].size == 23 * 23
    test = stats.kruskal(evidence["observed"].values, evidence["reference"].values)
    assert float(result["score"][70, 60]) == pytest.approx(test.statistic)
    assert float(result["probability"][70, 60]) == pytest.approx(test.pvalue)


def test_colour_tells_apart_what_luminance_cannot(photos):
    def tint(grey, amount):
        return grey[..., None] + amount * np.array([0.7154, -0.2125, 0])

    image = np.hstack([tint(photos["gravel"][:100, :100], 60), tint(photos["gravel"][:100, 100:200], -60)])
    sample = tint(photos["gravel"][200:296, :96], 60)
    rejected = tw.probability_map(image, sample)["probability"] < 0.01
    assert rejected[:, :85].mean() < 0.1 and rejected[:, 115:].all()
    assert (tw.probability_map(photos["gravel"][:100, :200], sample)["probability"] < 0.01).mean() < 0.1


@both_methods
def test_coordinates_and_crs_are_kept(scene, grass, method, tmp_path):
    coords = {"lat": 50 - np.arange(150) / 100, "lon": np.arange(203) / 100, "spatial_ref": 0}
    image = xr.DataArray(scene, coords, ("lat", "lon"), attrs={"crs": "EPSG:4326"})
    result = tw.probability_map(image, grass, method=method)
    xr.testing.assert_equal(result.coords.to_dataset(), image.coords.to_dataset())
    assert result["probability"].attrs["crs"] == "EPSG:4326"
    result.to_netcdf(tmp_path / "map.nc")
    xr.testing.assert_equal(xr.load_dataset(tmp_path / "map.nc"), result)


def test_a_stack_of_unknown_spacing_goes_slice_by_slice(scene, grass):
    volume = np.stack([scene, scene[::-1]])
    together, alone = (tw.probability_map(image, grass)["probability"] for image in (volume, volume[1]))
    np.testing.assert_allclose(together[1], alone, atol=1e-4)


@pytest.mark.parametrize("window", [5, 9, 25])
def test_tiles_do_not_show(photos, grass, monkeypatch, window):
    image = np.hstack([photos["grass"][:401, :203], photos["brick"][:401, :200]]).astype(float)
    image[150:260, 100:230] = np.nan
    monkeypatch.setattr(survey, "AREA", 2**16)  # so that it is surveyed by patches, as a large image is
    tiled = tw.probability_map(xr.DataArray(image, dims=("y", "x")).chunk(131), grass, window=window)
    monkeypatch.setenv("TEXWIDGETS_THREADS", "1")
    assert max(image.shape) <= tiling.TILE
    whole = tw.probability_map(image, grass, window=window)
    assert_same(tiled.compute(), whole)
    np.testing.assert_array_equal(tiled["match"], whole["match"])


@both_methods
@pytest.mark.parametrize(
    ("image_scale", "sample_scale"),
    [(1 / 255, np.uint8(1)), (np.uint8(1), 1 / 255), (np.uint16(257), np.uint8(1)), (1.0, 1 / 255)],
)
def test_different_grey_scales_are_refused(scene, grass, method, image_scale, sample_scale):
    with pytest.raises(ValueError, match=r"different grey scales: rescale"):
        tw.probability_map(scene * image_scale, grass * sample_scale, method=method)


def test_a_dark_texture_in_a_bright_image_is_no_other_scale(scene, grass):
    image = scene * np.where(np.arange(203) < 101, 1.0, 100.0)
    rejected = tw.probability_map(image, grass * 1.0)["probability"] < 0.01
    assert rejected[:, :80].mean() < 0.2 and rejected[:, 115:].all()


def test_the_size_that_the_error_asks_for_is_enough(scene, grass):
    with pytest.raises(ValueError, match=r"sample \(40 x 40.*window=25: give at least 50 x 50"):
        tw.probability_map(scene, grass[:40, :40])
    assert tw.probability_map(scene, grass[:50, :50])["probability"].notnull().all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"window": 24}, "window=24"),
        ({"window": 1001}, "window=1001"),
        ({"order": 0}, "order=0"),
        ({"alpha": 2}, "alpha=2"),
        ({"bandwidth": -1}, "bandwidth=-1"),
        ({"method": "best"}, "method='best'"),
        ({"sample": None}, "Neither"),
        ({"region": np.s_[:60, :60]}, "Both"),
        ({"sample": None, "region": np.s_[500:600, :60]}, "region=.*empty"),
        ({"sample": None, "region": np.s_[::2, :60]}, "without a step"),
        ({"sample": None, "region": (0, 0, 60, 60)}, "give slices"),
        ({"sample": np.full((96, 96), 7)}, "sample is constant"),
        ({"sample": np.arange(4000).reshape(4, -1) % 200}, "too thin"),
        ({"image": np.arange(25, dtype=np.uint8).reshape(5, 5)}, "too small"),
        ({"mask": np.zeros((150, 203))}, "no valid pixel"),
    ],
)
def test_bad_input_is_named(scene, grass, options, message):
    with pytest.raises(ValueError, match=message):
        tw.probability_map(**{"image": scene, "sample": grass} | options)


def test_calibrated_evidence_is_the_t_behind_the_probability(scene, grass):
    detector = tw.TextureDetector(grass)
    for p in detector.map(scene)["probability"].values[70, [40, 170]]:
        assert stats.t.sf(detector.evidence(p)["observed"].item(), 20) == pytest.approx(p, rel=1e-3)
    assert abs(detector.evidence(np.nan)["reference"].mean()) < 0.2


def test_a_hot_pixel_in_the_sample_is_no_other_scale(photos, grass):
    sample = grass.astype(np.uint16)
    sample[40, 40] = 65535
    image = np.hstack([photos["grass"][:100, :100], photos["brick"][:100, :100]]).astype(np.uint16)
    rejected = tw.probability_map(image, sample)["probability"] < 0.05
    assert rejected[:, :85].mean() < 0.1 < 0.9 < rejected[:, 115:].mean()


def test_a_scrap_beside_a_sample_hardly_matters(scene, grass):
    alone, with_scrap = (tw.probability_map(scene, s)["probability"] for s in (grass, [grass, scene[:5, :5]]))
    assert abs(alone - with_scrap).mean() < 0.01
