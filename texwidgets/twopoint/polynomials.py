"""Polynomials on a grid of grey levels, and the compiled algebra of the densities exp(U' b V).

The rows of U and V are polynomials on the two axes. Exponents, moments and Hessians are separable, so each is
two small matrix products.
"""

import math
from typing import NamedTuple

import numpy as np

from ..compute.threads import fast_kernel


class Basis(NamedTuple):
    """Polynomials on the bin centres, a row each, the first being 1."""

    rows: np.ndarray
    columns: np.ndarray  # their transpose
    products: np.ndarray  # of each unordered pair of rows
    product_columns: np.ndarray
    pair: np.ndarray  # pair[i, k] is the row of `products` that holds rows[i] * rows[k]


def centres(levels: int) -> np.ndarray:
    """Return the centres of equal bins on [0, 1]."""
    return (np.arange(levels) + 0.5) / levels


def orthonormal_basis(marginal: np.ndarray, moments: int) -> Basis:
    """Return polynomials of the orders below `moments`, orthonormal under a marginal.

    A trace of the uniform density keeps them defined where the marginal fills few bins. Orders from the
    number of bins on add nothing, and are left out.
    """
    grey = centres(marginal.size)
    weights = marginal / marginal.sum() + 1e-6 / marginal.size
    rows = np.ones((min(moments, marginal.size), marginal.size))
    for order in range(1, len(rows)):
        row = grey * rows[order - 1]
        for _ in range(2):
            row -= (rows[:order] @ (weights * row)) @ rows[:order]
        rows[order] = row / math.sqrt(row @ (weights * row))
    return make_basis(rows)


def make_basis(rows: np.ndarray) -> Basis:
    """Tabulate the products of polynomials, given a row each."""
    pairs = [(i, k) for i in range(len(rows)) for k in range(i + 1)]
    first, second = np.array(pairs).T
    pair = np.empty((len(rows), len(rows)), np.int64)
    pair[first, second] = pair[second, first] = np.arange(len(pairs))
    products = rows[first] * rows[second]
    return Basis(rows, rows.T.copy(), products, products.T.copy(), pair)


def second_moments(weights: np.ndarray, u: Basis, v: Basis) -> np.ndarray:
    """Return the mean over cells of `weights` times each product of two of the polynomials u_i v_j."""
    matrix = np.empty((len(u.rows) * len(v.rows),) * 2)
    write_second_moments(weights, u, v, matrix)
    return matrix


@fast_kernel
def expand(b: np.ndarray, u: Basis, v: Basis, out: np.ndarray) -> None:
    """Write the polynomial U' b V at every cell."""
    inner = np.empty((b.shape[0], out.shape[1]))
    _multiply(b, v.rows, inner)
    _multiply(u.columns, inner, out)


@fast_kernel
def project(cells: np.ndarray, u: Basis, v: Basis, out: np.ndarray) -> None:
    """Write the sum over cells of `cells` times each polynomial u_i v_j."""
    inner = np.empty((out.shape[0], cells.shape[1]))
    _multiply(u.rows, cells, inner)
    _multiply(inner, v.columns, out)


@fast_kernel
def exponentiate(b: np.ndarray, u: Basis, v: Basis, density: np.ndarray) -> None:
    """Write exp(U' b V) into `density`, first changing b[0, 0] so that its mean is 1."""
    expand(b, u, v, density)
    cells = density.ravel()
    total, shift = 0.0, 0.0
    wild = False
    for i in range(cells.size):
        wild |= cells[i] > 40.0
    if wild:
        for i in range(cells.size):
            shift = max(shift, cells[i])
    for i in range(cells.size):  # exp(x) = exp(x / 1024) ** 1024 vectorises, which a call to exp does not
        x = (cells[i] - shift) / 1024
        y = max(x, -0.5)
        y += y * y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y * (1 / 120 + y * (1 / 720 + y * (1 / 5040))))))
        y += 1.0
        for _ in range(10):
            y *= y
        cells[i] = y if x > -0.5 else 0.0
        total += cells[i]
    mean = max(total / cells.size, 1e-200)
    for i in range(cells.size):
        cells[i] /= mean
    b[0, 0] -= shift + math.log(mean)


@fast_kernel
def write_second_moments(weights: np.ndarray, u: Basis, v: Basis, matrix: np.ndarray) -> None:
    half = np.empty((len(u.products), weights.shape[1]))
    sums = np.empty((len(u.products), len(v.products)))
    _multiply(u.products, weights, half)
    _multiply(half, v.product_columns, sums)
    count = len(v.rows)
    for i in range(len(u.rows)):
        for k in range(len(u.rows)):
            row = sums[u.pair[i, k]]
            for j in range(count):
                for m in range(count):
                    matrix[i * count + j, k * count + m] = row[v.pair[j, m]] / weights.size


@fast_kernel
def _multiply(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    """Write a @ b. At these sizes a call to BLAS gains little, and its threads would fight the pool's."""
    inner, width = b.shape
    for i in range(len(a)):
        for j in range(width):
            out[i, j] = a[i, 0] * b[0, j]
        for k in range(1, inner - 3, 4):
            p, q, r, s = a[i, k], a[i, k + 1], a[i, k + 2], a[i, k + 3]
            for j in range(width):
                out[i, j] += p * b[k, j] + q * b[k + 1, j] + r * b[k + 2, j] + s * b[k + 3, j]
        for k in range(inner - (inner - 1) % 4, inner):
            p = a[i, k]
            for j in range(width):
                out[i, j] += p * b[k, j]


@fast_kernel
def factorize(matrix: np.ndarray) -> None:
    """Overwrite the lower triangle with its Cholesky factor, whose diagonal is kept as reciprocals.

    A direction that is lost in rounding gets 0 there, and so takes no part in a step.
    """
    for i in range(len(matrix)):
        for j in range(i + 1):
            value = matrix[i, j]
            for k in range(j):
                value -= matrix[i, k] * matrix[j, k]
            if j < i:
                matrix[i, j] = value * matrix[j, j]
            else:
                matrix[i, i] = 1 / math.sqrt(value) if value > 1e-15 * matrix[i, i] + 1e-100 else 0.0


@fast_kernel
def substitute(factor: np.ndarray, vector: np.ndarray) -> None:
    """Overwrite `vector` with the solution of the factorised system."""
    for i in range(len(vector)):
        value = vector[i]
        for k in range(i):
            value -= factor[i, k] * vector[k]
        vector[i] = value * factor[i, i]
    for i in range(len(vector) - 1, -1, -1):
        value = vector[i] = vector[i] * factor[i, i]
        for k in range(i):
            vector[k] -= factor[i, k] * value
