"""The geometry of medical files, against ITK's."""

import gzip
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import texwidgets as tw
from texwidgets.images.intake import as_pixel_list, as_pixels
from texwidgets.images.regions import as_labels
from texwidgets.images.world import world_affine

pydicom, nibabel, itk = map(pytest.importorskip, ("pydicom", "nibabel", "SimpleITK"))
RNG = np.random.default_rng(0)
VOLUME = RNG.integers(1, 2000, (5, 6, 8), dtype="u2")
OBLIQUE = Rotation.from_euler("xyz", (70, 20, -130), degrees=True).as_matrix()
ORIGIN = np.array([-31.5, 12.25, 80])


def scan(values=VOLUME, direction=OBLIQUE):
    image = itk.GetImageFromArray(values)
    image.SetSpacing((0.5, 0.7, 2))
    image.SetOrigin(ORIGIN)
    image.SetDirection(direction.ravel())
    return image


def itk_affine(image):
    return np.column_stack([np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing(), image.GetOrigin()])


def plane(values, position, series="1.2.3"):
    dataset = pydicom.Dataset()
    dataset.SOPClassUID, dataset.SeriesInstanceUID = pydicom.uid.CTImageStorage, series
    dataset.PatientName, dataset.PatientID, dataset.SeriesDescription = "Phantom^Test", "Phantom7", "Phantom"
    dataset.set_pixel_data(values, "MONOCHROME2", 16)
    dataset.PixelSpacing, dataset.SliceThickness = [0.7, 0.5], 9
    dataset.ImageOrientationPatient = OBLIQUE.T[:2].ravel().round(6).tolist()
    dataset.ImagePositionPatient = np.round(position, 4).tolist()
    return dataset


def write_series(heights=(0, 2, 4, 6, 8), values=VOLUME, series="1.2.3", tilt=0):
    Path("ct").mkdir(exist_ok=True)
    paths = []
    for number, i in enumerate(RNG.permutation(len(heights))):
        dataset = plane(values[i], ORIGIN + heights[i] * (OBLIQUE[:, 2] + tilt * OBLIQUE[:, 1]), series)
        dataset.InstanceNumber = i
        paths.append(f"ct/{series}.{number}")
        dataset.save_as(paths[-1], enforce_file_format=True)
    return paths


@pytest.mark.parametrize("name", ["a.nii.gz", "a.nrrd", "a.nhdr", "a.mha", "a.mhd", "a.hdr"])
def test_positions_are_itks(name):
    itk.WriteImage(scan(), name)
    image = tw.read_image(name)
    np.testing.assert_array_equal(image, VOLUME)
    np.testing.assert_allclose(world_affine(image, "zyx")[:3], itk_affine(scan()), atol=1e-5)


@pytest.mark.parametrize("order", ["LPS", "RAI", "SAL", "PIR"])
@pytest.mark.parametrize("name", ["labels.nii.gz", "labels.nrrd"])
def test_labels_stored_in_any_order_and_cropped_find_their_place(order, name):
    itk.WriteImage(itk.DICOMOrient(scan()[2:, 1:4, 1:], order), name)
    expected = np.zeros_like(VOLUME)
    expected[1:, 1:4, 2:] = VOLUME[1:, 1:4, 2:]
    np.testing.assert_array_equal(as_labels(name, as_pixels(write_series())), expected)
    np.testing.assert_array_equal(as_labels(name, as_pixels(tw.read_image("ct").isel(z=2))), expected[2])


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_header_gives_its_spacing_and_unit_with_any_line_ends(end):
    fields = [
        "type: uint8",
        "dimension: 2",
        "sizes: 3 2",
        "spacings: 4 2",
        'units: "um" "um"',
        "encoding: raw",
    ]
    Path("a.nhdr").write_bytes(end.join(["NRRD0004", *fields, "data file: a.raw", ""]).encode())
    Path("a.raw").write_bytes(bytes(6))
    assert as_pixels("a.nhdr").spacing() == ((2, 4), "µm")


