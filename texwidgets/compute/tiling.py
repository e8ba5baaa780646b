"""Compute a map tile by tile: on the thread pool, or lazily for a Dask-backed image."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ..images.pixels import Pixels
from .threads import run_parallel, serial, thread_count

TILE = 512
"""The longest side of a tile, without its halo."""

Window = tuple[slice, slice]
TileFunction = Callable[[Pixels, tuple[int, int], Window], Sequence[np.ndarray]]
"""Takes a 2-D tile with its halo, that tile's (y, x) origin in the image, and the core's place in the tile.
Returns one array for each output, in the core's shape. The tile may have no valid pixel."""


def map_tiles(
    function: TileFunction,
    pixels: Pixels,
    dtypes: Sequence[DTypeLike],
    *,
    halo: int,
    label: str,
    side: int = TILE,
) -> list[Any]:
    """Return one array of the image's shape for each of `dtypes`. A volume goes slice by slice.

    `function` must look no further than `halo` pixels; then the result does not depend on the tiling.
    Slow work asks for a shorter `side`, so that progress shows and an interrupt is prompt.
    """
    side = max(min(side, TILE), 4 * halo)
    if pixels.lazy:
        return _map_chunks(function, pixels, dtypes, halo, side)
    outputs = [np.empty(pixels.shape, dtype) for dtype in dtypes]
    whole = tuple(slice(0, size) for size in pixels.shape[-2:])
    _fill(outputs, function, pixels, whole, (0, 0), halo, side, label)
    return outputs


def tiles(area: Sequence[slice], *, side: int, at_least: int = 1) -> list[Window]:
    """Cut an area into near-equal tiles no longer than `side`, with `at_least` rows of them if it is tall."""
    cuts = []
    for axis, span in enumerate(area):
        size = span.stop - span.start
        count = max(math.ceil(size / side), min(at_least, size // 64) if axis == 0 else 1)
        edges = [span.start + size * i // count for i in range(count + 1)]
        cuts.append([slice(a, b) for a, b in itertools.pairwise(edges)])
    return list(itertools.product(cuts[0], cuts[1]))


def _fill(
    outputs: list[np.ndarray],
    function: TileFunction,
    pixels: Pixels,
    area: Sequence[slice],
    origin: Sequence[int],
    halo: int,
    side: int,
    label: str | None,
) -> None:
    def fill_tile(job: tuple[tuple[int, ...], Window]) -> None:
        z, (rows, columns) = job
        top, left = max(rows.start - halo, 0), max(columns.start - halo, 0)
        tile = pixels[*z, top : rows.stop + halo, left : columns.stop + halo]
        core = np.s_[rows.start - top : rows.stop - top, columns.start - left : columns.stop - left]
        results = function(tile, (origin[0] + top, origin[1] + left), core)
        for output, result in zip(outputs, results, strict=True):
            output[z][rows, columns] = result

    windows = tiles(area, side=side, at_least=thread_count())
    run_parallel(fill_tile, itertools.product(np.ndindex(pixels.shape[:-2]), windows), label=label)


def _map_chunks(
    function: TileFunction, pixels: Pixels, dtypes: Sequence[DTypeLike], halo: int, side: int
) -> list[Any]:
    import dask.array
    from dask.array.overlap import ensure_minimum_chunksize

    ndim, banded, name = pixels.ndim, pixels.banded, pixels.name
    depth = {axis: min(halo, pixels.shape[axis]) for axis in (ndim - 2, ndim - 1)}
    chunks = {axis: ensure_minimum_chunksize(d, pixels.values.chunks[axis]) for axis, d in depth.items()}
    depth = {axis: d if len(chunks[axis]) > 1 else 0 for axis, d in depth.items()}
    edges = {axis: np.cumsum([0, *sizes]).tolist() for axis, sizes in chunks.items()}
    record = np.dtype([(f"f{i}", dtype) for i, dtype in enumerate(dtypes)])
    values = pixels.values.rechunk(chunks)
    inputs = [values]
    if pixels.valid is not None:
        inputs.append(pixels.valid.rechunk(values.chunks[:ndim])[(..., None) if banded else ...])

    def map_chunk(values: np.ndarray, valid: Any = None, *, block_id: tuple[int, ...]) -> np.ndarray:
        chunk = Pixels(values, valid[..., 0] if banded and valid is not None else valid, banded, name)
        spans = [edges[axis][block_id[axis] : block_id[axis] + 2] for axis in depth]
        origin = [max(start - d, 0) for (start, _), d in zip(spans, depth.values(), strict=True)]
        area = [slice(start - o, stop - o) for (start, stop), o in zip(spans, origin, strict=True)]
        result = np.empty(chunk.shape, record)
        with serial():
            _fill(
                [result[field] for field in record.names or ()],
                function,
                chunk,
                area,
                origin,
                halo,
                side,
                None,
            )
        return result[..., area[0], area[1]]

    mapped = dask.array.map_blocks(
        map_chunk,
        *(dask.array.overlap.overlap(array, depth, boundary="none") for array in inputs),
        chunks=values.chunks[:ndim],
        drop_axis=[ndim] if banded else [],
        meta=np.empty((0,) * ndim, record),
    )
    return [mapped[field] for field in record.names or ()]
