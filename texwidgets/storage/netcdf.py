"""Write a Dataset as netCDF: with checksums, chunk by chunk if it is lazy, and safely on a full disk."""

import io
import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

BLOCK_SIDE = 512
"""A lazy variable is stored in blocks up to this long: about a megabyte, the size of HDF5's cache."""


def write_netcdf(dataset: xr.Dataset, path: Path, *, compress: bool) -> None:
    """Write to an empty file. Numbers get checksums, so that HDF5 notices damage to them."""
    numeric = {name: variable for name, variable in dataset.variables.items() if _is_numeric_array(variable)}
    lazy = {str(name): v for name, v in numeric.items() if v.chunks and name in dataset.data_vars}
    options = {"fletcher32": True} | ({"zlib": True, "complevel": 1} if compress else {})
    encoding = {name: options for name in numeric if name not in lazy}
    eager = dataset.drop_vars(lazy).compute()
    _edit(path, lambda file: _dump(eager, encoding, file))
    if lazy:
        import dask.array

        # On a cluster, the workers of xarray's own writer collide over the file.
        _edit(path, lambda file: _declare(lazy, file))
        targets: list[Any] = [_StoredVariable(path, name) for name in lazy]
        dask.array.store([variable.data for variable in lazy.values()], targets, lock=True)


def _is_numeric_array(variable: xr.Variable) -> bool:
    return variable.dtype.kind in "biuf" and variable.ndim > 0 and variable.size > 0


def _dump(dataset: xr.Dataset, encoding: dict[Any, Any], file: Any) -> None:
    """Write a dataset in memory. ``to_netcdf`` would send the open file to a cluster, to name its lock."""
    import h5netcdf

    for name in (*dataset.variables, *dataset.dims):
        if not (isinstance(name, str) and name):
            raise TypeError(f"Cannot save a variable or a dim named {name!r}: rename it with some text.")
    with h5netcdf.File(file, "w") as netcdf:
        dataset.dump_to_store(xr.backends.H5NetCDFStore(netcdf, mode="w"), encoding=encoding)


def _declare(variables: Mapping[str, xr.Variable], file: Any) -> None:
    """Add variables that have no values yet."""
    import h5netcdf

    with h5netcdf.File(file, "r+") as netcdf:
        for name, variable in variables.items():
            for dim, size in variable.sizes.items():
                if dim not in netcdf.dimensions:
                    netcdf.dimensions[dim] = size
            block = [min(max(sizes), BLOCK_SIDE) for sizes in variable.data.chunks]
            block[:-2] = [1] * len(block[:-2])
            dtype, attrs = variable.dtype, variable.attrs
            if dtype.kind == "b":  # which netCDF lacks: xarray's convention is bytes, marked so
                dtype, attrs = np.dtype("i1"), attrs | {"dtype": "bool"}
            nodata = np.nan if dtype.kind == "f" else None
            stored = netcdf.create_variable(
                name, variable.dims, dtype, fillvalue=nodata, chunks=tuple(block), fletcher32=True
            )
            stored.attrs.update(attrs)


@dataclass(frozen=True)
class _StoredVariable:
    """A variable on disk. Its file is open only while one chunk is written, under Dask's lock."""

    path: Path
    name: str

    def __setitem__(self, where: tuple[slice, ...], values: np.ndarray) -> None:
        import h5py

        def write(file: Any) -> None:
            with h5py.File(file, "r+") as hdf5:
                hdf5[self.name][where] = values.view("i1") if values.dtype == bool else values

        _edit(self.path, write)


def _edit(path: Path, work: Callable[[Any], object]) -> None:
    """Let `work` open and close a file with HDF5, and raise any error in writing only afterwards.

    HDF5 cannot close a file after a failed write, and later crashes the interpreter over it. So it never
    learns of the failure. It works in another thread, where no interrupt can make a write fail either.
    """
    with _ForgivingFile(path, "r+") as file, ThreadPoolExecutor(1) as thread:
        done = thread.submit(work, file)
        wait([done])  # an interrupt comes here, and leaving the block then waits for HDF5 to finish
    if file.failure:
        os.truncate(path, 0)  # other chunks must not be added to a broken file
        raise file.failure
    done.result()


class _ForgivingFile(io.FileIO):
    """A file that keeps in memory whatever is written from its first `failure` on."""

    def __init__(self, path: Path, mode: str) -> None:
        super().__init__(path, mode)
        self.failure: OSError | None = None
        self._unwritten: list[tuple[int, bytes]] = []

    def write(self, data: Any) -> int:
        whole = memoryview(data).cast("B")
        start, done = self.tell(), 0
        try:
            while not self.failure and done < len(whole):
                done += super().write(whole[done:])
        except OSError as error:
            self.failure = error.with_traceback(None)  # its frames refer to HDF5's memory
        if self.failure:
            self._unwritten.append((start, bytes(whole)))
            self.seek(start + len(whole))
        return len(whole)

    def readinto(self, buffer: Any) -> int:
        whole = memoryview(buffer).cast("B")
        start = self.tell()
        done = super().readinto(whole) or 0
        if not self.failure:
            return done
        whole[done:] = bytes(len(whole) - done)
        for place, data in self._unwritten:
            low, high = max(place, start), min(place + len(data), start + len(whole))
            if low < high:
                whole[low - start : high - start] = data[low - place : high - place]
        return len(whole)

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.failure = self.failure or error
            return size or 0
