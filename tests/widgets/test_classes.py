"""What the class explorer shows, against the library's own calls."""

import itertools
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import texwidgets as tw
from texwidgets.plots.class_names import LETTER, LINE, PANEL, distinct, labels
from texwidgets.plots.marks import Line, Points, Text
from texwidgets.widgets import ClassExplorer

GRASS, GRAVEL = (tw.datasets.texture(name).values[:160, :200] for name in ("grass", "gravel"))


def panel(explorer, key):
    return next(panel for panel in explorer.canvas.scene.panels if panel.key == key)


def titles(explorer):
    return [panel.title for panel in explorer.canvas.scene.panels if panel.key.startswith("image")]


@pytest.fixture
def folder():
    """Three classes of six files, where one lumpy image was filed as fibrous."""
    for kind in ("lumpy", "granite", "fibrous"):
        Path("set", f"_{kind}$").mkdir(parents=True)
        for i, image in enumerate(tw.datasets.ensemble(kind, n=6, size=48)):
            np.save(Path("set", f"_{kind}$", f"{kind}{i}"), image.values)
    Path("set/_lumpy$/lumpy5.npy").rename("set/_fibrous$/stray.npy")
    return "set"


@pytest.mark.parametrize("method", ["signature", "goon"])
def test_a_folder_leads_with_its_mistakes_and_shows_their_files(method, folder, reproduces, rasters):
    explorer = ClassExplorer(folder, method=method)
    reproduces(explorer)
    assert explorer.status.startswith("17 of 18 held-out images are classified rightly")
    assert "'_fibrous$' is taken for '_lumpy$' (1 of 7)" in explorer.status
    assert titles(explorer) == ["stray.npy"]
    np.testing.assert_array_equal(rasters(explorer, "image0")[0], np.load("set/_fibrous$/stray.npy"))


def test_clicks_and_keys_choose_cells_pairs_and_images(folder, event):
    explorer = ClassExplorer(folder)
    event(explorer, "pick", "confusion", x=1.1, y=0.9)
    assert titles(explorer) == [f"granite{i}.npy" for i in range(4)]
    explorer.controls["More images"].click()
    assert titles(explorer) == ["granite4.npy", "granite5.npy"]
    event(explorer, "step", "confusion", dx=1, dy=0)
    assert explorer.pair == explorer.cell == ("_granite$", "_lumpy$")
    assert explorer.canvas.scene.panels[-1].message == "No image of '_granite$' was taken for '_lumpy$'."
    marks = panel(explorer, "space").marks
    dots = next(mark for mark in marks if "_lumpy$/lumpy2.npy" in getattr(mark, "names", ()))
    event(explorer, "pick", "space", x=dots.x[2], y=dots.y[2])
    assert (explorer.selected, titles(explorer)[2]) == (("_lumpy$", 2), "lumpy2.npy")
    explorer.view = "plane"
    event(explorer, "step", "plane", dx=1, dy=0)
    assert explorer.selected == ("_lumpy$", 3)
    explorer.view = "table"
    event(explorer, "pick", "table", x=0.1, y=2.2)
    assert explorer.pair == ("_lumpy$", "_fibrous$")


def test_in_a_pairs_plane_the_mistaken_image_is_on_the_wrong_side(folder):
    marks = panel(ClassExplorer(folder, view="plane"), "plane").marks
    own = next(mark for mark in marks if isinstance(mark, Points))
    assert [name for name, x, y in zip(own.names, own.x, own.y, strict=True) if x > y] == [
        "_fibrous$/stray.npy, taken for _lumpy$"
    ]


def test_discs_meet_as_their_spheres_do_and_the_pairs_distance_is_exact():
    explorer = ClassExplorer(method="goon", moments=5, offsets=3)
    result = explorer.result
    radii, names = result["radius"].values, result["texture"].values.tolist()
    for pair in itertools.combinations(names, 2):
        explorer.pair = pair
        rims = [mark for mark in panel(explorer, "space").marks if isinstance(mark, Line) and mark.fill]
        drawn = {
            names[np.abs(radii - np.ptp(rim.x) / 2).argmin()]: complex(rim.x[1:].mean(), rim.y[1:].mean())
            for rim in rims
        }
        exact = result["distance"].sel(texture=pair[0], other=pair[1])
        assert abs(drawn[pair[0]] - drawn[pair[1]]) == pytest.approx(float(exact))
        for a, b in itertools.combinations(drawn, 2):
            apart = abs(drawn[a] - drawn[b]) > result["radius"].sel(texture=[a, b]).sum()
            assert apart == result["separable"].sel(texture=a, other=b)


def test_only_the_chosen_classifiers_controls_are_shown():
    explorer = ClassExplorer({"a": [GRASS[:48], GRASS[48:96]], "b": [GRAVEL[:48], GRAVEL[48:96]]})
    for method, shown, hidden in [
        ("signature", "ignore_lighting", "level"),
        ("goon", "level", "ignore_lighting"),
    ]:
        explorer.method = method
        assert "tw-hidden" in explorer.bound[hidden].cell._dom_classes
        assert "tw-hidden" not in explorer.bound[shown].cell._dom_classes


def test_pixel_sizes_that_differ_are_matched_on_request(reproduces):
    def placed(values, step):
        axes = zip("yx", values.shape, strict=True)
        return xr.DataArray(values, {dim: (dim, np.arange(n) * step, {"units": "mm"}) for dim, n in axes})

    classes = {
        "grass": [placed(GRASS[:48, :48], 1.0), placed(GRASS[60:156, :96], 0.5)],
        "gravel": [placed(GRAVEL[:48, :48], 1.0), placed(GRAVEL[60:108, :48], 1.0)],
    }
    explorer = ClassExplorer(classes)
    assert "Match pixel sizes" in explorer.error
    explorer.resample = True
    reproduces(explorer)


def test_many_bands_are_classified_by_the_signature_alone(reproduces):
    noise = np.random.default_rng(0).normal(size=(6, 5, 24, 24))
    noise[3:, 4] *= 3
    images = [xr.DataArray(values, dims=("band", "y", "x")) for values in noise]
    explorer = ClassExplorer({"calm": images[:3], "rough": images[3:]})
    assert explorer.status.startswith("6 of 6")
    reproduces(explorer)
    explorer.method = "goon"
    assert "5 bands" in explorer.error


def test_classes_that_cannot_be_compared_are_explained():
    assert "two or more" in ClassExplorer({"a": [GRASS, GRAVEL]}).error
    assert "'b' has one image" in ClassExplorer({"a": [GRASS, GRAVEL], "b": [GRASS]}).error
    assert "pair='wool'" in ClassExplorer(method="goon", pair=("wool", "lumpy")).error


@given(st.lists(st.text("ab_", max_size=30).map("sample_{}_polished".format), unique=True, max_size=8))
def test_shortened_names_stay_distinct(names):
    short = distinct(names)
    assert len(set(short)) == len(names)
    assert all(len(name) <= 16 for name in short)


def test_names_at_one_place_do_not_overprint():
    middle = np.tile(PANEL / 2, (10, 1))
    marks = labels(["ten letters"] * 10, ["ink"] * 10, middle, middle, [(0, side) for side in PANEL])
    texts = [mark for mark in marks if isinstance(mark, Text)]
    assert len(texts) == 10
    for a, b in itertools.combinations(texts, 2):
        assert abs(a.x - b.x) >= 11 * LETTER or abs(a.y - b.y) >= LINE - 1e-6
