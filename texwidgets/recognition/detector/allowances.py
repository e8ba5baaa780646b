"""Variation that a sample cannot show, but that leaves its texture the same."""

import functools

import numpy as np

from .. import views
from ..signature import CELL, Signature

TURN = 14
"""A turn of this many degrees counts as much as two small windows differ. Tuned on Brodatz plates."""

LIGHT = 0.5
"""So does a change of all the bands by this many deviations, or of their log contrast by half as much."""

SHIFT_WEIGHT = 4
"""The weight of the changes that shifts by parts of a pixel make: the least that passes fine weaves."""

_SHIFTS = 4  # along each axis; three miss the half pixel, which matters most
_PATCH = 40  # in a smaller one, noise hides which way a shift moves the features
_LOBES = 8  # enough to shift a period of three pixels


def room_for_turns_and_light(signature: Signature, planes: np.ndarray) -> np.ndarray:
    """Return a covariance of the features that covers a slight turn, and a change of light in all bands."""
    changes = np.vstack([_turning(signature, planes), _relighting(signature)]).astype(np.float32)
    return changes.T @ changes


def room_for_shifts(signature: Signature, planes: np.ndarray) -> np.ndarray:
    """Return a covariance of the features that covers any shift against the pixels."""
    shifts = _shifting(signature, planes).astype(np.float32)
    room = shifts.T @ shifts
    room[np.diag_indices(len(room))] *= 2  # for the shifts between those tried
    return room


def noise_variances(signature: Signature) -> np.ndarray:
    """Return each feature's variance among windows of seeded noise, times the windows' area."""
    bandwidth = signature.bandwidth / signature.rule
    return _measure_noise(signature.order, bandwidth, signature.colour, signature.bands)


def _turning(signature: Signature, planes: np.ndarray) -> np.ndarray:
    planes = views.middle(planes, 64)
    (left, left_coverage), (right, right_coverage) = (
        signature.mean(views.warp(planes, degrees)) for degrees in (10, -10)
    )
    return (left - right) * (TURN / 20 if left_coverage and right_coverage else 0)


def _relighting(signature: Signature) -> np.ndarray:
    """Return how the bands' features change with the brightness, and with the contrast, of all the bands."""
    groups = np.array([group.name for group in signature.groups for _ in group.members])
    return LIGHT * np.array([groups == "band_mean", np.isin(groups, ["band_spread", "band_step"]) / 2])


def _shifting(signature: Signature, planes: np.ndarray) -> np.ndarray:
    """Return (shift, feature): the changes when a patch moves by each quarter of a pixel along y and x.

    In a weave whose period is a whole number of pixels, every thread meets the pixels in the same way, and
    another photograph of it will differ in just that.
    """
    inside = (min(planes.shape[1:]) - _LOBES) // CELL * CELL  # away from the border, where shifts ring
    side = max(min(_PATCH + 2 * (signature.reach - CELL), inside), 2 * signature.reach + 2 * CELL)
    planes = views.middle(planes, side + 2 * _LOBES)
    down, across = (_interpolators(size, side) for size in planes.shape[1:])
    shifted = down[:, None, None] @ np.nan_to_num(planes) @ across.mT[None, :, None]
    shifted[..., np.isnan(views.middle(planes, side))] = np.nan
    # Stack the copies, with a gap that no neighbourhood spans, so that one pass reads them all.
    copies, height = _SHIFTS**2, side + signature.reach
    stacked = np.full((len(planes), copies, height, shifted.shape[-1]), np.nan, np.float32)
    stacked[:, :, : shifted.shape[-2]] = shifted.reshape(copies, *shifted.shape[2:]).swapaxes(0, 1)
    cells = signature.cells(stacked.reshape(len(planes), copies * height, -1))
    count = cells.shape[0] * cells.shape[1]
    sums = [part[:, :count].reshape(len(part), copies, -1).sum(axis=2) for part in cells.sums]
    blocks, coverage = signature.features(sums, side**2)
    features = np.concatenate(blocks).T
    return (features[1:] - features[0]) * np.sqrt(SHIFT_WEIGHT / copies * coverage[1:, None])


def _interpolators(size: int, side: int) -> np.ndarray:
    """Return (shift, to, from): Lanczos weights that move the middle `side` of `size` pixels."""
    targets = np.arange(min(side, size)) + max((size - side) // 2, 0)
    apart = (targets + np.arange(_SHIFTS)[:, None] / _SHIFTS)[..., None] - np.arange(size)
    weights = np.sinc(apart) * np.sinc(apart / _LOBES) * (np.abs(apart) < _LOBES)
    return (weights / weights.sum(axis=-1, keepdims=True)).astype(np.float32)


@functools.lru_cache(16)
def _measure_noise(order: int, bandwidth: float, colour: bool, bands: int) -> np.ndarray:
    signature = Signature.for_planes(order, bandwidth, colour, bands)
    count, side, window = 1 + 2 * colour + bands, 96, 8
    frequency = np.hypot(np.fft.fftfreq(side)[:, None], np.fft.rfftfreq(side))
    white = np.random.RandomState(0).normal(size=(count + 1, side, side))
    noise = np.fft.irfft2(np.fft.rfft2(white) / (frequency + 0.05) ** 1.5)  # as photographs fall off
    noise /= noise.std()
    grey = noise[0] * np.exp(noise[-1] / 4)  # whose contrast varies, as theirs does
    planes = 0.3 * noise[:-1]  # and whose hues, and bands' departures from the grey, are weak
    planes[0] = grey
    features, coverage = signature.windows(signature.cells(planes.astype(np.float32)), window)
    return np.concatenate(features)[:, coverage > 0.99].var(axis=1) * window**2
