"""Co-occurrence features of an image, of each of its regions, or of each of many images."""

import functools
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
import xarray as xr

from ..checks import refuse
from ..compute.threads import run_parallel, serial
from ..images.intake import Image, Sample, as_pixels, list_items
from ..images.masks import as_labels, is_one_label, is_slices
from .binning import BinRule
from .formulas import FEATURES, check_features
from .matrices import Pairing
from .rows import measure_image
from .tables import Subject, build_table, measure_subject

SMALL = 2**16
"""Arrays under this size take most of their time in Python, where threads get in each other's way."""


def haralick(
    image: "Sample | Mapping[Any, Image]",
    *,
    mask: Any = None,
    labels: Any = None,
    features: str | Sequence[str] | None = None,
    levels: int | None = None,
    bin_width: float | None = None,
    minimum: float | None = None,
    value_range: tuple[float, float] | None = None,
    distance: int = 1,
    aggregate: str | None = None,
    per_direction: bool = False,
    channel_axis: int | None = None,
) -> xr.DataArray:
    """Return the 25 grey-level co-occurrence features, as IBSI defines them.

    The image is not equalised. Pairs are symmetric, lie in 4 directions in a slice and 13 in a volume, and
    count only if both ends are valid and in one region. Levels are numbered from 1, and entropies are in
    bits. Each region and each image is binned by its own values, unless `value_range`, or `bin_width` with
    `minimum`, fixes the bins.

    Parameters
    ----------
    image : array, DataArray, path, or a list or dict of them
        An image or a volume. Three channels are seen as luminance, and any other bands are measured one by
        one. A list or a dict gives a row for each image.
    mask : array, path, slices or (labels, number), optional
        Where the image is to be used (nonzero). For several images, one for all or a list with one for each.
    labels : array or path, optional
        Whole numbers, 0 for none. Each other number is a region, and gets a row. For several images, one for
        all or a list with one for each. A Dask-backed image is loaded.
    features : str or list of str, optional
        Which features to return; all by default.
    levels : int, optional
        A fixed number of bins, up to 1024, between the lowest and highest valid values: the level of x is
        ``floor(levels * (x - low) / (high - low)) + 1``, and that of `high` is `levels`. The default is 64
        such bins, except that a few pixels far from the rest, such as hot ones, do not set `low` or `high`,
        and join the end bins.
    bin_width : float, optional
        A fixed bin size in place of `levels`: the level of x is ``floor((x - low) / bin_width) + 1``.
    minimum : float, optional
        Where the first bin starts, if not at the lowest valid value. With `bin_width`, it makes levels mean
        the same in every image: -1000 for Hounsfield units, say.
    value_range : (float, float), optional
        The `low` and `high` for `levels`, whatever the image holds. Values beyond them join the end bins.
    distance : int, default 1
        How many pixels apart a pair lies, along each axis of its direction.
    aggregate : {"2D_avg", "2D_comb", "2_5D_avg", "2_5D_comb", "3D_avg", "3D_comb"}, optional
        "2D_" has a matrix for each slice and direction, "2_5D_" adds the slices up, and "3D_" pairs across
        slices too. Then "avg" averages the matrices' features, and "comb" adds the directions up first.
        By default "2D_avg" for an image and "3D_avg" for a volume. A matrix with no pair is left out.
    per_direction : bool, default False
        Keep the directions apart, along ``direction``. "x+y" is a step up both coordinates: right and down
        in a bare array.
    channel_axis : int, optional
        The axis of a bare array that holds bands.

    Returns
    -------
    xarray.DataArray
        Dims ([image,] [label,] [band,] [direction,] feature). Features are named by IBSI's tags without
        their "cm_". Where a matrix holds a single level, "corr" is 1 and "info_corr1" is 0. The attributes
        record the bins. A table has them as coordinates, with each row's count of `pixels` and `pairs`; a
        row that cannot be measured is NaN. ``table.to_pandas()`` is a DataFrame of the features, and
        ``table.to_dataset("feature").to_dataframe()`` has the counts too.

    See Also
    --------
    haralick_map : The same features in a moving window.
    two_point_pdf : The co-occurrence matrices themselves.

    References
    ----------
    Haralick, Shanmugam and Dinstein, "Textural features for image classification", IEEE Trans. SMC 3 (1973).

    Zwanenburg et al., "The Image Biomarker Standardization Initiative", Radiology 295 (2020).

    Examples
    --------
    The three pairs in this row differ by 0, 1 and 2 levels:

    >>> features = haralick([[5, 5, 6, 8]], bin_width=1)
    >>> float(features.sel(feature="dissimilarity")), round(float(features.sel(feature="contrast")), 3)
    (1.0, 1.667)

    Its first three pixels as one region, and the last as another, which has no pair:

    >>> table = haralick([[5, 5, 6, 8]], labels=[[1, 1, 1, 2]], bin_width=1)
    >>> table.sel(feature="contrast").values, table.pixels.values
    (array([0.5, nan]), array([3, 1]))
    """
    rule = BinRule.check(levels, bin_width, minimum, value_range)
    names = check_features(features, FEATURES)
    keys, items = _keys_and_items(image)

    def prepare(name: str, item: Any, mask: Any, labels: Any) -> Subject:
        many = keys is not None
        whole = as_pixels(
            item, name=name, lazy=labels is None, bands=True, channel_axis=channel_axis, empty=many
        )
        pixels = whole if mask is None else as_pixels(whole, mask, name=name, lazy=True, empty=many)
        pairing = Pairing.check(aggregate, distance, per_direction, pixels.ndim)
        return Subject(pixels, whole, None if labels is None else as_labels(labels, pixels), pairing)

    if keys is not None:
        masks, label_images = _one_each(mask, keys, items, "mask"), _one_each(labels, keys, items, "labels")
        tasks = zip(items, masks, label_images, strict=True)
        small = all(isinstance(item, np.ndarray | xr.DataArray) and item.size < SMALL for _, item in items)
        with serial() if small else nullcontext():
            sheets = run_parallel(
                lambda task: measure_subject(prepare(*task[0], *task[1:]), rule, names),
                tasks,
                label="Measuring images",
            )
        return build_table(sheets, [key if np.isscalar(key) else str(key) for key in keys], names)
    subject = prepare(*items[0], mask, labels)
    if labels is not None or subject.pixels.band_count not in (1, 3):
        return build_table([measure_subject(subject, rule, names)], None, names)
    return _measure_alone(subject, rule, names)


