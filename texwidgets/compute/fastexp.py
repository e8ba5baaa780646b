"""A float32 exponential that compiles to a few vector instructions, where the C library's is a call.

Both functions are for use inside compiled kernels. They are within 4e-6 of the truth, relatively, plus the
rounding of their argument. Below 2**-125 they return that value, and their result must stay below 2**127.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import register_jitable

from .lanes import FUSABLE, instruction

_POLYNOMIAL = (0.009582853453, 0.055906427603, 0.240240986221, 0.693124193067, 1.0)  # 2**f, |f| <= 1/2
_ROUNDER = 1.5 * 2**23  # adding it leaves the nearest whole number in a float32's lowest bits
_LOG2_E = np.float32(math.log2(math.e))


@instruction
def fast_exp2(_: Any, power: Any) -> Any:
    """Return 2**power as a float32."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        (x,), real, whole = arguments, ir.FloatType(), ir.IntType(32)
        x = builder.select(builder.fcmp_ordered(">", x, real(-125)), x, real(-125))
        rounded = builder.fadd(x, real(_ROUNDER), flags=FUSABLE)
        fraction = builder.fsub(x, builder.fsub(rounded, real(_ROUNDER), flags=FUSABLE), flags=FUSABLE)
        value = real(_POLYNOMIAL[0])
        for coefficient in _POLYNOMIAL[1:]:
            value = builder.fadd(
                builder.fmul(value, fraction, flags=FUSABLE), real(coefficient), flags=FUSABLE
            )
        exponent = builder.shl(builder.bitcast(rounded, whole), whole(23))
        return builder.bitcast(builder.add(builder.bitcast(value, whole), exponent), real)

    return types.float32(types.float32), build


@register_jitable(inline="always")
def fast_exp(x: float) -> float:
    """Return e**x as a float32."""
    return fast_exp2(np.float32(x) * _LOG2_E)
