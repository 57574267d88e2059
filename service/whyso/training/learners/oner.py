"""1R: one rule for each value of the column that, alone, makes the fewest errors.

Holte, "Very Simple Classification Rules Perform Well on Most Commonly Used Datasets", 1993.

>>> import pandas as pd
>>> from whyso import Classifier
>>> table = pd.DataFrame({"age": range(10, 30), "hand": ["left", "right"] * 10})
>>> classifier = Classifier("oner").fit(table, ["minor"] * 8 + ["adult"] * 12)
>>> classifier.explain(table[:1])[0]["reason"]
'R1: IF age <= 17.5 THEN minor'
"""

from functools import partial

import numpy as np

from whyso.execution.progress import tracked
from whyso.models.conditions import Condition
from whyso.models.rules.model import RuleList
from whyso.schema import Floats, Ints, Mask
from whyso.schema.numbers import short_threshold
from whyso.tables.datasets.dataset import Dataset
from whyso.training import options as common
from whyso.training.compiled import compiled
from whyso.training.rules.probabilities import fit_and_shrink
from whyso.training.rules.statistics import ordered_list
from whyso.training.rules.training_rows import Body, cost_weighted
from whyso.training.shrinkage import ShrinkageOptions


class Options(ShrinkageOptions, frozen=True, kw_only=True):
    min_bucket: common.Positive = 6.0


def learn(data: Dataset, options: Options, seed: int) -> RuleList:
    return fit_and_shrink(partial(_find_rules, options), data, options, seed)


def _find_rules(options: Options, data: Dataset) -> RuleList:
    weighted = cost_weighted(data)
    positions = [position for position, column in enumerate(data.columns) if not np.isnan(column).all()]
    columns = (_Column(weighted, at, options) for at in tracked(positions, "Trying columns", len(positions)))
    best = max(columns, key=lambda column: (round(column.right, 6), -len(column.starts)), default=None)
    return ordered_list(best.bodies() if best else [], data)


class _Column:
    """One column's values in buckets. A category is a bucket, and so are the missing values."""

    def __init__(self, data: Dataset, position: int, options: Options) -> None:
        self.position, self.numeric = position, data.schema.features[position].numeric
        known = ~np.isnan(column := data.columns[position])
        self.values, inverse = np.unique(column[known], return_inverse=True)
        counts: Floats = np.zeros((len(self.values), data.class_count))
        np.add.at(counts, (inverse, data.labels[known]), data.weights[known])
        self.starts: Ints = np.arange(len(counts))
        if self.numeric:
            self.starts = np.flatnonzero(_bucket_starts(counts, float(options.min_bucket)))
        buckets = np.add.reduceat(counts, self.starts)
        self.right = float(buckets.max(axis=1).sum() + data.class_counts(~known).max())

    def bodies(self) -> list[Body]:
        missing = (Condition(self.position, "is missing"),)
        if not self.numeric:
            return [*((Condition(self.position, "=", (value,)),) for value in self.values), missing]
        cuts = [(short_threshold(*self.values[start - 1 : start + 1]),) for start in self.starts[1:]]
        if not cuts:
            return [(Condition(self.position, "is not missing"),), missing]
        lower: list[Body] = [(), *((Condition(self.position, ">", cut),) for cut in cuts)]
        upper: list[Body] = [*((Condition(self.position, "<=", cut),) for cut in cuts), ()]
        return [*(low + high for low, high in zip(lower, upper, strict=True)), missing]


@compiled
def _bucket_starts(counts: Floats, min_bucket: float) -> Mask:
    """Which values begin a bucket, given the class counts of each distinct value, in rising order.

    A bucket grows until one class has `min_bucket` rows in it, then while the next value favours it.
    Neighbours with the same class are one bucket.
    """
    starts, bucket = np.zeros(len(counts), np.bool_), np.zeros(counts.shape[1])
    start, previous = 0, -1
    for value in range(len(counts)):
        for label in range(len(bucket)):
            bucket[label] += counts[value, label]
        majority = int(bucket.argmax())
        if value + 1 < len(counts):
            following = counts[value + 1]
            if bucket[majority] < min_bucket - 1e-9 or following[majority] == following[following.argmax()]:
                continue
        starts[start] = majority != previous
        start, previous = value + 1, majority
        bucket.fill(0)
    return starts
