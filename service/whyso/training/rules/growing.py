"""From general to specific: growing a rule greedily or by beam search, and pruning it on held-out rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from whyso.models.conditions import Condition
from whyso.schema import Floats, Ints, Mask
from whyso.training.rules.scan import FOIL_GAIN, Criterion, rule_score
from whyso.training.rules.sequential_covering import critical_ratio
from whyso.training.rules.training_rows import Body, CandidateRule, TrainingRows

# A quality measure: scores rules from the weights that they get right and wrong.
Quality: TypeAlias = Callable[[Floats, Floats], Floats]


def laplace(right: Floats, wrong: Floats) -> Floats:
    return (right + 1) / (right + wrong + 2)


def margin(right: Floats, wrong: Floats) -> Floats:
    """Ranks rules as the accuracy of the whole list would."""
    return right - wrong


def grow_rule(train: TrainingRows, start: CandidateRule, rows: Mask, min_rows: float) -> CandidateRule:
    """Adds the condition of highest FOIL gain until the rule makes no error, or nothing gains."""
    body, label = start
    criterion = Criterion(FOIL_GAIN, True, 2, float(min_rows), 0.0)
    chosen = np.flatnonzero(rows & train.covered(body))
    while condition := train.conditions.best_refinement(chosen, label, criterion):
        body += (condition,)
        chosen = _narrowed(train, chosen, condition)
    return CandidateRule(body, label)


def prune_rule(train: TrainingRows, rule: CandidateRule, held: Mask, quality: Quality) -> CandidateRule:
    """Reduced-error pruning: keeps the first conditions, as many as do best on the held-out rows."""
    if len(rule.body) < 2 or not train.counts(held, rule.label)[0]:
        return rule
    chosen, counts = np.flatnonzero(held), []
    for condition in rule.body:
        chosen = _narrowed(train, chosen, condition)
        counts.append(np.bincount(train.data.labels[chosen] != rule.label, train.data.weights[chosen], 2))
    return CandidateRule(rule.body[: int(quality(*np.array(counts).T).argmax()) + 1], rule.label)


def _narrowed(train: TrainingRows, chosen: Ints, condition: Condition) -> Ints:
    """The positions at which the condition holds. Unlike a mask, they cost less as a rule narrows."""
    values = train.data.columns[condition.feature].take(chosen)
    return chosen.take(np.flatnonzero(replace(condition, feature=0).mask(values[:, np.newaxis])))


@dataclass(frozen=True)
class Beam:
    """Refines several rules side by side, so that a weak first condition can still win."""

    train: TrainingRows
    score: int
    width: int
    max_conditions: int
    min_rows: float
    significance: float

    def search(self, label: int | None, rows: Mask) -> CandidateRule | None:
        """The best rule for this class, or with no label for any class. Significant rules come first."""
        train, base = self.train, self.train.counts(rows, label)
        if np.count_nonzero(base) < 2:
            return None
        critical = critical_ratio(base, self.significance)
        criterion = Criterion(self.score, label is not None, train.data.class_count, self.min_rows, critical)
        beam: list[tuple[Body, Mask]] = [((), rows)]
        best, best_score = None, -np.inf
        for _ in range(self.max_conditions):
            # Keyed by score, since rules that tie mostly cover the same rows, and would crowd the beam.
            star: dict[float, tuple[Body, Mask]] = {}
            for body, covered in beam:
                for score, condition in train.conditions.refinements(
                    covered, label, base, criterion, self.width
                ):
                    star.setdefault(score, ((*body, condition), covered))
            beam = []
            for score in sorted(star, reverse=True)[: self.width]:
                body, covered = star[score]
                covered = covered & body[-1].mask(train.data.rows)
                counts = train.counts(covered, label)
                if score > best_score:
                    predicted = int(counts.argmax()) if label is None else label
                    best, best_score = CandidateRule(body, predicted), score
                if np.count_nonzero(counts) > 1 and _upper_bound(counts, base, criterion) > best_score:
                    beam.append((body, covered))
        return best


def _upper_bound(counts: Floats, base: Floats, criterion: Criterion) -> float:
    """The rule's score if more conditions removed every error, and nothing else."""
    right = 0 if criterion.one_vs_rest else counts.argmax()
    pure = np.where(np.arange(len(counts)) == right, max(counts[right], criterion.min_rows), 0.0)
    return rule_score(pure, base, criterion)
