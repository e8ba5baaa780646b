"""Opening images, and keeping the work done on each."""

import json
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import texwidgets as tw
from texwidgets.widgets import DistanceExplorer, EstimationExplorer, ImageExplorer, MarkovExplorer
from texwidgets.widgets.source_controls import OWN

GRAVEL, GRASS = (tw.datasets.texture(name).values[:60, :80] for name in ("gravel", "grass"))
VOLUME = np.stack([np.roll(GRAVEL, i, 0) // (i + 1) for i in range(6)])
BANDS = xr.DataArray(VOLUME, {"band": list("abcdef")}, ("band", "y", "x"))


def scan(values, step, unit="mm"):
    return xr.DataArray(
        values,
        {d: (d, step * np.arange(n), {"units": unit}) for d, n in zip("yx", values.shape, strict=True)},
    )


def test_your_own_brings_back_the_image_its_slice_its_mask_and_its_sample():
    mask = VOLUME > 2
    explorer = MarkovExplorer(VOLUME, z=1, mask=mask, region=np.s_[5:40, 10:50], bandwidth=7, size=16)
    before, picker = explorer.result, explorer.source.controls.picker
    for detour in ({"example": "brick"}, {"image": "absent.png"}):
        explorer.set(**detour)
        assert picker.value == detour.get("example")
        picker.value = OWN
        assert explorer.image is VOLUME and explorer.mask is mask
        assert explorer.result.identical(before)
    explorer.image = GRASS
    assert (explorer.z, explorer.mask, explorer.bandwidth, explorer.error) == (None, None, None, "")
    assert OWN not in EstimationExplorer().source.controls.picker.options


def test_settings_given_with_a_mistyped_path_wait_for_the_right_one():
    np.save("scan.npy", GRAVEL)
    explorer = MarkovExplorer("scam.npy", region=np.s_[5:40, 10:50], size=16)
    explorer.source.controls.opener.enter(' "scan.npy" ')
    assert (explorer.error, explorer.region) == ("", np.s_[5:40, 10:50])


def test_a_bad_path_for_one_image_leaves_the_other_on_the_slice_that_its_slider_shows():
    explorer = DistanceExplorer(GRASS, VOLUME, levels=16)
    explorer.image = "absent.png"
    explorer.sources[1].controls.slider.value = 1
    assert explorer.sources[1].controls.slider.value == 1
    explorer.image = GRASS
    assert explorer.result.identical(DistanceExplorer(GRASS, VOLUME[1], levels=16).result)


def test_a_slice_with_nothing_valid_leaves_the_slider_in_place():
    explorer = EstimationExplorer(np.where(np.arange(6)[:, None, None] == 3, np.nan, VOLUME))
    assert explorer.error == "Slice 3 has no valid pixel: move Slice to another."
    assert explorer.source.controls.slider.value == 3
    explorer.source.controls.slider.value = 2
    assert explorer.result.equals(EstimationExplorer(VOLUME[2].astype(float)).result)


def test_one_band_of_many_is_analysed(reproduces):
    explorer = EstimationExplorer(BANDS, equalize=None)
    (menu,) = explorer.source.controls.band_menus
    menu.label = "e"
    assert explorer.result.equals(EstimationExplorer(VOLUME[4], equalize=None).result)
    reproduces(explorer)


def test_any_three_bands_are_shown_and_read_out_as_they_are():
    class Viewer(ImageExplorer):
        all_bands = True

        def draw(self):
            return tw.plots.image_panel("", self.picture)

    viewer = Viewer(BANDS.assign_coords(band=[f"Band {name}" for name in "abcdef"]))
    viewer.source.controls.band_menus[0].label = "f"
    assert (viewer.bands, viewer.source.pixels.band_count) == ((5, 1, 2), 6)
    np.testing.assert_array_equal(viewer.picture.exact[7, 9], VOLUME[[5, 1, 2], 7, 9])
    assert viewer.picture.values[..., 0].max() >= 1  # a dim band is stretched by itself
    viewer.bands = 3
    np.testing.assert_array_equal(viewer.picture.values, VOLUME[3])


@pytest.mark.parametrize("order", [1, -1])
def test_the_finer_image_is_resampled_on_request(order, reproduces):
    fine, coarse = scan(GRAVEL, 500.0, "um"), scan(GRASS, 1.0)
    explorer = DistanceExplorer(*[fine, coarse][::order], levels=16)
    assert "Match pixel sizes" in explorer.error
    explorer.controls["resample"].value = True
    expected = tw.distance(tw.resample(fine, "1 mm"), coarse, levels=16)
    assert explorer.result["distance"][-1] == pytest.approx(expected)
    reproduces(explorer)


@pytest.mark.parametrize(
    "mask",
    [VOLUME > 2, np.s_[1:5, 4:50, :70], (VOLUME // 32, 0), "mask.npy"],
    ids=["array", "slices", "label", "path"],
)
def test_code_needs_no_variable_whatever_form_the_mask_has(mask, reproduces):
    np.save("mask.npy", VOLUME > 2)
    reproduces(EstimationExplorer(np.ma.masked_greater(VOLUME, 50), mask=mask, moments=2))


def test_a_saved_result_has_its_settings_but_not_the_file_s_name():
    np.save("Jane Doe.npy", VOLUME)
    explorer = MarkovExplorer("Jane Doe.npy", region=np.s_[5:40, 10:50], size=16)
    path = explorer.save_result()
    settings = json.loads(tw.load(path).attrs["explorer_settings"])
    assert (settings["region"], settings["z"], settings["size"]) == ([[5, 40], [10, 50]], 3, 16)
    assert b"Jane" not in Path(path).read_bytes()


@pytest.mark.parametrize("image", [GRAVEL, scan(GRAVEL, 0.5)], ids=["bare", "labelled"])
def test_an_array_with_no_name_is_written_once(image):
    explorer = EstimationExplorer(image)
    assert not Path("uploads").exists()
    assert explorer.code == explorer.code
    assert len(list(Path("uploads").iterdir())) == 1
