import csv

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from skimage.feature import graycomatrix, graycoprops

import texwidgets as tw
from texwidgets.measures.matrices import AGGREGATES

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


PYRADIOMICS = {
    "MaximumProbability": "joint_max",
    "JointAverage": "joint_avg",
    "SumSquares": "joint_var",
    "JointEntropy": "joint_entr",
    "DifferenceAverage": "diff_avg",
    "DifferenceVariance": "diff_var",
    "DifferenceEntropy": "diff_entr",
    "SumAverage": "sum_avg",
    "SumEntropy": "sum_entr",
    "JointEnergy": "energy",
    "Contrast": "contrast",
    "Id": "inv_diff",
    "Idn": "inv_diff_norm",
    "Idm": "inv_diff_mom",
    "Idmn": "inv_diff_mom_norm",
    "InverseVariance": "inv_var",
    "Correlation": "corr",
    "Autocorrelation": "auto_corr",
    "ClusterTendency": "clust_tend",
    "ClusterShade": "clust_shade",
    "ClusterProminence": "clust_prom",
    "Imc1": "info_corr1",
    "Imc2": "info_corr2",
}


@pytest.mark.parametrize("case", ["brain1", "breast1"])
@pytest.mark.parametrize(
    ("suffix", "aggregate"),
    [("", "3D_avg"), ("_2d", "2_5D_avg"), ("_combined", "3D_comb"), ("_FBN", "3D_avg")],
)
def test_mr_cases_match_pyradiomics(data, case, suffix, aggregate):
    pytest.importorskip("SimpleITK")
    with (data / "mr" / "baseline_glcm.csv").open() as file:
        reference = {row["featureName"]: row[case + suffix] for row in csv.DictReader(file)}
    image, mask = (data / "mr" / f"{case}_{part}.nrrd" for part in ("image", "label"))
    lowest = tw.haralick(image, mask=mask, bin_width=25).minimum
    bins = {"levels": 64} if suffix == "_FBN" else {"bin_width": 25, "minimum": lowest // 25 * 25}
    alone = tw.haralick(image, mask=mask, aggregate=aggregate, **bins)
    row = tw.haralick(image, labels=mask, aggregate=aggregate, **bins).sel(label=1)
    assert row.pixels == int(reference["diagnostics_Mask-original_VoxelNum"])
    for theirs, name in PYRADIOMICS.items():
        expected = pytest.approx(float(reference[f"original_glcm_{theirs}"]), rel=1e-9)
        assert (float(alone.sel(feature=name)), float(row.sel(feature=name))) == (expected, expected), name


@pytest.mark.parametrize("distance", [1, 3])
def test_each_direction_matches_scikit_image(distance):
    ours = tw.haralick(GRAVEL, bin_width=8, minimum=0, distance=distance, per_direction=True)
    assert ours.direction.values.tolist() == ["x", "x-y", "y", "x+y"]
    for row in ours:
        dx, dy = int(row.dx), int(row.dy)
        matrix = graycomatrix(GRAVEL // 8, [np.hypot(dx, dy)], [np.arctan2(dy, dx)], 32, symmetric=True)
        assert float(row.sel(feature="contrast")) == pytest.approx(graycoprops(matrix, "contrast").item())


@pytest.mark.parametrize("dim", ["z", "y", "x"])
def test_descending_coordinates_are_the_same_texture(dim):
    volume = xr.DataArray(GRAVEL.reshape(6, 10, 80), dims=("z", "y", "x"))
    volume = volume.assign_coords({d: np.arange(n) * 0.5 for d, n in volume.sizes.items()})
    turned = volume.sortby(dim, ascending=False)
    for function in (tw.haralick, tw.haralick_map):
        found = function(turned, per_direction=True)
        found = found.sortby(dim) if dim in found.dims else found
        xr.testing.assert_allclose(found, function(volume, per_direction=True))


def test_a_large_masked_volume_is_counted_as_its_pairs_are():
    rng = np.random.default_rng(0)
    volume, valid = rng.integers(0, 9, (9, 200, 600), np.int16), rng.random((9, 200, 600)) < 0.7
    ours = tw.haralick(volume, mask=valid, bin_width=1, distance=2, per_direction=True, features="contrast")
    gaps = (volume[2:, :-2, 2:] - volume[:-2, 2:, :-2])[valid[2:, :-2, 2:] & valid[:-2, 2:, :-2]]
    assert ours.sel(direction="x-y+z").item() == pytest.approx(np.mean(gaps**2), rel=1e-12)


@pytest.mark.parametrize("shape", [(511, 509), (1021, 1023)])
def test_an_image_shared_among_threads_or_tiles_matches_scikit_image(shape):
    codes = np.tile(tw.datasets.texture("brick").values // 8, (2, 2))[: shape[0], : shape[1]]
    matrices = graycomatrix(codes, [1], np.arange(4) * np.pi / 4, 32, symmetric=True, normed=True)
    ours = tw.haralick(codes, bin_width=1, features="energy").item()
    assert ours == pytest.approx(graycoprops(matrices, "ASM").mean(), rel=1e-12)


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
        (GRAVEL, {"value_range": (0, 9), "bin_width": 2}, "goes with levels"),
        (GRAVEL, {"distance": 80}, "distance=80 apart"),
        (GRAVEL, {"features": ["homogeneity"]}, "homogeneity is 'inv_diff_mom'"),
        (GRAVEL, {"per_direction": True, "aggregate": "2D_comb"}, "merges the directions"),
        (GRAVEL, {"aggregate": "4D"}, "2_5D_avg"),
    ],
)
def test_bad_input_is_explained(image, options, message):
    with pytest.raises(ValueError, match=message):
        tw.haralick(image, **options)
