"""Parses dates and times in the spellings that people save."""

import re
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from whyso.errors import InvalidInput, shown
from whyso.schema.dates import date_text, decode_dates, encode_date
from whyso.schema.sentinels import Sentinels
from whyso.tables.columns.numbers import MISSING_NUMBER
from whyso.tables.read_options import ReadOptions
from whyso.tables.table import Chunk

_DAY_FIRST, _MONTH_FIRST = "day-first", "month-first"
# A year of two digits is the one from this year up.
_CENTURY_START = 1950

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
_YEAR = r"(?P<year>\d{4}|\d\d)"
_DAY = r"(?P<day>\d\d?)(st|nd|rd|th|\.)?"
_MONTH_NAME = r"(?P<month>[a-z]+)\.?"
_TIME = (
    r"((,? |t)(?P<hour>\d\d?):(?P<minute>\d\d)(:(?P<second>\d\d)([.,]\d+)?)? ?(?P<half>am|pm)?"
    r" ?(z|utc|gmt)?(?P<offset>[+-]\d\d(:?\d\d)?)?)?"
)
_SPELLINGS = [
    re.compile(rf"((mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?{date}{_TIME}", re.ASCII)
    for date in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        rf"(?P<first>\d\d?)[-/.] ?(?P<next>\d\d?)[-/.] ?{_YEAR}",
        rf"{_DAY}[-/ ]?{_MONTH_NAME},?[-/ ]?{_YEAR}",
        rf"{_MONTH_NAME}[-/ ]{_DAY},?[-/ ]{_YEAR}",
    )
]


class _Readings(NamedTuple):
    """A text's seconds in each order, or None where it is no date in that order."""

    day_first: float | None
    month_first: float | None
    short_year: bool = False


class Dates:
    """Parses one table's dates. A column keeps the first order of day and month that its values prove."""

    def __init__(self, reading: ReadOptions) -> None:
        self._reading = reading
        self._missing = {*MISSING_NUMBER, "nat", *(marker.strip().lower() for marker in reading.missing)}
        self._orders: dict[str, str] = {}
        self._short_years: set[str] = set()

    def parse(self, chunk: Chunk, name: str, sentinels: Sentinels) -> NDArray[np.datetime64]:
        """NaT where a cell is missing."""
        encoded = chunk.columns[name].text.dictionary_encode()
        texts, codes = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
        known = (
            (code, text)
            for code, text in enumerate(texts)
            if text.strip().lower() not in self._missing and text not in sentinels
        )
        readings = {code: _readings(text) for code, text in known}
        order, seconds = self._order(name, readings), np.full(len(texts), np.nan)
        for code, own in readings.items():
            value = own.month_first if order == _MONTH_FIRST else own.day_first
            if value is None or (order is None and own.day_first != own.month_first):
                place = chunk.place(int((codes == code).argmax()))
                raise InvalidInput(
                    f"In the column {shown(name)}, {place}, {shown(texts[code])} {_problem(own, order)}."
                )
            seconds[code] = np.nan if value in sentinels.dates else value
            if own.short_year and name not in self._short_years:
                self._short_years.add(name)
                self._reading.notify(
                    f"In {shown(name)}, years of two digits count from {_CENTURY_START} to "
                    f"{_CENTURY_START + 99}: {shown(texts[code])} is {date_text(value)}."
                )
        return decode_dates(seconds[codes])

    def _order(self, name: str, readings: dict[int, _Readings]) -> str | None:
        for own in readings.values():
            if (own.day_first is None) != (own.month_first is None):
                self._orders.setdefault(name, _MONTH_FIRST if own.day_first is None else _DAY_FIRST)
                break
        return self._reading.dates or self._orders.get(name)


def _problem(readings: _Readings, order: str | None) -> str:
    if readings.day_first is None and readings.month_first is None:
        return "is not a date such as 2024-03-31; fix it, or count it as missing with --missing"
    if order is None:
        return f"has an ambiguous day and month; add --dates {_DAY_FIRST} or --dates {_MONTH_FIRST}"
    return f"is not a {order} date, as the column's dates are taken to be"


def _readings(text: str) -> _Readings:
    if (seconds := encode_date(text)) is not None:
        return _Readings(seconds, seconds)
    plain = " ".join(text.lower().split())
    if not (found := next(filter(None, (spelling.fullmatch(plain) for spelling in _SPELLINGS)), None)):
        return _Readings(None, None)
    parts = found.groupdict("")
    day, month = parts.get("day") or parts["first"], parts.get("month") or parts["next"]
    day_first = _seconds(day, month, parts)
    month_first = _seconds(month, day, parts) if "first" in parts else day_first
    return _Readings(day_first, month_first, len(parts["year"]) == 2)


def _seconds(day: str, month: str, parts: dict[str, str]) -> float | None:
    year, hour, minute, second = (int(parts[key] or 0) for key in ("year", "hour", "minute", "second"))
    if len(parts["year"]) == 2:
        year = _CENTURY_START + (year - _CENTURY_START) % 100
    if parts["half"] and 1 <= hour <= 12:
        hour = hour % 12 + 12 * (parts["half"] == "pm")
    with suppress(ValueError):
        moment = datetime(year, _MONTHS.get(month) or int(month), int(day), hour, minute, second)
        return encode_date(moment.isoformat() + parts["offset"])
    return None
