"""Strokes in the map explorer: painting, undo, other slices and images, and the model that comes out."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import texwidgets as tw
from texwidgets.recognition.segmenter.features import Features
from texwidgets.widgets import MapExplorer, status

GRASS, BRICK = (tw.datasets.texture(name).values for name in ("grass", "brick"))
SCENE = np.hstack([GRASS[:96, :80], BRICK[:96, :80]])
MIRRORED = np.hstack([BRICK[200:296, :80], GRASS[200:296, :80]])


def painted(image=SCENE, **settings):
    explorer = MapExplorer(image, alpha=0, **settings)
    explorer.paint("grass", [(10, 20), (85, 50)])
    explorer.paint("brick", [(10, 110), (85, 140)])
    return explorer


def halves(explorer):
    """The commonest class of the left half and of the right half."""
    result = explorer.result
    return [
        str(result["sample"][int(np.median(half))].values) for half in np.hsplit(result["label"].values, 2)
    ]


def sized(values, step):
    axes = zip("zyx"[-values.ndim :], values.shape, strict=True)
    return xr.DataArray(values, {dim: (dim, np.arange(n) * step, {"units": "mm"}) for dim, n in axes})


def test_the_mouse_paints_erases_and_undoes(event, reproduces):
    explorer = MapExplorer(SCENE, tool="brush", brush=3)
    event(explorer, "stroke", "image", points=[20, 10, 20.2, 40, 19.9, 85])
    assert explorer.strokes == ({"sample": "sample 1", "points": ((10, 20), (85, 20)), "width": 3},)
    assert explorer.samples == {"sample 1": []}, "the opening rectangle gives way to paint"
    reproduces(explorer, image=SCENE)
    explorer.controls["Add"].click()
    assert "Mark some of 'sample 2'" in explorer.status
    event(explorer, "stroke", "image", points=[120, 10, 120, 85])
    both = explorer.result
    assert np.bincount(both["painted"].values.ravel())[1:].tolist() == [3 * 78, 3 * 78]
    assert halves(explorer) == ["sample 1", "sample 2"]

    explorer.set(tool="eraser", brush=9)
    event(explorer, "stroke", "image", points=[0, 50, 159, 50])
    assert np.bincount(explorer.result["painted"].values.ravel())[1:].tolist() == [3 * 69, 3 * 69]
    reproduces(explorer, image=SCENE)
    event(explorer, "undo", "image")
    assert explorer.result.identical(both)
    for _ in range(3):
        explorer.controls["Undo"].click()
    assert explorer.result.identical(MapExplorer(SCENE).result)
    explorer.controls["Undo"].click()
    assert "nothing to undo" in explorer.error


def test_a_sample_has_several_rectangles_which_the_eraser_removes(event, reproduces):
    explorer = MapExplorer(SCENE, region=np.s_[:40, :70], window=15, tool="add")
    event(explorer, "box", "image", name="", edges=[0, 70, 50, 90])
    boxes = [np.s_[0:40, 0:70], np.s_[50:90, 0:70]]
    assert explorer.samples == {"sample 1": boxes}
    assert explorer.result.identical(tw.probability_map(SCENE, region=boxes, window=15))
    older = list(explorer._boxes())[1]
    event(explorer, "box", "image", name=older, edges=[5, 75, 0, 40])
    assert explorer.samples == {"sample 1": [boxes[1], np.s_[0:40, 5:75]]}
    reproduces(explorer, image=SCENE)
    explorer.erase([(60, 30)])
    assert (explorer.samples, explorer.strokes) == ({"sample 1": np.s_[0:40, 5:75]}, ())
    explorer.erase([(20, 30)])
    assert (explorer.error, explorer.result, explorer.model) == ("", None, None)


def test_a_stroke_refits_only_the_head(monkeypatch):
    explorer = painted()
    monkeypatch.setattr(Features, "describe", None)
    explorer.paint("grass", [(50, 70)])
    assert explorer.error == ""
    monkeypatch.undo()
    fresh = tw.TextureSegmenter().fit(SCENE, tw.draw_labels(SCENE, explorer.strokes)).segment(SCENE)
    assert explorer.result.drop_vars("painted").identical(fresh)


def test_where_it_is_unsure_is_drawn_and_counted(rasters):
    explorer = painted()
    confidence = explorer.result["confidence"].values
    np.testing.assert_array_equal(rasters(explorer, "map")[0], confidence)
    assert f"Unsure of {np.mean(confidence < 0.75):.0%}" in explorer.status


def test_a_saved_result_holds_its_strokes_and_opens_as_it_was():
    explorer = painted(tool="brush")
    explorer.add_sample("corner", np.s_[:20, 60:76])
    saved = tw.load(explorer.save_result())
    assert saved["painted"].attrs["class_names"] == ["grass", "brick", "corner"]
    again = MapExplorer(SCENE, **json.loads(saved.attrs["explorer_settings"]))
    assert again.strokes == explorer.strokes
    assert again.result.identical(explorer.result)


def test_a_label_image_keeps_its_numbers_and_can_be_painted_on(reproduces):
    labels = np.zeros(SCENE.shape, int)
    labels[20:70, 30:34], labels[20:70, 120:124], labels[:4, :4] = 10, 20, 30
    explorer = MapExplorer(SCENE, labels=labels, alpha=0)
    assert list(explorer.samples) == ["class 10", "class 20", "class 30"]
    assert len({entry.colour for entry in explorer.legend.values()}) == 3
    explorer.rename_sample("grass", "class 10")
    explorer.remove_sample("class 30")
    explorer.erase([(20, 30)], width=1)
    assert np.unique(explorer.model.predict(SCENE)).tolist() == [10, 20]
    assert explorer.result["painted"].values[20, 30:32].tolist() == [0, 10]
    assert halves(explorer) == ["grass", "class 20"]
    reproduces(explorer, image=SCENE)
    explorer.labels = labels[:50]
    assert "shape" in explorer.error


def test_strokes_wholly_on_invalid_pixels_are_explained():
    explorer = painted(mask=np.s_[:, :90])
    assert "'brick' is invalid" in explorer.error
    explorer.undo()
    assert explorer.error == ""


def test_a_stroke_on_one_slice_serves_the_volume(rasters, reproduces):
    volume = sized(np.stack([SCENE, SCENE[::-1], SCENE, SCENE[::-1], MIRRORED, MIRRORED[::-1]]), 1.0)
    volume = volume.assign_coords(z=volume.z * 30)
    explorer = painted(volume, z=1)
    explorer.z = 5
    assert [stroke["z"] for stroke in explorer.strokes] == [1, 1]
    assert halves(explorer) == ["brick", "grass"]
    assert not explorer.result["painted"].any()
    assert explorer.status.endswith("marks are on slice 1.")
    reproduces(explorer, image=volume)
    one = explorer.result["label"]
    explorer.controls["everything"].value = True
    assert explorer.result["label"][5].equals(one)
    np.testing.assert_array_equal(rasters(explorer, "image")[1] - 2, one)
    reproduces(explorer, image=volume)
    explorer.remove_sample("brick")
    for explorer.volume in (True, False):
        reproduces(explorer, image=volume)


def test_a_dragged_rectangle_stays_on_its_slice(event, reproduces):
    volume = np.stack([SCENE, SCENE[::-1], SCENE, MIRRORED, MIRRORED[::-1]])
    explorer = MapExplorer(volume, z=0, region=np.s_[10:80, 5:75])
    explorer.z = 2
    assert explorer.result.identical(tw.probability_map(SCENE, region=np.s_[10:80, 5:75]))
    event(explorer, "box", "image", name="sample 1", edges=[4, 74, 10, 80])
    explorer.z = 3
    assert (explorer.samples, explorer.region) == ({"sample 1": np.s_[2:3, 10:80, 4:74]}, None)
    assert explorer.result["match"][48, [40, 120]].values.tolist() == [0, 1]
    reproduces(explorer, image=volume)


def test_your_own_brings_back_the_image_and_its_marks():
    explorer = painted()
    before, picker = explorer.result, explorer.source.controls.picker
    picker.value = "gravel"
    assert (explorer.strokes, list(explorer.samples)) == ((), ["sample 1"])
    picker.value = "(your own)"
    assert explorer.result.identical(before)


def test_marks_on_one_image_segment_the_next_and_both_teach(reproduces):
    explorer = painted()
    first = explorer.strokes
    explorer.image = MIRRORED
    assert (explorer.strokes, halves(explorer)) == ((), ["brick", "grass"])
    reproduces(explorer, image=MIRRORED)
    explorer.paint("brick", [(48, 10), (48, 60)])
    explorer.rename_sample("wall", "brick")
    labels = [tw.draw_labels(MIRRORED, explorer.strokes, names={1: "grass", 2: "wall"}).values]
    labels.append(tw.draw_labels(SCENE, first).values)
    expected = tw.TextureSegmenter().fit([MIRRORED, SCENE], labels).segment(MIRRORED)
    np.testing.assert_array_equal(explorer.result["confidence"], expected["confidence"])
    reproduces(explorer, image=MIRRORED)
    others = json.loads(tw.load(explorer.save_result()).attrs["explorer_settings"])["other_images"]
    assert [stroke["sample"] for stroke in others[0]["strokes"]] == ["grass", "wall"]

    explorer.reset()
    assert list(explorer.samples) == ["sample 1"]
    explorer.undo()
    assert halves(explorer) == ["wall", "grass"]
    explorer.image = SCENE
    assert [stroke["points"] for stroke in explorer.strokes] == [stroke["points"] for stroke in first]
    assert halves(explorer) == ["grass", "wall"]


def test_an_image_with_rectangles_of_its_own_learns_from_no_other():
    explorer = painted()
    explorer.set(image=MIRRORED, region=np.s_[10:80, 5:75], alpha=0.01)
    assert explorer.result.identical(tw.probability_map(MIRRORED, region=np.s_[10:80, 5:75]))


def test_an_image_with_other_bands_starts_afresh_and_displayed_bands_change_no_result():
    explorer = painted()
    bands = xr.DataArray(np.stack([SCENE // k for k in range(1, 6)]), dims=("band", "y", "x"))
    explorer.image = bands
    assert list(explorer.samples) == ["sample 1"]
    explorer = painted(bands)
    before, picture = explorer.result, explorer.picture
    explorer.bands = 4, 0, 2
    assert explorer.picture.exact[3, 3].tolist() == bands[[4, 0, 2], 3, 3].values.tolist()
    assert explorer.picture is not picture
    assert explorer.result.identical(before)


def test_another_pixel_size_is_offered_resampling(reproduces):
    explorer = painted(sized(SCENE, 1.0))
    explorer.image = sized(np.kron(MIRRORED, np.ones((2, 2), "uint8")), 0.5)
    assert "Resample" in explorer.warnings[0]
    assert list(explorer.samples) == ["sample 1"]
    explorer.controls["Resample"].click()
    assert (explorer.result["label"].shape, explorer.warnings) == (MIRRORED.shape, ())
    assert halves(explorer) == ["brick", "grass"]
    reproduces(explorer)


def test_the_model_is_taken_out_saved_and_left_alone_by_later_strokes():
    explorer = painted()
    model, labels = explorer.model, explorer.result["label"].values + 1
    for button in ("Save model", "Save labels"):
        explorer.controls[button].click()
    explorer.paint("third", [(40, 60), (60, 100)])
    for found in (model.predict(SCENE), tw.load("segmenter.nc").predict(SCENE), tw.read_image("labels.tif")):
        np.testing.assert_array_equal(found, labels)
    with pytest.raises(FileExistsError):
        explorer.save_model("segmenter.nc")
    one = MapExplorer(SCENE)
    assert tw.load(one.save_model()).map(SCENE).identical(one.result)


def test_a_folder_is_segmented_with_progress_and_one_bad_file_loses_no_other(monkeypatch):
    monkeypatch.setattr(status, "PATIENCE", 0)
    Path("batch").mkdir()
    np.save("batch/a.npy", MIRRORED)
    Path("batch/b.png").write_bytes(b"no picture")
    np.save("batch/c.npy", MIRRORED[:, 40:])
    explorer, seen = painted(), []
    explorer.canvas.observe(lambda change: seen.append(change.new), "status")
    explorer.controls["folder"].value = "batch"
    explorer.controls["Apply"].click()
    assert "2 of 3 files" in explorer.notice and "b.png" in explorer.notice
    assert any(state["kind"] == "busy" and "files" in state["text"] for state in seen)
    table = pd.read_csv("batch-labels/shares.csv", index_col="file")
    assert table["brick"].tolist() == pytest.approx([1 / 2, np.nan, 1 / 3], abs=0.06, nan_ok=True)
    np.testing.assert_array_equal(
        tw.read_image("batch-labels/a_labels.tif"), explorer.model.predict(MIRRORED)
    )
    explorer.controls["folder"]._handle_custom_msg({"event": "submit"}, [])
    assert "batch-labels-2" in explorer.notice
    explorer.controls["folder"].value = "absent"
    explorer.controls["Apply"].click()
    assert "absent" in explorer.error
    assert not Path("absent-labels").exists()
