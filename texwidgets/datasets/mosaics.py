"""Scenes made of several textures, whose true labels are known."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import xarray as xr

from ..checks import check_choice, check_integer, refuse
from .ensembles import KINDS, ensemble
from .photographs import texture

SURFACES = ("grass", "gravel", "brick")


class Mosaic(NamedTuple):
    """A scene of several textures, with its true labels.

    Attributes
    ----------
    image : xarray.DataArray
        The scene, as uint8.
    labels : xarray.DataArray
        At each pixel, the index of its texture in `samples`, from 0.
    samples : dict of str to xarray.DataArray
        An image of each texture, which shares no pixel with the scene.

    See Also
    --------
    mosaic : Make one.

    Examples
    --------
    >>> list(mosaic(["grass", "lumpy"], size=32).samples)
    ['grass', 'lumpy']
    """

    image: xr.DataArray
    labels: xr.DataArray
    samples: dict[str, xr.DataArray]


def mosaic(
    textures: Sequence[str] = ("grass", "gravel", "brick", "fibrous", "granite"),
    *,
    size: int = 256,
    sample_size: int = 96,
    seed: int = 0,
) -> Mosaic:
    """Return a scene with the last texture in a central disc, and the others in equal sectors around it.

    Parameters
    ----------
    textures : sequence of str
        Two or more of "grass", "gravel", "brick" and the kinds of `ensemble`.
    size : int, default 256
        The side of the scene.
    sample_size : int, default 96
        The side of each sample. Samples share no pixel with the scene, so with a photograph this and `size`
        may add up to 512 at most.
    seed : int, default 0
        Picks the realisations, and where photographs are cut.

    Returns
    -------
    Mosaic
        The named tuple (image, labels, samples).

    See Also
    --------
    texwidgets.segment : Label such a scene from its samples.
    texwidgets.probability_map : Find one of its textures.

    Examples
    --------
    >>> image, labels, samples = mosaic(["grass", "brick"], size=64, sample_size=32)
    >>> int(labels[0, 0]), int(labels[32, 32]), list(samples), samples["brick"].shape
    (0, 1, ['grass', 'brick'], (32, 32))
    """
    listed = [] if isinstance(textures, str) or not np.iterable(textures) else textures
    chosen = [check_choice("textures", name, SURFACES + KINDS) for name in listed]
    if len(chosen) < 2 or len(set(chosen)) < len(chosen):
        raise refuse("textures", textures, "give a list of two or more different names")
    size = check_integer("size", size, 8, 8192)
    sample_size = check_integer("sample_size", sample_size, 1, 8192)
    seed = check_integer("seed", seed, 0)
    scenes, samples = zip(*(_scene_and_sample(name, size, sample_size, seed) for name in chosen), strict=True)
    labels = _sectors_and_disc(size, len(chosen) - 1)
    image = np.choose(labels, [scene.values for scene in scenes])
    return Mosaic(
        xr.DataArray(image, dims=("y", "x"), name="mosaic"),
        xr.DataArray(labels, dims=("y", "x"), name="label"),
        dict(zip(chosen, samples, strict=True)),
    )


def _sectors_and_disc(size: int, sectors: int) -> np.ndarray:
    """Number equal sectors from 0, and give a central disc the next number."""
    y, x = np.ogrid[:size, :size]
    y, x = y - (size - 1) / 2, x - (size - 1) / 2
    turn = (np.arctan2(x, -y) / (2 * np.pi) + 1 / 8) % 1  # clockwise from the top left corner
    labels = np.minimum(turn * sectors, sectors - 1).astype(np.int8)
    radius = 0.23 if sectors > 1 else 0.33  # of the side: a sixth of the area, or a third
    labels[np.hypot(y, x) < size * radius] = sectors
    return labels


def _scene_and_sample(name: str, size: int, sample_size: int, seed: int) -> tuple[xr.DataArray, xr.DataArray]:
    if name in KINDS:
        scene = ensemble(name, n=1, size=size, seed=2 * seed)[0]
        return scene, ensemble(name, n=1, size=sample_size, seed=2 * seed + 1)[0]
    photograph = texture(name)
    side = len(photograph)
    if size + sample_size > side:
        raise refuse(
            "size", size, f"{name!r} has {side} rows for size and sample_size={sample_size} together; "
            f"lower them, or choose among {', '.join(KINDS)}",
        )  # fmt: skip
    rng = np.random.default_rng([seed, SURFACES.index(name)])
    top = int(rng.integers(side - size - sample_size + 1))
    widest = max(size, sample_size)
    middle = int(rng.integers((widest + 1) // 2, side - widest // 2 + 1))  # the sample lies below the scene
    left, sample_left = middle - (size + 1) // 2, middle - (sample_size + 1) // 2
    return (
        photograph[top : top + size, left : left + size],
        photograph[top + size : top + size + sample_size, sample_left : sample_left + sample_size].copy(),
    )
