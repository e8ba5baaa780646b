"""The explorer of texture classes."""

from typing import Any

import numpy as np
import xarray as xr

from ..checks import check_choice, check_integer
from ..plots.class_scene import overview_scene
from ..plots.classes import image_name
from ..plots.scene import Scene
from ..studies.classes import ClassSettings, ClassStudy
from . import code, settings
from .class_source import SETS, ClassSource
from .events import Event
from .explorer import Explorer
from .settings import Choice, Setting, Slider
from .source import Source, image_settings

LEVELS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.975, 0.99, 0.995, 0.999)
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

    file_stem = "classes"
    hint = "Click a dot to see its image, or a cell of the table for that pair's plane. Arrow keys too."

    classes, example, z, bands = image_settings(next(iter(SETS)), SETS)
    pair = Setting(check=lambda _, names: tuple(names), per_image=True)
    selected = Setting(check=lambda _, image: tuple(image), per_image=True)
    levels = Setting(32, check=lambda name, value: check_integer(name, value, 2, 256))
    moments = settings.moments(3, most=6)
    offsets = Slider(2, 1, 3, limits=(1, 8), help="Use every offset this far or less.")
    level = Slider(
        0.99, 0.5, 0.999, stops=LEVELS, label="Radius level", help="The share of a class inside its sphere."
    )
    radius = Choice(RADII, label="Radius from", help="How spread is turned into a radius.")
    method = Choice(
        {"signature": "signature", "goon": "Goon's, as published"},
        label="Classifier",
        help="Which one the confusion matrix tests.",
    )

    def __init__(self, classes: Any = None, **settings: Any) -> None:
        super().__init__(**settings if classes is None else {"classes": classes, **settings})

    def make_sources(self) -> list[Source]:
        self.source = ClassSource(self)
        return [self.source]

    def prepare(self) -> None:
        self.study = ClassStudy(self.source.groups)

    def _settings(self) -> ClassSettings:
        return ClassSettings(self.method, self.moments, self.offsets, self.levels, self.level, self.radius)

    def draw(self) -> Scene:
        for name in self.pair or ():
            check_choice("pair", name, self.study.names)
        if self.pair and self.pair[0] == self.pair[1]:
            raise ValueError(f"pair={self.pair} is not allowed: name two different classes.")
        if self.selected:
            images = self.study.images[check_choice("selected", self.selected[0], self.study.names)]
            check_integer("selected[1]", self.selected[1], 0, len(images) - 1)
        return overview_scene(self.study, self._settings(), self.pair, self.selected)

    def react(self, event: Event) -> None:
        names, stepping = self.study.names, event.kind == "step"
        everyone = [(name, i) for name in names for i in range(len(self.study.images[name]))]
        if event.key == "table" and stepping:
            pairs = [(a, b) for a in names for b in names if a != b]
            self.pair = _next(pairs, self.pair, event.dx + event.dy * (len(names) - 1))
        elif event.key == "table":
            a, b = (names[np.clip(round(getattr(event, axis)), 0, len(names) - 1)] for axis in "yx")
            self.set(**({"selected": (a, 0)} if a == b else {"pair": (a, b)}))
        elif stepping:
            self.selected = _next(everyone, self.selected, event.dx + event.dy)
        else:
            self.selected = next(image for image in everyone if image_name(*image) == event.name)

    def compute(self) -> xr.Dataset:
        return self.study.result(self._settings()).copy(deep=True)

    def write_code(self) -> list[str]:
        settings = self._settings()
        return [
            "fitted = " + code.call("tw.twopoint.texture_classes", "groups", **settings.estimation),
            "result = "
            + code.call("tw.twopoint.separability", "fitted", level=self.level, method=self.radius),
            "result['table'] = tw.twopoint.distance_table(fitted)",
            "images, labels = zip(*((image, str(name)) for name in groups for image in groups[name]))",
            "classifier = " + code.call("tw.TextureClassifier", **settings.classification),
            "matrix = tw.confusion(classifier, images, labels)",
            f"result['confusion'] = matrix.sel(true={self.study.names}, predicted={self.study.names})",
        ]


def _next(items: list[Any], current: Any, step: int) -> Any:
    return items[((items.index(current) if current else 0) + step) % len(items)]
