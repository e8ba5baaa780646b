"""The outline: `match` is where the texture is."""

import numpy as np
import pytest
import xarray as xr

import texwidgets as tw
from texwidgets.recognition.detector.rivals import find_textures


def overlap(found, truth):
    found = np.asarray(found) == 1
    return (found & truth).sum() / (found | truth).sum()


def test_a_dragged_sample_outlines_its_texture_among_lookalikes():
    scene, truth, _ = tw.datasets.mosaic()
    found = tw.probability_map(scene, region=np.s_[4:64, 98:158])
    grass = truth.values == 0
    assert overlap(found["match"], grass) > 0.75
    assert overlap(found["probability"] >= 0.01, grass) < 0.65, "the rivals made no difference"


@pytest.mark.parametrize("name", ["grass", "gravel"])
def test_one_texture_is_not_split(photos, name):
    assert tw.probability_map(photos[name][:300, :300], region=np.s_[100:180, 100:180])["match"].mean() > 0.95


@pytest.mark.parametrize("method", ["calibrated", "paget"])
def test_a_match_passes_at_alpha_and_is_unknown_where_invalid(scene, grass, method):
    mask = np.ones(scene.shape, bool)
    mask[:20, :30] = False
    lenient, strict = (tw.probability_map(scene, grass, alpha=a, mask=mask, method=method) for a in (0, 0.3))
    np.testing.assert_array_equal(strict["match"].isnull(), ~mask)
    np.testing.assert_array_equal(
        strict["match"] == 1, (lenient["match"] == 1) & (strict["probability"] >= 0.3)
    )
    assert 0 < strict["match"].sum() < lenient["match"].sum()
    assert strict.attrs["alpha"] == 0.3


def test_a_sample_of_two_textures_matches_both(photos, scene):
    samples = [photos[name][300:400, :100] for name in ("grass", "gravel")]
    assert tw.probability_map(scene, samples)["match"].mean() > 0.95


def test_a_large_image_is_surveyed_for_rivals(photos, field):
    def grain(shape, sigma, seed):
        values = field(shape, sigma, seed)
        return values / values.std()

    image = np.hstack([grain((800, 400), 1.7, 1), grain((800, 400), 2.1, 2)])
    found = tw.probability_map(image, grain((96, 96), 1.7, 3))
    assert (found["probability"][:, 420:] >= 0.01).mean() > 0.5, "the p-value alone tells them apart"
    assert overlap(found["match"], np.arange(800) + np.zeros((800, 1)) < 400) > 0.9


@pytest.mark.parametrize(("profile", "rivals"), [(np.arange(24) > 11, 1), (np.linspace(0, 1, 24), 0)])
def test_a_step_makes_a_rival_and_a_slope_of_the_same_height_does_not(profile, rivals):
    white = 0.2 * np.random.default_rng(0).standard_normal((1, 24, 24, 50), np.float32)
    white[..., 0] += 3 * profile
    everywhere = np.ones((1, 24, 24), bool)
    textures = find_textures(white, everywhere, ~everywhere, np.zeros((1, 50)), np.inf)
    assert len(textures.centres) - textures.own == rivals


def volume(values, depth=1.0):
    steps = zip("zyx", values.shape, (depth, 1.0, 1.0), strict=True)
    return xr.DataArray(values, {dim: (dim, np.arange(n) * step, {"units": "mm"}) for dim, n, step in steps})


def test_windows_reach_across_slices_by_their_spacing(field):
    slices = np.stack([field((80, 80), seed=z) for z in range(14)])
    maps = {d: tw.probability_map(volume(slices, d), field((96, 96), seed=99)) for d in (2.0, 30.0)}
    thin, thick = (abs(maps[d]["probability"].diff("z")).mean() for d in (2.0, 30.0))
    assert thin < thick / 5
    lazy = tw.probability_map(volume(slices, 2.0).chunk(z=4, y=50), field((96, 96), seed=99))
    xr.testing.assert_allclose(lazy.compute(), maps[2.0], atol=2e-3)


def test_a_lesion_too_small_for_a_p_value_finds_its_like(field):
    z, y, x = np.indices((32, 72, 72))
    first, second = (np.sqrt((z - a) ** 2 + (y - b) ** 2 + (x - b) ** 2) for a, b in ((9, 20), (21, 48)))
    fine, coarse = (values / values.std() for values in (field(z.shape, 1, 1), field(z.shape, 1.6, 2)))
    lesions = (first < 7) | (second < 10)
    found = tw.probability_map(volume(np.where(lesions, fine, coarse)), region=first < 4.5)
    assert found["probability"].isnull().all() and found["score"].notnull().all()
    assert found.attrs["window"] == 9
    assert overlap(found["match"], lesions) > 0.55


def test_strokes_serve_as_a_region(photos):
    image = np.hstack([photos["gravel"][:120, :120], photos["brick"][:120, :120]])
    stroke = np.zeros(image.shape, bool)
    stroke[58:63, 10:100] = True
    found = tw.probability_map(image, region=[stroke, np.s_[10:100, 50:55]])
    assert overlap(found["match"], np.arange(240) + np.zeros((120, 1)) < 120) > 0.85
    with pytest.raises(ValueError, match="too small for a p-value"):
        tw.TextureDetector(image, region=stroke).p_value(image)


@pytest.mark.parametrize("bands", [2, 3, 4, 32])
@pytest.mark.parametrize("change", ["grain", "level"])
def test_a_difference_in_one_faint_band_is_found(field, bands, change):
    def picture(side, seed):
        return np.dstack([field((side, side), 1, seed + band) for band in range(bands)])

    image, sample = picture(140, 0), picture(96, 100)
    image[:, 70:, -1] = 2 * field((140, 70), 2, 77) if change == "grain" else image[:, 70:, -1] + 0.7
    units = np.append(np.full(bands - 1, 1000), 1)
    found = tw.probability_map(image * units, sample * units, channel_axis=-1)
    assert overlap(found["match"], np.arange(140) + np.zeros((140, 1)) < 70) > 0.85


def test_other_bands_are_refused(field):
    five = np.dstack([field((60, 60), seed=band) for band in range(5)])
    with pytest.raises(ValueError, match="image is 4 bands, but the model was fitted on 5 bands"):
        tw.probability_map(five[..., :4], five, channel_axis=-1)
    with pytest.raises(ValueError, match="band"):
        tw.probability_map(five, five[:50], channel_axis=-1, method="paget")


def test_a_narrow_lesion_of_many_voxels_matches_itself(data):
    image, label = (str(data / "mr" / f"brain1_{part}.nrrd") for part in ("image", "label"))
    lesion = tw.read_image(label).values > 0
    match = tw.probability_map(image, region=label)["match"].values == 1
    assert match[lesion].mean() > 0.7 and match[~lesion].mean() < 0.1


def test_a_region_narrower_than_its_window_is_read_with_its_surroundings(photos):
    image = photos["brick"][:200, :200].copy()
    image[10:190, 90:108] = photos["gravel"][:180, :18]
    found = tw.probability_map(image, region=np.s_[10:190, 90:108])
    assert found["match"][20:180, 94:104].mean() > 0.9 and found["match"][:, :60].mean() < 0.05
