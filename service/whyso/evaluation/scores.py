"""Classification and regression scores, from predictions and true labels."""

from collections.abc import Sequence

import numpy as np
from sklearn.metrics import roc_auc_score

from whyso.schema import Floats, Ints
from whyso.store.card import ClassScores, Scores

# Keeps the log loss finite where a model ruled the true class out.
_MIN_PROBABILITY = 1e-15


def class_scores(
    classes: Sequence[str], truth: Ints, predicted: Ints, probabilities: Floats | None
) -> Scores:
    """`classes` starts with the model's own, followed by any labels that occur only in `truth`."""
    count = len(classes)
    confusion = np.bincount(truth * count + predicted, minlength=count**2).reshape(count, count)
    correct, actual, assigned = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    if probabilities is not None:
        probabilities = np.pad(probabilities, ((0, 0), (0, count - probabilities.shape[1])))
    return Scores(
        rows=len(truth),
        accuracy=float(correct.sum() / len(truth)),
        balanced_accuracy=float(np.mean(correct[actual > 0] / actual[actual > 0])),
        auc=None if probabilities is None else _auc(truth, probabilities),
        log_loss=None if probabilities is None else _log_loss(truth, probabilities),
        classes={
            name: ClassScores(int(rows), _ratio(hits, positives), _ratio(hits, rows))
            for name, hits, rows, positives in zip(classes, correct, actual, assigned, strict=True)
        },
        confusion=tuple(map(tuple, confusion.tolist())),
    )


def number_scores(truth: Floats, predicted: Floats) -> Scores:
    squared_error, variance = float(np.mean((truth - predicted) ** 2)), float(truth.var())
    return Scores(
        rows=len(truth),
        rmse=squared_error**0.5,
        mae=float(np.abs(truth - predicted).mean()),
        r2=1 - squared_error / variance if variance else None,
    )


def _ratio(part: int, whole: int) -> float | None:
    return float(part / whole) if whole else None


def _auc(truth: Ints, probabilities: Floats) -> float | None:
    """The mean over the classes present, each against the rest."""
    present = np.unique(truth)
    if len(present) < 2:
        return None
    return float(np.mean([roc_auc_score(truth == label, probabilities[:, label]) for label in present]))


def _log_loss(truth: Ints, probabilities: Floats) -> float:
    return float(-np.log(probabilities[np.arange(len(truth)), truth].clip(_MIN_PROBABILITY)).mean())
