"""Rule lists for a table at falling prices, and so of growing length: each search starts from the last."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from whyso.models.conditions import Condition, all_hold
from whyso.models.rules.model import RuleList
from whyso.schema.numbers import short_threshold
from whyso.schema.types import Floats
from whyso.tables.datasets.dataset import Dataset
from whyso.training.rule_search.binning import Binning
from whyso.training.rule_search.search import BoxList, Search
from whyso.training.rule_search.teacher import teach
from whyso.training.rules.statistics import ordered_list
from whyso.training.rules.training_rows import Body, Draft, at_costs

# A list short enough to read gains nothing from more rows than this; its statistics still count them all.
MAX_ROWS = 100_000


def pooled_lists(given: Dataset, prices: Iterable[float], max_size: int, seed: int) -> Iterator[RuleList]:
    """A price is the number of rows that a rule, and each of its conditions, must put right."""
    rng = np.random.default_rng(seed)
    data = at_costs(given)
    if len(data) > MAX_ROWS:
        data = data.subset(np.sort(rng.choice(len(data), MAX_ROWS, replace=False)))
    binning = Binning(data)
    lesson, pool = teach(data, binning, rng)
    search, rules = Search(lesson, pool, max_size, rng), BoxList.empty(lesson)
    for price in prices:
        rules = search.improved(rules, price)
        *drafts, default = (
            Draft(tuple(binning.conditions(box)), label)
            for box, label in zip(rules.boxes, rules.labels.tolist(), strict=True)
        )
        bodies = with_exact_bounds(drafts, default.label, data, binning)
        yield ordered_list((_narrowest_first(body, data) for body in bodies), given)


def _narrowest_first(body: Body, data: Dataset) -> Body:
    """The condition that says most about a rule should be the one that is read first."""
    return tuple(sorted(body, key=lambda condition: np.count_nonzero(condition.mask(data.rows))))


def with_exact_bounds(drafts: Sequence[Draft], default: int, data: Dataset, binning: Binning) -> list[Body]:
    bodies = [list(draft.body) for draft in drafts]
    covered = [all_hold(body, data.rows) for body in bodies]
    first = np.argmax([*covered, np.ones(len(data), dtype=bool)], axis=0)
    otherwise = np.full(len(data), default)
    for place in reversed(range(len(drafts))):
        body, label = bodies[place], drafts[place].label
        gains = data.weights * (first >= place) * (1.0 * (data.labels == label) - (data.labels == otherwise))
        for position, bound in enumerate(body):
            if bound.op in ("<=", ">"):
                others = all_hold(body[:position] + body[position + 1 :], data.rows)
                body[position] = _moved(bound, binning, data.columns[bound.feature], gains * others)
        otherwise[all_hold(body, data.rows)] = label
    return [tuple(body) for body in bodies]


def _moved(bound: Condition, binning: Binning, column: Floats, gains: Floats) -> Condition:
    """`gains` is what each row adds if the bound lets it in. The bound stays unless a move gains."""
    low, high = binning.leeway(bound)
    near = (column >= low) & (column <= high)
    values, places = np.unique(column[near], return_inverse=True)
    totals = np.cumsum(np.bincount(places, gains[near]))[:-1] * (1 if bound.op == "<=" else -1)
    present = np.searchsorted(values, bound.values[0], side="right") - 1
    best = np.flatnonzero(totals > totals.max() - 1e-9)
    if present in best:
        return bound
    middle = best[len(best) // 2]
    return Condition(bound.feature, bound.op, (short_threshold(*values[middle : middle + 2]),))
