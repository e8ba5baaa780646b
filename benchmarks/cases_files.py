"""Reading, writing, resampling and placing, each beside the library that does the bare work."""

import functools
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import rasterio
import tifffile
import xarray as xr
from case import Case
from PIL import Image

import texwidgets as tw
from texwidgets.images.intake import as_pixels

OVERHEAD = 1 / 1.2
"""Reading may take 1.2 times the library's own time."""
FOLDER = tempfile.TemporaryDirectory()
PLACE = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 5e5, 0, -10, 4e6)}


def cases() -> Iterator[Case]:
    yield from picture_cases()
    yield from map_cases()
    yield from array_cases()
    yield from scan_cases()


@functools.cache
def grey(side=2048):
    """A photograph with noise, so that its tiles do not compress as repeats."""
    tiled = np.tile(tw.datasets.texture("gravel").values, (-(-side // 512),) * 2)[:side, :side]
    return tiled // 2 + np.random.default_rng(0).integers(1, 9, tiled.shape, dtype="u1")


def volume():
    return grey().reshape(64, 256, 256).astype("i2") * 9


def file(name, write):
    """Return a call that gives the path of a file, and writes it the first time."""

    @functools.cache
    def path():
        write(Path(FOLDER.name, name))
        return Path(FOLDER.name, name)

    return path


def reading(name, path, peer, peer_name):
    return Case(
        f"read_image, {name}", lambda: tw.read_image(path()), lambda: peer(path()), peer_name, OVERHEAD
    )


def pillow(path):
    with Image.open(path) as picture:
        return np.array(picture)


def picture_cases():
    for name, side in (("a.png", 2048), ("a.jpg", 2048), ("a.pgm", 2048), ("tiny.png", 64)):
        path = file(name, lambda path, side=side: Image.fromarray(grey(side)).save(path))
        yield reading(f"{name.partition('.')[2].upper()} {side}²", path, pillow, "Pillow")
    for name, options in (("plain", {}), ("LZW", {"compression": "lzw"})):
        path = file(
            f"{name}.tif", lambda path, options=options: tifffile.imwrite(path, grey(4096), **options)
        )
        yield reading(f"{name} TIFF 4096²", path, tifffile.imread, "tifffile")
    stack = {"metadata": {"axes": "ZYX", "PhysicalSizeX": 0.2, "PhysicalSizeY": 0.2}, "compression": "zlib"}
    path = file("a.ome.tif", lambda path: tifffile.imwrite(path, volume(), **stack))
    yield reading("OME-TIFF 64 x 256²", path, tifffile.imread, "tifffile")

    def write_classes(root):
        for i in range(100):
            (root / str(i % 4)).mkdir(parents=True, exist_ok=True)
            Image.fromarray(grey()[i : i + 256, :256]).save(root / str(i % 4) / f"{i}.png")

    root = file("classes", write_classes)
    yield Case(
        "read_folder, 100 PNG of 256²",
        lambda: tw.read_folder(root()),
        lambda: [pillow(path) for path in root().glob("*/*")],
        "Pillow",
        OVERHEAD,
    )


def map_cases():
    def write(path, count=1, side=2048, **options):
        bands = np.stack([grey(side).astype("u2") * (30 + i) for i in range(count)])
        bands[:, :100] = 0
        with rasterio.open(
            path, "w", "GTiff", side, side, count, dtype="uint16", **PLACE, **options
        ) as raster:
            raster.write(bands)

    def rioxarray(path, masked=False):
        import rioxarray

        with rioxarray.open_rasterio(path, masked=masked) as image:
            return image.load()

    packed = {"compress": "deflate", "tiled": True}
    plain, holed = file("map.tif", write), file("holed.tif", functools.partial(write, nodata=0, **packed))
    bands = file("bands.tif", functools.partial(write, count=10, side=1024, **packed))
    yield reading("GeoTIFF 2048²", plain, rioxarray, "rioxarray")
    yield reading("GeoTIFF 2048², nodata", holed, functools.partial(rioxarray, masked=True), "rioxarray")
    yield reading("GeoTIFF 10 x 1024²", bands, rioxarray, "rioxarray")
    scene, out = functools.cache(lambda: tw.read_image(bands())), Path(FOLDER.name, "out.tif")

    def to_raster():
        scene().transpose("band", ...).rio.to_raster(out, **packed)

    yield Case(
        "write_image, GeoTIFF 10 x 1024²", lambda: tw.write_image(scene(), out), to_raster, "rioxarray", 1
    )
    yield Case("write_image, the same on Dask", lambda: tw.write_image(scene().chunk(512), out))
    yield Case("resample, 10 x 1024² to 25 m", lambda: tw.resample(scene(), 25))
    yield Case("resample, 2048² with nodata to 25 m", lambda: tw.resample(holed(), 25))


def array_cases():
    @functools.cache
    def placed(side):
        return xr.DataArray(grey(side), {"y": np.arange(side) * 1.0, "x": np.arange(side) * 1.0})

    def rescale(side):
        from skimage.transform import rescale

        return rescale(grey(side), 1 / 2.5, order=3, anti_aliasing=True, preserve_range=True)

    for side in (64, 2048):
        ours = functools.partial(lambda side: tw.resample(placed(side), 2.5), side)
        yield Case(f"resample, {side}² by 2.5", ours, functools.partial(rescale, side), "scikit-image")
    for name in ("out.png", "out.tif"):
        path = Path(FOLDER.name, name)
        yield Case(
            f"write_image, 1024² as {path.suffix}", lambda path=path: tw.write_image(placed(1024), path)
        )
    mask = functools.cache(lambda: (placed(2048) > 60)[::-1].astype("u1"))
    yield Case("place a mirrored mask, 2048²", lambda: as_pixels(placed(2048), mask()))


def scan_cases():
    import nibabel
    import pydicom
    import SimpleITK

    def itk(path):
        return SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(path))

    def write(path):
        SimpleITK.WriteImage(SimpleITK.GetImageFromArray(volume()), path, useCompression=True)

    def write_series(folder):
        folder.mkdir()
        for z, plane in enumerate(grey(4096).reshape(64, 512, 512).astype("u2") * 9):
            dataset = pydicom.Dataset()
            dataset.SOPClassUID, dataset.SeriesInstanceUID = pydicom.uid.CTImageStorage, "1.2.3"
            dataset.set_pixel_data(plane, "MONOCHROME2", 12)
            dataset.PixelSpacing, dataset.RescaleSlope, dataset.RescaleIntercept = [0.5, 0.5], 1, -1024
            dataset.ImagePositionPatient, dataset.ImageOrientationPatient = [0, 0, z], [1, 0, 0, 0, 1, 0]
            dataset.save_as(folder / f"{z}.dcm", enforce_file_format=True)

    nifti, series = file("a.nii.gz", write), file("series", write_series)
    yield reading("NIfTI 64 x 256²", nifti, lambda path: np.asarray(nibabel.load(path).dataobj), "nibabel")
    yield reading("NIfTI 64 x 256²", nifti, itk, "SimpleITK")
    yield reading("NRRD 64 x 256²", file("a.nrrd", write), itk, "SimpleITK")
    yield reading("MetaImage 64 x 256²", file("a.mha", write), itk, "SimpleITK")
    yield reading("DICOM 512²", lambda: series() / "0.dcm", itk, "SimpleITK")
    find = SimpleITK.ImageSeriesReader.GetGDCMSeriesFileNames
    yield reading("DICOM series 64 x 512²", series, lambda folder: itk(find(str(folder))), "SimpleITK")
    scan = functools.cache(lambda: tw.read_image(nifti()))
    for name in ("out.nii.gz", "out.nrrd"):
        path = Path(FOLDER.name, name)
        yield Case(f"write_image, 64 x 256² as {name[3:]}", lambda path=path: tw.write_image(scan(), path))
    yield Case("resample, 64 x 256² to 1.5 mm", lambda: tw.resample(scan(), (1.5, 1.5, 1.5)))
