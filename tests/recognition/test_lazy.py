import dask
import dask.array as da
import numpy as np
import pytest
import xarray as xr
from distributed import Client, LocalCluster

import texwidgets as tw


def never(*_args, **_kwargs):
    raise AssertionError("something was computed")


@pytest.fixture
def image(photos):
    values = np.hstack([photos["grass"][:330, :201], photos["gravel"][:330, :190]]).astype(np.float32)
    values[100:130, 150:260] = np.nan
    return xr.DataArray(values, dims=("y", "x"))


@pytest.fixture
def jobs(photos, grass):
    samples = {"grass": grass, "gravel": photos["gravel"][400:496, 400:496]}
    return [
        lambda a: tw.probability_map(a, grass),
        lambda a: tw.probability_map(a, grass[:30, :30], method="paget"),
        lambda a: tw.segment(a, samples),
        lambda a: tw.segment(a, samples, alpha=0),
    ]


def assert_close(lazy, eager):
    if "label" in eager:  # a tie may break either way
        assert (lazy["label"] != eager["label"]).mean() < 1e-4
    xr.testing.assert_allclose(*(d.drop_vars("label", errors="ignore") for d in (lazy, eager)), atol=2e-3)


def test_results_are_lazy_and_equal_the_eager_ones(image, jobs):
    for job in jobs:
        with dask.config.set(scheduler=never):
            lazy = job(image.chunk({"y": (113, 7, 210), "x": 157}))
        assert_close(lazy.compute(), job(image))


def test_a_lazy_colour_image_and_its_region():
    tissue = tw.datasets.texture("tissue")[:200, :260]
    lazy, eager = (tw.probability_map(a, region=np.s_[:80, :80]) for a in (tissue.chunk(130), tissue))
    assert_close(lazy.compute(), eager)
    detector = tw.TextureDetector(tissue[:80, :80])
    assert detector.p_value(tissue.chunk(130)) == pytest.approx(detector.p_value(tissue), rel=1e-2)


def test_another_grey_scale_is_refused_when_computed(image, grass):
    lazy = tw.probability_map((image / 255).chunk(128), grass)
    with pytest.raises(ValueError, match="different grey scales"):
        lazy.compute()


def test_on_a_cluster_with_several_threads_a_worker(image, jobs, tmp_path):
    options = {
        "n_workers": 2,
        "threads_per_worker": 3,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with LocalCluster(**options) as cluster, Client(cluster):
        for job in jobs:
            tw.save(job(image.copy(data=da.from_array(image.values, 128))), tmp_path / "result.nc")
            assert_close(tw.load(tmp_path / "result.nc"), job(image))
