"""Tell the user about long work: a text bar in a terminal or a notebook, or whoever is listening."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from numba.core import event

Listener = Callable[[str, float | None], None]
"""Receives a label and the fraction done, or None where that is unknown."""

PATIENCE = 1.0
"""Seconds of work before a text bar appears."""

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listen(listener: Listener) -> Iterator[None]:
    """Send this thread's progress to `listener` in place of a text bar."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def progress(label: str | None, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with the number of steps done so far. Without a label it shows nothing."""
    listener, start = _listener.get(), time.monotonic()
    bar: Any = None

    def report(done: int) -> None:
        nonlocal bar
        if label is None:
            return
        if listener is not None:
            listener(label, done / total)
        elif bar is not None:
            bar.update(done - bar.n)
        elif done < total and time.monotonic() - start > PATIENCE and _is_watched(sys.stderr):
            from tqdm import tqdm

            bar = tqdm(desc=label, total=total, initial=done, leave=False)

    try:
        yield report
    finally:
        if bar is not None:
            bar.close()


def _is_watched(stream: Any) -> bool:
    """Tell a terminal or a notebook's cell from a log, where each redrawn bar would stay."""
    notebook = sys.modules.get("ipykernel.iostream")
    if notebook is not None and isinstance(stream, notebook.OutStream):
        return True
    return hasattr(stream, "isatty") and stream.isatty()


class _CompileNotice(event.Listener):
    """Explain the pause when a kernel is not in the cache for this processor."""

    message = "Compiling for this processor (first use only, a few seconds)"
    told = False

    def on_start(self, started: Any) -> None:
        if not started.data["dispatcher"].py_func.__module__.startswith("texwidgets."):
            return
        if (listener := _listener.get()) is not None:
            listener(self.message, None)
        if not self.told:  # an explorer that is still being built has no status line on show
            self.told = True
            print(f"texwidgets: {self.message}", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        """Say nothing: the result follows."""


event.register("numba:compile", _CompileNotice())
