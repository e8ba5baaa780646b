"""PNG, JPEG, GIF, BMP, WebP and PNM, through Pillow."""

import threading
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageSequence

from . import notes, steps
from .common import Layers, Step, Stored, check_room, check_size, labelled

_PIXELS_A_BYTE = {"JPEG": 1024, "GIF": 4096, "BMP": 4096, "PPM": 8}  # more than a blank picture reaches
_LIMIT_LOCK = threading.Lock()


def read_picture(path: Path) -> Stored:
    with _open(path) as picture:
        # A phone's JPEG may hold further pictures, such as a depth map, which are no animation.
        count = 1 if picture.format == "MPO" else getattr(picture, "n_frames", 1)
        shape = (picture.height, picture.width, len(picture.getbands()))
        check_size((count, *shape) if count > 1 else shape)
        check_room(path, picture.height * picture.width, _PIXELS_A_BYTE.get(picture.format or "", 2**24))
        shown: list[Step]
        if count > 1:
            values, shown = _animation(picture), []
        elif picture.format == "PNG" and picture.mode != "P":
            values, shown = _png(picture, path)
        elif picture.format == "PPM" and picture.mode not in ("1", "F"):
            values, shown = _pnm(picture, path), []
        else:
            values, shown = _still(picture)
        image = labelled(values, ["time"] * (count > 1))
        if picture.mode == "CMYK":
            image = image.assign_coords(channel=["cyan", "magenta", "yellow", "black"])
        # The method of Pillow's PNG class would decode the pixels again, to look for EXIF after them.
        orientation = Image.Image.getexif(picture).get(ExifTags.Base.Orientation)
        return notes.restore(Stored(image, shown + steps.turn(orientation)), picture.info.get(notes.KEY))


def write_png(layers: Layers, draft: Path) -> None:
    from PIL.PngImagePlugin import PngInfo

    count, depth = layers.values.shape[:2]
    if depth > 1 or not (count == 1 or layers.is_colour):
        raise ValueError(
            f"A PNG file holds one grey or colour picture, not {count} band(s) of {depth} slice(s): pick "
            "one, or write a .tif file."
        )
    values, nodata = np.moveaxis(np.asarray(layers.values)[:, 0], 0, -1), layers.notes.get("nodata")
    valid = (np.isfinite(values) if nodata is None else values != nodata).all(axis=-1)
    values = _png_numbers(values, valid)
    top, options = np.iinfo(values.dtype).max, {}
    if count == 1 and nodata is not None and 0 <= nodata <= top:
        values[~valid], options["transparency"] = nodata, int(nodata)
    elif not valid.all():
        values = np.dstack([values, (valid * top).astype(values.dtype)])
    text = PngInfo()
    kept = {key: value for key, value in layers.notes.items() if key != "nodata"}
    text.add_text(notes.KEY, notes.to_text(layers._replace(notes=kept), with_grid=True))
    if values.dtype == np.uint16 and values.shape[-1] > 1:  # which Pillow would cut to 8 bits
        import imagecodecs

        draft.write_bytes(imagecodecs.png_encode(np.ascontiguousarray(values)))
    else:
        picture = Image.fromarray(values[..., 0] if values.shape[-1] == 1 else values)
        picture.save(draft, "PNG", pnginfo=text, **options)


def _png_numbers(values: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """Return the values as 8 or 16 bits, with 0 where they are invalid; refuse to round or to rescale."""
    filled = np.where(valid[..., None], values, 0)
    low, high = filled.min(), filled.max()
    if low < 0 or high > 65535 or (values.dtype.kind == "f" and (filled % 1).any()):
        raise ValueError(
            f"A PNG file holds whole numbers from 0 to 65535, but the image has {values.dtype} values from "
            f"{low:g} to {high:g}: write a .tif file to keep them, or rescale and round them first."
        )
    return filled.astype(np.uint16 if high > 255 or values.dtype == np.uint16 else np.uint8)


def _open(path: Path) -> Image.Image:
    """Read the header without Pillow's process-wide limit on pixels, which is below ours."""
    with _LIMIT_LOCK:
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            return Image.open(path, formats=["PNG", "JPEG", "GIF", "BMP", "PPM", "WEBP"])
        finally:
            Image.MAX_IMAGE_PIXELS = limit


def _png(picture: Any, path: Path) -> tuple[np.ndarray, list[Step]]:
    import imagecodecs

    picture.verify()  # every chunk is there, and has its checksum
    content = path.read_bytes()
    values, bits = imagecodecs.png_decode(content), content[24]  # Pillow would cut 16-bit colour to 8 bits
    return values // (255 // (2**bits - 1)) if bits < 8 else values, steps.stretch(bits)


def _pnm(picture: Any, path: Path) -> np.ndarray:
    """Return the stored numbers, which Pillow would stretch over the whole range of their type."""
    codec, _, offset, arguments = picture.tile[0]
    top = arguments[-1] if codec != "raw" else 65535 if picture.mode == "I" else 255
    kind = np.dtype(">u2" if top > 255 else "u1")
    shape = (picture.height, picture.width, 3)[: 3 if picture.mode == "RGB" else 2]
    if codec == "ppm_plain":
        stretched = np.asarray(picture) / (65535 if picture.mode == "I" else 255)
        return np.rint(stretched * top).astype(kind)
    return np.fromfile(path, kind, int(np.prod(shape)), offset=offset).reshape(shape)


def _still(picture: Any) -> tuple[np.ndarray, list[Step]]:
    if picture.mode == "P":
        indices = np.array(picture)
        ramp = picture.resize((256, 1))  # which keeps the palette and its transparency
        ramp.frombytes(bytes(range(256)))
        table = np.asarray(ramp.convert("RGBA" if picture.has_transparency_data else "RGB"))[0]
        return indices, steps.palette(table)
    if picture.mode == "1":
        return np.array(picture).astype(np.uint8), steps.stretch(1)
    if picture.mode == "CMYK":
        return np.array(picture), [steps.recolouring("CMYK converted to RGB", _rgb_from_cmyk)]
    keyed = picture.mode == "L" and picture.has_transparency_data
    return np.array(picture.convert("LA") if keyed else picture), []


def _rgb_from_cmyk(inks: np.ndarray) -> np.ndarray:
    return np.array(Image.frombytes("CMYK", inks.shape[1::-1], inks.tobytes()).convert("RGB"))


def _animation(picture: Any) -> np.ndarray:
    """Return the frames as they are shown, since each is drawn over the last; grey if none has a hue."""
    mode = "RGBA" if picture.has_transparency_data else "RGB"
    frames = np.stack([np.asarray(frame.convert(mode)) for frame in ImageSequence.Iterator(picture)])
    if (frames[..., 1:3] != frames[..., :1]).any():
        return frames
    return np.ascontiguousarray(frames[..., 0] if mode == "RGB" else frames[..., 2:])
