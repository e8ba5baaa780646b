import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import texwidgets as tw
from texwidgets.compute.progress import listen
from texwidgets.markov.resampling import SiteSampler

GRAVEL = tw.datasets.texture("gravel").values[:40, :48]


def verbatim_share(drawn, sample, side=5):
    blocks, known = (sliding_window_view(a, (side, side)).reshape(-1, side**2) for a in (drawn, sample))
    known = {block.tobytes() for block in known}
    return np.mean([block.tobytes() in known for block in blocks])


def assert_nearest_their_own(samples, size, at_least):
    drawn = [tw.MarkovField(sample, order=8).synthesize(size, seed=0).values for sample in samples]
    nearest = [np.argmin([tw.distance(image, sample) for sample in samples]) for image in drawn]
    assert np.sum(nearest == np.arange(len(samples))) >= at_least
    for image, sample in zip(drawn, samples, strict=True):
        assert verbatim_share(image, sample) < 0.25
        assert image.std() == pytest.approx(sample.std(), rel=0.15)


def test_brodatz_syntheses_are_nearest_their_own_samples(data):
    plates = [
        tw.read_image(data / "brodatz" / f"D{number}.gif") for number in (5, 11, 17, 19, 29, 33, 53, 81)
    ]
    assert_nearest_their_own([plate.values[200:296, 200:296] for plate in plates], 128, 7)


def test_generated_textures_are_nearest_their_own_samples():
    samples = [tw.datasets.ensemble(kind, n=1, size=64)[0].values for kind in ("granite", "fibrous", "lumpy")]
    assert_nearest_their_own(samples, 64, 3)


def test_sites_are_drawn_with_their_parzen_weights():
    rng = np.random.default_rng(0)
    vectors, query = rng.normal(size=(600, 3)).astype("f4"), np.float32([0.5, -1, 0])
    squares = ((vectors - query) ** 2).sum(axis=1)
    weights = np.exp(-squares / (2 * (0.3**2 + 0.5 * squares.min())))
    chosen = SiteSampler(vectors).draw(np.tile(query, (40000, 1)), rng, share=0.5, least=0.3)
    np.testing.assert_allclose(
        np.bincount(chosen, minlength=600) / 40000, weights / weights.sum(), atol=0.006
    )


def test_the_seed_alone_decides(monkeypatch):
    field = tw.MarkovField(GRAVEL, order=8)
    drawn = field.synthesize((37, 50))
    assert drawn.shape == (37, 50) and drawn.dtype == np.uint8
    monkeypatch.setenv("TEXWIDGETS_THREADS", "1")
    np.testing.assert_array_equal(field.synthesize((37, 50), seed=drawn.attrs["seed"]), drawn)
    assert (field.synthesize(40, seed=1) != field.synthesize(40, seed=2)).mean() > 0.9


@pytest.mark.parametrize("order", [1, 2, 8])
@pytest.mark.parametrize("bandwidth", [None, 1e-9, 1e12])
def test_only_valid_pixels_of_the_samples_are_drawn(order, bandwidth):
    holed = np.where(np.random.default_rng(0).random(GRAVEL.shape) < 0.02, 999, GRAVEL + 0.5)
    samples = [np.ma.masked_equal(holed, 999), GRAVEL[:9, :30], GRAVEL[:2]]
    drawn = tw.MarkovField(samples, order=order, bandwidth=bandwidth).synthesize(24, seed=0)
    assert np.isin(drawn, np.concatenate([holed[holed < 999], GRAVEL[:9, :30].ravel()])).all()


def test_one_flat_shade_does_not_take_over():
    y, x = np.ogrid[:64, :64]
    disc = 100 * (np.hypot(y - 32, x - 32) < 22) + np.random.default_rng(0).normal(size=(64, 64))
    for seed in range(3):
        drawn = tw.MarkovField(disc, order=8).synthesize(64, seed=seed)
        assert float((drawn > 50).mean()) == pytest.approx((disc > 50).mean(), abs=0.1)


def test_a_wide_window_gives_noise():
    drawn = tw.MarkovField(GRAVEL, bandwidth=1e6).synthesize(48, seed=0).values
    assert abs(np.corrcoef(drawn[1:].ravel(), drawn[:-1].ravel())[0, 1]) < 0.1


def test_progress_rises_to_one():
    seen = []
    with listen(lambda label, done: seen.append(done) if label == "Synthesis" else None):
        tw.MarkovField(GRAVEL[:3, :4]).synthesize(1)
    assert seen == sorted(seen) and seen[-1] == 1


@pytest.mark.parametrize("shape", [0, (5, 5, 5), (4, -1), 2.5, 10**6, (5000, 5000), "ab"])
def test_bad_shapes_are_refused(shape):
    with pytest.raises(ValueError, match="shape="):
        tw.MarkovField(GRAVEL).synthesize(shape)
