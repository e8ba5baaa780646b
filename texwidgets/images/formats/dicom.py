"""DICOM, through pydicom. Only pixels and geometry are taken: nothing about the patient.

ITK's reader is not used, since it gives no stored values, knows no padding, and neither orders the frames of
an enhanced file nor rescales each by its own numbers.
"""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from . import steps
from .common import Step, Stored, Unreadable, check_room, check_size, import_extra, labelled, named
from .dicom_stack import Frame, arrange

_PIXELS_A_BYTE = 2**15  # more than even a blank frame reaches beside its header
_NO_PIXELS = "holds no image, only the header of one: it was cut short, or its pixels were removed."
_PIXEL_DATA = ("PixelData", "FloatPixelData", "DoubleFloatPixelData")


def read_dicom(path: Path) -> Stored:
    return join([load(path)])


def load(path: Path, *, pixels: bool = True) -> Any:
    """Return a file's dataset, after checking what it claims."""
    pydicom = import_extra("pydicom", "DICOM")
    dataset = pydicom.dcmread(path, force=True, stop_before_pixels=not pixels)
    if "TransferSyntaxUID" not in dataset.file_meta:  # older files start with no header
        implicit, little = dataset.original_encoding
        explicit = pydicom.uid.ExplicitVRLittleEndian if little else pydicom.uid.ExplicitVRBigEndian
        dataset.file_meta.TransferSyntaxUID = pydicom.uid.ImplicitVRLittleEndian if implicit else explicit
    if not is_image(dataset) and "Image" in _kind(dataset):
        raise Unreadable(_NO_PIXELS)
    if pixels and is_image(dataset):
        shape = (_frame_count(dataset), dataset.Rows, dataset.Columns)
        check_size((*shape, dataset.get("SamplesPerPixel", 1)))
        check_room(path, math.prod(shape), _PIXELS_A_BYTE)
        if not any(key in dataset for key in _PIXEL_DATA):
            raise Unreadable(_NO_PIXELS)
    return dataset


def is_image(dataset: Any) -> bool:
    """Tell an image from a report, a plan or a set of contours."""
    return "Rows" in dataset and "Columns" in dataset


def frames_of(dataset: Any) -> list[Frame]:
    return [Frame(dataset, index) for index in range(_frame_count(dataset))]


def join(datasets: Sequence[Any]) -> Stored:
    """Return the frames of one file, or of the files of one series, in order of position."""
    first = datasets[0]
    if not is_image(first):
        kind = _kind(first)
        remedy = (
            "export its contours as a mask, with 3D Slicer say" if "Structure" in kind else "give an image"
        )
        raise Unreadable(f"is a DICOM object that holds no image ({kind}): {remedy}.")
    frames = [frame for dataset in datasets for frame in frames_of(dataset)]
    check_size((len(frames), first.Rows, first.Columns, first.SamplesPerPixel))
    _require_one_segment(frames)
    order, stack, coords = arrange(frames)
    frames = [frames[i] for i in order]
    values = _decode(first) if len(datasets) == 1 else _decode_all(datasets, order)
    if len(datasets) == 1 and order != sorted(order):
        values = values[order]
    image = labelled(values.reshape(*stack.values(), *values.shape[1:]), list(stack), coords)
    if first.PhotometricInterpretation == "PALETTE COLOR":
        return Stored(image, _palette(first, values))
    if first.SamplesPerPixel > 1:
        return Stored(image)
    padded = _padding(frames, values)
    missing = [] if padded is None else steps.blank(padded.reshape(image.shape), "padding")
    return Stored(image, _modality(frames, values.dtype) + steps.stretch(first.BitsAllocated) + missing)


def _require_one_segment(frames: list[Frame]) -> None:
    """Each frame of a segmentation marks its own segment with 1, so stacked they would pass for one."""
    if "PerFrameFunctionalGroupsSequence" not in frames[0].dataset:
        return
    segments = {f.part("SegmentIdentificationSequence").get("ReferencedSegmentNumber") for f in frames}
    if len(segments) > 1:
        raise Unreadable(
            f"is a DICOM segmentation of {len(segments)} segments, which is not read: export it as a label "
            "image, with 3D Slicer say."
        )


def _kind(dataset: Any) -> str:
    """Return the standard's name for what a dataset is."""
    name = getattr(dataset.get("SOPClassUID") or dataset.file_meta.get("MediaStorageSOPClassUID"), "name", "")
    return name.removesuffix(" Storage") if name[:1].isalpha() else "another kind"


def _frame_count(dataset: Any) -> int:
    return int(dataset.get("NumberOfFrames") or 1)


