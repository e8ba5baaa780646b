import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from skimage.feature import graycomatrix

import texwidgets as tw
from texwidgets.compute import tiling
from texwidgets.compute.progress import listen
from texwidgets.images.equalization import target_cdf
from texwidgets.twopoint import frequency, quantize

GRASS = tw.datasets.texture("grass").values[:90, :131]
NOISE = np.random.default_rng(0).normal(size=(90, 131))
HOLES = np.random.default_rng(1).random((90, 131)) > 0.2


def counts(pdf):
    return pdf * pdf.pairs / pdf.sizes["g1"] ** 2


def naive_counts(codes, valid, size, offset):
    found = np.zeros((size, size))
    for here in np.ndindex(codes.shape):
        there = tuple(np.add(here, offset[::-1]))
        if all(0 <= i < n for i, n in zip(there, codes.shape, strict=True)) and valid[here] and valid[there]:
            found[codes[here], codes[there]] += 1
    return found


@pytest.mark.parametrize(
    "image", [GRASS, tw.datasets.texture("brick").values[:, :401]], ids=["small", "large"]
)
def test_counts_equal_graycomatrix_on_all_24_offsets(image):
    found = counts(tw.two_point_pdf(image, equalize=None))
    for dx, dy in set(itertools.product(range(-2, 3), repeat=2)) - {(0, 0)}:
        expected = graycomatrix(image // 4, [np.hypot(dx, dy)], [np.arctan2(dy, dx)], 64)[..., 0, 0]
        np.testing.assert_allclose(found.sel(dx=dx, dy=dy), expected, atol=1e-8)


@given(
    st.integers(0, 10**6), st.integers(2, 40), st.integers(2, 60), st.sampled_from(["gaussian", "uniform"])
)
def test_equalised_pdf_is_t_c_t_on_the_distinct_values(seed, levels, kinds, target):
    rng = np.random.default_rng(seed)
    image, valid = np.floor(rng.random((9, 14)) ** 2 * kinds), rng.random((9, 14)) > 0.2
    offset = (int(rng.integers(-3, 4)), int(rng.choice([-2, -1, 1])))
    values, sizes = np.unique(image[valid], return_counts=True)
    ranks, edges = np.append(0, np.cumsum(sizes)) / sizes.sum(), target_cdf(target, levels)
    overlap = np.minimum(edges[1:, None], ranks[1:]) - np.maximum(edges[:-1, None], ranks[:-1])
    transfer = np.maximum(overlap, 0) / np.diff(ranks)
    expected = (
        transfer @ naive_counts(np.searchsorted(values, image), valid, values.size, offset) @ transfer.T
    )
    pdf = tw.two_point_pdf(image, offsets=[offset], levels=levels, equalize=target, mask=valid)
    np.testing.assert_allclose(counts(pdf).squeeze(), expected, atol=1e-10)


def test_volumes_count_along_dz():
    rng = np.random.default_rng(0)
    volume, valid = rng.integers(0, 4, (5, 6, 7)), rng.random((5, 6, 7)) > 0.2
    pdf = tw.two_point_pdf(volume, levels=4, equalize=None, mask=valid)
    assert pdf.dims == ("g1", "g2", "dx", "dy", "dz")
    for dx, dy, dz in [(0, 0, 1), (1, -2, -1), (-2, 0, 2), (1, 1, 0)]:
        expected = naive_counts(volume, valid, 4, (dx, dy, dz))
        np.testing.assert_allclose(counts(pdf).sel(dx=dx, dy=dy, dz=dz), expected)


GREY_MAPS = {
    "uint16": lambda a: a.astype(np.uint16) * 257,
    "int8": lambda a: (a.astype(int) - 128).astype(np.int8),
    "big-endian int16": lambda a: (a.astype(int) * 99 - 20000).astype(">i2"),
    "uint64": lambda a: a.astype(np.uint64) + np.uint64(2**64 - 256),
    "float16": lambda a: a.astype(np.float16),
    "tiny floats": lambda a: a * 1e-300,
    "huge floats": lambda a: (a / 128 - 1) * 1.7e308,
    "exponential": lambda a: np.exp(a / 3).astype(np.float32),
    "rgb": lambda a: np.stack([a] * 3, axis=-1),
    "fortran order": np.asfortranarray,
}


@pytest.mark.parametrize("name", GREY_MAPS)
def test_equalised_pdf_ignores_type_and_increasing_grey_maps(name):
    np.testing.assert_array_equal(tw.two_point_pdf(GREY_MAPS[name](GRASS)), tw.two_point_pdf(GRASS))


@pytest.mark.parametrize("equalize", ["gaussian", None])
def test_every_way_to_mark_invalid_pixels_agrees_whatever_they_hold(equalize):
    spoilt = np.where(HOLES, NOISE, 1e9)
    expected = tw.two_point_pdf(NOISE, mask=HOLES, equalize=equalize)
    assert expected.pairs.sel(dx=1, dy=0) == np.sum(HOLES[:, 1:] & HOLES[:, :-1])
    for image, mask in [
        (spoilt, HOLES * 255),
        (np.where(HOLES, NOISE, np.nan), None),
        (np.where(HOLES, NOISE, -np.inf), None),
        (np.ma.array(spoilt, mask=~HOLES), None),
        (xr.DataArray(spoilt, dims=("y", "x"), attrs={"nodata": 1e9}), None),
    ]:
        xr.testing.assert_identical(tw.two_point_pdf(image, mask=mask, equalize=equalize), expected)


SOURCES = {
    "uint8": (GRASS, None),
    "floats": (NOISE, None),
    "floats with ties": (np.round(NOISE.clip(-1, 9), 1), HOLES),
    "mostly masked": (NOISE, np.arange(90)[:, None] + np.arange(131) < 30),
    "colour": (tw.datasets.texture("tissue").values[:90, :131], HOLES),
    "volume": (NOISE.reshape(9, 10, 131), HOLES.reshape(9, 10, 131)),
}


@pytest.mark.parametrize("equalize", ["gaussian", None])
@pytest.mark.parametrize("name", SOURCES)
def test_tiles_and_chunks_give_the_untiled_result(name, equalize, monkeypatch):
    image, mask = SOURCES[name]
    offsets = np.array([(1, 0, 0), (-3, 2, 1), (0, -5, 0), (2, 1, -2)])[:, : 3 if name == "volume" else 2]
    options = {"offsets": offsets, "levels": 16, "mask": mask, "equalize": equalize}
    whole = tw.two_point_pdf(image, **options)
    chunked = xr.DataArray(image).chunk({"dim_0": 3 if name == "volume" else 44, "dim_1": 43})
    xr.testing.assert_identical(tw.two_point_pdf(chunked, **options), whole)
    monkeypatch.setattr(tiling, "TILE_PIXELS", 700)
    monkeypatch.setattr(frequency, "TABLE_CELLS", 600)
    xr.testing.assert_identical(tw.two_point_pdf(image, **options), whole)


def test_a_cluster_with_several_threads_a_worker_gives_the_eager_result():
    distributed = pytest.importorskip("distributed")
    image = xr.DataArray(np.where(HOLES, NOISE, np.nan), dims=("y", "x"))
    options = {"n_workers": 2, "threads_per_worker": 3, "processes": False, "dashboard_address": None}
    with (
        distributed.LocalCluster(host="127.0.0.1", protocol="tcp://", **options) as c,
        distributed.Client(c),
    ):
        found = tw.two_point_pdf(image.chunk(32), method="maxent")
    xr.testing.assert_identical(found, tw.two_point_pdf(image, method="maxent"))


def test_threads_may_call_at_once():
    images = [np.roll(GRASS, i) for i in range(8)]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda image: tw.two_point_pdf(image, method="maxent"), images))
    for image, pdf in zip(images, found, strict=True):
        xr.testing.assert_identical(pdf, tw.two_point_pdf(image, method="maxent"))


