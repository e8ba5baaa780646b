import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

import texwidgets as tw
from texwidgets.measures import haralick_maps
from texwidgets.measures.matrices import AGGREGATES

GRAVEL = tw.datasets.texture("gravel").values[:90, :110]


def of_window(image, valid, place, bands, **options):
    """Return `haralick` of one window under the map's bins, or NaN."""
    halves = np.broadcast_to(bands.window, image.ndim) // 2
    box = tuple(slice(max(at - half, 0), at + half + 1) for at, half in zip(place, halves, strict=True))
    crop = xr.DataArray(np.where(valid, image, np.nan)[box], dims=("z", "y", "x")[-image.ndim :])
    bins = {"levels": bands.levels, "value_range": (bands.minimum, bands.maximum)}
    return tw.haralick([crop], **bins, **options)[0].values if valid[place] else np.nan


@settings(max_examples=80, deadline=None)
@given(
    st.integers(0, 10**6),
    st.sampled_from([((13, 17), 3), ((9, 20), (5, 9)), ((4, 5), 15), ((6, 7, 8), 5), ((5, 9, 8), (1, 3, 5))]),
    st.sampled_from(AGGREGATES),
    st.sampled_from([2, 5, 64, 300]),
    st.integers(1, 2),
    st.sampled_from([0.3, 0.8, 1]),
)
def test_each_pixel_is_haralick_of_its_window(seed, layout, aggregate, levels, distance, share):
    rng = np.random.default_rng(seed)
    shape, window = layout
    image, valid = rng.integers(0, 3 + seed % 200, shape), rng.random(shape) < share
    image.flat[:2], valid.flat[:2] = (0, 3 + seed % 200), True
    options = {"aggregate": aggregate, "distance": distance}
    options["per_direction"] = aggregate.endswith("avg") and seed % 3 == 0
    bands = tw.haralick_map(image, window, "all", mask=valid, levels=levels, **options)
    for place in [(0,) * len(shape), *map(tuple, rng.integers(0, shape, (5, len(shape))))]:
        expected = of_window(image, valid, place, bands, **options)
        np.testing.assert_allclose(bands.values[..., *place], expected, rtol=1e-6, atol=1e-6)


