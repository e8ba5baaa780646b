"""Goon and Rolland: two-point PDFs, maximum entropy, the distance between textures, and texture classes.

In this package's comments, "G 3" is equation 3 of their "Texture classification based on comparison of
second-order statistics. I" (1999).
"""

import importlib
from typing import TYPE_CHECKING, Any

from .class_sets import texture_classes
from .classes import TextureClass
from .coefficients import describe_fit
from .distances import distance, distance_by_range, pdf_pair
from .embedding import embed_classes
from .frequency import Quantized, quantize
from .geometry import distance_table, separability, sigma_table
from .laws import DistanceLaw
from .maxent import NoDensityError, maxent_pdf
from .model import GoonModel as GoonModel
from .noise import noise_floor
from .pdfs import moment_error, one_point_pdf, two_point_pdf
from .plane import distance_plane, error_rate, permitted_region

if TYPE_CHECKING:
    from ..measures.correlation import correlation_length, two_point_correlation

__all__ = [
    "DistanceLaw",
    "NoDensityError",
    "Quantized",
    "TextureClass",
    "correlation_length",
    "describe_fit",
    "distance",
    "distance_by_range",
    "distance_plane",
    "distance_table",
    "embed_classes",
    "error_rate",
    "maxent_pdf",
    "moment_error",
    "noise_floor",
    "one_point_pdf",
    "pdf_pair",
    "permitted_region",
    "quantize",
    "separability",
    "sigma_table",
    "texture_classes",
    "two_point_correlation",
    "two_point_pdf",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Offer S2 and its length here too. They build on this package, so they load on first use."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module("..measures.correlation", __name__), name)
