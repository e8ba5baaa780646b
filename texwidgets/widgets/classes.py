"""The explorer of texture classes."""

from typing import Any

import numpy as np
import traitlets
import xarray as xr

from ..checks import check_choice, check_integer
from ..plots.class_study import ClassSettings, ClassStudy
from ..plots.classes import image_name
from ..plots.scene import Scene
from . import code, controls
from .class_source import SETS, ClassSource
from .controls import Whole, setting
from .explorer import Explorer
from .source import Source, image_traits

RADII = {
    "law": "law of d (G 28)",
    "leave-one-out": "leave one out",
    "uniform": "uniform (1.73 sigma)",
    "gaussian": "Gaussian (2.32 sigma)",
    "exponential": "exponential (3.26 sigma)",
}


class ClassExplorer(Explorer):
    """Classes as spheres, the (d1, d2) plane of a pair, the distance table and a confusion matrix.

    Parameters
    ----------
    classes
        A dict of each class's images, or a folder with a sub-folder for each class. One image is cut into
        tiles, which join the example classes. By default, an example.
    **settings
        Any of the traits ``example``, ``z``, ``moments``, ``offsets``, ``levels``, ``level``, ``radius`` (the
        method of `TextureClass.radius`), ``method`` (the classifier's), ``pair`` (two names; None follows
        the closest pair) and ``selected`` (a name and an index).

    Attributes
    ----------
    result
        What `twopoint.separability` gives, with Table 2 as ``table`` and the cross-validated ``confusion``.
    """

    _name = "classes"
    _hint = "Click a dot to see its image, or a cell of the table for that pair's plane. Arrow keys too."

    classes, example, z = image_traits(next(iter(SETS)), SETS)
    pair = setting(
        traitlets.Tuple(traitlets.Unicode(), traitlets.Unicode(), default_value=None, allow_none=True)
    )
    selected = setting(
        traitlets.Tuple(traitlets.Unicode(), traitlets.CInt(), default_value=None, allow_none=True)
    )
    levels = setting(Whole(32, min=2, max=256))
    moments = controls.moments(3, most=6)
    offsets = setting(Whole(2, min=1, max=8), "Offsets", "Use every offset this far or less.", max=3)
    level = setting(
        traitlets.Float(0.99, min=0.5, max=0.999),
        "Radius level",
        "The share of a class inside its sphere.",
        step=0.001, readout_format=".3f",
    )  # fmt: skip
    radius = controls.choice(RADII, "Radius from", "How spread is turned into a radius.")
    method = controls.choice(
        {"signature": "signature", "goon": "Goon's, as published"},
        "Classifier",
        "Which one the confusion matrix tests.",
    )

    def __init__(self, classes: Any = None, **settings: Any) -> None:
        super().__init__(classes=classes, **settings)

    def _make_sources(self) -> list[Source]:
        self._source = ClassSource(self)
        return [self._source]

    def _open(self, changed: Any) -> ClassStudy:
        self._reset(changed, pair=None, selected=None)
        return ClassStudy(self._source.groups)

    def _settings(self) -> ClassSettings:
        return ClassSettings(self.method, self.moments, self.offsets, self.levels, self.level, self.radius)

    def _scene(self) -> Scene:
        for name in self.pair or ():
            check_choice("pair", name, self._study.names)
        if self.pair and self.pair[0] == self.pair[1]:
            raise ValueError(f"pair={self.pair} is not allowed: name two different classes.")
        if self.selected:
            images = self._study.images[check_choice("selected", self.selected[0], self._study.names)]
            check_integer("selected[1]", self.selected[1], 0, len(images) - 1)
        return self._study.scene(self._settings(), self.pair, self.selected)

    def _react(self, event: dict[str, Any]) -> None:
        names, stepping = self._study.names, event["type"] == "step"
        everyone = [(name, i) for name in names for i in range(len(self._study.images[name]))]
        if event["key"] == "table" and stepping:
            pairs = [(a, b) for a in names for b in names if a != b]
            self.pair = _next(pairs, self.pair, event["dx"] + event["dy"] * (len(names) - 1))
        elif event["key"] == "table":
            a, b = (names[np.clip(round(event[axis]), 0, len(names) - 1)] for axis in "yx")
            self.set(**({"selected": (a, 0)} if a == b else {"pair": (a, b)}))
        elif stepping:
            self.selected = _next(everyone, self.selected, event["dx"] + event["dy"])
        else:
            found = self.canvas.scene.panels[event["panel"]].nearest(event["x"], event["y"], within=np.inf)
            self.selected = next(image for image in everyone if image_name(*image) == found)

    def _result(self) -> xr.Dataset:
        return self._study.result(self._settings()).copy(deep=True)

    def _code(self) -> list[str]:
        settings = self._settings()
        return [
            "fitted = " + code.call("tw.twopoint.texture_classes", "groups", **settings.estimation),
            "result = "
            + code.call("tw.twopoint.separability", "fitted", level=self.level, method=self.radius),
            "result['table'] = tw.twopoint.distance_table(fitted)",
            "images, labels = zip(*((image, str(name)) for name in groups for image in groups[name]))",
            "classifier = " + code.call("tw.TextureClassifier", **settings.classification),
            "matrix = confusion(classifier, images, labels)",
            f"result['confusion'] = matrix.sel(true={self._study.names}, predicted={self._study.names})",
        ]


def _next(items: list[Any], current: Any, step: int) -> Any:
    return items[((items.index(current) if current else 0) + step) % len(items)]
