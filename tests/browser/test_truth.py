"""What the screen says is what the numbers are."""

import io

import numpy as np
import PIL.Image
import pytest
from playwright.sync_api import expect

import texwidgets as tw

GRASS = tw.datasets.texture("grass")


def readout_of(notebook, label):
    return notebook.control(label).locator(".widget-readout")


def test_a_curve_reads_out_its_nearest_point_at_the_pointer_and_from_the_keyboard(notebook):
    notebook.show("ex = EstimationExplorer(); ex")
    page, tip = notebook.page, notebook.part("readout")
    errors = tw.moment_error(GRASS, equalize="gaussian")
    box = notebook.panel("error").bounding_box()
    x, y = notebook.point("error", 2.7, 0)[0], box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    expect(tip).to_contain_text("moments = 3")
    expect(tip).to_contain_text(f"ε (G 7) = {float(errors.sel(moments=3)):.4g}")
    place = tip.bounding_box()
    assert min(abs(place["x"] - x), abs(place["x"] + place["width"] - x)) < 30 and abs(place["y"] - y) < 80

    page.mouse.move(*notebook.point("frequency", 0.51, 0.51))
    for dx in (2, 9):  # the pointer rests while the setting changes
        notebook.ask("0", after=f"ex.dx = {dx}")
        density = tw.two_point_pdf(GRASS, offsets=[(dx, 0)]).squeeze().sel(g1=0.51, g2=0.51, method="nearest")
        expect(tip).to_contain_text(f"density = {float(density):.4g}")

    page.mouse.move(0, 0)
    expect(tip).to_be_hidden()
    notebook.panel("marginal").focus()
    page.keyboard.press("Tab")
    expect(tip).to_contain_text("moments = 5")
    page.keyboard.press("ArrowRight")
    expect(tip).to_contain_text("moments = 6")
    notebook.panel("image").focus()
    page.keyboard.press("ArrowRight")
    expect(tip).to_contain_text("x = 257 · y = 256")  # one step from the middle
    for key in ("ArrowRight", "ArrowRight", "ArrowDown"):
        page.keyboard.press(key)
    expect(tip).to_have_text(f"x = 259 · y = 257 · grey = {GRASS.values[257, 259]}")


def test_a_control_neither_changes_a_value_nor_shows_another(notebook):
    notebook.show("ex = MarkovExplorer(bandwidth=10, size=50); ex")
    expect(readout_of(notebook, "Parzen h")).to_have_text("10")
    expect(readout_of(notebook, "Size")).to_have_text("50")
    with notebook.painting():
        notebook.drag("image", (10, 10), (70, 60))  # another sample has another rule
    notebook.wait_for_kernel()
    assert notebook.ask("[ex.bandwidth, ex.size]") == [10, 50]
    notebook.ask("0", after="ex.set(bandwidth=333, seed=70)")  # beyond the sliders' ends
    expect(readout_of(notebook, "Parzen h")).to_have_text("333")
    expect(readout_of(notebook, "Seed")).to_have_text("70")
    notebook.ask("0", after="ex.example = 'gravel'")
    expect(readout_of(notebook, "Parzen h")).to_contain_text("(rule)")
    notebook.wait_for_kernel()
    assert notebook.ask("[ex.bandwidth, ex.size, ex.seed]") == [None, 50, 70]

    source = """
class Level(Explorer):
    alpha = Slider(0.01, 0, 0.5, stops=[0, 0.001, 0.01, 0.1])
    def draw(self):
        return tw.plots.Scene([[tw.plots.curve_panel("", [0, 1], {"a": [0, 1]})]], summary=f"[{self.alpha}]")
ex = Level(alpha=0.05); ex"""
    notebook.show(source)
    expect(readout_of(notebook, "Alpha")).to_have_text("0.05")
    notebook.slide("Alpha", -200)
    expect(readout_of(notebook, "Alpha")).to_have_text("0")
    expect(notebook.part("status")).to_have_text("[0.0]")


def test_a_warning_stays_while_it_holds_and_an_error_leaves_no_title(notebook, lab):
    source = """
import warnings
class Wary(EstimationExplorer):
    def prepare(self):
        super().prepare()
        if self.example == "brick":
            warnings.warn("image is made of <b>bricks</b>.")
ex = Wary(example="brick"); ex"""
    notebook.show(source)
    with notebook.painting():
        notebook.slide("dy", 30)
    expect(notebook.part("status")).to_contain_text("Warning: The image is made of <b>bricks</b>.")
    notebook.control("Image").locator("select").select_option(label="grass")
    expect(notebook.part("status")).not_to_contain_text("Warning")

    notebook.ask("0", after="ex.image = ex.grey > 120")
    expect(notebook.part("status")).to_contain_text("Warning: The image has in effect only 2 distinct grey")
    notebook.ask("0", after="ex.set(equalize=None, moments=9)")
    expect(notebook.part("status")).to_contain_text("Lower Moments to 2, or switch Equalise on.")
    notebook.ask("0", after="ex.image = np.ones((50, 50))")
    expect(notebook.part("status")).to_contain_text("The image is constant")
    expect(notebook.page.locator(".tw-panel canvas")).to_have_attribute(
        "aria-label", "Nothing to show: see the message above."
    )
    notebook.press("Save figure")
    expect(notebook.part("notice")).to_contain_text("There is no figure")
    assert not list(lab.folder.glob("wary*"))


def test_nothing_moves_when_a_slice_is_dragged_code_is_shown_or_a_file_is_saved(notebook):
    notebook.show("ex = EstimationExplorer(np.random.default_rng(0).random((12, 64, 64))); ex")
    notebook.page.evaluate(
        """() => {
            window.places = new Set();
            const parts = [...document.querySelectorAll(".tw-panel, .tw-control:not(.tw-hidden)")];
            const frame = document.querySelector(".tw-explorer");
            const top = (e) => e.getBoundingClientRect().y;
            const place = (e) => [top(e) - top(frame), e.clientHeight];
            const note = () => places.add(JSON.stringify([frame, ...parts].map(place)));
            note();
            new MutationObserver(note).observe(frame, { subtree: true, attributes: true, childList: true });
        }"""
    )
    with notebook.painting():
        notebook.slide("Slice", 100)
    expect(readout_of(notebook, "Slice")).to_have_text("11")
    notebook.wait_for_kernel()
    verdict = notebook.ask("ex.status")
    notebook.press("Copy as code")
    expect(notebook.part("code")).to_contain_text("two_point_pdf(image[11]")
    notebook.press("Close")
    expect(notebook.part("code")).to_be_hidden()
    notebook.press("Save result")
    expect(notebook.part("notice")).to_contain_text("estimation.nc")
    expect(notebook.part("status")).to_have_text(verdict)
    assert notebook.page.evaluate("places.size") == 1


@pytest.mark.parametrize("side", [1000, 3100])
def test_a_fine_weave_in_a_large_picture_is_shown_whole_and_even(notebook, side):
    notebook.show(f"EstimationExplorer(np.sin(np.arange({side}) * 2.05) * np.ones(({side}, 1)), moments=2)")
    (left, top), (right, bottom) = (notebook.point("image", v, v) for v in (0.05 * side, 0.4 * side))
    shot = notebook.page.screenshot(clip={"x": left, "y": top, "width": right - left, "height": bottom - top})
    assert np.asarray(PIL.Image.open(io.BytesIO(shot)).convert("L")).std() < 8  # moire would give 60 to 90
