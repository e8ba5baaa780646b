"""A texture class: the mean PDF of an ensemble, and the spread about it (sections 4 and 5 of the paper)."""

import math
from typing import Any, Self

import numpy as np
import xarray as xr

from ..checks import check_choice
from ..images.intake import Sample, as_pixel_list
from .comparison import comparable_frame, measure_images, shared_settings
from .distances import distance
from .ensemble import Ensemble
from .estimates import Estimate, mean_estimate
from .labels import PER_OFFSET, is_pdf
from .laws import PRINTED_FACTORS, DistanceLaw, check_level, predicted_quantile, printed_factor
from .maxent import check_moments
from .members import count_members
from .offsets import Offsets
from .packing import pack, unpack
from .pdfs import METHODS
from .quadratic import paper_matrices

RADIUS_METHODS = ("law", "leave-one-out", *PRINTED_FACTORS)


class TextureClass:
    """An ensemble of images of one texture, as a sphere in the space of two-point PDFs.

    The centre is the images' mean PDF, and the radius follows from how they scatter about it.

    Parameters
    ----------
    images : list of arrays, DataArrays or paths
        Realisations of the texture, of any sizes, each with equal weight. One image gives a mean but no
        spread. Their PDFs may take up to 2 GB.
    offsets : int or list of tuples, default 2
        A range r, for every offset up to r along each axis (at most 64, or 16 in a volume), or a list of
        (dx, dy) or (dx, dy, dz). dx points right and dy down.
    levels : int, default 64
        The number of bins on each grey axis, 2 to 1024.
    equalize : {"gaussian", "uniform", None} or image, default "gaussian"
        The histogram that each image is given first, so that any strictly increasing map of its grey values
        changes nothing. None keeps the values.
    value_range : (float, float), optional
        What the bins span if `equalize` is None. By default (0, 256) for uint8, and the data's own range for
        other types and for images of only 0 and 1.
    method : {"maxent", "frequency"}, default "maxent"
        "maxent": the mean PDF has the greatest entropy for the averaged moments. "frequency": it is the
        mean of the relative frequencies.
    moments : int, default 5
        A maximum-entropy fit matches the orders 0 to ``moments - 1`` on each grey axis; 2 to 12.
    symmetric : bool, default False
        Count each pair in both directions.
    name : str, optional
        What tables and figures call the class.
    mask : region or list of regions, optional
        The pixels to use: a mask (nonzero means use), a path to one, slices, or ``(labels, number)``.
        For a list of images, give one for all or one for each.
    channel_axis : int, optional
        The axis that holds colour, in an array whose dims do not say.

    See Also
    --------
    texwidgets.twopoint.texture_classes : Several classes on one grey scale.
    texwidgets.twopoint.separability : Whether classes overlap.
    TextureClassifier : Sort new images into classes.

    References
    ----------
    .. [1] A. A. Goon and J. P. Rolland, "Texture classification based on comparison of second-order
       statistics. I", J. Opt. Soc. Am. A 16 (1999), sections 4 and 5.

    Examples
    --------
    >>> from texwidgets.datasets import ensemble
    >>> *known, fresh = ensemble("granite", n=9, size=96)
    >>> granite = TextureClass(known)
    >>> granite.distance(fresh) < granite.radius(0.99) < granite.distance(ensemble("lumpy", n=1, size=96)[0])
    True
    """

    def __init__(
        self,
        images: Sample,
        *,
        offsets: Offsets = 2,
        levels: int = 64,
        equalize: Any = "gaussian",
        value_range: tuple[float, float] | None = None,
        method: str = "maxent",
        moments: int = 5,
        symmetric: bool = False,
        name: str = "",
        mask: Any = None,
        channel_axis: int | None = None,
    ) -> None:
        smooth, moments = check_choice("method", method, METHODS) == "maxent", check_moments(moments)
        pixels = as_pixel_list(images, mask, name="images", lazy=True, channel_axis=channel_axis)
        settings = shared_settings(pixels, offsets, levels, equalize, value_range, symmetric)
        self.ensemble = Ensemble(count_members(pixels, settings), moments, smooth=smooth)
        self.name = str(name)

    @classmethod
    def _of(cls, ensemble: Ensemble, name: str) -> Self:
        self = cls.__new__(cls)
        self.ensemble, self.name = ensemble, str(name)
        return self

    def refit(self, *, moments: int) -> "TextureClass":
        """Return the class with another number of moments, without counting again.

        Parameters
        ----------
        moments : int
            Match the orders 0 to ``moments - 1`` on each grey axis; 2 to 12.

        Returns
        -------
        TextureClass
            Of the same images. This one is unchanged.

        See Also
        --------
        texwidgets.moment_error : How many moments a fit needs.

        Examples
        --------
        >>> from texwidgets.datasets import ensemble
        >>> granite = TextureClass(ensemble("granite", n=4, size=64))
        >>> granite.refit(moments=3).moments
        3
        """
        if check_moments(moments) == self.moments:
            return self
        own = self.ensemble
        return self._of(Ensemble(own.counts.counted, int(moments), smooth=own.smooth), self.name)

    def __len__(self) -> int:
        return len(self.ensemble)

    def __repr__(self) -> str:
        return (
            f"TextureClass({self.name!r}, images={len(self)}, offsets={len(self.centre.offsets.wanted)}, "
            f"levels={self.centre.scale.levels}, method={self.method!r}, moments={self.moments})"
        )

    @property
    def pdf(self) -> xr.DataArray:
        """The mean PDF, with dims (g1, g2, dx, dy[, dz])."""
        return self.centre.label()

    @property
    def pdfs(self) -> xr.DataArray:
        """Each image's own PDF, along the extra dim `image`."""
        pdfs = [member.label() for member in self.ensemble.members]
        joined = xr.concat(pdfs, "image", coords=list(PER_OFFSET), compat="override", join="override")
        return joined.assign_coords(image=np.arange(len(self)))

    @property
    def method(self) -> str:
        """How the PDFs are estimated: "maxent" or "frequency"."""
        return "maxent" if self.ensemble.smooth else "frequency"

    @property
    def moments(self) -> int:
        """How many orders on each grey axis a maximum-entropy fit matches."""
        return self.ensemble.moments

    @property
    def centre(self) -> Estimate:
        """The mean PDF as plain arrays."""
        return self.ensemble.centre

    @property
    def has_spread(self) -> bool:
        """Whether the images' PDFs differ, as `sigma`, `law` and `radius` need."""
        return self.ensemble.has_spread

    def sigma(self, method: str = "moments", *, per_offset: bool = False) -> Any:
        """Return the root-mean-square distance of the images' maximum-entropy PDFs from their mean's.

        Parameters
        ----------
        method : {"moments", "direct"}, default "moments"
            "moments" is ``sqrt(sum of tr(B^-T A B^-1 C))`` over the offsets, with the `matrices`. It fits no
            single image, but is linear in the moments, so it falls short by up to a quarter where the images
            are hardly one texture. "direct" fits each image. Both divide by n - 1.
        per_offset : bool, default False
            Keep the offsets apart.

        Returns
        -------
        float or xarray.DataArray
            A DataArray over the offsets if `per_offset`.

        See Also
        --------
        sigma_prime : The distance between two realisations.
        radius : The distance that few realisations exceed.

        References
        ----------
        .. [1] A. A. Goon and J. P. Rolland, "Texture classification based on comparison of second-order
           statistics. I", J. Opt. Soc. Am. A 16 (1999), equations 12, 26 and 27.

        Examples
        --------
        >>> from texwidgets.datasets import ensemble
        >>> granite = TextureClass(ensemble("granite", n=4, size=64))
        >>> round(granite.sigma() / granite.sigma("direct"))
        1
        """
        method = check_choice("method", method, ("moments", "direct"))
        self._require_spread("sigma")
        own, offsets = self.ensemble, self.centre.offsets
        variances = own.linear_variances if method == "moments" else own.variances_about(own.mean_fit)
        if not per_offset:
            return math.sqrt(offsets.weights @ variances)
        coords = dict(zip(offsets.dims, offsets.axes, strict=True))
        return xr.DataArray(offsets.spread(np.sqrt(variances)), coords, offsets.dims, "sigma")

    def sigma_prime(self, method: str = "moments") -> float:
        """Return the root-mean-square distance between two realisations.

        Parameters
        ----------
        method : {"moments", "direct", "pairs"}, default "moments"
            For "moments" and "direct" it is sqrt(2) times that `sigma`. "pairs" averages over every pair of
            images, and so tests that factor.

        Returns
        -------
        float
            The distance.

        See Also
        --------
        sigma : The distance from the mean.

        References
        ----------
        .. [1] A. A. Goon and J. P. Rolland, "Texture classification based on comparison of second-order
           statistics. I", J. Opt. Soc. Am. A 16 (1999), equations 30 to 36.

        Examples
        --------
        >>> from texwidgets.datasets import ensemble
        >>> granite = TextureClass(ensemble("granite", n=4, size=64))
        >>> round(granite.sigma_prime() / granite.sigma(), 3)
        1.414
        """
        if check_choice("method", method, ("moments", "direct", "pairs")) != "pairs":
            return math.sqrt(2) * self.sigma(method)
        self._require_spread("sigma_prime")
        middle = mean_estimate(
            self.ensemble.fits
        )  # the mean square over pairs is twice the variance about it
        return math.sqrt(2 * middle.offsets.weights @ self.ensemble.variances_about(middle))

    def matrices(self) -> xr.Dataset:
        """Return the matrices that make the squared distance a quadratic form in the moments.

        With f the products ``g1**i * g2**j`` and p the mean PDF, A is the integral of ``f f' p**2``, B that
        of ``f f' p``, and C the covariance of the images' moments. B is nearly singular from 4 moments on, so
        `sigma` works in orthonormal polynomials instead.

        Returns
        -------
        xarray.Dataset
            A, B and C over (m, n) and the offsets; m runs through the orders (i, j), and n through (k, l).

        See Also
        --------
        sigma : The spread that they give.

        References
        ----------
        .. [1] A. A. Goon and J. P. Rolland, "Texture classification based on comparison of second-order
           statistics. I", J. Opt. Soc. Am. A 16 (1999), equations 17, 19, 23 and 25.

        Examples
        --------
        >>> from texwidgets.datasets import ensemble
        >>> granite = TextureClass(ensemble("granite", n=4, size=64))
        >>> granite.matrices().B.sel(dx=1, dy=0).shape
        (25, 25)
        """
        self._require_spread("C")
        return paper_matrices(self.ensemble.mean_fit.label(), self.ensemble.counts, self.moments)

    def distance(self, other: Any, *, method: str = "exact", channel_axis: int | None = None) -> Any:
        """Return the distance from the mean PDF to an image, a PDF or another class's mean.

        Parameters
        ----------
        other : image, list of images, PDF or TextureClass
            Images are estimated with this class's settings.
        method : {"exact", "quadratic"}, default "exact"
            "exact" is the L2 distance. "quadratic" is its expansion in the moments, which needs no fit; it
            holds near the mean, and overstates long distances.
        channel_axis : int, optional
            The axis that holds colour, in an array whose dims do not say.

        Returns
        -------
        float, numpy.ndarray or xarray.DataArray
            An array for a list of images, and a DataArray for a PDF with extra dims.

        See Also
        --------
        radius : How far the class's own images lie.
        texwidgets.distance : The distance between any two textures.

        References
        ----------
        .. [1] A. A. Goon and J. P. Rolland, "Texture classification based on comparison of second-order
           statistics. I", J. Opt. Soc. Am. A 16 (1999), equations 3 and 22.

        Examples
        --------
        >>> from texwidgets.datasets import ensemble
        >>> granite = TextureClass(ensemble("granite", n=4, size=64))
        >>> granite.distance(ensemble("lumpy", n=3, size=64)).shape
        (3,)
        """
        exact = check_choice("method", method, ("exact", "quadratic")) == "exact"
        if isinstance(other, TextureClass):
            frame = comparable_frame({"This class": self.centre, "the other": other.centre})
            if exact:
                return self.centre.distance(other.centre.facing(frame))
            return self.ensemble.quadratic_distance(other.ensemble.mean.facing(frame))
        if is_pdf(other):
            if not exact:
                raise ValueError(
                    "method='quadratic' takes images or a class, not a PDF: give the image itself."
                )
            return distance(self.pdf, other)
        images = as_pixel_list(other, name="other", lazy=True, channel_axis=channel_axis)
        if exact:
            found = measure_images(images, self.centre, self.centre.distance, self._title)
        else:
            found = measure_images(images, self.ensemble.mean, self.ensemble.quadratic_distance, self._title)
        in_a_list = images[0].name != "other"  # as "other[0]"
        return np.array(found) if in_a_list else found[0]

    def member_distances(self, *, leave_one_out: bool = False) -> xr.DataArray:
        """Return each image's distance from the mean PDF.

        Parameters
        ----------
        leave_one_out : bool, default False
            Measure from the mean of the other images, as a new image would be measured.

        Returns
        -------
        xarray.DataArray
            Over `image`.

        See Also
        --------
        distance : The same for new images.

        Examples
        --------
        >>> from texwidgets.datasets import ensemble
        >>> granite = TextureClass(ensemble("granite", n=4, size=64))
        >>> bool((granite.member_distances(leave_one_out=True) > granite.member_distances()).all())
        True
        """
        if leave_one_out:
            self._require_spread("leave_one_out")
            found = list(self.ensemble.left_out_distances)
        else:
            found = self.ensemble.members.map(lambda _, member: self.centre.distance(member))
        return xr.DataArray(found, {"image": np.arange(len(self))}, "image", "distance")

    @property
    def law(self) -> DistanceLaw:
        """The distribution of a fresh realisation's distance from the mean PDF."""
        self._require_spread("the law of the distance")
        return self.ensemble.law

    def radius(self, level: float = 0.99, *, method: str = "law") -> float:
        """Return the distance from the mean PDF within which a realisation lies with probability `level`.

        Parameters
        ----------
        level : float, default 0.99
            The probability.
        method : {"law", "leave-one-out", "uniform", "gaussian", "exponential"}, default "law"
            "law" is a quantile of `law`, which allows for the few images behind the mean and the spread.
            "leave-one-out" fits a log-normal law to each image's distance from the mean of the others, and
            needs three images. The rest are the paper's 1.73, 2.32 and 3.26 times `sigma` at 0.99, scaled to
            other levels by the quantiles of those shapes.

        Returns
        -------
        float
            The radius.

        See Also
        --------
        distance : What to hold against it.
        texwidgets.twopoint.separability : Whether two classes' spheres overlap.

        References
        ----------
        .. [1] A. A. Goon and J. P. Rolland, "Texture classification based on comparison of second-order
           statistics. I", J. Opt. Soc. Am. A 16 (1999), equations 28 and 29.

        Examples
        --------
        >>> from texwidgets.datasets import ensemble
        >>> granite = TextureClass(ensemble("granite", n=4, size=64))
        >>> granite.sigma() < granite.radius(0.9) < granite.radius(0.99)
        True
        """
        level, method = check_level(level), check_choice("method", method, RADIUS_METHODS)
        self._require_spread("a radius")
        if method == "law":
            return self.law.quantile(level)
        if method in PRINTED_FACTORS:
            sigma = self.sigma() if self.method == "maxent" else self.law.sigma
            return printed_factor(method, level) * sigma
        if len(self) < 3:
            raise ValueError(
                f"{self._title} has 2 images, but a leave-one-out radius needs 3: use method='law'."
            )
        return predicted_quantile(np.maximum(self.ensemble.left_out_distances, 1e-12), level)

    def to_dataset(self) -> xr.Dataset:
        """Return what `save` stores: the settings and each image's counts, from which all else follows."""
        attrs = {"method": self.method, "moments": self.moments, "name": self.name}
        return pack(self.ensemble.counts.counted, "image").assign_attrs(attrs)

    @classmethod
    def from_dataset(cls, dataset: xr.Dataset) -> "TextureClass":
        """Rebuild a class from `to_dataset`."""
        attrs = dataset.attrs
        smooth = check_choice("method", attrs["method"], METHODS) == "maxent"
        ensemble = Ensemble(unpack(dataset, "image"), check_moments(attrs["moments"]), smooth=smooth)
        return cls._of(ensemble, attrs["name"])

    @property
    def _title(self) -> str:
        return f"the class {self.name!r}" if self.name else "the class"

    def _require_spread(self, purpose: str) -> None:
        if self.has_spread:
            return
        if len(self) > 1:
            fault = f"{len(self)} images with identical PDFs"
        else:
            fault = (
                "one image" if len(self.centre.offsets.dims) == 2 else "one volume (list(stack) splits it)"
            )
        raise ValueError(
            f"{self._title.replace('the', 'The', 1)} has {fault}, so it has no spread, which {purpose} "
            "needs: give two or more different images of the texture, such as tiles of a large one."
        )
