"""Write an explorer's settings as Python. Users' text only ever appears through `repr`."""

from typing import Any

import numpy as np
from IPython import get_ipython

WIDTH = 100


def literal(value: Any) -> str:
    """Return code for a value.

    >>> literal({"it's": np.s_[0:4, 2:8]})
    '{"it\\'s": np.s_[0:4, 2:8]}'
    """
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, tuple) and isinstance(value[0], slice):
        return f"np.s_{index(value)}"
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
    """Return the name that an object has in the notebook, if any."""
    shell = get_ipython()
    variables = list(shell.user_ns.items()) if shell else []
    return next((name for name, item in variables if item is value and not name.startswith("_")), None)


def script(lines: list[str]) -> str:
    """Join lines, after the imports that they need."""
    body = "\n".join(lines)
    modules = {"np": "numpy", "xr": "xarray", "tw": "texwidgets"}
    imports = (f"import {module} as {alias}" for alias, module in modules.items() if f"{alias}." in body)
    helper = ["from texwidgets.recognition.classifier import confusion"] if " confusion(" in body else []
    return "\n".join([*imports, *helper, "", body, ""])
