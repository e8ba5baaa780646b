"""What a new process pays: the import, and the first call with a cold and a warm compile cache."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial

from case import Case, Seconds

PROGRAM = """
import time
start = time.perf_counter()
import texwidgets as tw
{}
print(time.perf_counter() - start)
"""
IMAGE = "image = tw.datasets.texture('gravel')[:200, :200]; "
FIRST_CALLS = {
    "two_point_pdf": "tw.two_point_pdf(image)",
    "two_point_pdf, maxent": "tw.two_point_pdf(image, method='maxent')",
    "log_density": "tw.MarkovField(image[:64, :64]).log_density(image)",
    "probability_map": "tw.probability_map(image, image[:96, :96])",
}


def in_new_process(code, cache):
    command, environment = (
        [sys.executable, "-c", PROGRAM.format(code)],
        os.environ | {"NUMBA_CACHE_DIR": cache},
    )
    return Seconds(subprocess.run(command, env=environment, capture_output=True, check=True).stdout)


def cases() -> Iterator[Case]:
    yield Case("import texwidgets", partial(in_new_process, "", ""))
    for name, code in FIRST_CALLS.items():
        with tempfile.TemporaryDirectory() as cache:
            for state in ("cold", "warm"):
                yield Case(
                    f"import and first {name}, {state} cache", partial(in_new_process, IMAGE + code, cache)
                )
