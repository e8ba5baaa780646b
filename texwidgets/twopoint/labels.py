"""The dims and coordinates of a PDF: how they are written, and how its settings are read back from them."""

import functools
import math
from typing import Any

import numpy as np
import xarray as xr

from ..images.equalization import TARGETS
from ..images.frame import Frame
from .offsets import OFFSET_DIMS, OffsetSet
from .polynomials import centres
from .scales import Binning, named_scale
from .spacing import Spacing, frame_from_record, frame_to_record

GREY_DIMS = ("g1", "g2")
SPACINGS = ("spacing_x", "spacing_y", "spacing_z")
PER_OFFSET = ("pairs", "noise", "residual", "iterations")


@functools.lru_cache(maxsize=32)
def blank_pdf(
    offsets: OffsetSet, scale: Binning, frame: Frame, symmetric: bool, moments: int
) -> xr.DataArray:
    """Return labels without values, to be copied: making indexes takes longer than counting a small image."""
    grey = centres(scale.levels)
    coords: dict[str, Any] = {
        **dict(zip(offsets.dims, offsets.axes, strict=True)),
        **dict.fromkeys(GREY_DIMS, grey),
        **{name: (offsets.dims, np.broadcast_to(0, offsets.shape)) for name in PER_OFFSET},
        **setting_coords(scale, moments),
        "symmetric": int(symmetric),
        **frame_coords(frame, len(offsets.dims)),
    }
    data = np.broadcast_to(0.0, (grey.size, grey.size, *offsets.shape))
    blank = xr.DataArray(data, coords, (*GREY_DIMS, *offsets.dims), "density")
    for variable in blank.coords.variables.values():
        if not variable.ndim:
            variable.data.flags.writeable = False  # every copy shares it
    return blank


def setting_coords(scale: Binning, moments: int) -> dict[str, Any]:
    """Return the scalar coordinates that every PDF carries."""
    return {
        "method": "maxent" if moments else "frequency",
        "moments": moments,
        "equalize": scale.equalize,
        "grey_low": scale.low,
        "grey_high": scale.high,
    }


def frame_coords(frame: Frame, ndim: int) -> dict[str, Any]:
    """Return the scalar coordinates that give a two-point PDF's offsets their length and direction."""
    steps, unit, directions = frame_to_record(frame, ndim)
    return {**dict(zip(SPACINGS, steps, strict=False)), "unit": unit, "directions": directions}


def is_pdf(thing: Any) -> bool:
    """Tell a PDF from an image."""
    return isinstance(thing, xr.DataArray) and (
        set(GREY_DIMS) <= set(thing.dims) or ("g" in thing.dims and "equalize" in thing.coords)
    )


def grey_dims(pdf: Any, name: str = "pdf") -> tuple[str, ...]:
    """Return ("g1", "g2") or ("g",), having checked that `pdf` is a whole PDF."""
    if not is_pdf(pdf):
        raise TypeError(f"{name} is not a PDF: give a result of two_point_pdf or one_point_pdf.")
    dims = GREY_DIMS if "g1" in pdf.dims else ("g",)
    for dim in dims:
        if dim in pdf.coords and np.abs(pdf.indexes[dim].values - centres(pdf.sizes[dim])).max() > 1e-6:
            raise ValueError(f"{name} has been cut or reordered along {dim!r}: give all its bins, in order.")
    return dims


def offset_dims(pdf: xr.DataArray) -> list[str]:
    """Return the dims along which a PDF's offsets run."""
    return [dim for dim in OFFSET_DIMS if dim in pdf.dims]


def setting(pdf: xr.DataArray, key: str, name: str = "pdf") -> Any:
    """Return a setting, which must be the same all along any extra dim."""
    if key not in pdf.coords:
        raise ValueError(f"{name} has lost its coordinate {key!r}: give it as two_point_pdf made it.")
    values = set(pdf.coords.variables[key].values.ravel().tolist())
    if len(values) > 1:
        raise ValueError(f"{name} joins PDFs of different {key} ({sorted(values)}): estimate them alike.")
    return values.pop()


def scale_of(pdf: xr.DataArray, name: str = "pdf") -> Binning:
    """Return a PDF's grey scale; that of a reference image comes without its `cdf`."""
    levels, equalize = pdf.sizes[grey_dims(pdf, name)[0]], setting(pdf, "equalize", name)
    if equalize in TARGETS:
        return named_scale(equalize, levels)
    return Binning(levels, equalize, setting(pdf, "grey_low", name), setting(pdf, "grey_high", name))


def frame_of(pdf: xr.DataArray, name: str = "pdf") -> Frame:
    """Return what is known of the pixels behind a PDF, or behind all those along an extra dim."""
    frames = _frames(pdf)
    known = _join(frames, name)
    if any(-1 in known.ways(frame) for frame in frames):
        raise ValueError(
            f"{name} joins PDFs of images whose coordinates run opposite ways, so one offset means two "
            "directions: compare them one at a time, or sort the images' coordinates alike first."
        )
    return known


def spacing_of(pdf: xr.DataArray, name: str = "pdf") -> Spacing:
    """Return the pixel size behind a PDF, or behind all those along an extra dim."""
    ndim = sum(key in pdf.coords for key in SPACINGS)
    steps, unit, _ = frame_to_record(_join(_frames(pdf), name), ndim)
    return Spacing() if any(map(math.isnan, steps)) else Spacing(tuple(steps), unit)


def shared_coords(a: xr.DataArray, b: xr.DataArray) -> dict[Any, xr.Variable]:
    """Return the labels of the offsets and extra dims, and the settings, where the PDFs do not disagree."""
    first, second = a.coords.variables, b.coords.variables
    return {
        key: variable
        for key, variable in {**first, **second}.items()
        if key not in PER_OFFSET
        and not set(variable.dims) & set(grey_dims(a))
        and (key not in first or first[key] is variable or first[key].equals(variable))
    }


def _frames(pdf: xr.DataArray) -> list[Frame]:
    """Return a frame for each PDF along any extra dims. Those of earlier releases have no directions."""
    coords = pdf.coords.variables
    variables = [coords.get(key, xr.Variable((), "")) for key in ("unit", "directions")]
    variables += [coords[key] for key in SPACINGS if key in coords]
    sizes = {dim: size for variable in variables for dim, size in variable.sizes.items()}
    columns = [(v.set_dims(sizes) if sizes else v).values.ravel().tolist() for v in variables]
    return [frame_from_record(steps, unit, ways) for unit, ways, *steps in zip(*columns, strict=True)]


def _join(frames: list[Frame], name: str) -> Frame:
    known = frames[0]
    for frame in frames[1:]:
        known = known.join(frame, name=f"one PDF in {name}", against="another")
    return known
