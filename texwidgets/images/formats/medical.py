"""DICOM and NIfTI. Only pixels and their spacing are taken: nothing about the patient."""

import gzip
import importlib
import math
from typing import Any, BinaryIO

import numpy as np
import xarray as xr

from .common import Unreadable, check_room, check_size, labelled, without_false_colour

_DEFLATE_RATIO = 1032  # the most that gzip can shrink anything
_DICOM_RATIO = 2**15  # pixels a byte: more than even a blank frame reaches beside its header


def read_dicom(file: BinaryIO) -> xr.DataArray:
    pydicom = _import_extra("pydicom", "DICOM")
    dataset = pydicom.dcmread(file, force=True)
    if not any(key in dataset for key in ("PixelData", "FloatPixelData", "DoubleFloatPixelData")):
        raise ValueError("it holds no pixel data")
    if "TransferSyntaxUID" not in dataset.file_meta:  # older files start with no header
        implicit, uid = dataset.original_encoding[0], pydicom.uid
        dataset.file_meta.TransferSyntaxUID = (
            uid.ImplicitVRLittleEndian if implicit else uid.ExplicitVRLittleEndian
        )
    count = int(dataset.get("NumberOfFrames") or 1)
    shape = (count, dataset.Rows, dataset.Columns)
    check_size((*shape, dataset.SamplesPerPixel))
    check_room(file, math.prod(shape), _DICOM_RATIO)
    values = _stored_values(dataset, count)
    values = values.reshape(*shape, -1) if dataset.SamplesPerPixel > 1 else values.reshape(shape)
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        values = without_false_colour(pydicom.pixels.apply_color_lut(values, dataset))
    elif dataset.SamplesPerPixel == 1:
        values = _modality_values(values, dataset)
    return labelled(
        values if count > 1 else values[0], volume=count > 1, spacing=_spacing(dataset), units="mm"
    )


def read_nifti(file: BinaryIO) -> xr.DataArray:
    nibabel = _import_extra("nibabel", "NIfTI")
    zipped = file.read(2) == b"\x1f\x8b"
    file.seek(0)
    stream: Any = gzip.GzipFile(fileobj=file) if zipped else file
    start = stream.read(348)
    if start[344:347] != b"n+1" and start[4:7] != b"n+2":
        raise ValueError("it has no NIfTI header")
    stream.seek(0)
    volume = (nibabel.Nifti2Image if start[4:7] == b"n+2" else nibabel.Nifti1Image).from_stream(stream)
    check_size(volume.shape)
    size = math.prod(map(int, volume.shape)) * volume.get_data_dtype().itemsize
    check_room(file, size, _DEFLATE_RATIO if zipped else 1)
    if math.prod(volume.shape[3:]) > 1 or len(volume.shape) < 2 or volume.get_data_dtype().kind == "c":
        raise Unreadable(
            f"holds {volume.get_data_dtype()} values of shape {volume.shape}, not one real image or volume: "
            "load it with nibabel and pick one."
        )
    values = np.asarray(volume.dataobj).reshape((*volume.shape, 1)[:3]).T.copy()  # or it maps the file
    stream.read()  # gzip checks its checksum at the end
    if values.dtype.names:
        values = np.stack([values[name] for name in values.dtype.names], axis=-1)
    spacing = dict(zip("xyz", map(float, map(str, volume.header.get_zooms())), strict=False))
    units = {"meter": "m", "micron": "µm"}.get(volume.header.get_xyzt_units()[0], "mm")
    deep = len(values) > 1
    return labelled(values if deep else values[0], volume=deep, spacing=spacing, units=units)


def _import_extra(module: str, kind: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"Reading {kind} needs {module}, from the 'medical' extra: pip install 'texwidgets[medical]'."
        ) from error


def _stored_values(dataset: Any, count: int) -> np.ndarray:
    """Decode the frames. imagecodecs does the kinds of JPEG for which pydicom needs further packages."""
    import imagecodecs
    from pydicom import encaps, uid

    syntax = dataset.file_meta.TransferSyntaxUID
    decode: Any
    if syntax in uid.JPEGLSTransferSyntaxes:
        decode = imagecodecs.jpegls_decode
    elif syntax in (uid.JPEGLossless, uid.JPEGLosslessSV1, uid.JPEGExtended12Bit):
        decode = imagecodecs.jpeg8_decode
    elif syntax in (uid.HTJ2K, uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL):
        decode = imagecodecs.jpeg2k_decode
    else:
        return dataset.pixel_array
    values = np.stack([decode(f) for f in encaps.generate_frames(dataset.PixelData, number_of_frames=count)])
    if not dataset.PixelRepresentation:
        return values
    unused = 8 * values.itemsize - dataset.BitsStored
    return (values << unused).view(f"i{values.itemsize}") >> unused


def _frame_part(dataset: Any, frame: int, sequence: str) -> Any:
    """Return where a frame's settings are: in its own group, the group that frames share, or the file."""
    for groups, index in (("PerFrameFunctionalGroupsSequence", frame), ("SharedFunctionalGroupsSequence", 0)):
        if dataset.get(groups) and dataset.get(groups)[index].get(sequence):
            return dataset.get(groups)[index].get(sequence)[0]
    return dataset


def _modality_values(stored: np.ndarray, dataset: Any) -> np.ndarray:
    """Rescale grey frames (to Hounsfield units, say), make brighter higher, and make padding NaN."""
    from pydicom.pixels import apply_modality_lut

    ends = np.zeros(2, stored.dtype)
    if stored.dtype.kind != "f":
        low = -(2 ** (dataset.BitsStored - 1)) if stored.dtype.kind == "i" else 0
        ends[:] = low, low + 2**dataset.BitsStored - 1
    frames = []
    for index, frame in enumerate(stored):
        part = _frame_part(dataset, index, "PixelValueTransformationSequence")
        if part.get("ModalityLUTSequence") or part.get("RescaleSlope") is not None:
            frame, span = apply_modality_lut(frame, part), apply_modality_lut(ends, part)
        else:
            span = ends
        inverted = dataset.PhotometricInterpretation == "MONOCHROME1"
        frames.append(span.sum().item() - frame if inverted else frame)
    values = np.stack(frames)
    if values.dtype != stored.dtype and np.abs(values).max() < 2**15 and not (values % 1).any():
        values = values.astype(np.int16)
    padding = dataset.get("PixelPaddingValue")
    if isinstance(padding, int):
        limits = np.array([padding, dataset.get("PixelPaddingRangeLimit", padding)]).astype(stored.dtype)
        padded = (stored >= limits.min()) & (stored <= limits.max())
        if padded.any():
            values = np.where(padded, np.float32("nan"), values)
    return values


def _spacing(dataset: Any) -> dict[str, float]:
    part = _frame_part(dataset, 0, "PixelMeasuresSequence")
    steps = part.get("PixelSpacing") or dataset.get("ImagerPixelSpacing") or ()
    spacing = dict(zip("yx", map(float, np.ravel(steps)), strict=False))
    depth = part.get("SpacingBetweenSlices") or part.get("SliceThickness")
    return spacing | ({"z": abs(float(depth))} if depth and spacing else {})
