"""Brush strokes as plain data, and the label image that they make."""

import functools
import itertools
import math
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
import xarray as xr

from ..checks import check_integer, check_positive, refuse
from .intake import Image, as_pixels, list_items
from .masks import as_labels, is_one_label, is_slices
from .pixels import Pixels
from .regions import Region, as_region

Stroke: TypeAlias = dict[str, Any]
Points: TypeAlias = tuple[tuple[float, float], ...]

WIDTH, WIDEST = 5, 255
FARTHEST = 10**6
"""No image reaches a point beyond this, and a line to one would take long to follow."""
PIECE = 64
"""A long line is drawn in pieces of this length, so that its cost grows with its length, not its box."""


def draw_labels(
    image: Image,
    strokes: Iterable[Mapping[str, Any]] = (),
    *,
    regions: Mapping[str, Any] | None = None,
    onto: Any = None,
    names: Mapping[int, str] | None = None,
    channel_axis: int | None = None,
) -> xr.DataArray:
    """Turn brush strokes and regions into a label image, as `TextureSegmenter.fit` takes.

    Parameters
    ----------
    image : array_like, xarray.DataArray or path
        The image or volume that was painted. Only its shape and its place are used.
    strokes : list of dict, optional
        Each is painted over those before it, and has these keys. ``sample`` is a name, or None to erase.
        ``points`` is the (y, x) of each point on the brush's path, in pixels. ``width`` is the brush's
        diameter, 5 if left out. In a volume, ``z`` is the slice. `MapExplorer.strokes` is such a list.
    regions : dict, optional
        For each name, a region or a list of them: slices, a mask, a path to one, or ``(labels, number)``.
        They lie under the paint, and the eraser leaves them. Where they overlap, the smaller one counts.
    onto : array_like, xarray.DataArray or path, optional
        A label image to paint onto; 0 is unpainted.
    names : dict of int to str, optional
        The name of each number. Other names get the next free numbers, in the order in which they come.
    channel_axis : int, optional
        The axis of `image` that holds bands, if its dims do not say.

    Returns
    -------
    xarray.DataArray
        Whole numbers on the image's coordinates, 0 where it is unpainted. It carries the names.

    See Also
    --------
    TextureSegmenter : Learns from the result.
    texwidgets.widgets.MapExplorer : Paint with the mouse.

    Examples
    --------
    >>> strokes = [
    ...     {"sample": "crack", "points": [(1, 0), (1, 5)], "width": 1},
    ...     {"sample": None, "points": [(1, 2)], "width": 1},
    ... ]
    >>> labels = draw_labels(np.zeros((4, 6)), strokes, regions={"metal": np.s_[3:, :4]})
    >>> labels.values.tolist()
    [[0, 0, 0, 0, 0, 0], [2, 2, 0, 2, 2, 2], [0, 0, 0, 0, 0, 0], [1, 1, 1, 1, 0, 0]]
    >>> labels.attrs["class_names"]
    ['metal', 'crack']
    """
    options: dict[str, Any] = {"lazy": True, "bands": True, "series": True, "empty": True}
    pixels = as_pixels(image, channel_axis=channel_axis, **options)
    checked = check_strokes("strokes", strokes)
    for name, given in (("regions", regions), ("names", names)):
        if not isinstance(given, Mapping | None):
            raise refuse(name, given, "give a dict")
    marked = [
        (str(name), region) for name, given in (regions or {}).items() for region in _each(given, pixels)
    ]
    base = None if onto is None else as_labels(onto, pixels, name="onto")

    numbers = {str(name): check_integer("names", number, 1) for number, name in (names or {}).items()}
    if len(numbers) < len(names or {}):
        raise refuse("names", names, "give each number a name of its own")
    highest = max([0 if base is None else int(base.max()), *numbers.values()])
    for name in [name for name, _ in marked] + [stroke["sample"] for stroke in checked]:
        if name is not None and name not in numbers:
            numbers[name] = highest = highest + 1

    labels = np.zeros(pixels.shape, np.min_scalar_type(highest))
    if base is not None:
        labels[...] = base
    for stroke in checked:
        plane = labels[slice_of(stroke, pixels.shape)]
        plane.reshape(-1)[covered(stroke, plane.shape)] = numbers.get(stroke["sample"], 0)
    for name, region in sorted(marked, key=lambda pair: _area(pair[1])):
        part = labels[region.box]
        part[(part == 0) & (True if region.inside is None else region.inside)] = numbers[name]
    in_order = sorted(numbers, key=numbers.__getitem__)
    values = np.array([numbers[name] for name in in_order], labels.dtype)
    return pixels.label(labels, "painted", {"flag_values": values, "class_names": in_order})


