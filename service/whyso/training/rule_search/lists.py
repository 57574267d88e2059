"""Rule lists for a table at falling prices, and so of growing length: each search starts from the last."""

from collections.abc import Iterable, Iterator

import numpy as np

from whyso.models.rules.model import RuleList
from whyso.tables.datasets.dataset import Dataset
from whyso.training.rule_search.binning import Binning
from whyso.training.rule_search.search import BoxList, Search
from whyso.training.rule_search.teacher import teach
from whyso.training.rule_search.thresholds import with_exact_bounds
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
