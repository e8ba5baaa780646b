"""Stock widgets that show a value exactly, and report only what the user does to them."""

import html
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import ipywidgets


class Control:
    """A widget that stands for one value, in a `cell` with a line of explanation."""

    def __init__(self, widget: Any, explanation: str = "") -> None:
        self.widget, self.cell = widget, cell(widget, explanation)

    def show(self, value: Any) -> None:
        """Make the widget show a value."""
        self.widget.value = value

    def read(self) -> Any:
        """Return the value that the widget shows."""
        return self.widget.value


class WholeSlider(Control):
    """A slider over every whole number. It grows to hold one that Python sets beyond its ends."""

    def __init__(self, label: str, explanation: str, low: int, high: int) -> None:
        super().__init__(ipywidgets.IntSlider(low, low, high, description=label), explanation)

    def show(self, value: int) -> None:
        self.widget.min = min(self.widget.min, value)
        self.widget.max = max(self.widget.max, value)
        self.widget.value = value


class StopSlider(Control):
    """A slider over a list of stops. A value between them, or beyond them, becomes one more stop.

    The browser rounds a numeric slider's value to its step, and sends that back as if the user had moved it.
    This slider holds only a place in the list, so there is nothing to round.
    """

    def __init__(self, label: str, explanation: str, stops: Iterable[float]) -> None:
        self._stops = list(stops)
        self._extra: list[float] = []
        self._automatic: float | None = None
        super().__init__(ipywidgets.SelectionSlider(options=self._options(), description=label), explanation)

    def place(self, stops: Iterable[float], automatic: float | None = None) -> None:
        """Choose other stops, from the next `show` on. The one at `automatic` stands for None."""
        self._stops, self._automatic = list(stops), automatic

    def show(self, value: float | None) -> None:
        if value is not None and value not in self._stops:
            self._extra = [value]
        slider, options = self.widget, self._options()
        if options != slider.options:
            # The browser clips a new index to the old list, so change the list under one that suits both.
            slider.index = index = min(slider.index, len(options) - 1)
            with slider.hold_sync():
                slider.options = options
                slider.index = index
        slider.value = "auto" if value is None else value

    def read(self) -> float | None:
        return None if self.widget.value == "auto" else self.widget.value

    def _options(self) -> tuple[tuple[str, Any], ...]:
        options: list[tuple[str, Any]] = [(f"{v:g}", v) for v in sorted({*self._stops, *self._extra})]
        if (automatic := self._automatic) is not None:
            below = sum(value < automatic for _, value in options)
            options.insert(below, (f"{automatic:.3g} (rule)" if automatic else "rule", "auto"))
        return tuple(options)


class Menu(Control):
    """A choice among named values: a dropdown, or with `buttons` a row of them."""

    def __init__(self, label: str, explanation: str, names: Mapping[Any, str], buttons: bool = False) -> None:
        self._values, self._names = list(names), list(names.values())
        kind = ipywidgets.ToggleButtons if buttons else ipywidgets.Dropdown
        super().__init__(kind(options=self._names, description=label), explanation)

    def show(self, value: Any) -> None:
        self.widget.index = self._values.index(value)  # by place, as None means no choice to a dropdown

    def read(self) -> Any:
        return self._values[self._names.index(self.widget.value)]


def cell(widget: ipywidgets.Widget, explanation: str = "") -> ipywidgets.VBox:
    """Put a line of explanation under a widget."""
    line = ipywidgets.HTML(html.escape(explanation)).add_class("tw-help")
    return ipywidgets.VBox([widget, set_hidden(line, not explanation)]).add_class("tw-control")


def button(label: str, action: Callable[[], object]) -> ipywidgets.Button:
    """Return a button that calls `action`."""
    widget = ipywidgets.Button(description=label)
    widget.on_click(lambda _: action())
    return widget


def row(*widgets: ipywidgets.Widget) -> ipywidgets.HBox:
    """Put widgets side by side."""
    return ipywidgets.HBox(widgets).add_class("tw-bar")


def set_hidden(widget: Any, hidden: bool) -> Any:
    """Hide or show a widget, and return it. The browser hears of it only if that is a change."""
    return widget.add_class("tw-hidden") if hidden else widget.remove_class("tw-hidden")


def close_parts(widget: ipywidgets.Widget) -> None:
    """Close a widget's children, layout and style, which ipywidgets would keep for ever."""
    children = getattr(widget, "children", ())
    for part in (*children, getattr(widget, "layout", None), getattr(widget, "style", None)):
        if part is not None:
            close_parts(part)
            part.close()
