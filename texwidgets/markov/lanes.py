"""Let a kernel hold 64 float32 values as one variable, which stays in the processor's vector registers.

Left to itself, the compiler keeps such a block in memory between the steps of a loop whose length it does not
know. These operations are portable: it splits them into whatever instructions the processor has.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

WIDTH = 64
FUSABLE = ("contract",)
"""Allows a fused multiply-add. Having any flag also keeps a kernel's fast-math setting from reordering."""

_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


class _Lanes(types.Type):
    """The numba type of WIDTH float32 values."""


lanes = _Lanes("lanes")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def constant(kind: Any, value: float) -> Any:
    """Return `value` as a constant of an LLVM type, in every lane if that is a vector."""
    return ir.Constant(kind, [value] * kind.count if isinstance(kind, ir.VectorType) else value)


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """Return WIDTH values of a contiguous float32 array, from the flat index `start`."""

    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        first = builder.gep(context.make_array(array)(context, builder, arguments[0]).data, [arguments[1]])
        return builder.load(builder.bitcast(first, _VECTOR.as_pointer()), align=4, typ=_VECTOR)

    return (lanes(array, types.intp), build) if (array.dtype, array.layout) == (types.float32, "C") else None


@intrinsic
def add(_: Any, block: Any, number: Any) -> Any:
    """Return ``block + number``."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.fadd(arguments[0], _spread(builder, arguments[1]), flags=FUSABLE)

    return lanes(lanes, types.float32), build


@intrinsic
def add_product(_: Any, block: Any, number: Any, other: Any) -> Any:
    """Return ``block + number * other``."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        product = builder.fmul(_spread(builder, arguments[1]), arguments[2], flags=FUSABLE)
        return builder.fadd(arguments[0], product, flags=FUSABLE)

    return lanes(lanes, types.float32, lanes), build


@intrinsic
def total(_: Any, block: Any) -> Any:
    """Return the sum of the lanes, always added in the same order."""
    return types.float32(lanes), _fold(lambda builder, a, b: builder.fadd(a, b, flags=FUSABLE))


@intrinsic
def largest(_: Any, block: Any) -> Any:
    """Return the largest of the lanes."""
    return types.float32(lanes), _fold(
        lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b)
    )


def _indices(values: Any) -> Any:
    return ir.Constant(ir.VectorType(ir.IntType(32), len(values)), list(values))


def _spread(builder: Any, number: Any) -> Any:
    first = builder.insert_element(ir.Constant(_VECTOR, ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _indices([0] * WIDTH))


def _fold(combine: Callable[[Any, Any, Any], Any]) -> Callable[..., Any]:
    """Return code that combines one half of the lanes with the other until one is left."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        (block,) = arguments
        while (half := block.type.count // 2) > 0:
            low, high = (
                builder.shuffle_vector(block, block, _indices(range(i, i + half))) for i in (0, half)
            )
            block = combine(builder, low, high)
        return builder.extract_element(block, ir.IntType(32)(0))

    return build
