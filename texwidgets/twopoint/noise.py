"""How far counting alone puts an estimate from the PDF behind it."""

import collections
import math

import numpy as np
import xarray as xr

from ..compute.threads import run_parallel, single_blas, split
from .labels import offset_dims, shared_coords
from .maxent import bases, stack_planes
from .polynomials import Basis, second_moments

BATCH = 64
"""Planes whose matrices are inverted in one call: at 12 moments, about 10 MB a stack."""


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
    per_image = math.prod(sizes[dim] for dim in offset_dims(pdf))
    alike = collections.defaultdict(list)  # one image's planes share their polynomials
    for k in np.flatnonzero((moments > 0) & (pairs > 0)):
        alike[k // per_image, int(moments[k]), equalize[k] != "none", symmetric[k]].append(k)
    for (_, count, equalized, both_ways), planes in alike.items():
        noise[planes] = np.sqrt(_fit_variances(stack[planes], count, equalized, both_ways) / pairs[planes])
    return xr.DataArray(noise.reshape(shape), shared_coords(pdf, pdf), dims, "noise_floor")


def _fit_variances(densities: np.ndarray, moments: int, equalized: bool, symmetric: bool) -> np.ndarray:
    """Return `_pair_variances` for one image's planes. Opposite offsets share theirs."""
    half = len(densities) // 2
    mirrored = half > 0 and np.array_equal(densities[:half], densities[half:][::-1].swapaxes(1, 2))
    distinct = densities[:half] if mirrored else densities
    basis, _ = bases(distinct, moments)

    def find(span: tuple[int, int]) -> np.ndarray:
        return _pair_variances(distinct[slice(*span)], basis, equalized, symmetric)

    with single_blas:
        found = np.concatenate(run_parallel(find, split(len(distinct), least=8, most=BATCH)))
    return np.concatenate([found, found[::-1]]) if mirrored else found


def _pair_variances(densities: np.ndarray, basis: Basis, equalized: bool, symmetric: bool) -> np.ndarray:
    """Return G 26 for one pair at each plane, from the covariance of the coefficients.

    The part of it that the marginals explain is gone if they are equalised. Else it stays whole even where
    pairs are counted both ways, as the same pixels make up both marginals.
    """
    a = np.stack([second_moments(plane**2, basis, basis) for plane in densities])
    b = np.stack([second_moments(plane, basis, basis) for plane in densities])
    index = np.arange(b.shape[1]).reshape(len(basis.rows), -1)
    of_one_axis = np.union1d(index[0], index[:, 0])  # the moments that the marginals fix
    edges = np.s_[:, of_one_axis[:, None], of_one_axis]
    marginal = np.zeros(b.shape)
    marginal[edges] = np.linalg.pinv(b[edges], 1e-12, hermitian=True)
    joint = np.linalg.pinv(b, 1e-12, hermitian=True) - marginal
    if symmetric:
        joint = (joint + joint[:, index.T.ravel()]) / 2
    marginal[:, 0, 0] -= 1 / b[:, 0, 0]  # the total mass never varies
    covariance = joint if equalized else joint + marginal
    return np.maximum(np.einsum("kmn,kmn->k", covariance, a), 0)
