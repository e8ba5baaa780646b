"""What `ClassExplorer` shows, and its matplotlib twin."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from .. import twopoint
from ..checks import check_choice
from ..images.intake import Sample
from ..studies.classes import ClassSettings, ClassStudy, Pair, Verdicts, read_classes
from . import class_panels as panels
from . import parts
from .class_names import distinct
from .render import draw
from .scene import Panel, Scene

VIEWS = {"space": "Space", "plane": "Pair", "table": "Table"}

PAGE = 4
"""The images that are shown at a time. With more, their files' names would not fit."""


class Focus(NamedTuple):
    """Two classes; a (true, predicted) cell of the confusion matrix; and one of its images, if it has any."""

    pair: Pair
    cell: Pair
    image: int | None

    @classmethod
    def of(
        cls, verdicts: Verdicts, pair: Pair | None = None, cell: Pair | None = None, image: int | None = None
    ) -> "Focus":
        """Fill in what was not chosen. An image decides the cell; by default it is the commonest mistake."""
        pair = pair or verdicts.hardest
        if image is not None:
            return cls(pair, (int(verdicts.true[image]), int(verdicts.predicted[image])), image)
        cell = cell or (pair if verdicts.counts[pair] else (pair[0], pair[0]))
        return cls(pair, cell, next(iter(verdicts.in_cell(cell).tolist()), None))

    def page(self, verdicts: Verdicts) -> tuple[int, list[int]]:
        """Return how many of the cell's images come before those on show, and those on show."""
        images = verdicts.in_cell(self.cell).tolist()
        start = 0 if self.image is None else images.index(self.image) // PAGE * PAGE
        return start, images[start : start + PAGE]


def class_overview(
    samples: Mapping[str, Sample],
    *,
    method: str = "signature",
    view: str = "space",
    ignore_lighting: bool | None = None,
    ignore_rotation: bool | None = None,
    moments: int = 3,
    offsets: int = 2,
    levels: int = 32,
    level: float = 0.99,
    radius: str = "law",
    figure: Figure | None = None,
) -> Figure:
    """Draw what `ClassExplorer` shows: a classifier's confusions, its space, and the commonest mistake.

    Parameters
    ----------
    samples : dict of str to list of images
        Each class's images, by name. A class needs two.
    method : {"signature", "goon"}, default "signature"
        The classifier.
    view : {"space", "plane", "table"}, default "space"
        Beside the confusion matrix: all the classes, the hardest pair's plane, or a table of distances.
    ignore_lighting : bool, optional
        For "signature", as in `texwidgets.TextureClassifier`.
    ignore_rotation : bool, optional
        Likewise.
    moments : int, default 3
        For "goon", as in `texwidgets.TextureClass`.
    offsets : int, default 2
        Likewise.
    levels : int, default 32
        Likewise.
    level : float, default 0.99
        For "goon", the share of a class that its sphere holds.
    radius : str, default "law"
        For "goon", the method of `texwidgets.TextureClass.radius`.
    figure : matplotlib.figure.Figure, optional
        One to draw on, such as pyplot's.

    Returns
    -------
    matplotlib.figure.Figure

    See Also
    --------
    texwidgets.widgets.ClassExplorer, texwidgets.confusion

    Examples
    --------
    >>> from texwidgets.datasets import ensemble
    >>> figure = class_overview({kind: ensemble(kind, n=3, size=48) for kind in ("fibrous", "lumpy")})
    """
    check_choice("method", method, ("signature", "goon"))
    check_choice("view", view, VIEWS)
    ignoring = {"ignore_lighting": ignore_lighting, "ignore_rotation": ignore_rotation}
    lighting, rotation = (check_choice(name, value, (None, False, True)) for name, value in ignoring.items())
    settings = ClassSettings(method, moments, offsets, levels, level, radius, lighting, rotation)
    study = ClassStudy(read_classes(samples))
    return draw(overview_scene(study, settings, view, Focus.of(study.verdicts(settings))), figure)


