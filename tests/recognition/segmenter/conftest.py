import numpy as np
import pytest
from scipy import ndimage

import texwidgets as tw


@pytest.fixture(scope="session")
def strokes(scene):
    """Two 5-pixel strokes on the scene's grass, numbered 3, and two on its gravel, numbered 7."""
    labels = np.zeros(scene.shape, np.uint8)
    labels[15:135, 25:30] = labels[15:135, 70:75] = 3
    labels[15:135, 128:133] = labels[15:135, 175:180] = 7
    return labels


@pytest.fixture(scope="session")
def truth(scene):
    return np.broadcast_to(np.where(np.arange(203) > 100, 7, 3), scene.shape)


@pytest.fixture(scope="session")
def model(scene, strokes):
    return tw.TextureSegmenter().fit(scene, strokes, names={3: "long grass", 7: "gravel"})


@pytest.fixture(scope="session")
def dabs():
    def paint(truth, count=5, radius=3):
        """Paint a few discs on each class, each cut off at the class's border."""
        rng, labels = np.random.default_rng(0), np.zeros(truth.shape, np.uint8)
        for number in np.unique(truth):
            seeds = np.zeros(truth.shape, bool)
            seeds.flat[rng.choice(np.flatnonzero(truth == number), count)] = True
            labels[(ndimage.distance_transform_edt(~seeds) <= radius) & (truth == number)] = number
        return labels

    return paint


@pytest.fixture(scope="session")
def phases(field):
    def make(share, seed=0, shape=(160, 160)):
        """Return two phases that differ only in brightness, and their labels."""
        blobs = field(shape, 6, seed)
        bright = blobs > np.quantile(blobs, 1 - share)
        return 100 + 50 * bright + 8 * field(shape, 0, seed + 100), 1 + bright

    return make
