"""A co-occurrence feature's map, and the matrix and weights behind one of its pixels."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..images.intake import Image
from ..measures.formulas import FEATURES
from ..measures.weights import WEIGHTS
from ..studies.features import FeatureAtPixel, FeatureStudy
from . import parts
from .marks import ORANGE, YELLOW, Line, Mark, Points, Raster, Region, Span
from .readout import number
from .render import draw
from .scene import Axis, Panel, Scene

HEIGHTS = [385, 265]
SMALL_TITLES = "The window, in levels", "Co-occurrence p(i, j)", "Weights"


def haralick_map(
    image: Image,
    *,
    feature: str = "contrast",
    window: int = 11,
    distance: int = 1,
    levels: int = 16,
    direction: str | None = None,
    pixel: tuple[int, int] | None = None,
    mask: Any = None,
    figure: Figure | None = None,
) -> Figure:
    """Draw what `FeatureExplorer` shows: a feature's map, and one pixel's window, matrix and weights.

    Parameters
    ----------
    image : array_like, DataArray or path
        A grey or colour image.
    feature : str, default "contrast"
        One of the 25 of `texwidgets.haralick`.
    window : int, default 11
        The window's side in pixels; odd.
    distance : int, default 1
        How many pixels apart a pair lies.
    levels : int, default 16
        The number of grey levels.
    direction : {None, "x", "y", "x+y", "x-y"}, optional
        The pairs' direction; by default the feature is averaged over all four.
    pixel : tuple of int, optional
        The (y, x) whose matrix is shown; by default the middle.
    mask : array_like or path, optional
        Nonzero means use this pixel.
    figure : Figure, optional
        One to draw on, such as pyplot's.

    Returns
    -------
    matplotlib.figure.Figure

    See Also
    --------
    texwidgets.haralick_map, texwidgets.widgets.FeatureExplorer

    Examples
    --------
    >>> figure = haralick_map(np.eye(40), feature="energy", pixel=(5, 30))
    >>> "Angular second moment" in [text.get_text() for text in figure.texts]
    True
    """
    pixels = parts.plane(image, mask)
    found = FeatureStudy(pixels[()]).examine(feature, window, distance, levels, direction, pixel, True)
    return draw(feature_scene(parts.photograph(pixels), found), figure)


def feature_scene(picture: Raster, found: FeatureAtPixel | ValueError) -> Scene:
    """Return the image and the map, and below them the chosen pixel's window, matrix and weights."""
    height, width = picture.values.shape[:2]
    picture = replace(picture, bar=picture.values.ndim == 2)  # and is then as large as the map
    options: dict[str, Any] = {"key": "image", "zoom": "image", "note": f"{width} x {height}"}
    if isinstance(found, ValueError):
        top = [parts.image_panel("Image", picture, **options), *parts.blank("Map")]
        return Scene([top, parts.blank(*SMALL_TITLES)], HEIGHTS, error=found)
    (y, x), title = found.pixel, FEATURES[found.feature].title
    pick: dict[str, Any] = {"tool": "pick", "cursor": (x, y)}
    marks = [_frame(found.window, "#000000", 3.5), _frame(found.window, ORANGE, 1.8)]
    rows, columns = found.mapped
    limits = _limits(found.values)
    cells = Raster(found.values, limits, name=found.feature, bar=True, origin=(columns.start, rows.start))
    mapped = parts.image_panel(title.capitalize(), cells, *marks, view=found.mapped, key="map", **pick)
    if found.values.shape == (height, width):
        mapped = replace(mapped, zoom="image", note="of each pixel's window")
    else:
        mapped = replace(mapped, note="in the yellow square")
        marks.append(_frame(found.mapped, YELLOW, 1.5))
    top = [parts.image_panel("Image", picture, *marks, **options, **pick), mapped]

    if found.matrix is None or found.weights is None:
        below = [Panel(name, message="No pair to count.") for name in SMALL_TITLES[1:]]
        why = "it is not valid" if np.isnan(_own_level(found)) else "its window holds no pair"
        summary = f"The pixel at x = {x}, y = {y} has no {title}: {why}."
    else:
        below = _matrix_panels(found, found.matrix, found.weights)
        summary = (
            f"At x = {x}, y = {y} the {title} is {number(found.value)}: the sum over the matrix of "
            "p(i, j) times its weight."
        )
        if len(found.steps) > 1:
            summary += " Each direction has its own p and weights; their averages are shown."
    return Scene([top, [_window_panel(found), *below]], HEIGHTS, summary)


