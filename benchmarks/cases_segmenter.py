"""Segmentation from strokes and from samples, beside scikit-image's filters under a random forest."""

import tempfile
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
import peers
import xarray as xr
from case import Case
from cases_twopoint import disc, picture

import texwidgets as tw

FOREST = "scikit-image's filters and a forest"
NAMES = ("gravel", "grass", "brick")


@cache
def scene(side, bands=0, dtype="uint8"):
    """Three textures side by side. Further bands are the same picture, moved."""
    image = np.choose(np.arange(side) * 3 // side, [picture(side, name, dtype) for name in NAMES])
    return np.dstack([np.roll(image, 9 * band, axis=0) for band in range(bands)]) if bands else image


@cache
def strokes(side):
    """Four strokes with a 5-pixel brush on each texture."""
    labels = np.zeros((side, side), np.uint8)
    for number, part in np.ndindex(3, 4):
        top, left = side * part // 4, side * (6 * number + 1 + part) // 18
        labels[top : top + min(80, side // 4), left : left + 5] = number + 1
    return labels


def paint(image, labels, **options):
    return tw.TextureSegmenter(**options).fit(image, labels).predict(image)


def forest(image, labels):
    from scipy.ndimage import gaussian_filter
    from skimage.feature import multiscale_basic_features
    from sklearn.ensemble import RandomForestClassifier

    axis = -1 if image.ndim == 3 else None
    features = multiscale_basic_features(image, sigma_min=1, channel_axis=axis)
    trees = RandomForestClassifier(50, n_jobs=-1, random_state=0).fit(
        features[labels > 0], labels[labels > 0]
    )
    chances = trees.predict_proba(features.reshape(labels.size, -1)).reshape(*labels.shape, -1)
    return gaussian_filter(chances, (3, 3, 0)).argmax(axis=-1)


@cache
def fitted(side=512):
    return tw.TextureSegmenter().fit(scene(side), strokes(side))


def volume():
    steps = {"z": 2.0 * np.arange(32), "y": 1.0 * np.arange(256), "x": 1.0 * np.arange(256)}
    labels = np.zeros((32, 256, 256), np.uint8)
    labels[16] = strokes(256)
    return xr.DataArray(np.moveaxis(scene(256, 32), -1, 0), steps), labels


def folder():
    with tempfile.TemporaryDirectory() as root:
        paths = [Path(root, f"{index}.npy") for index in range(8)]
        for index, path in enumerate(paths):
            np.save(path, np.roll(scene(512), 40 * index + 7, axis=0) * 0.8)
        return tw.TextureSegmenter().fit(scene(512), strokes(512)).segment_files(paths, Path(root, "labels"))


def from_strokes():
    for side, bands in [(256, 0), (512, 0), (512, 3), (1024, 0), (2048, 0)]:
        yield Case(
            f"TextureSegmenter, fit and predict, {side} x {side}{', colour' if bands else ''}",
            partial(lambda s, b: paint(scene(s, b), strokes(s)), side, bands),
            partial(lambda s, b: forest(scene(s, b), strokes(s)), side, bands),
            FOREST,
            target=5 if side <= 1024 else None,
        )
    for what, call in {
        "48 x 48": lambda: paint(scene(48), strokes(48)),
        "float32": lambda: paint(scene(512, 0, "float32"), strokes(512)),
        "masked": lambda: paint(np.ma.array(scene(512), mask=~disc(512)), strokes(512)),
        "8 bands": lambda: paint(scene(512, 8), strokes(512), channel_axis=-1),
        "32 bands": lambda: paint(scene(512, 32), strokes(512), channel_axis=-1),
        "a volume of 32 x 256 x 256": lambda: paint(*volume()),
    }.items():
        yield Case(f"TextureSegmenter, fit and predict, {what}", call)
    for what, call in {
        "fit, three images": lambda: tw.TextureSegmenter().fit(
            [scene(512) * gain for gain in (1, 0.8, 0.6)], [strokes(512)] * 3
        ),
        "fit again and segment, 512 x 512": lambda: (
            fitted().fit(scene(512), strokes(512)).segment(scene(512))
        ),
        "segment, 2048 x 2048, alpha=0.01": lambda: fitted().segment(scene(2048), alpha=0.01),
        "predict_proba, 2048 x 2048": lambda: fitted().predict_proba(scene(2048)),
        "predict, 2048 x 2048, Dask": lambda: fitted().predict(chunks(2048)).compute(),
        "fit and segment_files, eight darker files": folder,
    }.items():
        yield Case(f"TextureSegmenter, {what}", call)


def chunks(side):
    return xr.DataArray(scene(side), dims=("y", "x")).chunk(1024)


def samples(count):
    return {i: picture(512, NAMES[i % 3])[40 * (i // 3) :, :96][:96] for i in range(count)}


def from_samples():
    for side, count in [(256, 3), (1024, 3), (256, 30)]:
        ours = partial(lambda s, n, **options: tw.segment(picture(s), samples(n), **options), side, count)
        peer = partial(lambda s, n: peers.lbp_labels(picture(s), samples(n).values()), side, count)
        name = f"segment, {side} x {side}, {count} samples"
        yield Case(f"{name}, alpha=0", partial(ours, alpha=0), peer, "LBP histograms")
        yield Case(f"{name}, alpha=0.01", ours)
    yield Case(
        "segment, 1024 x 1024, 3 samples, Dask", lambda: tw.segment(chunks(1024), samples(3)).compute()
    )


def cases() -> Iterator[Case]:
    yield from from_strokes()
    yield from from_samples()
