import numpy as np
import pytest
from scipy import ndimage

from texwidgets.recognition.segmenter import pyramid, smoothing

PLANES = np.random.default_rng(0).normal(size=(2, 12, 18)).astype(np.float32)


def correlated(planes, taps, **options):
    for axis in (1, 2):
        planes = ndimage.correlate1d(planes, np.divide(taps, sum(taps)), axis, mode="constant", **options)
    return planes


def test_grids_equal_scipys():
    np.testing.assert_allclose(pyramid.blur(PLANES), correlated(PLANES, [1, 2, 1]), atol=1e-6)
    halved = correlated(PLANES, [1, 3, 3, 1], origin=-1)[:, ::2, ::2]
    np.testing.assert_allclose(pyramid.halve(PLANES), halved, atol=1e-6)
    doubled = ndimage.zoom(PLANES, (1, 2, 2), order=1, mode="nearest", grid_mode=True)
    np.testing.assert_allclose(pyramid.double(PLANES), doubled, atol=1e-6)
    at_pixels = pyramid.at_points(PLANES, 2, *np.indices((24, 36)).reshape(2, -1))
    np.testing.assert_allclose(at_pixels.reshape(doubled.shape), doubled, atol=1e-6)


def test_local_shape_of_a_quadratic():
    y, x = np.mgrid[-3:5, -3:5].astype(np.float32)
    grey, weight = 3 * x + 4 * y + x * x + x * y - 2 * y * y, np.full((8, 8), 1e-12, "f4")
    weight[3, 3] = 0.5  # so that only this cell is pooled, with a weight of 3 x 3 in 64
    shape, energy = pyramid.local_shape(grey, weight)
    lesser, greater = np.linalg.eigvalsh([[2, 1], [1, -4]])
    assert shape[:, 3, 3] == pytest.approx([5, greater, lesser], rel=1e-5)
    expected = [5, greater, 0, 0, -lesser, 25, 9 - 16, 24]
    assert 2 * 64 / 9 * energy[:, 1, 1] == pytest.approx(expected, rel=1e-5, abs=1e-6)


@pytest.mark.parametrize("height", [2, 4, 6, 12])
def test_pooled_slopes_are_halved_as_any_plane_is(height):
    grey, weight = PLANES[0, :height], np.abs(PLANES[1, :height])
    shape, energy = pyramid.local_shape(grey, weight)
    np.testing.assert_allclose(energy[:1], pyramid.halve(shape[:1] * weight), atol=1e-6)


def test_winners_equal_numpys():
    index, best = smoothing.winners(PLANES.reshape(4, 6, 18))
    assert np.array_equal(index, PLANES.reshape(4, 6, 18).argmax(axis=0))
    assert np.array_equal(best, PLANES.reshape(4, 6, 18).max(axis=0))
