import numpy as np
import pytest
import xarray as xr
from scipy.spatial import KDTree

from texwidgets.images.strokes import draw_labels, simplified

BLANK = np.zeros((40, 150))


def gaps_to(path, y, x):
    """The distance from each place to a path, by walking along it in very small steps."""
    walk = np.concatenate([np.linspace(a, b, 2000) for a, b in zip(path, [*path[1:], path[-1]], strict=True)])
    return KDTree(walk).query(np.stack([y, x], axis=-1))[0]


@pytest.mark.parametrize("seed", range(8))
def test_a_stroke_covers_the_pixels_within_half_its_width(seed):
    rng = np.random.default_rng(seed)
    path, width = rng.uniform(-20, [60, 170], (1 + seed % 4, 2)), rng.uniform(2, 15)
    painted = draw_labels(BLANK, [{"sample": "a", "points": path, "width": width}]).values == 1
    gaps = gaps_to(path, *np.indices(BLANK.shape))
    assert painted[gaps < width / 2 - 0.01].all()
    assert not painted[gaps > width / 2 + 0.01].any()


def test_the_thinnest_dab_paints_one_pixel():
    assert draw_labels(BLANK, [{"sample": "a", "points": (3.45, 7.45), "width": 1}]).values.nonzero() == (
        3,
        7,
    )


def test_paint_lies_over_labels_and_regions_under_both():
    onto = np.array([[7, 7, 7, 0, 0, 0]])
    strokes = [{"sample": s, "points": [(0, x)], "width": 1} for s, x in (("new", 0), (None, 1), (None, 5))]
    regions = {"wide": np.s_[:, 2:], "narrow": [np.s_[:, 4:5]], "new": []}
    labels = draw_labels(np.zeros((1, 6)), strokes, regions=regions, onto=onto, names={2: "narrow", 7: "old"})
    assert labels.values.tolist() == [[9, 0, 7, 8, 2, 8]]
    assert labels.attrs["class_names"] == ["narrow", "old", "wide", "new"]
    assert onto.tolist() == [[7, 7, 7, 0, 0, 0]]


def test_points_are_y_and_x_however_a_volume_is_stored():
    volume = xr.DataArray(np.zeros((9, 8, 6)), {"x": np.arange(9) / 2}, ("x", "y", "z"))
    labels = draw_labels(volume, [{"sample": "a", "points": [(1, 4)], "width": 1, "z": 2}])
    assert (labels.dims, int(labels.sum()), int(labels.sel(x=2.0)[1, 2])) == (volume.dims, 1, 1)


@pytest.mark.parametrize(
    ("stroke", "words"),
    [
        ({"sample": "a"}, "points"),
        ({"sample": "a", "points": []}, r"\(y, x\)"),
        ({"sample": "a", "points": [(1, 2, 3)]}, r"\(y, x\)"),
        ({"sample": "a", "points": [(np.nan, 2)]}, r"\(y, x\)"),
        ({"sample": "a", "points": [(1e12, 2)]}, r"\(y, x\)"),
        ({"sample": "a", "points": [(1, 2)], "width": 999}, "255"),
        ({"sample": "a", "points": [(1, 2)], "z": 1}, "no volume"),
    ],
)
def test_a_bad_stroke_is_refused(stroke, words):
    with pytest.raises(ValueError, match=words):
        draw_labels(BLANK, [stroke])


def test_a_simplified_path_is_short_and_stays_near():
    turn = np.linspace(0, 2 * np.pi, 400)
    circle = np.rint(50 * np.column_stack([np.sin(turn), np.cos(turn)]))
    fewer = simplified(circle, 1)
    assert len(fewer) < 40
    assert gaps_to(fewer, *circle.T).max() <= 1.01
