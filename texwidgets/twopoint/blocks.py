"""Add up a statistic over the blocks of an image: tiles on the thread pool, or Dask's chunks."""

import itertools
import math
import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..compute.threads import run_parallel, serial
from ..images.pixels import Pixels

BLOCK = 2**19
"""About how many pixels a tile holds, without its halo."""

Core = tuple[slice, ...]
BlockFunction = Callable[[Pixels, Core], Any]
"""Takes a block in memory with its halo, and the place of the block proper in it. The block may have no valid
pixel. Returns a new array or list: results are joined by ``+``, in any order."""


def sum_blocks(
    function: BlockFunction, pixels: Pixels, *, halo: Sequence[int] | None = None, label: str
) -> Any:
    """Add up `function` over blocks that hold each pixel once, with `halo` more along each axis."""
    if is_one_block(pixels):
        return function(pixels, tuple(slice(0, size) for size in pixels.shape))
    halo = halo or [0] * pixels.ndim
    if pixels.lazy:
        return _sum_chunks(function, pixels, halo)
    total: list[Any] = []
    lock = threading.Lock()

    def add(spans: Sequence[tuple[int, int]]) -> None:
        outer, core = _surround(spans, halo)
        result = function(pixels[outer], core)
        with lock:
            if total:
                total[0] += result
            else:
                total.append(result)

    run_parallel(add, itertools.product(*_cuts(pixels.shape, halo)), label=label)
    return total[0]


def is_one_block(pixels: Pixels) -> bool:
    """Tell whether the whole image is in memory and no larger than a tile."""
    return not pixels.lazy and math.prod(pixels.shape) <= BLOCK


def _cuts(shape: tuple[int, ...], halo: Sequence[int]) -> list[list[tuple[int, int]]]:
    """Halve the longest side until a tile is small enough; rows count for less, as long ones are quick."""
    parts = [1] * len(shape)
    while math.prod(shape) > BLOCK * math.prod(parts):
        lengths = [
            size / count / max(depth, 2) for size, count, depth in zip(shape, parts, halo, strict=True)
        ]
        lengths[-1] /= 8
        axis = lengths.index(max(lengths))
        if shape[axis] < 4 * halo[axis] * parts[axis]:
            break
        parts[axis] *= 2
    return [
        list(itertools.pairwise(sorted({size * i // count for i in range(count + 1)})))
        for size, count in zip(shape, parts, strict=True)
    ]


def _surround(spans: Sequence[tuple[int, int]], halo: Sequence[int]) -> tuple[Core, Core]:
    """Return a block with its halo as a part of the image, and the block proper as a part of that."""
    outer = tuple(slice(max(a - depth, 0), b + depth) for (a, b), depth in zip(spans, halo, strict=True))
    return outer, tuple(slice(a - o.start, b - o.start) for (a, b), o in zip(spans, outer, strict=True))


def _sum_chunks(function: BlockFunction, pixels: Pixels, halo: Sequence[int]) -> Any:
    import dask.array
    from dask.array.overlap import ensure_minimum_chunksize, overlap

    ndim, banded, name = pixels.ndim, pixels.banded, pixels.name
    chunks = {
        axis: ensure_minimum_chunksize(max(depth, 1), pixels.values.chunks[axis])
        for axis, depth in enumerate(halo)
    }
    depths = {axis: depth if len(chunks[axis]) > 1 else 0 for axis, depth in enumerate(halo)}
    spans = [list(itertools.pairwise(itertools.accumulate(sizes, initial=0))) for sizes in chunks.values()]
    arrays = [pixels.values] if pixels.valid is None else [pixels.values, pixels.valid]

    def one_chunk(*blocks: np.ndarray, block_id: tuple[int, ...]) -> np.ndarray:
        valid = None if len(blocks) == 1 else blocks[1][..., 0] if banded else blocks[1]
        _, core = _surround([spans[axis][block_id[axis]] for axis in range(ndim)], list(depths.values()))
        boxed = np.empty((1,) * blocks[0].ndim, object)
        with serial():
            boxed[(0,) * boxed.ndim] = function(Pixels(blocks[0], valid, banded, name), core)
        return boxed

    arrays = [overlap(array.rechunk(chunks), depths, boundary="none") for array in arrays]
    arrays[1:] = [valid[..., None] if banded else valid for valid in arrays[1:]]
    ones = (1,) * arrays[0].ndim
    results = dask.array.map_blocks(one_chunk, *arrays, chunks=ones, meta=np.empty((0,) * len(ones), object))
    return dask.array.reduction(results, _sum_boxed, _sum_boxed, dtype=object, keepdims=True).compute().item()


def _sum_boxed(boxes: np.ndarray, axis: Any, keepdims: Any) -> np.ndarray:
    return np.add.reduce(boxes, axis=axis, keepdims=keepdims)