def _own_level(found: FeatureAtPixel) -> float:
    return found.levels[found.pixel[0] - found.window[0].start, found.pixel[1] - found.window[1].start]


def _frame(region: Region, colour: str, width: float) -> Line:
    rows, columns = ((span.start - 0.5, span.stop - 0.5) for span in region)
    return parts.rectangle(columns, rows, colour, width=width)


def _limits(values: np.ndarray) -> Span:
    """Span all but the most extreme values."""
    stride = max(values.shape) // 128 | 1
    some = values[::stride, ::stride]
    some = some[np.isfinite(some)] if np.isfinite(some).any() else values[np.isfinite(values)]
    low, high = np.percentile(some, [0.5, 99.5]).tolist() if some.size else (0.0, 1.0)
    if low == high and some.size:
        low, high = float(np.nanmin(values)), float(np.nanmax(values))
    return low, high if high > low else low + 1


def _window_panel(found: FeatureAtPixel) -> Panel:
    """Show the window's levels, and one pair in each direction."""
    rows, columns = found.window
    y, x = found.pixel
    marks: list[Mark] = []
    for dy, dx in found.steps.tolist():
        ends = _fit_pair(x, dx, columns), _fit_pair(y, dy, rows)
        marks += [Line(*ends, ORANGE, width=1.5), Points(*ends, ORANGE, size=4)]
    shades = Raster(found.levels, (1, found.level_count), "gray", "level", origin=(columns.start, rows.start))
    note = "orange: a pair in each direction" if len(found.steps) > 1 else "orange: one of the pairs"
    return parts.image_panel(SMALL_TITLES[0], shades, *marks, view=found.window, key="window", note=note)


def _fit_pair(start: int, step: int, span: slice) -> list[int]:
    """Return the ends of a step along one axis, moved back if they would leave the window."""
    start -= start + step - min(max(start + step, span.start), span.stop - 1)
    return [start, start + step]


def _matrix_panels(found: FeatureAtPixel, matrix: np.ndarray, weights: np.ndarray) -> list[Panel]:
    """Both panels read out a cell's share, its weight and their product."""
    low, high = float(np.nanmin(weights)), float(np.nanmax(weights))
    reach = max(-low, high)
    scale = ((-reach, reach), "RdBu_r") if low < 0 else ((low if low < high else 0, high or 1), "Oranges")
    held = np.where(matrix > 0, matrix, np.nan)  # on a log scale, so that a single pair shows
    limits = float(np.nanmin(held)) / 4, float(matrix.max())
    shares = Raster(held.T, limits, "Blues", "p", log=True, origin=(1, 1), exact=matrix.T)
    weighted = Raster(weights.T, *scale, "weight", origin=(1, 1))
    product = Raster(np.nan_to_num(matrix * weights).T, (0, 1), name="product", opacity=0, origin=(1, 1))
    i, j = (Axis(label, (0.5, found.level_count + 0.5), whole=True) for label in "ij")
    return [
        Panel(
            SMALL_TITLES[1],
            [shares, replace(weighted, opacity=0), product],
            i,
            j,
            f"{found.pairs:,} pairs; darkest {matrix.max():.2g}",
            equal=True,
            key="matrix",
        ),
        Panel(
            SMALL_TITLES[2],
            [replace(shares, opacity=0), weighted, product],
            i,
            j,
            WEIGHTS[found.feature].formula,
            equal=True,
            key="weights",
        ),
    ]
