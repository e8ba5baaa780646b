"""Two-point PDFs, maximum entropy, distances and classes, beside scikit-image and SciPy."""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np
import xarray as xr
from case import Case
from scipy.optimize import minimize
from skimage.color import rgb2gray
from skimage.exposure import equalize_hist
from skimage.feature import graycomatrix

import texwidgets as tw
from texwidgets import twopoint
from texwidgets.images.intake import as_pixels

HALF = [(dx, dy) for dy in range(3) for dx in range(-2, 3) if dy > 0 or dx > 0]
"""The 12 distinct offsets of the paper's square."""


@cache
def picture(side, name="gravel", dtype="uint8"):
    """A photograph, mirrored up to `side`. Wider types get noise below one grey level, so few values tie."""
    image = np.pad(tw.datasets.texture(name).values, (0, max(side - 512, 0)), "symmetric")[:side, :side]
    if dtype == "uint8":
        return image.copy()
    return (256 * (image + np.random.default_rng(0).random(image.shape, np.float32) * 0.99)).astype(dtype)


@cache
def disc(side):
    y, x = np.ogrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j]
    return x * x + y * y < 1


def box(shape, region):
    mask = np.zeros(shape, bool)
    mask[region] = True
    return mask


@cache
def chunked(side, dtype):
    return xr.DataArray(picture(side, dtype=dtype), dims=("y", "x")).chunk(1024)


@cache
def ensemble(kind, n=12, size=256):
    return tw.datasets.ensemble(kind, n=n, size=size)


def cooccurrence(codes):
    return [graycomatrix(codes, [np.hypot(dx, dy)], [np.arctan2(dy, dx)], 64) for dx, dy in HALF]


def equalized_cooccurrence(image):
    return cooccurrence(np.minimum(equalize_hist(image) * 64, 63).astype(np.uint8))


def trust_exact(pdf, moments=5):
    """Minimise the same dual, in the same orthonormal polynomials and from a Gaussian, offset by offset."""
    grey, size = pdf.g1.values, moments**2
    planes = [pdf.sel(dx=dx, dy=dy).values for dx, dy in HALF]
    root = np.sqrt(planes[0].mean(axis=0) / grey.size)
    vandermonde = np.polynomial.legendre.legvander(2 * grey - 1, moments - 1)
    basis = vandermonde @ np.linalg.inv(np.linalg.qr(root[:, None] * vandermonde)[1])
    design = np.einsum("ai,bj->abij", basis, basis).reshape(-1, size)[:, 1:]
    x, project = basis[:, 1], np.linalg.pinv(np.kron(basis, basis))[1:]
    for plane in planes:
        target = plane.ravel() @ design / plane.size
        rho = x @ plane @ x / plane.size
        start = project @ ((2 * rho * np.outer(x, x) - x**2 - x[:, None] ** 2) / (2 - 2 * rho**2)).ravel()

        def weigh(beta):
            exponent = design @ beta
            weights = np.exp(exponent - exponent.max())
            return weights / weights.sum(), exponent.max() + np.log(weights.sum())

        def dual(beta, target=target):
            weights, log_sum = weigh(beta)
            return log_sum - beta @ target, weights @ design - target

        def hessian(beta):
            weights = weigh(beta)[0]
            mean = weights @ design
            return (design.T * weights) @ design - np.outer(mean, mean)

        minimize(dual, start, jac=True, hess=hessian, method="trust-exact", options={"gtol": 1e-7})


