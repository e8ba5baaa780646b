"""Draw a scene with matplotlib, without pyplot."""

import io
import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm, Normalize, to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from . import raster
from .scene import INK, MUTED, Axis, Box, Line, Mark, Outline, Panel, Points, Raster, Scene

DPI = 100
POINTS = 72 / DPI
"""Points in a pixel."""
FONT = 11 * POINTS
THEME = {INK: "#1f2328", MUTED: "#7a828c"}


class Picture(Figure):
    """A matplotlib figure that shows itself in a notebook, whether or not pyplot is in use."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", pil_kwargs={"compress_level": 2})
        return buffer.getvalue()


def draw(scene: Scene, figure: Figure | None = None) -> Figure:
    """Return a figure of a scene, or raise the error that kept part of it from being made."""
    if scene.error is not None:
        raise scene.error
    return render(scene, figure)


def render(scene: Scene, figure: Figure | None = None) -> Figure:
    """Return a figure of all that a scene holds. Give a `figure`, such as pyplot's, to draw on that."""
    width = min(scene.WIDTH, 440 * max(sum(panel.width for panel in row) for row in scene.rows))
    height = float(sum(scene.heights))
    figure = Picture(dpi=DPI) if figure is None else figure
    figure.set_size_inches(width / DPI, height / DPI)
    top = height
    for row, row_height in zip(scene.rows, scene.heights, strict=True):
        edges = np.cumsum([0, *(panel.width for panel in row)]) * width / sum(panel.width for panel in row)
        for panel, left, right in zip(row, edges, edges[1:], strict=False):
            _draw_panel(figure, panel, left, top, right - left, row_height)
        top -= row_height
    return figure


def _draw_panel(figure: Figure, panel: Panel, left: float, top: float, width: float, height: float) -> None:
    scale = np.tile(figure.get_size_inches() * DPI, 2)
    before, above, after, below = panel.margins
    w, h = width - before - after, height - above - below
    x = left + before
    if panel.equal:
        ratio = abs(np.diff(panel.y.limits)[0] / np.diff(panel.x.limits)[0])
        x += (w - min(w, h / ratio)) / 2
        w, h = min(w, h / ratio), min(h, w * ratio)
    y = top - above - h
    axes = figure.add_axes(tuple(np.array([x, y, w, h]) / scale))
    middle = (left + width / 2) / scale[0]
    figure.text(
        middle,
        (top - 17) / scale[1],
        _literal(panel.title),
        size=13 * POINTS,
        weight="bold",
        ha="center",
        color=THEME[INK],
    )
    if panel.message:
        words = _literal(textwrap.fill(panel.message, max(int(w / 6), 20)))
        axes.text(0.5, 0.5, words, size=FONT, ha="center", va="center", color=THEME[MUTED])
        axes.set_axis_off()
        return
    artists = [(_draw_mark(axes, panel, mark), getattr(mark, "label", "")) for mark in panel.marks]
    axes.set(xscale="log" if panel.x.log else "linear", yscale="log" if panel.y.log else "linear")
    axes.set(xlim=panel.x.limits, ylim=panel.y.limits)
    _draw_axis(axes.xaxis, panel.x, w / 60, rotation=30, ha="right", rotation_mode="anchor")
    _draw_axis(axes.yaxis, panel.y, h / 40)
    if panel.bare:
        axes.set_axis_off()
    axes.spines[:].set_color(THEME[MUTED])
    second_line = (middle, (top - 29) / scale[1])
    if entries := [(artist, _literal(label)) for artist, label in artists if label]:
        needed = sum(6 * len(label) + 28 for _, label in entries)
        legend = figure.legend(
            *zip(*entries, strict=True),
            loc="center",
            bbox_to_anchor=second_line,
            ncols=len(entries),
            fontsize=FONT * 0.92 * min(1, width / needed),
            frameon=False,
            handlelength=1.3,
            handletextpad=0.4,
            columnspacing=0.9,
        )
        for line in legend.get_lines():
            line.set_markersize(7 * POINTS)
    elif panel.note:
        figure.text(
            *second_line, _literal(panel.note), size=FONT, ha="center", va="center", color=THEME[MUTED]
        )
    if (bar := panel.bar) is not None:
        strip = figure.add_axes(tuple(np.array([x + w + 6, y, 9, h]) / scale))
        norm = (LogNorm if bar.log else Normalize)(*bar.limits)
        figure.colorbar(ScalarMappable(norm, str(bar.colours)), cax=strip)
        _draw_axis(strip.yaxis, Axis(bar.name, bar.limits, bar.log), h / 40)


