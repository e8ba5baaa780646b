import numpy as np
import pytest
import xarray as xr

import texwidgets as tw
from texwidgets.twopoint import two_point_correlation

PHASES = np.random.default_rng(0).random((40, 50)) < 0.3


def spaced(image, dy, dx):
    y, x = np.arange(image.shape[0]) * dy, np.arange(image.shape[1]) * dx
    return xr.DataArray(image, {"y": y, "x": ("x", x, {"units": "um"})}, ("y", "x"))


def test_offsets_of_one_physical_length_are_pooled_by_their_pairs():
    pdf = tw.two_point_pdf(spaced(PHASES, 1.0, 0.5), levels=2, equalize=None)
    radial = tw.radial_pdf(pdf)
    across, down = PHASES[:, 2:] & PHASES[:, :-2], PHASES[1:] & PHASES[:-1]
    assert radial.sel(r=1)[1, 1] / 4 == pytest.approx(np.append(across, down).mean())
    assert radial.r[0] == 0.5 and radial.r.units == "um"
    assert radial.pairs.sum() == pdf.pairs.sum()


def test_rings_and_extra_dims():
    pdfs = [tw.two_point_pdf(image, levels=2, equalize=None) for image in (PHASES, ~PHASES[:20])]
    radial = tw.radial_pdf(xr.concat(pdfs, "image", coords="different", compat="equals"), bin_width=1)
    assert radial.dims == ("image", "g1", "g2", "r")
    assert radial.r.round().values.tolist() == [1, 2, 3]
    np.testing.assert_allclose(radial[1], tw.radial_pdf(pdfs[1], bin_width=1))


def test_s2_of_overlapping_discs_follows_the_boolean_model():
    from scipy.ndimage import distance_transform_edt

    radius, rate = 6.3, 0.004
    pores = distance_transform_edt(np.random.default_rng(0).random((900, 900)) > rate) > radius
    s2 = two_point_correlation(spaced(pores, 2.0, 2.0), offsets=14)
    t = np.minimum(s2.r.values / 2 / (2 * radius), 1)
    union = 2 - 2 / np.pi * (np.arccos(t) - t * np.sqrt(1 - t * t))  # of two discs, in units of one
    np.testing.assert_allclose(s2, pores.mean() ** union, atol=0.01)
    assert s2.r.max() == 28


def test_s2_of_a_named_phase_in_a_masked_lazy_volume():
    rng = np.random.default_rng(0)
    labels, valid = rng.integers(0, 3, (8, 9, 10)), rng.random((8, 9, 10)) > 0.2
    s2 = two_point_correlation(xr.DataArray(labels).chunk(5), offsets=[(0, 0, 1)], phase=1, mask=valid)
    both = ((labels[1:] == 1) & (labels[:-1] == 1))[valid[1:] & valid[:-1]]
    np.testing.assert_allclose(s2, [np.mean(labels[valid] == 1), both.mean()])
    with pytest.raises(ValueError, match="more than two values"):
        two_point_correlation(labels, offsets=1)
    with pytest.raises(ValueError, match="phase=7"):
        two_point_correlation(labels, offsets=1, phase=7)
