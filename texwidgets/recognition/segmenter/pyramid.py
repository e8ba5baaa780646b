"""Kernels for a pyramid of grids, each half as fine as the last. All take and return (plane, y, x).

Beyond a grid there are zeros. Values travel multiplied by their validity, with the validity as one more
plane, so the border of an image is like the edge of a mask, and invalid pixels change nothing.
"""

import numpy as np

from ...compute.threads import fast_kernel

ZERO, QUARTER, HALF, TWO, THREE = (np.float32(value) for value in (0, 0.25, 0.5, 2, 3))
TINY = np.float32(1e-12)


@fast_kernel
def halve(planes: np.ndarray) -> np.ndarray:
    """Return a grid of half the size, by the weights 1, 3, 3, 1 along each axis. Sides must be even."""
    count, height, width = planes.shape
    out = np.empty((count, height // 2, width // 2), np.float32)
    nothing, line = np.zeros(width, np.float32), np.zeros(width + 2, np.float32)
    for p in range(count):
        for y in range(height // 2):
            above = planes[p, 2 * y - 1] if y else nothing
            below = planes[p, 2 * y + 2] if 2 * y + 2 < height else nothing
            _halve_row(above, planes[p, 2 * y], planes[p, 2 * y + 1], below, line, out[p, y])
    return out


@fast_kernel
def _halve_row(
    above: np.ndarray,
    upper: np.ndarray,
    lower: np.ndarray,
    below: np.ndarray,
    line: np.ndarray,
    out: np.ndarray,
) -> None:
    """Make one row of four. `line` is room for one of them, with a zero at each end."""
    for x in range(len(upper)):
        line[x + 1] = above[x] + THREE * (upper[x] + lower[x]) + below[x]
    for x in range(len(out)):
        total = line[2 * x] + THREE * (line[2 * x + 1] + line[2 * x + 2]) + line[2 * x + 3]
        out[x] = total * np.float32(1 / 64)


@fast_kernel
def blur(planes: np.ndarray) -> np.ndarray:
    """Smooth by the weights 1, 2, 1 along each axis."""
    count, height, width = planes.shape
    out = np.empty((count, height, width), np.float32)
    nothing, line = np.zeros(width, np.float32), np.zeros(width + 2, np.float32)
    for p in range(count):
        for y in range(height):
            above = planes[p, y - 1] if y else nothing
            below = planes[p, y + 1] if y + 1 < height else nothing
            row, target = planes[p, y], out[p, y]
            for x in range(width):
                line[x + 1] = above[x] + TWO * row[x] + below[x]
            for x in range(width):
                target[x] = (line[x] + TWO * line[x + 1] + line[x + 2]) * np.float32(1 / 16)
    return out


@fast_kernel
def double(planes: np.ndarray) -> np.ndarray:
    """Return a grid of twice the size, by linear interpolation."""
    count, height, width = planes.shape
    out = np.empty((count, 2 * height, 2 * width), np.float32)
    line = np.zeros(width + 2, np.float32)
    for p in range(count):
        for y in range(2 * height):
            near = planes[p, y // 2]
            far = planes[p, min(max(y // 2 + 2 * (y % 2) - 1, 0), height - 1)]
            for x in range(width):
                line[x + 1] = near[x] + QUARTER * (far[x] - near[x])
            line[0], line[width + 1] = line[1], line[width]
            target = out[p, y]
            for x in range(width):
                target[2 * x] = line[x + 1] + QUARTER * (line[x] - line[x + 1])
                target[2 * x + 1] = line[x + 1] + QUARTER * (line[x + 2] - line[x + 1])
    return out


def enlarge(planes: np.ndarray, step: int) -> np.ndarray:
    """Interpolate a grid with cells of `step` pixels at every pixel."""
    return planes if step == 1 else enlarge(double(planes), step // 2)


def means(sums: np.ndarray) -> np.ndarray:
    """Divide planes by the last one, which is their weight. Where that is 0, so is the result."""
    return sums[:-1] * (1 / np.maximum(sums[-1], TINY))


@fast_kernel
def at_points(planes: np.ndarray, step: int, ys: np.ndarray, xs: np.ndarray) -> np.ndarray:
    """Return (plane, point): a grid with cells of `step` pixels, interpolated at some pixels."""
    count, height, width = planes.shape
    corners, weights = np.empty((4, len(ys)), np.uintp), np.empty((4, len(ys)), np.float32)
    for i in range(len(ys)):
        y = min(max((ys[i] + 0.5) / step - 0.5, 0.0), height - 1.0)
        x = min(max((xs[i] + 0.5) / step - 0.5, 0.0), width - 1.0)
        for corner in range(4):
            row, column = int(y) + corner // 2, int(x) + corner % 2
            weights[corner, i] = (1 - abs(y - row)) * (1 - abs(x - column))
            corners[corner, i] = min(row, height - 1) * width + min(column, width - 1)
    out = np.empty((count, len(ys)), np.float32)
    for p in range(count):
        flat = planes[p].ravel()
        for i in range(len(ys)):
            upper = weights[0, i] * flat[corners[0, i]] + weights[1, i] * flat[corners[1, i]]
            out[p, i] = upper + weights[2, i] * flat[corners[2, i]] + weights[3, i] * flat[corners[3, i]]
    return out


@fast_kernel
def local_shape(grey: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Describe a smooth plane around each cell, in ways that stay the same when it turns.

    Returns the slope and the two principal curvatures; and, multiplied by `weight` and halved, what is pooled
    of them: the slope, each curvature's positive and negative part, and the three terms of the structure
    tensor. A neighbour that has no weight counts as equal to the cell itself. Sides must be even.
    """
    height, width = grey.shape
    values, known = np.zeros((2, height + 2, width + 2), np.float32)
    for y in range(height):
        for x in range(width):
            values[y + 1, x + 1] = grey[y, x]
            known[y + 1, x + 1] = np.float32(weight[y, x] > 0)
    shape, pooled = (
        np.empty((3, height, width), np.float32),
        np.empty((8, height // 2, width // 2), np.float32),
    )
    # Only the latest four rows of what is pooled are held, so that they stay in the cache.
    rows, line = np.zeros((4, 8, width), np.float32), np.zeros(width + 2, np.float32)
    around = np.empty((9, width), np.float32)
    for y in range(height):
        here, share, energy = grey[y], weight[y], rows[y % 4]
        for k in range(9):
            other, usable, target = values[y + k // 3, k % 3 :], known[y + k // 3, k % 3 :], around[k]
            for x in range(width):
                target[x] = (other[x] - here[x]) * usable[x]
        up, left, right, down = around[1], around[3], around[5], around[7]
        slope, greater, lesser = shape[0, y], shape[1, y], shape[2, y]
        for x in range(width):
            twist = (around[0, x] + around[8, x] - around[2, x] - around[6, x]) * QUARTER
            across, along = (left[x] + right[x]) * HALF, (up[x] + down[x]) * HALF
            gap = np.sqrt((across - along) ** 2 + twist**2)
            greater[x], lesser[x] = across + along + gap, across + along - gap
        for x in range(width):
            dx, dy = (right[x] - left[x]) * HALF, (down[x] - up[x]) * HALF
            slope[x] = np.sqrt(dx * dx + dy * dy)
            energy[6, x] = (dx * dx - dy * dy) * share[x]
            energy[7, x] = TWO * dx * dy * share[x]
        for x in range(width):
            energy[0, x] = slope[x] * share[x]
            energy[5, x] = slope[x] * slope[x] * share[x]
        for k in range(2):
            for x in range(width):
                energy[1 + k, x] = max(shape[1 + k, y, x], ZERO) * share[x]
                energy[3 + k, x] = max(-shape[1 + k, y, x], ZERO) * share[x]
        if y and y % 2 == 0:
            _halve_rows(rows, y - 2, line, pooled)
    rows[height % 4] = 0
    _halve_rows(rows, height - 2, line, pooled)
    return shape, pooled


@fast_kernel
def _halve_rows(rows: np.ndarray, y: int, line: np.ndarray, out: np.ndarray) -> None:
    """Fill in the row of `out` that stands for rows `y` and `y + 1`. Each row is at its index modulo 4."""
    for p in range(len(out)):
        above, below = rows[(y + 3) % 4, p], rows[(y + 2) % 4, p]
        _halve_row(above, rows[y % 4, p], rows[(y + 1) % 4, p], below, line, out[p, y // 2])


@fast_kernel
def mean_and_anisotropy(directions: np.ndarray) -> np.ndarray:
    """Reduce (right, down, down right, down left) to their mean, and the size of their differences."""
    out = np.empty((2, directions.shape[1]), np.float32)
    right, down, down_right, down_left = directions[0], directions[1], directions[2], directions[3]
    for i in range(out.shape[1]):
        out[0, i] = (right[i] + down[i] + down_right[i] + down_left[i]) * QUARTER
        out[1, i] = np.sqrt((right[i] - down[i]) ** 2 + (down_right[i] - down_left[i]) ** 2)
    return out
