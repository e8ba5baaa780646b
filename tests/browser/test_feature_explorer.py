"""The feature explorer in a real JupyterLab."""

import pytest
from matplotlib import colormaps
from playwright.sync_api import expect

import texwidgets as tw
from texwidgets.plots.readout import number


def test_a_click_and_a_slider_change_the_matrix_and_the_verdict_within_the_window(notebook):
    image = tw.datasets.texture("gravel").values[:64, :64]
    notebook.show("ex = FeatureExplorer(tw.datasets.texture('gravel').values[:64, :64], levels=4); ex")
    explorer = notebook.page.locator(".tw-explorer:visible")
    assert explorer.bounding_box()["height"] <= 600  # what JupyterLab leaves of 720
    with notebook.painting():
        notebook.page.mouse.click(*notebook.point("map", 20, 40))
    assert notebook.ask("ex.pixel") == [40, 20]
    with notebook.painting():
        notebook.control("Window").locator(".noUi-handle").press("ArrowRight")
    value = tw.haralick_map(image, 13, "contrast", levels=4).values[0, 40, 20]
    expect(explorer).to_contain_text(f"At x = 20, y = 40 the contrast is {number(value)}:")

    darkest = [int(channel) for channel in colormaps["Oranges"](1.0, bytes=True)[:3]]
    assert notebook.colour("weights", 1, 4) == pytest.approx(darkest, abs=5)
    notebook.page.mouse.move(*notebook.point("matrix", 1, 3))
    expect(explorer).to_contain_text("weight = 4")
