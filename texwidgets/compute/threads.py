"""Compiled kernels and the one thread pool that runs them.

Numba's own pool can abort the process when two threads enter it, as Dask's do. So kernels are serial and
release the GIL, and `run_parallel` spreads them over threads.
"""

import functools
import itertools
import math
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from ..checks import refuse
from .cache import cached_njit
from .progress import progress

T = TypeVar("T")
R = TypeVar("R")

kernel = cached_njit(nogil=True, error_model="numpy")
"""Compile a function with exact floating-point rules."""

fast_kernel = cached_njit(
    nogil=True, error_model="numpy", fastmath={"contract", "reassoc", "nsz", "nnan", "arcp"}
)
"""Compile a function that never sees NaN, and whose sums may be reordered so that they vectorise."""

_local = threading.local()


def contiguous(array: Any, dtype: DTypeLike | None = None) -> np.ndarray:
    """Return a contiguous, writable array: any other layout would compile a kernel a second time."""
    return np.require(array, dtype, ["C", "W", "A", "E"])


def thread_count() -> int:
    """Return how many threads this call may use: one inside a task that is already parallel."""
    if getattr(_local, "busy", False):
        return 1
    setting = os.environ.get("TEXWIDGETS_THREADS")
    if not setting:
        return _usable_cores()
    if not setting.isdecimal() or int(setting) < 1:
        raise refuse("TEXWIDGETS_THREADS", setting, "give a whole number of at least 1, or unset it")
    return int(setting)


@contextmanager
def serial() -> Iterator[None]:
    """Keep this thread's work off the pool, as a Dask task should."""
    before = getattr(_local, "busy", False)
    _local.busy = True
    try:
        yield
    finally:
        _local.busy = before


def split(length: int, *, least: int = 1, most: int | None = None) -> list[tuple[int, int]]:
    """Cut ``range(length)`` into a (start, stop) a thread, each of `least` to `most` items if it can."""
    parts = max(1, min(thread_count(), length // max(least, 1)))
    if most is not None:
        parts *= max(1, math.ceil(length / (most * parts)))
    edges = [length * i // parts for i in range(parts + 1)]
    return list(itertools.pairwise(edges))


def run_parallel(task: Callable[[T], R], items: Iterable[T], *, label: str | None = None) -> list[R]:
    """Return ``[task(item) for item in items]``, computed on the pool and in this thread.

    With a `label`, long work shows progress. After an error or an interrupt, no further item starts.
    """
    queue = list(items)
    if len(queue) < 2:
        return [task(item) for item in queue]
    results: list[Any] = [None] * len(queue)
    tickets, finished = itertools.count(), itertools.count(1)
    stop = threading.Event()

    def work(report: Callable[[int], None]) -> None:
        with serial():
            try:
                while not stop.is_set() and (index := next(tickets)) < len(queue):
                    results[index] = task(queue[index])
                    report(next(finished))
            finally:
                stop.set()

    nested = getattr(_local, "busy", False)
    helpers = [_pool().submit(work, lambda _: None) for _ in range(min(thread_count(), len(queue)) - 1)]
    try:
        with progress(None if nested else label, len(queue)) as report:
            work(report)
    finally:
        stop.set()
        errors = [helper.exception() for helper in helpers if not helper.cancel()]
    for error in errors:
        if error is not None:
            raise error
    return results


class _SingleBlas:
    """While any thread is inside, BLAS runs on one thread: its own would fight the pool for the cores.

    Only the thread that sets OpenBLAS's limit may lift it, so a thread is kept for both.
    """

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0
        self._limits, self._keeper = ExitStack(), ThreadPoolExecutor(1, "texwidgets-blas")

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                blas = _blas()
                self._keeper.submit(lambda: self._limits.enter_context(blas.limit(limits=1))).result()
            self._users += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._keeper.submit(self._limits.close).result()


single_blas = _SingleBlas()


@functools.cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401  (loads the BLAS that kernels call)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@functools.cache
def _usable_cores() -> int:
    """Count the cores this process may use; a container on Binder sees many more than it gets."""
    import joblib

    count = joblib.cpu_count()
    with suppress(ImportError):
        import dask.system

        count = min(
            count, dask.system.cpu_count()
        )  # which also reads a nested quota, as systemd and Slurm set
    return int(count)


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max(_usable_cores(), 8), thread_name_prefix="texwidgets")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)
    os.register_at_fork(after_in_child=lambda: _SingleBlas.__init__(single_blas))
