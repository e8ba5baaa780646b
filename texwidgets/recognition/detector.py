"""A texture, fitted once and sought in many images."""

import math
from dataclasses import asdict, fields
from typing import Any, Self

import numpy as np
import xarray as xr

from ..compute.tiling import Window, map_tiles
from ..images.intake import Image, Sample, as_pixel_list, as_pixels, require_contrast
from ..images.pixels import Pixels
from ..images.value_scale import ValueScale
from . import scores, views
from .metric import Metric
from .null import Null
from .reference import Reference, fit_reference
from .samples import Pieces, Spread, check_window
from .signature import Signature, grid_shift

MAX_EXAMPLES = 64
"""The most examples that are mapped whole to calibrate `TextureDetector.p_value`."""

SKEW = 1.25
"""Maxima follow a Gumbel law, whose upper tail is about this much wider than a normal one's."""


class TextureDetector:
    """The model behind `probability_map`: where is this texture, and does an image hold anything else?

    Parameters
    ----------
    sample
        An image of the texture, or a list of them, of any sizes. Several separate images are much better than
        one: each is held out in turn, so the p-values allow for how they differ. Together they need the area
        of a square of twice the window.
    window
        The side, in pixels, of the square that is judged: odd, from 5 to 255.
    order, bandwidth
        The neighbourhood (P 2, up to 18) and the Parzen window in the sample's grey units; by default, P 6.

    Examples
    --------
    >>> from texwidgets import datasets
    >>> *good, fresh = datasets.ensemble("granite", n=7, size=128)
    >>> detector = TextureDetector(good)
    >>> flawed = np.array(fresh)
    >>> flawed[50:80, 50:80] = datasets.ensemble("fibrous", n=1, size=30)[0]
    >>> detector.p_value(fresh) > 0.01, detector.p_value(flawed) > 0.01
    (True, False)
    """

    def __init__(
        self, sample: Sample, *, window: int = 25, order: int = 2, bandwidth: float | None = None
    ) -> None:
        self._window = check_window(window)
        images = as_pixel_list(sample)
        require_contrast(images)
        self._scale = ValueScale.of(images)
        self._signature = Signature.fit(images, order=order, bandwidth=bandwidth)
        self._reference = reference = fit_reference(Spread(Pieces(self._signature, images, self._window)))
        examples = views.spread_out(len(images), MAX_EXAMPLES).tolist() if reference.without else []
        peaks = [self._peak(images[i], reference.without.get(i, reference.metric)) for i in examples]
        self._peaks = np.reshape([peak for peak in peaks if peak[1]], (-1, 2))

    window = property(lambda self: self._window)
    order = property(lambda self: self._signature.order)
    bandwidth = property(lambda self: self._signature.bandwidth)

    def __repr__(self) -> str:
        return f"TextureDetector(window={self.window}, order={self.order}, bandwidth={self.bandwidth:.4g})"

    def map(self, image: Image, *, mask: Any = None) -> xr.Dataset:
        """Return each pixel's `probability` and `score`, as `probability_map` does."""
        pixels = self._checked(as_pixels(image, mask, lazy=True))
        return calibrated_map(self._signature, self._reference, pixels, self.window)

    def p_value(self, image: Image, *, mask: Any = None) -> float:
        """Return the p-value of "this whole image is the texture": small if any part is something else.

        It compares the image's worst window with the worst window of each example, held out, and allows for
        the image's size. From one example it must rely on that example's windows alone, and is only as good
        as the example is typical.
        """
        from scipy.special import stdtr

        pixels = self._checked(as_pixels(image, mask, lazy=True))
        peak, area = self._peak(pixels, self._reference.metric)
        if not area:
            raise ValueError(
                f"image of shape {pixels.shape} has no window with enough valid pixels: give a valid area of "
                f"at least {self.window} x {self.window}."
            )
        if len(self._peaks):
            peaks, count = self._peaks[:, 0], len(self._peaks)
            prior = 2 * 1.7**2  # a spread of 1.7, worth two examples
            variance = (prior + ((peaks - peaks.mean()) ** 2).sum()) / (count + 1)
            width = SKEW * math.sqrt(variance * (1 + 1 / count))
            chance = stdtr(min(count + 1, 10), (peaks.mean() - peak) / width)
            trials = area / self._peaks[:, 1].mean()
        else:
            chance = stdtr(5, -float(self._reference.null.cautious(np.array(peak))))
            trials = area / self.window**2
        return -math.expm1(max(trials, 1) * math.log1p(-min(chance, 1 - 1e-15)))

    def to_dataset(self) -> xr.Dataset:
        """Return the fitted model, which holds none of the sample's pixels."""
        reference = self._reference
        dataset = self._signature.to_dataset().assign(
            mean=("feature", reference.metric.mean),
            whitener=(("white", "feature"), reference.metric.whitener),
            held_out=("held_out_window", reference.held_out[views.spread_out(len(reference.held_out), 1000)]),
            peaks=(("example", "score_and_area"), self._peaks),
        )
        null = {f"null_{name}": value for name, value in asdict(reference.null).items()}
        return dataset.assign_attrs(null | self._scale.to_attrs(), window=self.window)

    @classmethod
    def from_dataset(cls, dataset: xr.Dataset) -> Self:
        """Rebuild a detector from the result of `to_dataset`."""
        self = cls.__new__(cls)
        null = Null(*(float(dataset.attrs[f"null_{field.name}"]) for field in fields(Null)))
        metric = Metric(dataset["mean"].values, dataset["whitener"].values)
        self._reference = Reference(metric, null, dataset["held_out"].values, {})
        self._signature, self._scale = Signature.from_dataset(dataset), ValueScale.from_attrs(dataset.attrs)
        self._window, self._peaks = int(dataset.attrs["window"]), dataset["peaks"].values
        return self

    def _checked(self, pixels: Pixels) -> Pixels:
        self._signature.check_image(pixels)
        return self._scale.check(pixels)

    def _peak(self, pixels: Pixels, metric: Metric) -> tuple[float, int]:
        """Return an image's highest score, and how many pixels have one. Sharpening would hide flaws."""
        score = score_map(self._signature, metric, self._reference.null, pixels, self.window, sharpen=False)
        known = ~np.isnan(score)
        peak, area = np.asarray(np.stack([np.where(known, score, -np.inf).max(), known.sum()]))
        return float(peak), int(area)


