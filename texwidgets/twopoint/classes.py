"""A texture class: the mean PDF of an ensemble, and the spread about it (sections 4 and 5 of the paper)."""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from ..checks import check_choice
from ..compute.threads import run_parallel
from ..images.intake import Sample, as_pixel_list
from ..images.pixels import Pixels
from .comparison import estimate_images, measure_images, require_comparable, shared_settings
from .distances import distance
from .estimates import PER_OFFSET, Estimate, is_pdf, mean_estimate
from .laws import PRINTED_FACTORS, DistanceLaw, check_level, predicted_quantile, printed_factor
from .maxent import check_moments, fit_estimate
from .offsets import Offsets
from .packing import pack, unpack
from .pdfs import METHODS, moments_to_fit
from .quadratic import QuadraticForm, paper_matrices

RADIUS_METHODS = ("law", "leave-one-out", *PRINTED_FACTORS)


class TextureClass:
    """An ensemble of images of one texture, as a sphere in the space of two-point PDFs.

    Parameters
    ----------
    images
        Realisations of the texture, of any sizes, each with equal weight. One image gives a mean but no
        spread.
    offsets, levels, equalize, value_range, moments, symmetric
        As in `two_point_pdf`. Each image is equalised on its own; without equalisation they share one scale.
    method
        "maxent": the mean PDF has the greatest entropy for the averaged moments. "frequency": it is the mean
        of the relative frequencies.
    name
        What tables and figures call the class.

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
    ) -> None:
        self._configure(method, moments, name)
        pixels = as_pixel_list(images, name="images", lazy=True)
        self._adopt(
            estimate_images(
                pixels, shared_settings(pixels, offsets, levels, equalize, value_range, symmetric)
            )
        )

    @classmethod
    def from_counts(
        cls, counted: Sequence[Estimate], *, method: str = "maxent", moments: int = 5, name: str = ""
    ) -> "TextureClass":
        """Build a class from its images' relative frequencies, estimated alike."""
        self = cls.__new__(cls)
        self._configure(method, moments, name)
        self._adopt(counted)
        return self

    def refit(self, *, moments: int) -> "TextureClass":
        """Return the class with another number of moments, without counting again."""
        if check_moments(moments) == self.moments:
            return self
        return self.from_counts(self._counted, method=self.method, moments=moments, name=self.name)

    def __len__(self) -> int:
        return len(self._counted)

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
        pdfs = [member.label() for member in self.members]
        joined = xr.concat(pdfs, "image", coords=list(PER_OFFSET), compat="override", join="override")
        return joined.assign_coords(image=np.arange(len(self)))

    @property
    def members(self) -> list[Estimate]:
        """The same PDFs as plain arrays."""
        return self._fits if self.method == "maxent" else self._counted

    @property
    def has_spread(self) -> bool:
        """Whether the images' PDFs differ, as `sigma`, `law` and `radius` need."""
        return any(self._counted[0].distance(other) > 1e-9 for other in self._counted[1:])

    def sigma(self, method: str = "moments", *, per_offset: bool = False) -> Any:
        """Return the root-mean-square distance of the images' maximum-entropy PDFs from the mean's (G 12).

        Parameters
        ----------
        method
            "moments": ``sqrt(sum of tr(B^-T A B^-1 C))`` over the offsets (G 27), which fits no single image.
            "direct": from each image's own fit. Both divide by n - 1. G 27 is linear in the moments, so it
            falls short, by up to a quarter, where the images differ so much that they are hardly one texture.
        per_offset
            Return a DataArray over the offsets (G 26), not a float.
        """
        method = check_choice("method", method, ("moments", "direct"))
        self._require_spread("sigma")
        if method == "moments":
            squares = np.sum(self._coordinates**2, axis=(0, 2))
        else:
            squares = np.sum([self._mean_fit.squared_distances(fit.density) for fit in self._fits], axis=0)
        offsets, variances = self.centre.offsets, squares / (len(self) - 1)
        if not per_offset:
            return math.sqrt(offsets.weights @ variances)
        coords = dict(zip(offsets.dims, offsets.axes, strict=True))
        return xr.DataArray(offsets.spread(np.sqrt(variances)), coords, offsets.dims, "sigma")

    def sigma_prime(self, method: str = "moments") -> float:
        """Return the root-mean-square distance between two realisations.

        For "moments" (G 36) and "direct" that is sqrt(2) times `sigma` (G 35). "pairs" averages over every
        pair of images, and so tests G 35.
        """
        if check_choice("method", method, ("moments", "direct", "pairs")) != "pairs":
            return math.sqrt(2) * self.sigma(method)
        self._require_spread("sigma_prime")
        middle = mean_estimate(self._fits)  # the mean square over pairs is twice the variance about it
        return math.sqrt(2 * sum(middle.distance(fit) ** 2 for fit in self._fits) / (len(self) - 1))

    def matrices(self) -> xr.Dataset:
        """Return the matrices A (G 17), B (G 19) and C (G 23), over (m, n) and the offsets.

        As in G 25, m runs through the orders (i, j) and n through (k, l). They are in powers of g, as
        printed; B is then nearly singular from 4 moments on, so `sigma` works in orthonormal polynomials.
        """
        self._require_spread("C")
        return paper_matrices(self._mean_fit.label(), self._counted, self.moments)

    def distance(self, other: Any, *, method: str = "exact") -> Any:
        """Return the distance from the mean PDF to an image, a PDF or another class's mean.

        Parameters
        ----------
        other
            A list of images gives an array, and a PDF with extra dims a DataArray; else the result is a
            float.
        method
            "exact" is G 3. "quadratic" is G 22, which needs only an image's moments and no fit; it holds near
            the mean, and overstates long distances.
        """
        exact = check_choice("method", method, ("exact", "quadratic")) == "exact"
        if isinstance(other, TextureClass):
            require_comparable(self.centre, other.centre, "The two classes")
            return self.centre.distance(other.centre) if exact else self._quadratic_distance(other._mean)
        if is_pdf(other):
            if not exact:
                raise ValueError(
                    "method='quadratic' takes images or a class, not a PDF: give the image itself."
                )
            return distance(self.pdf, other)
        images = as_pixel_list(other, name="other", lazy=True)
        if exact:
            found = measure_images(images, self.centre, self._title, self.centre.distance)
        else:
            found = measure_images(images, self._mean, self._title, self._quadratic_distance)
        return found[0] if images[0].name == "other" and len(images) == 1 else np.array(found)

    def member_distances(self, *, leave_one_out: bool = False) -> xr.DataArray:
        """Return each image's distance from the mean PDF, or from the mean PDF of the other images."""
        if leave_one_out:
            self._require_spread("leave_one_out")
            found = list(self._left_out)
        else:
            found = [self.centre.distance(member) for member in self.members]
        return xr.DataArray(found, {"image": np.arange(len(self))}, "image", "distance")

    @functools.cached_property
    def law(self) -> DistanceLaw:
        """The distribution of a fresh realisation's distance from the mean PDF (G 28, 29)."""
        self._require_spread("the law of the distance")
        vectors = np.stack([member.vector() for member in self.members])
        vectors -= self.centre.vector()
        products = vectors @ vectors.T if len(vectors) < vectors.shape[1] else vectors.T @ vectors
        weights = np.linalg.eigvalsh(products)[::-1] / (len(self) - 1)
        return DistanceLaw(weights[weights > 1e-12 * weights[0]], len(self))

    def radius(self, level: float = 0.99, *, method: str = "law") -> float:
        """Return the distance from the mean PDF within which a realisation lies with probability `level`.

        Parameters
        ----------
        method
            "law": from `law` (G 28), which allows for the few images behind the mean and the spread.
            "leave-one-out": from a log-normal fit to each image's distance from the mean of the others; it
            needs three images. "uniform", "gaussian", "exponential": the paper's 1.73, 2.32 and 3.26 times
            sigma at 0.99, scaled to other levels by the quantiles of those shapes.
        """
        level, method = check_level(level), check_choice("method", method, RADIUS_METHODS)
        self._require_spread("a radius")
        if method == "law":
            return self.law.quantile(level)
        if method in PRINTED_FACTORS:
            return printed_factor(method, level) * (
                self.sigma() if self.method == "maxent" else self.law.sigma
            )
        if len(self) < 3:
            raise ValueError(
                f"{self._title} has 2 images, but a leave-one-out radius needs 3: use method='law'."
            )
        return predicted_quantile(np.maximum(self._left_out, 1e-12), level)

    def to_dataset(self) -> xr.Dataset:
        """Return the images' relative frequencies and the settings, from which all else follows."""
        return pack(self._counted, "image").assign_attrs(
            method=self.method, moments=self.moments, name=self.name
        )

    @classmethod
    def from_dataset(cls, dataset: xr.Dataset) -> "TextureClass":
        """Rebuild a class from `to_dataset`."""
        attrs = dataset.attrs
        return cls.from_counts(
            unpack(dataset), method=str(attrs["method"]), moments=int(attrs["moments"]), name=attrs["name"]
        )

    def _configure(self, method: str, moments: int, name: str) -> None:
        self.method = check_choice("method", method, METHODS)
        self.moments = check_moments(moments)
        self.name = str(name)

    def _adopt(self, counted: Sequence[Estimate]) -> None:
        self._counted = list(counted)
        self._mean = mean_estimate(counted)
        self.centre = self._mean_fit if self.method == "maxent" else self._mean

    @property
    def _title(self) -> str:
        return f"the class {self.name!r}" if self.name else "the class"

    @functools.cached_property
    def _mean_fit(self) -> Estimate:
        return fit_estimate(self._mean, self.moments)

    @functools.cached_property
    def _fits(self) -> list[Estimate]:
        return run_parallel(
            lambda e: fit_estimate(e, self.moments), self._counted, label="Fitting each image"
        )

    @functools.cached_property
    def _form(self) -> QuadraticForm:
        return QuadraticForm(self._mean_fit)

    @functools.cached_property
    def _coordinates(self) -> np.ndarray:
        return np.stack([self._form.coordinates(counted.density) for counted in self._counted])

    @functools.cached_property
    def _left_out(self) -> list[float]:
        count, members = len(self), self.members

        def to_the_others(i: int) -> float:
            rest = (count * self._mean.density - self._counted[i].density) / (count - 1)
            rest[rest < 1e-12] = 0
            return fit_estimate(replace(self._mean, density=rest), self.centre.moments).distance(members[i])

        return run_parallel(to_the_others, range(count), label="Leaving each image out")

    def _quadratic_distance(self, counted: Estimate) -> float:
        squares = np.sum(self._form.coordinates(counted.density) ** 2, axis=1)
        return math.sqrt(self.centre.offsets.weights @ squares)

    def _require_spread(self, purpose: str) -> None:
        if not self.has_spread:
            single = (
                "one image" if len(self.centre.offsets.dims) == 2 else "one volume (list(stack) splits it)"
            )
            fault = single if len(self) == 1 else f"{len(self)} images with identical PDFs"
            raise ValueError(
                f"{self._title.replace('the', 'The', 1)} has {fault}, so it has no spread, which {purpose} "
                "needs: give two or more different images of the texture, such as tiles of a large one."
            )


