"""Kernels that sum local statistics of a plane over cells of 4 x 4 pixels.

Planes arrive flat, padded and in units of the sample's spread. An invalid pixel holds `HOLE`, which unlike
NaN survives fast arithmetic. A site counts only if every pixel that it reads is valid.
"""

import numpy as np

from ...compute.fastexp import fast_exp2
from ...compute.lanes import WIDTH, add, load, maximum, multiply, spread, store
from ...compute.threads import fast_kernel

HOLE = np.float32(1e12)
LIMIT = np.float32(1e5)
"""Valid values are clipped here, so that their cubes fit in float32."""

FAINT = np.float32(0.02)
"""Differences below this are partly noise: they are not blown up to full contrast."""

STEP, ROOT_STEP, SQUARED_STEP, BEND, BEND_SIGN, STEP_SIGN, STEP_TIMES_SUM = range(7)
"""The statistics of pairs. Each has a row for each of four directions."""

PAIR_ROWS = 7 * 4
COLOUR_ROWS = 12
BAND_ROWS = 7

ZERO, ONE, TWO = np.float32(0), np.float32(1), np.float32(2)


@fast_kernel
def standardise(values: np.ndarray, out: np.ndarray, top: int, left: int) -> None:
    """Copy `values` into `out` at (top, left), clipped, with `HOLE` for NaN."""
    bits = values.view(np.int32)
    for y in range(values.shape[0]):
        row, pattern, target = values[y], bits[y], out[top + y, left:]
        for x in range(values.shape[1]):
            missing = pattern[x] & 0x7FFFFFFF > 0x7F800000
            target[x] = HOLE if missing else min(max(row[x], -LIMIT), LIMIT)


@fast_kernel
def smooth(plane: np.ndarray, step: int, stride: int) -> np.ndarray:
    """Return the binomial mean of the valid ones of nine pixels `step` apart; `stride` is a row's length."""
    margin = step * (stride + 1)
    out, length = plane.copy(), len(plane) - 2 * margin
    sums, weights = np.empty(4096, np.float32), np.empty(4096, np.float32)
    for start in range(margin, margin + length, 4096):
        count = min(4096, margin + length - start)
        for i in range(count):
            sums[i] = weights[i] = ZERO
        for dy in range(-1, 2):
            for dx in range(-1, 2):
                weight = np.float32((2 - abs(dy)) * (2 - abs(dx)))
                shifted = plane[start + step * (dy * stride + dx) :]
                for i in range(count):
                    used = weight if shifted[i] < HOLE else ZERO
                    sums[i] += used * shifted[i]
                    weights[i] += used
        target = out[start:]
        for i in range(count):
            target[i] = sums[i] / max(weights[i], ONE) if target[i] < HOLE else HOLE
    return out


@fast_kernel
def _gather(
    plane: np.ndarray, places: np.ndarray, offsets: np.ndarray, z: np.ndarray, used: np.ndarray
) -> None:
    """Read the site at each place into a column of `z`: zeros, and `used` 0, where a pixel is invalid."""
    for j in range(len(offsets)):
        shift = offsets[j]
        for i in range(WIDTH):
            z[j, i] = plane[np.uintp(places[i] + shift)]
    highest = load(z, 0)
    for j in range(1, len(offsets)):
        highest = maximum(highest, load(z, j * WIDTH))
    store(used, 0, highest)
    for i in range(WIDTH):
        used[i] = ONE if used[i] < HOLE else ZERO
    for j in range(len(offsets)):
        store(z, j * WIDTH, multiply(load(z, j * WIDTH), load(used, 0)))


@fast_kernel
def _normalise(z: np.ndarray, d: int, work: np.ndarray) -> None:
    """Make the first `d` rows of each column mean-free and, unless it is faint, of unit length.

    `work` receives the factor that did that.
    """
    total = spread(0)
    for j in range(d):
        total = add(total, load(z, j * WIDTH))
    less_mean, squares = multiply(total, spread(-1 / d)), spread(FAINT * FAINT * d)
    for j in range(d):
        centred = add(load(z, j * WIDTH), less_mean)
        store(z, j * WIDTH, centred)
        squares = add(squares, multiply(centred, centred))
    store(work, 0, squares)
    for i in range(WIDTH):
        work[i] = ONE / np.sqrt(work[i])
    for j in range(d):
        store(z, j * WIDTH, multiply(load(z, j * WIDTH), load(work, 0)))


