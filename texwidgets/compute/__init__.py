"""Machinery that knows nothing of texture: threads, progress, tiling, vector lanes and a fast exponential."""
