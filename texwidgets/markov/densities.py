"""Maps of the Parzen density (P 8) and of its product over a window (P 7), tile by tile."""

import math
from typing import Any

import numpy as np

from ..compute.tiling import Window, map_tiles
from ..images.pixels import Pixels
from .neighbourhoods import as_plane, reach, site_offsets, whole_sites
from .parzen import ParzenSum
from .windows import fewest_sites, integer_window_sums, window_radius

_PRODUCTS_A_TILE = 2**34  # some tenths of a second


def map_log_density(parzen: ParzenSum, order: int, pixels: Pixels, region: np.ndarray | None = None) -> Any:
    """Return the log density at each whole site. Those wholly in `region` are left out of their own sums."""
    _require_a_site(pixels, order)
    if region is not None and pixels.ndim == 3:
        return np.stack([_map_sites(parzen, order, pixels[z], part) for z, part in enumerate(region)])
    return _map_sites(parzen, order, pixels, region)


def map_window_product(parzen: ParzenSum, order: int, pixels: Pixels, window: int) -> Any:
    """Return the sum of the log densities in each window, scaled up where it is clipped."""
    from scipy.ndimage import correlate1d

    radius = window_radius(window, order)

    def map_tile(tile: Pixels, _origin: tuple[int, int], core: Window) -> list[np.ndarray]:
        known = ~np.isnan(tile.values)
        counts = integer_window_sums(known.astype(np.int64), radius)[core]
        sums = np.where(known, tile.values, 0)
        for axis in (0, 1):  # not by running sums, in which one far outlier would swamp all that follow
            sums = correlate1d(sums, np.ones(2 * radius + 1), axis, mode="constant")
        usable = tile.validity()[core] & (counts >= fewest_sites(radius, order))
        return [np.where(usable, sums[core] * (2 * radius + 1) ** 2 / np.maximum(counts, 1), np.nan)]

    densities = Pixels(map_log_density(parzen, order, pixels), pixels.valid)
    return map_tiles(map_tile, densities, [np.float64], halo=radius, label="Window products")[0]


def _map_sites(parzen: ParzenSum, order: int, pixels: Pixels, region: np.ndarray | None) -> Any:
    offsets = site_offsets(order)

    def map_tile(tile: Pixels, origin: tuple[int, int], core: Window) -> list[np.ndarray]:
        sites = np.flatnonzero(whole_sites(tile.validity(), order))  # the halo is too thin to hold any
        densities, own = np.full(tile.shape, np.nan), None
        if region is not None:
            inside = region[origin[0] : origin[0] + tile.shape[0], origin[1] : origin[1] + tile.shape[1]]
            own = whole_sites(inside, order).take(sites)
        densities.ravel()[sites] = parzen.at_sites(as_plane(tile), sites, offsets @ (tile.shape[1], 1), own)
        return [densities[core]]

    side = max(math.isqrt(_PRODUCTS_A_TILE // (parzen.n * parzen.d)), 32)
    return map_tiles(map_tile, pixels, [np.float64], halo=reach(order), label="Parzen sums", side=side)[0]


def _require_a_site(pixels: Pixels, order: int) -> None:
    side = 2 * reach(order) + 1
    found = min(pixels.shape[-2:]) >= side
    if found and pixels.valid is not None and not pixels.lazy:
        found = any(whole_sites(pixels.valid[z], order).any() for z in np.ndindex(pixels.shape[:-2]))
    if not found:
        raise ValueError(
            f"{pixels.name}, of shape {pixels.shape}, is too small: a neighbourhood of order {order} needs a "
            f"valid area of {side} x {side} pixels. Give a larger image, or lower the order."
        )
