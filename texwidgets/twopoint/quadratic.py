"""The distance as a quadratic form in the moments (G 13 to 27)."""

import numpy as np
import xarray as xr

from .estimates import Estimate
from .maxent import bases, powers, raw_moments, stack_planes
from .members import Members
from .polynomials import make_basis, second_moments


class QuadraticForm:
    """G 22 around a maximum-entropy PDF: d**2 is the sum over offsets of m' B^-T A B^-1 m.

    Here m is the change in the moments. The form does not depend on which polynomials stand for them, so it
    is held in orthonormal ones, where B can be inverted.
    """

    def __init__(self, centre: Estimate) -> None:
        basis, _ = bases(centre.density, centre.moments)
        self._basis = basis
        a = np.stack([second_moments(plane**2, basis, basis) for plane in centre.density])
        b = np.stack([second_moments(plane, basis, basis) for plane in centre.density])
        values, vectors = np.linalg.eigh(a)
        root = vectors * np.sqrt(np.maximum(values, 0))[:, None, :]
        self._whitening = np.linalg.pinv(b, 1e-13, hermitian=True) @ root
        self._origin = self._moments(centre.density)

    def coordinates(self, density: np.ndarray) -> np.ndarray:
        """Return a vector for each distinct offset whose length is G 22 there. `density` needs no fit."""
        return np.einsum("km,kmn->kn", self._moments(density) - self._origin, self._whitening)

    def _moments(self, density: np.ndarray) -> np.ndarray:
        sums = self._basis.rows @ density @ self._basis.columns
        return sums.reshape(len(density), -1) / density[0].size


def paper_matrices(pdf: xr.DataArray, members: Members, moments: int) -> xr.Dataset:
    """Return A (G 17), B (G 19) and C (G 23) in powers of g, indexed as in G 25."""
    stack, dims, shape = stack_planes(pdf)
    offsets, size = members[0].offsets, moments**2
    basis = make_basis(powers(stack.shape[-1], moments))
    found = np.stack([raw_moments(member.density, moments) for member in members])[:, offsets.source]
    found[:, offsets.mirrored] = found[:, offsets.mirrored].swapaxes(2, 3)
    changes = (found - found.mean(axis=0)).reshape(len(members), -1, size)
    a, b, c = np.full((3, len(stack), size, size), np.nan)
    for place in offsets.places:
        a[place] = second_moments(stack[place] ** 2, basis, basis)
        b[place] = second_moments(stack[place], basis, basis)
    c[offsets.places] = np.einsum("ikm,ikn->kmn", changes, changes) / (len(members) - 1)
    first, second = np.divmod(np.arange(size), moments)
    orders = {"i": ("m", first), "j": ("m", second), "k": ("n", first), "l": ("n", second)}
    return xr.Dataset(
        {
            name: ((*dims, "m", "n"), matrix.reshape(*shape, size, size))
            for name, matrix in {"A": a, "B": b, "C": c}.items()
        },
        {**{dim: pdf[dim].values for dim in dims}, **orders},
    ).transpose("m", "n", ...)
