"""A fitted texture as a dataset, with every number that its maps and p-values depend on."""

from dataclasses import asdict, fields
from typing import Any

import numpy as np
import xarray as xr

from ...checks import check_positive
from ...stored import stored_array
from ..metric import Metric
from ..signature import Signature
from .law import DRIFT, OFFSET, HeldOut, Law, as_levels
from .sharpening import Sharpening
from .texture import Texture
from .verdict import PeakLaw
from .windows import Reader, check_window

_PEAK_DIMS = {"peak_field": len(PeakLaw._fields), "raw_and_sharpened": 2}


def to_dataset(texture: Texture) -> xr.Dataset:
    reader = texture.reader
    dataset = reader.signature.to_dataset().assign(
        mean=("feature", texture.metric.mean),
        whitener=(("white", "feature"), texture.metric.whitener),
        examples=(("example_window", "white"), texture.examples),
    )
    if texture.peaks is not None:
        dataset["held_out"] = ("held_out_window", texture.held_out)
        dataset["peak_law"] = (tuple(_PEAK_DIMS), np.array(texture.peaks))
    recipe = {"window": reader.window, "knee": reader.knee, "rival_weight": texture.rival_weight}
    recipe["own_limit"] = texture.own_limit
    return dataset.assign_attrs(recipe | _as_attrs(texture.law) | _as_attrs(texture.sharpening))


def from_dataset(dataset: xr.Dataset) -> Texture:
    attrs, signature = dataset.attrs, Signature.from_dataset(dataset)
    count = len(signature.names)
    mean = stored_array(dataset, "mean", {"feature": count})
    whitener = stored_array(dataset, "whitener", {"white": count, "feature": count})
    if np.triu(whitener, 1).any():
        raise ValueError("its whitening matrix is not lower-triangular")
    examples = stored_array(dataset, "examples", {"example_window": None, "white": count})
    held_out, peaks = np.empty(0, np.float32), None
    if "peak_law" in dataset:
        held_out = stored_array(dataset, "held_out", {"held_out_window": None})
        peaks = PeakLaw(*stored_array(dataset, "peak_law", dict(_PEAK_DIMS), float))
    reader = Reader(signature, check_window(attrs["window"]), check_positive("knee", attrs["knee"]))
    sharpening, law = _from_attrs(Sharpening, attrs), _from_attrs(Law, attrs)
    rivalry = float(attrs["rival_weight"]), check_positive("own_limit", attrs["own_limit"])
    return Texture(reader, Metric(mean, whitener), sharpening, law, examples, held_out, peaks, *rivalry)


def from_format_1(dataset: xr.Dataset) -> xr.Dataset:
    """Keep an old detector's metric and sharpening, so that it ranks windows as it did; refit its laws."""
    old = {name: float(dataset.attrs[f"null_{name}"]) for name in ("centre", "width", "drift")}
    offset = 3 * OFFSET  # with no noise in their metric, old distances are about that much greater

    def levels(scores: np.ndarray) -> np.ndarray:
        return as_levels(old["centre"] + old["width"] * scores, offset)

    smooth = levels(stored_array(dataset, "held_out", {"held_out_window": None}))
    noise = 2 * old["width"] * (1 - offset / np.exp(smooth.mean()))  # the old width was half the raw one
    windows = len(smooth) * (4 / dataset.attrs["window"]) ** 2
    peaks = np.array([[smooth.mean() + 4 * noise, smooth.max(), windows]])
    if dataset.sizes["example"]:
        scores, areas = stored_array(dataset, "peaks", {"example": None, "score_and_area": 2}).T
        raw = levels(scores)
        peaks = np.column_stack([raw, np.full_like(raw, smooth.max()), areas / dataset.attrs["window"] ** 2])
    held_out = HeldOut(
        smooth, noise, 2 * noise, windows, peaks, DRIFT * old["drift"] / 0.3
    )  # 0.3 was for one example
    exponent, ceiling = (float(dataset.attrs[f"null_{name}"]) for name in ("exponent", "ceiling"))
    law = Law.fit(held_out, exponent, offset)
    sharpening = Sharpening(exponent, ceiling, shift=0.37, blur=0.45, edge=0.6)
    recipe = {"knee": 1e30, "rival_weight": 0.0, "own_limit": 1e30}  # which switches each of them off
    migrated = dataset.drop_vars("peaks").assign(
        held_out=("held_out_window", law.standardise(smooth)),
        examples=(("example_window", "white"), np.zeros((1, dataset.sizes["white"]))),
        peak_law=(tuple(_PEAK_DIMS), np.array(PeakLaw.fit(held_out))),
    )
    return migrated.assign_attrs(_as_attrs(law) | _as_attrs(sharpening) | recipe)


def _as_attrs(part: Any) -> dict[str, float]:
    return {f"{type(part).__name__.lower()}_{name}": value for name, value in asdict(part).items()}


def _from_attrs(kind: Any, attrs: dict[Any, Any]) -> Any:
    """Undo `_as_attrs`. All the values are positive."""
    names = [f"{kind.__name__.lower()}_{field.name}" for field in fields(kind)]
    return kind(*(check_positive(name, attrs[name]) for name in names))
