"""How classes lie to one another: separability, the (d1, d2) plane, the paper's tables, and a map of them."""

import itertools
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ..checks import check_positive, refuse
from .classes import TextureClass
from .comparison import require_comparable

Classes: TypeAlias = Mapping[str, TextureClass] | Iterable[TextureClass]


def separability(classes: Classes, *, level: float = 0.99, method: str = "law") -> xr.Dataset:
    """Tell for each pair of classes whether their spheres are apart (G 1), nested (G 2) or overlapping.

    Parameters
    ----------
    classes
        A dict of classes by name, or a list.
    level, method
        As in `TextureClass.radius`.

    Returns
    -------
    xarray.Dataset
        `radius` over `texture`; and over (texture, other): `distance` between the means, `separable`
        (d > r + r_other), `contains` (r > d + r_other), and in words the `verdict`: "separable",
        "overlapping", "nested", or "same" on the diagonal.

    Examples
    --------
    >>> from texwidgets.datasets import ensemble
    >>> classes = [TextureClass(ensemble(kind, n=6, size=128), name=kind) for kind in ("fibrous", "gaussian")]
    >>> separability(classes).verdict.sel(texture="fibrous", other="gaussian").item()
    'separable'
    """
    named = _named(classes)
    between = _between(named)
    radii = np.array([one.radius(level, method=method) for one in named.values()])
    separable, contains = between > radii[:, None] + radii, radii[:, None] > between + radii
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
    """Return Table 1: the distance between realisations, sqrt(2) sigma, by G 36 and by direct averaging.

    The dims are (texture, estimate). The coordinates `slope` and `intercept` give the regression line of the
    direct values on those of G 36 (NaN for one class); the paper's slope is 1.067.

    Examples
    --------
    >>> from texwidgets.datasets import ensemble
    >>> table = sigma_table([TextureClass(ensemble("granite", n=6, size=128))])
    >>> round(table.sel(estimate="direct").item() / table.sel(estimate="moments").item(), 1)
    1.0
    """
    named, methods = _named(classes), ["moments", "direct"]
    table = np.array([[one.sigma_prime(method) for method in methods] for one in named.values()])
    slope, intercept = (
        np.polyfit(table[:, 0], table[:, 1], 1) if np.ptp(table[:, 0]) > 1e-9 else (np.nan, np.nan)
    )
    coords = {"texture": list(named), "estimate": methods, "slope": slope, "intercept": intercept}
    return xr.DataArray(table, coords, ("texture", "estimate"), "sigma_prime")


def distance_table(classes: Classes, *, moments: int | None = None, method: str = "direct") -> xr.DataArray:
    """Return Table 2: the distances between the classes' means, and on the diagonal sqrt(2) sigma.

    Parameters
    ----------
    moments
        Refit the classes with so many; the paper's table has 3. By default each keeps its own.
    method
        How the diagonal is found, as in `TextureClass.sigma_prime`.

    Examples
    --------
    >>> from texwidgets.datasets import ensemble
    >>> classes = {kind: TextureClass(ensemble(kind, n=4, size=96)) for kind in ("fibrous", "gaussian")}
    >>> distance_table(classes, moments=3).idxmin("other").values.tolist()
    ['fibrous', 'gaussian']
    """
    named = _named(classes)
    if moments is not None:
        named = {name: one.refit(moments=moments) for name, one in named.items()}
    table = _between(named) + np.diag([one.sigma_prime(method) for one in named.values()])
    return xr.DataArray(
        table, {"texture": list(named), "other": list(named)}, ("texture", "other"), "distance"
    )


def distance_plane(a: TextureClass, b: TextureClass, images: Any = None) -> xr.Dataset:
    """Place images by their distances d1 from class `a` and d2 from class `b` (G 37, Fig. 6).

    Returns
    -------
    xarray.Dataset
        `d1` and `d2` over `image`, and `d_ab` between the means; see `permitted_region`. Without `images` the
        classes' own are placed, and the coordinates `member_of` (0 or 1) and `index` say which each is.

    Examples
    --------
    >>> from texwidgets.datasets import ensemble
    >>> a, b = (TextureClass(ensemble(kind, n=2, size=64)) for kind in ("fibrous", "lumpy"))
    >>> plane = distance_plane(a, b)
    >>> (plane.d1 < plane.d2).values
    array([ True,  True, False, False])
    """
    between = _between(_named({"a": a, "b": b}))[0, 1]
    coords = {}
    if images is None:
        first, second = ([one.centre.distance(m) for m in (*a.members, *b.members)] for one in (a, b))
        coords = {"member_of": ("image", np.repeat([0, 1], [len(a), len(b)])), "index": _indices([a, b])}
    else:
        first, second = (np.atleast_1d(one.distance(images)).tolist() for one in (a, b))
    return xr.Dataset({"d1": ("image", first), "d2": ("image", second), "d_ab": between}, coords)


def permitted_region(d_ab: float, limit: float) -> xr.DataArray:
    """Return the corners of the part of the (d1, d2) plane, up to `limit`, that G 38 allows.

    That is d1 + d2 >= d_ab and abs(d1 - d2) <= d_ab. The dims are (corner, axis), in order round the edge;
    there are no corners if `limit` is under d_ab / 2.

    Examples
    --------
    >>> permitted_region(1, 3).values.tolist()
    [[1.0, 0.0], [3.0, 2.0], [3.0, 3.0], [2.0, 3.0], [0.0, 1.0]]
    """
    d_ab, limit = (float(x) if isinstance(x, xr.DataArray) else x for x in (d_ab, limit))
    d, top = 0.0 if d_ab == 0 else check_positive("d_ab", d_ab), check_positive("limit", limit)
    side = [(d, 0.0), (top, top - d)] if top > d else [(top, d - top)]
    corners = [*side, (top, top), *(corner[::-1] for corner in side[::-1])] if 2 * top >= d else []
    return xr.DataArray(np.reshape(corners, (-1, 2)), {"axis": ["d1", "d2"]}, ("corner", "axis"), "corner")


