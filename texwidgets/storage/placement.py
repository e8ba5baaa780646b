"""Say where a map lies in the terms of the CF conventions, which GDAL reads."""

from collections.abc import Hashable
from typing import Any

import xarray as xr


def placement_attrs(dataset: xr.Dataset) -> dict[Hashable, dict[str, Any]]:
    return {}
