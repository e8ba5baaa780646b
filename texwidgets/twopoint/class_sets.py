"""Several classes that can be compared: fitted on one grey scale, or checked and turned one way."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

from ..images.intake import Sample, as_pixel_list
from .classes import TextureClass
from .comparison import comparable_frame, shared_settings
from .ensemble import Ensemble
from .members import count_members
from .offsets import Offsets
from .pdfs import moments_to_fit

Classes: TypeAlias = Mapping[str, TextureClass] | Iterable[TextureClass]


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
    channel_axis: int | None = None,
) -> dict[str, TextureClass]:
    """Fit a class to each named list of images, all on one grey scale.

    Parameters
    ----------
    samples : dict of str to list of images
        Each class's name and its images: arrays, DataArrays or paths.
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
    channel_axis : int, optional
        The axis that holds colour, in an array whose dims do not say.

    Returns
    -------
    dict of str to TextureClass
        In the order of `samples`.

    See Also
    --------
    separability : Whether the classes overlap.
    distance_table : How far apart they are.

    References
    ----------
    .. [1] A. A. Goon and J. P. Rolland, "Texture classification based on comparison of second-order
       statistics. I", J. Opt. Soc. Am. A 16 (1999), sections 4 and 5.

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
    groups = {
        name: as_pixel_list(sample, name=f"samples[{name!r}]", lazy=True, channel_axis=channel_axis)
        for name, sample in samples.items()
    }
    images = [pixels for group in groups.values() for pixels in group]
    settings = shared_settings(images, offsets, levels, equalize, value_range, symmetric)
    counted = iter(count_members(images, settings))
    classes = {}
    for name, group in groups.items():
        own = [next(counted) for _ in group]
        classes[name] = TextureClass._of(Ensemble(own, moments, smooth=method == "maxent"), name)
    return classes


def comparable_classes(classes: Classes) -> dict[str, TextureClass]:
    """Return classes by name, all with their axes running one way. Refuse any that cannot be compared."""
    named = named_classes(classes)
    frame = comparable_frame({f"class {name!r}": one.centre for name, one in named.items()})
    return {name: TextureClass._of(one.ensemble.facing(frame), one.name) for name, one in named.items()}


def member_indices(classes: Iterable[TextureClass]) -> np.ndarray:
    """Return each image's index in its own class, for one class after another."""
    return np.concatenate([np.arange(len(one)) for one in classes])


def named_classes(classes: Classes) -> dict[str, TextureClass]:
    """Return a dict or a list of classes by name. One that has none is called by its index."""
    given = classes.values() if isinstance(classes, Mapping) else classes
    listed = list(given) if isinstance(given, Iterable) else []
    if not listed or not all(isinstance(one, TextureClass) for one in listed):
        raise TypeError(
            "classes must be a dict or a list of TextureClass: texture_classes makes them from images."
        )
    names = classes if isinstance(classes, Mapping) else (one.name or i for i, one in enumerate(listed))
    named = dict(zip(map(str, names), listed, strict=True))
    if len(named) < len(listed):
        raise ValueError("classes has two classes of one name: rename one, or give a dict.")
    return named
