"""The signature: named local statistics, on which the detector, the segmenter and the classifier stand."""

from .scales import CELL, box_taps, grid_shift
from .signature import Cells, Signature
from .units import grey_units

__all__ = ["CELL", "Cells", "Signature", "box_taps", "grey_units", "grid_shift"]
