"""Saved detectors of every format open, and give the answers that they gave. Never rewrite one."""

from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from scipy import stats

import texwidgets as tw

HERE = Path(__file__).parent


def known(version):
    return np.load(HERE / f"format-{version}" / "detector-answers.npz")


def test_the_first_saved_detector_ranks_windows_as_it_did():
    with np.load(HERE / "format-1" / "answers.npz") as answers:
        score = tw.load(HERE / "format-1" / "detector.nc").map(answers["image"])["score"][9]
        assert stats.spearmanr(score, answers["detector"][1:]).statistic > 0.999


def test_a_colour_detector_of_format_1_keeps_its_ranking_and_saves_again(tmp_path):
    detector = tw.load(HERE / "format-1" / "detector-colour.nc")
    with known(1) as answers:
        image, score = answers["image"], answers["score"]
    found = detector.map(image)
    assert stats.spearmanr(found["score"][::4, ::4].values.ravel(), score.ravel()).statistic > 0.999
    assert found["match"][:, :30].mean() > 0.9 and found["match"][:, 70:].mean() < 0.1
    assert detector.p_value(image) < 0.01 < detector.p_value(image[:, :48])
    tw.save(detector, tmp_path / "again.nc")
    xr.testing.assert_allclose(tw.load(tmp_path / "again.nc").map(image), found)


@pytest.mark.parametrize("kind", ["grey", "colour"])
def test_a_detector_of_format_2_gives_its_answers(kind):
    detector = tw.load(HERE / "format-2" / f"detector-{kind}.nc")
    with known(2) as answers:
        image = answers["image"]
        found = detector.map(image).isel(y=slice(0, None, 4), x=slice(0, None, 4))
        np.testing.assert_allclose(np.log(found["probability"]), answers[f"{kind}_log_p"], atol=5e-3)
        np.testing.assert_allclose(found["score"], answers[f"{kind}_score"], atol=5e-3)
        assert (found["match"] != answers[f"{kind}_match"]).mean() < 0.005
        verdicts = [detector.p_value(image), detector.p_value(image[:, :48])]
        np.testing.assert_allclose(verdicts, answers[f"{kind}_verdicts"], rtol=5e-3)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda saved: saved.transpose(*reversed(list(saved.dims))),
        lambda saved: saved.isel(landmark_0=slice(10)),
        lambda saved: saved.isel(feature=slice(100)),
        lambda saved: saved.isel(feature=slice(None, None, -1)),
        lambda saved: saved.assign_attrs(order=8),
        lambda saved: saved.assign_attrs(law_width=0.0),
    ],
)
def test_a_spoiled_file_is_refused(spoil, tmp_path):
    spoil(xr.load_dataset(HERE / "format-2" / "detector-grey.nc")).to_netcdf(tmp_path / "spoiled.nc")
    with pytest.raises(ValueError, match="damaged"):
        tw.load(tmp_path / "spoiled.nc")
