"""Turn a file's affine transform into coordinates, and coordinates back into one. See `geometry`."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import xarray as xr

from .axes import COLUMN_DIMS, ROW_DIMS, named
from .geometry import ORIENTATION, Axis, orientation_of
from .units import conversion


def world_coords(
    affine: np.ndarray, shape: Sequence[int], unit: str, slices: np.ndarray | None = None
) -> dict[Hashable, Any]:
    """Return the coordinates of a (y, x) or (z, y, x) image. A plane's z is a scalar.

    `affine` takes (column, row, slice, 1) to the centre of that pixel. `slices` places uneven slices, in
    steps. Each axis counts along its direction with the greatest component positive, so that an image
    which is stored mirrored differs only in that a coordinate descends.
    """
    steps = np.linalg.norm(affine[:3, :3], axis=0)
    steps *= np.sign(affine[np.abs(affine[:3, :3]).argmax(axis=0), range(3)])
    directions = affine[:3, :3] / steps + 0.0  # adding turns -0.0 into 0.0
    starts = np.linalg.solve(directions, affine[:3, 3])
    coords: dict[Hashable, Any] = {}
    for axis, dim in enumerate("xyz"):
        # One slice or row, once cut out, shows its step no other way.
        attrs = {"step": float(steps[axis])} | ({"units": unit} if unit else {})
        if axis == len(shape):
            coords[dim] = ((), starts[axis], attrs)
        else:
            places = slices if dim == "z" and slices is not None else np.arange(shape[-1 - axis])
            coords[dim] = (dim, starts[axis] + steps[axis] * places, attrs)
    coords[ORIENTATION] = " ".join(f"{number:.15g}" for number in directions.ravel())
    return coords


def map_coords(first: Sequence[float], shape: Sequence[int], unit: str = "") -> dict[Hashable, Any]:
    """Return a map's coordinates, from the six numbers that take (column, row, 1) to a pixel's centre."""
    a, b, x, d, e, y = first
    coords = world_coords(np.array([[a, b, 0, x], [d, e, 0, y], [0, 0, 1, 0], [0, 0, 0, 1]]), shape, unit)
    del coords["z"]
    if b == d == 0:
        del coords[ORIENTATION]
    return coords


def with_axes(image: xr.DataArray) -> xr.DataArray:
    """Give a rotated map, as rioxarray opens it, coordinates along its axes.

    It has only ``xc`` and ``yc``, the place of every pixel, and a transform that does not follow a crop.
    """
    coords = image.coords.variables
    if "xc" not in coords or "yc" not in coords or "x" in coords or set(coords["xc"].dims) != {"y", "x"}:
        return image
    if (stored := _stored_transform(image)) is None:
        return image
    first = []
    for name, (_, across, down) in zip(("xc", "yc"), stored, strict=True):
        corner = coords[name].transpose("y", "x")[:2, :2].values
        across = corner[0, 1] - corner[0, 0] if corner.shape[1] > 1 else across
        down = corner[1, 0] - corner[0, 0] if corner.shape[0] > 1 else down
        first += [across, down, corner[0, 0]]
    return image.assign_coords(map_coords(first, (image.sizes["y"], image.sizes["x"])))


def _stored_transform(image: xr.DataArray) -> np.ndarray | None:
    """Return the transform that rioxarray keeps: for x and for y, the start and the two steps."""
    for coordinate in image.coords.variables.values():
        if "GeoTransform" in coordinate.attrs:
            return np.array(str(coordinate.attrs["GeoTransform"]).split(), float).reshape(2, 3)
    return None


def world_affine(image: xr.DataArray, dims: Sequence[Hashable], unit: str = "") -> np.ndarray:
    """Undo `world_coords` for an image whose axes in space are `dims`, in `unit` if it is a length.

    An axis without a coordinate has steps of 1 from 0.
    """
    grid, stored = np.eye(4), _stored_transform(image)
    lone_steps = (1.0, 1.0, 1.0) if stored is None else (stored[0, 1], stored[1, 2], 1.0)  # of a single row
    for axis, dim in enumerate((*dims[::-1], "z")[:3]):
        if dim not in image.coords or image[dim].dtype.kind not in "iuf":
            continue
        positions, found = np.atleast_1d(image[dim].values).astype(float), Axis.of(image[dim].variable)
        if positions.size > 1 and found.step is None:
            raise ValueError(
                f"The image's {dim!r} is unevenly spaced, which this format cannot hold: put it on an even "
                "grid (interp), or keep it with tw.save."
            )
        step = found.step * found.direction if found.step else image[dim].attrs.get("step", lone_steps[axis])
        factor = conversion(found.unit, unit) or 1.0
        grid[axis, axis], grid[axis, 3] = step * factor, positions[0] * factor
    turn = np.eye(4)
    if (directions := orientation_of(image.coords)) is not None:
        turn[:3, :3] = directions
    return turn @ grid


def map_transform(image: xr.DataArray) -> Any:
    """Return GDAL's transform, from (column, row) to the corner of that pixel, for an image on a map."""
    import rioxarray  # noqa: F401  (which adds .rio)
    from rasterio import Affine

    dims = plane_dims(image)
    if not all(dim in image.coords for dim in dims):  # opened with parse_coordinates=False
        return image.rio.set_spatial_dims(dims[1], dims[0], inplace=False).rio.transform()
    (a, b, _, x), (d, e, _, y) = world_affine(image, dims)[:2]
    return Affine(a, b, x - (a + b) / 2, d, e, y - (d + e) / 2)


def with_own_transform(image: xr.DataArray) -> xr.DataArray:
    """Bring rioxarray's transform up to date. For a rotated map it believes that over the coordinates."""
    for name, coordinate in image.coords.variables.items():
        if "GeoTransform" in coordinate.attrs:
            renewed = coordinate.copy()
            renewed.attrs["GeoTransform"] = " ".join(map(str, map_transform(image).to_gdal()))
            return image.assign_coords({name: renewed})
    return image


def plane_dims(image: xr.DataArray) -> tuple[Hashable, Hashable]:
    """Return the dims of rows and columns: by their names, or else the last two."""
    rows, columns = named(image.dims, ROW_DIMS), named(image.dims, COLUMN_DIMS)
    return (rows[-1], columns[-1]) if rows and columns else (image.dims[-2], image.dims[-1])
