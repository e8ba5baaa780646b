"""GeoTIFF, JPEG 2000, and any picture with a world file, through rasterio and rioxarray."""

import functools
import json
import os
import threading
import warnings
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import rasterio
import rioxarray  # noqa: F401  (which adds .rio)
import xarray as xr
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.windows import Window

from ...compute.threads import thread_count
from ..geometry import crs_of
from ..units import standard_unit
from ..unpack import WITH_ALPHA
from ..world import map_coords, map_transform
from . import notes, steps
from .common import Layers, Step, Stored, Unreadable, check_size

TILE = 256
GRID_MAPPING = "spatial_ref"
_RGB = (ColorInterp.red, ColorInterp.green, ColorInterp.blue)
_READING = {
    "CPL_VSIL_CURL_ALLOWED_FILENAME": "none",  # so GDAL's network file systems refuse every file
    "GTIFF_DIRECT_IO": True,  # uncompressed pixels skip GDAL's cache
    "GDAL_PNG_WHOLE_IMAGE_OPTIM": False,  # which reads a cut file without a word
    "GDAL_ERROR_ON_LIBJPEG_WARNING": True,  # likewise
}
_OPEN_LOCK = threading.Lock()  # warnings' filters belong to the whole process


def read_jpeg_2000(path: Path) -> Stored:
    return read_raster(path, "JP2OpenJPEG")


def read_raster(path: Path, driver: str, page: int | None = None) -> Stored:
    """Read a file with one of GDAL's drivers, and no other: some would fetch what a file refers to."""
    _check_sidecars(path)
    with _open(str(path) if page is None else f"GTIFF_DIR:{page + 1}:{path}", driver=driver) as raster:
        if raster.tags(ns="OVERVIEWS"):  # GDAL opens these, with any driver, when it looks for a mask
            raise Unreadable("refers to overviews in another place, which are not followed: remove them.")
        check_size((raster.count, *raster.shape))
        if "complex" in raster.dtypes[0]:
            raise Unreadable("holds complex values, which are not supported: save their magnitude.")
        values = np.moveaxis(raster.read(), 0, -1)
        bands, invalid = _bands_and_invalid(raster, values)
        image, found = _labelled(raster, values[..., : len(bands)]), _palette(raster)
        found += [] if invalid is None else steps.blank(invalid, "nodata")
        if len(bands) == raster.count:
            return Stored(image, found)
        without_alpha = Step("alpha taken as validity", lambda _: image, False)
        stored = _labelled(raster, values)
        if raster.count in WITH_ALPHA:
            stored = stored.assign_coords(band=list(WITH_ALPHA[raster.count]))
        return Stored(stored, [without_alpha, *found])


def write_geotiff(layers: Layers, draft: Path) -> None:
    values = layers.values.reshape(-1, *layers.values.shape[-2:])
    (count, height, width), source = values.shape, layers.source
    options = {
        "driver": "GTiff",
        "crs": crs_of(source.coords, source.attrs) or None,
        "transform": map_transform(source),
        "nodata": np.nan if values.dtype.kind == "f" else layers.notes.get("nodata"),
        "photometric": "RGB" if layers.is_colour and count == 3 else "MINISBLACK",  # or band 4 is alpha
        "tiled": True,
        "blockxsize": TILE,
        "blockysize": TILE,
        "compress": "deflate",
        "zlevel": 1,  # several times faster than the default, for files a few percent larger
        "bigtiff": "if_safer",
    }
    size = {"count": count, "height": height, "width": width, "dtype": values.dtype}
    with rasterio.Env(GDAL_PAM_ENABLED=False), _open(str(draft), "w", **size, **options) as raster:
        if len(layers.notes.get("band_names", ())) == count:
            raster.descriptions = layers.notes["band_names"]
        if classes := notes.class_attrs(layers.notes):
            names = zip(classes["flag_values"].tolist(), classes["class_names"], strict=True)
            raster.update_tags(1, **{f"CLASS_{value}": name for value, name in names})
            raster.update_tags(**{notes.KEY: notes.to_text(layers)})
        if isinstance(values, np.ndarray):
            raster.write(values)
        else:
            _write_chunks(values, raster)
    _require_whole(draft)


def placing_text(source: xr.DataArray) -> bytes:
    """Return the ``.aux.xml`` file from which GDAL learns where a picture lies."""
    root = ElementTree.Element("PAMDataset")
    if crs := crs_of(source.coords, source.attrs):
        ElementTree.SubElement(root, "SRS").text = crs
    numbers = map_transform(source).to_gdal()
    ElementTree.SubElement(root, "GeoTransform").text = ", ".join(json.dumps(float(n)) for n in numbers)
    return ElementTree.tostring(root)


@contextmanager
def _open(name: str, mode: str = "r", **options: Any) -> Iterator[Any]:
    with rasterio.Env(GDAL_NUM_THREADS=thread_count(), **(_READING if mode == "r" else {})):
        with _OPEN_LOCK, warnings.catch_warnings():
            warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
            raster = rasterio.open(name, mode, **options)
        with raster:
            yield raster


def _check_sidecars(path: Path) -> None:
    """Refuse a mask or overview file that is not the TIFF that it should be: GDAL opens it as anything."""
    for name in os.listdir(path.parent):
        if name.lower().endswith((".msk", ".ovr")) and name.lower().startswith(f"{path.name.lower()}."):
            with path.with_name(name).open("rb") as file:
                start = file.read(4096)
            if start[:4] not in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+") or b"<VRTDataset" in start:
                raise Unreadable(f"has beside it '{name}', which is not TIFF and is not followed: move it.")


