"""Files that lie on a map."""

import warnings
from pathlib import Path

import numpy as np
import pytest
import rasterio
import tifffile
from PIL import Image

import texwidgets as tw
from texwidgets.images.intake import as_pixels
from texwidgets.images.regions import as_labels

RNG = np.random.default_rng(0)
GREY = RNG.integers(1, 255, (20, 30), dtype="u1")
USE = RNG.random(GREY.shape) < 0.7
HOLED, OPACITY = GREY * USE, USE * np.uint8(255)
ROTATED = (8, 6, 5e5, 6, -8, 4e6)


def mask_beside(geotiff):
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False):
        geotiff("a.tif", GREY, then=lambda file: file.write_mask(USE))


def nodata_beside(geotiff):
    band = '<PAMRasterBand band="1"><NoDataValue>0</NoDataValue></PAMRasterBand>'
    Path(geotiff("a.tif", HOLED) + ".aux.xml").write_text(f"<PAMDataset>{band}</PAMDataset>")


WAYS = {
    "nodata": lambda write: write("a.tif", HOLED, nodata=0),
    "one band's nodata": lambda write: write("a.tif", np.stack([GREY, HOLED, GREY]), nodata=0),
    "least float": lambda write: write(
        "a.tif", np.where(USE, GREY, -3.4028235e38).astype("f4"), nodata=-3.40282e38
    ),
    "mask inside": lambda write: write("a.tif", np.stack([GREY] * 5), then=lambda file: file.write_mask(USE)),
    "mask beside": mask_beside,
    "nodata beside": nodata_beside,
    "alpha": lambda write: write("a.tif", np.stack([GREY, GREY, GREY, OPACITY])),
    "grey and alpha": lambda write: write("a.tif", np.stack([GREY, OPACITY]), alpha="yes"),
    "palette": lambda write: write(
        "a.tif", HOLED, nodata=0, then=lambda file: file.write_colormap(1, {i: (i, 0, 9) for i in range(256)})
    ),
    "no map": lambda _: tifffile.imwrite("a.tif", HOLED, extratags=[(42113, "s", 0, "0")]),
}


@pytest.mark.parametrize("way", WAYS)
def test_what_gdal_calls_nodata_is_invalid_even_after_arithmetic(way, geotiff):
    WAYS[way](geotiff)
    image = tw.read_image("a.tif")
    for changed in (image, image * 2.75e-5 - 0.2, image - int(GREY[USE][0])):
        np.testing.assert_array_equal(as_pixels(changed, bands=True).valid, USE)


def test_nodata_does_not_change_how_the_rest_is_measured(geotiff):
    with_holes, clean = geotiff("a.tif", HOLED, nodata=0), geotiff("b.tif", GREY)
    assert as_pixels(with_holes).values.dtype == np.uint8
    np.testing.assert_array_equal(tw.one_point_pdf(with_holes), tw.one_point_pdf(clean, mask=USE))
    raw = tw.read_image(with_holes, raw=True)
    assert raw.dtype == np.uint8 and raw.nodata == 0 and "processing" not in raw.attrs
    assert tw.read_image(with_holes).processing == "nodata set to NaN"


def test_a_marker_that_no_pixel_has_marks_none_later(geotiff):
    image = tw.read_image(geotiff("a.tif", GREY, nodata=0))
    assert image.dtype == np.uint8 and as_pixels(image - GREY[0, 0]).valid is None


def test_raw_values_include_the_alpha_band(geotiff):
    raw = tw.read_image(geotiff("a.tif", np.stack([GREY, GREY, GREY, OPACITY])), raw=True)
    np.testing.assert_array_equal(raw[..., 3], OPACITY)
    np.testing.assert_array_equal(as_pixels(raw).valid, USE)


def test_near_infrared_that_gdal_tagged_as_alpha_is_a_band(geotiff):
    pixels = as_pixels(geotiff("a.tif", np.stack([GREY, GREY, GREY, HOLED])), bands=True)
    assert pixels.band_count == 4 and pixels.valid is None


@pytest.mark.parametrize(
    ("crs", "unit"),
    [("EPSG:2264", "US survey ft"), ("EPSG:4326", "degrees"), ("+proj=sinu +R=6371007 +units=km", "km")],
)
def test_a_crs_keeps_its_true_unit(crs, unit, geotiff):
    image = tw.read_image(geotiff("a.tif", GREY, crs, (0.5, 0, 10, 0, -0.5, 50)))
    assert as_pixels(image).spacing() == ((0.5, 0.5), unit)
    assert tw.equalize(image).rio.crs == rasterio.CRS.from_user_input(crs)


def test_an_array_that_rioxarray_opened_has_the_unit_of_its_crs(geotiff):
    import rioxarray

    with (
        warnings.catch_warnings(action="ignore"),
        rioxarray.open_rasterio(geotiff("a.tif", GREY, "EPSG:2264")) as image,
    ):
        assert as_pixels(image).spacing() == ((20, 10), "US survey ft")