def error_rate(ratio: ArrayLike | None = None) -> xr.DataArray:
    """Return the error rate between two classes of one radius, against radius / d_ab (G 39, Fig. 7).

    As in the paper it is proportional to the area that both classes cover in the (d1, d2) plane: half of that
    area is decided wrongly, out of the area that one class covers. With t for the ratio, it is 0 up to
    t = 1/2, then (2t - 1)**2 / (4 t**2) up to t = 1, then (4t - 3) / (8t - 4), which tends to 1/2.

    Examples
    --------
    >>> error_rate([0.5, 1, 1.5]).values
    array([0.   , 0.25 , 0.375])
    """
    ratios = np.linspace(0, 3, 151) if ratio is None else np.asarray(ratio)
    if ratios.dtype.kind not in "iuf" or ratios.ndim > 1 or not (np.isfinite(ratios) & (ratios >= 0)).all():
        raise refuse("ratio", ratio, "give a finite number of at least 0, or a list of them")
    t = np.maximum(ratios, 0.5)
    rate = np.where(t <= 1, (1 - 0.5 / t) ** 2, 0.5 - 1 / (8 * np.maximum(t, 1) - 4))
    dims = ("ratio",) * ratios.ndim
    return xr.DataArray(rate, {"ratio": (dims, ratios)}, dims, "error_rate")


def embed_classes(classes: Classes) -> xr.Dataset:
    """Project classes and their images on the plane that best keeps the distances between the means.

    G 3 is Euclidean, so this is an orthogonal projection: a sphere becomes a disc of the same radius, no
    distance grows, and those between up to three means are exact. An axis that the means leave free shows the
    images' largest spread.

    Returns
    -------
    xarray.Dataset
        `centre` over (texture, axis); `point` over (image, axis), whose coordinates `member_of` (a name) and
        `index` say which image each is; and `kept`, the share of the means' scatter that the plane holds.

    Examples
    --------
    >>> from texwidgets.datasets import ensemble
    >>> a, b = (TextureClass(ensemble(kind, n=2, size=64)) for kind in ("fibrous", "lumpy"))
    >>> centre = embed_classes([a, b]).centre.values
    >>> round(float(np.linalg.norm(centre[0] - centre[1])) / a.distance(b), 6)
    1.0
    """
    named = _named(classes)
    _require_alike(named)
    centres = np.stack([one.centre.vector() for one in named.values()])
    points = np.stack([member.vector() for one in named.values() for member in one.members])
    origin = centres.mean(axis=0)
    centres -= origin
    points -= origin
    axes = _main_axes(centres, 2)
    if len(axes) < 2:
        axes = np.vstack([axes, _main_axes(points - points @ axes.T @ axes, 2 - len(axes))])
    axes = np.pad(axes, [(0, 2 - len(axes)), (0, 0)])
    flat, scatter = centres @ axes.T, np.sum(centres**2)
    variables = {
        "centre": (("texture", "axis"), flat),
        "point": (("image", "axis"), points @ axes.T),
        "kept": np.sum(flat**2) / scatter if scatter > 1e-18 else 1.0,
    }
    owners = ("image", np.repeat(list(named), [len(one) for one in named.values()]))
    return xr.Dataset(
        variables, {"texture": list(named), "member_of": owners, "index": _indices(named.values())}
    )


def _main_axes(vectors: np.ndarray, count: int) -> np.ndarray:
    """Return up to `count` principal directions, each signed so that the figure does not flip needlessly."""
    values, mixes = np.linalg.eigh(vectors @ vectors.T)
    chosen = np.flatnonzero(values > max(1e-12 * values[-1], 1e-18))[::-1][:count]
    signs = np.where(mixes[0, chosen] > 0, -1, 1)
    return (mixes[:, chosen] * signs / np.sqrt(values[chosen])).T @ vectors


def _indices(classes: Iterable[TextureClass]) -> tuple[str, np.ndarray]:
    return "image", np.concatenate([np.arange(len(one)) for one in classes])


def _named(classes: Classes) -> dict[str, TextureClass]:
    listed = (
        list(classes.values() if isinstance(classes, Mapping) else classes)
        if isinstance(classes, Iterable)
        else []
    )
    if not listed or not all(isinstance(one, TextureClass) for one in listed):
        raise TypeError(
            "classes must be a dict or a list of TextureClass: texture_classes makes them from images."
        )
    names = classes if isinstance(classes, Mapping) else (one.name or i for i, one in enumerate(listed))
    named = dict(zip(map(str, names), listed, strict=True))
    if len(named) < len(listed):
        raise ValueError("classes has two classes of one name: rename one, or give a dict.")
    return named


def _require_alike(named: dict[str, TextureClass]) -> None:
    for (a, first), (b, second) in itertools.combinations(named.items(), 2):
        require_comparable(first.centre, second.centre, f"The classes {a!r} and {b!r}")


def _between(named: dict[str, TextureClass]) -> np.ndarray:
    _require_alike(named)
    table = np.zeros((len(named),) * 2)
    for (i, first), (j, second) in itertools.combinations(enumerate(named.values()), 2):
        table[i, j] = table[j, i] = first.centre.distance(second.centre)
    return table
