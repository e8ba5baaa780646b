"""The public segmenter: fit, apply, save."""

import dataclasses
import functools
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import xarray as xr

from ...checks import check_choice, check_fraction, check_integer, check_positive, refuse
from ...images.frame import Frame
from ...images.intake import Image, Sample, as_pixels
from ...images.masks import as_box
from ...images.pixels import Pixels
from ...stored import stored_array
from ..signature import Signature
from . import results
from .context import LEAST_CONTEXT
from .engine import Engine
from .memory import Memory
from .paint import MAX_CLASSES, Paint, read_paint

if TYPE_CHECKING:
    import pandas as pd


class TextureSegmenter:
    """Learn classes from a few painted pixels, and give every pixel of any similar image its class.

    A painted pixel is the centre of windows from 1 to about 100 pixels wide, so a thin stroke is enough.
    Images may be grey, colour, of up to 64 bands, or volumes; a Dask-backed image gives a lazy result.

    Parameters
    ----------
    window : int, optional
        By default, borders follow the image's edges, down to single pixels. Give an odd side from 5 to 255
        for broad textures only: votes are then pooled over it, and narrower things are passed over.
    context : float, optional
        How much a pixel's surroundings count, from 0.05 (little more than its own value or spectrum) to 1. By
        default, held-out strokes decide.
    relight : bool, default True
        Whether to bring each image to the brightness and contrast of the painted ones, where they plainly
        differ. Turn it off for calibrated values, such as Hounsfield units or reflectance.
    channel_axis : int, optional
        The axis that holds the bands, in arrays whose dims do not say.

    Attributes
    ----------
    classes_ : numpy.ndarray
        The classes' numbers, in increasing order.
    names_ : list of str
        Their names.

    See Also
    --------
    segment : Fit and apply in one call, from named samples.
    TextureDetector : Find one texture, with no second class.

    Notes
    -----
    A segmenter keeps the features of the latest images of up to a million pixels. To fit it again to the
    same image, with more strokes, is therefore quick, and gives the model that a new one would have.

    References
    ----------
    .. [1] M. Saerens, P. Latinne and C. Decaestecker, "Adjusting the outputs of a classifier to new a priori
       probabilities", Neural Computation 14 (2002).
    .. [2] K. He, J. Sun and X. Tang, "Guided image filtering", IEEE TPAMI 35 (2013).

    Examples
    --------
    >>> from texwidgets import datasets
    >>> grass, brick = datasets.texture("grass").values, datasets.texture("brick").values
    >>> scene = np.hstack([grass[:128, :128], brick[:128, :128]])
    >>> strokes = np.zeros(scene.shape, int)
    >>> strokes[20:100, 60:65], strokes[20:100, 190:195] = 1, 2
    >>> model = TextureSegmenter().fit(scene, strokes, names=["grass", "brick"])
    >>> model.predict(scene).values[110, [20, 240]].tolist()
    [1, 2]
    >>> model.segment(scene)["share"].to_series().round(1).to_dict()
    {'grass': 0.5, 'brick': 0.5}
    """

    def __init__(
        self,
        *,
        window: int | None = None,
        context: float | None = None,
        relight: bool = True,
        channel_axis: int | None = None,
    ) -> None:
        if context is not None and not LEAST_CONTEXT <= check_positive("context", context) <= 1:
            raise refuse(
                "context", context, f"give a number from {LEAST_CONTEXT} to 1, or None to let paint decide"
            )
        if context is not None and window is not None:
            raise refuse(
                "context", context, "with a window, surroundings always count; leave one of them out"
            )
        self._context = None if context is None else float(context)
        self._window = None if window is None else check_integer("window", window, 5, 255, odd=True)
        self._relight = check_choice("relight", relight, (True, False))
        self._channel_axis = (
            None if channel_axis is None else check_integer("channel_axis", channel_axis, -4, 3)
        )
        self._memory = Memory()
        self._engine: Engine | None = None

    @property
    def window(self) -> int | None:
        """The side over which votes are pooled, or None if borders follow the image's edges."""
        return self._window

    @property
    def context(self) -> float | None:
        """How much surroundings count, or None if the paint decides."""
        return self._context

    @property
    def context_(self) -> float:
        """How much surroundings count in the fitted model."""
        return self._fitted().head.context

    @property
    def relight(self) -> bool:
        """Whether images are brought to the light of the painted ones."""
        return self._relight

    @property
    def channel_axis(self) -> int | None:
        """The axis that holds the bands, in arrays whose dims do not say."""
        return self._channel_axis

    def __repr__(self) -> str:
        classes = f", fitted to {self.names_}" if self._engine else ""
        return f"<TextureSegmenter(window={self.window}, relight={self.relight}){classes}>"

    def fit(
        self,
        images: Sample,
        labels: Any,
        *,
        names: Mapping[int, str] | Sequence[str] | None = None,
        mask: Any = None,
    ) -> Self:
        """Learn the classes, and forget any earlier ones.

        Parameters
        ----------
        images : array_like, xarray.DataArray, path, or a list of them
            The painted images, with the same bands and pixel size. Their shapes may differ.
        labels : array_like, xarray.DataArray, path, dict, or a list of them
            For each image, whole numbers of its shape, with 0 where it is unpainted. Or a dict that gives
            each class's name a region, or a list of regions: slices, a mask, a path to one, or
            ``(label_image, number)``; such classes are numbered from 1. Paint on invalid pixels is left out.
        names : dict or list of str, optional
            The classes' names: by number, or in the order of their numbers.
        mask : region or list of regions, optional
            The pixels to use: one region for all the images, or one for each, which may be None.

        Returns
        -------
        TextureSegmenter
            This segmenter, fitted.

        See Also
        --------
        predict, segment

        Examples
        --------
        >>> from texwidgets import datasets
        >>> scene = np.hstack([datasets.texture(name).values[:64, :64] for name in ("grass", "brick")])
        >>> model = TextureSegmenter().fit(scene, {"grass": np.s_[:, 20:25], "brick": np.s_[:, 100:105]})
        >>> model.classes_.tolist(), model.names_
        ([1, 2], ['grass', 'brick'])
        """
        paint = read_paint(images, labels, names, mask, self.channel_axis)
        return self._fit(paint, self._memory.signature)

    def predict(self, image: Image, *, mask: Any = None) -> xr.DataArray:
        """Return each pixel's class.

        Parameters
        ----------
        image : array_like, xarray.DataArray or path
            An image or a volume, with the bands and the pixel size of the painted ones.
        mask : region, optional
            The pixels to use: slices, a mask, a path to one, or ``(label_image, number)``.

        Returns
        -------
        xarray.DataArray
            The numbers that were painted, and 0 where a pixel is invalid; on the image's coordinates, and
            with the classes' names, ready for `write_image`.

        See Also
        --------
        predict_proba, segment, segment_files

        Examples
        --------
        >>> from texwidgets import datasets
        >>> scene = np.hstack([datasets.texture(name).values[:64, :64] for name in ("grass", "brick")])
        >>> model = TextureSegmenter().fit(scene, {"grass": np.s_[:, 20:25], "brick": np.s_[:, 100:105]})
        >>> model.predict(scene, mask=np.s_[:, 8:]).values[32, [0, 30, 90]].tolist()
        [0, 1, 2]
        """
        pixels = self._checked(image, mask)
        return results.numbered(self._fitted(), pixels, self._memory, self.classes_, self.names_)

    def predict_proba(self, image: Image, *, mask: Any = None) -> xr.DataArray:
        """Return each class's probability at each pixel.

        Parameters
        ----------
        image : array_like, xarray.DataArray or path
            An image or a volume, with the bands and the pixel size of the painted ones.
        mask : region, optional
            The pixels to use: slices, a mask, a path to one, or ``(label_image, number)``.

        Returns
        -------
        xarray.DataArray
            The dim `sample`, which names the classes, and then the image's. It sums to 1 over the classes,
            and is NaN where a pixel is invalid.

        See Also
        --------
        predict : The likeliest class.

        Examples
        --------
        >>> from texwidgets import datasets
        >>> scene = np.hstack([datasets.texture(name).values[:64, :64] for name in ("grass", "brick")])
        >>> model = TextureSegmenter().fit(scene, {"grass": np.s_[:, 20:25], "brick": np.s_[:, 100:105]})
        >>> bool(model.predict_proba(scene).sel(sample="brick")[32, 110] > 0.9)
        True
        """
        return results.probabilities(self._fitted(), self._checked(image, mask), self._memory, self.names_)

    def segment(
        self, image: Image, *, alpha: float = 0.0, mask: Any = None, within: Any = None
    ) -> xr.Dataset:
        """Return each pixel's class, how sure that is, and each class's share; and "none of these" if asked.

        Parameters
        ----------
        image : array_like, xarray.DataArray or path
            An image or a volume, with the bands and the pixel size of the painted ones.
        alpha : float, default 0
            A patch that every class rejects at this level, such as 0.01, is none of them. With 0, a class is
            always picked.
        mask : region, optional
            The pixels to use: slices, a mask, a path to one, or ``(label_image, number)``.
        within : tuple of slices, optional
            Return only this box, such as ``np.s_[40, :, :]`` for one slice of a volume. Unlike a crop of the
            image, it has the values that the whole image would get there; `share` is counted within it.

        Returns
        -------
        xarray.Dataset
            `label` indexes the coordinate `sample`, which names the classes; it is -1 for none of these, and
            -2 where a pixel is invalid. `confidence` is the probability of the likeliest class: paint next
            where it is low. `share` is each class's part of the valid pixels. Unless `alpha` is 0,
            `probability` is the p-value of "this is one of the classes".

        See Also
        --------
        predict : The classes by the numbers that were painted.

        Examples
        --------
        >>> from texwidgets import datasets
        >>> names = "grass", "gravel", "brick"
        >>> grass, gravel, brick = (datasets.texture(name).values[:128, :128] for name in names)
        >>> strokes = {"grass": np.s_[10:118, 50:70], "gravel": np.s_[10:118, 180:200]}
        >>> model = TextureSegmenter(relight=False).fit(np.hstack([grass, gravel]), strokes)
        >>> model.segment(np.hstack([gravel, brick]), alpha=0.01)["label"].values[64, [64, 192]].tolist()
        [1, -1]
        """
        alpha = check_fraction("alpha", alpha, zero=True)
        pixels = self._checked(image, mask)
        box = None if within is None else as_box(within, pixels, "within")
        result = results.segmentation(
            self._fitted(), pixels, self._memory, self.classes_, self.names_, alpha, box
        )
        indexed = zip(result["label"].dims, within or (), strict=False)
        return result.squeeze([dim for dim, part in indexed if not isinstance(part, slice)])

    def segment_files(
        self,
        files: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
        output: str | os.PathLike[str] | None = None,
        *,
        alpha: float = 0.0,
        suffix: str | None = None,
        overwrite: bool = False,
    ) -> "pd.DataFrame":
        """Segment many files, with a progress bar. A file that fails is reported, and the others go on.

        Parameters
        ----------
        files : path or list of paths
            A folder, whose images are taken at any depth; or the files themselves.
        output : path, optional
            A folder for the label images, each named as its image with ``_labels`` added. They hold the
            painted numbers, and 0 where a pixel is invalid or none of these. By default none is written.
        alpha : float, default 0
            The level for "none of these", as in `segment`.
        suffix : str, optional
            Their format, such as ``".png"``. By default it is TIFF, but NIfTI and NRRD keep their own.
        overwrite : bool, default False
            Whether to replace label images that exist.

        Returns
        -------
        pandas.DataFrame
            A row for each file: each class's share, the number of valid `pixels`, the path of its `labels`,
            and the `error`, which is empty if there was none.

        See Also
        --------
        segment, write_image

        Examples
        --------
        >>> import pathlib, tempfile
        >>> from texwidgets import datasets
        >>> scene = np.hstack([datasets.texture(name).values[:64, :64] for name in ("grass", "brick")])
        >>> model = TextureSegmenter().fit(scene, {"grass": np.s_[:, 20:25], "brick": np.s_[:, 100:105]})
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     np.save(pathlib.Path(folder, "wall.npy"), scene)
        ...     table = model.segment_files(folder, pathlib.Path(folder, "labels"))
        >>> table["brick"].round(1).to_dict()
        {'wall.npy': 0.5}
        """
        from .batch import NO_CLASS, segment_files

        self._fitted()
        alpha = check_fraction("alpha", alpha, zero=True)
        segment = functools.partial(self.segment, alpha=alpha)
        return segment_files(
            segment, self.names_ + [NO_CLASS] * (alpha > 0), files, output, suffix, overwrite
        )

    def with_window(self, window: int | None) -> Self:
        """Return a segmenter with another window, which shares the features that this one keeps.

        Parameters
        ----------
        window : int or None
            The new window.

        Returns
        -------
        TextureSegmenter
            Fitted already if this one is and both have a window: its side changes only the pooling.
        """
        other = type(self)(window=window, relight=self.relight, channel_axis=self.channel_axis)
        other._memory = self._memory
        if self._engine and self.window and window:
            other._engine = dataclasses.replace(self._engine, window=window)
            other.classes_, other.names_, other._frame = self.classes_, self.names_, self._frame
        return other

    def to_dataset(self) -> xr.Dataset:
        """Return the fitted model, which holds no image and no stroke. `save` writes it."""
        dataset = (
            self._fitted().to_dataset().assign_coords(sample=self.names_, number=("sample", self.classes_))
        )
        given = {"context": self.context, "channel_axis": self.channel_axis}
        return dataset.assign_attrs(
            self._frame.to_attrs() | {k: v for k, v in given.items() if v is not None}
        )

    @classmethod
    def from_dataset(cls, dataset: xr.Dataset) -> Self:
        """Rebuild a segmenter from the result of `to_dataset`."""
        engine = Engine.from_dataset(dataset)
        given = {name: dataset.attrs.get(name) for name in ("window", "context", "channel_axis")}
        self = cls(relight=engine.lighting is not None, **given)
        self.classes_ = stored_array(dataset, "number", {"sample": None}, np.int64)
        if not 0 < len(self.classes_) <= MAX_CLASSES or (np.diff(self.classes_, prepend=0) <= 0).any():
            raise ValueError(f"its classes are not up to {MAX_CLASSES} increasing numbers from 1")
        self.names_ = [str(name) for name in dataset["sample"].values]
        self._engine, self._frame = engine, Frame.from_attrs(dataset.attrs)
        return self

    def _fit(self, paint: Paint, signature_for: Callable[[list[Pixels]], Signature]) -> Self:
        options: dict[str, Any] = {
            "window": self.window,
            "context": self.context,
            "relight": self.relight,
            "memory": self._memory,
        }
        self._engine = Engine.fit(
            paint.examples, paint.patches, paint.numbers, signature_for=signature_for, **options
        )
        self.classes_, self.names_, self._frame = paint.numbers, paint.names, paint.frame
        return self

    def _fitted(self) -> Engine:
        if self._engine is None:
            raise ValueError("This TextureSegmenter is not fitted yet: call fit(images, labels) first.")
        return self._engine

    def _checked(self, image: Image, mask: Any) -> Pixels:
        signature = self._fitted().features.signature
        pixels = as_pixels(image, mask, lazy=True, bands=True, series=True, channel_axis=self.channel_axis)
        signature.check_image(pixels)
        return self._frame.conform(pixels, against="the painted images")
