"""What holds for every explorer."""

import base64
import gc
import io
import json
import tracemalloc
import types
import weakref
from pathlib import Path

import dask.array
import ipywidgets
import numpy as np
import PIL.Image
import pytest
import traitlets
import xarray as xr
from ipywidgets.widgets.widget import _instances

import texwidgets as tw
from texwidgets.widgets import ClassExplorer, EstimationExplorer, MapExplorer, status
from texwidgets.widgets.tabs import EXPLORERS

every = pytest.mark.parametrize("kind", EXPLORERS.values(), ids=EXPLORERS)
GRAVEL = tw.datasets.texture("gravel").values[:150, :200]


def quick(kind):
    """An explorer on its example, without the class explorer's slowest step."""
    return kind(method="goon", offsets=1) if kind is ClassExplorer else kind()


def positions(control):
    if isinstance(control, ipywidgets.Checkbox):
        return True, False
    if isinstance(control, ipywidgets.Dropdown | ipywidgets.ToggleButtons):
        return control.options[::-1]
    if isinstance(control, ipywidgets.SelectionSlider):
        return control.options[-1][1], control.options[0][1]
    return control.max, control.min


def upload(explorer, name, content, piece=1000):
    for start in range(0, len(content), piece):
        message = {"name": name, "size": len(content), "start": start}
        explorer.sources[0].controls.opener._handle_custom_msg(
            message, [memoryview(content[start : start + piece])]
        )


def png(array):
    buffer = io.BytesIO()
    PIL.Image.fromarray(array).save(buffer, "png")
    return buffer.getvalue()


@every
def test_each_control_is_explained_and_changes_the_picture_at_both_ends(kind, reproduces):
    explorer = quick(kind)
    for name, control in explorer.controls.items():
        if name not in explorer.bound or "tw-hidden" in explorer.bound[name].cell._dom_classes:
            continue
        assert explorer.bound[name].cell.children[1].value
        start, pictures = control.value, []
        for position in positions(control):
            control.value = position
            assert explorer.error == "", name
            pictures.append(explorer.canvas.get_state(["panels", *(f"slot{i}" for i in range(8))]))
        assert pictures[0] != pictures[-1], name
        reproduces(explorer)
        control.value = start


@every
def test_every_example_opens_and_its_code_gives_the_result(kind, reproduces):
    explorer = quick(kind)
    for name in explorer.sources[0].examples:
        explorer.sources[0].controls.picker.value = name
        assert (explorer.example, explorer.error) == (name, "")
        if name != "retina":
            reproduces(explorer)


@every
def test_arrays_labelled_arrays_paths_and_volumes(kind, reproduces):
    name = "classes" if kind is ClassExplorer else "image"
    coords = {"x": np.arange(200) / 2, "y": np.arange(150) / 2}
    labelled = xr.DataArray(GRAVEL.T.astype("float32") / 7, coords, ("x", "y"))
    path = Path("it's $a$ <b>é.PNG")
    path.write_bytes(png(GRAVEL))
    volume = np.stack([GRAVEL, GRAVEL[::-1], GRAVEL[:, ::-1], 255 - GRAVEL, GRAVEL])
    explorer = quick(kind)
    for image in (GRAVEL, labelled, path, str(path), volume, xr.DataArray(volume, dims=("t", "y", "x"))):
        setattr(explorer, name, image)
        assert explorer.example is None
        reproduces(explorer, **{name: image})
    middle = explorer.result
    explorer.sources[0].controls.slider.value = 1
    assert explorer.z == 1
    assert not explorer.result.equals(middle)
    reproduces(explorer, **{name: image})


