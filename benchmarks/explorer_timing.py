"""From moving a control to painted pixels, in a real JupyterLab, beside `interact` and matplotlib.

Each figure is the median over positions spread along the control, on the explorer's opening example. The peer
gets the same control, and draws the explorer's matplotlib twin with it. A menu steps through its choices five
times.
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

def opened(source):
    ipywidgets.Widget.close_all()
    return eval(source)

def peer(explorer, name, twin):
    control = explorer.bound[name]
    control.widget.unobserve(None, "value")
    ipywidgets.interact(lambda value: display(twin(**{name: control.read()})), value=control.widget)
"""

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
    """JupyterLab and a browser, started when first needed. `setup` is code for the kernel."""

    def __init__(self, setup=""):
        self.setup, self.stack = setup, ExitStack()
        atexit.register(self.stack.close)

    @functools.cached_property
    def lab(self):
        return self.stack.enter_context(running_lab(self.stack.enter_context(tempfile.TemporaryDirectory())))

    @functools.cached_property
    def notebook(self):
        notebook = self.stack.enter_context(self.lab.notebook(height=720))
        notebook.ask("0", after=SETUP + self.setup)
        return notebook

    def controls(self, explorer, names, twin) -> Iterator[Case]:
        """Yield a case for each named control. `explorer` and `twin` are code to make one and to draw."""
        for name in names:
            ours, peer = (
                functools.partial(self.ours, explorer, name),
                functools.partial(self.peer, explorer, name, twin),
            )
            title = explorer.removeprefix("tw.widgets.").removesuffix("()")
            yield Case(f"{title}: {name} to paint", ours, peer, "interact + matplotlib", 5)

    def ours(self, explorer, name):
        self.notebook.show(f"explorer = opened({explorer!r}); explorer")
        label = "Slice" if name == "z" else self.notebook.ask(f"explorer.controls[{name!r}].description")
        seconds = self._sweep(label, "texwidgets-painted")
        if error := self.notebook.ask("explorer.error"):
            raise RuntimeError(error)
        return seconds

    def peer(self, explorer, name, twin):
        self.notebook.run(f"peer(opened({explorer!r}), {name!r}, {twin})")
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


def sessions(setup="") -> Iterator[Session]:
    """Yield one session, or none if there is no browser."""
    if find_browser() is None:
        print("The explorers are not timed: no Chromium was found.", file=sys.stderr)
        return
    session = Session(setup)
    with session.stack:
        yield session
