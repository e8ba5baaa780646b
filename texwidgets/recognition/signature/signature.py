"""The signature: local statistics of an image, averaged over a window.

At three scales it holds expectations under the two-point PDF, and the neighbourhoods' Parzen-kernel shares
among landmarks. Statistics of grey level, colour and each band complete it; `table` lists them all. Sites are
summed into cells first, so a wide window costs little more than a narrow one.
"""

import functools
import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import xarray as xr

from ...checks import check_integer, check_positive, refuse
from ...compute.lanes import WIDTH
from ...compute.threads import contiguous, run_parallel
from ...images.pixels import Pixels
from ...markov.neighbourhoods import bandwidth_rule, neighbourhood, reach
from ...stored import stored_array
from . import sites, table
from .landmarks import landmarks, read_offsets
from .means import BandMeans, ColourMeans, TextureMeans
from .scales import CELL, CHEQUERED, PHASES, SCALES, box_taps, grid_shift
from .units import band_units, grey_units, units_of

MAX_ORDER = 18
KERNEL_WIDTH = 0.35
"""The Parzen window among neighbourhoods of unit length, at the rule's bandwidth. Tuned on Brodatz."""


@dataclass(frozen=True)
class Cells:
    """Sums over the cells of a grid: for each scale, for colour and for bands, (statistic, cell).

    The last statistic is the number of sites. Cells past the grid's last are padding.
    """

    sums: list[np.ndarray]
    shape: tuple[int, int]

    def copy(self) -> "Cells":
        return Cells([part.copy() for part in self.sums], self.shape)


