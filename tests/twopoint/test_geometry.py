import functools

import numpy as np
import pytest
from matplotlib.path import Path
from scipy.spatial.distance import cdist

import texwidgets as tw
from texwidgets import twopoint


@functools.cache
def classes():
    return twopoint.texture_classes({k: tw.datasets.ensemble(k, n=8, size=128) for k in tw.datasets.KINDS})


def test_verdicts_are_g1_and_g2(tmp_path):
    large, small = (tw.datasets.ensemble("granite", n=8, size=size, seed=size) for size in (256, 32))
    trio = [tw.TextureClass(large), tw.TextureClass(small), tw.TextureClass(large[:6]), classes()["gaussian"]]
    found = twopoint.separability(trio)
    assert found.verdict.values[0, [0, 1, 3]].tolist() == ["same", "nested", "separable"]
    assert found.contains[1, 0] and not found.contains[0, 1]
    assert found.distance[0, 3] == trio[0].distance(trio[3]) and found.radius[1] == trio[1].radius()
    halves = twopoint.separability([trio[0], trio[2]], level=0.5, method="uniform")
    assert halves.verdict[0, 1] == "overlapping"
    found.to_netcdf(tmp_path / "verdicts.nc")


def test_tables():
    first, second = twopoint.sigma_table(classes()), twopoint.distance_table(classes(), moments=3)
    lumpy, granite = classes()["lumpy"], classes()["granite"]
    assert first.sel(texture="lumpy", estimate="moments") == pytest.approx(np.sqrt(2) * lumpy.sigma())
    assert first.slope == pytest.approx(1, abs=0.1)
    lumpy, granite = lumpy.refit(moments=3), granite.refit(moments=3)
    assert second.sel(texture="lumpy", other="lumpy") == pytest.approx(np.sqrt(2) * lumpy.sigma("direct"))
    assert second.sel(texture="lumpy", other="granite") == pytest.approx(tw.distance(lumpy.pdf, granite.pdf))


def test_images_lie_in_the_permitted_region():
    a, b = classes()["granite"], classes()["fibrous"]
    plane = twopoint.distance_plane(a, b)
    region = Path(twopoint.permitted_region(plane.d_ab, 100).values)
    assert region.contains_points(np.c_[plane.d1, plane.d2]).all()
    given = twopoint.distance_plane(a, b, tw.datasets.ensemble("fibrous", n=8, size=128)[3])
    assert given.d1.item() == pytest.approx(plane.d1[11].item()) and plane["index"][11] == 3


@pytest.mark.parametrize("ratio", [0.4, 0.7, 1, 2.5])
def test_region_and_error_rate_match_random_points(ratio):
    d1, d2 = np.random.default_rng(0).random((2, 400_000)) * (ratio + 1)
    permitted = (d1 + d2 >= 1) & (abs(d1 - d2) <= 1)
    corners = twopoint.permitted_region(1, ratio).values
    assert bool(corners.size) == (ratio > 0.5)
    if corners.size:
        inside = permitted & (np.maximum(d1, d2) <= ratio)
        np.testing.assert_array_equal(Path(corners).contains_points(np.c_[d1, d2]), inside)
    assert twopoint.error_rate(ratio) == pytest.approx(
        np.mean((d2 < d1)[permitted & (d1 <= ratio)]), abs=0.005
    )


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_the_embedding_never_stretches_and_keeps_three_means(count):
    chosen = list(classes().values())[:count]
    flat = twopoint.embed_classes(chosen)
    true = np.array([[a.distance(b) for b in chosen] for a in chosen])
    assert (cdist(flat.centre, flat.centre) <= true + 1e-9).all()
    assert np.allclose(cdist(flat.centre, flat.centre), true) == (count <= 3) == np.isclose(flat.kept, 1)
    shown = cdist(flat.point[:8], flat.centre[:1])[:, 0]
    assert (shown <= chosen[0].member_distances() + 1e-9).all() and (flat.point.std("image") > 0).all()


def test_bad_input_is_named():
    with pytest.raises(TypeError, match="TextureClass"):
        twopoint.separability({"a": [np.eye(9)]})
    with pytest.raises(ValueError, match="'granite' and class '1' have different offsets"):
        twopoint.embed_classes([classes()["granite"], tw.TextureClass(np.eye(9), offsets=1)])
    with pytest.raises(ValueError, match="ratio=-1"):
        twopoint.error_rate(-1)


@pytest.mark.parametrize("pair", [("granite", "lumpy"), ("gaussian", "fibrous")])
def test_an_embedding_through_a_pair_keeps_their_distance(pair):
    samples = {kind: tw.datasets.ensemble(kind, n=2, size=48) for kind in tw.datasets.KINDS}
    classes = twopoint.texture_classes(samples, offsets=1)
    flat = twopoint.embed_classes(classes, through=pair)
    apart = classes[pair[0]].distance(classes[pair[1]])
    np.testing.assert_allclose(flat.centre.sel(texture=list(pair)), [[0, 0], [apart, 0]], atol=1e-9)
    assert 0 < flat.kept <= twopoint.embed_classes(classes).kept
    with pytest.raises(ValueError, match="through='marble'"):
        twopoint.embed_classes(classes, through=("granite", "marble"))
