"""Work on an image tile by tile: on the thread pool, or chunk by chunk if Dask holds it.

`map_tiles` joins the tiles' results into arrays of the image's shape, and `sum_tiles` adds them up. Both call
``function(tile, origin, core)``:

tile
    A crop of the image, in memory, with its halo and all its bands. It may have no valid pixel.
origin
    The index in the image of the tile's first pixel, halo included.
core
    Slices that pick from the tile the pixels that are its own. Each pixel is in one core.

The halo is one number for each axis of the image, and stops at the image's border. A single number stands for
y and x alone: a volume then goes slice by slice, and tile, origin and core are 2-D.
"""

import dataclasses
import itertools
import math
import operator
import threading
from collections.abc import Callable, Sequence
from typing import Any, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from .threads import run_parallel, serial, thread_count

TILE = 512
"""The longest side of a map's tile, without its halo: a few planes of this size fit in a core's cache."""

TILE_PIXELS = 2**19
"""About how many pixels a tile holds where its sides are free: in a sum, and across a volume's slices."""

HALOS_PER_SIDE = 4
"""A map's tile is at least this many halos long, so that the halos add at most half along an axis."""

LEAST_ROWS = 64
"""A tile is not cut into fewer rows than this only to give another thread work."""


class Tileable(Protocol):
    """What tiling needs of an image. `Pixels` is one; it must be a dataclass."""

    @property
    def values(self) -> Any:
        """An array of `shape`, or with one more axis, of bands."""

    @property
    def valid(self) -> Any:
        """Booleans of `shape`, or None."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def lazy(self) -> bool: ...

    def __getitem__(self, key: Any) -> Self: ...


ImageT = TypeVar("ImageT", bound=Tileable)
Window = tuple[slice, ...]
Halo = int | Sequence[int]


def map_tiles(
    function: Callable[..., Sequence[np.ndarray]],
    pixels: ImageT,
    dtypes: Sequence[DTypeLike],
    *,
    halo: Halo,
    label: str | None,
    side: int | Sequence[int] = TILE,
    shared: Any = None,
) -> list[Any]:
    """Return one array of the image's shape for each of `dtypes`; they are lazy if the image is.

    `function` returns one array for each output, in the core's shape. It must look no further than `halo`;
    then the result does not depend on the tiling. In `dtypes`, a pair such as ``(np.float32, 8)`` gives that
    output a leading axis of 8. Slow or memory-hungry work asks for a shorter `side`, along y and x or along
    each axis, so that progress shows and an interrupt is prompt.

    `shared`, if given, is a fourth argument to every call. For a lazy image it may be a ``dask.delayed``,
    such as a survey of the whole image by `sum_tiles`.
    """
    kinds = [np.dtype(dtype) for dtype in dtypes]
    halos = _each_axis(halo, pixels.shape)
    sides = _map_sides(side, halos, pixels.shape)
    cutting = _Cutting(halos, sides, _by_slice(halo, pixels.shape), thread_count())

    def map_area(image: ImageT, origin: Sequence[int], area: Window, label: str | None, shared: Any) -> Any:
        extra = [] if shared is None else [shared]
        outputs = [np.empty((*kind.shape, *_lengths(area)), kind.base) for kind in kinds]

        def fill(window: Window) -> None:
            results = function(*cutting.cut(image, origin, window), *extra)
            place = _relative(window, [span.start for span in area])
            index = (place[0].start, *place[1:]) if cutting.by_slice else place
            for output, result in zip(outputs, results, strict=True):
                output[..., *index] = result

        run_parallel(fill, cutting.windows(area), label=label)
        return outputs

    if not pixels.lazy:
        return map_area(pixels, [0] * len(halos), _whole(pixels.shape), label, shared)
    mapped = _each_chunk(map_area, pixels, halos, shared)
    return [_pick_output(mapped, index, kind) for index, kind in enumerate(kinds)]


def sum_tiles(
    function: Callable[[ImageT, Any, Window], Any],
    pixels: ImageT,
    *,
    halo: Halo | None = None,
    label: str | None,
    lazy: bool = False,
) -> Any:
    """Add up what `function` returns for each tile: new arrays, or lists, which are joined.

    They are added in a fixed order, so a sum of floats does not depend on the threads. With no `halo`, tiles
    have all the image's axes. With `lazy`, a Dask-backed image gives a ``dask.delayed`` sum.
    """
    if halo is None:
        halo = [0] * len(pixels.shape)
    by_slice = _by_slice(halo, pixels.shape)
    if is_one_tile(pixels) and not by_slice:
        return function(pixels, (0,) * len(pixels.shape), _whole(pixels.shape))
    halos = _each_axis(halo, pixels.shape)
    cutting = _Cutting(halos, _sum_sides(halos, pixels.shape, by_slice), by_slice)

    def sum_area(image: ImageT, origin: Sequence[int], area: Window, label: str | None) -> Any:
        windows, total = cutting.windows(area), _OrderedSum()

        def add(index: int) -> None:
            total.add(index, function(*cutting.cut(image, origin, windows[index])))

        run_parallel(add, range(len(windows)), label=label)
        return total.value

    if not pixels.lazy:
        return sum_area(pixels, [0] * len(halos), _whole(pixels.shape), label)
    delayed = _sum_in_pairs(_each_chunk(sum_area, pixels, halos).to_delayed().ravel().tolist())
    return delayed if lazy else delayed.compute()


def is_one_tile(pixels: Tileable) -> bool:
    """Tell whether the whole image is in memory and no larger than a tile of `sum_tiles`."""
    return not pixels.lazy and math.prod(pixels.shape) <= TILE_PIXELS


def tiles(area: Sequence[slice], *, side: int | Sequence[int], at_least: int = 1) -> list[Window]:
    """Cut an area into near-equal tiles no longer than `side`, with `at_least` rows of them if it is tall."""
    lengths = _lengths(area)
    counts = np.ceil(np.divide(lengths, side)).astype(int).tolist()
    counts[-2] = max(counts[-2], min(at_least, lengths[-2] // LEAST_ROWS))
    cuts = []
    for span, length, count in zip(area, lengths, counts, strict=True):
        edges = [span.start + length * i // count for i in range(count + 1)]
        cuts.append([slice(start, stop) for start, stop in itertools.pairwise(edges)])
    return list(itertools.product(*cuts))


@dataclasses.dataclass(frozen=True)
class _Cutting:
    """How an image, or a chunk of it, is cut into tiles."""

    halos: Sequence[int]
    sides: Sequence[int]
    by_slice: bool
    threads: int = 1

    def windows(self, area: Window) -> list[Window]:
        sides = [1, *self.sides[1:]] if self.by_slice else self.sides
        return tiles(area, side=sides, at_least=min(self.threads, thread_count()))

    def cut(self, image: ImageT, origin: Sequence[int], window: Window) -> tuple[ImageT, Any, Window]:
        """Return the tile, its origin and its core, for a window of an image that starts at `origin`."""
        starts = [max(span.start - halo, 0) for span, halo in zip(window, self.halos, strict=True)]
        stops = [span.stop + halo for span, halo in zip(window, self.halos, strict=True)]
        crop = tuple(map(slice, starts, stops))
        tile_origin = tuple(map(operator.add, origin, starts))
        core = _relative(window, starts)
        if self.by_slice:
            return image[starts[0], *crop[1:]], tile_origin[1:], core[1:]
        return image[crop], tile_origin, core


class _OrderedSum:
    """Add terms in the order of their indices, whichever thread finishes first."""

    def __init__(self) -> None:
        self.value: Any = None
        self._waiting: dict[int, Any] = {}
        self._next = 0
        self._lock = threading.Lock()

    def add(self, index: int, term: Any) -> None:
        with self._lock:
            self._waiting[index] = term
            while self._next in self._waiting:
                if self._next == 0:
                    self.value = self._waiting.pop(0)
                else:
                    self.value += self._waiting.pop(self._next)
                self._next += 1


def _by_slice(halo: Halo, shape: Sequence[int]) -> bool:
    return np.ndim(halo) == 0 and len(shape) == 3


def _each_axis(halo: Any, shape: Sequence[int]) -> list[int]:
    """Return the halo along each axis. None need be longer than the image."""
    halos = [0] * (len(shape) - 2) + [halo] * 2 if np.ndim(halo) == 0 else halo
    return [min(int(depth), size) for depth, size in zip(halos, shape, strict=True)]


def _map_sides(side: Any, halos: Sequence[int], shape: Sequence[int]) -> list[int]:
    """Return the longest side of a map's tile along each axis."""
    sides = side
    if np.ndim(side) == 0:
        plane = math.prod(min(side, TILE, size) for size in shape[-2:])
        sides = [TILE_PIXELS // plane] * (len(shape) - 2) + [side] * 2
    return [max(min(n, TILE), HALOS_PER_SIDE * halo, 1) for n, halo in zip(sides, halos, strict=True)]


def _sum_sides(halos: Sequence[int], shape: Sequence[int], by_slice: bool) -> list[int]:
    """Halve the side that is most halos long, until a tile is small enough or mostly halo."""
    sides = [1, *shape[1:]] if by_slice else list(shape)
    while math.prod(sides) > TILE_PIXELS:
        lengths = [side / max(halo, 2) for side, halo in zip(sides, halos, strict=True)]
        lengths[-1] /= 8  # long rows are quick, so they are cut last
        # Cut along its first axis alone, an array gives contiguous tiles, which need no copy.
        axis = 0 if lengths[0] >= 16 else lengths.index(max(lengths))
        if sides[axis] < max(HALOS_PER_SIDE * halos[axis], 2):
            break
        sides[axis] = math.ceil(sides[axis] / 2)
    return sides


def _whole(shape: Sequence[int]) -> Window:
    return tuple(slice(0, size) for size in shape)


def _lengths(window: Sequence[slice]) -> list[int]:
    return [span.stop - span.start for span in window]


def _relative(window: Window, origin: Sequence[int]) -> Window:
    return tuple(slice(span.start - at, span.stop - at) for span, at in zip(window, origin, strict=True))


def _each_chunk(work: Callable[..., Any], pixels: Any, halos: Sequence[int], *shared: Any) -> Any:
    """Call ``work(chunk, origin, area, None, *shared)`` lazily on each chunk with its halo.

    The result has the image's chunks, but each of its blocks is whatever `work` returned.
    """
    import dask.array
    from dask.array.overlap import ensure_minimum_chunksize, overlap

    ndim = len(halos)
    chunks = tuple(ensure_minimum_chunksize(max(halos[a], 1), pixels.values.chunks[a]) for a in range(ndim))
    depths = {axis: halos[axis] if len(chunks[axis]) > 1 else 0 for axis in range(ndim)}
    edges = [list(itertools.accumulate(sizes, initial=0)) for sizes in chunks]
    arrays = [pixels.values.rechunk(chunks + (-1,) * (pixels.values.ndim - ndim))]  # all bands in one chunk
    if pixels.valid is not None:
        arrays.append(dask.array.asarray(pixels.valid).rechunk(chunks))
    # A task carries what a crop knows of the image, but not the image's graph.
    blank = dataclasses.replace(pixels[()], values=np.empty((0,) * pixels.values.ndim), valid=None)

    def one_chunk(values: np.ndarray, valid: Any = None, *, block_id: tuple[int, ...], extra: Any) -> Any:
        spans = tuple(slice(*edges[axis][i : i + 2]) for axis, i in enumerate(block_id))
        origin = [max(span.start - depths[axis], 0) for axis, span in enumerate(spans)]
        if valid is not None:
            valid = valid.reshape(values.shape[:ndim])
        with serial():
            chunk = dataclasses.replace(blank, values=values, valid=valid)
            return work(chunk, origin, _relative(spans, origin), None, *extra)

    arrays = [overlap(array, depths, boundary="none") for array in arrays]
    band_axes = list(range(ndim, pixels.values.ndim))
    if band_axes:  # Dask lines blocks up by their last axes
        arrays[1:] = [valid[..., None] for valid in arrays[1:]]
    meta = np.empty((0,) * ndim)
    extra = [item if dask.is_dask_collection(item) else dask.delayed(item, traverse=False) for item in shared]
    return dask.array.map_blocks(
        one_chunk, *arrays, extra=extra, chunks=chunks, drop_axis=band_axes, meta=meta
    )


def _pick_output(mapped: Any, index: int, kind: np.dtype) -> Any:
    """Make a Dask array of one of the outputs that each block holds."""
    chunks = (*((size,) for size in kind.shape), *mapped.chunks)
    meta = np.empty((0,) * len(chunks), kind.base)
    leading = list(range(kind.ndim)) or None
    return mapped.map_blocks(operator.getitem, index, chunks=chunks, new_axis=leading, meta=meta)


def _sum_in_pairs(terms: Sequence[Any]) -> Any:
    """Add delayed terms as a tree, so that few are in memory at once."""
    if len(terms) == 1:
        return terms[0]
    half = len(terms) // 2
    return _sum_in_pairs(terms[:half]) + _sum_in_pairs(terms[half:])
