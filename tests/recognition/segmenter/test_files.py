"""Whole jobs, from files to files."""

import numpy as np
import pytest
import rasterio
import tifffile
import xarray as xr
from PIL import Image

import texwidgets as tw
from texwidgets.compute import progress


@pytest.fixture
def folder(tmp_path, scene):
    (tmp_path / "in" / "more").mkdir(parents=True)
    Image.fromarray(scene).save(tmp_path / "in" / "a.png")
    Image.fromarray(scene[:, :90]).save(tmp_path / "in" / "a.tif")
    Image.fromarray(scene[:, 110:]).save(tmp_path / "in" / "more" / "z.png")
    (tmp_path / "in" / "notes.txt").write_text("not an image")
    return tmp_path / "in"


def test_a_bad_file_is_reported_and_loses_no_other(model, scene, folder, tmp_path):
    (folder / "b.png").write_bytes((folder / "a.png").read_bytes()[:200])
    heard = []
    with (
        pytest.warns(UserWarning, match="1 of 4 files.*'b.png'"),
        progress.listen(lambda *a: heard.append(a)),
    ):
        table = model.segment_files(folder, tmp_path / "out")
    assert [done for label, done in heard if label.startswith("Segmenting")] == [0.25, 0.5, 0.75, 1]
    assert table.index.tolist() == ["a.png", "a.tif", "b.png", "more/z.png"]
    assert table.columns.tolist() == ["long grass", "gravel", "pixels", "labels", "error"]
    assert (table["error"] != "").tolist() == [False, False, True, False]
    np.testing.assert_allclose(table["gravel"], [0.5, 0, np.nan, 1], atol=0.03)
    written = sorted(path.name for path in (tmp_path / "out").rglob("*.tif"))
    assert written == ["a.png_labels.tif", "a.tif_labels.tif", "z_labels.tif"]
    assert np.array_equal(tw.read_image(table["labels"]["a.png"]), model.predict(scene))


def test_nothing_is_overwritten_unasked(model, folder):
    first = model.segment_files(folder, folder / "labels", suffix=".png")
    with pytest.raises(FileExistsError, match="overwrite=True"):
        model.segment_files(folder, folder / "labels", suffix=".png")
    assert model.segment_files(folder, folder / "labels", suffix=".png", overwrite=True).equals(first)
    with pytest.raises(ValueError, match="own folder"):
        model.segment_files(folder, folder)
    with pytest.raises(FileNotFoundError, match="nowhere"):
        model.segment_files(folder / "nowhere")


def test_none_of_these_has_a_column(model, photos, tmp_path):
    np.save(tmp_path / "wall.npy", photos["brick"][:96, :96])
    row = model.segment_files([tmp_path / "wall.npy"], tmp_path, alpha=0.01).loc["wall.npy"]
    assert row["none of these"] > 0.9 and row.iloc[:3].sum() == pytest.approx(1)
    assert np.mean(tifffile.imread(row["labels"]) == 0) == row["none of these"]


def test_landsat_polygons_become_land_cover_on_its_source(data, tmp_path):
    paths = [data / "satellite" / f"landsat_b{band}.tif" for band in (3, 4, 5)]
    bands = xr.concat([tw.read_image(path) for path in paths], "band")
    labels = data / "satellite" / "landsat_labels.tif"
    tw.write_image(tw.TextureSegmenter().fit(bands, labels).predict(bands), tmp_path / "cover.tif")
    with rasterio.open(tmp_path / "cover.tif") as cover, rasterio.open(paths[0]) as source:
        assert cover.crs == source.crs and cover.transform.almost_equals(source.transform)
        assert np.array_equal(cover.read_masks(1) > 0, source.read_masks(1) > 0)
        found = cover.read(1)
    with rasterio.open(labels) as file:
        painted = file.read(1, masked=True).filled(0) * (found > 0)
    assert np.mean(found[painted > 0] == painted[painted > 0]) > 0.85


def test_strokes_on_one_micrograph_give_the_phase_fractions_of_eight(data, dabs):
    first, *others = sorted((data / "scenes" / "alloy" / "images").iterdir())
    truths = [np.array(Image.open(p.parents[1] / "labels" / p.name)) for p in (first, *others)]
    table = tw.TextureSegmenter().fit(first, dabs(truths[0], count=20)).segment_files(others)
    np.testing.assert_allclose(table["2"], [np.mean(truth == 2) for truth in truths[1:]], atol=0.05)
