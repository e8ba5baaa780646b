"""The examples in the README and the docs run, and what the pages name exists."""

import functools
import inspect
import re
from pathlib import Path

import pytest

import texwidgets as tw

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)


def read(page):
    return page.read_text(encoding="utf-8")


def find(name):
    return functools.reduce(getattr, name.split("."), tw)


@pytest.mark.parametrize("page", [p for p in PAGES if EXAMPLE.search(read(p))], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    exec(compile("\n".join(EXAMPLE.findall(read(page))), page.name, "exec"), {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", read(page)):
        linked = page.parent / (target or page.name)
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", read(linked), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_equation_has_a_function():
    table = read(ROOT / "docs/methods.md").split("## Where each equation is")[1].split("##")[0]
    names = re.findall(r"`([\w.]+\w)[`(]", table)
    assert len(names) > 30
    for name in set(names) - {"MarkovField.bandwidth", "TextureClass.law"}:
        assert callable(find(name))


def test_the_reference_has_every_public_name_with_its_signature():
    listed = dict(re.findall(r"^\| `([\w.]+)(\(.*?\))` \|", read(ROOT / "docs/reference.md"), re.MULTILINE))
    assert {name for name in tw.__all__ if callable(getattr(tw, name))} <= listed.keys()
    for name, shown in listed.items():
        signature = inspect.signature(find(name))
        plain = [p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name != "self"]
        assert shown == str(inspect.Signature(plain)).replace("'", '"'), name
