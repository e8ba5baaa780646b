"""The map explorer, from moving a control to painted pixels. See explorer_timing.py."""

from collections.abc import Iterator

from case import Case
from explorer_timing import sessions

SETUP = """
from texwidgets.widgets.examples import IMAGES
mosaic, region = IMAGES["mosaic"].make(), np.s_[88:168, 88:168]

def draw_map(alpha=0.01, opacity=0.6, **options):
    result = tw.probability_map(mosaic, region=region, **options)
    return tw.plots.probability_map(mosaic, result, region=region, alpha=alpha or 1e-9, opacity=opacity)
"""


def cases() -> Iterator[Case]:
    for session in sessions(SETUP):
        yield from session.controls(
            "tw.widgets.MapExplorer()",
            ("method", "order", "bandwidth", "window", "alpha", "opacity"),
            "draw_map",
        )
