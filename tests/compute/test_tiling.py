import dask.array as da
import numpy as np
import pytest
from scipy.ndimage import maximum_filter

from texwidgets.compute.tiling import map_tiles, tiles
from texwidgets.images.intake import as_pixels

HALO = 3


def brightest(pixels):
    values = np.where(pixels.validity(), pixels.grey(), -1)
    return maximum_filter(values, 2 * HALO + 1, mode="constant", cval=-1, axes=(-2, -1))


def brightest_and_place(tile, origin, core):
    y, x = np.indices(tile.shape)
    return brightest(tile)[core], (1000 * (y + origin[0]) + x + origin[1])[core]


@pytest.mark.parametrize("chunks", [None, 1000, 17, 2])
@pytest.mark.parametrize("shape", [(31, 26), (2, 40), (20, 21, 3), (2, 15, 19)])
def test_tiles_and_chunks_give_the_untiled_map(shape, chunks):
    rng = np.random.default_rng(0)
    image = np.where(rng.random(shape) < 0.1, np.nan, rng.random(shape))
    pixels = as_pixels(image if chunks is None else da.from_array(image, chunks), lazy=True)
    found, places = map_tiles(brightest_and_place, pixels, [float, int], halo=HALO, label="Testing", side=12)
    assert isinstance(found, np.ndarray) == (chunks is None)
    np.testing.assert_array_equal(found, brightest(as_pixels(image)))
    y, x = np.indices(pixels.shape)[-2:]
    np.testing.assert_array_equal(places, 1000 * y + x)


def test_tiles_cover_an_area_once():
    covered = np.zeros((50, 30), int)
    for window in tiles(np.s_[5:50, 0:30], side=16):
        covered[window] += 1
        assert max(covered[window].shape) <= 16
    assert (covered[5:] == 1).all() and not covered[:5].any()
