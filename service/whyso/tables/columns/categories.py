"""A column's cells as categories: its own for training, or a model's for scoring."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from whyso.schema.encoder import Coded
from whyso.schema.types import Ints, Mask
from whyso.schema.vocabulary import Vocabulary, folded
from whyso.tables.names import tidied
from whyso.tables.table import Cells

_NO_CATEGORY = ("", "?")
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")


@dataclass(frozen=True, eq=False)
class Categories:
    """`codes` has each row's place in `values`, or -1. `merged` maps rarer spellings to the usual."""

    values: list[str]
    codes: Ints
    merged: dict[str, str]

    @classmethod
    def of(cls, cells: Cells, missing: Collection[str], *, keep_case: bool) -> "Categories":
        written, codes = _distinct(cells)
        texts, absent = list(map(tidied, written)), _absent(missing)
        counts = Counter[str]()
        for text, count in zip(texts, np.bincount(codes).tolist(), strict=True):
            if text not in absent:
                counts[text] += count
        key = str if keep_case else folded
        commonest: dict[str, str] = {}
        for text in sorted(counts, key=lambda text: (-counts[text], text)):
            commonest.setdefault(key(text), text)
        places = {text: place for place, text in enumerate(commonest.values())}
        recoded = [places[commonest[key(text)]] if text in counts else -1 for text in texts]
        merged = {text: commonest[key(text)] for text in counts if text not in places}
        return cls(list(places), np.array(recoded, dtype=np.int64)[codes], merged)

    @property
    def known(self) -> Mask:
        return self.codes >= 0


def bound(cells: Cells, vocabulary: Vocabulary, missing: Collection[str]) -> Coded:
    """Each cell as the value that the vocabulary is likeliest to know."""
    written, codes = _distinct(cells)
    # A model that was fitted in Python may have a category "?".
    absent = _absent(missing) - (vocabulary.exact.keys() - set(missing))
    values = [text if text in vocabulary.exact else tidied(text) for text in written]
    places = np.array([-1 if text in absent else place for place, text in enumerate(values)], dtype=np.int64)
    return Coded(places[codes], [_known_form(text, vocabulary) for text in values])


def _known_form(text: str, vocabulary: Vocabulary) -> str | float:
    """A spreadsheet writes 3 for 3.0, and pandas 3.0 for 3."""
    if vocabulary.find(text) is None and _PLAIN_NUMBER.fullmatch(text):
        return text if vocabulary.find(float(text)) is None else float(text)
    return text


def _absent(missing: Collection[str]) -> set[str]:
    return {*_NO_CATEGORY, *map(tidied, missing)}


def _distinct(cells: Cells) -> tuple[list[str], Ints]:
    encoded = cells.text.dictionary_encode()
    return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
