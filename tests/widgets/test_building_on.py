"""What a lecturer does: subclass, show some controls, write a new explorer."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import texwidgets as tw
from texwidgets.plots import Scene, curve_panel
from texwidgets.widgets import Choice, EstimationExplorer, Explorer, Slider, Toggle
from texwidgets.widgets.tabs import EXPLORERS


class Wave(Explorer):
    cycles = Slider(2, 1, 10)
    height = Slider(0.3, 0, 1, 0.1)
    shape = Choice({"sin": "sine", "cos": "cosine"})
    flipped = Toggle()

    def draw(self):
        t = np.linspace(0, 1, 9)
        wave = self.height * getattr(np, self.shape)(2 * np.pi * self.cycles * t) * (-1) ** self.flipped
        return Scene([[curve_panel("Wave", t, {"wave": wave})]], summary=f"starts at {wave[0]:g}")


def shown(explorer):
    cells = explorer._arrangement.cells
    return [name for name, cell in cells.items() if "tw-hidden" not in cell._dom_classes]


@pytest.mark.parametrize("kind", EXPLORERS.values(), ids=EXPLORERS)
def test_any_explorer_can_be_subclassed_and_given_another_setting(kind):
    class Mine(kind):
        extra = Slider(1, 0, 5)

        def draw(self):
            scene = super().draw()
            scene.summary = f"extra is {self.extra}"
            return scene

    explorer = Mine()
    explorer.controls["extra"].value = 4
    assert explorer.status == "extra is 4"
    assert {"extra", "buttons"} < set(shown(explorer))


def test_a_plain_value_is_a_new_default_for_the_subclass_alone():
    class Mine(EstimationExplorer):
        example, dx, equalize, show = "brick", 7, None, ("dy", "image")

    mine, theirs = Mine(), EstimationExplorer()
    assert (mine.example, mine.controls["dx"].value, mine.equalize) == ("brick", 7, None)
    assert shown(mine) == ["image", "dy"]
    assert (theirs.example, theirs.dx, theirs.equalize, len(shown(theirs))) == ("grass", 2, "gaussian", 7)
    mine.dx = 3
    assert mine.result["dx"].item() == 3
    with pytest.raises(ValueError, match="dx=99"):
        type("Bad", (EstimationExplorer,), {"dx": 99})
    with pytest.raises(ValueError, match=r"show='dz'.*'dx'"):
        mine.show = ["dz"]


@pytest.mark.parametrize("name", ["log", "zoom", "source"])
def test_a_setting_cannot_take_a_name_that_explorers_use(name):
    with pytest.raises(TypeError, match=f"the name '{name}'"):
        type("Bad", (Explorer,), {name: Toggle()})


def test_a_new_explorer_gets_a_control_for_each_setting_in_order():
    wave = Wave()
    assert shown(wave) == ["cycles", "height", "shape", "flipped", "buttons"]
    wave.controls["shape"].value = "cosine"
    wave.controls["flipped"].value = True
    wave.controls["height"].index += 4
    assert (wave.status, wave.height, wave.result) == ("starts at -0.7", 0.7, None)
    assert wave.figure().texts[-1].get_text() == "starts at -0.7"


def test_a_slider_shows_any_value_and_every_stop_stays_in_reach():
    wave = Wave()
    slider = wave.controls["height"]
    for value in np.random.default_rng(0).random(20).round(3):
        wave.height = value
        assert float(slider.label) == wave.height == value
        wave.cycles = wave.cycles % 10 + 1
        assert wave.height == value
    slider.index = 0
    assert wave.height == 0
    assert len(slider.options) == 12


def test_a_refused_value_changes_no_other():
    wave = Wave()
    with pytest.raises(ValueError, match=r"height=2 .* from 0 to 1"):
        wave.set(cycles=5, height=2)
    assert wave.cycles == 2


def test_a_mistake_in_draw_is_shown_with_its_line():
    class Slip(Wave):
        def draw(self):
            return [None, super().draw(), {}["key"] if self.cycles == 3 else 0][self.cycles - 1]

    assert "draw() returned NoneType" in Slip(cycles=1).error
    assert Slip(cycles=2).error == ""
    assert Slip(cycles=3).error == f"KeyError: 'key' (line {Slip.draw.__code__.co_firstlineno + 1}, in draw)"


def test_a_matplotlib_figure_is_a_drawing():
    class Plain(Explorer):
        colour = Choice(["red", "blue"])

        def draw(self):
            return Figure((2, 1), facecolor=self.colour)

    (picture,) = Plain(colour="blue").canvas.scene.panels[0].marks
    assert picture.values.shape == (512, 1024, 3)
    assert picture.values[9, 9].tolist() == [0, 0, 255]


def test_grey_is_nan_where_invalid():
    image = np.arange(100.0).reshape(10, 10)
    grey = tw.widgets.ImageExplorer(image, mask=image > 4).grey
    np.testing.assert_array_equal(grey, np.where(image > 4, image, np.nan))
