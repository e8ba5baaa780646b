"""Run the course as a student would, answers included, and check how it is stored."""

import ast
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)

# Every explorer, named or not, repeats on stderr each error that its status line shows, however briefly.
WATCH = """
def _watch():
    import sys, ipywidgets

    def report(change):
        if change.new:
            print("Status line error:", change.new, file=sys.stderr)

    ipywidgets.Widget.on_widget_constructed(
        lambda widget: widget.has_trait("error") and widget.observe(report, "error")
    )

_watch()
"""
KERNELS = """sorted({
    f"{kernel.__module__}.{kernel.__name__}{list(map(str, signature))}"
    for name, module in list(__import__("sys").modules.items()) if name.startswith("texwidgets.")
    for kernel in vars(module).values() if type(kernel).__name__ == "CPUDispatcher"
    for signature in kernel.signatures
})"""


def run(notebook, folder):
    """Run the cells and then the answers' code. Return what went wrong, and the kernels that were used."""
    code = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    answers = re.findall(r"```python\n(.*?)```", prose(notebook), re.DOTALL)
    cells = [new_code_cell(source) for source in (WATCH, *code, *answers, f"print({KERNELS})")]
    resources = {"metadata": {"path": folder}}
    client = NotebookClient(new_notebook(cells=cells), allow_errors=True, timeout=600, resources=resources)
    client.execute()
    problems = []
    for cell in cells:
        problems += [f"{o.ename}: {o.evalue}\n{cell.source}" for o in cell.outputs if "ename" in o]
        stderr = "".join(output.text for output in cell.outputs if output.get("name") == "stderr")
        if re.search("Traceback|Warning|Status line error", stderr):
            problems.append(f"{stderr}\n{cell.source}")
    return problems, set(ast.literal_eval("".join(output.text for output in cells[-1].outputs)))


def prose(notebook):
    return "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")


@pytest.fixture(scope="module")
def warmed():
    script = f"import runpy; runpy.run_module('texwidgets.warmup', run_name='__main__'); print({KERNELS})"
    printed = subprocess.run([sys.executable, "-c", script], check=True, stdout=subprocess.PIPE, text=True)
    return set(ast.literal_eval(printed.stdout.splitlines()[-1]))


@pytest.fixture(autouse=True)
def _no_user_settings(monkeypatch, tmp_path_factory):
    for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR"):
        monkeypatch.setenv(name, str(tmp_path_factory.mktemp("jupyter")))


@each_notebook
def test_runs_on_warmed_kernels_and_writes_only_to_a_new_folder(path, tmp_path, warmed):
    problems, kernels = run(nbformat.read(path, 4), tmp_path)
    assert not problems, "\n\n".join(problems)
    missed = sorted(kernels - warmed)
    assert kernels and not missed, "texwidgets/warmup.py does not compile:\n" + "\n".join(missed)
    assert all(re.fullmatch(r"results-\w{8}(\.zip)?", made.name) for made in tmp_path.iterdir())


def test_each_kind_of_failure_is_noticed(tmp_path):
    failures = {
        "ZeroDivisionError": "1 / 0",
        "Traceback": "import threading; t = threading.Thread(target=[].pop); t.start(); t.join()",
        "UserWarning": "import warnings; warnings.warn('stale')",
        "absent.png": "import texwidgets as tw; tw.widgets.EstimationExplorer('absent.png');",
        "gone.png": "e = tw.explore()['Distance']; e.image = 'gone.png'; e.image = None; assert not e.error",
    }
    cells = [*map(new_code_cell, failures.values()), new_markdown_cell("```python\n{}[0]\n```")]
    problems, _ = run(new_notebook(cells=cells), tmp_path)
    for expected, problem in zip([*failures, "KeyError"], problems, strict=True):
        assert expected in problem.removesuffix(failures.get(expected, ""))


@each_notebook
def test_is_stored_clean(path):
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    assert set(notebook.metadata) == {"kernelspec", "language_info"}
    assert notebook.metadata.kernelspec.name == "python3"
    for cell in notebook.cells:
        assert not (cell.metadata or cell.get("outputs") or cell.get("execution_count")), cell.source


@each_notebook
def test_has_an_explorer_folded_answers_a_reminder_to_download_and_sound_links(path):
    notebook = nbformat.read(path, 4)
    text = prose(notebook)
    assert any(re.search(r"tw\.widgets\.\w+Explorer\(", cell.source) for cell in notebook.cells)
    assert text.count("<details>") == text.count("</details>") >= 2
    assert "Download" in text
    assert set(re.findall(r"\]\((.+?)\)", text)) <= {other.name for other in NOTEBOOKS}


def test_the_tour_comes_first_and_links_to_all_the_others():
    tour, *others = NOTEBOOKS
    assert re.findall(r"\]\((.+?)\)", prose(nbformat.read(tour, 4))) == [path.name for path in others] != []


def test_binder_pins_satisfy_the_package():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    lines = (ROOT / "binder" / "requirements.txt").read_text().splitlines()
    pins = dict(line.split("==") for line in lines if not line.startswith("#"))
    needed = project["project"]["dependencies"] + project["project"]["optional-dependencies"]["medical"]
    for requirement in map(Requirement, needed + project["build-system"]["requires"]):
        assert pins[canonicalize_name(requirement.name)] in requirement.specifier, requirement
