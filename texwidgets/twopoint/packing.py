"""Estimates with common settings as one Dataset that netCDF can hold."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from .estimates import GREY_DIMS, PER_OFFSET, Estimate, Spacing
from .offsets import offset_set
from .scales import Binning


def pack(estimates: Sequence[Estimate], dim: str) -> xr.Dataset:
    """Stack estimates along `dim`. Only one of each pair of opposite offsets is kept."""
    first = estimates[0]
    variables = {
        "density": ((dim, "distinct_offset", *GREY_DIMS), np.stack([e.density for e in estimates])),
        **{
            key: ((dim, "distinct_offset"), np.stack([getattr(e, key) for e in estimates]))
            for key in PER_OFFSET
        },
        "offsets": (("offset", "axis"), first.offsets.wanted.copy()),
    }
    if first.scale.cdf:
        variables["target_cdf"] = (("edge",), np.array(first.scale.cdf))
    spacing = max((estimate.spacing for estimate in estimates), key=lambda s: (len(s.steps), s.unit))
    if spacing.steps:
        variables["spacing"] = (("axis",), np.array(spacing.steps))
    attrs = {
        "equalize": first.scale.equalize,
        "grey_low": first.scale.low,
        "grey_high": first.scale.high,
        "unit": spacing.unit,
        "symmetric": int(first.symmetric),
        "fitted_moments": first.moments,
    }
    return xr.Dataset(variables, attrs=attrs)


def unpack(dataset: xr.Dataset) -> list[Estimate]:
    """Return the estimates that `pack` stacked."""
    attrs = dataset.attrs
    cdf, steps = (
        tuple(dataset[key].values.tolist()) if key in dataset else () for key in ("target_cdf", "spacing")
    )
    low, high = float(attrs["grey_low"]), float(attrs["grey_high"])
    scale = Binning(dataset.sizes["g1"], str(attrs["equalize"]), low, high, cdf)
    offsets = offset_set(tuple(map(tuple, dataset["offsets"].values.tolist())))
    spacing = Spacing(steps, str(attrs["unit"]))
    arrays = [np.array(dataset[key].values) for key in ("density", *PER_OFFSET)]
    symmetric, moments = bool(attrs["symmetric"]), int(attrs["fitted_moments"])
    return [
        Estimate(offsets, scale, spacing, symmetric, moments, *parts) for parts in zip(*arrays, strict=True)
    ]
