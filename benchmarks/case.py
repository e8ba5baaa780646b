"""What a benchmark is made of."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass
class Case:
    """One piece of work and, where there is one, its peer. Building a case does no timed work.

    A call that returns `Seconds` has timed itself, as one that drives a browser or a new process must.
    A peer is imported inside its call. One that is not a Python package raises
    ``ModuleNotFoundError(name=...)`` where it is missing. The runner then says so, and times our side alone.
    """

    name: str
    ours: Callable[[], object]
    peer: Callable[[], object] | None = None
    peer_name: str = ""
    target: float | None = None  # the least speed-up over the peer that we accept
    peer_share: float = 1.0  # the part of the work that the peer does, where all of it would take too long


class Seconds(float):
    """A duration measured by the call itself."""
