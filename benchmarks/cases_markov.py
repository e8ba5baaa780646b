"""Markov fields, Haralick features, files, example data and storage."""

import functools
import importlib.util
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import xarray as xr
from case import Case
from PIL import Image

import texwidgets as tw
from texwidgets.images.intake import as_pixels
from texwidgets.markov import rank_test, site_densities
from texwidgets.markov.neighbourhoods import site_vectors

PEER_SIDE = 32
"""The peer of the paper's map works on a square of this side, since all of it would take minutes."""


def cases() -> Iterator[Case]:
    yield from density_cases()
    yield from map_cases()
    yield from model_cases()
    yield from haralick_cases()
    yield from file_cases()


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

    return call if importlib.util.find_spec("pykeops") else None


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
    if importlib.util.find_spec("dask"):
        lazy = xr.DataArray(scene, dims=("y", "x")).chunk(128)
        yield Case("log_density 256, Dask", lambda: field.log_density(lazy).compute())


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


def mahotas_features(image, levels):
    def call():
        from mahotas.features import haralick

        return haralick(image // (256 // levels), return_mean=True)

    return call if importlib.util.find_spec("mahotas") else None


def haralick_cases():
    images = {str(side): photograph("gravel", side) for side in (64, 256, 2048)}
    images["64 x 64 x 64"] = photograph("gravel", 512).reshape(64, 64, 64)
    for name, image in images.items():
        for levels in (64, 256):
            ours = functools.partial(tw.haralick, image, levels=levels)
            yield Case(
                f"haralick {name}, {levels} levels", ours, mahotas_features(image, levels), "mahotas", 2
            )


def file_cases():
    scratch = tempfile.TemporaryDirectory()  # it lasts as long as the cases that refer to it

    def place(name):
        return Path(scratch.name, name)

    for side in (256, 2048):
        image = photograph("gravel", side)
        for name in (f"{side}.png", f"{side}.jpg", f"{side}.tif"):
            Image.fromarray(image).save(place(name), compress_level=1)
            yield Case(f"read_image {name}", lambda n=name: tw.read_image(place(n)))
        result = xr.Dataset({"score": (("y", "x"), image.astype(np.float32))})
        tw.save(result, place(f"{side}.nc"))
        yield Case(f"save, map {side}", lambda r=result: tw.save(r, place("out.nc")))
        yield Case(f"load, map {side}", lambda s=side: tw.load(place(f"{s}.nc")))
    for kind in tw.datasets.KINDS:
        place(f"set/{kind}").mkdir(parents=True)
        for index, image in enumerate(tw.datasets.ensemble(kind, size=128)):
            Image.fromarray(image.values).save(place(f"set/{kind}/{index}.png"))
        yield Case(f"ensemble {kind}, 12 x 256", functools.partial(tw.datasets.ensemble, kind))
    yield Case("read_folder, 48 images", lambda: tw.read_folder(place("set")))
    yield Case("texture", lambda: tw.datasets.texture("tissue"))
    yield Case("mosaic 256", tw.datasets.mosaic)
