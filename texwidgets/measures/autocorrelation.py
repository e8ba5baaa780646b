"""Count, exactly, the pairs of marked pixels at every offset up to a reach."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.fft

from ..compute.threads import run_parallel, split
from ..compute.tiling import Window

BLOCK_CELLS = 2**16
"""How many values are transformed at a time. At 1 MB they stay in cache from one step to the next."""


def count_listed(marked: np.ndarray, core: Window, offsets: np.ndarray) -> np.ndarray:
    """Count the pairs that begin in `core` at each of a few offsets, given in the order of the axes."""
    counts = np.zeros(len(offsets), np.int64)
    for index, offset in enumerate(offsets.tolist()):
        spans = [
            (max(span.start, -step), min(span.stop, size - step), step)
            for span, size, step in zip(core, marked.shape, offset, strict=True)
        ]
        if all(start < stop for start, stop, _ in spans):
            first = marked[tuple(slice(start, stop) for start, stop, _ in spans)]
            second = marked[tuple(slice(start + step, stop + step) for start, stop, step in spans)]
            counts[index] = np.count_nonzero(first & second)
    return counts


def count_within(marked: np.ndarray, core: Window, reach: Sequence[int]) -> np.ndarray:
    """Count the pairs that begin in `core` at every offset up to `reach`, by Fourier transforms.

    The first axis has the offsets 0 to its reach, and each other one those from minus to plus its reach. In
    float64 a count's error is about 1e-16 of the number of pixels, so rounding makes it exact.
    """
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
