"""Hold painted points out in compact groups, since neighbours say the same. Places are (4, point)."""

import numpy as np

FOLDS = 4
"""About as many as a class has strokes."""

STROKE_GAP = 8
"""Points no further apart, in pixels, are in one stroke or polygon."""


def compact_folds(places: np.ndarray) -> list[np.ndarray]:
    """Return the indices of each group: by image if they lie in several, else across their longest side."""
    groups = [np.arange(places.shape[1])]
    while len(groups) < min(FOLDS, places.shape[1]):
        largest = groups.pop(int(np.argmax([len(group) for group in groups])))
        extents = np.ptp(places[:, largest], axis=1)
        axis = 0 if extents[0] else int(extents.argmax())
        groups += np.array_split(largest[np.argsort(places[axis, largest], kind="stable")], 2)
    return groups


def stroke_folds(places: np.ndarray, first: int) -> np.ndarray:
    """Return each point's fold, dealing whole strokes out from fold `first`; -1 if there is only one."""
    from scipy.cluster.hierarchy import fcluster, linkage

    apart = places.T * (2.0 * STROKE_GAP, 1, 1, 1)
    strokes = fcluster(linkage(apart, "single"), STROKE_GAP, "distance")
    return (strokes + first) % FOLDS if strokes.max() > 1 else np.full(len(strokes), -1)


def far_from(places: np.ndarray, fold: np.ndarray, guard: int) -> np.ndarray:
    """Tell which points are in another image than a fold's, or over `guard` pixels from all of them."""
    from scipy.spatial import KDTree

    apart = places.T * (2 * guard, 1, 1, 1)
    return KDTree(apart[fold]).query(apart, p=np.inf, distance_upper_bound=guard + 1)[0] > guard
