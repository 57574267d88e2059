"""pandas columns, taken at their own types, as training data or as columns to score."""

from collections.abc import Callable, Sequence
from datetime import date
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import (
    infer_dtype,
    is_bool_dtype,
    is_complex_dtype,
    is_datetime64_any_dtype,
    is_numeric_dtype,
    is_object_dtype,
)

from whyso.errors import InvalidInput, shown
from whyso.schema import Coded, Column, Feature, Floats, Ints, Mask, Schema, Target, number_text, spellings
from whyso.schema.dates import EXAMPLES, encode_date, encode_dates
from whyso.schema.derived import date_advice
from whyso.schema.sentinels import Sentinels
from whyso.schema.spec import ColumnSpec, Spec
from whyso.schema.vocabulary import composed
from whyso.tables.datasets.dataset import Dataset
from whyso.tables.datasets.profiles import with_profiles
from whyso.tables.limits import check_categories, check_classes, check_columns

_NUMBER_KINDS = ("integer", "floating", "mixed-integer-float", "decimal")


def dataset_of(
    frame: pd.DataFrame,
    answers: "pd.Series[Any]",
    weights: Floats | None = None,
    *,
    regression: bool = False,
    positive: str | None = None,
    threshold: float | None = None,
    spec: Spec | None = None,
    place: Callable[[int], str] = "row {}".format,
) -> Dataset:
    """Number columns become numeric features; category, text and boolean columns become categorical ones.

    The `spec` must use the frame's own spelling of each name. `place` names a row in a refusal.
    """
    spec = spec or Spec()
    columns = dict(zip(column_names(frame), range(frame.shape[1]), strict=True))
    check_columns(len(columns))
    ignored = tuple(name for name in columns if spec.leaves_out(name))
    names = [name for name in columns if name not in ignored]
    if ignored and not names:
        raise InvalidInput("The spec ignores every column, so none is left to learn from.")
    numbered = np.arange(len(frame))
    if len(frame) != len(answers):
        raise InvalidInput(f"The table has {len(frame):,} rows but {len(answers):,} labels.")
    if weights is not None:
        counted, weights = _usable_weights(weights, len(frame))
        frame, answers, numbered = frame[counted], answers[counted], numbered[counted]
    if not len(frame):
        raise InvalidInput("There are no rows to learn from.")
    features, rows = [], np.empty((len(frame), len(names) + len(spec.derived)), order="F")
    for position, name in enumerate(names):
        feature, rows[:, position] = _feature(name, frame.iloc[:, columns[name]], spec[name])
        features.append(feature)
    title = None if answers.name is None else str(answers.name)
    classes, labels = ((), _amounts(title, answers)) if regression else _classes(title, answers)
    counts = np.bincount(labels.astype(np.int64), weights).astype(float).tolist() if classes else ()
    schema = Schema(tuple(features), Target(title, classes, tuple(counts)), ignored)
    schema = spec.applied_to(schema, positive, threshold)
    for position, formula in schema.formulas.items():
        rows[:, position] = formula(rows)
    for feature, column in zip(schema.features, rows.T, strict=True):
        _check_bounds(feature, column, lambda row: place(int(numbered[row])))
    return Dataset.of(with_profiles(schema, rows), rows, labels, weights)


def columns_of(frame: pd.DataFrame, needed: Sequence[Feature]) -> dict[str, Column]:
    """Binds the needed columns by name, and ignores all others."""
    labels = dict(zip(column_names(frame), frame.columns, strict=True))
    labels = {composed(name): label for name, label in labels.items()} | labels
    names = [f.name if f.name in labels else composed(f.name) for f in needed]
    return {f.name: _column(f, frame[labels[n]]) for f, n in zip(needed, names, strict=True) if n in labels}


def column_names(frame: pd.DataFrame) -> list[str]:
    names = list(map(str, frame.columns))
    if len(set(names)) < len(names):
        raise InvalidInput(f"Two columns are named {shown(pd.Index(names).value_counts().idxmax())}.")
    return names


def _holds_numbers(column: "pd.Series[Any]") -> bool:
    if is_object_dtype(dtype := column.dtype):
        return infer_dtype(column, skipna=True) in _NUMBER_KINDS
    return is_numeric_dtype(dtype) and not is_bool_dtype(dtype) and not is_complex_dtype(dtype)


def _numbers(column: "pd.Series[Any]") -> Floats:
    return column.to_numpy(dtype=np.float64, na_value=np.nan)


def _moments(column: "pd.Series[Any]") -> NDArray[np.datetime64]:
    """Those with a time zone come in UTC."""
    return column.to_numpy(dtype="datetime64[s]", na_value=np.datetime64("NaT"))


def _distinct(column: "pd.Series[Any]") -> tuple[Ints, Sequence[object]]:
    try:
        codes, values = column.factorize()
    except TypeError:
        raise InvalidInput(
            f"The column {shown(column.name)} holds lists or objects, not plain values."
        ) from None
    # Bands from pd.cut, and whatever else the user has declared a category, go by their text.
    declared = isinstance(column.dtype, pd.CategoricalDtype)
    return codes, [str(value) if declared and not spellings(value) else value for value in values.tolist()]


def _column(feature: Feature, column: "pd.Series[Any]") -> Column:
    if feature.is_date and is_datetime64_any_dtype(column.dtype):
        return _moments(column)
    return _numbers(column) if feature.numeric and _holds_numbers(column) else Coded(*_distinct(column))


