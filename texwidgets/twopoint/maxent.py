"""PDFs by maximum entropy (G 6 to 11)."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from ..checks import check_integer
from ..compute.threads import contiguous, run_parallel, split
from .estimates import Estimate
from .labels import grey_dims, offset_dims
from .offsets import OFFSET_DIMS
from .polynomials import Basis, centres, orthonormal_basis
from .solver import solve

MAX_MOMENTS = 12
MAX_RESIDUAL = 1e-6
"""No fit is returned whose moments are further than this from the data's."""
_LEAST_CELLS, _MOST_CELLS = 2**13, 2**16  # a task: worth waking a thread for, yet quick to interrupt
_CONSTANT = orthonormal_basis(np.ones(1), 1)


class NoDensityError(ValueError):
    """No maximum-entropy density with the data's moments exists, or none could be found.

    See Also
    --------
    maxent_pdf : Raises it.

    Examples
    --------
    >>> from texwidgets import one_point_pdf
    >>> try:
    ...     one_point_pdf([[0, 1]], method="maxent")
    ... except NoDensityError:
    ...     print("two grey values have no smooth density")
    two grey values have no smooth density
    """


def check_moments(moments: Any) -> int:
    """Return the number of moments on each axis."""
    return check_integer("moments", moments, 2, MAX_MOMENTS)


def maxent_pdf(pdf: xr.DataArray, *, moments: int = 5) -> xr.DataArray:
    """Return the density of greatest entropy that has the same moments as a PDF.

    That is ``exp(sum(beta[i, j] * g1**i * g2**j))`` for i and j below `moments`, on the PDF's own bins.

    Parameters
    ----------
    pdf : xarray.DataArray
        A one-point or two-point PDF, whole or at some offsets, with or without extra dims.
    moments : int, default 5
        A maximum-entropy fit matches the orders 0 to ``moments - 1`` on each grey axis; 2 to 12.

    Returns
    -------
    xarray.DataArray
        Like `pdf`. Its coordinate `residual` is the largest error of a moment, always under 1e-6, and
        `iterations` counts the steps taken.

    Raises
    ------
    NoDensityError
        If the grey values are too few for so many moments, or the search does not converge.

    See Also
    --------
    describe_fit : The fit's moments and coefficients.
    texwidgets.two_point_pdf : Counts and fits in one call.

    References
    ----------
    .. [1] A. A. Goon and J. P. Rolland, "Texture classification based on comparison of second-order
       statistics. I", J. Opt. Soc. Am. A 16 (1999), equations 6 and 9 to 11.

    Examples
    --------
    A mean of 1/2, and nothing more, leaves the uniform density.

    >>> from texwidgets import one_point_pdf
    >>> histogram = one_point_pdf([[0, 1, 1], [2, 2, 3]], levels=4, equalize=None)
    >>> maxent_pdf(histogram, moments=2).values.round(6)
    array([1., 1., 1., 1.])
    """
    moments = check_moments(moments)
    stack, dims, shape = stack_planes(pdf)
    known = np.flatnonzero(~np.isnan(stack[:, 0, 0]))
    density, residual = np.full(stack.shape, np.nan), np.full(len(stack), np.nan)
    iterations = np.zeros(len(stack), np.int64)
    if not known.size:
        raise ValueError("pdf holds only offsets that were not estimated, such as (0, 0): select another.")
    image_of_plane = known // _offset_count(pdf)  # along any extra dims
    for group in np.split(known, np.flatnonzero(np.diff(image_of_plane)) + 1):
        density[group], residual[group], iterations[group] = _fit_once_each(stack[group], moments)
    order = (*dims, *grey_dims(pdf))
    data = density.reshape([pdf.sizes[dim] for dim in order]).transpose([order.index(d) for d in pdf.dims])
    facts = {"residual": residual, "iterations": iterations}
    if "noise" in pdf.coords:
        facts["noise"] = np.full(len(stack), np.nan)
    coords = {name: (dims, values.reshape(shape)) for name, values in facts.items()}
    return pdf.copy(deep=False, data=data).assign_coords({**coords, "method": "maxent", "moments": moments})


def fit_estimate(estimate: Estimate, moments: int) -> Estimate:
    """Return the maximum-entropy form of an estimate, or for 0 moments the estimate itself."""
    if not moments:
        return estimate
    density, residual, iterations = fit_planes(estimate.density, moments)
    noise = np.full(len(density), np.nan)
    return replace(
        estimate, density=density, residual=residual, iterations=iterations, noise=noise, moments=moments
    )


