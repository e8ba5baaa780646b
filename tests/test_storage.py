import shutil
import subprocess
import sys

import h5py
import numpy as np
import pytest
import rasterio
import xarray as xr

import texwidgets as tw
from texwidgets.storage import FORMAT

GRASS = tw.datasets.texture("grass")[:64, :80]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "résultat 1.nc"


def round_trip(thing, path):
    tw.save(thing, path)
    return tw.load(path)


@pytest.mark.parametrize(
    "make",
    [
        lambda: GRASS,
        lambda: tw.two_point_pdf(GRASS),
        lambda: tw.two_point_pdf(GRASS, method="maxent", levels=16),
        lambda: tw.two_point_pdf(GRASS.values.reshape(4, 16, 80), equalize=None, levels=8, offsets=1),
        lambda: tw.one_point_pdf(GRASS),
        lambda: tw.haralick(GRASS),
        lambda: tw.MarkovField(GRASS[:20, :20]).log_density(GRASS),
        lambda: tw.MarkovField(GRASS[:20, :20]).conditional([100] * 8),
        lambda: tw.MarkovField(GRASS[:20, :20]).synthesize(8),
    ],
)
def test_results_round_trip_and_write_their_own_netcdf(make, path):
    result = make()
    loaded = round_trip(result, path)
    xr.testing.assert_identical(loaded, result)
    assert loaded.dtype == result.dtype
    result.to_netcdf(path)
    np.testing.assert_array_equal(xr.load_dataarray(path), result)


@pytest.mark.parametrize("name", [None, "x", "a/b", 3])
def test_any_name_and_attributes_survive(name, path):
    attrs = {"flag": True, "none": None, "nested": {"a": [1]}, "one": ["a"], "empty": "", "_FillValue": -9}
    array = xr.DataArray(
        np.int16([-9, 2]), coords={"x": ["é", ""], "ok": True}, dims="x", name=name, attrs=attrs
    )
    loaded = round_trip(array, path)
    xr.testing.assert_identical(loaded, array)
    assert loaded.dtype == np.int16 and array.attrs == attrs


def test_an_encoding_from_another_file_does_not_round_the_values(path):
    dataset = xr.Dataset({"score": ("x", [0.25, np.nan])}, attrs={"window": 25})
    dataset.score.encoding = {"dtype": "uint8", "_FillValue": 0}
    xr.testing.assert_identical(round_trip(dataset, path), dataset)


def test_a_reference_system_survives(path):
    array = xr.DataArray([1.0, 2.0], dims="x", coords={"spatial_ref": ((), 0, {"crs_wkt": "EPSG:32633"})})
    array.encoding["grid_mapping"] = "spatial_ref"
    loaded = round_trip(array, path)
    xr.testing.assert_identical(loaded, array)
    assert loaded.encoding == {"grid_mapping": "spatial_ref"}


def test_a_field_round_trips(path):
    field = tw.MarkovField([GRASS[:20, :30], np.ma.masked_less(GRASS[30:, 50:], 30)], order=4, bandwidth=9)
    loaded = round_trip(field, path)
    xr.testing.assert_identical(loaded.log_density(GRASS), field.log_density(GRASS))
    xr.testing.assert_identical(loaded.synthesize(16, seed=1), field.synthesize(16, seed=1))
    assert loaded.synthesize(4).dtype == np.uint8


def test_a_class_round_trips(path):
    granite = tw.TextureClass(tw.datasets.ensemble("granite", n=4, size=48), moments=3)
    loaded = round_trip(granite, path)
    xr.testing.assert_identical(loaded.pdf, granite.pdf)
    assert loaded.sigma() == granite.sigma()


@pytest.mark.parametrize("method", ["calibrated", "paget"])
def test_a_map_round_trips(method, path):
    result = tw.probability_map(GRASS, sample=GRASS, window=9, method=method)
    xr.testing.assert_identical(round_trip(result, path), result)


def test_a_segmentation_and_a_detector_round_trip(path):
    image, _, samples = tw.datasets.mosaic(["grass", "granite"], size=64)
    result = tw.segment(image, samples)
    xr.testing.assert_identical(round_trip(result, path), result)
    detector = tw.TextureDetector(samples["grass"])
    xr.testing.assert_identical(round_trip(detector, path).map(image), detector.map(image))


@pytest.mark.parametrize("method", ["signature", "goon"])
@pytest.mark.parametrize("names", [("granité", "lumpy"), (7, 3)])
def test_a_classifier_round_trips(method, names, path):
    images = [image for kind in ("granite", "lumpy") for image in tw.datasets.ensemble(kind, n=4, size=64)]
    model = tw.TextureClassifier(method=method).fit(images, np.repeat(names, 4))
    loaded = round_trip(model, path)
    assert loaded.get_params() == model.get_params()
    np.testing.assert_array_equal(loaded.predict(images), np.repeat(names, 4))
    np.testing.assert_array_equal(loaded.predict_proba([GRASS]), model.predict_proba([GRASS]))


