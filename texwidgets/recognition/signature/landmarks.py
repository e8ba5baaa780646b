"""The neighbourhoods at which the signature takes Parzen-kernel responses.

They are clustered from seeded noise with the spectra of natural images, not from the sample. So no held-out
window has helped to choose them, and several samples can share one pass over an image.
"""

import functools

import numpy as np

from ...compute.threads import single_blas
from ...markov.neighbourhoods import neighbourhood

RING = [(0, 0), (0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, -1), (-1, 1)]
"""A site and its eight nearest, with each neighbour two places before its opposite."""


@functools.cache
def read_offsets(order: int) -> np.ndarray:
    """Return the (dy, dx) that a site reads: the ring, then the rest. The neighbourhood is a prefix."""
    return np.array(RING + [offset for offset in neighbourhood(order).tolist() if tuple(offset) not in RING])


@functools.cache
def landmarks(order: int, count: int) -> np.ndarray:
    """Return `count` typical mean-free neighbourhoods of at most unit length, one a row."""
    offsets = read_offsets(order)[: len(neighbourhood(order)) + 1]
    rng, side = np.random.default_rng(0), 40
    frequency = np.hypot(np.fft.fftfreq(side)[:, None], np.fft.rfftfreq(side)) + 0.02
    y, x = np.indices((side, side)).reshape(2, -1, 1)
    parts = []
    for slope in (1, 2):
        noise = np.fft.irfft2(np.fft.rfft2(rng.normal(size=(side, side))) / frequency**slope)
        parts.append(noise[(y + offsets[:, 0]) % side, (x + offsets[:, 1]) % side])
    patches = np.concatenate(parts)
    patches -= patches.mean(axis=1, keepdims=True)
    patches /= np.linalg.norm(patches, axis=1, keepdims=True)
    from scipy.cluster.vq import kmeans2

    with single_blas:
        return kmeans2(patches, patches[rng.choice(len(patches), count, replace=False)], 6)[0].astype("f4")
