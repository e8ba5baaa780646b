"""Lay a mask or a label image on an image's pixels: by where both lie, or else pixel by pixel."""

import contextlib
from typing import Any, NamedTuple

import numpy as np

from .geometry import Geometry, crs_of, orientation_of
from .pixels import Pixels
from .units import conversion

NEAR = 0.25
"""Positions within this share of a pixel are the same pixel."""
PARALLEL = NEAR / 512
"""Axes at this angle are parallel: across a usual scan they part by `NEAR`."""


class _Line(NamedTuple):
    """One of an image's axes. A slice of a volume has a line of one position for the axis that it lost."""

    dim: Any
    size: int
    positions: np.ndarray | None
    unit: str


def place(values: Any, given: Pixels, pixels: Pixels) -> Any:
    """Return `values`, one for each pixel of `given`, as one for each of `pixels`.

    With coordinates, one may be a part of the other, stored in any order; what is not covered gets 0.
    """
    if given.geometry is None or pixels.geometry is None:
        return _pixel_by_pixel(values, given, pixels)
    own, wanted = _lines(given), _lines(pixels)
    matrices = [orientation_of(p.geometry.all_coords) for p in (given, pixels) if p.geometry]
    is_turned = any(matrix is not None for matrix in matrices)
    if is_turned and all(crs_of(g.all_coords, g.attrs) for g in (given.geometry, pixels.geometry)):
        matrices = [np.eye(3) if matrix is None else matrix for matrix in matrices]  # a map with north up
    in_world = matrices[0] is not None and matrices[1] is not None
    if not in_world and given.ndim == pixels.ndim == 2:
        own[0] = wanted[0] = _Line("z", 1, None, "")  # a mask drawn on one slice serves another
    values = values[(None,) * (3 - given.ndim)]
    if in_world:
        order, signs = _matching_axes(matrices[0], matrices[1], given, pixels)
        values = values.transpose(order)
        own = [_signed(own[axis], sign) for axis, sign in zip(order, signs, strict=True)]
    elif [line.size for line in own] != [line.size for line in wanted] and _count_from_zero(own + wanted):
        raise _other_shape(given, pixels)  # a file that gives only a pixel size could be any crop
    pixel = min(_step(line) for line in wanted)
    _require_same_crs(given, pixels, wanted, pixel)
    shared = [_overlap(a, b, pixel, given, pixels) for a, b in zip(own, wanted, strict=True)]
    values = values[tuple(taken for taken, _ in shared)]
    margins = [margin for _, margin in shared]
    if np.any(margins):
        values = np.pad(values, margins)
    return values[0] if pixels.ndim == 2 else values


def _pixel_by_pixel(values: Any, given: Pixels, pixels: Pixels) -> Any:
    """Read an unlabelled array in the order of the user's image, which `pixels` may have changed."""
    if pixels.geometry is not None and given.ndim == pixels.ndim:
        values = values.transpose(pixels.geometry.stored_order)[pixels.geometry.flips]
    if values.shape != pixels.shape:
        raise _other_shape(given, pixels)
    return values


def _other_shape(given: Pixels, pixels: Pixels) -> ValueError:
    return ValueError(
        f"{given.name} has shape {given.shape} but {pixels.name} has shape {pixels.shape}: "
        "give one value a pixel."
    )


def _elsewhere(fact: str) -> ValueError:
    return ValueError(
        f"{fact}, so it does not lie on the image: put it on the image's grid (reindex_like, "
        "rio.reproject_match or SimpleITK.Resample), or give its .values to match them pixel by pixel."
    )


def _require_same_crs(given: Pixels, pixels: Pixels, lines: list[_Line], pixel: float) -> None:
    """Programs spell one system in many ways: two are the same if they agree on the image's corners."""
    own, wanted = (crs_of(p.geometry.all_coords, p.geometry.attrs) for p in (given, pixels) if p.geometry)
    rows, columns = lines[1].positions, lines[2].positions
    if not (own and wanted) or own == wanted or rows is None or columns is None:
        return
    import pyproj

    assert pixels.geometry is not None
    corners, turn = np.array([columns[[0, -1]], rows[[0, -1]]]), orientation_of(pixels.geometry.all_coords)
    corners = corners if turn is None else turn[:2, :2] @ corners
    systems = [pyproj.CRS.from_user_input(text) for text in (own, wanted)]
    if systems[0] != systems[1]:
        moved = np.inf
        with contextlib.suppress(pyproj.exceptions.ProjError):  # if nothing leads from one to the other
            transformer = pyproj.Transformer.from_crs(systems[0], systems[1], always_xy=True)
            moved = transformer.transform(*corners) - corners
        if not np.abs(moved).max() <= NEAR * pixel:
            raise _elsewhere(
                f"{given.name} has the CRS {systems[0].name!r}, but {pixels.name} {systems[1].name!r}"
            )


