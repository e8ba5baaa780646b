import subprocess
import sys
from pathlib import Path

import dask
import numpy as np
import pytest
import rasterio
import tifffile
import xarray as xr
from PIL import Image
from scipy.spatial.transform import Rotation

import texwidgets as tw
from texwidgets.images.intake import as_pixels
from texwidgets.images.regions import as_labels
from texwidgets.images.world import world_affine

itk, _ = map(pytest.importorskip, ("SimpleITK", "nibabel"))
RNG = np.random.default_rng(0)
GREY = RNG.integers(1, 255, (20, 30), dtype="u1")
FORMATS = ["a.tif", "a.nii", "a.nii.gz", "a.nrrd", "a.png"]
CLASSES = {"nodata": 0, "flag_values": [1, 2], "class_names": ["open water", '森 <"&">']}
PLACES = [(10, 0, 5e5, 0, -20, 4e6), (8, 6, 5e5, 6, -8, 4e6), (10, 3, 5e5, 0, 20, 4e6)]


def micrograph(values=GREY):
    coords = {
        d: (d, 7 + np.arange(n) * 0.25, {"units": "µm"}) for d, n in zip("yx", values.shape, strict=True)
    }
    return xr.DataArray(values, coords, ("y", "x"))


@pytest.fixture
def scan():
    image = itk.GetImageFromArray(RNG.integers(0, 900, (4, 6, 8), dtype="i2"))
    image.SetSpacing((0.5, 0.7, 2))
    image.SetOrigin((-31.5, 12.25, 80))
    image.SetDirection(Rotation.from_euler("xyz", (70, 20, -130), degrees=True).as_matrix().ravel())
    itk.WriteImage(image, "scan.mha")
    return image


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(("name", "crs"), [("a.tif", "+proj=sinu +R=6371007.181"), ("a.png", "EPSG:32633")])
def test_a_crop_of_a_map_lies_on_its_source(place, name, crs, geotiff):
    image = tw.read_image(geotiff("scene.tif", GREY, crs, place))
    tw.write_image(image[3:, 5::2].T, name)
    with rasterio.open(name) as written, rasterio.open("scene.tif") as scene:
        assert written.crs == scene.crs
        np.testing.assert_allclose(written.xy([0, 9], [0, 4]), scene.xy([3, 12], [5, 13]), rtol=1e-12)
        np.testing.assert_array_equal(written.read(1), GREY[3:, 5::2])


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")  # rioxarray's use of affine
@pytest.mark.parametrize("place", PLACES[:2])
def test_a_result_for_an_array_that_rioxarray_opened_is_placed(place, geotiff):
    import rioxarray

    with rioxarray.open_rasterio(geotiff("scene.tif", GREY, place=place)) as image:
        tw.write_image(tw.equalize(image), "a.tif")
    with rasterio.open("a.tif") as written:
        assert written.transform.almost_equals(rasterio.Affine(*place)) and written.crs.to_epsg() == 32633


def test_a_dataset_becomes_named_bands_with_nodata(geotiff):
    image = tw.read_image(geotiff("scene.tif", GREY))
    label = (image % 3).assign_attrs(CLASSES)
    chance = (image / 255).expand_dims({"class": ["a", "b", "c"]})
    tw.write_image(xr.Dataset({"label": label, "chance": chance, "share": ("class", [1, 2, 3])}), "a.tif")
    with rasterio.open("a.tif") as file:
        assert file.descriptions == ("label", "chance a", "chance b", "chance c")
        assert file.tags(1)["CLASS_1"] == "open water" and "alpha" not in str(file.colorinterp)
        np.testing.assert_array_equal(file.read_masks(1) != 0, GREY % 3 != 0)
        np.testing.assert_array_equal(file.read(4), GREY / 255)


@pytest.mark.parametrize("scheduler", ["threads", "cluster"])
def test_a_lazy_map_is_computed_once_and_never_whole(scheduler, geotiff):
    image = tw.read_image(geotiff("scene.tif", np.tile(GREY, (30, 20))))

    def noted(block):
        with open("blocks", "a") as log:
            log.write(f"{block.size}\n")
        return block / 2

    lazy = image.chunk(300).data.map_blocks(noted, meta=np.empty((0, 0)))
    lazy = image.copy(data=lazy).expand_dims(feature=["a", "b"])
    if scheduler == "cluster":
        distributed = pytest.importorskip("distributed")
        context = distributed.Client(processes=False, n_workers=1, dashboard_address=None)
    else:
        context = dask.config.set(scheduler=scheduler)
    with context:
        tw.write_image(lazy, "a.tif")
    assert Path("blocks").read_text().split() == ["90000"] * 4
    np.testing.assert_array_equal(tw.read_image("a.tif").sel(band="b"), image / 2)


@pytest.mark.parametrize("name", ["a.nii.gz", "a.nrrd"])
@pytest.mark.parametrize("part", [np.s_[:, :, :], np.s_[1:, 2:5, 3:], np.s_[2, :, :]])
def test_itk_finds_a_result_where_its_scan_is(name, part, scan):
    result = tw.equalize(tw.read_image("scan.mha")[part])
    tw.write_image(result, name)
    written = itk.ReadImage(name)
    np.testing.assert_array_equal(itk.GetArrayFromImage(written).squeeze(), result)
    np.testing.assert_allclose(written.GetSpacing(), scan.GetSpacing(), rtol=1e-6)
    start = [p if isinstance(p, int) else p.start or 0 for p in part[::-1]]
    for index in ((0, 0, 0), np.subtract(written.GetSize(), 1).tolist()):
        expected = scan.TransformIndexToPhysicalPoint(np.add(start, index).tolist())
        np.testing.assert_allclose(written.TransformIndexToPhysicalPoint(index), expected, atol=1e-4)


