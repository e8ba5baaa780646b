"""Count, exactly, the pairs of marked pixels at every offset up to a reach."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.fft
from numba.extending import intrinsic

from ..compute.threads import kernel, run_parallel, split
from ..compute.tiling import Window

FEW_OFFSETS = 3000
"""Up to this many offsets, each is counted by itself. Timed on 512² and 2048², the transforms draw level near
6,000; half of that allows for processors that count bits more slowly."""

WORDS_PER_THREAD = 2**20
"""Below this much counting, about 0.3 ms, waking another thread saves nothing."""

BLOCK_CELLS = 2**16
"""How many values are transformed at a time. At 1 MB they stay in cache from one step to the next."""


def count_listed(marked: np.ndarray, core: Window, offsets: np.ndarray) -> np.ndarray:
    """Count the pairs that begin in `core` at each of some offsets, given in the order of the axes.

    The pixels are laid out flat as bits, with a blank margin after each row and slice. An offset is then a
    shift, and one instruction counts 64 pairs.
    """
    margins = np.abs(offsets).max(axis=0)
    shape = marked.shape + margins
    jumps = offsets @ [math.prod(shape[axis + 1 :]) for axis in range(marked.ndim)]
    lead = int(np.abs(jumps).max()) // 64 + 1  # blank words before the first pixel, and after the last

    def pack(window: Window) -> np.ndarray:
        sheet = np.zeros(shape, bool)
        sheet[window] = marked[window]
        packed = np.packbits(sheet[: len(marked)], bitorder="little")
        words = np.zeros(packed.size // 8 + 2 * lead + 2, "<u8")
        words[lead:].view(np.uint8)[: packed.size] = packed
        return words

    seconds = pack(tuple(slice(0, size) for size in marked.shape))
    firsts = (seconds if marked[core].shape == marked.shape else pack(core))[lead : -lead - 1]
    parts = split(len(jumps), least=WORDS_PER_THREAD // len(firsts))
    starts = jumps + 64 * lead
    return np.concatenate(
        run_parallel(lambda part: _count_bits(firsts, seconds, starts[slice(*part)]), parts)
    )


@kernel
def _count_bits(firsts: np.ndarray, seconds: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Count the bits that `firsts` shares with the bits of `seconds` from each of `starts` on."""
    counts = np.zeros(len(starts), np.int64)
    for index in range(len(starts)):
        words, shift = seconds[starts[index] // 64 :], np.uint64(starts[index] % 64)
        total = np.uint64(0)
        for i in range(len(firsts)):
            carried = words[i + 1] << np.uint64(1) << (np.uint64(63) - shift)  # a shift by 64 is undefined
            total += _ones(firsts[i] & (words[i] >> shift | carried))  # type: ignore[call-arg]
        counts[index] = total
    return counts


@intrinsic
def _ones(_typing: Any, word: Any) -> Any:
    """Count a word's set bits, in a kernel."""
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


def count_within(marked: np.ndarray, core: Window, reach: Sequence[int]) -> np.ndarray:
    """Count the pairs that begin in `core` at every offset up to `reach`.

    The first axis has the offsets 0 to its reach, and each other one those from minus to plus its reach.
    """
    shape = (reach[0] + 1, *(2 * r + 1 for r in reach[1:]))
    if math.prod(shape) > FEW_OFFSETS:
        return _count_by_transforms(marked, core, reach)
    offsets = np.indices(shape).reshape(len(shape), -1).T - [0, *reach[1:]]
    return count_listed(marked, core, offsets).reshape(shape)


def _count_by_transforms(marked: np.ndarray, core: Window, reach: Sequence[int]) -> np.ndarray:
    """In float64 a count's error is about 1e-16 of the number of pixels, so rounding makes it exact."""
    lengths = [scipy.fft.next_fast_len(n + r, real=True) for n, r in zip(marked.shape, reach, strict=True)]
    spectra = [_transform_planes(marked, lengths)]
    if marked[core].shape != marked.shape:
        inside = np.zeros_like(marked)
        inside[core] = marked[core]
        spectra.append(_transform_planes(inside, lengths))
    columns = [spectrum.reshape(len(spectrum), -1) for spectrum in spectra]

    def correlate_columns(part: tuple[int, int]) -> None:
        """Go along the first axis and back. The offsets that are wanted overwrite what was read."""
        waves = [scipy.fft.fft(array[:, slice(*part)].T, lengths[0]) for array in columns]
        if len(waves) == 1:  # the power is real, which halves the way back
            power = np.square(waves[0].real)
            power += np.square(waves[0].imag)
            back = scipy.fft.ihfft(power)
        else:
            back = scipy.fft.ifft(waves[0] * waves[1].conj(), overwrite_x=True)
        columns[0][:kept, slice(*part)] = back[:, :kept].T

    kept = min(reach[0] + 1, len(marked))
    run_parallel(correlate_columns, _blocks(columns[0].shape[1], lengths[0]), label="Counting pairs")
    counts = np.zeros((reach[0] + 1, *(2 * r + 1 for r in reach[1:])), np.int64)
    wanted = np.ix_(*(np.arange(-r, r + 1) % n for r, n in zip(reach[1:], lengths[1:], strict=True)))

    def transform_back(part: tuple[int, int]) -> None:
        planes = scipy.fft.irfftn(spectra[0][slice(*part)], lengths[1:])
        counts[slice(*part)] = np.rint(planes[:, *wanted])

    run_parallel(transform_back, _blocks(kept, math.prod(lengths[1:])))
    return counts


def _transform_planes(marked: np.ndarray, lengths: Sequence[int]) -> np.ndarray:
    """Transform along all axes but the first. The zeros that pad that axis need no transform."""
    spectrum = np.empty((len(marked), *lengths[1:-1], lengths[-1] // 2 + 1), complex)

    def transform(part: tuple[int, int]) -> None:
        spectrum[slice(*part)] = scipy.fft.rfftn(marked[slice(*part)], lengths[1:])

    run_parallel(transform, _blocks(len(marked), math.prod(lengths[1:])))
    return spectrum


def _blocks(count: int, cells_each: int) -> list[Any]:
    size = max(BLOCK_CELLS // cells_each, 1)
    return split(count, least=size, most=size)
