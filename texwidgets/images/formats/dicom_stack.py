"""Put DICOM frames in order, and say where they lie."""

import functools
import warnings
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from ..world import world_coords
from .common import Unreadable, even_coords

SAME_PLACE = 1e-3
"""Millimetres. Positions are written with a few decimals."""
SAME_DIRECTION = 1e-3
ROUNDING = 0.1
"""Slices within this share of a step of an even grid lie on it: scanners round 0.625 mm steps to 0.1 mm.

A missing slice moves its neighbours by a third of a step or more.
"""


class Frame(NamedTuple):
    """One of the pictures in a file."""

    dataset: Any
    number: int

    def part(self, sequence: str) -> Any:
        """Return where a setting is: in the frame's own group, the group that frames share, or the file."""
        for name, index in (
            ("PerFrameFunctionalGroupsSequence", self.number),
            ("SharedFunctionalGroupsSequence", 0),
        ):
            groups = self.dataset.get(name) or ()
            if index < len(groups) and groups[index].get(sequence):
                return groups[index].get(sequence)[0]
        return self.dataset

    def turn(self) -> tuple[int, ...]:
        """Return what orders frames at one position. Instance numbers may start again for each volume."""
        content = self.part("FrameContentSequence")
        found = (
            content.get("TemporalPositionIndex") or self.dataset.get("TemporalPositionIdentifier"),
            self.dataset.get("EchoNumbers"),
            self.dataset.get("AcquisitionNumber"),
            self.dataset.get("InstanceNumber"),
        )
        return tuple(number if isinstance(number, int) else 0 for number in found)

    def spacing(self) -> np.ndarray | None:
        """Return the step between rows, and between columns."""
        measures = self.part("PixelMeasuresSequence")
        steps = _numbers(measures, "PixelSpacing", 2)
        steps = _numbers(self.dataset, "ImagerPixelSpacing", 2) if steps is None else steps
        return steps if steps is not None and (steps > 0).all() else None

    def thickness(self) -> float:
        """Return the step between slices that the header states, or 0."""
        measures = self.part("PixelMeasuresSequence")
        return abs(float(measures.get("SpacingBetweenSlices") or measures.get("SliceThickness") or 0))

    def directions(self) -> np.ndarray | None:
        """Return the rows (along a row, down a column, their normal)."""
        cosines = _numbers(self.part("PlaneOrientationSequence"), "ImageOrientationPatient", 6)
        return None if cosines is None else _with_normal(tuple(cosines.tolist()))

    def position(self, normal: np.ndarray) -> np.ndarray | None:
        """Return the centre of the first pixel. In an older file of many frames, only the first is given."""
        plane = self.part("PlanePositionSequence")
        start = _numbers(plane, "ImagePositionPatient", 3)
        if start is None or plane is not self.dataset or self.number == 0:
            return start
        offsets = self.dataset.get("GridFrameOffsetVector")
        along = offsets[self.number] - offsets[0] if offsets else self.number * self.thickness()
        return start + float(along) * normal


def arrange(frames: list[Frame]) -> tuple[list[int], dict[str, int], dict[Hashable, Any]]:
    """Return the frames' order, the size of each dim that they fill, and the coordinates."""
    first, count = frames[0], len(frames)
    shape, spacing = (first.dataset.Rows, first.dataset.Columns), first.spacing()
    by_number = sorted(range(count), key=lambda i: frames[i].turn()) if count > 1 else [0]
    directions, positions = first.directions(), locate(frames)
    is_film = any(key in first.dataset for key in ("FrameTime", "FrameTimeVector"))
    if positions is None or directions is None or spacing is None or (is_film and count > 1):
        one_file = first.dataset is frames[-1].dataset
        stack = {} if count == 1 else {"time" if is_film else "z" if one_file else "series": count}
        if positions is not None and directions is not None and not is_film:
            by_number, stack, _ = _by_position(positions @ directions[2], by_number)
        sizes = stack | dict(zip("yx", shape, strict=True))
        known = {} if spacing is None else dict(zip("zyx", (first.thickness(), *spacing), strict=True))
        return by_number, stack, even_coords(sizes, {dim: (step, "mm") for dim, step in known.items()})

    order, stack, heights = _by_position(positions @ directions[2], by_number)
    slices = positions[order[: len(heights)]]
    across, places = directions[2] * (first.thickness() or 1), None
    if len(heights) > 1:
        places = (heights - heights[0]) / np.diff(heights).mean()
        across = _slice_step(slices, places, directions[2], spacing.min())
        if np.abs(places - np.arange(len(places))).max() <= ROUNDING:
            places = None
        else:
            _warn_of_gaps(np.diff(heights))
    affine = np.eye(4)
    affine[:3] = np.column_stack([directions[0] * spacing[1], directions[1] * spacing[0], across, slices[0]])
    return order, stack, world_coords(affine, (len(heights), *shape) if "z" in stack else shape, "mm", places)


