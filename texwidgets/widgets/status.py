"""What the status line says about errors and long work."""

import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import traitlets

from ..compute.progress import Listener

PATIENCE = 0.3
"""Seconds of work before progress is shown."""


def describe(error: Exception) -> str:
    """Return an error's message; one that the library did not write for users also gets its type."""
    if isinstance(error, FileNotFoundError) and error.filename:
        return f"There is no file or folder '{error.filename}'. Paths start from {Path.cwd()}."
    expected = isinstance(error, ValueError | TypeError | OSError | ImportError | traitlets.TraitError)
    return str(error) if expected else f"{type(error).__name__}: {error}"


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
