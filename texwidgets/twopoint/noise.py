"""How far counting alone puts an estimate from the PDF behind it."""

import numpy as np
import xarray as xr

from ..compute.threads import run_parallel, single_blas
from .labels import shared_coords
from .maxent import bases, stack_planes
from .polynomials import second_moments


def noise_floor(pdf: xr.DataArray) -> xr.DataArray:
    """Return the RMS distance, at each offset, of an estimate from the PDF behind it.

    This is the error of counting alone, as if pairs were drawn independently. For relative frequencies p over
    n pairs it is ``levels * sqrt((1 - sum(p**2)) / n)``, less where equalisation spreads ties. For a
    maximum-entropy fit it follows from the sampling covariance of the moments. Neighbouring pairs are alike
    in most textures, so two realisations are usually further apart than this.

    Parameters
    ----------
    pdf : xarray.DataArray
        A result of `two_point_pdf`.

    Returns
    -------
    xarray.DataArray
        Over the offsets, and any extra dims.

    See Also
    --------
    texwidgets.TextureClass.sigma : How far realisations really lie from their mean.

    References
    ----------
    .. [1] A. A. Goon and J. P. Rolland, "Texture classification based on comparison of second-order
       statistics. I", J. Opt. Soc. Am. A 16 (1999), equation 26.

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
    fitted = np.flatnonzero((moments > 0) & (pairs > 0))
    settings = {k: (int(moments[k]), equalize[k] != "none", symmetric[k]) for k in fitted}
    # The opposite offset has the transposed density and the same variance, so each couple has one key.
    keys = {k: (min(stack[k].tobytes(), stack[k].T.tobytes()), settings[k]) for k in fitted}
    one_each = {key: k for k, key in keys.items()}
    with single_blas:
        found = run_parallel(lambda k: _fit_variance(stack[k], *settings[k]), one_each.values())
    variances = dict(zip(one_each, found, strict=True))
    noise[fitted] = np.sqrt([variances[keys[k]] for k in fitted] / pairs[fitted])
    return xr.DataArray(noise.reshape(shape), shared_coords(pdf, pdf), dims, "noise_floor")


def _fit_variance(density: np.ndarray, moments: int, equalized: bool, symmetric: bool) -> float:
    """Return G 26 for one pair, from the covariance of the coefficients.

    The part of it that the marginals explain is gone if they are equalised. Else it stays whole even where
    pairs are counted both ways, as the same pixels make up both marginals.
    """
    u, v = bases(density[None], moments)
    a, b = second_moments(density**2, u, v), second_moments(density, u, v)
    index = np.arange(len(b)).reshape(len(u.rows), -1)
    of_one_axis = np.union1d(index[0], index[:, 0])  # the moments that the marginals fix
    edges = np.ix_(of_one_axis, of_one_axis)
    marginal = np.zeros(b.shape)
    marginal[edges] = np.linalg.pinv(b[edges], 1e-12, hermitian=True)
    joint = np.linalg.pinv(b, 1e-12, hermitian=True) - marginal
    if symmetric:
        joint = (joint + joint[index.T.ravel()]) / 2
    marginal[0, 0] -= 1 / b[0, 0]  # the total mass never varies
    return max(float(np.vdot(joint if equalized else joint + marginal, a)), 0.0)
