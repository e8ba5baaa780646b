"""Files of every released format must open, and give the answers that they gave. Never rewrite one."""

from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import texwidgets as tw
from texwidgets.images.intake import as_pixels
from texwidgets.twopoint.model import GoonModel

HERE = Path(__file__).parent
IMAGE = np.load(HERE / "format-1/answers.npz")["image"]
PLACED = xr.DataArray(IMAGE, {"y": 0.5 * np.arange(IMAGE.shape[0]), "x": 0.5 * np.arange(IMAGE.shape[1])})
ANSWERS = {
    "pdf": lambda pdf, image: [tw.distance(pdf, image), *pdf.sel(dx=1, dy=0)[2]],
    "map": lambda result, _: [*result["probability"][9], *result["score"][9], result.attrs["window"]],
    "segmentation": lambda result, _: [*result["label"][9], *result["share"]],
    "class": lambda fitted, image: [fitted.sigma(), fitted.radius(), fitted.distance(image)],
    "field": lambda field, image: field.log_density(image)[9, 1:-1],
}


@pytest.mark.parametrize("kind", ANSWERS)
def test_a_file_of_format_1_gives_its_answers(kind):
    found = ANSWERS[kind](tw.load(HERE / f"format-1/{kind}.nc"), IMAGE)
    with np.load(HERE / "format-1/answers.npz") as known:
        np.testing.assert_allclose(np.array(found, float), known[kind], rtol=2e-3)


@pytest.mark.parametrize("kind", ["pdf", "class", "field"])
def test_a_file_of_format_2_gives_its_answers(kind):
    """Their images had descending rows, which the files must remember."""
    found = ANSWERS[kind](tw.load(HERE / f"format-2/{kind}.nc"), PLACED)
    with np.load(HERE / "format-2/paper-answers.npz") as known:
        np.testing.assert_allclose(np.array(found, float), known[kind], rtol=1e-4)


def damaged_copies(dataset):
    """Yield a dataset with each variable in turn transposed, and cut short along each of its dims."""
    for name, variable in dataset.data_vars.variables.items():
        if variable.ndim > 1:
            yield dataset.assign({name: variable.T})
        for axis, dim in enumerate(variable.dims):
            dims = ["short" if other == dim else other for other in variable.dims]
            yield dataset.assign({name: (dims, np.delete(variable.values, -1, axis))})


@pytest.mark.parametrize("kind", ["class", "field"])
def test_wrong_shapes_are_refused_at_load(kind, tmp_path):
    stored = xr.load_dataset(HERE / f"format-2/{kind}.nc", engine="h5netcdf")
    cuts = {"class": ["g1", "g2", "distinct_offset", "edge"], "field": ["pixel", "plane", "axis"]}[kind]
    for dataset in [*damaged_copies(stored), *(stored.isel({dim: slice(-1)}) for dim in cuts)]:
        dataset.drop_encoding().to_netcdf(tmp_path / "bad.nc", engine="h5netcdf")
        with pytest.raises(ValueError, match="damaged"):
            tw.load(tmp_path / "bad.nc")


@pytest.mark.parametrize("change", [np.negative, lambda values: values * np.nan, lambda values: values * 2])
def test_counts_that_are_no_pdf_are_refused(change):
    stored = tw.load(HERE / "format-2/class.nc").to_dataset()
    with pytest.raises(ValueError, match="'density'"):
        tw.TextureClass.from_dataset(stored.assign(density=change(stored.density)))


def test_wrong_shapes_of_the_papers_classifier_are_refused():
    images = tw.load(HERE / "format-2/field.nc").planes
    groups = [[as_pixels(part) for part in (image, image[4:])] for image in images]
    stored = GoonModel.fit(groups, levels=8, offsets=1).to_dataset()
    assert len(GoonModel.from_dataset(stored).laws) == 2
    for dataset in damaged_copies(stored.drop_vars("noise")):  # a fit has none, so it is not read
        with pytest.raises(ValueError, match="has dims"):
            GoonModel.from_dataset(dataset)
