"""Where the distance between two textures (G 3) comes from."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from ..images.intake import Image
from ..studies.distance import Comparison
from . import parts
from .marks import BLUE, MUTED, Line, Mark, Points, Raster
from .render import draw
from .scene import Axis, Panel, Scene


def distance(
    a: Image,
    b: Image,
    *,
    dx: int = 1,
    dy: int = 0,
    offsets: int = 2,
    figure: Figure | None = None,
    **options: Any,
) -> Figure:
    """Draw two images' PDFs at an offset, and their distance by offset and by range.

    Parameters
    ----------
    a : array_like, DataArray or path
        A 2-D image.
    b : array_like, DataArray or path
        Another.
    dx : int, default 1
        How far right the offset reaches whose PDFs are drawn.
    dy : int, default 0
        How far down it reaches.
    offsets : int, default 2
        The range: every offset up to this far counts.
    figure : matplotlib.figure.Figure, optional
        One to draw on, such as pyplot's.
    **options
        Those of `texwidgets.distance`.

    Returns
    -------
    matplotlib.figure.Figure

    See Also
    --------
    texwidgets.widgets.DistanceExplorer : The same, with sliders.

    References
    ----------
    .. [1] A. A. Goon and J. P. Rolland, "Texture classification based on comparison of second-order
       statistics. I", J. Opt. Soc. Am. A 16 (1999), equation 3.

    Examples
    --------
    >>> import texwidgets as tw
    >>> gravel = tw.datasets.texture("gravel")[:64, :64]
    >>> figure = distance(gravel, gravel[::-1], levels=16)
    >>> figure.texts[0].get_text()
    'Image A'
    """
    images = parts.plane(a, name="a"), parts.plane(b, name="b")
    comparison = Comparison(*images, offsets=offsets, **options)
    return draw(distance_scene(image_panels(list(map(parts.photograph, images))), comparison, dx, dy), figure)


def image_panels(pictures: Sequence[Raster], names: Sequence[str] = ("", "")) -> list[Panel]:
    """Return the panels of image A and image B."""
    return [
        parts.image_panel(f"Image {key}", picture, note=name, key=key, zoom=key)
        for key, picture, name in zip("AB", pictures, names, strict=True)
    ]


def distance_scene(images: Sequence[Panel], comparison: Comparison, dx: int, dy: int) -> Scene:
    """Return the two images, their distance by offset and by range, and their PDFs at (dx, dy)."""
    result = comparison.result
    per_offset = result["per_offset"].variable.transpose("dy", "dx").values
    first, second = (parts.at_offset(pdf, dx, dy) for pdf in comparison.pdfs)
    total, floor = result["distance"].values[-1], result["floor"].values[-1]
    summary = (
        f"d = {total:.3g} over {np.isfinite(per_offset).sum()} offsets: {total / floor:,.1f} times the "
        f"{floor:.2g} that counting noise alone would give."
    )
    titles = "PDF of A", "PDF of B", "A minus B"
    if dx or dy:
        most, note = parts.ceiling(np.abs(first - second).max()), f"at ({dx}, {dy})"
        signed = {"name": "difference", "colours": "RdBu_r", "limits": (-most, most), "log": False}
        below = [
            parts.density_panel(titles[0], first, note=note),
            parts.density_panel(titles[1], second, note=note),
            parts.density_panel(titles[2], first - second, note=note, **signed),
        ]
    else:
        below = [Panel(title, message="At (0, 0) there is no density.") for title in titles]
    above = [*images, _offset_panel(per_offset, dx, dy), _range_panel(result)]
    return Scene([above, below], [260, 320], summary)


def _offset_panel(distances: np.ndarray, dx: int, dy: int) -> Panel:
    reach = len(distances) // 2
    cells = Raster(
        distances,
        (0, parts.ceiling(np.nanmax(distances))),
        name="distance",
        bar=True,
        origin=(-reach, -reach),
    )
    chosen = parts.rectangle((dx - 0.5, dx + 0.5), (dy - 0.5, dy + 0.5), "#ff4d6d", width=2.5)
    edge = reach + 0.5
    axes = Axis("dx", (-edge, edge), whole=True), Axis("dy", (edge, -edge), whole=True)
    use: dict[str, Any] = {
        "key": "offsets",
        "tool": "pick",
        "hint": "click one for its PDFs",
        "cursor": (dx, dy),
    }
    return Panel("Distance by offset", [cells, chosen], *axes, equal=True, width=1.1, **use)


def _range_panel(result: xr.Dataset) -> Panel:
    ranges, total, floor = (np.r_[0, result[name].values] for name in ("range", "distance", "floor"))
    marks: list[Mark] = [
        Line(ranges, total, BLUE, "distance", data=(ranges[1:], total[1:])),
        Points(ranges[1:], total[1:], BLUE),
        Line(ranges, floor, MUTED, "noise floor", dashed=True, data=(ranges[1:], floor[1:])),
    ]
    y = Axis("distance (G 3)", (0, parts.ceiling(1.05 * max(total[-1], floor[-1]))))
    return Panel(
        "Added up",
        marks,
        Axis("range (pixels)", (0, ranges[-1] + 0.2), whole=True),
        y,
        width=1.1,
        key="range",
    )
