"""Texture classes: Goon and Rolland's Figs. 1, 6, 7 and 8, their two tables, and a confusion matrix."""

from collections.abc import Mapping

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from .. import twopoint
from ..checks import check_integer
from ..images.intake import Sample, as_pixel_list, require_plane
from ..studies.classes import Projection
from ..twopoint import TextureClass
from ..twopoint.class_sets import Classes
from . import class_panels as panels
from . import parts
from .class_names import distinct, labels
from .marks import BLUE, MUTED, ORANGE, Line, Mark, Points, colour_of
from .render import draw
from .scene import Axis, Panel, Scene


def texture_space(classes: Classes, *, level: float = 0.99, figure: Figure | None = None) -> Figure:
    """Draw classes as spheres, with their images as dots: Goon and Rolland's Fig. 1.

    The plane passes through the centres of the two classes that are hardest to separate. A class is left
    out if flattening would show its sphere meeting another in a way that it does not.

    Parameters
    ----------
    classes : dict or list of TextureClass
        Classes with the same settings, as `texwidgets.twopoint.texture_classes` makes them.
    level : float, default 0.99
        The share of a class that its sphere holds.
    figure : matplotlib.figure.Figure, optional
        One to draw on, such as pyplot's.

    Returns
    -------
    matplotlib.figure.Figure

    See Also
    --------
    texwidgets.twopoint.embed_classes, texwidgets.twopoint.separability

    Examples
    --------
    >>> from texwidgets import TextureClass, datasets
    >>> a, b = (TextureClass(datasets.ensemble(kind, n=3, size=48)) for kind in ("fibrous", "lumpy"))
    >>> figure = texture_space([a, b])
    """
    spheres = twopoint.separability(classes, level=level)
    radii = spheres["radius"].values
    room = spheres["distance"].values / (radii[:, None] + radii) + np.diag([np.inf] * len(radii))
    pair = divmod(int(room.argmin()), len(radii))
    names = spheres["texture"].values.tolist()
    flat = twopoint.embed_classes(classes, through=(names[pair[0]], names[pair[1]]) if names[1:] else None)
    owners = np.array([names.index(name) for name in flat["member_of"].values])
    dots = panels.Dots(owners, [""] * len(owners))
    panel = panels.sphere_space(Projection(flat["centre"].values, flat["point"].values), spheres, dots, pair)
    return draw(Scene([[panel]], [380]), figure)


def distance_plane(
    a: TextureClass, b: TextureClass, *, level: float = 0.99, figure: Figure | None = None
) -> Figure:
    """Draw two classes' images by their distances from both centres: Goon and Rolland's Fig. 6.

    The part of the plane that the triangle inequality permits is shaded, as is each sphere's part of it.

    Parameters
    ----------
    a : TextureClass
        The class from which d1 is measured.
    b : TextureClass
        That from which d2 is.
    level : float, default 0.99
        The share of a class that its sphere holds.
    figure : matplotlib.figure.Figure, optional
        One to draw on, such as pyplot's.

    Returns
    -------
    matplotlib.figure.Figure

    See Also
    --------
    texwidgets.twopoint.distance_plane

    Examples
    --------
    >>> from texwidgets import TextureClass, datasets
    >>> a, b = (TextureClass(datasets.ensemble(kind, n=3, size=48)) for kind in ("fibrous", "lumpy"))
    >>> figure = distance_plane(a, b)
    """
    names, radii = (a.name or "A", b.name or "B"), (a.radius(level), b.radius(level))
    plane = twopoint.distance_plane(a, b)
    dots = panels.Dots(plane["member_of"].values, [""] * plane.sizes["image"])
    return draw(Scene([[panels.sphere_plane(plane, names, radii, dots, (0, 1))]], [380]), figure)


def error_rate(*, figure: Figure | None = None) -> Figure:
    """Draw the error rate between two classes of one radius: Goon and Rolland's Fig. 7.

    Parameters
    ----------
    figure : matplotlib.figure.Figure, optional
        One to draw on, such as pyplot's.

    Returns
    -------
    matplotlib.figure.Figure

    See Also
    --------
    texwidgets.twopoint.error_rate

    Examples
    --------
    >>> figure = error_rate()
    """
    rate = twopoint.error_rate()
    marks: list[Mark] = [
        Line(rate["ratio"].values, rate.values, BLUE, "error rate", width=2.2),
        Points([0.5], [0], ORANGE, "T: the spheres touch", 9),
    ]
    axes = Axis("radius / distance between the classes", (0, 3)), Axis("error rate", (-0.02, 0.5))
    return draw(Scene([[Panel("Errors grow with overlap", marks, *axes)]]), figure)


