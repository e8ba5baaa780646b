import numpy as np
import pytest
import skimage.data
from numpy.lib.stride_tricks import sliding_window_view

from texwidgets import datasets


@pytest.mark.parametrize("name", datasets.names())
def test_textures_are_scikit_images_own_with_a_credit(name):
    image = datasets.texture(name)
    np.testing.assert_array_equal(
        image, getattr(skimage.data, {"tissue": "immunohistochemistry"}.get(name, name))()
    )
    assert "CC0" in image.attrs["credit"] or "no known copyright" in image.attrs["credit"]
    image[:] = 0
    assert datasets.texture(name).any()


@pytest.mark.parametrize("kind", datasets.KINDS)
def test_ensembles_are_seeded_and_stationary(kind):
    images = np.array(datasets.ensemble(kind, n=200, size=64), float)
    np.testing.assert_array_equal(datasets.ensemble(kind, n=2, size=64), images[:2])
    assert (datasets.ensemble(kind, n=1, size=64, seed=1)[0].values != images).mean() > 0.9
    assert np.isin(images, [0, 255]).mean() < 0.002
    for edge in (images[:, 0], images[:, :, -1], images[:, 32]):
        assert edge.mean() == pytest.approx(images.mean(), abs=3)
        assert edge.std() == pytest.approx(images.std(), rel=0.08)


def test_the_gaussian_field_has_its_stated_correlation():
    images = np.array(datasets.ensemble("gaussian", n=4), float)
    assert np.corrcoef(images[..., 3:].ravel(), images[..., :-3].ravel())[0, 1] == pytest.approx(
        1 / np.e, abs=0.02
    )


@pytest.mark.parametrize(("size", "sample_size"), [(64, 33), (33, 64), (415, 97)])
def test_a_mosaic_has_true_labels_and_samples_from_elsewhere(size, sample_size):
    image, labels, samples = datasets.mosaic(["grass", "lumpy", "gravel"], size=size, sample_size=sample_size)
    assert image.shape == labels.shape == (size, size) and np.unique(labels).tolist() == [0, 1, 2]
    assert all(sample.shape == (sample_size,) * 2 for sample in samples.values())
    patch = image.values[size // 2 : size // 2 + 3, size // 2 : size // 2 + 3]
    for source, holds_it in ((datasets.texture("gravel"), True), (samples["gravel"], False)):
        assert (sliding_window_view(source.values, (3, 3)) == patch).all(axis=(2, 3)).any() == holds_it


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: datasets.texture("kidney"), "choose one of 'grass'"),
        (lambda: datasets.ensemble("marble"), "'granite'"),
        (lambda: datasets.ensemble("lumpy", n=0), "n=0"),
        (lambda: datasets.ensemble("lumpy", size=8192), "limit"),
        (lambda: datasets.mosaic("grass"), "two or more"),
        (lambda: datasets.mosaic(size=500), "size=500"),
    ],
)
def test_bad_options_are_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call()
