"""What the formats share: what a reader returns and a writer takes, and the checks on a file's claims."""

import importlib
import math
import os
import re
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from ..geometry import Axis, Geometry
from ..unpack import WITH_ALPHA

MAX_VALUES = 2**32
"""The most values (pixels times channels) that are read from one file."""
DEFLATE_RATIO = 1032
"""The most that gzip can shrink anything."""


class Unreadable(ValueError):
    """A file that is refused for a known reason. The message continues a sentence begun by its name."""


class FileError(ValueError):
    """A refusal whose message names the file."""


class Step(NamedTuple):
    """One thing that is done to stored values. Masks and labels skip those that `recolour`."""

    text: str
    apply: Callable[[xr.DataArray], xr.DataArray]
    recolours: bool = True


class Stored(NamedTuple):
    """A file's stored values, and the steps that make of them the image that the file means."""

    image: xr.DataArray
    steps: Sequence[Step] = ()


class Layers(NamedTuple):
    """An image to write, with dims (band, z, y, x); z is 1 long unless `dims` has three.

    `source` has the coordinates, along `dims`. `notes` holds what `formats.notes` keeps: the nodata of whole
    numbers (that of floats is NaN), and the names of bands and classes.
    """

    values: Any
    source: xr.DataArray
    dims: tuple[Hashable, ...]
    is_colour: bool
    notes: dict[str, Any]

    @property
    def axes(self) -> tuple[Axis, ...]:
        return Geometry.of(self.source, self.dims).axes


@contextmanager
def named(source: Path | str, kind: str) -> Iterator[None]:
    """Make any failure of a reader a ValueError that names the file."""
    name = f"'{source}'" if isinstance(source, Path) else source
    try:
        yield
    except Unreadable as error:
        raise FileError(f"{name} {error}") from None
    except (FileError, ImportError, MemoryError, PermissionError, Warning):
        raise
    except Exception as error:  # decoders raise all kinds
        cause = str(error.__cause__ if "previous exception" in str(error) else error) or type(error).__name__
        raise FileError(f"{name} cannot be read as {kind}, and may be damaged ({cause}).") from error


def check_size(shape: Sequence[int]) -> None:
    """Refuse, before any pixel is decoded, a file whose header claims too many."""
    if math.prod(map(int, shape)) > MAX_VALUES:
        raise Unreadable(
            f"claims {' x '.join(f'{int(n):,}' for n in shape)} values, but the limit is {MAX_VALUES:,} "
            "(65,536 x 65,536 grey pixels). If it is not damaged, cut it into tiles, or open it as a "
            "Dask-backed DataArray."
        )


def check_room(path: Path, claimed: int, ratio: int = 1) -> None:
    """Refuse a file that is too short for what its header claims, even if compressed `ratio` times.

    Decoders would first set aside all that memory, and some would then fill it with grey.
    """
    size = os.path.getsize(path)
    if claimed > size * ratio:
        raise EOFError(f"its {size:,} bytes are too few for the pixels that it claims")


def check_beside(reference: str) -> None:
    """Refuse a reference to a file that is not in or below the folder of the one that names it."""
    if re.search(r"^\s*[/\\~]|:|(^|[/\\\s])\.\.([/\\]|$)", reference):
        raise Unreadable(
            f"refers to {reference.strip()!r}, which is not beside it, and is not followed. Copy the data "
            "into the same folder, and refer to it by its name alone."
        )


def import_extra(module: str, kind: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"{kind} files need {module}, from the 'medical' extra: pip install 'texwidgets[medical]'."
        ) from error


def labelled(values: np.ndarray, stack: Sequence[str] = (), coords: Any = None) -> xr.DataArray:
    """Name the axes of a (*stack, y, x[, channel]) array. Two or four channels end in alpha."""
    dims = (*stack, "y", "x", "channel")[: values.ndim]
    if dims[-1] == "channel" and values.shape[-1] in WITH_ALPHA:
        coords = {**(coords or {}), "channel": list(WITH_ALPHA[values.shape[-1]])}
    return xr.DataArray(values, coords, dims)


def even_coords(sizes: Mapping[Any, int], steps: Mapping[str, tuple[float, str]]) -> dict[Hashable, Any]:
    """Return coordinates from 0 along each dim whose step and unit are known."""
    return {
        dim: (dim, np.arange(sizes[dim]) * float(step), {"units": unit} if unit else {})
        for dim, (step, unit) in steps.items()
        if dim in sizes and 0 < step < math.inf
    }
