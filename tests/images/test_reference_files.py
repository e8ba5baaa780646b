"""Every sample file against the library of its field: values, validity and the positions of pixels.

With ``-s``, each test prints its counts and every refusal.
"""

import gzip
import warnings
from pathlib import Path

import numpy as np
import pytest
import rasterio
import tifffile

import texwidgets as tw
from texwidgets.images.geometry import orientation_of
from texwidgets.images.intake import as_pixels

pydicom, nibabel, itk = map(pytest.importorskip, ("pydicom", "nibabel", "SimpleITK"))
pytestmark = pytest.mark.filterwarnings("ignore")  # many of these files are odd on purpose


def world(image, column, row, index=0):
    z = np.ravel(image.coords.get("z", 0))[index]
    matrix = orientation_of(image.coords)
    return (np.eye(3) if matrix is None else matrix) @ [float(image.x[column]), float(image.y[row]), z]


def compare_all(paths, compare):
    """Return the names that were refused, with why, and those that the reference cannot read."""
    refused, unchecked, faults = {}, [], []
    for path in paths:
        try:
            tw.read_image(path)
        except ValueError as error:
            assert path.name in str(error)
            refused[path.name] = str(error).rpartition(f"{path.name}' ")[2]
            continue
        try:
            compare(path)
        except RuntimeError:
            unchecked.append(path.name)
        except AssertionError as error:
            faults.append(f"{path.name}: {' '.join(str(error).split())[:260]}")
    print(f"\n{len(paths) - len(refused) - len(unchecked)} equal; read by us alone: {unchecked}")
    print(*(f"  refused {name}: {why}" for name, why in refused.items()), sep="\n")
    assert not faults, "\n".join(faults)
    return refused, unchecked


def like_gdal(path):
    image = tw.read_image(path)
    with rasterio.open(path) as raster:
        values = np.moveaxis(raster.read(masked=True), 0, -1).squeeze()
        np.testing.assert_array_equal(tw.read_image(path, raw=True), values.data)
        np.testing.assert_array_equal(image, values.astype(float).filled(np.nan))
        np.testing.assert_array_equal(
            as_pixels(image, bands=True).validity(), raster.read_masks().all(axis=0)
        )
        for corner in ((0, 0), (raster.height - 1, raster.width - 1)):
            np.testing.assert_allclose(world(image, *corner[::-1])[:2], raster.xy(*corner), rtol=1e-12)
        assert image.rio.crs == raster.crs and image.x.units == "m"


def like_tifffile(path):
    stored = tifffile.imread(path)
    np.testing.assert_array_equal(tw.read_image(path, raw=True), stored)
    if path.parent.name == "microscopy":
        image = tw.read_image(path)
        np.testing.assert_array_equal(image, stored[..., : image.sizes["y"], :])


def like_itk(path, *, values=True):
    image, theirs = tw.read_image(path), itk.ReadImage(path)
    if values:
        expected = itk.GetArrayFromImage(theirs).squeeze()
        ours = image.values.squeeze()
        assert ours.shape == expected.shape
        lossy = "jpeg" in path.name.lower() or "+eb" in path.name  # decoders round differently
        np.testing.assert_allclose(np.where(np.isnan(ours), expected, ours), expected, 1e-6, 3 * lossy)
    if "x" not in image.coords:
        assert theirs.GetSpacing()[:2] == (1, 1)
        return
    for last in (0, 1):
        index = [last * (image.sizes.get(dim, 1) - 1) for dim in "xyz"]
        point = theirs.TransformIndexToPhysicalPoint([*index, 0][: theirs.GetDimension()])
        np.testing.assert_allclose(world(image, *index)[: len(point)], point[:3], atol=2e-3)


