"""Refuse to compare images whose grey values are plainly in other units, such as 0 to 255 and 0 to 1."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .pixels import Pixels

RATIO = 12
"""Magnitudes further apart than this are suspect. 8 and 12 bits are 16 apart."""

_PROBE, _BLOCK = 256, 16


@dataclass(frozen=True)
class ValueScale:
    """The kind of number that a sample is stored in, and the least and greatest magnitude of its images."""

    kind: str
    low: float
    high: float

    @classmethod
    def of(cls, images: list[Pixels]) -> Self:
        """Describe images in memory, which must agree among themselves."""
        kind, peaks = _kind(images[0]), [_peak(pixels) for pixels in images]
        alike = [peak for pixels, peak in zip(images, peaks, strict=True) if _kind(pixels) == kind]
        for pixels in images:
            if _kind(pixels) != kind:
                cls(kind, min(alike), max(alike)).check(pixels, against=images[0].name)
        lows = [_bulk(pixels) or peak for pixels, peak in zip(images, peaks, strict=True)]
        return cls(kind, min(lows), max(peaks))

    def to_attrs(self) -> dict[str, Any]:
        return {"grey_kind": self.kind, "grey_low": self.low, "grey_high": self.high}

    @classmethod
    def from_attrs(cls, attrs: dict[Any, Any]) -> Self:
        return cls(str(attrs["grey_kind"]), float(attrs["grey_low"]), float(attrs["grey_high"]))

    def check(self, pixels: Pixels, *, against: str = "the sample") -> Pixels:
        """Return `pixels` unless they are on another scale. A lazy image is checked when it is computed."""
        if _kind(pixels) == self.kind == "uint8":
            return pixels
        if not pixels.lazy:
            self._check_parts([pixels], against)
            return pixels
        import dask

        starts = [sorted({max(n - _PROBE, 0) * i // 2 for i in range(3)}) for n in pixels.shape[-2:]]
        plane = pixels[tuple(n // 2 for n in pixels.shape[:-2])]
        probes = [plane[y : y + _PROBE, x : x + _PROBE] for y in starts[0] for x in starts[1]]
        parts = [dask.delayed(Pixels)(p.values, p.valid, p.banded, p.name) for p in probes]
        verdict = dask.delayed(self._check_parts)(parts, against)
        return replace(pixels, values=pixels.values.map_blocks(_after, verdict, meta=pixels.values._meta))

    def check_other_kind(self, pixels: Pixels) -> Pixels:
        """Check `pixels` only if they are stored in another kind of number."""
        return pixels if _kind(pixels) == self.kind else self.check(pixels)

    def _check_parts(self, parts: list[Pixels], against: str) -> None:
        peak, kind = max(map(_peak, parts)), _kind(parts[0])
        if peak == 0 or self.high == 0 or self.low / RATIO <= peak <= self.high * RATIO:
            return
        if kind == self.kind and peak > self.high and any(_has_dim_part(p, 2 * self.high) for p in parts):
            return  # a dark texture in an image of high dynamic range
        if peak > self.high and self.low / RATIO <= max(map(_bulk, parts)) <= self.high * RATIO:
            return  # a few hot pixels
        raise ValueError(
            f"{parts[0].name} ({kind}, values up to {peak:.4g}) and {against} ({self.kind}, up to "
            f"{self.high:.4g}) are on different grey scales: rescale one to the other's units."
        )


def _after(block: np.ndarray, _verdict: Any) -> np.ndarray:
    return block


def _kind(pixels: Pixels) -> str:
    return "float" if pixels.values.dtype.kind == "f" else pixels.values.dtype.name


def _peak(pixels: Pixels) -> float:
    """Return the greatest magnitude of a valid value."""
    where: Any = True if pixels.valid is None else pixels.valid[(..., None) if pixels.banded else ...]
    ends = (pick(pixels.values, where=where, initial=0) for pick in (np.min, np.max))
    return max(abs(float(end)) for end in ends)


def _bulk(pixels: Pixels) -> float:
    """Return the magnitude that only one valid value in a hundred exceeds."""
    values = pixels.valid_grey()
    values = np.abs(values[:: values.size // 4096 | 1], dtype=float)
    return float(np.quantile(values, 0.99, method="lower")) if values.size else 0.0


def _has_dim_part(pixels: Pixels, limit: float) -> bool:
    """Tell whether some small square that varies stays within `limit`."""
    for *z, top in np.ndindex(*pixels.shape[:-2], pixels.shape[-2] // _BLOCK):
        band = pixels[*z, top * _BLOCK : (top + 1) * _BLOCK, : pixels.shape[-1] // _BLOCK * _BLOCK]
        squares = np.abs(np.where(band.validity(), band.grey(), np.nan)).reshape(_BLOCK, -1, _BLOCK)
        low, high = np.fmin.reduce(squares, axis=(0, 2)), np.fmax.reduce(squares, axis=(0, 2))
        if ((low < high) & (high <= limit)).any():
            return True
    return False
