"""Saving and loading beside xarray's own netCDF, and the example data."""

import tempfile
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
import xarray as xr
from case import Case

import texwidgets as tw


@cache
def result(side):
    score = np.random.default_rng(0).random((side, side), np.float32)
    return xr.Dataset({"score": (("y", "x"), score), "match": (("y", "x"), score > 0.5)})


def cases() -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = Path(folder, "ours.nc"), Path(folder, "theirs.nc")
        for side in (64, 4096):
            make = partial(result, side)
            tw.save(make(), ours)
            yield Case(
                f"load, map {side}",
                partial(tw.load, ours),
                partial(xr.load_dataset, ours, engine="h5netcdf"),
                "xarray.load_dataset",
            )
            yield Case(
                f"save, map {side}",
                lambda make=make: tw.save(make(), ours),
                lambda make=make: make().to_netcdf(theirs, engine="h5netcdf"),
                "to_netcdf",
            )
        yield Case("save, map 4096, Dask", lambda: tw.save(result(4096).chunk(512), ours))
        fitted = cache(lambda: tw.TextureClass(tw.datasets.ensemble("granite", size=64)))
        yield Case("save and load, a class of 12", lambda: (tw.save(fitted(), ours), tw.load(ours)))
    for kind in tw.datasets.KINDS:
        yield Case(f"ensemble {kind}, 12 x 256", partial(tw.datasets.ensemble, kind))
    yield Case("texture and credit", lambda: (tw.datasets.texture("tissue"), tw.datasets.credit("tissue")))
    yield Case("mosaic 256", tw.datasets.mosaic)
