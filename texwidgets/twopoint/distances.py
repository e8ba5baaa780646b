"""The distance between two PDFs (G 3)."""

import math
from typing import Any

import numpy as np
import xarray as xr

from ..images.intake import Image, as_pixels
from .comparison import estimate_images, measure_images, require_same, require_same_scale, shared_settings
from .estimates import (
    PER_OFFSET,
    Estimate,
    Settings,
    grey_dims,
    is_pdf,
    offset_dims,
    scale_of,
    setting,
    spacing_of,
)
from .maxent import bases, stack_planes
from .offsets import OFFSET_DIMS, Offsets, check_offsets
from .pdfs import moments_to_fit
from .polynomials import second_moments


def distance(a: Any, b: Any, *, per_offset: bool = False, **options: Any) -> Any:
    """Return the L2 distance between two textures' PDFs (G 3).

    d = sqrt(sum over offsets of the integral of (rho_a - rho_b)**2 dg1 dg2).

    Parameters
    ----------
    a, b
        Two PDFs (a `TextureClass` stands for its mean), two images, or one of each; then the image is
        estimated with the PDF's settings. PDFs with other levels, offsets, grey scales or known pixel
        spacings are refused.
    per_offset
        Keep the offsets apart. The squares of these distances add up to the square of the total.
    **options
        For two images, those of `two_point_pdf` (but `mask`: use NaN or masked arrays). Here `method` is
        "maxent" by default, because between relative frequencies of small images G 3 is mostly counting
        noise.

    Returns
    -------
    float or xarray.DataArray
        A DataArray over the offsets if `per_offset`, and over any extra dims of the PDFs.

    Examples
    --------
    Side by side, the pairs of one image are all (0, 1) and those of the other all (1, 0): two of the four
    cells differ by 4, so d**2 = 2 * 16 / 4.

    >>> d = distance([[0, 1]], [[1, 0]], offsets=[(1, 0)], levels=2, equalize=None, method="frequency")
    >>> round(d**2, 6)
    8.0
    """
    a, b = _mean_if_class(a), _mean_if_class(b)
    if not (is_pdf(a) or is_pdf(b) or per_offset):
        first, second = _estimate_both(a, b, **options)
        return first.distance(second)
    squares = _squared_distances(*pdf_pair(a, b, **options))
    if per_offset:
        return (squares**0.5).rename("distance")
    total = (squares.sum(offset_dims(squares)) ** 0.5).rename("distance")
    return total if total.ndim else float(total)


def pdf_pair(a: Any, b: Any, **options: Any) -> tuple[xr.DataArray, xr.DataArray]:
    """Return the two PDFs that `distance` compares, given the same arguments.

    Examples
    --------
    Unequalised images share one grey scale.

    >>> a, b = pdf_pair([[0, 3]], [[1, 4]], offsets=[(1, 0)], levels=2, equalize=None, method="frequency")
    >>> float(b.grey_low), float(a.grey_high)
    (0.0, 4.0)
    """
    a, b = _mean_if_class(a), _mean_if_class(b)
    if not (is_pdf(a) or is_pdf(b)):
        first, second = _estimate_both(a, b, **options)
        return first.label(), second.label()
    if options:
        raise ValueError(
            f"{', '.join(options)} cannot be set for a PDF, which has its settings already: give two images."
        )
    a = a if is_pdf(a) else _estimate_like(a, b, "a")
    b = b if is_pdf(b) else _estimate_like(b, a, "b")
    _require_comparable(a, b)
    return a, b