def _decode(dataset: Any) -> np.ndarray:
    """Return (frame, y, x[, channel]), with colour as RGB."""
    from pydicom.pixels import get_decoder

    syntax = dataset.file_meta.TransferSyntaxUID
    try:
        decoder: Any = None
        if syntax.is_compressed:
            from . import dicom_codecs

            decoder = dicom_codecs.decoder(syntax) if syntax in dicom_codecs.SYNTAXES else None
        decoder = decoder or get_decoder(syntax)
    except (NotImplementedError, ValueError):
        raise Unreadable(
            f"is encoded as {syntax.name}, which is not supported: decompress it first."
        ) from None
    values, _ = decoder.as_array(dataset, as_rgb=True, allow_excess_frames=False)
    return values if _frame_count(dataset) > 1 else values[None]


def _decode_all(datasets: Sequence[Any], order: list[int]) -> np.ndarray:
    """Return the frames of several files in the given order, and let go of each file's bytes in turn."""
    values, places = None, iter(np.argsort(order).tolist())
    for dataset in datasets:
        with named(Path(dataset.filename), "DICOM"):
            planes = _decode(dataset)
        dataset.pop("PixelData", None)
        if values is None:
            values = np.empty((len(order), *planes.shape[1:]), planes.dtype)
        values = values.astype(np.result_type(values, planes), copy=False)
        values[[next(places) for _ in planes]] = planes
    assert values is not None
    return values


def _palette(dataset: Any, values: np.ndarray) -> list[Step]:
    from pydicom.pixels import apply_color_lut

    return steps.palette(apply_color_lut(np.arange(int(values.max()) + 1).astype(values.dtype), dataset))


def _padding(frames: list[Frame], values: np.ndarray) -> np.ndarray | None:
    padded = None
    for index, (dataset, _) in enumerate(frames):
        if isinstance(padding := dataset.get("PixelPaddingValue"), int):
            limits = np.array([padding, dataset.get("PixelPaddingRangeLimit", padding)]).astype(values.dtype)
            padded = np.zeros(values.shape, bool) if padded is None else padded
            padded[index] = (values[index] >= limits.min()) & (values[index] <= limits.max())
    return padded


def _modality(frames: list[Frame], kind: np.dtype) -> list[Step]:
    """Return the steps that make brighter higher, and rescale each frame (to Hounsfield units, say)."""
    first, found = frames[0].dataset, []
    parts = [frame.part("PixelValueTransformationSequence") for frame in frames]
    ends = np.zeros(2, kind)
    if kind.kind != "f":
        low = -(2 ** (first.BitsStored - 1)) if kind.kind == "i" else 0
        ends[:] = low, low + 2**first.BitsStored - 1
    lines = np.array([_line(part) for part in parts])
    if any(part.get("ModalityLUTSequence") for part in parts):
        from pydicom.pixels import apply_modality_lut

        def look_up(values: np.ndarray) -> np.ndarray:
            planes = values.reshape(len(parts), *values.shape[-2:])
            return np.reshape(list(map(apply_modality_lut, planes, parts)), values.shape)

        found.append(steps.recolouring("modality table applied", look_up))
        mirror = np.array([apply_modality_lut(ends, part).sum(dtype=float) for part in parts])
    else:
        if (lines != (1, 0)).any():
            text = "rescaled frame by frame"
            if (lines == lines[0]).all():
                text = "rescaled (slope {:g}, intercept {:g})".format(*lines[0])
            found.append(steps.recolouring(text, lambda values: _rescaled(values, lines)))
        mirror = lines[:, 0] * ends.sum(dtype=float) + 2 * lines[:, 1]
    if first.PhotometricInterpretation == "MONOCHROME1":
        flips = np.column_stack([np.full(len(frames), -1.0), mirror])
        found.append(steps.recolouring("inverted, as 0 is white", lambda values: _rescaled(values, flips)))
    return found


def _line(part: Any) -> tuple[float, float]:
    slope = part.get("RescaleSlope") or 1
    return float(slope), float(part.get("RescaleIntercept") or 0)


def _rescaled(values: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """Apply each frame's slope and intercept. Whole numbers stay whole, in 16 bits where they fit."""
    kind: Any = np.float64
    if values.dtype.kind != "f" and not (lines % 1).any():
        reached = lines[:, :1] * [float(values.min()), float(values.max())] + lines[:, 1:]
        fits = [k for k in (np.int16, np.int32) if np.abs(reached).max() <= np.iinfo(k).max]
        kind = fits[0] if fits else kind
    # Whole numbers may wrap around on the way, and still end right.
    slopes, intercepts = (lines if kind is np.float64 else lines.astype(np.int64)).astype(kind).T[..., None]
    result = values.reshape(len(lines), -1).astype(kind)
    if (slopes != 1).any():
        result *= slopes
    result += intercepts
    return result.reshape(values.shape)
