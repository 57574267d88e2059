"""Cross-validation: every row is predicted by a model that never saw it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from whyso.errors import InvalidInput
from whyso.evaluation.folds import Fold, validation_folds
from whyso.evaluation.scores import class_scores, number_scores
from whyso.execution.parallel import run_all
from whyso.models.base import Model
from whyso.schema import Batch, Floats
from whyso.store.card import FoldPlan, Period, Scores
from whyso.tables.datasets.dataset import Dataset


class Trainer(Protocol):
    """A learner with its options and seed."""

    @property
    def name(self) -> str: ...

    @property
    def seed(self) -> int: ...

    def fit(self, data: Dataset) -> Model: ...


@dataclass(frozen=True, eq=False)
class FoldResult:
    """One fold's predictions for its held-out rows."""

    truth: NDArray[Any]
    predictions: NDArray[Any]
    probabilities: Floats | None
    size: int
    fit_seconds: float


def run_fold(trainer: Trainer, data: Dataset, fold: Fold) -> FoldResult:
    started = time.perf_counter()
    model = trainer.fit(data.subset(fold.fitted))
    fit_seconds = time.perf_counter() - started
    held = data.subset(fold.held)
    answers = model.evaluate(Batch(model.schema, held.rows))
    return FoldResult(held.labels, answers.predictions, answers.probabilities, model.size, fit_seconds)


def out_of_fold_scores(classes: Sequence[str], folds: Sequence[FoldResult]) -> Scores:
    truth = np.concatenate([fold.truth for fold in folds])
    predictions = np.concatenate([fold.predictions for fold in folds])
    if not classes:
        return structs.replace(number_scores(truth, predictions), folds=len(folds))
    probabilities = np.concatenate([fold.probabilities for fold in folds if fold.probabilities is not None])
    return structs.replace(class_scores(classes, truth, predictions, probabilities), folds=len(folds))


def period_scores(data: Dataset, folds: Sequence[Fold], results: Sequence[FoldResult]) -> tuple[Period, ...]:
    """Each fold's own scores, if the folds follow time."""
    if data.time is None:
        return ()
    target, time, periods = data.schema.target, data.time, []
    for fold, result in zip(folds, results, strict=True):
        scores, times = out_of_fold_scores(target.classes, [result]), time.codes[fold.held]
        positive = target.positive_index
        periods.append(
            Period(
                first=time.values[times.min()],
                last=time.values[times.max()],
                fitted_rows=int(fold.fitted.sum()),
                rows=scores.rows,
                base_rate=None if positive is None else float(np.mean(result.truth == positive)),
                accuracy=scores.accuracy,
                auc=scores.auc,
                log_loss=scores.log_loss,
                rmse=scores.rmse,
            )
        )
    return tuple(periods)


class CrossValidation(NamedTuple):
    results: list[FoldResult]
    scores: Scores
    plan: FoldPlan | None


def run_folds(trainer: Trainer, data: Dataset, count: int) -> CrossValidation:
    if min(count, len(data)) < 2:
        raise InvalidInput("Cross-validation needs at least 2 folds and 2 rows; --folds 0 skips it.")
    folds = validation_folds(data, count, trainer.seed)
    results = run_all(run_fold, [(trainer, data, fold) for fold in folds], "Cross-validating")
    scores = out_of_fold_scores(data.schema.target.classes, results)
    return CrossValidation(results, scores, fold_plan(data, period_scores(data, folds, results)))


def cross_validate(trainer: Trainer, data: Dataset, count: int) -> Scores:
    return run_folds(trainer, data, count).scores


def fold_plan(data: Dataset, periods: tuple[Period, ...] = ()) -> FoldPlan | None:
    """None for folds at random."""
    group, time = (column.name if column else None for column in (data.group, data.time))
    return FoldPlan(group, time, periods) if data.group or data.time else None
