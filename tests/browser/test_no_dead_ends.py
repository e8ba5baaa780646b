"""A slip, a stray key or a dead kernel loses no work, and the screen says how to go on."""

import json

import numpy as np
from playwright.sync_api import expect

import texwidgets as tw

GRAVEL = tw.datasets.texture("gravel").values[:120, :150]


def test_enter_reads_again_and_a_bad_path_or_an_example_discards_nothing(notebook, lab):
    notebook.show("ex = MarkovExplorer(size=16); ex")
    picker, region = notebook.control("Image").locator("select"), "str(ex.region)"
    notebook.enter_path("<b>late</b>.npy")
    expect(notebook.part("notice")).to_contain_text("no file or folder '<b>late</b>.npy'")
    notebook.enter_path("late.npy")
    expect(notebook.part("notice")).to_contain_text("'late.npy'")
    for image in (GRAVEL.T, GRAVEL):  # the file appears, and then changes
        np.save(lab.folder / "late.npy", image)
        with notebook.painting():
            notebook.page.keyboard.press("Enter")
        assert notebook.ask("ex.source.pixels.shape") == list(image.shape)
    expect(notebook.part("notice")).to_be_hidden()

    with notebook.painting():
        notebook.drag("image", (5, 5), (40, 30))
    drawn = notebook.ask(region)
    notebook.enter_path("lat.npy")
    expect(notebook.part("notice")).to_contain_text("'lat.npy'")
    assert notebook.ask(f"[ex.image, {region}]") == ["late.npy", drawn]
    with notebook.painting():
        picker.select_option(label="brick")
    assert notebook.ask(region) != drawn
    with notebook.painting():
        picker.select_option(label="(your own)")
    assert notebook.ask(f"[ex.image, {region}]") == ["late.npy", drawn]
    expect(notebook.page.locator(".tw-opener input[type=text]")).to_have_value("late.npy")


def test_keys_stay_on_a_control_but_ctrl_s_saves(notebook):
    notebook.show("ex = MarkovExplorer(size=16); ex  # keys")
    page = notebook.page
    notebook.control("Image").locator("select").focus()
    with notebook.painting():
        page.keyboard.press("m")
    assert notebook.ask("ex.example") == "mosaic"
    notebook.control("Seed").locator(".noUi-handle").focus()
    page.keyboard.type("mddx")
    with notebook.painting():
        notebook.drag("image", (10, 10), (60, 60))
    page.keyboard.type("mddx")
    expect(page.locator(".jp-CodeCell .tw-explorer")).to_have_count(1)
    page.keyboard.press("Control+s")
    page.wait_for_function("!jupyterapp.shell.currentWidget.context.model.dirty")
    assert "# keys" in json.loads(notebook.path.read_text())["cells"][0]["source"][0]


def test_pasted_code_leaves_the_notebook_s_variables_alone(notebook):
    mine = "image, frequency, result, xr = 1, 2, 3, 4"
    notebook.show(f"{mine}\nex = EstimationExplorer(np.random.default_rng(0).random((64, 64))); ex")
    notebook.press("Copy as code")
    expect(notebook.part("code")).to_contain_text("Copied")
    pasted = notebook.page.evaluate("navigator.clipboard.readText()")
    assert notebook.ask("[image, frequency, result, xr]", after=pasted) == [1, 2, 3, 4]
    assert notebook.ask("result_2.identical(ex.result)")
    notebook.page.keyboard.press("Escape")
    expect(notebook.part("code")).to_be_hidden()
    notebook.ask("0", after="del image, frequency, result, xr, result_2")


def test_pixel_sizes_that_differ_are_matched_on_request(notebook):
    source = """
def scan(step):
    return tw.datasets.texture("gravel")[:96, :96].assign_coords(
        {d: (d, step * np.arange(96), {"units": "mm"}) for d in "yx"}
    )
ex = DistanceExplorer(scan(0.5), scan(1.0)); ex"""
    with notebook.painting():
        notebook.run(source)
    expect(notebook.part("status")).to_contain_text('tick "Match pixel sizes"')
    notebook.page.get_by_label("Match pixel sizes").check()
    expect(notebook.part("status")).to_contain_text("over 24 offsets")


def test_an_interrupted_tab_and_a_dead_kernel_say_what_to_do(notebook):
    source = """
from texwidgets.widgets import tabs as module
def interrupted(image):
    module.EXPLORERS["Markov"] = MarkovExplorer
    raise KeyboardInterrupt
module.EXPLORERS["Markov"] = interrupted
tw.explore()"""
    notebook.show(source)
    page = notebook.page
    page.locator(".tw-tabs .lm-TabBar-tab", has_text="Markov").click()
    expect(page.locator(".tw-page:visible")).to_contain_text("Opening was interrupted.")
    with notebook.painting():
        page.get_by_role("button", name="Try again").click()
    expect(notebook.part("status")).to_contain_text("neighbours")
    expect(page.locator(".tw-veil")).to_have_count(0)

    page.evaluate(
        """() => void jupyterapp.shell.currentWidget.sessionContext.session.kernel.requestExecute(
            { code: "import os; os._exit(1)" })"""
    )
    expect(page.locator(".tw-veil")).to_contain_text("Run this cell again")
    page.locator(".jp-Dialog-button").click()
    notebook.wait_for_kernel()


def test_an_upload_of_many_messages_arrives_whole(notebook, lab, tmp_path):
    notebook.show("EstimationExplorer()")
    np.save(file := tmp_path / "noise é.npy", np.random.default_rng(0).random((1300, 1300)))
    notebook.page.locator(".tw-explorer input[type=file]").set_input_files(file)
    expect(notebook.part("status")).to_contain_text(f"{1300 * 1298:,} pairs")
    assert (lab.folder / "uploads" / file.name).read_bytes() == file.read_bytes()
