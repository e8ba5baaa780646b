"""Goon and Rolland: two-point PDFs, maximum entropy, the distance between textures, and texture classes."""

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
from .haralick_features import haralick
from .laws import DistanceLaw
from .maxent import NoDensityError, maxent_pdf
from .model import GoonModel
from .pdfs import describe_fit, moment_error, one_point_pdf, two_point_pdf
from .radial import radial_pdf, two_point_correlation

__all__ = [
    "DistanceLaw",
    "GoonModel",
    "NoDensityError",
    "Quantized",
    "TextureClass",
    "describe_fit",
    "distance",
    "distance_by_range",
    "distance_plane",
    "distance_table",
    "embed_classes",
    "error_rate",
    "haralick",
    "maxent_pdf",
    "moment_error",
    "noise_floor",
    "one_point_pdf",
    "pdf_pair",
    "permitted_region",
    "quantize",
    "radial_pdf",
    "separability",
    "sigma_table",
    "texture_classes",
    "two_point_correlation",
    "two_point_pdf",
]
