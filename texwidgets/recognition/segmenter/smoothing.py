"""From the scores on each grid to each pixel's probabilities."""

import numpy as np

from ...compute.threads import fast_kernel
from ..signature import CELL
from ..signature.sites import box_sums
from .head import softmax
from .pyramid import blur, double, enlarge, halve, means

FLAT = np.float32(0.05)
"""A variance of grey, as a part of the image's, below which a window holds no edge. Tuned on the alloy."""

EDGE_HALO = 20
"""How far `along_edges` looks: 6 pixels to halve twice, 8 to blur twice, and 6 to double twice."""

VOTE_WIDTH = 0.36
"""The standard deviation of the weights of pooled votes, in windows. Tuned on Brodatz mosaics."""

LEAST = np.float32(1e-6)


def along_edges(
    scores: dict[int, np.ndarray], grey: np.ndarray, valid: np.ndarray, part: float
) -> np.ndarray:
    """Return (class, y, x): probabilities of which a `part` is smoothed, except where `grey` has an edge.

    This is the guided filter of He, Sun and Tang (2013): in each window, a probability is fitted by a line in
    grey. The windows are on the grid of cells.
    """
    raw = softmax(_total(scores))
    count = len(raw)
    moments = means(blur(halve(halve(_products(raw, grey, valid)))))
    mean, with_grey, (grey_mean, grey_square) = moments[:count], moments[count:-2], moments[-2:]
    slope = (with_grey - mean * grey_mean) / (np.maximum(grey_square - grey_mean**2, 0) + FLAT)
    weight = halve(halve(valid[None]))
    lines = means(blur(np.concatenate([slope * weight, (mean - slope * grey_mean) * weight, weight])))
    _blend_lines(raw, enlarge(lines, CELL), grey, np.float32(part))
    return raw


def pooled_halo(window: int) -> int:
    """Return how far `pooled` looks."""
    return window + 2 * CELL


def pooled(scores: dict[int, np.ndarray], weight: np.ndarray, window: int) -> np.ndarray:
    """Return (class, y, x): the mean vote of the cells within a window; all 0 where none has a `weight`."""
    votes = np.concatenate([softmax(_total(scores)) * weight, weight[None]])
    places = np.arange(-(window // CELL), window // CELL + 1) * CELL
    taps = np.exp(-((places / (VOTE_WIDTH * window)) ** 2) / 2).astype(np.float32)
    box_sums(votes.reshape(len(votes), -1), *weight.shape, taps)
    return means(enlarge(votes, CELL))


@fast_kernel
def winners(probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the index of each pixel's likeliest class, and its probability."""
    count, height, width = probabilities.shape
    index, best = np.zeros((height, width), np.int8), probabilities[0].copy()
    for y in range(height):
        leader, highest = index[y], best[y]
        for k in range(1, count):
            row = probabilities[k, y]
            for x in range(width):
                leader[x] = np.int8(k) if row[x] > highest[x] else leader[x]
            for x in range(width):
                highest[x] = max(highest[x], row[x])
    return index, best


def _total(scores: dict[int, np.ndarray]) -> np.ndarray:
    """Add up the scores of every grid, on the finest."""
    coarsest, *finer = sorted(scores, reverse=True)
    total = scores[coarsest]
    for step in finer:
        total = double(total)
        total += scores[step]
    return total


def _products(raw: np.ndarray, grey: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """Return the probabilities, those times grey, grey, its square, and 1; all 0 at invalid pixels."""
    count = len(raw)
    out = np.empty((2 * count + 3, *grey.shape), np.float32)
    np.multiply(raw, valid, out=out[:count])
    np.multiply(out[:count], grey, out=out[count:-3])
    np.multiply(grey, valid, out=out[-3])
    np.multiply(grey, out[-3], out=out[-2])
    out[-1] = valid
    return out


@fast_kernel
def _blend_lines(raw: np.ndarray, lines: np.ndarray, grey: np.ndarray, part: float) -> None:
    """Move `raw` a `part` of the way to the probabilities that slopes and then intercepts give for `grey`."""
    count, height, width = raw.shape
    fitted, total = np.empty((count, width), np.float32), np.empty(width, np.float32)
    for y in range(height):
        total[:] = 0
        for k in range(count):
            for x in range(width):
                fitted[k, x] = max(lines[k, y, x] * grey[y, x] + lines[count + k, y, x], LEAST)
                total[x] += fitted[k, x]
        for k in range(count):
            for x in range(width):
                raw[k, y, x] += part * (fitted[k, x] / total[x] - raw[k, y, x])
