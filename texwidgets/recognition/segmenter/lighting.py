"""Bring a brighter or darker sibling to the light of the painted images.

Matching means and deviations would take a change in the classes' shares for a change of light. So the painted
images' squares are clustered by brightness and contrast, and a new image gets the gain and offset under which
those clusters, in any proportions, explain its own squares best. The darkest and the brightest
things in it are a second clue.
"""

import functools
import math
import warnings
from collections.abc import Callable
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

# Tuned on steel, alloy and aerial scenes, two-phase images and crops, as they came and relit.
CLUSTERS = 8
"""More than an image has kinds of surface, and too few for their proportions to mimic a change of light."""

LEAST_WIDTH = np.array([0.08, 0.1, 0.1])
"""Added to a cluster's deviations in brightness and log contrasts, so that a flat area has a width."""

STRAY = 1e-3
"""The density, in an image's own units, of squares that fit no cluster: they say nothing of the light."""

OVERSHOOT, SHORTFALL = (2, 3), (1, 0.7)
"""The misfit for each deviation by which an end of the range of greys passes the painted images', and the
most that it counts; and the same for falling short, which a missing class can explain."""

PLAY = 0.3
"""So many deviations at each end are chance, and count for nothing."""

EVIDENCE, UNEXPLAINED = 0.25, 0.75
"""A change of light must lower the misfit by this much, and by this part of what it leaves."""

ALIKE = 1.0
"""If matching mean and deviation fits within this of the best, the shares are alike, and it is more exact."""

MOST_SQUARES = 4096
"""How many of the painted images' squares are kept."""

FAINT = 0.02
"""Added to a contrast before its log, as a share of the image's own deviation."""

