import numpy as np
import pytest
import xarray as xr

import texwidgets as tw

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
