"""PDFs by relative frequency, of one image or of several together."""

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
import xarray as xr

from ..checks import check_choice
from ..compute.threads import run_parallel
from ..compute.tiling import TILE_PIXELS
from ..images.frame import Frame
from ..images.intake import Sample, as_pixel_list
from ..images.pixels import Pixels
from .coded import TABLE_CELLS, CodedImage
from .estimates import Estimate, Settings, mean_estimate
from .labels import setting_coords
from .offsets import Offsets, check_offsets
from .polynomials import centres
from .scales import Binning, choose_scale
from .thin import as_planes, longest_steps

T = TypeVar("T")


class Quantized:
    """An image sorted into grey levels, ready to have any offsets counted. `quantize` makes one.

    Parameters
    ----------
    images : list of Pixels
        Checked images, whose axes run one way.
    scale : Binning
        Their common grey scale.
    frame : Frame
        Their common pixel size and directions.

    See Also
    --------
    quantize : Make one.

    Examples
    --------
    >>> quantize([[0, 0, 1], [0, 0, 1]], levels=2).shape
    (2, 3)
    """

    def __init__(self, images: Sequence[Pixels], scale: Binning, frame: Frame) -> None:
        self.scale, self.frame = scale, frame
        self._shape = images[0].shape
        self._coded = for_each(lambda pixels: CodedImage(pixels, scale), images, images)

    @property
    def shape(self) -> tuple[int, ...]:
        """The size of the first image, along ([z,] y, x)."""
        return self._shape

    def one_point_pdf(self) -> xr.DataArray:
        """Return the histogram, as a density.

        Returns
        -------
        xarray.DataArray
            Over `g`, the bin centres in [0, 1], with mean 1.

        See Also
        --------
        texwidgets.one_point_pdf : The same, from an image.

        Examples
        --------
        >>> quantize([[0, 0], [0, 1]], levels=2, equalize=None).one_point_pdf().values
        array([1.5, 0.5])
        """
        mass = np.sum([image.histogram for image in self._coded], axis=0)
        coords = {
            "g": centres(self.scale.levels),
            "pixels": round(mass.sum()),
            "residual": 0.0,
            "iterations": 0,
            **setting_coords(self.scale, 0),
        }
        return xr.DataArray(mass / mass.mean(), coords, "g", "density")

    def two_point_pdf(self, offsets: Offsets = 2, *, symmetric: bool = False) -> xr.DataArray:
        """Return the relative frequencies of pairs of grey levels.

        Parameters
        ----------
        offsets : int or list of tuples, default 2
            A range r, for every offset up to r along each axis (at most 64, or 16 in a volume), or a list of
            (dx, dy) or (dx, dy, dz). dx points right and dy down.
        symmetric : bool, default False
            Count each pair in both directions.

        Returns
        -------
        xarray.DataArray
            Dims (g1, g2, dx, dy[, dz]).

        See Also
        --------
        texwidgets.two_point_pdf : The same, from an image.
        maxent_pdf : A smooth fit to the result.

        Examples
        --------
        >>> int(quantize([[0, 0, 1], [0, 0, 1]], levels=2).two_point_pdf([(2, 0)]).pairs.item())
        2
        """
        longest = longest_steps([image.pixels for image in self._coded])
        chosen = check_offsets(offsets, len(self.shape), self.scale.levels, longest)
        symmetric = check_choice("symmetric", symmetric, (False, True))
        return self._pool(Settings(chosen, self.scale, self.frame, symmetric, moments=0)).label()

    def _pool(self, settings: Settings) -> Estimate:
        if len(self._coded) == 1:
            return self._coded[0].estimate(settings)
        return mean_estimate(self._estimates(settings), by_pairs=True)

    def _estimates(self, settings: Settings) -> Iterator[Estimate]:
        """Count a few images at a time, so that memory does not grow with their number."""
        at_once = max(1, TABLE_CELLS // settings.cells)
        for start in range(0, len(self._coded), at_once):
            group = self._coded[start : start + at_once]
            yield from for_each(lambda image: image.estimate(settings), group, [g.pixels for g in group])

    def _warn_of_ties(self, moments: int) -> None:
        """Say so if a fit to `moments` exists only because equalisation spreads a few grey values out."""
        image = max(self._coded, key=lambda image: image.coding.size)
        count = image.coding.size
        if self.scale.cdf and count < min(moments, self.scale.levels):
            warnings.warn(
                f"{image.pixels.name} has in effect only {count} distinct grey values, too few for "
                f"moments={moments}: no maximum-entropy density describes the values themselves. This one "
                "fits them as equalisation spreads each over its range of quantiles. For the exact PDF, use "
                "method='frequency'.",
                stacklevel=4,
            )


def quantize(
    image: Sample,
    *,
    levels: int = 64,
    equalize: Any = "gaussian",
    value_range: tuple[float, float] | None = None,
    mask: Any = None,
    channel_axis: int | None = None,
) -> Quantized:
    """Sort an image into grey levels once, to count one set of offsets after another.

    The result keeps a byte or two a pixel, not the image; a Dask-backed image stays lazy.

    Parameters
    ----------
    image : array, DataArray, path, or a list of them
        An image or a volume. Colour is seen as luminance, and a Dask-backed image is read chunk by chunk.
        A list is separate images, of any sizes, whose counts are added up.
    levels : int, default 64
        The number of bins on each grey axis, 2 to 1024.
    equalize : {"gaussian", "uniform", None} or image, default "gaussian"
        The histogram that each image is given first, so that any strictly increasing map of its grey values
        changes nothing. None keeps the values.
    value_range : (float, float), optional
        What the bins span if `equalize` is None. By default (0, 256) for uint8, and the data's own range for
        other types and for images of only 0 and 1.
    mask : region or list of regions, optional
        The pixels to use: a mask (nonzero means use), a path to one, slices, or ``(labels, number)``.
        For a list of images, give one for all or one for each.
    channel_axis : int, optional
        The axis that holds colour, in an array whose dims do not say.

    Returns
    -------
    Quantized
        With the methods ``one_point_pdf()`` and ``two_point_pdf(offsets)``, which give relative frequencies.

    See Also
    --------
    texwidgets.two_point_pdf : Sorts and counts in one call.

    References
    ----------
    .. [1] A. A. Goon and J. P. Rolland, "Texture classification based on comparison of second-order
       statistics. I", J. Opt. Soc. Am. A 16 (1999), section 3.B.

    Examples
    --------
    >>> image = quantize([[0, 0, 1], [0, 0, 1]], levels=2, equalize=None)
    >>> image.two_point_pdf([(1, 0)]).squeeze().values
    array([[2., 2.],
           [0., 0.]])
    """
    images = as_planes(as_pixel_list(image, mask, name="image", lazy=True, channel_axis=channel_axis))
    frame = common_frame(images)
    images = [frame.conform(pixels) for pixels in images]
    result = Quantized(images, choose_scale(images, levels, equalize, value_range), frame)
    for coded in result._coded:
        if not coded.pixels.lazy:
            coded.keep_codes()
    return result


def count_together(images: Sequence[Pixels], settings: Settings, *, warn: bool = False) -> Estimate:
    """Return the relative frequencies of all the pairs of images that conform to `settings`."""
    quantized = Quantized(images, settings.scale, settings.frame)
    if warn:
        quantized._warn_of_ties(settings.moments)
    return quantized._pool(settings)


def common_frame(images: Sequence[Pixels]) -> Frame:
    """Return the frame of images that must all be planes or all be volumes, of one pixel size."""
    for pixels in images:
        if pixels.ndim != images[0].ndim:
            raise ValueError(
                f"{images[0].name} and {pixels.name} are an image and a volume: give only images, or only "
                "volumes."
            )
    return Frame.of(images)


def for_each(task: Callable[[T], Any], items: Sequence[T], images: Sequence[Pixels]) -> list[Any]:
    """Give each thread an item, unless their `images` are large enough to keep all threads busy in turn."""
    if any(pixels.lazy or math.prod(pixels.shape) > 16 * TILE_PIXELS for pixels in images):
        return [task(item) for item in items]
    return run_parallel(task, items, label="Estimating PDFs")
