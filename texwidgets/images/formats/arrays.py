"""NumPy's own format."""

import math
from pathlib import Path

import numpy as np
import xarray as xr

from ..axes import bare_channel_axis
from .common import Stored, Unreadable, check_room, check_size


def read_npy(path: Path) -> Stored:
    with path.open("rb") as file:
        first_version = np.lib.format.read_magic(file) == (1, 0)
        header = np.lib.format.read_array_header_1_0 if first_version else np.lib.format.read_array_header_2_0
        shape, _, dtype = header(file)
        check_size(shape)
        if dtype.kind not in "biuf" or not (
            len(shape) in (2, 3) or (len(shape) == 4 and shape[-1] in (3, 4))
        ):
            raise Unreadable(
                f"holds an array of shape {shape} and type {dtype}, which is not an image: "
                "save real numbers as (y, x), (y, x, 3) or (z, y, x)."
            )
        check_room(path, file.tell() + math.prod(shape) * dtype.itemsize)
        try:
            volume = len(shape) > 2 and bare_channel_axis(shape, "its array") is None
        except ValueError as doubt:
            raise Unreadable(f"must be loaded with numpy.load, because {doubt}") from None
        file.seek(0)
        dims = ("z", "y", "x", "channel")[0 if volume else 1 :][: len(shape)]
        return Stored(xr.DataArray(np.load(file, allow_pickle=False), dims=dims))
