"""Let a kernel hold 64 float32 values as one variable, which stays in the processor's vector registers.

Left to itself, the compiler keeps such a block in memory between the steps of a loop whose length it does not
know. These operations are portable: it splits them into whatever instructions the processor has.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

WIDTH = 64
FUSABLE = ("contract",)
"""Allows a fused multiply-add. Having any flag also keeps a kernel's fast-math setting from reordering."""

instruction: Callable[[Callable[..., Any]], Any] = intrinsic
"""Define an operation for kernels by the code that it compiles to. Callers leave out its first argument."""

_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


class _Lanes(types.Type):
    """The numba type of WIDTH float32 values."""


lanes = _Lanes("lanes")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def aligned_zeros(shape: tuple[int, ...]) -> np.ndarray:
    """Return float32 zeros that start on a cache line, so that no load of lanes straddles two."""
    room = np.zeros(math.prod(shape) + 16, np.float32)
    start = -room.ctypes.data % 64 // 4
    return room[start : start + math.prod(shape)].reshape(shape)


@instruction
def load(_: Any, array: Any, start: Any) -> Any:
    """Return WIDTH values of a contiguous float32 array, from the flat index `start`."""

    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, arguments), align=4, typ=_VECTOR)

    return (lanes(array, types.intp), build) if _holds_lanes(array) else None


@instruction
def store(_: Any, array: Any, start: Any, block: Any) -> Any:
    """Write lanes where `load` would read them."""

    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, array, arguments), align=4)

    return (types.none(array, types.intp, lanes), build) if _holds_lanes(array) else None


@instruction
def spread(_: Any, number: Any) -> Any:
    """Return a number in every lane."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(ir.Constant(_VECTOR, ir.Undefined), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _indices([0] * WIDTH))

    return lanes(types.float32), build


@instruction
def largest(_: Any, block: Any) -> Any:
    """Return the largest of the lanes."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        (rest,) = arguments
        while (half := rest.type.count // 2) > 0:
            halves = (builder.shuffle_vector(rest, rest, _indices(range(i, i + half))) for i in (0, half))
            rest = _larger(builder, *halves)
        return builder.extract_element(rest, ir.IntType(32)(0))

    return types.float32(lanes), build


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _indices(values: Any) -> Any:
    return ir.Constant(ir.VectorType(ir.IntType(32), len(values)), list(values))


def _lanewise(combine: Callable[[Any, Any, Any], Any]) -> Any:
    @instruction
    def operation(_: Any, a: Any, b: Any) -> Any:
        return lanes(lanes, lanes), lambda _context, builder, _signature, pair: combine(builder, *pair)

    return operation


add = _lanewise(lambda builder, a, b: builder.fadd(a, b, flags=FUSABLE))
multiply = _lanewise(lambda builder, a, b: builder.fmul(a, b, flags=FUSABLE))
maximum = _lanewise(_larger)


def _holds_lanes(array: Any) -> bool:
    return (array.dtype, array.layout) == (types.float32, "C")


def _address(context: Any, builder: Any, array: Any, arguments: Any) -> Any:
    first = builder.gep(context.make_array(array)(context, builder, arguments[0]).data, [arguments[1]])
    return builder.bitcast(first, _VECTOR.as_pointer())
