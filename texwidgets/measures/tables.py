"""Lay rows of features out as a table, by image, region and band."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from ..images.pixels import Pixels
from .binning import BinRule, OneBinError
from .matrices import Pairing
from .rows import Rows, measure_image, measure_regions


class Subject(NamedTuple):
    """An image to measure, with and without its mask, and its label image if it has one."""

    pixels: Pixels
    unmasked: Pixels
    labels: np.ndarray | None
    pairing: Pairing


class Sheet(NamedTuple):
    """One image's part of a table. The arrays of `rows` begin with the axes (region, band).

    `numbers` and `bands` are None where there is no such dim. `failure` says why nothing could be binned.
    """

    name: str
    pairing: Pairing
    numbers: np.ndarray | None
    bands: list[Any] | None
    sizes: np.ndarray
    rows: Rows
    failure: OneBinError | None


def band_labels(pixels: Pixels) -> list[Any]:
    """Return the image's own labels for its bands, or their positions."""
    source = pixels.source
    dims = [] if source is None else [d for d in source.dims if d not in pixels.dims and d in source.coords]
    if source is not None and dims and source.sizes[dims[0]] == pixels.band_count:
        return source[dims[0]].values.tolist()
    return list(pixels.band_names or range(pixels.band_count))


def measure_subject(subject: Subject, rule: BinRule, names: Sequence[str]) -> Sheet:
    """Measure each region in each band. Colour is one band, its luminance."""
    pixels, unmasked, labels, pairing = subject
    apart = pixels.band_count not in (1, 3)
    greys = [(pixels.band(i), unmasked.band(i)) for i in range(pixels.band_count if apart else 0)]
    numbers, sizes, columns, failures = None, np.zeros(1), [], []
    for grey, whole in greys or [(pixels, unmasked)]:
        if labels is not None:
            numbers, sizes, rows = measure_regions(grey, labels, rule, pairing, names)
        else:
            sizes = np.array([math.prod(grey.shape) if grey.valid is None else int(grey.valid.sum())])
        try:
            if labels is not None:
                rule.require_narrow_bins(whole)
            else:
                rows = measure_image(grey, rule.require_bins(grey, whole), pairing, names)
        except OneBinError as error:
            failures.append(error)
            blank = measure_image(grey, None, pairing, names)
            rows = Rows(*(array.repeat(len(sizes), axis=0) for array in blank))
        columns.append(rows)
    rows = Rows(*(np.array(arrays).swapaxes(0, 1) for arrays in zip(*columns, strict=True)))
    failure = failures[0] if len(failures) == len(columns) else None
    bands = band_labels(pixels) if apart else None
    return Sheet(pixels.name, pairing, numbers, bands, sizes, rows, failure)


def build_table(sheets: Sequence[Sheet], keys: list[Any] | None, names: Sequence[str]) -> xr.DataArray:
    """Join the images' sheets. A region that an image lacks is a row of NaN with no pixels."""
    first = sheets[0]
    _require_alike(sheets)
    numbers = [np.zeros(1, np.int64) if sheet.numbers is None else sheet.numbers for sheet in sheets]
    regions = np.unique(np.concatenate(numbers, dtype=np.int64, casting="unsafe"))
    if not regions.size:
        raise ValueError("labels is 0 all over the image: number the regions from 1.")
    all_failed = all(sheet.failure and sheet.sizes.max(initial=0) > 1 for sheet in sheets)
    if first.failure is not None and all_failed:
        raise first.failure  # not one odd image, but bins that suit none

    def spread(arrays: Sequence[np.ndarray], fill: float) -> np.ndarray:
        table = np.full((len(sheets), len(regions), *arrays[0].shape[1:]), fill, arrays[0].dtype)
        for index, array in enumerate(arrays):
            table[index, np.searchsorted(regions, numbers[index])] = array
        return table

    features, pairs, bins = zip(*(sheet.rows for sheet in sheets), strict=True)
    start, stop, width, levels, _ = np.moveaxis(spread(bins, np.nan), -1, 0)
    dims = ("image", "label", "band", "direction", "feature")
    coords: dict[str, Any] = {
        "feature": list(names),
        "pixels": (dims[:2], spread([sheet.sizes for sheet in sheets], 0)),
        "pairs": (dims[:4], spread(pairs, 0)),
        "levels": (dims[:3], np.nan_to_num(levels).astype(np.int64)),
        "minimum": (dims[:3], start),
        "maximum": (dims[:3], stop),
        "bin_width": (dims[:3], width),
        **(first.pairing.direction_coords() if first.pairing.per_direction else {}),
    }
    given = {"image": keys, "label": None if first.numbers is None else regions, "band": first.bands}
    coords |= {dim: labels for dim, labels in given.items() if labels is not None}
    table = xr.DataArray(spread(features, np.nan), coords, dims, "haralick", first.pairing.settings())
    return table.squeeze([dim for dim in dims if dim not in coords])


def _require_alike(sheets: Sequence[Sheet]) -> None:
    """Refuse images whose rows would not mean the same."""
    first = sheets[0]
    for sheet in sheets[1:]:
        both = f"{first.name} and {sheet.name}"
        shared_rule = sheet.pairing.aggregate == first.pairing.aggregate
        if not (shared_rule and len(sheet.pairing.directions) == len(first.pairing.directions)):
            raise ValueError(f"{both} are an image and a volume: give one kind, or aggregate='2D_avg'.")
        if sheet.bands != first.bands:
            found = " and ".join(str(s.bands or "grey or colour") for s in (first, sheet))
            raise ValueError(f"{both} have different bands ({found}): pick the same ones from each.")
        if (sheet.numbers is None) != (first.numbers is None):
            raise ValueError(f"Only one of {both} has labels: give labels for every image, or for none.")
