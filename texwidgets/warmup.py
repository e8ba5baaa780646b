"""Compile the kernels ahead of their first use: ``python -m texwidgets.warmup``.

Numba keeps them on disk for this kind of processor. On another, each is compiled when it is first needed.
"""

import numpy as np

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
    tabs = tw.explore()
    for title in tabs.titles:
        tabs[title].figure()  # which also has matplotlib list its fonts
    tabs.close()


def _analyse(image: np.ndarray) -> None:
    other = image[::-1].copy()
    for mask in (None, ~np.eye(len(image), dtype=bool)):
        tw.equalize(image, mask=mask)
        tw.haralick(image, mask=mask)
        for equalize in ("gaussian", None):
            tw.one_point_pdf(image, equalize=equalize, mask=mask)
            tw.two_point_pdf(image, equalize=equalize, mask=mask)
        for method in ("calibrated", "paget"):
            tw.probability_map(image, other, method=method, mask=mask)
        tw.segment(image, {"image": image, "other": other}, mask=mask)
    field = tw.MarkovField(image[:24, :24])
    field.window_log_probability(image)
    field.synthesize(16, seed=0)
    tw.TextureDetector([image, other]).p_value(image)
    tw.TextureClassifier().fit([image, image[8:], other, other[8:]], [0, 0, 1, 1]).predict([image])


if __name__ == "__main__":
    print("Compiling the kernels for this processor...", flush=True)
    with listen(lambda label, done: None):
        warm_up()
    print("Done.")
