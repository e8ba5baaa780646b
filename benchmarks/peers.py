"""What a user would pick in place of the signature: local binary patterns (LBP) and Haralick features."""

import numpy as np
from scipy.ndimage import uniform_filter
from skimage.feature import local_binary_pattern

RINGS = [(8, 1, "nri_uniform", 59), (16, 2, "uniform", 18), (24, 3, "uniform", 26)]


def lbp_map(image, sample, window=25):
    """The chi-squared distance of each window's histogram of uniform LBP codes from the sample's."""
    *ring, count = RINGS[0]
    indicators = np.identity(count, np.float32)
    own, seen = (indicators[local_binary_pattern(a, *ring).astype(int)] for a in (sample, image))
    own, seen = own.mean(axis=(0, 1)), np.maximum(uniform_filter(seen, (window, window, 1)), 0)
    return np.sum((seen - own) ** 2 / (seen + own + 1e-9), axis=-1)


def lbp_labels(image, samples):
    return np.argmin([lbp_map(image, sample) for sample in samples], axis=0)


def lbp_features(image):
    codes = [(local_binary_pattern(image, *ring).astype(int).ravel(), count) for *ring, count in RINGS]
    return np.sqrt(np.concatenate([np.bincount(c, minlength=count) for c, count in codes]) / image.size)


def haralick_features(image):
    from mahotas.features import haralick

    return np.concatenate([haralick(image // 4, distance=d).ravel() for d in (1, 2, 4)])


def classifiers():
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    models = [LinearDiscriminantAnalysis(solver="lsqr", shrinkage=s) for s in (0.02, 0.2)] + [SVC(C=100)]
    return [make_pipeline(StandardScaler(), model) for model in models]