def _feature(name: str, column: "pd.Series[Any]", spec: ColumnSpec) -> tuple[Feature, Floats]:
    if spec.kind == "date":
        return Feature(name, "date"), _dates(name, column, Sentinels(spec.missing))
    if spec.missing:
        column = without_sentinels(column, Sentinels(spec.missing))
    if spec.kind == "numeric" and not _holds_numbers(column):
        column = _declared_numeric(name, column)
    if spec.kind != "nominal" and _holds_numbers(column):
        numbers = _numbers(column)
        if (infinite := np.isinf(numbers)).any():
            raise InvalidInput(f"The column {shown(name)} is infinite in row {infinite.argmax()}.")
        return Feature(name, "numeric"), numbers
    values, encoded = _categories(name, column)
    check_categories(name, len(values))
    return Feature(name, "nominal", values), encoded


def _dates(name: str, column: "pd.Series[Any]", sentinels: Sentinels) -> Floats:
    if is_datetime64_any_dtype(column.dtype):
        seconds = encode_dates(_moments(column))
    else:
        codes, distinct = _distinct(column)
        encoded = [np.nan if value in sentinels else encode_date(value) for value in distinct]
        if None in encoded:
            raise InvalidInput(
                f"The column {shown(name)} takes dates such as {EXAMPLES}, but it holds "
                f"{shown(distinct[encoded.index(None)])}; convert it with pandas.to_datetime."
            )
        seconds = np.array([*encoded, np.nan])[codes]
    return np.where(np.isin(seconds, sentinels.dates), np.nan, seconds)


def without_sentinels(column: "pd.Series[Any]", sentinels: Sentinels) -> "pd.Series[Any]":
    if _holds_numbers(column):
        return column.mask(np.isin(_numbers(column), sentinels.numbers))
    codes, distinct = _distinct(column)
    return column.mask(np.array([*(value in sentinels for value in distinct), False])[codes])


def _declared_numeric(name: str, column: "pd.Series[Any]") -> "pd.Series[Any]":
    for value in _distinct(column)[1]:
        if isinstance(value, bool) or not isinstance(value, Real):
            raise InvalidInput(f"The spec says that {shown(name)} is numeric, but it holds {shown(value)}.")
    return column.astype("Float64")


def _check_bounds(feature: Feature, numbers: Floats, place: Callable[[int], str]) -> None:
    low, high = feature.bounds
    if feature.bounds_text and (outside := (numbers < low) | (numbers > high)).any():
        row, more = int(outside.argmax()), int(outside.sum()) - 1
        others = f" (and {more:,} more are outside)" if more else ""
        remedy = "" if feature.derived else "; if that means unknown, list it in the spec's missing"
        raise InvalidInput(
            f"The column {shown(feature.name)} takes numbers {feature.bounds_text}, "
            f"but {place(row)} has {number_text(numbers.item(row))}{others}{remedy}."
        )


def _categories(name: str | None, column: "pd.Series[Any]") -> tuple[tuple[str, ...], Floats]:
    """The sorted texts of a column's values, and each row's place among them, or NaN."""
    codes, distinct = _distinct(column)
    texts = []
    for value in distinct:
        if isinstance(value, date):
            raise InvalidInput(
                f"The column {shown(name)} holds dates; leave it out, or {date_advice(str(name))}."
            )
        if not (spelled := spellings(value)):
            raise InvalidInput(
                f"The column {shown(name)} holds {shown(value)}, which is neither a number nor a category; "
                "convert the column, or leave it out."
            )
        texts.append(spelled[0])
    places = {text: place for place, text in enumerate(sorted(set(texts)))}
    return tuple(places), np.array([*(places[text] for text in texts), np.nan])[codes]


def _classes(name: str | None, answers: "pd.Series[Any]") -> tuple[tuple[str, ...], Floats]:
    classes, labels = _categories(name, answers)
    check_classes(name or "y", len(classes))
    if (unlabelled := np.isnan(labels)).any():
        raise InvalidInput(f"The label of row {unlabelled.argmax()} is missing.")
    if len(classes) < 2:
        raise InvalidInput(f"The target has only one class, {shown(classes[0])}: there is nothing to learn.")
    return classes, labels


def _amounts(name: str | None, answers: "pd.Series[Any]") -> Floats:
    if not _holds_numbers(answers) or not (np.abs(amounts := _numbers(answers)) <= 1e100).all():
        raise InvalidInput(f"The target {shown(name)} must hold a number within ±1e100 in every row.")
    return amounts


def _usable_weights(weights: Floats, count: int) -> tuple[Mask, Floats]:
    """The rows that weigh anything, and their weights."""
    if weights.shape != (count,):
        raise InvalidInput(f"There must be one weight for each of the {count:,} rows.")
    if (bad := ~((weights >= 0) & (weights <= 1e12))).any():
        raise InvalidInput(f"Weights lie between 0 and 1e12, and row {bad.argmax()} has {weights[bad][0]}.")
    if not (counted := weights > 0).any():
        raise InvalidInput("Every weight is zero, so there are no rows to learn from.")
    # Learners read weights as row counts, so shares that add up to 1 would look like a single row.
    return counted, weights[counted] / min(float(weights[counted].mean()), 1.0)
