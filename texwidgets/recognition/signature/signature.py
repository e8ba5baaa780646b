"""The signature: local statistics of an image, averaged over a window.

At three scales it holds expectations under the two-point PDF in sum and difference coordinates, and
normalised Parzen-kernel responses of the neighbourhoods to landmarks. A few first-order and colour statistics
complete it. Sites are summed into cells first, so a wide window costs little more than a narrow one.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import xarray as xr

from ...checks import check_integer, check_positive, refuse
from ...compute.lanes import WIDTH
from ...compute.threads import contiguous, run_parallel
from ...images.pixels import Pixels
from ...markov.neighbourhoods import bandwidth_rule, neighbourhood, reach
from . import sites
from .landmarks import landmarks, read_offsets

CELL = 4
MAX_ORDER = 18
KERNEL_WIDTH = 0.35
"""The Parzen window among neighbourhoods of unit length, when the bandwidth is that of the rule (P 6)."""


class Scale(NamedTuple):
    step: int  # pixels between neighbours
    sites: np.ndarray  # (site, phase, y or x) within a cell
    landmarks: int
    bins: int


_ALL = np.indices((CELL, CELL)).reshape(2, -1).T
_HALF = (_ALL[_ALL.sum(axis=1) % 2 == 0, None] + _ALL) % CELL
_QUARTER = (np.array([(0, 1), (1, 3), (2, 0), (3, 2)])[:, None] + _ALL) % CELL
SCALES = (Scale(1, _ALL[:, None] + 0 * _ALL, 64, 10), Scale(2, _HALF, 56, 0), Scale(4, _QUARTER, 32, 0))

PHASES = np.random.RandomState(0).randint(CELL**2, size=(61, 59))
"""A smoothed plane needs only some of a cell's sites. Which ones varies from cell to cell by this pattern,
or a periodic texture would look different when shifted."""


@dataclass(frozen=True)
class Cells:
    """Sums over the cells of a grid: for each scale, and for colour, an array of (statistic, cell)."""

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
        The Parzen window, and what P 6 gives, in the sample's grey units. Only their ratio matters here.
    detailed
        Whether to add what pays off only in a classifier's large windows: the landmarks' shares of the
        contrast, and statistics sorted by size, which stay the same when a texture turns.
    """

    order: int
    centre: float
    spread: float
    bandwidth: float
    rule: float
    colour: bool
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
        """Take the units from 2-D images. Colour is used if all have channels and some is not grey."""
        order = check_integer("order", order, 1, MAX_ORDER)
        centre, spread, sigma = grey_units(images)
        margin = 2 * reach(order)
        whole = sum(_valid_share(p) * math.prod(max(n - margin, 0) for n in p.shape) for p in images)
        rule = bandwidth_rule(sigma, max(round(whole), 1), len(neighbourhood(order)) + 1)
        bandwidth = rule if bandwidth is None else check_positive("bandwidth", bandwidth)
        if not 1e-3 <= bandwidth / rule <= 1e3:
            raise refuse(
                "bandwidth", bandwidth, f"it is in the sample's grey units; the rule gives {rule:.3g}"
            )
        colour = colour and all(p.colour for p in images) and any(_has_hue(p) for p in images)
        return cls(
            order,
            centre,
            spread,
            bandwidth,
            rule,
            colour,
            detailed,
            tuple(landmarks(order, s.landmarks) for s in SCALES),
        )

    @property
    def reach(self) -> int:
        """How far from a site the coarsest neighbourhood extends."""
        return SCALES[-1].step * reach(self.order)

    @property
    def halo(self) -> int:
        """How far from a site a pixel can change its statistics, smoothing included."""
        return self.reach + SCALES[-1].step - 1

    def planes(self, pixels: Pixels) -> np.ndarray:
        """Return luminance, and for colour two opponent planes, as (plane, y, x); NaN where invalid."""
        grey, values = pixels.grey(), pixels.values
        kind = np.result_type(grey.dtype, np.float32)
        out = np.empty((3 if self.colour else 1, *pixels.shape), np.float32)
        with np.errstate(over="ignore", invalid="ignore"):  # invalid pixels hold anything
            out[0] = np.subtract(grey, self.centre, dtype=kind) / self.spread
            if self.colour:
                red, green, blue = (values[..., i].astype(kind) for i in range(3))
                out[1], out[2] = (red - green) / self.spread, ((red + green) / 2 - blue) / self.spread
        if pixels.valid is not None:
            out[:, ~pixels.valid] = np.nan
        return out

    def cells(self, planes: np.ndarray, origin: tuple[int, int] = (0, 0)) -> Cells:
        """Sum the statistics over the cells of an image in which the planes start at `origin`."""
        shift = grid_shift(origin)
        height, width = (-(-(size + s) // CELL) for size, s in zip(planes.shape[1:], shift, strict=True))
        pad = self.reach
        stride = width * CELL + 2 * pad
        padded = np.full((len(planes), height * CELL + 2 * pad, stride), sites.HOLE)
        for plane, target in zip(planes, padded, strict=True):
            sites.standardise(contiguous(plane), target, pad + shift[0], pad + shift[1])
        flat = padded.reshape(len(planes), -1)
        corners = (np.arange(height)[:, None] * stride + np.arange(width)) * CELL + pad * (stride + 1)
        corners = np.resize(corners, -(-corners.size // WIDTH) * WIDTH)
        phases = PHASES.take(origin[0] // CELL + np.arange(height), 0, mode="wrap")
        phases = np.resize(phases.take(origin[1] // CELL + np.arange(width), 1, mode="wrap"), len(corners))
        offsets, sharpness = read_offsets(self.order) @ (stride, 1), self._sharpness()
        smoothed = [flat[0]]
        for scale in SCALES[1:]:
            smoothed.append(sites.smooth(smoothed[-1], scale.step // 2, stride))

        rows = [s.landmarks * (1 + self.detailed) + s.bins + sites.PAIR_ROWS + 4 for s in SCALES]
        sums = np.split(np.empty((sum(rows), len(corners)), np.float32), np.cumsum(rows[:-1]))

        def sum_scale(index: int) -> None:
            scale, marks = SCALES[index], self.landmarks[index]
            exponents = np.column_stack([marks, -(marks**2).sum(axis=1) / 2]) * sharpness
            layout = (corners, phases, scale.sites @ (stride, 1), offsets * scale.step)
            sites.texture_sums(smoothed[index], *layout, exponents, scale.bins, self.detailed, sums[index])

        run_parallel(sum_scale, range(len(SCALES)))
        if self.colour:
            sums.append(sites.colour_sums(flat, corners, phases, _HALF @ (stride, 1), stride))
        return Cells(sums, (height, width))

    def check_image(self, pixels: Pixels) -> None:
        """Refuse a grey image if colour is part of the signature."""
        if self.colour and not pixels.colour:
            raise ValueError(
                f"{pixels.name} is grey, but the model was fitted on colour: give a colour image, or fit "
                "the model on grey ones."
            )

    def windows(self, cells: Cells, side: float) -> tuple[list[np.ndarray], np.ndarray]:
        """Return `features` of the square of `side` pixels around each cell, in the memory of `cells`.

        A cell with no site has no coverage, so a mask's edge is like the image's border.
        """
        count, taps = math.prod(cells.shape), box_taps(side)
        occupied = cells.sums[0][-1, :count] > 0
        blocks, coverage = self.features([sites.box_sums(s, *cells.shape, taps) for s in cells.sums], side**2)
        return [block[:, :count] for block in blocks], coverage[:count] * occupied

    def features(self, sums: list[np.ndarray], area: float) -> tuple[list[np.ndarray], np.ndarray]:
        """Turn windows' sums, which are overwritten, into blocks of (feature, window), and coverages.

        Coverage is the part of `area` pixels that was usable: 1 far from any border or invalid pixel, and 0
        where a scale has no site.
        """
        pairs = zip(sums, SCALES, strict=False)
        shares = np.stack([part[-1] * (CELL**2 / len(scale.sites) / area) for part, scale in pairs])
        coverage = np.where(shares.min(axis=0) > 0, shares.mean(axis=0), 0)
        for part in sums:
            part[:-1] *= 1 / np.maximum(part[-1], 1e-3)
        rows = [
            row
            for part, scale in zip(sums, SCALES, strict=False)
            for row in _texture_features(part[:-1], scale, self.detailed)
        ]
        return rows + [_colour_features(part) for part in sums[len(SCALES) :]], coverage

    def slack(self) -> np.ndarray:
        """Return how much more than within a sample each feature varies between places of one texture.

        Lighting moves the first-order statistics, and a sample holds few coarse neighbourhoods.
        """
        parts = []
        for scale in SCALES:
            counts = [scale.landmarks, scale.bins, sites.PAIR_ROWS, 3 if scale is SCALES[0] else 2]
            parts.append(np.repeat([1, 3, 1.5, 8], counts) * (2.5 if scale is SCALES[-1] else 1))
        return np.concatenate([*parts, np.full(9 * self.colour, 1.0)]).astype(np.float32)

    def mean(self, planes: np.ndarray) -> tuple[np.ndarray, float]:
        """Return the features of whole planes, and their coverage."""
        cells = self.cells(planes)
        sums = [part[:, : math.prod(cells.shape)].sum(axis=1, keepdims=True) for part in cells.sums]
        features, coverage = self.features(sums, planes[0].size)
        return np.concatenate(features)[:, 0], float(coverage[0])

    def to_dataset(self) -> xr.Dataset:
        settings = {name: getattr(self, name) for name in ("order", "centre", "spread", "bandwidth", "rule")}
        marks = {f"landmarks_{i}": ((f"landmark_{i}", "neighbour"), m) for i, m in enumerate(self.landmarks)}
        return xr.Dataset(
            marks, attrs=settings | {"colour": int(self.colour), "detailed": int(self.detailed)}
        )

    @classmethod
    def from_dataset(cls, dataset: xr.Dataset) -> Self:
        units = (float(dataset.attrs[name]) for name in ("centre", "spread", "bandwidth", "rule"))
        centre, spread, bandwidth, rule = units
        marks = tuple(dataset[f"landmarks_{i}"].values for i in range(len(SCALES)))
        return cls(
            int(dataset.attrs["order"]),
            centre,
            spread,
            bandwidth,
            rule,
            bool(dataset.attrs["colour"]),
            bool(dataset.attrs["detailed"]),
            marks,
        )

    def _sharpness(self) -> np.float32:
        return np.float32(math.log2(math.e) / (KERNEL_WIDTH * self.bandwidth / self.rule) ** 2)


def grid_shift(origin: tuple[int, int]) -> tuple[int, int]:
    """Return how far into its first cell a tile starts."""
    return origin[0] % CELL, origin[1] % CELL


def box_taps(side: float) -> np.ndarray:
    """Return how much of each cell in a row lies within `side` pixels around the middle one."""
    radius = math.ceil((side / CELL - 1) / 2)
    return np.clip(side / CELL / 2 + 0.5 - np.abs(np.arange(-radius, radius + 1)), 0, 1).astype(np.float32)


def grey_units(images: list[Pixels]) -> tuple[float, float, float]:
    """Return the mean and standard deviation without rare extremes, and the plain standard deviation."""
    most = max(2**18 // len(images), 1024)
    flats = [p.valid_grey() for p in images]
    values = np.concatenate([v[:: len(v) // most | 1] for v in flats]).astype(float)
    if values.min() == values.max():  # what varies is too rare to have been picked
        values = np.concatenate(flats).astype(float)
    first, span = values[0], np.ptp(values) or 1.0
    values = (values - first) / span  # whose squares neither overflow nor vanish
    usual = values.clip(*np.partition(values, ends := [len(values) // 200, -1 - len(values) // 200])[ends])
    sigma = values.std() or 1.0
    spread = usual.std() if usual.max() > usual.min() else sigma
    return float(first + usual.mean() * span), float(spread * span), float(sigma * span)


def _valid_share(pixels: Pixels) -> float:
    return 1.0 if pixels.valid is None else float(pixels.valid.mean())


def _has_hue(pixels: Pixels) -> bool:
    return bool(((pixels.values != pixels.values[..., :1]).any(axis=-1) & pixels.validity()).any())


_FLOOR = 0.01
"""Added to a scale before its log, in units of the sample's spread."""


def _texture_features(means: np.ndarray, scale: Scale, detailed: bool) -> list[np.ndarray]:
    """Steady each mean's variance, in place: roots of shares, logs of scales, and ratios free of contrast."""
    shares, (first, second, third) = means[: -sites.PAIR_ROWS - 3], means[-3:]
    step, root, square, bend, _, _, weighted = pairs = means[len(shares) : -3].reshape(7, 4, -1)
    responses = shares[: len(shares) - scale.bins].reshape(1 + detailed, scale.landmarks, -1)
    responses[1:] /= responses[1:].sum(axis=1, keepdims=True) + 1e-9
    shares += 1e-4
    np.sqrt(shares, out=shares)
    brightness = first.copy()
    variance = np.maximum(second - first**2, 0) + _FLOOR**2
    deviation = np.sqrt(variance)
    weighted[:] = (weighted - 2 * first * step) / ((step + _FLOOR) * deviation)
    np.log(step + _FLOOR, out=step)
    root[:] = np.log(root**2 + _FLOOR) - step
    square[:] = np.log(square + _FLOOR**2) / 2 - step
    bend[:] = np.log(bend + _FLOOR) - step
    first[:] = np.clip((third - first * (3 * second - 2 * first**2)) / (variance * deviation), -10, 10)
    second[:], third[:] = np.log(deviation), brightness
    rows = [means if scale is SCALES[0] else means[:-1]]  # smoothing keeps the brightness
    if detailed:
        rows += [*np.sort(responses, axis=1)[:, ::-6], *np.sort(pairs[:5], axis=1)]
    return rows


def _colour_features(means: np.ndarray) -> np.ndarray:
    """Return the opponent colours' means, log deviations and log roughness, and the three correlations."""
    first, following = means[:3], [1, 2, 0]
    deviation = np.sqrt(np.maximum(means[3:6] - first**2, 0) + (3 * _FLOOR) ** 2)
    correlation = np.clip((means[6:9] - first * first[following]) / (deviation * deviation[following]), -1, 1)
    return np.concatenate([first[1:], np.log(deviation[1:]), np.log(means[9:11] + 3 * _FLOOR), correlation])