def _lines(pixels: Pixels) -> list[_Line]:
    geometry: Geometry = pixels.geometry  # type: ignore[assignment]
    coords, lines = geometry.coords(), []
    lost = [dim for dim in geometry.all_dims if dim not in pixels.dims] or ["z"]
    for dim, size in zip((*lost, *pixels.dims)[-3:], (1, *pixels.shape)[-3:], strict=True):
        found = coords.get(dim)
        positions = None if found is None or found.size != size else np.atleast_1d(found.values)
        lines.append(_Line(dim, size, positions, "" if found is None else found.attrs.get("units", "")))
    return lines


def _matching_axes(own: Any, wanted: Any, given: Pixels, pixels: Pixels) -> tuple[list[int], list[float]]:
    """Return, for each of the image's (z, y, x), the mask's axis that is parallel to it, and its sign."""
    own, wanted = own[:, ::-1], wanted[:, ::-1]
    cosines = own.T @ wanted
    order = np.abs(cosines).argmax(axis=0)
    signs = np.sign(cosines[order, range(3)])
    if not np.allclose(own[:, order] * signs, wanted, rtol=0, atol=PARALLEL):
        raise _elsewhere(f"{given.name} has axes at an angle to those of {pixels.name}")
    return order.tolist(), signs.tolist()


def _signed(line: _Line, sign: float) -> _Line:
    return line if line.positions is None else line._replace(positions=line.positions * sign)


def _is_numeric(line: _Line) -> bool:
    return line.positions is not None and line.positions.dtype.kind in "iuf"


def _count_from_zero(lines: list[_Line]) -> bool:
    return all(line.positions is None or not _is_numeric(line) or line.positions[0] == 0 for line in lines)


def _step(line: _Line) -> float:
    if line.positions is None or line.size < 2 or not _is_numeric(line):
        return np.inf
    return float(np.abs(np.diff(line.positions.astype(float))).mean())


def _overlap(
    own: _Line, wanted: _Line, pixel: float, given: Pixels, pixels: Pixels
) -> tuple[slice, tuple[int, int]]:
    """Return what to take along one of the mask's axes, and how many pixels to add at each end."""
    found, target = own.positions, wanted.positions
    if found is None or target is None:
        if own.size != wanted.size:
            raise _other_shape(given, pixels)
        flips = dict(zip(pixels.dims, pixels.geometry.flips, strict=True)) if pixels.geometry else {}
        return flips.get(wanted.dim, slice(None)), (0, 0)
    factor = conversion(own.unit, wanted.unit)
    numeric = _is_numeric(own) and _is_numeric(wanted)
    if numeric:
        found, target = found.astype(float) * (factor or np.nan), target.astype(float)
    near = NEAR * (_step(wanted) if wanted.size > 1 else pixel)
    for way in (1, -1):
        short, long = (found[::way], target) if own.size <= wanted.size else (target, found[::way])
        start = int(np.abs(long - short[0]).argmin() if numeric else (long == short[0]).argmax())
        part = long[start : start + short.size]
        if part.size == short.size and (np.abs(part - short) <= near if numeric else part == short).all():
            if own.size <= wanted.size:
                return slice(None, None, way), (start, wanted.size - own.size - start)
            kept = range(own.size)[::way][start : start + wanted.size]
            return slice(kept.start, kept.stop if kept.stop >= 0 else None, way), (0, 0)
    assert own.positions is not None
    raise _elsewhere(
        f"{given.name} runs from {own.positions[0]} to {own.positions[-1]} along {own.dim!r}, but "
        f"{pixels.name} from {target[0]} to {target[-1]} ({own.size} and {wanted.size} pixels)"
    )
