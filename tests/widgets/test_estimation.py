"""What the estimation explorer shows, against the library's own calls."""

import numpy as np

import texwidgets as tw
from texwidgets.widgets import (
    EstimationExplorer,
)

GRASS, GRAVEL = (tw.datasets.texture(name).values[:160, :200] for name in ("grass", "gravel"))


def test_estimation_shows_both_pdfs_with_g1_across(rasters):
    explorer = EstimationExplorer(GRASS, dx=-3, dy=2, moments=4, levels=20)
    for method in ("frequency", "maxent"):
        pdf = tw.two_point_pdf(GRASS, offsets=[(-3, 2)], levels=20, method=method, moments=4).squeeze()
        np.testing.assert_allclose(explorer.result.sel(estimate=method).squeeze(), pdf, atol=1e-5)
        np.testing.assert_allclose(rasters(explorer, method)[0], pdf.transpose("g2", "g1"), atol=1e-5)


def test_estimation_follows_clicks_and_keys_and_sends_only_what_changed(event, sent_by):
    explorer = EstimationExplorer()
    event(explorer, "pick", "offset", x=-4.2, y=17.4)
    event(explorer, "step", "offset", dx=1, dy=0)
    event(explorer, "pick", "error", x=6.8, y=1e-9)
    assert (explorer.dx, explorer.dy, explorer.moments) == (-3, 16, 7)
    assert explorer.controls["dx"].value == -3
    assert sent_by(explorer, moments=3) == 1


def test_estimation_explains_where_there_is_no_density(rasters):
    explorer = EstimationExplorer(GRASS > 120, equalize=None, moments=9)
    assert "distinct grey levels" in explorer.error
    assert rasters(explorer, "frequency")
    explorer.set(equalize="gaussian", moments=3, dx=0)
    assert (explorer.error, explorer.result) == ("", None)
    assert "itself" in explorer.status


def test_invalid_pixels_change_nothing(reproduces):
    mask = np.ones(GRASS.shape, bool)
    mask[:30] = False
    explorer = EstimationExplorer(GRASS, mask=mask)
    reproduces(explorer, image=GRASS, mask=mask)
    spoilt = EstimationExplorer(np.where(mask, GRASS, 255).astype("uint8"), mask=mask)
    assert spoilt.result.identical(explorer.result)
    assert spoilt.canvas.slot0 == explorer.canvas.slot0
    explorer.example = "brick"
    assert (explorer.mask, explorer.error) == (None, "")


def test_a_large_image_is_counted_whole_and_zooms_to_its_own_pixels(large):
    explorer = EstimationExplorer(large, dx=1)
    assert explorer.result["pairs"].max() == 5000 * 4999
    before = explorer.result
    explorer.zoom(np.s_[4000:4100, 200:400])
    assert explorer.canvas.panels[0]["marks"][0]["shape"] == (150, 300)
    assert explorer.result.identical(before)
