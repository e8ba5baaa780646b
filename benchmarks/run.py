"""Time every public function and explorer control, beside its peer, with peak memory.

    python benchmarks/run.py [--only GROUP ...] [PATTERN]

A time is the median of calls that alternate with the peer's, after one to warm up. Memory is the most that
one call allocates. The exit status is 1 if a speed-up is below its target, which is 2 where none is stated.
"""

import argparse
import importlib
import platform
import re
import statistics
import sys
import time
import tracemalloc

from case import Seconds

from texwidgets.compute.progress import listen
from texwidgets.compute.threads import thread_count

GROUPS = ("twopoint", "markov", "recognition", "startup", "explorers")


def seconds(call):
    start = time.perf_counter()
    result = call()
    return result if isinstance(result, Seconds) else time.perf_counter() - start


def measure(case):
    """Return our median time, the peer's or None, and our peak bytes or None."""
    calls = [call for call in (case.ours, case.peer) if call]
    first = [seconds(call) for call in calls]
    peak, times = None, first
    if not isinstance(first[0], Seconds):  # otherwise it is in another process, and a median already
        rounds = [[seconds(call) for call in calls]]
        while len(rounds) < 25 and sum(map(sum, rounds)) < (0.2 if len(rounds) > 2 else 2):
            rounds.append([seconds(call) for call in calls])
        times = [statistics.median(column) for column in zip(*rounds, strict=True)]
        tracemalloc.start()
        case.ours()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    return times[0], times[1] / case.peer_share if case.peer else None, peak


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pattern", nargs="?", default="", help="time only the cases whose name matches")
    parser.add_argument("--only", action="append", choices=GROUPS, metavar="GROUP", help=", ".join(GROUPS))
    arguments = parser.parse_args()
    print(f"{platform.platform()}, Python {platform.python_version()}, {thread_count()} threads\n")
    print("| Work | ms | Peak MB | Peer | Peer ms | Speed-up |\n|---|---|---|---|---|---|")
    missed = []
    for group in arguments.only or GROUPS:
        for case in importlib.import_module(f"cases_{group}").cases():
            if not re.search(arguments.pattern, case.name):
                continue
            with listen(lambda *_: None):
                ours, peer, peak = measure(case)
            cells = [case.name, f"{ours * 1e3:.1f}", "" if peak is None else f"{peak / 1e6:.1f}", "", "", ""]
            if peer is not None:
                cells[3:] = case.peer_name, f"{peer * 1e3:.1f}", f"{peer / ours:.1f}x"
                if peer / ours < (case.target or 2):
                    missed.append(f"{case.name}: {peer / ours:.1f}x, not {case.target or 2}x")
            print(f"| {' | '.join(cells)} |", flush=True)
    sys.exit("\nBelow target:\n" + "\n".join(missed) if missed else 0)


if __name__ == "__main__":
    main()
