"""Find the density of greatest entropy on a grid, given its moments (G 9 to 11).

The density is exp(s), s = U' b V, where the rows of U and V are polynomials on the two axes. Both the
exponent and the Hessian are separable, so a step is a few small matrix products.
"""

import math
from typing import NamedTuple

import numpy as np

from ..images.threads import fast_kernel

TOLERANCE = 1e-9
"""The largest error of a moment, in the orthonormal basis, at which a search stops."""
NEWTON_STEPS = 30
BARRIER_STEPS = 100
TRACES = (1e-8, 5e-7)
"""Shares of the uniform density that the barrier method tries in turn; no moment moves by more than that."""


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


def solve(
    observed: np.ndarray,
    targets: np.ndarray,
    starts: np.ndarray,
    u: Basis,
    v: Basis,
    density: np.ndarray,
    steps: np.ndarray,
) -> None:
    """Write into `density` the fit to each plane of `observed`, whose moments are `targets`.

    Newton's method on the dual, from the coefficients `starts`, is quick where it works. It stalls where a
    step wakes cells that held no mass, which its Hessian cannot see; a barrier method then takes over.
    """
    for k in range(len(observed)):
        steps[k] = _newton(targets[k], starts[k], u, v, density[k])
        for trace in TRACES if steps[k] == NEWTON_STEPS else ():
            taken, converged = _barrier(observed[k], trace, u, v, density[k])
            steps[k] += taken
            if converged:
                break


def second_moments(weights: np.ndarray, u: Basis, v: Basis) -> np.ndarray:
    """Return the mean over cells of `weights` times each product of two of the polynomials u_i v_j."""
    matrix = np.empty((len(u.rows) * len(v.rows),) * 2)
    _second_moments(weights, u, v, matrix)
    return matrix


def _barrier(observed: np.ndarray, trace: float, u: Basis, v: Basis, density: np.ndarray) -> tuple[int, bool]:
    """Run a primal-dual interior-point method: ln p = s + z, with p z driven to 0 in every cell.

    The density p is a variable of its own, kept positive, so no step can overflow; and a cell without mass
    still weighs in the Hessian, by how close its exponent is to waking. A `trace` of the uniform density
    joins the data, so that finite coefficients exist. Returns the steps taken, and whether they converged.
    """

    def moments_of(cells: np.ndarray) -> np.ndarray:
        return u.rows @ cells @ v.columns / cells.size

    def reach(values: np.ndarray, change: np.ndarray) -> float:
        return 1 / max(1.0, -float((change / values).min()) / 0.9)

    target = moments_of(observed * (1 - trace) + trace)
    p = observed + 1e-5
    z = 1 / p
    coefficients, best, least = np.zeros(target.shape), np.zeros(target.shape), math.inf
    for step in range(BARRIER_STEPS):  # noqa: B007
        gap = float((p * z).mean())
        if gap < 1e-6:
            _exponentiate(coefficients.copy(), u, v, density)
            error = np.abs(moments_of(density) - target).max()
            if error < least:
                best, least = coefficients.copy(), error
            if error < 10 * TOLERANCE or gap < 1e-11:
                break
        weights = p / (1 + z)
        factor = second_moments(weights, u, v)
        _factorize(factor)
        slack, missing = u.columns @ coefficients @ v.rows - np.log(p), target - moments_of(p)
        aim: np.ndarray | float = 0.0
        for predicting in (True, False):  # Mehrotra's predictor, then his corrector
            pull = slack + aim
            change = missing - moments_of(weights * pull)
            _substitute(factor, change.ravel())
            growth = (u.columns @ change @ v.rows + pull) / (1 + z)
            dp, dz = p * growth, aim - z - z * growth
            primal, dual = reach(p, dp), reach(z, dz)
            if predicting:
                length = min(primal, dual)
                shrink = float(((p + length * dp) * (z + length * dz)).mean()) / gap
                aim = (max(shrink**2, 0.01) * gap - dp * dz) / p
        p += primal * dp
        z += dual * dz
        coefficients += dual * change
    _exponentiate(best, u, v, density)
    return step, least < 100 * TOLERANCE


@fast_kernel
def _newton(target: np.ndarray, b: np.ndarray, u: Basis, v: Basis, density: np.ndarray) -> int:
    """Minimise mean(exp(s)) - b . target by damped steps. Return NEWTON_STEPS if that fails."""
    size = target.size
    trial = np.empty(b.shape)
    goal, now, then = target.ravel(), b.ravel(), trial.ravel()
    hessian, step, gradient = np.empty((size, size)), np.empty(size), np.empty(size)
    _exponentiate(b, u, v, density)
    for count in range(NEWTON_STEPS):
        _second_moments(density, u, v, hessian)
        error = 0.0
        for i in range(size):
            step[i] = gradient[i] = goal[i] - hessian[0, i]
            error = max(error, abs(step[i]))
        if error < TOLERANCE:
            return count
        _factorize(hessian)
        _substitute(hessian, step)
        slope = 0.0
        for i in range(size):
            slope += step[i] * gradient[i]
        length = 1.0
        while True:
            for i in range(size):
                then[i] = now[i] + length * step[i]
            _exponentiate(trial, u, v, density)
            gain = 0.0
            for i in range(size):
                gain += (then[i] - now[i]) * goal[i]
            if gain > 1e-4 * length * slope - 1e-11:
                break
            length *= 0.5
            if length < 1e-5:
                return NEWTON_STEPS
        for i in range(size):
            now[i] = then[i]
    return NEWTON_STEPS


@fast_kernel
def _exponentiate(b: np.ndarray, u: Basis, v: Basis, density: np.ndarray) -> None:
    """Write exp(U' b V) into `density`, first changing b[0, 0] so that its mean is 1."""
    inner = np.empty((b.shape[0], density.shape[1]))
    _multiply(b, v.rows, inner)
    _multiply(u.columns, inner, density)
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
def _second_moments(weights: np.ndarray, u: Basis, v: Basis, matrix: np.ndarray) -> None:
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
def _factorize(matrix: np.ndarray) -> None:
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
def _substitute(factor: np.ndarray, vector: np.ndarray) -> None:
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
