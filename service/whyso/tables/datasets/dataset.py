"""An encoded, labelled table: all that a learner sees."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from whyso.schema import Floats, Ints, Mask, Schema, Target


class FoldColumn(NamedTuple):
    """A column that is no feature, but says which rows belong together. A code is a place in `values`."""

    name: str
    codes: Ints
    values: Sequence[str]

    def subset(self, positions: Ints | Mask) -> "FoldColumn":
        return self._replace(codes=self.codes[positions])


@dataclass(frozen=True, eq=False)
class Dataset:
    """`rows` is column-major and encoded as `Feature` says. `labels` holds class positions (int64), or the
    numbers of a numeric target. A weight is positive, and counts as that many copies of its row.

    A subset keeps the whole table's vocabularies and classes, so some may have no rows. Its
    `whole_target` has the whole table's counts, so that every fold agrees on which class is the rarer.

    A `group`'s rows are held out together. The codes of `time` are in the order of time.
    """

    schema: Schema
    rows: Floats
    labels: NDArray[Any]
    weights: Floats
    whole_target: Target | None = None
    group: FoldColumn | None = None
    time: FoldColumn | None = None

    @classmethod
    def of(
        cls, schema: Schema, rows: Floats, labels: NDArray[Any], weights: Floats | None = None
    ) -> "Dataset":
        """Counts the classes, and fixes the arrays' types and layout so that Numba compiles once."""
        target = schema.target
        labels = np.require(labels, np.float64 if target.numeric else np.int64, ("C", "W"))
        weights = np.ones(len(labels)) if weights is None else np.require(weights, np.float64, ("C", "W"))
        if not target.numeric:
            counts = np.bincount(labels, weights, minlength=len(target.classes))
            schema = replace(schema, target=replace(target, counts=tuple(map(float, counts))))
        return cls(schema, np.require(rows, np.float64, ("F", "W")), labels, weights)

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def class_count(self) -> int:
        return len(self.schema.target.classes)

    @property
    def columns(self) -> Floats:
        """The rows as a contiguous [feature, row] view."""
        return self.rows.T

    def subset(self, chosen: Ints | Mask) -> "Dataset":
        positions = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        rows = self.columns.take(positions, axis=1).T
        part = Dataset.of(self.schema, rows, self.labels[positions], self.weights[positions])
        group, time = (column and column.subset(positions) for column in (self.group, self.time))
        return replace(part, whole_target=self.whole_target or self.schema.target, group=group, time=time)

    def reweighted(self, weights: Floats) -> "Dataset":
        weighted = Dataset.of(self.schema, self.rows, self.labels, weights)
        return replace(weighted, group=self.group, time=self.time)

    @cached_property
    def groups(self) -> Ints | None:
        """Each row's group, numbered from 0. None without groups, or if there is no other to hold out."""
        if self.group is None:
            return None
        codes, groups = np.unique(self.group.codes, return_inverse=True)
        return groups if len(codes) > 1 else None

    def class_counts(self, chosen: Ints | Mask) -> Floats:
        counts = np.bincount(self.labels[chosen], self.weights[chosen], minlength=self.class_count)
        return counts.astype(np.float64)

    def ranks_in_class(self, order: Ints) -> Ints:
        """How many rows of its own class come before each row, in the given order of the rows."""
        by_class = order[np.argsort(self.labels[order], kind="stable")]
        ranks = np.empty(len(self), dtype=np.int64)
        ranks[by_class] = np.arange(len(self)) - np.searchsorted(self.labels[by_class], self.labels[by_class])
        return ranks

    def sha256(self) -> str:
        """A hash of the content, independent of the file format."""
        names = [(feature.name, feature.values) for feature in self.schema.features]
        digest = hashlib.sha256(msgspec.json.encode([names, self.schema.target.classes]))
        # NaN has many bit patterns, and zero has two.
        for array in (*self.columns, self.labels, self.weights):
            digest.update(np.where(np.isnan(array), np.inf, array + 0.0).data)
        return digest.hexdigest()
