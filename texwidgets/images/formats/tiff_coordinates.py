"""Where a TIFF file's pixels lie: GeoTIFF's map coordinates, or a microscope's pixel size."""

import math
import re
from typing import Any

import numpy as np
import xarray as xr

from .common import with_spacing

FINEST_PRINT = 100
"""Pixels a millimetre. A plain resolution up to this is taken for a printing hint, such as 72 dpi."""

_MILLIMETRES = {2: 25.4, 3: 10.0, 4: 1.0, 5: 0.001}  # in each of TIFF's resolution units
_MAP_UNITS = {9001: "m", 9002: "ft", 9003: "US survey ft"}
_MICROMETRE = ("micron", "microns", "um", "\\u00B5m", "\N{GREEK SMALL LETTER MU}m")
_USER_DEFINED, _GEOGRAPHIC, _PIXEL_IS_POINT = 32767, 2, 2


def locate(image: xr.DataArray, tiff: Any, page: Any) -> xr.DataArray:
    """Add the coordinates that the file gives, if any."""
    if "ModelPixelScaleTag" in page.tags or "ModelTransformationTag" in page.tags:
        return _on_map(image, page)
    spacing, units = _pixel_size(tiff, page)
    return with_spacing(image, spacing, "µm" if units in _MICROMETRE else units)


def _pixel_size(tiff: Any, page: Any) -> tuple[dict[str, float], str]:
    if tiff.is_ome:
        fields = dict(reversed(re.findall(r'PhysicalSize(\w+)="([^"]*)"', tiff.ome_metadata)))
        units = fields.get("XUnit", "µm")
        known = [axis for axis in "XYZ" if axis in fields and fields.get(f"{axis}Unit", "µm") == units]
        return {axis.lower(): float(fields[axis]) for axis in known}, units
    if not all(page.resolution):
        return {}, ""
    spacing = {"x": 1 / page.resolution[0], "y": 1 / page.resolution[1]}
    imagej = tiff.imagej_metadata or {}
    if imagej.get("unit", "pixel") not in ("pixel", "pixels"):
        depth = {"z": imagej.get("spacing", 1.0)} if imagej.get("slices", 1) > 1 else {}
        return spacing | depth, str(imagej["unit"])
    unit = _MILLIMETRES.get(page.resolutionunit, math.inf)
    if spacing["x"] * unit * FINEST_PRINT < 1:
        return {dim: step * unit * 1000 for dim, step in spacing.items()}, "µm"
    return {}, ""


def _on_map(image: xr.DataArray, page: Any) -> xr.DataArray:
    """Give each pixel's centre in the file's reference system."""
    keys = page.geotiff_tags or {}
    geographic = keys.get("GTModelTypeGeoKey") == _GEOGRAPHIC
    code = int(keys.get("GeographicTypeGeoKey" if geographic else "ProjectedCSTypeGeoKey", _USER_DEFINED))
    if code != _USER_DEFINED:
        image.attrs["crs"] = f"EPSG:{code}"
    units = "degrees" if geographic else _MAP_UNITS.get(keys.get("ProjLinearUnitsGeoKey", 9001), "")
    if "ModelPixelScaleTag" in page.tags:
        width, height = page.tags.valueof("ModelPixelScaleTag")[:2]
        column, row, _, x, y = page.tags.valueof("ModelTiepointTag", (0,) * 6)[:5]
        affine = np.array([[width, 0, x - column * width], [0, -height, y + row * height]], float)
    else:
        affine = np.reshape(page.tags.valueof("ModelTransformationTag"), (4, 4))[:2, [0, 1, 3]]
    if keys.get("GTRasterTypeGeoKey") == _PIXEL_IS_POINT:
        affine[:, 2] -= affine[:, :2].sum(axis=1) / 2
    if affine[0, 1] or affine[1, 0]:  # a rotated grid has a spacing, but no map coordinate an axis
        image.attrs["transform"] = affine.ravel()
        return with_spacing(image, dict(zip("xy", np.hypot(*affine[:, :2]), strict=True)), units)
    for i, dim in enumerate("xy"):
        centres = affine[i, 2] + (np.arange(image.sizes[dim]) + 0.5) * affine[i, i]
        image.coords[dim] = (dim, centres, {"units": units})
    return image
