"""Seeded kinds of texture, on which the levels of p-values are measured.

Each takes a random generator and a side, and returns a fresh realisation: none is cut from another.
"""

import numpy as np
from scipy import ndimage, spatial


def field(rng, side, grain=1.5):
    """A stationary Gaussian field of unit variance; `grain` may differ between the axes."""
    scale = np.sqrt(4 * np.pi * np.prod(np.broadcast_to(grain, 2)))
    return ndimage.gaussian_filter(rng.normal(size=(side, side)), grain, mode="wrap") * scale


def white(rng, side):
    return rng.normal(size=(side, side))


def fractal(rng, side):
    return sum(field(rng, side, grain) for grain in (0.7, 1.5, 3, 6)) / 2


def grains(rng, side, width=9):
    """Voronoi cells of random shades."""
    wide = side + 4 * width
    seeds = rng.uniform(0, wide, (rng.poisson((wide / width) ** 2), 2))
    places = np.indices((side, side)).reshape(2, -1).T + 2 * width
    nearest = spatial.KDTree(seeds).query(places)[1]
    return rng.normal(size=len(seeds))[nearest].reshape(side, side) + 0.1 * white(rng, side)


def dots(rng, side, density=0.01):
    spots = ndimage.gaussian_filter((rng.random((side, side)) < density) * 10.0, 1.2, mode="wrap")
    return spots + 0.05 * white(rng, side)


def discs(rng, side):
    centres = rng.random((side + 12, side + 12)) < 0.008
    return (ndimage.distance_transform_edt(~centres) < 4)[6:-6, 6:-6].astype(np.uint8)


def waves(rng, side, period, noise):
    """Two crossed waves, each at a random phase that is no whole number of pixels."""
    places = np.indices((side, side)) + rng.uniform(0, period, (2, 1, 1))
    return np.sin(2 * np.pi * places / period).sum(axis=0) + noise * white(rng, side)


def wavy_stripes(rng, side):
    phase = 2 * np.pi * (np.arange(side) / 7 + rng.random()) + field(rng, side, 6)
    return np.sin(phase) + 0.2 * white(rng, side)


def checks(rng, side):
    y, x = (np.indices((side, side)) + rng.integers(12, size=(2, 1, 1))) // 6
    return (y + x) % 2 + 0.1 * white(rng, side)


def salted(rng, side):
    return np.where(rng.random((side, side)) < 0.01, 8.0, field(rng, side))


def tinted(rng, side):
    light = field(rng, side)[..., None]
    hues = np.dstack([field(rng, side, 2.5) for _ in range(3)])
    return (np.array([150, 110, 90]) + 25 * light + 8 * hues).clip(0, 255).astype(np.uint8)


KINDS = {
    "white noise": white,
    "fine field": lambda rng, side: field(rng, side, 1),
    "coarse field": lambda rng, side: field(rng, side, 3),
    "streaks": lambda rng, side: field(rng, side, (0.7, 4)),
    "fractal": fractal,
    "ridges": lambda rng, side: np.abs(field(rng, side, 2)),
    "lognormal": lambda rng, side: np.exp(field(rng, side)),
    "speckle": lambda rng, side: rng.exponential(size=(side, side)),
    "textured speckle": lambda rng, side: rng.exponential(size=(side, side)) * np.exp(field(rng, side, 2)),
    "Student noise": lambda rng, side: rng.standard_t(2.5, (side, side)),
    "Cauchy noise": lambda rng, side: rng.standard_cauchy((side, side)),
    "photon counts": lambda rng, side: rng.poisson(0.5 * np.exp(0.5 * field(rng, side, 2))).astype(np.uint16),
    "salt on a field": salted,
    "two phases": lambda rng, side: (field(rng, side, 2) > 0).astype(np.uint8),
    "15% pores": lambda rng, side: (field(rng, side, 2) > 1.04).astype(np.uint8),
    "3% pores": lambda rng, side: (field(rng, side, 2) > 1.88).astype(np.uint8),
    "discs": discs,
    "dots": dots,
    "grains": grains,
    "four shades": lambda rng, side: np.digitize(field(rng, side), [-0.7, 0, 0.7]).astype(np.uint8),
    "weave": lambda rng, side: waves(rng, side, 8, 0.15),
    "fine weave": lambda rng, side: waves(rng, side, 4, 0.15),
    "uneven weave": lambda rng, side: waves(rng, side, 5.3, 0.4),
    "wavy stripes": wavy_stripes,
    "checks": checks,
    "colour": tinted,
}
