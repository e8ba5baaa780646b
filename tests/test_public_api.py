"""Every public name explains itself in `help`, and has a real type."""

import functools
import inspect
import re
from pathlib import Path

import pytest

import texwidgets as tw

STORAGE_METHODS = re.compile(r"to_dataset|from_dataset|from_format_\d+")
SECTION = re.compile(r"^(\w[\w ]*)\n-{3,}$", re.MULTILINE)
EQUATION_CODE = re.compile(r"\b[GP] \d+")


def public_names(module=tw, prefix="tw"):
    for name in module.__all__:
        value = getattr(module, name)
        if inspect.ismodule(value):
            yield from public_names(value, f"{prefix}.{name}")
        elif callable(value):
            yield f"{prefix}.{name}", value


def members(kind):
    """Yield a class's own public methods and properties, without those that override a base's."""
    for name, value in vars(kind).items():
        overrides = any(hasattr(base, name) for base in kind.__bases__)
        if name.startswith("_") or overrides or STORAGE_METHODS.fullmatch(name):
            continue
        value = getattr(value, "__func__", value)
        ours = inspect.isfunction(value) and value.__module__.startswith("texwidgets.")
        if ours or isinstance(value, property | functools.cached_property):
            yield name, value


NAMES = dict(public_names())
ONCE_EACH = {value: name for name, value in sorted(NAMES.items(), key=lambda item: -len(item[0]))}
DOCUMENTED = {name: value for value, name in ONCE_EACH.items()}
for owner, kind in list(DOCUMENTED.items()):
    if inspect.isclass(kind):
        DOCUMENTED |= {f"{owner}.{name}": value for name, value in members(kind)}


def sections(text):
    parts = SECTION.split(text)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def parameters(value):
    """Return the names that a docstring must list, with the stars of any *args and **options."""
    if inspect.isclass(value) and issubclass(value, Exception | tuple):
        return []
    stars = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    found = inspect.signature(value).parameters.values()
    return [stars.get(p.kind, "") + p.name for p in found if p.name not in ("self", "cls")]


def faults(value, *, method):
    text = inspect.getdoc(value) or ""
    summary, _, rest = text.partition("\n")
    if not summary.endswith((".", "?")) or not (rest == "" or rest.startswith("\n")):
        yield "starts with no summary of one line"
    if code := EQUATION_CODE.search(text):
        yield f"says {code[0]!r}: name the equation in References"
    if not callable(value):
        return
    found = sections(text)
    lines = [line for line in found.get("Parameters", "").splitlines() if line and not line[0].isspace()]
    listed = [line.partition(" : ")[0] for line in lines]
    wanted = parameters(value)
    if wanted and wanted[-1].startswith("**"):  # those keywords may be listed one by one instead
        wanted.pop()
        listed = listed[: len(wanted)]
    if listed != wanted:
        yield f"lists the parameters {listed}, not {wanted}"
    if untyped := [line for line in lines if " : " not in line and not line.startswith("*")]:
        yield f"gives no type for {untyped}"
    needed = [] if method else ["See Also", "Examples"]
    if inspect.isfunction(value) and value.__annotations__.get("return") not in (None, "None"):
        needed.append("Returns")
    if missing := [section for section in needed if section not in found]:
        yield f"lacks {missing}"


@pytest.mark.parametrize("name", DOCUMENTED)
def test_a_public_docstring_is_numpydoc(name):
    assert not list(faults(DOCUMENTED[name], method=name not in NAMES))


def test_the_check_notices_each_fault():
    def bad(image, order, mask=None) -> int:
        """Follow G 22

        Parameters
        ----------
        image, order
            As elsewhere.
        """

    assert len(list(faults(bad, method=False))) == 5


def test_a_type_checker_sees_real_types(tmp_path, monkeypatch):
    api = pytest.importorskip("mypy.api")
    lines = ["import texwidgets as tw", *(f"reveal_type({name})" for name in NAMES)]
    lines += [
        "reveal_type(tw.MarkovField([[1]]).bandwidth)",
        "tw.two_point_pdf([[1]], levels='many')",
        "tw.nothing",
    ]
    (tmp_path / "user.py").write_text("\n".join(lines))
    # Other packages are left unread, for speed: the question is whether our own names resolve.
    (tmp_path / "mypy.ini").write_text(
        "[mypy]\nfollow_imports = skip\nignore_missing_imports = True\n"
        "[mypy-texwidgets.*]\nfollow_imports = silent\n"
    )
    (tmp_path / "texwidgets").symlink_to(Path(tw.__file__).parent)
    monkeypatch.chdir(tmp_path)
    report, _, _ = api.run(["--config-file=mypy.ini", "--no-site-packages", "user.py"])
    *names, bandwidth = re.findall(r'Revealed type is "(.*)"', report)
    assert len(names) == len(NAMES), report
    assert not [
        name for name, kind in zip(NAMES, names, strict=True) if not kind.startswith(("def", "Overload"))
    ]
    assert bandwidth.endswith("float")
    assert re.findall(r"error: .*\[(.*)\]", report) == ["arg-type", "attr-defined"], report
