import functools

import numpy as np
import pytest
import xarray as xr
from scipy import stats

import texwidgets as tw
from texwidgets.twopoint import DistanceLaw, maxent_pdf, texture_classes

IMAGES = tw.datasets.ensemble("granite", n=8, size=96)


@functools.cache
def granite(**options):
    return tw.TextureClass(IMAGES[:6], **options)


def test_the_mean_has_the_greatest_entropy_for_the_averaged_moments():
    images = [IMAGES[0], IMAGES[1][:50]]
    counted = [tw.two_point_pdf(image) for image in images]
    mean = counted[0].copy(data=(counted[0].values + counted[1].values) / 2)
    np.testing.assert_allclose(tw.TextureClass(images, method="frequency").pdf, mean)
    np.testing.assert_allclose(tw.TextureClass(images).pdf, maxent_pdf(mean), atol=1e-6)


def test_direct_sigma_and_the_distances_between_realisations():
    one = granite()
    squares = [tw.distance(one.pdf, tw.two_point_pdf(image, method="maxent")) ** 2 for image in IMAGES[:6]]
    assert one.sigma("direct") == pytest.approx(np.sqrt(sum(squares) / 5))
    assert granite(method="frequency").sigma("direct") == pytest.approx(one.sigma("direct"))
    np.testing.assert_allclose(one.member_distances() ** 2, squares)
    table = tw.distance(one.pdfs, one.pdfs.rename(image="other"))
    assert one.sigma_prime("pairs") == pytest.approx(np.sqrt(np.sum(table.values**2) / 30))
    assert one.sigma_prime("pairs") == pytest.approx(np.sqrt(2) * one.sigma("direct"), rel=0.01)


def test_sigma_is_the_trace_of_the_papers_matrices():
    one = granite(moments=3)
    matrices = one.matrices()
    for dx, dy in [(1, 0), (-2, -1)]:
        a, b, c = (matrices[name].sel(dx=dx, dy=dy).values for name in "ABC")
        inverse = np.linalg.inv(b)
        expected = np.trace(inverse.T @ a @ inverse @ c)
        assert one.sigma(per_offset=True).sel(dx=dx, dy=dy) ** 2 == pytest.approx(expected, rel=1e-5)
    assert one.sigma() ** 2 == pytest.approx(float(np.sum(one.sigma(per_offset=True) ** 2)))
    plane = one.pdf.sel(dx=-2, dy=-1)  # m = 5 is (1, 2), and n = 3 is (1, 0)
    assert a[5, 3] == pytest.approx(float((plane**2 * plane.g1**2 * plane.g2**2).mean()))


def tiles(name):
    image = tw.datasets.texture(name).values
    return [image[y : y + 128, x : x + 128] for y in (0, 128, 256) for x in (0, 128, 256, 384)]


@pytest.mark.parametrize("name", [*tw.datasets.KINDS, "grass", "gravel", "brick"])
def test_g36_is_within_a_tenth_of_direct_averaging(name):
    one = tw.TextureClass(tw.datasets.ensemble(name, size=128) if name in tw.datasets.KINDS else tiles(name))
    assert one.sigma_prime("moments") == pytest.approx(one.sigma_prime("direct"), rel=0.1)


@pytest.mark.parametrize("kind", tw.datasets.KINDS)
def test_the_default_radius_holds_fresh_realisations_and_is_not_lax(kind):
    images = tw.datasets.ensemble(kind, n=72, size=96, seed=1)
    one = tw.TextureClass(images[:12])
    found = one.distance(images[12:])
    assert np.mean(found < one.radius()) >= 0.95
    assert np.mean(found < one.radius(method="leave-one-out")) >= 0.9
    assert 0.2 < np.mean(found < one.radius(0.5)) < 0.85


def test_the_quadratic_distance_is_close_near_the_mean():
    exact = granite().distance(IMAGES[6:])
    np.testing.assert_allclose(granite().distance(IMAGES[6:], method="quadratic"), exact, rtol=0.1)
    assert granite().distance(IMAGES[6]) == exact[0] == pytest.approx(tw.distance(granite(), IMAGES[6]))
    assert granite().distance(IMAGES[6:7]).shape == (1,)
    assert granite().distance(tw.two_point_pdf(IMAGES[6], method="maxent")) == pytest.approx(exact[0])