def texture_classes(
    samples: Mapping[str, Sample],
    *,
    offsets: Offsets = 2,
    levels: int = 64,
    equalize: Any = "gaussian",
    value_range: tuple[float, float] | None = None,
    method: str = "maxent",
    moments: int = 5,
    symmetric: bool = False,
) -> dict[str, TextureClass]:
    """Fit a class to each named list of images, all on one grey scale. The options are `TextureClass`'s.

    Examples
    --------
    >>> from texwidgets.datasets import ensemble
    >>> classes = texture_classes({kind: ensemble(kind, n=3, size=64) for kind in ("granite", "lumpy")})
    >>> classes["lumpy"]
    TextureClass('lumpy', images=3, offsets=24, levels=64, method='maxent', moments=5)
    """
    if not isinstance(samples, Mapping) or not samples:
        raise ValueError("samples must name at least one class, as in {'grass': [image, ...], ...}.")
    moments_to_fit(method, moments)
    groups = [as_pixel_list(s, name=f"samples[{name!r}]", lazy=True) for name, s in samples.items()]
    images: list[Pixels] = [pixels for group in groups for pixels in group]
    settings = shared_settings(images, offsets, levels, equalize, value_range, symmetric)
    counted = iter(estimate_images(images, settings))
    return {
        name: TextureClass.from_counts(
            [next(counted) for _ in group], method=method, moments=moments, name=name
        )
        for name, group in zip(samples, groups, strict=True)
    }
