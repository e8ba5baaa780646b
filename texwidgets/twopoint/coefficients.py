"""The moments and the coefficients behind a maximum-entropy PDF, in the paper's own powers of g."""

import numpy as np
import xarray as xr

from .labels import grey_dims, setting
from .maxent import bases, powers, raw_moments, stack_planes
from .polynomials import Basis


def describe_fit(pdf: xr.DataArray) -> xr.Dataset:
    """Show the moments and the coefficients of a maximum-entropy PDF, and how its search went.

    The PDF is ``exp(sum(coefficient[i, j] * g1**i * g2**j))``, and a moment is the mean of ``g1**i * g2**j``.
    Powers of g are nearly dependent, so at high orders the coefficients are huge and cancel; the fit itself
    is made in orthonormal polynomials.

    Parameters
    ----------
    pdf : xarray.DataArray
        A one-point or two-point PDF, made with ``method="maxent"`` or by `maxent_pdf`.

    Returns
    -------
    xarray.Dataset
        `moment` and `coefficient` over the orders (i, j), or (i) for a one-point PDF, and the PDF's other
        dims; `residual`, `iterations` and `converged` (1, or 0 at an offset that was not estimated).

    See Also
    --------
    maxent_pdf : Make such a fit.

    References
    ----------
    .. [1] A. A. Goon and J. P. Rolland, "Texture classification based on comparison of second-order
       statistics. I", J. Opt. Soc. Am. A 16 (1999), equations 8 and 11.

    Examples
    --------
    >>> from texwidgets import one_point_pdf
    >>> pdf = one_point_pdf([[0, 0], [0, 1]], levels=2, method="maxent", moments=2)
    >>> fit = describe_fit(pdf)
    >>> fit.moment.values.round(6)
    array([1.   , 0.375])
    >>> float(np.exp(fit.coefficient[1] / 2).round(6))  # the ratio of the two bins
    0.333333
    """
    stack, dims, shape = stack_planes(pdf)
    moments = setting(pdf, "moments")
    if not moments:
        raise ValueError(
            "pdf holds relative frequencies, not a fit: pass method='maxent', or use maxent_pdf."
        )
    moment = raw_moments(stack, moments)
    coefficient = np.full(moment.shape, np.nan)
    for k in np.flatnonzero(~np.isnan(stack[:, 0, 0])):
        coefficient[k] = _coefficients(stack[k], moments)
    orders = ("i", "j")[: len(grey_dims(pdf))]
    shape += (moments,) * len(orders)
    result = xr.Dataset(
        {
            "moment": ((*dims, *orders), moment.reshape(shape)),
            "coefficient": ((*dims, *orders), coefficient.reshape(shape)),
            "converged": pdf.residual.variable.notnull().astype(np.int8),
        },
        {**pdf.drop_vars(grey_dims(pdf)).coords, **dict.fromkeys(orders, np.arange(moments))},
    )
    return result.reset_coords(["residual", "iterations"]).transpose(*orders, ...)


def _coefficients(density: np.ndarray, moments: int) -> np.ndarray:
    """Read beta off the log density, which is that polynomial wherever it has not underflowed."""
    u, v = bases(density[None], moments)
    rows, columns = np.nonzero(density > 1e-100)
    weights = density[rows, columns] ** 0.05  # the faintest cells are the least exact
    design = (u.columns[rows, :, None] * v.columns[columns, None, :]).reshape(rows.size, -1)
    fitted = np.linalg.lstsq(design * weights[:, None], np.log(density[rows, columns]) * weights)[0]
    beta = np.zeros((moments if u is v else 1, moments))
    beta[: len(u.rows), : len(v.rows)] = _in_powers(u) @ fitted.reshape(len(u.rows), -1) @ _in_powers(v).T
    return beta


def _in_powers(basis: Basis) -> np.ndarray:
    """Return a column for each polynomial, with its coefficients of 1, g, g**2 and so on."""
    count, levels = basis.rows.shape
    return np.linalg.lstsq(powers(levels, count).T, basis.columns)[0]
