"""Moves a list's bounds from the edges of bins to the best place among the column's own values."""

from collections.abc import Sequence

import numpy as np

from whyso.models.conditions import Condition, all_hold
from whyso.schema.numbers import short_threshold
from whyso.schema.types import Floats
from whyso.tables.datasets.dataset import Dataset
from whyso.training.rule_search.binning import Binning
from whyso.training.rules.training_rows import Body, Draft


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
