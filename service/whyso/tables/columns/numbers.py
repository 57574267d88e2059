"""Numbers as people write them: with a decimal point or comma, and perhaps with thousands set apart."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whyso.errors import InvalidInput, shown
from whyso.schema.types import Floats, Mask
from whyso.tables.read_options import ReadOptions
from whyso.tables.table import Chunk

NO_NUMBER = ("", "?", "na", "n/a", "#n/a", "nan", "null", "none")
# More different cells than this are a way of writing, not marks for an unknown value.
_MAX_MISSING_MARKS = 5
# A number that means unknown does so however it is written: -999 also as -999.0 or -999,00.
_SENTINEL = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]{1,2})?")
_SPACERS = " \u00a0\u202f\u2009'\u2019"
_OTHER_MARK = {".": ",", ",": "."}


def _pattern(mark: str) -> str:
    gap = f"[{_OTHER_MARK[mark]}{_SPACERS}]"
    # Groups of two before the last are the Indian way: 12,34,567.
    whole = rf"(\d+|[1-9]\d{{0,2}}({gap}\d{{3}})+|[1-9]\d?(,\d\d)+{gap}\d{{3}})"
    return rf"^[+\-\x{{2212}}]?({whole}([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?$"


_PATTERNS = {mark: _pattern(mark) for mark in _OTHER_MARK}


def matching(text: Any, pattern: str) -> Mask:
    return np.asarray(pc.match_substring_regex(text, pattern), dtype=bool)


class Parsed(NamedTuple):
    """`values` is NaN where a cell is missing, and also where it is `bad`: neither missing nor a number."""

    values: Floats
    bad: Mask


class Numbers:
    """Reads one table's numbers. A column keeps the decimal mark that it first shows.

    Where a column has only the likes of 1,234, its fellow `columns` settle the mark, or else the user must.
    """

    def __init__(self, columns: Iterable[str], separator: str, reading: ReadOptions) -> None:
        self._columns = list(columns)
        self._separator = separator
        self._given = reading.decimal
        self._missing = pa.array([*NO_NUMBER, *(text.strip().lower() for text in reading.missing)])
        self._sentinels = [float(text) for text in reading.missing if _SENTINEL.fullmatch(text)]
        self._marks: dict[str, str] = {}

    def parse(self, chunk: Chunk, name: str) -> Parsed:
        values, bad = self._as_written(chunk, name)
        return Parsed(np.where(np.isin(values, self._sentinels), np.nan, values), bad)

    def _as_written(self, chunk: Chunk, name: str) -> Parsed:
        cells = chunk.columns[name]
        text = self._text(chunk, name)
        if (self._given or self._marks.get(name)) == "." or not _has(text, "[.,]") or cells.stored.all():
            with suppress(pa.ArrowInvalid):
                return _checked(_floats(text), text)
        mark = self._given or self._shown_mark(chunk, name) or self._borrowed_mark(chunk, name)
        plain = pc.replace_substring_regex(text, f"[{_OTHER_MARK[mark]}{_SPACERS}]", "")
        plain = pc.replace_substring(pc.replace_substring(plain, mark, "."), "\u2212", "-")
        readable = pc.if_else(pc.match_substring_regex(text, _PATTERNS[mark]), plain, None)
        return _checked(_floats(pc.if_else(cells.stored, text, readable)), text)

    def numerals(self, chunk: Chunk, name: str) -> tuple[Mask, Mask]:
        """The cells that are numbers by either mark, and those that are neither that nor missing."""
        text = self._text(chunk, name)
        numeral = _matching_known(text, "|".join(_PATTERNS.values()))
        return numeral, ~numeral & np.asarray(text.is_valid())

    def _text(self, chunk: Chunk, name: str) -> Any:
        text = pc.utf8_lower(pc.utf8_trim_whitespace(chunk.columns[name].text))
        return pc.if_else(pc.is_in(text, self._missing), None, text)

    def _fits(self, chunk: Chunk, name: str) -> tuple[Mask, Mask]:
        """The cells written as text that are numbers with a decimal point, and those with a decimal comma."""
        text, written = self._text(chunk, name), ~chunk.columns[name].stored
        return _matching_known(text, _PATTERNS["."]) & written, _matching_known(
            text, _PATTERNS[","]
        ) & written

    def _shown_mark(self, chunk: Chunk, name: str) -> str | None:
        if name not in self._marks:
            point, comma = self._fits(chunk, name)
            if (point != comma).any():
                self._marks[name] = "." if point.sum() >= comma.sum() else ","
        return self._marks.get(name)

    def _borrowed_mark(self, chunk: Chunk, name: str) -> str:
        text = self._text(chunk, name)
        doubtful = self._fits(chunk, name)[0] & _matching_known(text, "[.,]")
        if not doubtful.any():
            return "."
        shown_marks = {self._shown_mark(chunk, other) for other in self._columns} - {None}
        if shown_marks == {","} and self._separator != ",":
            return self._marks.setdefault(name, ",")
        ordinary = not shown_marks and self._separator != ";" and not _has(text.filter(doubtful), ",")
        if ordinary or shown_marks == {"."}:
            return self._marks.setdefault(name, ".")
        row = int(doubtful.argmax())
        raise InvalidInput(
            f"In the column {shown(name)}, {chunk.place(row)}, {shown(text[row].as_py())} may be a fraction "
            "or thousands; say which mark is decimal with --decimal . or --decimal ,"
        )


def not_a_number(chunk: Chunk, name: str, bad: Mask, *ways_out: str) -> InvalidInput:
    row, count = int(bad.argmax()), int(bad.sum())
    value = chunk.columns[name].text[row].as_py().strip()
    others = f" (nor are {count - 1:,} more)" if count > 1 else ""
    mend = f"mend it, or count it as missing with --missing {shown(value)}"
    if len(chunk.columns[name].text.filter(bad).unique()) > _MAX_MISSING_MARKS:
        mend = "write bare numbers, without units or currency signs"
    return InvalidInput(
        f"In the column {shown(name)}, {chunk.place(row)}, {shown(value)} is not a plain number{others}; "
        f"{', or '.join([mend, *ways_out])}."
    )


def _matching_known(text: Any, pattern: str) -> Mask:
    return matching(text.fill_null(""), pattern)


def _has(text: Any, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(text, pattern)).as_py())


def _floats(text: Any) -> Floats:
    return np.asarray(text.cast(pa.float64()).to_numpy(zero_copy_only=False))


def _checked(values: Floats, text: Any) -> Parsed:
    bad = ~np.isfinite(values) & np.asarray(text.is_valid())
    return Parsed(np.where(bad, np.nan, values), bad)
