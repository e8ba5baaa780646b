"""How classes lie to one another: whether they are separable, and the paper's two tables."""

import itertools

import numpy as np
import xarray as xr

from .class_sets import Classes, comparable_classes, named_classes
from .classes import TextureClass


def separability(classes: Classes, *, level: float = 0.99, method: str = "law") -> xr.Dataset:
    """Tell for each pair of classes whether their spheres are apart, nested or overlapping.

    Parameters
    ----------
    classes : dict or list of TextureClass
        Classes with the same settings, as `texture_classes` makes them.
    level : float, default 0.99
        The share of a class's realisations that its sphere holds.
    method : str, default "law"
        How the radii are found: see `TextureClass.radius`.

    Returns
    -------
    xarray.Dataset
        `radius` over `texture`; and over (texture, other): `distance` between the means, `separable`
        (d > r + r_other), `contains` (r > d + r_other), and in words the `verdict`: "separable",
        "overlapping", "nested", or "same" on the diagonal.

    See Also
    --------
    embed_classes : A flat picture of the spheres.
    texwidgets.confusion : How often a classifier mistakes them.

    References
    ----------
    .. [1] A. A. Goon and J. P. Rolland, "Texture classification based on comparison of second-order
       statistics. I", J. Opt. Soc. Am. A 16 (1999), equations 1 and 2.

    Examples
    --------
    >>> from texwidgets.datasets import ensemble
    >>> classes = [TextureClass(ensemble(kind, n=6, size=128), name=kind) for kind in ("fibrous", "gaussian")]
    >>> separability(classes).verdict.sel(texture="fibrous", other="gaussian").item()
    'separable'
    """
    named = comparable_classes(classes)
    between = _between(named)
    radii = np.array([one.radius(level, method=method) for one in named.values()])
    separable = between > radii[:, None] + radii
    contains = radii[:, None] > between + radii
    cases = [np.eye(len(named), dtype=bool), separable, contains | contains.T]
    pair = ("texture", "other")
    variables = {
        "distance": (pair, between),
        "radius": ("texture", radii),
        "separable": (pair, separable),
        "contains": (pair, contains),
        "verdict": (pair, np.select(cases, ["same", "separable", "nested"], "overlapping")),
    }
    return xr.Dataset(
        variables, {"texture": list(named), "other": list(named), "level": level, "radius_method": method}
    )


def sigma_table(classes: Classes) -> xr.DataArray:
    """Tabulate the distance between realisations of each class: from its moments, and by direct averaging.

    Parameters
    ----------
    classes : dict or list of TextureClass
        Classes with the same settings, as `texture_classes` makes them.

    Returns
    -------
    xarray.DataArray
        sqrt(2) sigma over (texture, estimate). The coordinates `slope` and `intercept` give the regression
        line of the direct values on the others (NaN for one class); the paper's slope is 1.067.

    See Also
    --------
    texwidgets.TextureClass.sigma_prime : One entry.

    References
    ----------
    .. [1] A. A. Goon and J. P. Rolland, "Texture classification based on comparison of second-order
       statistics. I", J. Opt. Soc. Am. A 16 (1999), Table 1 and equation 36.

    Examples
    --------
    >>> from texwidgets.datasets import ensemble
    >>> table = sigma_table([TextureClass(ensemble("granite", n=6, size=128))])
    >>> round(table.sel(estimate="direct").item() / table.sel(estimate="moments").item(), 1)
    1.0
    """
    named, methods = named_classes(classes), ["moments", "direct"]
    table = np.array([[one.sigma_prime(method) for method in methods] for one in named.values()])
    linearised, direct = table.T
    slope, intercept = np.polyfit(linearised, direct, 1) if np.ptp(linearised) > 1e-9 else (np.nan, np.nan)
    coords = {"texture": list(named), "estimate": methods, "slope": slope, "intercept": intercept}
    return xr.DataArray(table, coords, ("texture", "estimate"), "sigma_prime")


def distance_table(classes: Classes, *, moments: int | None = None, method: str = "direct") -> xr.DataArray:
    """Tabulate the distances between the classes' means, and on the diagonal that between realisations.

    Parameters
    ----------
    classes : dict or list of TextureClass
        Classes with the same settings, as `texture_classes` makes them.
    moments : int, optional
        Refit the classes with so many; the paper's table has 3. By default each keeps its own.
    method : {"direct", "moments", "pairs"}, default "direct"
        How the diagonal is found: see `TextureClass.sigma_prime`.

    Returns
    -------
    xarray.DataArray
        Over (texture, other).

    See Also
    --------
    separability : The same distances, against the classes' radii.

    References
    ----------
    .. [1] A. A. Goon and J. P. Rolland, "Texture classification based on comparison of second-order
       statistics. I", J. Opt. Soc. Am. A 16 (1999), Table 2.

    Examples
    --------
    >>> from texwidgets.datasets import ensemble
    >>> classes = {kind: TextureClass(ensemble(kind, n=4, size=96)) for kind in ("fibrous", "gaussian")}
    >>> distance_table(classes, moments=3).idxmin("other").values.tolist()
    ['fibrous', 'gaussian']
    """
    named = comparable_classes(classes)
    if moments is not None:
        named = {name: one.refit(moments=moments) for name, one in named.items()}
    table = _between(named) + np.diag([one.sigma_prime(method) for one in named.values()])
    return xr.DataArray(
        table, {"texture": list(named), "other": list(named)}, ("texture", "other"), "distance"
    )


def _between(named: dict[str, TextureClass]) -> np.ndarray:
    table = np.zeros((len(named),) * 2)
    for (i, first), (j, second) in itertools.combinations(enumerate(named.values()), 2):
        table[i, j] = table[j, i] = first.centre.distance(second.centre)
    return table
