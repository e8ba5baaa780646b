"""The checked form of an image, which is all that the rest of the package sees."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

AXES = ("z", "y", "x")
RED, BLUE = 0.2125, 0.0721
"""Weights in luminance; green has the rest (the same as scikit-image's ``rgb2gray``)."""


@dataclass(frozen=True, eq=False)
class Pixels:
    """An image's values and their validity.

    Attributes
    ----------
    values
        (y, x) or (z, y, x), then an axis of bands if `banded`; native byte order and depth. It may be the
        caller's own memory, so never write to it. Invalid pixels hold anything.
    valid
        Booleans of `shape`, or None where every pixel is valid. Both arrays are Dask's if `lazy`.
    name
        The argument this came from, for error messages.
    source
        The DataArray this came from, if any, and in `dims` its names for the axes of `shape`.
    """

    values: Any
    valid: Any = None
    banded: bool = False
    name: str = "image"
    source: xr.DataArray | None = None
    source_dims: tuple[Hashable, ...] = ()

    @property
    def shape(self) -> tuple[int, ...]:
        """The size along (y, x) or (z, y, x)."""
        return tuple(self.values.shape[:-1] if self.banded else self.values.shape)

    @property
    def band_count(self) -> int:
        return int(self.values.shape[-1]) if self.banded else 1

    @property
    def colour(self) -> bool:
        """Three bands are read as red, green and blue."""
        return self.band_count == 3

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def dims(self) -> tuple[Hashable, ...]:
        return self.source_dims or AXES[-self.ndim :]

    @property
    def lazy(self) -> bool:
        return not isinstance(self.values, np.ndarray)

    def grey(self) -> Any:
        """Return the values, a colour image's luminance, or the mean of any other number of bands.

        Grey stored as colour keeps its exact values.
        """
        if not self.banded:
            return self.values
        kind = np.result_type(self.values.dtype, np.float32)
        if not self.colour:
            with np.errstate(invalid="ignore", over="ignore"):
                return self.values.mean(axis=-1, dtype=kind)
        red, green, blue = (self.values[..., i].astype(kind) for i in range(3))
        with np.errstate(invalid="ignore", over="ignore"):  # invalid pixels hold anything
            return green + RED * (red - green) + BLUE * (blue - green)

    def validity(self) -> Any:
        """Return `valid` as an array even where every pixel is."""
        return np.ones(self.shape, bool) if self.valid is None else self.valid

    def valid_grey(self) -> np.ndarray:
        """Return the grey values of the valid pixels, flat."""
        return self.grey().ravel() if self.valid is None else self.grey()[self.valid]

    def __getitem__(self, key: Any) -> "Pixels":
        """Crop, or take a slice of a volume, without copying. The result has no coordinates."""
        return Pixels(
            self.values[key], None if self.valid is None else self.valid[key], self.banded, self.name
        )

    def compute(self) -> "Pixels":
        """Return the same image in memory."""
        if not self.lazy:
            return self
        import dask

        values, valid = dask.compute(self.values, self.valid)
        return replace(self, values=values, valid=None if valid is None or valid.all() else valid)

    def spacing(self) -> tuple[tuple[float, ...] | None, str]:
        """Return the step of the coordinates along each axis (None if unknown or uneven), and its unit."""
        if self.source is None or any(dim not in self.source.coords for dim in self.dims):
            return None, ""
        axes = [self.source[dim] for dim in self.dims]
        if any(axis.dtype.kind not in "iuf" or axis.size < 2 for axis in axes):
            return None, ""
        steps = []
        for axis in axes:
            positions = axis.values.astype(float)
            step = (positions[-1] - positions[0]) / (axis.size - 1)
            rounding = 2 * float(np.spacing(np.abs(axis.values).max())) if axis.dtype.kind == "f" else 0
            if step == 0 or not np.allclose(np.diff(positions), step, rtol=1e-2, atol=rounding):
                return None, ""
            steps.append(abs(float(step)))
        unit = str(axes[-1].attrs.get("units", ""))
        only_indices = not unit and all(a.dtype.kind != "f" for a in axes) and set(steps) == {1}
        return (None, "") if only_indices else (tuple(steps), unit)

    def label(
        self, data: Any, name: str | None = None, attrs: Mapping[str, Any] | None = None
    ) -> xr.DataArray:
        """Give an array of `shape` the image's own dimension names, order, coordinates and CRS."""
        if self.source is None:
            return xr.DataArray(data, dims=self.dims, name=name, attrs=attrs)
        source = self.source
        coords = {key: c.variable for key, c in source.coords.items() if set(c.dims) <= set(self.dims)}
        place = {
            key: source.attrs[key] for key in ("crs", "transform", "grid_mapping") if key in source.attrs
        }
        place = {key: np.ravel(v) if key == "transform" else str(v) for key, v in place.items()}
        result = xr.DataArray(
            data, dims=self.dims, coords=coords, name=name, attrs={**place, **(attrs or {})}
        )
        result = result.transpose(*(dim for dim in source.dims if dim in self.dims))
        if "grid_mapping" in source.encoding and "grid_mapping" not in place:
            result.encoding["grid_mapping"] = source.encoding["grid_mapping"]
        return result


def bounds(mask: np.ndarray) -> tuple[slice, ...]:
    """Return the smallest box that holds every true value."""
    axes = range(mask.ndim)
    found = [np.flatnonzero(mask.any(axis=tuple(a for a in axes if a != axis))) for axis in axes]
    return tuple(slice(int(f[0]), int(f[-1]) + 1) for f in found)
