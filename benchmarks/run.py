"""Time every public function and explorer control, beside its peer, with peak memory.

    python benchmarks/run.py [--only GROUP ...] [PATTERN]

A time is the median of calls that alternate with the peer's, after one to warm up. Memory is the most that
one call allocates. The exit status is 1 if a speed-up is below its target, which is 2 where none is stated.
Each cases_GROUP.py beside this file is a group. A peer that is not installed is named, and passed over.
"""

import argparse
import importlib
import platform
import re
import statistics
import sys
import time
import tracemalloc
from dataclasses import replace
from pathlib import Path

from case import Case, Seconds

from texwidgets.compute.progress import listen
from texwidgets.compute.threads import thread_count

GROUPS = sorted(path.stem.removeprefix("cases_") for path in Path(__file__).parent.glob("cases_*.py"))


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


def not_installed(error):
    """Say what is missing. A name that our own package lacks is a fault, and is raised."""
    if (error.name or "").startswith("texwidgets"):
        raise error
    return f"{error.name} is not installed" if error.name else str(error)


def report(case):
    """Return the cells of a case's row, and its speed-up if it has a peer."""
    missing = None
    try:
        ours, peer, peak = measure(case)
    except ImportError as error:
        missing = not_installed(error)
        try:
            ours, peer, peak = measure(replace(case, peer=None))
        except ImportError:  # it was our side that needed it
            return [case.name, missing, "", "", "", ""], None
    cells = [case.name, f"{ours * 1e3:.2f}", "" if peak is None else f"{peak / 1e6:.1f}", case.peer_name]
    if peer is None:
        return [*cells, missing or "", ""], None
    return [*cells, f"{peer * 1e3:.2f}", f"{peer / ours:.1f}x"], peer / ours


def group_cases(group):
    try:
        yield from importlib.import_module(f"cases_{group}").cases()
    except ImportError as error:
        print(f"| The rest of {group} | {not_installed(error)} | | | | |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pattern", nargs="?", default="", help="time only the cases whose name matches")
    parser.add_argument("--only", action="append", choices=GROUPS, metavar="GROUP", help=", ".join(GROUPS))
    parser.add_argument("--once", action="store_true", help="call our side once, to check or to compile it")
    arguments = parser.parse_args()
    print(f"{platform.platform()}, Python {platform.python_version()}, {thread_count()} threads\n")
    print("| Work | ms | Peak MB | Peer | Peer ms | Speed-up |\n|---|---|---|---|---|---|")
    missed = []
    for group in arguments.only or GROUPS:
        for case in group_cases(group):
            if not re.search(arguments.pattern, case.name):
                continue
            if arguments.once:
                case = Case(case.name, lambda call=case.ours: Seconds(seconds(call)))
            with listen(lambda *_: None):
                cells, speed_up = report(case)
            print(f"| {' | '.join(cells)} |", flush=True)
            target = case.target or 2
            if speed_up is not None and speed_up < target:
                missed.append(f"{case.name}: {speed_up:.1f}x, not {target}x")
    sys.exit("\nBelow target:\n" + "\n".join(missed) if missed else 0)


if __name__ == "__main__":
    main()