def ensembles(samples: Mapping[str, Sample], *, count: int = 3, figure: Figure | None = None) -> Figure:
    """Draw the first few images of each named ensemble, a column each: Goon and Rolland's Fig. 8.

    Parameters
    ----------
    samples : dict of str to list of images
        The ensembles.
    count : int, default 3
        How many images of each.
    figure : matplotlib.figure.Figure, optional
        One to draw on, such as pyplot's.

    Returns
    -------
    matplotlib.figure.Figure

    See Also
    --------
    texwidgets.datasets.ensemble

    Examples
    --------
    >>> from texwidgets import datasets
    >>> figure = ensembles({"lumpy": datasets.ensemble("lumpy", n=2, size=48)})
    """
    columns = {name: as_pixel_list(images, name=f"samples[{name!r}]") for name, images in samples.items()}
    count = min(check_integer("count", count, 1), *map(len, columns.values()))
    rows = [
        [
            parts.image_panel(
                "" if i else str(name), parts.photograph(require_plane(images[i])), bare=True, width=0.5
            )
            for name, images in columns.items()
        ]
        for i in range(count)
    ]
    return draw(Scene(rows, [220] * count), figure)


def sigma_table(table: xr.DataArray, *, figure: Figure | None = None) -> Figure:
    """Draw each class's spread, found in two ways, with the regression line: Goon and Rolland's Table 1.

    Parameters
    ----------
    table : xarray.DataArray
        The result of `texwidgets.twopoint.sigma_table`.
    figure : matplotlib.figure.Figure, optional
        One to draw on, such as pyplot's.

    Returns
    -------
    matplotlib.figure.Figure

    See Also
    --------
    texwidgets.twopoint.sigma_table

    Examples
    --------
    >>> from texwidgets import TextureClass, datasets
    >>> a, b = (TextureClass(datasets.ensemble(kind, n=3, size=48)) for kind in ("fibrous", "lumpy"))
    >>> figure = sigma_table(twopoint.sigma_table([a, b]))
    """
    places = table.transpose("texture", ...).values
    top = parts.ceiling(1.15 * places.max())
    ends, slope = np.array([0, top]), float(table["slope"])
    colours = [colour_of(k) for k in range(len(places))]
    on_the_line = np.linspace((0, 0), (top, top), 40)
    marks: list[Mark] = [
        Line(ends, ends, MUTED, "equal", dashed=True),
        Line(ends, slope * ends + float(table["intercept"]), MUTED, f"slope {slope:.3f} (the paper: 1.067)"),
        *labels(
            distinct(table["texture"].values),
            colours,
            places,
            np.vstack([places, on_the_line]),
            [(0, top)] * 2,
        ),
        *(Points([x], [y], colour, size=8) for (x, y), colour in zip(places, colours, strict=True)),
    ]
    axes = Axis("from the moments' covariance", (0, top)), Axis("by direct averaging", (0, top))
    return draw(Scene([[Panel("Distance between realisations", marks, *axes, equal=True)]], [380]), figure)


def distance_table(classes: Classes, *, level: float = 0.99, figure: Figure | None = None) -> Figure:
    """Draw the distances between classes, coloured by whether they are separable: the paper's Table 2.

    Parameters
    ----------
    classes : dict or list of TextureClass
        Classes with the same settings, as `texwidgets.twopoint.texture_classes` makes them.
    level : float, default 0.99
        The share of a class that its sphere holds.
    figure : matplotlib.figure.Figure, optional
        One to draw on, such as pyplot's.

    Returns
    -------
    matplotlib.figure.Figure

    See Also
    --------
    texwidgets.twopoint.distance_table

    Examples
    --------
    >>> from texwidgets import TextureClass, datasets
    >>> a, b = (TextureClass(datasets.ensemble(kind, n=3, size=48)) for kind in ("fibrous", "lumpy"))
    >>> figure = distance_table([a, b])
    """
    verdicts = twopoint.separability(classes, level=level)["verdict"]
    return draw(Scene([[panels.table_panel(twopoint.distance_table(classes), verdicts)]], [330]), figure)


def confusion(matrix: xr.DataArray, *, figure: Figure | None = None) -> Figure:
    """Draw a confusion matrix, green where images are classified rightly and red where not.

    Parameters
    ----------
    matrix : xarray.DataArray
        Counts with the dims (true, predicted).
    figure : matplotlib.figure.Figure, optional
        One to draw on, such as pyplot's.

    Returns
    -------
    matplotlib.figure.Figure

    See Also
    --------
    texwidgets.confusion

    Examples
    --------
    >>> names = {"true": ["cork", "wool"], "predicted": ["cork", "wool"]}
    >>> figure = confusion(xr.DataArray([[9, 1], [0, 10]], names))
    """
    counts = matrix.transpose("true", "predicted").values
    panel = panels.confusion_panel(counts, matrix["true"].values, matrix["predicted"].values)
    return draw(Scene([[panel]], [max(330, 130 + 16 * len(counts))]), figure)
