"""Divide an image among several named textures."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from scipy import ndimage

from ..checks import check_fraction, refuse
from ..compute.threads import contiguous, run_parallel, single_blas
from ..compute.tiling import Window, map_tiles
from ..images.intake import Image, as_pixel_list, as_pixels, require_contrast
from ..images.pixels import Pixels
from ..images.regions import cut_region, is_slices
from ..images.value_scale import ValueScale
from . import scores
from .metric import Metric
from .null import tail
from .reference import Reference, fit_reference
from .samples import Pieces, Spread, check_window, small_window
from .signature import CELL, Cells, Signature, grid_shift
from .signature.sites import box_sums

NONE, INVALID = -1, -2
MAX_SAMPLES = 127

OWN_SHARE = 0.6
"""The weight of a texture's own covariance in its metric; the rest is the mean of all of theirs."""

VOLUME = 0.65
"""The weight of the metric's volume. At 1, the likelihood's, broad textures take what has drifted."""

VOTE = 0.1
"""The most that one small window can count against a texture, in log squared distance."""


def segment(
    image: Image,
    samples: Mapping[Any, Any],
    *,
    window: int = 25,
    alpha: float = 0.01,
    order: int = 2,
    bandwidth: float | None = None,
    mask: Any = None,
) -> xr.Dataset:
    """Label each pixel with the sample whose texture it shows.

    Small windows vote for the nearest signature, and a pixel takes the vote of those around it.

    Parameters
    ----------
    image
        A volume goes slice by slice, and a Dask-backed image gives a lazy result.
    samples
        For each name, an image, a list of images, or slices into `image`.
    window
        The side, in pixels, over which votes are pooled and "none of these" is judged; odd.
    alpha
        A patch that every sample rejects at this level is none of them. That needs samples of twice the
        window on each side. With 0, one is always picked.
    order, bandwidth, mask
        As in `probability_map`.

    Returns
    -------
    xarray.Dataset
        `label` indexes the coordinate `sample`, with -1 for none of these, and -2 where a pixel is invalid or
        has too few valid ones near. `share` is each sample's part of the rest. Unless `alpha` is 0,
        `probability` is the p-value of "this is one of the samples".

    Examples
    --------
    >>> from texwidgets import datasets
    >>> grass, brick = datasets.texture("grass").values, datasets.texture("brick").values
    >>> scene = np.hstack([grass[:128, :128], brick[:128, :128]])
    >>> result = segment(scene, {"grass": grass[200:328, :128], "brick": brick[200:328, :128]})
    >>> result["label"].values[64, [64, 192]].tolist(), result["share"].values.round(1).tolist()
    ([0, 1], [0.5, 0.5])
    """
    window, alpha = check_window(window), check_fraction("alpha", alpha, zero=True)
    pixels, groups = _read_samples(as_pixels(image, mask, lazy=True), samples)
    everything = [part for group in groups for part in group]
    signature = Signature.fit(everything, order=order, bandwidth=bandwidth, colour=pixels.colour)
    spreads = run_parallel(
        lambda group: Spread(Pieces(signature, group, window, calibrate=alpha > 0)), groups
    )
    pooled = (1 - OWN_SHARE) * np.mean([spread.covariance() for spread in spreads], axis=0)
    with single_blas:
        metrics = [s.metric(s.centre, OWN_SHARE * s.covariance() + pooled) for s in spreads]
    references = [fit_reference(spread) for spread in spreads] if alpha else []

    def label_tile(tile: Pixels, origin: tuple[int, int], core: Window) -> list[np.ndarray]:
        cells, shift = signature.cells(signature.planes(tile), origin), grid_shift(origin)
        label = _winners(
            _votes(signature, metrics, cells.copy() if references else cells, window), shift, core
        )
        if tile.valid is not None:
            label[~tile.valid[core]] = INVALID
        if not references:
            return [label]
        probability = tail(scores.at_pixels(_unlikeness(signature, references, cells, window), shift, core))
        label[probability < alpha] = NONE
        invalid = np.isnan(probability) if tile.valid is None else np.isnan(probability) | ~tile.valid[core]
        label[invalid], probability[invalid] = INVALID, np.nan
        return [label, probability]

    votes_halo = math.ceil(small_window(window) / 2) + window + 3 * CELL
    halo = signature.halo + (
        window // 2 + scores.halo(window) + 2 * CELL * _ridge(window) if alpha else votes_halo
    )
    dtypes = [np.int8, np.float32][: 1 + bool(alpha)]
    label, *probability = map_tiles(label_tile, pixels, dtypes, halo=halo, label="Segmenting")
    judged = (label != INVALID).sum()
    if not pixels.lazy and not judged:
        raise ValueError(
            f"image of shape {pixels.shape} is too small, or too few of its pixels are valid: give a "
            f"valid area of at least {window} x {window}."
        )
    share = np.stack([(label == i).sum() for i in range(len(groups))]) / np.maximum(judged, 1)
    variables = {"label": pixels.label(label, attrs={"comment": "-1: none of these; -2: invalid"})}
    if probability:
        variables["probability"] = pixels.label(probability[0])
    settings = {"window": window, "alpha": alpha, "order": signature.order, "bandwidth": signature.bandwidth}
    result = xr.Dataset(variables, attrs=settings)
    return result.assign(share=("sample", share)).assign_coords(sample=[str(name) for name in samples])


