import struct
import sys
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

import texwidgets as tw
from texwidgets.images.intake import as_pixels

RNG = np.random.default_rng(0)
GREY, RGB = RNG.integers(256, size=(21, 30), dtype="u1"), RNG.integers(256, size=(21, 30, 3), dtype="u1")


def png_16_bit(path):
    """Undo PNG's row filters by hand, since Pillow keeps only 8 bits of colour."""
    content = path.read_bytes()
    width, height, _, kind = struct.unpack(">IIBB", content[16:26])
    step = 2 * {0: 1, 2: 3, 4: 2, 6: 4}[kind]
    stream = zlib.decompressobj().decompress(content[content.index(b"IDAT") + 4 :])
    rows = np.zeros((height + 1, (width + 1) * step), int)
    for y, (method, *line) in enumerate(np.frombuffer(stream, "u1").reshape(height, -1).tolist(), 1):
        for x, byte in enumerate(line, step):
            left, up, corner = rows[y, x - step], rows[y - 1, x], rows[y - 1, x - step]
            paeth = min((left, up, corner), key=lambda v: abs(left + up - corner - v))
            rows[y, x] = (byte + (0, left, up, (left + up) // 2, paeth)[method]) % 256
    return rows[1:, step:].astype("u1").view(">u2").reshape(height, width, -1).squeeze()


def shown(path):
    with Image.open(path) as picture:
        mode = "RGBA" if picture.has_transparency_data and picture.mode != "LA" else picture.mode
        mode = {"1": "L", "P": "RGB", "CMYK": "RGB"}.get(mode, mode)
        upright = ImageOps.exif_transpose(picture)
        return np.array(upright if mode == picture.mode else upright.convert(mode))


def test_reference_pngs_and_jpegs(data):
    paths = [*(data / "formats").glob("png/*.png"), *(data / "formats").glob("jpeg/*.jpg")]
    assert len(paths) > 20
    for path in paths:
        expected = png_16_bit(path) if path.stem.endswith("16") else shown(path)
        np.testing.assert_array_equal(tw.read_image(path), expected, path.name)


@pytest.mark.parametrize(
    ("one", "other"),
    [("Landscape_1.jpg", "Landscape_6.jpg"), ("pil_sample_rgb.jpg", "pil_sample_cmyk.jpg")],
)
def test_one_scene_stored_in_two_ways_looks_the_same(data, one, other):
    a, b = (as_pixels(data / "formats" / "jpeg" / name).grey() for name in (one, other))
    assert np.corrcoef(a.ravel(), b.ravel())[0, 1] > 0.95


def test_reference_tiffs(data):
    folder = data / "formats" / "tiff"
    for path in set(folder.iterdir()) - {folder / "multipage.tiff"}:
        ours = tw.read_image(path).values
        if path.name == "tiff_16bit_RGB.tiff":
            assert ours.dtype == np.uint16 and (ours % 256).any()
            ours = ours >> 8
        np.testing.assert_array_equal(ours, shown(path), path.name)
    np.testing.assert_array_equal(*(tw.read_image(folder / name) for name in ("hopper4.tif", "hopper4I.tif")))


def test_reference_pages_of_two_sizes(data):
    path = data / "formats" / "tiff" / "multipage.tiff"
    with pytest.warns(UserWarning, match=r"\(20, 20\).*page="):
        volume = tw.read_image(path)
    with Image.open(path) as picture:
        for page, ours in enumerate([*volume, tw.read_image(path, page=2)]):
            picture.seek(page)
            np.testing.assert_array_equal(ours, picture.convert("RGB"))


@pytest.mark.parametrize("suffix", [".PNG", ".JPG", ".TIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation(tmp_path, suffix, orientation):
    path, exif = tmp_path / f"coupe à l'été{suffix}", Image.Exif()
    exif[274] = orientation
    Image.fromarray(RGB).save(path, exif=exif)
    image = tw.read_image(path)
    assert image.dims == ("y", "x", "channel") and image.name is None
    assert ("turned" in image.attrs.get("processing", "")) == (orientation > 1)
    np.testing.assert_array_equal(image, shown(path))


@pytest.mark.parametrize("suffix", [".png", ".gif", ".tif", ".bmp"])
def test_a_palette_gives_brightness_not_indices(tmp_path, suffix):
    picture = Image.fromarray(GREY)
    picture.putpalette(np.arange(256)[::-1].repeat(3).tolist())
    picture.save(tmp_path / f"a{suffix}")
    np.testing.assert_array_equal(tw.read_image(tmp_path / f"a{suffix}"), 255 - GREY)


@pytest.mark.parametrize("suffix", [".png", ".gif"])
def test_a_transparent_colour_is_invalid_and_frames_lie_along_time(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    Image.fromarray(GREY).convert("P").save(path, transparency=int(GREY[0, 0]), optimize=False)
    np.testing.assert_array_equal(as_pixels(path).valid, GREY[0, 0] != GREY)
    Image.fromarray(GREY).save(path, save_all=True, append_images=[Image.fromarray(255 - GREY)])
    np.testing.assert_array_equal(tw.read_image(path).transpose("time", ...), [GREY, 255 - GREY])


@pytest.mark.parametrize(
    ("stored", "options", "expected"),
    [
        (GREY.astype("u2") * 257, {"byteorder": ">", "compression": "lzw"}, GREY.astype("u2") * 257),
        (GREY.astype("u2"), {"photometric": "miniswhite"}, 65535 - GREY.astype("u2")),
        (GREY / 1, {"photometric": "miniswhite"}, -(GREY / 1)),
        (GREY > 99, {"photometric": "miniswhite"}, (GREY <= 99) * 255),
        (RGB.transpose(2, 0, 1), {"photometric": "rgb", "planarconfig": "separate"}, RGB),
        (np.dstack([255 - RGB, GREY * 0]), {"photometric": "separated"}, RGB),
        (np.stack([GREY] * 3), {"photometric": "minisblack"}, np.stack([GREY] * 3)),
        (
            np.dstack([GREY // 5, GREY * 0 + 51]),
            {"extrasamples": [1], "photometric": "minisblack"},
            GREY // 5 * 5,
        ),
    ],
)
def test_tiff_colour_models(tmp_path, stored, options, expected):
    tifffile.imwrite(tmp_path / "a.tif", stored, **options)
    np.testing.assert_array_equal(as_pixels(tmp_path / "a.tif").values, expected)


def test_ycbcr_tiffs_become_rgb(tmp_path):
    smooth = tw.datasets.texture("tissue").values[:32, :48]
    Image.fromarray(smooth).convert("YCbCr").save(tmp_path / "plain.tif")
    tifffile.imwrite(tmp_path / "jpeg.tif", smooth, compression="jpeg")
    for path in tmp_path.iterdir():
        assert np.abs(tw.read_image(path) / 1 - smooth).mean() < 4


def test_pages_written_one_by_one_are_a_volume_and_a_thumbnail_is_not(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(GREY)
        tiff.write(GREY[::2, ::2], subfiletype=1)
        tiff.write(255 - GREY)
    image = tw.read_image(tmp_path / "a.tif")
    assert image.dims == ("z", "y", "x")
    np.testing.assert_array_equal(image, [GREY, 255 - GREY])
    with pytest.raises(ValueError, match=r"3 page.*page=3"):
        tw.read_image(tmp_path / "a.tif", page=3)


def test_geotiff_nodata_coordinates_and_crs(tmp_path):
    heights = np.where(GREY < 20, -9999, GREY.astype("i2"))
    keys = (1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, 32633)
    tags = [(33550, "d", 3, (30, 20, 0)), (33922, "d", 6, (0, 0, 0, 5e5, 4e6, 0)), (42113, "s", 0, "-9999")]
    tifffile.imwrite(tmp_path / "a.tif", heights, extratags=[*tags, (34735, "H", 12, keys)])
    image = tw.read_image(tmp_path / "a.tif")
    assert image.crs == "EPSG:32633" and tw.read_image(tmp_path / "a.tif", raw=True).nodata == -9999
    assert (image.x[1], image.y[1]) == (5e5 + 45, 4e6 - 30)
    assert as_pixels(image).spacing() == ((20, 30), "m")
    np.testing.assert_array_equal(as_pixels(image).valid, GREY >= 20)


def test_a_tiff_mask_page_hides_pixels(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(RGB, metadata=None)
        tiff.write(GREY > 99, subfiletype=4, photometric="mask", metadata=None)
    np.testing.assert_array_equal(as_pixels(tmp_path / "a.tif").valid, GREY > 99)


@pytest.mark.parametrize(
    ("options", "spacing"),
    [
        ({"imagej": True, "resolution": (4, 2), "metadata": {"unit": "um"}}, ((0.5, 0.25), "µm")),
        ({"ome": True, "metadata": {"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.5}}, ((0.5, 0.25), "µm")),
        ({"resolution": (4e4, 2e4), "resolutionunit": "centimeter"}, ((0.5, 0.25), "µm")),
        ({"resolution": (300, 300), "resolutionunit": "inch"}, (None, "")),
    ],
)
def test_a_microscope_gives_a_spacing_and_a_printer_does_not(tmp_path, options, spacing):
    tifffile.imwrite(tmp_path / "a.tif", GREY, **options)
    assert as_pixels(tmp_path / "a.tif").spacing() == spacing


def test_bands_are_not_taken_for_alpha_or_slices(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.dstack([RGB, GREY]), photometric="rgb", extrasamples=[0])
    tifffile.imwrite(tmp_path / "b.tif", np.stack([GREY] * 2), imagej=True, metadata={"axes": "CYX"})
    for path in tmp_path.iterdir():
        with pytest.raises(ValueError, match="along 'band': pick one"):
            as_pixels(path)


def test_npy_is_labelled_and_never_unpickled(tmp_path):
    path = tmp_path / "a.npy"
    for array, dims in [(GREY.astype(">f4"), "y x"), (RGB, "y x channel"), (RGB.T, "z y x")]:
        np.save(path, array)
        assert tw.read_image(path).dims == tuple(dims.split())
        np.testing.assert_array_equal(tw.read_image(path), array)
    np.save(path, GREY.astype(object))
    with pytest.raises(ValueError, match="not an image"):
        tw.read_image(path)


def test_content_decides_the_format(tmp_path):
    (tmp_path / "a.jpg").write_bytes(imagecodecs.png_encode(RGB))
    np.testing.assert_array_equal(tw.read_image(tmp_path / "a.jpg"), RGB)


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".gif", ".tif", ".bmp", ".webp", ".npy"])
@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.9])
def test_a_cut_file_is_named(tmp_path, suffix, share):
    path = tmp_path / f"cut{suffix}"
    np.save(path, RGB) if suffix == ".npy" else Image.fromarray(RGB).save(path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(ValueError, match=r"cut\..*(damaged|empty)"):
        tw.read_image(path)


def test_a_stack_that_lost_pages_is_not_read_as_a_shorter_one(tmp_path):
    path = tmp_path / "a.tif"
    Image.fromarray(GREY).save(path, save_all=True, append_images=[Image.fromarray(GREY)] * 4)
    with tifffile.TiffFile(path) as tiff:
        end = tiff.pages[3].offset
    path.write_bytes(path.read_bytes()[:end])
    with pytest.raises(ValueError, match="damaged"):
        tw.read_image(path)


def test_a_trillion_pixels_are_refused(tmp_path):
    png = bytearray(imagecodecs.png_encode(GREY))
    png[16:24] = struct.pack(">II", 10**6, 10**6)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (tmp_path / "a.png").write_bytes(png)
    tifffile.imwrite(tmp_path / "a.tif", GREY, metadata=None)
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+b") as tiff:
        for tag in ("ImageWidth", "ImageLength"):
            tiff.pages[0].tags[tag].overwrite(10**6)
    with (tmp_path / "a.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "u1", "fortran_order": False, "shape": (10**6,) * 2}
        )
    for path in tmp_path.iterdir():
        with pytest.raises(ValueError, match=r"claims 1,000,000 x 1,000,000.*limit"):
            tw.read_image(path)


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".gif"])
def test_pillows_own_limit_neither_applies_nor_changes(tmp_path, monkeypatch, suffix):
    Image.fromarray(GREY).save(tmp_path / f"a{suffix}")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    assert tw.read_image(tmp_path / f"a{suffix}").shape == GREY.shape
    assert Image.MAX_IMAGE_PIXELS == 10


@pytest.mark.parametrize(
    ("module", "start"), [("pydicom", bytes(128) + b"DICM"), ("nibabel", bytes(344) + b"n+1\0")]
)
def test_a_missing_extra_is_named(monkeypatch, tmp_path, module, start):
    (tmp_path / "scan").write_bytes(start)
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=rf"{module}.*texwidgets\[medical\]"):
        tw.read_image(tmp_path / "scan")


def test_what_is_not_a_file_is_explained(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.png"):
        tw.read_image(tmp_path / "absent.png")
    with pytest.raises(IsADirectoryError, match="read_folder"):
        tw.read_image(tmp_path)
    with pytest.raises(TypeError, match="path is"):
        tw.read_image(GREY)


def test_a_small_file_that_claims_billions_of_pixels_is_damaged(tmp_path):
    Image.fromarray(GREY).save(tmp_path / "a.jpg")
    Image.fromarray(GREY).save(tmp_path / "a.gif")
    for name, order, sides in (("a.jpg", ">HH", GREY.shape), ("a.gif", "<HH", GREY.shape[::-1])):
        content = (tmp_path / name).read_bytes()
        (tmp_path / name).write_bytes(
            content.replace(struct.pack(order, *sides), struct.pack(order, 60000, 60000))
        )
    tifffile.imwrite(tmp_path / "a.tif", GREY, metadata=None, compression="lzw", tile=(16, 16))
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+b") as tiff:
        for tag in ("ImageWidth", "ImageLength"):
            tiff.pages[0].tags[tag].overwrite(60000)
    for path in tmp_path.iterdir():
        with pytest.raises(ValueError, match=r"damaged.*too few"):
            tw.read_image(path)
