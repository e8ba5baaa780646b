"""The map explorer in a real JupyterLab."""

import json
import re

import numpy as np
import pandas as pd
import PIL.Image
import pytest
from matplotlib.colors import to_rgb
from playwright.sync_api import expect

import texwidgets as tw
from texwidgets.plots.marks import PALETTE
from texwidgets.widgets.examples import PIECES

MOSAIC = tw.datasets.mosaic(PIECES).image
THREE = "dict(grass=np.s_[4:60, 90:160], brick=np.s_[196:252, 90:160], fibres=np.s_[98:158, 98:158])"
ORANGE, BLUE, GREEN = (pytest.approx([255 * part for part in to_rgb(c)], abs=2) for c in PALETTE[:3])


def region(notebook):
    return notebook.ask("[e for s in ex.region for e in (s.start, s.stop)]")


def press(notebook, label):
    with notebook.painting():
        notebook.press(label)


def drag(notebook, start, end):
    with notebook.painting():
        notebook.drag("image", start, end)


def paint_two(notebook):
    """Paint the mosaic's grass and brick."""
    press(notebook, "Brush")
    drag(notebook, (70, 20), (190, 30))
    press(notebook, "Add")
    drag(notebook, (70, 235), (190, 225))


def saved(notebook, lab, button):
    notebook.press(button)
    expect(notebook.part("notice")).to_contain_text(f"Saved the {button.split()[1]}")
    name = next(word for word in notebook.part("notice").inner_text().split() if ".nc" in word)
    return tw.load(lab.folder / name.rstrip(".:"))


def test_a_rectangle_is_drawn_moved_and_resized_and_the_match_follows(notebook, colour_of):
    notebook.show("ex = MapExplorer(opacity=1, window=15); ex")
    assert notebook.colour("image", 140, 140) == ORANGE
    drag(notebook, (4, 100), (58, 160))
    assert region(notebook) == pytest.approx([100, 160, 4, 58], abs=1)
    top, bottom, left, right = region(notebook)
    result = tw.probability_map(MOSAIC, region=np.s_[top:bottom, left:right], window=15)
    assert notebook.colour("image", 30, 130) == ORANGE != notebook.colour("image", 140, 140)
    assert notebook.colour("map", 128, 230) == colour_of(result["probability"][230, 128], 1e-4, 1, "viridis")
    expect(notebook.part("status")).to_contain_text(
        f"{float(result['match'].mean()):.1%} of the image matches"
    )

    drag(notebook, (30, 130), (50, 120))
    assert region(notebook) == pytest.approx([90, 150, 24, 78], abs=2)
    drag(notebook, (78, 150), (98, 300))
    assert region(notebook) == pytest.approx([90, 256, 24, 98], abs=3)
    top, bottom, left, right = region(notebook)
    for key in ("ArrowUp", "Shift+ArrowRight"):
        with notebook.painting():
            notebook.page.keyboard.press(key)
    assert region(notebook) == [top - 4, bottom - 4, left, right + 4]
    press(notebook, "+Box")
    drag(notebook, (150, 20), (220, 60))
    assert notebook.ask("len(ex.samples['sample 1'])") == 2


def test_brush_eraser_and_undo_repaint_the_segmentation(notebook):
    notebook.show("ex = MapExplorer(opacity=1, alpha=0); ex")
    paint_two(notebook)
    assert [notebook.colour("image", 128, y) for y in (45, 245)] == [ORANGE, BLUE]
    assert notebook.panel("map").get_attribute("aria-label").startswith("Where it is unsure")
    count = "int((ex.result['painted'] == 2).sum())"
    whole = notebook.ask(count)
    press(notebook, "Eraser")
    drag(notebook, (128, 215), (128, 250))
    assert whole - notebook.ask(count) == pytest.approx(25, abs=6)
    with notebook.painting():
        notebook.page.keyboard.press("Control+z")
    assert notebook.ask(count) == whole
    press(notebook, "Undo")
    expect(notebook.part("status")).to_contain_text("Mark some of 'sample 2'")


def test_bandwidth_and_alpha_never_drift_and_alpha_0_can_be_reached(notebook):
    def check(bandwidth, alpha):
        assert notebook.ask("[ex.bandwidth, ex.alpha]") == [bandwidth, alpha]
        for label, value in (("Parzen h", bandwidth), ("Alpha", alpha)):  # new stops and a place come apart
            expect(notebook.control(label).locator(".widget-readout")).to_have_text(str(value))

    notebook.show("ex = MapExplorer(bandwidth=10, alpha=0.05); ex")
    for start, end in [((4, 100), (58, 160)), ((95, 196), (160, 252))]:
        drag(notebook, start, end)
        check(10, 0.05)
    for pixels, alpha in [(-190, 0), (190, 0.3), (-190, 0)]:
        notebook.slide("Alpha", pixels)
        expect(notebook.part("status")).to_contain_text(re.compile(rf"alpha = {alpha}\.(?!\d)"))
        check(10, alpha)


