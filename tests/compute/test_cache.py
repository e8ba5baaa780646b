import importlib
import sys

import pytest
from numba.core import caching

from texwidgets.compute.cache import fingerprint

FILES = {
    "__init__": "",
    "constants": "import numpy as np\nGAIN = 2\nTABLE = np.array([0, 100])\nUNUSED = 7\n",
    "inlined": (
        "from numba.extending import register_jitable\n"
        "from .constants import GAIN\n"
        "@register_jitable\n"
        "def scale(x):\n    return x * GAIN\n"
    ),
    "called": (
        "from texwidgets.compute.threads import kernel\n"
        "from . import constants, inlined\n"
        "@kernel\n"
        "def shift(x):\n    return inlined.scale(x) + constants.TABLE[1] + 10\n"
    ),
    "main": (
        "from texwidgets.compute.threads import kernel\n"
        "from .called import shift\n"
        "@kernel\n"
        "def answer(x):\n    return shift(x)\n"
    ),
}


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Write a small package, with one edit if given, and import its kernel as a new process would."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "upgraded").mkdir()

    def forget():
        for name in [name for name in sys.modules if name.partition(".")[0] == "upgraded"]:
            del sys.modules[name]

    def install(old="", new=""):
        for name, text in FILES.items():
            (tmp_path / "upgraded" / f"{name}.py").write_text(text.replace(old, new))
        forget()
        importlib.invalidate_caches()
        return importlib.import_module("upgraded.main").answer

    yield install
    forget()


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [("GAIN = 2", "GAIN = 3", 113), ("x * G", "x + G", 113), ("+ 10", "+ 20", 122), ("100]", "200]", 212)],
)
def test_a_change_in_another_file_is_compiled_in(install, old, new, expected):
    assert install()(1) == 112
    assert install(old, new)(1) == expected


def test_a_change_that_a_kernel_does_not_reach_compiles_nothing(install):
    install()(1)
    for edit in [("UNUSED = 7", "UNUSED = 8"), ("@kernel", "\n# Moved down.\n@kernel")]:
        answer = install(*edit)
        assert answer(1) == 112 and answer.stats.cache_hits and not answer.stats.cache_misses


def test_other_options_are_another_kernel(install):
    assert fingerprint(install()) != fingerprint(install("import kernel", "import fast_kernel as kernel"))


@pytest.mark.parametrize(
    ("owner", "method"), [(caching._CacheLocator, "ensure_cache_path"), (caching.IndexDataCacheFile, "save")]
)
def test_with_no_writable_folder_or_no_room_it_just_compiles(install, monkeypatch, tmp_path, owner, method):
    def fail(*_):
        raise OSError("cannot write")

    monkeypatch.setattr(owner, method, fail)
    assert install()(1) == 112
    assert not list(tmp_path.rglob("*.nbc"))
