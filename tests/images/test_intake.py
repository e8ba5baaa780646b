import dask.array as da
import numpy as np
import pytest
import xarray as xr
from PIL import Image

from texwidgets.images.intake import as_pixel_list, as_pixels, require_contrast, require_luminance

RNG = np.random.default_rng(0)
GREY = RNG.integers(0, 200, (6, 8), np.uint8)
USE = RNG.random(GREY.shape) < 0.7
PLACED = xr.DataArray(GREY, {"y": np.arange(6.0), "x": 100 + np.arange(8.0)})
MASK = PLACED.copy(data=USE)

IMAGES = {
    "big-endian": GREY.astype(">u2"),
    "half floats": GREY.astype(np.float16),
    "nested list": GREY.tolist(),
    "one channel": GREY[..., None],
    "Pillow palette": Image.fromarray(GREY).convert("P"),
    "Pillow 16-bit": Image.frombytes("I;16L", (8, 6), GREY.astype("<u2").tobytes()),
    "x before y": PLACED.T,
    "lon before lat": xr.DataArray(GREY.T, dims=("lon", "lat")),
    "r and c": xr.DataArray(GREY, dims=("r", "c")),
    "a band": PLACED.expand_dims("band"),
    "c first": PLACED.expand_dims(c=3),
    "chunks": da.from_array(GREY, ((1, 5), (3, 0, 5))),
}
HOLED = {
    "NaN": np.where(USE, GREY, np.nan),
    "infinite": np.where(USE, GREY, -np.inf),
    "masked": np.ma.array(GREY, mask=~USE),
    "masked chunks": da.ma.masked_array(da.from_array(GREY, 4), ~USE),
    "masked float chunks": da.ma.masked_array(da.from_array(GREY * 1.0, 4), ~USE),
    "nodata": PLACED.where(USE, 255).assign_attrs(nodata=255),
    "rounded nodata": PLACED.where(USE, -9999.9).astype("f4").assign_attrs(_FillValue=-9999.9),
    "transparent": np.dstack([GREY] * 3 + [USE * np.uint8(255)]),
}
MASKS = {
    "booleans": USE,
    "255": USE * np.uint8(255),
    "NaN": np.where(USE, 1, np.nan),
    "list": USE.tolist(),
    "Pillow": Image.fromarray(USE),
    "colour": np.dstack([USE] * 3),
    "masked": np.ma.array(np.ones(USE.shape, bool), mask=~USE),
    "chunks": da.from_array(USE * 3, 5),
    "masked chunks": da.ma.masked_array(da.ones(USE.shape, chunks=4), ~USE),
    "transposed": MASK.T,
    "upside down": MASK[::-1],
    "a band": MASK[:, ::-1].expand_dims("band"),
    "rounded coordinates": MASK.assign_coords(x=MASK.x + 1e-3),
    "nodata": MASK.copy(data=np.where(USE, 1, 255)).assign_attrs(nodata=255),
    "inherited nodata": MASK.assign_attrs(nodata=1),
}


@pytest.mark.parametrize("name", IMAGES)
def test_every_form_of_an_image_gives_its_values(name):
    pixels = as_pixels(IMAGES[name])
    np.testing.assert_array_equal(pixels.grey(), GREY)
    assert pixels.valid is None and pixels.values.dtype.isnative


@pytest.mark.parametrize("name", HOLED)
def test_every_way_to_mark_invalid_pixels(name):
    pixels = as_pixels(HOLED[name])
    np.testing.assert_array_equal(pixels.valid, USE)
    np.testing.assert_array_equal(pixels.valid_grey(), GREY[USE])


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize("name", MASKS)
def test_every_form_of_a_mask(name, lazy):
    pixels = as_pixels(PLACED.chunk(4) if lazy else PLACED, MASKS[name], lazy=True)
    assert pixels.lazy == lazy
    np.testing.assert_array_equal(pixels.compute().valid, USE)


def test_an_unlabelled_mask_is_in_the_images_own_order():
    np.testing.assert_array_equal(as_pixels(PLACED.T, USE.T).valid, USE)


@pytest.mark.parametrize(
    ("mask", "message"),
    [
        (MASK.assign_coords(x=MASK.x + 1), r"mask runs from 101.0 to 108.0 along 'x', but image from 100.0"),
        (USE[1:], r"mask has shape \(5, 8\) but image has shape \(6, 8\)"),
        (USE + 1, r"several nonzero values \(\[1, 2\]\)"),
        (USE * 0, "no valid pixel"),
        (True, "mask is True"),
    ],
)
def test_a_bad_mask_is_refused(mask, message):
    with pytest.raises((ValueError, TypeError), match=message):
        as_pixels(PLACED, mask)