def _draw_axis(drawn: Any, axis: Axis, count: float, **name_style: Any) -> None:
    drawn.set_label_text(_literal(axis.label), size=FONT)
    drawn.labelpad = 2
    drawn.set_tick_params(labelsize=FONT * 0.92, length=2.5, pad=2, color=THEME[MUTED])
    drawn.set_minor_locator(NullLocator())
    if axis.names:
        drawn.set_ticks(range(len(axis.names)), map(_literal, axis.names), **name_style)
        return
    ticks = max(3, round(count))
    linear = MaxNLocator(ticks + 1, steps=[1, 2, 5, 10], integer=axis.whole)
    drawn.set_major_locator(LogLocator(numticks=ticks + 2) if axis.log else linear)
    drawn.set_major_formatter(FuncFormatter(lambda value, _: _tick(value, axis.log)))


def _draw_mark(axes: Axes, panel: Panel, mark: Mark) -> Any:
    """Draw a mark over those before it, and return its artist."""
    order = {"zorder": 1}
    if isinstance(mark, Raster):
        part = raster.visible_part(mark, panel)
        cells = raster.shades(mark, part)
        return axes.imshow(
            cells if cells.ndim == 3 else raster.palette(mark.colours)[cells],
            extent=raster.extent(mark, part),
            origin="lower",
            aspect="auto",
            alpha=mark.opacity,
            interpolation="nearest" if max(cells.shape) <= 256 else "antialiased",
            zorder=1,
        )
    colour = THEME.get(mark.colour, mark.colour)
    style: dict[str, Any] = {"color": colour, **order}
    if isinstance(mark, Outline):
        return axes.plot(*raster.border(mark, raster.visible_part(mark, panel)).T, lw=1.4 * POINTS, **style)[
            0
        ]
    if isinstance(mark, Line):
        style |= {"lw": mark.width * POINTS, "ls": "--" if mark.dashed else "-"}
        if not mark.fill:
            return axes.plot(mark.x, mark.y, **style)[0]
        return axes.fill(mark.x, mark.y, fc=to_rgba(colour, mark.fill), ec=style.pop("color"), **style)[0]
    if isinstance(mark, Points):
        face = "none" if mark.ring else colour
        return axes.plot(mark.x, mark.y, "o", ms=mark.size * POINTS, mfc=face, mew=1.4 * mark.ring, **style)[
            0
        ]
    if isinstance(mark, Box):
        rows, columns = mark.region
        corner, size = (
            (columns.start - 0.5, rows.start - 0.5),
            (columns.stop - columns.start, rows.stop - rows.start),
        )
        tag = {"facecolor": colour, "edgecolor": "none", "pad": 1.5}
        axes.text(*corner, _literal(mark.name), size=FONT, va="bottom", bbox=tag, clip_on=True)
        return axes.add_patch(Rectangle(corner, *size, fill=False, lw=2 * POINTS, **style))
    return axes.text(mark.x, mark.y, _literal(mark.text), size=FONT, ha="center", va="center", **style)


def _tick(value: float, log: bool) -> str:
    return format(value, ".0e" if log and value < 0.005 else ".6g").replace("e-0", "e-")


def _literal(text: str) -> str:
    """Keep matplotlib from reading a user's dollar signs as mathematics."""
    return text.replace("$", r"\$")