def test_tiles_report_progress(monkeypatch):
    monkeypatch.setattr(tiling, "TILE_PIXELS", 1000)
    monkeypatch.setenv("TEXWIDGETS_THREADS", "1")
    heard = []
    with listen(lambda label, done: heard.append((label, done))):
        tw.two_point_pdf(GRASS)
    assert [done for label, done in heard if label == "Counting pairs"] == [i / 16 for i in range(1, 17)]


@pytest.mark.parametrize("levels", [8, 256])
def test_stages_equal_the_one_call(levels):
    image = NOISE.copy()
    staged = quantize(image, levels=levels, mask=HOLES)
    image[:] = 0
    options = {"levels": levels, "mask": HOLES, "equalize": "gaussian"}
    xr.testing.assert_identical(staged.two_point_pdf(1), tw.two_point_pdf(NOISE, offsets=1, **options))
    xr.testing.assert_identical(staged.one_point_pdf(), tw.one_point_pdf(NOISE, **options))
    np.testing.assert_allclose(staged.one_point_pdf(), np.diff(target_cdf("gaussian", levels)) * levels)


def test_histogram_equals_numpy():
    np.testing.assert_allclose(tw.one_point_pdf(NOISE) * NOISE.size / 64, np.histogram(NOISE, 64)[0])


