"""A permutation test of whether two batches of images differ in texture."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from ..checks import check_integer, refuse
from ..compute.threads import run_parallel, single_blas
from ..images.frame import Frame
from ..images.intake import Sample, as_pixel_list
from ..twopoint.comparison import estimate_images, shared_settings
from ..twopoint.estimates import Estimate
from ..twopoint.labels import setting_coords
from ..twopoint.offsets import Offsets
from ..twopoint.pdfs import moments_to_fit
from .permutations import Design

SMALL_P = 0.05
"""The usual level. A design that cannot give a p-value below it gets a warning."""

MAX_DEALT = 2**25
"""The most permutations times specimens: their weights take 8 bytes each."""


def compare(
    images_a: Sample,
    images_b: Sample,
    *,
    groups: Any = None,
    offsets: Offsets = 2,
    levels: int = 64,
    equalize: Any = "gaussian",
    value_range: tuple[float, float] | None = None,
    method: str = "maxent",
    moments: int = 5,
    symmetric: bool = False,
    permutations: int = 9999,
    seed: int | None = 0,
    channel_axis: int | None = None,
) -> xr.Dataset:
    """Test whether two batches of images differ in texture.

    The statistic is the L2 distance between the batches' mean two-point PDFs (Goon and Rolland's equation
    3). The p-value is the share of the ways to deal whole images between the batches that put them at least
    as far apart. It assumes only that, if the batches are alike, any image could as well be in the other.

    Parameters
    ----------
    images_a : list of arrays, DataArrays or paths
        One batch: all images, or all volumes. Each image carries its mask as NaN or as a masked array.
    images_b : list of arrays, DataArrays or paths
        The other batch.
    groups : pair of lists, or list, optional
        The specimen that each image shows: a list for each batch, or one list for a's images and then b's.
        A specimen's images are averaged and dealt together, since they are not independent. A specimen that
        is named in both batches is compared with itself, as before and after a treatment.
    offsets : int or list of (dx, dy[, dz]), default 2
        The separations to compare, as in `two_point_pdf`.
    levels : int, default 64
        The number of bins on each grey axis.
    equalize : {"gaussian", "uniform", None} or image, default "gaussian"
        Equalised, images that differ only in brightness or contrast are alike. None compares those too.
    value_range : (float, float), optional
        What the bins span if `equalize` is None.
    method : {"maxent", "frequency"}, default "maxent"
        A smooth fit to each PDF's moments, or the raw counts.
    moments : int, default 5
        How many moments "maxent" fits on each axis.
    symmetric : bool, default False
        Count each pair in both directions.
    permutations : int, default 9999
        How many random deals to draw. If there are no more than this in all, each is taken once.
    seed : int or None, default 0
        For the random deals.
    channel_axis : int, optional
        The axis of bare arrays that holds colour.

    Returns
    -------
    xarray.Dataset
        `p_value`, and `smallest_p_value`, the least that so many images could give. `distance`, and
        `null_distance`, its root mean square over the deals. Over (dx, dy[, dz]): `offset_distance`, whose
        squares add up to that of `distance`; `offset_ratio`, how many times its own null distance that is;
        and `offset_p_value`, corrected for looking at every offset. The attribute `summary` says it in words.

    Warns
    -----
    UserWarning
        If there are too few specimens for any p-value to be below 0.05, or if a batch has both fewer and much
        smaller images than the other, which can make the p-value too small.

    See Also
    --------
    distance : The distance between two images.
    TextureClass : A batch as a sphere in the space of PDFs.

    References
    ----------
    Goon and Rolland, "Texture classification based on comparison of second-order statistics. I", JOSA A 16
    (1999).

    Westfall and Young, "Resampling-Based Multiple Testing", Wiley (1993), for the offsets' p-values.

    Examples
    --------
    Of the 70 ways to deal eight images, only the true one and its mirror image part these two textures.

    >>> from texwidgets.datasets import ensemble
    >>> result = compare(ensemble("granite", n=4, size=64), ensemble("fibrous", n=4, size=64))
    >>> round(70 * float(result.p_value))
    2
    """
    moments = moments_to_fit(method, moments)
    permutations = check_integer("permutations", permutations, 19)
    rng = np.random.default_rng(None if seed is None else check_integer("seed", seed, 0))
    first = as_pixel_list(images_a, name="images_a", lazy=True, channel_axis=channel_axis)
    second = as_pixel_list(images_b, name="images_b", lazy=True, channel_axis=channel_axis)
    design, members = _design(groups, len(first), len(second))
    if min(permutations, design.count) * len(members) > MAX_DEALT:
        raise refuse("permutations", permutations, f"give at most {MAX_DEALT // len(members):,} for so many")
    frame = Frame.of(first + second)
    images = [frame.conform(pixels) for pixels in first + second]
    settings = shared_settings(images, offsets, levels, equalize, value_range, symmetric, moments)
    estimates = estimate_images(images, settings)

    deals = design.deals(permutations, rng)
    squares = _squared_distances(estimates, members, np.vstack([design.in_a, deals]))
    totals = squares @ settings.offsets.weights
    typical = squares[1:].mean(axis=0)
    ratios = np.divide(squares, typical, out=np.ones_like(squares), where=typical > 0)
    p_value = float(_share_reaching(totals[1:], totals[:1])[0])
    smallest = max(design.smallest_p_value, 1 / len(deals))
    spread, dims = settings.offsets.spread, settings.offsets.dims
    variables = {
        "p_value": p_value,
        "smallest_p_value": min(smallest, p_value),
        "distance": np.sqrt(totals[0]),
        "null_distance": np.sqrt(totals[1:].mean()),
        "offset_distance": (dims, spread(np.sqrt(squares[0]))),
        "offset_ratio": (dims, spread(np.sqrt(ratios[0]))),
        "offset_p_value": (dims, spread(_share_reaching(ratios[1:].max(axis=1), ratios[0]))),
    }
    coords = {
        **dict(zip(dims, settings.offsets.axes, strict=True)),
        **setting_coords(settings.scale, moments),
    }
    attrs = {
        "specimens_a": int(design.in_a.sum()),
        "specimens_b": int((~design.in_a).sum()),
        "paired": len(design.couples),
        "permutations": len(deals),
        "levels": settings.scale.levels,
    }
    strongest = tuple(settings.offsets.distinct[ratios[0].argmax()].tolist())
    summary = _summary(design, "images" if groups is None else "specimens", p_value, strongest)
    _warn_of_sizes(design, [sum(estimates[i].pairs.max() for i in own) for own in members])
    return xr.Dataset(variables, coords, {"summary": summary, **attrs})


def _design(groups: Any, count_a: int, count_b: int) -> tuple[Design, list[list[int]]]:
    """Return the design, and the images in each of its units."""
    names = list(range(count_a + count_b)) if groups is None else _group_names(groups, count_a, count_b)
    units: dict[tuple[bool, Any], list[int]] = {}
    for index, name in enumerate(names):
        units.setdefault((index < count_a, name), []).append(index)
    place = {key: index for index, key in enumerate(units)}
    couples = [
        (place[True, name], place[False, name]) for in_a, name in units if in_a and (False, name) in place
    ]
    design = Design(np.array([in_a for in_a, _ in units]), np.array(couples, int).reshape(-1, 2))
    return design, list(units.values())


def _group_names(groups: Any, count_a: int, count_b: int) -> list[Any]:
    def is_list(thing: Any) -> bool:
        return np.ndim(thing) > 0

    remedy = f"name each image's specimen, in a list of {count_a} and a list of {count_b}, or one of both"
    parts = list(groups) if isinstance(groups, list | tuple) or is_list(groups) else []
    if len(parts) == 2 and all(map(is_list, parts)):
        parts = [*parts[0], *parts[1]] if (len(parts[0]), len(parts[1])) == (count_a, count_b) else []
    if len(parts) != count_a + count_b or any(map(is_list, parts)):
        raise refuse("groups", groups, remedy)
    names = [part.item() if isinstance(part, np.generic | xr.DataArray) else part for part in parts]
    if any(name is None or name != name for name in names):
        raise refuse("groups", groups, f"a name is missing; {remedy}")
    return names


def _squared_distances(estimates: Sequence[Estimate], members: list[list[int]], deals: np.ndarray) -> Any:
    """Return (deal, offset): the squared distance between the batches' means.

    That is a quadratic form in the units' weights, so one Gram matrix an offset serves every deal.
    """
    weights = np.where(deals, 1 / deals[0].sum(), -1 / (~deals[0]).sum())

    def at_offset(offset: int) -> np.ndarray:
        points = np.array(
            [sum(estimates[i].density[offset].ravel() for i in own) / len(own) for own in members]
        )
        points -= points[0].copy()  # the weights add up to 0, so what all units share would only cost digits
        gram = points @ points.T / points.shape[1]
        return np.maximum(np.vecdot(weights @ gram, weights), 0)

    with single_blas:
        return np.column_stack(run_parallel(at_offset, range(len(estimates[0].density)), label="Permuting"))


def _share_reaching(null: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """Return the share of `null` at or above each observed value. Those equal but for rounding count."""
    return (null[:, None] >= observed - 1e-9 * null.max()).mean(axis=0)


def _summary(design: Design, units: str, p_value: float, strongest: tuple[int, ...]) -> str:
    """Put the verdict in words, and warn if there can be none."""
    sizes = f"{design.in_a.sum()} and {(~design.in_a).sum()} {units}"
    if design.smallest_p_value >= SMALL_P:
        enough = "6 specimens" if len(design.couples) else f"4 {units}"
        message = (
            f"Too few {units} to tell: with {sizes}, no p-value can be below {design.smallest_p_value:.2g}, "
            f"however much the batches differ. Give a list of at least {enough} for each batch."
        )
        warnings.warn(message, stacklevel=3)
        return message
    if p_value > SMALL_P:
        return (
            f"No difference was found (p = {p_value:.2g}, from {sizes}), which does not show there is none."
        )
    return f"The batches differ (p = {p_value:.2g}, from {sizes}), most clearly at the offset {strongest}."


def _warn_of_sizes(design: Design, pairs: list[int]) -> None:
    """A few noisy PDFs lie further from many steady ones than a random deal does, even of one texture."""
    noise = 1 / np.array(pairs)
    few, many = sorted((noise[design.in_a], noise[~design.in_a]), key=len)
    # The variance of the difference of the means, as it is and as a random deal has it.
    true = few.mean() / len(few) + many.mean() / len(many)
    dealt = noise.mean() * (1 / len(few) + 1 / len(many))
    if true > 1.25 * dealt:
        warnings.warn(
            f"The batch of {len(few)} has {few.mean() / many.mean():.2g} times fewer pixels a specimen than "
            f"the batch of {len(many)}, so its PDFs are noisier and the p-value can be too small. Crop the "
            "images to one size, or give as many specimens in each batch.",
            stacklevel=3,
        )
