"""Lists, thin regions, and coordinates that run backwards or are in other units."""

import numpy as np
import pytest
import xarray as xr

import texwidgets as tw
from texwidgets import twopoint

FIBRES = [image.values for image in tw.datasets.ensemble("fibrous", n=4, size=48)]  # slanted: mirrors differ
LUMPS = [image.values for image in tw.datasets.ensemble("lumpy", n=4, size=48)]
VOLUME = np.stack(FIBRES + LUMPS)
SMALL = {"levels": 12}


def placed(values, step=0.5, unit="mm"):
    dims = ("z", "y", "x")[-values.ndim :]
    sizes = zip(dims, values.shape, strict=True)
    return xr.DataArray(values, {dim: (dim, step * np.arange(n), {"units": unit}) for dim, n in sizes}, dims)


def backwards(image, *dims):
    return image.isel(dict.fromkeys(dims, slice(None, None, -1)))


def test_a_list_has_the_pairs_of_its_images_and_none_between_them():
    pdf = tw.two_point_pdf([np.array([[0, 1, 1, 1]]), np.array([[1, 0]])], offsets=[(1, 0)], levels=2)
    assert pdf.pairs.item() == 4 and "dz" not in pdf.dims
    options = {"offsets": [(1, 0)], "levels": 2, "equalize": None}
    pdf = tw.two_point_pdf([np.array([[0, 1, 1, 1]]), np.array([[1, 0]])], **options)
    np.testing.assert_allclose(pdf.squeeze(), [[0, 1], [1, 2]])
    histogram = tw.one_point_pdf([np.array([[0, 1, 1, 1]]), np.array([[1, 0]])], levels=2)
    np.testing.assert_allclose(histogram, [2 / 3, 4 / 3])
    assert histogram.pixels == 6


def test_pooled_copies_have_less_noise():
    one, four = tw.two_point_pdf(FIBRES[0], **SMALL), tw.two_point_pdf([FIBRES[0]] * 4, **SMALL)
    np.testing.assert_allclose(four, one)
    np.testing.assert_allclose(four.noise, one.noise / 2)


@pytest.mark.parametrize("method", ["frequency", "maxent"])
def test_the_order_of_a_list_does_not_matter(method):
    batch = [FIBRES[0], FIBRES[1][:30], LUMPS[0], LUMPS[1]]
    pdf = tw.two_point_pdf(batch, method=method)
    assert tw.distance(batch, batch[::-1], method=method) < 1e-7
    assert tw.distance(pdf, batch[::-1]) < 1e-7 < tw.distance(pdf, batch[:2])
    xr.testing.assert_allclose(twopoint.quantize(batch).two_point_pdf(), tw.two_point_pdf(batch[::-1]))


def test_a_list_takes_one_mask_or_one_each():
    left = np.zeros((48, 48), bool)
    left[:, :20] = True
    cut = [image[:, :20] for image in FIBRES[:2]]
    xr.testing.assert_allclose(tw.two_point_pdf(FIBRES[:2], mask=left), tw.two_point_pdf(cut))
    mixed = tw.TextureClass(FIBRES[:2], mask=[np.s_[:, :20], None])
    assert mixed.distance(tw.TextureClass([cut[0], FIBRES[1]])) < 1e-9


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize("axis", [0, 1, 2])
def test_a_region_on_one_slice_has_that_slices_pdf(axis, lazy):
    where = (slice(1, None),) * axis + (5,) + (slice(1, None),) * (2 - axis)
    region = np.zeros(VOLUME.shape, bool)
    region[where] = True
    volume = xr.DataArray(VOLUME, dims=("z", "y", "x")).chunk(30) if lazy else VOLUME
    expected = tw.two_point_pdf(VOLUME[where], **SMALL)
    xr.testing.assert_allclose(tw.two_point_pdf(volume, mask=region, **SMALL), expected)
    xr.testing.assert_allclose(twopoint.quantize(volume, mask=region, **SMALL).two_point_pdf(), expected)
    lesion = np.where(region, VOLUME, np.nan)
    assert tw.distance(lesion, VOLUME[where]) < 1e-7 and tw.distance(expected, lesion) < 1e-7


@pytest.mark.parametrize(
    ("slices", "dz"), [([2, 3], [-1, 0, 1]), ([1, 4], [0]), ([0, 1, 2, 6], range(-2, 3))]
)
def test_a_range_reaches_as_far_as_a_thin_region_does(slices, dz):
    region = np.zeros(VOLUME.shape, bool)
    region[slices, :10, :10] = True
    pdf = tw.two_point_pdf(VOLUME, mask=region, **SMALL)
    assert pdf.dz.values.tolist() == list(dz)
    assert pdf.pairs.sel(dx=1, dy=0, dz=0) == 90 * len(slices)
    with pytest.raises(ValueError, match="too small"):
        tw.two_point_pdf(VOLUME, mask=region, offsets=[(0, 0, 7)])


