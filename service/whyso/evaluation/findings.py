"""How a new model stands to a constant and to a rival, and which classes it never answers."""

import numpy as np

from whyso.models.base import Model
from whyso.store.card import Scores
from whyso.tables.datasets.dataset import Dataset

# A model must take this share off a constant's log loss to count as better.
_MIN_IMPROVEMENT = 0.002
_CLEAR_AUC_LEAD = 0.01
_ROWS_AT_ONCE = 2000


def beats_constant(scores: Scores) -> bool:
    if scores.log_loss is None:
        return scores.r2 is None or scores.r2 > 0
    return scores.log_loss < (1 - _MIN_IMPROVEMENT) * scores.constant_log_loss


def ranks_above_chance(scores: Scores) -> bool:
    return scores.auc is not None and scores.auc > 0.5 + 3 * scores.auc_error


def clearly_better(rival: Scores, scores: Scores) -> bool:
    """Both are measured on the same rows."""
    if rival.auc is None or scores.auc is None or not (beats_constant(rival) and ranks_above_chance(rival)):
        return False
    return rival.auc > scores.auc + max(_CLEAR_AUC_LEAD, scores.auc_error)


def can_be_clearly_beaten(scores: Scores) -> bool:
    return scores.auc is not None and scores.auc + max(_CLEAR_AUC_LEAD, scores.auc_error) < 1


def never_answered(model: Model, data: Dataset) -> list[int]:
    """The classes that the model gives to none of the rows."""
    waiting = set(np.unique(data.labels).tolist())
    # Rare classes' rows come first, so that a slow model can stop early.
    order = np.argsort(data.ranks_in_class(np.arange(len(data))), kind="stable")
    for start in range(0, len(data), _ROWS_AT_ONCE):
        waiting -= set(model.predict(data.rows[order[start : start + _ROWS_AT_ONCE]]).tolist())
        if not waiting:
            break
    return sorted(waiting)
