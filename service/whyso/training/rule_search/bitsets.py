"""Bitsets in 64-bit words: of a feature's bins, or of rows."""

from typing import Any, TypeAlias

import numba
import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray

from whyso.training.compiled import helper

Codes: TypeAlias = NDArray[np.uint8]

BINS = 64
MISSING = BINS - 1
POOLED = MISSING - 1  # The categories that are too rare to have a bin each.
ALL_BINS = -1  # Every bit set: no condition on the feature.


@intrinsic  # type: ignore[untyped-decorator]
def lowest_bit(_context: Any, _word: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(numba.boolean, False))

    return numba.int64(numba.int64), emit


@helper
def has(word: int, bit: int) -> int:
    return (word >> bit) & 1


@helper
def span(low: int, high: int) -> int:
    """The bits from `low` up to, but not including, `high`."""
    return (1 << high) - (1 << low)
