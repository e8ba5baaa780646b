import imagecodecs
import numpy as np
import pytest

import texwidgets as tw
from texwidgets.images.intake import as_pixels

pydicom, nibabel = pytest.importorskip("pydicom"), pytest.importorskip("nibabel")
STORED = np.random.default_rng(0).integers(-2000, 2000, (3, 8, 10), dtype="i2")


def dicom(values, photometric="MONOCHROME2", **elements):
    dataset = pydicom.Dataset()
    dataset.SOPClassUID, dataset.PatientName = pydicom.uid.CTImageStorage, "Phantom^Test"
    dataset.set_pixel_data(values, photometric, 12)
    dataset.update(elements)
    return dataset


def read_back(dataset, folder):
    dataset.save_as(folder / "Phantom.DCM", enforce_file_format=True)
    return tw.read_image(folder / "Phantom.DCM")


def test_reference_dicoms(data):
    folder = data / "formats" / "dicom"

    def raw(name, dtype):
        dataset = pydicom.dcmread(folder / name)
        return np.frombuffer(dataset.PixelData, dtype).reshape(dataset.Rows, dataset.Columns)

    compressed = pydicom.dcmread(folder / "RG3_J2KI.dcm").PixelData
    stream = next(pydicom.encaps.generate_frames(compressed, number_of_frames=1))
    palette = pydicom.dcmread(folder / "examples_palette.dcm")
    tables = [
        np.frombuffer(palette[f"{c}PaletteColorLookupTableData"].value, "<u2")
        for c in ("Red", "Green", "Blue")
    ]
    expected = {
        "CT_small.dcm": raw("CT_small.dcm", "<i2") - 1024,
        "MR_small.dcm": raw("MR_small.dcm", "<i2"),
        "MR_small_RLE.dcm": raw("MR_small.dcm", "<i2"),
        "CR_6154.dcm": (4095 - raw("CR_6154.dcm", "<u2")) * 0.684 + 200,
        "RG3_J2KI.dcm": 1023 - imagecodecs.jpeg2k_decode(stream),
        "examples_palette.dcm": np.transpose(tables)[raw("examples_palette.dcm", "u1")],
    }
    for path in folder.iterdir():
        np.testing.assert_allclose(tw.read_image(path), expected[path.name], err_msg=path.name)


def test_a_volume_is_rescaled_and_spaced_and_says_nothing_of_the_patient(tmp_path):
    elements = {"RescaleSlope": 2, "RescaleIntercept": -5, "PixelSpacing": [0.5, 0.25], "SliceThickness": 3}
    image = read_back(dicom(STORED, **elements), tmp_path)
    np.testing.assert_array_equal(image, STORED * 2 - 5)
    assert as_pixels(image).spacing() == ((3, 0.5, 0.25), "mm")
    assert "Phantom" not in f"{image.to_dict()} {image.encoding}"


def test_signed_monochrome1_is_inverted_and_padding_is_invalid(tmp_path):
    dataset = dicom(STORED[0], "MONOCHROME1")
    dataset.add_new("PixelPaddingValue", "SS", int(STORED[0, 0, 0]))
    expected = np.where(STORED[0] == STORED[0, 0, 0], np.nan, -1 - STORED[0])
    np.testing.assert_array_equal(read_back(dataset, tmp_path), expected)


def test_each_frame_of_an_enhanced_file_has_its_own_rescale(tmp_path):
    groups = [pydicom.Dataset() for _ in STORED]
    for slope, group in enumerate(groups, 1):
        group.PixelValueTransformationSequence = [pydicom.Dataset()]
        group.PixelValueTransformationSequence[0].update({"RescaleSlope": slope, "RescaleIntercept": 0})
    image = read_back(dicom(STORED, PerFrameFunctionalGroupsSequence=groups), tmp_path)
    np.testing.assert_array_equal(image, STORED * np.arange(1, 4)[:, None, None])


@pytest.mark.parametrize(
    ("syntax", "encode"),
    [
        ("JPEGLSLossless", imagecodecs.jpegls_encode),
        ("JPEGLosslessSV1", lambda frame: imagecodecs.jpeg8_encode(frame, lossless=True, bitspersample=12)),
    ],
)
def test_lossless_jpeg_keeps_signed_values(tmp_path, syntax, encode):
    dataset = dicom(STORED)
    dataset.PixelData = pydicom.encaps.encapsulate(
        [bytes(encode(frame)) for frame in STORED.view("u2") & 4095]
    )
    dataset.file_meta.TransferSyntaxUID = getattr(pydicom.uid, syntax)
    np.testing.assert_array_equal(read_back(dataset, tmp_path), STORED)


@pytest.mark.parametrize("name", ["a.nii", "a.NII.GZ"])
@pytest.mark.parametrize("kind", ["Nifti1Image", "Nifti2Image"])
def test_nifti_is_scaled_and_ordered_z_y_x(tmp_path, name, kind):
    volume = getattr(nibabel, kind)(STORED.T, np.diag([0.25, 0.5, 3, 1]))
    volume.header.set_slope_inter(2, -5)
    volume.to_filename(tmp_path / name.lower())
    image = tw.read_image((tmp_path / name.lower()).rename(tmp_path / name))
    np.testing.assert_array_equal(image, STORED * 2 - 5)
    assert as_pixels(image).spacing() == ((3, 0.5, 0.25), "mm")


def test_cut_and_boastful_files_are_refused(tmp_path):
    read_back(dicom(STORED), tmp_path)
    for name in ("a.nii", "a.nii.gz"):
        nibabel.Nifti1Image(STORED, np.eye(4)).to_filename(tmp_path / name)
    for path in tmp_path.iterdir():
        path.write_bytes(path.read_bytes()[:-100])
        with pytest.raises(ValueError, match="damaged"):
            tw.read_image(path)
    with pytest.raises(ValueError, match="limit"):
        read_back(dicom(STORED, Rows=50000, Columns=50000, NumberOfFrames=400), tmp_path)
    header = nibabel.Nifti1Header()
    header.set_data_shape((10**4,) * 3)
    header["vox_offset"] = 352
    (tmp_path / "a.nii").write_bytes(header.binaryblock + bytes(100))
    with pytest.raises(ValueError, match="limit"):
        tw.read_image(tmp_path / "a.nii")
