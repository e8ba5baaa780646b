"""Co-occurrence features in a moving window: the texture bands of remote sensing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from numpy.lib.stride_tricks import sliding_window_view

from ..checks import check_integer, refuse
from ..compute.tiling import Window, map_tiles
from ..images.axes import BAND_DIMS, named
from ..images.intake import Image, as_pixels
from ..images.pixels import Pixels
from .binning import NO_BINS, BinRule, Bins, OneBinError, encode
from .formulas import FEATURES, REMOTE_SENSING, check_features
from .matrices import Pairing, shape_3d
from .tables import band_labels
from .windows import WindowMatrices

MAX_WINDOW, MAX_WINDOW_PIXELS = 255, 2**17
"""A side, and all the pixels: 49 x 49 x 49. Up to here the running sums are exact in 64 bits."""

TILE_SIDES = (8, 64, 512)
"""Slices, rows and columns of a tile. Its dozen arrays of sums then stay near the core, and rows are long
enough to repay filling a histogram at the start of each."""


def haralick_map(
    image: Image,
    window: int | Sequence[int] = 7,
    features: str | Sequence[str] | None = None,
    distance: int = 1,
    *,
    mask: Any = None,
    levels: int | None = None,
    bin_width: float | None = None,
    minimum: float | None = None,
    value_range: tuple[float, float] | None = None,
    aggregate: str | None = None,
    per_direction: bool = False,
    channel_axis: int | None = None,
) -> xr.DataArray:
    """Return co-occurrence features of the window around every pixel.

    The bins are set once for the whole image, or for each band. Each pixel then equals `haralick` of its
    window under those bins. A window is clipped at the border and at invalid pixels: nothing is padded.

    Parameters
    ----------
    image : array, DataArray or path
        An image or a volume. Each band is mapped by itself, but a colour picture is seen as luminance unless
        `channel_axis` is given. A stack along time goes plane by plane. A Dask-backed image gives a lazy
        map; it is read once now to set the bins, unless `value_range` does.
    window : int or tuple of int, default 7
        The window's side in pixels: odd, and at most 255. A tuple gives ([z,] y, x), so ``(1, 7, 7)`` maps a
        volume slice by slice.
    features : str or list of str, optional
        Any of `haralick`'s 25, or "all". The default is the eight of remote sensing: "joint_avg" (mean),
        "joint_var" (variance), "inv_diff_mom" (homogeneity), "contrast", "dissimilarity", "joint_entr"
        (entropy), "energy" (angular second moment) and "corr" (correlation).
    distance : int, default 1
        How many pixels apart a pair lies, along each axis of its direction; less than `window`.
    mask : array, path, slices or (labels, number), optional
        Where the image is to be used (nonzero).
    levels : int, optional
        The number of bins between the lowest and highest values. The default is 64, over the range without
        any hot or dead pixels.
    bin_width : float, optional
        A fixed bin size in place of `levels`.
    minimum : float, optional
        Where the first bin starts, if not at the lowest valid value.
    value_range : (float, float), optional
        What the `levels` span, whatever the image holds. Give it to make the maps of two scenes comparable.
    aggregate : str, optional
        As in `haralick`. By default each feature is averaged over the 4 directions, or 13 in a volume;
        "2D_comb" and "3D_comb" add the directions' matrices up first.
    per_direction : bool, default False
        Keep the directions apart. "x+y" is a step up both coordinates: right and down in a bare array.
    channel_axis : int, optional
        The axis of a bare array that holds bands.

    Returns
    -------
    xarray.DataArray
        float32, with dims ([band,] [direction,] feature, [z,] y, x) and the image's coordinates. It is NaN
        at invalid pixels, and where a window has no pair. `levels`, `minimum`, `maximum` and `bin_width`
        record the bins: as attributes, or as coordinates along ``band``.

    See Also
    --------
    haralick : The features of a whole image, or of its regions.
    write_image : Save the bands as a GeoTIFF that lies on its source.

    References
    ----------
    Haralick, Shanmugam and Dinstein, "Textural features for image classification", IEEE Trans. SMC 3 (1973).

    Examples
    --------
    The contrast of pairs side by side rises where the stripes begin.

    >>> bands = haralick_map([[0, 0, 0, 2, 0, 2]], window=3, features="contrast", bin_width=1)
    >>> bands.dims, bands.values.ravel().tolist()
    (('feature', 'y', 'x'), [0.0, 0.0, 2.0, 4.0, 4.0, 4.0])
    """
    rule = BinRule.check(levels, bin_width, minimum, value_range)
    names = check_features(features, REMOTE_SENSING)
    whole = as_pixels(image, lazy=True, bands=True, series=True, channel_axis=channel_axis)
    pixels = whole if mask is None else as_pixels(whole, mask, lazy=True)
    ndim = 2 if pixels.is_series else pixels.ndim
    pairing = Pairing.check(aggregate, distance, per_direction, ndim)
    sides = _check_window(window, ndim, pairing)
    by_band = has_separate_bands(pixels) or (pixels.banded and channel_axis is not None)
    bins = _bin_bands(pixels, whole, rule) if by_band else [rule.require_bins(pixels, whole)]

    # A window that reaches across the image from any pixel need be no larger.
    halos = [min(side // 2, size - 1) for side, size in zip(sides, shape_3d(pixels.shape), strict=True)]
    mapper = _TileMapper(bins, by_band, names, pairing, np.array(pairing.steps(pixels)), halos)
    sizes = {"band": len(bins), "direction": len(pairing.directions), "feature": len(names)}
    leading: dict[str, Any] = {"band": band_labels(pixels)} if by_band else {}
    leading |= {"direction": None} if per_direction else {}
    leading |= {"feature": names}
    kind = np.dtype((np.float32, tuple(sizes[dim] for dim in leading)))
    ends = slice(-pixels.ndim, None)
    side = [1 if halos[0] == 0 else TILE_SIDES[0], *TILE_SIDES[1:]][ends]
    (data,) = map_tiles(mapper, pixels, [kind], halo=halos[ends], side=side, label="Mapping features")

    settings = {"window": list(sides[-ndim:]) if np.ndim(window) else window, **pairing.settings()}
    result = pixels.label(data, "haralick", settings, leading=leading)
    if per_direction:
        result = result.assign_coords(pairing.direction_coords())
    if not by_band:
        return result.assign_attrs(bins[0].settings())
    columns = [own.settings() for own in bins]
    return result.assign_coords({key: ("band", [column[key] for column in columns]) for key in columns[0]})


@dataclass(frozen=True)
class _TileMapper:
    """Maps one tile. Here an image is a volume of one slice."""

    bins: list[Bins]
    by_band: bool
    names: tuple[str, ...]
    pairing: Pairing
    steps: np.ndarray
    halos: list[int]

    def __call__(self, tile: Pixels, origin: Any, core: Window) -> list[np.ndarray]:
        shape = tuple(span.stop - span.start for span in core)
        sets = [[step] for step in self.steps] if self.pairing.per_direction else [list(self.steps)]
        maps = np.full((len(self.bins), len(sets), len(self.names), *shape_3d(shape)), np.nan, np.float32)
        valid = True if tile.valid is None else tile.valid[core]
        for band, bins in enumerate(self.bins):
            if bins.levels and np.any(valid):
                codes = self._surround(encode(tile.band(band) if self.by_band else tile, bins), core, bins)
                for steps, output in zip(sets, maps[band], strict=True):
                    totals, counts = self._add_features(codes, bins.levels, np.array(steps))
                    totals *= 1 / np.where((counts > 0) & valid, counts, np.nan)
                    output[...] = totals
        kept = [self.by_band, self.pairing.per_direction, True]
        return [maps.reshape(*np.compress(kept, maps.shape[:3]), *shape)]

    def _surround(self, codes: np.ndarray, core: Window, bins: Bins) -> np.ndarray:
        """Fill the halo out with invalid pixels where the image ends."""
        codes = codes.reshape(shape_3d(codes.shape))
        spans = (slice(0, 1), *core)[-3:]
        margins = [
            (halo - span.start, halo - (size - span.stop))
            for halo, span, size in zip(self.halos, spans, codes.shape, strict=True)
        ]
        return np.pad(codes, margins, constant_values=bins.levels)

    def _add_features(self, codes: np.ndarray, levels: int, steps: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return the sum of each feature over each window's matrices that have a pair, and their number."""
        window = [2 * halo + 1 for halo in self.halos]
        depth, window[0] = (window[0], 1) if self.pairing.by_slice else (1, window[0])
        shape = np.array(codes.shape) - window + 1
        totals, counts = np.zeros((len(self.names), *shape)), np.zeros(shape, np.int16)
        steps = steps[(np.abs(steps) < window).all(axis=1)]
        for group in [steps] if self.pairing.merged and len(steps) else steps[:, None]:
            matrices = WindowMatrices(codes, levels, window, group)
            used = matrices.pairs > 0
            counts += used
            everywhere = used.all()
            for total, name in zip(totals, self.names, strict=True):
                values = FEATURES[name].of(matrices)
                total += values if everywhere else values * used
        if depth == 1:
            return totals, counts
        return tuple(sliding_window_view(array, depth, axis=-3).sum(axis=-1) for array in (totals, counts))


