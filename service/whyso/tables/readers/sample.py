"""A table's first records, as evidence of whether a doubtful row is one of them."""

import re
from collections.abc import Collection, Sequence

from whyso.tables.columns.numbers import MISSING_NUMBER
from whyso.tables.names import count_names
from whyso.tables.readers.rows import has_word, looks_numeric

_ORANGE_CATEGORICAL = ("d", "discrete")
_ORANGE_TYPES = {*_ORANGE_CATEGORICAL, "", "c", "continuous", "s", "string", "text", "t", "time", "basket"}
_ORANGE_ROLES = re.compile(r"((class|meta|weight|ignore|[cmwi]|\w+=\S+)( +|$))*")
_NOT_A_UNIT = re.compile(r"[-.]+|[+-]?inf|unknown|missing", re.IGNORECASE)
MIN_RECORDS = 3


class Sample:
    """`columns` holds each column's known values. `missing` are the user's own markers."""

    def __init__(self, rows: Sequence[list[str]], width: int, missing: Collection[str]) -> None:
        self._missing = {*MISSING_NUMBER, *map(str.lower, missing)}
        self.columns = [[row[at] for row in rows if self._is_known(row[at])] for at in range(width)]
        self._numeric = [2 * sum(map(looks_numeric, column)) > len(column) for column in self.columns]

    def recurring(self, row: list[str]) -> list[str]:
        return [text for text, column in zip(row, self.columns, strict=True) if text in column]

    def resembles(self, header: list[str], wanted: Collection[str]) -> bool:
        """Whether the header could be one more record."""
        numbers = self._above_numbers(header)
        if not all(map(looks_numeric, numbers)) or _counts_columns(header):
            return False
        if numbers:
            return count_names(numbers, wanted) < len(set(numbers))
        return 2 * len(self.recurring(header)) > len(header) > 1

    def is_units(self, row: list[str]) -> bool:
        """Whether the row has words above the numbers, and nothing that a record would have elsewhere."""
        units = [text for text in self._above_numbers(row) if not _NOT_A_UNIT.fullmatch(text)]
        if len(row) == 1 or not units or any(unit[0].isdigit() or looks_numeric(unit) for unit in units):
            return False
        for text, column, numeric in zip(row, self.columns, self._numeric, strict=True):
            if numeric and text in units and len(column) < MIN_RECORDS:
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

    def _is_known(self, text: str) -> bool:
        return text.lower() not in self._missing

    def _above_numbers(self, row: list[str]) -> list[str]:
        pairs = zip(row, self._numeric, strict=True)
        return [text for text, numeric in pairs if numeric and self._is_known(text)]


def is_orange_roles(row: list[str]) -> bool:
    return all(map(_ORANGE_ROLES.fullmatch, row))


def is_orange_categorical(kind: str) -> bool:
    return kind in _ORANGE_CATEGORICAL or " " in kind


def _counts_columns(header: list[str]) -> bool:
    """pandas numbers the columns that have no names from 0, and other programs from 1."""
    digits = [text for text in header if text.isdigit()]
    counts = [list(map(str, range(start, start + len(digits)))) for start in (0, 1)]
    return digits in counts and (len(digits) > 2 or digits == header)
