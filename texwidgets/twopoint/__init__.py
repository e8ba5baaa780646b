"""Goon and Rolland: two-point PDFs, maximum entropy, the distance between textures, and texture classes."""

from .distances import distance, distance_by_range, noise_floor, pdf_pair
from .frequency import Quantized, quantize
from .maxent import NoDensityError, maxent_pdf
from .pdfs import describe_fit, moment_error, one_point_pdf, two_point_pdf
from .radial import radial_pdf, two_point_correlation

__all__ = [
    "NoDensityError",
    "Quantized",
    "describe_fit",
    "distance",
    "distance_by_range",
    "maxent_pdf",
    "moment_error",
    "noise_floor",
    "one_point_pdf",
    "pdf_pair",
    "quantize",
    "radial_pdf",
    "two_point_correlation",
    "two_point_pdf",
]
