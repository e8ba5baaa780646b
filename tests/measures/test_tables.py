import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

import texwidgets as tw
from texwidgets.measures.matrices import AGGREGATES

GRAVEL = tw.datasets.texture("gravel").values[:60, :80]
RULES = [{}, {"levels": 7}, {"bin_width": 9}, {"bin_width": 30, "minimum": -40}, {"value_range": (50, 150)}]


@settings(max_examples=60, deadline=None)
@given(st.integers(0, 10**6), st.sampled_from(AGGREGATES), st.sampled_from(RULES), st.integers(1, 2))
def test_each_row_is_the_call_with_that_regions_mask(seed, aggregate, rule, distance):
    rng = np.random.default_rng(seed)
    shape = [(14, 15), (5, 8, 9)][seed % 2]
    image, valid = rng.integers(0, 200, shape), rng.random(shape) < 0.9
    labels = rng.choice([0, 3, 4, 70000, 2**40], shape, p=[0.1, 0.5, 0.3, 0.09, 0.01])
    options = {"aggregate": aggregate, "distance": distance, **rule}
    options["per_direction"] = aggregate.endswith("avg") and seed % 3 == 0
    table = tw.haralick(image, labels=labels, mask=valid, **options)
    assert table.label.values.tolist() == np.unique(labels[labels > 0]).tolist()
    for row in table:
        region = valid & (labels == row.label.item())
        assert row.pixels == region.sum()
        if row.pairs.any():
            alone = tw.haralick(image, mask=region, **options)
            np.testing.assert_allclose(row, alone, rtol=1e-9, atol=1e-7)
            assert (row.levels, row.minimum, row.bin_width) == (alone.levels, alone.minimum, alone.bin_width)
        else:
            assert row.isnull().all()
            with pytest.raises(ValueError, match=r"too small|constant|no valid pixel"):
                tw.haralick(image, mask=region, **options)


def test_many_regions_keep_their_order():
    numbers = np.random.default_rng(0).permutation(300) + 1
    labels = numbers.reshape(15, 20).repeat(4, axis=0).repeat(4, axis=1).astype(np.uint16)
    table = tw.haralick(GRAVEL, labels=labels)
    for number in (1, 129, 300):
        np.testing.assert_allclose(
            table.sel(label=number), tw.haralick(GRAVEL, mask=labels == number), atol=1e-9
        )
    assert table.to_pandas().shape == (300, 25)
    assert table.to_dataset("feature").to_dataframe()["pixels"].tolist() == [16] * 300


def test_a_flat_region_has_features_only_if_bins_have_a_width():
    image, labels = GRAVEL.copy(), np.ones(GRAVEL.shape, int)
    image[:5], labels[:5] = 17, 2
    assert tw.haralick(image, labels=labels).sel(label=2).isnull().all()
    row = tw.haralick(image, labels=labels, bin_width=8, minimum=0).sel(label=2)
    assert row.sel(feature=["joint_avg", "energy", "contrast", "corr"]).values.tolist() == [3, 1, 0, 1]
    np.testing.assert_array_equal(row, tw.haralick(image, mask=labels == 2, bin_width=8, minimum=0))


def test_a_list_is_a_row_for_each_image_and_no_image_fails_the_rest():
    images = [GRAVEL, GRAVEL[::-1] // 2, GRAVEL[:1, :1], GRAVEL * 0, GRAVEL * np.nan, GRAVEL]
    table = tw.haralick(images, mask=[None, GRAVEL > 90, None, None, None, GRAVEL < 0])
    assert table.dims == ("image", "feature")
    assert table.pixels.values.tolist() == [4800, (GRAVEL > 90).sum(), 1, 4800, 0, 0]
    np.testing.assert_allclose(table[:2], [tw.haralick(GRAVEL), tw.haralick(images[1], mask=GRAVEL > 90)])
    assert table[2:].isnull().all()


def test_named_images_with_labels_of_their_own(tmp_path):
    ones = np.ones(GRAVEL.shape, np.uint8)
    table = tw.haralick(
        {"a": GRAVEL, "b": GRAVEL.T, "c": GRAVEL}, labels={"b": 5 * ones.T, "a": ones, "c": 0 * ones}
    )
    assert table.dims == ("image", "label", "feature")
    assert table.pixels.values.tolist() == [[4800, 0], [0, 4800], [0, 0]]
    np.testing.assert_allclose(table.sel(image="b", label=5), tw.haralick(GRAVEL))
    tw.save(table, tmp_path / "table.nc")
    xr.testing.assert_identical(tw.load(tmp_path / "table.nc"), table)


def test_one_mask_serves_every_image():
    for mask in (np.s_[:30, :], np.arange(60)[:, None].repeat(80, axis=1) < 30):
        np.testing.assert_allclose(tw.haralick([GRAVEL, GRAVEL], mask=mask)[1], tw.haralick(GRAVEL[:30]))


def test_each_band_has_its_rows_and_bins():
    bands = xr.DataArray([GRAVEL, GRAVEL[::-1] * 9.0], {"band": ["red", "infrared"]}, ("band", "y", "x"))
    labels = 1 + (np.arange(80) > 30) + np.zeros((60, 1), int)
    table = tw.haralick(bands, labels=labels)
    assert table.dims == ("label", "band", "feature")
    np.testing.assert_allclose(table.sel(band="infrared"), tw.haralick(bands[1], labels=labels))
    np.testing.assert_allclose(tw.haralick(bands).sel(band="red"), tw.haralick(GRAVEL))


def test_labels_are_placed_by_their_coordinates():
    image = xr.DataArray(GRAVEL, {"y": np.arange(60) * 2.0, "x": np.arange(80) * 2.0})
    labels = 1 + (image.y > 30) + 2 * (image.x > 50)
    xr.testing.assert_identical(
        tw.haralick(image, labels=labels[::-1].T), tw.haralick(image, labels=labels.values)
    )


@pytest.mark.parametrize(
    ("image", "options", "message"),
    [
        (GRAVEL, {"labels": GRAVEL * 0}, "0 all over"),
        (GRAVEL, {"labels": GRAVEL[1:]}, "shape"),
        (GRAVEL / 255, {"labels": GRAVEL // 64, "bin_width": 25}, "one bin"),
        ([GRAVEL / 255] * 2, {"bin_width": 25}, "one bin"),
        ([GRAVEL] * 2, {"mask": [GRAVEL > 9] * 3}, "3 items for 2 images"),
        ([GRAVEL, GRAVEL.reshape(6, 10, 80)], {}, "an image and a volume"),
        (GRAVEL, {"labels": GRAVEL // 64, "bin_width": 0.01}, "in label 1"),
    ],
)
def test_bad_input_is_explained(image, options, message):
    with pytest.raises(ValueError, match=message):
        tw.haralick(image, **options)


def test_a_cohort_outlives_a_missing_label_and_takes_its_masks_as_a_stack():
    image = np.random.default_rng(0).integers(0, 99, (6, 8))
    labels = np.arange(48).reshape(6, 8) // 16
    table = tw.haralick([image, image], mask=[(labels, 1), (labels, 5)])
    assert table.pixels.values.tolist() == [16, 0] and table[1].isnull().all()
    np.testing.assert_array_equal(
        tw.haralick([image, image], mask=np.stack([labels == 1, labels == 5])), table
    )
