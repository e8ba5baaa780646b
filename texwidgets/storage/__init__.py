"""Keep results and fitted models as versioned netCDF. Nothing is pickled, so a file cannot run code."""

from .saving import FORMAT, load, save

__all__ = ["FORMAT", "load", "save"]
