"""Each value's exact quantile among all the values: the share below it, and half the share equal to it."""

import itertools

import numpy as np

from ..compute.threads import contiguous, kernel, run_parallel, split

_LEAST = 2**15  # values a thread: fewer are sorted sooner than a thread wakes
_MOST_PARTS = 8  # each part reads all the values, so more threads gain little
_FEW, _SLOT_BITS = 2**12, 14  # a hash table that is at most a quarter full, and fits the fastest cache
_SCATTER = 0x9E3779B97F4A7C15  # 2**64 over the golden ratio, whose multiples spread evenly


def index_distinct(values: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """Return each value's index and the indices in order of value, if the distinct values are few.

    Examples
    --------
    >>> index, order = index_distinct(np.tile([0.9, 0.1, 0.9], 100))
    >>> index[:3].tolist(), order.tolist()
    ([0, 1, 0], [1, 0])
    """
    index, found = np.empty(values.size, np.intp), np.empty(min(values.size // 8, _FEW), values.dtype)
    count = _index(contiguous(values), np.full(2**_SLOT_BITS, -1, np.int16), found, index)
    return (index, np.argsort(found[:count])) if count else None


def mid_quantiles(values: np.ndarray) -> np.ndarray:
    """Return the quantile of each of a flat array of finite values.

    Examples
    --------
    >>> mid_quantiles(np.array([0.9, 0.1, 0.2, 0.2]))
    array([0.875, 0.125, 0.5  , 0.5  ])
    """
    values = contiguous(values)
    index_bits = 2 ** values.size.bit_length() - 1
    result = np.empty(values.size)

    def rank_between(limits: tuple[float, float]) -> None:
        keys, below, bits_lost = _keys_between(values, *limits, index_bits)
        keys.sort()
        exact = not bits_lost and values.dtype.kind == "f"
        ranks = _write_quantiles(values, keys, below, index_bits, exact, result).nonzero()[0]
        if ranks.size:  # of values that differ only in the bits that their index displaced
            places = keys[ranks] & index_bits
            _, which, counts = np.unique(values[places], return_inverse=True, return_counts=True)
            starts = below + ranks[np.cumsum(counts) - counts]
            result[places] = ((starts + counts / 2) / values.size)[which]

    run_parallel(rank_between, itertools.pairwise(_equal_shares(values)))
    return result


def _equal_shares(values: np.ndarray) -> list[float]:
    """Return limits that give each thread about as many of the values."""
    parts = min(len(split(values.size, least=_LEAST)), _MOST_PARTS)
    if parts == 1:
        return [-np.inf, np.inf]
    sample = np.sort(values[:: values.size // 1024 | 1])
    return [-np.inf, *(float(sample[sample.size * i // parts]) for i in range(1, parts)), np.inf]


@kernel
def _index(values: np.ndarray, slots: np.ndarray, found: np.ndarray, index: np.ndarray) -> int:
    """Number the values as they first appear, with a hash table. Return their count, or 0 if too many."""
    count = 0
    for i in range(values.size):
        bits = np.float64(values[i] + 0.0).view(np.uint64)  # adding turns -0.0 into 0.0
        slot = np.intp((bits * np.uint64(_SCATTER)) >> np.uint64(64 - _SLOT_BITS))
        while slots[slot] >= 0 and found[slots[slot]] != values[i]:
            slot = (slot + 1) % 2**_SLOT_BITS
        if slots[slot] < 0:
            if count == len(found):
                return 0
            slots[slot], found[count] = count, values[i]
            count += 1
        index[i] = slots[slot]
    return count


@kernel
def _keys_between(
    values: np.ndarray, low: float, high: float, index_bits: int
) -> tuple[np.ndarray, int, bool]:
    """Return a key for each value from `low` up to `high`, how many lie below, and whether a key lost bits.

    A key joins a value's leading bits to its index, so that a sort does the work of a far slower argsort.
    """
    below = upto = 0
    for i in range(values.size):
        below += 1 if np.float64(values[i]) < low else 0
        upto += 1 if np.float64(values[i]) < high else 0
    keys = np.empty(upto - below + 1, np.int64)
    count, used_bits = np.intp(0), np.int64(0)
    for i in range(values.size):
        value = np.float64(values[i]) + 0.0  # adding turns -0.0 into 0.0
        bits = np.float64(value).view(np.int64)
        used_bits |= bits
        bits ^= (bits >> 63) & (2**63 - 1)  # negative floats' bits run backwards
        keys[np.uintp(count)] = (bits & ~index_bits) | i  # written over if unwanted: a branch would be slower
        count += (low <= value) & (value < high)
    return keys[:count], below, bool(used_bits & index_bits)


@kernel
def _write_quantiles(
    values: np.ndarray, keys: np.ndarray, below: int, index_bits: int, exact: bool, result: np.ndarray
) -> np.ndarray:
    """Give each run of sorted keys with equal leading bits its quantile. Mark the runs that are no ties."""
    mixed = np.empty(len(keys), np.bool_)
    start = 0
    while start < len(keys):
        end, first, differs = start + 1, keys[start] & index_bits, False
        while end < len(keys) and keys[end] | index_bits == keys[start] | index_bits:
            differs |= not exact and values[keys[end] & index_bits] != values[first]
            end += 1
        quantile = (below + (start + end) / 2) / len(values)
        for rank in range(start, end):
            result[np.uintp(keys[rank] & index_bits)] = quantile
            mixed[rank] = differs
        start = end
    return mixed
