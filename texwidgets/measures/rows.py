"""Measure one image, or every region of a label image, as rows of features."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..compute.threads import kernel, run_parallel, split
from ..images.pixels import Pixels
from .binning import NO_BINS, BinRule, Bins, encode_row
from .formulas import FEATURES
from .matrices import (
    Pairing,
    count_matrices,
    count_run,
    flat_layout,
    new_tables,
    shape_3d,
)
from .spans import Span, grey_values, ranges, tail_length
from .summaries import CountedMatrices, new_summaries, summarise

BATCH = 128
"""Regions measured together: enough to spread NumPy's cost a call, and their summaries stay in cache."""


class Rows(NamedTuple):
    """For each region: its features (direction, feature), its number of pairs, and its `Bins` as numbers."""

    features: np.ndarray
    pairs: np.ndarray
    bins: np.ndarray


def measure_image(pixels: Pixels, bins: Bins | None, pairing: Pairing, names: Sequence[str]) -> Rows:
    """Return the one row of an image, counted tile by tile. Without bins it is NaN."""
    steps, each = pairing.steps(pixels), _matrices_each(pairing)
    parts = [pixels[z] for z in range(pixels.shape[0])] if pairing.by_slice else [pixels]
    summaries = new_summaries(len(parts) * each, bins.levels if bins else 1)

    def count(index: int) -> None:
        assert bins is not None
        summarise(count_matrices(parts[index], bins, steps), pairing.merged, summaries[index * each :])

    run_parallel(count, range(len(parts) if bins else 0), label="Counting pairs")
    return _average(summaries, np.array([len(parts)]), np.array([bins or NO_BINS]), pairing, names)


def measure_regions(
    pixels: Pixels, labels: np.ndarray, rule: BinRule, pairing: Pairing, names: Sequence[str]
) -> tuple[np.ndarray, np.ndarray, Rows]:
    """Return the numbers of the regions, their counts of valid pixels, and a row for each.

    The pixels are read once, as runs along the rows, so the time does not depend on the regions' shapes.
    """
    numbers, runs, firsts = _find_runs(labels, pixels.valid)
    if not len(numbers):
        blank = measure_image(pixels, None, pairing, names)
        return numbers, np.zeros(0, np.int64), Rows(*(array[:0] for array in blank))
    values, dtype = grey_values(pixels), pixels.values.dtype
    strides, jumps = flat_layout(pixels.shape, pairing.steps(pixels))
    slices, rows = np.divmod(runs[:, 0], shape_3d(pixels.shape)[1])
    places = slices * strides[0] + rows * strides[1] + runs[:, 1]
    sheets = slices if pairing.by_slice else np.zeros_like(slices)  # a region's runs that share matrices
    outlying: list[tuple[int, Span]] = []

    def measure(batch: tuple[int, int]) -> tuple[np.ndarray, Rows]:
        own = slice(firsts[batch[0]], firsts[batch[1]])
        starts = firsts[batch[0] : batch[1] + 1] - own.start
        gathered, found = _gather(values, runs[own]), np.empty((len(starts) - 1, 5))
        lengths = np.ascontiguousarray(runs[own, 2])
        _survey(gathered, lengths, starts, rule.stretches, found)
        spans = list(zip(numbers[slice(*batch)].tolist(), map(Span._make, found.tolist()), strict=True))
        outlying.extend((number, span) for number, span in spans if span.has_outliers)
        bins = np.array([rule.fit(span, dtype, f"label {number}") or NO_BINS for number, span in spans])
        counts = _count_sheets(sheets[own], starts)
        levels = max(int(bins[:, 3].max()), 1)
        summaries = new_summaries(counts.sum() * _matrices_each(pairing), levels)
        tables = new_tables(len(jumps), levels, len(gathered))
        runs_of = places[own], lengths, sheets[own], starts
        _count_regions(gathered, *runs_of, bins, jumps, pairing.merged, tables, summaries)
        return found[:, 0].astype(np.int64), _average(summaries, counts, bins, pairing, names)

    batches = split(len(numbers), most=BATCH)
    sizes, parts = zip(*run_parallel(measure, batches, label="Measuring regions"), strict=True)
    for number, span in sorted(outlying):
        if rule.warn_of_outliers(span, f"label {number}, and perhaps others,"):
            break
    return numbers, np.concatenate(sizes), Rows(*map(np.concatenate, zip(*parts, strict=True)))


def _matrices_each(pairing: Pairing) -> int:
    return 1 if pairing.merged else len(pairing.directions)