@fast_kernel
def _respond(z: np.ndarray, landmarks: np.ndarray, terms: np.ndarray, work: np.ndarray) -> None:
    """Put the landmarks' Parzen kernels at each site in `terms`, and their sum in `work`.

    A landmark's row holds the weights and then the constant of its kernel's exponent, to base 2.
    """
    count, d = landmarks.shape[0], landmarks.shape[1] - 1
    store(work, 0, spread(-3e38))
    for k in range(count):
        exponent = spread(landmarks[k, d])
        for j in range(d):
            exponent = add(exponent, multiply(spread(landmarks[k, j]), load(z, j * WIDTH)))
        store(terms, k * WIDTH, exponent)
        store(work, 0, maximum(load(work, 0), exponent))
    for k in range(count):
        for i in range(WIDTH):
            terms[k, i] = fast_exp2(max(terms[k, i] - work[i], np.float32(-60)))  # subnormals are slow
    total = spread(0)
    for k in range(count):
        total = add(total, load(terms, k * WIDTH))
    store(work, 0, total)


@fast_kernel
def _add_shares(terms: np.ndarray, weights: np.ndarray, sums: np.ndarray, first: int) -> None:
    weight = load(weights, 0)
    for k in range(len(terms)):
        place = (first + k) * WIDTH
        store(sums, place, add(load(sums, place), multiply(load(terms, k * WIDTH), weight)))


@fast_kernel
def _add_pairs(z: np.ndarray, sums: np.ndarray, first: int) -> None:
    """Add seven statistics of the pairs in each of four directions; all are 0 at an unused site."""
    for direction in range(4):
        ahead = (1, 2, 5, 6)[direction]  # its place in `landmarks.RING`
        behind, row = ahead + 2, first + direction
        for i in range(WIDTH):
            step = z[ahead, i] - z[0, i]
            sums[row + 4 * STEP, i] += abs(step)
            sums[row + 4 * ROOT_STEP, i] += np.sqrt(abs(step))
            sums[row + 4 * SQUARED_STEP, i] += step * step
        for i in range(WIDTH):
            bend = z[ahead, i] + z[behind, i] - TWO * z[0, i]
            sums[row + 4 * BEND, i] += abs(bend)
            sums[row + 4 * BEND_SIGN, i] += bend / (abs(bend) + FAINT)
        for i in range(WIDTH):
            step = z[ahead, i] - z[0, i]
            sums[row + 4 * STEP_SIGN, i] += step / (abs(step) + FAINT)
            sums[row + 4 * STEP_TIMES_SUM, i] += abs(step) * (z[ahead, i] + z[0, i])


@fast_kernel
def _add_greys(
    z: np.ndarray, used: np.ndarray, sums: np.ndarray, first_bin: int, bins: int, place: np.ndarray
) -> None:
    """Add the soft bins of grey, and in the last four rows its first three powers and the number of sites."""
    powers, count = len(sums) - 4, len(sums) - 1
    for i in range(WIDTH):
        grey = z[0, i]
        sums[powers, i] += grey
        sums[powers + 1, i] += grey * grey
        sums[powers + 2, i] += grey * grey * grey
        sums[count, i] += used[i]
        squashed = grey / np.sqrt(np.float32(4) + grey * grey)  # from -1 to 1
        place[i] = (squashed + ONE) * np.float32((bins - 1) / 2)
    for b in range(bins):
        for i in range(WIDTH):
            sums[first_bin + b, i] += used[i] * max(ONE - abs(place[i] - np.float32(b)), ZERO)


def texture_rows(landmarks: int, bins: int, by_contrast: bool) -> int:
    """Return how many rows `texture_sums` fills."""
    return landmarks * (1 + by_contrast) + bins + PAIR_ROWS + 4


@fast_kernel
def texture_sums(
    plane: np.ndarray,
    corners: np.ndarray,
    phases: np.ndarray,
    sites: np.ndarray,
    offsets: np.ndarray,
    landmarks: np.ndarray,
    bins: int,
    by_contrast: bool,
    out: np.ndarray,
) -> None:
    """Fill a column of `out` for each cell, summed over the column of `sites` that its phase picks.

    `corners` comes in whole blocks of lanes. The rows are the landmarks' shares of the sites; if asked, their
    shares of the contrast; `bins` soft bins of grey; `PAIR_ROWS` pair statistics; the first three powers of
    grey; and the number of sites.
    """
    count = len(landmarks) * (1 + by_contrast)
    rows, sums = len(out), np.empty((len(out), WIDTH), np.float32)
    z, terms = np.empty((len(offsets), WIDTH), np.float32), np.empty((len(landmarks), WIDTH), np.float32)
    used, work = np.empty(WIDTH, np.float32), np.empty(WIDTH, np.float32)
    faintness, places = np.empty(WIDTH, np.float32), np.empty(WIDTH, np.intp)
    for start in range(0, len(corners), WIDTH):
        for row in range(rows):
            store(sums, row * WIDTH, spread(0))
        for site in range(len(sites)):
            for i in range(WIDTH):
                places[i] = corners[start + i] + sites[site, phases[start + i]]
            _gather(plane, places, offsets, z, used)
            _add_pairs(z, sums, count + bins)
            _add_greys(z, used, sums, count, bins, work)
            _normalise(z, landmarks.shape[1] - 1, faintness)
            _respond(z, landmarks, terms, work)
            for i in range(WIDTH):
                used[i] /= work[i]
                work[i] = used[i] / faintness[i]
            _add_shares(terms, used, sums, 0)
            if by_contrast:
                _add_shares(terms, work, sums, len(terms))
        for row in range(rows):
            store(out, row * len(corners) + start, load(sums, row * WIDTH))