def test_a_whole_number_on_a_bin_edge_starts_that_bin():
    values = np.arange(256, dtype=np.uint8)
    for levels in range(2, 100):
        pdf = tw.one_point_pdf(values[None], levels=levels)
        np.testing.assert_allclose(pdf * 256 / levels, np.bincount(values.astype(int) * levels // 256))


def test_a_reference_sets_the_marginal_and_the_comparability():
    pdf = tw.one_point_pdf(NOISE, equalize=GRASS)
    np.testing.assert_allclose(pdf, tw.one_point_pdf(GRASS), atol=1e-9)
    with pytest.raises(ValueError, match="equalize settings"):
        tw.distance(tw.two_point_pdf(NOISE, equalize=GRASS), tw.two_point_pdf(NOISE, equalize=GRASS // 2))


def test_layout_of_listed_and_symmetric_offsets():
    pdf = tw.two_point_pdf(GRASS, offsets=[(3, 0), (0, -1)])
    np.testing.assert_allclose(pdf.mean(("g1", "g2")), [[1, np.nan], [np.nan, 1]])
    plane = pdf.sel(dx=3, dy=0).values
    both = tw.two_point_pdf(GRASS, offsets=[(3, 0)], symmetric=True).squeeze()
    np.testing.assert_allclose(both, (plane + plane.T) / 2)


def test_results_plot_join_and_save(tmp_path):
    pdfs = [tw.two_point_pdf(GRASS, method=method) for method in ("frequency", "maxent")]
    mesh = pdfs[1].sel(dx=1, dy=0).plot(ax=Figure().subplots())
    assert mesh.axes.get_title().startswith("dx = 1, dy = 0")
    joined = xr.concat(pdfs, "estimate", coords="different", compat="equals")
    assert joined.method.values.tolist() == ["frequency", "maxent"]
    for result in [*pdfs, joined, tw.one_point_pdf(GRASS), tw.moment_error(GRASS), tw.radial_pdf(GRASS)]:
        result.to_netcdf(tmp_path / "result.nc")
        xr.testing.assert_identical(xr.load_dataarray(tmp_path / "result.nc"), result)


def test_results_share_no_state():
    first = tw.two_point_pdf(GRASS)
    first.attrs["note"] = first.g1.attrs["note"] = "mine"
    first.pairs.values[:] = 0
    second = tw.two_point_pdf(GRASS)
    assert not second.attrs and not second.g1.attrs and second.pairs.max() == 90 * 130


@pytest.mark.parametrize(
    ("image", "options", "message"),
    [
        (np.full((9, 9), 3), {}, "constant"),
        (np.full((9, 9), 3.0), {"equalize": None}, "constant"),
        (xr.DataArray(np.ones((9, 9))).chunk(4), {}, "constant"),
        (xr.DataArray(np.full((9, 9), np.nan)).chunk(4), {}, "no valid pixel"),
        (np.empty((0, 9)), {}, "empty"),
        (GRASS, {"mask": np.zeros(GRASS.shape)}, "no valid pixel"),
        (GRASS[:2], {}, r"too small.*\(2, 2\)"),
        (GRASS, {"mask": np.indices(GRASS.shape).sum(axis=0) % 2}, "no two valid pixels"),
        (GRASS, {"levels": 65536}, "levels=65536.*1024"),
        (GRASS, {"offsets": 500}, "offsets=500.*64"),
        (GRASS, {"offsets": 40, "levels": 256}, "limit"),
        (GRASS, {"offsets": [(0, 0)]}, r"leave out \(0, 0\)"),
        (GRASS, {"offsets": [(0.5, 1)]}, "whole"),
        (GRASS, {"offsets": [(0, 0, 1)]}, "offsets="),
        (GRASS, {"offsets": True}, "offsets=True"),
        (GRASS, {"method": "best"}, "method='best'"),
        (GRASS, {"moments": 1}, "moments=1"),
        (GRASS, {"symmetric": "no"}, "symmetric='no'"),
        (GRASS, {"equalize": True}, "equalize=True"),
        (GRASS, {"value_range": (0, 256)}, "only with equalize=None"),
        (GRASS, {"value_range": (5, 1), "equalize": None}, "low below high"),
        (GRASS, {"value_range": (0, 64), "equalize": None}, "values run from"),
        (GRASS // 64, {"equalize": None}, "all fall in one"),
    ],
)
def test_bad_input_is_named(image, options, message):
    with pytest.raises(ValueError, match=message):
        tw.two_point_pdf(image, **options)
