"""The brush, and clicks on cells and points, in an explorer written as a lecturer would write it."""

import numpy as np
import pytest
from playwright.sync_api import expect

BOARD = """
from texwidgets.plots import *
class Board(Explorer):
    events = Setting(())
    def draw(self):
        paths = [event.points.T for event in self.events if event.kind == "stroke"]
        strokes = [Stroke(x, y, "#00ff00", width=10, opacity=1) for x, y in paths]
        paper = Raster(np.zeros((100, 100)), (0, 1), "gray")
        dots = Points([0, 2], [0, 1], names=["first", "second"])
        return [
            image_panel("Paint", paper, *strokes, key="paper", tool="brush", brush=Brush("#ff0000", 10)),
            image_panel("Cells", np.eye(2, 3), dots, key="cells", tool="pick"),
        ]
    def react(self, event):
        self.events = self.events[:-1] if event.kind == "undo" else (*self.events, event)
ex = Board(); ex"""


def test_a_stroke_is_drawn_live_then_sent_and_ctrl_z_undoes_it(notebook):
    notebook.show(BOARD)
    page = notebook.page
    page.mouse.move(*notebook.point("paper", 20, 30))
    width = notebook.point("paper", 10, 0)[0] - notebook.point("paper", 0, 0)[0]
    assert page.locator(".tw-ring:visible").bounding_box()["width"] == pytest.approx(width, abs=1)
    page.mouse.down()
    page.mouse.move(*notebook.point("paper", 80, 30), steps=5)
    page.evaluate("new Promise(requestAnimationFrame)")
    assert notebook.colour("paper", 50, 33) == pytest.approx([217, 0, 0], abs=2)
    assert notebook.colour("paper", 50, 37) == [0, 0, 0]
    assert notebook.ask("len(ex.events)") == 0
    with notebook.painting():
        page.mouse.up()
    points = np.array(notebook.ask("ex.events[0].points.tolist()"))
    np.testing.assert_allclose(points, np.linspace((20, 30), (80, 30), 6), atol=0.5)

    with notebook.painting():
        page.mouse.click(*notebook.point("paper", 50, 70))
    page.wait_for_timeout(300)  # the browser's own drawing gives way to Python's
    assert notebook.colour("paper", 50, 33) == notebook.colour("paper", 52, 70) == [0, 255, 0]
    with notebook.painting():
        page.keyboard.press("Control+z")
    assert notebook.colour("paper", 50, 70) == [0, 0, 0]
    assert notebook.colour("paper", 50, 33) == [0, 255, 0]

    with notebook.painting():
        page.mouse.click(*notebook.point("cells", 1.8, 0.7))
    assert notebook.ask("[ex.events[-1].cell, ex.events[-1].name]") == [[1, 2], "second"]
    expect(page.locator(".tw-actions button")).to_have_text(["Save figure"])
