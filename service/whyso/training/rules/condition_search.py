"""The conditions that a table offers, and the search for those that best narrow a rule."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from whyso.models.conditions import Condition
from whyso.schema import Floats, Ints, Mask
from whyso.schema.numbers import short_threshold
from whyso.tables.datasets.dataset import Dataset
from whyso.training.columns import varies
from whyso.training.rules.scan import (
    ABOVE,
    AT_MOST,
    EQUAL,
    MISSING,
    UNEQUAL,
    Buffers,
    Criterion,
    Ranks,
    buffers_for,
    class_totals,
    scan_features,
)

# A sample has this many rows of the class, and as many of the others.
_SAMPLE_ROWS = 2000
# A sample's threshold may move past this share of the column's values, or this many if that is more.
_WINDOW_SHARE, _WINDOW_CODES = 0.005, 500


class _Rows(NamedTuple):
    positions: NDArray[Any]
    labels: NDArray[Any]  # the classes, or else 0 for the rule's class and 1 for the others
    weights: Floats


class _Test(NamedTuple):
    feature: int
    operator: int
    code: int
    following: int  # the next code among the rows


class ConditionSearch:
    def __init__(self, data: Dataset, rng: np.random.Generator) -> None:
        self._data, self._rng, features = data, rng, data.schema.features
        self._values: list[Floats] = []
        codes = np.zeros(data.columns.shape, dtype=np.uint32)
        for feature, column, coded in zip(features, data.columns, codes, strict=True):
            known = ~np.isnan(column)
            if feature.numeric or not varies(column):
                distinct, ranks = np.unique(column[known], return_inverse=True)
            else:
                distinct, ranks = np.arange(float(len(feature.values))), column[known]
            coded[known] = ranks + 1
            self._values.append(distinct)
        sizes = np.array([len(distinct) + 1 for distinct in self._values], dtype=np.int64)
        self._ranks = Ranks(codes, sizes, np.array([feature.numeric for feature in features], dtype=bool))
        self._labels = data.labels.astype(np.uint16)
        self._whole_columns = np.column_stack([np.arange(len(sizes)), np.ones_like(sizes), sizes - 1])
        self._buffers: dict[int, Buffers] = {}  # by the number of classes that are told apart

    def __len__(self) -> int:
        """How many conditions a rule could choose from."""
        return int(((self._ranks.sizes - 1) * np.where(self._ranks.numeric, 2, 1)).sum())

    def refinements(
        self, rows: Mask, label: int | None, base: Floats, criterion: Criterion, count: int = 1
    ) -> list[tuple[float, Condition]]:
        """The best conditions that narrow the rows, with their scores: one per feature and operator."""
        best = self._scan(
            self._whole_columns, self._rows(np.flatnonzero(rows), label), base, criterion, count
        )
        return [(score, self._condition(*test)) for score, test in best]

    def best_refinement(self, positions: Ints, label: int, criterion: Criterion) -> Condition | None:
        """The best condition for the class among these rows, or None if they are pure.

        With many rows, a sample finds the feature and roughly the threshold, which all the rows then place.
        """
        rows, windows = self._rows(positions, label), self._whole_columns
        base = class_totals(np.ones(len(positions), dtype=bool), rows.labels, rows.weights, 2)
        if not base.all():
            return None
        if len(positions) > 2 * _SAMPLE_ROWS:
            leading = self._scan(windows, self._sample(rows, base), base, criterion, 1)
            windows = self._window_around(leading[0][1]) if leading else windows
        best = self._scan(windows, rows, base, criterion, 1)
        return self._condition(*best[0][1]) if best else None

    def most_specific_rule(self, row: int) -> tuple[Condition, ...]:
        """The most specific rule that covers a row."""
        codes, sizes, numeric = self._ranks
        body = []
        for feature, code in enumerate(codes[:, row].tolist()):
            if code == MISSING or not numeric[feature]:
                body.append(self._condition(feature, EQUAL, code, code))
                continue
            if code > 1:
                body.append(self._condition(feature, ABOVE, code - 1, code))
            if code + 1 < sizes[feature]:
                body.append(self._condition(feature, AT_MOST, code, code + 1))
        return tuple(body)

    def _rows(self, positions: Ints, label: int | None) -> _Rows:
        labels = self._labels.take(positions)
        labels = labels if label is None else (labels != label).astype(np.uint16)
        return _Rows(positions.view(np.uint64), labels, self._data.weights.take(positions))

    def _sample(self, rows: _Rows, base: Floats) -> _Rows:
        """Some rows of the class and as many of the others, with weights that make up for the rest."""
        parts = (np.flatnonzero(rows.labels == side) for side in (0, 1))
        drawn = np.concatenate(
            [self._rng.choice(part, min(len(part), _SAMPLE_ROWS), False) for part in parts]
        )
        drawn.sort()
        labels, weights = rows.labels[drawn], rows.weights[drawn]
        return _Rows(rows.positions[drawn], labels, weights * (base / np.bincount(labels, weights))[labels])

    def _window_around(self, test: _Test) -> Ints:
        size = self._ranks.sizes.item(test.feature)
        margin = max(int(_WINDOW_SHARE * size), _WINDOW_CODES) if self._ranks.numeric[test.feature] else size
        return np.array([[test.feature, max(test.code - margin, 1), min(test.following + margin, size - 1)]])

    def _scan(
        self, windows: Ints, rows: _Rows, base: Floats, criterion: Criterion, count: int
    ) -> list[tuple[float, _Test]]:
        if len(base) not in self._buffers:
            self._buffers[len(base)] = buffers_for(self._ranks, len(base))
        shape = len(self._values), 4
        scores, codes = np.full(shape, -np.inf), np.zeros((*shape, 2), dtype=np.int64)
        scan_features(self._ranks, windows, *rows, base, criterion, self._buffers[len(base)], scores, codes)
        best = (divmod(i, 4) for i in np.argsort(-scores.ravel(), kind="stable")[:count].tolist())
        return [(scores.item(at), _Test(*at, *codes[at].tolist())) for at in best if scores[at] > -np.inf]

    def _condition(self, feature: int, operator: int, code: int, following: int) -> Condition:
        values = self._values[feature]
        if code == MISSING:
            return Condition(feature, "is missing" if operator == EQUAL else "is not missing")
        if operator in (EQUAL, UNEQUAL):
            return Condition(feature, "=" if operator == EQUAL else "!=", (values[code - 1],))
        threshold = short_threshold(values[code - 1], values[following - 1])
        return Condition(feature, "<=" if operator == AT_MOST else ">", (threshold,))
