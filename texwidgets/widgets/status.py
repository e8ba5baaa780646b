"""What the status line says about errors and long work."""

import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import traitlets

from ..compute.progress import Listener

PATIENCE = 0.3
"""Seconds of work before progress is shown."""
PACKAGE = str(Path(__file__).parents[1])
HOOKS = ("prepare", "draw", "react", "compute", "write_code")


def describe(error: Exception) -> str:
    """Return an error's message. One that was not written for users gets its type, and a subclass's line."""
    if isinstance(error, FileNotFoundError) and error.filename:
        return f"There is no file or folder '{error.filename}'. Paths start from {Path.cwd()}."
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.name in HOOKS and not frame.filename.startswith(PACKAGE)]
    place = f" (line {own[-1].lineno}, in {own[-1].name})" if own else ""
    for_users = isinstance(error, ValueError | OSError | ImportError | traitlets.TraitError)
    if for_users or (isinstance(error, TypeError) and not own):
        return str(error)
    return f"{type(error).__name__}: {error}{place}"


@contextmanager
def collect_warnings(into: list[str]) -> Iterator[None]:
    """Gather the warnings for users, each once. Those for programmers go their usual way."""
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            yield
    finally:
        for warning in caught:
            if not issubclass(warning.category, UserWarning):
                warnings.showwarning(warning.message, warning.category, warning.filename, warning.lineno)
            elif str(warning.message) not in into:
                into.append(str(warning.message))


def progress_listener(show: Callable[[str, float], None]) -> Listener:
    """Return a listener that passes on text and a fraction: not for quick work, and ten times a second."""
    due = time.monotonic() + PATIENCE

    def report(label: str, done: float | None) -> None:
        nonlocal due
        if done is None or time.monotonic() >= due:
            due = time.monotonic() + 0.1
            show(f"{label}…" if done is None else f"{label}: {done:.0%}", done or 0)

    return report
