"""What a training column holds: numbers, categories, or nothing to learn from."""

import re

import numpy as np
import pyarrow as pa

from whyso.errors import shown
from whyso.schema.types import Floats, Mask
from whyso.tables.columns.categories import Categories
from whyso.tables.columns.numbers import matching
from whyso.tables.table import Cells

# Up to this many different numbers beside a word, such as 2, 4 and more, are a scale of categories.
_MAX_STEPS = 10
_MIN_IDENTIFIERS = 10
_MANY_VALUES = 100
_WORDS_OF_A_SENTENCE = 5

_LEADING_ZERO = r"^\s*0\d+\s*$"
_LONG_DIGITS = r"^\d{16,}$"
_ADORNED_NUMBER = r"^[\s(+\-\x{2212}\p{Sc}]*\p{Nd}[\p{Nd}.,\pZ]*[\s)%\-\p{Sc}]*$"
# Dates, versions and addresses.
_DOTTED_NAME = r"^\s*\d+(\.\d+){2,}\s*$"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = (
    r"(?i)^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?"
    rf"|\d\d?[ -]{_MONTH}[ -]\d\d(\d\d)?|{_MONTH} \d\d?,? \d{{4}})([ t]\d\d?:\d\d.*)?$"
)
_TIME = r"^\d\d?:\d\d"
_WITH_UNIT = re.compile(r"[+-]?\d[\d.,]*\s?([^\d\s.,]{1,8})")
_IDENTIFIER_NAME = re.compile(
    r"(?i:(^|[\W_])(id|key|no|nr|number)\.?$|^id[\W_]|^(#|row|index|__index_level_\d__|unnamed: 0)$)"
    r"|[a-z]I[dD]$"
)


def codes(cells: Cells) -> Mask:
    """007 is not the number 7; nor are long runs of digits numbers, if as numbers two would become one."""
    long = matching(cells.text, _LONG_DIGITS)
    distinct = cells.text.filter(long).unique().to_pylist()
    merging = len(set(map(float, distinct))) < len(distinct)
    return matching(cells.text, _LEADING_ZERO) | (long & merging)


def means_numbers(cells: Cells, numeral: Mask, other: Mask) -> bool:
    """Whether a column with cells that are not numbers is still one of amounts, and so has a mistake."""
    amount = numeral | (matching(cells.text, _ADORNED_NUMBER) & ~matching(cells.text, _DOTTED_NAME))
    word = other & ~amount
    if not amount.any():
        return False
    amounts, words = (len(cells.text.filter(chosen).unique()) for chosen in (amount, word))
    if amounts <= _MAX_STEPS:
        stray = other.sum() == 1 or (numeral.any() and not words)
        return bool(amounts > 1 and amount.sum() > word.sum() and stray)
    return bool(words <= 3 or amount.sum() >= 9 * word.sum())


def objection_to_numbers(name: str, values: Floats) -> str | None:
    known = values[~np.isnan(values)]
    if not len(known):
        return "is empty"
    distinct = len(known) >= _MIN_IDENTIFIERS and len(np.unique(known)) == len(known)
    if _IDENTIFIER_NAME.search(name) and distinct and (known == np.floor(known)).all():
        return "looks like an identifier"
    return None


def objection_to_categories(categories: Categories) -> str | None:
    values, rows = categories.values, int(categories.known.sum())
    if not values:
        return "is empty"
    if matching(pa.array(values), _DATE).mean() >= 0.9:
        return "holds dates (to use them, add a column of numbers, such as an age in days)"
    if len(values) > _MAX_STEPS and _share_a_unit(values):
        return f"holds amounts with a unit, such as {shown(values[0])} (to use them, remove the unit)"
    nearly_all_differ = rows >= _MIN_IDENTIFIERS and len(values) > 0.9 * rows
    if nearly_all_differ or len(values) > max(_MANY_VALUES, rows / 2):
        if matching(pa.array(values), _TIME).all():
            return "holds times (to use them, add a column of numbers, such as the hour)"
        wordy = np.mean([len(value.split()) for value in values]) >= _WORDS_OF_A_SENTENCE
        return "looks like free text" if wordy else "looks like an identifier"
    return None


def _share_a_unit(values: list[str]) -> bool:
    units = {found and found[1] for found in map(_WITH_UNIT.fullmatch, values)}
    return len(units) == 1 and None not in units