def test_a_loaded_file_is_not_held_open(path):
    loaded = round_trip(GRASS, path)
    path.write_bytes(b"")
    np.testing.assert_array_equal(loaded, GRASS)


def test_a_failed_save_leaves_the_old_file_and_no_litter(path):
    pytest.importorskip("dask")

    def fail(block):
        raise KeyboardInterrupt

    tw.save(GRASS, path)
    lazy = GRASS.copy(data=GRASS.chunk(32).data.map_blocks(fail, meta=np.empty((0, 0), "uint8")))
    with pytest.raises(KeyboardInterrupt):
        tw.save(lazy, path)
    assert list(path.parent.iterdir()) == [path]
    xr.testing.assert_identical(tw.load(path), GRASS)


def test_a_lazy_result_is_written_from_a_cluster(path):
    distributed = pytest.importorskip("distributed")
    field = tw.MarkovField(GRASS[:20, :20])
    options = {
        "n_workers": 2,
        "threads_per_worker": 2,
        "dashboard_address": "127.0.0.1:0",
        "host": "127.0.0.1",
    }
    with (
        distributed.LocalCluster(**options) as cluster,
        distributed.Client(cluster),
    ):
        lazy = field.log_density(GRASS.chunk(24))
        tw.save(lazy, path)
    assert lazy.chunks
    # A worker's kernel comes from the cache, and may round otherwise than one just compiled here.
    xr.testing.assert_allclose(tw.load(path), field.log_density(GRASS), rtol=1e-6)
    assert tw.load(path).attrs == lazy.attrs


def test_lazy_variables_keep_their_types_coordinates_and_attributes(path):
    pytest.importorskip("dask")
    variables = {"score": GRASS.where(GRASS > 50), "label": GRASS.astype("i2") - 2, "bright": GRASS > 99}
    dataset = xr.Dataset(variables, coords={"x": np.arange(80) / 2, "shade": GRASS[:, 0], "method": "paget"})
    xr.testing.assert_identical(loaded := round_trip(dataset.chunk(30), path), dataset)
    assert dict(loaded.dtypes) == dict(dataset.dtypes)


def test_a_newer_format_is_refused(path):
    tw.save(GRASS, path)
    with h5py.File(path, "r+") as file:
        file.attrs["texwidgets_format"] = FORMAT + 1
    with pytest.raises(ValueError, match=r"newer texwidgets.*upgrade"):
        tw.load(path)


def test_foreign_files_are_refused(path):
    for write in (GRASS.to_netcdf, lambda path: shutil.copy(__file__, path)):
        write(path)
        with pytest.raises(ValueError, match="not written by"):
            tw.load(path)


