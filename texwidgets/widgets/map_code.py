"""Write the Map explorer's state as Python that uses only public names."""

import os
from typing import Any

from ..studies.maps import Test, View, regions_in_view
from ..studies.painting import Painting, Sheet, in_stored_order
from ..studies.stages import slices
from . import code
from .files import PATHS
from .source import Source


def map_lines(
    source: Source, painting: Painting, name: str, view: View, test: Test, alpha: float
) -> list[str]:
    """Return the lines that map one sample."""
    pixels, area = painting.pixels, slices(view.area) if view.area else None
    in_depth = pixels.ndim == 3
    marked = _all_of(source) if in_depth else source.image()
    lines = _painted(painting, marked, "painted") if painting.has_paint else []
    image, mask = source.image(area, whole=view.volume), source.mask(area, whole=view.volume)
    options = {"window": test.window, "order": test.order, "bandwidth": test.bandwidth}
    number = painting.legend[name].number
    if test.method == "paget":
        plane = pixels if view.z is None else pixels[view.z]
        boxes = [in_stored_order(region.box, plane) for region in regions_in_view(painting, name, view)]
        region = f"{_in_view(painting, view)} == {number}" if painting.has_paint else _one_or_all(boxes)
    else:
        region = f"painted == {number}" if painting.has_paint else _one_or_all(painting.regions[name])
    if test.method == "paget" or view.is_all:
        call = code.call(
            "tw.probability_map", image, f"region={region}", *mask, method=test.method, alpha=alpha, **options
        )
        return [*lines, f"result = {call}"]
    fit = code.call("tw.TextureDetector", marked, f"region={region}", *source.mask(whole=in_depth), **options)
    return [*lines, f"detector = {fit}", "result = " + code.call("detector.map", image, *mask, alpha=alpha)]


def segmentation_lines(
    source: Source, painting: Painting, others: list[Sheet], view: View, window: int | None, alpha: float
) -> list[str]:
    """Return the lines that fit a segmenter to the marks on every image, and apply it to this one."""
    image, mask = _all_of(source), source.mask(whole=True)
    lines, examples = [], []
    if painting.marked:
        lines += _painted(painting, image, "painted")
        examples.append((image, "painted", mask[0].removeprefix("mask=") if mask else "None"))
    for index, sheet in enumerate(others, 1):
        is_path = isinstance(sheet.image, PATHS)
        origin = f"tw.read_image({os.fspath(sheet.image)!r})" if is_path else code.given(sheet.image)
        lines += [
            f"other_{index} = {origin}",
            *_painted(sheet.painting, f"other_{index}", f"painted_{index}"),
        ]
        examples.append(
            (f"other_{index}", f"painted_{index}", "None" if sheet.mask is None else code.given(sheet.mask))
        )
    images, labels, masks = (
        column[0] if len(examples) == 1 else f"[{', '.join(column)}]"
        for column in zip(*examples, strict=True)
    )
    masked = [f"mask={masks}"] if any(example[2] != "None" for example in examples) else []
    segmenter = "tw.TextureSegmenter()" if window is None else f"tw.TextureSegmenter(window={window})"
    box = in_stored_order(view.box(painting.pixels), painting.pixels)
    within = [] if view.is_all else [f"within=np.s_{code.index(box)}"]
    return [
        *lines,
        "model = " + code.call(f"{segmenter}.fit", images, labels, *masked),
        "result = " + code.call("model.segment", image, *mask, *within, alpha=alpha),
    ]


def closing_lines(painting: Painting, view: View, place: dict[Any, range]) -> list[str]:
    """Return the lines that give the result its paint and its place."""
    lines = (
        [f"result['painted'] = {_in_view(painting, view)}"] if painting.has_paint and painting.marked else []
    )
    if place:
        coordinates = ", ".join(f"{dim!r}: np.arange({at.start}, {at.stop})" for dim, at in place.items())
        lines.append(f"result = result.assign_coords({{{coordinates}}})")
    return lines


def _all_of(source: Source) -> str:
    """Return code for all of the image or volume."""
    is_path = isinstance(source.given, PATHS)
    if source.whole.lazy and source.slice is not None and not (is_path or code.name_of(source.given)):
        raise ValueError("This lazy volume is too large to write out: give it a name in the notebook first.")
    return source.image(whole=True)


def _painted(painting: Painting, image: str, variable: str) -> list[str]:
    """Return the lines that make a painting's label image."""
    lines, arguments = [], [image]
    if painting.strokes:
        strokes = [stroke | {"points": list(stroke["points"])} for stroke in painting.strokes]
        lines += ["strokes = [", *(f"    {code.literal(stroke)}," for stroke in strokes), "]"]
        arguments.append("strokes")
    if painting.regions:
        rows = [f"    {name!r}: {_one_or_all(boxes)}," for name, boxes in painting.regions.items()]
        lines += ["regions = {", *rows, "}"]
        arguments.append("regions=regions")
    if painting.given:
        arguments.append(f"onto={code.given(painting.given.given)}")
    return [*lines, f"{variable} = " + code.call("tw.draw_labels", *arguments, names=painting.names)]


def _one_or_all(boxes: list[Any]) -> str:
    return code.literal(boxes[0] if len(boxes) == 1 else boxes)


def _in_view(painting: Painting, view: View) -> str:
    """Return code for the part of the label image that is analysed."""
    if view.is_all:
        return "painted"
    box = view.box(painting.pixels) if view.area else (view.z,)
    return code.cut("painted", painting.labels, painting.pixels.dims, box)