@every
@pytest.mark.parametrize(
    ("image", "words"),
    [("absent.png", "no file"), (np.full((99, 99), np.nan), "no valid pixel"), (np.zeros((0, 4)), "empty")],
)
def test_a_bad_image_is_explained_and_the_explorer_recovers(kind, image, words):
    explorer = kind(image)
    assert words in explorer.error
    assert explorer.status == explorer.error == explorer.canvas.status["text"]
    assert explorer.result is None
    explorer.controls["Save result"].click()
    assert "There is no result" in explorer.error
    assert "text/plain" in explorer._repr_mimebundle_()
    explorer.example = kind.example.default_value
    assert explorer.error == ""
    assert explorer.result is not None


@every
@pytest.mark.parametrize("image", [np.ones((99, 99)), np.eye(2)], ids=["constant", "tiny"])
def test_an_image_without_texture_gets_a_message_written_for_users(kind, image):
    explorer = kind(image)
    assert explorer.error
    assert "Error:" not in explorer.error


@every
def test_saving_never_overwrites_unasked(kind):
    explorer = kind()
    for _ in range(2):
        explorer.controls["Save result"].click()
    first, second = sorted(Path().glob("*.nc"), key=lambda path: len(path.name))
    assert second.name in explorer.notice
    assert tw.load(first).equals(explorer.result)
    explorer.result.to_netcdf("own.nc")
    Path("taken.svg").write_text("mine")
    for save in (explorer.save_figure, explorer.save_result):
        with pytest.raises(FileExistsError, match="overwrite=True"):
            save("taken.svg")
    assert Path("taken.svg").read_text() == "mine"


def test_a_figure_is_saved_in_the_format_of_its_suffix():
    explorer = EstimationExplorer()
    Path("taken.svg").write_text("mine")
    assert "<svg" in explorer.save_figure("taken.svg", overwrite=True).read_text()
    explorer.controls["Save figure"].click()
    with PIL.Image.open("estimation.png") as picture:
        assert picture.width == 1800


@every
def test_an_export_gets_a_picture(kind):
    bundle = kind()._repr_mimebundle_()
    picture = PIL.Image.open(io.BytesIO(base64.b64decode(bundle["image/png"])))
    assert np.asarray(picture.convert("L")).std() > 30
    assert "application/vnd.jupyter.widget-view+json" in bundle


@pytest.mark.parametrize("kind", [*EXPLORERS.values(), tw.explore])
def test_close_frees_every_widget_and_the_image(kind):
    image = GRAVEL.copy()
    alive, explorer = weakref.ref(image), kind(image)
    del image
    explorer.close()
    explorer.close()
    gc.collect()
    assert not _instances
    assert alive() is None


def test_many_moves_grow_no_memory():
    explorer = EstimationExplorer(GRAVEL, levels=16, moments=2)

    def memory_after(moves):
        for move in range(moves):
            explorer.controls["dx"].value = move % 16 + 1
        gc.collect()
        return len(gc.get_objects()), len(_instances)

    before, after = memory_after(32), memory_after(256)
    assert after[0] - before[0] < 200
    assert after[1] == before[1]


def test_new_maps_do_not_pile_up():
    explorer = MapExplorer()
    tracemalloc.start()
    sizes = []
    for move in range(12):
        explorer.region = np.s_[move : move + 70, 20:90]
        gc.collect()
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[-1] - sizes[3] < 256 * 256 * 4


def test_two_explorers_do_not_disturb_each_other():
    first, second = MapExplorer(), MapExplorer()
    before = second.result
    first.add_sample()
    first.zoom(np.s_[:50, :50])
    assert list(second.samples) == ["sample 1"]
    assert second.result.identical(before)
    assert second.canvas.scene.panels[0].x.limits == (-0.5, 255.5)


def test_bad_settings_raise_in_python_and_leave_no_widgets():
    with pytest.raises(traitlets.TraitError, match=r"moments=10 .* from 2 to 9"):
        EstimationExplorer(moments=10)
    with pytest.raises(TypeError, match="no setting 'moment'"):
        EstimationExplorer(moment=3)
    with pytest.raises(traitlets.TraitError, match="odd"):
        MapExplorer(window=24)
    assert not _instances


