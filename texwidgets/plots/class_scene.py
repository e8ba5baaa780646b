"""What `ClassExplorer` shows, and its matplotlib twin."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from .. import twopoint
from ..images.intake import Sample
from ..images.pixels import Pixels
from ..studies.classes import ClassSettings, ClassStudy
from . import classes as panels
from . import parts
from .marks import Raster
from .render import draw
from .scene import Scene


def class_overview(
    samples: Mapping[str, Sample],
    *,
    method: str = "signature",
    moments: int = 3,
    offsets: int = 2,
    levels: int = 32,
    level: float = 0.99,
    radius: str = "law",
    figure: Figure | None = None,
) -> Figure:
    """Draw what `ClassExplorer` shows: spheres, the closest pair's plane, the table, and a confusion matrix.

    Parameters
    ----------
    samples
        Each class's images, by name.
    method
        The classifier behind the confusion matrix: "signature" or "goon".
    moments, offsets, levels
        As for `texwidgets.TextureClass`.
    level, radius
        The level and the method of `TextureClass.radius`.
    figure
        A figure to draw on, such as pyplot's.
    """
    settings = ClassSettings(method, moments, offsets, levels, level, radius)
    return draw(overview_scene(ClassStudy(samples), settings), figure)


def overview_scene(
    study: ClassStudy,
    settings: ClassSettings,
    pair: tuple[str, str] | None = None,
    selected: tuple[str, int] | None = None,
) -> Scene:
    """Without a `pair`, the plane is that of the two classes that are hardest to separate."""
    classes, result = study.classes(**settings.estimation), study.result(settings)
    radii, verdicts = result["radius"].values, result["verdict"].values
    room = result["distance"].values / (radii[:, None] + radii) + np.diag([np.inf] * len(radii))
    i, j = map(study.names.index, pair) if pair else divmod(int(room.argmin()), len(radii))
    a, b = study.names[i], study.names[j]
    name, index = selected or (a, 0)
    chosen = panels.image_name(name, index)
    plane = twopoint.distance_plane(classes[a], classes[b])
    above = [
        panels.space_panel(study.geometry(**settings.estimation)[0], radii, chosen),
        panels.plane_panel(plane, (a, b), radii[[i, j]], (i, j), chosen),
        parts.image_panel(
            chosen,
            _photograph(study.images[name][index]),
            hint="click a dot to see it",
            bare=True,
            width=0.65,
            key="image",
            zoom=chosen,
        ),
    ]
    below = [
        panels.table_panel(result["table"], result["verdict"], (i, j)),
        panels.confusion_panel(result["confusion"], settings.method),
    ]
    pairs = verdicts[np.triu_indices(len(radii), 1)]
    summary = (
        f"{np.sum(pairs == 'separable')} of {pairs.size} pairs are separable (G 1). "
        f"'{a}' and '{b}' are {verdicts[i, j]}: {float(plane['d_ab']):.3g} apart, with radii "
        f"{radii[i]:.3g} and {radii[j]:.3g}."
    )
    return Scene([above, below], [300, min(230 + 14 * len(radii), 480)], summary)


def _photograph(pixels: Pixels) -> Raster:
    return parts.photograph(pixels if pixels.ndim == 2 else pixels[pixels.shape[0] // 2])
