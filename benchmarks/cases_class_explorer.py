"""The class explorer, from moving a control to painted pixels. See explorer_timing.py."""

from collections.abc import Iterator

from case import Case
from explorer_timing import sessions

SETUP = """
from texwidgets.widgets.class_source import SETS
ensembles = SETS["generated ensembles"].make()
"""


def cases() -> Iterator[Case]:
    for session in sessions(SETUP):
        yield from session.controls(
            "tw.widgets.ClassExplorer()",
            ("ignore_lighting", "method"),
            "lambda **s: tw.plots.class_overview(ensembles, **s)",
        )
        yield from session.controls(
            "tw.widgets.ClassExplorer(method='goon')",
            ("moments", "offsets", "level", "radius"),
            "lambda **s: tw.plots.class_overview(ensembles, method='goon', **s)",
        )
