"""Parses numbers with a decimal point or comma, and optional thousands separators."""

import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whyso.errors import InvalidInput, argument, shown
from whyso.schema import Feature, Floats, Mask, number_text
from whyso.schema.sentinels import Sentinels
from whyso.tables.columns.units import PERCENT, allows, commonest_unit, is_currency, split_units
from whyso.tables.read_options import ReadOptions
from whyso.tables.table import Chunk, concatenated

_SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!")
# Databases write \N.
MISSING_NUMBER = ("", "?", "na", "n/a", "nan", "null", "none", "\\n", *_SPREADSHEET_ERRORS)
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
    Each comes with its own sentinels. When scoring, `features` says what each column held in training.
    `units` holds the unit of each parsed column that has one.
    """

    def __init__(
        self,
        columns: Mapping[str, Sentinels],
        separator: str,
        reading: ReadOptions,
        features: Mapping[str, Feature] | None = None,
    ) -> None:
        self._features, self._notify = features or {}, reading.notify
        self.units: dict[str, str] = {}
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
        values, unit = self._parse_text(chunk, name, text)
        if (bad := ~np.isfinite(values) & np.asarray(text.is_valid())).any():
            raise self._not_a_number(chunk, name, bad, *alternatives)
        if unit and name not in self.units:
            self.units[name] = unit
            row = int(np.asarray(pc.match_substring(text.fill_null(""), unit[0])).argmax())
            cell, number = chunk.columns[name].text[row].as_py().strip(), number_text(values.item(row))
            self._notify(f"In {shown(name)}, {shown(cell)} is read as {number}, and the others likewise.")
        missing = [*self._missing_numbers, *self._sentinels[name].numbers]
        return np.where(np.isin(values, missing), np.nan, values)

    def _parse_text(self, chunk: Chunk, name: str, text: Any) -> tuple[Floats, str]:
        """Returns the numbers, with NaN for any other cell, and their unit."""
        cells = chunk.columns[name]
        if (self._decimal or self._marks.get(name)) == "." or not _has(text, "[.,]") or cells.is_number.all():
            with suppress(pa.ArrowInvalid):
                return _floats(text), ""
        bare, units = split_units(text)
        unit = self._unit(chunk, name, units)
        mark = self._decimal or self._detected_mark(chunk, name) or self._implied_mark(chunk, name, unit)
        plain, own = _plain(bare, mark), pc.equal(units, "")
        if unit == PERCENT:
            # Dividing by 100 could differ in the last digit from what a workbook stores.
            plain = pc.if_else(
                pc.match_substring(plain, "e"), None, pc.binary_join_element_wise(plain, "e-2", "")
            )
            # Among percentages, a bare 7 may mean 7% or 700%.
            own = pc.match_substring_regex(bare, r"^[0.,]+$")
        readable = pc.if_else(pc.or_(own, pc.equal(units, unit)), plain, None)
        return _floats(pc.if_else(cells.is_number, text, readable)), unit

    def _unit(self, chunk: Chunk, name: str, units: Any) -> str:
        """The unit that the column's cells may have. `units` is null where a cell is missing."""
        unit, share = commonest_unit(units.drop_null())
        if not unit:
            return ""
        if name in self.units:
            return self.units[name]
        if name in self._features:
            return unit if allows(self._features[name], unit) else ""
        # One 3l among bare numbers is a slip, not litres. A workbook's own percentages are bare.
        stored = unit == PERCENT and chunk.columns[name].is_number.any()
        return unit if share > 0.5 or stored or is_currency(unit) else ""

    def numerals(self, chunk: Chunk, name: str) -> tuple[Mask, Mask]:
        """Returns masks of the numbers (with either decimal mark) and of the other non-missing cells."""
        text = self._text(chunk, name)
        numeral = matching(text, "|".join(_PATTERNS.values()))
        return numeral, ~numeral & np.asarray(text.is_valid())

    def _text(self, chunk: Chunk, name: str) -> Any:
        text = chunk.columns[name].text
        missing = [marker.strip().lower() for marker in (*self._missing_texts, *self._sentinels[name].words)]
        if pc.all(pc.ascii_is_decimal(text)).as_py() and not any(map(str.isdecimal, missing)):
            return text
        text = pc.utf8_lower(pc.utf8_trim_whitespace(text))
        return pc.if_else(pc.is_in(text, pa.array(missing)), None, text)

    def _parseable(self, chunk: Chunk, name: str) -> tuple[Mask, Mask]:
        """Returns masks of the text cells that parse with a decimal point, and with a decimal comma."""
        text, is_text = split_units(self._text(chunk, name))[0], ~chunk.columns[name].is_number
        return matching(text, _PATTERNS["."]) & is_text, matching(text, _PATTERNS[","]) & is_text

    def _detected_mark(self, chunk: Chunk, name: str) -> str | None:
        if name not in self._marks:
            point, comma = self._parseable(chunk, name)
            if (point != comma).any():
                self._marks[name] = "." if point.sum() >= comma.sum() else ","
        return self._marks.get(name)

    def _implied_mark(self, chunk: Chunk, name: str, unit: str) -> str:
        text, _ = split_units(self._text(chunk, name))
        ambiguous = self._parseable(chunk, name)[0] & matching(text, "[.,]")
        if not ambiguous.any():
            return "."
        detected = {self._detected_mark(chunk, other) for other in self._columns} - {None}
        if detected == {","} and self._separator != ",":
            return self._marks.setdefault(name, ",")
        # Money seldom has three decimals, so $1,234 is thousands.
        usual = is_currency(unit) or not _has(text.filter(ambiguous), ",")
        if detected == {"."} or (not detected and self._separator != ";" and usual):
            return self._marks.setdefault(name, ".")
        row = int(ambiguous.argmax())
        cell = shown(chunk.columns[name].text[row].as_py())
        if unit != PERCENT and (mark := self._mark_within_range(name, text.filter(ambiguous))):
            self._notify(
                f"In {shown(name)}, {cell} is read with the decimal mark '{mark}', to fit the model's range."
            )
            return self._marks.setdefault(name, mark)
        raise InvalidInput(
            f"In the column {shown(name)}, {chunk.place(row)}, {cell} may be a fraction or thousands; "
            "say which mark is decimal with --decimal . or --decimal ,"
        )

    def _mark_within_range(self, name: str, text: Any) -> str | None:
        """Training may have had more to go on than a short file, or a long one's first rows."""
        if not (profile := name in self._features and self._features[name].profile):
            return None
        readings = {mark: _floats(_plain(text, mark)) for mark in _OTHER_MARK}
        fitting = [
            mark for mark, own in readings.items() if profile.low <= own.min() <= own.max() <= profile.high
        ]
        return fitting[0] if len(fitting) == 1 else None

    def _not_a_number(self, chunk: Chunk, name: str, bad: Mask, *alternatives: str) -> InvalidInput:
        row, count = int(bad.argmax()), int(bad.sum())
        values = pc.utf8_trim_whitespace(chunk.columns[name].text.filter(bad)).unique()
        others = f" (nor are {count - 1:,} more)" if count > 1 else ""
        feature = self._features.get(name)
        unit = feature.unit if feature else self._unit(chunk, name, split_units(self._text(chunk, name))[1])
        expected = f"a number in {shown(unit)}" if unit else "a plain number"
        remedies = [f"write them all {'in that unit' if unit else 'as bare numbers'}", *alternatives]
        if len(values) <= _MAX_MISSING_MARKERS:
            flags = " ".join(f"--missing {argument(value)}" for value in values.to_pylist())
            remedies[0] = f"fix it, or add {flags} to count it as missing"
        return InvalidInput(
            f"In the column {shown(name)}, {chunk.place(row)}, {shown(values[0].as_py())} is not {expected}"
            f"{others}; {', or '.join(remedies)}."
        )


def _plain(text: Any, mark: str) -> Any:
    """The numbers as a program writes them, and null for any other cell."""
    plain = pc.replace_substring_regex(text, f"[{_OTHER_MARK[mark]}{_GROUP_SEPARATORS}]", "")
    plain = pc.replace_substring(pc.replace_substring(plain, mark, "."), "\u2212", "-")
    return pc.if_else(pc.match_substring_regex(text, _PATTERNS[mark]), plain, None)


def _has(text: Any, pattern: str) -> bool:
    return bool(pc.match_substring_regex(concatenated(text.drop_null()), pattern)[0].as_py())


def _floats(text: Any) -> Floats:
    return np.asarray(text.cast(pa.float64()).to_numpy(zero_copy_only=False))