@pytest.mark.parametrize("name", FORMATS[:-1])
def test_bands_of_a_volume_come_back_named_and_placed(name, scan):
    volume = tw.read_image("scan.mha")
    bands = xr.concat([volume.where(volume > 99), volume * 2.0], "feature").assign_coords(
        feature=["a b", "é"]
    )
    tw.write_image(bands, name)
    back = tw.read_image(name).transpose("band", "z", "y", "x")
    assert back.band.values.tolist() == ["a b", "é"]
    np.testing.assert_array_equal(back, bands)
    np.testing.assert_allclose(world_affine(back, "zyx"), world_affine(volume, "zyx"), atol=1e-4)


@pytest.mark.parametrize("on_map", [False, True])
@pytest.mark.parametrize("name", FORMATS)
def test_labels_come_back_with_their_names_and_invalid_pixels(name, on_map, geotiff):
    image = tw.read_image(geotiff("scene.tif", GREY)) if on_map else micrograph()
    tw.write_image(image.copy(data=GREY % 3).assign_attrs(CLASSES), name)
    np.testing.assert_array_equal(as_labels(name, as_pixels(image)), GREY % 3)
    np.testing.assert_array_equal(as_pixels(name).valid, GREY % 3 != 0)
    assert tw.read_image(name).class_names == CLASSES["class_names"]


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(
    "array",
    [
        GREY,
        GREY > 99,
        GREY * np.int64(200),
        np.dstack([GREY, GREY // 2, GREY // 3]),
        np.ma.masked_less(GREY, 50),
    ],
)
def test_a_bare_array_comes_back_bare(name, array):
    tw.write_image(array, name)
    back, given = as_pixels(name), as_pixels(array)
    np.testing.assert_array_equal(back.validity(), given.validity())
    np.testing.assert_array_equal(back.values[given.validity()], given.values[given.validity()])
    assert back.spacing()[0] is None


@pytest.mark.parametrize("name", FORMATS[:-1])
def test_time_stays_time(name):
    tw.write_image(micrograph().expand_dims(time=3), name)
    assert dict(tw.read_image(name).sizes) == {"time": 3, "y": 20, "x": 30}


def test_other_programs_read_the_pixel_size_and_the_values():
    tw.write_image(micrograph().astype("u2"), "a.tif")
    with tifffile.TiffFile("a.tif") as tiff:
        assert 'PhysicalSizeX="0.25"' in tiff.ome_metadata and tiff.pages[0].resolution == (4e4, 4e4)
    tw.write_image(micrograph(GREY % 3).assign_attrs(CLASSES), "a.png")
    with Image.open("a.png") as picture:
        np.testing.assert_array_equal(picture, GREY % 3)


@pytest.mark.parametrize(
    ("array", "name", "message"),
    [
        (GREY, "a.jpg", r"end it in \.tif"),
        (GREY / 7, "a.png", "whole numbers from 0 to 65535"),
        (np.stack([GREY] * 5), "a.png", "one grey or colour picture"),
        (xr.DataArray([1, 2], dims="feature"), "a.tif", "no image"),
        (xr.Dataset({"share": ("class", [1])}), "a.tif", "not images"),
        (GREY * np.int64(2**40), "a.tif", "beyond 32 bits"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(array, name, message):
    with pytest.raises(ValueError, match=message):
        tw.write_image(array, name)
    assert not list(Path().iterdir())


def test_a_failure_halfway_leaves_the_earlier_file(geotiff):
    image = tw.read_image(geotiff("a.tif", GREY))
    before = Path("a.tif").read_bytes()
    broken = image.chunk(10).data.map_blocks(lambda block: 1 // 0, dtype="u1", meta=GREY[:0])
    with pytest.raises(ZeroDivisionError):
        tw.write_image(image.copy(data=broken), "a.tif")
    assert Path("a.tif").read_bytes() == before and len(list(Path().iterdir())) == 1


def test_what_gdal_noted_of_an_earlier_file_does_not_outlive_it(geotiff):
    image = tw.read_image(geotiff("a.tif", GREY))
    Path("a.tif.aux.xml").write_text("<PAMDataset><GeoTransform>1,1,0,1,0,-1</GeoTransform></PAMDataset>")
    tw.write_image(image, "a.tif")
    np.testing.assert_array_equal(tw.read_image("a.tif").x, image.x)


@pytest.mark.skipif(sys.platform == "win32", reason="no limit on a file's size")
def test_a_full_disk_raises_and_leaves_nothing():
    script = """
import resource, signal, numpy, xarray, texwidgets
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (3000, -1))
for side in (60, 600):
    image = xarray.DataArray(numpy.random.randint(256, size=(side, side), dtype="u1"), dims=("y", "x"))
    on_map = image.assign_coords(y=range(side), x=range(side)).assign_attrs(crs="EPSG:32633")
    for array, suffix in zip([on_map] + [image] * 5, ".tif .tif .nii .nii.gz .nrrd .png".split()):
        try:
            texwidgets.write_image(array, "a" + suffix)
        except OSError as error:
            print("'" in str(error) and "a" + suffix in str(error) or error)
"""
    run = subprocess.run([sys.executable, "-B", "-c", script], capture_output=True, text=True)
    assert (run.stdout.split(), list(Path().iterdir())) == (["True"] * 12, []), run.stderr
