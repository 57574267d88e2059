"""A policy's rule, which may also compare two columns and give a reason code."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whyso.models.audit import require
from whyso.models.conditions import NULL_OPERATORS, SET_OPERATORS, Operator, clauses
from whyso.models.rules.rule import DEFAULT_ID, Rule
from whyso.schema import Batch, Floats, Json, Schema
from whyso.schema.vocabulary import comparable
from whyso.text import quoted


@dataclass(frozen=True)
class Comparison:
    """A test of one feature against another of its kind. It never holds on a null."""

    feature: int
    op: Operator
    other: int

    def audit(self, schema: Schema) -> None:
        in_range = all(0 <= position < len(schema.features) for position in (self.feature, self.other))
        require(in_range, "a comparison's feature is out of range")
        feature, other = schema.features[self.feature], schema.features[self.other]
        require(feature.kind == other.kind, "a comparison is between columns of two kinds")
        require(self.op not in NULL_OPERATORS + SET_OPERATORS, f"'{self.op}' cannot compare columns")
        require(self.op in ("=", "!=") or not feature.categorical, "a comparison orders categories")

    def signs(self, batch: Batch) -> Floats:
        """For each row -1, 0 or 1 as the feature is below, at or above the other; NaN if either is null."""
        left, right = batch.rows[:, self.feature], batch.rows[:, self.other]
        if batch.schema.features[self.feature].categorical:
            signs = (_texts(batch, self.feature) != _texts(batch, self.other)).astype(np.float64)
        else:
            signs = np.subtract(left > right, left < right, dtype=np.float64)
        return np.where(np.isnan(left) | np.isnan(right), np.nan, signs)

    def sign(self, batch: Batch, row: int) -> float:
        """The same for one row."""
        left, right = batch.rows.item(row, self.feature), batch.rows.item(row, self.other)
        if math.isnan(left) or math.isnan(right):
            return math.nan
        if not batch.schema.features[self.feature].categorical:
            return (left > right) - (left < right)
        first, second = category_text(batch, row, self.feature), category_text(batch, row, self.other)
        return first != second and comparable(first) != comparable(second)

    def text(self, schema: Schema, *, source: bool = False) -> str:
        features = (schema.features[position] for position in (self.feature, self.other))
        left, right = (quoted(feature.name if source else feature.title) for feature in features)
        return f"{left} {self.op} COLUMN {right}"

    def as_json(self, schema: Schema) -> Json:
        feature, other = schema.features[self.feature], schema.features[self.other]
        return {"feature": feature.name, "op": self.op, "column": other.name}

    def evidence(self, batch: Batch, row: int) -> Json:
        """As a condition's, with the other column's value in place of a written one."""
        observed = {"value": batch.observed(row, self.other), "observed": batch.observed(row, self.feature)}
        return self.as_json(batch.schema) | observed


def category_text(batch: Batch, row: int, position: int) -> str:
    """Of a value that is not null. Made-up rows have no text for a category without a code."""
    code, values = batch.rows.item(row, position), batch.schema.features[position].values
    return values[int(code)] if code < len(values) else batch.unlisted.get((row, position), "(other)")


def _texts(batch: Batch, position: int) -> NDArray[Any]:
    """Each row's category as text, since two columns number theirs differently."""
    known = batch.schema.features[position].vocabulary.comparables
    texts: NDArray[Any] = known[np.fmin(batch.rows[:, position], len(known) - 1).astype(np.intp)]
    for (row, column), text in batch.unlisted.items():
        if column == position:
            texts[row] = comparable(text)
    return texts


@dataclass(frozen=True)
class PolicyRule(Rule):
    """`code_from` is the feature that holds a model's answer, whose reason codes the rule passes on.

    `label_counts` has the weight of each true label among the rows that it decided.
    """

    comparisons: tuple[Comparison, ...] = ()
    code: str | None = None
    code_text: str | None = None
    code_from: int | None = None
    label_counts: tuple[float, ...] | None = None

    @property
    def features(self) -> list[int]:
        """Those that it tests, in the order of its text."""
        compared = (position for own in self.comparisons for position in (own.feature, own.other))
        return [*(condition.feature for condition in self.conditions), *compared]

    def clauses(self, schema: Schema, *, source: bool = False) -> list[str]:
        compared = (comparison.text(schema, source=source) for comparison in self.comparisons)
        return [*clauses(self.conditions, schema, source=source), *compared]

    def text(self, schema: Schema, *, source: bool = False) -> str:
        label = quoted(schema.target.classes[self.label])
        if self.id == DEFAULT_ID:
            return f"ELSE {label}"
        return f"{quoted(self.id)}: IF {' AND '.join(self.clauses(schema, source=source))} THEN {label}"

    def evidence(self, batch: Batch, row: int) -> Json:
        evidence = super().evidence(batch, row)
        evidence["conditions"] += [comparison.evidence(batch, row) for comparison in self.comparisons]
        return evidence | {"default": self.id == DEFAULT_ID}
