"""The segmenter: from a few painted pixels to a class for every pixel."""

from .model import TextureSegmenter

__all__ = ["TextureSegmenter"]
