"""Where an image's pixels lie. It is all in coordinates, which survive cropping and arithmetic.

Each axis has a coordinate: the positions of the pixels' centres along it. A map's reference system is in a
scalar coordinate, as rioxarray keeps it. Where the axes are not the world's own, as in an oblique scan, the
scalar coordinate ``orientation`` holds a matrix, and a pixel lies at ``matrix @ (x, y, z)``.
"""

import functools
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import xarray as xr

from .units import standard_unit

ORIENTATION = "orientation"
DATA_BAR = "data_bar"
"""The key, in a DataArray's encoding, of its height and its file's, where a bar of text was cut off."""
EVEN = 1e-2
"""Steps that agree to this share are even. Positions in headers are rounded to a few digits."""


class Axis(NamedTuple):
    """A pixel's size along one axis (None if unknown or uneven), and which way the coordinate runs.

    `direction` is 1 for ascending, -1 for descending, and 0 if unknown.
    """

    step: float | None = None
    unit: str = ""
    direction: int = 0

    @classmethod
    def of(cls, coordinate: xr.Variable | None) -> "Axis":
        if coordinate is None or coordinate.dtype.kind not in "iuf":
            return cls()
        stored, unit = coordinate.values, standard_unit(coordinate.attrs.get("units", ""))
        if stored.size < 2:
            return cls(unit=unit)
        steps = np.diff(stored.astype(float))
        step, low, high = float(steps.mean()), steps.min(), steps.max()
        direction = 1 if low >= 0 and step > 0 else -1 if high <= 0 and step < 0 else 0
        is_float = stored.dtype.kind == "f"
        rounding = 2 * float(np.spacing(np.abs(stored).max())) if is_float else 0
        even = direction and max(high - step, step - low) <= EVEN * abs(step) + rounding
        return cls(abs(step) if even else None, unit, direction)


