import numpy as np
import pytest
import xarray as xr

import texwidgets as tw
from texwidgets.twopoint import distance_by_range, noise_floor

IMAGES = [tw.datasets.texture(name).values[:96, :128] for name in ("grass", "gravel", "brick")]
A, B, C = PDFS = [tw.two_point_pdf(image) for image in IMAGES]


def join(pdfs, dim):
    return xr.concat(pdfs, dim, coords="different", compat="equals")


def spaced(image, step, unit="mm"):
    coords = {d: (d, np.arange(n) * step, {"units": unit}) for d, n in zip("yx", image.shape, strict=True)}
    return xr.DataArray(image, coords, ("y", "x"))


def test_distance_is_g3():
    each = np.sqrt(((A.values - B.values) ** 2).mean(axis=(0, 1)))
    np.testing.assert_allclose(tw.distance(A, B, per_offset=True), each)
    assert tw.distance(A, B.transpose()) == pytest.approx(np.sqrt(np.nansum(each**2)))
    assert tw.distance(A.sel(dx=1, dy=0), B.sel(dx=1, dy=0)) == pytest.approx(each[3, 2])


def test_images_go_through_maximum_entropy():
    a, b = (tw.two_point_pdf(image, method="maxent") for image in IMAGES[:2])
    assert tw.distance(*IMAGES[:2]) == pytest.approx(tw.distance(a, b))
    assert tw.distance(*IMAGES[:2], method="frequency") == pytest.approx(tw.distance(A, B))
    xr.testing.assert_allclose(tw.distance(*IMAGES[:2], per_offset=True), tw.distance(a, b, per_offset=True))


@pytest.mark.parametrize(
    "part", [{}, {"dx": 1}, {"dx": 1, "dy": -2}, {"dx": [2, 0]}, {"dx": 0, "dy": [0, 1]}]
)
def test_an_image_is_estimated_like_the_pdf_it_meets(part):
    assert tw.distance(A.sel(part), IMAGES[1]) == pytest.approx(tw.distance(A.sel(part), B.sel(part)))


def test_unequalised_images_share_a_grey_scale():
    image = IMAGES[0].astype(float)
    assert tw.distance(image, image + 30, equalize=None) > 1 > tw.distance(image, image + 30)
    with pytest.raises(ValueError, match=r"b has values.*one grey scale"):
        tw.distance(IMAGES[0], image / 255, equalize=None)


def test_extra_dims_broadcast():
    stack = join(PDFS, "texture").assign_coords(texture=list("abc"))
    table = tw.distance(stack, stack.rename(texture="other"))
    np.testing.assert_allclose(table, [[tw.distance(a, b) for b in PDFS] for a in PDFS])
    assert tw.distance(stack, B).idxmin().item() == "b"
    assert tw.distance(A, stack, per_offset=True).dims == ("texture", "dx", "dy")
    with pytest.raises(ValueError, match="differ along 'texture'"):
        tw.distance(stack, stack[::-1])


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ({}, {"levels": 32}, "levels"),
        ({}, {"offsets": 1}, "offsets"),
        ({"offsets": [(1, 0), (0, 1)]}, {"offsets": [(1, 0), (0, 1), (1, 1)]}, "offsets"),
        ({}, {"equalize": "uniform"}, "equalize"),
        ({"equalize": None}, {"equalize": None, "value_range": (0, 300)}, "grey scales"),
    ],
)
def test_incomparable_pdfs_are_refused(first, second, message):
    with pytest.raises(ValueError, match=f"different {message}"):
        tw.distance(tw.two_point_pdf(IMAGES[0], **first), tw.two_point_pdf(IMAGES[1], **second))


def test_mixed_stacks_cut_pdfs_and_stray_options_are_refused():
    with pytest.raises(ValueError, match="joins PDFs of different equalize"):
        tw.distance(join([A, tw.two_point_pdf(IMAGES[0], equalize="uniform")], "image"), B)
    with pytest.raises(ValueError, match="cut or reordered"):
        tw.distance(A[:10], B[:10])
    with pytest.raises(ValueError, match="levels cannot be set"):
        tw.distance(A, B, levels=8)
    with pytest.raises(TypeError, match="mask is not an option"):
        tw.distance(*IMAGES[:2], mask=True)


def test_known_spacings_must_agree():
    fine = spaced(IMAGES[0], 0.5)
    assert tw.two_point_pdf(fine).spacing_x == 0.5
    assert tw.distance(fine, IMAGES[0]) == 0
    for other in (spaced(IMAGES[0], 0.7), spaced(IMAGES[0], 0.5, "um")):
        for prepare in (lambda image: image, tw.two_point_pdf):
            with pytest.raises(ValueError, match="pixel spacings"):
                tw.distance(tw.two_point_pdf(fine), prepare(other))
        with pytest.raises(ValueError, match="pixel spacings"):
            tw.distance(fine, other)


def test_distance_adds_up_with_range():
    curve = distance_by_range(*IMAGES[:2], offsets=3)
    expected = [tw.distance(*IMAGES[:2], offsets=reach) for reach in (1, 2, 3)]
    np.testing.assert_allclose(curve.distance, expected, rtol=1e-6)
    assert (np.diff(curve.floor) > 0).all()


@pytest.mark.parametrize("symmetric", [False, True])
@pytest.mark.parametrize(
    ("method", "equalize", "greys"),
    [
        ("frequency", "gaussian", 10**6),
        ("frequency", None, 256),
        ("maxent", "gaussian", 10**6),
        ("maxent", None, 256),
    ],
)
def test_the_floor_is_the_distance_between_white_noises(method, equalize, greys, symmetric):
    images = np.random.default_rng(0).integers(0, greys, (20, 2, 64, 64))
    options = {"method": method, "equalize": equalize, "symmetric": symmetric}
    curves = [distance_by_range(a, b, **options).isel(range=-1) for a, b in images]
    assert np.sqrt(np.mean([(c.distance / c.floor) ** 2 for c in curves])) == pytest.approx(1, abs=0.1)


def test_the_floor_allows_for_ties_being_spread():
    images = np.random.default_rng(0).integers(0, 24, (10, 2, 64, 64))
    curves = [distance_by_range(a, b, method="frequency").isel(range=-1) for a, b in images]
    assert np.mean([c.distance / c.floor for c in curves]) == pytest.approx(1, abs=0.1)
    assert noise_floor(A).isnull().sum() == 1