def test_a_mask_from_another_scan_is_refused():
    moved = scan()
    moved.SetOrigin(ORIGIN + OBLIQUE[:, 2])
    for mask in (moved, scan(direction=np.eye(3))):
        itk.WriteImage(mask > 9, "mask.nrrd")
        with pytest.raises(ValueError, match="does not lie on the image"):
            as_pixels(write_series(), "mask.nrrd")


def test_nifti_keeps_nan_and_time_and_rescaled_labels():
    film = np.stack([VOLUME.T, VOLUME.T * np.nan], axis=-1)
    nibabel.save(nibabel.Nifti1Image(film, np.eye(4)), "a.nii")
    image = tw.read_image("a.nii")
    assert image.dims == ("time", "z", "y", "x") and image[1].isnull().all()
    nibabel.save(nibabel.Nifti1Image(VOLUME.T % 4 * 1.0, np.eye(4), dtype="i2"), "labels.nii")
    np.testing.assert_array_equal(as_labels("labels.nii", as_pixels(image[0])), VOLUME % 4)


def test_a_nifti_file_zipped_in_pieces_is_read_and_a_spoilt_one_is_not():
    content = nibabel.Nifti1Image(VOLUME.T, np.eye(4)).to_bytes()
    Path("a.nii.gz").write_bytes(gzip.compress(content[:500]) + gzip.compress(content[500:]))
    np.testing.assert_array_equal(tw.read_image("a.nii.gz"), VOLUME)
    spoilt = bytearray(gzip.compress(content, 0))
    spoilt[-20] ^= 1
    Path("a.nii.gz").write_bytes(spoilt)
    with pytest.raises(ValueError, match="damaged"):
        tw.read_image("a.nii.gz")


def test_a_series_is_ordered_and_spaced_by_position():
    paths = write_series()
    Path("ct/notes.txt").write_text("no image")
    Path("ct/a copy").write_bytes(Path(paths[0]).read_bytes())
    for given in ("ct", paths):
        image = tw.read_image(given)
        np.testing.assert_array_equal(image, VOLUME)
        np.testing.assert_allclose(world_affine(image, "zyx")[:3], itk_affine(scan()), atol=1e-4)
    assert [p.shape for p in as_pixel_list(paths)] == [VOLUME.shape]
    assert len(as_pixel_list(paths, one_each=True)) == 5


def test_a_tilted_gantry_shears_the_stack():
    image = tw.read_image(write_series(tilt=0.3))
    last = world_affine(image, "zyx") @ (0, 0, 4, 1)
    np.testing.assert_allclose(last[:3], ORIGIN + 8 * (OBLIQUE[:, 2] + 0.3 * OBLIQUE[:, 1]), atol=1e-3)


def test_a_missing_slice_leaves_true_positions_and_no_spacing():
    with pytest.warns(UserWarning, match="missing"):
        image = tw.read_image(write_series((0, 2, 4, 8, 10)))
    np.testing.assert_allclose(np.abs(image.z.diff("z")), [2, 2, 4, 2], atol=1e-3)
    assert as_pixels(image).spacing()[0] is None
    with pytest.raises(ValueError, match="unevenly spaced"):
        tw.write_image(image, "a.nii")


def test_repeats_lie_along_time_and_a_broken_set_is_refused():
    paths = write_series((0, 2, 0, 2))
    image = tw.read_image("ct")
    assert image.dims == ("time", "z", "y", "x")
    np.testing.assert_array_equal(image, VOLUME[:4].reshape(2, 2, 6, 8))
    with pytest.raises(ValueError, match="from 1 to 2 pictures at each position"):
        tw.read_image(paths[1:])


