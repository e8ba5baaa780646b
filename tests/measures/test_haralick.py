import csv

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from skimage.feature import graycomatrix, graycoprops

import texwidgets as tw
from texwidgets.measures.haralick_features import AGGREGATES

GRAVEL = tw.datasets.texture("gravel").values[:60, :80]


@pytest.mark.parametrize("aggregate", AGGREGATES)
@pytest.mark.parametrize("files", [("phantom_zyx.npy", "mask_zyx.npy"), ("phantom.nii.gz", "mask.nii.gz")])
def test_the_ibsi_phantom_matches_to_three_figures(data, aggregate, files):
    if files[0].endswith("gz"):
        pytest.importorskip("nibabel")
    with (data / "ibsi" / "reference.csv").open() as file:
        reference = {row["tag"]: float(row["reference value"]) for row in csv.DictReader(file, delimiter=";")}
    phantom, mask = (data / "ibsi" / name for name in files)
    features = tw.haralick(phantom, mask=mask, bin_width=1, aggregate=aggregate).to_series()
    assert len(features) == 25
    for name, value in features.items():
        assert float(f"{value:.3g}") == reference[f"cm_{name}_{aggregate}"], name


@given(st.integers(0, 10**6), st.integers(2, 70), st.sampled_from(["uint8", "int16", ">u2", "f4", "f8"]))
def test_bin_count_and_features_match_scikit_image(seed, levels, dtype):
    image = np.random.default_rng(seed).integers(3, 200, (9, 14))
    codes = np.minimum(levels * (image - image.min()) // np.ptp(image), levels - 1).astype(np.uint8)
    matrices = graycomatrix(codes, [1], np.arange(4) * np.pi / 4, levels, symmetric=True, normed=True)
    ours = tw.haralick(image.astype(dtype), levels=levels).to_series()
    names = {"contrast": "contrast", "inv_diff_mom": "homogeneity", "energy": "ASM", "corr": "correlation"}
    for name, theirs in names.items():
        assert ours[name] == pytest.approx(graycoprops(matrices, theirs).mean())
    assert ours["joint_avg"] == pytest.approx(graycoprops(matrices, "mean").mean() + 1)


def test_a_minimum_fixes_what_levels_mean():
    features = tw.haralick([[-950, -940, -900]], bin_width=25, minimum=-1000)  # levels 3, 3 and 5
    assert features.sel(feature="joint_avg") == 3.5


def test_hidden_pixels_and_empty_slices_change_nothing():
    volume = np.full((3, 70, 90), 1e9)
    volume[1, 5:65, 5:85] = GRAVEL
    for aggregate in AGGREGATES:
        ours = tw.haralick(volume, mask=volume < 1e9, aggregate=aggregate)
        xr.testing.assert_allclose(ours, tw.haralick(GRAVEL, aggregate=aggregate))


def test_a_flat_slice_gives_finite_features():
    assert np.isfinite(tw.haralick(np.stack([GRAVEL, GRAVEL * 0]), aggregate="2D_avg")).all()


@pytest.mark.parametrize("aggregate", AGGREGATES[::2])
def test_dask_equals_eager(aggregate):
    pytest.importorskip("dask")
    volume = xr.DataArray(GRAVEL.reshape(3, 20, 80), dims=("z", "y", "x"))
    lazy = tw.haralick(volume.chunk(z=2, x=30), aggregate=aggregate)
    xr.testing.assert_identical(lazy, tw.haralick(volume, aggregate=aggregate))


@pytest.mark.parametrize(
    ("image", "options", "message"),
    [
        (GRAVEL * 0, {}, "constant"),
        ([[1, np.nan, 2]], {}, "too small"),
        (GRAVEL, {"levels": 65536}, "levels=65536.*1024"),
        (GRAVEL, {"bin_width": 1e-9}, "more than 1024 levels"),
        (GRAVEL / 255, {"bin_width": 25}, "one bin"),
        (GRAVEL, {"levels": 8, "bin_width": 2}, "not both"),
        (GRAVEL, {"minimum": 100}, "minimum=100"),
        (GRAVEL, {"aggregate": "4D"}, "2_5D_avg"),
    ],
)
def test_bad_input_is_explained(image, options, message):
    with pytest.raises(ValueError, match=message):
        tw.haralick(image, **options)
