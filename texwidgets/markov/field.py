"""Paget's nonparametric Markov random field."""

import functools
import secrets
from typing import Any, Self

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ..checks import check_integer, check_positive, refuse
from ..images.frame import Frame
from ..images.intake import Image, Sample, as_pixel_list, as_pixels, require_contrast
from ..images.pixels import Pixels
from ..images.value_scale import ValueScale
from . import conditional, synthesis
from .densities import map_log_density, map_window_product
from .neighbourhoods import bandwidth_rule, neighbourhood, site_vectors
from .parzen import ParzenSum
from .sample import count_sites, pack_planes, read_only_plane, unpack_planes, valid_slices


class MarkovField:
    """A texture, modelled by the Parzen density of each pixel together with its neighbours.

    Parameters
    ----------
    sample : array, DataArray, path, or a list of them
        The texture. Colour is seen as luminance, and a volume as its slices. The work of `log_density` grows
        with the sample's sites, of which there may be 2**20 (1024 x 1024).
    order : int, default 2
        The neighbours of a site are the pixels within ``sqrt(order)`` of it.
    bandwidth : float, optional
        The width h of the Gaussian window, in the sample's own grey units. By default, Silverman's rule.
    mask : region or list of regions, optional
        The pixels to use: a mask (nonzero means use), a path to one, slices, or ``(labels, number)``.
        For a list of images, give one for all or one for each.
    channel_axis : int, optional
        The axis that holds colour, in an array whose dims do not say.

    See Also
    --------
    probability_map : Where an image is a sample's texture.
    texwidgets.markov.neighbourhood : The offsets of each order.
    texwidgets.markov.bandwidth_rule : The default bandwidth.

    References
    ----------
    .. [1] R. Paget, I. D. Longstaff and B. Lovell, "Texture classification using nonparametric Markov random
       fields", equations 1 to 8.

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
        self,
        sample: Sample,
        *,
        order: int = 2,
        bandwidth: float | None = None,
        mask: Any = None,
        channel_axis: int | None = None,
    ) -> None:
        self._offsets, self._order = neighbourhood(order), int(order)
        if bandwidth is not None:
            bandwidth = check_positive("bandwidth", bandwidth)
        images = as_pixel_list(sample, mask, channel_axis=channel_axis)
        slices = valid_slices(images)
        self._frame = Frame.of(slices)
        self._sites = count_sites(slices, self._order)
        require_contrast(images)
        self._scale = ValueScale.of(images)
        self._planes = tuple(read_only_plane(self._frame.conform(plane)) for plane in slices)
        self._dtype = np.result_type(*(plane[:1, :1].grey().dtype for plane in slices))
        values = np.concatenate([plane[~np.isnan(plane)] for plane in self._planes])
        span = float(np.ptp(values))
        sigma = float(np.std((values - values[0]) / span)) * span  # whose squares neither overflow nor vanish
        self._rule = bandwidth_rule(sigma, self._sites, len(self._offsets) + 1)
        self._bandwidth = self._rule if bandwidth is None else bandwidth
        if self._bandwidth < 1e-30 * span:
            raise refuse(
                "bandwidth", bandwidth, f"it is in the sample's grey units; the rule gives {self._rule:.3g}"
            )

    @property
    def order(self) -> int:
        """The neighbours of a site are the pixels within the square root of this."""
        return self._order

    @property
    def bandwidth(self) -> float:
        """The width of the Parzen window, in the sample's grey units: as given, or as the rule chose."""
        return self._bandwidth

    @property
    def rule_bandwidth(self) -> float:
        """The width by Silverman's rule, whatever `bandwidth` is."""
        return self._rule

    @property
    def offsets(self) -> np.ndarray:
        """A row of (dy, dx) for each neighbour."""
        return self._offsets.copy()

    @property
    def sites(self) -> int:
        """How many of the sample's valid pixels have neighbours that are all valid too."""
        return self._sites

    @property
    def planes(self) -> tuple[np.ndarray, ...]:
        """The sample as read-only float64 images, NaN where invalid."""
        return self._planes

    @property
    def frame(self) -> Frame:
        """The sample's pixel size and the way its axes run, as far as its coordinates told."""
        return self._frame

    def __repr__(self) -> str:
        return f"MarkovField(order={self.order}, bandwidth={self.bandwidth:.4g}, sites={self.sites})"

    @functools.cached_property
    def parzen(self) -> ParzenSum:
        """The density of the sample's vectors, ready to be summed."""
        return ParzenSum(self._vectors(), self.bandwidth)

    @functools.cached_property
    def sample_log_density(self) -> np.ndarray:
        """The log density at each of the sample's sites in reading order, each left out of its own sum."""
        densities = self.parzen.leave_one_out()
        densities.flags.writeable = False
        return densities

    def log_density(self, image: Image, *, mask: Any = None, channel_axis: int | None = None) -> xr.DataArray:
        """Return the natural log of the joint density of each pixel and its neighbours.

        With z those d values, that is ``log(sum(exp(-|z - Z|**2 / (2 h**2))) / (n h**d (2 pi)**(d / 2)))``,
        summed over the sample's n vectors Z. It is within 1e-3 of the exact sum at any bandwidth.

        Parameters
        ----------
        image : array, DataArray or path
            On the sample's grey scale and of its pixel size. A volume goes slice by slice, and a Dask-backed
            image gives a lazy result.
        mask : region, optional
            The pixels to use: a mask (nonzero means use), a path to one, slices, or ``(labels, number)``.
        channel_axis : int, optional
            The axis that holds colour, in an array whose dims do not say.

        Returns
        -------
        xarray.DataArray
            On the image's coordinates; NaN where the neighbourhood does not fit among valid pixels.

        See Also
        --------
        window_log_probability : Its sum over a window.

        References
        ----------
        .. [1] R. Paget, I. D. Longstaff and B. Lovell, "Texture classification using nonparametric Markov
           random fields", equation 8.

        Examples
        --------
        >>> stripes = np.tile([0, 9], (6, 3))
        >>> field = MarkovField(stripes)
        >>> bool(field.log_density(stripes)[2, 2] > field.log_density(stripes.T)[2, 2])
        True
        """
        pixels = self._to_map(image, mask, channel_axis)
        return pixels.label(map_log_density(self.parzen, self.order, pixels), "log_density", self._settings())

    def window_log_probability(
        self, image: Image, *, window: int = 25, mask: Any = None, channel_axis: int | None = None
    ) -> xr.DataArray:
        """Return the sum of `log_density` over each window's sites.

        The paper tries this and drops it: a single unusual neighbourhood sinks every window that holds it.

        Parameters
        ----------
        image : array, DataArray or path
            On the sample's grey scale and of its pixel size. A volume goes slice by slice, and a Dask-backed
            image gives a lazy result.
        window : int, default 25
            The side of the window, odd. One that a border or a mask clips is scaled to the full count of
            sites.
        mask : region, optional
            The pixels to use: a mask (nonzero means use), a path to one, slices, or ``(labels, number)``.
        channel_axis : int, optional
            The axis that holds colour, in an array whose dims do not say.

        Returns
        -------
        xarray.DataArray
            On the image's coordinates.

        See Also
        --------
        texwidgets.probability_map : A test of each window, which one pixel cannot sink.

        References
        ----------
        .. [1] R. Paget, I. D. Longstaff and B. Lovell, "Texture classification using nonparametric Markov
           random fields", equation 7.

        Examples
        --------
        >>> board = np.indices((9, 9)).sum(axis=0) % 2 * 100
        >>> field = MarkovField(board[:6, :6], order=1, bandwidth=(2 * np.pi) ** -0.5)
        >>> round(float(field.window_log_probability(board, window=5)[4, 4] / np.log(0.5)), 3)
        9.0
        """
        pixels = self._to_map(image, mask, channel_axis)
        product = map_window_product(self.parzen, self.order, pixels, window)
        return pixels.label(product, "window_log_probability", self._settings() | {"window": window})

    def neighbours(
        self, y: int, x: int, *, image: "Image | None" = None, channel_axis: int | None = None
    ) -> np.ndarray:
        """Return the grey values around a pixel.

        Parameters
        ----------
        y : int
            The pixel's row.
        x : int
            Its column.
        image : array, DataArray or path, optional
            A 2-D image. By default, the first of `planes`.
        channel_axis : int, optional
            The axis that holds colour, in an array whose dims do not say.

        Returns
        -------
        numpy.ndarray
            A value for each of `offsets`; NaN where that neighbour is invalid or outside the image.

        See Also
        --------
        conditional : What those neighbours say of the pixel.

        Examples
        --------
        >>> MarkovField(np.arange(16).reshape(4, 4), order=1).neighbours(1, 1).tolist()
        [1.0, 4.0, 6.0, 9.0]
        """
        pixels = as_pixels(self.planes[0] if image is None else image, channel_axis=channel_axis)
        ways = self._frame.ways(Frame.of([pixels]))[-2:]
        return conditional.neighbours_at(pixels, y, x, self._offsets * ways)

    def conditional(
        self, neighbours: ArrayLike, *, method: str = "parzen", levels: int | None = None
    ) -> xr.DataArray:
        """Return the probability of each grey level at a site, given its neighbours.

        Parameters
        ----------
        neighbours : array
            A value for each of `offsets`. NaN means any value.
        method : {"parzen", "histogram"}, default "parzen"
            "histogram" counts the sample's sites level by level. "parzen" spreads each over a Gaussian
            window.
        levels : int, optional
            The number of equal bins over the sample's range. By default each whole number is a level where
            there are at most 256, and otherwise there are 256.

        Returns
        -------
        xarray.DataArray
            Along `grey`, summing to 1; all NaN where the histogram has no such neighbourhood. The coordinate
            `matches` is the number of sites behind it (for "parzen", the effective number).

        See Also
        --------
        neighbours : The values around a pixel.

        References
        ----------
        .. [1] R. Paget, I. D. Longstaff and B. Lovell, "Texture classification using nonparametric Markov
           random fields", equations 3 to 5.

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
        """Return the joint frequency of a site's grey level and one neighbour's.

        Parameters
        ----------
        dx : int, default -1
            How far right the neighbour is.
        dy : int, default 0
            How far down.
        method : {"parzen", "histogram"}, default "parzen"
            "histogram" counts the sample's sites level by level. "parzen" spreads each over a Gaussian
            window.
        levels : int, optional
            The number of equal bins over the sample's range. By default each whole number is a level where
            there are at most 256, and otherwise there are 256.

        Returns
        -------
        xarray.DataArray
            Over (grey, neighbour), summing to 1.

        See Also
        --------
        conditional : The site's level, given all its neighbours.

        References
        ----------
        .. [1] R. Paget, I. D. Longstaff and B. Lovell, "Texture classification using nonparametric Markov
           random fields", equations 3 and 4, and Fig. 2.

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

        From noise on a coarse grid down to single pixels, every pixel is drawn several times given its
        neighbours: it takes the value of one of the sample's sites, picked by how near that site and its
        neighbours are to its own. No patch is pasted. Try order 8.

        Silverman's window would blur the texture into noise, so each draw uses one far narrower, which grows
        with the distance to the nearest site, and in proportion to `bandwidth`. Near neighbours weigh more,
        coarse grids keep the sample's histogram, and kinds of site that are drawn too often are held back.

        Parameters
        ----------
        shape : int or (int, int)
            (height, width), or one side of a square; at most 2**24 pixels.
        seed : int, optional
            The same seed gives the same image. By default a fresh one, which the result's attributes keep.

        Returns
        -------
        xarray.DataArray
            With dims (y, x), in the sample's type.

        See Also
        --------
        conditional : The density that a pixel is drawn from.

        References
        ----------
        .. [1] R. Paget, I. D. Longstaff and B. Lovell, "Texture classification using nonparametric Markov
           random fields", section I and equations 1 and 4.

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
        rng = np.random.default_rng(seed)
        widening = min(self.bandwidth / self.rule_bandwidth, 1e6)  # beyond which every site is as likely
        values = synthesis.synthesize(self.planes, self.order, (height, width), rng, widening)
        attrs = self._settings() | {"seed": seed}
        return xr.DataArray(values.astype(self._dtype), dims=("y", "x"), name="synthesis", attrs=attrs)

    def to_dataset(self) -> xr.Dataset:
        """Return the sample and the settings, from which `from_dataset` makes the same field."""
        attrs = self._settings() | self._scale.to_attrs() | self._frame.to_attrs()
        return pack_planes(self.planes).assign_attrs(attrs, sample_dtype=self._dtype.name)

    @classmethod
    def from_dataset(cls, dataset: xr.Dataset) -> Self:
        """Rebuild a field from the result of `to_dataset`."""
        attrs = dataset.attrs
        planes = [xr.DataArray(plane, dims=("y", "x")) for plane in unpack_planes(dataset)]
        field = cls(planes, order=attrs["order"], bandwidth=attrs["bandwidth"])
        field._dtype = np.dtype(attrs["sample_dtype"])
        field._scale, field._frame = ValueScale.from_attrs(attrs), Frame.from_attrs(attrs)
        return field

    def _to_map(self, image: Image, mask: Any, channel_axis: int | None) -> Pixels:
        """Check an image against the sample, and turn it the sample's way."""
        pixels = as_pixels(image, mask, lazy=True, series=True, channel_axis=channel_axis)
        return self._scale.check_other_kind(self._frame.conform(pixels))

    def _settings(self) -> dict[str, Any]:
        return {"order": self.order, "bandwidth": self.bandwidth}

    def _vectors(self) -> np.ndarray:
        vectors = [site_vectors(plane, self.order) for plane in self.planes]
        return vectors[0] if len(vectors) == 1 else np.concatenate(vectors)
