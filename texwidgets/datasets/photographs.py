"""Real images that scikit-image installs with itself. Nothing is downloaded."""

import functools

import xarray as xr

from ..checks import check_choice

# Each name's function in skimage.data, and its credit as scikit-image gives it.
_PHOTOGRAPHS = {
    "grass": ("grass", "Grass, by linolafett on DeviantArt; CC0"),
    "gravel": ("gravel", "Gravel, from CC0Textures (Gravel04); CC0"),
    "brick": ("brick", "A brick wall, from CC0Textures (Bricks25); CC0"),
    "tissue": (
        "immunohistochemistry",
        "Colonic glands, stained with DAB and haematoxylin; Center for Microscopy and Molecular Imaging; "
        "no known copyright restrictions",
    ),
    "retina": ("retina", "A normal human retina, by Mikael Häggström (2014); CC0"),
    "microaneurysms": (
        "microaneurysms",
        "Retinal lesions, from the High-Resolution Fundus database (Budai et al., 2013); CC0",
    ),
    "cell": ("cell", "A cell in saline, as a quantitative phase image (Müller et al., 2018); CC0"),
}


def names() -> tuple[str, ...]:
    """Return the names of the example images.

    Returns
    -------
    tuple of str
        Three surfaces, then four medical images.

    See Also
    --------
    texture : The image of one of these names.

    Examples
    --------
    >>> names()[:4]
    ('grass', 'gravel', 'brick', 'tissue')
    """
    return tuple(_PHOTOGRAPHS)


def credit(name: str) -> str:
    """Say what an example image shows, who made it, and on what terms.

    Parameters
    ----------
    name : str
        One of `names`.

    Returns
    -------
    str
        A line to print beside the image.

    See Also
    --------
    texture : The image itself.

    Examples
    --------
    >>> credit("gravel")
    'Gravel, from CC0Textures (Gravel04); CC0; bundled with scikit-image'
    """
    _, maker = _PHOTOGRAPHS[check_choice("name", name, _PHOTOGRAPHS)]
    return f"{maker}; bundled with scikit-image"


def texture(name: str) -> xr.DataArray:
    """Return an example photograph.

    Parameters
    ----------
    name : str
        One of `names`. "tissue" and "retina" are in colour.

    Returns
    -------
    xarray.DataArray
        uint8, with dims (y, x) or (y, x, channel), and its `credit` as an attribute.

    See Also
    --------
    ensemble : Many images of one generated texture.
    mosaic : A scene of several textures, with its true labels.

    References
    ----------
    .. [1] S. van der Walt and others, "scikit-image: image processing in Python", PeerJ 2, e453 (2014).

    Examples
    --------
    >>> dict(texture("tissue").sizes)
    {'y': 512, 'x': 512, 'channel': 3}
    """
    return _read(check_choice("name", name, _PHOTOGRAPHS)).copy()


@functools.cache
def _read(name: str) -> xr.DataArray:
    import skimage.data

    function, _ = _PHOTOGRAPHS[name]
    values = getattr(skimage.data, function)()
    dims = ("y", "x", "channel")[: values.ndim]
    return xr.DataArray(values, dims=dims, name=name, attrs={"credit": credit(name)})