def locate(frames: list[Frame]) -> np.ndarray | None:
    """Return each frame's position, or None if one has none. Refuse frames that are not of one stack."""
    first = frames[0]
    directions, spacing = first.directions(), first.spacing()
    for frame in frames[1:]:
        same_size = all(
            frame.dataset.get(k) == first.dataset.get(k) for k in ("Rows", "Columns", "SamplesPerPixel")
        )
        if not (same_size and _close(frame.spacing(), spacing, SAME_PLACE)):
            raise Unreadable("holds pictures of different sizes, which make no volume: read them one by one.")
        if not _close(frame.directions(), directions, SAME_DIRECTION):
            raise Unreadable(
                "holds pictures in different planes, as a localiser's are: give the files of one stack."
            )
    if directions is None:
        return None
    found = [frame.position(directions[2]) for frame in frames]
    return None if any(position is None for position in found) else np.array(found)


def _by_position(along: np.ndarray, by_number: list[int]) -> tuple[list[int], dict[str, int], np.ndarray]:
    """Return the order (time, z), the dims, and each slice's height. Frames at one place are repeats."""
    ascending = np.argsort(along)
    level = np.empty(len(along), int)
    level[ascending] = np.cumsum(np.diff(along[ascending], prepend=-np.inf) > SAME_PLACE) - 1
    counts = np.bincount(level)
    if (counts != counts[0]).any():
        raise Unreadable(
            f"has from {counts.min()} to {counts.max()} pictures at each position, so it is no one volume: "
            "give the files of one echo, phase or segment."
        )
    grid = np.reshape(sorted(by_number, key=lambda i: level[i]), (len(counts), -1)).T
    stack = {dim: size for dim, size in zip(("time", "z"), grid.shape, strict=True) if size > 1}
    return grid.ravel().tolist(), stack, along[grid[0]]


def _slice_step(slices: np.ndarray, places: np.ndarray, normal: np.ndarray, pixel: float) -> np.ndarray:
    """Return the mean step from slice to slice: along the normal, unless a tilted gantry shears the stack."""
    mean = (slices[-1] - slices[0]) / places[-1]
    for step in (normal * (mean @ normal), mean):
        if np.abs(slices[0] + places[:, None] * step - slices).max() < pixel / 10:
            return step
    raise Unreadable("holds slices that do not lie along one line: give the files of one stack.")


def _warn_of_gaps(gaps: np.ndarray) -> None:
    warnings.warn(
        f"These DICOM slices are from {gaps.min():.4g} to {gaps.max():.4g} mm apart, so some may be "
        "missing. The coordinate z has their true positions, and the spacing counts as unknown.",
        stacklevel=2,
    )


@functools.lru_cache(maxsize=8)  # every frame of a stack has the same
def _with_normal(cosines: tuple[float, ...]) -> np.ndarray | None:
    found = np.array([cosines[:3], cosines[3:], np.cross(cosines[:3], cosines[3:])])
    return found / np.linalg.norm(found, axis=1, keepdims=True) if found[2].any() else None


def _numbers(dataset: Any, keyword: str, count: int) -> np.ndarray | None:
    found = np.array(dataset.get(keyword) or (), float)
    return found if found.shape == (count,) else None


def _close(a: np.ndarray | None, b: np.ndarray | None, tolerance: float) -> bool:
    return a is b if a is None or b is None else bool(np.abs(a - b).max() <= tolerance)
