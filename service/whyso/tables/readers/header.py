"""Tells a header from a title, from a first record, and from the rows that describe its columns."""

import re
from collections.abc import Collection, Sequence

from whyso.tables.columns.numbers import MISSING_NUMBER
from whyso.tables.names import count_names
from whyso.tables.readers.rows import has_word, looks_numeric

_ORANGE_CATEGORICAL = ("d", "discrete")
_ORANGE_TYPES = {*_ORANGE_CATEGORICAL, "", "c", "continuous", "s", "string", "text", "t", "time", "basket"}
_ORANGE_ROLES = re.compile(r"((class|meta|weight|ignore|[cmwi]|\w+=\S+)( +|$))*")
_MIN_RECORDS = 3


def header_index(rows: list[list[str]], wanted: Collection[str]) -> int:
    """The header is the row that holds the most `wanted` names."""
    filled = [sum(map(bool, row)) for row in rows]
    full = [index for index, count in enumerate(filled) if count == max(filled)]
    # A title may be as wide as a narrow table, but below two full rows there is only data.
    last = full[1] if len(full) > 1 else len(rows) - 1

    def score(index: int) -> tuple[int, bool]:
        return count_names(rows[index], wanted), 2 * filled[index] > max(filled)

    return max(range(last + 1), key=score)


def lacks_row_names(header: list[str], below: list[list[str]]) -> bool:
    """R writes a distinct name before each row, and nothing for it in the header."""
    rows = [row for row in below if len(row) > 1]
    if not all(len(row) == len(header) + 1 for row in rows) or not any(row[-1] for row in rows):
        return False
    names = [row[0] for row in rows]
    return len(set(names)) == len(names) >= _MIN_RECORDS or names == ["1", "2"]


class Sample:
    """The first records of a table, to compare a doubtful row with. `missing` are the user's own markers."""

    def __init__(self, rows: Sequence[list[str]], width: int, missing: Collection[str]) -> None:
        self._missing = {*MISSING_NUMBER, *map(str.lower, missing)}
        self.columns = [[row[at] for row in rows if self._is_known(row[at])] for at in range(width)]
        self._numeric = [2 * sum(map(looks_numeric, column)) > len(column) for column in self.columns]

    def _is_known(self, text: str) -> bool:
        return text.lower() not in self._missing

    def recurring(self, row: list[str]) -> list[str]:
        return [text for text, column in zip(row, self.columns, strict=True) if text in column]

    def _above_numbers(self, row: list[str]) -> list[str]:
        pairs = zip(row, self._numeric, strict=True)
        return [text for text, numeric in pairs if numeric and self._is_known(text)]

    def resembles(self, header: list[str], wanted: Collection[str]) -> bool:
        """Whether the header could be one more record."""
        numbers = self._above_numbers(header)
        if not all(map(looks_numeric, numbers)):
            return False
        if not numbers:
            return 2 * len(self.recurring(header)) > len(header) > 1
        # pandas numbers the columns that have no names.
        counted = len(numbers) > 1 and numbers == list(map(str, range(len(numbers))))
        return not counted and count_names(numbers, wanted) < len(set(numbers))

    def is_units(self, row: list[str]) -> bool:
        """Whether the row has words above the numbers, and nothing that a record would have elsewhere."""
        units = self._above_numbers(row)
        if len(row) == 1 or not units or any(unit[0].isdigit() or looks_numeric(unit) for unit in units):
            return False
        for text, column, numeric in zip(row, self.columns, self._numeric, strict=True):
            if numeric and text in units and len(column) < _MIN_RECORDS:
                return False
            # Among names or identifiers, a word that does not recur is no sign of anything.
            if not numeric and has_word(text) and 2 * len(set(column)) > len(column):
                return False
        return not self.recurring(row)

    def is_orange_types(self, row: list[str], roles: list[str]) -> bool:
        """A type may also be a list of the column's values, which takes a row of `roles` to be sure of."""
        if "class" in roles and is_orange_roles(roles):
            return all(text in _ORANGE_TYPES or " " in text for text in row)
        if sum(map(bool, row)) < 2 or not _ORANGE_TYPES.issuperset(row) or self.recurring(row):
            return False
        # A record of one-letter codes may happen to be all c, d, s and t.
        return any(len(text) > 1 for column in self.columns for text in column) or any(self._numeric)


def is_orange_roles(row: list[str]) -> bool:
    return all(map(_ORANGE_ROLES.fullmatch, row))


def is_orange_categorical(kind: str) -> bool:
    return kind in _ORANGE_CATEGORICAL or " " in kind
