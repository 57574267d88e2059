"""Classification and regression scores, from predictions and true labels."""

from collections.abc import Sequence

import numpy as np

from whyso.schema import Floats, Ints, Mask
from whyso.store.card import ClassScores, Scores

# Keeps the log loss finite where a model ruled the true class out.
_MIN_PROBABILITY = 1e-15


def class_scores(
    classes: Sequence[str],
    truth: Ints,
    predicted: Ints,
    probabilities: Floats | None,
    weights: Floats | None = None,
) -> Scores:
    """`classes` starts with the model's own, followed by any labels that occur only in `truth`.

    Weights bear on every score, and on no count.
    """
    count = len(classes)
    counted, weighed = (
        np.bincount(truth * count + predicted, own, count**2).reshape(count, count) for own in (None, weights)
    )
    correct, actual, assigned = weighed.diagonal(), weighed.sum(axis=1), weighed.sum(axis=0)
    if probabilities is not None:
        probabilities = for_all_classes(probabilities, count)
    return Scores(
        rows=len(truth),
        accuracy=float(correct.sum() / actual.sum()),
        balanced_accuracy=float(np.mean(correct[actual > 0] / actual[actual > 0])),
        auc=None if probabilities is None else mean_auc(truth, probabilities, weights),
        log_loss=None if probabilities is None else mean(log_losses(truth, probabilities), weights),
        classes={
            name: ClassScores(int(rows.sum()), ratio(hits, answered), ratio(hits, own))
            for name, rows, hits, own, answered in zip(
                classes, counted, correct, actual, assigned, strict=True
            )
        },
        confusion=tuple(map(tuple, counted.tolist())),
    )


def number_scores(truth: Floats, predicted: Floats, weights: Floats | None = None) -> Scores:
    squared_error = mean((truth - predicted) ** 2, weights)
    variance = mean((truth - mean(truth, weights)) ** 2, weights)
    return Scores(
        rows=len(truth),
        rmse=squared_error**0.5,
        mae=mean(np.abs(truth - predicted), weights),
        r2=1 - squared_error / variance if variance else None,
    )


def mean(values: Floats, weights: Floats | None) -> float:
    return float(np.average(values, weights=weights))


def ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def for_all_classes(probabilities: Floats, count: int) -> Floats:
    """Labels that the model never saw have probability 0."""
    return np.pad(probabilities, ((0, 0), (0, count - probabilities.shape[1])))


def mean_auc(truth: Ints, probabilities: Floats, weights: Floats | None) -> float | None:
    """The mean over the classes present, each against the rest."""
    present = np.unique(truth)
    if len(present) < 2:
        return None
    return float(np.mean([_auc(truth == own, probabilities[:, own], weights) for own in present]))


def _auc(positive: Mask, risks: Floats, weights: Floats | None) -> float:
    """The share of pairs in the right order, a tie counting half. Importing scikit-learn's takes a second."""
    levels, level = np.unique(risks, return_inverse=True)
    negatives, positives = np.bincount(2 * level + positive, weights, 2 * len(levels)).reshape(-1, 2).T
    return float((positives * (negatives.cumsum() - negatives / 2)).sum() / positives.sum() / negatives.sum())


def log_losses(truth: Ints, probabilities: Floats) -> Floats:
    """Each row's."""
    losses: Floats = -np.log(probabilities[np.arange(len(truth)), truth].clip(_MIN_PROBABILITY))
    return losses
