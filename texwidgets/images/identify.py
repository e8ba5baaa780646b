"""Tell a file's format from how it starts."""

import os
import re
from pathlib import Path
from typing import NamedTuple

HEADER = 512
"""Bytes that are enough to tell every format."""


class Format(NamedTuple):
    """A format's reader (as "module.function" in `formats`), how its files start, and their suffixes."""

    reader: str
    start: bytes
    suffixes: tuple[str, ...]


FORMATS = {
    "DICOM": Format("dicom.read_dicom", rb".{128}DICM", (".dcm", ".dicom", ".ima")),
    "PNG": Format("pictures.read_picture", rb"\x89PNG", (".png",)),
    "JPEG": Format("pictures.read_picture", rb"\xff\xd8\xff", (".jpg", ".jpeg", ".jpe", ".jfif")),
    "GIF": Format("pictures.read_picture", rb"GIF8[79]a", (".gif",)),
    "TIFF": Format(
        "tiff.read_tiff", rb"II[*+]\0|MM\0[*+]", (".tif", ".tiff", ".btf", ".lsm", ".svs", ".stk")
    ),
    "BMP": Format("pictures.read_picture", rb"BM.{4}\0{4}", (".bmp",)),
    "WebP": Format("pictures.read_picture", rb"RIFF.{4}WEBP", (".webp",)),
    "PNM": Format(
        "pictures.read_picture", rb"P[1-6]\s+(#[^\n]*\s+)*\d+\s+\d", (".pgm", ".ppm", ".pbm", ".pnm")
    ),
    "JPEG 2000": Format("gdal.read_jpeg_2000", rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51", (".jp2", ".j2k")),
    "NPY": Format("arrays.read_npy", rb"\x93NUMPY", (".npy",)),
    "NIfTI": Format("nifti.read_nifti", rb".{344}n\+1\0|.{4}n\+2\0", (".nii", ".nii.gz")),
    "Analyze": Format("nifti.read_analyze", rb"\x5c\x01\0\0|\0\0\x01\x5c|.{4}ni2\0", ()),
    "NRRD": Format("itk.read_nrrd", rb"NRRD000\d", (".nrrd", ".nhdr")),
    "MetaImage": Format(
        "itk.read_metaimage", rb"(.*\n)?\s*(ObjectType *= *Image|NDims *=)", (".mha", ".mhd")
    ),
}
SUFFIXES = tuple(suffix for kind in FORMATS.values() for suffix in kind.suffixes)
"""The usual suffixes of the files that `read_image` opens."""

_BIO_FORMATS = "export it as OME-TIFF, with Fiji or the microscope's software"
# Most of these are TIFF inside, and would open as their thumbnail.
_CAMERA_RAW = (".cr2", ".cr3", ".nef", ".arw", ".dng", ".orf", ".raf", ".rw2")
CONTAINERS = (".nc", ".h5", ".hdf", ".hdf5", ".npz", ".mat", ".raw")
"""Suffixes of files that may hold an image, or anything else."""
_OTHER_KINDS = {
    (".czi", ".nd2", ".lif", ".oib", ".oir", ".vsi", ".ims", ".dm3", ".dm4", ".mrc", ".zvi"): _BIO_FORMATS,
    (".heic", ".heif", ".avif", ".jxl", ".exr", ".psd", ".tga", ".ico", ".pcx"): "save it as TIFF or PNG",
    (".mnc", ".mgz", ".mgh", ".par", ".rec", ".brik", ".gipl", ".vtk"): "convert it to NIfTI",
    (".vrt",): "it refers to other files, which are not followed; make a GeoTIFF of it with gdal_translate",
    (".img", ".ecw", ".sid", ".bil", ".bsq"): "give an Analyze file's .hdr, or else convert it to GeoTIFF",
    _CAMERA_RAW: "develop it, and save it as TIFF",
    CONTAINERS: "load its array (with tw.load, xarray or numpy), and give that",
}
OTHER_IMAGES = {suffix: remedy for suffixes, remedy in _OTHER_KINDS.items() for suffix in suffixes}
"""Suffixes of images that are not read, and what to do with each."""


def find_format(path: Path) -> str | None:
    """Return the name of a file's format, if it is one that is read."""
    with path.open("rb", buffering=0) as file:
        start = file.read(HEADER)
    lowered = path.name.lower()
    for name, kind in FORMATS.items():
        if re.match(kind.start, start, re.DOTALL) and not lowered.endswith(_CAMERA_RAW):
            return name
    if start[:2] == b"\x1f\x8b" and _unzips_to_nifti(start, lowered):
        return "NIfTI"
    is_bare_dicom = re.match(rb"[\x02\x08]\0.\0|\0\x08\0.[A-Z]{2}", start, re.DOTALL)  # its first element
    could_be = lowered.endswith(FORMATS["DICOM"].suffixes) or not path.suffix[1:].isalpha()
    return "DICOM" if is_bare_dicom and could_be else None


def why_unknown(path: Path) -> str:
    """Say why a file is of none of the formats. The text continues a sentence begun by its name."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if path.stat().st_size == 0:
        return "is empty (0 bytes): copy or export it again."
    if suffix in OTHER_IMAGES:
        return f"is a {suffix} file, a kind that is not read: {OTHER_IMAGES[suffix]}."
    with path.open("rb") as file:
        start = file.read(HEADER)
    if b"<VRTDataset" in start:
        return f"is a VRT file, a kind that is not read: {OTHER_IMAGES['.vrt']}."
    if start[4:8] == b"ftyp":
        return f"is a HEIF picture or a film, a kind that is not read: {OTHER_IMAGES['.heic']}."
    if start[:2] == b"\x1f\x8b":
        return "is compressed with gzip: unpack it first."
    if path.name.lower().endswith(SUFFIXES):
        return f"is damaged, or is not the {suffix} image that its name says: copy or export it again."
    return f"is of no kind that is read ({', '.join(FORMATS)}): convert it to one, such as TIFF."


def has_sidecar(path: Path) -> bool:
    """Tell whether a file beside this one tells GDAL where it lies, or which of its pixels are valid."""
    name = os.fspath(path)
    stem, suffix = os.path.splitext(name)
    worlds = [f"{suffix[:2]}{suffix[-1:]}w", f"{suffix}w", ".wld"] if suffix else []
    names = [stem + case(world) for world in worlds for case in (str.lower, str.upper)]
    if any(os.access(each, os.F_OK) for each in (f"{name}.msk", *names)):
        return True
    # A GIS leaves this file beside any picture that it has shown, with only a histogram in it.
    notes = Path(f"{name}.aux.xml").read_bytes() if os.path.isfile(f"{name}.aux.xml") else b""
    return re.search(rb"<GeoTransform|<SRS|<NoDataValue|NODATA_VALUES", notes) is not None


def _unzips_to_nifti(start: bytes, name: str) -> bool:
    import zlib

    try:
        inside = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(start, HEADER)
    except zlib.error:
        inside = b""
    return name.endswith(".nii.gz") or re.match(FORMATS["NIfTI"].start, inside, re.DOTALL) is not None
