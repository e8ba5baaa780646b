import numpy as np
import pytest
from scipy import ndimage

import texwidgets as tw


@pytest.fixture(scope="session")
def photos():
    return {name: tw.datasets.texture(name).values for name in ("grass", "gravel", "brick")}


@pytest.fixture(scope="session")
def scene(photos):
    """Grass on the left, gravel on the right."""
    return np.hstack([photos["grass"][:150, :101], photos["gravel"][:150, :102]])


@pytest.fixture(scope="session")
def grass(photos):
    return photos["grass"][300:396, 300:396]


@pytest.fixture(scope="session")
def field():
    def make(shape, sigma=1.0, seed=0):
        return ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), sigma, mode="wrap")

    return make
