"""Compares learners on the same folds, skipping those that refuse the table or would take too long."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import entropy

from whyso.errors import InvalidInput
from whyso.evaluation.cross_validation import FoldResult, Trainer, out_of_fold_scores, period_scores, run_fold
from whyso.evaluation.folds import Fold, held_out, validation_folds
from whyso.execution.parallel import run_all
from whyso.execution.progress import tracked, watched_by
from whyso.store.card import Period
from whyso.tables.datasets.dataset import Dataset

# Samples grow by this factor, from the smallest up.
_GROWTH = 4
_SMALLEST_SAMPLE = 40
# A timing below this share of the limit is too short to extrapolate from.
_MIN_RELIABLE_SHARE = 1 / 100


@dataclass(frozen=True)
class LearnerResult:
    """Scores are over all held-out rows. The standard deviation, size and fit time are across folds."""

    algorithm: str
    accuracy: float
    accuracy_sd: float
    balanced_accuracy: float | None
    auc: float | None
    log_loss: float | None
    size: float
    fit_seconds: float
    periods: tuple[Period, ...]


@dataclass(frozen=True)
class Skipped:
    algorithm: str
    reason: str


@dataclass(frozen=True)
class Comparison:
    """`results` has the most accurate first, and the smaller first among equals."""

    rows: int
    folds: int
    results: list[LearnerResult]
    skipped: list[Skipped]
    constant_accuracy: float
    constant_log_loss: float


def compare(
    trainers: Sequence[Trainer], data: Dataset, folds: int, seed: int, max_seconds: float
) -> Comparison:
    """`max_seconds` is the processor time that one learner may be expected to need for all its folds."""
    splits = validation_folds(data, folds, seed)
    included, skipped = [], []
    for trainer in tracked(trainers, "Trying each learner on samples", len(trainers)):
        if reason := _skip_reason(trainer, data, len(splits), max_seconds):
            skipped.append(Skipped(trainer.name, reason))
        else:
            included.append(trainer)
    tasks = [(trainer, data, fold) for trainer in included for fold in splits]
    outcomes = iter(run_all(_fold_or_error, tasks, "Cross-validating"))
    results = []
    for trainer in included:
        own = [next(outcomes) for _ in splits]
        if errors := [outcome for outcome in own if isinstance(outcome, str)]:
            skipped.append(Skipped(trainer.name, errors[0]))
        else:
            done = [outcome for outcome in own if isinstance(outcome, FoldResult)]
            results.append(_summarize(trainer, data, done, period_scores(data, splits, done)))
    results.sort(key=lambda result: (-result.accuracy, result.size))
    rows = sum(np.bincount(data.labels[fold.held], minlength=data.class_count) for fold in splits)
    total = int(np.sum(rows))
    return Comparison(total, len(splits), results, skipped, float(np.max(rows) / total), float(entropy(rows)))


def _fold_or_error(trainer: Trainer, data: Dataset, fold: Fold) -> FoldResult | str:
    try:
        return run_fold(trainer, data, fold)
    except InvalidInput as error:
        return str(error)


def _summarize(
    trainer: Trainer, data: Dataset, folds: Sequence[FoldResult], periods: tuple[Period, ...]
) -> LearnerResult:
    scores = out_of_fold_scores(data.schema.target.classes, folds)
    assert scores.accuracy is not None
    return LearnerResult(
        trainer.name,
        scores.accuracy,
        float(
            np.std([np.mean(fold.predictions == fold.truth) for fold in folds], ddof=min(len(folds) - 1, 1))
        ),
        scores.balanced_accuracy,
        scores.auc,
        scores.log_loss,
        float(np.mean([fold.size for fold in folds])),
        float(np.mean([fold.fit_seconds for fold in folds])),
        periods,
    )


def _skip_reason(trainer: Trainer, data: Dataset, folds: int, max_seconds: float) -> str | None:
    try:
        with watched_by(None):
            seconds = _estimate_seconds(trainer, data, folds, max_seconds)
    except InvalidInput as error:
        return str(error)
    if seconds <= max_seconds:
        return None
    minutes = math.ceil(seconds / 60)
    return f"It would take about {minutes:,} min on this table; --algorithm {trainer.name} runs it."


def _estimate_seconds(trainer: Trainer, data: Dataset, folds: int, max_seconds: float) -> float:
    """Estimates the seconds for all folds from growing samples, since a fit cannot be interrupted.

    The samples also trigger compilation, which would otherwise count as fit time.
    """
    steps = max(int(math.log(len(data) / _SMALLEST_SAMPLE, _GROWTH)), 0)
    shuffled = np.random.default_rng(trainer.seed).permutation(len(data))
    samples = (data.subset(shuffled[: len(data) // _GROWTH**left]) for left in range(steps, -1, -1))
    sample = next(samples)
    _fold_seconds(trainer, sample, folds)
    if not steps or math.isinf(max_seconds):
        return 0.0
    before = _fold_seconds(trainer, sample, folds)
    estimate: float = folds * before * _GROWTH**steps
    for left, sample in zip(range(steps - 1, 0, -1), samples, strict=False):
        seconds = _fold_seconds(trainer, sample, folds)
        if folds * _extrapolated(before, seconds, left) > max_seconds:
            # Once more, in case this size was the first to need some compiled code.
            seconds = min(seconds, _fold_seconds(trainer, sample, folds))
        estimate, before = folds * _extrapolated(before, seconds, left), seconds
        if estimate > max_seconds and seconds > max_seconds * _MIN_RELIABLE_SHARE:
            break
    return estimate


def _extrapolated(before: float, seconds: float, steps: int) -> float:
    """Assumes that time keeps its last growth rate, clipped to between sqrt(rows) and rows squared."""
    growth = min(max(seconds / max(before, 1e-9), _GROWTH**0.5), _GROWTH**2)
    return float(seconds * growth**steps)


def _fold_seconds(trainer: Trainer, sample: Dataset, folds: int) -> float:
    started = time.process_time()
    held = next(held_out(sample, folds, trainer.seed))
    run_fold(trainer, sample, Fold(~held, held))
    return time.process_time() - started
