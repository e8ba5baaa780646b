"""What each explorer shows, against the library's own calls."""

from pathlib import Path

import numpy as np
import pytest

import texwidgets as tw
from texwidgets.plots.scene import Raster
from texwidgets.widgets import (
    ClassExplorer,
    DistanceExplorer,
    EstimationExplorer,
    MapExplorer,
    MarkovExplorer,
)
from texwidgets.widgets.source import PIECES

GRASS, GRAVEL = (tw.datasets.texture(name).values[:160, :200] for name in ("grass", "gravel"))
MOSAIC = tw.datasets.mosaic(PIECES).image


def rasters(explorer, key):
    (panel,) = (panel for panel in explorer.canvas.scene.panels if panel.key == key)
    return [mark.values for mark in panel.marks if isinstance(mark, Raster)]


def sent_by(explorer, **settings):
    changed = set()
    explorer.canvas.observe(lambda change: changed.add(change.name))
    explorer.set(**settings)
    return {name for name in changed if name.startswith("slot")}


@pytest.fixture(scope="module")
def large():
    return np.tile(tw.datasets.texture("gravel").values, (10, 10))[:5000, :5000]


def test_estimation_shows_both_pdfs_with_g1_across():
    explorer = EstimationExplorer(GRASS, dx=-3, dy=2, moments=4, levels=20)
    for method in ("frequency", "maxent"):
        pdf = tw.two_point_pdf(GRASS, offsets=[(-3, 2)], levels=20, method=method, moments=4).squeeze()
        np.testing.assert_allclose(explorer.result.sel(estimate=method).squeeze(), pdf, atol=1e-5)
        np.testing.assert_allclose(rasters(explorer, method)[0], pdf.transpose("g2", "g1"), atol=1e-5)


def test_estimation_follows_clicks_and_keys_and_sends_only_what_changed(event):
    explorer = EstimationExplorer()
    event(explorer, "pick", "offset", x=-4.2, y=17.4)
    event(explorer, "step", "offset", dx=1, dy=0)
    event(explorer, "pick", "error", x=6.8, y=1e-9)
    assert (explorer.dx, explorer.dy, explorer.moments) == (-3, 16, 7)
    assert explorer.controls["dx"].value == -3
    assert sent_by(explorer, moments=3) == {"slot2"}


def test_estimation_explains_where_there_is_no_density():
    explorer = EstimationExplorer(GRASS > 120, equalize=None, moments=9)
    assert "distinct grey levels" in explorer.error
    assert rasters(explorer, "frequency")
    explorer.set(equalize="gaussian", moments=3, dx=0)
    assert (explorer.error, explorer.result) == ("", None)
    assert "itself" in explorer.status


@pytest.mark.parametrize("kind", [EstimationExplorer, MapExplorer])
def test_invalid_pixels_change_nothing(kind, reproduces):
    mask = np.ones(GRASS.shape, bool)
    mask[:30] = False
    explorer = kind(GRASS, mask=mask)
    reproduces(explorer, image=GRASS, mask=mask)
    spoilt = kind(np.where(mask, GRASS, 255).astype("uint8"), mask=mask)
    assert spoilt.result.identical(explorer.result)
    assert spoilt.canvas.slot0 == explorer.canvas.slot0
    explorer.example = "brick"
    assert (explorer.mask, explorer.error) == (None, "")


def test_distance_is_the_library_s(event):
    explorer = DistanceExplorer(GRASS, GRAVEL, offsets=4)
    assert explorer.result["distance"][-1] == pytest.approx(tw.distance(GRASS, GRAVEL, offsets=4))
    assert rasters(explorer, "offsets")[0][4 + 1, 4 - 3] == explorer.result["per_offset"].sel(dx=-3, dy=1)
    event(explorer, "pick", "offsets", x=-3.2, y=3.9)
    explorer.offsets = 2
    assert (explorer.dx, explorer.dy) == (-2, 2)
    explorer.other = GRASS
    assert explorer.result["distance"].max() == 0


def test_a_dragged_sample_gives_the_library_s_map(event):
    explorer = MapExplorer(window=15)
    event(explorer, "box", "image", name="sample 1", edges=[90, 160, 4, 60])
    assert explorer.region == np.s_[4:60, 90:160]
    for explorer.method in ("calibrated", "paget"):
        expected = tw.probability_map(MOSAIC, region=explorer.region, window=15, method=explorer.method)
        assert explorer.result.identical(expected)
        np.testing.assert_array_equal(rasters(explorer, "map")[1], expected["probability"])
    event(explorer, "pick", "map", x=30.2, y=99.8)
    assert explorer.probe == (100, 30)
    assert f"p = {float(expected['probability'][100, 30]):.2g}" in explorer.canvas.scene.panels[2].title
    assert sent_by(explorer, opacity=0.2) == set()


def test_a_new_window_recomputes_no_densities(monkeypatch):
    explorer = MapExplorer(method="paget")
    monkeypatch.setattr("texwidgets.recognition.maps.MapStages.__init__", None)
    explorer.set(window=11, alpha=0.2)
    assert explorer.result.attrs["window"] == 11


