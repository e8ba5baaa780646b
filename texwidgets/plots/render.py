"""Draw a scene with matplotlib, without pyplot."""

import io
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm, Normalize, to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from . import fonts, raster
from .marks import INK, MUTED, Box, Line, Mark, Outline, Points, Raster, Stroke
from .scene import BAR, Axis, Panel, Scene, stack_of

WIDTH = 900
"""The most pixels across a figure."""
LINE = 16
"""The pixels from one line of the verdict to the next."""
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
    width = min(WIDTH, 440 * max(sum(stack_of(cell)[0].width for cell in row) for row in scene.rows))
    verdict = fonts.wrap(scene.summary, width - 20, 12)
    height = float(sum(scene.heights))
    heading = LINE * len(verdict) + 10 if verdict else 0
    figure = Picture(dpi=DPI) if figure is None else figure
    figure.set_size_inches(width / DPI, (height + heading) / DPI)
    for panel, (left, top, across, down) in zip(scene.panels, scene.places, strict=True):
        place = left * width, (1 - top) * height, across * width, down * height
        _draw_panel(figure, _with_full_names(panel, *place[2:]), *place)
    if verdict:
        corner = 10 / width, 1 - 6 / (height + heading)
        figure.text(*corner, _literal("\n".join(verdict)), size=12 * POINTS, va="top", color=THEME[INK])
    fonts.cover(figure.findobj(Text))
    return figure


def _with_full_names(panel: Panel, width: float, height: float) -> Panel:
    """A figure has no read-outs, so it spells names out, if that leaves half the panel for the axes."""
    x, y = (replace(axis, names=axis.full_names or axis.names) for axis in (panel.x, panel.y))
    spelt = replace(panel, x=x, y=y)
    left, _, _, below = spelt.margins
    return spelt if left < width / 2 and below < height / 2 else panel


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
        (top - 14) / scale[1],
        _literal(panel.title),
        size=12 * POINTS,
        weight="bold",
        ha="center",
        color=THEME[INK],
    )
    if panel.message:
        words = _literal("\n".join(fonts.wrap(panel.message, w, 11)))
        axes.text(0.5, 0.5, words, size=FONT, ha="center", va="center", color=THEME[MUTED])
        axes.set_axis_off()
        return
    zoom = w / abs(np.diff(panel.x.limits)[0])
    artists = [(_draw_mark(axes, panel, mark, zoom), getattr(mark, "label", "")) for mark in panel.marks]
    axes.set(xscale="log" if panel.x.log else "linear", yscale="log" if panel.y.log else "linear")
    axes.set(xlim=panel.x.limits, ylim=panel.y.limits)
    _draw_axis(axes.xaxis, panel.x, w / 60, rotation=45, ha="right", rotation_mode="anchor")
    _draw_axis(axes.yaxis, panel.y, h / 40)
    if panel.bare:
        axes.set_axis_off()
    axes.spines[:].set_color(THEME[MUTED])
    second_line = (middle, (top - 24) / scale[1])
    if entries := [(artist, _literal(label)) for artist, label in artists if label]:
        needed = sum(fonts.width(label, 10) + 28 for _, label in entries)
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
            line.set_linewidth(min(line.get_linewidth(), 5 * POINTS))
    elif panel.note:
        size = FONT * min(1, width / fonts.width(panel.note, 11))
        figure.text(
            *second_line, _literal(panel.note), size=size, ha="center", va="center", color=THEME[MUTED]
        )
    if (bar := panel.bar) is not None:
        name = fonts.width(bar.name, 10) + 8
        length = min(w, 320) - name
        start = x + name + (w - name - length) / 2
        strip = figure.add_axes(tuple(np.array([start, y - below + BAR - 9, max(length, 20), 7]) / scale))
        norm = (LogNorm if bar.log else Normalize)(*bar.limits)
        figure.colorbar(ScalarMappable(norm, str(bar.colours)), cax=strip, orientation="horizontal")
        _draw_axis(strip.xaxis, Axis("", bar.limits, bar.log), length / 70)
        strip.set_ylabel(_literal(bar.name), size=FONT * 0.92, rotation=0, ha="right", va="center")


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


def _draw_mark(axes: Axes, panel: Panel, mark: Mark, zoom: float) -> Any:
    """Draw a mark over those before it, and return its artist. `zoom` is the pixels to a unit of x."""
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
    if isinstance(mark, Stroke):
        x, y = (
            np.repeat(mark.x, 2) + np.tile([0, 1e-3], len(mark.x)),
            np.repeat(mark.y, 2),
        )  # a dab needs length
        style |= {"lw": mark.width * zoom * POINTS, "solid_capstyle": "round", "alpha": mark.opacity}
        return axes.plot(x, y, **style)[0]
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
        words = _literal(mark.name if mark.tag is None else mark.tag)
        room_above = (corner[1] - min(panel.y.limits)) * zoom > 16
        axes.text(*corner, words, size=FONT, va="bottom" if room_above else "top", bbox=tag, clip_on=True)
        return axes.add_patch(Rectangle(corner, *size, fill=False, lw=2 * POINTS, **style))
    return axes.text(mark.x, mark.y, _literal(mark.text), size=FONT, ha="center", va="center", **style)


def _tick(value: float, log: bool) -> str:
    return format(value, ".0e" if log and value < 0.005 else ".6g").replace("e-0", "e-")


def _literal(text: str) -> str:
    """Keep matplotlib from reading a user's dollar signs as mathematics."""
    return text.replace("$", r"\$")
