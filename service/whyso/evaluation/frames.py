"""`whyso.evaluate`: the figures and the report of `whyso evaluate`, for a table in memory."""

import os
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from whyso.errors import InvalidInput, shown, suggestion
from whyso.evaluation.gathering import Gatherer, check_weights, is_known
from whyso.evaluation.inputs import Inputs
from whyso.evaluation.report.page import Report
from whyso.evaluation.validation import Validation, focus_on
from whyso.inference import DecisionOptions, Pipeline
from whyso.inference.predictor import Predictor
from whyso.models.base import Model
from whyso.pages.tables import FIGURES, written
from whyso.schema import Coded, Column, Feature, Json, NotGiven, UnseenChoice, spellings
from whyso.schema.batch import unseen_notices
from whyso.tables.datasets.frames import column_names, columns_of


class Evaluation(Mapping[str, Any]):
    """Has the keys of `whyso evaluate --json`, also as attributes. A notebook displays it as the report."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._figures: Json = report.validation.as_json(report.inputs.are_training_rows(report.stored.card))

    def __getitem__(self, key: str) -> Any:
        return self._figures[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._figures)

    def __len__(self) -> int:
        return len(self._figures)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._figures:
            raise AttributeError(f"This evaluation has no figure {name!r}.")
        return self._figures[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._figures]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the report, as one HTML file."""
        self._report.save(Path(path))

    def _repr_html_(self) -> str:
        return self._report.fragment()

    def __repr__(self) -> str:
        figures = self._report.validation.figures.items()
        parts = (f"{FIGURES[name][0]} {written(value, FIGURES[name][1])}" for name, value in figures)
        return "<whyso evaluation: " + ", ".join([f"{self['rows']:,} rows", *parts]) + ">"


def evaluate(
    model: Any,
    X: Any,
    y: Any,
    *,
    by: Any = None,
    sample_weight: Any = None,
    positive: object = None,
    adverse: object = None,
    unseen: UnseenChoice | None = None,
) -> Evaluation:
    """Validates a fitted `Classifier`, or a model from `load`, on the rows of `X` and their true labels `y`.

    `by` forms subgroups: a column's name in `X`, a list of names, or a Series or DataFrame of other values.
    `y`, `by` and `sample_weight` go by position, as in scikit-learn.
    """
    predictor = getattr(model, "model_", model)
    if not isinstance(predictor, Predictor):
        raise InvalidInput(f"Give a fitted Classifier, or a model from whyso.load, not {shown(model)}.")
    fitted, frame = predictor.fitted, _frame(X, model, predictor.fitted)
    named, groups = _text(positive), _groups(by, frame)
    gatherer = Gatherer(fitted, "y", list(groups), named)
    labels = _column(gatherer.label, y, len(frame))
    weights = None
    if sample_weight is not None:
        numbers = _column(Feature("sample_weight", "numeric"), sample_weight, len(frame))
        weights = check_weights(np.asarray(numbers), "row {}".format)
    pipeline = Pipeline(fitted, DecisionOptions(unseen or NotGiven.MISSING))
    decisions = pipeline.run(columns_of(frame, fitted.encoder.features), len(frame))
    values = {name: _column(own, groups[name], len(frame)) for name, own in gatherer.groups.items()}
    if not (kept := gatherer.add(decisions.answers, labels, weights, values)).any():
        raise InvalidInput("There are no rows with a label, and a weight above 0, to score on.")
    inputs, notices, frame = Inputs(fitted), list[str](), frame[kept]
    inputs.add(decisions.inputs.rows[kept], lambda own: columns_of(frame, [own]).get(own.name, []))
    counts = decisions.inputs.warning_counts("unseen_category")
    notices += unseen_notices(counts, fitted.schema, pipeline.options.unseen)
    rows = gatherer.rows(notices.append)
    if unlabelled := np.count_nonzero(~is_known(labels)):
        notices.append(f"Rows without a label are left out: {unlabelled:,}.")
    for notice in notices:
        warnings.warn(notice, stacklevel=2)
    validation = Validation(rows, focus_on(rows, gatherer.target, named, _text(adverse), notices.append))
    return Evaluation(Report(predictor.stored, validation, inputs, None, notices))


def _frame(X: Any, owner: Any, model: Model) -> pd.DataFrame:
    """An array has the columns that the model was fitted to, in their order."""
    frame = pd.DataFrame(X)
    names = list(getattr(owner, "feature_names_in_", [feature.name for feature in model.schema.inputs]))
    if isinstance(frame.columns, pd.RangeIndex) and len(names) == frame.shape[1] and "0" not in names:
        return frame.set_axis(names, axis="columns")
    return frame


def _groups(by: Any, frame: pd.DataFrame) -> dict[str, Any]:
    if by is None or isinstance(by, pd.DataFrame | Mapping):
        return {} if by is None else {str(name): values for name, values in by.items()}
    if not isinstance(by, str | list | tuple):
        return {str(getattr(by, "name", None) or "group"): by}
    columns = dict(zip(column_names(frame), frame.columns, strict=True))
    names = [by] if isinstance(by, str) else list(map(str, by))
    for name in names:
        if name not in columns:
            raise InvalidInput(
                f"X has no column {shown(name)} for by{suggestion(name, columns)}; "
                "give the groups themselves as a Series."
            )
    return {name: frame[columns[name]] for name in names}


def _column(feature: Feature, values: Any, count: int) -> Column:
    table = pd.DataFrame(values if np.ndim(values) else [values])
    if table.shape != (count, 1):
        raise InvalidInput(f"{shown(feature.name)} needs one value for each of the {count:,} rows of X.")
    column = columns_of(table.set_axis([feature.name], axis="columns"), [feature])[feature.name]
    if feature.numeric and isinstance(column, Coded) and feature.profile is None and is_known(column).any():
        raise InvalidInput(f"{shown(feature.name)} must hold numbers.")
    return column


def _text(label: object) -> str | None:
    return None if label is None else next(iter(spellings(label)), str(label))
