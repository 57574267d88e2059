"""Traces each of an estimator's inputs back through a pipeline to its raw column.

Only the structure is read here. What a step computes is found by running it.
"""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from sklearn import preprocessing
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline

from whyso.errors import InvalidInput, shown


@dataclass(frozen=True, eq=False)
class Transformed:
    """A column inside a pipeline. It depends on the raw column `source` alone."""

    source: int
    categories: Any = None  # those of the encoder that it came through
    scaled: bool = False
    indicator: bool = False  # holds only whether the source is missing
    null: float | None = np.nan  # the missing-value marker that the steps expect
    least: float | None = None  # the least raw number that its logarithm takes

    @property
    def is_raw(self) -> bool:
        """Whether a known number reaches the estimator as it is."""
        return not (self.scaled or self.indicator)


Columns: TypeAlias = list[Transformed]

# Each with the least number that it takes.
_LOGARITHMS: dict[np.ufunc, float] = {np.log: 0.0, np.log1p: -1.0, np.log2: 0.0, np.log10: 0.0}


def unsupported(what: str, remedy: str = "") -> InvalidInput:
    return InvalidInput(f"whyso cannot reproduce {what}{f'; {remedy}' if remedy else ''}.")


def steps_of(model: Any) -> Iterator[Any]:
    """Yields the steps of nested pipelines in order, skipping passthroughs."""
    if type(model) is Pipeline:
        for _, step in model.steps:
            yield from steps_of(step)
    elif model not in (None, "passthrough"):
        yield model


def trace(transformer: Any, columns: Columns) -> Columns:
    for step in steps_of(transformer):
        # By exact type, since a subclass may compute anything.
        if type(step) not in _TRACERS:
            known = ", ".join(kind.__name__ for kind in _TRACERS)
            raise unsupported(f"the step {type(step).__name__}", f"it knows {known}")
        columns = _TRACERS[type(step)](step, columns)
    return columns


def _column_transformer(step: Any, columns: Columns) -> Columns:
    outputs: Columns = []
    for _, part, selector in step.transformers_:
        if part != "drop" and (selected := [columns[position] for position in _positions(step, selector)]):
            outputs += trace(part, selected)
    return outputs


def _positions(step: Any, selector: Any) -> list[int]:
    """Resolves a column selector from `transformers_`, where fitting has already called any callable."""
    names = list(getattr(step, "feature_names_in_", []))

    def position(key: Any, offset: int = 0) -> Any:
        return names.index(key) + offset if isinstance(key, str) else key

    positions = np.arange(step.n_features_in_)
    if isinstance(selector, slice):
        # A slice of names includes its end.
        return list(positions[position(selector.start) : position(selector.stop, 1) : selector.step])
    # scikit-learn 1.6 warns that the remainder's selector will change its form; every form is read here.
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        keys = np.array(selector, dtype=object, ndmin=1)
    return list(positions[[position(key) for key in keys]])


def _function(step: Any, columns: Columns) -> Columns:
    if step.func is None:  # A fitted ColumnTransformer holds 'passthrough' in this form.
        return columns
    if not isinstance(step.func, np.ufunc) or step.func not in _LOGARITHMS or step.kw_args:
        known = ", ".join(f"np.{own.__name__}" for own in _LOGARITHMS)
        raise unsupported(f"a FunctionTransformer other than {known}", "compute its columns before the model")
    if any(column.scaled for column in columns):
        raise unsupported("a logarithm that follows a scaler or another logarithm")
    return [replace(column, scaled=True, least=_LOGARITHMS[step.func]) for column in columns]


def _imputer(step: Any, columns: Columns) -> Columns:
    if not pd.isna(step.missing_values):
        raise unsupported(f"a SimpleImputer with missing_values={shown(step.missing_values)}", "use NaN")
    if step.missing_values is None:
        columns = [replace(column, null=None) for column in columns]
    filled = step.keep_empty_features | ~pd.isna(step.statistics_)
    flagged = step.indicator_.features_ if step.add_indicator else []
    kept = [column for column, fill in zip(columns, filled, strict=True) if fill]
    return kept + [replace(columns[position], indicator=True) for position in flagged]


def _scaler(step: Any, columns: Columns) -> Columns:
    if getattr(step, "clip", False):
        raise unsupported(f"a {type(step).__name__} with clip=True")
    return [replace(column, scaled=True) for column in columns]


def _encoder(step: Any, columns: Columns) -> Columns:
    encoded = []
    for column, categories in zip(columns, step.categories_, strict=True):
        if column.indicator:
            encoded.append(column)
        elif column.scaled or column.categories is not None:
            raise unsupported(f"a {type(step).__name__} that follows a scaler or another encoder")
        else:
            null = None if any(category is None for category in categories) else column.null
            encoded.append(replace(column, categories=categories, null=null))
    return encoded


def _one_hot_encoder(step: Any, columns: Columns) -> Columns:
    outputs: Columns = []
    grouped = getattr(step, "infrequent_categories_", [None] * len(columns))
    dropped = [None] * len(columns) if step.drop_idx_ is None else step.drop_idx_
    encoded = _encoder(step, columns)
    for column, known, rare, drop in zip(encoded, step.categories_, grouped, dropped, strict=True):
        outputs += [column] * (len(known) - (0 if rare is None else len(rare) - 1) - (drop is not None))
    return outputs


_TRACERS: dict[type, Callable[[Any, Columns], Columns]] = {
    ColumnTransformer: _column_transformer,
    preprocessing.FunctionTransformer: _function,
    SimpleImputer: _imputer,
    preprocessing.StandardScaler: _scaler,
    preprocessing.MinMaxScaler: _scaler,
    preprocessing.MaxAbsScaler: _scaler,
    preprocessing.RobustScaler: _scaler,
    preprocessing.OneHotEncoder: _one_hot_encoder,
    preprocessing.OrdinalEncoder: _encoder,
}
