"""Goon and Rolland: two-point PDFs, maximum entropy, the distance between textures, and texture classes."""

import importlib
from typing import TYPE_CHECKING, Any

from .classes import TextureClass, texture_classes
from .distances import distance, distance_by_range, noise_floor, pdf_pair
from .frequency import Quantized, quantize
from .geometry import (
    distance_plane,
    distance_table,
    embed_classes,
    error_rate,
    permitted_region,
    separability,
    sigma_table,
)
from .laws import DistanceLaw
from .maxent import NoDensityError, maxent_pdf
from .model import GoonModel
from .pdfs import describe_fit, moment_error, one_point_pdf, two_point_pdf

if TYPE_CHECKING:
    from ..measures.correlation import correlation_length, two_point_correlation

__all__ = [
    "DistanceLaw",
    "GoonModel",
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
