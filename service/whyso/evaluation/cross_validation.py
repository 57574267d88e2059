"""Cross-validation: every row is predicted by a model that never saw it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from whyso.errors import InvalidInput
from whyso.evaluation.folds import held_out
from whyso.evaluation.scores import class_scores, number_scores
from whyso.execution.parallel import run_all
from whyso.models.base import Model
from whyso.schema import Batch, Floats, Mask
from whyso.store.card import Scores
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


def run_fold(trainer: Trainer, data: Dataset, held: Mask) -> FoldResult:
    started = time.perf_counter()
    model = trainer.fit(data.subset(~held))
    fit_seconds = time.perf_counter() - started
    answers = model.evaluate(Batch(model.schema, data.subset(held).rows))
    return FoldResult(data.labels[held], answers.predictions, answers.probabilities, model.size, fit_seconds)


def out_of_fold_scores(classes: Sequence[str], folds: Sequence[FoldResult]) -> Scores:
    truth = np.concatenate([fold.truth for fold in folds])
    predictions = np.concatenate([fold.predictions for fold in folds])
    if not classes:
        return structs.replace(number_scores(truth, predictions), folds=len(folds))
    probabilities = np.concatenate([fold.probabilities for fold in folds if fold.probabilities is not None])
    return structs.replace(class_scores(classes, truth, predictions, probabilities), folds=len(folds))


def cross_validate(trainer: Trainer, data: Dataset, folds: int) -> Scores:
    if min(folds, len(data)) < 2:
        raise InvalidInput("Cross-validation needs at least 2 folds and 2 rows; --folds 0 skips it.")
    tasks = [(trainer, data, held) for held in held_out(data, folds, trainer.seed)]
    return out_of_fold_scores(data.schema.target.classes, run_all(run_fold, tasks, "Cross-validating"))