def test_an_upload_is_kept_as_a_new_file_and_not_in_the_state(reproduces):
    explorer, content = EstimationExplorer(), png(GRAVEL)
    upload(explorer, "scan.png", png(255 - GRAVEL))
    upload(explorer, "scan.png", content)
    assert explorer.image == Path("uploads/scan-2.png")
    assert explorer.image.read_bytes() == content
    assert explorer.result.identical(EstimationExplorer(GRAVEL).result)
    reproduces(explorer)
    state = ipywidgets.Widget.get_manager_state()["state"].values()
    buffers = [base64.b64decode(buffer["data"]) for model in state for buffer in model.get("buffers", [])]
    assert buffers
    assert not any(content[200:240] in buffer for buffer in buffers)
    assert base64.b64encode(content)[:60].decode() not in json.dumps(list(state))


def test_uploads_that_are_too_large_damaged_or_oddly_named():
    explorer = EstimationExplorer()
    upload(explorer, "../up/cut.png", png(GRAVEL)[:500])
    assert "damaged" in explorer.error
    assert [path.parent for path in Path().rglob("*.png")] == [Path("uploads")]
    explorer.sources[0].controls.opener._handle_custom_msg(
        {"name": "a.tif", "size": 10**9, "start": 0}, [b""]
    )
    assert "uploads may have 500 MB" in explorer.error


def test_long_work_shows_progress_and_then_its_summary(monkeypatch):
    monkeypatch.setattr(status, "PATIENCE", 0)
    explorer, seen = MapExplorer(), []
    explorer.canvas.observe(lambda change: seen.append(change.new), "status")
    explorer.image = np.tile(GRAVEL, (5, 4))
    assert any(state["kind"] == "busy" and state["done"] > 0 for state in seen)
    assert seen[-1]["kind"] == ""


def test_an_interrupt_leaves_the_explorer_usable(monkeypatch):
    explorer = EstimationExplorer()

    def interrupt(*_, **__):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(tw.twopoint, "maxent_pdf", interrupt)
        with pytest.raises(KeyboardInterrupt):
            explorer.moments = 3
    assert "Interrupted" in explorer.error
    explorer.dx = 3
    assert explorer.result["moments"].values.tolist() == [0, 3]


def test_tabs_are_built_when_first_opened():
    tabs = tw.explore(GRAVEL)
    assert list(tabs.opened) == ["Estimation"]
    tabs.selected_index = 2
    assert list(tabs.opened) == ["Estimation", "Distance"]
    assert tabs.children[2].children == (tabs["Distance"],)
    assert tabs["Distance"].image is GRAVEL
    bundle = tabs._repr_mimebundle_()
    assert bundle["application/vnd.jupyter.widget-view+json"]["model_id"] == tabs.model_id
    assert "image/png" in bundle


def test_code_uses_the_notebook_s_own_names_and_leaves_them_alone(monkeypatch, reproduces):
    volume = np.stack([GRAVEL, 255 - GRAVEL, GRAVEL[::-1], GRAVEL, GRAVEL])
    explorer = EXPLORERS["Distance"](GRAVEL[:90], volume)
    names = {"image": volume, "view": explorer}
    monkeypatch.setattr("texwidgets.widgets.code.get_ipython", lambda: types.SimpleNamespace(user_ns=names))
    reproduces(explorer, **names)
    assert "image =" not in explorer.code
    reproduces(EstimationExplorer(tw.datasets.texture("brick")))


def test_of_a_lazy_image_only_what_fits_is_loaded(reproduces):
    stack = xr.DataArray(
        dask.array.broadcast_to(GRAVEL, (10**5, 150, 200), (10**3, -1, -1)), dims=("z", "y", "x")
    )
    reproduces(EstimationExplorer(stack), image=stack)
    assert "load at most" in EstimationExplorer(xr.DataArray(dask.array.zeros((10**5, 10**5)))).error
