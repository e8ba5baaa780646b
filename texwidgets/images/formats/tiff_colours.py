"""TIFF's colour models, as steps from what is stored to grey or RGB."""

from typing import Any

import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from ..unpack import WITH_ALPHA
from . import steps
from .common import Step, Unreadable

_JPEG = (COMPRESSION.JPEG, COMPRESSION.OJPEG, COMPRESSION.JPEG_LOSSY, COMPRESSION.ALT_JPEG)
_RGB_FROM_YCBCR = np.array([[1, 1, 1], [0, -0.344136, 1.772], [1.402, -0.714136, 0]], np.float32)
_GREY = (PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.PALETTE)


def interpret(values: np.ndarray, page: Any, measured: bool) -> tuple[tuple[str, ...] | None, list[Step]]:
    """Return what the samples of (..., y, x, samples) are, and the steps that show them.

    The samples are None for bands, empty for plain RGB, and otherwise named. A microscope has `measured` its
    values, so a table that inverts or colours them is only for display.
    """
    model, count, extras = page.photometric, values.shape[-1], list(page.extrasamples)
    if model == PHOTOMETRIC.SEPARATED and count - len(extras) == 4 and values.dtype.kind == "u":
        names = ("cyan", "magenta", "yellow", "black", *map(str, range(5, count + 1)))
        return names, [steps.recolouring("CMYK converted to RGB", _rgb_from_cmyk)]
    if model == PHOTOMETRIC.YCBCR and values.dtype == np.uint8 and count == 3:
        decoded = page.compression in _JPEG
        return (), [] if decoded else [steps.recolouring("YCbCr converted to RGB", _rgb_from_ycbcr)]
    if model not in (*_GREY, PHOTOMETRIC.RGB):
        name = getattr(model, "name", model)
        raise Unreadable(f"uses the colour model {name}, which is not supported: save it as grey or RGB.")

    tagged = extras in ([EXTRASAMPLE.ASSOCALPHA], [EXTRASAMPLE.UNASSALPHA]) and count in WITH_ALPHA
    multiplied = tagged and extras[0] == EXTRASAMPLE.ASSOCALPHA
    has_alpha = multiplied or (tagged and steps.is_opacity(values[..., -1]))
    bits, shown = int(np.asarray(page.bitspersample).max()), []
    if multiplied:
        shown.append(steps.recolouring("divided by opacity", _straight))
    if model == PHOTOMETRIC.MINISWHITE and "PhotometricInterpretation" in page.tags and not measured:
        shown.append(_inversion({"f": 0, "i": -1}.get(values.dtype.kind, 2**bits - 1), has_alpha))
    if values.dtype.kind == "u":
        shown += steps.stretch(bits)
    if has_alpha:
        return WITH_ALPHA[count], shown
    return () if count == 3 and model == PHOTOMETRIC.RGB else None, shown


def palettes(pages: list[Any], planes: int) -> list[Step]:
    """Return the step that looks each plane up in its own page's palette."""
    first = pages[0].keyframe
    own = [page.aspage() for page in pages] if len(pages) == planes else [first]
    tables = np.array([(page if page.colormap is not None else first).colormap.T for page in own])
    if tables.max() < 256:
        tables = tables.astype(np.uint8)
    elif ((tables % 256 == 0) | (tables % 257 == 0)).all():  # 8-bit colours, stored in 16 bits
        tables = (tables >> 8).astype(np.uint8)
    if (tables == tables[0]).all():
        return steps.palette(tables[0])

    def renumber(indices: np.ndarray) -> np.ndarray:
        return indices + (np.arange(planes) * tables.shape[1]).reshape(*indices.shape[:-2], 1, 1)

    return [steps.recolouring("palettes joined", renumber), *steps.palette(np.concatenate(tables))]


def _inversion(top: int, has_alpha: bool) -> Step:
    def invert(values: np.ndarray) -> np.ndarray:
        inverted = top - values
        if has_alpha:
            inverted[..., -1] = values[..., -1]
        return inverted

    return steps.recolouring("inverted, as 0 is white", invert, zero=top or -1)


def _rgb_from_cmyk(inks: np.ndarray) -> np.ndarray:
    top = np.iinfo(inks.dtype).max
    light = (top - inks[..., :4]).astype(np.float32)
    colours = np.rint(light[..., :3] * light[..., 3:] / top).astype(inks.dtype)
    return np.concatenate([colours, inks[..., 4:5]], axis=-1)


def _rgb_from_ycbcr(values: np.ndarray) -> np.ndarray:
    centred = values - np.array([0, 128, 128], np.float32)
    return np.rint(centred @ _RGB_FROM_YCBCR).clip(0, 255).astype(np.uint8)


def _straight(values: np.ndarray) -> np.ndarray:
    """Undo the multiplication of colours by their opacity."""
    alpha, is_float = values[..., -1:], values.dtype.kind == "f"
    top = 1 if is_float else int(np.iinfo(values.dtype).max)
    colours = values[..., :-1] * (np.float32(top) / np.where(alpha == 0, top, alpha))
    colours = colours if is_float else np.rint(colours).clip(0, top)
    return np.concatenate([colours.astype(values.dtype), alpha], axis=-1)
