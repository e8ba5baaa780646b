"""The kernels behind `windows`: sums over boxes, and histograms that slide along rows."""

import numpy as np

from ..compute.threads import kernel


@kernel
def file_pairs(
    codes: np.ndarray, steps: np.ndarray, levels: int, rule: tuple[int, int], spare: int, keys: np.ndarray
) -> None:
    """Write each pair's key at the corner of its box. Places with no pair there are never read."""
    depth, height, width = codes.shape
    for k in range(len(steps)):
        dz, dy, dx = steps[k, 0], steps[k, 1], steps[k, 2]
        for z in range(depth - abs(dz)):
            for y in range(height - abs(dy)):
                first = codes[z + max(-dz, 0), y + max(-dy, 0), max(-dx, 0) :]
                second = codes[z + max(dz, 0), y + max(dy, 0), max(dx, 0) :]
                row = keys[k, z, y]
                for x in range(width - abs(dx)):
                    low, high = np.int32(min(first[x], second[x])), np.int32(max(first[x], second[x]))
                    row[x] = low * rule[0] + high * rule[1] if high < levels else spare


@kernel
def add_boxes(keys: np.ndarray, weights: np.ndarray, box: np.ndarray, totals: np.ndarray) -> None:
    """Add to `totals` the sum of ``weights[keys]`` over the box at each place."""
    depth, height, width = totals.shape
    rows, columns = height + box[1] - 1, width + box[2] - 1
    plane, line = np.zeros((rows, columns), np.int64), np.empty(columns, np.int64)
    for z in range(depth + box[0] - 1):
        for y in range(rows):
            entering, sums = keys[z, y], plane[y]
            for x in range(columns):
                sums[x] += weights[entering[x]]
        if z < box[0] - 1:
            continue
        _add_rectangles(plane, box[1], box[2], line, totals[z - box[0] + 1])
        for y in range(rows if z < depth + box[0] - 2 else 0):
            leaving, sums = keys[z - box[0] + 1, y], plane[y]
            for x in range(columns):
                sums[x] -= weights[leaving[x]]


@kernel
def _add_rectangles(plane: np.ndarray, tall: int, wide: int, line: np.ndarray, totals: np.ndarray) -> None:
    line[:] = 0
    for y in range(len(plane)):
        for x in range(line.size):
            line[x] += plane[y, x]
        if y < tall - 1:
            continue
        running, row, ahead = line[: wide - 1].sum(), totals[y - tall + 1], line[wide - 1 :]
        for x in range(row.size):
            running += ahead[x]
            row[x] += running
            running -= line[x]
        leaving = plane[y - tall + 1]
        for x in range(line.size):
            line[x] -= leaving[x]


