"""From the scores on each grid to each pixel's probabilities."""

import numpy as np

from ...compute.threads import fast_kernel
from ..signature import CELL
from .head import softmax
from .pyramid import blur, double, enlarge, halve, means

K = dict(eps=0.05, mix=1.0, guide="grey", n=1, vote=1.0, sig=0.36)

EDGE_HALO = 24
"""How far `along_edges` looks: 6 pixels to halve twice, 8 to blur twice, and 6 to double twice."""


def total_scores(scores: dict[int, np.ndarray]) -> np.ndarray:
    """Add up the scores of every grid, on the finest."""
    coarsest, *finer = sorted(scores, reverse=True)
    total = scores[coarsest]
    for step in finer:
        total = double(total)
        total += scores[step]
    return total


def along_edges(scores: dict[int, np.ndarray], grey: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """Return (class, y, x): probabilities that are smooth except where `grey` has an edge.

    This is the guided filter of He, Sun and Tang (2013), with its sums taken on the grid of cells.
    """
    raw = softmax(total_scores(scores))
    count = len(raw)
    if K["guide"] == "fine":
        grey = scores[1] + double(scores[2])
        grey = grey - grey.mean(axis=0)
    else:
        grey = grey[None]
    weighted = raw * valid

    def pool(a: np.ndarray) -> np.ndarray:
        a = halve(halve(a))
        for _ in range(K["n"]):
            a = blur(a)
        return a

    w = pool(valid[None])
    inv = 1 / np.maximum(w, 1e-12)
    p, pg, g, gg = (pool(a) * inv for a in (weighted, weighted * grey, grey * valid, grey * grey * valid))
    slope = (pg - p * g) / (np.maximum(gg - g * g, 0) + np.float32(K["eps"]))
    line = enlarge(means(blur(np.concatenate([slope * w, (p - slope * g) * w, w]))), CELL)
    out = np.maximum(line[:count] * grey + line[count:], 1e-6)
    out = K["mix"] * out / out.sum(axis=0) + (1 - K["mix"]) * raw
    return out


def pooled_halo(window: int) -> int:
    """Return how far `pooled` looks."""
    return window + 2 * CELL


def pooled(scores: dict[int, np.ndarray], weight: np.ndarray, window: int) -> np.ndarray:
    """Return (class, y, x): the mean vote of the cells within a window; all 0 where none has a `weight`."""
    from ..signature.sites import box_sums

    votes = np.concatenate([softmax(total_scores(scores) * np.float32(K["vote"])) * weight, weight[None]])
    places = np.arange(-(window // CELL), window // CELL + 1) * CELL
    taps = np.exp(-((places / (K["sig"] * window)) ** 2) / 2).astype(np.float32)
    box_sums(votes.reshape(len(votes), -1), *weight.shape, taps)
    return means(enlarge(votes, CELL))


@fast_kernel
def winners(probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the index of each pixel's likeliest class, and its probability."""
    count, height, width = probabilities.shape
    index, best = np.zeros((height, width), np.int8), probabilities[0].copy()
    for y in range(height):
        for k in range(1, count):
            for x in range(width):
                index[y, x] = k if probabilities[k, y, x] > best[y, x] else index[y, x]
                best[y, x] = max(best[y, x], probabilities[k, y, x])
    return index, best
