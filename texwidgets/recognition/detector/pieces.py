"""Choose the pieces of a sample that a detector is fitted to."""

import math

import numpy as np

from ...compute.tiling import tiles
from ...images.pixels import Pixels
from ...images.regions import Region
from .. import views
from ..repeats import originals
from .sample import Piece
from .windows import Reader

AREA_AN_IMAGE, MOST_AREA = 2**19, 2**21
"""How many pixels of a large sample are used, evenly spread. More would cost time and change no p-value."""

PIECE_SIDE = 192
"""Many pieces of this side show more of a large image than a few larger ones."""

MOST_EXAMPLES = 64
"""Of more images or slices, this many are used. Comparing all pairs for repeats then takes about a second."""


def sample_pieces(reader: Reader, images: list[Pixels]) -> tuple[list[Piece], np.ndarray]:
    """Cut a sample into pieces, and return them with the numbers of the examples that repeat no other.

    An example is an image or a slice. Those that repeat each other share the weight of one.
    """
    examples = [plane for image in images for plane in views.slices(image)]
    budget = min(AREA_AN_IMAGE * len(images), MOST_AREA)
    if sum(math.prod(plane.shape) for plane in examples) > budget or len(examples) > 4 * MOST_EXAMPLES:
        examples = [examples[i] for i in views.spread_out(len(examples), MOST_EXAMPLES)]
    examples.sort(key=lambda plane: -int(plane.validity().sum()))  # the fullest is the original
    sources = originals(examples)
    weights = 1 / np.bincount(sources)[sources]
    side = max(min(math.isqrt(budget // len(examples)), PIECE_SIDE), 4 * reader.window)
    cut = [(i, part) for i, plane in enumerate(examples) for part in views.pieces(plane, side)]
    area = sum(math.prod(part.shape) for _, part in cut)
    chosen = [cut[i] for i in views.spread_out(len(cut), max(len(cut) * budget // area, 4))]
    pieces = [Piece(reader.planes(part), example, weights[example]) for example, part in chosen]
    present = np.unique([piece.example for piece in pieces])
    return pieces, present[np.unique(sources[present], return_index=True)[1]]


def region_pieces(reader: Reader, pixels: Pixels, regions: list[Region]) -> list[Piece]:
    """Return pieces of the image around regions that are too small or too thin to be cut out."""
    found = []
    for region in regions:
        inside = region_mask(region)
        for z in np.ndindex(inside.shape[:-2]):
            parts = tiles([slice(0, size) for size in inside.shape[-2:]], side=PIECE_SIDE)
            for part in parts:
                corner = [span.start + at for span, at in zip(region.box, (*z, *_starts(part)), strict=True)]
                if inside[z][part].any():
                    found.append((corner, inside[z][part]))
    chosen = views.spread_out(len(found), MOST_EXAMPLES)
    return [_surrounded(reader, pixels, *found[i]) for i in chosen]


def region_mask(region: Region) -> np.ndarray:
    """Return booleans of the shape of a region's box."""
    shape = [span.stop - span.start for span in region.box]
    return np.broadcast_to(True if region.inside is None else region.inside, shape)


def _surrounded(reader: Reader, pixels: Pixels, corner: list[int], focus: np.ndarray) -> Piece:
    *z, top, left = corner
    margin = reader.halo + reader.window  # the windows beside the focus show how noisy a window is
    above, before = min(top, margin), min(left, margin)
    rows = slice(top - above, top + focus.shape[0] + margin)
    columns = slice(left - before, left + focus.shape[1] + margin)
    crop = pixels[*z, rows, columns].compute()
    placed = np.zeros(crop.shape, bool)
    placed[above : above + focus.shape[0], before : before + focus.shape[1]] = focus
    return Piece(reader.planes(crop), 0, focus=placed & crop.validity())


def _starts(box: tuple[slice, ...]) -> list[int]:
    return [span.start for span in box]