@pytest.mark.parametrize(
    ("dims", "shape", "expected"),
    [
        ("zrc", (5, 6, 3), (5, 6, 3)),
        ("abc", (5, 6, 7), (5, 6, 7)),
        ("abc", (5, 6, 3), (5, 6)),
        ("yxz", (5, 6, 3), (3, 5, 6)),
        ("CZYX", (3, 2, 5, 6), (2, 5, 6)),
    ],
)
def test_names_tell_channels_from_space(dims, shape, expected):
    assert as_pixels(xr.DataArray(np.zeros(shape), dims=list(dims))).shape == expected


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (np.zeros((3, 9, 3)), "could be channels or a volume"),
        (xr.DataArray(np.zeros((9, 9, 3)), dims=list("yxs")), "could be channels or slices"),
        (xr.DataArray(np.zeros((1, 1, 9, 9)), dims=list("tzyx")), r"image.isel\(t=0\)"),
        (PLACED.expand_dims(band=7), "7 values along 'band'"),
        (PLACED.expand_dims(c=7), "7 values along 'c'"),
        (PLACED.to_dataset(name="red"), "pick one variable"),
        (np.zeros((0, 4)), "empty"),
        ([[1, 2], [3]], "rows of different lengths"),
        ([PLACED, PLACED[1:]], "2 separate image"),
        (GREY * 1j, "complex"),
        (da.from_array(GREY)[da.from_array(USE[:, 0])], "compute_chunk_sizes"),
    ],
)
def test_what_is_no_image_is_refused(image, message):
    with pytest.raises((ValueError, TypeError), match=message):
        as_pixels(image)


def test_a_list_is_never_stacked():
    with pytest.raises(ValueError, match=r"numpy\.stack"):
        as_pixels([GREY, GREY])


def test_nodata_in_any_band_makes_the_pixel_invalid():
    image = xr.DataArray([[[9, 0, 7], [1, 2, 3]]], dims=("y", "x", "rgb"), attrs={"nodata": 0})
    assert as_pixels(image).valid.tolist() == [[False, True]]


def test_every_band_is_kept_with_its_name_up_to_the_limit():
    scene = PLACED.expand_dims(band=list("pqrst"))
    pixels = as_pixels(scene, bands=True)[1:]
    assert pixels.values.shape == (5, 8, 5) and pixels.band_names == tuple("pqrst")
    with pytest.raises(ValueError, match="5 bands: pick one"):
        require_luminance(pixels)
    with pytest.raises(ValueError, match="up to 64"):
        as_pixels(PLACED.expand_dims(band=65), bands=True)


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_channel_axis_settles_a_bare_array(axis):
    bands = np.stack([GREY, GREY + 1, GREY + 2, USE * np.uint8(255)], axis)
    pixels = as_pixels(bands, bands=True, channel_axis=axis)
    assert pixels.valid is None
    np.testing.assert_array_equal(pixels.values, np.moveaxis(bands, axis, -1))


def test_a_fourth_band_is_alpha_only_where_that_is_plain():
    four = np.dstack([GREY] * 3 + [GREY * USE])
    with pytest.raises(ValueError, match="channel_axis=-1"):
        as_pixels(four, bands=True)
    image = xr.DataArray(four, dims=("y", "x", "channel"))
    assert as_pixels(image, bands=True).band_count == 4
    assert as_pixels(image.assign_coords(channel=["red", "green", "blue", "alpha"])).colour


@pytest.mark.parametrize("mask", [USE, USE.tolist(), [USE, MASK], np.stack([USE, USE]), (USE * 3, 3)])
def test_a_list_takes_one_mask_for_all_or_one_each(mask):
    for pixels in as_pixel_list([GREY, PLACED], mask):
        np.testing.assert_array_equal(pixels.valid, USE)


def test_masks_in_a_list_may_be_absent_or_empty_but_not_too_few():
    first, second = as_pixel_list([GREY, GREY], [None, USE * 0], empty=True)
    assert first.valid is None and not second.valid.any()
    with pytest.raises(ValueError, match="2 masks for 3 images"):
        as_pixel_list([GREY] * 3, [USE] * 2)


def test_time_is_not_depth():
    film = PLACED.expand_dims(time=3)
    with pytest.raises(ValueError, match="not depth"):
        as_pixels(film)
    assert as_pixels(film, series=True).is_series
    np.testing.assert_array_equal(as_pixels(film, MASK[::-1], series=True).valid, [USE] * 3)
    assert [p.shape for p in as_pixel_list(film)] == [(6, 8)] * 3
    assert [p.shape for p in as_pixel_list([film], one_each=True)] == [(3, 6, 8)]


def test_a_sample_is_one_image_or_several():
    assert [p.name for p in as_pixel_list(GREY.tolist())] == ["sample"]
    assert [p.shape for p in as_pixel_list(iter([GREY, GREY.T]))] == [(6, 8), (8, 6)]
    with pytest.raises(ValueError, match="empty list"):
        as_pixel_list([])
    with pytest.raises(TypeError, match="sample is a dict"):
        as_pixel_list({"grass": GREY})


def test_contrast_is_sought_beyond_the_first_corner():
    image = np.zeros((40, 40))
    with pytest.raises(ValueError, match="constant"):
        require_contrast([as_pixels(image)])
    image[-1, -1] = 1
    require_contrast([as_pixels(image)])


def test_of_too_many_dims_the_advice_is_to_pick_a_time():
    with pytest.raises(ValueError, match=r"isel\(time=0\)"):
        as_pixels(xr.DataArray(np.ones((2, 2, 5, 5)), dims=("z", "time", "y", "x")))


def test_a_box_of_numbers_is_told_to_be_slices():
    with pytest.raises(ValueError, match="give slices"):
        as_pixels(GREY, (0, 0, 4, 4))