def _read_samples(pixels: Pixels, samples: Mapping[Any, Any]) -> tuple[Pixels, list[list[Pixels]]]:
    if not isinstance(samples, Mapping) or not 0 < len(samples) <= MAX_SAMPLES:
        remedy = f"give a dict of 1 to {MAX_SAMPLES} samples, such as {{'grass': grass, 'sand': sand}}"
        raise refuse("samples", samples, remedy)
    groups, from_image = [], False
    for key, sample in samples.items():
        name = f"samples[{key!r}]"
        cut = is_slices(sample)
        groups.append([cut_region(pixels, sample, name=name)[0]] if cut else as_pixel_list(sample, name=name))
        from_image |= cut
    everything = [part for group in groups for part in group]
    require_contrast(everything)
    scale = ValueScale.of(everything)
    return pixels if from_image else scale.check(pixels, against="the samples"), groups


def _votes(signature: Signature, metrics: list[Metric], cells: Cells, window: int) -> np.ndarray:
    """Return (texture, y, x) on the grid: the small windows' smoothed cost, NaN where there are none."""
    features, coverage = signature.windows(cells, small_window(window))
    volumes = [-2 * np.log(metric.whitener.diagonal()).mean() for metric in metrics]
    costs = np.array(
        [np.log(m.squared_distances(features)) + VOLUME * v for m, v in zip(metrics, volumes, strict=True)]
    )
    weighted = np.vstack([np.minimum(costs - costs.min(axis=0), VOTE) * coverage, coverage])
    places = np.arange(-(window // CELL), window // CELL + 1) * CELL
    taps = np.exp(-((places / (0.4 * window)) ** 2) / 2).astype(np.float32)
    smooth = box_sums(contiguous(weighted, np.float32), *cells.shape, taps)
    return (smooth[:-1] / np.where(smooth[-1] > 0, smooth[-1], np.nan)).reshape(-1, *cells.shape)


def _winners(votes: np.ndarray, shift: tuple[int, int], core: Window) -> np.ndarray:
    best = scores.at_pixels(votes[0], shift, core)
    label = np.where(np.isnan(best), np.int8(INVALID), np.int8(0))
    for index, grid in enumerate(votes[1:], 1):
        cost = scores.at_pixels(grid, shift, core)
        label[cost < best] = index
        np.minimum(best, cost, out=best)
    return label


def _unlikeness(signature: Signature, references: list[Reference], cells: Cells, window: int) -> np.ndarray:
    """Return the t of the sample that fits best, without the thin ridges where two known textures meet."""
    features, coverage = signature.windows(cells, window)
    best = np.full(cells.shape, np.inf, np.float32)
    for reference in references:
        squared = reference.metric.squared_distances(features).reshape(cells.shape)
        score = reference.null.scores(squared, coverage.reshape(cells.shape), window)
        best = np.fmin(best, reference.null.cautious(score))
    opened = ndimage.grey_opening(best, size=2 * _ridge(window) + 1, mode="nearest")
    return np.where(np.isinf(best), np.nan, opened)


def _ridge(window: int) -> int:
    """Return the half-width, in cells, of the band in which every window holds two textures."""
    return max(round(window / 3 / CELL), 1)
