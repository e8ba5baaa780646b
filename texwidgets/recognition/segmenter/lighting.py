"""Bring a brighter or darker sibling to the light of the painted images.

Matching means and deviations would take a change in the classes' shares for a change of light. So the painted
images' squares are clustered by brightness and contrast, and a new image gets the gain and offset under which
those clusters, in any proportions, explain its own squares best.
"""

import functools
import math
import warnings
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import xarray as xr

from ...compute.fastexp import fast_exp
from ...compute.threads import contiguous, fast_kernel
from ...images.pixels import Pixels
from ...stored import stored_array
from ..signature import Signature
from .survey import SIDE, Survey

CLUSTERS = 8
"""More than an image has kinds of surface, and too few for their proportions to mimic a change of light."""

LEAST_WIDTH = np.array([0.08, 0.1, 0.1])
"""Added to a cluster's deviations in brightness and log contrasts, so that a flat area has a width."""

STRAY = np.float32(1e-3)
"""The density of squares that fit no cluster. They show something new, and say nothing of the light."""

EVIDENCE = 0.15
"""The light is taken to differ only if that explains a square better by this much, in nats."""

MOST_SQUARES = 4096
"""How many of the painted images' squares are kept."""

FAINT = 0.02
"""Added to a contrast before its log, as a share of the image's own deviation."""


class Light(NamedTuple):
    """What takes an image's values to the painted images' light: ``gain * value + offset``."""

    gain: float = 1.0
    offset: float = 0.0

    def apply(self, pixels: Pixels) -> Pixels:
        if self == Light():
            return pixels
        with np.errstate(over="ignore", invalid="ignore"):  # invalid pixels hold anything
            return replace(pixels, values=pixels.values * np.float64(self.gain) + self.offset)