def _average(
    summaries: np.ndarray, sheets: np.ndarray, bins: np.ndarray, pairing: Pairing, names: Sequence[str]
) -> Rows:
    """Average the features of each region's matrices that have a pair. It has `sheets` sets of them."""
    each = _matrices_each(pairing)
    levels: Any = np.maximum(bins[:, 3], 1)
    levels = int(levels[0]) if (levels == levels[0]).all() else np.repeat(levels, sheets * each)[:, None]
    matrices = CountedMatrices(summaries, levels)
    used = matrices.pairs > 0
    features = [FEATURES[name].of(matrices) for name in names]
    table = np.array([*features, used, matrices.pairs]) * used
    by_sheet = table.T.reshape(-1, each, len(table))
    totals = np.add.reduceat(by_sheet, sheets.cumsum() - sheets)
    if not pairing.per_direction:
        totals = totals.sum(axis=1, keepdims=True)
    with np.errstate(invalid="ignore"):  # no pair gives 0 / 0
        return Rows(totals[..., :-2] / totals[..., -2:-1], totals[..., -1].astype(np.int64), bins)


def _find_runs(labels: np.ndarray, valid: np.ndarray | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the regions' numbers, their runs as (row, column, length), and each region's first run."""
    width = labels.shape[-1]
    flat = labels.reshape(-1)
    begins = np.ones(flat.size, bool)
    np.not_equal(flat[1:], flat[:-1], out=begins[1:])
    if valid is not None:
        valid = valid.reshape(-1)
        begins[1:] |= valid[1:] != valid[:-1]
    begins[::width] = True
    starts = np.flatnonzero(begins)
    owners, lengths = flat[starts], np.diff(starts, append=flat.size)
    numbers = np.unique(owners[owners != 0])
    kept = np.flatnonzero(owners != 0 if valid is None else (owners != 0) & valid[starts])
    kept = kept[np.argsort(owners[kept], kind="stable")]
    runs = np.column_stack([*np.divmod(starts[kept], width), lengths[kept]])
    return numbers, runs, np.append(np.searchsorted(owners[kept], numbers), len(kept))


@kernel
def _gather(values: np.ndarray, runs: np.ndarray) -> np.ndarray:
    gathered, done = np.empty(runs[:, 2].sum()), 0
    for run in range(len(runs)):
        source, target = values[runs[run, 0], runs[run, 1] :], gathered[done:]
        for i in range(runs[run, 2]):
            target[i] = source[i]
        done += runs[run, 2]
    return gathered


@kernel
def _survey(
    values: np.ndarray, lengths: np.ndarray, firsts: np.ndarray, outliers: bool, spans: np.ndarray
) -> None:
    """Write each region's `Span`."""
    done = 0
    for region in range(len(spans)):
        count = lengths[firsts[region] : firsts[region + 1]].sum()
        keep = tail_length(count) if outliers else 1
        own = values[done : done + count]
        span = spans[region]
        span[0] = count
        span[1], span[2], span[3], span[4], _ = ranges(own, -own, keep)
        done += count


@kernel
def _count_sheets(sheets: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    """Return how many sets of matrices each region has: one a slice, or one in all."""
    counts = np.ones(len(firsts) - 1, np.int64)
    for region in range(len(counts)):
        for run in range(firsts[region] + 1, firsts[region + 1]):
            counts[region] += sheets[run] != sheets[run - 1]
    return counts


@kernel
def _count_regions(
    values: np.ndarray,
    places: np.ndarray,
    lengths: np.ndarray,
    sheets: np.ndarray,
    firsts: np.ndarray,
    all_bins: np.ndarray,
    jumps: Any,
    merged: bool,
    tables: np.ndarray,
    summaries: np.ndarray,
) -> None:
    """Paint each region's codes alone on a blank sheet, count its pairs, and rub it out again."""
    reach, extent = 0, 0
    for k in range(len(jumps)):
        reach = max(reach, int(np.int64(jumps[k])))
    for region in range(len(all_bins)):
        first, last = firsts[region], firsts[region + 1] - 1
        if last >= first:
            extent = max(extent, places[last] + lengths[last] - places[first])
    blank = np.uint16((len(tables) - 1) * len(jumps))
    codes, every = np.full(extent + reach, blank), np.ones(values.size, np.bool_)
    counts = tables.reshape(-1)
    each, done, written = 1 if merged else len(jumps), 0, 0
    for region in range(len(all_bins)):
        first, stop = firsts[region], firsts[region + 1]
        start, end, width, levels, slack = all_bins[region]
        bins = Bins(start, end, width, int(levels), slack)
        origin = places[first] if first < stop else 0
        for run in range(first, stop):
            if bins.levels:
                own = values[done : done + lengths[run]]
                encode_row(own, every, bins, len(jumps), codes[places[run] - origin :])
            done += lengths[run]
        for run in range(first, stop):
            count_run(codes, places[run] - origin, lengths[run], jumps, len(tables), 0, counts)
            if run + 1 == stop or sheets[run + 1] != sheets[run]:
                summarise(tables, merged, summaries[written:])
                counts[:] = 0
                written += each
        written += each if first == stop else 0
        for run in range(first, stop):
            codes[places[run] - origin : places[run] - origin + lengths[run]] = blank