@pytest.mark.parametrize(
    "options", [{}, {"compress": "deflate"}, *({"driver": name} for name in ("JP2OpenJPEG", "PNG", "JPEG"))]
)
def test_a_cut_map_is_not_filled_with_zeros(geotiff, options):
    path = Path(geotiff("a.tif", RNG.integers(255, size=(300, 300), dtype="u1"), **options))
    path.write_bytes(path.read_bytes()[:-2000])
    with pytest.raises(ValueError, match=r"a\.tif.*damaged"):
        tw.read_image(path)


def test_a_histogram_left_beside_a_micrograph_changes_nothing():
    tifffile.imwrite("a.tif", GREY, resolution=(4e4, 4e4), resolutionunit="centimeter")
    Path("a.tif.aux.xml").write_text('<PAMDataset><PAMRasterBand band="1"/></PAMDataset>')
    assert as_pixels("a.tif").spacing() == ((0.25, 0.25), "µm")


def test_bands_have_gdals_names(geotiff):
    geotiff("a.tif", np.stack([GREY] * 2), then=lambda file: setattr(file, "descriptions", ("red", "nir")))
    assert as_pixels("a.tif", bands=True).band_names == ("red", "nir")


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_a_world_file_places_a_picture(name):
    Image.fromarray(GREY).save(name)
    Path("a.wld").write_text("10\n0\n0\n-20\n105\n990\n")
    image = tw.read_image(name)
    assert (image.x[1], image.y[1]) == (115, 970)
    np.testing.assert_array_equal(image, GREY)


def test_jpeg_2000_keeps_its_place_and_depth(geotiff):
    deep = np.tile(GREY, (4, 4)).astype("u2") * 40
    image = tw.read_image(geotiff("a.jp2", deep, driver="JP2OpenJPEG", quality=100, reversible="yes"))
    np.testing.assert_array_equal(image, deep)
    assert image.x[0] == 500005 and image.crs == "EPSG:32633"


def test_a_mask_is_placed_on_the_map_or_refused(geotiff):
    image = as_pixels(geotiff("a.tif", GREY))
    south_up = geotiff("part.tif", GREY[9:4:-1, 3:8], place=(10, 0, 500030, 0, 20, 4e6 - 200))
    expected = np.zeros_like(GREY)
    expected[5:10, 3:8] = GREY[5:10, 3:8]
    np.testing.assert_array_equal(as_labels(south_up, image), expected)
    for options in ({"crs": "EPSG:32634"}, {"place": (10, 0, 500005, 0, -20, 4e6)}, {"place": ROTATED}):
        with pytest.raises(ValueError, match="does not lie on the image"):
            as_labels(geotiff("b.tif", GREY, **options), image)


def test_landsats_labels_lie_on_its_bands_though_their_crs_is_spelled_otherwise(data):
    folder = data / "satellite"
    with rasterio.open(folder / "landsat_labels.tif") as file:
        expected = file.read(1, masked=True).filled(0)
    np.testing.assert_array_equal(
        as_labels(folder / "landsat_labels.tif", as_pixels(folder / "landsat_b4.tif")), expected
    )


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")  # of multiplying transforms
@pytest.mark.parametrize("place", [ROTATED, (10, 0, 5e5, 0, -20, 4e6)])
@pytest.mark.parametrize("rows", [slice(5, None), slice(5, 6)])
def test_a_crop_of_what_rioxarray_opened_is_written_in_its_place(geotiff, place, rows):
    import rioxarray

    with rioxarray.open_rasterio(geotiff("a.tif", GREY, place=place)) as scene:
        part = scene[:, rows, 7:].load()
    for result in (part, tw.haralick_map(part, 3, "contrast")):
        tw.write_image(result, "b.tif")
        with rasterio.open("b.tif") as file:
            assert file.transform.almost_equals(rasterio.Affine(*place) * rasterio.Affine.translation(7, 5))


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")  # of multiplying transforms
def test_a_mirrored_mask_finds_its_place_on_a_rotated_map_from_rioxarray(geotiff):
    import rioxarray

    mirrored = rasterio.Affine(*ROTATED) * rasterio.Affine(1, 0, 0, 0, -1, len(GREY))
    geotiff("mask.tif", OPACITY[::-1], place=mirrored[:6])
    with rioxarray.open_rasterio(geotiff("a.tif", GREY, place=ROTATED)) as scene:
        np.testing.assert_array_equal(as_pixels(scene, "mask.tif").valid, USE)


def test_a_mask_stored_a_quarter_turn_from_its_map_finds_its_place(geotiff):
    geotiff("mask.tif", OPACITY.T, place=(0, 10, 5e5, -20, 0, 4e6))
    np.testing.assert_array_equal(as_pixels(geotiff("a.tif", GREY), "mask.tif").valid, USE)


@pytest.mark.filterwarnings("ignore:Transform that is non-rectilinear")
def test_rioxarray_places_a_resampled_rotated_map(geotiff):
    coarse = tw.resample(geotiff("a.tif", GREY, place=ROTATED), 20)
    np.testing.assert_allclose(coarse.rio.transform()[:6], (16, 12, 5e5, 12, -16, 4e6), rtol=1e-9)