@dataclass(frozen=True, eq=False)
class Lighting:
    """The light of the painted images.

    Attributes
    ----------
    squares
        (square, 3): the brightness and two log contrasts of their squares, once each is in its light.
    moments, lights
        (image, 2): each one's mean and deviation as it came, and its `Light`.
    """

    signature: Signature
    squares: np.ndarray
    moments: np.ndarray
    lights: np.ndarray

    @classmethod
    def fit(cls, signature: Signature, surveys: list[Survey]) -> Self:
        """Bring each image to the light of those before it. Grey is in the units of `signature`."""
        self = cls(signature, np.empty((0, 3), np.float32), np.empty((0, 2)), np.empty((0, 2)))
        each = []
        for found in surveys:
            light = self.light_of(found) if each else Light()
            squares, moments = _describe(signature, found)
            each.append(_relit(squares, *self._on_grey(light)).astype(np.float32))
            kept = np.concatenate([part[: max(MOST_SQUARES // len(each), 1)] for part in each])
            self = cls(signature, kept, np.vstack([self.moments, moments]), np.vstack([self.lights, light]))
        return self

    def light_of(self, found: Survey) -> Light:
        """Return the light that suits an image. A painted image gets the one that it was fitted in."""
        lights = [Light(*pair) for pair in self.lights.tolist()]
        if not len(found.lots):
            return lights[0]
        squares, moments = _describe(self.signature, found)
        same = np.isclose(self.moments, moments, rtol=1e-6, atol=1e-6).all(axis=1)
        if same.any() or moments[1] == 0:
            return lights[same.argmax()]
        known = min(set(lights), key=lambda light: self._misfit(squares, *self._on_grey(light)))
        scale, shift, misfit = self._best_light(squares, moments, self._on_grey(known))
        if misfit > self._misfit(squares, *self._on_grey(known)) - EVIDENCE:
            return known
        zero, unit = self._grey_line
        return Light(scale, (shift + (scale - 1) * zero) / unit)

    def to_dataset(self) -> xr.Dataset:
        return xr.Dataset(
            {
                "light_squares": (("square", "brightness_and_contrasts"), self.squares),
                "light_moments": (("painted_image", "mean_and_deviation"), self.moments),
                "lights": (("painted_image", "gain_and_offset"), self.lights),
            }
        )

    @classmethod
    def from_dataset(cls, dataset: xr.Dataset, signature: Signature) -> Self:
        squares = stored_array(dataset, "light_squares", {"square": None, "brightness_and_contrasts": 3})
        moments = stored_array(
            dataset, "light_moments", {"painted_image": None, "mean_and_deviation": 2}, float
        )
        lights = stored_array(dataset, "lights", {"painted_image": None, "gain_and_offset": 2}, float)
        if not (len(squares) and len(lights) and (lights[:, 0] > 0).all()):
            raise ValueError("it does not hold the light of any painted image")
        return cls(signature, squares, moments, lights)

    def _best_light(
        self, squares: np.ndarray, moments: np.ndarray, known: tuple[float, float]
    ) -> tuple[float, float, float]:
        """Return the scale and shift of grey that fit best, and their misfit."""
        from scipy.optimize import minimize

        mean, deviation = moments
        brightness = self.squares[:, 0].mean()

        def misfit(guess: np.ndarray) -> float:
            scale = math.exp(guess[0])
            return self._misfit(squares, scale, guess[1] - scale * mean)

        # Each start is a log scale, and where the image's mean then lies.
        same_contrast = np.median(self.squares[:, 1]) - np.median(squares[:, 1])
        starts = np.array(
            [
                [math.log(known[0]), known[0] * mean + known[1]],
                [-math.log(deviation), brightness],
                *([same_contrast, brightness + away] for away in (-0.7, 0, 0.7)),
            ]
        )
        start = min(starts, key=misfit)
        options = {
            "initial_simplex": np.add(start, [[0, 0], [0.15, 0], [0, 0.2]]),
            "xatol": 0.005,
            "fatol": 1e-3,
        }
        best = minimize(misfit, start, method="Nelder-Mead", options=options)
        scale = math.exp(best.x[0])
        return scale, float(best.x[1] - scale * mean), float(best.fun)

    def _misfit(self, squares: np.ndarray, scale: float, shift: float) -> float:
        """Return minus the mean log density of squares, given what the light does to their grey."""
        relit = contiguous(_relit(squares, scale, shift).T.clip(-1e6, 1e6), np.float32)
        return -_mean_log_density(relit, *self._clusters) - math.log(scale)

    def _on_grey(self, light: Light) -> tuple[float, float]:
        """Return the scale and the shift that a light gives to grey in the signature's units."""
        zero, unit = self._grey_line
        return light.gain, light.offset * unit - (light.gain - 1) * zero

    @functools.cached_property
    def _grey_line(self) -> tuple[float, float]:
        """The grey of a pixel that is 0 in every band, and what adding 1 to every band adds to it."""
        signature = self.signature
        zero, unit = 0.0, 1.0
        if signature.bands and not signature.colour:
            centres, spreads = signature.band_units
            zero, unit = -np.mean(centres / spreads), np.mean(1 / spreads)
        return float((zero - signature.centre) / signature.spread), float(unit / signature.spread)

    @functools.cached_property
    def _clusters(self) -> tuple[np.ndarray, np.ndarray]:
        """The centres and the deviations of the clusters, each (cluster, 3)."""
        from scipy.cluster.vq import kmeans2

        squares = self.squares.astype(float)
        by_brightness = np.array_split(squares[np.argsort(squares[:, 0])], min(CLUSTERS, len(squares)))
        with warnings.catch_warnings(action="ignore"):  # a cluster may end empty
            _, owner = kmeans2(squares, np.array([part.mean(axis=0) for part in by_brightness]), 12)
        parts = [squares[owner == cluster] for cluster in np.unique(owner)]
        centres = np.array([part.mean(axis=0) for part in parts], np.float32)
        return centres, np.array([np.hypot(part.std(axis=0), LEAST_WIDTH) for part in parts], np.float32)


def _describe(signature: Signature, found: Survey) -> tuple[np.ndarray, np.ndarray]:
    """Return each square's brightness and two log contrasts, and the mean and deviation of them all."""
    grey = signature.planes(found.as_image())[0].reshape(-1, SIDE, SIDE)
    grey, valid = np.where(found.valid, grey, 0).astype(float), found.valid
    counts = valid.sum(axis=(1, 2))
    brightness = grey.sum(axis=(1, 2)) / counts
    variance = (((grey - brightness[:, None, None]) * valid) ** 2).sum(axis=(1, 2)) / counts
    pairs = valid[:, 1:, 1:] & valid[:, :-1, :-1]
    steps = (np.abs(grey[:, 1:, 1:] - grey[:, :-1, :-1]) * pairs).sum(axis=(1, 2))
    step = steps / np.maximum(pairs.sum(axis=(1, 2)), 1)
    deviation = math.sqrt(brightness.var() + variance.mean())
    faint = FAINT * (deviation or 1)
    squares = np.column_stack([brightness, np.log(step + faint), np.log(np.sqrt(variance) + faint)])
    return squares, np.array([brightness.mean(), deviation])


def _relit(squares: np.ndarray, scale: float, shift: float) -> np.ndarray:
    return squares * (scale, 1, 1) + (shift, math.log(scale), math.log(scale))


@fast_kernel
def _mean_log_density(squares: np.ndarray, centres: np.ndarray, widths: np.ndarray) -> float:
    """Fit the proportions of normal clusters to (3, square) by a few rounds of expectation-maximisation."""
    count = squares.shape[1]
    densities = np.empty((len(centres), count), np.float32)
    for k in range(len(centres)):
        height = np.float32(1 / ((2 * np.pi) ** 1.5 * widths[k].prod()))
        for i in range(count):
            squared = np.float32(0)
            for axis in range(3):
                squared += ((squares[axis, i] - centres[k, axis]) / widths[k, axis]) ** 2
            densities[k, i] = height * fast_exp(max(np.float32(-0.5) * squared, np.float32(-40)))
    shares, total = np.full(len(centres), 1 / len(centres), np.float32), np.empty(count, np.float32)
    for _ in range(6):
        total[:] = STRAY
        for k in range(len(centres)):
            for i in range(count):
                total[i] += shares[k] * densities[k, i]
        for k in range(len(centres)):
            claimed = np.float32(1e-3)
            for i in range(count):
                claimed += shares[k] * densities[k, i] / total[i]
            shares[k] = claimed
        shares /= shares.sum()
    return np.log(total).mean()
