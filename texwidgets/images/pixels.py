"""The checked form of an image, which is all that the rest of the package sees."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

from .axes import SERIES_DIMS, named
from .geometry import Axis, Geometry
from .units import conversion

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
        The DataArray that this is the whole of, if any.
    geometry
        Where the pixels lie, if they came from a DataArray. It follows crops, slices and flips.
    band_names
        A name for each band, or nothing if the image gave none.
    """

    values: Any
    valid: Any = None
    banded: bool = False
    name: str = "image"
    source: xr.DataArray | None = None
    geometry: Geometry | None = None
    band_names: tuple[str, ...] = ()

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
        return self.geometry.dims if self.geometry else AXES[-self.ndim :]

    @property
    def axes(self) -> tuple[Axis, ...]:
        """Each axis's step, unit and direction, as far as they are known."""
        return self.geometry.axes if self.geometry else (Axis(),) * self.ndim

    @property
    def is_series(self) -> bool:
        """Whether the first of three axes is time or wells. No window or pair may reach along it."""
        return self.ndim == 3 and bool(named(self.dims[:1], SERIES_DIMS))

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
        """Crop, flip, or take a slice of a volume, without copying."""
        valid = None if self.valid is None else self.valid[key]
        geometry = self.geometry and self.geometry.crop(key)
        return Pixels(
            self.values[key], valid, self.banded, self.name, geometry=geometry, band_names=self.band_names
        )

    def band(self, index: int) -> "Pixels":
        """Return one band as a grey image."""
        if not self.banded:
            return self
        return replace(self, values=self.values[..., index], banded=False, band_names=())

    def compute(self) -> "Pixels":
        """Return the same image in memory."""
        if not self.lazy:
            return self
        import dask

        values, valid = dask.compute(self.values, self.valid)
        return replace(self, values=values, valid=None if valid is None or valid.all() else valid)

    def spacing(self) -> tuple[tuple[float, ...] | None, str]:
        """Return the step along each axis, all in the unit of x, and that unit.

        It is ``(None, "")`` unless every step is known, even and of one kind. `axes` tells each alone.
        """
        unit, steps = self.axes[-1].unit, []
        for axis in self.axes:
            factor = conversion(axis.unit, unit)
            if axis.step is None or factor is None or self.is_series:
                return None, ""
            steps.append(axis.step * factor)
        return tuple(steps), unit

    def slice_thickness(self) -> float:
        """Return the step between slices in pixel widths.

        It is infinite for an image, a series and a volume of unknown spacing, so no window leaves its slice.
        """
        spacing = self.spacing()[0] if self.ndim == 3 else None
        return math.inf if spacing is None else spacing[0] / math.sqrt(spacing[1] * spacing[2])

    def label(
        self,
        data: Any,
        name: str | None = None,
        attrs: Mapping[str, Any] | None = None,
        *,
        leading: Mapping[str, Any] | None = None,
    ) -> xr.DataArray:
        """Give an array of `shape` the image's own dimension names, order, coordinates and CRS.

        `leading` names any dims that come before those, each with its coordinate or None, as in
        ``{"feature": ["contrast", "entropy"]}``. Axes that were flipped are flipped back.
        """
        leading = {dim: None if c is None else np.asarray(c) for dim, c in (leading or {}).items()}
        if self.geometry:
            result = self.geometry.label(data, leading)
        else:
            coords = {dim: c for dim, c in leading.items() if c is not None}
            result = xr.DataArray(data, coords, (*leading, *self.dims))
        result.name = name
        result.attrs.update(attrs or {})
        return result


def bounds(mask: np.ndarray) -> tuple[slice, ...]:
    """Return the smallest box that holds every true value."""
    axes = range(mask.ndim)
    found = [np.flatnonzero(mask.any(axis=tuple(a for a in axes if a != axis))) for axis in axes]
    return tuple(slice(int(f[0]), int(f[-1]) + 1) for f in found)
