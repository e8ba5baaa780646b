import subprocess
import sys

import numpy as np
import pytest
import xarray as xr

import texwidgets as tw
from texwidgets import plots, twopoint
from texwidgets.plots import fonts

GRASS, GRAVEL = (tw.datasets.texture(name).values[:128, :160] for name in ("grass", "gravel"))
NAMES = {"granite": r"$\nosuch{$", "fibrous": "_fibrous", "lumpy": "a very long name for a class"}
SAMPLES = {name: tw.datasets.ensemble(kind, n=4, size=64) for kind, name in NAMES.items()}
REGIONS = {NAMES["granite"]: np.s_[:60, :60], "b": np.s_[60:120, 90:150]}


def classes():
    return twopoint.texture_classes(SAMPLES, levels=16, moments=3)


def confusion():
    return plots.confusion(tw.widgets.ClassExplorer(SAMPLES).result["confusion"])


FIGURES = {
    "class_overview": lambda: plots.class_overview(SAMPLES),
    "confusion": confusion,
    "counting": plots.counting,
    "distance": lambda: plots.distance(GRASS, GRAVEL, levels=16),
    "distance_plane": lambda: plots.distance_plane(*list(classes().values())[:2]),
    "distance_table": lambda: plots.distance_table(classes()),
    "ensembles": lambda: plots.ensembles(SAMPLES, count=2),
    "error_rate": plots.error_rate,
    "estimation": lambda: plots.estimation(GRASS, equalize=GRAVEL),
    "haralick_map": lambda: plots.haralick_map(GRASS),
    "markov": lambda: plots.markov(GRASS, size=32),
    "moment_error": lambda: plots.moment_error(tw.moment_error(GRASS)),
    "neighbour_histogram": lambda: plots.neighbour_histogram(tw.MarkovField(GRASS)),
    "neighbourhoods": plots.neighbourhoods,
    "one_point_pdf": lambda: plots.one_point_pdf(tw.one_point_pdf(GRASS)),
    "probability_map": lambda: plots.probability_map(
        GRASS, tw.probability_map(GRASS, region=REGIONS["b"]), region=REGIONS["b"]
    ),
    "segmentation": lambda: plots.segmentation(GRASS, tw.segment(GRASS, REGIONS), regions=REGIONS),
    "sigma_table": lambda: plots.sigma_table(twopoint.sigma_table(classes())),
    "texture_space": lambda: plots.texture_space(classes()),
    "two_point_pdf": lambda: plots.two_point_pdf(
        tw.two_point_pdf(GRASS), tw.two_point_pdf(GRASS, method="maxent")
    ),
}


@pytest.mark.parametrize("name", [name for name in plots.__all__ if name.islower() and "_panel" not in name])
def test_a_figure_draws_users_names_as_text_and_nothing_is_clipped(name):
    figure = FIGURES[name]()
    drawn, page = figure.get_tightbbox(), figure.bbox_inches.padded(0.01)
    assert page.contains(*drawn.p0)
    assert page.contains(*drawn.p1)


def test_the_counts_of_the_small_example():
    image, table = plots.counting().axes
    counts = {text.get_position(): text.get_text() for text in table.texts}
    assert [counts[0, g2] for g2 in range(4)] == ["2", "2", "1", "0"]
    assert len(image.lines) == 12


def test_the_neighbourhoods_have_4_8_and_24_sites():
    assert [len(axes.lines[1].get_xdata()) for axes in plots.neighbourhoods().axes] == [4, 8, 24]


def test_a_twin_draws_what_its_explorer_shows():
    explorer = tw.widgets.EstimationExplorer(GRASS, dx=3, moments=4)
    assert plots.estimation(GRASS, dx=3, moments=4)._repr_png_() == explorer.figure()._repr_png_()
    explorer.close()


def test_a_twin_raises_what_an_explorer_would_show():
    with pytest.raises(twopoint.NoDensityError):
        plots.estimation(GRASS > 120, equalize=None, moments=9)
    with pytest.raises(ValueError, match=r"\(5, 0\) is not among"):
        plots.two_point_pdf(tw.two_point_pdf(GRASS), dx=5)
    with pytest.raises(ValueError, match="give the image it maps"):
        plots.probability_map(GRASS.T, tw.probability_map(GRASS, GRAVEL))


def test_plots_load_neither_pyplot_nor_widgets():
    code = (
        "import sys, texwidgets.plots; sys.exit(bool({'matplotlib.pyplot', 'ipywidgets'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_saved_figure_has_the_verdict_and_the_names_but_no_advice_on_the_mouse():
    if not fonts._families_with(set("花岗岩")):
        pytest.skip("no font with Chinese letters is installed")
    explorer = tw.widgets.DistanceExplorer(xr.DataArray(GRASS, dims=("y", "x"), name="花岗岩"), levels=16)
    figure = explorer.figure()
    figure._repr_png_()  # a missing letter warns, which fails the test
    words = [text.get_text() for text in figure.texts]
    assert {"花岗岩", explorer.status} <= set(words)
    assert not [word for word in words if "click" in word]
    explorer.close()
