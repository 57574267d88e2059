"""Computes an expression from encoded rows. Null is NaN, and so is any step that is not finite."""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from whyso.schema.dates import DAY, decode_date, decode_dates
from whyso.schema.expressions.syntax import NEGATE, Call, Expression, Name, Number, columns_read, nodes
from whyso.schema.types import Floats

# Up to this many rows, plain Python beats the fixed cost of NumPy calls.
FEW_ROWS = 6


class _Function(NamedTuple):
    """The two agree to the last bit, so a batch's size never changes a value. `of_values` gets no null."""

    of_values: Callable[..., float]
    of_columns: Callable[..., Any]


def _alike(function: Callable[..., Any]) -> _Function:
    return _Function(function, function)


def _months(seconds: Floats) -> Floats:
    """Since January 1970."""
    return np.where(np.isnan(seconds), np.nan, decode_dates(seconds).astype("datetime64[M]").astype(np.int64))


_FUNCTIONS = {
    "+": _alike(operator.add),
    "-": _alike(operator.sub),
    "*": _alike(operator.mul),
    "/": _Function(lambda a, b: a / b if b else math.nan, np.divide),
    NEGATE: _alike(operator.neg),
    "abs": _alike(abs),
    "min": _Function(min, lambda *columns: reduce(np.minimum, columns)),
    "max": _Function(max, lambda *columns: reduce(np.maximum, columns)),
    # math.log and NumPy's can differ in the last bit.
    "log": _Function(lambda value: float(np.log(value)) if value > 0 else math.nan, np.log),
    "days": _alike(lambda start, end: (end - start) / DAY),
    "year": _Function(lambda when: float(decode_date(when).year), lambda when: _months(when) // 12 + 1970),
    "month": _Function(lambda when: float(decode_date(when).month), lambda when: _months(when) % 12 + 1),
    "weekday": _alike(lambda when: (when // DAY + 3) % 7 + 1),  # 1970 began on a Thursday.
    "hour": _alike(lambda when: when % DAY // 3600),
}


class Formula:
    """An expression whose columns are bound to their `positions` in a row."""

    def __init__(self, expression: Expression, positions: Mapping[str, int]) -> None:
        self.expression = expression
        self.sources = tuple(positions[name] for name in columns_read(expression))
        self.size = sum(1 for _ in nodes(expression))
        # Whether known operands can give null, short of an overflow.
        self.partial = any(
            isinstance(own, Call) and own.function in ("/", "log") for own in nodes(expression)
        )
        self._positions = positions

    def __call__(self, rows: Floats) -> Floats:
        if len(rows) <= FEW_ROWS:
            return np.array([self.value(row) for row in rows.tolist()], dtype=np.float64)
        with np.errstate(all="ignore"):
            # Adding zeros makes a column of a constant, and 0 of -0.
            return self._column(self.expression, rows) + np.zeros(len(rows))

    def value(self, row: Sequence[float]) -> float:
        return self._value(self.expression, row) + 0.0

    def _value(self, node: Expression, row: Sequence[float]) -> float:
        if isinstance(node, Name):
            return row[self._positions[node.name]]
        if isinstance(node, Number):
            return node.value
        operands = [self._value(argument, row) for argument in node.arguments]
        if any(map(math.isnan, operands)):
            return math.nan
        result = _FUNCTIONS[node.function].of_values(*operands)
        return result if math.isfinite(result) else math.nan

    def _column(self, node: Expression, rows: Floats) -> Floats:
        if isinstance(node, Name):
            return rows[:, self._positions[node.name]]
        if isinstance(node, Number):
            return np.array([node.value])
        result = _FUNCTIONS[node.function].of_columns(*[self._column(own, rows) for own in node.arguments])
        return np.where(np.isfinite(result), result, np.nan)
