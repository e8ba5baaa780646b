"""The feature explorer, from moving a control to painted pixels. See explorer_timing.py."""

from collections.abc import Iterator
from functools import partial

from case import Case
from explorer_timing import sessions

SETUP = """
from texwidgets.widgets.examples import IMAGES
mosaic, large = IMAGES["mosaic"].make(), np.tile(tw.datasets.texture("gravel").values, (8, 8))

def draw_features(**options):
    return tw.plots.haralick_map(mosaic, **options)
"""


def cases() -> Iterator[Case]:
    for session in sessions(SETUP):
        sliders = ("window", "distance", "levels")
        yield from session.controls("tw.widgets.FeatureExplorer()", ("feature", *sliders), "draw_features")
        for name in sliders:
            call = partial(session.ours, "tw.widgets.FeatureExplorer(large, feature='joint_entr')", name)
            yield Case(f"FeatureExplorer, entropy of 4096 x 4096: {name} to paint", call)
        for feature in ("joint_entr", "joint_max", "info_corr1"):  # the slowest, at the widest window
            explorer = f"tw.widgets.FeatureExplorer(large[:512, :512], feature={feature!r}, window=31)"
            call = partial(session.ours, explorer, "levels")
            yield Case(f"FeatureExplorer, {feature} of 512 x 512, window 31: levels to paint", call)
