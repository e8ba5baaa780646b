"""Example textures, ensembles and mosaics, all offline."""

from .ensembles import KINDS, ensemble
from .mosaics import Mosaic, mosaic
from .photographs import credit, names, texture

__all__ = ["KINDS", "Mosaic", "credit", "ensemble", "mosaic", "names", "texture"]