def test_a_click_tests_its_own_sample_and_a_removal_recolours_nothing(notebook):
    notebook.show(f"ex = MapExplorer(samples={THREE}, active='grass', opacity=1, alpha=0); ex")
    with notebook.painting():
        notebook.page.mouse.click(*notebook.point("image", 70, 235))
    y, x = notebook.ask("ex.probe")
    p = tw.probability_map(MOSAIC, region=np.s_[196:252, 90:160])["probability"][y, x]
    assert notebook.panel("evidence").get_attribute("aria-label").endswith(f"p = {float(p):.2g}")
    places = [(128, 230), (140, 140)]
    assert [notebook.colour("image", *place) for place in places] == [BLUE, GREEN]
    press(notebook, "Remove")
    expect(notebook.part("status")).not_to_contain_text("grass")
    assert [notebook.colour("image", *place) for place in places] == [BLUE, GREEN]


@pytest.mark.parametrize("shape", [{"z": 4}, {"z": 4, "band": 5}], ids=["volume", "bands"])
def test_every_control_fits_the_window(notebook, shape):
    image = f"tw.datasets.texture('gravel')[:99, :99].expand_dims({shape})"
    notebook.show(f"ex = MapExplorer({image}, tool='brush'); ex")
    for change in (
        "",
        "ex.tool = 'box'",
        "ex.tool = 'brush'; ex.add_sample('b', np.s_[:20, :20]); ex.broad = True",
    ):
        assert notebook.ask("ex.error", after=change) == ""
        expect(notebook.page.locator(".tw-explorer")).to_be_in_viewport(ratio=0.999)
        expect(notebook.control("Test window")).to_be_visible()
        assert notebook.page.locator(".tw-controls").evaluate("e => e.scrollHeight <= e.clientHeight")
        axes = json.loads(notebook.panel("image").get_attribute("data-axes"))
        assert axes["right"] - axes["left"] > 400


def test_a_large_picture_opens_whole_and_its_saved_result_is_placed(notebook, lab):
    notebook.show("ex = MapExplorer(np.tile(tw.datasets.texture('gravel'), (3, 4))); ex")
    assert json.loads(notebook.panel("image").get_attribute("data-axes"))["x"] == [-0.5, 2047.5]
    result = saved(notebook, lab, "Save result")
    assert (int(result.y[0]), int(result.x[0])) == (448, 704)
    settings = json.loads(result.attrs["explorer_settings"])
    assert (settings["samples"], settings["window"]) == ({"sample 1": [[738, 798], [994, 1054]]}, 25)


def test_your_own_brings_back_strokes_and_their_model_segments_a_folder(notebook, lab):
    (lab.folder / "plates").mkdir()
    PIL.Image.fromarray(MOSAIC.values).save(lab.folder / "plates/one.png")
    (lab.folder / "plates/two.png").write_bytes(b"no picture")
    notebook.show("ex = MapExplorer('plates/one.png', alpha=0); ex")
    paint_two(notebook)
    verdict, menu = notebook.part("status").inner_text(), notebook.control("Image").locator("select")
    menu.select_option("gravel")
    expect(notebook.part("status")).to_contain_text("matches")
    menu.select_option("(your own)")
    expect(notebook.part("status")).to_have_text(verdict)

    shares = saved(notebook, lab, "Save model").segment(MOSAIC)["share"].values
    box = notebook.page.get_by_placeholder("a folder of images")
    box.fill("plates")
    box.press("Enter")
    expect(notebook.part("notice")).to_contain_text("Segmented 1 of 2 files")
    table = pd.read_csv(lab.folder / "plates-labels/shares.csv", index_col="file")
    assert table.loc["one.png"].iloc[:2].tolist() == pytest.approx(shares)


def test_another_pixel_size_is_resampled_on_request(notebook):
    setup = """
mosaic = tw.datasets.mosaic(["grass", "gravel", "brick", "granite", "fibrous"]).image
def sized(step):
    return mosaic.assign_coords({d: (d, step * np.arange(256), {"units": "mm"}) for d in "yx"})
ex = MapExplorer(sized(1.0)); ex"""
    notebook.show(setup)
    paint_two(notebook)
    notebook.ask("0", after="ex.image = sized(0.5)")
    expect(notebook.part("status")).to_contain_text("Press Resample")
    notebook.press("Resample")
    expect(notebook.part("status")).to_contain_text("learns from the marks")
    assert notebook.ask("ex.result['label'].shape") == [128, 128]
