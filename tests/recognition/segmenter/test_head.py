import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from texwidgets.recognition.segmenter import discriminant, folds
from texwidgets.recognition.segmenter.head import softmax


def test_without_its_cautions_the_discriminant_is_scikit_learns(monkeypatch):
    monkeypatch.setattr(discriminant, "BETWEEN", 0)
    rng, classes = np.random.default_rng(0), np.arange(300) % 3
    values = (
        rng.normal(size=(5, 5)) @ rng.normal(size=(5, 300)) + 0.3 * rng.normal(size=(5, 3))[:, classes]
    ).astype("f4")
    shares = (classes == np.arange(3)[:, None]).astype("f4")
    weights, bias = discriminant.Moments.of(values, shares).discriminant(ridge=0)
    expected = LinearDiscriminantAnalysis(solver="lsqr").fit(values.T, classes).predict_proba(values.T)
    np.testing.assert_allclose(softmax(weights @ values + bias[:, None]).T, expected, atol=2e-3)


def test_a_stroke_is_held_out_whole():
    x = np.r_[0:20, 40:60, 0:20]
    places = np.array([np.repeat([0, 0, 1], 20), 0 * x, 0 * x, x])
    dealt = folds.stroke_folds(places, first=0).reshape(3, 20)
    assert (dealt == dealt[:, :1]).all() and len(set(dealt[:, 0])) == 3
    assert (folds.stroke_folds(places[:, :20], first=0) == -1).all()
    assert np.flatnonzero(~folds.far_from(places, np.arange(3), guard=10)).tolist() == list(range(13))