def test_a_small_region_of_a_large_image_counts_as_its_crop():
    large = np.tile(FIBRES[0], (16, 16))
    xr.testing.assert_identical(
        tw.two_point_pdf(large, mask=np.s_[48:96, 96:144]), tw.two_point_pdf(FIBRES[0])
    )


@pytest.mark.parametrize("dims", ["y", "x", "yx"])
@pytest.mark.parametrize("offsets", [2, [(1, 0), (0, 2)]])
def test_descending_coordinates_are_the_same_texture(dims, offsets):
    image = placed(FIBRES[0])
    flipped = backwards(image, *dims)
    options = {"offsets": offsets, "method": "frequency", **SMALL}
    first, second = (tw.two_point_pdf(each, **options) for each in (image, flipped))
    assert tw.distance(image.values, flipped.values, **options) > 0.01
    assert tw.distance(image, flipped, **options) < 1e-12
    assert max(tw.distance(*pair) for pair in [(first, second), (first, flipped), (image, second)]) < 1e-12
    xr.testing.assert_allclose(twopoint.pdf_pair(first, second)[1], first)
    assert tw.distance(first.sel(dx=1, dy=0), second.sel(dx=1, dy=0)) < 1e-12
    xr.testing.assert_allclose(tw.two_point_pdf([image, flipped], **options).variable, first.variable)


def test_a_volume_may_run_backwards_across_its_slices():
    volume = placed(VOLUME)
    first, second = (tw.two_point_pdf(each, offsets=1, **SMALL) for each in (volume, backwards(volume, "z")))
    assert tw.distance(first, second) < 1e-12 < tw.distance(first, second.drop_vars("directions"))


def test_pdfs_that_cannot_be_mirrored_are_refused():
    image = placed(FIBRES[0])
    pdfs = [tw.two_point_pdf(each, offsets=[(1, 1)]) for each in (image, backwards(image, "y"))]
    with pytest.raises(ValueError, match=r"opposite ways.*\(1, -1\)"):
        tw.distance(*pdfs)
    with pytest.raises(ValueError, match="opposite ways"):
        tw.distance(xr.concat(pdfs, "image", coords="different", compat="equals"), pdfs[0])


def test_classes_face_one_way(tmp_path):
    images = [placed(values) for values in FIBRES]
    flipped = [backwards(image, "y") for image in images]
    upright, inverted = tw.TextureClass(images), tw.TextureClass(flipped)
    tw.save(inverted, tmp_path / "class.nc")
    inverted = tw.load(tmp_path / "class.nc")
    assert tw.TextureClass(images[:2] + flipped[2:]).sigma() == pytest.approx(upright.sigma())
    np.testing.assert_allclose(inverted.distance(images), upright.distance(images), rtol=1e-6)
    assert max(upright.distance(inverted, method=method) for method in ("exact", "quadratic")) < 1e-6
    assert twopoint.distance_table([upright, inverted])[0, 1] < 1e-6
    plane = twopoint.distance_plane(upright, inverted)
    np.testing.assert_allclose(plane.d1[:4], plane.d1[4:], rtol=1e-6)


def test_units_are_converted():
    coarse, fine = placed(FIBRES[0]), placed(FIBRES[0], 500.0, "micron")
    assert tw.distance(coarse, fine) == 0 == tw.distance(tw.two_point_pdf(coarse), tw.two_point_pdf(fine))
    with pytest.raises(ValueError, match=r"pixel spacings.*resample"):
        tw.distance(coarse, placed(FIBRES[0], 0.5, "micron"))


def test_channel_axis_reaches_every_call():
    colour = [np.stack([a, b, a], axis=-1) for a, b in zip(FIBRES, LUMPS, strict=True)]
    planar, given = [np.moveaxis(image, -1, 0) for image in colour], {"channel_axis": 0}
    for call in (tw.two_point_pdf, tw.one_point_pdf, tw.moment_error, tw.equalize):
        xr.testing.assert_identical(call(planar[0], **given), call(colour[0]))
    assert twopoint.quantize(planar[0], **given).shape == (48, 48)
    assert tw.distance(*planar[:2], **given) == tw.distance(*colour[:2])
    assert tw.distance(tw.two_point_pdf(colour[0]), planar[0], **given) == 0
    fitted = tw.TextureClass(planar, **given)
    assert fitted.distance(twopoint.texture_classes({"a": planar}, **given)["a"]) == 0
    assert fitted.distance(planar[0], **given) == fitted.distance(colour[0])
    assert twopoint.distance_plane(fitted, fitted, planar, **given).d1[0] == fitted.distance(colour[0])
