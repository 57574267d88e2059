"""Reads the columns that folds follow: a group, such as the customer, and a time."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from whyso.errors import InvalidInput, shown
from whyso.tables.columns.categories import Categories
from whyso.tables.datasets.dataset import FoldColumn

_MONTH_FORMATS = ("%Y-%m", "%Y/%m", "%m/%Y", "%b-%Y", "%b-%y", "%b %Y", "%B %Y")
_QUARTER_OR_WEEK = re.compile(r"\d{4}[- ]?(Q[1-4]|W\d\d)")


def group_column(name: str, categories: Categories, notify: Callable[[str], None]) -> FoldColumn:
    codes, lone = categories.codes.copy(), np.flatnonzero(~categories.known)
    if len(lone):
        notify(f"Rows without a value in {shown(name)} are each a group of their own: {len(lone):,}.")
    codes[lone] = len(categories.values) + np.arange(len(lone))
    return FoldColumn(name, codes, [*categories.values, *[""] * len(lone)])


def time_column(
    name: str, categories: Categories, times: NDArray[Any], place: Callable[[int], str]
) -> FoldColumn:
    """`times` are numbers or dates, and `categories` the same as written."""
    if (unknown := pd.isna(times) | ~categories.known).any():
        raise InvalidInput(
            f"--time needs every row's time, and {shown(name)} has none on {place(int(unknown.argmax()))}."
        )
    _, firsts, codes = np.unique(times, return_index=True, return_inverse=True)
    return FoldColumn(name, codes, [categories.values[code] for code in categories.codes[firsts]])


def period_order(texts: Sequence[str]) -> NDArray[Any] | None:
    """What sorts months, quarters or weeks in time. None for other texts.

    >>> period_order(["Jan-2016", "Dec-2015"]).argsort().tolist(), period_order(["2016-01-31"])
    ([1, 0], None)
    """
    if texts and all(map(_QUARTER_OR_WEEK.fullmatch, texts)):
        return np.array([int(re.sub(r"\D", "", text)) for text in texts])
    for month_format in _MONTH_FORMATS if texts else ():
        with suppress(ValueError):
            return pd.to_datetime(list(texts), format=month_format).to_numpy()
    return None
