"""From moving a control to painted pixels, in a real JupyterLab, beside `interact` and matplotlib.

Each figure is the median over positions spread along the control, on the explorer's opening example. The peer
gets the same control, and draws the explorer's matplotlib twin with it. A menu steps through its choices five
times, and the Map and Class explorers remember each method's last result.
"""

import atexit
import functools
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from case import Case, Seconds

sys.path.append(str(Path(__file__).parents[1] / "scripts"))
from lab_driver import find_browser, running_lab

SETUP = """
import ipywidgets, numpy as np, texwidgets as tw
from texwidgets.plots import parts
from texwidgets.plots.map_study import MapSettings, MapStudy
from texwidgets.plots.render import draw
from texwidgets.widgets import controls
from texwidgets.widgets.class_source import SETS
from texwidgets.widgets.source import IMAGES

grass, brick = map(tw.datasets.texture, ("grass", "brick"))
granite = tw.datasets.ensemble("granite", n=1)[0]
mosaic, ensembles, region = IMAGES["mosaic"][0](), SETS["generated ensembles"][0](), np.s_[88:168, 88:168]

def draw_map(method="calibrated", order=2, bandwidth=None, window=25, alpha=0.01, opacity=0.6):
    settings = MapSettings({"sample 1": region}, "sample 1", None, method, order, bandwidth, window, alpha)
    return draw(MapStudy(parts.plane(mosaic)).scene(settings, (128, 212), opacity))

TWINS = {
    "Estimation": lambda **s: tw.plots.estimation(grass, **s),
    "Distance": lambda **s: tw.plots.distance(grass, brick, **s),
    "Markov": lambda **s: tw.plots.markov(granite, **s),
    "Class": lambda **s: tw.plots.class_overview(ensembles, **s),
    "Map": draw_map,
}

def opened(kind):
    ipywidgets.Widget.close_all()
    return getattr(tw.widgets, kind + "Explorer")()

def peer(kind, name):
    explorer = opened(kind)
    control, trait = explorer.controls[name], explorer.traits()[name]
    control.unobserve(None, "value")
    def redraw(value):
        value = value * explorer._window._rule if name == "bandwidth" else controls.from_widget(trait, value)
        display(TWINS[kind](**{name: value}))
    ipywidgets.interact(redraw, value=control)
"""

CONTROLS = {
    "Estimation": ("dx", "dy", "moments", "levels", "equalize"),
    "Map": ("method", "order", "bandwidth", "window", "alpha", "opacity"),
    "Distance": ("offsets", "method", "moments", "levels", "equalize"),
    "Class": ("moments", "offsets", "level", "radius", "method"),
    "Markov": ("order", "bandwidth", "levels", "size", "seed"),
}
POSITIONS = (0.1, 0.7, 0.3, 0.9, 0.5)

# Moves a control, and resolves to the seconds until the frame after the new picture; null if it did not move.
MOVE = """(control, [fraction, event]) => new Promise((resolve) => {
    const slider = control.querySelector(".noUi-target")?.noUiSlider, menu = control.querySelector("select");
    const start = performance.now(), before = slider?.get();
    const painted = ({ target }) => {
        if (event === "load" && target.tagName !== "IMG") return;
        document.removeEventListener(event, painted, true);
        requestAnimationFrame(() => resolve((performance.now() - start) / 1000));
    };
    if (slider) {
        const { min, max } = slider.options.range;
        slider.set(min + fraction * (max - min));
        if (slider.get() === before) return resolve(null);
    } else {
        menu.selectedIndex = (menu.selectedIndex + 1) % menu.length;
        menu.dispatchEvent(new Event("change", { bubbles: true }));
    }
    document.addEventListener(event, painted, true);
})"""


class Session:
    """JupyterLab and a browser, started when first needed."""

    def __init__(self):
        self.stack = ExitStack()
        atexit.register(self.stack.close)

    @functools.cached_property
    def lab(self):
        return self.stack.enter_context(running_lab(self.stack.enter_context(tempfile.TemporaryDirectory())))

    @functools.cached_property
    def notebook(self):
        notebook = self.stack.enter_context(self.lab.notebook(height=1400))
        notebook.ask("0", after=SETUP)
        return notebook

    def ours(self, kind, name):
        self.notebook.show(f"explorer = opened({kind!r}); explorer")
        seconds = self._sweep(
            self.notebook.ask(f"explorer.controls[{name!r}].description"), "texwidgets-painted"
        )
        if error := self.notebook.ask("explorer.error"):
            raise RuntimeError(error)
        return seconds

    def peer(self, kind, name):
        self.notebook.run(f"peer({kind!r}, {name!r})")
        self.notebook.page.locator(".widget-interact img").wait_for()
        return self._sweep(self.notebook.page.locator(".widget-interact label").inner_text(), "load")

    def first_paint(self):
        """In a new kernel, so imports are included."""
        with self.lab.notebook() as notebook:
            notebook.ask("0")
            start = time.perf_counter()
            with notebook.painting():
                notebook.run("import texwidgets as tw; tw.explore()")
            return Seconds(time.perf_counter() - start)

    def _sweep(self, label, event):
        times = []
        for fraction in POSITIONS:
            self.notebook.wait_for_kernel()
            self.notebook.page.wait_for_timeout(60)
            times.append(self.notebook.control(label).evaluate(MOVE, [fraction, event]))
        return Seconds(statistics.median(filter(None, times)))


def cases() -> Iterator[Case]:
    if find_browser() is None:
        print("The explorers are not timed: no Chromium was found.", file=sys.stderr)
        return
    session = Session()
    with session.stack:
        yield Case("tw.explore(): import to first paint", session.first_paint)
        for kind, names in CONTROLS.items():
            for name in names:
                ours, peer = (functools.partial(side, kind, name) for side in (session.ours, session.peer))
                yield Case(f"{kind}Explorer: {name} to paint", ours, peer, "interact + matplotlib", 5)
