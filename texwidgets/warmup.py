"""Compile the kernels ahead of their first use: ``python -m texwidgets.warmup``.

Numba keeps them on disk for this kind of processor. On another, each is compiled when it is first needed.
"""

import numpy as np
import xarray as xr

import texwidgets as tw

from .compute.progress import listen


def warm_up() -> None:
    """Run every method on small images of the usual types, and open every explorer."""
    grey, colour = (tw.datasets.texture(name).values[:64, :64] for name in ("gravel", "tissue"))
    whole = [grey.astype(kind) for kind in ("uint8", "uint16", "int64", "float64")]
    dithered = grey + np.random.default_rng(0).random(grey.shape)  # many distinct values take other kernels
    fractional = [dithered.astype(kind) for kind in ("float32", "float64")]
    for image in (colour, *whole, *fractional):
        _analyse(image)
    # Two kernels are for hard cases: fits on which Newton's method stalls, and tied densities.
    tw.two_point_pdf(tw.datasets.texture("brick"), offsets=1, equalize=None, method="maxent", moments=9)
    tw.probability_map(np.tile(grey[:8, :8], (8, 8)), grey, method="paget")
    _measure(grey)
    _analyse_volume_and_bands(grey)
    tabs = tw.explore()
    for title in tabs.titles:
        tabs[title].figure()  # which also has matplotlib list its fonts
    tabs.close()


def _analyse(image: np.ndarray) -> None:
    other = image[::-1].copy()
    for mask in (None, ~np.eye(len(image), dtype=bool)):
        tw.equalize(image, mask=mask)
        tw.haralick(image, mask=mask)
        tw.haralick(image, labels=_halves(image.shape[:2]), mask=mask)
        tw.haralick_map(image, mask=mask)
        for equalize in ("gaussian", None):
            tw.one_point_pdf(image, equalize=equalize, mask=mask)
            tw.two_point_pdf(image, equalize=equalize, mask=mask)
        for method in ("calibrated", "paget"):
            tw.probability_map(image, other, method=method, mask=mask)
        tw.segment(image, {"image": image, "other": other}, mask=mask)
    field = tw.MarkovField(image[:24, :24])
    field.window_log_probability(image)
    field.synthesize(16, seed=0)
    tw.TextureSegmenter().fit(image, _halves(image.shape[:2])).segment(image * 0.5 + 9, alpha=0.01)
    tw.TextureDetector([image, other]).p_value(image)
    tw.TextureClassifier().fit([image, image[8:], other, other[8:]], [0, 0, 1, 1]).predict([image])


def _measure(grey: np.ndarray) -> None:
    tiles = list(grey.reshape(8, 8, -1))
    tw.haralick_map(grey, features="all")
    tw.haralick_map(grey, features="sum_entr", levels=4)  # few levels take another kernel
    tw.haralick(tiles)
    tw.compare(tiles[:4], tiles[4:], seed=0)
    tw.twopoint.two_point_correlation(grey > np.median(grey))


def _analyse_volume_and_bands(grey: np.ndarray) -> None:
    layers = np.stack([np.roll(grey, 3 * i, axis=0) for i in range(8)])
    side = np.arange(len(grey), dtype=float)
    volume = xr.DataArray(layers, {"z": 2.0 * np.arange(len(layers)), "y": side, "x": side})
    bands = xr.DataArray(layers[:5], dims=("band", "y", "x"))
    tw.haralick(volume)
    tw.haralick(volume, labels=_halves(volume.shape))
    for image, labels in ((volume, _halves(volume.shape)), (bands, _halves(grey.shape))):
        tw.haralick_map(image)
        tw.probability_map(image, image)
        tw.TextureSegmenter().fit(image, labels).segment(image, alpha=0.01)


def _halves(shape: tuple[int, ...]) -> np.ndarray:
    """Return the label 1 for the left half of an image, and 2 for the right."""
    labels = np.ones(shape, int)
    labels[..., shape[-1] // 2 :] = 2
    return labels


if __name__ == "__main__":
    print("Compiling the kernels for this processor...", flush=True)
    with listen(lambda label, done: None):
        warm_up()
    print("Done.")