def noise_floor(pdf: xr.DataArray) -> xr.DataArray:
    """Return the RMS distance, at each offset, of an estimate from the PDF behind it.

    This is the error of counting alone, as if pairs were drawn independently: for relative frequencies p over
    n pairs, ``levels * sqrt((1 - sum(p**2)) / n)``, less where equalisation spreads ties; for maximum entropy
    G 26 with C the covariance of the polynomials over n. Neighbouring pairs are alike in most textures, so
    two realisations are usually further apart than this. `TextureClass.sigma` measures how far.

    Examples
    --------
    >>> from texwidgets import two_point_pdf
    >>> pdf = two_point_pdf([[0, 0, 1, 1, 0]], offsets=[(1, 0)], levels=2, equalize=None)
    >>> round(noise_floor(pdf).item() ** 2, 6)  # 4 * (1 - 1/4) / 4
    0.75
    """
    if "noise" not in getattr(pdf, "coords", ()):
        raise TypeError("pdf is not a two-point PDF: give a result of two_point_pdf.")
    stack, dims, shape = stack_planes(pdf)
    sizes = dict(zip(dims, shape, strict=True))
    noise, pairs, moments, equalize, symmetric = (
        pdf[key].variable.set_dims(sizes).transpose(*dims).values.flatten()
        for key in ("noise", "pairs", "moments", "equalize", "symmetric")
    )
    mirrored: dict[tuple[Any, ...], float] = {}  # the opposite offset has the transposed density
    for k in np.flatnonzero((moments > 0) & (pairs > 0)):
        settings = int(moments[k]), equalize[k] != "none", symmetric[k]
        variance = mirrored.pop((stack[k].tobytes(), *settings), None)
        if variance is None:
            variance = mirrored[stack[k].T.tobytes(), *settings] = _fit_variance(stack[k], *settings)
        noise[k] = math.sqrt(variance / pairs[k])
    return xr.DataArray(noise.reshape(shape), _shared_coords(pdf, pdf), dims, "noise_floor")


def distance_by_range(a: Any, b: Any, **options: Any) -> xr.Dataset:
    """Show how the distance adds up as offsets of longer range join in. The arguments are `distance`'s.

    Returns
    -------
    xarray.Dataset
        Over `range`, the largest of abs(dx) and abs(dy): `distance`, which equals
        ``distance(a, b, offsets=range)``, and `floor`, what counting noise alone would give (`noise_floor`).

    Examples
    --------
    >>> options = dict(offsets=[(1, 0), (2, 0)], levels=2, equalize=None, method="frequency")
    >>> (distance_by_range([[0, 0, 1]], [[1, 0, 0]], **options).distance.values ** 2).round(6)
    array([ 2., 10.])
    """
    a, b = pdf_pair(a, b, **options)
    noise = noise_floor(a).variable ** 2 + noise_floor(b).variable ** 2
    squares = xr.Dataset({"distance": _squared_distances(a, b), "floor": noise})
    lengths = xr.broadcast(
        *(abs(squares[dim]).reset_coords(drop=True) for dim in OFFSET_DIMS if dim in a.coords)
    )
    reach = xr.Variable(lengths[0].dims, np.max(lengths, axis=0))
    ranges = np.unique(reach.values[reach.values > 0])
    within = xr.DataArray(reach <= xr.Variable("range", ranges), {"range": ranges})
    return (squares * within).sum(offset_dims(a)) ** 0.5


def _mean_if_class(thing: Any) -> Any:
    return thing.pdf if hasattr(type(thing), "pdf") else thing


def _require_comparable(a: xr.DataArray, b: xr.DataArray) -> None:
    require_same("grey dims", grey_dims(a, "a"), grey_dims(b, "b"), "a and b")
    require_same_scale(scale_of(a, "a"), scale_of(b, "b"), "a and b")
    spacing_of(a, "a").join(spacing_of(b, "b"), "a and b")
    for dim in OFFSET_DIMS:
        first, second = (p.coords.variables[dim].values.tolist() if dim in p.coords else None for p in (a, b))
        require_same(f"offsets along {dim}", first, second, "a and b")


def _estimated_offsets(pdf: xr.DataArray) -> np.ndarray:
    """Return the rows of (dx, dy[, dz]) at which a two-point PDF is not NaN."""
    dims = [dim for dim in OFFSET_DIMS if dim in pdf.coords]
    if not dims:
        raise ValueError("The PDF has no offsets: give a result of two_point_pdf.")
    cell = pdf.isel({dim: 0 for dim in pdf.dims if dim not in dims}, drop=True)
    cell = cell.expand_dims([dim for dim in dims if dim not in cell.dims]).transpose(*dims)
    places = np.nonzero(cell.notnull().values)
    return np.stack([cell[dim].values[place] for dim, place in zip(dims, places, strict=True)], axis=1)


