import numpy as np
import pytest
import xarray as xr
from skimage.color import rgb2gray

from texwidgets.images.intake import as_pixels

RGB = np.random.default_rng(0).integers(0, 256, (6, 7, 3), np.uint8)


def test_luminance_is_scikit_images_and_keeps_grey_exactly():
    np.testing.assert_allclose(as_pixels(RGB).grey(), 255 * rgb2gray(RGB), atol=1e-4)
    grey = RGB[..., 0] / 7
    np.testing.assert_array_equal(as_pixels(np.dstack([grey] * 3)).grey(), grey)


def test_a_crop_takes_its_validity_along():
    crop = as_pixels([[1, np.nan, 3], [4, 5, 6]])[:, 1:]
    assert crop.valid_grey().tolist() == [3, 5, 6]


@pytest.mark.parametrize(
    ("y", "x", "expected"),
    [
        ([9.0, 7.0], [0.0, 0.5, 1.0], (2, 0.5)),
        ([0, 10], [5, 10, 15], (10, 5)),
        ([0, 1], [4, 5, 6], None),
        ([0.0, 1.0], [0.0, 1.0, 3.0], None),
        (["a", "b"], [0.0, 1.0, 2.0], None),
    ],
)
def test_spacing_needs_even_steps_that_are_not_mere_indices(y, x, expected):
    assert as_pixels(xr.DataArray(np.eye(2, 3), {"y": y, "x": x})).spacing()[0] == expected


def test_a_result_gets_the_images_order_coordinates_and_crs():
    coords = {"band": [1], "x": [1.5, 2.5, 3.5], "y": [9.0, 8.0]}
    image = xr.DataArray(np.arange(6).reshape(1, 3, 2), coords, attrs={"crs": "EPSG:32633", "patient": "A"})
    pixels = as_pixels(image)
    result = pixels.label(pixels.values)
    xr.testing.assert_equal(result, image.squeeze(drop=True))
    assert result.attrs == {"crs": "EPSG:32633"}
