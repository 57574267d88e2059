"""How a caller's value finds its category."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from whyso.schema.numbers import number_text

_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")


def composed(text: str) -> str:
    """Unicode can write an accent as part of its letter or after it, and the two look the same."""
    return unicodedata.normalize("NFC", text)


def folded(text: str) -> str:
    return composed(text).strip().casefold()


def comparable(text: str) -> str:
    """Equal for two texts that stand for one category, as 2.50 in a table does for the number 2.5."""
    text = folded(text)
    return number_text(float(text)) if _PLAIN_NUMBER.fullmatch(text) else text


def spellings(value: object) -> tuple[str, ...]:
    """The texts that a value may stand for, the usual one first; none if it cannot be a category."""
    if isinstance(value, str):
        return (str(value),)
    if isinstance(value, bool | np.bool_):
        return (str(value), str(value).lower())
    if isinstance(value, int | np.integer):
        return (str(value), f"{value}.0")
    if isinstance(value, Real) and math.isfinite(value):
        return (number_text(float(value)), str(value))
    return ()


class Vocabulary:
    """Matches by exact text, however its accents are encoded, then in any case where that is unambiguous."""

    def __init__(self, values: Sequence[str]) -> None:
        self.values = values
        self.exact = {value: code for code, value in enumerate(values)}
        self._composed = {composed(value): code for code, value in enumerate(values)}
        sharing = Counter(map(folded, values))
        self._loose = {folded(text): code for text, code in self.exact.items() if sharing[folded(text)] == 1}

    @cached_property
    def comparables(self) -> NDArray[np.object_]:
        """By code, and then None for any other value."""
        return np.array([*map(comparable, self.values), None], dtype=object)

    def find(self, value: object) -> int | None:
        texts = spellings(value)
        for text in texts:
            if text in self.exact:
                return self.exact[text]
        return self._composed.get(composed(texts[0]), self._loose.get(folded(texts[0]))) if texts else None

    def find_written(self, text: str) -> int | None:
        """For text that may be a number, as in a cell or a flag: Excel writes 3 where pandas writes 3.0."""
        code = self.find(text)
        return self.find(float(text)) if code is None and _PLAIN_NUMBER.fullmatch(text) else code
