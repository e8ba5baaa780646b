"""Each value's exact quantile among all the values: the share below it, and half the share equal to it."""

import numpy as np

from ..compute.threads import contiguous, kernel, run_parallel, split

_LEAST = 2**17  # values a thread
_FEW, _SLOT_BITS = 2**12, 14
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
    size, spans = values.size, split(values.size, least=_LEAST)
    index_bits = 2 ** size.bit_length() - 1
    exact = values.dtype == np.float32 and index_bits < 2**29  # the index displaces only zeros
    keys, result, mixed = np.empty(size, np.int64), np.empty(size), np.zeros(size, bool)
    run_parallel(lambda span: _write_keys(values, *span, index_bits, keys), spans)
    _sort(keys, spans)
    run_parallel(lambda span: _write_quantiles(values, keys, *span, index_bits, exact, result, mixed), spans)
    if mixed.any():  # values that differ only in the bits that their index displaced
        ranks = np.flatnonzero(mixed)
        places = keys[ranks] & index_bits
        _, which, counts = np.unique(values[places], return_inverse=True, return_counts=True)
        result[places] = ((ranks[np.cumsum(counts) - counts] + counts / 2) / size)[which]
    return result


def _sort(keys: np.ndarray, spans: list[tuple[int, int]]) -> None:
    """Sort in place: give each span its own keys by halving, then sort the spans on the pool."""

    def halve(group: list[tuple[int, int]]) -> None:
        if middle := len(group) // 2:
            keys[group[0][0] : group[-1][1]].partition(group[middle][0] - group[0][0])
            halve(group[:middle])
            halve(group[middle:])

    halve(spans)
    run_parallel(lambda span: keys[slice(*span)].sort(), spans)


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
def _write_keys(values: np.ndarray, start: int, stop: int, index_bits: int, keys: np.ndarray) -> None:
    """Join each value's leading bits to its index, so that a sort does the work of a far slower argsort."""
    for i in range(np.uintp(start), np.uintp(stop)):
        bits = np.float64(values[i] + 0.0).view(np.int64)  # adding turns -0.0 into 0.0
        bits ^= (bits >> 63) & (2**63 - 1)  # negative floats' bits run backwards
        keys[i] = (bits & ~index_bits) | np.int64(i)


@kernel
def _write_quantiles(
    values: np.ndarray,
    keys: np.ndarray,
    start: int,
    stop: int,
    index_bits: int,
    exact: bool,
    result: np.ndarray,
    mixed: np.ndarray,
) -> None:
    """Go through the runs of equal leading bits that start in a span; mark as `mixed` any that is no tie."""
    size = len(keys)
    while 0 < start < stop and keys[start] | index_bits == keys[start - 1] | index_bits:
        start += 1
    while start < stop:
        end, first, differs = start + 1, keys[start] & index_bits, False
        while end < size and keys[end] | index_bits == keys[start] | index_bits:
            differs |= not exact and values[keys[end] & index_bits] != values[first]
            end += 1
        quantile = (start + end) / 2 / size
        for rank in range(start, end):
            result[keys[rank] & index_bits], mixed[rank] = quantile, differs
        start = end
