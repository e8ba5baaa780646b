"""What microscopes say of their TIFF files, as tifffile parses it; and OME-TIFF, which they all read."""

import functools
import math
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import tifffile

from ..axes import SERIES_DIMS, named
from ..geometry import DATA_BAR
from ..units import METRES, MICROMETRE, conversion, standard_unit
from . import notes
from .common import Layers, Step, check_beside

Steps = dict[str, tuple[float, str]]

FINEST_PRINT = 10
"""Micrometres. A plain resolution as coarse as this (2540 dpi) is taken for a hint to printers."""
ZEISS_WIDTH = 1024
"""The width of the picture to which a Zeiss SEM's "Pixel Size" refers, whatever the width that is stored."""

_MICROSCOPES = {"ome", "imagej", "lsm", "fei", "sem", "stk", "fluoview", "micromanager", "scanimage", "nih"}
_RESOLUTION_UNITS = {2: "in", 3: "cm", 4: "mm", 5: MICROMETRE}


def is_measured(tiff: Any) -> bool:
    """Tell whether a microscope or its software wrote the file."""
    return any(getattr(tiff, f"is_{kind}") for kind in _MICROSCOPES)


def check_references(tiff: Any) -> None:
    """Refuse an OME file whose other parts are elsewhere, before tifffile opens them."""
    if (root := _ome(tiff)) is not None:
        for part in root.iterfind(".//{*}TiffData/{*}UUID"):
            if part.text != root.get("UUID"):
                check_beside(part.get("FileName", ""))


def pixel_steps(tiff: Any, part: Any) -> Steps:
    """Return the step and its unit along each dim of a series or a page, as far as the file says."""
    if (pixels := _ome_image(tiff, part).find("{*}Pixels")) is not None:
        fields = {"x": "PhysicalSizeX", "y": "PhysicalSizeY", "z": "PhysicalSizeZ", "time": "TimeIncrement"}
        return {
            dim: (
                float(pixels.attrib[key]),
                standard_unit(pixels.get(f"{key}Unit", "s" if dim == "time" else "um")),
            )
            for dim, key in fields.items()
            if key in pixels.attrib
        }
    if tiff.is_lsm:
        return _in_micrometres({dim: tiff.lsm_metadata[f"VoxelSize{dim.upper()}"] for dim in "xyz"})
    if tiff.is_fei and "PixelWidth" in (scan := tiff.fei_metadata.get("Scan", {})):
        return _in_micrometres({"x": scan["PixelWidth"], "y": scan.get("PixelHeight", scan["PixelWidth"])})
    if tiff.is_sem and (size := _zeiss_pixel(tiff)):
        return _in_micrometres({"x": size, "y": size})
    return _from_resolution(part.keyframe, tiff.imagej_metadata or {})


def channel_names(tiff: Any, part: Any) -> list[str]:
    """Return the channels' names, if all have one. ImageJ's labels are left out: they may name a patient."""
    if tiff.is_lsm:
        return list((tiff.lsm_metadata.get("ChannelColors") or {}).get("ColorNames", []))
    names = [channel.get("Name", "") for channel in _ome_image(tiff, part).iterfind("{*}Pixels/{*}Channel")]
    return names if all(names) else []


def description(tiff: Any, part: Any) -> str | None:
    return _ome_image(tiff, part).findtext("{*}Description")


def data_bar(tiff: Any, values: np.ndarray) -> list[Step]:
    """Return the step that cuts off the bar of text under an electron microscope's picture."""
    height = tiff.pages.first.imagelength
    rows = height
    if tiff.is_fei:
        scanned = tiff.fei_metadata.get("Image", {}).get("ResolutionY")
        rows = int(scanned or height - tiff.fei_metadata.get("PrivateFei", {}).get("DatabarHeight", 0))
    elif tiff.is_sem and values.shape[0] == height:
        rows = _above_zeiss_bar(values)
    if not 0 < rows < height:
        return []

    def cut(image: Any) -> Any:
        image = image.isel(y=slice(rows))
        image.encoding[DATA_BAR] = (rows, height)
        return image

    return [Step(f"data bar of {height - rows} rows left out", cut, False)]


