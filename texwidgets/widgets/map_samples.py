"""The Map explorer's samples: rectangles, strokes and label images, kept in step and open to undo."""

import collections
import itertools
import warnings
from collections.abc import Hashable, Mapping
from typing import Any

from ..checks import refuse
from ..images.frame import PixelSizeError
from ..images.intake import as_pixels
from ..images.pixels import Pixels
from ..images.strokes import check_strokes, slice_of
from ..plots import parts
from ..plots.marks import PALETTE, Region
from ..studies.painting import Album, Entry, GivenLabels, Legend, Painting, Rectangle, Sheet, with_entries
from ..studies.stages import stage
from .files import PATHS
from .image_explorer import ImageExplorer
from .settings import Given, Setting

FIRST_NAME = "sample 1"
FIRST_SIDE = 60
"""The side of the opening rectangle: over twice the default window, and small enough for any mosaic piece."""
FIRST_SAMPLES = {"tissue": (slice(20, 120), slice(20, 120))}
"""Where an example's sample starts, if its middle is not one texture."""
UNDO_STEPS = 100


def check_rectangle(name: str, value: Any) -> Rectangle:
    """Take slices, or the pairs of numbers that a saved result holds in their place."""
    if not _is_rectangle(value):
        remedy = "give rows and columns, such as np.s_[10:74, 20:84]; give a mask or a label image as labels"
        raise refuse(name, value, remedy)
    return tuple(span if isinstance(span, slice) else slice(*span) for span in value)


def _is_rectangle(value: Any) -> bool:
    def is_span(span: Any) -> bool:
        is_pair = isinstance(span, list) and len(span) == 2 and all(isinstance(edge, int) for edge in span)
        return is_pair or isinstance(span, slice)

    return isinstance(value, list | tuple) and len(value) in (2, 3) and all(map(is_span, value))


def _check_samples(name: str, value: Any) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise refuse(name, value, "give a dict, such as {'grass': np.s_[10:74, 20:84]}")
    checked = {}
    for key, given in value.items():
        several = isinstance(given, list) and not _is_rectangle(given)
        boxes = [check_rectangle(f"{name}[{key!r}]", box) for box in (given if several else [given])]
        checked[str(key)] = boxes[0] if len(boxes) == 1 else boxes
    return checked


def _check_legend(name: str, value: Any) -> Legend:
    try:
        legend = {str(key): Entry(*map(int, entry)) for key, entry in value.items()}
    except (AttributeError, TypeError, ValueError):
        raise refuse(name, value, "give each name a number and a colour, such as {'pore': (1, 0)}") from None
    if len({entry.number for entry in legend.values()}) < len(legend):
        raise refuse(name, value, "give each name a number of its own")
    return legend


