"""What the Map explorer shows: the marked image under its result, and two small panels beside it."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from . import maps, parts
from .marks import Box, Mark, Outline, Points, Raster, Region, colour_of
from .scene import Panel, Scene

UNSURE = 0.75
"""A pixel is unsure where its likeliest class has less than this probability: odds of under 3 to 1."""
FADE = 2
"""How much faster than the classes' colours appear the image's own fade, so that the two do not mix."""
LISTED = 110
"""The characters of the verdict that shares may take, for it to fit on two lines."""
WHITE, DARK = "#ffffff", "#000000b0"


class Probe(NamedTuple):
    """A pixel's test against a sample. An invalid pixel, or an `untestable` sample, gives no `evidence`."""

    y: int
    x: int
    sample: str
    window: int
    p: float
    evidence: xr.Dataset | None
    untestable: bool
    confidence: float | None = None


@dataclass(frozen=True)
class Sheet:
    """An image with its samples, and the `area` of it that is analysed (None for all).

    `marks` draw the samples, and `colours` gives each one's place in the palette.
    """

    picture: Raster
    marks: list[Mark]
    colours: dict[str, int]
    area: Region | None
    opacity: float

    @property
    def origin(self) -> tuple[int, int]:
        return (self.area[1].start, self.area[0].start) if self.area else (0, 0)


def paint_marks(paint: np.ndarray, colours: dict[int, int]) -> list[Mark]:
    """Return painted numbers in their colours, with a dark edge that parts them from a result in the same."""
    table = np.zeros(max(colours) + 1, np.uint8)
    table[list(colours)] = np.arange(1, len(colours) + 1)
    index = table[paint]
    palette = (maps.CLEAR, *map(colour_of, colours.values()))
    return [Raster(index, (0, 1), palette, name=""), Outline(index, 1, DARK)]


def greyed(picture: Raster, area: Region | None) -> Raster | None:
    """Return an area of a colour picture in grey, or None if it has no colours."""
    if picture.values.ndim == 2:
        return None
    rows, columns = area or parts.as_region(np.s_[:, :], picture.values.shape[:2])
    valid = None if picture.valid is None else picture.valid[rows, columns]
    with np.errstate(all="ignore"):  # invalid pixels hold anything
        grey = picture.values[rows, columns].mean(axis=-1, dtype=np.float32)
    return Raster(grey, picture.limits, "gray", "", origin=(columns.start, rows.start), valid=valid)


def match_scene(sheet: Sheet, name: str, p: np.ndarray, match: np.ndarray, probe: Probe) -> Scene:
    """Return where a sample's texture is, the p-values behind that, and one pixel's evidence."""
    colour = colour_of(sheet.colours[name])
    look: dict[str, Any] = {
        "opacity": sheet.opacity,
        "origin": sheet.origin,
        "valid": match >= 0,
        "meanings": ("no", "yes"),
    }
    tint = Raster(match == 1, (0, 1), (maps.CLEAR, colour), "match", **look)
    found: list[Mark] = [tint, Outline(match, 0.5, WHITE, origin=sheet.origin)]
    p_values = maps.p_value_mark(p, 1, sheet.origin)
    if probe.untestable:
        side = Panel("Probability map", message="The sample is too small or too thin to give p-values.")
        return _scene(
            sheet, f"Where {name!r} is", found, side, replace(_evidence_panel(probe), title="Evidence")
        )
    found.append(replace(p_values, opacity=0, bar=False))  # for the read-out
    return _scene(sheet, f"Where {name!r} is", found, _side(sheet, "Probability map", p_values), probe)


