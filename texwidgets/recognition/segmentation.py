"""Divide an image among several named textures: a segmenter, fitted and applied in one call."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from ..checks import check_fraction, refuse
from ..images.frame import Frame
from ..images.intake import Image, as_pixels, require_contrast
from ..images.pixels import Pixels
from ..images.regions import Region, Samples, as_samples
from ..images.value_scale import ValueScale
from .segmenter import TextureSegmenter
from .segmenter.memory import SMALL
from .segmenter.paint import MAX_CLASSES, check_paint, paint_regions
from .segmenter.training import Example
from .segmenter.work import USUAL_WINDOW
from .signature import Signature

SURROUNDINGS = 160
"""How much of a large image is read around a region, in pixels: as far as the widest window reaches."""

LEAST_SIDE = 16
"""A sample that is an image of its own needs this side, for its windows are all that is known of it."""


def segment(
    image: Image,
    samples: Mapping[Any, Any],
    *,
    window: int | None = None,
    alpha: float = 0.01,
    order: int = 2,
    bandwidth: float | None = None,
    mask: Any = None,
    channel_axis: int | None = None,
) -> xr.Dataset:
    """Label each pixel with the sample whose texture it shows.

    Parameters
    ----------
    image : array_like, xarray.DataArray or path
        An image or a volume, with any bands. A Dask-backed image gives a lazy result.
    samples : dict
        For each name, a region of `image`, an image on the same grey scale, or a list of those. A region is
        slices, a mask (a thin stroke will do), a path to one, or ``(label_image, number)``.
    window : int, optional
        The side, in pixels, over which votes are pooled: odd, from 5 to 255. By default it is 25 if any
        sample is an image of its own; if all are regions, borders follow the image's edges instead.
    alpha : float, default 0.01
        A patch that every sample rejects at this level is none of them. With 0, one is always picked.
    order : int, default 2
        The size of the neighbourhoods that are compared, from 1 (four neighbours) to 18.
    bandwidth : float, optional
        The width of the Parzen window, in the samples' grey units. By default, Silverman's rule.
    mask : region, optional
        The pixels of `image` to use.
    channel_axis : int, optional
        The axis that holds the bands, in arrays whose dims do not say.

    Returns
    -------
    xarray.Dataset
        `label` indexes the coordinate `sample`, with -1 for none of these, and -2 where a pixel is invalid or
        has too few valid ones near. `share` is each sample's part of the rest, and `confidence` the
        probability of the likeliest one. Unless `alpha` is 0, `probability` is the p-value of "this is one
        of the samples".

    See Also
    --------
    TextureSegmenter : The same engine, to keep, save and apply to other images.
    probability_map : Find one texture.

    Examples
    --------
    >>> from texwidgets import datasets
    >>> grass, brick = datasets.texture("grass").values, datasets.texture("brick").values
    >>> scene = np.hstack([grass[:128, :128], brick[:128, :128]])
    >>> result = segment(scene, {"grass": grass[200:328, :128], "brick": brick[200:328, :128]})
    >>> result["label"].values[64, [64, 192]].tolist(), result["share"].values.round(1).tolist()
    ([0, 1], [0.5, 0.5])
    """
    alpha = check_fraction("alpha", alpha, zero=True)
    if not isinstance(samples, Mapping) or not 0 < len(samples) <= MAX_CLASSES:
        remedy = f"give a dict of 1 to {MAX_CLASSES} samples, such as {{'grass': grass, 'sand': sand}}"
        raise refuse("samples", samples, remedy)
    reading: dict[str, Any] = {"bands": True, "channel_axis": channel_axis}
    pixels = as_pixels(image, mask, lazy=True, series=True, **reading)
    groups = [as_samples(item, pixels, name=f"samples[{key!r}]", **reading) for key, item in samples.items()]
    cut_outs = [cut_out for group in groups for cut_out in group.images]
    model = TextureSegmenter(window=USUAL_WINDOW if cut_outs and window is None else window, relight=False)

    shown = [part for group in groups for part in group.cut(pixels)]
    if cut_outs:
        require_contrast(shown)
        scale = ValueScale.of(shown)
        pixels = scale.check(pixels, against="the samples") if len(shown) == len(cut_outs) else pixels
    colour = pixels.colour and all(part.colour for part in shown)
    parzen = Signature.fit(shown, order=order, bandwidth=bandwidth, colour=colour)

    def signature_for(images: list[Pixels]) -> Signature:
        signature = Signature.fit(images, order=order, bandwidth=None, colour=colour)
        return replace(signature, bandwidth=parzen.bandwidth, rule=parzen.rule)

    frame = Frame.of([pixels, *cut_outs])
    names = {number: str(key) for number, key in enumerate(samples, 1)}
    paint = check_paint(_painted(pixels, groups) + _cut_outs(groups, frame), names, frame)
    return model._fit(paint, signature_for).segment(pixels, alpha=alpha)


def _painted(pixels: Pixels, groups: list[Samples]) -> list[Example]:
    """Return the image with the regions painted on it; of a large one, only their surroundings."""
    regions = [(number, region) for number, group in enumerate(groups, 1) for region in group.regions]
    if regions and pixels.shape[-2] * pixels.shape[-1] <= SMALL:
        return [Example(pixels, paint_regions(pixels.shape, regions))]
    examples = []
    for number, region in regions:
        around = tuple(slice(max(s.start - SURROUNDINGS, 0), s.stop + SURROUNDINGS) for s in region.box)
        box = tuple(
            slice(s.start - a.start, s.stop - a.start) for s, a in zip(region.box, around, strict=True)
        )
        part = pixels[around]
        examples.append(
            Example(part, paint_regions(part.shape, [(number, Region(box, region.inside, region.name))]))
        )
    return examples


def _cut_outs(groups: list[Samples], frame: Frame) -> list[Example]:
    examples = []
    for number, group in enumerate(groups, 1):
        for pixels in group.images:
            if min(pixels.shape[-2:]) < LEAST_SIDE and len(group.images) == 1:
                raise ValueError(
                    f"{pixels.name} ({' x '.join(map(str, pixels.shape))}) is too small or too thin: give at "
                    f"least {LEAST_SIDE} x {LEAST_SIDE} pixels, or mark it on the image as a region."
                )
            labels = np.broadcast_to(np.uint8(number), pixels.shape)
            examples.append(Example(frame.conform(pixels), labels, cut_out=True))
    return examples
