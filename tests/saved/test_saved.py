"""Files of every released format must open, and give the answers that they gave. Never rewrite one."""

from pathlib import Path

import numpy as np
import pytest

import texwidgets as tw

HERE = Path(__file__).parent
ANSWERS = {
    "pdf": lambda pdf, image: [tw.distance(pdf, image), *pdf.sel(dx=1, dy=0)[2]],
    "map": lambda result, _: [*result["probability"][9], *result["score"][9], result.attrs["window"]],
    "segmentation": lambda result, _: [*result["label"][9], *result["share"]],
    "class": lambda fitted, image: [fitted.sigma(), fitted.radius(), fitted.distance(image)],
    "field": lambda field, image: field.log_density(image)[9, 1:-1],
}


@pytest.mark.parametrize("kind", ANSWERS)
@pytest.mark.parametrize("version", [1])
def test_a_saved_file_gives_its_answers(version, kind):
    folder = HERE / f"format-{version}"
    with np.load(folder / "answers.npz") as known:
        found = ANSWERS[kind](tw.load(folder / f"{kind}.nc"), known["image"])
        np.testing.assert_allclose(np.array(found, float), known[kind], rtol=2e-3)
