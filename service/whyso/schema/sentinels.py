"""Values that stand for null, such as -999."""

import math
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from numbers import Real

from whyso.schema.vocabulary import folded, spellings


class Sentinels:
    """A number matches by value, and a category or other text without regard to case and outer spaces."""

    def __init__(self, values: Sequence[float | str], *, numeric: bool) -> None:
        texts = {folded(text) for value in values for text in spellings(value)}
        self.numbers = tuple(sorted(_numbers(texts)))
        # A spreadsheet writes -999 where pandas writes -999.0.
        self.texts = frozenset(texts.union(*map(spellings, self.numbers)))
        self._numeric = numeric

    def __contains__(self, value: object) -> bool:
        if isinstance(value, Decimal) and value.is_finite():
            value = float(value)
        if self._numeric and not isinstance(value, str):
            return isinstance(value, Real) and not isinstance(value, bool) and value in self.numbers
        return any(folded(text) in self.texts for text in spellings(value))


def _numbers(texts: set[str]) -> set[float]:
    numbers = set()
    for text in texts:
        with suppress(ValueError):
            numbers.add(float(text))
    return set(filter(math.isfinite, numbers))
