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
    """A scene, the index of the texture at each of its pixels, and a sample of each texture in that order."""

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
    textures
        Two or more of "grass", "gravel", "brick" and the kinds of `ensemble`.
    size, sample_size
        The sides of the scene and of each sample. Samples share no pixel with the scene, so with a
        photograph the two may add up to 512 at most.
    seed
        Picks the realisations, and where photographs are cut.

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
    size, sample_size = (
        check_integer("size", size, 8, 8192),
        check_integer("sample_size", sample_size, 1, 8192),
    )
    seed = check_integer("seed", seed, 0)
    parts = [_scene_and_sample(name, size, sample_size, seed) for name in chosen]

    y, x = np.ogrid[:size, :size]
    y, x = y - (size - 1) / 2, x - (size - 1) / 2
    turn = (np.arctan2(x, -y) / (2 * np.pi) + 1 / 8) % 1  # clockwise from the top left corner
    labels = np.minimum(turn * (len(chosen) - 1), len(chosen) - 2).astype(np.int8)
    labels[np.hypot(y, x) < size * (0.23 if len(chosen) > 2 else 0.33)] = len(chosen) - 1
    return Mosaic(
        xr.DataArray(np.choose(labels, [scene.values for scene, _ in parts]), dims=("y", "x"), name="mosaic"),
        xr.DataArray(labels, dims=("y", "x"), name="label"),
        {name: sample for name, (_, sample) in zip(chosen, parts, strict=True)},
    )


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
    middle = int(rng.integers(-(-max(size, sample_size) // 2), side - max(size, sample_size) // 2 + 1))
    left, sample_left = middle - (size + 1) // 2, middle - (sample_size + 1) // 2
    return (
        photograph[top : top + size, left : left + size],
        photograph[top + size : top + size + sample_size, sample_left : sample_left + sample_size].copy(),
    )