def like_itk_or_pydicom(path):
    """Where ITK departs from the standard, it checks only positions, and pydicom checks the stored values.

    ITK mirrors MONOCHROME1 within the type rather than the stored bits, cuts a palette to 8 bits, and
    scrambles the bytes of wide RLE colour and of 32-bit big-endian values.
    """
    dataset = pydicom.dcmread(path, force=True)
    scrambled = path.name.startswith(("SC_rgb_rle_16", "SC_rgb_rle_32", "rtdose_expb"))
    departs = scrambled or dataset.PhotometricInterpretation in ("MONOCHROME1", "PALETTE COLOR")
    if departs:
        np.testing.assert_array_equal(tw.read_image(path, raw=True), dataset.pixel_array)
    like_itk(path, values=not departs)


def test_maps_equal_gdals(data):
    paths = sorted([*data.glob("formats/geotiff/*.tif"), *data.glob("satellite/*.tif")])
    assert len(paths) >= 8 and compare_all(paths, like_gdal) == ({}, [])


def test_tiffs_equal_tifffiles(data):
    paths = sorted(
        [*data.glob("formats/microscopy/*"), *data.glob("formats/tiff/*"), *data.glob("*/labels/*.tif")]
    )
    assert len(paths) >= 20 and compare_all(paths, like_tifffile) == ({}, [])


def test_scans_equal_itks(data):
    volumes = sorted([*data.glob("mr/*.nrrd"), *data.glob("ibsi/*.nii.gz")])
    assert len(volumes) >= 6 and compare_all(volumes, like_itk) == ({}, [])
    assert compare_all(sorted(data.glob("formats/dicom/*.dcm")), like_itk_or_pydicom) == ({}, [])


def test_nibabels_samples_equal_itks(tmp_path):
    root = Path(nibabel.__file__).parent
    refused, _ = compare_all(sorted(root.glob("tests/data/*.nii*")), like_itk)
    assert set(refused) <= {"row_major.dconn.nii"}
    for packed in root.glob("nicom/tests/data/*.dcm.gz"):
        (tmp_path / packed.stem).write_bytes(gzip.decompress(packed.read_bytes()))
    paths = sorted([*root.glob("nicom/tests/data/*.dcm"), *tmp_path.iterdir()])
    refused, _ = compare_all(paths, like_itk_or_pydicom)
    assert len(refused) < len(paths) / 2


def test_pydicoms_samples_equal_itks():
    paths = sorted((Path(pydicom.__file__).parent / "data" / "test_files").glob("*.dcm"))
    refused, _ = compare_all(paths, like_itk_or_pydicom)
    damaged = {name for name, why in refused.items() if "damaged" in why}
    assert damaged <= {
        "MR_truncated.dcm",
        "badVR.dcm",
        "no_meta.dcm",
        "JPEG2000-embedded-sequence-delimiter.dcm",
    }
    assert all("holds no image" in why for name, why in refused.items() if name not in damaged)


@pytest.mark.parametrize(
    ("name", "sizes", "step"),
    [
        ("FEI-Helios-Ebeam-8bits.tif", {"y": 442, "x": 512}, 3.3724),
        ("test_tiff_Zeiss_SEM_512pix.tif", {"y": 350, "x": 512}, 5.965 / 512),  # its header gives the width
        ("zeiss.lsm", {"y": 512, "x": 512}, 0.691888),
        ("multi-channel.ome.tif", {"band": 3, "y": 167, "x": 439}, None),
        ("time-series.ome.tif", {"time": 7, "y": 167, "x": 439}, None),
        ("z-series.ome.tif", {"z": 5, "y": 167, "x": 439}, None),
        ("xyc_8bit__cyto_nuclei.tif", {"band": 2, "y": 254, "x": 182}, None),
    ],
)
def test_microscopes_axes_and_pixel_sizes(data, name, sizes, step):
    with warnings.catch_warnings(action="error"):
        image = tw.read_image(data / "formats" / "microscopy" / name)
    assert dict(image.sizes) == sizes
    found = as_pixels(image, bands=True, series=True).axes[-1]
    assert found[:2] == ((pytest.approx(step, 1e-3), "µm") if step else (None, ""))
