"""A slider, a drag, an upload and copied code, in Firefox."""

import base64
import json
import os

import numpy as np
import pytest
from firefox_driver import CONTROL, find_firefox, running_firefox
from lab_driver import on_page

import texwidgets as tw

NOTEBOOK = "window.jupyterapp?.shell.currentWidget"
CELL = f"{NOTEBOOK}.content.widgets[0].model.sharedModel"
STATUS = "document.querySelector('.tw-status')?.textContent"


def find(selector):
    return f"document.querySelector({json.dumps(selector)})"


def test_slider_drag_upload_and_copy(lab, tmp_path):
    if find_firefox() is None:
        (pytest.fail if os.environ.get("CI", "").lower() == "true" else pytest.skip)("no Firefox: install it")
    image = np.random.default_rng(0).random((400, 500))  # two messages' worth
    np.save(file := tmp_path / "bruit é.npy", image)
    with running_firefox(tmp_path / "profile") as page:
        page.open(lab.new_notebook()[1])
        page.wait_for(f"{find('.jp-CodeCell .cm-content')} && !{find('#jupyterlab-splash')}")
        page.drag(page.middle(find(".jp-CodeCell .cm-content")))
        page.wait_for(f"{NOTEBOOK}?.sessionContext?.session?.kernel?.status === 'idle'")
        page.evaluate(f"{CELL}.setSource('import texwidgets as tw; tw.widgets.MarkovExplorer(size=16)')")
        page.evaluate("jupyterapp.commands.execute('notebook:run-cell').then(() => true)")
        page.wait_for(find("canvas[data-axes]"))
        page.evaluate(f"{find('.tw-explorer')}.scrollIntoView({{ block: 'end' }})")

        page.choose_file(find(".tw-explorer input[type=file]"), file)
        page.wait_for(f"{find('canvas[data-key=image]')}.dataset.axes.includes('499.5')")
        assert (lab.folder / "uploads" / file.name).read_bytes() == file.read_bytes()

        x, y = page.middle(find(".tw-control:not(.tw-hidden) .noUi-handle"))
        page.drag((x, y), (x + 200, y))
        page.wait_for(f"{STATUS}.includes('Order 8 has 24 neighbours. Of 1,936 sites')")

        canvas = find("canvas[data-key=image]")
        box, axes = page.evaluate(f"[{canvas}.getBoundingClientRect(), JSON.parse({canvas}.dataset.axes)]")
        page.drag(on_page(box, axes, 20, 40), on_page(box, axes, 120, 100))
        page.wait_for(f"/Order 8.*Of [45],/.test({STATUS})")
        (tmp_path / "firefox.png").write_bytes(base64.b64decode(page.screenshot()))  # to look at

        page.drag(page.middle(find(".tw-actions button")))
        page.wait_for(f"{find('.tw-code span')}.textContent.includes('Copied')")
        page.evaluate(f"{find('.jp-CodeCell .cm-content')}.focus()")
        page.press(CONTROL, "a")
        page.press(CONTROL, "v")
        page.wait_for(f"{CELL}.getSource().includes('result =')")
        pasted = page.evaluate(f"{CELL}.getSource()")
        page.evaluate(f"{NOTEBOOK}.sessionContext.shutdown()")

    variables = {}
    exec(pasted.replace("uploads", (lab.folder / "uploads").as_posix()), variables)
    field = variables["field"]
    assert isinstance(field, tw.MarkovField) and field.order == 8
    assert field.planes[0].shape == pytest.approx((60, 100), abs=4)
