"""The explorer of texture classes."""

from typing import Any

import ipywidgets
import xarray as xr

from ..checks import check_choice, check_integer, refuse
from ..plots.class_scene import PAGE, VIEWS, Focus, dot_names, overview_scene
from ..plots.scene import Scene
from ..studies.classes import ClassSettings, ClassStudy, Verdicts, read_classes
from ..studies.stages import stage
from . import code, resampling, settings
from .class_source import SETS, ClassSource
from .events import Event
from .explorer import Explorer
from .settings import Choice, Setting, Slider
from .source import Source, image_settings

LEVELS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.975, 0.99, 0.995, 0.999)
RADII = {
    "law": "law of the distance",
    "leave-one-out": "leave one out",
    "uniform": "uniform (1.73 sigma)",
    "gaussian": "Gaussian (2.32 sigma)",
    "exponential": "exponential (3.26 sigma)",
}


OWN_CONTROLS = {
    "signature": ("ignore_lighting", "ignore_rotation"),
    "goon": ("moments", "offsets", "level", "radius"),
}
IGNORING = {None: "as the images suggest", False: "counts", True: "is ignored"}


def _two(name: str, value: Any) -> tuple[Any, Any]:
    if not (isinstance(value, tuple | list) and len(value) == 2):
        raise refuse(
            name, value, "give a class's name and " + ("an index" if name == "selected" else "another's")
        )
    return value[0], value[1]


