"""An explorer's settings: traits that check their values and know which control suits them."""

import copy
import math
import numbers
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import ipywidgets
import numpy as np
import traitlets

from ..checks import check_choice, check_integer, check_positive, refuse
from .controls import Control, Menu, StopSlider, WholeSlider


class SettingError(traitlets.TraitError, ValueError):
    """A value that a setting does not take."""


class Setting(traitlets.TraitType[Any, Any]):
    """A value that an explorer's drawing depends on, with no control of its own.

    Assigning to it draws again. Use it for what clicks and drags change, such as a chosen pixel.

    Parameters
    ----------
    default : object, optional
        The first value.
    help : str, optional
        What it means.
    check : callable, optional
        Takes the setting's name and a new value other than None. It returns the value to keep, or raises
        ``ValueError``.
    per_image : bool, default False
        Whether the value belongs to the image on show, as a region does. It then goes back to `default` for a
        new image, and returns when the image does.

    See Also
    --------
    Slider, Choice, Toggle : Settings with a control.

    Examples
    --------
    >>> class Probe(traitlets.HasTraits):
    ...     pixel = Setting((0, 0), help="The (y, x) that was clicked.")
    >>> Probe(pixel=(3, 4)).pixel
    (3, 4)
    """

    label = ""

    def __init__(
        self,
        default: Any = None,
        *,
        help: str = "",
        check: Callable[[str, Any], Any] | None = None,
        per_image: bool = False,
    ) -> None:
        super().__init__(default, allow_none=default is None, help=help)
        self.per_image, self._check = per_image, check
        self.tag(setting=True)

    def default(self, obj: Any = None) -> Any:
        """Return the first value. Explorers share no list or dict."""
        return copy.copy(self.default_value)

    def validate(self, obj: Any, value: Any) -> Any:
        """Check a new value, raising an error that names the setting and the remedy.

        Parameters
        ----------
        obj : Explorer
            Whose setting it is.
        value : object
            The new value.

        Returns
        -------
        object
            The value as it is kept.
        """
        try:
            return self._check(str(self.name), value) if self._check else value
        except ValueError as error:
            raise SettingError(str(error)) from None

    def control(self) -> Control | None:
        """Make a control for the setting.

        Returns
        -------
        Control or None
            None if it has no control.
        """
        return None

    @property
    def title(self) -> str:
        """What the screen calls the setting."""
        return self.label or str(self.name).replace("_", " ").capitalize()


class Given(Setting):
    """A user's array or path. Traitlets would compare old and new, and so compute a lazy image."""

    def set(self, obj: Any, value: Any) -> None:
        old, obj._trait_values[self.name] = obj._trait_values.get(self.name), value
        if old is not value:
            obj._notify_trait(self.name, old, value)


class Slider(Setting):
    """A number, with a slider. The slider shows exactly the value, even one between its stops.

    Parameters
    ----------
    default : int or float
        The first value. If it, `min`, `max` and `step` are all ints, the setting takes only whole numbers.
    min : int or float
        The slider's left end.
    max : int or float
        Its right end.
    step : int or float, optional
        The distance between stops: by default 1 for whole numbers, and otherwise a hundredth of the way.
    label : str, optional
        The words beside the slider; by default the setting's name.
    help : str, optional
        A line of explanation under it.
    stops : iterable of float, optional
        The values that the slider offers, in place of even steps.
    limits : tuple, optional
        The least and the most that Python may set, where those lie beyond the slider's ends.
    odd : bool, default False
        Whether only odd numbers are taken.
    per_image : bool, default False
        As for `Setting`.

    See Also
    --------
    Choice, Toggle, Explorer

    Examples
    --------
    >>> class Blur(traitlets.HasTraits):
    ...     sigma = Slider(1.0, 0, 8, 0.5, help="The width of the Gaussian, in pixels.")
    >>> Blur(sigma=2.2).sigma
    2.2
    """

    def __init__(
        self,
        default: float,
        min: float,
        max: float,
        step: float | None = None,
        *,
        label: str = "",
        help: str = "",
        stops: Iterable[float] | None = None,
        limits: tuple[Any, Any] | None = None,
        odd: bool = False,
        per_image: bool = False,
    ) -> None:
        super().__init__(default, help=help, check=self._check_number, per_image=per_image)
        if not min < max:
            raise refuse("max", max, f"give a number above min={min}")
        self.label, self.min, self.max, self.odd = label, min, max, odd
        self.limits: tuple[Any, Any] = limits or (min, max)
        self.whole = all(isinstance(value, numbers.Integral) for value in (default, min, max, step or 1))
        self.step = step or (1 + odd if self.whole else (max - min) / 100)
        self.stops = None if stops is None else list(stops)
        self._check_number("default", default)

    def control(self) -> Control:
        """Return a new slider."""
        if self.whole and self.step == 1 and self.stops is None:
            return WholeSlider(self.title, self.help, int(self.min), int(self.max))
        count = math.floor((self.max - self.min) / self.step + 1e-9) + 1
        even = [round(self.min + i * self.step, 10) for i in range(count)]  # 0.3, not 0.30000000000000004
        return StopSlider(self.title, self.help, self.stops or even)

    def _check_number(self, name: str, value: Any) -> float:
        low, high = self.limits
        if self.whole:
            return check_integer(name, value, low, high, odd=self.odd)
        if isinstance(value, bool) or not isinstance(value, numbers.Real) or not low <= float(value) <= high:
            raise refuse(name, value, f"give a number from {low:g} to {high:g}")
        return float(value)