def overview_scene(study: ClassStudy, settings: ClassSettings, view: str, focus: Focus) -> Scene:
    verdicts, names = study.verdicts(settings), study.names
    dots = panels.Dots(
        verdicts.true, dot_names(study, verdicts), verdicts.predicted != verdicts.true, focus.image
    )
    summary = _mistakes(verdicts, names)
    if settings.method == "goon":
        beside = _paper_view(study, settings, view, dots, focus.pair)
        summary += " " + _spheres(study, settings, focus.pair)
    elif view == "table":
        beside = panels.typical_panel(verdicts.ratios, names, focus.pair)
    elif view == "plane" or len(names) == 2:  # the space of two classes is their plane
        beside = panels.held_out_plane(verdicts.distances, names, dots, focus.pair)
    else:
        beside = panels.signature_space(verdicts.ring, names, dots, focus.pair)
    above = [panels.confusion_panel(verdicts.counts, names, names, focus.cell), beside]
    return Scene([above, _gallery(study, verdicts, focus)], [max(440, 130 + 16 * len(names)), 185], summary)


def dot_names(study: ClassStudy, verdicts: Verdicts) -> list[str]:
    """Return what is read out for each image."""
    answers = zip(study.images, verdicts.true, verdicts.predicted, strict=True)
    return [image.name + f", taken for {study.names[j]}" * bool(i != j) for image, i, j in answers]


def _paper_view(
    study: ClassStudy, settings: ClassSettings, view: str, dots: panels.Dots, pair: Pair
) -> Panel:
    spheres = study.separability(settings)
    radii = spheres["radius"].values
    if view == "space":
        return panels.sphere_space(study.projection(pair, **settings.estimation), spheres, dots, pair)
    if view == "plane":
        classes = study.classes(**settings.estimation)
        plane = twopoint.distance_plane(*(classes[study.names[k]] for k in pair))
        return panels.sphere_plane(plane, study.names, radii, dots, pair)
    return panels.table_panel(study.table(**settings.estimation), spheres["verdict"], pair)


def _gallery(study: ClassStudy, verdicts: Verdicts, focus: Focus) -> list[Panel]:
    """Return the images of a cell of the confusion matrix, under their names."""
    true, predicted = (study.names[k] for k in focus.cell)
    start, shown = focus.page(verdicts)
    if not shown:
        answer = "classified rightly" if true == predicted else f"taken for '{predicted}'"
        return [Panel("", message=f"No image of '{true}' was {answer}.", width=2)]
    titles = distinct([study.images[i].name.removeprefix(f"{true}/") for i in shown], 24)
    answer = "right" if true == predicted else "as " + distinct(study.names)[focus.cell[1]]
    gallery = []
    for place, (index, title) in enumerate(zip(shown, titles, strict=True)):
        pixels = study.images[index]
        picture = parts.photograph(pixels if pixels.ndim == 2 else pixels[pixels.shape[0] // 2])
        height, width = picture.values.shape[:2]
        chosen = parts.rectangle(
            (-0.5, width - 0.5),
            (-0.5, height - 0.5),
            panels.MISTAKEN if true != predicted else "ink",
            width=5,
        )
        note = f"{start + place + 1} of {verdicts.counts[focus.cell]}, {answer}"
        marks = [chosen] * (index == focus.image)
        gallery.append(
            parts.image_panel(title, picture, *marks, note=note, width=0.5, key=f"image{place}", tool="pick")
        )
    spare = [Panel("", message=" ", width=0.5 * (PAGE - len(shown)))]
    return gallery + spare * (len(shown) < PAGE)


def _mistakes(verdicts: Verdicts, names: list[str]) -> str:
    counts, (i, j) = verdicts.counts, verdicts.hardest
    a, b = (distinct(names, 24)[k] for k in (i, j))
    tally = f"{np.trace(counts)} of {counts.sum()} held-out images are classified rightly"
    if not counts[i, j]:
        return f"{tally}."
    return f"{tally}; most often, '{a}' is taken for '{b}' ({counts[i, j]} of {counts[i].sum()})."


def _spheres(study: ClassStudy, settings: ClassSettings, pair: Pair) -> str:
    spheres = study.separability(settings)
    (a, b), radii = (distinct(study.names, 24)[k] for k in pair), spheres["radius"].values[list(pair)]
    return (
        f"The spheres of '{a}' and '{b}' are {spheres['verdict'].values[pair]}: "
        f"{spheres['distance'].values[pair]:.3g} apart, with radii {radii[0]:.3g} and {radii[1]:.3g}."
    )