def test_a_sample_that_is_too_small_can_still_be_dragged(event):
    explorer = MapExplorer(region=np.s_[10:20, 10:20])
    assert explorer.error
    event(explorer, "box", "image", name="sample 1", edges=[10, 90, 10, 90])
    assert explorer.error == ""


def test_the_parzen_slider_is_in_multiples_of_the_rule():
    explorer = MapExplorer(method="paget")
    rule = tw.MarkovField(MOSAIC[explorer.region]).bandwidth
    explorer.controls["bandwidth"].value = 2
    assert explorer.result.attrs["bandwidth"] == pytest.approx(2 * rule, rel=0.005)
    explorer.controls["bandwidth"].value = 1
    assert explorer.bandwidth is None
    explorer.bandwidth = rule / 4
    assert explorer.controls["bandwidth"].value == pytest.approx(0.25)


def test_several_named_samples_segment(event, reproduces):
    explorer = MapExplorer()
    explorer.controls["Add sample"].click()
    explorer.controls["name"].value = "it's $x$"
    assert list(explorer.samples) == ["sample 1", "it's $x$"]
    for explorer.alpha in (0.01, 0.2, 0):
        assert explorer.result.identical(tw.segment(MOSAIC, explorer.samples, alpha=explorer.alpha))
    reproduces(explorer)
    event(explorer, "pick", "image", x=128, y=128)
    assert explorer.active == "sample 1"
    explorer.method = "paget"
    reproduces(explorer)
    explorer.controls["Remove"].click()
    explorer.controls["Remove"].click()
    assert list(explorer.samples) == ["it's $x$"]
    assert "only sample" in explorer.error


def test_a_large_image_is_mapped_in_part_at_its_own_scale(large, event, reproduces):
    explorer = MapExplorer(large)
    assert explorer.result["probability"].shape == large[explorer.area].shape == (640, 640)
    assert max(len(explorer.canvas.slot0), len(explorer.canvas.slot1)) <= 2**20
    event(explorer, "pick", "map", x=100, y=4000)
    assert explorer.area == np.s_[3680:4320, 0:640]
    assert explorer.result.identical(tw.probability_map(large[explorer.area], large[explorer.region]))
    reproduces(explorer, image=large)


def test_a_mask_goes_with_an_area_and_a_sample_outside_it(reproduces):
    mask = MOSAIC.values > 20
    reproduces(MapExplorer(MOSAIC, mask=mask, area=np.s_[:90, 20:]), image=MOSAIC, mask=mask)


def test_a_large_image_is_counted_whole_and_zooms_to_its_own_pixels(large):
    explorer = EstimationExplorer(large, dx=1)
    assert explorer.result["pairs"].max() == 5000 * 4999
    before = explorer.result
    explorer.zoom(np.s_[4000:4100, 200:400])
    assert explorer.canvas.rows[0]["panels"][0]["marks"][0]["shape"] == (150, 300)
    assert explorer.result.identical(before)


def test_markov_shows_the_field_s_own_numbers(event):
    explorer = MarkovExplorer(GRAVEL, region=np.s_[10:50, 20:70], order=4, seed=3, size=24)
    event(explorer, "pick", "sample", x=7.2, y=-5)
    event(explorer, "step", "sample", dx=1, dy=0)
    assert explorer.site == (2, 8)
    field = tw.MarkovField(GRAVEL[10:50, 20:70], order=4)
    np.testing.assert_array_equal(
        explorer.result["parzen"], field.conditional(field.neighbours(2, 8), levels=12)
    )
    np.testing.assert_array_equal(rasters(explorer, "synthesis")[0], field.synthesize((24, 24), seed=3))


def test_classes_come_from_a_folder_and_follow_clicks(event, reproduces):
    for kind in ("lumpy", "granite", "fibrous"):
        Path("set", f"_{kind}$").mkdir(parents=True)
        for i, image in enumerate(tw.datasets.ensemble(kind, n=4, size=64)):
            np.save(Path("set", f"_{kind}$", str(i)), image.values)
    explorer = ClassExplorer()
    explorer._sources[0].path.value = "set"
    reproduces(explorer)
    assert explorer.result["confusion"].values.tolist() == (4 * np.eye(3)).tolist()
    event(explorer, "pick", "table", x=0.1, y=2.2)
    assert explorer.pair == ("_lumpy$", "_fibrous$")
    dots = next(m for m in explorer.canvas.scene.panels[0].marks if "_lumpy$[2]" in getattr(m, "names", ()))
    event(explorer, "pick", "space", x=dots.x[2], y=dots.y[2])
    assert explorer.selected == ("_lumpy$", 2)
    np.testing.assert_array_equal(rasters(explorer, "image")[0], np.load("set/_lumpy$/2.npy"))
    event(explorer, "step", "plane", dx=1, dy=0)
    assert explorer.selected == ("_lumpy$", 3)


def test_classes_that_cannot_be_compared_are_explained():
    assert "two or more" in ClassExplorer({"a": [GRASS, GRAVEL]}).error
    assert "no spread" in ClassExplorer({"a": [GRASS, GRAVEL], "b": [GRASS]}).error
    assert "pair='wool'" in ClassExplorer(pair=("wool", "lumpy")).error
