"""Find the density of greatest entropy on a grid, given its moments (G 9 to 11)."""

import math

import numpy as np

from ..compute.threads import fast_kernel
from .polynomials import Basis, expand, exponentiate, factorize, project, substitute, write_second_moments

TOLERANCE = 1e-9
"""The largest error of a moment, in the orthonormal basis, at which a search stops."""
NEWTON_STEPS = 30
BARRIER_STEPS = 100
TRACES = (1e-8, 5e-7)
"""Shares of the uniform density that the barrier method tries in turn; no moment moves by more than that."""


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
            taken, error = _barrier(observed[k], trace, u, v, density[k])
            steps[k] += taken
            if error < 100 * TOLERANCE:
                break


@fast_kernel
def _newton(target: np.ndarray, b: np.ndarray, u: Basis, v: Basis, density: np.ndarray) -> int:
    """Minimise ln mean(exp(s)) - b . target, s = U' b V, by damped steps. Return NEWTON_STEPS on failure."""
    size = target.size
    trial = np.empty(b.shape)
    goal, now, then = target.ravel(), b.ravel(), trial.ravel()
    hessian, step, gradient = np.empty((size, size)), np.empty(size), np.empty(size)
    exponentiate(b, u, v, density)
    for count in range(NEWTON_STEPS):
        write_second_moments(density, u, v, hessian)
        error = 0.0
        for i in range(size):
            step[i] = gradient[i] = goal[i] - hessian[0, i]
            error = max(error, abs(step[i]))
        if error < TOLERANCE:
            return count
        factorize(hessian)
        substitute(hessian, step)
        slope = 0.0
        for i in range(size):
            slope += step[i] * gradient[i]
        length = 1.0
        while True:
            for i in range(size):
                then[i] = now[i] + length * step[i]
            exponentiate(trial, u, v, density)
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
def _barrier(
    observed: np.ndarray, trace: float, u: Basis, v: Basis, density: np.ndarray
) -> tuple[int, float]:
    """Run a primal-dual interior-point method: ln p = s + z, with p z driven to 0 in every cell.

    The density p is a variable of its own, kept positive, so no step can overflow; and a cell without mass
    still weighs in the Hessian, by how close its exponent is to waking. A `trace` of the uniform density
    joins the data, so that finite coefficients exist. Returns the steps taken, and the error that is left.
    """
    shape, size = (len(u.rows), len(v.rows)), observed.size
    b, best, change = np.zeros(shape), np.zeros(shape), np.empty(shape)
    factor = np.empty((b.size, b.size))
    data, cells = observed.ravel(), density.ravel()  # `density` is also the scratch plane
    goal, p, z, slack = np.empty(size), np.empty(size), np.empty(size), np.empty(size)
    aim, dp, dz = np.empty(size), np.empty(size), np.empty(size)
    for i in range(size):
        goal[i] = data[i] * (1 - trace) + trace
        p[i] = data[i] + 1e-5
        z[i] = 1 / p[i]
    gap, least, step, primal, dual = 1.0, 1e300, 0, 0.0, 0.0
    while step < BARRIER_STEPS and least > 10 * TOLERANCE and gap > 1e-11:
        step += 1
        for i in range(size):
            cells[i] = p[i] / (1 + z[i])
            aim[i] = 0.0
        write_second_moments(density, u, v, factor)
        factorize(factor)
        expand(b, u, v, density)
        for i in range(size):
            slack[i] = cells[i] - math.log(p[i])
        for stage in range(2):  # Mehrotra's predictor, then his corrector
            for i in range(size):
                cells[i] = (goal[i] - p[i] - p[i] / (1 + z[i]) * (slack[i] + aim[i])) / size
            project(density, u, v, change)
            substitute(factor, change.ravel())
            expand(change, u, v, density)
            for i in range(size):
                growth = (cells[i] + slack[i] + aim[i]) / (1 + z[i])
                dp[i], dz[i] = p[i] * growth, aim[i] - z[i] - z[i] * growth
            primal, dual = _reach(p, dp), _reach(z, dz)
            if stage == 0:
                length, shrink = min(primal, dual), 0.0
                for i in range(size):
                    shrink += (p[i] + length * dp[i]) * (z[i] + length * dz[i]) / (size * gap)
                for i in range(size):
                    aim[i] = (max(shrink * shrink, 0.01) * gap - dp[i] * dz[i]) / p[i]
        gap = 0.0
        for i in range(size):
            p[i] += primal * dp[i]
            z[i] += dual * dz[i]
            gap += p[i] * z[i] / size
        _add(b, dual, change, b)
        if gap < 1e-6:
            error = _mismatch(b.copy(), goal, u, v, density)
            if error < least:
                best, least = b.copy(), error
    exponentiate(best, u, v, density)
    return step, least


@fast_kernel
def _mismatch(b: np.ndarray, goal: np.ndarray, u: Basis, v: Basis, scratch: np.ndarray) -> float:
    """Return the largest difference between a moment under the coefficients `b` and under `goal`."""
    exponentiate(b, u, v, scratch)
    cells = scratch.ravel()
    for i in range(cells.size):
        cells[i] = (cells[i] - goal[i]) / cells.size
    project(scratch, u, v, b)
    error = 0.0
    for value in b.ravel():
        error = max(error, abs(value))
    return error


@fast_kernel
def _reach(values: np.ndarray, change: np.ndarray) -> float:
    """Return the longest step, up to 1, that leaves each of `values` a tenth of its size."""
    length = 1.0
    for i in range(values.size):
        if -change[i] * length > 0.9 * values[i]:
            length = -0.9 * values[i] / change[i]
    return length


@fast_kernel
def _add(start: np.ndarray, length: float, step: np.ndarray, out: np.ndarray) -> None:
    for i in range(out.shape[0]):
        for j in range(out.shape[1]):
            out[i, j] = start[i, j] + length * step[i, j]
