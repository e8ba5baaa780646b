"""What the map explorer shows, against the library's own calls."""

import json

import numpy as np
import pytest
import xarray as xr

import texwidgets as tw
from texwidgets.plots.marks import Box, Outline
from texwidgets.widgets import MapExplorer
from texwidgets.widgets.examples import PIECES

GRASS, GRAVEL = (tw.datasets.texture(name).values[:160, :200] for name in ("grass", "gravel"))
MOSAIC = tw.datasets.mosaic(PIECES).image
THREE = {"grass": np.s_[4:60, 90:160], "brick": np.s_[196:252, 90:160], "fibres": np.s_[98:158, 98:158]}


def panel(explorer, key):
    return next(panel for panel in explorer.canvas.scene.panels if panel.key == key)


def test_a_program_from_the_first_release_runs(reproduces):
    explorer = MapExplorer(GRASS, region=np.s_[20:100, 20:100])
    explorer.window = 15
    assert explorer.result.identical(tw.probability_map(GRASS, region=np.s_[20:100, 20:100], window=15))
    assert explorer.samples == {"sample 1": explorer.region}
    reproduces(explorer, image=GRASS)


def test_invalid_pixels_change_nothing(reproduces):
    mask = np.ones(GRASS.shape, bool)
    mask[:30] = False
    explorer = MapExplorer(GRASS, mask=mask)
    reproduces(explorer, image=GRASS, mask=mask)
    spoilt = MapExplorer(np.where(mask, GRASS, 255).astype("uint8"), mask=mask)
    assert spoilt.result.identical(explorer.result)
    assert spoilt.canvas.slot0 == explorer.canvas.slot0
    explorer.add_sample()
    assert (explorer.result["label"][:30] == -2).all()
    reproduces(explorer, image=GRASS, mask=mask)
    explorer.example = "brick"
    assert (explorer.mask, explorer.error) == (None, "")


@pytest.mark.parametrize("method", ["calibrated", "paget"])
def test_a_dragged_sample_s_match_is_outlined_and_counted(method, event, rasters, sent_by):
    explorer = MapExplorer(window=15, method=method)
    event(explorer, "box", "image", name="sample 1", edges=[90, 160, 4, 60])
    assert explorer.region == np.s_[4:60, 90:160]
    for explorer.alpha in (0, 0.3, 0.01):
        options = {"window": 15, "method": method, "alpha": explorer.alpha}
        expected = tw.probability_map(MOSAIC, region=explorer.region, **options)
        assert explorer.result.identical(expected)
        (outline,) = (mark for mark in panel(explorer, "image").marks if isinstance(mark, Outline))
        np.testing.assert_array_equal(outline.values, expected["match"])
        assert explorer.status.startswith(f"{float(expected['match'].mean()):.1%} of the image matches")
    np.testing.assert_array_equal(rasters(explorer, "map")[0], expected["probability"])
    event(explorer, "pick", "map", x=30.2, y=99.8)
    assert explorer.probe == (100, 30)
    assert f"p = {float(expected['probability'][100, 30]):.2g}" in panel(explorer, "evidence").title
    assert sent_by(explorer, opacity=0.2) == 0


def test_the_figure_outlines_and_counts_the_match():
    result = tw.probability_map(MOSAIC, region=THREE["grass"])

    def legend(result, **options):
        return tw.plots.probability_map(MOSAIC, result, **options).legends[0].texts[0].get_text()

    assert f"0.01: {float(result['match'].mean()):.1%}" in legend(result)
    stricter = tw.probability_map(MOSAIC, region=THREE["grass"], alpha=0.3)
    assert legend(result, alpha=0.3) == legend(stricter) != legend(result)
    assert f"{float((result['probability'] >= 0.01).mean()):.1%}" in legend(result.drop_vars("match"))


def test_a_new_window_recomputes_no_densities_and_a_new_level_no_map(monkeypatch):
    paget, calibrated, segments = MapExplorer(method="paget"), MapExplorer(), MapExplorer(samples=THREE)
    monkeypatch.setattr("texwidgets.recognition.rank_test_map.RankTestMap.__init__", None)
    monkeypatch.setattr(tw.TextureDetector, "map", None)
    monkeypatch.setattr(tw.TextureSegmenter, "segment", None)
    paget.window = 11
    assert paget.result.attrs["window"] == 11
    for explorer in (paget, calibrated, segments):
        explorer.alpha = 0.2
        assert explorer.result.attrs["alpha"] == 0.2


def test_a_small_sample_has_a_match_and_says_that_it_has_no_p_value(reproduces):
    explorer = MapExplorer(region=np.s_[120:136, 120:136])
    assert "too small" in explorer.status
    assert explorer.result["match"][128, 128] == 1
    reproduces(explorer)


