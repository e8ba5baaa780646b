"""Map images that strain memory, and report the most that any process held.

python benchmarks/large_images.py eager      # 8192 x 8192, in this process
python benchmarks/large_images.py cluster    # 2.1 GB of pixels, on two Dask workers of 1 GB, to a file
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import xarray as xr

import texwidgets as tw


def peak_megabytes():
    return round(
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    )


def eager():
    gravel = tw.datasets.texture("gravel").values.astype(np.float32)
    result = tw.probability_map(np.tile(gravel, (16, 16)), gravel[:96, :96])
    return f"{dict(result.sizes)}, peak {peak_megabytes()} MB"


def cluster():
    import dask.array
    from distributed import Client

    rng = dask.array.random.default_rng(0)
    image = xr.DataArray(rng.normal(size=(16384, 16384), chunks=1024), dims=("y", "x"))
    options = {
        "n_workers": 2,
        "threads_per_worker": 2,
        "memory_limit": "1GB",
        "dashboard_address": "127.0.0.1:0",
    }
    with Client(**options) as client, tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "map.nc")
        tw.save(tw.probability_map(image, region=np.s_[:128, :128]), path)
        peaks = list(client.run(peak_megabytes).values())
        with xr.open_dataset(path) as saved:
            rejected = float((saved["probability"][-2048:] < 0.05).mean())
        size = path.stat().st_size / 1e9
        return f"{size:.1f} GB written, workers' peaks {peaks} MB, {rejected:.1%} below 0.05"


if __name__ == "__main__":
    jobs = {"eager": eager, "cluster": cluster}
    if sys.argv[1:] not in ([name] for name in jobs):
        sys.exit(__doc__)
    start = time.perf_counter()
    print(f"{jobs[sys.argv[1]]()}, {time.perf_counter() - start:.0f} s")
