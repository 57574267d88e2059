"""Beam search: several rules are refined side by side, so that a modest first condition can still win."""

from dataclasses import dataclass

import numpy as np

from whyso.schema.types import Floats, Mask
from whyso.training.rules.scan import Goal, merit
from whyso.training.rules.significance import critical_ratio
from whyso.training.rules.training_rows import Body, Draft, Table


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