def check_strokes(name: str, strokes: Any) -> tuple[Stroke, ...]:
    """Return strokes as dicts of plain numbers and text, which can be compared and written as JSON."""
    if isinstance(strokes, Mapping | str) or not isinstance(strokes, Iterable):
        raise refuse(name, strokes, "give a list, as in [{'sample': 'pore', 'points': [(10, 20), (10, 60)]}]")
    return tuple(_check_stroke(f"{name}[{index}]", stroke) for index, stroke in enumerate(strokes))


def slice_of(stroke: Stroke, shape: tuple[int, ...]) -> tuple[int, ...]:
    """Return the index of the plane that a stroke lies on."""
    if len(shape) == 2 and "z" in stroke:
        raise ValueError(f"A stroke has z={stroke['z']}, but the image is no volume: leave z out.")
    if len(shape) == 3 and "z" not in stroke:
        raise ValueError("The image is a volume: give each stroke its slice, as z.")
    return () if len(shape) == 2 else (check_integer("z", stroke["z"], 0, shape[0] - 1),)


def covered(stroke: Stroke, shape: tuple[int, ...]) -> np.ndarray:
    """Return the flat indices of a plane's pixels whose centres lie under a stroke."""
    return _covered(stroke["points"], stroke["width"], tuple(shape))


def simplified(points: np.ndarray, tolerance: float) -> np.ndarray:
    """Drop the points of a path that lie within `tolerance` of the line past them (Douglas and Peucker)."""
    kept, spans = {0, len(points) - 1}, [(0, len(points) - 1)]
    while spans:
        first, last = spans.pop()
        y, x = points[first + 1 : last].T
        gaps = _squared_gaps(y, x, points[first], points[last])
        if gaps.size and gaps.max() > tolerance**2:
            corner = first + 1 + int(gaps.argmax())
            kept.add(corner)
            spans += [(first, corner), (corner, last)]
    return points[sorted(kept)]


def _check_stroke(name: str, stroke: Any) -> Stroke:
    keys = set(stroke) if isinstance(stroke, Mapping) else set()
    if not {"sample", "points"} <= keys <= {"sample", "points", "width", "z"}:
        raise refuse(name, stroke, "give a dict with sample and points, and perhaps width and z")
    try:
        points = np.atleast_2d(np.asarray(stroke["points"], float))
    except (TypeError, ValueError):
        points = np.empty((0, 0))
    if points.shape[1:] != (2,) or not len(points) or not (np.abs(points) <= FARTHEST).all():
        raise refuse(f"{name}['points']", stroke["points"], "give a list of (y, x), in pixels")
    width = check_positive(f"{name}['width']", stroke.get("width", WIDTH))
    if not 1 <= width <= WIDEST:
        raise refuse(f"{name}['width']", width, f"give from 1 to {WIDEST} pixels")
    sample, z = stroke["sample"], stroke.get("z")
    return {
        "sample": None if sample is None else str(sample),
        "points": tuple((_plain(y), _plain(x)) for y, x in points.tolist()),
        "width": _plain(width),
        **({} if z is None else {"z": check_integer(f"{name}['z']", z, 0)}),
    }


def _plain(value: float) -> float:
    return int(value) if value.is_integer() else value


@functools.lru_cache(maxsize=1024)  # an explorer draws all its strokes again after each new one
def _covered(points: Points, width: float, shape: tuple[int, int]) -> np.ndarray:
    path, radius = np.array(points + points[-1:], float), width / 2
    nearest = np.rint(path).astype(np.intp)  # the thinnest dab may hold no pixel's centre
    found = [nearest[((nearest >= 0) & (nearest < shape)).all(axis=1)] @ (shape[1], 1)]
    for start, end in itertools.pairwise(path):
        stops = np.linspace(start, end, 2 + int(math.dist(start, end) // PIECE))
        for ends in itertools.pairwise(stops):
            top, left = np.clip(np.floor(np.minimum(*ends) - radius), 0, shape).astype(int)
            bottom, right = np.clip(np.ceil(np.maximum(*ends) + radius) + 1, 0, shape).astype(int)
            y, x = np.arange(top, bottom)[:, None], np.arange(left, right)
            found.append((y * shape[1] + x)[_squared_gaps(y, x, start, end) <= radius**2])
    return np.unique(np.concatenate(found))


def _squared_gaps(y: np.ndarray, x: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Return the squared distance from places to the line between two points."""
    (down, across), y, x = end - start, y - start[0], x - start[1]
    along = np.clip((y * down + x * across) / (down**2 + across**2 or 1), 0, 1)
    return (y - along * down) ** 2 + (x - along * across) ** 2


def _each(given: Any, pixels: Pixels) -> list[Region]:
    if isinstance(given, list) and not given:  # an explorer's sample that has only strokes
        return []
    single = is_slices(given) or is_one_label(given)
    items = [("regions", given)] if single else list_items(given, "regions")
    return [as_region(item, pixels, name=name) for name, item in items]


def _area(region: Region) -> int:
    if region.inside is None:
        return math.prod(span.stop - span.start for span in region.box)
    return int(region.inside.sum())
