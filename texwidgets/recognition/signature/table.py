"""The signature's features: each one's name, how it is made from a window's means, and its slack.

A transform steadies a mean's variance: roots of shares, logs of sizes, and ratios free of contrast.

Slack is how many times more a feature varies between places of one texture than within a sample of it.
Lighting moves the statistics of grey level most. The values were tuned on Brodatz plates.

Saved models hold a weight for each feature, in this order. A change here needs a new file format.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .means import FLOOR, BandMeans, ColourMeans, TextureMeans
from .scales import Scale

DIRECTIONS = ("right", "down", "down_right", "down_left")
SORTED_STEP = 6
"""Of the landmarks' shares in order of size, every sixth is kept: neighbours in that order say the same."""


class Group(NamedTuple):
    """Features that share a transform, which gives a row for each of `members`."""

    name: str
    members: Sequence[Any]
    transform: Callable[[Any], np.ndarray]
    slack: float

    @property
    def names(self) -> list[str]:
        return [f"{self.name}_{member}" if member != "" else self.name for member in self.members]


SINGLE = ("",)

PAIRS = (
    Group("step", DIRECTIONS, lambda m: m.log_step, 1.5),
    Group("step_evenness", DIRECTIONS, lambda m: np.log(m.root_step**2 + FLOOR) - m.log_step, 1.5),
    Group("step_peakedness", DIRECTIONS, lambda m: np.log(m.squared_step + FLOOR**2) / 2 - m.log_step, 1.5),
    Group("bend", DIRECTIONS, lambda m: np.log(m.bend + FLOOR) - m.log_step, 1.5),
    Group("bend_sign", DIRECTIONS, lambda m: m.bend_sign, 1.5),
    Group("step_sign", DIRECTIONS, lambda m: m.step_sign, 1.5),
    Group("step_level", DIRECTIONS, lambda m: m.step_level(), 1.5),
)
"""Expectations under the two-point PDF, in terms of the pair's difference (step) and sum (level)."""

COLOUR = (
    Group("hue", ("red_green", "yellow_blue"), lambda m: m.mean[1:], 1),
    Group("hue_spread", ("red_green", "yellow_blue"), lambda m: np.log(m.deviation[1:]), 1),
    Group("hue_step", ("red_green", "yellow_blue"), lambda m: m.log_step, 1),
    Group("correlation", ("light_red", "red_yellow", "yellow_light"), ColourMeans.correlation, 1),
)


def texture_groups(scale: Scale, detailed: bool) -> list[Group]:
    """Return the features of one scale. `detailed` adds those that pay off only in large windows."""
    marks = range(scale.landmarks)
    shares = [Group("landmark", marks, lambda m: m.root_shares, 1)]
    if detailed:
        shares.append(Group("landmark_contrast", marks, lambda m: m.root_contrast_shares, 1))
    groups = [
        *shares,
        Group("grey_bin", range(scale.bins), lambda m: m.root_bins, 3),
        *PAIRS,
        Group("skewness", SINGLE, TextureMeans.skewness, 8),
        Group("spread", SINGLE, lambda m: np.log(m.deviation), 8),
    ]
    if scale.step == 1:  # smoothing keeps the brightness, so the other scales would repeat it
        groups.append(Group("brightness", SINGLE, lambda m: m.grey, 8))
    if detailed:
        groups += [_by_size(group, slice(None, None, -SORTED_STEP)) for group in shares]
        groups += [_by_size(group, slice(None)) for group in PAIRS[:5]]  # the rest change sign in a half turn
    return [
        group._replace(name=f"scale{scale.step}_{group.name}", slack=group.slack * scale.slack)
        for group in groups
        if group.members
    ]


def band_groups(count: int) -> list[Group]:
    """Return the features of each band of an image that has several. A spectrum's shape gets no slack."""
    bands = range(count)
    steps = [f"{band}_{direction}" for band in bands for direction in DIRECTIONS]
    return [
        Group("band_mean", bands, lambda m: m.mean, 1),
        Group("band_spread", bands, lambda m: np.log(m.deviation), 1.5),
        Group("band_step", steps, BandMeans.log_steps, 1.5),
        Group("band_correlation_with_next", bands, BandMeans.correlation, 1.5),
    ]


def _by_size(group: Group, kept: slice) -> Group:
    """Sort a group's features by size. They then stay the same when the texture turns."""
    ranks = range(len(group.members))[kept]
    return Group(
        f"{group.name}_sorted", ranks, lambda m: np.sort(group.transform(m), axis=0)[kept], group.slack
    )
