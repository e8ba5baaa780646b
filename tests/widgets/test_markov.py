"""What the markov explorer shows, against the library's own calls."""

import numpy as np

import texwidgets as tw
from texwidgets.widgets import (
    MarkovExplorer,
)

GRASS, GRAVEL = (tw.datasets.texture(name).values[:160, :200] for name in ("grass", "gravel"))


def test_markov_shows_the_field_s_own_numbers(event, rasters):
    explorer = MarkovExplorer(GRAVEL, region=np.s_[10:50, 20:70], order=4, seed=3, size=24)
    event(explorer, "pick", "sample", x=7.2, y=-5)
    event(explorer, "step", "sample", dx=1, dy=0)
    assert explorer.site == (2, 8)
    field = tw.MarkovField(GRAVEL[10:50, 20:70], order=4)
    np.testing.assert_array_equal(
        explorer.result["parzen"], field.conditional(field.neighbours(2, 8), levels=12)
    )
    np.testing.assert_array_equal(rasters(explorer, "synthesis")[0], field.synthesize((24, 24), seed=3))
