"""Count pairs of grey codes: the co-occurrence matrix."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..compute.threads import contiguous, kernel, run_parallel, split
from ..compute.tiling import Window, sum_tiles
from ..images.pixels import Pixels

Encoder = Callable[[Pixels], np.ndarray]
"""Turns a block's grey values into a new uint16 array of codes. What it gives invalid pixels is ignored."""

PAIRS_PER_THREAD = 200_000
"""Below this much work, waking another thread costs more than it saves."""


def count_pairs(
    pixels: Pixels, encode: Encoder, size: int, offsets: np.ndarray, *, label: str = "Counting pairs"
) -> np.ndarray:
    """Count the pairs of valid pixels by their codes, tile by tile or chunk by chunk.

    Parameters
    ----------
    pixels
        An image or a volume, in memory or Dask-backed.
    encode
        Gives each valid pixel a code below `size`.
    offsets
        Rows of (dx, dy), or (dx, dy, dz) for a volume. One that does not fit in the image has no pairs.
    label
        What the progress bar says.

    Returns
    -------
    numpy.ndarray
        Integers (offset, code at [y, x], code at [y + dy, x + dx]).

    Examples
    --------
    >>> image = Pixels(np.array([[0, 0, 1], [0, 1, 1]]))
    >>> count_pairs(image, lambda block: block.grey().astype(np.uint16), 2, np.array([(1, 0)]))
    array([[[1, 2],
            [0, 1]]])
    """
    steps = np.zeros((len(offsets), 3), np.int64)
    steps[:, : pixels.ndim] = offsets
    halo = list(map(min, np.abs(offsets).max(axis=0).tolist()[::-1], pixels.shape))
    return sum_tiles(partial(_count_block, encode, size, steps), pixels, halo=halo, label=label)


def _count_block(
    encode: Encoder, size: int, steps: np.ndarray, block: Pixels, _: object, core: Window
) -> np.ndarray:
    codes = contiguous(encode(block), np.uint16)
    if block.valid is not None:
        _discard(codes.ravel(), contiguous(block.valid).ravel(), size)
    codes = codes.reshape(-1, *codes.shape[-2:])
    bounds = np.array([(0, 1), *((span.start, span.stop) for span in core)][-3:])
    counts = np.empty((len(steps), size, size), np.int64)
    parts = [slice(*part) for part in split(len(steps), least=PAIRS_PER_THREAD // codes.size)]
    run_parallel(lambda part: _count(codes, bounds, steps[part], counts[part]), parts)
    return counts


@kernel
def _discard(codes: np.ndarray, valid: np.ndarray, size: int) -> None:
    spare = np.uint16(size)
    for i in range(codes.size):
        code = codes[i]
        codes[i] = code if valid[i] else spare


@kernel
def _count(codes: np.ndarray, bounds: np.ndarray, steps: np.ndarray, counts: np.ndarray) -> None:
    """Count the pairs whose first pixel is within `bounds`. The code after the last marks an invalid pixel.

    Neighbours often fall in one cell, and each increment would wait for the last. So four pairs in a row go
    each to a table of its own, or to two tables where four would crowd the cache.
    """
    depth, height, width = codes.shape
    size = counts.shape[1]
    stride, one = np.uint32(size + 1), np.uint32(1)
    tables = np.empty((4 if size <= 72 and codes.size > 2**17 else 2, (size + 1) * (size + 1)), np.uint32)
    total, cells = tables[0], np.empty(width, np.uint32)
    t1, t2, t3 = tables[1], tables[2 % len(tables)], tables[3 % len(tables)]
    for k in range(len(steps)):
        dx, dy, dz = steps[k, 0], steps[k, 1], steps[k, 2]
        for table in range(len(tables)):
            for i in range(total.size):
                tables[table, i] = 0
        left = max(bounds[2, 0], -dx)
        length = max(min(bounds[2, 1], width - dx) - left, 0)
        for z in range(max(bounds[0, 0], -dz), min(bounds[0, 1], depth - dz)):
            for y in range(max(bounds[1, 0], -dy), min(bounds[1, 1], height - dy)):
                first, second = codes[z, y, left:], codes[z + dz, y + dy, left + dx :]
                for i in range(length):
                    cells[i] = first[i] * stride + second[i]
                for i in range(length // 4):
                    a, b, c, d = cells[4 * i], cells[4 * i + 1], cells[4 * i + 2], cells[4 * i + 3]
                    total[a] += one
                    t1[b] += one
                    t2[c] += one
                    t3[d] += one
                for i in range(length - length % 4, length):
                    total[cells[i]] += one
        for table in range(1, len(tables)):
            other = tables[table]
            for i in range(total.size):
                total[i] += other[i]
        for i in range(size):
            row, found = counts[k, i], total[i * (size + 1) :]
            for column in range(size):
                row[column] = found[column]
