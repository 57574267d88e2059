"""From a table to a finished rule list: sets up the search, runs it, and estimates each rule's risk."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from whyso.execution.progress import tracked
from whyso.models.conditions import Condition, all_hold, merged
from whyso.models.rules.model import RuleList
from whyso.models.rules.rule import DEFAULT_ID, Rule
from whyso.schema import Floats, Ints
from whyso.tables.datasets.dataset import Dataset
from whyso.training.rule_search.binning import Binning
from whyso.training.rule_search.box_list import BoxList
from whyso.training.rule_search.brier import EMPTY, group_totals
from whyso.training.rule_search.problem import class_sample, pose
from whyso.training.rule_search.search import LocalSearch
from whyso.training.rule_search.teacher import Lesson, teach
from whyso.training.rule_search.thresholds import rounded_bodies
from whyso.training.rules.statistics import measured

# The search starts at a high price, so that the strongest rules come first.
_MARKUPS = (8, 3, 1)
# The forest's opinion of a rule counts as this many rows, and more where a class is rare.
_PRIOR_ROWS = 10


def search_rule_list(data: Dataset, max_size: int, max_conditions: int, seed: int) -> RuleList:
    rng = np.random.default_rng(seed)
    sample = class_sample(data, rng)
    binning = Binning(sample)
    lesson = teach(sample, binning, rng)
    problem, price = pose(data, sample, binning, lesson)
    search = LocalSearch(problem, lesson.candidates, max_size, max_conditions, rng)
    found = BoxList.empty(problem)
    for markup in tracked(_MARKUPS, "Searching for rules", len(_MARKUPS)):
        found = search.improve(found, markup * price)
    found = search.restart(found, price)
    bodies = [*rounded_bodies(found, sample, binning, price), []]
    kept = _worth_keeping(bodies, data, found)
    bodies = [sorted(bodies[i], key=lambda test: np.count_nonzero(test.mask(data.rows))) for i in kept]
    probabilities = _probabilities(bodies, data, sample, lesson)
    return _rule_list(
        bodies, problem.monotonicity.enforced(found.boxes[kept], binning.widths, probabilities), data
    )


def _deciders(bodies: Sequence[Sequence[Condition]], data: Dataset) -> Ints:
    first = np.empty(len(data), dtype=np.int64)
    for position, body in reversed(list(enumerate(bodies))):
        first[all_hold(body, data.rows)] = position
    return first


def _worth_keeping(bodies: Sequence[Sequence[Condition]], data: Dataset, found: BoxList) -> Ints:
    """The positions of the rules that tell real rows apart, and that rounding has left enough of them."""
    covered = np.array([all_hold(body, data.rows) for body in bodies])
    deciders: Ints = covered.argmax(axis=0)
    kept = np.arange(len(bodies))

    def without(position: int) -> Ints:
        own, later, heirs = deciders == position, kept[kept > position], deciders.copy()
        heirs[own] = later[covered[:, own][later].argmax(axis=0)]
        return heirs

    # The forest is less sure near a boundary, and the search can spend a rule on that alone.
    for position in range(len(bodies) - 1):
        heirs = without(position)
        if len(np.unique(data.labels[np.isin(heirs, heirs[deciders == position])])) <= 1:
            kept, deciders = kept[kept != position], heirs
    while (
        len(kept) > 1 and (thin := found.problem.thin_rules(deciders, data.labels, found.totals)[kept]).any()
    ):
        position = kept[min(int(thin.argmax()), len(kept) - 2)]
        kept, deciders = kept[kept != position], without(position)
    return kept


def _probabilities(
    bodies: Sequence[Sequence[Condition]], data: Dataset, sample: Dataset, lesson: Lesson
) -> Floats:
    """Each rule's class shares, shrunk towards what the forest's trees say of rows that they did not see."""
    target, deciders = data.schema.target, _deciders(bodies, data)
    observed = np.zeros((len(bodies), data.class_count))
    np.add.at(observed, (deciders, data.labels), data.weights / data.weights.mean())
    expected = group_totals(lesson.out_of_bag, _deciders(bodies, sample), len(bodies))
    expected = sample.schema.target.smooth(expected) * target.priors
    expected /= np.maximum(sample.schema.target.priors, EMPTY)
    prior_rows = _PRIOR_ROWS / max(1 - float(target.priors @ target.priors), EMPTY)
    totals = observed + prior_rows * expected / expected.sum(axis=1, keepdims=True)
    shares: Floats = totals / totals.sum(axis=1, keepdims=True)
    return shares


def _rule_list(bodies: Sequence[Sequence[Condition]], probabilities: Floats, data: Dataset) -> RuleList:
    labels, _ = data.schema.target.choose(probabilities)
    rules = [
        Rule(f"R{number}" if body else DEFAULT_ID, merged(body, data.schema), label)
        for number, (body, label) in enumerate(zip(bodies, labels.tolist(), strict=True), start=1)
    ]
    counted = zip(measured(rules, data).rules, probabilities.tolist(), strict=True)
    return RuleList(
        data.schema, tuple(replace(rule, probabilities=tuple(shares)) for rule, shares in counted)
    )
