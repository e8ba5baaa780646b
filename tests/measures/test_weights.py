import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from skimage.feature import graycomatrix

import texwidgets as tw
from texwidgets.measures.formulas import FEATURES
from texwidgets.measures.weights import weigh


@given(st.integers(0, 10**6), st.integers(1, 9))
def test_the_weighted_sums_of_scikit_images_matrices_are_the_features(seed, used):
    codes = np.random.default_rng(seed).integers(9 - used, 9, (5, 6), np.uint8)
    matrices = graycomatrix(codes, [1], np.arange(4) * np.pi / 4, 9, symmetric=True, normed=True)[:, :, 0].T
    sums = [np.nansum(np.multiply(*weigh(matrices, name))) for name in FEATURES]
    np.testing.assert_allclose(sums, tw.haralick(codes, levels=9, value_range=(0, 9)), atol=1e-7)