def _estimate_both(
    a: Image,
    b: Image,
    *,
    offsets: Offsets = 2,
    levels: int = 64,
    equalize: Any = "gaussian",
    value_range: Any = None,
    method: str = "maxent",
    moments: int = 5,
    symmetric: bool = False,
    **unknown: Any,
) -> list[Estimate]:
    if unknown:
        raise TypeError(
            f"{', '.join(unknown)} is not an option: give offsets, levels, equalize, value_range, method, "
            "moments or symmetric. Each image carries its own mask, as NaN or as a masked array."
        )
    moments = moments_to_fit(method, moments)
    images = [as_pixels(a, name="a", lazy=True), as_pixels(b, name="b", lazy=True)]
    return estimate_images(
        images, shared_settings(images, offsets, levels, equalize, value_range, symmetric, moments)
    )


def _estimate_like(image: Image, pdf: xr.DataArray, name: str) -> xr.DataArray:
    pixels = as_pixels(image, name=name, lazy=True)
    scale, rows = scale_of(pdf), _estimated_offsets(pdf)
    if scale.equalize.startswith("reference"):
        raise ValueError(f"{name} is an image, and the PDF was equalised to a reference: give two PDFs.")
    offsets = check_offsets(rows, rows.shape[1], scale.levels)
    settings = Settings(offsets, scale, spacing_of(pdf), setting(pdf, "symmetric"), setting(pdf, "moments"))
    (own,) = measure_images([pixels], settings, "the PDF", Estimate.label)
    own = own.reindex({dim: pdf[dim].values for dim in offset_dims(pdf)})
    return own.squeeze([dim for dim in offsets.dims if dim not in pdf.dims])


def _squared_distances(a: xr.DataArray, b: xr.DataArray) -> xr.DataArray:
    """Return the integral of the squared difference at each offset, one pair of PDFs at a time."""
    grey, steps = grey_dims(a), offset_dims(a)
    extra = {dim: size for p in (a, b) for dim, size in p.sizes.items() if dim not in (*grey, *steps)}
    for dim in set(extra) & set(a.dims) & set(b.dims):
        if not np.array_equal(a[dim], b[dim]):
            raise ValueError(f"a and b differ along {dim!r}: make them match, or rename one to get a table.")
    order = (*extra, *steps, *grey)
    first, second = (p.variable.set_dims({**p.sizes, **extra}).transpose(*order).values for p in (a, b))
    squares = np.empty(first.shape[: -len(grey)])
    for index in np.ndindex(*extra.values()):
        difference = (first[index] - second[index]).reshape(*squares.shape[len(extra) :], -1)
        squares[index] = np.einsum("...i,...i->...", difference, difference) / difference.shape[-1]
        gaps = [np.isnan(values[index][(..., *[0] * len(grey))]) for values in (first, second)]
        if gaps[0].all() or (gaps[0] != gaps[1]).any():
            raise ValueError(
                "a and b were estimated at different offsets, or hold only NaN: give both the same offsets."
            )
    return xr.DataArray(squares, _shared_coords(a, b), order[: -len(grey)])


def _shared_coords(a: xr.DataArray, b: xr.DataArray) -> dict[Any, xr.Variable]:
    """Return the labels of the offsets and extra dims, and the settings, where the PDFs do not disagree."""
    first, second = a.coords.variables, b.coords.variables
    return {
        key: variable
        for key, variable in {**first, **second}.items()
        if key not in PER_OFFSET
        and not set(variable.dims) & set(grey_dims(a))
        and (key not in first or first[key] is variable or first[key].equals(variable))
    }


def _fit_variance(density: np.ndarray, moments: int, equalized: bool, symmetric: bool) -> float:
    """Return G 26 for one pair, from the covariance of the coefficients.

    The part of it that the marginals explain is gone if they are equalised. Else it stays whole even where
    pairs are counted both ways, as the same pixels make up both marginals.
    """
    u, v = bases(density[None], moments)
    a, b = second_moments(density**2, u, v), second_moments(density, u, v)
    index = np.arange(len(b)).reshape(len(u.rows), -1)
    edges = np.ix_(*[np.union1d(index[0], index[:, 0])] * 2)
    marginal = np.zeros(b.shape)
    marginal[edges] = np.linalg.pinv(b[edges], 1e-12, hermitian=True)
    joint = np.linalg.pinv(b, 1e-12, hermitian=True) - marginal
    if symmetric:
        joint = (joint + joint[index.T.ravel()]) / 2
    marginal[0, 0] -= 1 / b[0, 0]  # the total mass never varies
    return max(float(np.vdot(joint if equalized else joint + marginal, a)), 0.0)
