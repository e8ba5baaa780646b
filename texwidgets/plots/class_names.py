"""Classes' and files' names, kept short, distinct and off each other."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import parts
from .marks import Line, Mark, Span, Text

PANEL = np.array([270, 215])
"""The pixels across and up a panel of classes in an explorer, which is the least room that it gets."""

LETTER, LINE = 6.2, 13
"""The pixels across a letter, and from one line of text to the next."""


def distinct(names: Any, length: int = 14) -> tuple[str, ...]:
    """Return names cut to about `length` letters. Where both ends agree, what lies between them is kept.

    >>> distinct(["2024_sample_A_polished_x50", "2024_sample_B_polished_x50", "wool"])
    ('202…ple_A_pol…', '202…ple_B_pol…', 'wool')
    """
    names = [str(name) for name in names]
    ends = parts.short(names, length)
    cut = []
    for name, short in zip(names, ends, strict=True):
        twins = [other for other, same in zip(names, ends, strict=True) if same == short and other != name]
        if twins:
            differs = max(_agreeing(name, other) for other in twins)
            start = max(min(differs - (length - 5) // 2, len(name) - length + 4), 3)
            stop = start + length - 5
            short = name[:3] + "…" * (start > 3) + name[start:stop] + "…" * (stop < len(name))
        cut.append(short)
    return tuple(f"{i + 1} {short}" if cut.count(short) > 1 else short for i, short in enumerate(cut))


def labels(
    names: Sequence[str],
    colours: Sequence[str],
    anchors: np.ndarray,
    dots: np.ndarray,
    limits: Sequence[Span],
) -> list[Mark]:
    """Return each name near its (x, y), clear of the other names and, if it can be, of the `dots`.

    A line of its colour leads to each. A name that finds no room is left out; the first are placed first.
    """
    low, size = np.array(limits)[:, 0], np.diff(limits)[:, 0]
    dots = (dots - low) / size * PANEL
    spots = np.stack(np.meshgrid(*(np.arange(0, side, 6) for side in PANEL)), axis=-1).reshape(-1, 2)
    taken: list[tuple[np.ndarray, np.ndarray]] = []
    marks: list[Mark] = []
    for name, colour, anchor in zip(names, colours, (anchors - low) / size * PANEL, strict=True):
        half = np.array([LETTER * sum(1.6 if ord(c) >= 0x2E80 else 1 for c in name) + 4, LINE]) / 2
        free = ((spots >= half) & (spots <= PANEL - half)).all(axis=1)
        for middle, other in taken:
            free &= (np.abs(spots - middle) >= half + other).any(axis=1)
        gaps = np.hypot(*(np.abs(spots - anchor) - half).clip(0).T)
        near = np.flatnonzero(free)[np.argsort(gaps[free], kind="stable")[:400]]
        if not len(near):
            continue
        across, up = (np.abs(spots[near, None, i] - dots[:, i]) < half[i] + 3 for i in (0, 1))
        off_centre = np.hypot(*(spots[near] - anchor).T) / 10
        best = spots[near[np.argmin(gaps[near] + off_centre + 15 * (across & up).sum(axis=1))]]
        taken.append((best, half))
        x, y = (np.array([best, anchor, anchor.clip(best - half, best + half)]) / PANEL * size + low).T
        marks += [Line(x[1:], y[1:], colour, width=1, data=((), ())), Text(x[0], y[0], name)]
    return marks


def _agreeing(a: str, b: str) -> int:
    """Count the letters with which two names both start."""
    return next((i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))
