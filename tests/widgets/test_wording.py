"""Messages name the screen's controls, and advise nothing that needs Python."""

import re
from pathlib import Path

import numpy as np
import pytest
import tifffile

import texwidgets as tw
from texwidgets.widgets import DistanceExplorer, EstimationExplorer, MarkovExplorer
from texwidgets.widgets.wording import reword

GRAVEL = tw.datasets.texture("gravel").values[:60, :80]


def from_folder():
    Path("my_scans").mkdir()
    return EstimationExplorer("my_scans")


def from_two_pages():
    with tifffile.TiffWriter("pages.tif") as file:
        file.write(GRAVEL)
        file.write(GRAVEL[:50, :33])
    explorer = EstimationExplorer("pages.tif")
    explorer.dx = 3  # the warning outlasts the drawing that read the file
    return explorer


CASES = {
    "Lower Moments to 2, or switch Equalise on.": lambda: EstimationExplorer(GRAVEL > 120, equalize=None),
    "only 2 distinct grey values, too few for Moments 5": lambda: EstimationExplorer(GRAVEL > 120),
    "Choose a shorter offset": lambda: EstimationExplorer(GRAVEL[:9, :9], dx=12),
    "Image B has values from": lambda: DistanceExplorer(GRAVEL, GRAVEL / 255, equalize=None),
    "Image A is constant": lambda: DistanceExplorer(np.ones((30, 30))),
    "lower Order": lambda: MarkovExplorer(GRAVEL, region=np.s_[:3, :3]),
    "names its axes.": lambda: EstimationExplorer(np.dstack([GRAVEL, GRAVEL, GRAVEL, GRAVEL[::-1]])),
    "'my_scans' is a folder": from_folder,
    "Only the first was read.": from_two_pages,
}


@pytest.mark.parametrize("words", CASES)
def test_what_a_user_can_run_into(words):
    explorer = CASES[words]()
    message = " ".join([explorer.error, *explorer.warnings])
    assert words in message
    assert not re.search(r"\w=|\w\(|tw\.|[a-z]_[a-z]", re.sub(r"'[^' ]*'", "", message)), message


def test_a_user_s_own_words_are_left_alone():
    message = "'a: use x=1, or lower the order.png' is empty: use tw.load(path), or give another."
    assert (
        reword(message, {"image": "the image"}, {})
        == "'a: use x=1, or lower the order.png' is empty: give another."
    )