def test_the_largest_windows_keep_their_digits():
    rng = np.random.default_rng(0)
    quiet = 1020 + rng.integers(0, 4, (260, 260))  # where raw powers would cancel
    loud = 1023 * (np.arange(260) // 130 + np.zeros((260, 1), int))  # where they would overflow
    exact = ["sum_var", "clust_shade", "clust_prom", "contrast", "inv_var"]
    for image in (quiet, loud):
        bands = tw.haralick_map(image, 255, exact, levels=1024, value_range=(0, 1024), aggregate="2D_comb")
        expected = of_window(image, image >= 0, (129, 128), bands, features=exact, aggregate="2D_comb")
        np.testing.assert_allclose(bands.values[:, 129, 128], expected, rtol=1e-6, atol=1e-9)


def test_defaults_are_the_eight_of_remote_sensing_on_the_images_coordinates():
    image = xr.DataArray(
        GRAVEL, {"y": -10.0 * np.arange(90), "x": 10.0 * np.arange(110)}, attrs={"crs": "EPSG:32633"}
    )
    bands = tw.haralick_map(image)
    assert dict(bands.sizes) == {"feature": 8, "y": 90, "x": 110} and bands.dtype == np.float32
    assert bands.y.equals(image.y) and bands.crs == "EPSG:32633" and (bands.window, bands.levels) == (7, 64)


def test_a_flat_window_is_exactly_flat():
    image = GRAVEL.copy()
    image[30:60, 30:60] = 100
    found = tw.haralick_map(image, features="all")[:, 45, 45].to_series()
    assert (
        found[["joint_entr", "sum_entr", "joint_var", "info_corr1", "info_corr2", "clust_prom"]] == 0
    ).all()
    assert (found[["energy", "corr", "inv_diff_mom", "joint_max"]] == 1).all()


@pytest.mark.parametrize("shape", [(90, 110), (9, 10, 110)])
def test_tiles_and_chunks_change_no_digit(monkeypatch, shape):
    pytest.importorskip("dask")
    image = xr.DataArray(GRAVEL.reshape(shape), dims=("z", "y", "x")[-len(shape) :]).where(lambda a: a > 40)
    whole = tw.haralick_map(image, 5, "all")
    lazy = tw.haralick_map(image.chunk({"x": 37, image.dims[0]: shape[0] // 2}), 5, "all")
    assert lazy.chunks is not None
    xr.testing.assert_identical(lazy.compute(), whole)
    monkeypatch.setattr(haralick_maps, "TILE_SIDES", (2, 30, 40))
    xr.testing.assert_identical(tw.haralick_map(image, 5, "all"), whole)


def test_with_a_value_range_nothing_is_read_until_it_is_needed():
    dask = pytest.importorskip("dask")
    with dask.config.set(scheduler=lambda *_, **__: pytest.fail("computed")):
        assert tw.haralick_map(xr.DataArray(GRAVEL, dims=("y", "x")).chunk(50), value_range=(0, 256)).chunks


def test_each_band_is_mapped_under_its_own_bins():
    planes = np.array([GRAVEL, 40.0 * GRAVEL[::-1], 0 * GRAVEL])
    bands = tw.haralick_map(xr.DataArray(planes, {"band": [4, 8, 9]}, ("band", "y", "x")), per_direction=True)
    assert bands.dims == ("band", "direction", "feature", "y", "x")
    np.testing.assert_array_equal(bands.sel(band=8), tw.haralick_map(planes[1], per_direction=True))
    assert bands.maximum.sel(band=8) == planes[1].max() and bands.sel(band=9).isnull().all()
    np.testing.assert_array_equal(tw.haralick_map(planes, channel_axis=0, per_direction=True), bands)


def test_a_colour_picture_is_its_luminance():
    colour = np.dstack([GRAVEL] * 3)
    xr.testing.assert_identical(tw.haralick_map(colour), tw.haralick_map(GRAVEL))


def test_no_window_reaches_along_time():
    frames = xr.DataArray([GRAVEL, GRAVEL[::-1]], dims=("time", "y", "x"))
    np.testing.assert_array_equal(tw.haralick_map(frames).isel(time=1), tw.haralick_map(GRAVEL[::-1]))


@pytest.mark.parametrize(
    ("image", "options", "message"),
    [
        (GRAVEL, {"window": 4}, "window=4.*odd"),
        (GRAVEL, {"window": 1}, "window=1.*from 3"),
        (GRAVEL, {"window": (3, 3, 3)}, "one odd number, or 2"),
        (GRAVEL.reshape(9, 10, 110), {"window": 51}, "49 each way"),
        (GRAVEL, {"distance": 7}, "distance=7.*window=7"),
        (GRAVEL, {"features": ["entropy"]}, "entropy is 'joint_entr'"),
        (GRAVEL, {"features": []}, "give names"),
        (GRAVEL * 0, {}, "constant"),
        (GRAVEL / 255, {"bin_width": 25}, "one bin"),
    ],
)
def test_bad_input_is_explained(image, options, message):
    with pytest.raises(ValueError, match=message):
        tw.haralick_map(image, **options)


@pytest.mark.parametrize(("shape", "window"), [((20, 30), 9), ((5, 9, 12), (3, 5, 7))])
def test_histograms_by_columns_and_by_pairs_agree_in_every_digit(monkeypatch, shape, window):
    rng = np.random.default_rng(0)
    image, mask, maps = rng.integers(0, 9, shape), rng.random(shape) < 0.8, []
    for cells in (0, 1000):
        monkeypatch.setattr("texwidgets.measures.windows.CELLS_PER_PAIR", cells)
        maps.append(tw.haralick_map(image, window, ["sum_entr", "diff_entr", "info_corr1"], 2, mask=mask))
    np.testing.assert_array_equal(*maps)
