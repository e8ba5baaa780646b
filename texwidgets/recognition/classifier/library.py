"""The training images, described in whatever views and units are asked for."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...compute.threads import run_parallel
from ...images.pixels import Pixels
from .. import views
from ..signature import CELL
from ..signature.scales import SCALES
from .describe import PIECE, Describer, Sums, Windows
from .variants import UPRIGHT, View

MOST_PIECES, MOST_PIXELS = 16, 4 * PIECE**2
"""A fit takes no more than this of a large image or a volume, spread evenly over it."""

CROPS = 3
"""The crops of each size that are taken from an image. More of one image say little more."""


class Recipe(NamedTuple):
    """What a fit makes of lighting, direction and size.

    Attributes
    ----------
    ignore_lighting
        Read each image in units of its own brightness and contrast.
    ignore_rotation
        Count copies at every angle among a class's own images.
    turn, zoom
        Widen a class towards its turned and mirrored variants, and towards its zoomed ones.
    """

    ignore_lighting: bool = False
    ignore_rotation: bool = False
    turn: bool = True
    zoom: bool = True


class Example(NamedTuple):
    """A training image.

    Attributes
    ----------
    source
        A number that it shares with the images of its class that show the same piece of texture. If it is
        negative, the image is never held out.
    variants, turns
        Its share of its class's extra views.
    """

    pixels: Pixels
    label: int
    source: int
    variants: tuple[View, ...]
    turns: tuple[View, ...]

    def own_views(self, recipe: Recipe) -> tuple[View, ...]:
        return (UPRIGHT, *self.turns) if recipe.ignore_rotation else (UPRIGHT,)

    def varied_views(self, recipe: Recipe) -> tuple[View, ...]:
        return tuple(view for view in self.variants if (recipe.turn if view.turns else recipe.zoom))


class Description(NamedTuple):
    """The windows of a training image in one view and, if they were asked for, its crops of each size."""

    windows: Windows
    crops: list[Windows]


class Library:
    """Descriptions of training images. Each is made once, however many folds and recipes use it."""

    def __init__(self, describer: Describer) -> None:
        self.describer = describer
        self._made: dict[tuple[Pixels, View, bool], Description] = {}

    def get(self, example: Example, chosen: Iterable[View], recipe: Recipe) -> list[Description]:
        """Return an image's descriptions, but for the views in which nothing is left of it."""
        found = (self._made[example.pixels, view, recipe.ignore_lighting] for view in chosen)
        return [description for description in found if len(description.windows.coverage)]

    def whole_images(self, examples: Sequence[Example], recipe: Recipe) -> list[Windows]:
        """Return the windows of images as they are."""
        self.fill(examples, Recipe(recipe.ignore_lighting, turn=False, zoom=False))
        return [self.get(example, [UPRIGHT], recipe)[0].windows for example in examples]

    def fill(self, examples: Sequence[Example], recipe: Recipe, *, crops: bool = False) -> None:
        """Make the descriptions that a recipe needs, and with `crops` those of the images' own views."""
        describer = replace(self.describer, ignore_lighting=recipe.ignore_lighting)

        def missing(example: Example) -> dict[View, bool]:
            """Return the views still to describe, and whether each needs crops."""
            needed = dict.fromkeys(example.own_views(recipe), crops)
            needed |= dict.fromkeys(example.varied_views(recipe), False)
            made = {view: self._made.get((example.pixels, view, recipe.ignore_lighting)) for view in needed}
            return {
                view: needed[view]
                for view, old in made.items()
                if not old or (needed[view] and not old.crops)
            }

        def describe(example: Example) -> None:
            for view, made in _describe(describer, example.pixels, missing(example)).items():
                if view == UPRIGHT:
                    describer.require_some(made.windows, example.pixels)
                self._made[example.pixels, view, recipe.ignore_lighting] = made

        run_parallel(describe, filter(missing, examples), label="Describing")


def crop_sides(side: int) -> list[int]:
    """Return the sides of the crops, in cells: from a whole window down to one cell, by halves."""
    cells = side // CELL
    return [cells >> halvings for halvings in range(cells.bit_length())]


def _describe(describer: Describer, pixels: Pixels, wanted: dict[View, bool]) -> dict[View, Description]:
    """Describe an image in each view, with crops where `wanted` is true."""
    units = describer.units_for(pixels)
    sums: dict[
        tuple[View, int, int], Sums
    ] = {}  # by view, piece and size; size 0 is the whole piece's windows
    for number, piece in enumerate(_training_pieces(pixels)):
        planes = units.planes(piece)
        for view, with_crops in wanted.items():
            seen = view(planes)
            cells = describer.cells(seen)
            crops = _crops(cells, crop_sides(describer.side)) if with_crops else []
            for size, batch in enumerate([describer.cover(cells, seen.shape[1:]), *crops]):
                sums[view, number, size] = batch
    by_size: dict[View, dict[int, list[Windows]]] = {view: {} for view in wanted}
    for (view, _, size), windows in zip(sums, describer.finish(list(sums.values())), strict=True):
        by_size[view].setdefault(size, []).append(windows)
    joined = {view: [Windows.join(parts) for parts in sizes.values()] for view, sizes in by_size.items()}
    return {view: Description(whole, crops) for view, (whole, *crops) in joined.items()}


def _training_pieces(pixels: Pixels) -> list[Pixels]:
    pieces = views.pieces(pixels, PIECE)
    largest = max(piece.shape[0] * piece.shape[1] for piece in pieces)
    return [pieces[i] for i in views.spread_out(len(pieces), min(MOST_PIECES, MOST_PIXELS // largest))]


def _crops(cells: list[np.ndarray], sides: list[int]) -> list[Sums]:
    """Return squares of each side, around a few of the cells that have most sites at the coarsest scale."""
    sites = cells[len(SCALES) - 1][-1]
    fullest = np.argwhere(sites == sites.max())
    centres = fullest[views.spread_out(len(fullest), CROPS)]
    inside = np.zeros((len(sides), len(centres), *sites.shape), np.float32)
    for squares, side in zip(inside, sides, strict=True):
        corners = (centres - side // 2).clip(0, np.maximum(np.subtract(sites.shape, side), 0))
        for square, (top, left) in zip(squares, corners, strict=True):
            square[top : top + side, left : left + side] = 1
    every = [part.reshape(len(part), -1) @ inside.reshape(-1, sites.size).T for part in cells]
    return [list(parts) for parts in zip(*(np.hsplit(part, len(sides)) for part in every), strict=True)]
