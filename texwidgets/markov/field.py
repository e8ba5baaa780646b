"""Paget's nonparametric Markov random field."""

import functools
import math
import secrets
from typing import Any, Self

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ..checks import check_integer, check_positive, refuse
from ..images.intake import Image, Sample, as_pixel_list, as_pixels, require_contrast
from ..images.pixels import Pixels, bounds
from ..images.value_scale import ValueScale
from . import conditional, synthesis
from .densities import map_log_density, map_window_product
from .neighbourhoods import as_plane, bandwidth_rule, neighbourhood, reach, site_vectors, whole_sites
from .parzen import ParzenSum

MAX_SITES = 2**20
MAX_VALUES = 2**26
"""The most sites in a sample, and the most values in all their neighbourhoods."""


class MarkovField:
    """A texture, modelled by the Parzen density of each pixel together with its neighbours (P 1 to 8).

    Parameters
    ----------
    sample
        An image of the texture, or a list of them. Colour is seen as luminance, and a volume as its slices.
        The work of `log_density` grows with the sample's sites, of which there may be 2**20 (1024 x 1024).
    order
        The neighbours of a site are the pixels within ``sqrt(order)`` of it (P 2).
    bandwidth
        The Parzen window h, in the sample's own grey units. By default, the rule of P 6.
    mask
        Nonzero where a single `sample` is to be used.

    Attributes
    ----------
    order, bandwidth
        As given, or as the rule chose.
    rule_bandwidth
        The value of P 6, whatever `bandwidth` is.
    offsets
        The (dy, dx) of each neighbour.
    sites
        The paper's n: the sample's valid pixels whose neighbours are all valid too.
    planes
        The sample as read-only float64 images, NaN where invalid.

    Examples
    --------
    A chequerboard has two neighbourhoods, equally often, so each has half the kernel's peak of
    ``(2 pi h**2) ** (-5 / 2)``:

    >>> board = np.indices((6, 6)).sum(axis=0) % 2 * 100
    >>> field = MarkovField(board, order=1, bandwidth=(2 * np.pi) ** -0.5)
    >>> field.sites, round(float(np.exp(field.log_density(board)[2, 2])), 4)
    (16, 0.5)
    """

    def __init__(
        self, sample: Sample, *, order: int = 2, bandwidth: float | None = None, mask: Any = None
    ) -> None:
        self._offsets, self._order = neighbourhood(order), int(order)
        if bandwidth is not None:
            bandwidth = check_positive("bandwidth", bandwidth)
        images = as_pixel_list(sample)
        if mask is not None:
            if len(images) > 1:
                raise ValueError("mask goes with a single sample: in a list, mark unwanted pixels as NaN.")
            images = [as_pixels(images[0], mask)]
        slices = [image[z] for image in images for z in np.ndindex(image.shape[:-2])]
        self._sites = _count_sites(slices, self._order)
        require_contrast(images)
        self._scale = ValueScale.of(images)
        self._planes = tuple(as_plane(_trimmed(s)) for s in slices if s.valid is None or s.valid.any())
        for plane in self._planes:
            plane.flags.writeable = False
        self._dtype = np.result_type(*(image[(slice(1),) * image.ndim].grey().dtype for image in images))
        values = np.concatenate([plane[~np.isnan(plane)] for plane in self._planes])
        span = float(np.ptp(values))
        sigma = float(np.std((values - values[0]) / span)) * span  # whose squares neither overflow nor vanish
        self._rule = bandwidth_rule(sigma, self._sites, len(self._offsets) + 1)
        self._bandwidth = self._rule if bandwidth is None else bandwidth
        if self._bandwidth < 1e-30 * span:
            raise refuse(
                "bandwidth", bandwidth, f"it is in the sample's grey units; the rule gives {self._rule:.3g}"
            )

    order = property(lambda self: self._order)
    bandwidth = property(lambda self: self._bandwidth)
    rule_bandwidth = property(lambda self: self._rule)
    offsets = property(lambda self: self._offsets.copy())
    sites = property(lambda self: self._sites)
    planes = property(lambda self: self._planes)

    def __repr__(self) -> str:
        return f"MarkovField(order={self.order}, bandwidth={self.bandwidth:.4g}, sites={self.sites})"

    @functools.cached_property
    def parzen(self) -> ParzenSum:
        """The density of the sample's vectors, ready to be summed."""
        return ParzenSum(self._vectors(), self.bandwidth)

    @functools.cached_property
    def sample_log_density(self) -> np.ndarray:
        """The log of P 8 at each of the sample's sites in reading order, each left out of its own sum."""
        densities = self.parzen.leave_one_out()
        densities.flags.writeable = False
        return densities

    def log_density(self, image: Image, *, mask: Any = None) -> xr.DataArray:
        """Return the natural log of the joint density of each pixel and its neighbours (P 8).

        With z those d values, that is ``log(sum(exp(-|z - Z|**2 / (2 h**2))) / (n h**d (2 pi)**(d / 2)))``,
        summed over the sample's n vectors Z. It is within 1e-3 of the exact sum at any bandwidth.

        Returns
        -------
        xarray.DataArray
            On the image's coordinates; NaN where the neighbourhood does not fit among valid pixels.
            A volume goes slice by slice, and a Dask-backed image gives a lazy result. An image of another
            type and plainly another grey scale (floats to 1 against bytes) is refused.
        """
        pixels = self._scale.check_other_kind(as_pixels(image, mask, lazy=True))
        return pixels.label(map_log_density(self.parzen, self.order, pixels), "log_density", self._settings())

    def window_log_probability(self, image: Image, *, window: int = 25, mask: Any = None) -> xr.DataArray:
        """Return the log of the product of P 8 over each window's sites (P 7).

        The paper tries this and drops it: a single unusual neighbourhood sinks every window that holds it.
        A window that is clipped by a border or a mask is scaled to the full number of sites.

        Examples
        --------
        >>> board = np.indices((9, 9)).sum(axis=0) % 2 * 100
        >>> field = MarkovField(board[:6, :6], order=1, bandwidth=(2 * np.pi) ** -0.5)
        >>> round(float(field.window_log_probability(board, window=5)[4, 4] / np.log(0.5)), 3)
        9.0
        """
        pixels = self._scale.check_other_kind(as_pixels(image, mask, lazy=True))
        product = map_window_product(self.parzen, self.order, pixels, window)
        return pixels.label(product, "window_log_probability", self._settings() | {"window": window})

    def neighbours(self, y: int, x: int, *, image: "Image | None" = None) -> np.ndarray:
        """Return the values around a pixel of `image`, or of the first of `planes`, in `offsets`' order.

        Neighbours that are invalid or outside the image are NaN.
        """
        plane = self.planes[0] if image is None else image
        return conditional.neighbours_at(as_pixels(plane), y, x, self._offsets)

    def conditional(
        self, neighbours: ArrayLike, *, method: str = "parzen", levels: int | None = None
    ) -> xr.DataArray:
        """Return the probability of each grey level at a site, given its neighbours (P 3).

        Parameters
        ----------
        neighbours
            A value for each of `offsets`, as `neighbours` returns them. NaN means any value.
        method
            "histogram" counts the sample's sites whose neighbours fall in the same levels. "parzen" lets
            every site count, by how near its neighbours are (P 4, 5).
        levels
            The number of equal bins over the sample's range. By default each whole number is a level where
            there are at most 256, and otherwise there are 256.

        Returns
        -------
        xarray.DataArray
            Along ``grey``, summing to 1; all NaN where the histogram has no such neighbourhood. The
            coordinate ``matches`` is the number of sites behind it (for "parzen", the effective number).

        Examples
        --------
        >>> stripes = np.tile([0, 0, 1], (3, 2))  # its sites have (left, value) 00, 01, 10 and 00
        >>> field = MarkovField(stripes, order=1)
        >>> field.conditional([np.nan, 0, np.nan, np.nan], method="histogram").values.round(2).tolist()
        [0.67, 0.33]
        """
        return conditional.local_conditional(self._vectors(), self.bandwidth, neighbours, method, levels)

    def pair_frequency(
        self, *, dx: int = -1, dy: int = 0, method: str = "parzen", levels: int | None = None
    ) -> xr.DataArray:
        """Return the frequency F of a site's level and one neighbour's, which sums to 1 (P 3, 4; Fig. 2).

        `method` and `levels` are as in `conditional`. The dims are ``(grey, neighbour)``.

        Examples
        --------
        >>> field = MarkovField(np.tile([0, 0, 1], (3, 2)), order=1)
        >>> field.pair_frequency(method="histogram").values.tolist()
        [[0.5, 0.25], [0.25, 0.0]]
        """
        if [dy, dx] not in self._offsets.tolist():
            raise refuse("(dx, dy)", (dx, dy), f"give a neighbour, with 0 < dx**2 + dy**2 <= {self.order}")
        column = self._offsets.tolist().index([dy, dx]) + 1
        return conditional.pair_frequency(self._vectors(), column, self.bandwidth, method, levels)

    def synthesize(self, shape: int | tuple[int, int], *, seed: int | None = None) -> xr.DataArray:
        """Draw a new image of the texture: the paper's test of whether a model has captured it.

        From noise on a coarse grid down to single pixels, every pixel is drawn several times from the local
        conditional density (P 1, 4): it takes the value of one of the sample's sites, picked by how near that
        site and its neighbours are to its own. No patch is pasted. Try order 8.

        The window of P 6 would blur the texture into noise, so each draw uses one far narrower, which grows
        with the distance to the nearest site, and in proportion to `bandwidth`. Near neighbours weigh more,
        coarse grids keep the sample's histogram, and kinds of site that are drawn too often are held back.

        Parameters
        ----------
        shape
            (height, width), or one side of a square; at most 2**24 pixels.
        seed
            The same seed gives the same image. By default a fresh one, which the result's attributes keep.

        Examples
        --------
        >>> stripes = np.tile([0, 0, 9, 9], (16, 4))
        >>> drawn = MarkovField(stripes, order=8).synthesize((4, 6), seed=0)
        >>> drawn.shape, np.unique(drawn).tolist()
        ((4, 6), [0, 9])
        """
        sides: Any = shape if np.iterable(shape) else (shape, shape)
        if len(sides) != 2:
            raise refuse("shape", shape, "give (height, width)")
        height, width = (check_integer("shape", side, 1, 2**16) for side in sides)
        if height * width > synthesis.MAX_PIXELS:
            raise refuse("shape", shape, f"the limit is {synthesis.MAX_PIXELS:,} pixels, or 4096 x 4096")
        seed = secrets.randbits(31) if seed is None else check_integer("seed", seed, 0, 2**63 - 1)
        rng, widening = np.random.default_rng(seed), min(self.bandwidth / self.rule_bandwidth, 1e6)
        values = synthesis.synthesize(self.planes, self.order, (height, width), rng, widening)
        attrs = self._settings() | {"seed": seed}
        return xr.DataArray(values.astype(self._dtype), dims=("y", "x"), name="synthesis", attrs=attrs)

    def to_dataset(self) -> xr.Dataset:
        """Return the sample and the settings, from which `from_dataset` makes the same field."""
        variables = {
            "values": ("pixel", np.concatenate([plane.ravel() for plane in self.planes])),
            "shapes": (("plane", "axis"), np.array([plane.shape for plane in self.planes])),
        }
        attrs = self._settings() | self._scale.to_attrs() | {"sample_dtype": self._dtype.name}
        return xr.Dataset(variables, attrs=attrs)

    @classmethod
    def from_dataset(cls, dataset: xr.Dataset) -> Self:
        """Rebuild a field from the result of `to_dataset`."""
        shapes = dataset["shapes"].values
        flat = np.split(dataset["values"].values, np.cumsum(shapes.prod(axis=1))[:-1])
        planes = [values.reshape(shape) for values, shape in zip(flat, shapes, strict=True)]
        field = cls(planes, order=int(dataset.attrs["order"]), bandwidth=float(dataset.attrs["bandwidth"]))
        field._dtype = np.dtype(dataset.attrs["sample_dtype"])
        field._scale = ValueScale.from_attrs(dataset.attrs)
        return field

    def _settings(self) -> dict[str, Any]:
        return {"order": self.order, "bandwidth": self.bandwidth}

    def _vectors(self) -> np.ndarray:
        vectors = [site_vectors(plane, self.order) for plane in self.planes]
        return vectors[0] if len(vectors) == 1 else np.concatenate(vectors)


def _trimmed(plane: Pixels) -> Pixels:
    """Crop a large plane to its valid part, so that a small sample masked out of it stays small."""
    if plane.valid is None or math.prod(plane.shape) <= MAX_SITES:
        return plane
    return plane[bounds(plane.valid)]


def _count_sites(planes: list[Pixels], order: int) -> int:
    count = sum(int(np.count_nonzero(whole_sites(plane.validity(), order))) for plane in planes)
    side, most = 2 * reach(order) + 1, min(MAX_SITES, MAX_VALUES // (len(neighbourhood(order)) + 1))
    if count < 2:
        raise ValueError(
            f"sample is too small: {count} of its pixels have a whole valid neighbourhood of order {order}. "
            f"Give a valid area of at least {side} x {side + 1} pixels, or lower the order."
        )
    if count > most:
        raise ValueError(
            f"sample has {count:,} sites, but the limit at order {order} is {most:,}, since every pixel is "
            f"compared with every site: crop it to {math.isqrt(most)} x {math.isqrt(most)} pixels or fewer."
        )
    return count
