"""Parses numbers with a decimal point or comma, and optional thousands separators."""

import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whyso.errors import InvalidInput, shown
from whyso.schema import Floats, Mask
from whyso.schema.sentinels import Sentinels
from whyso.tables.read_options import ReadOptions
from whyso.tables.table import Chunk

MISSING_NUMBER = ("", "?", "na", "n/a", "#n/a", "nan", "null", "none")
# More distinct bad cells than this suggest a number format, not missing-value markers.
_MAX_MISSING_MARKERS = 5
# A numeric missing-value marker matches by value: -999 also covers -999.0 and -999,00.
_SENTINEL = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]{1,2})?")
_GROUP_SEPARATORS = " \u00a0\u202f\u2009'\u2019"
_OTHER_MARK = {".": ",", ",": "."}


def _pattern(mark: str) -> str:
    gap = f"[{_OTHER_MARK[mark]}{_GROUP_SEPARATORS}]"
    # Indian grouping has pairs before the last group: 12,34,567.
    whole = rf"(\d+|[1-9]\d{{0,2}}({gap}\d{{3}})+|[1-9]\d?(,\d\d)+{gap}\d{{3}})"
    return rf"^[+\-\x{{2212}}]?({whole}([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?$"


_PATTERNS = {mark: _pattern(mark) for mark in _OTHER_MARK}


def matching(text: Any, pattern: str) -> Mask:
    return np.asarray(pc.match_substring_regex(text.fill_null(""), pattern), dtype=bool)


class Numbers:
    """Parses one table's numbers. A column keeps the first decimal mark detected in it.

    If all its values are ambiguous, like 1,234, the other `columns` decide, or else the user must.
    Each comes with its own sentinels.
    """

    def __init__(self, columns: Mapping[str, Sentinels], separator: str, reading: ReadOptions) -> None:
        self._columns = list(columns)
        self._separator = separator
        self._decimal = reading.decimal
        self._missing_texts = [*MISSING_NUMBER, *reading.missing]
        self._missing_numbers = [float(text) for text in reading.missing if _SENTINEL.fullmatch(text)]
        self._sentinels = defaultdict(Sentinels, columns)
        self._marks: dict[str, str] = {}

    def parse(self, chunk: Chunk, name: str, *alternatives: str) -> Floats:
        """NaN where a cell is missing. The refusal of any other non-number also suggests `alternatives`."""
        text = self._text(chunk, name)
        values = self._parse_text(chunk, name, text)
        if (bad := ~np.isfinite(values) & np.asarray(text.is_valid())).any():
            raise _not_a_number(chunk, name, bad, *alternatives)
        missing = [*self._missing_numbers, *self._sentinels[name].numbers]
        return np.where(np.isin(values, missing), np.nan, values)

    def _parse_text(self, chunk: Chunk, name: str, text: Any) -> Floats:
        cells = chunk.columns[name]
        if (self._decimal or self._marks.get(name)) == "." or not _has(text, "[.,]") or cells.is_number.all():
            with suppress(pa.ArrowInvalid):
                return _floats(text)
        mark = self._decimal or self._detected_mark(chunk, name) or self._mark_from_other_columns(chunk, name)
        plain = pc.replace_substring_regex(text, f"[{_OTHER_MARK[mark]}{_GROUP_SEPARATORS}]", "")
        plain = pc.replace_substring(pc.replace_substring(plain, mark, "."), "\u2212", "-")
        readable = pc.if_else(pc.match_substring_regex(text, _PATTERNS[mark]), plain, None)
        return _floats(pc.if_else(cells.is_number, text, readable))

    def numerals(self, chunk: Chunk, name: str) -> tuple[Mask, Mask]:
        """Returns masks of the numbers (with either decimal mark) and of the other non-missing cells."""
        text = self._text(chunk, name)
        numeral = matching(text, "|".join(_PATTERNS.values()))
        return numeral, ~numeral & np.asarray(text.is_valid())

    def _text(self, chunk: Chunk, name: str) -> Any:
        text = pc.utf8_lower(pc.utf8_trim_whitespace(chunk.columns[name].text))
        missing = [marker.strip().lower() for marker in (*self._missing_texts, *self._sentinels[name].words)]
        return pc.if_else(pc.is_in(text, pa.array(missing)), None, text)

    def _parseable(self, chunk: Chunk, name: str) -> tuple[Mask, Mask]:
        """Returns masks of the text cells that parse with a decimal point, and with a decimal comma."""
        text, is_text = self._text(chunk, name), ~chunk.columns[name].is_number
        return matching(text, _PATTERNS["."]) & is_text, matching(text, _PATTERNS[","]) & is_text

    def _detected_mark(self, chunk: Chunk, name: str) -> str | None:
        if name not in self._marks:
            point, comma = self._parseable(chunk, name)
            if (point != comma).any():
                self._marks[name] = "." if point.sum() >= comma.sum() else ","
        return self._marks.get(name)

    def _mark_from_other_columns(self, chunk: Chunk, name: str) -> str:
        text = self._text(chunk, name)
        ambiguous = self._parseable(chunk, name)[0] & matching(text, "[.,]")
        if not ambiguous.any():
            return "."
        detected = {self._detected_mark(chunk, other) for other in self._columns} - {None}
        if detected == {","} and self._separator != ",":
            return self._marks.setdefault(name, ",")
        ordinary = not detected and self._separator != ";" and not _has(text.filter(ambiguous), ",")
        if ordinary or detected == {"."}:
            return self._marks.setdefault(name, ".")
        row = int(ambiguous.argmax())
        raise InvalidInput(
            f"In the column {shown(name)}, {chunk.place(row)}, {shown(text[row].as_py())} may be a fraction "
            "or thousands; say which mark is decimal with --decimal . or --decimal ,"
        )


def _not_a_number(chunk: Chunk, name: str, bad: Mask, *alternatives: str) -> InvalidInput:
    row, count = int(bad.argmax()), int(bad.sum())
    value = chunk.columns[name].text[row].as_py().strip()
    others = f" (nor are {count - 1:,} more)" if count > 1 else ""
    remedy = f"fix it, or count it as missing with --missing {shown(value)}"
    if len(chunk.columns[name].text.filter(bad).unique()) > _MAX_MISSING_MARKERS:
        remedy = "write bare numbers, without units or currency signs"
    return InvalidInput(
        f"In the column {shown(name)}, {chunk.place(row)}, {shown(value)} is not a plain number{others}; "
        f"{', or '.join([remedy, *alternatives])}."
    )


def _has(text: Any, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(text, pattern)).as_py())


def _floats(text: Any) -> Floats:
    return np.asarray(text.cast(pa.float64()).to_numpy(zero_copy_only=False))
