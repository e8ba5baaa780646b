"""What the map explorer shows, against the library's own calls."""


import numpy as np
import pytest

import texwidgets as tw
from texwidgets.widgets import (
    MapExplorer,
)
from texwidgets.widgets.examples import PIECES

GRASS, GRAVEL = (tw.datasets.texture(name).values[:160, :200] for name in ("grass", "gravel"))
MOSAIC = tw.datasets.mosaic(PIECES).image


def test_invalid_pixels_change_nothing(reproduces):
    mask = np.ones(GRASS.shape, bool)
    mask[:30] = False
    explorer = MapExplorer(GRASS, mask=mask)
    reproduces(explorer, image=GRASS, mask=mask)
    spoilt = MapExplorer(np.where(mask, GRASS, 255).astype("uint8"), mask=mask)
    assert spoilt.result.identical(explorer.result)
    assert spoilt.canvas.slot0 == explorer.canvas.slot0
    explorer.example = "brick"
    assert (explorer.mask, explorer.error) == (None, "")


def test_a_dragged_sample_gives_the_library_s_map(event, rasters, sent_by):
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
    assert sent_by(explorer, opacity=0.2) == 0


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


def test_the_parzen_slider_is_spread_about_the_rule():
    explorer = MapExplorer(method="paget")
    rule, slider = tw.MarkovField(MOSAIC[explorer.region]).bandwidth, explorer.controls["bandwidth"]
    slider.index += 4
    assert explorer.result.attrs["bandwidth"] == float(slider.label) == pytest.approx(2 * rule, rel=0.005)
    slider.index -= 4
    assert explorer.bandwidth is None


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
