"""Many learners on the same folds, leaving out those that cannot take the table or would take too long."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whyso.errors import InvalidInput
from whyso.evaluation.cross_validation import Trainer, Trial, out_of_fold_scores, run_trial
from whyso.evaluation.folds import held_out
from whyso.execution.parallel import run_all
from whyso.execution.progress import tracked, watched_by
from whyso.schema.types import Mask
from whyso.tables.datasets.dataset import Dataset

# Samples grow by this factor, from the smallest up.
_GROWTH = 4
_SMALLEST_SAMPLE = 40
# A trial shorter than this share of the limit says too little about the whole table.
_TELLING_SHARE = 1 / 100


@dataclass(frozen=True)
class Standing:
    """Scores are pooled over the held-out rows. The spread, size and fit time are taken across the folds."""

    algorithm: str
    accuracy: float
    accuracy_sd: float
    balanced_accuracy: float | None
    log_loss: float | None
    size: float
    fit_seconds: float


@dataclass(frozen=True)
class Skipped:
    algorithm: str
    reason: str


@dataclass(frozen=True)
class Comparison:
    """`results` has the most accurate first, and the smaller first among equals."""

    rows: int
    folds: int
    results: list[Standing]
    skipped: list[Skipped]


def compare(
    trainers: Sequence[Trainer], data: Dataset, folds: int, seed: int, max_seconds: float
) -> Comparison:
    """`max_seconds` is the processor time that one learner may be expected to need for all its folds."""
    splits = list(held_out(data, folds, seed))
    entrants, skipped = [], []
    for trainer in tracked(trainers, "Trying each learner on samples", len(trainers)):
        if objection := _objection(trainer, data, len(splits), max_seconds):
            skipped.append(Skipped(trainer.name, objection))
        else:
            entrants.append(trainer)
    tasks = [(trainer, data, held) for trainer in entrants for held in splits]
    outcomes = iter(run_all(_trial_or_refusal, tasks, "Cross-validating"))
    results = []
    for trainer in entrants:
        own = [next(outcomes) for _ in splits]
        trials = [outcome for outcome in own if isinstance(outcome, Trial)]
        if refusals := [outcome for outcome in own if isinstance(outcome, str)]:
            skipped.append(Skipped(trainer.name, refusals[0]))
        else:
            results.append(_standing(trainer, data, trials))
    results.sort(key=lambda standing: (-standing.accuracy, standing.size))
    return Comparison(len(data), len(splits), results, skipped)


def _trial_or_refusal(trainer: Trainer, data: Dataset, held: Mask) -> Trial | str:
    try:
        return run_trial(trainer, data, held)
    except InvalidInput as refusal:
        return str(refusal)


def _standing(trainer: Trainer, data: Dataset, trials: Sequence[Trial]) -> Standing:
    scores = out_of_fold_scores(data.schema.target.classes, trials)
    assert scores.accuracy is not None
    return Standing(
        trainer.name,
        scores.accuracy,
        float(np.std([np.mean(trial.predictions == trial.truth) for trial in trials], ddof=1)),
        scores.balanced_accuracy,
        scores.log_loss,
        float(np.mean([trial.size for trial in trials])),
        float(np.mean([trial.fit_seconds for trial in trials])),
    )


def _objection(trainer: Trainer, data: Dataset, folds: int, max_seconds: float) -> str | None:
    try:
        with watched_by(None):
            seconds = _forecast(trainer, data, folds, max_seconds)
    except InvalidInput as refusal:
        return str(refusal)
    if seconds <= max_seconds:
        return None
    minutes = math.ceil(seconds / 60)
    return f"It would take about {minutes:,} min on this table; --algorithm {trainer.name} runs it."


def _forecast(trainer: Trainer, data: Dataset, folds: int, max_seconds: float) -> float:
    """The seconds that all folds would take, from ever larger samples, since a fit cannot be stopped.

    The samples also see to compilation, which would otherwise count as fit time.
    """
    steps = max(int(math.log(len(data) / _SMALLEST_SAMPLE, _GROWTH)), 0)
    shuffled = np.random.default_rng(trainer.seed).permutation(len(data))
    samples = (data.subset(shuffled[: len(data) // _GROWTH**left]) for left in range(steps, -1, -1))
    sample = next(samples)
    _trial_seconds(trainer, sample, folds)
    if not steps or math.isinf(max_seconds):
        return 0.0
    before = _trial_seconds(trainer, sample, folds)
    forecast: float = folds * before * _GROWTH**steps
    for left, sample in zip(range(steps - 1, 0, -1), samples, strict=False):
        seconds = _trial_seconds(trainer, sample, folds)
        if folds * _extrapolated(before, seconds, left) > max_seconds:
            # Once more, in case this size was the first to need some compiled code.
            seconds = min(seconds, _trial_seconds(trainer, sample, folds))
        forecast, before = folds * _extrapolated(before, seconds, left), seconds
        if forecast > max_seconds and seconds > max_seconds * _TELLING_SHARE:
            break
    return forecast


def _extrapolated(before: float, seconds: float, steps: int) -> float:
    """Time goes on growing as it last did, within reason: from the root of the rows to their square."""
    growth = min(max(seconds / max(before, 1e-9), _GROWTH**0.5), _GROWTH**2)
    return float(seconds * growth**steps)


def _trial_seconds(trainer: Trainer, sample: Dataset, folds: int) -> float:
    started = time.process_time()
    run_trial(trainer, sample, next(held_out(sample, folds, trainer.seed)))
    return time.process_time() - started
