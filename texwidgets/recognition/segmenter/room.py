"""Keep the tiles of a large image, which are worked on side by side, within a budget of memory."""

import functools
import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from ...compute.threads import serial, thread_count

R = TypeVar("R")

BUDGET = 2**30
"""Bytes for the results and the tiles together. Python, and 8192 x 8192 pixels with labels, add 0.4 GB."""

RESULT_BYTES = 9
"""For each pixel: its label, its confidence and its p-value."""

TILE_BYTES = 160 * 2**20
"""What a thread takes for a grey tile and its halo: about 130 MB were measured on 8192 x 8192."""

LEAST_THREADS = 2
"""So many tiles are worked on at once, however large the results are."""


def within_budget(task: Callable[..., R], shape: tuple[int, ...]) -> Callable[..., R]:
    """Return `task` in a form that any number of threads may call, while few tiles of an image are in memory.

    The same few threads do all the work, in fitting and in applying. To take turns would not do, since the
    allocator keeps for each thread much of what it has freed.
    """
    count = max((BUDGET - RESULT_BYTES * math.prod(shape)) // TILE_BYTES, LEAST_THREADS)
    if thread_count() <= count:
        return task

    def alone(*arguments: Any) -> R:
        with serial():
            return task(*arguments)

    return lambda *arguments: _threads(count).submit(alone, *arguments).result()


@functools.cache
def _threads(count: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(count, "texwidgets-tiles")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_threads.cache_clear)
