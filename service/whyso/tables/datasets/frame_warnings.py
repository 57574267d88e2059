"""Warnings about a DataFrame's columns that the command line would have read otherwise, or set aside."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from whyso.errors import shown
from whyso.schema.sentinels import Sentinels
from whyso.schema.spec import Spec
from whyso.tables.columns import kinds
from whyso.tables.columns.categories import Categories
from whyso.tables.columns.numbers import Numbers
from whyso.tables.datasets.frames import column_names, without_sentinels
from whyso.tables.read_options import ReadOptions
from whyso.tables.table import Cells, Chunk, text_of

_TEXT_KINDS = ("string", "mixed", "mixed-integer")
_NUMBER_KINDS = ("integer", "floating", "mixed-integer-float")


def typing_warnings(frame: pd.DataFrame, spec: Spec) -> Iterator[str]:
    """A column whose type was chosen on purpose, in the spec or as `category`, gets none."""
    for name, (_, column) in zip(column_names(frame), frame.items(), strict=True):
        if spec[name].ignore or spec[name].kind or spec[name].required:
            continue
        if spec[name].missing:
            column = without_sentinels(column, Sentinels(spec[name].missing))
        kind = infer_dtype(column, skipna=True)
        if kind in _TEXT_KINDS and (message := _text_warning(name, column)):
            yield message
        elif kind in _NUMBER_KINDS:
            numbers = column.to_numpy(dtype=np.float64, na_value=np.nan)
            if not np.isnan(numbers).all() and (why := kinds.numeric_skip_reason(name, numbers)):
                yield _unusable(name, why, "numeric")


def _text_warning(name: str, column: "pd.Series[Any]") -> str | None:
    texts = [text_of(value) for value in column.dropna().tolist()]
    cells = Cells.of_values(texts)
    chunk = Chunk({name: cells}, np.arange(len(texts)), "row")
    numeral, other = Numbers({}, ",", ReadOptions()).numerals(chunk, name)
    if kinds.holds_numbers(cells, numeral, other) and not kinds.digit_codes(cells).any():
        cause = "" if numeral.all() else f" (one cell is {shown(texts[int(numeral.argmin())])})"
        # Coercion would blank every cell that has a sign, a separator or a unit.
        bare = pd.to_numeric(pd.Series(texts), errors="coerce").notna().to_numpy()
        first = "" if bare.any() and bare[numeral].all() else "remove its signs and separators, then "
        return (
            f"The column {shown(name)} holds numbers as text{cause}, so each value "
            f"is a category. To use the numbers, {first}convert it with "
            f'pd.to_numeric(X[{name!r}], errors="coerce"); if they are codes, give it the type "category".'
        )
    categories = Categories.of(cells, (), (), keep_case=True)
    why = categories.values and kinds.categorical_skip_reason(name, categories)
    return _unusable(name, why, "nominal") if why else None


def _unusable(name: str, why: str, kind: str) -> str:
    return (
        f"The column {shown(name)} {why}, and the model may only memorise it. Leave it out with "
        f'X.drop(columns={name!r}), or keep it with kind = "{kind}" in the spec.'
    )