def fit_planes(observed: np.ndarray, moments: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Fit densities (plane, g1, g2) of one image, or (plane, 1, g). Return them, residuals and steps."""
    u, v = bases(observed, moments, check=True)
    starts = _gaussian_starts(observed, u, v)
    density, iterations = np.empty(observed.shape), np.empty(len(observed), np.int64)
    targets = u.rows @ observed @ v.columns / observed[0].size

    def fit(span: tuple[int, int]) -> None:
        part = slice(*span)
        solve(observed[part], targets[part], starts[part], u, v, density[part], iterations[part])

    cells = observed[0].size
    parts = split(len(observed), least=_LEAST_CELLS // cells, most=max(1, _MOST_CELLS // cells))
    run_parallel(fit, parts, label="Fitting maximum entropy")
    residual = np.abs(raw_moments(density, moments) - raw_moments(observed, moments)).max(axis=(1, 2))
    if not residual.max() < MAX_RESIDUAL:
        raise NoDensityError(
            f"moments={moments} gave no maximum-entropy density: the closest fit misses a moment by "
            f"{residual.max():.1e}. Give fewer moments, or method='frequency'."
        )
    return density, residual, iterations


def bases(density: np.ndarray, moments: int, *, check: bool = False) -> tuple[Basis, Basis]:
    """Return the polynomials along the two axes of (plane, g1, g2) or (plane, 1, g)."""
    pooled = density.sum(axis=0)
    marginal = pooled[0] if len(pooled) == 1 else pooled.sum(axis=0) + pooled.sum(axis=1)
    if check:
        _require_density(marginal, moments)
    basis = orthonormal_basis(marginal, moments)
    return _CONSTANT if len(pooled) == 1 else basis, basis


def powers(levels: int, moments: int) -> np.ndarray:
    """Return g**i at the bin centres, a row for each order; an axis of one bin has only order 0."""
    return centres(levels) ** np.arange(moments if levels > 1 else 1)[:, None]


def raw_moments(density: np.ndarray, moments: int) -> np.ndarray:
    """Return the mean of g1**i g2**j (G 8) under each plane of (plane, g1, g2)."""
    rows, columns = density.shape[1:]
    return powers(rows, moments) @ density @ powers(columns, moments).T / (rows * columns)


def stack_planes(pdf: xr.DataArray) -> tuple[np.ndarray, tuple[Any, ...], tuple[int, ...]]:
    """Return a PDF as (plane, g1, g2) or (plane, 1, g), and the dims and shape that planes run through."""
    grey = grey_dims(pdf)
    extra = [dim for dim in pdf.dims if dim not in (*grey, *OFFSET_DIMS)]
    dims = (*extra, *(dim for dim in pdf.dims if dim in OFFSET_DIMS))
    values = contiguous(pdf.variable.transpose(*dims, *grey).values, float)
    levels = values.shape[-1]
    return values.reshape(-1, levels ** (len(grey) - 1), levels), dims, values.shape[: len(dims)]


def _fit_once_each(planes: np.ndarray, moments: int) -> tuple[np.ndarray, ...]:
    """Run `fit_planes`, on only half of them if the rest are their transposes, as at opposite offsets."""
    half = len(planes) // 2
    if not np.array_equal(planes[:half], planes[half:][::-1].swapaxes(1, 2)):
        return fit_planes(planes, moments)
    density, *facts = fit_planes(planes[:half], moments)
    whole = np.concatenate([density, density[::-1].swapaxes(1, 2)])
    return whole, *(np.concatenate([fact, fact[::-1]]) for fact in facts)


def _offset_count(pdf: xr.DataArray) -> int:
    return math.prod(pdf.sizes[dim] for dim in offset_dims(pdf))


def _gaussian_starts(observed: np.ndarray, u: Basis, v: Basis) -> np.ndarray:
    """Return the coefficients of the Gaussian with each plane's means and covariance."""
    starts = np.zeros((len(observed), len(u.rows), len(v.rows)))
    if len(v.rows) < 3:
        return starts
    x = v.rows[1]  # the grey value, standardised
    square = np.linalg.lstsq(v.columns[:, :3], x * x)[0]
    correlation = np.zeros(len(observed))
    if u is v:
        correlation = np.clip(observed @ x @ x / observed[0].size, -0.999, 0.999)
    precision = 1 / (1 - correlation**2)
    starts[:, 0, 1:3] = -precision[:, None] * square[1:] / 2
    if u is v:
        starts[:, 1:3, 0] = starts[:, 0, 1:3]
        starts[:, 1, 1] = precision * correlation
    starts[:, 0, 0] = -precision * square[0] / 2 * (1 + (u is v))
    return starts


def _require_density(marginal: np.ndarray, moments: int) -> None:
    """Refuse a few lone grey levels, at all of which a non-negative polynomial of this order can vanish.

    That polynomial has mean 0, as it would under no density. It needs a double root at a level inside the
    scale, and a single one at an end.
    """
    filled = np.flatnonzero(marginal)
    roots = 2 * filled.size - int(marginal[0] > 0) - int(marginal[-1] > 0)
    if roots < moments and (np.diff(filled) > 1).all():
        fewer = f"at most {roots} moments, " if roots > 1 else ""
        raise NoDensityError(
            f"No maximum-entropy density exists at moments={moments}: the image has only {filled.size} "
            f"distinct grey levels, and only spikes at those levels have their moments. Give {fewer}"
            "method='frequency', or equalize the image."
        )
