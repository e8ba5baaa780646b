import numpy as np
import pytest
from scipy import stats

import texwidgets as tw

SAMPLE = tw.datasets.texture("gravel").values[:30, :30]
AROUND = np.stack([SAMPLE[:-2, 1:-1], SAMPLE[1:-1, :-2], SAMPLE[1:-1, 2:], SAMPLE[2:, 1:-1]], -1).reshape(
    -1, 4
)
CENTRES = SAMPLE[1:-1, 1:-1].ravel()


def test_neighbours_follow_the_offsets_and_are_nan_outside():
    field = tw.MarkovField(SAMPLE, order=1)
    np.testing.assert_array_equal(field.neighbours(1, 1), AROUND[0])
    np.testing.assert_array_equal(field.neighbours(0, 0, image=[[1, 2], [3, 4]]), [np.nan, np.nan, 2, 3])


def test_the_histogram_counts_matching_sites():
    field = tw.MarkovField(SAMPLE // 64, order=1)
    centres = CENTRES[(AROUND // 64 == [2, 2, 2, 1]).all(axis=1)] // 64
    result = field.conditional([2, 2, 2, 1], method="histogram")
    assert result.matches == len(centres) > 5
    np.testing.assert_allclose(result, [np.mean(centres == grey) for grey in result.grey.values])


def test_an_unseen_neighbourhood_has_no_histogram_but_a_parzen_estimate():
    field = tw.MarkovField(SAMPLE, order=1)
    assert field.conditional([0, 999, 0, 999], method="histogram").isnull().all()
    assert field.conditional([0, 999, 0, 999]).sum() == pytest.approx(1)


def test_parzen_is_p4_normalised_over_the_levels():
    result = tw.MarkovField(SAMPLE, order=1, bandwidth=15).conditional(AROUND[100])
    weights = stats.norm.pdf(AROUND, AROUND[100].astype(float), 15).prod(axis=1)
    frequency = stats.norm.pdf(result.grey.values[:, None], CENTRES, 15) @ weights
    np.testing.assert_allclose(result, frequency / frequency.sum(), atol=1e-5)


def test_parzen_pair_frequency_is_p4_in_two_dimensions():
    result = tw.MarkovField(SAMPLE, order=1, bandwidth=15).pair_frequency(dx=1)
    own, right = (stats.norm.pdf(result.grey.values[:, None], a, 15) for a in (CENTRES, AROUND[:, 2]))
    np.testing.assert_allclose(result, own @ right.T / (own @ right.T).sum(), atol=2e-7)


def test_a_narrow_window_gives_the_histogram():
    field = tw.MarkovField(SAMPLE // 64, order=1, bandwidth=1e-3)
    np.testing.assert_allclose(field.conditional([2] * 4), field.conditional([2] * 4, method="histogram"))
    np.testing.assert_allclose(field.pair_frequency(), field.pair_frequency(method="histogram"))


def test_pair_frequency_is_the_histogram_of_figure_2():
    result = tw.MarkovField(SAMPLE // 64, order=1).pair_frequency(dx=0, dy=1, method="histogram")
    assert result.sel(grey=2, neighbour=1) == np.mean((CENTRES // 64 == 2) & (AROUND[:, 3] // 64 == 1))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda field: field.conditional([1, 2]), "give 4 numbers"),
        (lambda field: field.conditional([1] * 4, levels=65536), "levels=65536"),
        (lambda field: field.conditional([1] * 4, method="knn"), "method='knn'"),
        (lambda field: field.pair_frequency(dx=1, dy=1), "give a neighbour"),
        (lambda field: field.neighbours(30, 0), "y=30"),
    ],
)
def test_bad_options_are_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call(tw.MarkovField(SAMPLE, order=1))
