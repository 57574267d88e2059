"""Encodes a categorical column: by its own values for training, or by a model's for scoring."""

from collections import Counter
from collections.abc import Collection, Container
from dataclasses import dataclass

import numpy as np

from whyso.schema import Coded, Ints, Mask, Vocabulary
from whyso.schema.vocabulary import folded
from whyso.tables.names import clean_text
from whyso.tables.table import Cells

_MISSING = ("", "?")


@dataclass(frozen=True, eq=False)
class Categories:
    """`codes` holds each row's index in `values`, or -1. `merged` maps rare spellings to the commonest."""

    values: list[str]
    codes: Ints
    merged: dict[str, str]

    @classmethod
    def of(
        cls, cells: Cells, missing: Collection[str], sentinels: Container[str], *, keep_case: bool
    ) -> "Categories":
        raw, codes = _distinct(cells)
        texts, absent = list(map(clean_text, raw)), _missing_markers(missing)
        counts = Counter[str]()
        for text, count in zip(texts, np.bincount(codes).tolist(), strict=True):
            if text not in absent and text not in sentinels:
                counts[text] += count
        key = str if keep_case else folded
        commonest: dict[str, str] = {}
        for text in sorted(counts, key=lambda text: (-counts[text], text)):
            commonest.setdefault(key(text), text)
        index = {text: code for code, text in enumerate(commonest.values())}
        recoded = [index[commonest[key(text)]] if text in counts else -1 for text in texts]
        merged = {text: commonest[key(text)] for text in counts if text not in index}
        return cls(list(index), np.array(recoded, dtype=np.int64)[codes], merged)

    @property
    def known(self) -> Mask:
        return self.codes >= 0


def encode_categories(
    cells: Cells, vocabulary: Vocabulary, missing: Collection[str], sentinels: Container[str] = ()
) -> Coded:
    """Encodes each cell in the spelling that the vocabulary is most likely to contain."""
    raw, codes = _distinct(cells)
    # A model that was fitted in Python may have a category "?".
    absent = _missing_markers(missing) - (vocabulary.exact.keys() - set(missing))
    values = [text if text in vocabulary.exact else clean_text(text) for text in raw]
    absent.update(text for text in values if text in sentinels)
    index = np.array([-1 if text in absent else code for code, text in enumerate(values)], dtype=np.int64)
    return Coded(index[codes], [_known_spelling(text, vocabulary) for text in values])


def _known_spelling(text: str, vocabulary: Vocabulary) -> str:
    code = vocabulary.find_written(text)
    return text if code is None else vocabulary.values[code]


def _missing_markers(missing: Collection[str]) -> set[str]:
    return {*_MISSING, *map(clean_text, missing)}


def _distinct(cells: Cells) -> tuple[list[str], Ints]:
    encoded = cells.text.dictionary_encode()
    return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
