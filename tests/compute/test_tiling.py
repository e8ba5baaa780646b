import dask.array as da
import numpy as np
import pytest
from scipy.ndimage import maximum_filter

from texwidgets.compute import tiling
from texwidgets.compute.tiling import map_tiles, sum_tiles, tiles
from texwidgets.images.intake import as_pixels
from texwidgets.images.pixels import Pixels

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


def banded_volume(chunks):
    rng = np.random.default_rng(1)
    values, valid = rng.random((9, 14, 13, 5)), rng.random((9, 14, 13)) > 0.1
    if chunks is None:
        return Pixels(values, valid, True)
    return Pixels(da.from_array(values, chunks), da.from_array(valid, 6), True)


def brightest_of_each_band(pixels):
    values = np.moveaxis(np.where(pixels.valid[..., None], pixels.values, -1), -1, 0)
    return maximum_filter(values, (1, 3, 5, 1), mode="constant", cval=-1)


@pytest.mark.parametrize("chunks", [None, 100, 4])
@pytest.mark.parametrize("side", [8, (4, 8, 5)])
def test_a_halo_for_each_axis_gives_tiles_across_slices_with_every_band(chunks, side):
    def function(tile, origin, core):
        places = np.indices(tile.shape) + np.reshape(origin, (3, 1, 1, 1))
        return brightest_of_each_band(tile)[:, *core], places[:, *core], tile.valid[core]

    pixels, dtypes = banded_volume(chunks), [(float, 5), (int, 3), bool]
    found, places, valid = map_tiles(function, pixels, dtypes, halo=(1, 2, 0), label=None, side=side)
    assert (found.shape, places.dtype, valid.dtype) == ((5, 9, 14, 13), int, bool)
    np.testing.assert_array_equal(found, brightest_of_each_band(banded_volume(None)))
    np.testing.assert_array_equal(places, np.indices(pixels.shape))
    np.testing.assert_array_equal(places[1, 3:5, 7], np.full((2, 13), 7))
    np.testing.assert_array_equal(valid, pixels.valid)


@pytest.mark.parametrize("chunks", [None, 4])
def test_slices_may_have_a_leading_axis(chunks):
    def bands_first(tile, origin, core):
        return [np.moveaxis(tile.values[core], -1, 0)]

    (found,) = map_tiles(bands_first, banded_volume(chunks), [(float, 5)], halo=2, label=None, side=8)
    np.testing.assert_array_equal(found, np.moveaxis(banded_volume(None).values, -1, 0))


@pytest.mark.parametrize("chunks", [None, 100, 4])
def test_sums_count_each_pixel_once(chunks, monkeypatch):
    monkeypatch.setattr(tiling, "TILE_PIXELS", 150)

    def total(tile, origin, core):
        return brightest_of_each_band(tile)[:, *core].sum(axis=(1, 2, 3))

    expected = total(banded_volume(None), None, np.s_[:, :, :])
    pixels = banded_volume(chunks)
    np.testing.assert_allclose(sum_tiles(total, pixels, halo=(1, 2, 0), label=None), expected)
    found = sum_tiles(total, pixels, halo=(1, 2, 0), label=None, lazy=True)
    np.testing.assert_allclose(found if chunks is None else found.compute(), expected)
    sizes = sum_tiles(lambda tile, _, core: [tile.valid[core].shape], pixels, halo=1, label=None)
    assert {len(size) for size in sizes} == {2} and np.prod(sizes, axis=1).sum() == 9 * 14 * 13


def test_sums_keep_the_order_of_the_tiles(monkeypatch):
    monkeypatch.setattr(tiling, "TILE_PIXELS", 20)
    monkeypatch.setenv("TEXWIDGETS_THREADS", "3")
    origins = sum_tiles(lambda tile, origin, core: [origin], banded_volume(None), label=None)
    assert len(origins) > 50 and origins == sorted(origins)


@pytest.mark.parametrize("chunks", [None, 4])
def test_a_survey_of_the_whole_image_reaches_every_tile(chunks):
    def share(tile, origin, core, count):
        return [tile.valid[core] / count]

    pixels = banded_volume(chunks)
    count = sum_tiles(lambda tile, _, core: tile.valid[core].sum(), pixels, label=None, lazy=True)
    for shared in (count, int(pixels.valid.sum())):
        (shares,) = map_tiles(share, pixels, [float], halo=0, label=None, shared=shared)
        assert float(shares.sum()) == pytest.approx(1)
