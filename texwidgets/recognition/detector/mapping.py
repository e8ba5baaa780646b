"""Apply a fitted texture to an image, tile by tile."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import ndimage

from ...compute.threads import contiguous, run_parallel, split
from ...compute.tiling import Halo, Window, map_tiles, sum_tiles
from ...images.pixels import Pixels
from ..signature import CELL, box_taps, grid_shift
from ..signature.sites import box_sums
from .interpolation import at_pixels
from .rivals import Textures
from .sharpening import mean_across_slices
from .survey import is_read_whole, survey, textures_among
from .texture import Texture
from .windows import Windows

UNCALIBRATED_ALPHA = 0.01
"""Where no p-value is known, `match` cuts at this level of the guessed law, whatever level was asked for."""

RIVAL_SMOOTHING = 0.8
"""The side, in windows, over which a pixel's texture is chosen. On mosaics, half of it does as well."""

CENTRE_NOISE = 0.3
"""About the squared distance between the centres of two areas of one stationary texture."""


def map_texture(texture: Texture, pixels: Pixels, alpha: float) -> list[Any]:
    """Return each pixel's probability, score and match."""
    reader = texture.reader
    if is_read_whole(reader, pixels.shape) and not pixels.lazy:  # then the survey's windows serve the map too
        return _map_whole(texture, alpha, pixels)
    taps = slice_taps(pixels, reader.window)
    halo: Halo = _halo(texture)
    if len(taps) == 1:
        function = functools.partial(_map_plane, texture, alpha)
    else:
        function = functools.partial(_map_block, texture, alpha, taps)
        halo = (len(taps) // 2 + texture.sharpening.slices_shifted(taps), *[_halo(texture)] * 2)
    textures = survey(texture, pixels)
    return map_tiles(function, pixels, [np.float32] * 3, halo=halo, label="Mapping", shared=textures)


def highest_levels(texture: Texture, pixels: Pixels) -> tuple[np.ndarray, float]:
    """Return an image's highest level before and after sharpening, and the area judged, in windows."""
    window, sharpening = texture.reader.window, texture.sharpening

    def measure_tile(tile: Pixels, origin: tuple[int, ...], core: Window) -> list[tuple[float, float, int]]:
        windows = texture.reader.read(tile, origin)
        squared = texture.metric.squared_distances(windows.features).reshape(windows.coverage.shape)
        raw = sharpening.cautious_log_distances(squared, windows.coverage)
        smooth = sharpening.sharpen(sharpening.log_distances(squared, windows.coverage), window)
        spans = zip(core, grid_shift(origin), strict=True)  # the cells that start in the core
        own = tuple(
            slice(math.ceil((s.start + at) / CELL), math.ceil((s.stop + at) / CELL)) for s, at in spans
        )
        judged = ~np.isnan(raw[own])
        return [(raw[own][judged].max(), smooth[own][judged].max(), judged.sum())] if judged.any() else []

    found = np.reshape(sum_tiles(measure_tile, pixels, halo=_halo(texture), label="Inspecting"), (-1, 3))
    peaks = texture.law.levels(found[:, :2].max(axis=0, initial=-np.inf))
    return peaks, float(found[:, 2].sum()) * (CELL / window) ** 2


def slice_taps(pixels: Pixels, window: int) -> np.ndarray:
    """Return how much of each slice a window covers: only its own, unless the spacing is known."""
    thickness = pixels.slice_thickness()
    whole_volume = 2 * thickness * pixels.shape[0]  # from any slice, this side covers all the others
    return box_taps(min(window, whole_volume), thickness)


def _halo(texture: Texture) -> int:
    least = 10 * CELL  # for a narrow window, the rivals' smoothing reaches further than the sharpening
    return texture.reader.halo + max(texture.sharpening.halo(texture.reader.window), least)


def _map_whole(texture: Texture, alpha: float, pixels: Pixels) -> list[np.ndarray]:
    windows = texture.reader.read(pixels)

    def compare() -> tuple[Textures, np.ndarray]:
        textures = textures_among(texture, [windows])
        return textures, _excess(texture, textures, windows)

    def measure(start: int, stop: int) -> np.ndarray:
        return texture.metric.squared_distances([block[:, start:stop] for block in windows.features])

    # The search for rivals is serial, so the other threads measure distances meanwhile.
    jobs: list[Callable[[], Any]] = [compare]
    jobs += [functools.partial(measure, *span) for span in split(windows.coverage.size, most=1024)]
    (textures, excess), *squared = run_parallel(operator.call, jobs)
    distances = _sharpened(texture, np.concatenate(squared), windows.coverage)
    grids = _judge(texture, textures, distances, excess, windows.coverage)
    return _at_pixels(texture, grids, alpha, pixels, (0, 0), tuple(slice(0, n) for n in pixels.shape))


def _map_plane(
    texture: Texture, alpha: float, tile: Pixels, origin: tuple[int, ...], core: Window, textures: Textures
) -> list[np.ndarray]:
    measured = _measure(texture, textures, texture.reader.read(tile, origin))
    return _at_pixels(texture, _judge(texture, textures, *measured), alpha, tile, origin, core)


def _map_block(
    texture: Texture,
    alpha: float,
    taps: np.ndarray,
    tile: Pixels,
    origin: tuple[int, ...],
    core: Window,
    textures: Textures,
) -> list[np.ndarray]:
    """Measure each slice, and pool the measures across slices.

    A mean of distances varies less than one of them, so the law of a single slice stays valid.
    """
    measured = run_parallel(
        lambda z: _measure(texture, textures, texture.reader.read(tile[z], origin)), range(tile.shape[0])
    )
    distances, excess, coverage = (np.stack(part) for part in zip(*measured, strict=True))
    distances, excess = texture.sharpening.across_slices(distances, taps), mean_across_slices(excess, taps)
    slices = []
    for z in range(core[0].start, core[0].stop):
        grids = _judge(texture, textures, distances[z], excess[z], coverage[z])
        slices.append(_at_pixels(texture, grids, alpha, tile[z], origin, core[1:]))
    return [np.stack(part) for part in zip(*slices, strict=True)]


def _measure(texture: Texture, textures: Textures, windows: Windows) -> tuple[np.ndarray, ...]:
    distances = _sharpened(texture, texture.metric.squared_distances(windows.features), windows.coverage)
    return distances, _excess(texture, textures, windows), windows.coverage


def _sharpened(texture: Texture, squared: np.ndarray, coverage: np.ndarray) -> np.ndarray:
    """Turn each cell's squared distance from the sample into the grid of sharpened log distances."""
    distances = texture.sharpening.log_distances(squared.reshape(coverage.shape), coverage)
    return texture.sharpening.sharpen(distances, texture.reader.window)


def _excess(texture: Texture, textures: Textures, windows: Windows) -> np.ndarray:
    """Return (texture, y, x): how much further than the sample each of the image's textures is, smoothed."""
    shape, coverage = windows.coverage.shape, windows.coverage.ravel()
    excess = texture.metric.excess(windows.features, textures.centres)
    weighted = contiguous(np.vstack([excess * coverage, coverage]), np.float32)
    sums = box_sums(weighted, *shape, box_taps(RIVAL_SMOOTHING * texture.reader.window))
    return (sums[:-1] / np.where(sums[-1] > 0, sums[-1], np.nan)).reshape(-1, *shape)


def _judge(
    texture: Texture, textures: Textures, distances: np.ndarray, excess: np.ndarray, coverage: np.ndarray
) -> list[np.ndarray]:
    """Return three grids: t, the score, and by how much the sample's texture is nearer than any rival."""
    law, own = texture.law, textures.own
    levels = law.levels(distances)
    lead = excess[own:].min(axis=0, initial=1e9) - excess[:own].min(axis=0)
    score = law.standardise(levels + np.float32(texture.rival_weight) * _unlikeness(textures, excess))
    return [law.standardise(levels, coverage), score, lead]


def _unlikeness(textures: Textures, excess: np.ndarray) -> np.ndarray:
    """Return the log distance from the sample of the texture that best explains each window; 0 for the least.

    A texture's centre has next to no noise, so this ranks a window better than its own distance alone.
    """
    apart = np.log((textures.centres**2).sum(axis=1) + CENTRE_NOISE)
    if textures.own > 1:
        apart[0] = apart[1:].min()  # the sample stands for the nearest of them
    weights = np.exp(excess.min(axis=0) - excess)
    grid = np.einsum("k,kyx->yx", apart - apart[0], weights) / weights.sum(axis=0)
    # A window on a border looks like some third texture, so it takes the best of its neighbours.
    best = ndimage.minimum_filter(np.nan_to_num(grid, nan=apart.max() - apart[0]), 3, mode="nearest")
    return ndimage.uniform_filter(best, 5, mode="nearest")


def _at_pixels(
    texture: Texture,
    grids: list[np.ndarray],
    alpha: float,
    tile: Pixels,
    origin: tuple[int, ...],
    core: Window,
) -> list[np.ndarray]:
    t, score, lead = run_parallel(lambda grid: at_pixels(grid, grid_shift(origin), core), grids)
    if tile.valid is not None:
        t[~tile.valid[core]] = np.nan
    probability, unknown = texture.law.tail(t), np.isnan(t)
    calibrated = texture.peaks is not None
    match = ((probability >= (alpha if calibrated else UNCALIBRATED_ALPHA)) & (lead > 0)).astype(np.float32)
    score[unknown] = match[unknown] = np.nan
    if not calibrated:
        probability[:] = np.nan
    return [probability, score, match]