def write_ome_tiff(layers: Layers, draft: Path) -> None:
    values = np.asarray(layers.values)
    stack = "T" if named(layers.dims[:-2], SERIES_DIMS) else "Z"
    metadata: dict[str, Any] = {"Description": notes.to_text(layers, with_grid=True)}
    options: dict[str, Any] = {"photometric": "rgb" if layers.is_colour else "minisblack"}
    if layers.is_colour:
        values, metadata["axes"] = np.moveaxis(values, 0, -1), f"{stack}YXS"
    else:
        values, metadata["axes"] = values.swapaxes(0, 1), f"{stack}CYX"
        if "band_names" in layers.notes:
            metadata["Channel"] = {"Name": layers.notes["band_names"]}
    for letter, axis in zip("XYZ" if stack == "Z" else "XY", layers.axes[::-1], strict=False):
        if axis.step and axis.unit in METRES:
            metadata[f"PhysicalSize{letter}"] = axis.step * METRES[axis.unit] / METRES[MICROMETRE]
    if {"PhysicalSizeX", "PhysicalSizeY"} <= set(metadata):  # for programs that know no OME
        per_centimetre = [1e4 / metadata[f"PhysicalSize{letter}"] for letter in "XY"]
        if max(per_centimetre) < 2**32:
            options |= {"resolution": per_centimetre, "resolutionunit": "centimeter"}
    if "nodata" in layers.notes:
        options["extratags"] = [("GDAL_NODATA", "s", 0, str(layers.notes["nodata"]), False)]
    tifffile.imwrite(draft, values, ome=True, metadata=metadata, **options)


def _ome(tiff: Any) -> ElementTree.Element | None:
    return _parsed(tiff.ome_metadata) if tiff.is_ome else None


@functools.lru_cache(maxsize=1)
def _parsed(text: str) -> ElementTree.Element:
    return ElementTree.fromstring(text)


def _ome_image(tiff: Any, part: Any) -> ElementTree.Element:
    """Return the OME element that describes a series or a page; an empty one if there is none."""
    root = _ome(tiff)
    images = [] if root is None else root.findall("{*}Image")
    index = next((i for i, series in enumerate(tiff.series) if series is part), 0)
    return images[index] if index < len(images) else ElementTree.Element("Image")


def _in_micrometres(metres: dict[str, float]) -> Steps:
    return {dim: (size / METRES[MICROMETRE], MICROMETRE) for dim, size in metres.items()}


def _zeiss_pixel(tiff: Any) -> float | None:
    """Return the size in metres."""
    scales = {"ap_image_pixel_size": 1, "ap_pixel_size": ZEISS_WIDTH / tiff.pages.first.imagewidth}
    for key, scale in scales.items():
        if len(field := tiff.sem_metadata.get(key, ())) == 3 and standard_unit(field[2]) in METRES:
            return float(field[1]) * METRES[standard_unit(field[2])] * scale
    return None


def _above_zeiss_bar(values: np.ndarray) -> int:
    """Return the row where the bar starts.

    Zeiss draws it over the scan's last rows, and no tag gives its height. It begins with a ruled line, and
    the row under that is of another one shade; a scanned row, with its noise, is never of one shade.
    """
    height, margin = len(values), max(values.shape[1] // 50, 2)  # the bar stops short of the sides
    start = height * 3 // 4
    rows = values[start:, margin:-margin].reshape(height - start, -1)
    even = (rows == rows[:, :1]).all(axis=1)
    edges = np.flatnonzero(even[:-1] & even[1:] & (rows[:-1, 0] != rows[1:, 0]))
    if not edges.size:
        return height
    top = int(edges[0])
    while top and even[top - 1]:  # the line is thicker in a large picture
        top -= 1
    return start + top


def _from_resolution(page: Any, imagej: dict[str, Any]) -> Steps:
    if not all(page.resolution):
        return {}
    sizes = {"x": 1 / page.resolution[0], "y": 1 / page.resolution[1]}
    unit = standard_unit(imagej.get("unit", ""))
    if unit and unit != "in":  # ImageJ reads a picture's dots an inch as a calibration too
        sizes |= {"z": imagej.get("spacing", 1.0)} if imagej.get("slices", 1) > 1 else {}
        found = {dim: (size, standard_unit(imagej.get(f"{dim}unit", unit))) for dim, size in sizes.items()}
        return found | {"time": (imagej.get("finterval", 0), imagej.get("tunit", "s"))}
    unit = unit or _RESOLUTION_UNITS.get(page.resolutionunit, "")
    factor = (conversion(unit, MICROMETRE) or math.inf) if unit else math.inf
    if sizes["x"] * factor >= FINEST_PRINT:
        return {}
    return {dim: (size * factor, MICROMETRE) for dim, size in sizes.items()}
