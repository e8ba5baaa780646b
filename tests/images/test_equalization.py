import numpy as np
import pytest
import xarray as xr
from scipy import stats

import texwidgets as tw
from texwidgets.images.equalization import target_cdf

TRUNCATED = stats.truncnorm(-3, 3, loc=1 / 2, scale=1 / 6)
RNG = np.random.default_rng(0)
IMAGES = {
    "uint8": RNG.integers(0, 256, (30, 40)).astype(np.uint8),
    "int16": RNG.integers(-300, 300, (30, 40)).astype(">i2"),
    "float32": RNG.normal(size=(30, 40)).astype(np.float32),
    "signed zeros": np.round(RNG.normal(size=(30, 40))),
    "last bits": 1 + RNG.integers(0, 500, (30, 40)) * 2.0**-52,
    "bytes as floats": RNG.integers(0, 100, (30, 40)) / 255,
    "shared among threads": np.round(RNG.normal(size=(700, 600)), 4) + RNG.integers(0, 3, (700, 600)) * 1e-13,
    "mostly one value": np.where(RNG.random((400, 400)) < 0.8, 0.0, RNG.normal(size=(400, 400))),
    "int64": 2**62 + RNG.integers(0, 500, (30, 40)),
}


@pytest.mark.parametrize("name", IMAGES)
def test_values_are_the_targets_quantiles_at_the_mid_ranks(name, monkeypatch):
    monkeypatch.setenv("TEXWIDGETS_THREADS", "3")
    image = IMAGES[name]
    quantiles = (stats.rankdata(image).astype(float).reshape(image.shape) - 0.5) / image.size
    np.testing.assert_allclose(tw.equalize(image, "uniform"), quantiles)
    np.testing.assert_allclose(tw.equalize(image), TRUNCATED.ppf(quantiles), rtol=0, atol=1e-11)


def test_a_reference_gives_its_own_values_in_the_images_order():
    assert tw.equalize([[0.3, 0.1], [0.9, 0.2]], [[5, 50], [7, 6]]).values.tolist() == [[7, 5], [50, 6]]


def test_invalid_pixels_are_nan_and_take_no_rank():
    image = xr.DataArray([[1, -9], [2, 3]], {"row": [5, 6]}, ("row", "column"), attrs={"nodata": -9})
    result = tw.equalize(image, "uniform", mask=[[1, 1], [1, 0]])
    np.testing.assert_array_equal(result, [[0.25, np.nan], [0.75, np.nan]])
    assert result.row.values.tolist() == [5, 6]


def test_the_gaussian_bins_follow_the_truncated_normal():
    np.testing.assert_allclose(target_cdf("gaussian", 10), TRUNCATED.cdf(np.linspace(0, 1, 11)), atol=1e-14)


@pytest.mark.parametrize(
    ("image", "target", "message"),
    [
        ([[1, 1]], "uniform", "constant"),
        ([[1, 2]], "normal", "target='normal'"),
        ([[1, 2]], None, "target=None"),
    ],
)
def test_bad_input_is_named(image, target, message):
    with pytest.raises(ValueError, match=message):
        tw.equalize(image, target)
