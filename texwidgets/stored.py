"""Read the arrays of a saved model. Kernels check no bounds, so every shape is checked here first."""

import numpy as np
import xarray as xr
from numpy.typing import DTypeLike


def stored_array(
    dataset: xr.Dataset, name: str, sizes: dict[str, int | None], dtype: DTypeLike = np.float32
) -> np.ndarray:
    """Return a variable that has exactly these dims, in this order, and only finite values.

    A size of None allows any length.
    """
    variable = dataset[name]
    fits = variable.dims == tuple(sizes) and all(n in (None, variable.sizes[dim]) for dim, n in sizes.items())
    if not fits:
        raise ValueError(f"{name!r} has dims {dict(variable.sizes)}, where {sizes} are needed")
    values = np.require(variable.values, dtype, ["C", "W", "A"])
    if not np.isfinite(values).all():
        raise ValueError(f"{name!r} holds values that are not finite")
    return values
