"""Counts a server's encoded records into the bins that `drift` uses, under labels for Prometheus."""

import heapq
import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from whyso.models.base import Model
from whyso.monitoring.counts import LONGEST_LABEL, MAX_LABEL_VALUES, OTHER
from whyso.schema import Batch, Feature, Floats, Profile
from whyso.schema.numbers import number_text

MAX_BINS = 2_500
MAX_CATEGORIES = 50
MISSING, UNSEEN = "(missing)", "(unseen)"


class Bin(NamedTuple):
    feature: str
    label: str
    training_share: float


class _Column(NamedTuple):
    """A value in (edges[i - 1], edges[i]] belongs in the bin `places[i]`. NaN takes the first place."""

    position: int
    edges: list[float]
    places: list[int]


class Bins:
    """The bins of the inputs that a model reads, in the table's order and as many as the limits allow."""

    def __init__(self, model: Model) -> None:
        self._columns: dict[str, _Column] = {}
        places: dict[tuple[str, str], int] = {}
        self.bins: list[Bin] = []
        inputs = zip(model.encoder.needed, model.encoder.features, strict=True)
        for position, feature in inputs:
            name = feature.name[:LONGEST_LABEL]
            if not feature.profile or feature.is_date or (name, MISSING) in places:
                continue
            edges, labels = _intervals(feature, feature.profile)
            trained = Counter[str]()
            for label, count in zip(labels, [feature.profile.missing, *feature.profile.counts], strict=False):
                trained[label] += count
            distinct, total = dict.fromkeys(labels), trained.total() or 1
            if len(self._columns) == MAX_LABEL_VALUES or len(self.bins) + len(distinct) > MAX_BINS:
                break
            for label in distinct:
                places[name, label] = len(self.bins)
                self.bins.append(Bin(name, label, trained[label] / total))
            own = [places[name, label] for label in labels]
            self._columns[feature.name] = _Column(position, [-math.inf, *edges], own)
        columns = self._columns.values()
        self._positions = [column.position for column in columns]
        # In sorted values NaN comes last, so there its place does too.
        self._upper_edges = [np.array([*column.edges[1:], math.inf, math.nan]) for column in columns]
        self._places = np.array([place for _, _, own in columns for place in (*own[1:], own[0])], np.intp)

    def of_record(self, batch: Batch) -> list[int]:
        """Where each value of a single record belongs."""
        (row,) = batch.rows.tolist()
        found = [places[bisect_left(edges, row[at])] for at, edges, places in self._columns.values()]
        if batch.warnings:
            for missing, unseen in self._taken_as_missing(batch):
                found[found.index(missing)] = unseen
        return found

    def counts(self, batch: Batch) -> Floats:
        if not self.bins:
            return np.zeros(0)
        # Finding a few edges among sorted values is far quicker than finding each value among the edges.
        values = batch.rows.T[self._positions]
        values.sort()
        pairs = zip(values, self._upper_edges, strict=True)
        reached = np.concatenate([column.searchsorted(edges, "right") for column, edges in pairs])
        reached += np.repeat(np.arange(len(values)) * len(batch), list(map(len, self._upper_edges)))
        counts = np.bincount(self._places, np.diff(reached, prepend=0), len(self.bins)).astype(np.float64)
        for missing, unseen in self._taken_as_missing(batch):
            counts[missing] -= 1
            counts[unseen] += 1
        return counts

    def _taken_as_missing(self, batch: Batch) -> Iterator[tuple[int, int]]:
        """For each unseen category that was encoded as NaN, the bin that it fell in and its own."""
        for row, warnings in batch.warnings.items():
            for warning in warnings:
                column = warning["code"] == "unseen_category" and self._columns.get(warning["feature"])
                if column and math.isnan(batch.rows[row, column.position]):
                    yield column.places[0], column.places[-1]


def _intervals(feature: Feature, profile: Profile) -> tuple[list[float], list[str]]:
    """The edges between encoded values; and the labels of NaN, then of the intervals."""
    if feature.numeric:
        texts = ["-inf", *map(number_text, profile.edges), "inf"]
        return list(profile.edges), [MISSING, *(f"({low}, {high}]" for low, high in pairwise(texts))]
    codes = range(len(feature.values))
    commonest = set(heapq.nlargest(MAX_CATEGORIES, codes, key=profile.counts.__getitem__))
    labels = [feature.values[code][:LONGEST_LABEL] if code in commonest else OTHER for code in codes]
    return list(map(float, codes)), [MISSING, *labels, UNSEEN]
