"""The training rows that a neighbours model keeps, with their metric and search index."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from whyso.models.audit import require, require_array, require_field, require_stored_rows
from whyso.models.base import Model
from whyso.models.neighbors.distances import Discretizer, Metric, NumberScaler, Points
from whyso.models.neighbors.search import BLOCK_CELLS, ExactSearch, NearestSearch
from whyso.models.neighbors.voting import DistinctExamples, Votes, Weighting
from whyso.schema import OTHER, Batch, Feature, Floats, Ints, Mask, Schema

Method: TypeAlias = Literal["rote", "knn", "pebls"]
Scale: TypeAlias = Literal["range", "standard", "unit", "none"]

# Within these limits no distance or vote overflows, and no vote vanishes.
LARGEST_NUMBER = 1e100
MIN_DIVISOR = 1e-40
MIN_WEIGHT = 1e-12
MAX_PENALTY = 1e6
MAX_NEIGHBORS = 1_000
MAX_BINS = 100


def discretizer_of(features: Sequence[Feature], edges: Floats) -> Discretizer:
    """The categorical features, after the numeric ones if those have `edges`."""
    binned = [column for column, feature in enumerate(features) if feature.numeric and len(edges)]
    categorical = [column for column, feature in enumerate(features) if not feature.numeric]
    sizes = [edges.shape[1] + 2] * len(binned) + [features[column].code_count + 1 for column in categorical]
    return Discretizer(np.array(binned + categorical, dtype=np.int64), np.array(sizes, dtype=np.int64), edges)


@dataclass(frozen=True, eq=False)
class NeighborIndex(Model):
    """`values` and `missing` hold the training rows, with a column for each of the features in `columns`.

    kNN scales numbers by `fills`, `divisors` and `gaps` (see `NumberScaler`); PEBLS cuts them at `edges`.
    `shares` has the class shares of each category or bin (see `Metric`). What a method does not use is empty.
    """

    schema: Schema
    method: Method
    columns: tuple[int, ...]
    values: Floats
    missing: Mask
    labels: Ints
    weights: Floats
    penalties: Floats
    fills: Floats
    divisors: Floats
    gaps: Floats
    edges: Floats
    shares: Floats
    scale: Scale
    k: int
    weighting: Weighting
    reveal_examples: bool

    largest_number = LARGEST_NUMBER

    def __post_init__(self) -> None:
        require(self.schema.target.classes, "stored rows need classes")
        require(1 <= self.k <= MAX_NEIGHBORS, "k is out of range")
        in_order = sorted(set(self.columns).intersection(range(len(self.schema.features))))
        require(list(self.columns) == in_order, "the columns are not distinct features in order")
        require_stored_rows(self.features, self.values, self.missing, LARGEST_NUMBER)
        last_class = len(self.schema.target.classes) - 1
        require_field(self, "labels", 0, last_class, len(self.values), dtype=np.int64)
        require_field(self, "weights", MIN_WEIGHT, 1e30, len(self.values))
        require_field(self, "penalties", 1, MAX_PENALTY, len(self.values))
        self._audit_metric()

    def _audit_metric(self) -> None:
        numeric = sum(feature.numeric for feature in self.features)
        scaled = numeric if self.method == "knn" else 0
        require_field(self, "fills", -LARGEST_NUMBER, LARGEST_NUMBER, scaled)
        require_field(self, "divisors", MIN_DIVISOR, 2 * LARGEST_NUMBER, scaled)
        require_field(self, "gaps", 0, 2 * LARGEST_NUMBER, scaled)
        require_array("edges", self.edges, np.float64, numeric if self.method == "pebls" else 0, None)
        require(self.edges.shape[1] < MAX_BINS, "there are too many bins")
        require_field(self, "shares", 0, 1, None, len(self.schema.target.classes))
        require(len(self.shares) in (0, self._discretizer.sizes.sum()), "'shares' needs a line per category")

    @property
    def used(self) -> tuple[int, ...]:
        return self.columns

    @property
    def size(self) -> int:
        return len(self.labels)

    @cached_property
    def features(self) -> list[Feature]:
        return [self.schema.features[position] for position in self.columns]

    @cached_property
    def rows(self) -> Floats:
        """The stored rows, with NaN for null."""
        return np.where(self.missing, np.nan, self.values)

    @cached_property
    def _discretizer(self) -> Discretizer:
        return discretizer_of(self.features, self.edges)

    @cached_property
    def metric(self) -> Metric:
        measured = np.flatnonzero([feature.numeric and self.method == "knn" for feature in self.features])
        scaler = NumberScaler(measured, self.fills, self.divisors, self.gaps, self.scale == "unit")
        return Metric(scaler, self._discretizer, self.shares)

    @cached_property
    def places(self) -> Points:
        return self.metric.places(self.rows)

    @cached_property
    def examples(self) -> DistinctExamples:
        attributes = self.rows if self.method == "rote" else np.column_stack([*self.places, self.penalties])
        return DistinctExamples(attributes, self.labels, self.weights, len(self.schema.target.classes))

    @cached_property
    def search(self) -> ExactSearch | NearestSearch:
        firsts = self.examples.first_rows
        if self.method == "rote":
            return ExactSearch(self.rows[firsts])
        return NearestSearch(self.metric, self.places.take(firsts), self.penalties[firsts])

    @cached_property
    def _depth(self) -> int:
        return self.examples.depth(self.k)

    @cached_property
    def block_rows(self) -> int:
        """How many queries are searched at once."""
        per_query = self.search.cells_per_query + self.edges.size + len(self.schema.target.classes)
        return max(BLOCK_CELLS // per_query, 1)

    def blocks(self, count: int) -> Iterator[slice]:
        return (slice(start, start + self.block_rows) for start in range(0, count, self.block_rows))

    @cached_property
    def _positions(self) -> Ints:
        return np.array(self.columns, dtype=np.int64)

    def queries(self, batch: Batch, block: slice) -> Floats:
        """An `OTHER` category matches no stored row exactly, and is otherwise as far from each as a null."""
        queries = batch.rows[block][:, self._positions]
        queries[queries == OTHER] = -1 if self.method == "rote" else np.nan
        return queries

    def votes(self, batch: Batch, block: slice) -> Votes:
        candidates = self.search.candidates(self.queries(batch, block), self._depth)
        return self.examples.vote(candidates, self.k, self.weighting)

    def work(self, batch: Batch) -> float:
        return self.search.work(self.queries(batch, slice(None)), self._depth)
