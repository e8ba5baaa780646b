"""Saved classifiers must keep giving the answers that they gave. Never rewrite one of these files."""

from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from sklearn.base import clone

import texwidgets as tw

HERE = Path(__file__).parent


def of_every_size(images):
    """Whole images, a small one, a masked one, and one that is described in several pieces."""
    corner = np.indices(images[1].shape)[:2].sum(axis=0) < 30
    tall = np.concatenate([images[2]] * 12)
    return [*images, images[0, :20, :30], np.ma.array(images[1], mask=corner), tall]


@pytest.mark.parametrize("kind", ["classifier-signature", "classifier-goon"])
def test_format_1_gives_its_probabilities(kind):
    with np.load(HERE / "format-1" / "answers.npz") as known:
        found = tw.load(HERE / "format-1" / f"{kind}.nc").predict_proba([known["image"]])[0]
        np.testing.assert_allclose(found, known[kind], rtol=2e-3)


@pytest.mark.parametrize(
    "name", ["format-1/classifier-colour", "format-2/classifier-grey", "format-2/classifier-colour"]
)
def test_a_saved_classifier_gives_its_answers_and_can_be_saved_again(name, tmp_path):
    model = tw.load(HERE / f"{name}.nc")
    tw.save(model, tmp_path / "again.nc")
    with np.load(HERE / f"{name}.npz") as known:
        images = of_every_size(known["images"])
        for one in (model, tw.load(tmp_path / "again.nc")):
            assert one.predict(images).tolist() == known["predicted"].tolist()
            np.testing.assert_allclose(
                np.log(one.predict_proba(images)), np.log(known["probabilities"]), atol=0.03
            )


@pytest.mark.parametrize("kind", ["grey", "colour"])
def test_the_sizes_at_which_images_are_refused_are_pinned(kind):
    model = tw.load(HERE / "format-2" / f"classifier-{kind}.nc")
    with np.load(HERE / "format-2" / f"classifier-{kind}.npz") as known:
        images = of_every_size(known["images"])
        for alpha, answers in zip(known["alphas"], known["by_alpha"], strict=True):
            assert model.set_params(alpha=alpha).predict(images).tolist() == answers.tolist()


def test_an_option_that_format_1_ignored_is_dropped():
    model = tw.load(HERE / "format-1" / "classifier-colour.nc")  # saved with levels=32
    assert (model.levels, model.alpha, model.ignore_lighting_, model.ignore_rotation_) == (
        64,
        0.05,
        True,
        True,
    )
    with np.load(HERE / "format-1" / "classifier-colour.npz") as known:
        assert clone(model).fit(known["images"], [0, 0, 1, 1]).classes_.tolist() == [0, 1]


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.transpose(*reversed(list(file.dims))),
        lambda file: file.isel(white=slice(100)),
        lambda file: file.isel(landmark_1=slice(5)),
        lambda file: file.assign(law_widths=file["law_widths"] * np.nan),
        lambda file: file.assign_attrs(side=0),
    ],
)
def test_a_file_of_the_wrong_shape_is_refused(damage, tmp_path):
    with xr.open_dataset(HERE / "format-2" / "classifier-grey.nc") as file:
        damage(file.load().drop_encoding()).to_netcdf(tmp_path / "odd.nc", engine="h5netcdf")
    with pytest.raises(ValueError, match="damaged"):
        tw.load(tmp_path / "odd.nc")
