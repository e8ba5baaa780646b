"""The map explorer, from moving a control or ending a stroke to painted pixels. See explorer_timing.py."""

import functools
import statistics
from collections.abc import Iterator

from case import Case, Seconds
from explorer_timing import Session, sessions

SETUP = """
from texwidgets.widgets.examples import IMAGES
mosaic, region = IMAGES["mosaic"].make(), np.s_[98:158, 98:158]
grey = tw.datasets.mosaic(["granite", "fibrous", "lumpy"], size=512).image
images = {
    "512 x 512": grey,
    "512 x 512 colour": tw.datasets.texture("tissue"),
    "512 x 512, ten bands": xr.concat([grey.roll(x=band) for band in range(10)], "band"),
    "512 x 512 x 24": xr.concat([grey.roll(x=z) for z in range(24)], "z").assign_coords(
        z=5.0 * np.arange(24), y=np.arange(512.0), x=np.arange(512.0)
    ),
    "4096 x 4096": np.tile(grey, (8, 8)),
}

def draw_map(opacity=0.4, **options):
    result = tw.probability_map(mosaic, region=region, **options)
    return tw.plots.probability_map(mosaic, result, region=region, opacity=opacity)

def painted(name):
    explorer = tw.widgets.MapExplorer(images[name], tool="brush")
    middle = np.array(explorer.source.pixels.shape) // 2
    for sample, y in [("top", -200), ("middle", 0), ("bottom", 200)]:
        explorer.paint(sample, middle + [(y, -80), (y + 10, 80)])
    explorer.zoom(tuple(slice(at - 256, at + 256) for at in middle))
    return explorer
"""
IMAGES = ("512 x 512", "512 x 512 colour", "512 x 512, ten bands", "512 x 512 x 24", "4096 x 4096")

# Sets `stroke` to a promise of the seconds from lifting the button until the frame after the new picture.
WATCH = """() => { window.stroke = new Promise((resolve) => {
    document.addEventListener("pointerup", () => {
        const start = performance.now();
        const painted = () => requestAnimationFrame(() => resolve((performance.now() - start) / 1000));
        document.addEventListener("texwidgets-painted", painted, { once: true, capture: true });
    }, { once: true, capture: true });
}) }"""


def stroke_to_paint(session: Session, image: str) -> Seconds:
    """Return the median over five strokes, on top of three samples, with "none of these" on."""
    notebook, times = session.notebook, []
    source = f"painted({image!r})"
    notebook.show(f"explorer = opened({source!r}); explorer")
    middle = notebook.ask("explorer.source.pixels.shape[0]") // 2
    for step in range(5):
        notebook.wait_for_kernel()
        notebook.page.evaluate(WATCH)
        y = middle + 170 + 12 * step
        notebook.drag("image", (middle - 60, y), (middle + 60, y))
        times.append(notebook.page.evaluate("window.stroke"))
    if error := notebook.ask("explorer.error"):
        raise RuntimeError(error)
    return Seconds(statistics.median(times))


def cases() -> Iterator[Case]:
    for session in sessions("import xarray as xr\n" + SETUP):
        yield from session.controls(
            "tw.widgets.MapExplorer()",
            ("method", "order", "bandwidth", "window", "alpha", "opacity"),
            "draw_map",
        )
        for image in IMAGES:
            yield Case(
                f"MapExplorer: stroke to paint, {image}", functools.partial(stroke_to_paint, session, image)
            )
        yield Case(
            "MapExplorer: slice to paint, segmenting 512 x 512 x 24",
            functools.partial(session.ours, "painted('512 x 512 x 24')", "z"),
        )
