"""The map explorer in a real JupyterLab."""

import numpy as np
import pytest

import texwidgets as tw
from texwidgets.widgets.examples import PIECES


def region(notebook):
    return notebook.ask("[e for s in ex.region for e in (s.start, s.stop)]")


def test_a_rectangle_is_drawn_moved_and_resized_and_the_map_follows(notebook, colour_of):
    notebook.show("ex = MapExplorer(opacity=1, window=15); ex")
    assert notebook.colour("map", 140, 140) != colour_of(0, 1e-4, 1, "viridis")
    with notebook.painting():
        notebook.drag("image", (4, 100), (58, 160))
    assert region(notebook) == pytest.approx([100, 160, 4, 58], abs=1)
    top, bottom, left, right = region(notebook)
    result = tw.probability_map(
        tw.datasets.mosaic(PIECES).image, region=np.s_[top:bottom, left:right], window=15
    )
    for x, y in [(140, 140), (30, 130), (128, 230)]:
        assert notebook.colour("map", x, y) == colour_of(
            result["probability"].values[y, x], 1e-4, 1, "viridis"
        )
    assert notebook.colour("map", 30, 130) != notebook.colour("map", 140, 140)

    with notebook.painting():
        notebook.drag("image", (30, 130), (50, 120))
    assert region(notebook) == pytest.approx([90, 150, 24, 78], abs=2)
    with notebook.painting():
        notebook.drag("image", (78, 150), (98, 300))
    assert region(notebook) == pytest.approx([90, 256, 24, 98], abs=3)
    top, bottom, left, right = region(notebook)
    for key in ("ArrowUp", "Shift+ArrowRight"):
        with notebook.painting():
            notebook.page.keyboard.press(key)
    assert region(notebook) == [top - 4, bottom - 4, left, right + 4]
    with notebook.painting():
        notebook.page.mouse.click(*notebook.point("map", 200, 40))
    assert notebook.ask("ex.probe") == pytest.approx([40, 200], abs=1)
