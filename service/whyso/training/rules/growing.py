"""From general to specific: growing a rule greedily or by beam search, and pruning it on held-out rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from whyso.schema.types import Floats, Mask
from whyso.training.rules.scan import FOIL_GAIN, Goal, merit
from whyso.training.rules.sequential_covering import critical_ratio
from whyso.training.rules.training_rows import Body, Draft, Table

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


@dataclass(frozen=True)
class Beam:
    table: Table
    score: int
    width: int
    max_conditions: int
    min_rows: float
    significance: float

    def search(self, label: int | None, rows: Mask) -> Draft | None:
        """The best rule for this class, or with no label for any class. Significant rules come first."""
        table, base = self.table, self.table.counts(rows, label)
        if np.count_nonzero(base) < 2:
            return None
        critical = critical_ratio(base, self.significance)
        goal = Goal(self.score, label is not None, table.data.class_count, self.min_rows, critical)
        beam: list[tuple[Body, Mask]] = [((), rows)]
        best, best_score = None, -np.inf
        for _ in range(self.max_conditions):
            # Keyed by score, since rules that tie mostly cover the same rows, and would crowd the beam.
            star: dict[float, tuple[Body, Mask]] = {}
            for body, covered in beam:
                for score, condition in table.refinements(covered, label, base, goal, self.width):
                    star.setdefault(score, ((*body, condition), covered))
            beam = []
            for score in sorted(star, reverse=True)[: self.width]:
                body, covered = star[score]
                covered = covered & body[-1].mask(table.data.rows)
                counts = table.counts(covered, label)
                if score > best_score:
                    best, best_score = Draft(body, int(counts.argmax()) if label is None else label), score
                if np.count_nonzero(counts) > 1 and _at_best(counts, base, goal) > best_score:
                    beam.append((body, covered))
        return best


def _at_best(counts: Floats, base: Floats, goal: Goal) -> float:
    """What the rule would score if more conditions rid it of every error, and of nothing else."""
    right = 0 if goal.focused else counts.argmax()
    return merit(
        np.where(np.arange(len(counts)) == right, max(counts[right], goal.min_rows), 0.0), base, goal
    )
