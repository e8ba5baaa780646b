"""Masks go by stored values, and a microscope's axes and values are what its metadata says."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

import texwidgets as tw
from texwidgets.images.intake import as_pixel_list, as_pixels
from texwidgets.images.regions import as_labels

RNG = np.random.default_rng(0)
GREY = RNG.integers(256, size=(20, 30), dtype="u1")
LABELS = GREY % 3
RED = np.arange(256, dtype="u2") * np.array([[256], [0], [0]], "u2")


def indexed(values):
    picture = Image.fromarray(values)
    picture.putpalette([255, 255, 255, 200, 0, 0, 0, 0, 0])
    return picture


@pytest.mark.parametrize("name", ["a.png", "a.gif", "a.bmp", "a.tif"])
def test_labels_go_by_their_numbers_not_their_colours(name):
    indexed(LABELS).save(name, optimize=False)
    pixels = as_pixels(GREY)
    for labels in (name, indexed(LABELS), tw.read_image(name, raw=True)):
        np.testing.assert_array_equal(as_labels(labels, pixels), LABELS)
    np.testing.assert_array_equal(as_pixels(GREY, (name, 2)).valid, LABELS == 2)
    assert tw.read_image(name).processing == "palette applied"
    with pytest.raises(ValueError, match="raw=True"):
        as_pixels(GREY, tw.read_image(name))


@pytest.mark.parametrize("stored", [LABELS == 1, (LABELS == 1) * np.uint8(255)])
def test_an_inverting_table_does_not_invert_a_mask(stored):
    tifffile.imwrite("a.tif", stored, photometric="miniswhite")
    np.testing.assert_array_equal(as_pixels(GREY, "a.tif").valid, LABELS == 1)


def test_a_mask_is_turned_as_its_image_is_and_raw_values_are_not():
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(GREY).save("a.png", exif=exif)
    indexed(LABELS).save("labels.png", exif=exif)
    np.testing.assert_array_equal(as_labels("labels.png", as_pixels("a.png")), tw.read_image("a.png") % 3)
    np.testing.assert_array_equal(tw.read_image("a.png", raw=True), GREY)


def test_invalid_pixels_of_a_segmentation_are_in_no_region():
    import xarray as xr

    label = xr.DataArray(LABELS.astype("i1") - 2, dims=("y", "x"), attrs={"nodata": -2})
    np.testing.assert_array_equal(as_pixels(GREY, (label, -1)).valid, LABELS == 1)
    with pytest.raises(ValueError, match=r"choose one of \[-1, 0\]"):
        as_pixels(GREY, (label, -2))


def test_a_crop_that_knows_only_its_pixel_size_is_not_put_in_the_corner():
    for name, values in (("a.tif", GREY), ("crop.tif", LABELS[5:, 5:])):
        tifffile.imwrite(name, values, imagej=True, resolution=(4, 4), metadata={"unit": "um"})
    with pytest.raises(ValueError, match="has shape"):
        as_labels("crop.tif", as_pixels("a.tif"))


@pytest.mark.parametrize("options", [{"colormap": RED}, {"photometric": "miniswhite"}])
def test_a_display_table_changes_no_measurement(options):
    tifffile.imwrite("a.tif", GREY, description="ImageJ=1.54f\n", metadata=None, **options)
    np.testing.assert_array_equal(tw.read_image("a.tif"), GREY)


def test_each_axis_of_a_hyperstack_has_its_name_and_unit():
    stack = RNG.integers(9, size=(2, 3, 4, 5, 6), dtype="u1")
    ome = {"PhysicalSizeX": 250, "PhysicalSizeXUnit": "nm", "PhysicalSizeY": 0.25, "PhysicalSizeZ": 2}
    tifffile.imwrite("a.ome.tif", stack, metadata={"axes": "TZCYX", "Channel": {"Name": list("pqrs")}, **ome})
    imagej = {"axes": "TZCYX", "unit": "nm", "zunit": "micron", "spacing": 2}
    tifffile.imwrite("b.tif", stack, imagej=True, resolution=(0.004, 0.004), metadata=imagej)
    for name in ("a.ome.tif", "b.tif"):
        image = tw.read_image(name)
        assert image.dims == ("time", "z", "band", "y", "x")
        np.testing.assert_array_equal(image, stack)
        assert as_pixels(image[0], bands=True).spacing() == (pytest.approx((2000, 250, 250)), "nm")
    assert tw.read_image("a.ome.tif").band.values.tolist() == list("pqrs")


def test_wells_are_separate_images_with_all_their_channels():
    wells = RNG.integers(9, size=(3, 2, 5, 6), dtype="u1")
    with tifffile.TiffWriter("a.ome.tif") as writer:
        for well in wells:
            writer.write(well, metadata={"axes": "CYX"})
    assert tw.read_image("a.ome.tif").dims == ("series", "band", "y", "x")
    np.testing.assert_array_equal(tw.read_image("a.ome.tif", page=2), wells[2])
    assert [p.values.shape for p in as_pixel_list("a.ome.tif", bands=True)] == [(5, 6, 2)] * 3


def test_a_data_bar_is_left_out_of_the_image_and_of_a_mask_drawn_on_the_whole_file():
    header = "[Scan]\r\nPixelWidth=5e-009\r\nPixelHeight=5e-009\r\n[Image]\r\nResolutionY=16\r\n"
    tifffile.imwrite("a.tif", GREY, metadata=None, extratags=[(34682, "s", 0, header)])
    image = tw.read_image("a.tif")
    np.testing.assert_array_equal(image, GREY[:16])
    assert as_pixels(image).spacing() == (pytest.approx((0.005, 0.005)), "µm")
    assert tw.read_image("a.tif", raw=True).shape == GREY.shape
    np.testing.assert_array_equal(as_labels(LABELS, as_pixels("a.tif")), LABELS[:16])


@pytest.mark.parametrize(("top", "bands"), [(255, 1), (100, 1), (4095, 1), (65535, 1), (4095, 3)])
def test_pnm_gives_the_stored_numbers(top, bands):
    values = RNG.integers(top + 1, size=(4, 5, bands)).squeeze()
    stored = values.astype(">u2" if top > 255 else "u1").tobytes()
    Path("a.pnm").write_bytes(f"P{5 if bands == 1 else 6}\n# a comment\n5 4\n{top}\n".encode() + stored)
    np.testing.assert_array_equal(tw.read_image("a.pnm"), values)
    if bands == 1:
        Path("a.pgm").write_text(f"P2 5 4 {top}\n" + " ".join(map(str, values.ravel())))
        np.testing.assert_array_equal(tw.read_image("a.pgm"), values)


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.czi", b"ZISRAWFILE"), ("a.nc", b"\x89HDF"), ("a.jpg", b"\0\0\0\x18ftypheic"), ("a.xyz", b"\1\2\3")],
)
def test_a_file_of_another_kind_is_not_called_damaged(name, content):
    Path(name).write_bytes(content + bytes(99))
    with pytest.raises(ValueError, match=rf"^'{name}' is (?!.*damaged).*read"):
        tw.read_image(name)


def test_no_library_loads_until_a_file_needs_it():
    import subprocess
    import sys

    Image.fromarray(GREY).save("a.png")
    tifffile.imwrite("a.tif", GREY)
    script = (
        "import sys, texwidgets as tw;"
        "tw.write_image(tw.read_image('a.png') + tw.read_image('a.tif'), 'b.tif');"
        "print([m for m in ('rasterio', 'rioxarray', 'SimpleITK', 'nibabel', 'pydicom') if m in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
