"""The three forms of a segmenter's answer, on the image's coordinates."""

import functools
from typing import Any

import numpy as np
import xarray as xr

from ...compute.tiling import Window
from ...images.pixels import Pixels
from .engine import Engine
from .memory import Memory
from .smoothing import winners
from .work import USUAL_WINDOW, Answer

NONE, INVALID = -1, -2


def numbered(
    engine: Engine, pixels: Pixels, memory: Memory, numbers: np.ndarray, names: list[str]
) -> xr.DataArray:
    """Return each pixel's class by its number, in the smallest type that holds them all."""
    numbers = _compact(numbers)
    (label,) = engine.apply(pixels, functools.partial(_numbers, numbers), [numbers.dtype], memory)
    return pixels.label(label, "label", label_attrs(numbers, names, nodata=0))


def probabilities(engine: Engine, pixels: Pixels, memory: Memory, names: list[str]) -> xr.DataArray:
    (found,) = engine.apply(pixels, _probabilities, [(np.float32, (len(names),))], memory)
    return pixels.label(found, "class_probability", leading={"sample": names})


def segmentation(
    engine: Engine,
    pixels: Pixels,
    memory: Memory,
    numbers: np.ndarray,
    names: list[str],
    alpha: float,
    box: Window | None,
) -> xr.Dataset:
    dtypes = [np.int8, np.float32, np.float32] if alpha else [np.int8, np.float32]
    outputs = functools.partial(_verdicts, alpha)
    label, confidence, *p_values = engine.apply(pixels, outputs, dtypes, memory, p_values=alpha > 0, box=box)
    pixels = pixels[box] if box else pixels
    counts = label_counts(label, len(names))
    judged = counts.sum() - counts[0]
    if not (pixels.lazy or box or judged):
        raise ValueError(
            f"{pixels.name} of shape {pixels.shape} is too small, or too few of its pixels are valid: give a "
            f"valid area of at least {engine.window} x {engine.window}."
        )
    attrs = label_attrs(np.arange(len(names), dtype=np.int8), names, nodata=INVALID)
    variables = {
        "label": pixels.label(label, attrs=attrs | {"comment": "-1: none of these; -2: invalid"}),
        "confidence": pixels.label(confidence, attrs={"long_name": "probability of the likeliest class"}),
    }
    if alpha:
        meaning = {"long_name": "p-value of being one of the classes"}
        variables["probability"] = pixels.label(p_values[0], attrs=meaning)
    signature = engine.features.signature
    settings = {"window": engine.window or USUAL_WINDOW, "alpha": alpha, "order": signature.order}
    result = xr.Dataset(variables, attrs=settings | {"bandwidth": signature.bandwidth})
    result["share"] = "sample", counts[-INVALID:] / np.maximum(judged, 1)
    return result.assign_coords(sample=names, number=("sample", numbers))


def renumbered(result: xr.Dataset) -> xr.DataArray:
    """Return a segmentation's labels by their painted numbers; 0 where invalid, or none of these."""
    numbers = _compact(result["number"].values)
    table = np.append(numbers, np.zeros(-INVALID, numbers.dtype))  # the negative labels index its end
    label = result["label"].copy(data=table[result["label"].values])
    del label.attrs["comment"]
    return label.assign_attrs(label_attrs(numbers, result["sample"].values.tolist(), nodata=0))


def label_attrs(values: np.ndarray, names: list[str], *, nodata: int) -> dict[str, Any]:
    """Name a label image's values, both exactly and as the CF conventions ask."""
    meanings = " ".join("_".join(name.split()) or "_" for name in names)
    return {"nodata": nodata, "flag_values": values, "flag_meanings": meanings, "class_names": list(names)}


def _compact(numbers: np.ndarray) -> np.ndarray:
    return numbers.astype(np.min_scalar_type(numbers.max()))


def _numbers(numbers: np.ndarray, answer: Answer) -> list[np.ndarray]:
    return [numbers.take(winners(answer.probabilities)[0]) * answer.known]


def _probabilities(answer: Answer) -> list[np.ndarray]:
    return [np.where(answer.known, answer.probabilities, np.nan)]


def _verdicts(alpha: float, answer: Answer) -> list[np.ndarray]:
    label, confidence = winners(answer.probabilities)
    measures = [confidence]
    if answer.p_values is not None:
        label[answer.p_values < alpha] = NONE
        measures.append(answer.p_values)
    label[~answer.known] = INVALID
    return [label, *(np.where(answer.known, measure, np.nan) for measure in measures)]


def label_counts(label: Any, classes: int) -> Any:
    """Count the pixels of each label from `INVALID` up, without a wider copy of a large image."""
    size = classes - INVALID
    if isinstance(label, np.ndarray):
        parts = np.array_split(label.ravel(), 1 + label.size // 2**20)
        return sum(np.bincount(part.astype(np.intp) - INVALID, minlength=size) for part in parts)
    import dask
    import dask.array

    parts = [
        dask.delayed(label_counts)(block, classes) for block in label.to_delayed(optimize_graph=False).ravel()
    ]
    return dask.array.from_delayed(dask.delayed(sum)(parts), (size,), np.intp)
