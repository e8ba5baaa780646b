"""Keep compiled kernels on disk for as long as what they were compiled from stays the same.

Numba's own cache watches the kernel's file alone. But the helpers that a kernel calls, and the constants that
it reads, are compiled into it from whatever file they are in. So a kernel is filed here under a fingerprint
of all of those.
"""

import functools
import hashlib
import inspect
import sys
import types
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache, IndexDataCacheFile, NullCache
from numba.extending import is_jitted


def cached_njit(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Return a decorator like ``numba.njit(cache=True, **options)`` that never uses stale code."""

    def decorate(function: Callable[..., Any]) -> Any:
        compiled = numba.njit(**options)(function)
        compiled._cache = _KernelCache(compiled)
        return compiled

    return decorate


def fingerprint(compiled: Any) -> str:
    """Return a digest of a kernel's code and options, and of every helper and constant that it reaches."""
    package = compiled.__module__.partition(".")[0]
    digest = hashlib.sha256()
    for part in _Description(package).of(compiled):
        digest.update(part if isinstance(part, bytes) else repr(part).encode())
    return digest.hexdigest()[:16]


class _KernelCache(NullCache):
    """A cache that is only ever a saving: if no folder is writable or the disk is full, it does nothing."""

    def __init__(self, compiled: Any) -> None:
        self._compiled = compiled

    @functools.cached_property
    def _disk(self) -> Any:
        """Numba's cache, opened at the first call: by then the helpers further down the file are defined."""
        function = self._compiled.py_func
        try:
            cache = FunctionCache(function)
        except (RuntimeError, OSError):  # numba found no folder to write to
            return NullCache()
        stamp = fingerprint(self._compiled)
        module = function.__module__.rpartition(".")[2]
        name = f"{module}.{function.__name__.strip('<>')}-{stamp}.{sys.implementation.cache_tag}"
        cache._cache_file = IndexDataCacheFile(cache.cache_path, name, stamp)
        return cache

    @property
    def cache_path(self) -> Any:
        return self._disk.cache_path

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with suppress(OSError):
            return self._disk.load_overload(sig, target_context)
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        with suppress(OSError):
            self._disk.save_overload(sig, cres)

    def flush(self) -> None:
        self._disk.flush()


class _Description:
    """Lists what decides a kernel's machine code, in terms that are the same in every process."""

    def __init__(self, package: str) -> None:
        self._package = package
        self._seen: set[int] = set()

    def of(self, value: Any) -> Iterator[Any]:
        if isinstance(value, np.ndarray):
            yield from (value.dtype, value.shape, value.tobytes())
        elif isinstance(value, set | frozenset):
            yield sorted(map(repr, value))
        elif isinstance(value, tuple | list | dict):
            yield len(value), getattr(value, "_fields", None)
            for item in value.items() if isinstance(value, dict) else value:
                yield from self.of(item)
        elif isinstance(value, types.CodeType):
            yield from (value.co_code, value.co_names, value.co_varnames)
            yield from self.of(value.co_consts)
        elif isinstance(value, types.ModuleType):
            yield value.__name__
        elif callable(value) and hasattr(value, "__name__"):
            yield getattr(value, "__module__", None), value.__name__
            if self._is_ours(getattr(value, "__module__", None)) and id(value) not in self._seen:
                self._seen.add(id(value))
                yield from self._definition(value)
        else:
            yield repr(value).partition(" at 0x")[0]  # an address is new in each process

    def _definition(self, value: Any) -> Iterator[Any]:
        function = inspect.unwrap(value)
        if is_jitted(value):
            options = {key: getattr(option, "flags", option) for key, option in value.targetoptions.items()}
            yield from self.of(options)
        else:  # an instruction, an overload or a class may rest on anything that its file registers
            yield Path(inspect.getfile(function)).read_bytes()
        if isinstance(function, types.FunctionType):
            cells = [cell.cell_contents for cell in function.__closure__ or ()]
            yield from self.of([function.__code__, function.__defaults__, cells])
            yield from self._named(function.__globals__, _names(function.__code__))

    def _named(self, namespace: dict[str, Any], names: list[str]) -> Iterator[Any]:
        """Describe what `names` stand for in a module, and as attributes of our other modules among them."""
        for name in names:
            if name in namespace:
                value = namespace[name]
                yield from self.of(value)
                if isinstance(value, types.ModuleType) and self._is_ours(value.__name__):
                    yield from self._named(vars(value), [other for other in names if other != name])

    def _is_ours(self, module: str | None) -> bool:
        return (module or "").partition(".")[0] == self._package


def _names(code: types.CodeType) -> list[str]:
    """Return the global and attribute names that a function and its inner functions use."""
    inner = [constant for constant in code.co_consts if isinstance(constant, types.CodeType)]
    return [*code.co_names, *(name for function in inner for name in _names(function))]
