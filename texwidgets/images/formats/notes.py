"""What `write_image` knows and a format has no field for, kept as JSON in the format's own comment."""

import json
from typing import Any

import numpy as np

from ..axes import SERIES_DIMS, named
from ..geometry import ORIENTATION
from . import steps
from .common import Layers, Stored

KEY = "texwidgets"


def to_text(layers: Layers, *, with_grid: bool = False) -> str:
    """Return the notes, and `with_grid` the coordinates, for a format that cannot place an image."""
    notes = {"shape": layers.values.shape[-2:], **layers.notes}
    source = layers.source
    if stack := named(layers.dims[:-2], SERIES_DIMS):
        notes["stack"] = str(stack[0])
    if with_grid:
        notes["grid"] = {}
        for name, dim, axis in zip("xyz", layers.dims[::-1], layers.axes[::-1], strict=False):
            if axis.step:
                notes["grid"][name] = [float(source[dim][0]), axis.step * axis.direction, axis.unit]
        if ORIENTATION in source.coords and "z" in source.coords and source["z"].ndim == 0:  # a scan's slice
            notes["grid"]["z"] = [float(source["z"]), 0, source["z"].attrs.get("units", "")]
        if ORIENTATION in source.coords:
            notes[ORIENTATION] = str(source[ORIENTATION].values)
    return json.dumps({KEY: notes})


def from_text(text: object, shape: tuple[int, ...]) -> dict[str, Any]:
    """Return the notes in a comment: none if it is another program's, or if the image has been cut since."""
    if not isinstance(text, str) or not text.startswith(f'{{"{KEY}":'):
        return {}
    notes = json.loads(text)[KEY]
    return notes if tuple(notes["shape"]) == tuple(shape) else {}


def class_attrs(notes: dict[str, Any]) -> dict[str, Any]:
    """Return the attributes that name a label image's classes, in CF's way and exactly."""
    if "class_names" not in notes:
        return {}
    meanings = " ".join("_".join(name.split()) for name in notes["class_names"])
    values = np.array(notes["flag_values"])
    return {"flag_values": values, "flag_meanings": meanings, "class_names": notes["class_names"]}


def restore(stored: Stored, text: object) -> Stored:
    """Give an image what the notes in a comment say of it."""
    if text is None:
        return stored
    image = stored.image
    notes = from_text(text, (image.sizes["y"], image.sizes["x"]))
    if not notes:
        return stored
    coords: dict[str, Any] = {ORIENTATION: notes[ORIENTATION]} if ORIENTATION in notes else {}
    if "grid" in notes:
        image = image.drop_vars(["x", "y", "z"], errors="ignore")
    for dim, (start, step, unit) in notes.get("grid", {}).items():
        attrs = {"units": unit} if unit else {}
        if dim in image.dims:
            coords[dim] = (dim, start + step * np.arange(image.sizes[dim]), attrs)
        elif step == 0:
            coords[dim] = ((), start, attrs)
    if "stack" in notes and (stack := named(image.dims, {"z", "time"})):
        image = image.drop_vars(stack, errors="ignore").rename({stack[0]: notes["stack"]})
        coords.pop("z", None)
    if len(notes.get("band_names", ())) == image.sizes.get("band"):
        coords["band"] = notes["band_names"]
    image = image.assign_coords(coords).assign_attrs(class_attrs(notes))
    if "nodata" not in notes or "nodata" in image.attrs:
        return Stored(image, stored.steps)
    missing = steps.blank(image.values == notes["nodata"], "nodata")
    return Stored(image.assign_attrs(nodata=notes["nodata"]), [*stored.steps, *missing])
