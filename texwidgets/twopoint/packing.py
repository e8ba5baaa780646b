"""Estimates with common settings as one Dataset that netCDF can hold."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from ..stored import stored_array
from .estimates import Estimate, Settings
from .labels import GREY_DIMS, PER_OFFSET
from .maxent import check_moments
from .offsets import check_offsets
from .scales import Binning, check_levels, check_range
from .spacing import frame_from_record, frame_to_record


def pack(estimates: Sequence[Estimate], dim: str) -> xr.Dataset:
    """Stack estimates along `dim`. Only one of each pair of opposite offsets is kept."""
    first = estimates[0]
    steps, unit, directions = frame_to_record(first.frame, len(first.offsets.dims))
    variables: dict[str, Any] = {
        "density": ((dim, "distinct_offset", *GREY_DIMS), np.stack([each.density for each in estimates])),
        "offsets": (("offset", "axis"), first.offsets.wanted.copy()),
        "spacing": ("axis", np.nan_to_num(steps)),
    }
    for name in PER_OFFSET:
        variables[name] = ((dim, "distinct_offset"), np.stack([getattr(each, name) for each in estimates]))
    if first.scale.cdf:
        variables["target_cdf"] = ("edge", np.array(first.scale.cdf))
    attrs = {
        "equalize": first.scale.equalize,
        "grey_low": first.scale.low,
        "grey_high": first.scale.high,
        "unit": unit,
        "directions": directions,
        "symmetric": int(first.symmetric),
        "fitted_moments": first.moments,
    }
    return xr.Dataset(variables, attrs=attrs)


def unpack(dataset: xr.Dataset, dim: str) -> list[Estimate]:
    """Return the estimates that `pack` stacked along `dim`, having checked every shape."""
    settings = _settings(dataset)
    sizes = {dim: None, "distinct_offset": len(settings.offsets.distinct)}
    kind = np.float32 if dataset["density"].dtype == np.float32 else np.float64
    density = stored_array(dataset, "density", sizes | dict.fromkeys(GREY_DIMS, settings.scale.levels), kind)
    if not density.size or density.min() < 0 or not np.allclose(density.mean(axis=(2, 3)), 1, atol=1e-3):
        raise ValueError("'density' holds no PDFs")
    pairs = stored_array(dataset, "pairs", sizes, np.int64)
    noise = np.full(pairs.shape, np.nan) if settings.moments else stored_array(dataset, "noise", sizes, float)
    residual = stored_array(dataset, "residual", sizes, float)
    iterations = stored_array(dataset, "iterations", sizes, np.int64)
    common = settings.offsets, settings.scale, settings.frame, settings.symmetric, settings.moments
    return [Estimate(*common, *own) for own in zip(density, pairs, noise, residual, iterations, strict=True)]


def _settings(dataset: xr.Dataset) -> Settings:
    attrs, scale = dataset.attrs, _scale(dataset)
    rows = stored_array(dataset, "offsets", {"offset": None, "axis": None}, np.int64)
    offsets = check_offsets(rows, 3 if rows.shape[1] > 2 else 2, scale.levels)
    # Format 1 has no directions, and has a spacing only where it is known.
    steps = stored_array(dataset, "spacing", {"axis": None}, float).tolist() if "spacing" in dataset else []
    frame = frame_from_record(steps, str(attrs["unit"]), str(attrs.get("directions", "")))
    moments = int(attrs["fitted_moments"]) and check_moments(attrs["fitted_moments"])
    return Settings(offsets, scale, frame, bool(attrs["symmetric"]), moments)


def _scale(dataset: xr.Dataset) -> Binning:
    attrs, levels = dataset.attrs, check_levels(dataset["density"].shape[-1])
    low, high = check_range((attrs["grey_low"], attrs["grey_high"]))
    if attrs["equalize"] == "none":
        return Binning(levels, "none", low, high)
    cdf = stored_array(dataset, "target_cdf", {"edge": levels + 1}, float)
    if cdf[0] != 0 or cdf[-1] != 1 or (np.diff(cdf) < 0).any():
        raise ValueError("'target_cdf' does not rise from 0 to 1")
    return Binning(levels, str(attrs["equalize"]), low, high, tuple(cdf.tolist()))
