"""The Parzen sum (P 4, 5, 8), in logs.

Grey values are centred and scaled so that a term is ``2 ** (-|z - Z|**2 / 2)``. Its exponent is then a
float32 dot product, or float64 differences wherever that product would lose digits.

The sample's distinct vectors are sorted by a *key*, their projection on one direction, into blocks. Since
``|z - Z| >= |key(z) - key(Z)|``, a site visits blocks outward from its own key and stops once all that remain
cannot matter. What is computed for a site depends on its vector alone, so equal neighbourhoods get equal
densities to the last bit, in any tile and on any thread.
"""

import math

import numpy as np

from ..compute.fastexp import fast_exp2
from ..compute.lanes import WIDTH, add, aligned_zeros, largest, load, maximum, multiply, spread, store
from ..compute.threads import fast_kernel, kernel, run_parallel, split

TOLERANCE = 1e-4
"""The terms that are passed over add up to less than this part of the sum."""

BLOCK = 4 * WIDTH
GROUP = 64  # sites that visit a block in turn, while it is in the fastest cache
_PRODUCTS_A_TASK = 2**27
_FLOAT32_ROOM = 3000.0  # exponents' parts up to this over sqrt(d) leave an error below about 2e-4
_FAR = 1e150  # scaled values are clipped here, where their squares still fit in float64
_NOTHING = -1e305


