"""The explorers in a real JupyterLab: what the mouse and the keys do, and what gets painted."""

import io
import json
import urllib.error
import urllib.request

import numpy as np
import PIL.Image
import pytest
from playwright.sync_api import expect

import texwidgets as tw


def limits(notebook, key):
    return json.loads(notebook.panel(key).get_attribute("data-axes"))["x"]


def assert_fits(notebook):
    """All of the tabs is in view at once, no control needs scrolling to, and the pictures are beside them."""
    page = notebook.page
    page.locator(".tw-tabs").evaluate("e => e.scrollIntoView({ block: 'end' })")
    expect(page.locator(".tw-tabs")).to_be_in_viewport(ratio=0.999)
    controls = page.locator(".tw-controls:visible")
    assert controls.evaluate("e => e.scrollHeight <= e.clientHeight")
    assert page.locator(".tw-explorer:visible").evaluate("e => e.scrollWidth <= e.clientWidth")
    side, pictures = controls.bounding_box(), notebook.part("panels").bounding_box()
    assert side["x"] + side["width"] <= pictures["x"] + 1
    assert pictures["width"] > 600 and pictures["height"] > 450


def test_the_server_is_on_loopback_and_wants_its_token(lab):
    assert lab.info["hostname"] in ("localhost", "127.0.0.1")
    with pytest.raises(urllib.error.HTTPError, match="403") as refusal:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(lab.info["url"] + "api/contents")
    refusal.value.close()


def test_a_slider_repaints_the_right_density_and_a_reload_keeps_it(notebook, colour_of):
    notebook.show("ex = EstimationExplorer(dx=1, levels=16); ex")

    def check(dx):
        pdf = tw.two_point_pdf(tw.datasets.texture("grass"), offsets=[(dx, 0)], levels=16).squeeze()
        for i, j in [(8, 8), (4, 11), (12, 3)]:
            painted = notebook.colour("frequency", (i + 0.5) / 16, (j + 0.5) / 16)
            assert painted == colour_of(pdf.values[i, j], 0.01, 100, "magma")
        return painted

    before = check(1)
    notebook.slide("dx", 200)
    expect(notebook.page.locator(".tw-status")).to_contain_text("(16, 0)")
    assert check(16) != before

    notebook.command("docmanager:save")
    assert "widgets" not in json.loads(notebook.path.read_text())["metadata"]
    assert '"image/png"' in notebook.path.read_text()
    notebook.page.reload()
    expect(notebook.page.locator(".tw-status")).to_contain_text("(16, 0)")
    notebook.wait_for_kernel()
    check(16)
    with notebook.painting():
        notebook.control("dx").locator(".noUi-handle").press("ArrowLeft")
    check(15)


def test_a_large_image_zooms_and_pans_to_its_own_pixels_and_reads_them_out(notebook):
    notebook.show(
        "image = np.add.outer(*[np.arange(5000, dtype='uint16')] * 2) % 2 * 999\nEstimationExplorer(image)"
    )
    with notebook.painting():
        notebook.panel("image").focus()
        notebook.page.keyboard.type("+" * 10)
    assert limits(notebook, "image") == pytest.approx([2495.5, 2503.5])
    with notebook.painting():
        notebook.drag("image", (2502, 2500), (2497, 2500))
    assert limits(notebook, "image") == pytest.approx([2500.5, 2508.5], abs=0.1)
    assert notebook.colour("image", 2505, 2497) == [0, 0, 0]
    assert notebook.colour("image", 2506, 2497) == [255, 255, 255]
    notebook.page.mouse.move(*notebook.point("image", 2506, 2497))
    expect(notebook.page.locator(".tw-readout")).to_have_text("x = 2506 · y = 2497 · grey = 999")
    with notebook.painting():
        notebook.page.keyboard.press("0")
    assert limits(notebook, "image") == [-0.5, 4999.5]


def test_every_tab_opens_with_nothing_clipped_and_follows_the_theme(notebook):
    notebook.show("tabs = tw.explore(); tabs")
    page = notebook.page
    assert_fits(notebook)
    for title in notebook.ask("tabs.titles[1:]"):
        with notebook.painting():
            page.locator(".tw-tabs .lm-TabBar-tab", has_text=title).click()
        assert page.locator(".tw-canvas:visible").get_attribute("data-state") == ""
        parts = page.locator(".tw-explorer :is(label, button, .tw-status, .tw-hint):visible")
        assert_fits(notebook)
        assert (
            parts.evaluate_all(
                "all => all.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.textContent)"
            )
            == []
        )
    page.locator(".tw-tabs .lm-TabBar-tab", has_text="Estimation").click()
    canvas = notebook.panel("image")
    assert canvas.evaluate("c => c.width") == 2 * canvas.bounding_box()["width"]

    def ink():
        title = np.asarray(PIL.Image.open(io.BytesIO(canvas.screenshot())).convert("L"))[:44]
        return int(np.median(title)), int(title.min()), int(title.max())

    paper, darkest, _ = ink()
    assert paper - darkest > 150
    notebook.command("apputils:change-theme", theme="JupyterLab Dark")
    expect(page.locator("body")).to_have_attribute("data-jp-theme-light", "false")
    notebook.wait_for_kernel()
    paper, _, lightest = ink()
    assert lightest - paper > 150

    notebook.command("apputils:change-theme", theme="JupyterLab Light")
    expect(page.locator("body")).to_have_attribute("data-jp-theme-light", "true")
    notebook.wait_for_kernel()
    notebook.ask("0", after="tabs.close()")
    expect(page.locator(".tw-explorer")).to_have_count(0)
