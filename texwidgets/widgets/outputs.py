"""What can be taken out of an explorer: its result, its code and its figure."""

import base64
import json
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from ..plots.render import Picture, render
from ..studies.stages import record
from . import code, files
from .canvas import Canvas
from .settings import Given
from .source import Source


class Outputs:
    """The part of `Explorer` that hands over what is on show."""

    canvas: Canvas
    sources: list[Source]
    status: Any
    warnings: Any
    traits: Callable[..., dict[str, Any]]
    tell: Callable[..., None]
    explain: Callable[..., str]
    _lock: Any
    _prepared: bool
    _failure: Exception | None

    def compute(self) -> Any:
        """Return the numbers behind the drawing. A subclass that writes this gets `result` and its button.

        Returns
        -------
        DataArray, Dataset or None
        """
        return None

    def write_code(self) -> list[str]:
        """Return lines that compute `result`. A subclass that writes this gets `code` and its button.

        Returns
        -------
        list of str
            They may use ``np``, ``xr``, ``tw`` and the variables that they define, and end by setting
            ``result``.
        """
        raise NotImplementedError(f"{type(self).__name__} has no code: give it a method write_code().")

    @property
    def result(self) -> Any:
        """What is on show, as xarray; None while an error keeps it from being computed."""
        with self._lock:
            if not self._prepared or self._failure is not None:
                return None
            outcome = record(self.compute)
            unseen = [w for w in outcome.warned if self.explain(str(w.message)) not in self.warnings]
            return replace(outcome, warned=unseen).replay()

    @property
    def code(self) -> str:
        """A script that computes `result`, in a variable of that name.

        A name that the notebook already uses gets a number (``result_2``). An array of yours goes by its name
        in the notebook; one that has none is written to the folder ``uploads``, where the script reads it.
        """
        with self._lock:
            self._require_result()
            return code.script(
                [line for source in self.sources for line in source.code()] + self.write_code()
            )

    def figure(self, figure: Figure | None = None) -> Figure:
        """Draw what is on show with matplotlib, under its verdict and any warnings.

        Parameters
        ----------
        figure : matplotlib.figure.Figure, optional
            One to draw on, such as pyplot's.

        Returns
        -------
        matplotlib.figure.Figure
        """
        with self._lock:
            if self._failure is not None or not self.canvas.scene.rows:
                raise ValueError(f"There is no figure. {self._reason()}")
            return self._render(figure)

    def save_figure(self, path: str | Path | None = None, *, overwrite: bool = False) -> Path:
        """Save `figure` in the format of the path's suffix.

        Parameters
        ----------
        path : str or Path, optional
            By default a new PNG file in the working folder, named after the explorer.
        overwrite : bool, default False
            Whether an existing file may be replaced.

        Returns
        -------
        Path
            Where it was saved.
        """
        path = Path(path or files.free_path(f"{self.file_stem}.png"))
        path = files.writable(path if path.suffix else path.with_suffix(".png"), overwrite)
        self.figure().savefig(path, dpi=200)
        return path

    def save_result(self, path: str | Path | None = None, *, overwrite: bool = False) -> Path:
        """Save `result` for `texwidgets.load`, with the settings as JSON in ``explorer_settings``.

        Parameters
        ----------
        path : str or Path, optional
            By default a new netCDF file in the working folder, named after the explorer.
        overwrite : bool, default False
            Whether an existing file may be replaced.

        Returns
        -------
        Path
            Where it was saved.
        """
        from ..storage import save

        with self._lock:
            result = self._require_result()
            path = files.writable(path or files.free_path(f"{self.file_stem}.nc"), overwrite)
            result = result if isinstance(result, xr.DataArray | xr.Dataset) else xr.DataArray(result)
            settings = json.dumps(self.saved_settings(), default=_jsonable, ensure_ascii=False, skipkeys=True)
            save(result.assign_attrs(explorer_settings=settings), path)
        return path

    @property
    def file_stem(self) -> str:
        """What saved files are called: "map" for a MapExplorer."""
        return re.sub(r"(?<=.)Explorer$", "", type(self).__name__).lower()

    def saved_settings(self) -> dict[str, Any]:
        """Return what `save_result` records. Images and paths are left out, as a path may name a patient.

        Returns
        -------
        dict
        """
        kept = [name for name, trait in self.traits(setting=True).items() if not isinstance(trait, Given)]
        settings = {name: getattr(self, name) for name in kept if name != "show"}
        return settings | {source.names.z: source.slice for source in self.sources}

    def _actions(self) -> dict[str, Callable[[], object]]:
        """Return the buttons that suit what the subclass has written."""
        actions: dict[str, Callable[[], object]] = {}
        if type(self).write_code is not Outputs.write_code:
            actions["Copy as code"] = lambda: self.canvas.send({"type": "copy", "text": self.code})
        actions["Save figure"] = lambda: self.tell(f"Saved the figure as {self.save_figure()}.")
        if type(self).compute is not Outputs.compute:
            actions["Save result"] = lambda: self.tell(f"Saved the result as {self.save_result()}.")
        return actions

    def _require_result(self) -> Any:
        if (result := self.result) is None:
            raise ValueError(f"There is no result. {self._reason()}")
        return result

    def _reason(self) -> str:
        return self.status if self.canvas.scene.rows else "The explorer is closed."

    def _render(self, figure: Figure | None) -> Figure:
        summary = " ".join([self.status, *(f"Warning: {warning}" for warning in self.warnings)])
        return render(replace(self.canvas.scene, summary=summary), figure)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        """Add a picture, which is what an exported notebook shows."""
        bundle = super()._repr_mimebundle_(**options)  # type: ignore[misc]
        if self.canvas.scene.rows:
            picture = Picture()
            self._render(picture)
            bundle["image/png"] = base64.b64encode(picture._repr_png_()).decode()
        return bundle


def _jsonable(value: Any) -> Any:
    if isinstance(value, slice):
        return [value.start, value.stop]
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return getattr(value, "__dict__", None) or repr(value)
