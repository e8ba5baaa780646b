"""A fitted texture: all that is needed to map it, and how it is fitted."""

from dataclasses import dataclass

import numpy as np

from ...images.pixels import Pixels
from .. import views
from ..metric import Metric
from ..signature import CELL, Signature
from .heldout import count_examples, fit_sharpening, held_out_distances, some_whole, summarise
from .law import DRIFT, Law
from .pieces import sample_pieces
from .sample import SampleWindows, Scatter
from .sharpening import LEAST_COVERAGE, Sharpening
from .verdict import PeakLaw
from .windows import Reader

RIVAL_WEIGHT = 0.3
"""In the score, the weight of the texture that best explains a window. Tuned on Brodatz mosaics."""

SEGMENTED_DRIFT = 0.45
"""The share of the drift that a two-valued image is allowed: its structure's, without a camera's."""

_KEPT_WINDOWS, _KEPT_LEVELS = 32, 1000


class SmallSampleError(ValueError):
    """A sample is too small or too thin to calibrate a p-value."""


@dataclass(frozen=True, eq=False)
class Texture:
    """A fitted texture.

    Attributes
    ----------
    examples
        (window, feature): some of the sample's windows, whitened. A rival must differ from them all.
    held_out
        The values of t of some held-out windows, to show beside a pixel's.
    peaks
        The law for whole images, or None if the sample was too small to calibrate. Then `law` is a guess,
        which serves `match` but gives no p-value.
    own_limit
        A texture of the image whose centre has a greater squared distance is a rival, border or no border.
        It stands in for the p-value that a small region lacks.
    """

    reader: Reader
    metric: Metric
    sharpening: Sharpening
    law: Law
    examples: np.ndarray
    held_out: np.ndarray
    peaks: PeakLaw | None
    rival_weight: float = RIVAL_WEIGHT
    own_limit: float = 1e30


def fit_texture(signature: Signature, images: list[Pixels], window: int) -> Texture:
    """Fit the metric to the whole sample, and the laws to those of its examples that repeat no other."""
    reader = Reader(signature, window)
    pieces, originals = sample_pieces(reader, images)
    sample = SampleWindows.read(reader, pieces)
    repeats = any(piece.example not in originals for piece in pieces)
    distinct = sample.only(originals) if repeats else sample
    _require_size(distinct, images, repeats)
    metric, squared = held_out_distances(distinct)
    if repeats:
        metric = Scatter(sample).metric()
    coverage = np.where(np.isnan(squared), 0, distinct.coverage)
    if coverage.max() < 2 * LEAST_COVERAGE:
        raise _too_small(distinct, images, repeats)
    sharpening = fit_sharpening(squared, coverage)
    held_out = summarise(distinct, metric, squared, sharpening, _drift(distinct, len(images)))
    law = Law.fit(held_out, sharpening.exponent)
    shown = law.standardise(held_out.levels[views.spread_out(len(held_out.levels), _KEPT_LEVELS)])
    return Texture(
        reader,
        metric,
        sharpening,
        law,
        kept_windows(sample, metric),
        shown,
        PeakLaw.fit(held_out),
    )


def _drift(sample: SampleWindows, images: int) -> float:
    """Return the allowance for drift. Its powers were tuned on Brodatz plates."""
    # Each example shows some of the drift, but slices of one volume share its lighting and focus.
    drift = DRIFT / min(count_examples(sample), images) ** 0.25
    drift *= max(sample.reader.window / 25, 1) ** 0.5  # in a wider window, the same drift stands out more
    return drift * SEGMENTED_DRIFT if sample.is_segmented else drift


def _require_size(sample: SampleWindows, images: list[Pixels], repeats: bool) -> None:
    if _valid_area(sample) < _needed_side(sample.reader) ** 2 or sample.coverage.max() < 2 * LEAST_COVERAGE:
        raise _too_small(sample, images, repeats)


def _too_small(sample: SampleWindows, images: list[Pixels], repeats: bool) -> SmallSampleError:
    size = " x ".join(map(str, images[0].shape)) if len(images) == 1 else "in pieces"
    area = f"{_valid_area(sample)} valid pixels" + (", leaving out those that repeat others" * repeats)
    side = _needed_side(sample.reader)
    return SmallSampleError(
        f"{images[0].name.partition('[0]')[0]} ({size}, {area}) is too small or too thin to calibrate "
        f"window={sample.reader.window}: give at least {side} x {side} valid pixels, or a smaller window."
    )


def _needed_side(reader: Reader) -> int:
    """A quarter of the sample must hold a window. A high order loses more at the edges."""
    return max(2 * reader.window, 24) + 2 * (reader.signature.reach - CELL)


def _valid_area(sample: SampleWindows) -> int:
    return sum(int(np.isfinite(piece.planes[0]).sum()) for piece in sample.pieces)


def kept_windows(sample: SampleWindows, metric: Metric) -> np.ndarray:
    """Return a few of the sample's windows, whitened, for `Texture.examples`."""
    return metric.whiten(sample.large[:, some_whole(sample.large_weights, _KEPT_WINDOWS)])
