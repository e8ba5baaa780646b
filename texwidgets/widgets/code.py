"""Write an explorer's settings as Python. Users' text only ever appears through `repr`.

Write lines with plain variable names. `script` renames any that the notebook already uses.
"""

import ast
import itertools
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from IPython import get_ipython

from ..images.masks import is_slices
from . import files

WIDTH = 100
MODULES = {"np": "numpy", "xr": "xarray", "tw": "texwidgets"}
THEIRS = "_notebook_"
"""Marks a variable of the user's, until `script` has told it from one of the script's own with that name."""


def literal(value: Any) -> str:
    """Return code for a value.

    >>> literal({"it's": np.s_[0:4, 2:8]})
    '{"it\\'s": np.s_[0:4, 2:8]}'
    """
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, tuple) and value and isinstance(value[0], slice):
        return f"np.s_{index(value)}"
    if isinstance(value, list):
        return "[" + ", ".join(map(literal, value)) + "]"
    if isinstance(value, tuple):
        return "(" + ", ".join(map(literal, value)) + ",)"[len(value) != 1 :]
    return repr(value.item() if isinstance(value, np.generic) else value)


def index(key: tuple[Any, ...]) -> str:
    """Return slices and integers as a subscript."""
    return "[" + ", ".join(f"{k.start}:{k.stop}" if isinstance(k, slice) else str(k) for k in key) + "]"


def cut(name: str, array: Any, dims: tuple[Any, ...], key: tuple[Any, ...]) -> str:
    """Return code that indexes an array along the first of `dims`, wherever a DataArray stores those."""
    stored = getattr(array, "dims", dims)
    if stored[: len(key)] == dims[: len(key)] or not set(dims) <= set(stored):
        return name + index(key)
    return name + index(tuple(dict(zip(dims, key, strict=False)).get(dim, ":") for dim in stored))


def call(function: str, *code: str, **values: Any) -> str:
    """Return a call with arguments given as `code`, then keyword arguments given as values."""
    arguments = [*code, *(f"{name}={literal(value)}" for name, value in values.items())]
    line = f"{function}({', '.join(arguments)})"
    return line if len(line) <= WIDTH else f"{function}(\n    " + ",\n    ".join(arguments) + ",\n)"


def name_of(value: Any) -> str | None:
    """Return code for the notebook's variable that holds this very object, if there is one."""
    names = (name for name, item in _notebook().items() if item is value and not name.startswith("_"))
    return next((THEIRS + name for name in names), None)


def given(value: Any) -> str:
    """Return code for a user's array, or list or dict of them.

    That is its name in the notebook. An array that has none is written to a file, which the code reads.
    """
    if name := name_of(value):
        return name
    if isinstance(value, files.PATHS):
        return repr(os.fspath(value))
    if isinstance(value, int | np.integer) or is_slices(value):
        return literal(value)
    if isinstance(value, Mapping):
        return "{\n" + "".join(f"    {literal(key)}: {given(item)},\n" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple) and np.ndim(value[0]) != 1:
        items = ", ".join(map(given, value))
        return f"[{items}]" if isinstance(value, list) else f"({items},)"
    path = files.keep(value).as_posix()
    if isinstance(value, xr.DataArray | xr.Dataset):
        return f"tw.load({path!r})"
    return f"np.ma.masked_array(**np.load({path!r}))" if np.ma.isMaskedArray(value) else f"np.load({path!r})"


def script(lines: list[str]) -> str:
    """Join lines, after the imports that they need, under names that the notebook does not use."""
    body = "\n".join(lines)
    variables = [node for node in ast.walk(ast.parse(body)) if isinstance(node, ast.Name)]
    used = {node.id for node in variables}
    notebook = _notebook()
    imported = {alias: module for alias, module in MODULES.items() if alias in used}
    clashes = {node.id for node in variables if isinstance(node.ctx, ast.Store) and node.id in notebook}
    clashes |= {
        a for a in imported.keys() & notebook.keys() if getattr(notebook[a], "__name__", "") != imported[a]
    }
    names = {name: name.removeprefix(THEIRS) for name in used}
    for name in clashes:
        numbered = (f"{name}_{n}" for n in itertools.count(2))
        names[name] = next(new for new in numbered if new not in notebook and new not in used)
    rows = body.encode().split(b"\n")  # ast counts columns in bytes
    for node in sorted(variables, key=lambda node: node.col_offset, reverse=True):
        row = rows[node.lineno - 1]
        rows[node.lineno - 1] = row[: node.col_offset] + names[node.id].encode() + row[node.end_col_offset :]
    imports = [f"import {module} as {names[alias]}" for alias, module in imported.items()]
    return "\n".join([*imports, "", b"\n".join(rows).decode(), ""])


def _notebook() -> dict[str, Any]:
    shell = get_ipython()
    return dict(shell.user_ns) if shell else {}
