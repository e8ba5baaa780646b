import numpy as np
import pytest
import xarray as xr

import texwidgets as tw
from texwidgets.measures.formulas import FEATURES
from texwidgets.plots import readout
from texwidgets.widgets import FeatureExplorer

GRAVEL = tw.datasets.texture("gravel").values[:60, :80]


def panel(explorer, key):
    return next(panel for panel in explorer.canvas.scene.panels if panel.key == key)


@pytest.mark.parametrize("direction", [None, "x-y"])
def test_matrix_times_weights_is_the_map_at_the_pixel_for_every_feature(rasters, direction):
    explorer = FeatureExplorer(GRAVEL, pixel=(2, 77), distance=2, direction=direction)
    for feature in FEATURES:
        explorer.feature = feature
        (shown,), (matrix, weights, _) = rasters(explorer, "map"), rasters(explorer, "weights")
        np.testing.assert_array_equal(shown, explorer.result[0])
        assert np.nansum(matrix * weights) == pytest.approx(shown[2, 77], rel=1e-5), feature
        assert readout.number(shown[2, 77]) in explorer.status


def test_a_click_shows_the_matrix_of_that_window(event, rasters):
    image = np.zeros((20, 30), np.uint8)
    image[:, 16::2] = 9
    explorer = FeatureExplorer(image, window=3, levels=2, direction="x")
    event(explorer, "pick", "map", x=15.2, y=3.8)
    assert explorer.pixel == (4, 15) and rasters(explorer, "window")[0].tolist() == [[1, 1, 2]] * 3
    assert np.nan_to_num(rasters(explorer, "matrix")[0]).tolist() == [[0.5, 0.25], [0.25, 0]]
    assert readout.read(panel(explorer, "matrix"), 2, 1).text.endswith(
        "p = 0.25 · weight = 1 · product = 0.25"
    )
    event(explorer, "step", "image", dx=-1, dy=0, size=4)
    assert explorer.pixel == (4, 11) and "contrast is 0:" in explorer.status


def placed(values, dims, **coords):
    return xr.DataArray(values, {"y": -2.0 * np.arange(60), "x": 2.0 * np.arange(80), **coords}, dims)


@pytest.mark.parametrize(
    ("image", "settings"),
    [
        (GRAVEL, {"mask": GRAVEL > 60, "feature": "corr"}),
        (np.where(np.eye(60, 80, 79), 60000, GRAVEL.astype(int)), {"levels": 5}),
        (placed(GRAVEL.T, ("x", "y")), {"direction": "x+y"}),
        (np.dstack([GRAVEL, GRAVEL[::-1], GRAVEL]), {}),
        (placed([GRAVEL, GRAVEL[::-1] // 2, GRAVEL], ("band", "y", "x"), band=[3, 4, 5]), {"band": 1}),
        (placed([GRAVEL, GRAVEL[::-1]] * 3, ("band", "y", "x")), {"bands": 3}),
        (np.array([GRAVEL, GRAVEL[::-1]] * 3), {"z": 1, "window": 5}),
    ],
)
def test_the_code_and_the_saved_result_are_the_map_on_show(reproduces, rasters, image, settings):
    explorer = FeatureExplorer(image, **settings)
    reproduces(explorer)
    saved = tw.load(explorer.save_result())
    np.testing.assert_array_equal(saved[0].transpose("y", "x"), rasters(explorer, "map")[0])
    matrix, weights, _ = rasters(explorer, "weights")
    assert np.nansum(matrix * weights) == pytest.approx(rasters(explorer, "map")[0][explorer.pixel], rel=1e-5)


def test_a_large_image_is_mapped_around_the_pixel_as_the_whole_would_be(rasters):
    explorer = FeatureExplorer(np.tile(GRAVEL, (15, 12)), pixel=(300, 950))
    whole = explorer.result.values[0]
    np.testing.assert_array_equal(rasters(explorer, "map")[0], whole[100:500, 560:])
    assert readout.read(panel(explorer, "map"), 600, 150).text.endswith(
        f"= {readout.number(whole[150, 600])}"
    )
    explorer.whole = True
    np.testing.assert_array_equal(rasters(explorer, "map")[0], whole)


def test_another_pixel_sends_no_new_map(sent_by):
    assert sent_by(FeatureExplorer(GRAVEL), pixel=(9, 9)) <= 5  # the window, and two in each small panel


def test_what_cannot_be_shown_is_said_in_the_screens_words():
    explorer = FeatureExplorer(GRAVEL, window=3, distance=5, mask=np.s_[:30, :])
    assert "lower Distance or raise Window" in explorer.error and (explorer.window, explorer.distance) == (
        3,
        5,
    )
    explorer.set(distance=1, pixel=(50, 5))
    assert not explorer.error and explorer.status.endswith("it is not valid.")
    explorer.image = GRAVEL * 0
    assert "single grey value" in explorer.error


def test_it_is_a_tab_and_has_a_twin():
    assert isinstance(tw.explore(GRAVEL)["Features"], FeatureExplorer)
    titles = [text.get_text() for text in tw.plots.haralick_map(GRAVEL, feature="joint_entr").texts]
    assert {"Entropy", "Weights"} <= set(titles)


def test_collapsed_levels_are_told_in_the_screens_words():
    image = np.array(GRAVEL, "u2")
    image[:, 20] = 60000
    (warning,) = FeatureExplorer(image).warnings
    assert warning.startswith("Some extreme pixels")
