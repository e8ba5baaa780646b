"""The classifier's options: which method reads which, and what each may be."""

import copy
import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np

from ...checks import check_choice, check_fraction, check_integer, refuse

OWN_OPTIONS: dict[str, dict[str, Any]] = {
    "signature": {"order": 2, "bandwidth": None},
    "goon": {"offsets": 2, "levels": 64, "moments": 5, "equalize": "gaussian", "rule": "nearest"},
}
"""The options that only one method reads, with their defaults. Each method checks its own."""


def checked(given: Mapping[str, Any]) -> dict[str, Any]:
    """Return a copy of the options for a fit to keep, unless one is invalid or would have no effect."""
    options = copy.deepcopy(dict(given))
    method = options["method"] = check_choice("method", given["method"], OWN_OPTIONS)
    for name in ("ignore_lighting", "ignore_rotation"):
        options[name] = check_choice(name, given[name], (None, False, True))
    if given["channel_axis"] is not None:
        check_integer("channel_axis", given["channel_axis"], -4, 3)
    for other, defaults in OWN_OPTIONS.items():
        for name, default in defaults.items():
            if other != method and not _equal(given[name], default):
                raise refuse(name, given[name], f"only method={other!r} uses it; leave it out, or use that")
    if method == "goon" and options["ignore_rotation"]:
        raise refuse("ignore_rotation", True, "method='goon' cannot do that; use method='signature'")
    if method == "goon" and options["ignore_lighting"] and given["equalize"] is None:
        raise refuse("ignore_lighting", True, "method='goon' does that by equalising, but equalize is None")
    return options


def own(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return those of the options that only their method reads."""
    return {name: options[name] for name in OWN_OPTIONS[options["method"]]}


def refusal(alpha: Any, unknown: Any, classes: np.ndarray) -> tuple[float, str | float]:
    """Return `alpha`, and the label for the images that it refuses."""
    alpha = check_fraction("alpha", alpha, zero=True)
    if unknown is None:
        unknown = "unknown" if classes.dtype.kind == "U" else -1
    elif not isinstance(unknown, str | numbers.Real):
        raise refuse("unknown", unknown, "give text or a number")
    if alpha and unknown in classes.tolist():
        raise refuse("unknown", unknown, "a class has that label, so give another for refused images")
    return alpha, unknown


def _equal(value: Any, default: Any) -> bool:
    return (value is None or np.isscalar(value)) and bool(value == default)
