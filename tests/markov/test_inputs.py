"""Lists, masks, and coordinates that run backwards or have another step."""

import numpy as np
import pytest
import xarray as xr

import texwidgets as tw

SAMPLE, SCENE = (image.values for image in tw.datasets.ensemble("fibrous", n=2, size=24))


def placed(values, step=0.5, unit="mm"):
    coords = {dim: (dim, step * np.arange(24), {"units": unit}) for dim in "yx"}
    return xr.DataArray(values, coords, ("y", "x"))


def test_descending_coordinates_are_the_same_texture(tmp_path):
    tw.save(tw.MarkovField(placed(SAMPLE)), tmp_path / "field.nc")
    field, scene = tw.load(tmp_path / "field.nc"), placed(SCENE, 500.0, "um")
    xr.testing.assert_identical(field.log_density(scene[::-1]), field.log_density(scene)[::-1])
    np.testing.assert_array_equal(
        field.neighbours(3, 5, image=scene), field.neighbours(20, 5, image=scene[::-1])
    )
    both = tw.MarkovField([placed(SAMPLE), placed(SAMPLE)[::-1]])
    np.testing.assert_array_equal(*both.planes)


def test_another_pixel_size_is_refused():
    with pytest.raises(ValueError, match="pixel spacings"):
        tw.MarkovField([placed(SAMPLE), placed(SCENE, 0.7)])
    with pytest.raises(ValueError, match="pixel spacings"):
        tw.MarkovField(placed(SAMPLE)).window_log_probability(placed(SCENE, 0.7))


def test_each_sample_of_a_list_may_have_a_region():
    assert tw.MarkovField([SAMPLE, SCENE], mask=np.s_[:12, :12]).sites == 200
    assert tw.MarkovField([SAMPLE, SCENE], mask=[np.s_[:12, :12], None]).sites == 100 + 22 * 22


def test_a_series_goes_plane_by_plane_and_colour_may_come_first():
    field = tw.MarkovField(np.stack([SAMPLE] * 3), channel_axis=0)
    assert field.sites == 22 * 22
    expected = field.log_density(SCENE)
    xr.testing.assert_identical(field.log_density(np.stack([SCENE] * 3), channel_axis=0), expected)
    series = xr.DataArray(np.stack([SAMPLE, SCENE]), dims=("time", "y", "x"))
    xr.testing.assert_identical(field.log_density(series)[1], expected)