def calibrated_map(signature: Signature, reference: Reference, pixels: Pixels, window: int) -> xr.Dataset:
    """Return the labelled map of a fitted texture."""
    score = score_map(signature, reference.metric, reference.null, pixels, window)
    settings = {"method": "calibrated", "window": window, "order": signature.order}
    return labelled_map(
        pixels,
        reference.null.probability(score, window),
        score,
        settings | {"bandwidth": signature.bandwidth},
    )


def labelled_map(pixels: Pixels, probability: Any, score: Any, settings: dict[str, Any]) -> xr.Dataset:
    """Put a map of either method on the image's coordinates."""
    variables = {
        "probability": pixels.label(
            probability, attrs={"long_name": "p-value of being the sample's texture"}
        ),
        "score": pixels.label(score, attrs={"long_name": "unlikeness to the sample"}),
    }
    return xr.Dataset(variables, attrs=settings)


def score_map(
    signature: Signature, metric: Metric, null: Null, pixels: Pixels, window: int, *, sharpen: bool = True
) -> Any:
    """Return each pixel's score, tile by tile."""

    def map_tile(tile: Pixels, origin: tuple[int, int], core: Window) -> list[np.ndarray]:
        cells, shift = signature.cells(signature.planes(tile), origin), grid_shift(origin)
        features, coverage = signature.windows(cells, window)
        squared = metric.squared_distances(features)
        grid = null.scores(
            squared.reshape(cells.shape), coverage.reshape(cells.shape), window if sharpen else 1
        )
        score = scores.at_pixels(grid, shift, core)
        if tile.valid is not None:
            score[~tile.valid[core]] = np.nan
        return [score]

    halo = signature.halo + window // 2 + scores.halo(window)
    return map_tiles(map_tile, pixels, [np.float32], halo=halo, label="Mapping")[0]
