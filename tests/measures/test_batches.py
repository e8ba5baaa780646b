import itertools

import numpy as np
import pytest
import xarray as xr
from scipy.ndimage import gaussian_filter

import texwidgets as tw

QUICK = {"levels": 8, "method": "frequency", "offsets": 1}


def fields(count, grain=1.5, seed=0, side=48):
    noise = np.random.default_rng(seed).normal(size=(count, side, side))
    return list(gaussian_filter(noise, (0, *np.broadcast_to(grain, 2)), mode="wrap"))


def test_the_test_is_that_of_dealing_the_images_by_hand():
    images = fields(3) + fields(5, 1.55, seed=1)
    pdfs = [tw.two_point_pdf(image, **QUICK) for image in images]

    def apart(chosen):
        sides = [[pdf for i, pdf in enumerate(pdfs) if (i in chosen) == side] for side in (True, False)]
        means = [side[0].copy(data=np.mean(side, axis=0)) for side in sides]
        return tw.distance(*means)

    null = np.array([apart(chosen) for chosen in itertools.combinations(range(8), 3)])
    result = tw.compare(images[:3], images[3:], **QUICK)
    assert float(result.distance) == pytest.approx(null[0])
    assert float(result.p_value) == np.mean(null >= null[0])
    assert float(result.null_distance) == pytest.approx(np.sqrt(np.mean(null**2)))
    assert float((result.offset_distance**2).sum()) == pytest.approx(null[0] ** 2)
    assert float(result.smallest_p_value) == 1 / 56


def test_a_tenth_coarser_grain_is_found_from_six_images():
    for seed in range(3):
        result = tw.compare(fields(6, 2, seed, 96), fields(6, 2.2, seed + 9, 96))
        assert result.p_value < 0.05 and result.summary.startswith("The batches differ")


def test_the_level_holds_for_the_verdict_and_for_the_offsets():
    pool = fields(1000, side=24)
    results = [tw.compare(pool[i : i + 5], pool[i + 5 : i + 10], **QUICK) for i in range(0, 1000, 10)]
    assert 10 <= sum(result.p_value <= 0.2 for result in results) <= 30
    assert 10 <= sum(result.offset_p_value.min() <= 0.2 for result in results) <= 30


def test_the_offsets_show_which_way_the_batches_differ():
    result = tw.compare(fields(10, (1, 1)), fields(10, (1, 2), seed=1), offsets=[(2, 0), (0, 2)])
    assert result.offset_p_value.sel(dx=2, dy=0) < 0.001 and result.offset_p_value.sel(dx=0, dy=2) > 0.05
    assert "(2, 0)" in result.summary and result.permutations == 10000


def test_copies_of_a_specimen_count_once():
    a, b = fields(4), fields(4, seed=1)
    expected = tw.compare(a, b, **QUICK)
    for groups in ((list("abcdaa"), list("efghefgh")), np.array(list("abcdaaefghefgh"))):
        result = tw.compare([*a, a[0], a[0]], b * 2, groups=groups, **QUICK)
        xr.testing.assert_allclose(result, expected)


def test_a_specimen_in_both_batches_is_compared_with_itself():
    before = [fields(1, grain, seed)[0] for seed, grain in enumerate(np.linspace(1, 2.5, 7))]
    after = [gaussian_filter(image, 0.5, mode="wrap") for image in before]
    assert tw.compare(before, after, **QUICK).p_value > 0.2
    assert tw.compare(before, after, groups=(range(7), range(7)), **QUICK).p_value == 2 / 2**7


def test_a_batch_does_not_differ_from_itself_reordered():
    images = fields(5)
    result = tw.compare(images, images[::-1])
    assert result.p_value == 1 and result.distance < 1e-6


def test_too_few_images_are_called_so(tmp_path):
    with pytest.warns(UserWarning, match="Too few images.*below 0.1,"):
        result = tw.compare(fields(3), fields(3, 4), **QUICK)
    assert result.p_value == result.smallest_p_value == 0.1 and result.summary.startswith("Too few")
    tw.save(result, tmp_path / "test.nc")
    xr.testing.assert_identical(tw.load(tmp_path / "test.nc"), result)
    with pytest.warns(UserWarning, match="Too few specimens.*1 and 1"):
        assert tw.compare(fields(6), fields(6, 4), groups=[0] * 6 + [1] * 6, **QUICK).p_value == 1


def test_few_small_images_against_many_large_ones_are_flagged():
    with pytest.warns(UserWarning, match="fewer pixels"):
        tw.compare(fields(3, side=24), fields(12, side=64), **QUICK)


@pytest.mark.parametrize("groups", [[1, 2], ([1] * 3, [2] * 5), [None] * 8, "abcdefgh", 3])
def test_bad_groups_are_explained(groups):
    with pytest.raises(ValueError, match=r"groups=.*a list of 4"):
        tw.compare(fields(4), fields(4), groups=groups)