class ClassExplorer(Explorer):
    """What a classifier confuses, the classes in its space, and the images behind each count.

    Every image is judged by a fit that left it out, as in `texwidgets.confusion`.

    Parameters
    ----------
    classes : dict, path or image, optional
        Each class's images by name, or a folder with a sub-folder for each class. One image is cut into
        tiles, which join the example classes. By default, an example.
    **settings
        The first value of any attribute below, and ``show`` as for `Explorer`.

    Attributes
    ----------
    method : {"signature", "goon"}
        The classifier. With "goon", the classes are drawn as the paper's spheres.
    view : {"space", "plane", "table"}
        Beside the confusion matrix: all the classes, the plane of a pair, or a table of distances.
    ignore_lighting, ignore_rotation : bool or None
        For "signature", as in `texwidgets.TextureClassifier`.
    moments, offsets, levels : int
        For "goon", as in `texwidgets.TextureClass`.
    level : float
        For "goon", the share of a class that its sphere holds.
    radius : str
        For "goon", the method of `texwidgets.TextureClass.radius`.
    resample : bool
        Whether images with finer pixels than the others are resampled to match. Otherwise they are refused.
    pair : tuple of str or None
        Two classes' names. None follows the pair that is most confused.
    cell : tuple of str or None
        The true and the predicted class of the images on show, unless one is `selected`.
    selected : tuple or None
        A class's name and an index among its images.
    result : xarray.Dataset
        The ``confusion`` matrix and each image's ``prediction``. For images that the paper's method can
        take, also what `texwidgets.twopoint.separability` gives, and the paper's Table 2 as ``table``.

    See Also
    --------
    texwidgets.TextureClassifier, texwidgets.plots.class_overview

    Examples
    --------
    >>> from texwidgets.datasets import ensemble
    >>> explorer = ClassExplorer({kind: ensemble(kind, n=3, size=48) for kind in ("fibrous", "lumpy")})
    >>> explorer.status
    '6 of 6 held-out images are classified rightly.'
    >>> explorer.close()
    """

    file_stem = "classes"
    hint = "Click a cell to see its images, or a dot to see that image. Arrow keys work too."

    classes, example, z, bands = image_settings(next(iter(SETS)), SETS)
    pair = Setting(check=_two, per_image=True)
    cell = Setting(check=_two, per_image=True)
    selected = Setting(check=_two, per_image=True)
    levels = Setting(32, check=lambda name, value: check_integer(name, value, 2, 256))
    method = Choice(
        {"signature": "signature", "goon": "Goon's, as published"},
        label="Classifier",
        help="Whose mistakes are shown.",
    )
    view = Choice(VIEWS, buttons=True, label="Show", help="Beside the confusion matrix.")
    ignore_lighting = Choice(IGNORING, label="Lighting", help="Brightness and contrast.")
    ignore_rotation = Choice(IGNORING, label="Direction", help="Which way a texture runs.")
    moments = settings.moments(3, most=6)
    offsets = Slider(2, 1, 3, limits=(1, 8), help="Use every offset this far or less.")
    level = Slider(
        0.99, 0.5, 0.999, stops=LEVELS, label="Radius level", help="The share of a class inside its sphere."
    )
    radius = Choice(RADII, label="Radius from", help="How spread is turned into a radius.")
    resample = resampling.offer()

    def __init__(self, classes: Any = None, **settings: Any) -> None:
        super().__init__(**settings if classes is None else {"classes": classes, **settings})

    def make_sources(self) -> list[Source]:
        self.source = ClassSource(self)
        return [self.source]

    def make_controls(self) -> dict[str, ipywidgets.Widget]:
        return super().make_controls() | {"more": self.buttons({"More images": self._turn_page})}

    def prepare(self) -> None:
        groups = read_classes(self.source.groups, getattr(self.source.groups, "files", None))
        images = [pixels for group in groups.values() for pixels in group]
        self._spacings = spacings = resampling.needed(images)
        self.hide("resample", not any(spacings))

        def study(accepted: bool) -> ClassStudy:
            matched = iter(resampling.apply(images, spacings, accepted))
            return ClassStudy({name: [next(matched) for _ in group] for name, group in groups.items()})

        self.study = stage(study)

    def draw(self) -> Scene:
        for method, names in OWN_CONTROLS.items():
            for name in names:
                self.hide(name, method != self.method)
        if "selected" not in self.changed and self.changed & {"cell", "pair"}:
            self.selected = None
        if "cell" not in self.changed and self.changed & {"pair", "selected"}:
            self.cell = None
        focus = self._focus()
        self.hide("more", self._verdicts().counts[focus.cell] <= PAGE)
        return overview_scene(self._study(), self._settings(), self.view, focus)

    def react(self, event: Event) -> None:
        focus, verdicts = self._focus(), self._verdicts()
        step = event.dx + event.dy
        if event.key in ("confusion", "table"):
            row, column = focus.cell if event.key == "confusion" else focus.pair
            row, column = (row + event.dy, column + event.dx) if step else event.cell or (row, column)
            self._choose_cell(row, column, step_over=event if step and event.key == "table" else None)
        elif event.key.startswith("image"):
            images, clicked = verdicts.in_cell(focus.cell).tolist(), int(event.key.removeprefix("image"))
            place = images.index(focus.image) + step if step else focus.page(verdicts)[0] + clicked
            self._choose_image(images[place % len(images)])
        elif step:
            in_sight = [i for i, k in enumerate(verdicts.true) if event.key == "space" or k in focus.pair]
            place = in_sight.index(focus.image) + step if focus.image in in_sight else 0
            self._choose_image(in_sight[place % len(in_sight)])
        elif event.name:
            self._choose_image(dot_names(self._study(), verdicts).index(event.name))

    def compute(self) -> xr.Dataset:
        return self._study().result(self._settings()).copy(deep=True)

    def write_code(self) -> list[str]:
        study, settings = self._study(), self._settings()
        lines = []
        if any(self._spacings):
            spacings = iter(self._spacings)
            lines += [
                f"sizes = {[[next(spacings) for _ in group] for group in study.groups.values()]}",
                "groups = {",
                "    name: [tw.resample(one, to) if to else one for one, to in zip(groups[name], own)]",
                "    for name, own in zip(groups, sizes)",
                "}",
            ]
        lines += [
            "images, labels = zip(*((image, str(name)) for name in groups for image in groups[name]))",
            "classifier = " + code.call("tw.TextureClassifier", **settings.classification),
            "matrix = tw.confusion(classifier, images, labels)",
        ]
        if study.has_spheres(settings):
            lines += [
                "fitted = " + code.call("tw.twopoint.texture_classes", "groups", **settings.estimation),
                "result = "
                + code.call("tw.twopoint.separability", "fitted", level=self.level, method=self.radius),
                "result['table'] = tw.twopoint.distance_table(fitted)",
            ]
        else:
            lines.append("result = xr.Dataset()")
        return [
            *lines,
            "result['prediction'] = 'image', matrix.attrs.pop('predictions')",
            f"result['confusion'] = matrix.sel(true={study.names}, predicted={study.names})",
        ]

    def _study(self) -> ClassStudy:
        return self.study(self.resample and any(self._spacings))

    def _settings(self) -> ClassSettings:
        paper = self.moments, self.offsets, self.levels, self.level, self.radius
        return ClassSettings(self.method, *paper, self.ignore_lighting, self.ignore_rotation)

    def _verdicts(self) -> Verdicts:
        return self._study().verdicts(self._settings())

    def _focus(self) -> Focus:
        """Check `pair`, `cell` and `selected`, and return them as numbers."""
        study = self._study()

        def number(setting: str, name: Any) -> int:
            return study.names.index(check_choice(setting, name, study.names))

        pair = self.pair and (number("pair", self.pair[0]), number("pair", self.pair[1]))
        if pair and pair[0] == pair[1]:
            raise ValueError(f"pair={self.pair} is not allowed: name two different classes.")
        cell = self.cell and (number("cell", self.cell[0]), number("cell", self.cell[1]))
        image = None
        if self.selected:
            own = (study.true == number("selected", self.selected[0])).nonzero()[0]
            image = int(own[check_integer("selected[1]", self.selected[1], 0, len(own) - 1)])
        return Focus.of(self._verdicts(), pair, cell, image)

    def _choose_cell(self, row: int, column: int, step_over: Event | None) -> None:
        """Show a cell's images and, off the diagonal, its pair. In the table, keys step over the diagonal."""
        names = self._study().names
        if step_over and row == column:
            row, column = row + step_over.dy, column + step_over.dx
        cell = names[row % len(names)], names[column % len(names)]
        self.set(cell=cell, selected=None, pair=cell if cell[0] != cell[1] else self.pair)

    def _choose_image(self, image: int) -> None:
        study = self._study()
        owner = study.true[image]
        self.selected = study.names[owner], int((study.true[:image] == owner).sum())

    def _turn_page(self) -> None:
        focus, verdicts = self._focus(), self._verdicts()
        images, start = verdicts.in_cell(focus.cell), focus.page(verdicts)[0] + PAGE
        self._choose_image(images[start if start < len(images) else 0])
