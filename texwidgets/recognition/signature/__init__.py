"""The signature: named local statistics, on which the detector, the segmenter and the classifier stand."""

from .signature import CELL, Cells, Signature, box_taps, grey_units, grid_shift

__all__ = ["CELL", "Cells", "Signature", "box_taps", "grey_units", "grid_shift"]
