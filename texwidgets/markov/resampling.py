"""Draw, for each of many neighbourhoods, one of the sample's sites with its Parzen weight."""

import math

import numpy as np

from ..compute.fastexp import fast_exp2
from ..compute.lanes import aligned_zeros
from ..compute.threads import contiguous, kernel, run_parallel, split
from .parzen import BLOCK, GROUP, dot_products

_NEGLIGIBLE = 16.0  # sites whose weight is this power of two below the nearest one's are passed over
_ROUNDING = 1e-5  # no window is narrower than float32 can resolve


class SiteSampler:
    """The vectors of the sample's sites, one a row, in units of the grey values' spread."""

    def __init__(self, vectors: np.ndarray) -> None:
        self._count, self._d = vectors.shape
        rows = np.zeros((math.ceil(self._count / BLOCK) * BLOCK, self._d + 1), np.float32)
        rows[: self._count, :-1] = vectors
        rows[:, -1] = -1e30  # so that the rows that only fill the last block are never drawn
        self._blocks = aligned_zeros((len(rows) // BLOCK, self._d + 1, BLOCK))
        self._blocks[:] = rows.reshape(-1, BLOCK, self._d + 1).transpose(0, 2, 1)
        self._squares = np.einsum("ij,ij->i", vectors, vectors)
        self.handicap(np.zeros(self._count))

    def handicap(self, extra: np.ndarray) -> None:
        """Add `extra` to each site's squared distance from now on."""
        last = self._blocks[:, -1].flatten()
        last[: self._count] = -(self._squares + extra) / 2
        self._blocks[:, -1] = last.reshape(-1, BLOCK)

    def draw(
        self, queries: np.ndarray, rng: np.random.Generator, *, share: float, least: float
    ) -> np.ndarray:
        """Return a site for each query, with probability in proportion to ``exp(-distance**2 / (2 h**2))``.

        ``h**2`` is ``least**2`` plus `share` of the squared distance to the nearest site.
        """
        queries, chances = contiguous(queries, np.float32), rng.random(len(queries))

        def draw_part(span: tuple[int, int]) -> np.ndarray:
            part = slice(*span)
            return _draw(queries[part], self._blocks, chances[part], share, least, aligned_zeros((BLOCK,)))

        parts = split(
            len(queries), least=2**22 // self._blocks.size, most=max(GROUP, 2**29 // self._blocks.size)
        )
        return np.concatenate(run_parallel(draw_part, parts))


@kernel
def _draw(
    queries: np.ndarray,
    blocks: np.ndarray,
    chances: np.ndarray,
    share: float,
    least: float,
    products: np.ndarray,
) -> np.ndarray:
    chosen = np.empty(len(queries), np.intp)
    peaks = np.empty((GROUP, len(blocks)))
    sites, totals = np.empty(len(blocks) * BLOCK, np.intp), np.empty(len(blocks) * BLOCK)
    for first in range(0, len(queries), GROUP):
        last = min(first + GROUP, len(queries))
        for block in range(len(blocks)):
            for i in range(first, last):
                peaks[i - first, block] = dot_products(queries, i, blocks, block, products)
        for i in range(first, last):
            top, square = -np.inf, 0.0
            for block in range(len(blocks)):
                top = max(top, peaks[i - first, block])
            for k in range(queries.shape[1]):
                square += queries[i, k] ** 2
            nearest = max(square - 2 * top, 0.0)
            scale = math.log2(math.e) / (least**2 + share * nearest + _ROUNDING)
            lowest, count, total = top - _NEGLIGIBLE / scale, 0, 0.0
            for block in range(len(blocks)):
                if peaks[i - first, block] >= lowest:
                    dot_products(queries, i, blocks, block, products)
                    for j in range(BLOCK):
                        if products[j] >= lowest:
                            total += fast_exp2((products[j] - top) * scale)
                            sites[count], totals[count] = block * BLOCK + j, total
                            count += 1
            pick = 0
            while pick < count - 1 and totals[pick] <= chances[i] * total:
                pick += 1
            chosen[i] = sites[pick]
    return chosen
