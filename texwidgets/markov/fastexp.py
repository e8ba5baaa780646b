"""A float32 exponential that compiles to a few vector instructions, where the C library's is a call.

Both functions are for use inside compiled kernels. They are within 4e-6 of the truth, relatively, plus the
rounding of their argument. Below 2**-125 they return that value, and their result must stay below 2**127.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, register_jitable

from .lanes import FUSABLE, constant, lanes

_POLYNOMIAL = (0.009582853453, 0.055906427603, 0.240240986221, 0.693124193067, 1.0)  # 2**f, |f| <= 1/2
_ROUNDER = 1.5 * 2**23  # adding it leaves the nearest whole number in a float32's lowest bits
_LOG2_E = np.float32(math.log2(math.e))


@intrinsic
def fast_exp2(_: Any, power: Any) -> Any:
    """Return 2**power, of a float32 or of lanes."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        (x,) = arguments
        whole = ir.VectorType(ir.IntType(32), x.type.count) if power == lanes else ir.IntType(32)
        lowest, rounder = constant(x.type, -125.0), constant(x.type, _ROUNDER)
        x = builder.select(builder.fcmp_ordered(">", x, lowest), x, lowest)
        rounded = builder.fadd(x, rounder, flags=FUSABLE)
        fraction = builder.fsub(x, builder.fsub(rounded, rounder, flags=FUSABLE), flags=FUSABLE)
        value = constant(x.type, _POLYNOMIAL[0])
        for coefficient in _POLYNOMIAL[1:]:
            product = builder.fmul(value, fraction, flags=FUSABLE)
            value = builder.fadd(product, constant(x.type, coefficient), flags=FUSABLE)
        exponent = builder.shl(builder.bitcast(rounded, whole), constant(whole, 23))
        return builder.bitcast(builder.add(builder.bitcast(value, whole), exponent), x.type)

    kind = lanes if power == lanes else types.float32
    return kind(kind), build


@register_jitable(inline="always")
def fast_exp(x: float) -> float:
    """Return e**x as a float32."""
    return fast_exp2(np.float32(x) * _LOG2_E)  # type: ignore[call-arg]
