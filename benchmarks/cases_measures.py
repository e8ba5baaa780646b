"""Haralick features, maps and tables, S2, and the test between batches, beside the tools of their fields."""

import os
import shutil
import statistics
import subprocess
import tempfile
import time
import timeit
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
import scipy.fft
import xarray as xr
from case import Case, Seconds
from scipy.ndimage import gaussian_filter

import texwidgets as tw
from texwidgets.twopoint import correlation_length, two_point_correlation

FIVE = {"energy": "asm", "contrast": "contrast", "corr": "corr", "inv_diff_mom": "idm", "joint_entr": "entr"}
"""Our names, and GRASS's."""


def cases() -> Iterator[Case]:
    yield from image_cases()
    yield from table_cases()
    yield from map_cases()
    yield from correlation_cases()
    yield from batch_cases()


@cache
def photograph(side, dtype="uint8"):
    image = np.tile(tw.datasets.texture("gravel").values, (-(-side // 512),) * 2)[:side, :side]
    return image.copy() if dtype == "uint8" else (image / 255).astype(dtype)


@cache
def ball(*shape):
    return sum(axis**2 for axis in np.ogrid[tuple(slice(-1, 1, n * 1j) for n in shape)]) < 1


@cache
def volume(dtype="float64"):
    """A smooth volume of 64 x 128 x 128, already in the levels 1 to 32."""
    field = gaussian_filter(np.random.default_rng(0).normal(size=(64, 128, 128)), 1.5)
    inside = field[ball(64, 128, 128)]
    return (np.floor(32 * (field - inside.min()) / np.ptp(inside)).clip(0, 31) + 1).astype(dtype)


@cache
def squares(side, size):
    count = side // size
    labels = np.arange(1, count**2 + 1, dtype=np.uint32).reshape(count, count)
    return labels.repeat(size, axis=0).repeat(size, axis=1)


@cache
def bands(count=10):
    return xr.DataArray([np.roll(photograph(512), 40 * i) for i in range(count)], dims=("band", "y", "x"))


def chunked(image):
    return xr.DataArray(image, dims=("y", "x")).chunk(1024)


def in_a_row(call):
    """Time calls back to back. Pictologics' threads spin after each, and would slow ours in between."""
    call()
    time.sleep(0.3)
    return Seconds(statistics.median(timeit.repeat(call, number=1, repeat=60)))


def mahotas(images, levels=64):
    from mahotas.features import haralick

    return [haralick(image // (256 // levels), return_mean=True) for image in images]


def masked_volume(values, mask):
    return tw.haralick(values, mask=mask, levels=32, aggregate="3D_comb")


def pictologics(levels, mask):
    from pictologics.features.texture import calculate_glcm_features

    return calculate_glcm_features(levels, mask, 32)


@cache
def nyxus():
    from nyxus import Nyxus

    return Nyxus(["*ALL_GLCM*"], n_feature_calc_threads=os.cpu_count())


@cache
def grass_session():
    """Import the photograph, in 64 levels, into a new GRASS database. Return the folder and its variables."""
    if not shutil.which("grass"):
        raise ModuleNotFoundError(name="GRASS")
    folder = tempfile.TemporaryDirectory()
    base = subprocess.check_output(["grass", "--config", "path"], text=True).strip()
    subprocess.run(["grass", "-c", "XY", "-e", f"{folder.name}/place"], check=True, capture_output=True)
    settings, raw = Path(folder.name, "settings"), Path(folder.name, "raw")
    settings.write_text(f"GISDBASE: {folder.name}\nLOCATION_NAME: place\nMAPSET: PERMANENT\n")
    (photograph(512) // 4).tofile(raw)
    variables = {**os.environ, "GISBASE": base, "GISRC": str(settings), "GRASS_OVERWRITE": "1"}
    variables |= {"PATH": f"{base}/bin:{os.environ['PATH']}", "LD_LIBRARY_PATH": f"{base}/lib"}
    frame = ["bytes=1", "rows=512", "cols=512", "north=512", "south=0", "east=512", "west=0"]
    for command in (["r.in.bin", f"input={raw}", "output=image", *frame], ["g.region", "raster=image"]):
        subprocess.run(command, env=variables, check=True, capture_output=True)
    return folder, variables


def grass_texture():
    command = ["r.texture", "input=image", "output=texture", "size=7", f"method={','.join(FIVE.values())}"]
    subprocess.run(command, env=grass_session()[1], check=True, capture_output=True)


def scipy_autocorrelation(image, reach):
    """The counts alone, on every core, with the least padding that keeps pairs from wrapping."""
    shape = [scipy.fft.next_fast_len(size + reach, real=True) for size in image.shape]
    spectrum = scipy.fft.rfftn(image, shape, workers=-1)
    return scipy.fft.irfftn(spectrum.real**2 + spectrum.imag**2, shape, workers=-1)


def image_cases():
    images = {f"{side} x {side}": partial(photograph, side) for side in (16, 64, 256, 2048)}
    images["64 x 64 x 64"] = lambda: photograph(512).reshape(64, 64, 64)
    for name, image in images.items():
        for levels in (64, 256):
            yield Case(
                f"haralick, {name}, {levels} levels",
                lambda image=image, levels=levels: tw.haralick(image(), levels=levels),
                lambda image=image, levels=levels: mahotas([image()], levels),
                "mahotas",
            )
    for dtype in ("float64", "int16"):
        yield Case(
            f"haralick, masked 64 x 128 x 128 {dtype}, 3D_comb",
            lambda d=dtype: in_a_row(partial(masked_volume, volume(d), ball(64, 128, 128))),
            lambda d=dtype: in_a_row(partial(pictologics, volume(d), ball(64, 128, 128))),
            "Pictologics",
            target=1.5,
        )
    yield Case("haralick, the same volume by slice", lambda: tw.haralick(volume(), aggregate="2D_avg"))
    yield Case("haralick, 2048 x 2048 float32", lambda: tw.haralick(photograph(2048, "float32")))
    yield Case("haralick, 2048 x 2048 masked", lambda: tw.haralick(photograph(2048), mask=ball(2048, 2048)))
    yield Case("haralick, 2048 x 2048, Dask", lambda: tw.haralick(chunked(photograph(2048))))
    yield Case("haralick, 512 x 512 colour", partial(tw.haralick, tw.datasets.texture("tissue")))
    yield Case("haralick, 512 x 512, 10 bands", lambda: tw.haralick(bands()))


def table_cases():
    for size in (32, 8):
        yield Case(
            f"haralick, {(1024 // size) ** 2:,} regions of {size} x {size}",
            lambda size=size: tw.haralick(photograph(1024), labels=squares(1024, size)),
            lambda size=size: nyxus().featurize(photograph(1024), squares(1024, size)),
            "Nyxus",
            target=10,
        )
    scattered = cache(lambda: np.random.default_rng(0).integers(1, 9, (1024, 1024)))
    yield Case("haralick, 8 scattered regions", lambda: tw.haralick(photograph(1024), labels=scattered()))
    tiles = cache(lambda: list(photograph(1024).reshape(16, 64, 16, 64).swapaxes(1, 2).reshape(-1, 64, 64)))
    yield Case(
        "haralick, a list of 256 of 64 x 64",
        lambda: tw.haralick(tiles()),
        lambda: mahotas(tiles()),
        "mahotas",
    )


def map_cases():
    def five(side=512, **options):
        return tw.haralick_map(photograph(side), features=list(FIVE), **options)

    yield Case("haralick_map, 512 x 512, five features, window 7", five, grass_texture, "GRASS r.texture", 50)
    for window in (15, 31, 63):
        yield Case(f"haralick_map, the same, window {window}", partial(five, window=window))
    for side in (16, 512, 2048):
        yield Case(
            f"haralick_map, {side} x {side}, eight features", lambda n=side: tw.haralick_map(photograph(n))
        )
    inputs = {
        "512 x 512, all 25": lambda: tw.haralick_map(photograph(512), features="all"),
        "512 x 512, by direction": lambda: tw.haralick_map(photograph(512), per_direction=True),
        "512 x 512, 256 levels": lambda: tw.haralick_map(photograph(512), levels=256),
        "512 x 512 float32, masked": lambda: tw.haralick_map(photograph(512, "float32"), mask=ball(512, 512)),
        "512 x 512, 10 bands": lambda: tw.haralick_map(bands()),
        "2048 x 2048, Dask": lambda: tw.haralick_map(chunked(photograph(2048))).compute(),
        "64 x 128 x 128, window 5": lambda: tw.haralick_map(volume(), 5),
    }
    for name, call in inputs.items():
        yield Case(f"haralick_map, {name}", call)


def correlation_cases():
    phases = cache(lambda side: photograph(side) > 128)
    for side, reach in ((2048, 512), (2048, 16), (512, 16)):
        yield Case(
            f"two_point_correlation, {side} x {side} to {reach}",
            lambda side=side, reach=reach: two_point_correlation(phases(side), offsets=reach),
            lambda side=side, reach=reach: scipy_autocorrelation(phases(side), reach),
            "scipy.fft",
            target=1,
        )
    inputs = {
        "2048 x 2048 to 512, masked": lambda: (phases(2048), {"offsets": 512, "mask": ball(2048, 2048)}),
        "2048 x 2048 to 64, Dask": lambda: (chunked(phases(2048)), {"offsets": 64}),
        "2048 x 2048, two offsets": lambda: (phases(2048), {"offsets": [(1, 0), (0, 900)]}),
        "64 x 128 x 128 to 32": lambda: (volume() > 16, {"offsets": 32}),
        "16 x 16": lambda: (phases(16), {}),
    }
    for name, given in inputs.items():
        yield Case(f"two_point_correlation, {name}", lambda g=given: two_point_correlation(g()[0], **g()[1]))
    yield Case("correlation_length, 2048 x 2048", lambda: correlation_length(phases(2048)))


def batch_cases():
    batch = cache(lambda count, seed: tw.datasets.ensemble("granite", n=count, size=96, seed=seed))
    for count in (6, 100):
        yield Case(
            f"compare, {count} and {count} of 96 x 96", lambda n=count: tw.compare(batch(n, 0), batch(n, 1))
        )
