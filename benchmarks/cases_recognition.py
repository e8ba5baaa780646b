"""Calibrated maps and the detector, beside local binary patterns."""

import os
from collections.abc import Iterator
from functools import cache, partial
from unittest import mock

import numpy as np
import peers
import xarray as xr
from case import Case
from cases_twopoint import chunked, disc, picture

import texwidgets as tw

LBP = "LBP histograms"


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

    for side in (64, 256, 512, 1620):
        peer = partial(lambda side: peers.lbp_map(picture(side), sample()), side)
        yield Case(
            f"probability_map, {side} x {side}, fit included",
            partial(default, side),
            peer,
            LBP,
            4 if side >= 512 else 2,
        )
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


def other_inputs():
    @cache
    def bands(count):
        return np.dstack([np.roll(picture(512), 37 * band, axis=0) for band in range(count)])

    @cache
    def volume():
        values = np.stack([np.roll(picture(256), 3 * z, axis=1) for z in range(64)])
        return xr.DataArray(
            values, {dim: np.arange(n) * 0.5 for dim, n in zip("zyx", values.shape, strict=True)}
        )

    def find(image, region, **options):
        return tw.probability_map(image(), region=region, **options)

    for count in (4, 8, 16, 32, 64):
        call = partial(find, partial(bands, count), np.s_[:96, :96], channel_axis=-1)
        yield Case(f"probability_map, 512 x 512, {count} bands", call)
    yield Case("probability_map, 64 x 256 x 256", partial(find, volume, np.s_[30, :96, :96]))
    yield Case(
        "probability_map, 64 x 256 x 256, region of 7 x 7 x 7",
        partial(find, volume, np.s_[30:37, 50:57, 50:57]),
    )


def cases() -> Iterator[Case]:
    yield from maps()
    yield from other_inputs()
