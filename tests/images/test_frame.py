import dask.array as da
import numpy as np
import pytest
import xarray as xr

from texwidgets.images.frame import Frame, PixelSizeError
from texwidgets.images.intake import as_pixels
from texwidgets.images.regions import as_labels, as_region, as_samples
from texwidgets.images.resampling import resample

RNG = np.random.default_rng(0)


def placed(values, step=0.5, unit="mm"):
    dims = "zyx"[-values.ndim :]
    steps = np.broadcast_to(step, values.ndim)
    axes = zip(dims, values.shape, steps, strict=True)
    return xr.DataArray(values, {d: (d, np.arange(n) * s, {"units": unit}) for d, n, s in axes}, list(dims))


IMAGE = placed(RNG.random((6, 8)))
VOLUME = placed(RNG.random((5, 6, 8)), (2, 0.5, 0.5))


def test_geometry_follows_crops_and_slices():
    pixels = as_pixels(VOLUME)
    assert pixels[1:2, 2:, ::2].spacing() == ((2, 0.5, 1), "mm")
    plane = pixels[3][1:4]
    xr.testing.assert_identical(plane.label(plane.values), VOLUME[3, 1:4])


def test_each_axis_has_its_own_unit():
    volume = VOLUME.assign_coords(z=("z", np.arange(5) * 2000.0, {"units": "um"}))
    assert as_pixels(volume).spacing()[0] == pytest.approx((2, 0.5, 0.5))


def test_leading_dims_are_labelled():
    pixels = as_pixels(IMAGE.T)
    result = pixels.label(np.stack([pixels.values] * 2), leading={"feature": ["a", "b"]})
    xr.testing.assert_equal(result.sel(feature="b", drop=True), IMAGE.T)


@pytest.mark.parametrize("lazy", [False, True])
def test_a_conformed_image_is_labelled_in_the_users_order(lazy):
    given = VOLUME[:, ::-1].transpose("x", "z", "y")
    pixels = Frame.of([as_pixels(IMAGE)]).conform(as_pixels(given.chunk(3) if lazy else given, lazy=True))
    np.testing.assert_array_equal(pixels.values, VOLUME)
    xr.testing.assert_identical(pixels.label(pixels.values).compute(), given)
    mask = np.zeros(given.shape, bool)
    mask[1:4, :2, :3] = True
    for region in (np.s_[1:4, :2, :3], mask, given.copy(data=mask), (mask * 7, 7)):
        part = as_region(region, pixels).cut(pixels)
        xr.testing.assert_identical(part.label(part.values), given[1:4, :2, :3])


def test_an_image_without_coordinates_is_taken_as_stored():
    north_up, bare = as_pixels(IMAGE[::-1]), as_pixels(IMAGE.values)
    assert Frame.of([north_up]).conform(bare) is bare
    assert Frame.of([bare]).conform(north_up) is north_up


def test_another_pixel_size_is_refused_with_a_remedy_that_works():
    frame = Frame.of([as_pixels(IMAGE.values), as_pixels(IMAGE), as_pixels(placed(IMAGE.values, 500, "um"))])
    fine = placed(IMAGE.values, 250, "microns")
    with pytest.raises(PixelSizeError, match=r"tw.resample\(image, \(500.0, 500.0\)\)") as caught:
        frame.conform(as_pixels(fine))
    assert frame.conform(as_pixels(resample(fine, caught.value.spacing))).shape == (3, 4)
    with pytest.raises(PixelSizeError, match="one reference system"):
        Frame.of([as_pixels(IMAGE), as_pixels(placed(IMAGE.values, 0.5, "degrees"))])


@pytest.mark.parametrize("image", [IMAGE[::-1], VOLUME, IMAGE.values])
def test_a_frame_survives_its_attributes(image):
    frame = Frame.of([as_pixels(image)])
    assert Frame.from_attrs(frame.to_attrs()) == frame


def test_labels_are_placed_whether_they_cover_more_or_less():
    labels = VOLUME.copy(data=RNG.integers(1, 9, VOLUME.shape))
    np.testing.assert_array_equal(as_labels(labels[:, ::-1], as_pixels(VOLUME[2, 1:4])), labels[2, 1:4])
    expected = np.zeros(VOLUME.shape, int)
    expected[3, 1:4] = labels[3, 1:4]
    np.testing.assert_array_equal(as_labels(labels[3, 3:0:-1], as_pixels(VOLUME)), expected)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (IMAGE, "whole numbers"),
        (np.full((6, 8), -3), "holds -3"),
        (RNG.integers(0, 9, (6, 8, 3)), "bands that differ"),
        (placed(np.ones((6, 8)), 0.6), "does not lie on the image"),
        (np.ones((8, 6)), r"shape \(8, 6\)"),
    ],
)
def test_bad_labels_are_refused(labels, message):
    with pytest.raises(ValueError, match=message):
        as_labels(labels, as_pixels(IMAGE))


@pytest.mark.parametrize("image", [IMAGE, da.from_array(IMAGE.values, 3)])
def test_a_two_valued_sample_is_a_region(image):
    mask, pixels = IMAGE.values > 0.5, as_pixels(image, lazy=True)
    found = as_samples([mask * 255, np.s_[:2, :3], IMAGE, mask[1:]], pixels)
    assert [p.name for p in found.images] == ["sample[2]", "sample[3]"]
    np.testing.assert_array_equal(found.regions[0].mask(pixels.shape), mask)
    assert found.cut(pixels)[1].shape == (2, 3)


def test_on_a_two_valued_image_the_user_says_which_is_meant():
    mask = IMAGE.values > 0.5
    pixels = as_pixels(~mask)
    with pytest.raises(ValueError, match="mask or a texture"):
        as_samples(mask, pixels)
    assert as_samples((mask, 1), pixels).regions and as_samples([mask], pixels).images
