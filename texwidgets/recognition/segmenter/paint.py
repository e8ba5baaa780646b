"""Check what the user painted, in any of its forms, and turn it into examples with numbered classes."""

import reprlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...checks import refuse
from ...images.frame import Frame
from ...images.intake import Sample, as_pixel_list, list_items
from ...images.masks import is_one_label, is_slices
from ...images.pixels import Pixels
from ...images.regions import Region, as_labels, as_region
from .training import Example, Patch, count_labels, painted_patches

MAX_CLASSES = 127
"""The most that a label of one signed byte can index."""


class Paint(NamedTuple):
    """The images that hold paint, where they hold it, and the classes' numbers and names."""

    examples: list[Example]
    patches: list[Patch]
    numbers: np.ndarray
    names: list[str]
    frame: Frame


def read_paint(images: Sample, labels: Any, names: Any, mask: Any, channel_axis: int | None) -> Paint:
    """Read the arguments of `TextureSegmenter.fit`."""
    found = as_pixel_list(
        images, mask, name="images", lazy=True, bands=True, channel_axis=channel_axis, one_each=True
    )
    frame = Frame.of(found)
    found = [frame.conform(pixels, against=found[0].name) for pixels in found]
    given = _one_for_each(labels, len(found))
    if any(isinstance(item, Mapping) for _, item in given):
        arrays, known_names = _from_regions(found, given)
    else:
        pairs = zip(found, given, strict=True)
        arrays = [as_labels(item, pixels, name=name) for pixels, (name, item) in pairs]
        known_names = {number: name for _, item in given for number, name in _stored_names(item).items()}
    examples = [Example(pixels, array) for pixels, array in zip(found, arrays, strict=True)]
    paint = check_paint(examples, known_names, frame)
    if len(paint.numbers) < 2:
        raise ValueError(
            f"labels hold only one class ({paint.names[0]}): paint at least two, such as the phase that you "
            "want and its background. To find a single texture, use tw.probability_map."
        )
    return paint if names is None else paint._replace(names=_given_names(names, paint))


def check_paint(examples: list[Example], names: Mapping[int, str], frame: Frame) -> Paint:
    """Drop paint on invalid pixels and images without paint. Refuse a class that then has none."""
    kept, lost = [], set[int]()
    for pixels, labels, cut_out in examples:
        if pixels.valid is not None:
            valid = np.asarray(pixels.valid)
            lost |= set(count_labels(labels[~valid]))
            labels = labels * valid
        if labels.any():
            kept.append(Example(pixels, labels, cut_out))
    patches = painted_patches(kept)
    numbers = sorted({number for patch in patches for number in patch.counts})
    if missing := sorted(lost - set(numbers)):
        shown = ", ".join(repr(names.get(number, number)) for number in missing[:10])
        raise ValueError(
            f"Every painted pixel of class {shown} is invalid in the image (masked, NaN, nodata or "
            "transparent): paint it on valid pixels, or leave it out."
        )
    if not numbers:
        raise ValueError("labels are 0 everywhere, which means unpainted: paint two classes or more, from 1.")
    if len(numbers) > MAX_CLASSES:
        raise ValueError(
            f"labels hold {len(numbers)} different numbers ({reprlib.repr(numbers)}), and the limit is "
            f"{MAX_CLASSES} classes: give one number for each class, not for each object or shade."
        )
    class_names = [names.get(number, str(number)) for number in numbers]
    return Paint(kept, patches, np.array(numbers), class_names, frame)


def paint_regions(shape: tuple[int, ...], regions: list[tuple[int, Region]]) -> np.ndarray:
    """Return a label image of numbered regions. Where they overlap, the smaller one counts."""
    labels = np.zeros(shape, np.uint8)

    def area(region: Region) -> int:
        return labels[region.box].size if region.inside is None else int(region.inside.sum())

    for number, region in sorted(regions, key=lambda pair: -area(pair[1])):
        labels[region.box][... if region.inside is None else region.inside] = number
    left = {number for number, region in regions if (labels[region.box] == number).any()}
    for number, region in regions:
        if number not in left:
            raise ValueError(f"{region.name} is wholly covered by other classes: give it pixels of its own.")
    return labels


def _one_for_each(labels: Any, count: int) -> list[tuple[str, Any]]:
    given = [("labels", labels)] if isinstance(labels, Mapping) else list_items(labels, "labels")
    if len(given) != count:
        raise ValueError(
            f"There are {count} images but {len(given)} label images: give one for each, in the same order. "
            'For a mask of each class, give a dict such as {"pore": mask, "matrix": other}.'
        )
    return given


def _from_regions(images: list[Pixels], given: list[tuple[str, Any]]) -> tuple[list[Any], dict[int, str]]:
    """Number the names of dicts of regions from 1, in the order in which they first appear."""
    if not all(isinstance(item, Mapping) for _, item in given):
        raise TypeError("labels mix dicts of regions with label images: give one kind for all the images.")
    keys = list(dict.fromkeys(key for _, item in given for key in item))
    if len(keys) > MAX_CLASSES:
        raise refuse("labels", keys, f"give at most {MAX_CLASSES} classes")
    arrays = []
    for pixels, (name, item) in zip(images, given, strict=True):
        regions = []
        for key, value in item.items():
            single = is_slices(value) or is_one_label(value)
            where = f"{name}[{key!r}]"
            for label, part in [(where, value)] if single else list_items(value, where):
                regions.append((keys.index(key) + 1, as_region(part, pixels, name=label)))
        arrays.append(paint_regions(pixels.shape, regions))
    return arrays, {number: str(key) for number, key in enumerate(keys, 1)}


def _stored_names(labels: Any) -> dict[int, str]:
    """Return the names that a label image carries, as one that `predict` made does."""
    attrs = getattr(labels, "attrs", {})
    numbers, names = np.ravel(attrs.get("flag_values", [])).tolist(), list(attrs.get("class_names", []))
    return dict(zip(numbers, map(str, names), strict=True)) if len(numbers) == len(names) else {}


def _given_names(names: Any, paint: Paint) -> list[str]:
    numbers = paint.numbers.tolist()
    if isinstance(names, Mapping) and all(isinstance(key, int | np.integer) and key > 0 for key in names):
        chosen = [str(names.get(number, old)) for number, old in zip(numbers, paint.names, strict=True)]
    elif (
        isinstance(names, Sequence | np.ndarray) and not isinstance(names, str) and len(names) == len(numbers)
    ):
        chosen = [str(name) for name in names]
    else:
        remedy = f"give one for each of the classes {numbers}, or a dict such as {{{numbers[0]}: 'pore'}}"
        raise refuse("names", names, remedy)
    if len(set(chosen)) < len(chosen):
        raise refuse("names", names, "give each class a name of its own")
    return chosen