@kernel
def slide_sums(
    keys: np.ndarray,
    near: np.ndarray,
    widths: np.ndarray,
    states: np.ndarray,
    gains: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Slide a histogram along each row. A cell's state is its count plus the start of its part of `gains`."""
    flat, one = keys.reshape(-1), np.uint32(1)
    leaving, entering = near.astype(np.uint64), (near + widths - 1).astype(np.uint64)
    for z in range(sums.shape[1]):
        for y in range(sums.shape[2]):
            start = (z * keys.shape[2] + y) * keys.shape[3]
            logs, squares = 0, 0
            for face in range(len(near)):  # all of the first box but its far face
                for cell in flat[start + near[face] : start + near[face] + widths[face] - 1]:
                    state = states[cell]
                    logs, squares = logs + gains[state, 0], squares + gains[state, 1]
                    states[cell] = state + one
            for x in range(sums.shape[3]):
                here = np.uint64(start + x)
                for face in range(len(near)):
                    cell = flat[here + entering[face]]
                    state = states[cell]
                    logs, squares = logs + gains[state, 0], squares + gains[state, 1]
                    states[cell] = state + one
                sums[0, z, y, x], sums[1, z, y, x] = logs, squares
                for face in range(len(near)):
                    cell = flat[here + leaving[face]]
                    state = np.uint32(states[cell] - one)
                    logs, squares = logs - gains[state, 0], squares - gains[state, 1]
                    states[cell] = state
            stop = start + sums.shape[3]
            for face in range(len(near)):
                for cell in flat[stop + near[face] : stop + near[face] + widths[face] - 1]:
                    states[cell] -= one


@kernel
def slide_columns(keys: np.ndarray, box: np.ndarray, cells: int, table: np.ndarray, sums: np.ndarray) -> None:
    """Write the sum of ``table[count]`` over each box's histogram, at a cost that follows its `cells`.

    Each column keeps a histogram of its own, so a step along a row adds one of those and takes one away.
    """
    depth, tall, wide = box[0], box[1], box[2]
    counts = np.empty(cells, np.int32)
    for z in range(sums.shape[0]):
        columns = np.zeros((sums.shape[2] + wide - 1, cells + 1), np.int32)  # the last cell is for no pair
        for y in range(tall - 1):
            _count_row(keys, z, depth, y, 1, columns)
        for y in range(sums.shape[1]):
            _count_row(keys, z, depth, y + tall - 1, 1, columns)
            for cell in range(cells):
                counts[cell] = columns[: wide - 1, cell].sum()
            for x in range(sums.shape[2]):
                total = 0
                for cell in range(cells):
                    count = counts[cell] + columns[x + wide - 1, cell]
                    total += table[np.uint32(count)]
                    counts[cell] = count - columns[x, cell]
                sums[z, y, x] = total
            _count_row(keys, z, depth, y, -1, columns)


@kernel
def _count_row(keys: np.ndarray, first: int, depth: int, y: int, change: int, columns: np.ndarray) -> None:
    for plane in range(len(keys)):
        for z in range(first, first + depth):
            for x in range(len(columns)):
                columns[x, keys[plane, z, y, x]] += change


@kernel
def slide_largest(
    keys: np.ndarray,
    near: np.ndarray,
    widths: np.ndarray,
    weights: np.ndarray,
    most: int,
    largest: np.ndarray,
) -> None:
    """Find each window's greatest count. It keeps how many cells hold each count, so it never searches."""
    flat, counts, holders = keys.reshape(-1), np.zeros(weights.size, np.int32), np.zeros(most + 1, np.int32)
    leaving, entering = near.astype(np.uint64), (near + widths - 1).astype(np.uint64)
    for z in range(largest.shape[0]):
        for y in range(largest.shape[1]):
            start, top = (z * keys.shape[2] + y) * keys.shape[3], 0
            for face in range(len(near)):  # all of the first box but its far face
                for cell in flat[start + near[face] : start + near[face] + widths[face] - 1]:
                    top = max(top, _recount(counts, holders, cell, weights[cell]))
            for x in range(largest.shape[2]):
                here = np.uint64(start + x)
                for face in range(len(near)):
                    cell = flat[here + entering[face]]
                    top = max(top, _recount(counts, holders, cell, weights[cell]))
                while top > 0 and holders[top] == 0:
                    top -= 1
                largest[z, y, x] = top
                for face in range(len(near)):
                    cell = flat[here + leaving[face]]
                    _recount(counts, holders, cell, -weights[cell])
            stop = start + largest.shape[2]
            for face in range(len(near)):
                for cell in flat[stop + near[face] : stop + near[face] + widths[face] - 1]:
                    _recount(counts, holders, cell, -weights[cell])


@kernel
def _recount(counts: np.ndarray, holders: np.ndarray, cell: int, change: int) -> int:
    count = counts[cell]
    holders[np.uint32(count)] -= 1  # an unsigned index needs no check for counting from the end
    holders[np.uint32(count + change)] += 1
    counts[cell] = count + change
    return count + change


@kernel
def reciprocals(counts: np.ndarray) -> np.ndarray:
    """Return 1 / counts, and 1 for a count of 0. NumPy is slow where it mixes whole numbers and floats."""
    result = np.empty(counts.shape)
    source, target = counts.reshape(-1), result.reshape(-1)
    for i in range(source.size):
        target[i] = 1 / max(source[i], 1)
    return result


@kernel
def scaled_products(totals: np.ndarray, shares: np.ndarray, factor: float) -> np.ndarray:
    """Return ``totals * shares * factor``, for whole `totals`."""
    result = np.empty(totals.shape)
    first, second, target = totals.reshape(-1), shares.reshape(-1), result.reshape(-1)
    for i in range(first.size):
        target[i] = first[i] * second[i] * factor
    return result