class ParzenSum:
    """A Gaussian kernel density of the rows of `vectors`."""

    def __init__(self, vectors: np.ndarray, bandwidth: float) -> None:
        self.n, self.d = vectors.shape
        self._centre = float(vectors[:, 0].mean())
        self._scale = math.sqrt(math.log2(math.e)) / bandwidth
        self._log_volume = self.d * (math.log(bandwidth) + math.log(2 * math.pi) / 2)
        direction = 1 + np.sin(np.arange(self.d) ** 2 + 1.0) / 100  # uneven, so that only twins share a key
        self._direction = direction / np.linalg.norm(direction)
        self._vectors = self._scaled(vectors)
        self._own_sites = np.arange(self.n) * self.d, np.arange(self.d)
        keys = _project(self._vectors, *self._own_sites, self._direction)
        ranked = np.argsort(keys)
        capacity = math.ceil(self.n / BLOCK)
        exact = np.zeros((capacity, self.d + 1, BLOCK))
        rough = aligned_zeros(exact.shape)
        norms = np.zeros(capacity)
        firsts = _pack(self._vectors, ranked, exact, rough, norms)
        self._blocks = (keys[firsts], rough, exact, norms)

    def at_sites(
        self, plane: np.ndarray, sites: np.ndarray, offsets: np.ndarray, own: np.ndarray | None = None
    ) -> np.ndarray:
        """Return the log density of each vector ``plane.flat[site + offsets]``.

        Where `own` is true, that vector is one of the sample's, and is left out of its own sum.
        """
        own = np.zeros(len(sites), bool) if own is None else own
        return self._evaluate(self._scaled(plane), sites, offsets, own)

    def leave_one_out(self) -> np.ndarray:
        """Return the log density of each of the sample's vectors, given all the others."""
        return self._evaluate(self._vectors, *self._own_sites, np.ones(self.n, bool))

    def _scaled(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            scaled = values.ravel() - self._centre
            scaled *= self._scale
        return scaled.clip(-_FAR, _FAR, out=scaled)

    def _evaluate(
        self, values: np.ndarray, sites: np.ndarray, offsets: np.ndarray, own: np.ndarray
    ) -> np.ndarray:
        keys = _project(values, sites, offsets, self._direction)
        ranked = np.argsort(keys)
        homes = np.searchsorted(self._blocks[0], keys[ranked]).clip(max=len(self._blocks[0]) - 1)
        margin = math.log2(self.n / TOLERANCE)
        sums = np.empty(len(sites))

        def sum_part(span: tuple[int, int]) -> None:
            chosen = ranked[slice(*span)]
            queries = (sites[chosen], keys[chosen], homes[slice(*span)], own[chosen])
            sums[chosen] = _log2_sums(values, offsets, *queries, *self._blocks, margin)

        most = max(GROUP, _PRODUCTS_A_TASK // (self.n * self.d))
        run_parallel(sum_part, split(len(sites), least=most // 4, most=most), label="Parzen sums")
        return sums * math.log(2) - np.where(own, math.log(self.n - 1), math.log(self.n)) - self._log_volume


@kernel
def _project(values: np.ndarray, sites: np.ndarray, offsets: np.ndarray, direction: np.ndarray) -> np.ndarray:
    keys = np.empty(len(sites))
    for i in range(len(sites)):
        key = 0.0
        for k in range(len(offsets)):
            key += direction[k] * values[np.uintp(sites[i] + offsets[k])]
        keys[i] = key
    return keys


@kernel
def _pack(
    vectors: np.ndarray, ranked: np.ndarray, exact: np.ndarray, rough: np.ndarray, norms: np.ndarray
) -> np.ndarray:
    """Lay the distinct vectors out in blocks, one a lane, and return a site that has each.

    After the d values, `exact` holds log2 of the vector's count, and `rough` that less half its square.
    """
    d = exact.shape[1] - 1
    firsts = np.empty(len(ranked), np.intp)
    distinct = start = 0
    for i in range(1, len(ranked) + 1):
        same, k = i < len(ranked), 0
        while same and k < d:
            same = vectors[ranked[i] * d + k] == vectors[ranked[start] * d + k]
            k += 1
        if same:
            continue
        block, lane, norm = distinct // BLOCK, distinct % BLOCK, 0.0
        for k in range(d):
            value = vectors[ranked[start] * d + k]
            exact[block, k, lane] = rough[block, k, lane] = value
            norm += value * value / 2
        exact[block, d, lane] = math.log2(i - start)
        rough[block, d, lane] = exact[block, d, lane] - norm
        norms[block] = max(norms[block], norm)
        firsts[distinct] = ranked[start]
        distinct, start = distinct + 1, i
    for lane in range((distinct - 1) % BLOCK + 1, BLOCK):
        exact[distinct // BLOCK, d, lane], rough[distinct // BLOCK, d, lane] = _NOTHING, -3e38
    return firsts[:distinct]


@kernel
def dot_products(vectors: np.ndarray, i: int, rough: np.ndarray, block: int, out: np.ndarray) -> float:
    """Put ``[*vectors[i], 1] @ rough[block]`` in `out`, and return the largest."""
    d = vectors.shape[1]
    for part in range(0, BLOCK, WIDTH):
        start = block * (d + 1) * BLOCK + part
        products = load(rough, start + d * BLOCK)
        for k in range(d):
            products = add(
                products, multiply(spread(vectors[np.uintp(i), k]), load(rough, start + k * BLOCK))
            )
        store(out, part, products)
    peaks = load(out, 0)
    for part in range(WIDTH, BLOCK, WIDTH):
        peaks = maximum(peaks, load(out, part))
    return largest(peaks)


@fast_kernel
def _sum_of_powers(exponents: np.ndarray, shift: np.float32) -> np.float32:
    total = np.float32(0)
    for j in range(BLOCK):
        total += fast_exp2(exponents[j] + shift)
    return total


@kernel
def _exact_exponents(
    values: np.ndarray,
    site: int,
    offsets: np.ndarray,
    exact: np.ndarray,
    block: int,
    left_out: int,
    wide: np.ndarray,
    narrow: np.ndarray,
) -> float:
    """Return a block's largest exponent, and put each one's difference from it in `narrow`."""
    d = len(offsets)
    for lane in range(BLOCK):
        wide[lane] = 0.0
    for k in range(d):
        value = values[site + offsets[k]]
        for lane in range(BLOCK):
            wide[lane] -= 0.5 * (value - exact[block, k, lane]) ** 2
    if left_out >= 0 and wide[left_out] == 0:
        twins = np.rint(2.0 ** exact[block, d, left_out]) - 1
        wide[left_out] = math.log2(twins) - exact[block, d, left_out] if twins else _NOTHING
    top = _NOTHING
    for lane in range(BLOCK):
        wide[lane] += exact[block, d, lane]
        top = wide[lane] if wide[lane] > top else top
    for lane in range(BLOCK):
        narrow[lane] = wide[lane] - top
    return top


@kernel
def _log2_sums(
    values: np.ndarray,
    offsets: np.ndarray,
    sites: np.ndarray,
    keys: np.ndarray,
    homes: np.ndarray,
    own: np.ndarray,
    sample_keys: np.ndarray,
    rough: np.ndarray,
    exact: np.ndarray,
    norms: np.ndarray,
    margin: float,
) -> np.ndarray:
    """Return log2 of each site's sum. Sites come sorted by key; `homes` is their place in `sample_keys`."""
    d, blocks = len(offsets), (len(sample_keys) + BLOCK - 1) // BLOCK
    room = _FLOAT32_ROOM / math.sqrt(d)
    result = np.empty(len(sites))
    vectors, wide, narrow = np.empty((GROUP, d), np.float32), np.empty(BLOCK), np.empty(BLOCK, np.float32)
    # A site's sum so far is sums * 2**shifts, and its largest term is 2**tops.
    state = np.empty((4, GROUP))
    squares, tops, shifts, sums = state[0], state[1], state[2], state[3]
    for first in range(0, len(sites), GROUP):
        count = min(GROUP, len(sites) - first)
        for i in range(count):
            squares[i], tops[i], shifts[i], sums[i] = 0.0, _NOTHING, _NOTHING, 0.0
            for k in range(d):
                value = values[sites[first + i] + offsets[k]]
                vectors[i, k] = value
                squares[i] += value * value / 2
        for step in (1, -1):
            block = homes[first] // BLOCK if step > 0 else homes[first + count - 1] // BLOCK - 1
            wanted = True
            while wanted and 0 <= block < blocks:
                wanted = False
                edge = sample_keys[block * BLOCK if step > 0 else block * BLOCK + BLOCK - 1]
                for i in range(count):
                    j, top = np.uintp(first + i), tops[i]
                    home = homes[j] // BLOCK
                    if (block < home) == (step > 0):  # its turn has not come
                        wanted = True
                        continue
                    if block != home and (edge - keys[j]) ** 2 / 2 > margin - top:
                        continue
                    wanted = True
                    base, size = -squares[i], squares[i] + norms[block]
                    peak = dot_products(vectors, i, rough, block, narrow) + base
                    leave_out = block == home and own[j]
                    if size > room or leave_out:
                        if size < 1e30 and peak + size * d * 2e-7 < top - margin:
                            continue
                        lane = homes[j] % BLOCK if leave_out else -1
                        peak = base = _exact_exponents(
                            values, sites[j], offsets, exact, block, lane, wide, narrow
                        )
                    tops[i] = max(top, peak)
                    if peak > shifts[i] + 60:
                        sums[i] *= fast_exp2(shifts[i] - peak)
                        shifts[i] = peak
                    sums[i] += _sum_of_powers(narrow, np.float32(base - shifts[i]))
                block += step
        for i in range(count):
            result[first + i] = shifts[i] + math.log2(sums[i])
    return result
