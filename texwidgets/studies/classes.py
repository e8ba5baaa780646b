"""Named lists of images as classes, and what a classifier makes of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import xarray as xr

from .. import twopoint
from ..images.intake import Sample, as_pixel_list
from .stages import stage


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


class ClassStudy:
    """Named lists of images: new moments count nothing again, and a new level fits nothing."""

    def __init__(self, samples: Mapping[str, Sample]) -> None:
        self.images = {str(key): as_pixel_list(s, name=f"classes[{key!r}]") for key, s in samples.items()}
        if len(self.images) < 2:
            raise ValueError(
                f"Classes are compared in pairs, but there are {len(self.images)}: give two or more."
            )
        self.names = list(self.images)
        self._counted = stage(lambda **options: twopoint.texture_classes(self.images, moments=2, **options))
        self.classes = stage(self._fit)
        self.geometry = stage(self._lay_out)
        self._confusion = stage(self._cross_validate, keep=2)

    def result(self, settings: ClassSettings) -> xr.Dataset:
        classes = self.classes(**settings.estimation)
        result = twopoint.separability(classes, level=settings.level, method=settings.radius)
        table = self.geometry(**settings.estimation)[1]
        return result.assign(table=table, confusion=self._confusion(**settings.classification))

    def _fit(self, moments: int, **options: int) -> dict[str, twopoint.TextureClass]:
        return {name: one.refit(moments=moments) for name, one in self._counted(**options).items()}

    def _lay_out(self, **options: int) -> tuple[xr.Dataset, xr.DataArray]:
        classes = self.classes(**options)
        return twopoint.embed_classes(classes), twopoint.distance_table(classes)

    def _cross_validate(self, **options: Any) -> xr.DataArray:
        from ..recognition.classifier import TextureClassifier, confusion

        images = [image for group in self.images.values() for image in group]
        labels = [name for name, group in self.images.items() for _ in group]
        matrix = confusion(TextureClassifier(**options), images, labels)
        return matrix.sel(true=self.names, predicted=self.names)