class SampleExplorer(ImageExplorer):
    """The part of `MapExplorer` that holds its samples. `_settle` makes a painting of the settings."""

    all_bands = True
    _marks: Painting | None

    samples = Setting(
        {}, check=_check_samples, per_image=True, help="Each name's rectangle, or a list of them."
    )
    strokes = Setting((), check=check_strokes, per_image=True, help="As texwidgets.draw_labels takes them.")
    labels = Given(per_image=True, help="A label image to paint onto; 0 is unpainted.")
    legend = Setting({}, check=_check_legend, per_image=True, help="Each name's number and colour.")
    active = Setting(
        "", check=lambda _, name: str(name), per_image=True, help="The sample that the tools act on."
    )
    region = Setting(check=check_rectangle, per_image=True, help="The active sample's latest rectangle.")

    def __init__(self, image: Any = None, **settings: Any) -> None:
        self._forget()
        super().__init__(image, **settings)

    def close(self) -> None:
        """Remove the explorer, and let go of its widgets, images and results."""
        super().close()
        self._forget()

    def undo(self) -> None:
        """Take back the latest change to this image's samples, whether the mouse or Python made it."""
        with self._lock:
            if not self._history:
                raise ValueError("There is nothing to undo on this image.")
            self._marks, active, album = self._history.pop()
            self._move_to(album)
            self._put(self._marks, active=active)

    def reset(self) -> None:
        """Drop this image's samples, and learn nothing more from other images, which keep theirs."""
        with self._lock:
            self._remember()
            self._marks = None
            self._move_to(Album())
            self.set(samples={}, strokes=(), labels=None, legend={}, active="", region=None)

    def saved_settings(self) -> dict[str, Any]:
        """Return what `save_result` records: the settings, and any marks on ``other_images``.

        Returns
        -------
        dict
        """
        others = [
            {"samples": each.painting.regions, "strokes": each.painting.strokes} for each in self._others
        ]
        return super().saved_settings() | ({"other_images": others} if others else {})

    # ---- What the rest of the explorer calls

    @property
    def _drawn(self) -> Painting:
        """The samples as they were last drawn. In `_painting`, every rectangle of a volume has its slice."""
        if self._marks is None or self.source.pixels is None:
            raise ValueError(f"There is no image to mark. {self.status}")
        return self._marks

    def _put(self, painting: Painting, **settings: Any) -> None:
        """Set the settings that make a painting, and any others."""
        given = painting.given and painting.given.given
        marks = {"samples": painting.rectangles, "strokes": painting.strokes, "labels": given}
        self.set(**marks, legend=painting.legend, **settings)

    def _on_show(self, box: Rectangle) -> bool:
        """Tell whether a rectangle lies on the slice on show."""
        return len(box) == 2 or box[0].start <= self.source.slice < box[0].stop

    def _placeholder(self, region: Region) -> Region:
        """Note a rectangle that the user did not choose. If it is still unmoved, paint takes its place."""
        self._placeholders.append((self.source.key, region))
        return region

    def _settle(self) -> None:
        """Make the settings agree. Set `_painting`, and the `_others` that the model also learns from."""
        pixels = self._masked()
        if self.source.key != self._key:
            self._arrive(pixels)
        found = self._read(pixels)
        if self._marks is None or not found.same_marks(self._marks):
            self._remember()
            self._marks = found
        elif found.pixels is not self._marks.pixels:
            self._marks = found
        marks = self._marks
        self.samples, self.legend = marks.rectangles, marks.legend
        self._active = self.active = self.active if self.active in marks.legend else list(marks.legend)[-1]
        shown = [box[-2:] for box in marks.rectangles[self.active] if self._on_show(box)]
        self.region = shown[-1] if shown else None
        self._painting: Painting = self._pinned(marks, self.source.slice if marks.floats else None)
        self._file()
        if self._offer is not None and not marks.has_paint:
            warnings.warn(
                "Earlier images have another pixel size. Press Resample to segment this by their marks.",
                stacklevel=1,
            )

    # ---- The machinery

    def _forget(self) -> None:
        self._key: Hashable = None
        self._marks = None
        self._active = ""
        self._album, self._albums = Album(), list[Album]()
        self._history: collections.deque[tuple[Painting, str, Album]] = collections.deque(maxlen=UNDO_STEPS)
        self._placeholders: collections.deque[tuple[Hashable, Region]] = collections.deque(maxlen=UNDO_STEPS)
        self._image: tuple[Any, Any, Any] = None, None, None
        self._pinned = stage(Painting.pinned)
        self._others: list[Sheet] = []
        self._offer: tuple[float, ...] | None = None
        self.__dict__.pop("_painting", None)

    def _masked(self) -> Pixels:
        """Return all of the image under its mask: the same object for as long as they are."""
        whole, mask, _ = self._image
        if whole is not self.source.whole or mask is not self.mask:
            self._image = self.source.whole, self.mask, as_pixels(self.source.whole, self.mask, lazy=True)
        return self._image[2]

    def _remember(self) -> None:
        if self._marks is not None:
            self._history.append((self._marks, self._active, self._album))

    def _arrive(self, pixels: Pixels) -> None:
        """Take up a new image, with any marks that it had before, and the samples of images like it."""
        key = self._key = self.source.key
        self._marks, self._offer = None, None
        self._history.clear()
        home = next((album for album in self._albums if key in album.sheets), None)
        rectangles = self._without_placeholders(self._rectangles(pixels), list(self.samples))
        has_own = any(rectangles.values()) or "region" in self.changed
        self._album = album = home or (Album() if has_own else self._join(pixels))
        if home and not self.changed & {"samples", "region", "strokes", "labels"}:
            self._put(home.sheets[key].painting.under(home.legend))
        elif album.sheets:
            own = {name: boxes for name, boxes in rectangles.items() if boxes}
            self.set(samples={name: [] for name in album.legend} | own, legend=album.legend)

    def _join(self, pixels: Pixels) -> Album:
        """Return the latest album that can segment an image, or a new one. Each example stands alone."""
        for album in self._albums if self.source.given is not None else ():
            try:
                if album.takes(pixels):
                    self._offer = None
                    return album
            except PixelSizeError as error:
                self._offer = self._offer or error.spacing or None
        return Album()

    def _move_to(self, album: Album) -> None:
        self._album.sheets.pop(self._key, None)
        self._album, self._offer = album, None

    def _file(self) -> None:
        """Keep the image in its album if it has something to teach, and find the others that do."""
        album, source = self._album, self.source
        album.legend = self._painting.legend
        self._others = album.others(source.key)
        album.sheets.pop(source.key, None)
        title = source.title if isinstance(source.given, PATHS) else "another image"
        if source.given is not None and (
            self._painting.has_paint or (self._others and self._painting.marked)
        ):
            album.sheets[source.key] = Sheet(self._painting, title, source.given, self.mask)
        self._albums = [each for each in dict.fromkeys([album, *self._albums]) if each.sheets]

    def _read(self, pixels: Pixels) -> Painting:
        """Return the painting that the settings describe."""
        for stroke in self.strokes:
            slice_of(stroke, pixels.shape)
        given = self._given_labels(pixels)
        known = {entry.number: name for name, entry in self.legend.items() if name in self.samples}
        if given and "labels" in self.changed and "legend" not in self.changed and not self._others:
            known = {number: name for number, name in known.items() if not self._only_placeholders(name)}
        numbers = {known.get(n, name): n for n, name in (given.names() if given else {}).items()}
        painted = [*numbers, *(stroke["sample"] for stroke in self.strokes if stroke["sample"] is not None)]

        rectangles = self._rectangles(pixels)
        if not (rectangles or painted):
            first = FIRST_SAMPLES.get(self.example) or parts.centred(pixels.shape[-2:], FIRST_SIDE)
            rectangles = {self.active or FIRST_NAME: [] if self.region else [self._placeholder(first)]}
        elif len(rectangles) == 1 and set(painted) - set(rectangles) and self._only_placeholders(*rectangles):
            rectangles = {}
        rectangles = self._without_placeholders(rectangles, painted)
        rectangles |= {name: [] for name in painted if name not in rectangles}
        if len(rectangles) > len(PALETTE):
            raise ValueError(
                f"There are {len(rectangles)} samples, and the explorer has {len(PALETTE)} colours: "
                "use tw.TextureSegmenter for more."
            )
        if self.region is not None and ("region" in self.changed or not self.samples):
            self._move_region(rectangles, pixels)
        taken = {
            number
            for key, sheet in self._album.sheets.items()
            if key != self._key
            for number in sheet.painting.names
        }
        legend = with_entries(self.legend, list(rectangles), numbers, taken)
        if not (painted or taken):  # rectangles alone are numbered as tw.segment numbers them
            legend = {name: entry._replace(number=n) for n, (name, entry) in enumerate(legend.items(), 1)}
        return Painting(pixels, legend, rectangles, self.strokes, given)

    def _given_labels(self, pixels: Pixels) -> GivenLabels | None:
        if self.labels is None:
            return None
        last = self._marks.given if self._marks else None
        same = last is not None and last.given is self.labels and last.pixels is pixels
        return last if same else GivenLabels(self.labels, pixels)

    def _rectangles(self, pixels: Pixels) -> dict[str, list[Rectangle]]:
        listed = {name: boxes if isinstance(boxes, list) else [boxes] for name, boxes in self.samples.items()}
        return {name: [_inside(box, pixels, repr(name)) for box in boxes] for name, boxes in listed.items()}

    def _move_region(self, rectangles: dict[str, list[Rectangle]], pixels: Pixels) -> None:
        """Put `region` in the place of the active sample's latest rectangle on this slice."""
        boxes = rectangles[self.active if self.active in rectangles else list(rectangles)[-1]]
        new = _inside(self.region, pixels, "region")
        shown = [index for index, box in enumerate(boxes) if self._on_show(box)]
        old = boxes.pop(shown[-1]) if shown else ()
        boxes.append(new if len(new) == 3 else (*old[:-2], *new))

    def _is_placeholder(self, box: Rectangle) -> bool:
        return (self._key, box[-2:]) in self._placeholders

    def _only_placeholders(self, name: str) -> bool:
        boxes = self.samples[name]
        return isinstance(boxes, tuple) and self._is_placeholder(boxes)

    def _without_placeholders(
        self, rectangles: dict[str, Any], names: list[str]
    ) -> dict[str, list[Rectangle]]:
        return {
            name: list(itertools.filterfalse(self._is_placeholder, boxes)) if name in names else boxes
            for name, boxes in rectangles.items()
        }


def _inside(box: Rectangle, pixels: Pixels, name: str) -> Rectangle:
    """Return a rectangle cut to the image, with its starts and stops written out."""
    rows_and_columns = parts.as_region(box[-2:], pixels.shape[-2:], name=name)
    if len(box) == 2:
        return rows_and_columns
    depth = range(pixels.shape[0] if pixels.ndim == 3 else 0)[box[0]]
    if not depth or depth.step != 1:
        raise refuse(name, box, f"the image has shape {pixels.shape}, and no such slices")
    return slice(depth.start, depth.stop), *rows_and_columns
