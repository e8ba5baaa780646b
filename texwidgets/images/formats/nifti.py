"""NIfTI and Analyze, through nibabel. Only pixels and geometry are taken: nothing about the patient.

ITK's reader is not used, since it turns NaN into 0, reads a cut file without a word, and knows no NIfTI-2.
Positions are given as ITK and DICOM give them: x to the patient's left, y to the back, z to the head.
"""

import gzip
import math
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from ..axes import SERIES_DIMS, named
from ..units import METRES, MICROMETRE
from ..world import world_affine, world_coords
from . import notes, steps
from .common import (
    DEFLATE_RATIO,
    Layers,
    Stored,
    Unreadable,
    check_room,
    check_size,
    even_coords,
    import_extra,
)

_RAS_TO_LPS = np.diag([-1.0, -1.0, 1.0, 1.0])
_UNITS = {"meter": "m", "mm": "mm", "micron": MICROMETRE}
_SCANNER = 1  # the code of a transform into the scanner's own space
_COMMENT = 6  # the code of an extension that holds text


def read_nifti(path: Path) -> Stored:
    nibabel = import_extra("nibabel", "NIfTI")
    with path.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
        file.seek(0)
        stream: Any = gzip.GzipFile(fileobj=file) if zipped else file
        start = stream.read(348)
        stream.seek(0)
        if start[344:347] != b"n+1" and start[4:7] != b"n+2":
            raise Unreadable("is compressed with gzip, and is not NIfTI inside: unpack it first.")
        kind = nibabel.Nifti2Image if start[4:7] == b"n+2" else nibabel.Nifti1Image
        volume = kind.from_file_map(kind.make_file_map({"image": stream}), mmap=False)
        _check(volume, path, DEFLATE_RATIO if zipped else 1)
        return _labelled(
            volume, _unzip(volume.dataobj, path, stream) if zipped else volume.dataobj.get_unscaled()
        )


def read_analyze(path: Path) -> Stored:
    """Read a header, and the ``.img`` file beside it."""
    volume = import_extra("nibabel", "Analyze").load(path, mmap=False)
    pixels = Path(volume.file_map["image"].filename)
    if not pixels.exists():
        raise Unreadable(f"is a header, whose pixels should be in '{pixels.name}' beside it.")
    _check(volume, pixels, 1)
    return _labelled(volume, volume.dataobj.get_unscaled())


def write_nifti(layers: Layers, draft: Path) -> None:
    nibabel = import_extra("nibabel", "NIfTI")
    values, source, dims = np.asarray(layers.values).T, layers.source, layers.dims  # (x, y, z, band)
    if named(dims[:-2], SERIES_DIMS):
        values, dims = values[:, :, None], dims[-2:]
    else:
        values = values[:, :, :, None]  # NIfTI's fourth axis is time, and its fifth a vector's components
    while values.ndim > 3 and values.shape[-1] == 1:
        values = values[..., 0]
    axis = layers.axes[-1]
    small = METRES.get(axis.unit, 1) <= METRES[MICROMETRE]
    unit = "micron" if small else "meter" if axis.unit in ("m", "km") else "mm"
    affine = _RAS_TO_LPS @ world_affine(source, dims, _UNITS[unit])
    kind = nibabel.Nifti2Image if max(values.shape) >= 2**15 else nibabel.Nifti1Image
    volume = kind(values, affine, dtype=values.dtype)
    volume.set_qform(affine, "scanner")
    volume.set_sform(affine, "scanner")
    volume.header.set_xyzt_units(unit)
    if values.ndim == 5:
        volume.header.set_intent("vector")
    text = notes.to_text(layers, with_grid=axis.step is None)  # an empty grid says that there is none
    volume.header.extensions.append(nibabel.nifti1.Nifti1Extension(_COMMENT, text.encode()))
    volume.to_filename(draft)


def _check(volume: Any, pixels: Path, ratio: int) -> None:
    shape, dtype = volume.shape, volume.get_data_dtype()
    check_size(shape)
    if not 2 <= len(shape) <= 5 or dtype.kind == "c":
        raise Unreadable(
            f"holds {dtype} values of shape {shape}, which are no real image or volume: load it with nibabel "
            "and pick one."
        )
    check_room(pixels, math.prod(map(int, shape)) * dtype.itemsize, ratio)


def _unzip(proxy: Any, path: Path, stream: gzip.GzipFile) -> np.ndarray:
    """Return the stored values. The usual file, of one gzip member, is unpacked at once: twice as fast."""
    import imagecodecs

    packed, size = path.read_bytes(), proxy.offset + math.prod(map(int, proxy.shape)) * proxy.dtype.itemsize
    if int.from_bytes(packed[-4:], "little") != size:  # a member ends with its length
        values = proxy.get_unscaled()
        stream.read()  # gzip checks its checksum at the end
        return values
    content = imagecodecs.gzip_decode(packed, out=bytearray(size))
    return np.ndarray(proxy.shape, proxy.dtype, content, proxy.offset, order="F")


def _labelled(volume: Any, stored: np.ndarray) -> Stored:
    header, dtype = volume.header, stored.dtype
    values = np.asarray(stored).reshape((*stored.shape, 1, 1, 1)[:5], order="F").T
    dims = ["band", "time", "z", "y", "x"]
    if dtype.names:
        values, dims = np.stack([values[name] for name in dtype.names], axis=-1), [*dims, "channel"]
    lone = tuple(i for i in range(3) if values.shape[i] == 1)
    values, dims = values.squeeze(lone), [dim for i, dim in enumerate(dims) if i not in lone]
    image = xr.DataArray(values, _coords(header, dict(zip(dims, values.shape, strict=True))), dims)

    slope, intercept, shown = float(volume.dataobj.slope), float(volume.dataobj.inter), []
    if (slope, intercept) != (1, 0):
        step = steps.recolouring(
            f"rescaled (slope {slope:g}, intercept {intercept:g})", lambda v: v * slope + intercept
        )
        shown.append(step._replace(recolours=False))  # writers rescale label images too, to fit a type
    comments = [e.content for e in getattr(header, "extensions", []) if e.get_code() == _COMMENT]
    return notes.restore(Stored(image, shown), comments[-1].decode(errors="replace") if comments else None)


def _coords(header: Any, sizes: dict[str, int]) -> dict[Any, Any]:
    is_nifti = hasattr(header, "get_xyzt_units")
    unit = _UNITS.get(header.get_xyzt_units()[0], "mm") if is_nifti else "mm"
    if not (is_nifti and (header["sform_code"] or header["qform_code"])):
        zooms = zip("xyz", header.get_zooms(), strict=False)
        return even_coords(sizes, {dim: (float(str(zoom)), unit) for dim, zoom in zooms})
    # The header has single precision: through text, its 0.7 is 0.7 again.
    stored = _affine(header).astype(header["srow_x"].dtype.type)
    affine = _RAS_TO_LPS @ stored.astype(str).astype(float)
    if not affine[:3, 2].any():  # a plane with no thickness
        affine[:3, 2] = np.cross(affine[:3, 0], affine[:3, 1])
    return world_coords(affine, [sizes[dim] for dim in "zyx" if dim in sizes], unit)


def _affine(header: Any) -> np.ndarray:
    """Choose between a header's two transforms as ITK does, so that masks from its viewers lie on the image.

    After a registration the sform leads to another image's space, and the qform still to the scanner's.
    """
    best = header.get_best_affine()
    if not header["qform_code"] or header["sform_code"] == _SCANNER:
        return best
    qform = header.get_qform()
    return best if np.allclose(best, qform, atol=1e-3) else qform  # a quaternion keeps fewer digits