def test_two_series_are_never_mixed():
    paths = write_series() + write_series((1, 3), series="1.2.4")
    with pytest.raises(ValueError, match=r"2 DICOM series, of \[5, 2\] files"):
        tw.read_image("ct")
    np.testing.assert_array_equal(tw.read_image("ct", page=1), VOLUME[:2])
    assert len(as_pixel_list(paths)) == 7


@pytest.mark.parametrize("lost", [20, 300])
def test_a_damaged_slice_is_named(lost):
    path = Path(write_series()[2])
    path.write_bytes(path.read_bytes()[:-lost])
    with pytest.raises(ValueError, match=rf"{path.name}.*(damaged|cut short)"):
        tw.read_image("ct")


def test_the_frames_of_an_enhanced_file_are_ordered_by_position():
    order = [3, 0, 4, 1, 2]
    dataset, groups = plane(VOLUME[order], ORIGIN), [pydicom.Dataset() for _ in order]
    for i, group in zip(order, groups, strict=True):
        group.PlanePositionSequence = [pydicom.Dataset()]
        group.PlanePositionSequence[0].ImagePositionPatient = (
            (ORIGIN + 2 * i * OBLIQUE[:, 2]).round(4).tolist()
        )
        group.PixelValueTransformationSequence = [pydicom.Dataset()]
        group.PixelValueTransformationSequence[0].update({"RescaleSlope": 1, "RescaleIntercept": -i})
    dataset.PerFrameFunctionalGroupsSequence = groups
    dataset.save_as("a.dcm", enforce_file_format=True)
    image = tw.read_image("a.dcm")
    np.testing.assert_array_equal(image, VOLUME - np.arange(5)[:, None, None])
    np.testing.assert_array_equal(tw.read_image("a.dcm", raw=True), VOLUME)
    np.testing.assert_allclose(world_affine(image, "zyx")[:3], itk_affine(scan()), atol=1e-4)


def test_losslessly_compressed_ybr_comes_out_rgb():
    import imagecodecs

    rgb = RNG.integers(40, 200, (6, 8, 3), dtype="u1")
    ybr = pydicom.pixels.convert_color_space(rgb, "RGB", "YBR_FULL")
    dataset = plane(VOLUME[0], ORIGIN)
    dataset.set_pixel_data(ybr, "YBR_FULL", 8)
    # Encode the three planes as they are, and rename them from R, G, B to 1, 2, 3.
    lossless = bytes(imagecodecs.jpeg8_encode(ybr, lossless=True))
    lossless = lossless.replace(b"R\x11\0G\x11\0B", b"\1\x11\0\2\x11\0\3").replace(b"R\0G\0B", b"\1\0\2\0\3")
    for syntax, stream in (
        ("JPEGLSLossless", imagecodecs.jpegls_encode(ybr)),
        ("JPEGLosslessSV1", lossless),
        ("JPEG2000Lossless", imagecodecs.jpeg2k_encode(ybr, codecformat="j2k", mct=False)),
    ):
        dataset.PixelData = pydicom.encaps.encapsulate([bytes(stream)])
        dataset.file_meta.TransferSyntaxUID = getattr(pydicom.uid, syntax)
        dataset.save_as("a.dcm", enforce_file_format=True)
        np.testing.assert_allclose(tw.read_image("a.dcm"), rgb, atol=2, err_msg=syntax)


@pytest.mark.parametrize("given", ["ct", "Phantom.nrrd", "Phantom.mha", "Phantom.nii"])
def test_no_patient_detail_reaches_a_result_or_a_file(given):
    write_series()
    source = scan()
    for key in ("0010|0010", "ITK_FileNotes", "PatientName"):
        source.SetMetaData(key, "Phantom")
    itk.WriteImage(source, given if given != "ct" else "Phantom.nii")
    image = tw.read_image(given)
    assert "Phantom" not in f"{image.to_dict(encoding=True)}"
    for name in ("out.nii", "out.nrrd", "out.tif", "out.nc"):
        (tw.save if name == "out.nc" else tw.write_image)(tw.equalize(image), name)
        assert b"Phantom" not in Path(name).read_bytes()


