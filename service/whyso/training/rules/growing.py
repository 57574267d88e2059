"""Growing one rule greedily, and cutting it back on held-out rows."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from whyso.schema.types import Floats, Mask
from whyso.training.rules.scan import FOIL_GAIN, Goal
from whyso.training.rules.training_rows import Draft, Table

# Scores rules from the weights that they get right and wrong.
Worth: TypeAlias = Callable[[Floats, Floats], Floats]


def laplace(right: Floats, wrong: Floats) -> Floats:
    return (right + 1) / (right + wrong + 2)


def margin(right: Floats, wrong: Floats) -> Floats:
    """Ranks rules as the accuracy of the whole list would."""
    return right - wrong


def grown(table: Table, start: Draft, rows: Mask, min_rows: float) -> Draft:
    """Adds the condition of highest FOIL gain until the rule makes no error, or nothing gains."""
    body, label = start
    goal = Goal(FOIL_GAIN, True, 2, float(min_rows), 0.0)
    rows = rows & table.covered(body)
    while (counts := table.counts(rows, label)).all():
        if not (best := table.refinements(rows, label, counts, goal)):
            break
        _, condition = best[0]
        body += (condition,)
        rows &= condition.mask(table.data.rows)
    return Draft(body, label)


def pruned(table: Table, draft: Draft, held: Mask, worth: Worth) -> Draft:
    """Reduced-error pruning: keeps the first conditions, as many as do best on the held-out rows."""
    if len(draft.body) < 2 or not table.counts(held, draft.label)[0]:
        return draft
    counts = []
    for condition in draft.body:
        held = held & condition.mask(table.data.rows)
        counts.append(table.counts(held, draft.label))
    return Draft(draft.body[: int(worth(*np.array(counts).T).argmax()) + 1], draft.label)
