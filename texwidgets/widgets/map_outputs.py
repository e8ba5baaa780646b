"""Take the Map explorer's model out: keep it, save it, write its labels, or apply it to a folder."""

import copy
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import ipywidgets

from ..images.geometry import ORIENTATION
from ..studies.stages import record
from . import files
from .map_samples import SampleExplorer

if TYPE_CHECKING:
    import pandas as pd

    from ..recognition.detector import TextureDetector
    from ..recognition.segmenter import TextureSegmenter

TABLE = "shares.csv"
NO_MODEL = "Mark a sample, and choose the calibrated method."


class ModelOutputs(SampleExplorer):
    """The part of `MapExplorer` that hands over its fitted model."""

    alpha: Any
    segmenting: Any
    _fitted: Callable[[], Any]

    @property
    def model(self) -> "TextureSegmenter | TextureDetector | None":
        """The fitted model: a segmenter, or for one sample a detector. Later strokes leave it as it is.

        It is None with Paget's method, and while there is no `result`.
        """
        with self._lock:
            return copy.copy(self._fitted()) if self._prepared and self._failure is None else None

    def save_model(self, path: str | Path | None = None, *, overwrite: bool = False) -> Path:
        """Save `model`, for `texwidgets.load`. The file holds no image and no stroke.

        Parameters
        ----------
        path : str or Path, optional
            By default a new netCDF file in the working folder.
        overwrite : bool, default False
            Whether an existing file may be replaced.

        Returns
        -------
        Path
            Where it was saved.
        """
        from ..storage import save

        with self._lock:
            model = self._require_model()
            default = "segmenter.nc" if self.segmenting else "detector.nc"
            path = files.writable(path or files.free_path(default), overwrite)
        save(model, path)
        return path

    def save_labels(self, path: str | Path | None = None, *, overwrite: bool = False) -> Path:
        """Apply `model` to all of the image or volume, and write a label image that lies on it.

        A segmentation holds the samples' numbers, and 0 where a pixel is invalid or none of these. The map of
        one sample holds 1 where it matches, and 0 where it does not.

        Parameters
        ----------
        path : str or Path, optional
            Any that `texwidgets.write_image` takes. By default a new TIFF in the working folder, which is a
            GeoTIFF if the image lies on a map; or NIfTI for a medical scan.
        overwrite : bool, default False
            Whether an existing file may be replaced.

        Returns
        -------
        Path
            Where it was saved.
        """
        from ..images.writing import write_image
        from ..recognition.segmenter.results import renumbered

        with self._lock:
            model, pixels = self._require_model(), self._painting.pixels
            is_scan = pixels.geometry is not None and ORIENTATION in pixels.geometry.all_coords
            default = "labels.nii.gz" if is_scan else "labels.tif"
            path = files.writable(path or files.free_path(default), overwrite)
            if self.segmenting:
                labels = renumbered(model.segment(pixels, alpha=self.alpha))
            else:
                labels = model.map(pixels, alpha=self.alpha)["match"]
        write_image(labels, path)
        return path

    def apply_to_folder(self, folder: str | Path, output: str | Path | None = None) -> "pd.DataFrame":
        """Segment a folder's images at this `alpha`. A file that fails is reported, and the rest go on.

        Parameters
        ----------
        folder : str or Path
            Its images are taken at any depth.
        output : str or Path, optional
            The folder for the label images and the table, ``shares.csv``. By default a new one in the working
            folder, named after `folder`. No file is replaced.

        Returns
        -------
        pandas.DataFrame
            A row for each file, as from `texwidgets.TextureSegmenter.segment_files`.
        """
        with self._lock:
            model, alpha = self._require_model(), self.alpha
            if not self.segmenting:
                raise ValueError("A folder is segmented by two samples or more: press Add, and mark another.")
        output = Path(output).expanduser() if output else self._new_output(folder)
        table_path = files.writable(output / TABLE, overwrite=False)
        table = model.segment_files(folder, output, alpha=alpha)
        output.mkdir(parents=True, exist_ok=True)
        table.to_csv(table_path)
        return table

    # ---- The screen

    def _model_controls(self) -> dict[str, ipywidgets.Widget]:
        """Return the buttons that save the model and its labels, and the box that takes a folder."""
        saves = {
            "Save model": lambda: self.tell(f"Saved the model as {self.save_model()}: open it with tw.load."),
            "Save labels": lambda: self.tell(
                f"Saved the labels of all of the image as {self.save_labels()}."
            ),
        }
        layout = {"flex": "1 1 0", "min_width": "0", "width": "60%"}
        box = self.controls["folder"] = ipywidgets.Text(placeholder="a folder of images", layout=layout)
        box.on_msg(lambda *_: self.attempt(self._apply))  # a text box's only message is that of Enter
        apply = self.buttons({"Apply": self._apply}, box)
        self.controls["Apply"].layout.flex = "0 0 48px"
        self.controls["Apply"].tooltip = "Segment every image in the folder, and make a table of shares"
        return {"model": self.buttons(saves), "folder": apply}

    def _show_model_controls(self, has_model: bool) -> None:
        """Hide what there is no model for."""
        self.hide("model", not has_model)
        self.hide("folder", not self.segmenting)

    def _apply(self) -> None:
        folder = self.controls["folder"].value.strip().strip("\"'")
        if not folder:
            raise ValueError("Type the path of a folder in the box beside Apply.")
        output = self._new_output(folder)
        errors = record(self.apply_to_folder, folder, output).value["error"]  # its warning is told below
        failed, done = errors[errors != ""], (errors == "").sum()
        words = f"Segmented {done} of {len(errors)} files. Their labels and {TABLE} are in {output}."
        if len(failed):
            words += f" The table says why the others failed. {failed.index[0]}: {failed.iloc[0]}"
        self.tell(words)

    def _new_output(self, folder: str | Path) -> Path:
        name = Path(folder).expanduser().resolve().name.replace(".", "-")
        return files.free_path(f"{name}-labels")

    def _require_model(self) -> Any:
        if (model := self.model) is None:
            raise ValueError(f"There is no model. {self.status if self._failure else NO_MODEL}")
        return model
