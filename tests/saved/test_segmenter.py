"""A saved segmenter gives the answers that it gave, for good. Never rewrite its files."""

from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import texwidgets as tw

HERE = Path(__file__).parent / "format-2"


@pytest.mark.parametrize("kind", ["colour", "bands", "broad"])
def test_a_file_of_format_2_gives_its_answers(kind):
    """The colour model meets a darker image, the one of five bands a volume, and the broad one a hole."""
    model = tw.load(HERE / f"segmenter-{kind}.nc")
    with np.load(HERE / "segmenter-answers.npz") as known:
        image, chances, p_values = (known[f"{kind}_{name}"] for name in ("image", "chances", "p_values"))
    image = as_given(kind, image)
    assert model.names_ == ["grass", "brick wall"] and model.classes_.tolist() == [2, 5]
    np.testing.assert_allclose(model.predict_proba(image)[0, ..., ::5], chances, atol=5e-3)
    found = model.segment(image, alpha=0.01)["probability"][..., ::5]
    np.testing.assert_allclose(np.log(found), np.log(p_values), atol=0.03)


def as_given(kind, image):
    if kind != "bands":
        return image
    steps = zip("zyx", (2.0, 1.0, 1.0), image.shape[1:], strict=True)
    return xr.DataArray(image, {dim: step * np.arange(size) for dim, step, size in steps}, ("band", *"zyx"))


def test_a_saved_model_keeps_its_options_and_answers(tmp_path):
    image = np.hstack([tw.datasets.texture(name).values[:64, :64] for name in ("grass", "brick")])
    image = np.stack([image, image[::-1]])
    paint = {"<b>草</b>": np.s_[:, 20:25], "a, b": np.s_[:, 100:105]}
    model = tw.TextureSegmenter(context=0.5, relight=False, channel_axis=0).fit(image, paint)
    tw.save(model, tmp_path / "model.nc")
    loaded = tw.load(tmp_path / "model.nc")
    assert (loaded.window, loaded.context, loaded.relight, loaded.channel_axis) == (None, 0.5, False, 0)
    result = loaded.segment(image, alpha=0.01)
    assert result.identical(model.segment(image, alpha=0.01))
    tw.save(result, tmp_path / "result.nc")
    assert tw.load(tmp_path / "result.nc").identical(result)


def test_wrong_shapes_are_refused():
    stored = tw.load(HERE / "segmenter-colour.nc").to_dataset()
    damaged = [stored.assign({name: array.T}) for name, array in stored.items() if array.ndim > 1]
    damaged += [stored.isel({dim: slice(-1)}) for dim in ("input", "statistic", "white", "gain_and_offset")]
    damaged += [stored.isel(square=slice(0)), stored.assign_coords(number=("sample", [0, 1]))]
    for dataset in damaged:
        with pytest.raises(ValueError, match=r"has dims|light|classes"):
            tw.TextureSegmenter.from_dataset(dataset)