def _bands_and_invalid(raster: Any, values: np.ndarray) -> tuple[list[int], np.ndarray | None]:
    """Return the bands that hold measurements, and where GDAL calls each invalid, or all of them."""
    bands, flags = list(raster.indexes), raster.mask_flag_enums[0]
    invalid = None
    if len(bands) > 1 and raster.colorinterp[-1] == ColorInterp.alpha and steps.is_opacity(values[..., -1]):
        bands, invalid = bands[:-1], values[..., -1] == 0
    if MaskFlags.alpha in flags or all(MaskFlags.all_valid in each for each in raster.mask_flag_enums):
        return bands, invalid
    if MaskFlags.per_dataset in flags or len(bands) == 1:
        masked = raster.read_masks(1) == 0
        return bands, masked if invalid is None else masked | invalid
    masked = np.moveaxis(raster.read_masks(bands), 0, -1) == 0
    return bands, masked if invalid is None else masked | invalid[..., None]


def _palette(raster: Any) -> list[Step]:
    if raster.colorinterp[0] != ColorInterp.palette or raster.count > 1:
        return []
    return steps.palette(np.array(list(raster.colormap(1).values()), np.uint8)[:, :3])


def _labelled(raster: Any, values: np.ndarray) -> xr.DataArray:
    count, coords = values.shape[-1], _map_coords(raster)
    names = [text or str(band) for band, text in enumerate(raster.descriptions[:count], 1)]
    last = "channel" if count == 3 and raster.colorinterp[:3] == _RGB else "band"
    if count > 1 and (last == "band" or any(raster.descriptions)):
        coords[last] = names if any(raster.descriptions) else np.arange(1, count + 1)
    attrs = notes.class_attrs(notes.from_text(raster.tags().get(notes.KEY), raster.shape))
    if raster.nodata is not None:
        attrs["nodata"] = raster.nodata
    if raster.crs:
        attrs["crs"] = _reference_system(raster.crs.to_wkt())[0]
    dims = ("y", "x", last)[: 3 if count > 1 else 2]
    image = xr.DataArray(values if count > 1 else values[..., 0], coords, dims, attrs=attrs)
    if GRID_MAPPING in coords:
        image.encoding["grid_mapping"] = GRID_MAPPING
    return image


def _map_coords(raster: Any) -> dict[Hashable, Any]:
    if raster.transform.is_identity and not raster.crs:
        return {}
    _, unit, described = _reference_system(raster.crs.to_wkt()) if raster.crs else ("", "", {})
    if raster.transform.is_identity:
        return {GRID_MAPPING: ((), 0, dict(described))}
    a, b, left, d, e, top = raster.transform[:6]
    x, y = left + (a + b) / 2, top + (d + e) / 2
    coords = map_coords((a, b, x, d, e, y), raster.shape, unit)
    numbers = " ".join(map(str, raster.transform.to_gdal()))
    return coords | {GRID_MAPPING: ((), 0, described | {"GeoTransform": numbers})}


@functools.lru_cache(maxsize=32)
def _reference_system(wkt: str) -> tuple[str, str, dict[str, Any]]:
    """Return a CRS's shortest exact name, its unit, and rioxarray's attributes. Each takes milliseconds."""
    crs = rasterio.CRS.from_wkt(wkt)
    code = crs.to_authority(confidence_threshold=100)
    described = xr.DataArray(0).rio.write_crs(crs, GRID_MAPPING)[GRID_MAPPING].attrs
    unit = standard_unit(crs.units_factor[0])
    return ":".join(code) if code else wkt, unit, described


class _Sink:
    """Takes Dask's chunks as an array would."""

    def __init__(self, raster: Any) -> None:
        self._raster = raster

    def __setitem__(self, key: tuple[slice, ...], chunk: np.ndarray) -> None:
        self._raster.write(chunk, window=Window.from_slices(*key[1:]))


def _write_chunks(values: Any, raster: Any) -> None:
    """Write each chunk as it comes. All are asked for at once, so what they share is computed once."""
    import dask.array
    from dask.base import get_scheduler

    # Whole tiles of all bands: a compressed tile that is written twice takes room twice.
    values = values.rechunk((-1, *(max(round(n / TILE), 1) * TILE for n in values.chunksize[1:])))
    client, sink = getattr(get_scheduler(), "__self__", None), _Sink(raster)
    if not hasattr(client, "scheduler_info"):
        dask.array.store(values, sink, lock=threading.Lock(), scheduler="threads")  # type: ignore[arg-type]
        return
    from distributed import as_completed

    futures = client.compute(list(values.to_delayed().ravel()))  # type: ignore[union-attr]
    places = dict(
        zip((f.key for f in futures), dask.array.core.slices_from_chunks(values.chunks), strict=True)
    )
    for future in as_completed(futures):  # workers cannot share the open file
        sink[places[future.key]] = future.result()
        future.release()


def _require_whole(draft: Path) -> None:
    """Raise if tiles are missing. GDAL writes the last ones as it closes, and then reports no full disk."""
    import tifffile

    try:
        with tifffile.TiffFile(draft) as tiff:
            tiles = list(zip(tiff.pages.first.dataoffsets, tiff.pages.first.databytecounts, strict=True))
    except (ValueError, IndexError):
        tiles = []
    size = draft.stat().st_size
    if not tiles or not all(count and start + count <= size for start, count in tiles):
        raise OSError("the file came out incomplete")
