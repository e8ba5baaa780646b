"""The Estimation, Distance and Markov explorers, from a control to painted pixels: see explorer_timing."""

import functools
from collections.abc import Iterator

from case import Case
from explorer_timing import sessions

SETUP = """
grass, brick = map(tw.datasets.texture, ("grass", "brick"))
granite = tw.datasets.ensemble("granite", n=1)[0]
volume = np.stack([np.roll(grass.values, 7 * z, 0) for z in range(20)]).astype("int16")
large = np.tile(grass.values, (8, 8))
"""


def cases() -> Iterator[Case]:
    for session in sessions(SETUP):
        yield Case("tw.explore(): import to first paint", session.first_paint)
        yield from session.controls(
            "tw.widgets.EstimationExplorer()",
            ("dx", "dy", "moments", "levels", "equalize"),
            "lambda **s: tw.plots.estimation(grass, **s)",
        )
        yield from session.controls(
            "tw.widgets.DistanceExplorer()",
            ("offsets", "method", "moments", "levels", "equalize"),
            "lambda **s: tw.plots.distance(grass, brick, **s)",
        )
        yield from session.controls(
            "tw.widgets.MarkovExplorer()",
            ("order", "bandwidth", "levels", "size", "seed"),
            "lambda **s: tw.plots.markov(granite, **s)",
        )
        for title, image, name in [("20 x 512 x 512", "volume", "z"), ("4096 x 4096", "large", "dx")]:
            ours = functools.partial(session.ours, f"tw.widgets.EstimationExplorer({image})", name)
            yield Case(f"EstimationExplorer, {title}: {name} to paint", ours)
