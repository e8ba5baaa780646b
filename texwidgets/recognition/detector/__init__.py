"""One texture, fitted once and sought in many images."""

from .model import TextureDetector, detector_for

__all__ = ["TextureDetector", "detector_for"]
