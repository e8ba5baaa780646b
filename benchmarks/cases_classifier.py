"""The classifier, its cross-validation and its features, beside Haralick features and LBP."""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np
import peers
from case import Case

import texwidgets as tw

PEER = "Haralick and LBP features"


@cache
def training(count):
    """Twelve images for each of `count` classes. Past the fourth, classes repeat, so they are confused."""
    kinds = tw.datasets.KINDS
    groups = [tw.datasets.ensemble(kinds[i % len(kinds)], n=12, size=200, seed=i) for i in range(count)]
    return [image.values for group in groups for image in group], np.repeat(range(count), 12)


def fit(count, **options):
    return tw.TextureClassifier(**options).fit(*training(count))


fitted = cache(fit)


def peer_features(count, images):
    return [
        (peers.haralick_features(image), peers.lbp_features(image)) for image in training(count)[0][:images]
    ]


def predict(count, images, **options):
    return fitted(count, **options).predict(training(count)[0][:images])


CORNER = np.indices((200, 200)).sum(axis=0) < 150
KINDS_OF_INPUT = {
    "masked": lambda image: np.ma.array(image, mask=CORNER),
    "float": lambda image: image / 255,
    "24 x 24": lambda image: image[:24, :24],
    "colour": lambda image: np.dstack([image, image[::-1], image.T]),
    "8 bands": lambda image: np.dstack([np.roll(image, band, 0) for band in range(8)]),
    "32 bands": lambda image: np.dstack([np.roll(image, band, 0) for band in range(32)]),
    "volumes of 16 x 50 x 50": lambda image: image.reshape(4, 50, 4, 50).swapaxes(1, 2).reshape(16, 50, 50),
}


@cache
def changed(kind):
    images = [KINDS_OF_INPUT[kind](image) for image in training(2)[0]]
    return tw.TextureClassifier(channel_axis=-1 if "bands" in kind else None), images, training(2)[1]


def fit_and_predict(kind):
    model, images, labels = changed(kind)
    return model.fit(images, labels).predict(images)


def cases() -> Iterator[Case]:
    for count in (4, 40):
        name, peer = f"TextureClassifier.fit, {count} x 12 images", partial(peer_features, count, 12)
        yield Case(name, partial(fit, count), peer, PEER, peer_share=1 / count)
    for count, images in [(4, 1), (4, 24), (40, 24)]:
        name = f"TextureClassifier.predict, {images} of 200 x 200, {count} classes"
        yield Case(
            name, partial(predict, count, images), partial(peer_features, count, images), PEER, target=5
        )
    yield Case("TextureClassifier.predict, goon, 24", partial(predict, 4, 24, method="goon"))
    large = cache(lambda: np.tile(training(4)[0][0], (10, 10)))
    yield Case("TextureClassifier.predict, 2000 x 2000", lambda: fitted(4).predict([large()]))
    for kind in KINDS_OF_INPUT:
        yield Case(f"TextureClassifier, fit and predict 24, {kind}", partial(fit_and_predict, kind))
    for method in ("signature", "goon"):
        yield Case(
            f"confusion, {method}, 4 x 12 images",
            lambda method=method: tw.confusion(tw.TextureClassifier(method=method), *training(4)),
        )
    yield Case(
        "TextureFeatures.fit_transform, 24 of 200 x 200",
        lambda: tw.TextureFeatures().fit_transform(training(4)[0][:24]),
        partial(peer_features, 4, 24),
        PEER,
        target=5,
    )
