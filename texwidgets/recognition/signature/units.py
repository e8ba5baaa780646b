"""The units in which the signature reads an image: a centre and a spread, taken from the sample."""

from collections.abc import Sequence

import numpy as np

from ...images.pixels import Pixels

MOST_VALUES = 2**18
"""So many values settle a mean and a deviation to a few parts in a thousand."""

RARE = 200
"""One value in so many, at each end, is drawn in, so that hot pixels do not set the units."""


def grey_units(images: Sequence[Pixels]) -> tuple[float, float, float]:
    """Return the mean and standard deviation without rare extremes, and the plain standard deviation."""
    return units_of([pixels.valid_grey() for pixels in images])


def band_units(images: Sequence[Pixels]) -> np.ndarray:
    """Return (centre or spread, band)."""
    flats = [p.values.reshape(-1, p.band_count) if p.valid is None else p.values[p.valid] for p in images]
    bands = range(images[0].band_count)
    return np.transpose([units_of([flat[:, band] for flat in flats])[:2] for band in bands])


def units_of(flats: Sequence[np.ndarray]) -> tuple[float, float, float]:
    """Do the work of `grey_units`, given each image's valid values."""
    most = max(MOST_VALUES // len(flats), 1024)
    odd_strides = [len(flat) // most | 1 for flat in flats]  # an even one could stay in the same columns
    values = np.concatenate([flat[::n] for flat, n in zip(flats, odd_strides, strict=True)]).astype(float)
    if values.min() == values.max():  # what varies is too rare to have been picked
        values = np.concatenate(flats).astype(float)
    first, span = values[0], np.ptp(values) or 1.0
    values = (values - first) / span  # whose squares neither overflow nor vanish
    ends = [len(values) // RARE, -1 - len(values) // RARE]
    usual = values.clip(*np.partition(values, ends)[ends])
    sigma = values.std() or 1.0
    spread = usual.std() if usual.max() > usual.min() else sigma
    return float(first + usual.mean() * span), float(spread * span), float(sigma * span)
