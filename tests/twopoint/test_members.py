"""A large class is held compactly, and gives the answers of a small one."""

import tracemalloc

import numpy as np
import pytest

import texwidgets as tw
from texwidgets import twopoint
from texwidgets.twopoint import members

IMAGES = {kind: tw.datasets.ensemble(kind, n=8, size=48) for kind in ("granite", "lumpy")}
CELLS = 12 * 64 * 64


def as_if_large(monkeypatch, sketch_cells):
    monkeypatch.setattr(members, "ROOMY_CELLS", 0)
    monkeypatch.setattr(members, "SKETCH_CELLS", sketch_cells)


@pytest.mark.parametrize("method", ["maxent", "frequency"])
def test_a_compact_class_gives_the_same_answers(method, monkeypatch, tmp_path):
    def answers():
        classes = twopoint.texture_classes(IMAGES, method=method)
        tw.save(classes["granite"], tmp_path / "class.nc")
        one = tw.load(tmp_path / "class.nc")
        exact = [one.sigma(), one.sigma_prime("pairs"), one.law.sigma, one.radius(method="leave-one-out")]
        return exact, one.radius(), twopoint.embed_classes(classes).point.values

    exact, radius, points = answers()
    as_if_large(monkeypatch, 8 * 10_000)
    found = answers()
    np.testing.assert_allclose(found[0], exact, rtol=1e-5)
    assert found[1] == pytest.approx(radius, rel=5e-3) and found[1] != radius
    np.testing.assert_allclose(found[2][:, 0], points[:, 0], atol=1e-5)
    assert np.linalg.norm(found[2][:, 1]) == pytest.approx(np.linalg.norm(points[:, 1]), rel=0.02)


def test_a_class_and_its_radius_take_less_room_than_the_limit_counts(monkeypatch):
    images = tw.datasets.ensemble("granite", n=80, size=32)
    as_if_large(monkeypatch, len(images) * CELLS // 16)  # the share that the sketch has at the limit
    tw.TextureClass(images[:3]).radius()
    tracemalloc.start()
    try:
        fitted = tw.TextureClass(images)
        fitted.radius(), fitted.radius(method="leave-one-out"), fitted.sigma("direct")
        twopoint.embed_classes([fitted])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 0.85 * len(images) * CELLS * 8


def test_a_class_past_the_limit_is_refused():
    with pytest.raises(ValueError, match=r"limit.*2 GB"):
        tw.TextureClass([IMAGES["lumpy"][0]] * 30, levels=1024)
