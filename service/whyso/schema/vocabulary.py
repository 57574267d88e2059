"""How a caller's value finds its category."""

import math
from collections import Counter
from collections.abc import Sequence
from numbers import Real

import numpy as np

from whyso.schema.numbers import number_text


def folded(text: str) -> str:
    return text.strip().casefold()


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
    """Matches by exact text, then without regard to case and outer spaces where that is unambiguous."""

    def __init__(self, values: Sequence[str]) -> None:
        self.exact = {value: code for code, value in enumerate(values)}
        sharing = Counter(map(folded, values))
        self._loose = {folded(text): code for text, code in self.exact.items() if sharing[folded(text)] == 1}

    def find(self, value: object) -> int | None:
        texts = spellings(value)
        for text in texts:
            if text in self.exact:
                return self.exact[text]
        return self._loose.get(folded(texts[0])) if texts else None
