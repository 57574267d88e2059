"""Type inference: whether a training column is numeric, categorical or unusable."""

import re

import numpy as np
import pyarrow as pa

from whyso.errors import shown
from whyso.schema import Floats, Mask
from whyso.schema.derived import date_advice
from whyso.tables.columns.categories import Categories
from whyso.tables.columns.numbers import matching
from whyso.tables.table import Cells

# A column with a word and at most this many distinct numbers (2, 4, "more") is categorical.
_MAX_LEVELS = 10
_MIN_IDENTIFIERS = 10
_MANY_VALUES = 100
_FREE_TEXT_WORDS = 5

_LEADING_ZERO = r"^\s*0\d+\s*$"
_LONG_DIGITS = r"^\d{16,}$"
_FORMATTED_NUMBER = r"^[\s(+\-\x{2212}\p{Sc}]*\p{Nd}[\p{Nd}.,\pZ]*[\s)%\-\p{Sc}]*$"
# Dates, versions and addresses.
_DOTTED_NAME = r"^\s*\d+(\.\d+){2,}\s*$"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = (
    r"(?i)^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?"
    rf"|\d\d?[ -]{_MONTH}[ -]\d\d(\d\d)?|{_MONTH} \d\d?,? \d{{4}})([ t]\d\d?:\d\d.*)?$"
)
_RANGE = r"(?i)^\s*\d+[a-z]?\s*[-\x{2013}/]\s*\d+[a-z]?\s*$"
_ADDRESS_NAME = re.compile(r"(?i)(^|[\W_])(house|street|flat|door)[\W_]?(num(ber)?|no|nr)?$")
_TIME = r"^\d\d?:\d\d"
_WITH_UNIT = re.compile(r"[+-]?\d[\d.,]*\s?([^\d\s.,]{1,8})")
_IDENTIFIER_NAME = re.compile(
    r"(?i:(^|[\W_])(id|key|no|nr|number)\.?$|^id[\W_]|^(#|row|index|__index_level_\d__|unnamed: 0)$)"
    r"|[a-z]I[dD]$"
)


def digit_codes(cells: Cells) -> Mask:
    """Marks digits that are not numbers: 007, and long strings of digits that would collide as floats."""
    long = matching(cells.text, _LONG_DIGITS)
    distinct = cells.text.filter(long).unique().to_pylist()
    collide = len(set(map(float, distinct))) < len(distinct)
    return matching(cells.text, _LEADING_ZERO) | (long & collide)


def holds_numbers(cells: Cells, numeral: Mask, other: Mask) -> bool:
    """Whether a column is numeric, despite any `other` cells: these then have a unit, or are errors."""
    if not other.any():
        return bool(numeral.any())
    number = numeral | (matching(cells.text, _FORMATTED_NUMBER) & ~matching(cells.text, _DOTTED_NAME))
    word = other & ~number
    if not number.any():
        return False
    numbers, words = (len(cells.text.filter(mask).unique()) for mask in (number, word))
    if numbers <= _MAX_LEVELS:
        stray = other.sum() == 1 or (numeral.any() and not words)
        return bool(numbers > 1 and number.sum() > word.sum() and stray)
    return bool(words <= 3 or number.sum() >= 9 * word.sum())


def unlike_amounts(name: str, cells: Cells, other: Mask) -> Mask:
    """Marks the `other` cells that are no slip, but show the numbers to be labels, as 18-24 does."""
    if _IDENTIFIER_NAME.search(name) or _ADDRESS_NAME.search(name):
        return other & matching(cells.text, r"^\s*\d+[ /-]?\w+\s*$")
    return other & matching(cells.text, _RANGE)


def numeric_skip_reason(name: str, values: Floats) -> str | None:
    known = values[~np.isnan(values)]
    if not len(known):
        return "is empty"
    if not _IDENTIFIER_NAME.search(name) or (known != np.floor(known)).any():
        return None
    return "looks like an identifier" if len(np.unique(known)) == len(known) >= _MIN_IDENTIFIERS else None


def categorical_skip_reason(name: str, categories: Categories) -> str | None:
    values, rows = categories.values, int(categories.known.sum())
    if not values:
        return "is empty"
    if matching(pa.array(values), _DATE).mean() >= 0.9:
        return f"holds dates (to use them, {date_advice(name)})"
    if len(values) > _MAX_LEVELS and _share_a_unit(values):
        return f"holds amounts with a unit, such as {shown(values[0])}"
    nearly_all_differ = rows >= _MIN_IDENTIFIERS and len(values) > 0.9 * rows
    if nearly_all_differ or len(values) > max(_MANY_VALUES, rows / 2):
        if matching(pa.array(values), _TIME).all():
            return "holds times (to use them, add a column of numbers, such as the hour)"
        free_text = np.mean([len(value.split()) for value in values]) >= _FREE_TEXT_WORDS
        return "looks like free text" if free_text else "looks like an identifier"
    return None


def _share_a_unit(values: list[str]) -> bool:
    units = {found and found[1] for found in map(_WITH_UNIT.fullmatch, values)}
    return len(units) == 1 and None not in units