def _check_window(window: Any, ndim: int, pairing: Pairing) -> tuple[int, ...]:
    """Return the window's (slices, rows, columns)."""
    given = list(window) if isinstance(window, Sequence | np.ndarray) else [window] * ndim
    if len(given) != ndim:
        raise refuse("window", window, f"give one odd number, or {ndim} for {('z', 'y', 'x')[-ndim:]}")
    least = 1 if np.ndim(window) else 3
    sides = shape_3d(tuple(check_integer("window", side, least, MAX_WINDOW, odd=True) for side in given))
    if math.prod(sides) > MAX_WINDOW_PIXELS:
        raise refuse("window", window, f"give one of at most {MAX_WINDOW_PIXELS:,} pixels, or 49 each way")
    if not (np.abs(pairing.directions) * pairing.distance < sides).all(axis=1).any():
        raise refuse(
            "distance", pairing.distance, f"no such pair fits in window={window}; give a smaller one"
        )
    return sides


def has_separate_bands(pixels: Pixels) -> bool:
    """Tell bands that each measure something from the red, green and blue of a picture."""
    called_bands = pixels.source is not None and named(pixels.source.dims, BAND_DIMS)
    initials = "".join(name[:1].lower() for name in pixels.band_names)
    is_picture = pixels.colour and not called_bands and initials in ("", "rgb", "012")
    return pixels.banded and not is_picture


def _bin_bands(pixels: Pixels, unmasked: Pixels, rule: BinRule) -> list[Bins]:
    """Return each band's bins. A constant band has none, and maps to NaN, unless all are so."""
    found, failures = [], []
    for index in range(pixels.band_count):
        try:
            found.append(rule.require_bins(pixels.band(index), unmasked.band(index)))
        except OneBinError as error:
            found.append(NO_BINS)
            failures.append(error)
    if len(failures) == len(found):
        raise failures[0]
    return found
