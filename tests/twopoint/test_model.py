import numpy as np
import pytest
import xarray as xr

import texwidgets as tw
from texwidgets.images.intake import as_pixel_list
from texwidgets.twopoint import GoonModel


def draw(kind, n, size=96, seed=0):
    return as_pixel_list(tw.datasets.ensemble(kind, n=n, size=size, seed=seed))


KINDS = ("granite", "fibrous", "gaussian")
GROUPS = [draw(kind, 8) for kind in KINDS]
FRESH = [pixels for kind in KINDS for pixels in draw(kind, 3, seed=1)]


def log_scores(model, images):
    return model.scores_at(model.distances(images))


def outside(model, images, level):
    return (model.distances(images) > model.radii(level)).all(axis=1)


@pytest.mark.parametrize("rule", ["nearest", "likelihood"])
def test_fresh_images_get_their_class_and_a_stranger_none(rule):
    model = GoonModel.fit(GROUPS, rule=rule)
    assert log_scores(model, FRESH).argmax(axis=1).tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 2]
    np.testing.assert_allclose(model.distances(FRESH)[:, 1], tw.TextureClass(GROUPS[1]).distance(FRESH))
    stripes = as_pixel_list(np.tile(np.arange(4), (96, 24)))
    assert outside(model, FRESH + stripes, 0.99).tolist() == [False] * 9 + [True]


def test_likelihood_gives_far_images_to_the_broad_class_and_nearest_does_not():
    groups = [draw("granite", 8, size=192), draw("granite", 8, size=32, seed=1)]
    nearest, likelihood = (GoonModel.fit(groups, rule=rule) for rule in ("nearest", "likelihood"))
    tight, broad = (law.sigma for law in nearest.laws)
    distances = np.array([[tight, 0.9 * tight], [broad, 1.1 * broad]])
    assert nearest.scores_at(distances).argmax(axis=1).tolist() == [1, 0]
    assert likelihood.scores_at(distances).argmax(axis=1).tolist() == [0, 1]


def test_one_image_a_class_serves_only_the_nearest_rule():
    groups = [group[:1] for group in GROUPS]
    model = GoonModel.fit(groups)
    np.testing.assert_array_equal(np.argsort(-log_scores(model, FRESH)), np.argsort(model.distances(FRESH)))
    with pytest.raises(ValueError, match="no spread"):
        outside(model, FRESH, 0.99)
    with pytest.raises(ValueError, match="no spread, which rule='likelihood' needs"):
        GoonModel.fit(groups, rule="likelihood")


def test_a_model_survives_netcdf(tmp_path):
    model = GoonModel.fit([GROUPS[0], GROUPS[1][:1]], equalize=None, moments=3)
    model.to_dataset().to_netcdf(tmp_path / "model.nc")
    again = GoonModel.from_dataset(xr.load_dataset(tmp_path / "model.nc"))
    np.testing.assert_array_equal(log_scores(again, FRESH), log_scores(model, FRESH))
    with pytest.raises(ValueError, match="one grey scale"):
        again.distances(as_pixel_list(FRESH[0].values / 255))