def test_damage_is_noticed(path):
    noise = np.random.default_rng(0).random(500)
    tw.save(xr.DataArray(noise), path)
    whole = path.read_bytes()
    for content in (whole[: len(whole) // 2], whole.replace(noise[100].tobytes(), noise[0].tobytes())):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="damaged"):
            tw.load(path)


def test_bad_arguments_are_explained(path):
    with pytest.raises(TypeError, match="Cannot save a ndarray"):
        tw.save(GRASS.values, path)
    with pytest.raises(FileNotFoundError, match="no folder"):
        tw.save(GRASS, path / "inner.nc")
    with pytest.raises(IsADirectoryError):
        tw.save(GRASS, path.parent)


@pytest.mark.parametrize("name", ["map.tif", "MAP.TIFF", "map.png", "map.nii.gz", "map.nrrd", "map.csv"])
def test_the_suffix_of_another_format_is_refused(name, tmp_path):
    with pytest.raises(ValueError, match=r"end the name in '\.nc'"):
        tw.save(GRASS, tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_a_write_protected_file_is_kept(path):
    tw.save(GRASS, path)
    path.chmod(0o444)
    with pytest.raises(PermissionError, match="write-protected"):
        tw.save(GRASS[:2], path)
    xr.testing.assert_identical(tw.load(path), GRASS)
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and modes")
def test_a_link_is_written_through_and_a_private_file_stays_private(path):
    path.touch(0o600)
    link = path.with_name("link.nc")
    link.symlink_to(path)
    tw.save(GRASS, link)
    assert link.is_symlink() and path.stat().st_mode & 0o777 == 0o600
    xr.testing.assert_identical(tw.load(path), GRASS)


FULL_DISK = """
import gc, os, resource, signal
import numpy as np, xarray as xr, texwidgets as tw

signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
noise = np.random.default_rng(0).random((200, 200))
result = xr.Dataset({"score": (("y", "x"), noise), "high": (("y", "x"), noise > 0.5)}, {"x": np.arange(200)})
things = [result, result.chunk(100), tw.MarkovField(noise)]
for thing in things:
    tw.save(thing, "result.nc")
    before = open("result.nc", "rb").read()
    for room in (0, 1000, 9000, len(before) // 2, len(before) * 9 // 10):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, -1))
        try:
            tw.save(thing, "result.nc")
        except OSError as error:
            assert "nothing was written to 'result.nc'" in str(error), error
        else:
            raise AssertionError(f"saved in {room} bytes")
        gc.collect()
        resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))
        assert os.listdir() == ["result.nc"] and open("result.nc", "rb").read() == before
tw.save(things[1], "result.nc")
xr.testing.assert_identical(tw.load("result.nc"), result)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on a file's size")
def test_a_full_disk_raises_and_loses_nothing(tmp_path):
    pytest.importorskip("dask")
    run = subprocess.run(
        [sys.executable, "-B", "-c", FULL_DISK], cwd=tmp_path, capture_output=True, text=True
    )
    assert (run.returncode, run.stderr) == (0, "")


NORTH_UP = (10, 0, 5e5, 0, -10, 4e6)
GRIDS = {
    "utm": ("EPSG:32633", NORTH_UP),
    "no code": ("+proj=sinu +R=6371007.181 +units=m", NORTH_UP),
    "degrees": ("EPSG:4326", (0.1, 0, 10, 0, -0.1, 50)),
    "east of 180": ("EPSG:4326", (0.1, 0, 179.7, 0, -0.1, 50)),
    "feet": ("EPSG:2263", (3, 0, 1e6, 0, -3, 2e5)),
    "northing first": ("EPSG:3035", NORTH_UP),
    "south up": ("EPSG:32633", (10, 0, 5e5, 0, 10, 4e6)),
    "rotated": ("EPSG:32633", (10, 2, 5e5, 2, -10, 4e6)),
    "no system": (None, NORTH_UP),
}
CHANGES = {
    "whole": lambda scene: scene,
    "cropped and computed": lambda scene: scene[1:, 2::2] + 0,
    "flipped": lambda scene: scene[::-1, ::-1],
    "transposed": lambda scene: scene.T,
    "lazy, with classes": lambda scene: scene.expand_dims(sample=["a", "b"], axis=2).chunk(4),
}


def assert_placed(path, crs, transform):
    """Each pixel's value is its index in the scene, and must lie where that pixel does."""
    with rasterio.open(f"netcdf:{path}:score") as saved:
        assert saved.crs == (crs and rasterio.CRS.from_user_input(crs))
        values = saved.read(1)
        found = rasterio.transform.xy(saved.transform, *np.indices(values.shape).reshape(2, -1))
    expected = rasterio.transform.xy(rasterio.Affine(*transform), *np.divmod(values.ravel().astype(int), 8))
    np.testing.assert_allclose(found, expected, rtol=1e-10)


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("grid", GRIDS)
def test_a_saved_map_lies_in_gdal_where_its_scene_does(grid, change, tmp_path):
    pytest.importorskip("dask")
    crs, transform = GRIDS[grid]
    with rasterio.open(
        tmp_path / "a.tif", "w", "GTiff", 8, 6, 1, crs, rasterio.Affine(*transform), "float32"
    ) as file:
        file.write(np.arange(48).reshape(1, 6, 8))
    score = CHANGES[change](tw.read_image(tmp_path / "a.tif"))
    result = xr.Dataset({"score": score, "high": score > 9})
    xr.testing.assert_identical(round_trip(result, tmp_path / "map.nc"), result)
    assert_placed(tmp_path / "map.nc", crs, transform)


def test_a_reference_system_given_only_as_an_attribute_places_a_map(tmp_path):
    coords = {"y": 4e6 - 5 - 10 * np.arange(6), "x": 5e5 + 5 + 10 * np.arange(8)}
    score = xr.DataArray(np.arange(48.0).reshape(6, 8), coords, name="score", attrs={"crs": "EPSG:32633"})
    xr.testing.assert_identical(round_trip(score, tmp_path / "map.nc"), score)
    assert_placed(tmp_path / "map.nc", "EPSG:32633", NORTH_UP)
    for odd in (score.assign_attrs(crs="our own"), score.isel(x=[0, 1, 5])):
        xr.testing.assert_identical(round_trip(odd, tmp_path / "map.nc"), odd)
