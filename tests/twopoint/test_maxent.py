import numpy as np
import pytest
import xarray as xr
from scipy import ndimage, optimize

import texwidgets as tw
from texwidgets.twopoint import NoDensityError, describe_fit, maxent_pdf, quantize, solver

GRASS = tw.datasets.texture("grass").values[:128, :160]
NOISE = np.random.default_rng(0).normal(size=(128, 128))
BINARY = ndimage.gaussian_filter(NOISE, 2) > 0
AWKWARD = {
    "smooth": ndimage.gaussian_filter(NOISE, 12),
    "saturated": ndimage.gaussian_filter(NOISE, 3).clip(0, 0.1),
    "small": GRASS[:6, :6],
    "binary": BINARY,
    "sparse": NOISE > 3,
    "four levels": GRASS // 64,
    "ramp": np.add.outer(np.arange(50), np.arange(70)),
    "stripes": np.tile([0, 1, 2], (30, 10)),
    "chessboard": np.indices((30, 30)).sum(axis=0) % 2,
}


def raw_moments(pdf, count):
    powers = pdf.g1.values ** np.arange(count)[:, None]
    return powers @ pdf.values.transpose(2, 3, 0, 1) @ powers.T / pdf.sizes["g1"] ** 2


def assert_fits(counted, count):
    fitted = maxent_pdf(counted, moments=count)
    np.testing.assert_allclose(raw_moments(fitted, count), raw_moments(counted, count), rtol=0, atol=1e-6)
    assert fitted.min() >= 0


@pytest.mark.parametrize("equalize", ["gaussian", None])
@pytest.mark.parametrize("name", tw.datasets.names())
def test_moments_match_across_the_sliders_on_every_bundled_texture(name, equalize):
    rng = np.random.default_rng(len(name))
    for levels in (8, 16, 32, 64, 128, 256):
        image = quantize(tw.datasets.texture(name), levels=levels, equalize=equalize)
        counted = image.two_point_pdf([(1, 0), (rng.integers(-16, 17), rng.integers(1, 17))])
        for count in range(2, 10) if levels <= 64 else (9 if levels == 128 else 5,):
            assert_fits(counted, count)


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_images_fit_by_default(name):
    assert_fits(tw.two_point_pdf(AWKWARD[name]), 5)
    assert tw.distance(AWKWARD[name], AWKWARD[name]) == 0 < tw.distance(AWKWARD[name], GRASS)


def test_real_images_fit_by_default(data):
    paths = [*data.glob("radiographs/*.*g"), *data.glob("formats/dicom/C*"), *data.glob("brodatz/D4?.gif")]
    assert len(paths) >= 8
    for path in paths:
        assert_fits(tw.two_point_pdf(path, offsets=1), 5)


def test_the_fit_is_the_constrained_maximum_that_scipy_finds():
    counted = tw.two_point_pdf(GRASS, offsets=[(2, 1)], levels=6, equalize="uniform")
    powers = counted.g1.values ** np.arange(3)[:, None]
    design = np.kron(powers, powers)
    best = optimize.minimize(
        lambda p: p @ np.log(p),
        np.ones(36),
        method="SLSQP",
        bounds=[(1e-9, None)] * 36,
        constraints={"type": "eq", "fun": lambda p: design @ (p - counted.values.ravel())},
        tol=1e-13,
    )
    np.testing.assert_allclose(maxent_pdf(counted, moments=3).values.ravel(), best.x, atol=1e-4)


def test_the_barrier_method_finds_what_newtons_does(monkeypatch):
    counted = tw.two_point_pdf(GRASS, offsets=1)
    expected = maxent_pdf(counted)
    monkeypatch.setattr(solver, "_newton", lambda *_: solver.NEWTON_STEPS)
    np.testing.assert_allclose(maxent_pdf(counted), expected, atol=1e-3)


def test_an_unconverged_fit_is_never_returned(monkeypatch):
    monkeypatch.setattr(solver, "_newton", lambda *arguments: arguments[-1].fill(1) or 0)
    with pytest.raises(NoDensityError, match="misses a moment"):
        tw.two_point_pdf(GRASS, method="maxent")


@pytest.mark.parametrize("estimate", [tw.one_point_pdf, tw.two_point_pdf])
def test_a_binary_image_is_told_why_it_has_no_density(estimate):
    with pytest.raises(NoDensityError, match=r"moments=9.*only 2 distinct grey levels.*at most 2 moments"):
        estimate(BINARY, equalize=None, method="maxent", moments=9)
    assert estimate(BINARY, equalize=None, method="maxent", moments=2).residual.max() < 1e-6


def test_the_report_holds_the_moments_and_coefficients_that_rebuild_the_density():
    pdf = tw.two_point_pdf(GRASS, equalize=None, method="maxent")
    fit = describe_fit(pdf).sel(dx=-2, dy=1)
    grey = (GRASS // 4 + 0.5) / 64
    assert fit.moment.sel(i=3, j=1) == pytest.approx(np.mean(grey[:-1, 2:] ** 3 * grey[1:, :-2]), abs=1e-8)
    exponent = np.polynomial.polynomial.polygrid2d(pdf.g1.values, pdf.g2.values, fit.coefficient.values)
    np.testing.assert_allclose(np.exp(exponent), pdf.sel(dx=-2, dy=1), atol=1e-7)
    assert fit.converged and fit.iterations > 0 and fit.residual < 1e-6
    xr.testing.assert_allclose(describe_fit(pdf.sel(dx=-2, dy=1)), fit)


def test_refitting_keeps_extra_dims_and_equals_the_one_call():
    images = [GRASS, NOISE]
    counted = xr.concat(map(tw.two_point_pdf, images), "image", coords="different", compat="equals")
    fitted = maxent_pdf(counted.transpose("dx", "g2", "image", ...), moments=4)
    for i, image in enumerate(images):
        expected = tw.two_point_pdf(image, method="maxent", moments=4)
        np.testing.assert_allclose(fitted.isel(image=i).transpose(*expected.dims), expected, atol=1e-6)


def test_moment_error_is_g7():
    errors, grey = tw.moment_error(GRASS), (GRASS // 4 + 0.5) / 64
    fit = tw.one_point_pdf(GRASS, method="maxent", moments=3)
    expected = sum((np.mean(grey**i) - float((fit * fit.g**i).mean())) ** 2 for i in range(3, 8))
    assert errors.sel(moments=3) == pytest.approx(expected, rel=1e-5)
    assert errors.sel(moments=5) < errors.sel(moments=2) / 1000
    assert tw.moment_error(BINARY).notnull().values.tolist() == [True] + [False] * 7


def test_a_fit_to_an_equalised_binary_image_says_what_it_describes():
    binary = np.random.default_rng(0).random((40, 40)) < 0.4
    with pytest.warns(UserWarning, match="only 2 distinct grey values, too few for moments=9"):
        pdf = tw.two_point_pdf(binary, method="maxent", moments=9)
    assert pdf.residual.max() < 1e-6
