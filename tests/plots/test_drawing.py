import io

import numpy as np
import pytest
from matplotlib import colormaps

from texwidgets.plots import parts, raster, readout
from texwidgets.plots.marks import Line, Outline, Points, Raster
from texwidgets.plots.render import render
from texwidgets.plots.scene import Axis, Panel, Scene

ALL = np.s_[0:9:1, 0:9:1]


def test_shades_span_the_limits_and_leave_invalid_cells_clear():
    mark = Raster(np.array([[-9, 0, 5, 10, np.inf, np.nan]]), (0, 10))
    assert raster.shades(mark, ALL).tolist() == [[0, 0, 127, 254, 254, 255]]
    mark = Raster(np.array([[0, 0.01, 0.1, 1]]), (0.01, 1), log=True)
    assert raster.shades(mark, ALL).tolist() == [[0, 0, 127, 254]]


@pytest.mark.parametrize("dtype", ["int16", "uint16", "float32", "float64"])
def test_any_depth_looks_the_same(dtype):
    image = np.arange(40 * 50).reshape(40, 50) % 251
    stored = (image * 200 - (25000 if dtype == "int16" else 0)).astype(dtype)
    first, second = (
        raster.shades(parts.photograph(parts.plane(a)), ALL).astype(int) for a in (image, stored)
    )
    assert np.abs(first - second).max() <= 1


def test_an_outline_runs_between_pixels():
    values = np.zeros((5, 6))
    values[1:3, 2:5] = 0.5
    points = raster.border(Outline(values, 0.5, origin=(10, 20)), ALL)
    assert (points.min(axis=0).tolist(), points.max(axis=0).tolist()) == ([11.5, 20.5], [14.5, 22.5])
    assert raster.border(Outline(values, 0.6), ALL).size == 0


def test_read_outs_give_exact_values():
    panel = parts.image_panel("", parts.photograph(parts.plane(np.array([[0, 65535, np.nan], [7, 8, 9]]))))
    assert readout.read(panel, 1.4, -0.3).text == "x = 1 · y = 0 · grey = 65535"
    assert readout.read(panel, 2, 0).text.endswith("grey: no value")
    curve = Panel(
        "", [Line([0, 1], [0, 4], label="f"), Points([1], [1], names=["dot"])], Axis("t"), Axis("v")
    )
    assert (readout.read(curve, 0.75, 0).text, readout.read(curve, 0.99, 1).text) == ("t = 1 · f = 4", "dot")


def test_matplotlib_puts_each_cell_where_the_read_out_finds_it():
    panel = parts.image_panel("", Raster(np.array([[0.0, 1], [0, 0]]), (0, 1)))
    figure = render(Scene([[panel]]))
    figure.savefig(buffer := io.BytesIO(), format="rgba")
    width, height = figure.canvas.get_width_height()
    pixels = np.frombuffer(buffer.getvalue(), np.uint8).reshape(height, width, 4)[::-1]
    for place, value in [((1, 0), 1.0), ((0, 1), 0.0)]:
        x, y = figure.axes[0].transData.transform(place).astype(int)
        assert tuple(pixels[y, x]) == colormaps["viridis"](value, bytes=True)
        assert readout.read(panel, *place).text.endswith(f"value = {value:g}")


def test_a_curve_is_read_at_its_data_and_the_keys_walk_along_it():
    floor = Line([2, 3, 4], [1e-2, 1e-20, 1e-20], label="error", data=([2, 3, 4], [1e-2, 0, 1.8e-18]))
    guide = Line([2.9, 2.9], [0, 1], label="guide", data=((), ()))
    panel = Panel("", [floor, guide], Axis("n", (2, 4), whole=True), Axis("", (1e-20, 1), log=True))
    assert readout.read(panel, 2.8, 1e-3).text == "n = 3 · error = 0"
    assert readout.read(panel, *readout.move(panel, 3, 1e-20, 5, 0)).text == "n = 4 · error = 1.8e-18"
    bars = Panel("", [parts.bars(np.arange(4), np.array([5, np.nan, 7]), label="count")], Axis("g", (0, 3)))
    assert [readout.read(bars, x, 0).text for x in (0.99, 1.01)] == [
        "g = 0.5 · count = 5",
        "g = 1.5 · count = no value",
    ]


@pytest.mark.parametrize("period", [2, 3, 4.1])
def test_a_shrunk_picture_has_no_moire_and_keeps_its_holes(period):
    stripes = np.cos(2 * np.pi * np.arange(4000) / period) * np.ones((400, 1))
    stripes[:, :1000] = np.nan
    mark = Raster(stripes, (-1, 1))
    cells = raster.shades(mark, raster.visible_part(mark, parts.image_panel("", mark)))
    assert cells.shape == (100, 1000)
    assert (cells[:, :249] == raster.CLEAR).all()
    assert np.abs(cells[:, 252:-2].astype(int) - 127).max() < 12
