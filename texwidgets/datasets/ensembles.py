"""Seeded generators of stationary random textures.

Each is made on a torus, so no place differs from another, and scaled by constants, never by one
realisation's own range, so that realisations vary as much as they should.
"""

import math
from collections.abc import Callable

import numpy as np
import xarray as xr

from ..checks import check_choice, check_integer, refuse

MAX_PIXELS = 2**28
"""The most pixels in all the images of one ensemble."""

_SMALLEST_TORUS = 64  # over twice a fibre's length, so that none wraps round to meet itself


def ensemble(kind: str, *, n: int = 12, size: int = 256, seed: int = 0) -> list[xr.DataArray]:
    """Return independent realisations of a stationary texture.

    Parameters
    ----------
    kind : {"granite", "fibrous", "lumpy", "gaussian"}
        "granite": interlocking grains of three minerals. "fibrous": thin fibres, most of them near one
        direction. "lumpy": Gaussian blobs at Poisson positions, the lumpy background of medical imaging.
        "gaussian": a Gaussian field whose correlation at distance r is ``exp(-r**2 / 9)``.
    n : int, default 12
        The number of images. They may hold 2**28 pixels in all.
    size : int, default 256
        The side of each, at most 8192.
    seed : int, default 0
        The same seed gives the same images; a larger `n` adds to them.

    Returns
    -------
    list of xarray.DataArray
        uint8 images, with dims (y, x).

    See Also
    --------
    texture : A real photograph.
    texwidgets.TextureClass : The mean and the spread of an ensemble.

    References
    ----------
    .. [1] A. A. Goon and J. P. Rolland, "Texture classification based on comparison of second-order
       statistics. I", J. Opt. Soc. Am. A 16 (1999), Fig. 8. These kinds stand in for its unpublished images.

    Examples
    --------
    >>> images = ensemble("granite", n=3, size=32)
    >>> len(images), images[0].shape, images[0].dtype.name
    (3, (32, 32), 'uint8')
    """
    draw = _GENERATORS[check_choice("kind", kind, KINDS)]
    n, size = check_integer("n", n, 1, 100_000), check_integer("size", size, 1, 8192)
    seed = check_integer("seed", seed, 0)
    if n * size**2 > MAX_PIXELS:
        raise refuse("n", n, f"at size={size}, the limit of {MAX_PIXELS:,} pixels is {MAX_PIXELS // size**2}")
    images = []
    for index in range(n):
        field = draw(np.random.default_rng([seed, KINDS.index(kind), index]), max(size, _SMALLEST_TORUS))
        values = np.rint(field[:size, :size]).clip(0, 255).astype(np.uint8)
        images.append(xr.DataArray(values, dims=("y", "x"), name=kind))
    return images


def _blur(field: np.ndarray, sigma: float) -> np.ndarray:
    """Convolve round the torus with a Gaussian of unit sum."""
    gain = np.exp(-2 * (np.pi * sigma * np.fft.fftfreq(len(field))) ** 2).astype(np.float32)
    spectrum = np.fft.rfft2(field.astype(np.float32, copy=False))
    spectrum *= gain[:, None]
    spectrum *= gain[: spectrum.shape[1]]
    return np.fft.irfft2(spectrum, field.shape)


def _noise(rng: np.random.Generator, size: int, sigma: float = 0) -> np.ndarray:
    """Return a Gaussian field of unit variance: white noise, blurred by `sigma`."""
    white = rng.standard_normal((size, size), np.float32)
    return _blur(white, sigma) * (2 * math.sqrt(math.pi) * sigma) if sigma else white


# The generators' numbers were chosen by eye, so that each kind spans most of 0 to 255 and is rarely clipped.


def _gaussian(rng: np.random.Generator, size: int) -> np.ndarray:
    return 127.5 + 32 * _noise(rng, size, 1.5)


def _lumpy(rng: np.random.Generator, size: int) -> np.ndarray:
    density, width = 0.02, 3.0
    lumps = _blur(rng.poisson(density, (size, size)), width)
    deviation = math.sqrt(density / (4 * math.pi)) / width
    return 100 + 28 * (lumps - density) / deviation + 4 * _noise(rng, size)


def _granite(rng: np.random.Generator, size: int) -> np.ndarray:
    quartz, mica = _noise(rng, size, 2.2) > 0.1, _noise(rng, size, 1.3) > 1.0
    minerals = np.where(mica, 50, np.where(quartz, 185, 125))
    return _blur(minerals, 0.6) + 9 * _noise(rng, size, 0.8) + 4 * _noise(rng, size)


def _fibrous(rng: np.random.Generator, size: int) -> np.ndarray:
    count, length = rng.poisson(size**2 / 45), 28
    angles = rng.normal(0.5, 0.3, count)
    y, x = rng.uniform(0, size, (2, count))
    weights = rng.uniform(0.5, 1.5, count)
    down, across = -np.sin(angles), np.cos(angles)
    fibres = np.zeros(size * size, np.float32)
    for step in range(length):
        rows = np.floor(y + step * down).astype(np.intp) % size
        columns = np.floor(x + step * across).astype(np.intp) % size
        np.add.at(fibres, rows * size + columns, weights.astype(np.float32))
    cover = 1 - np.exp(-_blur(fibres.reshape(size, size), 0.7))
    return 45 + 200 * cover + 4 * _noise(rng, size)


_GENERATORS: dict[str, Callable[[np.random.Generator, int], np.ndarray]] = {
    "granite": _granite,
    "fibrous": _fibrous,
    "lumpy": _lumpy,
    "gaussian": _gaussian,
}
KINDS = tuple(_GENERATORS)
"""The kinds that `ensemble` takes."""
