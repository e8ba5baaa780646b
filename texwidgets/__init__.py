"""Texture analysis with two-point PDFs and Markov random fields, live in JupyterLab.

Each name is imported on first use, so a script pays only for what it calls.
"""

import importlib
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "read_image": "images.files",
    "read_folder": "images.folders",
    "equalize": "images.equalization",
    "one_point_pdf": "twopoint",
    "moment_error": "twopoint",
    "two_point_pdf": "twopoint",
    "radial_pdf": "twopoint",
    "distance": "twopoint",
    "haralick": "twopoint",
    "TextureClass": "twopoint",
    "MarkovField": "markov",
    "probability_map": "recognition.maps",
    "TextureDetector": "recognition.detector",
    "segment": "recognition.segmentation",
    "TextureClassifier": "recognition.classifier",
    "save": "storage",
    "load": "storage",
    "explore": "widgets",
}
_SUBPACKAGES = ("datasets", "markov", "plots", "twopoint", "widgets")
__all__ = [*_HOMES, *_SUBPACKAGES]


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return importlib.import_module(f"{__name__}.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted([*__all__, "__version__"])
