"""Settings as traits, and the stock widget that goes with each."""

import html
import math
from typing import TYPE_CHECKING, Any, TypeVar

import ipywidgets
import numpy as np
import traitlets

from ..checks import check_integer, check_positive

if TYPE_CHECKING:
    from .explorer import Explorer

T = TypeVar("T", bound=traitlets.TraitType)


def setting(trait: T, label: str = "", explanation: str = "", **widget: Any) -> T:
    """Make a trait a setting. With a `label` it gets a control, whose options are `widget`."""
    trait.help = explanation
    return trait.tag(setting=True, label=label, widget=widget)


class Given(traitlets.Any):
    """A user's array or path. Traitlets would compare old and new, and so compute a lazy image."""

    def set(self, obj: Any, value: Any) -> None:
        old, obj._trait_values[self.name] = obj._trait_values.get(self.name), value
        if old is not value:
            obj._notify_trait(self.name, old, value)


class Whole(traitlets.Int):
    """An integer between limits, NumPy's included, whose errors read like the library's."""

    def validate(self, obj: Any, value: Any) -> int:
        odd = self.metadata["widget"].get("step") == 2
        try:
            return check_integer(str(self.name), value, self.min, self.max, odd=odd)
        except ValueError as error:
            raise traitlets.TraitError(str(error)) from None


def choice(names: dict[Any, str], label: str, explanation: str) -> Any:
    """Return a setting that takes the keys of `names`, by default the first."""
    trait = traitlets.Enum(list(names), next(iter(names)))
    trait.allow_none = None in names
    return setting(trait, label, explanation, names=names)


def mask() -> Any:
    return setting(Given(None), explanation="Nonzero means use this pixel. A new image drops it.")


def place() -> Any:
    """Return a trait for a pixel's (y, x), or None."""
    return traitlets.Tuple(traitlets.CInt(), traitlets.CInt(), default_value=None, allow_none=True)


def moments(default: int = 5, most: int = 9) -> Whole:
    return setting(Whole(default, min=2, max=9), "Moments", "The fit matches orders 0 to n - 1.", max=most)


def equalize() -> Any:
    names = {"gaussian": "to a Gaussian", "uniform": "to uniform", None: "no"}
    return choice(names, "Equalise", "Takes the histogram out of the picture.")


def levels(default: int, most: int) -> Whole:
    return setting(Whole(default, min=2, max=256), "Levels", "Bins on each grey axis.", min=8, max=most)


def order() -> Whole:
    return setting(Whole(2, min=1, max=8), "Order", "Neighbours lie within √order pixels (P 2).")


def widget_for(trait: Any) -> ipywidgets.Widget:
    """Return the control for a setting."""
    options = {"description": trait.metadata["label"], "tooltip": trait.help, **trait.metadata["widget"]}
    if isinstance(trait, traitlets.Enum):
        return ipywidgets.Dropdown(options=list(options.pop("names").values()), **options)
    if isinstance(trait, traitlets.Int):
        return ipywidgets.IntSlider(**{"min": trait.min, "max": trait.max, **options})
    if "base" in options:
        return ipywidgets.FloatLogSlider(**options)
    return ipywidgets.FloatSlider(**{"min": trait.min, "max": trait.max, **options})


def show(widget: Any, trait: Any, value: Any) -> None:
    """Make a control show a setting's value. A slider grows to hold one that Python set beyond its end."""
    if isinstance(trait, traitlets.Enum):
        widget.value = trait.metadata["widget"]["names"][value]  # by name, as None means no choice there
    elif value != from_widget(trait, widget.value):
        if isinstance(trait, traitlets.Int):
            widget.min, widget.max = min(widget.min, value), max(widget.max, value)
        widget.value = value


def from_widget(trait: Any, value: Any) -> Any:
    """Return a control's value as its setting holds it."""
    if isinstance(trait, traitlets.Enum):
        return next(key for key, name in trait.metadata["widget"]["names"].items() if name == value)
    return float(f"{value:.3g}") if isinstance(trait, traitlets.Float) else value


def cell(widget: ipywidgets.Widget, explanation: str) -> ipywidgets.VBox:
    """Put a line of explanation under a control."""
    line = ipywidgets.HTML(html.escape(explanation)).add_class("tw-help")
    return ipywidgets.VBox([widget, line]).add_class("tw-control")


def close_parts(widget: ipywidgets.Widget) -> None:
    """Close a widget's children, layout and style, which ipywidgets would keep for ever."""
    for part in (
        *getattr(widget, "children", ()),
        getattr(widget, "layout", None),
        getattr(widget, "style", None),
    ):
        if part is not None:
            close_parts(part)
            part.close()


class Bandwidth(traitlets.Float):
    """A Parzen window in grey units, or None for the rule."""

    def __init__(self) -> None:
        super().__init__(None, allow_none=True)
        setting(
            self, explanation="The Parzen window h in the sample's grey units; None follows the rule P 6."
        )

    def validate(self, obj: Any, value: Any) -> float:
        try:
            return check_positive("bandwidth", value)
        except ValueError as error:
            raise traitlets.TraitError(str(error)) from None


class BandwidthControl:
    """A slider for `bandwidth`, in multiples of the rule's value, which is marked at its middle."""

    def __init__(self, owner: "Explorer") -> None:
        self.slider = owner.controls["bandwidth"] = ipywidgets.FloatLogSlider(
            1, base=2, min=-3, max=3, step=0.125, description="Parzen h", readout_format=".2f"
        ).add_class("tw-marked")
        self.cell = cell(self.slider, "Window, times the rule's (the tick).")
        self._rule = 1.0
        owner.follow(self.slider, self._settings)

    def _settings(self, factor: float) -> dict[str, Any]:
        return {"bandwidth": None if math.isclose(factor, 1) else float(f"{factor * self._rule:.3g}")}

    def show(self, bandwidth: float | None, rule: float) -> None:
        """Put the slider where a bandwidth lies."""
        self._rule = rule
        factor = float(np.clip((bandwidth or rule) / rule, 1 / 8, 8))
        if not math.isclose(factor, self.slider.value, rel_tol=0.02):  # rounding must not tug at a drag
            self.slider.value = factor
        self.cell.children[1].value = f"Window, times the rule's {rule:.3g} (the tick)."
