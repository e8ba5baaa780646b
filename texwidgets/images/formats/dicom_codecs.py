"""A decoding plugin for pydicom: imagecodecs does the kinds of JPEG for which it needs further packages.

pydicom then sees to signs, planes and colour spaces. Its own decoders are left as they are.
"""

import functools
from typing import Any

import imagecodecs
from pydicom import uid
from pydicom.pixels.decoders.base import Decoder

_JPEG = (uid.JPEGExtended12Bit, uid.JPEGLossless, uid.JPEGLosslessSV1)
SYNTAXES = (*_JPEG, *uid.JPEGLSTransferSyntaxes, *uid.JPEG2000TransferSyntaxes)
DECODER_DEPENDENCIES = dict.fromkeys(SYNTAXES, ("imagecodecs",))


@functools.cache
def decoder(syntax: uid.UID) -> Decoder:
    found = Decoder(syntax)
    found.add_plugin("imagecodecs", (__name__, "decode_frame"))
    return found


def is_available(syntax: str) -> bool:
    return syntax in SYNTAXES


def decode_frame(stream: bytes, runner: Any) -> bytes:
    if runner.transfer_syntax in uid.JPEGLSTransferSyntaxes:
        values = imagecodecs.jpegls_decode(stream)
        if runner.pixel_representation:  # the sign is the last stored bit, whatever the stream's precision
            runner.set_option("jls_precision", runner.bits_stored)
    elif runner.transfer_syntax in _JPEG:
        space = "RGB" if runner.samples_per_pixel == 3 else None  # the same in and out: no conversion
        values = imagecodecs.jpeg8_decode(stream, colorspace=space, outcolorspace=space)
    else:
        values = imagecodecs.jpeg2k_decode(stream)
        if runner.photometric_interpretation in ("YBR_ICT", "YBR_RCT"):  # which the decoder has undone
            runner.set_option("photometric_interpretation", "RGB")
    if runner.samples_per_pixel > 1:
        runner.set_option("planar_configuration", int(values.shape[-1] != runner.samples_per_pixel))
    runner.set_option("bits_allocated", 8 * values.itemsize)
    return values.tobytes()
