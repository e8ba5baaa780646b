"""What every explorer has: settings and their controls, a canvas, a status line, code and saving."""

import copy
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar

import ipywidgets
import traitlets
from matplotlib.figure import Figure

from ..checks import check_choice
from ..compute.progress import listen
from ..plots.marks import Region
from ..plots.parts import as_region
from ..plots.scene import Panel, Scene
from ..studies.stages import record
from . import controls, drawing, status, wording
from .canvas import Canvas
from .events import Event
from .layout import Arrangement
from .outputs import Outputs
from .settings import Setting
from .source import Source

ATTRIBUTES = {"bound", "canvas", "changed", "controls", "source", "sources", "study"}
"""Names that each explorer sets on itself, and so no setting may have."""


class Explorer(Outputs, ipywidgets.VBox):
    """Live controls beside a drawing. Subclass it, give it settings, and write `draw`.

    Each setting (`Slider`, `Choice`, `Toggle`, `Setting`) is an attribute that the mouse and Python can both
    change. In a subclass of any explorer, a plain value under a setting's name is its new default.

    Parameters
    ----------
    show : sequence of str, optional
        The controls to show, by their settings' names; "image" is the bar that chooses the image, and
        "buttons" are those that copy and save. By default all.
    **settings
        The first value of any setting.

    Attributes
    ----------
    status : str
        The status line: the verdict, or why there is none.
    error : str
        What is wrong, or "".
    warnings : tuple of str
        What the library warned of while it computed what is on show.
    notice : str
        What the last button or key had to say, such as where a file was saved.
    controls : dict
        Each control's widget, by its setting's name or its button's label.
    hint : str
        A line under the pictures on how to use them. A subclass sets it.

    See Also
    --------
    ImageExplorer : An explorer that also opens an image.

    Examples
    --------
    >>> import numpy as np
    >>> import texwidgets as tw
    >>> class Wave(Explorer):
    ...     cycles = tw.widgets.Slider(2, 1, 10)
    ...     def draw(self):
    ...         t = np.linspace(0, 1, 200)
    ...         panel = tw.plots.curve_panel("A wave", t, {"sine": np.sin(2 * np.pi * self.cycles * t)})
    ...         return tw.plots.Scene([[panel]], summary=f"{self.cycles} cycles")
    >>> wave = Wave(cycles=3)
    >>> wave.status
    '3 cycles'
    >>> wave.close()
    """

    status = traitlets.Unicode(read_only=True)
    error = traitlets.Unicode(read_only=True)
    notice = traitlets.Unicode(read_only=True)
    warnings: Any = traitlets.Tuple(read_only=True)
    show = Setting(help="The names of the controls to show; None shows all.")

    hint: ClassVar[str] = "Point at a picture, or Tab to it and use the arrow keys, to read its values."

    def __init_subclass__(cls, **options: Any) -> None:
        """Turn a plain value under an inherited setting's name into that setting, with a new default."""
        super().__init_subclass__(**options)
        for name, value in list(vars(cls).items()):
            inherited = getattr(super(cls, cls), name, None)
            taken = name in ATTRIBUTES or not isinstance(inherited, Setting | None)
            if isinstance(value, Setting) and taken:
                raise TypeError(f"Explorers use the name {name!r} themselves: give the setting another.")
            if isinstance(inherited, Setting) and not isinstance(value, traitlets.TraitType):
                setting = copy.copy(inherited)
                setting.default_value = value if value is None else inherited.validate(None, value)
                setattr(cls, name, setting)

    def __init__(self, **settings: Any) -> None:
        self._lock = threading.RLock()  # JupyterLab may send controls' events on a thread of their own
        self._holding, self._prepared = False, False
        self._pending: set[str] = set()
        self._failure: Exception | None = None
        self.changed: frozenset[str] = frozenset()
        self.sources: list[Source] = []
        self._made: list[ipywidgets.Widget] = []
        super().__init__()
        try:
            self._build()
            self.set(**{"show": self.show, **settings})
        except BaseException:
            self.close()
            raise

    # ---- What users call

    def set(self, **settings: Any) -> None:
        """Change several settings, and draw once. If one value is refused, none changes.

        Parameters
        ----------
        **settings
            New values, by name.
        """
        known = self.traits(setting=True)
        if unknown := settings.keys() - known.keys():
            names = ", ".join(known)
            raise TypeError(f"{type(self).__name__} has no setting {min(unknown)!r}: choose among {names}.")
        for name, value in settings.items():
            known[name]._validate(self, value)
        with self._batch():
            for name, value in settings.items():
                setattr(self, name, value)
            self._pending.update(settings)

    def zoom(self, region: Region | None = None) -> None:
        """Show a part of the image, or all of it. The analysis does not change.

        Parameters
        ----------
        region : tuple of slice, optional
            The rows and columns, such as ``np.s_[100:200, 50:150]``.
        """
        with self._lock:
            self.canvas.zoom(lambda panel: as_region(region or (slice(None),) * 2, panel.size[::-1]))

    def close(self) -> None:
        """Remove the explorer, and let go of its widgets, images and results."""
        if getattr(self, "comm", None) is None:
            return
        with self._lock:
            self._holding, self._prepared, self._failure = True, False, None
            for cell in self._made:  # a subclass may have left some off the screen
                controls.close_parts(cell)
                cell.close()
            controls.close_parts(self)
            super().close()
            for source in self.sources:
                source.forget()
            for name, setting in self.traits(setting=True).items():
                if setting.allow_none:
                    setattr(self, name, None)
            self.release()

    # ---- What a subclass writes; see also `compute` and `write_code`

    def draw(self) -> Scene | Panel | Sequence[Panel] | Figure:
        """Return what to show for the present settings. An error raised here appears in the status line.

        Returns
        -------
        Scene, Panel, list of Panel, or matplotlib.figure.Figure
            A list is one row. A matplotlib figure is slower, and has no read-outs or clicks.
        """
        raise NotImplementedError(f"{type(self).__name__} needs a method draw() that returns its panels.")

    def prepare(self) -> None:
        """Do slow work that depends on no setting. It precedes `draw`, once for each image or slice."""

    def release(self) -> None:
        """Let go of what `prepare` made. It is called before the next `prepare`, and on closing."""
        self.study: Any = None

    def react(self, event: Event) -> None:
        """Change settings after a click, a key, a drag or a stroke on a panel that has a ``tool``.

        Parameters
        ----------
        event : Event
            What happened, and where.
        """

    def explain(self, message: str) -> str:
        """Put one of the library's errors or warnings in the words of the screen.

        Parameters
        ----------
        message : str
            The library's words.

        Returns
        -------
        str
        """
        subjects = {"sample": "the sample", "region": "the sample", "mask": "the mask"}
        subjects |= {source.names.image: source.subject for source in self.sources}
        return wording.reword(message, subjects, {name: self.traits()[name] for name in self.bound})

    def make_sources(self) -> list[Source]:
        """Say where the explorer's images come from.

        Returns
        -------
        list of Source
            One for each bar above the pictures.
        """
        return []

    def make_controls(self) -> dict[str, ipywidgets.Widget]:
        """Lay out the controls beside the pictures.

        Returns
        -------
        dict of str to ipywidgets.Widget
            By name, from the top. By default, each setting's control in the order of the class.
        """
        names = [name for kind in reversed(type(self).__mro__) for name in vars(kind)]
        return {name: self.bound[name].cell for name in names if name in self.bound}

    # ---- What a subclass calls

    def buttons(self, actions: Mapping[str, Callable[[], object]], *before: Any) -> ipywidgets.Widget:
        """Make a row of buttons for `make_controls`.

        Parameters
        ----------
        actions : mapping of str to callable
            Each button's label, and what it calls.
        *before : ipywidgets.Widget
            Widgets to put before the buttons.

        Returns
        -------
        ipywidgets.Widget
        """
        for label, action in actions.items():
            self.controls[label] = controls.button(label, lambda action=action: self.attempt(action))  # type: ignore[misc]
        self._made.append(controls.cell(controls.row(*before, *(self.controls[label] for label in actions))))
        return self._made[-1]

    def follow(self, widget: Any, settings: Callable[[Any], dict[str, Any]]) -> None:
        """Change settings when the user changes a widget of your own.

        Parameters
        ----------
        widget : ipywidgets.Widget
            One that has a ``value``.
        settings : callable
            Takes the new value, and returns a dict of the settings to set.
        """

        def changed(change: Any) -> None:
            with self._lock:
                if not self._holding:
                    self.attempt(lambda: self.set(**settings(change.new)))

        widget.observe(changed, "value")

    def hide(self, name: str, hidden: bool = True) -> None:
        """Hide a control while it does not apply, or bring it back. Call this in `draw`.

        Parameters
        ----------
        name : str
            Its name in `make_controls`.
        hidden : bool, default True
            Whether to hide it.
        """
        idle = self._arrangement.idle
        (idle.add if hidden else idle.discard)(name)

    def attempt(self, action: Callable[[], object]) -> None:
        """Run an action with a progress bar, and show its error, which from a callback would reach nobody.

        Parameters
        ----------
        action : callable
            It takes no arguments.
        """
        with self._lock:
            warned: list[str] = []
            try:
                with listen(status.progress_listener(self._show_progress)), status.collect_warnings(warned):
                    action()
                if unsaid := [text for text in map(self.explain, warned) if text not in self.warnings]:
                    self.tell(" Warning: ".join([self.notice, *unsaid]).strip())
            except Exception as error:  # noqa: BLE001  (shown, not hidden)
                self.refuse(error)
            finally:
                self._show_status()

    def tell(self, text: str, kind: str = "") -> None:
        """Show a notice until the next drawing. The verdict stays in the status line.

        Parameters
        ----------
        text : str
            The words; "" takes a notice away.
        kind : {"", "error"}, default ""
            Whether something was refused.
        """
        count = self.canvas.notice.get("count", 0) + 1  # so that a notice which was dismissed can come again
        self.canvas.notice = {"text": text, "kind": kind, "count": count} if text else {}
        self.set_trait("notice", text)
        self.set_trait("error", text if kind == "error" else self.status if self._failure else "")

    def refuse(self, error: Exception) -> None:
        """Show why something was not done. What is on show stays.

        Parameters
        ----------
        error : Exception
            The reason.
        """
        self.tell(self.explain(status.describe(error)), "error")

    # ---- The machinery

    def _build(self) -> None:
        self.add_class("tw-explorer")
        self.canvas = Canvas(
            lambda event: self.attempt(lambda: self.react(event)), self._lock, hint=self.hint
        )
        self.controls: dict[str, Any] = {}
        self.bound: dict[str, controls.Control] = {}
        for name, setting in self.traits(setting=True).items():
            if (control := setting.control()) is not None:
                self.bound[name], self.controls[name] = control, control.widget
                self._made.append(control.cell)
                self.follow(control.widget, lambda _, name=name: {name: self.bound[name].read()})  # type: ignore[misc]
        self.sources = self.make_sources()
        beside = self.make_controls()
        self._arrangement = Arrangement(self.sources, beside, self.buttons(self._actions()), self.canvas)
        self.children = self._arrangement.parts
        self.observe(self._note, self.trait_names(setting=True))

    @traitlets.validate("show")
    def _check_show(self, proposal: Any) -> tuple[str, ...] | None:
        names = [proposal.value] if isinstance(proposal.value, str) else proposal.value
        return (
            None
            if names is None
            else tuple(check_choice("show", name, self._arrangement.cells) for name in names)
        )

    def _note(self, change: Any) -> None:
        with self._batch():
            self._pending.add(change.name)

    @contextmanager
    def _batch(self) -> Iterator[None]:
        """Gather changes, and draw when the outermost batch ends."""
        with self._lock:
            if self._holding:
                yield
                return
            self._holding = True
            try:
                yield
            finally:
                try:
                    if self._pending:
                        self.changed = frozenset(self._pending)
                        self._refresh()
                finally:
                    self._holding, self._pending = False, set()

    def _refresh(self) -> None:
        warned: list[str] = []
        scene = drawing.nothing()
        try:
            with listen(status.progress_listener(self._show_progress)), status.collect_warnings(warned):
                scene = self._compute_scene()
            self._failure = scene.error
        except Exception as error:  # noqa: BLE001  (shown, not hidden)
            self._failure = error
        except BaseException:
            self._failure = ValueError("Interrupted. Move any control to compute again.")
            raise
        finally:
            self._present(scene, warned)

    def _compute_scene(self) -> Scene:
        failures = []
        for source in self.sources:  # each follows its own controls, even while another cannot be read
            key = source.key
            try:
                source.settle(self.changed)
                self._prepared &= not source.load()
            except Exception as error:  # noqa: BLE001  (raised below)
                self._prepared = False
                failures.append(error)
            if source.key != key:
                self.canvas.forget_zoom()
        if failures:
            raise failures[0]
        if not self._prepared:
            self.release()
            self._preparation = record(self.prepare)
            self._prepared = True
        self._preparation.replay()
        return drawing.as_scene(self.draw())

    def _present(self, scene: Scene, warned: list[str]) -> None:
        """Show a scene and its verdict in one message, and then make every control agree with its setting."""
        with self.canvas.hold_sync():
            try:
                self.canvas.show(scene)
            except Exception as error:  # noqa: BLE001  (a subclass's mark that cannot be drawn)
                self._failure = error
                self.canvas.show(drawing.nothing())
            verdict = scene.summary if self._failure is None else self.explain(status.describe(self._failure))
            self.set_trait("warnings", tuple(map(self.explain, warned)))
            self.set_trait("status", verdict)
            self.tell("")
            self._show_status()
        for name, control in self.bound.items():
            control.show(getattr(self, name))
        for source in self.sources:
            source.refresh()
        self._arrangement.show(self.show)

    def _show_status(self) -> None:
        kind = "error" if self._failure else "warning" if self.warnings else ""
        self.canvas.status = {"text": self.status, "kind": kind, "warnings": list(self.warnings)}

    def _show_progress(self, text: str, done: float) -> None:
        self.canvas.status = {"text": text, "kind": "busy", "done": done}

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.status}>"