def targets():
    for name in ("gravel", "brick"):
        large, small = partial(picture, 2048, name), partial(picture, 256, name)
        codes = cache(lambda large=large: large() // 4)
        counted = cache(lambda small=small: tw.two_point_pdf(small()))
        yield Case(
            f"two_point_pdf, equalize=None, 2048 x 2048, {name}",
            lambda large=large: tw.two_point_pdf(large(), equalize=None),
            lambda codes=codes: cooccurrence(codes()),
            "graycomatrix, 12 offsets",
            target=4,
        )
        yield Case(
            f"two_point_pdf, 256 x 256, {name}",
            lambda small=small: tw.two_point_pdf(small()),
            lambda small=small: equalized_cooccurrence(small()),
            "equalize_hist, graycomatrix",
            target=2,
        )
        yield Case(
            f"two_point_pdf, maxent, 256 x 256, counting included, {name}",
            lambda small=small: tw.two_point_pdf(small(), method="maxent"),
            lambda counted=counted: trust_exact(counted()),
            "SciPy trust-exact, 12 offsets",
            target=15,
        )


def counting():
    for side in (256, 2048):
        for dtype in ("uint8", "uint16", "float32", "float64"):
            image = partial(picture, side, dtype=dtype)
            for name, ours, peer, peer_name in [
                ("two_point_pdf", tw.two_point_pdf, equalized_cooccurrence, "equalize_hist, graycomatrix"),
                ("equalize", tw.equalize, equalize_hist, "equalize_hist"),
            ]:
                yield Case(
                    f"{name}, {side} x {side} {dtype}",
                    lambda ours=ours, image=image: ours(image()),
                    lambda peer=peer, image=image: peer(image()),
                    peer_name,
                )
        for function in (tw.one_point_pdf, tw.moment_error, twopoint.quantize, tw.radial_pdf):
            yield Case(
                f"{function.__name__}, {side} x {side}", lambda f=function, side=side: f(picture(side))
            )
    yield Case("two_point_pdf, 2048 x 2048 masked", lambda: tw.two_point_pdf(picture(2048), mask=disc(2048)))
    for dtype in ("uint8", "float32"):
        yield Case(
            f"two_point_pdf, 2048 x 2048 {dtype}, Dask", lambda d=dtype: tw.two_point_pdf(chunked(2048, d))
        )
    yield Case("two_point_pdf, ten times the pixels (6476 x 6476)", lambda: tw.two_point_pdf(picture(6476)))
    yield Case("two_point_pdf, 2048 x 2048, 224 offsets", lambda: tw.two_point_pdf(picture(2048), offsets=7))
    yield Case("two_point_pdf, 2048 x 2048, 256 levels", lambda: tw.two_point_pdf(picture(2048), levels=256))
    yield Case(
        "two_point_pdf, 64 x 256 x 256 volume, 124 offsets",
        lambda: tw.two_point_pdf(picture(2048).reshape(64, 256, 256)),
    )
    quantized = cache(lambda: twopoint.quantize(picture(5000)))
    yield Case(
        "Quantized.two_point_pdf, one offset, 5000 x 5000", lambda: quantized().two_point_pdf([(3, 1)])
    )


def inputs():
    """Every kind of input, beside what a scikit-image user would do with it."""

    def luminance(image):
        return equalized_cooccurrence(rgb2gray(image))

    def each(images):
        return [equalized_cooccurrence(image) for image in images]

    colour = cache(lambda: np.stack([picture(1024, name) for name in ("gravel", "grass", "brick")], axis=-1))
    tiles = cache(lambda: list(picture(512).reshape(8, 64, 8, 64).swapaxes(1, 2).reshape(64, 64, 64)))
    volume = cache(lambda: picture(4096).reshape(64, 512, 512))
    peer = "equalize_hist, graycomatrix"
    yield Case(
        "two_point_pdf, 1024 x 1024 colour",
        lambda: tw.two_point_pdf(colour()),
        lambda: luminance(colour()),
        peer,
    )
    yield Case(
        "two_point_pdf, a list of 64 of 64 x 64",
        lambda: tw.two_point_pdf(tiles()),
        lambda: each(tiles()),
        peer,
    )
    yield Case(
        "two_point_pdf, 32 x 32, tiny",
        lambda: tw.two_point_pdf(picture(32)),
        lambda: each([picture(32)]),
        peer,
    )
    yield Case("one_point_pdf, a list of 64 of 64 x 64", lambda: tw.one_point_pdf(tiles()))
    yield Case("distance, two lists of 32", lambda: tw.distance(tiles()[:32], tiles()[32:]))
    for name, region in [
        ("one slice", np.s_[9:10, 90:150, 90:150]),
        ("a lesion", np.s_[9:29, 90:150, 90:150]),
    ]:
        mask = cache(partial(box, (64, 512, 512), region))
        yield Case(
            f"two_point_pdf, {name} of 64 x 512 x 512",
            lambda mask=mask: tw.two_point_pdf(volume(), mask=mask()),
        )
    yield Case(
        "equalize, 2048 x 2048 masked",
        lambda: tw.equalize(picture(2048), mask=disc(2048)),
        lambda: equalize_hist(picture(2048), mask=disc(2048)),
        "equalize_hist",
    )
    for dtype in ("uint8", "float64"):
        image = partial(picture, 2048, dtype=dtype)
        yield Case(
            f"one_point_pdf, 2048 x 2048 {dtype}",
            lambda image=image: tw.one_point_pdf(image()),
            lambda image=image: np.histogram(image(), 64, density=True),
            "numpy.histogram",
        )
    placed = cache(lambda: xr.DataArray(picture(256), {"y": np.arange(256.0), "x": np.arange(256.0)}))
    pdfs = cache(lambda: [tw.two_point_pdf(image) for image in (placed(), placed()[::-1])])
    yield Case("distance, two PDFs, one mirrored", lambda: tw.distance(*pdfs()))


def fitting():
    pdf = cache(lambda name, **options: tw.two_point_pdf(picture(256, name), **options))
    for moments in (3, 5, 9):
        yield Case(
            f"maxent_pdf, {moments} moments", lambda m=moments: twopoint.maxent_pdf(pdf("gravel"), moments=m)
        )
    yield Case("maxent_pdf, unequalised brick", lambda: twopoint.maxent_pdf(pdf("brick", equalize=None)))
    for function in (twopoint.describe_fit, twopoint.noise_floor):
        yield Case(function.__name__, lambda f=function: f(pdf("gravel", method="maxent")))
    for function in (tw.distance, twopoint.distance_by_range):
        yield Case(f"{function.__name__}, two PDFs", lambda f=function: f(pdf("gravel"), pdf("brick")))
    for side in (256, 2048):
        for function in (tw.distance, twopoint.pdf_pair):
            yield Case(
                f"{function.__name__}, two {side} x {side} images",
                lambda f=function, side=side: f(picture(side), picture(side, "grass")),
            )


def classes():
    samples = cache(lambda: {kind: ensemble(kind) for kind in tw.datasets.KINDS})
    fitted = cache(lambda: twopoint.texture_classes(samples()))
    for n in (12, 120):
        yield Case(
            f"TextureClass and radius, {n} images", lambda n=n: tw.TextureClass(ensemble("lumpy", n)).radius()
        )
    for method in ("moments", "direct"):
        yield Case(
            f"TextureClass and sigma, {method}", lambda m=method: tw.TextureClass(ensemble("lumpy")).sigma(m)
        )
    for method in ("exact", "quadratic"):
        yield Case(
            f"TextureClass.distance, {method}, 12 images",
            lambda m=method: fitted()["granite"].distance(ensemble("granite"), method=m),
        )
    yield Case("TextureClass.refit", lambda: fitted()["granite"].refit(moments=3))
    yield Case("TextureClass.pdfs", lambda: fitted()["granite"].pdfs)
    yield Case("DistanceLaw.cdf, 100 distances", lambda: fitted()["granite"].law.cdf(np.linspace(0, 2, 100)))
    yield Case(
        "TextureClass and member_distances, leaving one out",
        lambda: tw.TextureClass(ensemble("lumpy")).member_distances(leave_one_out=True),
    )
    yield Case("TextureClass.matrices", lambda: fitted()["granite"].matrices())
    yield Case("texture_classes, 4 x 12 images", lambda: twopoint.texture_classes(samples()))
    for function in (
        twopoint.separability,
        twopoint.sigma_table,
        twopoint.distance_table,
        twopoint.embed_classes,
    ):
        yield Case(f"{function.__name__}, 4 fitted classes", lambda f=function: f(fitted()))
    yield Case("distance_plane", lambda: twopoint.distance_plane(fitted()["granite"], fitted()["lumpy"]))
    yield Case(
        "permitted_region and error_rate", lambda: (twopoint.permitted_region(1, 3), twopoint.error_rate())
    )
    groups = cache(lambda: [[as_pixels(image) for image in images] for images in samples().values()])
    model = cache(lambda: twopoint.GoonModel.fit(groups()))
    yield Case("GoonModel.fit, 4 x 12 images", lambda: twopoint.GoonModel.fit(groups()))
    yield Case("GoonModel.distances, 12 images", lambda: model().distances(groups()[0]))


def cases() -> Iterator[Case]:
    for group in (targets, counting, inputs, fitting, classes):
        yield from group()