def _measure_alone(subject: Subject, rule: BinRule, names: tuple[str, ...]) -> xr.DataArray:
    """Measure one grey or colour image. What would be a row of NaN in a table is an error here."""
    pixels, pairing = subject.pixels, subject.pairing
    bins = rule.require_bins(pixels, subject.unmasked)
    rows = measure_image(pixels, bins, pairing, names)
    if not rows.pairs.any():
        apart = "side by side" if pairing.distance == 1 else f"distance={pairing.distance} apart"
        raise ValueError(f"{pixels.name} is too small: no two of its valid pixels are {apart}.")
    template = _template(names, pairing)
    result = template.copy(deep=False, data=rows.features.reshape(template.shape))
    result.attrs = {**pairing.settings(), **bins.settings()}
    return result


@functools.lru_cache(maxsize=16)
def _template(names: tuple[str, ...], pairing: Pairing) -> xr.DataArray:
    """Build the labels once: for a small image, that takes longer than counting does."""
    coords = {"feature": list(names), **(pairing.direction_coords() if pairing.per_direction else {})}
    dims = ["direction", "feature"] if pairing.per_direction else ["feature"]
    return xr.DataArray(np.zeros([len(coords[dim]) for dim in dims]), coords, dims, "haralick")


def _keys_and_items(image: Any) -> tuple[list[Any] | None, list[tuple[str, Any]]]:
    """Return what to call the rows (None for one image), and each image with its name in messages."""
    if isinstance(image, Mapping) and not isinstance(image, xr.Dataset):
        if not image:
            raise ValueError("image is an empty dict: give at least one image.")
        return list(image), [(f"image[{key!r}]", item) for key, item in image.items()]
    items = list_items(image, "image")
    return None if items[0][0] == "image" else list(range(len(items))), items


def _one_each(given: Any, keys: list[Any], images: list[tuple[str, Any]], name: str) -> list[Any]:
    """Return a mask or labels for each image, from one for them all, or a list, a dict or a stack of them."""
    if isinstance(given, Mapping) and not isinstance(given, xr.Dataset):
        if missing := [key for key in keys if key not in given]:
            raise refuse(name, given, f"it has nothing for the image {missing[0]!r}; give one for each")
        return [given[key] for key in keys]
    if given is None or is_slices(given) or is_one_label(given):
        return [given] * len(keys)
    is_stack = getattr(given, "shape", ())[1:] == getattr(images[0][1], "shape", None)
    items = list_items(list(given) if is_stack else given, name)
    if items[0][0] == name:
        return [items[0][1]] * len(keys)
    if len(items) != len(keys):
        raise ValueError(f"{name} has {len(items)} items for {len(keys)} images: give one, or one for each.")
    return [item for _, item in items]