@dataclass(frozen=True, eq=False)
class Geometry:
    """A DataArray's labels without its values, and the part of it that some pixels are.

    Attributes
    ----------
    all_dims, all_axes
        The whole array's axes, in the order ([z,] y, x).
    stored_dims
        The same dims in the order that the user's array has.
    window
        For each of `all_dims`, the indices that are kept: a range, or one index where a slice was taken.
    file_height
        The height with any data bar, on which a mask may have been drawn.
    """

    all_dims: tuple[Hashable, ...]
    all_axes: tuple[Axis, ...]
    stored_dims: tuple[Hashable, ...]
    all_coords: Mapping[Hashable, xr.Variable]
    attrs: Mapping[str, Any]
    encoding: Mapping[str, Any]
    window: tuple[range | int, ...]
    file_height: int | None = None

    @classmethod
    def of(cls, source: xr.DataArray, dims: tuple[Hashable, ...]) -> Self:
        """Take the geometry of an array whose axes in space are `dims`."""
        coords = {key: c for key, c in source.coords.variables.items() if set(c.dims) <= set(dims)}
        axes = tuple(Axis.of(coords.get(dim)) for dim in dims)
        if crs := crs_of(coords, source.attrs):  # rioxarray gives coordinates no units
            in_plane = [a._replace(unit=a.unit or _unit_of(crs)) if a.step else a for a in axes[-2:]]
            axes = (*axes[:-2], *in_plane)
        whole = [dim in coords and coords[dim].dtype.kind != "f" for dim in dims]
        indices = [w and axis.step == 1 and not axis.unit for w, axis in zip(whole, axes, strict=True)]
        if all(index or axis.step is None for index, axis in zip(indices, axes, strict=True)):
            axes = tuple(axis._replace(step=None) for axis in axes)  # pixel numbers are no size
        attrs: dict[str, Any] = {
            k: str(source.attrs[k]) for k in ("crs", "grid_mapping") if k in source.attrs
        }
        if "transform" in source.attrs:
            attrs["transform"] = np.ravel(source.attrs["transform"])
        mapping = None if "grid_mapping" in attrs else source.encoding.get("grid_mapping")
        stored = tuple(dim for dim in source.dims if dim in dims)
        window = tuple(range(source.sizes[dim]) for dim in dims)
        rows, height = source.encoding.get(DATA_BAR, (0, None))
        whole_picture = len(dims) == 2 and rows == len(window[0])
        encoding = {"grid_mapping": mapping} if mapping else {}
        return cls(dims, axes, stored, coords, attrs, encoding, window, height if whole_picture else None)

    @property
    def dims(self) -> tuple[Hashable, ...]:
        return tuple(self._kept())

    @property
    def axes(self) -> tuple[Axis, ...]:
        found = []
        for (step, unit, direction), kept in zip(self.all_axes, self.window, strict=True):
            if isinstance(kept, range):
                turn = 1 if kept.step > 0 else -1
                found.append(Axis(step and step * abs(kept.step), unit, direction * turn))
        return tuple(found)

    @property
    def stored_order(self) -> tuple[int, ...]:
        """For each axis, its place among the axes of the user's array."""
        stored = [dim for dim in self.stored_dims if dim in self._kept()]
        return tuple(stored.index(dim) for dim in self.dims)

    @property
    def flips(self) -> tuple[slice, ...]:
        """The slices that turn an array from the pixels' order to the user's, or back."""
        return tuple(slice(None, None, 1 if kept.step > 0 else -1) for kept in self._kept().values())

    def crop(self, key: Any) -> "Geometry | None":
        """Follow the indexing of the pixels. Anything but slices and whole numbers loses their place."""
        parts = list(key) if isinstance(key, tuple) else [key]
        if parts and parts[0] is Ellipsis:
            parts[:1] = [slice(None)] * (len(self.dims) - len(parts) + 1)
        if not all(isinstance(part, slice | int | np.integer) for part in parts):
            return None
        window = tuple(w[parts.pop(0)] if parts and isinstance(w, range) else w for w in self.window)
        same_rows = np.size(window[0]) == np.size(self.window[0]) if self.file_height else False
        return replace(self, window=window, file_height=self.file_height if same_rows else None)

    def coords(self) -> dict[Hashable, xr.Variable]:
        """Return the coordinates of the pixels that are kept, in the pixels' order."""
        if all(self._is_whole(name) for name in self.all_coords):
            return dict(self.all_coords)
        key = {
            dim: slice(w.start, w.stop if w.stop >= 0 else None, w.step) if isinstance(w, range) else w
            for dim, w in zip(self.all_dims, self.window, strict=True)
        }
        return {
            name: c[tuple(key[d] for d in c.dims)] if c.dims else c for name, c in self.all_coords.items()
        }

    def label(self, data: Any, leading: Mapping[str, Any]) -> xr.DataArray:
        """Return (*leading, *dims) data on the user's coordinates, in the user's order."""
        if any(flip.step < 0 for flip in self.flips):
            unflipped = self.crop(self.flips)
            assert unflipped is not None
            return unflipped.label(data[(..., *self.flips)], leading)
        coords = {name: c for name, c in self.coords().items() if name not in leading}
        coords.update((dim, labels) for dim, labels in leading.items() if labels is not None)
        result = xr.DataArray(data, coords, (*leading, *self.dims), attrs=dict(self.attrs))
        order = (*leading, *(dim for dim in self.stored_dims if dim in self.dims))
        result = result if order == result.dims else result.transpose(*order)
        result.encoding.update(self.encoding)
        return result

    def _is_whole(self, name: Hashable) -> bool:
        """Tell whether all of a coordinate is kept, in its own order."""
        sizes = self.all_coords[name].sizes
        return all(self.window[self.all_dims.index(dim)] == range(size) for dim, size in sizes.items())

    def _kept(self) -> dict[Hashable, range]:
        return {dim: w for dim, w in zip(self.all_dims, self.window, strict=True) if isinstance(w, range)}


def orientation_of(coords: Mapping[Hashable, Any]) -> np.ndarray | None:
    """Return the matrix whose columns are the directions of x, y and z in the world, if it is given."""
    words = str(coords[ORIENTATION].values).split() if ORIENTATION in coords else []
    return np.array(words, float).reshape(3, 3) if len(words) == 9 else None


def crs_of(coords: Mapping[Hashable, Any], attrs: Mapping[Any, Any]) -> str:
    """Return the reference system as text, or nothing. rioxarray's coordinate overrules the attribute."""
    for coordinate in coords.values():
        if wkt := coordinate.attrs.get("crs_wkt") or coordinate.attrs.get("spatial_ref"):
            return str(wkt)
    return str(attrs.get("crs", ""))


@functools.lru_cache(maxsize=32)
def _unit_of(crs: str) -> str:
    import pyproj

    try:
        return standard_unit(pyproj.CRS.from_user_input(crs).axis_info[0].unit_name)
    except (pyproj.exceptions.CRSError, IndexError):
        return ""
