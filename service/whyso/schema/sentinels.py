"""Values that stand for null, such as -999."""

import math
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from numbers import Real

from whyso.schema.dates import encode_date
from whyso.schema.vocabulary import folded, spellings


class Sentinels:
    """`numbers` match by value or as text, and `words` without regard to case and outer spaces.

    In a column of dates, the words that are `dates` match in any spelling.
    """

    def __init__(self, values: Sequence[float | str] = ()) -> None:
        self.values = parsed = tuple(dict.fromkeys(map(_number_or_word, values)))
        self.numbers = tuple(value for value in parsed if isinstance(value, float))
        self.words = tuple(value for value in parsed if isinstance(value, str))
        self.dates = tuple(date for word in self.words if (date := encode_date(word)) is not None)
        self._texts = frozenset(folded(text) for value in parsed for text in spellings(value))

    def __contains__(self, value: object) -> bool:
        if not self._texts:
            return False
        if isinstance(value, Decimal) and value.is_finite():
            value = float(value)
        if isinstance(value, Real) and not isinstance(value, bool):
            with suppress(OverflowError):
                return float(value) in self.numbers
            return False
        return any(folded(text) in self._texts for text in spellings(value))


def _number_or_word(value: float | str) -> float | str:
    """The text "-999" is that number, but "007" is a code that differs from 7."""
    with suppress(ValueError):
        if math.isfinite(number := float(value)) and (
            not isinstance(value, str) or value in spellings(number)
        ):
            return number
    return str(value)
