"""Fit a region that is too small or too thin for p-values, such as a lesion or a stroke.

Such a region picks the centres of windows, which are read from the image with whatever lies around them.
"""

import math
from contextlib import suppress

import numpy as np
from scipy import ndimage

from ...images.pixels import Pixels
from ...images.regions import Region
from ..metric import Metric
from ..signature import CELL, Signature
from .law import DRIFT, OFFSET, Law
from .pieces import region_mask, region_pieces
from .sample import SampleWindows, Scatter
from .sharpening import Sharpening
from .texture import SmallSampleError, Texture, fit_texture, kept_windows
from .windows import Reader

WINDOW_SHARE, LEAST_WINDOW = 0.7, 9
"""The window is the square that fits in a disc of the region's size, but at least two cells wide."""


def fit_regions(
    signature: Signature, pixels: Pixels, regions: list[Region], cut: list[Pixels], window: int
) -> Texture:
    """Fit regions of an image: as the images `cut` from it, if those can be calibrated."""
    if _hold_windows(regions, window):
        with suppress(SmallSampleError):
            return fit_texture(signature, cut, window)
    return _fit_in_place(signature, pixels, regions, window)


def _hold_windows(regions: list[Region], window: int) -> bool:
    """Tell whether a tenth of the regions' pixels have their whole window inside.

    If not, windows that are cut to the regions are unlike those that the image has there.
    """
    size, inner, total = max(window // CELL, 1), 0, 0
    for region in regions:
        cells = region_mask(region)[..., ::CELL, ::CELL]
        inner += int(ndimage.minimum_filter(cells, size, mode="constant", axes=(-2, -1)).sum())
        total += int(cells.sum())
    return inner > total / 10


def _fit_in_place(signature: Signature, pixels: Pixels, regions: list[Region], window: int) -> Texture:
    """Fit the windows that are centred in regions which are too small or too thin to cut out."""
    largest_section = max(int(region_mask(region).sum(axis=(-2, -1)).max()) for region in regions)
    side = int(WINDOW_SHARE * math.sqrt(largest_section)) | 1
    reader = Reader(signature, min(window, max(side, LEAST_WINDOW)))
    sample = SampleWindows.read(reader, region_pieces(reader, pixels, regions))
    if not (sample.small_weights.any() and sample.large_weights.any()):
        across = 2 * signature.reach + 1
        raise ValueError(
            f"{regions[0].name} has no pixel with a valid neighbourhood of {across} x {across} around it: "
            "choose one further from the border and from invalid pixels."
        )
    metric = Scatter(sample, noise_share=1).metric()  # so few windows say little about their own scatter
    noise = _noise_nearby(sample, metric)
    # The regions' mean is noisy too. Neighbouring slices are taken to be worth half a window each.
    area = sum(int(region_mask(region).sum()) for region in regions)
    error = noise / max(area / reader.window**2 / 2, 1)
    law = Law(math.log(noise + error + OFFSET), DRIFT)
    sharpening, nothing = Sharpening(exponent=1, ceiling=2 * noise), np.empty(0, np.float32)
    examples = kept_windows(sample, metric)
    return Texture(reader, metric, sharpening, law, examples, nothing, None, own_limit=error + OFFSET / 2)


def _noise_nearby(sample: SampleWindows, metric: Metric) -> float:
    """Return half the median squared distance between windows side by side, in and around the regions."""
    step, halves = math.ceil(sample.reader.window / CELL), []
    white = metric.whiten(sample.large)
    for cells in sample.grids(np.arange(len(white))):
        for grid in (cells, cells.T):
            here, there = grid[:-step].ravel(), grid[step:].ravel()
            coverage = np.minimum(sample.coverage[here], sample.coverage[there])
            squared = ((white[here] - white[there]) ** 2).sum(axis=1)
            halves.append((squared * coverage / 2)[coverage > 0.5])
    found = np.concatenate(halves)
    return float(np.median(found)) if found.size else OFFSET
