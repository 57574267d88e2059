"""A version's logged answers beside their outcomes, scored as `evaluate` scores a table."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import orjson
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from whyso.errors import InvalidInput, shown
from whyso.evaluation.gathering import Gatherer, PlainAnswers, is_known
from whyso.evaluation.production.staging import StagedLog
from whyso.evaluation.scored_rows import ScoredRows
from whyso.evaluation.validation import Focus, Validation, focus_on
from whyso.inference import DecisionOptions, Pipeline
from whyso.models.base import Answers, Model
from whyso.models.policy.model import Policy
from whyso.schema import Column, Feature, Json
from whyso.tables.columns.categories import encode_categories
from whyso.tables.table import Cells

_ROWS_AT_ONCE = 50_000
_HIGHER_IS_BETTER = ("auc", "accuracy")
# The intervals rest on the normal approximation.
_FEWEST_FOR_A_VERDICT = 30


@dataclass(frozen=True, eq=False)
class Scored:
    """With each row's decision and period."""

    rows: ScoredRows
    focus: Focus
    ids: NDArray[np.uint64]
    periods: NDArray[np.datetime64]

    def scores(self, period: date | None = None) -> Json | None:
        rows = self.rows if period is None else self.rows.take(np.flatnonzero(self.periods == period))
        return Validation(rows, self.focus).as_json(None) if len(rows) else None


def score_answers(
    log: StagedLog, model: Model, answers: str, positive: str | None, notify: Callable[[str], None]
) -> Scored:
    """`answers` is a query of one version's rows, of which some have an outcome."""
    gatherer = Gatherer(model, "outcomes", positive=positive)
    ids, periods = [], []
    for rows, own in _answered(log, model, answers):
        kept = gatherer.add(own, _labels(gatherer.label, rows["label"]))
        ids.append(np.asarray(rows["id"])[kept])
        periods.append(np.asarray(rows["period"])[kept])
    if not gatherer:
        raise InvalidInput("None of the outcomes is a label.")
    scored = gatherer.rows(notify)
    focus = focus_on(scored, gatherer.target, positive, None, lambda _: None)
    return Scored(scored, focus, np.concatenate(ids), np.concatenate(periods))


def _answered(log: StagedLog, model: Model, answers: str) -> Iterator[tuple[Any, Answers | PlainAnswers]]:
    """A policy is judged on its model's risks, which are not logged, so it answers the records again."""
    again = isinstance(model, Policy)
    shares = [log.probabilities[label] for label in model.schema.target.classes]
    inputs = ["unseen", *map(log.records.name, model.encoder.features)]
    columns = [f"served.{name}" for name in inputs] if again else [f"own.{name}" for name in shares]
    query = f"""
        SELECT {", ".join(["id", "period", "label", "own.prediction", *columns])}
        FROM ({answers}) AS own JOIN labels USING (id) {"JOIN served USING (id)" if again else ""} ORDER BY id
    """
    for rows in log.database.sql(query).to_arrow_reader(_ROWS_AT_ONCE):
        if again:
            yield from _answered_again(log, model, rows)
        else:
            matrix = np.column_stack([rows[name] for name in shares]) if shares else None
            measured = matrix is not None and not np.isnan(matrix).any()
            yield rows, PlainAnswers(_predictions(model, rows), matrix if measured else None)


def _answered_again(log: StagedLog, model: Model, batch: Any) -> Iterator[tuple[Any, Answers]]:
    settings = batch["unseen"].fill_null("")
    for unseen in settings.unique().to_pylist():
        rows = batch.filter(pc.equal(settings, unseen))
        columns = {feature.name: log.records.column(feature, rows) for feature in model.encoder.features}
        options = DecisionOptions.from_json({"unseen": unseen or None}, explain=False)
        answers = Pipeline(model, options).run(columns, len(rows)).answers
        if (answers.predictions != _predictions(model, rows)).any():
            raise InvalidInput("Some logged answers do not follow from their records; run whyso replay.")
        yield rows, answers


def _predictions(model: Model, rows: Any) -> NDArray[Any]:
    encoded, classes = rows["prediction"].dictionary_encode(), model.schema.target.classes
    distinct = list(map(orjson.loads, encoded.dictionary.to_pylist()))
    for answer in distinct:
        if answer not in classes if classes else type(answer) not in (int, float):
            raise InvalidInput(f"The log has an answer that this version cannot give, {shown(answer)}.")
    return np.take(list(map(classes.index, distinct)) if classes else distinct, np.asarray(encoded.indices))


def _labels(label: Feature, texts: Any) -> Column:
    if not label.numeric:
        return encode_categories(Cells.of_array(texts), label.vocabulary, ())
    numbers = np.asarray(pd.to_numeric(texts.to_pandas(), errors="coerce"), dtype=np.float64)
    if not (known := is_known(numbers)).all():
        raise InvalidInput(f"It predicts a number, but an outcome is {shown(texts[known.argmin()].as_py())}.")
    return numbers


def compared(served: Scored, shadow: Scored) -> dict[str, Json]:
    """The scores that both have, on the decisions that both made."""
    _, ours, theirs = np.intersect1d(served.ids, shadow.ids, assume_unique=True, return_indices=True)
    if not len(ours):
        return {}
    before, after = served.rows.take(ours).estimates(), shadow.rows.take(theirs).estimates()
    scores = {}
    for name in [name for name in before if name in after]:
        change = after[name].minus(before[name])
        low, high = change.interval()
        clear = len(ours) >= _FEWEST_FOR_A_VERDICT and not low <= 0 <= high
        winner = "shadow" if (change.value > 0) == (name in _HIGHER_IS_BETTER) else "served"
        scores[name] = {
            "served": before[name].value,
            "shadow": after[name].value,
            "difference": change.value,
            "interval": [low, high] if len(ours) > 1 else None,
            "better": winner if clear else None,
        }
    return scores
