"""What every explorer has: settings, controls, a canvas, a status line, code, saving and a picture."""

import base64
import html
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

import ipywidgets
import traitlets
from matplotlib.figure import Figure

from ..compute.progress import listen
from ..plots.parts import as_region, blank
from ..plots.render import Picture, render
from ..plots.scene import Panel, Region, Scene
from . import code, controls, files
from .canvas import Canvas
from .source import Source
from .status import describe, progress_listener


class Explorer(ipywidgets.VBox):
    """Live controls over a figure. Each setting is a trait, which the mouse and Python can both change.

    A subclass tags its settings with `controls.setting`, and writes `_open`, `_scene`, `_result` and `_code`.

    Attributes
    ----------
    status, error
        The status line's text, and the same if something is wrong, else "".
    controls
        Each setting's widget, by name.
    """

    status = traitlets.Unicode(read_only=True)
    error = traitlets.Unicode(read_only=True)

    _name: ClassVar[str]
    _hint: ClassVar[str] = ""

    def __init__(self, **settings: Any) -> None:
        self._lock = threading.RLock()  # JupyterLab may send controls' events on a thread of their own
        self._holding, self._changed = False, set[str]()
        self._fresh = frozenset[str]()  # the settings whose change led to this drawing
        self._views: dict[str, list[float]] = {}
        self._sources: list[Source] = []
        self._study: Any = None
        self._failure: Exception | None = None
        self._base = Scene([], [])
        super().__init__()
        try:
            self._build()
            self.set(**settings)
        except BaseException:
            self.close()
            raise

    # ---- What users call

    def set(self, **settings: Any) -> None:
        """Change several settings, and draw once."""
        if unknown := settings.keys() - self.traits(setting=True).keys():
            known = ", ".join(self.trait_names(setting=True))
            raise TypeError(f"{type(self).__name__} has no setting {min(unknown)!r}: choose among {known}.")
        with self._batch():
            for name, value in settings.items():
                setattr(self, name, value)
            self._changed.update(settings)

    @property
    def result(self) -> Any:
        """What is on show, as xarray; None while an error keeps it from being computed."""
        with self._lock:
            return None if self._study is None or self._failure is not None else self._result()

    @property
    def code(self) -> str:
        """A script that leaves the same as `result` in a variable of that name."""
        with self._lock:
            self._require_result()
            return code.script([line for source in self._sources for line in source.code()] + self._code())

    def figure(self, figure: Figure | None = None) -> Figure:
        """Return what is on show as a matplotlib figure."""
        return render(self.canvas.scene, figure)

    def save_figure(self, path: str | Path | None = None, *, overwrite: bool = False) -> Path:
        """Save the figure in the format of the path's suffix, by default as a new PNG file, and say where."""
        path = Path(path or files.free_path(f"{self._name}.png"))
        path = files.writable(path if path.suffix else path.with_suffix(".png"), overwrite)
        self.figure().savefig(path, dpi=200)
        return path

    def save_result(self, path: str | Path | None = None, *, overwrite: bool = False) -> Path:
        """Save `result` for `texwidgets.load`, by default as a new file, and say where."""
        from ..storage import save

        self._require_result()
        path = files.writable(path or files.free_path(f"{self._name}.nc"), overwrite)
        save(self.result, path)
        return path

    def zoom(self, region: Region | None = None) -> None:
        """Show ``np.s_[rows, columns]`` of the image, or all of it. The analysis does not change."""
        for panel in self._base.panels:
            if panel.zoom:
                rows, columns = as_region(region or (slice(None),) * 2, panel.size[::-1])
                self._views[panel.zoom] = [e - 0.5 for s in (columns, rows) for e in (s.start, s.stop)]
        self._paint()

    def close(self) -> None:
        """Remove the explorer, and let go of its widgets, images and results."""
        if getattr(self, "comm", None) is None:
            return
        with self._lock:
            self._holding = True
            controls.close_parts(self)
            super().close()
            for source in self._sources:
                source.forget()
            for name, trait in self.traits(setting=True).items():
                if isinstance(trait, traitlets.Any):
                    setattr(self, name, None)
            self._study, self._failure, self._base = None, None, Scene([], [])

    # ---- What a subclass writes

    def _make_sources(self) -> list[Source]:
        return [Source(self)]

    def _make_controls(self) -> dict[str, ipywidgets.Widget]:
        """Return a cell of the control grid for each control, in order."""
        return {name: self._cell(name) for name in vars(type(self)) if name in self.traits(label=bool)}

    def _load(self, changed: Any) -> bool:
        """Read the sources, and say whether any is new."""
        fresh = [source.load(changed, getattr(self, "mask", None)) for source in self._sources]
        return any(fresh)

    def _open(self, changed: Any) -> Any:
        """Return the study of new images, and reset the settings that belonged to the old ones."""
        raise NotImplementedError

    def _scene(self) -> Scene:
        raise NotImplementedError

    def _result(self) -> Any:
        raise NotImplementedError

    def _code(self) -> list[str]:
        raise NotImplementedError

    def _react(self, event: dict[str, Any]) -> None:
        """Act on a click, a key or a dragged box."""

    # ---- What sources and controls call

    def follow(self, widget: ipywidgets.Widget, settings: Callable[[Any], dict[str, Any]]) -> None:
        """When the user changes a widget's value, change the settings that it stands for."""

        def changed(change: Any) -> None:
            with self._lock:
                if not self._holding:
                    self._attempt(lambda: self.set(**settings(change.new)))

        widget.observe(changed, "value")

    def fail(self, error: Exception) -> None:
        """Show an error in the status line: one raised in an observer would reach nobody."""
        self._say(describe(error), "error")

    # ---- The machinery

    def _build(self) -> None:
        self.add_class("tw-explorer")
        self.controls: dict[str, Any] = {}
        self.canvas = Canvas(self._receive, hint=self._hint)
        self._sources = self._make_sources()
        self._snippet = ipywidgets.HTML().add_class("tw-code").add_class("tw-hidden")
        actions = self._buttons(
            "Saves a new file beside the notebook.",
            {
                "Copy as code": self._copy,
                "Save figure": lambda: self._say(f"Saved the figure as {self.save_figure()}."),
                "Save result": lambda: self._say(
                    f"Saved the result as {self.save_result()}; tw.load opens it."
                ),
            },
        )
        self._cells = self._make_controls()
        grid = ipywidgets.Box([*self._cells.values(), actions]).add_class("tw-controls")
        self.children = [*(source.row for source in self._sources), grid, self._snippet, self.canvas]
        self.observe(self._note, self.trait_names(setting=True))

    def _cell(self, name: str) -> ipywidgets.Widget:
        trait = self.traits()[name]
        widget = self.controls[name] = controls.widget_for(trait)
        controls.show(widget, trait, getattr(self, name))
        self.follow(widget, lambda value: {name: controls.from_widget(trait, value)})
        return controls.cell(widget, trait.help)

    def _buttons(
        self, explanation: str, actions: Mapping[str, Callable[[], object]], *before: Any
    ) -> ipywidgets.Widget:
        for label, action in actions.items():
            self.controls[label] = ipywidgets.Button(description=label)
            self.controls[label].on_click(lambda _, action=action: self._attempt(action))
        row = ipywidgets.HBox([*before, *(self.controls[label] for label in actions)]).add_class("tw-bar")
        return controls.cell(row, explanation)

    def _reset(self, changed: Any, **settings: Any) -> None:
        """Give settings their values for a new image, unless they were set along with it."""
        for name in settings.keys() - changed:
            setattr(self, name, settings[name])

    def _attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except Exception as error:  # noqa: BLE001  (shown, not hidden)
            self.fail(error)

    def _note(self, change: Any) -> None:
        with self._batch():
            self._changed.add(change.name)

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
                    if self._changed:
                        self._fresh = frozenset(self._changed)
                        self._refresh(self._fresh)
                finally:
                    self._holding, self._changed = False, set()

    def _refresh(self, changed: Any) -> None:
        self._snippet.add_class("tw-hidden")
        try:
            with listen(progress_listener(lambda text, done: self._say(text, "busy", done))):
                self._base = self._compute(changed)
            self._failure = self._base.error
        except BaseException as error:
            self._failure = (
                error if isinstance(error, Exception) else ValueError("Interrupted: change a setting.")
            )
            self._base = replace(self._base, rows=[blank(*(p.title for p in row)) for row in self._base.rows])
            if not isinstance(error, Exception):
                raise
        finally:
            with self.canvas.hold_sync():
                self._paint()
                if self._failure is None:
                    self._say(self._base.summary)
                else:
                    self.fail(self._failure)
            for name, trait in self.traits(label=bool).items():
                controls.show(self.controls[name], trait, getattr(self, name))

    def _compute(self, changed: Any) -> Scene:
        for source in self._sources:
            source.settle(changed)
        if self.has_trait("mask") and changed & {"image", "example"}:
            self._reset(changed, mask=None)
        study, self._study = self._study, None
        if self._load(changed) or study is None:
            del study  # its caches are not needed while the next ones are made
            if changed & {"image", "classes", "example", "other", "other_example"}:
                self._views.clear()
            study = self._open(changed)
        self._study = study
        return self._scene()

    def _say(self, text: str, kind: str = "", done: float = 0) -> None:
        self.canvas.status = {"text": text, "kind": kind, "done": done}
        self.set_trait("status", text)
        self.set_trait("error", text if kind == "error" else "")

    def _paint(self) -> None:
        def zoomed(panel: Panel) -> Panel:
            if panel.zoom not in self._views:
                return panel
            left, right, top, bottom = self._views[panel.zoom]
            return replace(
                panel, x=replace(panel.x, limits=(left, right)), y=replace(panel.y, limits=(bottom, top))
            )

        with self._lock:
            self.canvas.show(replace(self._base, rows=[list(map(zoomed, row)) for row in self._base.rows]))

    def _receive(self, event: dict[str, Any]) -> None:
        if event["type"] == "zoom":
            self._views[event["zoom"]] = event["edges"]
            self._paint()
            return
        if event["type"] == "box":
            left, right, top, bottom = event["edges"]
            event["region"] = slice(top, max(bottom, top + 1)), slice(left, max(right, left + 1))
        self._attempt(lambda: self._react(event))

    def _require_image(self) -> None:
        if self._study is None:
            raise ValueError(f"There is no image. {self._failure or 'It is closed.'}")

    def _require_result(self) -> None:
        if self.result is None:
            raise ValueError(f"There is no result. {self._failure or self._base.summary or 'It is closed.'}")

    def _copy(self) -> None:
        text = self.code
        self._snippet.value = f"<pre>{html.escape(text)}</pre>"
        self._snippet.remove_class("tw-hidden")
        self.canvas.send({"type": "copy", "text": text})
        self._say("Paste the code above into a cell. If the browser would not copy it, click on it and copy.")

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        """Add a picture, which is what an exported notebook shows."""
        bundle = super()._repr_mimebundle_(**options)
        if self.canvas.scene.rows:
            picture = Picture()
            render(self.canvas.scene, picture)
            bundle["image/png"] = base64.b64encode(picture._repr_png_()).decode()
        return bundle

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.status}>"
