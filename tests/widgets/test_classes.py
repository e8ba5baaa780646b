"""What the class explorer shows, against the library's own calls."""

from pathlib import Path

import numpy as np

import texwidgets as tw
from texwidgets.widgets import (
    ClassExplorer,
)

GRASS, GRAVEL = (tw.datasets.texture(name).values[:160, :200] for name in ("grass", "gravel"))


def test_classes_come_from_a_folder_and_follow_clicks(event, reproduces, rasters):
    for kind in ("lumpy", "granite", "fibrous"):
        Path("set", f"_{kind}$").mkdir(parents=True)
        for i, image in enumerate(tw.datasets.ensemble(kind, n=4, size=64)):
            np.save(Path("set", f"_{kind}$", str(i)), image.values)
    explorer = ClassExplorer()
    explorer.source.controls.opener.enter("set")
    reproduces(explorer)
    assert explorer.result["confusion"].values.tolist() == (4 * np.eye(3)).tolist()
    event(explorer, "pick", "table", x=0.1, y=2.2)
    assert explorer.pair == ("_lumpy$", "_fibrous$")
    dots = next(m for m in explorer.canvas.scene.panels[0].marks if "_lumpy$[2]" in getattr(m, "names", ()))
    event(explorer, "pick", "space", x=dots.x[2], y=dots.y[2])
    assert explorer.selected == ("_lumpy$", 2)
    np.testing.assert_array_equal(rasters(explorer, "image")[0], np.load("set/_lumpy$/2.npy"))
    event(explorer, "step", "plane", dx=1, dy=0)
    assert explorer.selected == ("_lumpy$", 3)


def test_classes_that_cannot_be_compared_are_explained():
    assert "two or more" in ClassExplorer({"a": [GRASS, GRAVEL]}).error
    assert "no spread" in ClassExplorer({"a": [GRASS, GRAVEL], "b": [GRASS]}).error
    assert "pair='wool'" in ClassExplorer(pair=("wool", "lumpy")).error
