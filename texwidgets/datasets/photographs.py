"""Real images that scikit-image installs with itself. Nothing is downloaded."""

import functools
import importlib.util
from pathlib import Path

import xarray as xr

from ..checks import check_choice
from ..images.files import read_image

# Each name's file in scikit-image's data folder, and its credit as scikit-image gives it.
_PHOTOGRAPHS = {
    "grass": ("grass.png", "Grass, by linolafett on DeviantArt; CC0"),
    "gravel": ("gravel.png", "Gravel, from CC0Textures (Gravel04); CC0"),
    "brick": ("brick.png", "A brick wall, from CC0Textures (Bricks25); CC0"),
    "tissue": (
        "ihc.png",
        "Colonic glands, stained with DAB and haematoxylin; Center for Microscopy and Molecular Imaging; "
        "no known copyright restrictions",
    ),
    "retina": ("retina.jpg", "A normal human retina, by Mikael Häggström (2014); CC0"),
    "microaneurysms": (
        "microaneurysms.png",
        "Retinal lesions, from the High-Resolution Fundus database (Budai et al., 2013); CC0",
    ),
    "cell": ("cell.png", "A cell in saline, as a quantitative phase image (Müller et al., 2018); CC0"),
}


def names() -> tuple[str, ...]:
    """Return the names that `texture` takes: three surfaces, then four medical images.

    >>> names()[:4]
    ('grass', 'gravel', 'brick', 'tissue')
    """
    return tuple(_PHOTOGRAPHS)


def credit(name: str) -> str:
    """Say what an example image shows, who made it, and on what terms.

    >>> credit("gravel")
    'Gravel, from CC0Textures (Gravel04); CC0; bundled with scikit-image'
    """
    return f"{_PHOTOGRAPHS[check_choice('name', name, _PHOTOGRAPHS)][1]}; bundled with scikit-image"


def texture(name: str) -> xr.DataArray:
    """Return an example image, as uint8, with its `credit` as an attribute.

    Parameters
    ----------
    name
        One of `names`. "tissue" and "retina" are in colour.

    Examples
    --------
    >>> dict(texture("tissue").sizes)
    {'y': 512, 'x': 512, 'channel': 3}
    """
    return _read(check_choice("name", name, _PHOTOGRAPHS)).copy()


@functools.cache
def _read(name: str) -> xr.DataArray:
    package = importlib.util.find_spec("skimage")  # its folder, without the time that importing it takes
    if package is None or package.origin is None:
        raise ImportError("The example images come with scikit-image: pip install scikit-image.")
    image = read_image(Path(package.origin).parent / "data" / _PHOTOGRAPHS[name][0])
    return image.rename(name).assign_attrs(credit=credit(name))
