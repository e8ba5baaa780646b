"""The class explorer in a real JupyterLab."""

import numpy as np
import pytest

import texwidgets as tw


def test_a_click_on_a_confusion_cell_shows_those_files(notebook, lab):
    for kind in ("fibrous", "lumpy"):
        (lab.folder / "classes" / kind).mkdir(parents=True)
        for i, image in enumerate(tw.datasets.ensemble(kind, n=5, size=48)):
            np.save(lab.folder / "classes" / kind / f"{kind}{i}", image.values)
    (lab.folder / "classes/lumpy/lumpy4.npy").rename(lab.folder / "classes/fibrous/stray.npy")
    notebook.show("ex = ClassExplorer('classes'); ex")
    assert notebook.panel("image0").get_attribute("aria-label").startswith("stray.npy")
    assert notebook.colour("confusion", 1.3, 0.3) == pytest.approx([0xF0, 0xA3, 0xA0], abs=3)
    with notebook.painting():
        notebook.page.mouse.click(*notebook.point("confusion", 1, 1))
    assert notebook.panel("image3").get_attribute("aria-label").startswith("lumpy3.npy")
    with notebook.painting():
        notebook.page.keyboard.press("ArrowUp")
    assert notebook.ask("ex.cell") == ["fibrous", "lumpy"]


def test_spheres_that_are_called_separable_are_drawn_apart(notebook):
    settings = "method='goon', moments=5, offsets=3, level=0.5, pair=('granite', 'gaussian')"
    notebook.show(f"ex = ClassExplorer({settings}); ex")
    assert "are separable" in notebook.ask("ex.status")
    rims = "[(m.x.min(), m.x.max()) for m in ex.canvas.scene.panels[1].marks[:2]]"
    (_, end), (start, far) = notebook.ask(rims)
    assert end < start
    assert notebook.colour("space", (start + 3 * far) / 4, 0) != [255, 255, 255]
