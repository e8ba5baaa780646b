"""What the distance explorer shows, against the library's own calls."""

import pytest

import texwidgets as tw
from texwidgets.widgets import (
    DistanceExplorer,
)

GRASS, GRAVEL = (tw.datasets.texture(name).values[:160, :200] for name in ("grass", "gravel"))


def test_distance_is_the_library_s(event, rasters):
    explorer = DistanceExplorer(GRASS, GRAVEL, offsets=4)
    assert explorer.result["distance"][-1] == pytest.approx(tw.distance(GRASS, GRAVEL, offsets=4))
    assert rasters(explorer, "offsets")[0][4 + 1, 4 - 3] == explorer.result["per_offset"].sel(dx=-3, dy=1)
    event(explorer, "pick", "offsets", x=-3.2, y=3.9)
    explorer.offsets = 2
    assert (explorer.dx, explorer.dy) == (-2, 2)
    explorer.other = GRASS
    assert explorer.result["distance"].max() == 0
