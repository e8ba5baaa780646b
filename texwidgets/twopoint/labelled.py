"""Compare PDFs that come as DataArrays, which users may have cut, joined or saved."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from ..images.pixels import Pixels
from .comparison import estimate_together, require_same, require_same_scale
from .estimates import Settings
from .labels import (
    GREY_DIMS,
    PER_OFFSET,
    frame_coords,
    frame_of,
    grey_dims,
    offset_dims,
    scale_of,
    setting,
    shared_coords,
)
from .offsets import OFFSET_DIMS, check_offsets, mirror_rows


def estimate_like(images: Sequence[Pixels], pdf: xr.DataArray, name: str) -> xr.DataArray:
    """Return the PDF of images, called `name`, with another PDF's settings and offsets."""
    scale, rows = scale_of(pdf), _estimated_offsets(pdf)
    if scale.equalize.startswith("reference"):
        raise ValueError(f"{name} is an image, and the PDF was equalised to a reference: give two PDFs.")
    offsets = check_offsets(rows, rows.shape[1], scale.levels)
    settings = Settings(
        offsets, scale, frame_of(pdf), bool(setting(pdf, "symmetric")), setting(pdf, "moments")
    )
    own = estimate_together(images, settings, "the PDF").label()
    own = own.reindex({dim: pdf[dim].values for dim in offset_dims(pdf)})
    return own.squeeze([dim for dim in offsets.dims if dim not in pdf.dims])


def comparable_to(a: xr.DataArray, b: xr.DataArray) -> xr.DataArray:
    """Return `b` with its offsets pointing as those of `a` do. Refuse it if its cells mean other things."""
    require_same("grey dims", grey_dims(a, "a"), grey_dims(b, "b"), "a and b")
    require_same_scale(scale_of(a, "a"), scale_of(b, "b"), "a and b")
    own = frame_of(b, "b")
    frame = frame_of(a, "a").join(own, name="b", against="a")
    for dim in OFFSET_DIMS:
        require_same(f"offsets along {dim}", _steps_along(a, dim), _steps_along(b, dim), "a and b")
    ways = frame.ways(own)
    if -1 not in ways:
        return b
    return _mirrored(b, ways).assign_coords(frame_coords(frame, 3 if "dz" in b.coords else 2))


def squared_distances(a: xr.DataArray, b: xr.DataArray) -> xr.DataArray:
    """Return the integral of the squared difference at each offset, one pair of PDFs at a time."""
    grey, steps = grey_dims(a), offset_dims(a)
    extra = {dim: size for pdf in (a, b) for dim, size in pdf.sizes.items() if dim not in (*grey, *steps)}
    for dim in set(extra) & set(a.dims) & set(b.dims):
        if not np.array_equal(a[dim], b[dim]):
            raise ValueError(f"a and b differ along {dim!r}: make them match, or rename one to get a table.")
    dims = (*extra, *steps)
    first = a.variable.set_dims({**a.sizes, **extra}).transpose(*dims, *grey).values
    second = b.variable.set_dims({**b.sizes, **extra}).transpose(*dims, *grey).values
    squares = np.empty(first.shape[: len(dims)])
    one_cell = (..., *[0] * len(grey))
    for index in np.ndindex(*extra.values()):
        unestimated = np.isnan(first[index][one_cell])
        if unestimated.all() or (unestimated != np.isnan(second[index][one_cell])).any():
            raise ValueError(
                "a and b were estimated at different offsets, or hold only NaN: give both the same offsets."
            )
        difference = (first[index] - second[index]).reshape(*squares.shape[len(extra) :], -1)
        squares[index] = np.einsum("...i,...i->...", difference, difference) / difference.shape[-1]
    return xr.DataArray(squares, shared_coords(a, b), dims)


def _steps_along(pdf: xr.DataArray, dim: str) -> list[int] | int | None:
    return pdf.coords.variables[dim].values.tolist() if dim in pdf.coords else None


def _estimated_offsets(pdf: xr.DataArray) -> np.ndarray:
    """Return the rows of (dx, dy[, dz]) at which a two-point PDF is not NaN."""
    dims = [dim for dim in OFFSET_DIMS if dim in pdf.coords]
    if not dims:
        raise ValueError("The PDF has no offsets: give a result of two_point_pdf.")
    cell = pdf.isel({dim: 0 for dim in pdf.dims if dim not in dims}, drop=True)
    cell = cell.expand_dims([dim for dim in dims if dim not in cell.dims]).transpose(*dims)
    places = np.nonzero(cell.notnull().values)
    return np.stack([cell[dim].values[place] for dim, place in zip(dims, places, strict=True)], axis=1)


def _mirrored(pdf: xr.DataArray, ways: Sequence[int]) -> xr.DataArray:
    """Return the PDF that the image would have, flipped along those of (z, y, x) whose way is -1."""
    rows, dims = _estimated_offsets(pdf), offset_dims(pdf)
    source, opposite = mirror_rows(rows, ways)
    along_dims = [pdf.indexes[dim].get_indexer(rows[:, OFFSET_DIMS.index(dim)]) for dim in dims]
    places = [tuple(along[row] for along in along_dims) for row in range(len(rows))]

    def move(variable: xr.Variable) -> xr.Variable:
        grey = [dim for dim in GREY_DIMS if dim in variable.dims]
        ordered = variable.transpose(*dims, ..., *grey)
        old, new = ordered.values, ordered.values.copy()
        for place, row, transpose in zip(places, source, opposite, strict=True):
            found = old[places[row]]
            new[place] = found.swapaxes(-1, -2) if transpose and grey else found
        return ordered.copy(data=new).transpose(*variable.dims)

    facts = {name: move(pdf[name].variable) for name in PER_OFFSET if name in pdf.coords}
    return pdf.copy(data=move(pdf.variable).values).assign_coords(facts)