def test_a_sample_that_is_refused_can_still_be_dragged(event):
    explorer = MapExplorer(np.where(np.arange(200) < 100, GRASS, 7), region=np.s_[10:90, 110:190])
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
    explorer.controls["Add"].click()
    explorer.controls["name"].value = "it's $x$"
    assert list(explorer.samples) == ["sample 1", "it's $x$"]
    for explorer.alpha in (0.01, 0.2, 0):
        expected = tw.TextureSegmenter().fit(MOSAIC, explorer.samples).segment(MOSAIC, alpha=explorer.alpha)
        assert explorer.result.identical(expected)
    reproduces(explorer)
    explorer.window = 15
    assert (explorer.broad, explorer.result.attrs["window"], explorer.model.window) == (True, 15, 15)
    reproduces(explorer)
    event(explorer, "pick", "image", x=128, y=128)
    assert explorer.active == "sample 1"
    explorer.method = "paget"
    reproduces(explorer)
    explorer.controls["Remove"].click()
    explorer.controls["Remove"].click()
    assert list(explorer.samples) == ["it's $x$"]
    assert "only sample" in explorer.error


def test_a_sample_that_others_cover_is_named():
    explorer = MapExplorer(samples=THREE | {"twin": THREE["grass"]})
    assert explorer.status.endswith("No pixel is marked as 'twin'.")
    explorer.samples = {name: THREE["grass"] for name in ("grass", "twin")}
    assert "move the marks apart" in explorer.error


def test_a_clicked_pixel_is_tested_against_its_own_sample(event):
    explorer = MapExplorer(samples=THREE, active="grass")
    event(explorer, "pick", "map", x=70, y=235)
    p = tw.probability_map(MOSAIC, region=THREE["brick"])["probability"][235, 70]
    evidence = panel(explorer, "evidence")
    assert (explorer.active, evidence.marks[0].label) == ("grass", "brick")
    assert evidence.title.endswith(f"p = {float(p):.2g}")


@pytest.mark.parametrize("how", ["button", "python"])
def test_removing_a_sample_recolours_no_other(how):
    def colours():
        marks = panel(explorer, "image").marks
        boxes = {mark.name: mark.colour for mark in marks if isinstance(mark, Box)}
        assert dict(zip(marks[1].meanings[2:], marks[1].colours[2:], strict=True)) == boxes
        return boxes

    explorer = MapExplorer(samples=THREE, active="grass")
    before = colours()
    if how == "button":
        explorer.controls["Remove"].click()
    else:
        explorer.samples = {name: THREE[name] for name in ("brick", "fibres")}
    assert colours() == {name: before[name] for name in ("brick", "fibres")}
    explorer.rename_sample("wall", "brick")
    explorer.add_sample("new")
    assert colours() == {"wall": before["brick"], "fibres": before["fibres"], "new": before["grass"]}


def test_a_large_image_is_shown_whole_and_its_result_is_placed(large, event, reproduces):
    explorer = MapExplorer(large)
    assert panel(explorer, "image").x.limits == (-0.5, 4999.5)
    assert max(len(explorer.canvas.slot0), len(explorer.canvas.slot1)) <= 2**20
    event(explorer, "pick", "map", x=100, y=4000)
    assert explorer.area == np.s_[3680:4320, 0:640]
    expected = tw.TextureDetector(large, region=explorer.region).map(large[explorer.area])
    assert explorer.result.identical(expected.assign_coords(y=range(3680, 4320), x=range(640)))
    reproduces(explorer, image=large)
    saved = tw.load(explorer.save_result())
    settings = json.loads(saved.attrs["explorer_settings"])
    assert (int(saved.y[0]), settings["samples"]) == (3680, {"sample 1": [[2470, 2530], [2470, 2530]]})


def test_an_area_has_the_segmentation_of_the_whole_image(reproduces):
    whole, part = MapExplorer(samples=THREE), MapExplorer(samples=THREE, area=np.s_[100:, 20:90])
    np.testing.assert_array_equal(part.result["label"], whole.result["label"][100:, 20:90])
    assert "dashed area" in part.status
    reproduces(part)
    part.controls["everything"].value = True
    assert part.result.identical(whole.result)


def test_a_mask_goes_with_an_area_and_a_sample_outside_it(reproduces):
    mask = MOSAIC.values > 20
    explorer = MapExplorer(MOSAIC, mask=mask, area=np.s_[:90, 20:])
    reproduces(explorer, image=MOSAIC, mask=mask)
    explorer.method = "paget"
    assert "inside the mapped area" in explorer.error


def test_rows_and_columns_are_those_on_screen_however_the_image_is_stored(reproduces):
    turned = xr.DataArray(MOSAIC.values[:220].T, dims=("x", "y"))
    for settings in ({"region": THREE["grass"]}, {"samples": THREE, "area": np.s_[:100, 50:]}):
        explorer = MapExplorer(turned, **settings)
        assert explorer.result.transpose(..., "y", "x").equals(MapExplorer(MOSAIC[:220], **settings).result)
        reproduces(explorer, image=turned)