class Choice(Setting):
    """One of a few values, with a dropdown.

    Parameters
    ----------
    options : iterable or mapping
        The values, or each value with the words that show it. The first is the default.
    label : str, optional
        The words beside the dropdown; by default the setting's name.
    help : str, optional
        A line of explanation under it.
    buttons : bool, default False
        Whether to show a row of buttons in place of a dropdown.

    See Also
    --------
    Slider, Toggle, Explorer

    Examples
    --------
    >>> class Edges(traitlets.HasTraits):
    ...     axis = Choice({0: "down", 1: "across"}, label="Direction")
    >>> Edges().axis
    0
    """

    def __init__(
        self,
        options: Iterable[Any] | Mapping[Any, str],
        *,
        label: str = "",
        help: str = "",
        buttons: bool = False,
    ) -> None:
        names = dict(options) if isinstance(options, Mapping) else {value: str(value) for value in options}
        if not names or len(set(names.values())) < len(names):
            raise refuse("options", options, "give one or more, each with words of its own")
        super().__init__(next(iter(names)), help=help, check=self._check_option)
        self.label, self.names, self.buttons = label, names, buttons
        self.allow_none = None in names

    def control(self) -> Control:
        """Return a new dropdown, or row of buttons."""
        return Menu(self.title, self.help, self.names, self.buttons)

    def _check_option(self, name: str, value: Any) -> Any:
        if isinstance(value, tuple) and value in self.names:
            return value
        return check_choice(name, value, self.names)


class Toggle(Setting):
    """True or False, with a tick box.

    Parameters
    ----------
    default : bool, default False
        The first value.
    label : str, optional
        The words beside the box; by default the setting's name.
    help : str, optional
        A line of explanation under it.

    See Also
    --------
    Slider, Choice, Explorer

    Examples
    --------
    >>> class Phases(traitlets.HasTraits):
    ...     invert = Toggle(help="Take the dark phase.")
    >>> Phases().invert
    False
    """

    def __init__(self, default: bool = False, *, label: str = "", help: str = "") -> None:
        super().__init__(
            default, help=help, check=lambda name, value: check_choice(name, value, (False, True))
        )
        self.label = label

    def control(self) -> Control:
        """Return a new tick box."""
        return Control(ipywidgets.Checkbox(description=self.title, indent=False), self.help)


# ---- Settings that several explorers share


class Bandwidth(Setting):
    """A Parzen window in the sample's grey units, or None for the rule. See `around`."""

    label = "Parzen h"

    def __init__(self) -> None:
        explanation = "The smoothing, in grey units; the rule is P 6."
        super().__init__(None, help=explanation, check=check_positive, per_image=True)

    def control(self) -> Control:
        slider = StopSlider(self.label, self.help, [1.0])
        slider.place([], automatic=0)
        return slider

    @staticmethod
    def around(slider: Any, rule: float) -> None:
        """Spread a bandwidth's stops from an eighth of the rule's value to eight times it."""
        factors = 2.0 ** (np.r_[-12:0, 1:13] / 4)
        slider.place([float(f"{rule * factor:.3g}") for factor in factors], automatic=rule)


def place(explanation: str) -> Setting:
    """Return a setting for a pixel's (y, x) in the image on show, or None."""

    def check(name: str, value: Any) -> tuple[int, int]:
        if np.shape(value) != (2,) or not all(isinstance(part, numbers.Real) for part in value):
            raise refuse(name, value, "give a row and a column, such as (10, 20)")
        return int(value[0]), int(value[1])

    return Setting(help=explanation, check=check, per_image=True)


def moments(default: int = 5, most: int = 9) -> Slider:
    return Slider(default, 2, most, limits=(2, 9), help="How many the fit matches, from order 0 up.")


def equalize() -> Choice:
    names = {"gaussian": "to a Gaussian", "uniform": "to uniform", None: "no"}
    return Choice(names, label="Equalise", help="Takes the histogram out of the picture.")


def levels(default: int, most: int) -> Slider:
    return Slider(default, 8, most, limits=(2, 256), help="Bins on each grey axis.")


def order() -> Slider:
    return Slider(2, 1, 8, help="Neighbours lie within √order pixels (P 2).")
