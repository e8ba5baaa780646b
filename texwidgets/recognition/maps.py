"""Where else in this image is this texture?"""

from typing import Any

import xarray as xr

from ..checks import check_choice, check_fraction
from ..images.intake import Image, Sample, as_pixels
from ..images.regions import as_samples
from .detector import detector_for
from .map_results import as_regions
from .rank_test_map import RankTestMap

METHODS = ("calibrated", "paget")


def probability_map(
    image: Image,
    sample: "Sample | None" = None,
    *,
    region: Any = None,
    window: int = 25,
    alpha: float = 0.01,
    order: int = 2,
    bandwidth: float | None = None,
    method: str = "calibrated",
    mask: Any = None,
    channel_axis: int | None = None,
) -> xr.Dataset:
    """Find where an image shows a sample's texture.

    Parameters
    ----------
    image : array_like, DataArray or path
        An image or a volume, with up to 64 bands. In a volume of known spacing, windows reach across slices;
        any other stack goes slice by slice. A Dask-backed image gives a lazy result.
    sample : array_like, DataArray, path, or a list of them, optional
        Images of the texture, with the same bands, grey scale and pixel size. Together they need the area of
        a square of twice the window.
    region : slices, mask, path, (labels, number), or a list of them, optional
        In place of `sample`, the part of `image` that shows the texture. One that is too small for p-values
        still gives `score` and `match`, with a window of its own size.
    window : int, default 25
        The side, in pixels, of the square that is judged; odd. Make it at least as wide as the grain.
    alpha : float, default 0.01
        The p-value that a window must reach to count in `match`.
    order : int, default 2
        A pixel's neighbours are those within this squared distance.
    bandwidth : float, optional
        The width of the Parzen kernel, in the sample's grey units. By default, Silverman's rule.
    method : {"calibrated", "paget"}, default "calibrated"
        "calibrated" compares signatures, and takes its p-value from held-out windows of the sample. "paget"
        is the rank test of [1]_ exactly, on luminance and slice by slice; it rejects the true texture far
        more often than its p-value says.
    mask : array_like, slices or path, optional
        Nonzero where `image` is to be used.
    channel_axis : int, optional
        The axis of unlabelled arrays that holds their bands.

    Returns
    -------
    xarray.Dataset
        Three variables on the image's coordinates, NaN at invalid pixels and where too few valid ones are
        near:

        match
            1 where the texture is, and 0 elsewhere: the window passes at `alpha`, and no other texture of
            this image explains it better. ("paget" looks for no others.)
        probability
            The p-value of "this window is the sample's texture". A high one says only that no difference was
            found.
        score
            Higher where the image is less like the sample. It never saturates, so rank pixels by it.

    See Also
    --------
    TextureDetector : Fit once for many images, and judge whole ones.
    segment : Divide an image among several samples.
    widgets.MapExplorer : Drag a sample, and see its map.

    References
    ----------
    .. [1] R. Paget, I. D. Longstaff and B. Lovell, "Texture Classification Using Nonparametric Markov Random
       Fields", equation 9.

    Examples
    --------
    >>> import numpy as np
    >>> from texwidgets import datasets
    >>> grass, brick = datasets.texture("grass").values, datasets.texture("brick").values
    >>> scene = np.hstack([grass[:128, :128], brick[:128, :128]])
    >>> found = probability_map(scene, grass[200:296, 200:296])
    >>> found["match"].values[64, [64, 192]].tolist()
    [1.0, 0.0]
    """
    method, alpha = check_choice("method", method, METHODS), check_fraction("alpha", alpha, zero=True)
    if (sample is None) == (region is None):
        given = "Neither was" if sample is None else "Both were"
        raise ValueError(f"Give either sample (an image) or region (slices or a mask). {given} given.")
    pixels = as_pixels(image, mask, lazy=True, bands=True, series=True, channel_axis=channel_axis)
    if sample is None:
        samples = as_regions(region, pixels)
    else:
        samples = as_samples(sample, pixels, bands=True, channel_axis=channel_axis)
    if method == "paget":
        return RankTestMap(pixels, samples, order=order, bandwidth=bandwidth).map(window, alpha)
    detector = detector_for(pixels, samples, window=window, order=order, bandwidth=bandwidth)
    return detector.map(pixels, alpha=alpha)