@fast_kernel
def colour_sums(
    planes: np.ndarray, corners: np.ndarray, phases: np.ndarray, sites: np.ndarray, stride: int
) -> np.ndarray:
    """Return each cell's sums for luminance l and the opponent colours u and v.

    The rows are l, u, v; ll, uu, vv; lu, uv, vl; the roughness of u and of v; and the number of sites.
    """
    out = np.zeros((COLOUR_ROWS, len(corners)), np.float32)
    for i in range(len(corners)):
        for site in range(len(sites)):
            here = np.uintp(corners[i] + sites[site, phases[i]])
            right, below = here + np.uintp(1), here + np.uintp(stride)
            if max(planes[0, here], planes[0, right], planes[0, below]) < HOLE:
                for c in range(3):
                    value = planes[c, here]
                    out[c, i] += value
                    out[3 + c, i] += value * value
                    out[6 + c, i] += value * planes[(c + 1) % 3, here]
                    if c:
                        out[8 + c, i] += abs(planes[c, right] - value) + abs(planes[c, below] - value)
                out[11, i] += ONE
    return out


@fast_kernel
def band_sums(
    planes: np.ndarray, corners: np.ndarray, phases: np.ndarray, sites: np.ndarray, stride: int
) -> np.ndarray:
    """Return each cell's sums for every band, and in the last row the number of sites.

    A band's rows are its value, its square, its product with the next band, and its step in four directions.
    """
    out = np.zeros((len(planes) * BAND_ROWS + 1, len(corners)), np.float32)
    one, row = np.uintp(1), np.uintp(stride)
    for band in range(len(planes)):
        plane, following = planes[band], planes[(band + 1) % len(planes)]
        sums = out[band * BAND_ROWS :]
        for i in range(len(corners)):
            total = square = product = right = down = down_right = down_left = count = ZERO
            for site in range(len(sites)):
                here = np.uintp(corners[i] + sites[site, phases[i]])
                value, beside = plane[here], plane[here + one]
                below, after, before = plane[here + row], plane[here + row + one], plane[here + row - one]
                if max(value, beside, below, after, before) < HOLE:
                    total += value
                    square += value * value
                    product += value * following[here]
                    right += abs(beside - value)
                    down += abs(below - value)
                    down_right += abs(after - value)
                    down_left += abs(before - value)
                    count += ONE
            sums[0, i], sums[1, i], sums[2, i] = total, square, product
            sums[3, i], sums[4, i], sums[5, i], sums[6, i] = right, down, down_right, down_left
            out[-1, i] = count  # the same for every band
    return out


@fast_kernel
def box_sums(cells: np.ndarray, height: int, width: int, taps: np.ndarray) -> np.ndarray:
    """Sum each row, a flat grid, over squares whose sides have the weights `taps`. Works in place."""
    radius = len(taps) // 2
    stride = width + radius
    size = (height * stride + WIDTH - 1) // WIDTH * WIDTH
    padded, down = np.zeros(size + 2 * radius * stride, np.float32), np.zeros(size + 2 * radius, np.float32)
    across = np.empty(size, np.float32)
    for row in range(len(cells)):
        for y in range(height):
            source, target = cells[row, y * width :], padded[(y + radius) * stride :]
            for x in range(width):
                target[x] = source[x]
        _correlate(padded, taps, stride, down[radius:], size)
        _correlate(down, taps, 1, across, size)
        for y in range(height):
            source, target = across[y * stride :], cells[row, y * width :]
            for x in range(width):
                target[x] = source[x]
    return cells


@fast_kernel
def _correlate(values: np.ndarray, taps: np.ndarray, step: int, out: np.ndarray, size: int) -> None:
    for start in range(0, size, WIDTH):
        total = spread(0)
        for k in range(len(taps)):
            total = add(total, multiply(spread(taps[k]), load(values, start + k * step)))
        store(out, start, total)
