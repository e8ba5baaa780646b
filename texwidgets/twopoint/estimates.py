"""Two-point PDFs as plain arrays, and their labelled form."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

from ..images.equalization import TARGETS
from ..images.pixels import Pixels
from .offsets import OFFSET_DIMS, OffsetSet
from .polynomials import centres
from .scales import Binning, named_scale

GREY_DIMS = ("g1", "g2")
SPACINGS = ("spacing_x", "spacing_y", "spacing_z")
UNITS = {
    "micron": "um",
    "\N{MICRO SIGN}m": "um",
    "\N{GREEK SMALL LETTER MU}m": "um",
    "metre": "m",
    "meter": "m",
}
PER_OFFSET = ("pairs", "noise", "residual", "iterations")


@dataclass(frozen=True)
class Spacing:
    """The size of a pixel along x, y[, z]; empty where it is unknown."""

    steps: tuple[float, ...] = ()
    unit: str = ""

    @classmethod
    def of(cls, pixels: Pixels) -> "Spacing":
        steps, unit = pixels.spacing()
        return cls((steps or ())[::-1], UNITS.get(unit, unit))

    def join(self, other: "Spacing", names: str) -> "Spacing":
        """Return what is known of both, which must agree."""
        if not (self.steps and other.steps):
            return self if self.steps else other
        same = all(math.isclose(a, b, rel_tol=1e-3) for a, b in zip(self.steps, other.steps, strict=False))
        if not same or (self.unit and other.unit and self.unit != other.unit):
            raise ValueError(
                f"{names} have different pixel spacings ({self} and {other}), so an offset means different "
                "lengths in them: resample one, or drop its coordinates to compare pixel by pixel."
            )
        return self if self.unit else other

    def __str__(self) -> str:
        return f"{' x '.join(f'{step:g}' for step in self.steps)} {self.unit}".strip()


@dataclass(frozen=True, eq=False)
class Settings:
    """All that decides how an image becomes a two-point PDF. `moments` is 0 for relative frequencies."""

    offsets: OffsetSet
    scale: Binning
    spacing: Spacing
    symmetric: bool
    moments: int


@dataclass(frozen=True, eq=False)
class Estimate(Settings):
    """A two-point PDF at the distinct offsets.

    Attributes
    ----------
    density
        (distinct offset, g1, g2), each offset of mean 1.
    pairs, noise, residual, iterations
        One number for each distinct offset; see `two_point_pdf`.
    """

    density: np.ndarray
    pairs: np.ndarray
    noise: np.ndarray
    residual: np.ndarray
    iterations: np.ndarray

    def squared_distances(self, density: np.ndarray) -> np.ndarray:
        """Return G 3 squared at each distinct offset, to another `density` of the same layout."""
        difference = (self.density - density).reshape(len(density), -1)
        return np.einsum("ki,ki->k", difference, difference) / difference.shape[1]

    def distance(self, other: "Estimate") -> float:
        """Return G 3 to an estimate with the same settings."""
        return math.sqrt(self.offsets.weights @ self.squared_distances(other.density))

    def vector(self) -> np.ndarray:
        """Return the PDF as a point in a space where G 3 is the Euclidean distance."""
        return (self.density * (np.sqrt(self.offsets.weights) / self.scale.levels)[:, None, None]).ravel()

    def label(self) -> xr.DataArray:
        """Return the DataArray (g1, g2, dx, dy[, dz])."""
        offsets, levels = self.offsets, self.scale.levels
        grid = np.empty((math.prod(offsets.shape), levels, levels))
        empty = np.ones(len(grid), bool)
        empty[offsets.places] = False
        grid[empty] = np.nan
        for place, source, mirrored in zip(offsets.places, offsets.source, offsets.mirrored, strict=True):
            grid[place] = self.density[source].T if mirrored else self.density[source]
        data = grid.transpose(1, 2, 0).reshape(levels, levels, *offsets.shape)
        pdf = _template(offsets, self.scale, self.spacing, self.symmetric, self.moments).copy(False, data)
        for name in PER_OFFSET:
            values = getattr(self, name)
            pdf.coords.variables[name].data = offsets.spread(
                values, np.nan if values.dtype.kind == "f" else 0
            )
        return pdf


def mean_estimate(estimates: Sequence[Estimate]) -> Estimate:
    """Return the mean of estimates with the same settings, each with equal weight."""
    count, density, spacing = len(estimates), np.zeros(estimates[0].density.shape), Spacing()
    for estimate in estimates:
        density += estimate.density
        spacing = spacing.join(estimate.spacing, "The images")
    pairs = np.sum([estimate.pairs for estimate in estimates], axis=0)
    noise = np.linalg.norm([estimate.noise for estimate in estimates], axis=0) / count
    return replace(estimates[0], density=density / count, pairs=pairs, noise=noise, spacing=spacing)


def setting_coords(scale: Binning, moments: int) -> dict[str, Any]:
    """Return the scalar coordinates that every PDF carries."""
    return {
        "method": "maxent" if moments else "frequency",
        "moments": moments,
        "equalize": scale.equalize,
        "grey_low": scale.low,
        "grey_high": scale.high,
    }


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


def spacing_of(pdf: xr.DataArray, name: str = "pdf") -> Spacing:
    """Return what is known of the pixel spacing behind a PDF, or behind all those along an extra dim."""
    keys = [key for key in (*SPACINGS, "unit") if key in pdf.coords]
    variables = [pdf.coords.variables[key] for key in keys]
    sizes = {dim: size for variable in variables for dim, size in variable.sizes.items()}
    columns = [(v.set_dims(sizes) if sizes else v).values.ravel().tolist() for v in variables]
    known = Spacing()
    for *steps, unit in zip(*columns, strict=True):
        if steps and not math.isnan(steps[0]):
            known = known.join(Spacing(tuple(steps), unit), f"The PDFs in {name}")
    return known


@functools.lru_cache(maxsize=32)
def _template(
    offsets: OffsetSet, scale: Binning, spacing: Spacing, symmetric: bool, moments: int
) -> xr.DataArray:
    """Build the labels once: making xarray's indexes takes longer than counting a small image."""
    grey = centres(scale.levels)
    coords: dict[str, Any] = {
        **dict(zip(offsets.dims, offsets.axes, strict=True)),
        **dict.fromkeys(GREY_DIMS, grey),
        **{name: (offsets.dims, np.broadcast_to(0, offsets.shape)) for name in PER_OFFSET},
        **setting_coords(scale, moments),
        "symmetric": int(symmetric),
        **dict(zip(SPACINGS, spacing.steps or [np.nan] * len(offsets.dims), strict=False)),
        "unit": spacing.unit,
    }
    data = np.broadcast_to(0.0, (grey.size, grey.size, *offsets.shape))
    template = xr.DataArray(data, coords, (*GREY_DIMS, *offsets.dims), "density")
    for variable in template.coords.variables.values():
        if not variable.ndim:
            variable.data.flags.writeable = False  # every copy shares it
    return template
