"""PNG, JPEG, GIF, BMP and WebP.

Pillow's own classes are used in place of ``Image.open``, whose process-wide pixel limit is below ours.
"""

from typing import BinaryIO

import numpy as np
import xarray as xr
from PIL import ExifTags, Image, ImageFile, ImageSequence

from .common import check_room, check_size, labelled, upright, without_false_colour

_PIXELS_A_BYTE = {"JPEG": 1024, "GIF": 4096, "BMP": 4096}  # more than a blank picture reaches


def read_png(file: BinaryIO) -> xr.DataArray:
    import imagecodecs
    from PIL.PngImagePlugin import PngImageFile

    picture = PngImageFile(file)
    if picture.n_frames > 1:
        return _read_frames(picture, file)
    check_size((picture.height, picture.width, len(picture.getbands())))
    exif = Image.Exif()
    exif.load(picture.info.get("exif", b""))
    palette = picture.mode == "P"
    picture.verify()  # every chunk is there, and has its checksum
    file.seek(0)
    values = imagecodecs.png_decode(file.read())  # Pillow would cut 16-bit colour to 8 bits
    image = labelled(without_false_colour(values) if palette else values)
    return upright(image, exif.get(ExifTags.Base.Orientation))


def read_jpeg(file: BinaryIO) -> xr.DataArray:
    from PIL.JpegImagePlugin import JpegImageFile

    return _read_frames(JpegImageFile(file), file)


def read_gif(file: BinaryIO) -> xr.DataArray:
    from PIL.GifImagePlugin import GifImageFile

    return _read_frames(GifImageFile(file), file)


def read_bmp(file: BinaryIO) -> xr.DataArray:
    from PIL.BmpImagePlugin import BmpImageFile

    return _read_frames(BmpImageFile(file), file)


def read_webp(file: BinaryIO) -> xr.DataArray:
    from PIL.WebPImagePlugin import WebPImageFile

    return _read_frames(WebPImageFile(file), file)


def _read_frames(picture: ImageFile.ImageFile, file: BinaryIO) -> xr.DataArray:
    """Decode a picture; the frames of an animation become a volume."""
    shape = (picture.height, picture.width, len(picture.getbands()))
    check_size(shape)
    check_room(file, picture.height * picture.width, _PIXELS_A_BYTE.get(picture.format or "", 2**24))
    count = getattr(picture, "n_frames", 1)
    check_size((count, *shape))
    palette = picture.mode == "P"
    if picture.has_transparency_data:
        mode = "RGBA"
    else:
        mode = "L" if picture.mode in ("1", "L") and count == 1 else "RGB"
    frames = [np.array(frame.convert(mode)) for frame in ImageSequence.Iterator(picture)]
    values = np.stack(frames) if count > 1 else frames[0]
    if mode != "L" and (palette or count > 1):
        values = without_false_colour(values)
    return upright(labelled(values, volume=count > 1), picture.getexif().get(ExifTags.Base.Orientation))
