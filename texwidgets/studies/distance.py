"""The distance between two images, offset by offset."""

from typing import Any

import xarray as xr

from .. import twopoint
from ..images.pixels import Pixels


class Comparison:
    """Two images' PDFs, and in `result` their distance at each offset and up to each range."""

    def __init__(self, a: Pixels, b: Pixels, **options: Any) -> None:
        self.pdfs = twopoint.pdf_pair(a, b, **options)
        per_offset = twopoint.distance(*self.pdfs, per_offset=True)
        self.result: xr.Dataset = twopoint.distance_by_range(*self.pdfs).assign(per_offset=per_offset)
