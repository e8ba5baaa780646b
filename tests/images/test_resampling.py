import numpy as np
import pytest
import xarray as xr

import texwidgets as tw
from texwidgets.images.intake import as_pixels

RNG = np.random.default_rng(0)


def placed(function, side=96, step=0.5):
    y = xr.DataArray(40 - np.arange(side) * step, dims="y", attrs={"units": "mm"})
    x = xr.DataArray(7 + np.arange(side) * step, dims="x", attrs={"units": "mm"})
    return xr.DataArray(function(y.values[:, None], x.values) + np.zeros((side, side)), {"y": y, "x": x})


def smooth(y, x):
    return np.sin(y / 4) + np.cos(x / 5)


@pytest.mark.parametrize("spacing", [0.2, 0.8, (0.5, 1.3), "700 um", placed(smooth, 4, 0.9)])
def test_new_pixels_hold_the_values_of_their_places(spacing):
    result = tw.resample(placed(smooth), spacing)
    expected = smooth(result.y.values[:, None], result.x.values)
    np.testing.assert_allclose(result[5:-5, 5:-5], expected[5:-5, 5:-5], atol=0.01)
    (down, across), unit = as_pixels(result).spacing()
    assert (result.y[0] + down / 2, result.x[0] - across / 2, unit) == (
        pytest.approx(40.25),
        pytest.approx(6.75),
        "mm",
    )


def test_stripes_too_fine_for_the_new_pixels_vanish():
    stripes = placed(lambda y, x: np.sin(2 * np.pi * x / 1.7))
    assert np.abs(tw.resample(stripes, 1.5)[:, 2:-2]).max() < 0.03


def test_invalid_pixels_stay_invalid_and_enter_no_other():
    image = (
        placed(lambda y, x: np.where(x < 27, -9999, 100 + (y > 20))).astype("i2").assign_attrs(nodata=-9999)
    )
    result = tw.resample(image, 1)
    np.testing.assert_array_equal(result.isnull().all("y"), result.x < 27)
    assert set(np.unique(as_pixels(result).valid_grey())) == {100, 101}


def test_labels_are_not_mixed():
    labels = placed(lambda y, x: RNG.choice([0, 3, 9], (96, 96))).astype("u1")
    np.testing.assert_array_equal(tw.resample(labels, 1.5, labels=True), labels[1::3, 1::3])
    signed = (labels.astype("i1") - 3).assign_attrs(nodata=-3)
    xr.testing.assert_identical(tw.resample(signed, 1.5, labels=True), signed[1::3, 1::3])
    assert tw.resample(labels > 0, 0.7).dtype == bool


def test_bands_slices_order_and_type_are_kept():
    image = placed(lambda y, x: RNG.integers(200, size=(96, 96))).astype("u1")
    volume = image.expand_dims(band=list("ab"), z=[0.0, 3.0]).transpose("band", "x", "y", "z")
    result = tw.resample(volume, 1)
    assert result.dims == volume.dims and result.dtype == np.uint8 and result.z.values.tolist() == [0, 3]
    xr.testing.assert_equal(result.sel(band="b", z=3, drop=True).T, tw.resample(image, 1))
    assert tw.resample(volume, (1, 1, 1)).z.values.tolist() == pytest.approx([-1, 0, 1, 2, 3, 4])


def test_a_map_stays_on_the_map(geotiff):
    import rasterio

    tw.write_image(tw.resample(geotiff("a.tif", np.ones((20, 30), "u1")), 40), "b.tif")
    with rasterio.open("b.tif") as file:
        assert file.transform == rasterio.Affine(40, 0, 5e5, 0, -40, 4e6) and file.crs.to_epsg() == 32633


@pytest.mark.parametrize(
    ("image", "spacing", "message"),
    [
        (np.eye(9), 2, "no known, even pixel size"),
        (placed(smooth), "1 nm", "check its unit"),
        (placed(smooth), "1 degrees", "is in mm"),
        (placed(smooth), -1, "above 0"),
        (placed(smooth), (1, 1, 1), "only y and x"),
        (placed(smooth), xr.DataArray(np.eye(9)), "no known pixel size"),
    ],
)
def test_bad_requests_are_refused(image, spacing, message):
    with pytest.raises(ValueError, match=message):
        tw.resample(image, spacing)
