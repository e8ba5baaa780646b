"""Markov fields, beside KeOps and scikit-learn."""

import functools
from collections.abc import Iterator

import numpy as np
import xarray as xr
from case import Case

import texwidgets as tw
from texwidgets.images.intake import as_pixels
from texwidgets.markov import bandwidth_rule, neighbourhood, rank_test, site_densities
from texwidgets.markov.neighbourhoods import site_vectors

PEER_SIDE = 32
"""The peer of the paper's map works on a square of this side, since all of it would take minutes."""


def cases() -> Iterator[Case]:
    yield from density_cases()
    yield from map_cases()
    yield from model_cases()
    yield from input_cases()


def photograph(name, side):
    return np.tile(tw.datasets.texture(name).values, (-(-side // 512),) * 2)[:side, :side].copy()


def keops_log_density(sample, image, order, bandwidth):
    """Return KeOps' float32 log-sum-exp as a call. Its vectors are laid out beforehand, and not timed."""

    @functools.cache
    def vectors():
        scaled = ((a - sample.mean()) / (bandwidth * np.sqrt(2)) for a in (image, sample))
        return [site_vectors(a, order).astype(np.float32) for a in scaled]

    def call():
        from pykeops.numpy import LazyTensor

        x, y = vectors()
        return (-LazyTensor(x[:, None]).sqdist(LazyTensor(y[None]))).logsumexp(1, backend="CPU")

    return call


def density_cases():
    gravel, noise = photograph("gravel", 512), np.random.default_rng(0).normal(size=(512, 512))
    for name, image, sample_side, side in [
        ("gravel", gravel, 48, 64),
        ("gravel", gravel, 96, 128),
        ("white noise", noise, 96, 128),
        ("gravel", gravel, 96, 400),
    ]:
        sample, scene = image[:sample_side, :sample_side], image[-side:, -side:]
        part = scene[:, :128] if side <= 128 else scene[:48]
        for order in (2, 8):
            edge = 2 * int(order**0.5)
            yield Case(
                f"log_density, fit included, order {order}, {name} {side} from {sample_side}",
                lambda s=sample, a=scene, o=order: tw.MarkovField(s, order=o).log_density(a),
                keops_log_density(sample, part, order, tw.MarkovField(sample, order=order).bandwidth),
                "KeOps log-sum-exp",
                target=15,
                peer_share=(len(part) - edge) / (side - edge),
            )
    sample, scene = gravel[:96, :96], gravel[-256:, -256:]
    field, use = tw.MarkovField(sample), np.random.default_rng(0).random(scene.shape) > 0.001
    deep, real = tw.MarkovField(sample * np.uint16(257)), tw.MarkovField(sample / 255)
    narrow = tw.MarkovField(sample, bandwidth=field.bandwidth / 30)
    yield Case("log_density 256, uint8", lambda: field.log_density(scene))
    yield Case("log_density 256, uint16", lambda: deep.log_density(scene * np.uint16(257)))
    yield Case("log_density 256, float64", lambda: real.log_density(scene / 255))
    yield Case("log_density 256, masked", lambda: field.log_density(scene, mask=use))
    yield Case("log_density 256, 1/30 of the rule's bandwidth", lambda: narrow.log_density(scene))
    labelled = xr.DataArray(scene, dims=("y", "x"))
    yield Case("log_density 256, Dask", lambda: field.log_density(labelled.chunk(128)).compute())


def peer_map(sample, scene, bandwidth):
    """Score PEER_SIDE**2 pixels and test as many windows. The sample's own densities are not timed."""
    from scipy.stats import kruskal
    from sklearn.neighbors import KernelDensity

    model = KernelDensity(bandwidth=bandwidth).fit(site_vectors(sample / 1, 2))
    densities = model.score_samples(site_vectors(scene[: PEER_SIDE + 2, : PEER_SIDE + 2] / 1, 2))
    reference = np.random.default_rng(0).normal(densities.mean(), densities.std(), (len(sample) - 2) ** 2)
    return [kruskal(np.roll(densities, i)[: 23 * 23], reference) for i in range(PEER_SIDE**2)]


def map_cases():
    sample = photograph("grass", 96)
    field = tw.MarkovField(sample)
    for side in (128, 512):
        scene = tw.datasets.mosaic(tw.datasets.KINDS if side > 400 else ("grass", "gravel"), size=side).image
        yield Case(
            f"paget map {side}, fit included",
            lambda a=scene: tw.probability_map(a, sample=sample, method="paget"),
            functools.partial(peer_map, sample, scene.values, field.bandwidth),
            "KernelDensity and kruskal",
            target=200,
            peer_share=PEER_SIDE**2 / side**2,
        )
    densities = functools.cache(lambda: site_densities(field, as_pixels(photograph("grass", 512))))
    for window in (25, 101):
        yield Case(
            f"rank_test 512, window {window}", lambda w=window: rank_test(field, densities(), window=w)
        )


def model_cases():
    scene = photograph("gravel", 128)
    for side in (96, 512):
        sample = photograph("gravel", side)
        yield Case(f"MarkovField, fit {side}", lambda a=sample: tw.MarkovField(a).parzen)
    field = tw.MarkovField(scene[:96, :96], order=8)
    yield Case("conditional, order 8", lambda: field.conditional(field.neighbours(40, 40)))
    yield Case("pair_frequency", field.pair_frequency)
    yield Case("window_log_probability 128, order 8", lambda: field.window_log_probability(scene))
    yield Case(
        "synthesize 128 from 96, order 8",
        lambda: field.synthesize(128, seed=0),
        lambda: [field.log_density(scene) for _ in range(10)],
        "ten log_density calls",
        target=1,
    )
    yield Case("synthesize 256 from 96, order 8", lambda: field.synthesize(256, seed=0))


def input_cases():
    sample, scene = photograph("gravel", 96), photograph("gravel", 256)
    field, tiles = tw.MarkovField(sample), list(sample.reshape(4, 24, 96))
    lesion = np.zeros((2048, 2048), bool)
    lesion[900:996, 900:996] = True
    large, colour = photograph("gravel", 2048), np.stack([scene] * 3)
    yield Case("MarkovField, fit a list of 4", lambda: tw.MarkovField(tiles).parzen)
    yield Case("MarkovField, fit 96 masked out of 2048", lambda: tw.MarkovField(large, mask=lesion).parzen)
    yield Case("log_density, 96 masked out of 2048", lambda: field.log_density(large, mask=lesion))
    yield Case("log_density, 16 x 64 x 64 volume", lambda: field.log_density(scene.reshape(16, 64, 64)))
    yield Case("log_density 256, colour first", lambda: field.log_density(colour, channel_axis=0))
    yield Case("log_density 16, tiny", lambda: field.log_density(scene[:16, :16]))
    yield Case("neighbourhood and bandwidth_rule", lambda: (neighbourhood(8), bandwidth_rule(9.0, 100, 9)))
