"""`make lab` and Binder install all that a user may need."""

import re
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]
FOR_USERS = set(EXTRAS) - {"all", "test", "lint", "benchmark"}
NEEDED = [*PROJECT["dependencies"], *(line for extra in sorted(FOR_USERS) for line in EXTRAS[extra])]


def test_make_lab_installs_every_extra():
    assert Requirement(EXTRAS["all"][0]).extras == FOR_USERS
    assert '--editable ".[all]"' in (ROOT / "Makefile").read_text(encoding="utf-8")


@pytest.mark.parametrize("line", NEEDED)
def test_binder_pins_a_version_that_is_allowed(line):
    text = (ROOT / "binder/requirements.txt").read_text(encoding="utf-8")
    pins = {canonicalize_name(name): pin for name, pin in re.findall(r"^(\S+)==(\S+)$", text, re.MULTILINE)}
    needed = Requirement(line)
    assert needed.specifier and pins[canonicalize_name(needed.name)] in needed.specifier
