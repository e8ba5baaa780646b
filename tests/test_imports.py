import ast
import importlib.util
import subprocess
import sys
from pathlib import Path

import pytest

import texwidgets as tw

ROOT = Path(tw.__file__).parent
BELOW_PLOTS = {"images", "datasets", "twopoint", "markov", "measures", "recognition"}
MAY_IMPORT = {
    "compute": set(),
    "images": set(),
    "datasets": {"images"},
    "twopoint": {"images"},
    "markov": {"images"},
    "measures": {"images", "twopoint"},
    "recognition": {"images", "twopoint", "markov"},
    "storage": BELOW_PLOTS,
    "studies": BELOW_PLOTS,
    "plots": BELOW_PLOTS | {"studies"},
    "widgets": BELOW_PLOTS | {"studies", "plots", "storage"},
    "cli": set(),
}


def imported_parts(path):
    package = ".".join(path.relative_to(ROOT.parent).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            names = [f"{module}.{alias.name}" for alias in node.names]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        yield from (name.split(".")[1] for name in names if name.startswith("texwidgets."))


@pytest.mark.parametrize("part", MAY_IMPORT)
def test_imports_point_one_way(part):
    paths = [*ROOT.glob(f"{part}/**/*.py"), *ROOT.glob(f"{part}.py")]
    assert paths
    for path in set(paths) - {ROOT / "twopoint/__init__.py"}:  # which also offers the radial curves
        assert set(imported_parts(path)) & set(MAY_IMPORT) <= MAY_IMPORT[part] | {part, "compute"}, path


def test_analysis_loads_nothing_that_draws():
    script = (
        "import sys, texwidgets as tw\n"
        "[getattr(tw, name) for name in tw.__all__ if name not in ('plots', 'widgets', 'explore')]\n"
        "print([name for name in ('matplotlib', 'ipywidgets', 'anywidget') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_an_unknown_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="attribute two_point"):
        tw.two_point  # noqa: B018