@dataclass(frozen=True, eq=False)
class Signature:
    """How to turn an image into features.

    Attributes
    ----------
    centre, spread
        The sample's typical grey value and its standard deviation. Planes are in these units.
    bandwidth, rule
        The Parzen window, and what Silverman's rule gives, in grey units. Only their ratio matters here.
    colour
        Whether the image is red, green and blue, and its hues count.
    band_units
        (centre or spread, band), for the bands that have features of their own: none in a grey image.
    detailed
        Whether to add what pays off only in a classifier's large windows.
    """

    order: int
    centre: float
    spread: float
    bandwidth: float
    rule: float
    colour: bool
    band_units: np.ndarray
    detailed: bool
    landmarks: tuple[np.ndarray, ...]

    @classmethod
    def fit(
        cls,
        images: list[Pixels],
        *,
        order: int,
        bandwidth: float | None,
        colour: bool = True,
        detailed: bool = False,
    ) -> Self:
        """Take the units from images. Without `colour`, a colour image is read as its luminance."""
        order = check_integer("order", order, 1, MAX_ORDER)
        count = _bands_in_use(images, colour)
        bands = band_units(images) if count > 1 else np.empty((2, 0))
        centre, spread, sigma = _grey_units(images, bands)
        sites_in_all = sum(_whole_neighbourhoods(pixels, order) for pixels in images)
        rule = bandwidth_rule(sigma, max(round(sites_in_all), 1), len(neighbourhood(order)) + 1)
        bandwidth = rule if bandwidth is None else check_positive("bandwidth", bandwidth)
        if not 1e-3 <= bandwidth / rule <= 1e3:
            remedy = f"it is in the sample's grey units; the rule gives {rule:.3g}"
            raise refuse("bandwidth", bandwidth, remedy)
        marks = tuple(landmarks(order, scale.landmarks) for scale in SCALES)
        return cls(order, centre, spread, bandwidth, rule, count == 3, bands, detailed, marks)

    @classmethod
    def for_planes(cls, order: int, bandwidth: float, colour: bool, bands: int) -> Self:
        """Return a signature for planes that need no units. `bandwidth` is in multiples of the rule's."""
        marks = tuple(landmarks(order, scale.landmarks) for scale in SCALES)
        return cls(order, 0, 1, bandwidth, 1, colour, np.tile([[0.0], [1.0]], bands), False, marks)

    def in_units_of(self, images: list[Pixels]) -> Self:
        """Return the same signature for images of another brightness and contrast, band by band."""
        bands = band_units(images) if self.bands else self.band_units
        centre, spread, _ = _grey_units(images, bands)
        return replace(self, centre=centre, spread=spread, band_units=bands)

    @property
    def bands(self) -> int:
        """How many bands have features of their own."""
        return self.band_units.shape[1]

    @property
    def reach(self) -> int:
        """How far from a site the coarsest neighbourhood extends."""
        return SCALES[-1].step * reach(self.order)

    @property
    def halo(self) -> int:
        """How far from a site a pixel can change its statistics, smoothing included."""
        return self.reach + SCALES[-1].step - 1

    @property
    def groups(self) -> list[table.Group]:
        """The rows of the table that this signature has, in the order of its features."""
        return [group for part in _groups(self.detailed, self.colour, self.bands) for group in part]

    @property
    def names(self) -> list[str]:
        return [name for group in self.groups for name in group.names]

    def slack(self) -> np.ndarray:
        """Return how much more than within a sample each feature varies between places of one texture."""
        return np.array([group.slack for group in self.groups for _ in group.members], np.float32)

    def check_image(self, pixels: Pixels) -> None:
        """Refuse an image that lacks the bands that are part of the signature, or has others."""
        needed = 3 if self.colour else self.bands or 1
        if pixels.band_count != needed and not (needed == 1 and pixels.colour):
            raise ValueError(
                f"{pixels.name} is {_kind(pixels.band_count)}, but the model was fitted on {_kind(needed)}: "
                "give images with the same bands to both."
            )

    def planes(self, pixels: Pixels) -> np.ndarray:
        """Return (plane, y, x), NaN where invalid: grey, then any two hues, then any bands."""
        out = np.empty((1 + 2 * self.colour + self.bands, *pixels.shape), np.float32)
        kind = np.result_type(pixels.values.dtype, np.float32)
        with np.errstate(over="ignore", invalid="ignore"):  # invalid pixels hold anything
            bands = out[len(out) - self.bands :]
            for band, (centre, spread) in enumerate(self.band_units.T.tolist()):
                bands[band] = np.subtract(pixels.values[..., band], centre, dtype=kind) / spread
            grey = bands.mean(axis=0) if self.bands and not self.colour else pixels.grey()
            out[0] = np.subtract(grey, self.centre, dtype=kind) / self.spread
            if self.colour:
                red, green, blue = (pixels.values[..., i].astype(kind) for i in range(3))
                out[1] = (red - green) / self.spread
                out[2] = ((red + green) / 2 - blue) / self.spread
        if pixels.valid is not None:
            out[:, ~pixels.valid] = np.nan
        return out

    def cells(self, planes: np.ndarray, origin: tuple[int, ...] = (0, 0)) -> Cells:
        """Sum the statistics over the cells of an image in which the planes start at `origin`."""
        grid = _PaddedGrid(planes, origin, self.reach)
        smoothed = [grid.planes[0]]
        for scale in SCALES[1:]:
            smoothed.append(sites.smooth(smoothed[-1], scale.step // 2, grid.stride))
        rows = [sites.texture_rows(s.landmarks, s.bins, self.detailed) for s in SCALES]
        sums = np.split(np.empty((sum(rows), len(grid.corners)), np.float32), np.cumsum(rows[:-1]))
        offsets = grid.flat(read_offsets(self.order))
        sharpness = np.float32(math.log2(math.e) / (KERNEL_WIDTH * self.bandwidth / self.rule) ** 2)

        def sum_scale(index: int) -> None:
            scale, marks = SCALES[index], self.landmarks[index]
            exponents = np.column_stack([marks, -(marks**2).sum(axis=1) / 2]) * sharpness
            layout = (grid.corners, grid.phases, grid.flat(scale.sites), offsets * scale.step)
            sites.texture_sums(smoothed[index], *layout, exponents, scale.bins, self.detailed, sums[index])

        run_parallel(sum_scale, range(len(SCALES)))
        layout = (grid.corners, grid.phases, grid.flat(CHEQUERED), grid.stride)
        if self.colour:
            sums.append(sites.colour_sums(grid.planes[:3], *layout))
        if self.bands:
            sums.append(sites.band_sums(grid.planes[-self.bands :], *layout))
        return Cells(sums, grid.shape)

    def windows(self, cells: Cells, side: float) -> tuple[list[np.ndarray], np.ndarray]:
        """Return `features` of the square of `side` pixels around each cell. `cells` is overwritten.

        A cell with no site has no coverage, so a mask's edge is like the image's border.
        """
        count, taps = math.prod(cells.shape), box_taps(side)
        occupied = cells.sums[0][-1, :count] > 0
        sums = [sites.box_sums(part, *cells.shape, taps) for part in cells.sums]
        blocks, coverage = self.features(sums, side**2)
        return [block[:, :count] for block in blocks], coverage[:count] * occupied

    def features(self, sums: list[np.ndarray], area: float) -> tuple[list[np.ndarray], np.ndarray]:
        """Turn windows' sums, which are overwritten, into blocks of (feature, window), and coverages.

        Coverage is the part of `area` pixels that was usable: 1 far from any border or invalid pixel, and 0
        where a scale has no site.
        """
        textures = list(zip(sums, SCALES, strict=False))
        shares = np.stack([part[-1] * (CELL**2 / len(scale.sites) / area) for part, scale in textures])
        coverage = np.where(shares.min(axis=0) > 0, shares.mean(axis=0), 0)
        for part in sums:
            part[:-1] *= 1 / np.maximum(part[-1], 1e-3)
        means: list[Any] = [TextureMeans(part[:-1], scale, self.detailed) for part, scale in textures]
        if self.colour:
            means.append(ColourMeans(sums[len(SCALES)][:-1]))
        if self.bands:
            means.append(BandMeans(sums[-1][:-1]))
        parts = zip(means, _groups(self.detailed, self.colour, self.bands), strict=True)
        return [group.transform(part) for part, groups in parts for group in groups], coverage

    def mean(self, planes: np.ndarray) -> tuple[np.ndarray, float]:
        """Return the features of whole planes, and their coverage."""
        cells = self.cells(planes)
        sums = [part[:, : math.prod(cells.shape)].sum(axis=1, keepdims=True) for part in cells.sums]
        features, coverage = self.features(sums, planes[0].size)
        return np.concatenate(features)[:, 0], float(coverage[0])

    def to_dataset(self) -> xr.Dataset:
        """Return the signature, with its features' names as the coordinate `feature`."""
        settings = {name: getattr(self, name) for name in ("order", "centre", "spread", "bandwidth", "rule")}
        settings |= {"colour": int(self.colour), "detailed": int(self.detailed)}
        arrays = {f"landmarks_{i}": ((f"landmark_{i}", "neighbour"), m) for i, m in enumerate(self.landmarks)}
        if self.bands:
            arrays["band_units"] = (("centre_and_spread", "image_band"), self.band_units)
        return xr.Dataset(arrays, {"feature": self.names}, settings)

    @classmethod
    def from_dataset(cls, dataset: xr.Dataset) -> Self:
        attrs = dataset.attrs
        order = check_integer("order", attrs["order"], 1, MAX_ORDER)
        spread, bandwidth, rule = (check_positive(k, attrs[k]) for k in ("spread", "bandwidth", "rule"))
        neighbours = len(neighbourhood(order)) + 1
        marks = tuple(
            stored_array(dataset, f"landmarks_{i}", {f"landmark_{i}": s.landmarks, "neighbour": neighbours})
            for i, s in enumerate(SCALES)
        )
        bands = np.empty((2, 0))
        if "band_units" in dataset:
            bands = stored_array(dataset, "band_units", {"centre_and_spread": 2, "image_band": None}, float)
        colour, detailed = bool(attrs["colour"]), bool(attrs["detailed"])
        self = cls(order, float(attrs["centre"]), spread, bandwidth, rule, colour, bands, detailed, marks)
        if "feature" in dataset.coords and dataset["feature"].values.tolist() != self.names:
            raise ValueError("its features are not those of its signature")
        return self


class _PaddedGrid:
    """Planes as the kernels read them: flat, with a margin of holes, and the corner of each cell."""

    def __init__(self, planes: np.ndarray, origin: tuple[int, ...], margin: int) -> None:
        top, left = grid_shift(origin)
        height = math.ceil((planes.shape[1] + top) / CELL)
        width = math.ceil((planes.shape[2] + left) / CELL)
        self.shape, self.stride = (height, width), width * CELL + 2 * margin
        padded = np.full((len(planes), height * CELL + 2 * margin, self.stride), sites.HOLE)
        for plane, target in zip(planes, padded, strict=True):
            sites.standardise(contiguous(plane), target, margin + top, margin + left)
        self.planes = padded.reshape(len(planes), -1)

        rows, columns = np.arange(height), np.arange(width)
        corners = (rows[:, None] * CELL + margin) * self.stride + columns * CELL + margin
        phases = PHASES.take(origin[-2] // CELL + rows, axis=0, mode="wrap")
        phases = phases.take(origin[-1] // CELL + columns, axis=1, mode="wrap")
        whole_blocks = math.ceil(corners.size / WIDTH) * WIDTH
        self.corners, self.phases = np.resize(corners, whole_blocks), np.resize(phases, whole_blocks)

    def flat(self, offsets: np.ndarray) -> np.ndarray:
        """Turn (dy, dx) into steps along a flat plane."""
        return offsets @ (self.stride, 1)


@functools.cache
def _groups(detailed: bool, colour: bool, bands: int) -> list[list[table.Group]]:
    """Return the table's rows for each array of `Cells.sums`."""
    parts = [table.texture_groups(scale, detailed) for scale in SCALES]
    if colour:
        parts.append(list(table.COLOUR))
    if bands:
        parts.append(table.band_groups(bands))
    return parts


def _bands_in_use(images: list[Pixels], colour: bool) -> int:
    """Count the bands that all the images have. Grey that is stored as colour is one band."""
    if not any(p.banded and not p.colour for p in images) and not (colour and any(map(_has_hue, images))):
        return 1
    fullest = max(images, key=lambda pixels: pixels.band_count)
    for pixels in images:
        if pixels.band_count != fullest.band_count:
            raise ValueError(
                f"{pixels.name} is {_kind(pixels.band_count)}, but {fullest.name} is "
                f"{_kind(fullest.band_count)}: leave one out, or give all of them the same bands."
            )
    return fullest.band_count


def _grey_units(images: list[Pixels], bands: np.ndarray) -> tuple[float, float, float]:
    """Grey is luminance, or else the mean of the bands, each in its own units lest one drown the rest."""
    if bands.shape[1] in (0, 3):
        return grey_units(images)
    centres, spreads = bands
    return units_of([((p.values[p.validity()] - centres) / spreads).mean(axis=1) for p in images])


def _whole_neighbourhoods(pixels: Pixels, order: int) -> float:
    *slices, height, width = pixels.shape
    inner = [max(size - 2 * reach(order), 0) for size in (height, width)]
    return math.prod([*slices, *inner]) * (1.0 if pixels.valid is None else float(pixels.valid.mean()))


def _has_hue(pixels: Pixels) -> bool:
    if not pixels.colour:
        return False
    return bool(((pixels.values != pixels.values[..., :1]).any(axis=-1) & pixels.validity()).any())


def _kind(bands: int) -> str:
    return {1: "grey", 3: "colour"}.get(bands, f"{bands} bands")