Greys = dict[int, np.ndarray]
"""For each class that is painted in an image, the quartiles of its grey."""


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
    def fit(cls, signature: Signature, surveys: list[Survey], greys: list[Greys]) -> Self:
        """Bring each image to the light of those before it, if their shared classes then look more alike."""
        self = cls(signature, np.empty((0, 3), np.float32), np.empty((0, 2)), np.empty((0, 2)))
        each: list[np.ndarray] = []
        seen: Greys = {}
        for found, own in zip(surveys, greys, strict=True):
            light = Light()
            if own.keys() & seen.keys():
                choices = [*self.known, self.light_of(found)]
                light = choices[np.argmin([self._disagreement(own, seen, choice) for choice in choices])]
            scale, shift = self._on_grey(light)
            seen = {number: scale * grey + shift for number, grey in own.items()} | seen
            squares, moments = _describe(signature, found)
            each.append(_relit(squares, scale, shift).astype(np.float32))
            kept = np.concatenate([part[: max(MOST_SQUARES // len(each), 1)] for part in each])
            self = cls(signature, kept, np.vstack([self.moments, moments]), np.vstack([self.lights, light]))
        return self

    @property
    def known(self) -> list[Light]:
        """The light of each painted image."""
        return [Light(*pair) for pair in self.lights.tolist()]

    def light_of(self, found: Survey) -> Light:
        """Return the light that suits an image. A painted image gets the one that it was fitted in."""
        if not len(found.lots):
            return Light()
        squares, moments = _describe(self.signature, found)
        same = np.isclose(self.moments, moments, rtol=1e-6, atol=1e-6).all(axis=1)
        if same.any() or moments[1] < 1e-6:
            return self.known[same.argmax()]
        misfit = functools.partial(self._misfit, squares, _ends(squares), moments[1])
        unchanged = min(self.known, key=lambda light: misfit(*self._on_grey(light)))
        scale, shift = self._best_change(squares, misfit, self._on_grey(unchanged))
        matched = self._matched(squares)
        if misfit(*matched) < misfit(scale, shift) + ALIKE:
            scale, shift = matched
        changed = misfit(scale, shift)
        left = changed + math.log(scale)  # in the painted images' units
        if misfit(*self._on_grey(unchanged)) - changed < EVIDENCE + max(UNEXPLAINED * left, -left):
            return unchanged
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

    def _matched(self, squares: np.ndarray) -> tuple[float, float]:
        """Return the scale and the shift that give squares the painted images' mean and deviation."""
        (mean, deviation), (wanted_mean, wanted) = _moments(squares), _moments(self.squares)
        return wanted / deviation, wanted_mean - mean * wanted / deviation

    def _best_change(
        self, squares: np.ndarray, misfit: Callable[[float, float], float], unchanged: tuple[float, float]
    ) -> tuple[float, float]:
        """Return the scale and the shift of grey that fit best."""
        from scipy.optimize import minimize

        mean = squares[:, 0].mean()
        (low, high), (own_low, own_high) = self._own_ends, _ends(squares)

        def change(guess: np.ndarray) -> tuple[float, float]:
            """Read a guess: a log scale, and where the mean then lies. The two hardly interact."""
            scale = math.exp(guess[0])
            return scale, float(guess[1] - scale * mean)

        # Start from the best of: no change; the same contrast, at some brightness; the same two ends.
        same_contrast = math.exp(np.median(self.squares[:, 1]) - np.median(squares[:, 1]))
        scales = [unchanged[0], same_contrast, (high - low + FAINT) / (own_high - own_low or 1)]
        starts = [(math.log(unchanged[0]), unchanged[0] * mean + unchanged[1])]
        for scale in scales:
            places = low + scale * (mean - own_low), high + scale * (mean - own_high), -0.7, 0, 0.7
            starts += [(math.log(scale), place) for place in places]
        start = min(np.array(starts), key=lambda guess: misfit(*change(guess)))
        simplex = start + np.array([[0, 0], [0.15, 0], [0, 0.2]])
        options = {"initial_simplex": simplex, "xatol": 0.01, "fatol": 0.005}
        best = minimize(lambda guess: misfit(*change(guess)), start, method="Nelder-Mead", options=options)
        return change(best.x)

    def _misfit(
        self, squares: np.ndarray, ends: np.ndarray, deviation: float, scale: float, shift: float
    ) -> float:
        """Return how much worse than the painted images' own, in nats, squares fit under a change of grey."""
        beyond = (scale * ends + shift - self._own_ends) * (-1, 1)
        overshoot = np.clip(OVERSHOOT[0] * (beyond - PLAY), 0, OVERSHOOT[1])
        shortfall = np.clip(SHORTFALL[0] * (-beyond - PLAY), 0, SHORTFALL[1])
        log_density = self._log_density(_relit(squares, scale, shift), scale * deviation) + math.log(scale)
        return float(self._own_log_density - log_density + overshoot.sum() + shortfall.sum())

    def _log_density(self, squares: np.ndarray, deviation: float = 1) -> float:
        return _mean_log_density(
            contiguous(squares.T.clip(-1e6, 1e6), np.float32), *self._clusters, np.float32(STRAY / deviation)
        )

    def _disagreement(self, own: Greys, seen: Greys, light: Light) -> float:
        """Return how far the classes' greys, in a light, are from those that they had in earlier images."""
        scale, shift = self._on_grey(light)
        return sum(np.abs(scale * own[n] + shift - seen[n]).sum() for n in own.keys() & seen.keys())

    @functools.cached_property
    def _own_ends(self) -> np.ndarray:
        return _ends(self.squares)

    @functools.cached_property
    def _own_log_density(self) -> float:
        return self._log_density(self.squares)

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
    grey, valid = np.where(found.valid, grey, 0).clip(-1e15, 1e15), found.valid
    counts = valid.sum(axis=(1, 2), dtype=np.float32)
    brightness = grey.sum(axis=(1, 2)) / counts
    variance = (((grey - brightness[:, None, None]) * valid) ** 2).sum(axis=(1, 2)) / counts
    pairs = valid[:, 1:, 1:] & valid[:, :-1, :-1]
    steps = (np.abs(grey[:, 1:, 1:] - grey[:, :-1, :-1]) * pairs).sum(axis=(1, 2))
    step = steps / np.maximum(pairs.sum(axis=(1, 2)), 1)
    deviation = math.sqrt(brightness.var() + variance.mean())
    faint = FAINT * (deviation or 1)
    squares = np.column_stack([brightness, np.log(step + faint), np.log(np.sqrt(variance) + faint)]).astype(
        float
    )
    return squares, np.array([brightness.mean(), deviation])


def _moments(squares: np.ndarray) -> tuple[float, float]:
    """Return the mean and the deviation of the squares' pixels."""
    within = np.exp(2 * squares[:, 2].astype(float)).mean()
    return float(squares[:, 0].mean()), math.sqrt(squares[:, 0].var() + within)


def _ends(squares: np.ndarray) -> np.ndarray:
    """Return the brightness of the darkest and of the brightest squares, but for a few at each end."""
    return np.percentile(squares[:, 0], [0.5, 99.5])


def _relit(squares: np.ndarray, scale: float, shift: float) -> np.ndarray:
    return squares * (scale, 1, 1) + (shift, math.log(scale), math.log(scale))


@fast_kernel
def _mean_log_density(squares: np.ndarray, centres: np.ndarray, widths: np.ndarray, stray: float) -> float:
    """Fit the proportions of normal clusters to (3, square) by a few rounds of expectation-maximisation."""
    count = squares.shape[1]
    densities = np.empty((len(centres), count), np.float32)
    for k in range(len(centres)):
        height = np.float32(1 / ((2 * np.pi) ** 1.5 * widths[k].prod()))
        for i in range(count):
            squared = np.float32(0)
            for axis in range(3):
                squared += ((squares[axis, i] - centres[k, axis]) / widths[k, axis]) ** 2
            densities[k, i] = height * fast_exp(max(np.float32(-0.5) * squared, np.float32(-40)))  # type: ignore[arg-type]
    shares, total = np.full(len(centres), 1 / len(centres), np.float32), np.empty(count, np.float32)
    for _ in range(6):
        total[:] = stray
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
