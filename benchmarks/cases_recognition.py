"""Calibrated maps, segmentation and classification, beside local binary patterns and Haralick features."""

import os
from collections.abc import Iterator
from functools import cache, partial
from unittest import mock

import numpy as np
import peers
from case import Case
from cases_twopoint import chunked, disc, picture

import texwidgets as tw

LBP = "LBP histograms"
FEATURES = "Haralick and LBP features"


def sample(name="gravel", side=96, dtype="uint8"):
    return picture(max(side, 512), name, dtype)[-side:, -side:]


def on_one_core(call):
    with mock.patch.dict(os.environ, TEXWIDGETS_THREADS="1"):
        return call()


def maps():
    def default(side, dtype="uint8", sample_side=96, **options):
        return tw.probability_map(
            picture(side, dtype=dtype), sample(side=sample_side, dtype=dtype), **options
        )

    for side in (256, 512, 1620):
        peer = partial(lambda side: peers.lbp_map(picture(side), sample()), side)
        yield Case(f"probability_map, {side} x {side}, fit included", partial(default, side), peer, LBP)
    for what, call in {
        "uint16": partial(default, 1620, "uint16"),
        "float64": partial(default, 1620, "float64"),
        "masked": lambda: default(1620, mask=disc(1620)),
        "order 8": partial(default, 1620, order=8),
        "window 75": partial(default, 1620, sample_side=192, window=75),
        "sample of 2048 x 2048": partial(default, 1620, sample_side=2048),
        "one core": partial(on_one_core, partial(default, 1620)),
        "Dask": lambda: tw.probability_map(chunked(1620, "uint8"), sample()).compute(),
    }.items():
        yield Case(f"probability_map, 1620 x 1620, {what}", call)
    yield Case("probability_map, ten times the pixels (5120 x 5120)", partial(default, 5120))
    tissue = cache(lambda: tw.datasets.texture("tissue"))
    yield Case(
        "probability_map, 512 x 512 colour", lambda: tw.probability_map(tissue(), region=np.s_[:96, :96])
    )
    examples = cache(lambda: tw.datasets.ensemble("granite", n=8))
    detector = cache(lambda: tw.TextureDetector(examples()))
    yield Case("TextureDetector, 8 examples of 256 x 256", lambda: tw.TextureDetector(examples()))
    yield Case("TextureDetector.map, 256 x 256", lambda: detector().map(examples()[0]))
    yield Case("TextureDetector.p_value, 256 x 256", lambda: detector().p_value(examples()[0]))


def segments():
    def samples(count):
        names = ("gravel", "grass", "brick")
        return {i: picture(512, names[i % 3])[40 * (i // 3) :, :96][:96] for i in range(count)}

    for side, count in [(256, 3), (1024, 3), (256, 30)]:
        for alpha in (0, 0.01):
            yield Case(
                f"segment, {side} x {side}, {count} samples, alpha={alpha}",
                partial(lambda s, n, a: tw.segment(picture(s), samples(n), alpha=a), side, count, alpha),
                None
                if alpha
                else partial(lambda s, n: peers.lbp_labels(picture(s), samples(n).values()), side, count),
                LBP,
            )
    yield Case(
        "segment, 1024 x 1024, 3 samples, Dask",
        lambda: tw.segment(chunked(1024, "uint8"), samples(3)).compute(),
    )


def classes():
    @cache
    def training(count):
        kinds = tw.datasets.KINDS
        groups = [tw.datasets.ensemble(kinds[i % len(kinds)], n=12, size=200, seed=i) for i in range(count)]
        return [image.values for group in groups for image in group], np.repeat(range(count), 12)

    def fit(count, **options):
        return tw.TextureClassifier(**options).fit(*training(count))

    def features(images):
        return [(peers.haralick_features(image), peers.lbp_features(image)) for image in images]

    fitted = cache(fit)
    for count in (4, 40):
        peer = partial(lambda n: features(training(n)[0][:12]), count)
        yield Case(
            f"TextureClassifier.fit, {count} x 12 images",
            partial(fit, count),
            peer,
            FEATURES,
            peer_share=1 / count,
        )
    for count, images in [(4, 1), (4, 24), (40, 24)]:
        yield Case(
            f"TextureClassifier.predict, {images} of 200 x 200, {count} classes",
            partial(lambda n, k: fitted(n).predict(training(n)[0][:k]), count, images),
            partial(lambda n, k: features(training(n)[0][:k]), count, images),
            FEATURES,
            target=5,
        )
    yield Case(
        "TextureClassifier.predict, goon, 24", lambda: fitted(4, method="goon").predict(training(4)[0][:24])
    )


def cases() -> Iterator[Case]:
    for group in (maps, segments, classes):
        yield from group()
