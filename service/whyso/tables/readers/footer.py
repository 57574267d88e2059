"""Tells the notes and totals below a table from its last records."""

import re
from collections.abc import Iterable
from typing import Any

from whyso.tables.readers.rows import fits, has_word, looks_numeric, texts_of

_TOTAL = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)
# Starts with a mark, has a caption such as "Source:", or runs to four words.
_REMARK = re.compile(r"^[#*(©†]|[^\W\d]:(\s|$)|(\S+\s+){3}\S")
# Lines with a separator that no space follows are records between two stray quotes, not prose.
_SWALLOWED = re.compile(r"[\r\n].*[,;|\t]\S")
_MIN_ADDENDS = 3


def is_note(cells: list[Any], columns: list[list[str]], set_apart: bool = False) -> bool:
    """`columns` holds the first values of each column. `set_apart` says that an empty row comes before."""
    if fits(cells, len(columns)) and sum(cell != "" for cell in cells) > 1:
        return False
    filled = [(at, text) for at, text in enumerate(texts_of(cells)) if text]
    at, text = filled[0] if filled else (0, "")
    above = columns[at] if at < len(columns) else []
    if not has_word(text) or text in above or any(_SWALLOWED.search(text) for _, text in filled):
        return False
    remark = bool(_REMARK.search(text)) and not any(map(_REMARK.search, above))
    return (set_apart and remark) if len(columns) == 1 else (set_apart or remark)


def names_a_total(cells: list[Any]) -> bool:
    return any(map(_TOTAL.fullmatch, texts_of(cells)))


def holds_totals(cells: list[Any], above: Iterable[list[Any]]) -> bool:
    """Whether the row's only word is Total or the like, and its numbers are the sums of the rows `above`."""
    texts = texts_of(cells)
    words = [at for at, text in enumerate(texts) if has_word(text) and not text.startswith("=")]
    if len(words) != 1 or not _TOTAL.fullmatch(texts[words[0]]):
        return False
    sums = {at: _Sum(text) for at, text in enumerate(texts) if looks_numeric(text)}
    for row in map(texts_of, above):
        if row[words[0]] == texts[words[0]]:
            return False
        for at, total in sums.items():
            total.add(row[at])
    # Other columns may show an average, so one sum is enough if it is too long to be chance.
    addends = [total.addends if total.agrees else 0 for total in sums.values()]
    formulas = any(text.startswith("=") for text in texts)
    return formulas or max(addends, default=0) >= _MIN_ADDENDS or min(addends, default=0) > 1


class _Sum:
    """Adds a column up under both decimal marks, since its own is not known yet."""

    def __init__(self, stated: str) -> None:
        self._stated = {mark: _number(stated, mark) for mark in ".,"}
        self._sums = dict.fromkeys(".,", 0.0)
        self.addends = 0

    def add(self, text: str) -> None:
        if looks_numeric(text):
            numbers = {mark: _number(text, mark) for mark in self._sums}
            self.addends += any(numbers.values())
            self._sums = {mark: total + numbers[mark] for mark, total in self._sums.items()}

    @property
    def agrees(self) -> bool:
        # The cells may have been rounded after they were added.
        return any(abs(self._sums[mark] - total) <= 1e-3 * abs(total) for mark, total in self._stated.items())


def _number(text: str, mark: str) -> float:
    """0 if the text is no number with this decimal mark."""
    digits = re.sub(rf"[^\d{mark}eE+-]", "", re.sub(r"[(\u2212]", "-", text)).replace(mark, ".")
    try:
        return float(digits)
    except ValueError:
        return 0.0
