"""Rule lists at decreasing penalties, and so of increasing length. Each search starts from the last list."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from whyso.models.conditions import Condition, all_hold
from whyso.models.rules.model import RuleList
from whyso.schema import Floats
from whyso.schema.numbers import short_threshold
from whyso.tables.datasets.dataset import Dataset
from whyso.training.rule_search.binning import Binning
from whyso.training.rule_search.search import BoxList, LocalSearch
from whyso.training.rule_search.teacher import distill_forest
from whyso.training.rules.statistics import ordered_list
from whyso.training.rules.training_rows import Body, CandidateRule, cost_weighted

# A list short enough to read gains nothing from more rows than this; its statistics still count them all.
MAX_ROWS = 100_000


def search_rule_lists(
    original: Dataset, penalties: Iterable[float], max_size: int, seed: int
) -> Iterator[RuleList]:
    """A penalty is the number of rows that a rule, and each of its conditions, must correct."""
    rng = np.random.default_rng(seed)
    data = cost_weighted(original)
    if len(data) > MAX_ROWS:
        data = data.subset(np.sort(rng.choice(len(data), MAX_ROWS, replace=False)))
    binning = Binning(data)
    soft_data, candidates = distill_forest(data, binning, rng)
    search, found = LocalSearch(soft_data, candidates, max_size, rng), BoxList.empty(soft_data)
    for penalty in penalties:
        found = search.improve(found, penalty)
        *rules, default = (
            CandidateRule(tuple(binning.conditions(box)), label)
            for box, label in zip(found.boxes, found.labels.tolist(), strict=True)
        )
        bodies = _refit_thresholds(rules, default.label, data, binning)
        yield ordered_list((_narrowest_first(body, data) for body in bodies), original)


def _narrowest_first(body: Body, data: Dataset) -> Body:
    """The most selective condition says most about a rule, so it is printed first."""
    return tuple(sorted(body, key=lambda condition: np.count_nonzero(condition.mask(data.rows))))


def _refit_thresholds(
    rules: Sequence[CandidateRule], default: int, data: Dataset, binning: Binning
) -> list[Body]:
    """Moves each threshold from the edge of a bin to the best cut among the column's own values."""
    bodies = [list(rule.body) for rule in rules]
    covered = [all_hold(body, data.rows) for body in bodies]
    first = np.argmax([*covered, np.ones(len(data), dtype=bool)], axis=0)
    otherwise = np.full(len(data), default)
    for i in reversed(range(len(rules))):
        body, label = bodies[i], rules[i].label
        gains = data.weights * (first >= i) * (1.0 * (data.labels == label) - (data.labels == otherwise))
        for position, bound in enumerate(body):
            if bound.op in ("<=", ">"):
                others = all_hold(body[:position] + body[position + 1 :], data.rows)
                body[position] = _best_bound(bound, binning, data.columns[bound.feature], gains * others)
        otherwise[all_hold(body, data.rows)] = label
    return [tuple(body) for body in bodies]


def _best_bound(bound: Condition, binning: Binning, column: Floats, gains: Floats) -> Condition:
    """`gains` is what each row adds if the bound covers it. The bound moves only if that gains."""
    low, high = binning.adjacent_range(bound)
    near = (column >= low) & (column <= high)
    values, inverse = np.unique(column[near], return_inverse=True)
    totals = np.cumsum(np.bincount(inverse, gains[near]))[:-1] * (1 if bound.op == "<=" else -1)
    present = np.searchsorted(values, bound.values[0], side="right") - 1
    best = np.flatnonzero(totals > totals.max() - 1e-9)
    if present in best:
        return bound
    middle = best[len(best) // 2]
    return Condition(bound.feature, bound.op, (short_threshold(*values[middle : middle + 2]),))