@pytest.mark.parametrize("step", [0.625, -0.3125])
def test_a_series_with_rounded_positions_is_even_as_itk_reads_it(step):
    write_series(np.round(step * np.arange(5), 1 if step > 0 else 2))
    expected = itk.ReadImage(itk.ImageSeriesReader.GetGDCMSeriesFileNames("ct"))
    tw.write_image(tw.read_image("ct"), "ct.nrrd")
    written = itk.ReadImage("ct.nrrd")
    np.testing.assert_array_equal(itk.GetArrayFromImage(written), itk.GetArrayFromImage(expected))
    np.testing.assert_allclose(itk_affine(written), itk_affine(expected), atol=1e-3)


def test_an_exported_series_is_found_below_its_folders():
    write_series()
    Path("disc/study").mkdir(parents=True)
    Path("ct").rename("disc/study/series")
    Path("disc/DICOMDIR").write_bytes(bytes(128) + b"DICM")
    np.testing.assert_array_equal(tw.read_image("disc"), VOLUME)


@pytest.mark.parametrize("codes", [(1, 1), (1, 2), (1, 4), (2, 1), (2, 2), (1, 0), (0, 2)])
def test_of_two_nifti_transforms_that_disagree_itks_is_taken(codes):
    volume = nibabel.Nifti1Image(VOLUME.T, None)
    volume.set_qform(np.diag([2, 3, 4, 1]), codes[0])
    volume.set_sform(nibabel.affines.from_matvec(np.diag([-2, 3, 4]), [9, 8, 7]), codes[1])
    volume.to_filename("a.nii")
    found = world_affine(tw.read_image("a.nii"), "zyx")[:3]
    np.testing.assert_allclose(found, itk_affine(itk.ReadImage("a.nii")), atol=1e-5)


def enhanced(heights, sequence, keyword, numbers):
    """Write one file of frames at these heights, each with a number of its own."""
    dataset, groups = plane(VOLUME[: len(heights)], ORIGIN), []
    for height, number in zip(heights, numbers, strict=True):
        group, place, own = (pydicom.Dataset() for _ in range(3))
        place.ImagePositionPatient = (ORIGIN + height * OBLIQUE[:, 2]).round(4).tolist()
        own.update({keyword: number})
        group.update({"PlanePositionSequence": [place], sequence: [own]})
        groups.append(group)
    dataset.PerFrameFunctionalGroupsSequence = groups
    dataset.save_as("a.dcm", enforce_file_format=True)
    return "a.dcm"


def test_the_time_points_of_an_enhanced_file_are_not_mixed():
    image = tw.read_image(
        enhanced((0, 2, 2, 0), "FrameContentSequence", "TemporalPositionIndex", (1, 2, 1, 2))
    )
    np.testing.assert_array_equal(image, VOLUME[[[0, 2], [3, 1]]])


@pytest.mark.parametrize("keyword", ["TemporalPositionIdentifier", "EchoNumbers", "AcquisitionNumber"])
def test_volumes_whose_instance_numbers_start_again_are_not_mixed(keyword):
    for name, (time, z) in zip("adcb", np.ndindex(2, 2), strict=True):
        dataset = plane(VOLUME[2 * time + z], ORIGIN + z * OBLIQUE[:, 2])
        dataset.update({keyword: time + 1, "InstanceNumber": z + 1})
        dataset.save_as(f"{name}.dcm", enforce_file_format=True)
    np.testing.assert_array_equal(tw.read_image("."), VOLUME[:4].reshape(2, 2, 6, 8))


def test_the_segments_of_a_segmentation_do_not_pass_for_one():
    path = enhanced((0, 2, 4), "SegmentIdentificationSequence", "ReferencedSegmentNumber", (1, 1, 2))
    with pytest.raises(ValueError, match=r"a\.dcm.* 2 segments"):
        tw.read_image(path)
