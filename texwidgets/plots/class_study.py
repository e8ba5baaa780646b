"""What `ClassExplorer` shows, computed in stages, and its matplotlib twin."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from .. import twopoint
from ..images.intake import Sample, as_pixel_list
from ..images.pixels import Pixels
from . import classes as panels
from . import parts
from .render import draw
from .scene import Raster, Scene


@dataclass(frozen=True)
class ClassSettings:
    method: str
    moments: int
    offsets: int
    levels: int
    level: float
    radius: str

    @property
    def estimation(self) -> dict[str, int]:
        """The options of a two-point PDF."""
        return {"offsets": self.offsets, "levels": self.levels, "moments": self.moments}

    @property
    def classification(self) -> dict[str, int | str]:
        """The options of `TextureClassifier`."""
        return {"method": self.method, **(self.estimation if self.method == "goon" else {})}


def class_overview(
    samples: Mapping[str, Sample],
    *,
    method: str = "signature",
    moments: int = 3,
    offsets: int = 2,
    levels: int = 32,
    level: float = 0.99,
    radius: str = "law",
    figure: Figure | None = None,
) -> Figure:
    """Draw what `ClassExplorer` shows: spheres, the closest pair's plane, the table, and a confusion matrix.

    Parameters
    ----------
    samples
        Each class's images, by name.
    method
        The classifier behind the confusion matrix: "signature" or "goon".
    moments, offsets, levels
        As for `texwidgets.TextureClass`.
    level, radius
        The level and the method of `TextureClass.radius`.
    figure
        A figure to draw on, such as pyplot's.
    """
    return draw(
        ClassStudy(samples).scene(ClassSettings(method, moments, offsets, levels, level, radius)), figure
    )


class ClassStudy:
    """Named lists of images: new moments count nothing again, and a new level fits nothing."""

    def __init__(self, samples: Mapping[str, Sample]) -> None:
        self.images = {str(key): as_pixel_list(s, name=f"classes[{key!r}]") for key, s in samples.items()}
        if len(self.images) < 2:
            raise ValueError(
                f"Classes are compared in pairs, but there are {len(self.images)}: give two or more."
            )
        self.names = list(self.images)
        self._counted = parts.stage(
            lambda **options: twopoint.texture_classes(self.images, moments=2, **options)
        )
        self._classes = parts.stage(self._fit)
        self._geometry = parts.stage(self._lay_out)
        self._confusion = parts.stage(self._cross_validate, keep=2)
        self._picture = parts.stage(lambda name, index: self._photograph(self.images[name][index]))

    def result(self, settings: ClassSettings) -> xr.Dataset:
        classes = self._classes(**settings.estimation)
        result = twopoint.separability(classes, level=settings.level, method=settings.radius)
        table = self._geometry(**settings.estimation)[1]
        return result.assign(table=table, confusion=self._confusion(**settings.classification))

    def scene(
        self,
        settings: ClassSettings,
        pair: tuple[str, str] | None = None,
        selected: tuple[str, int] | None = None,
    ) -> Scene:
        """Without a `pair`, the plane is that of the two classes that are hardest to separate."""
        classes, result = self._classes(**settings.estimation), self.result(settings)
        radii, verdicts = result["radius"].values, result["verdict"].values
        room = result["distance"].values / (radii[:, None] + radii) + np.diag([np.inf] * len(radii))
        i, j = map(self.names.index, pair) if pair else divmod(int(room.argmin()), len(radii))
        a, b = self.names[i], self.names[j]
        name, index = selected or (a, 0)
        chosen = panels.image_name(name, index)
        plane = twopoint.distance_plane(classes[a], classes[b])
        above = [
            panels.space_panel(self._geometry(**settings.estimation)[0], radii, chosen),
            panels.plane_panel(plane, (a, b), radii[[i, j]], (i, j), chosen),
            parts.image_panel(
                chosen,
                self._picture(name, index),
                note="click a dot to see its image",
                bare=True,
                width=0.65,
                key="image",
                zoom=chosen,
            ),
        ]
        below = [
            panels.table_panel(result["table"], result["verdict"], (i, j)),
            panels.confusion_panel(result["confusion"], settings.method),
        ]
        pairs = verdicts[np.triu_indices(len(radii), 1)]
        summary = (
            f"{np.sum(pairs == 'separable')} of {pairs.size} pairs are separable (G 1). "
            f"'{a}' and '{b}' are {verdicts[i, j]}: {float(plane['d_ab']):.3g} apart, with radii "
            f"{radii[i]:.3g} and {radii[j]:.3g}."
        )
        return Scene([above, below], [300, min(170 + 14 * len(radii), 480)], summary)

    @staticmethod
    def _photograph(pixels: Pixels) -> Raster:
        return parts.photograph(pixels if pixels.ndim == 2 else pixels[pixels.shape[0] // 2])

    def _fit(self, moments: int, **options: int) -> dict[str, twopoint.TextureClass]:
        return {name: one.refit(moments=moments) for name, one in self._counted(**options).items()}

    def _lay_out(self, **options: int) -> tuple[xr.Dataset, xr.DataArray]:
        classes = self._classes(**options)
        return twopoint.embed_classes(classes), twopoint.distance_table(classes)

    def _cross_validate(self, **options: Any) -> xr.DataArray:
        from ..recognition.classifier import TextureClassifier, confusion

        images = [image for group in self.images.values() for image in group]
        labels = [name for name, group in self.images.items() for _ in group]
        matrix = confusion(TextureClassifier(**options), images, labels)
        return matrix.sel(true=self.names, predicted=self.names)