def segmentation_scene(
    sheet: Sheet,
    grey: Raster | None,
    label: np.ndarray,
    confidence: np.ndarray,
    shares: dict[str, float],
    probe: Probe | None,
) -> Scene:
    """Return the classes, where they are unsure, and their shares or else a clicked pixel's evidence."""
    names, colours = list(shares), [sheet.colours[name] for name in shares]
    sure = Raster(confidence, (0.5, 1), "inferno_r", "confidence", bar=True, origin=sheet.origin)
    found: list[Mark] = [
        maps.label_mark(label, names, sheet.opacity, sheet.origin, colours),
        replace(sure, opacity=0, bar=False),  # for the read-out
    ]
    if grey is not None:
        found.insert(0, replace(grey, opacity=min(FADE * sheet.opacity, 1)))
    side = _side(sheet, "Where it is unsure", sure)
    side.hint = "paint next where it is bright"
    return _scene(
        sheet, "Segmentation", found, side, probe or maps.shares_panel(names, shares.values(), colours)
    )


def verdict(
    where: str, shares: dict[str, float], confidence: np.ndarray, alpha: float, others: list[str]
) -> str:
    """Put a segmentation in words. `others` names the other images whose marks it has learned from."""
    listed = [f"{share:.1%} {name}" for name, share in shares.items()]
    if len(", ".join(listed)) > LISTED:
        largest = sorted(shares, key=shares.__getitem__, reverse=True)[:3]
        listed = [f"{shares[name]:.1%} {parts.short([name], 24)[0]}" for name in largest] + ["…"] * (
            len(shares) > 3
        )
    if alpha:
        listed.append(f"{max(1 - sum(shares.values()), 0):.1%} {maps.NONE} (dark)")
    unsure = np.count_nonzero(confidence < UNSURE) / (np.count_nonzero(confidence > 0) or 1)
    words = f"Of {where}: {', '.join(listed)}. Unsure of {unsure:.0%}."
    if others:
        source = others[0] if len(others) == 1 else f"{len(others)} other images"
        words += f" It learns from the marks on {source}, until you press Reset."
    return words


def bare_scene(sheet: Sheet, message: str) -> Scene:
    """Return the image and its samples alone, so that they can be changed."""
    return _scene(sheet, "Image", [], Panel("", message=message), Panel("", message=" "))


def _side(sheet: Sheet, title: str, raster: Raster) -> Panel:
    options: dict[str, Any] = {
        "key": "map",
        "zoom": "image",
        "tool": "pick",
        "hint": "click a pixel to test it",
    }
    if sheet.area is None:
        return parts.image_panel(title, raster, **options)
    frame = Box("area", sheet.area, WHITE, tag="")
    return parts.image_panel(title, replace(sheet.picture, name=""), raster, frame, **options)


def _scene(sheet: Sheet, title: str, found: list[Mark], side: Panel, lower: Panel | Probe) -> Scene:
    guides: list[Mark] = []
    if sheet.area:
        rows, columns = ((span.start - 0.5, span.stop - 0.5) for span in sheet.area)
        guides.append(parts.rectangle(columns, rows, WHITE, dashed=True, width=1.2))
    if isinstance(lower, Probe):
        y, x, half = lower.y, lower.x, lower.window / 2
        window = parts.rectangle((x - half, x + half), (y - half, y + half), WHITE, width=1.5)
        pointer: list[Mark] = [window, Points([x], [y], WHITE, size=4)]
        guides += pointer
        side = replace(side, marks=[*side.marks, *pointer], cursor=(x, y))
        lower = _evidence_panel(lower)
    main = parts.image_panel(
        title, sheet.picture, *found, *guides, *sheet.marks, key="image", zoom="image", width=1.85
    )
    return Scene([[main, [replace(side, height=1.25), replace(lower, key="evidence")]]], [600])


def _evidence_panel(probe: Probe) -> Panel:
    place = f"At x = {probe.x}, y = {probe.y}"
    if probe.evidence is not None:
        return maps.evidence_panel(probe.evidence, f"{place}: p = {probe.p:.2g}", probe.sample)
    if not probe.untestable:
        return Panel(place, message="This pixel is invalid, or too few valid ones surround it.")
    found = (
        f"It is most like {probe.sample!r}, with confidence {probe.confidence:.2f}. "
        if probe.confidence
        else ""
    )
    need = f"A p-value takes a sample about {2 * probe.window} pixels each way, on this image."
    return Panel(place, message=found + need)
