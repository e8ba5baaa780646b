"""Remember a step's results, so that a setting recomputes only what depends on it."""

import functools
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Outcome(Generic[T]):
    """What a step returned, and the warnings that it gave, which hold for as long as the value is used."""

    value: T
    warned: list[warnings.WarningMessage]

    def replay(self) -> T:
        """Give the warnings again, and return the value."""
        for warning in self.warned:
            warnings.warn_explicit(warning.message, warning.category, warning.filename, warning.lineno)
        return self.value


def record(function: Callable[..., T], /, *arguments: Any, **options: Any) -> Outcome[T]:
    """Call a function, and hold back its warnings."""
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        return Outcome(function(*arguments, **options), warned)


def stage(function: Callable[..., T], keep: int = 1) -> Callable[..., T]:
    """Return a function that remembers its last `keep` results. Its arguments must be hashable."""
    remembered = functools.lru_cache(maxsize=keep)(functools.partial(record, function))
    return lambda *arguments, **options: remembered(*arguments, **options).replay()


def edges(region: tuple[slice, slice]) -> tuple[int, ...]:
    """Return a region as numbers, which can be hashed."""
    return tuple(edge for span in region for edge in (span.start, span.stop))


def slices(edges: tuple[int, ...]) -> tuple[slice, slice]:
    """Undo `edges`."""
    return slice(*edges[:2]), slice(*edges[2:])