def test_leaving_one_out_refits_the_rest():
    found = granite().member_distances(leave_one_out=True)
    assert found[0] == pytest.approx(tw.TextureClass(IMAGES[1:6]).distance(IMAGES[0]), rel=1e-5)


def test_the_papers_factors():
    for method, factor in {"uniform": 1.73, "gaussian": 2.32, "exponential": 3.26}.items():
        assert granite().radius(0.99, method=method) == pytest.approx(factor * granite().sigma())
    assert granite().radius(0.95, method="gaussian") == pytest.approx(1.645 * granite().sigma(), rel=0.01)


@pytest.mark.parametrize("size", [1, 3, 100])
@pytest.mark.parametrize("count", [None, 2, 12])
def test_equal_weights_give_chi_squared_and_f(size, count):
    law, levels = DistanceLaw(np.ones(size), count), np.array([1e-4, 0.3, 0.99, 0.99999])
    known = (
        stats.chi2(size)
        if count is None
        else stats.f(size, (count - 1) * size**0.5, scale=size + size / count)
    )
    np.testing.assert_allclose(law.cdf(known.ppf(levels) ** 0.5), levels, atol=1e-9)
    np.testing.assert_allclose([law.quantile(level) ** 2 for level in levels], known.ppf(levels), rtol=1e-4)
    assert law.cdf([-1, 0, np.inf]) == pytest.approx([0, 0, 1], abs=1e-8)


def test_unequal_weights_match_simulation():
    weights = np.array([5, 1, 0.3, 0.01])
    drawn = np.sqrt(np.random.default_rng(0).chisquare(1, (200_000, 4)) @ weights)
    np.testing.assert_allclose(
        DistanceLaw(weights).cdf(np.quantile(drawn, [0.1, 0.9])), [0.1, 0.9], atol=0.003
    )


@pytest.mark.parametrize(("images", "fault"), [(IMAGES[:1], "one image"), ([IMAGES[0]] * 3, "identical")])
def test_a_class_without_spread_has_a_mean_and_says_what_it_lacks(images, fault):
    one = tw.TextureClass(images)
    assert one.distance(IMAGES[0]) < 1e-6
    for need in (one.sigma, one.sigma_prime, one.radius, one.matrices, lambda: one.law):
        with pytest.raises(ValueError, match=f"{fault}.*no spread"):
            need()


def test_volumes_and_dask():
    volumes = list(np.random.default_rng(0).normal(size=(3, 10, 12, 14)))
    one = tw.TextureClass(volumes, offsets=1, levels=16)
    assert one.sigma(per_offset=True).dims == ("dx", "dy", "dz")
    lazy = tw.TextureClass([xr.DataArray(volume).chunk(8) for volume in volumes], offsets=1, levels=16)
    assert lazy.radius() == one.radius()
    with pytest.raises(ValueError, match="is an image, but the class needs a volume"):
        one.distance(IMAGES[0])


def test_unequalised_classes_share_a_scale_only_when_fitted_together():
    samples = {"dark": [image / 2 for image in IMAGES[:2]], "light": [image / 1 for image in IMAGES[2:4]]}
    dark, light = texture_classes(samples, equalize=None, moments=3).values()
    assert dark.distance(light) == pytest.approx(tw.distance(dark.pdf, light.pdf))
    with pytest.raises(ValueError, match="different grey scales"):
        tw.TextureClass(samples["dark"], equalize=None, moments=3).distance(light)


@pytest.mark.parametrize("options", [{}, {"equalize": None, "method": "frequency", "symmetric": True}])
def test_a_class_survives_netcdf(options, tmp_path):
    one = granite(name="grès", offsets=((1, 0), (0, -2)), **options)
    one.to_dataset().to_netcdf(tmp_path / "class.nc")
    again = tw.TextureClass.from_dataset(xr.load_dataset(tmp_path / "class.nc"))
    xr.testing.assert_identical(again.pdf, one.pdf)
    assert (repr(again), again.radius()) == (repr(one), one.radius())
    assert again.distance(IMAGES[7]) == one.distance(IMAGES[7])


def test_refit_equals_a_new_fit():
    xr.testing.assert_identical(granite().refit(moments=3).pdf, granite(moments=3).pdf)
