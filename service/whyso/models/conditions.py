"""A test on one feature, which trees and rules share, and its text."""

import math
import operator
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np

from whyso.models.audit import require
from whyso.schema import OTHER, Batch, Feature, Floats, Json, Mask, Schema, number_text
from whyso.text import quoted

Operator: TypeAlias = Literal["=", "!=", "<", "<=", ">", ">=", "in", "not in", "is missing", "is not missing"]

LOWER_BOUNDS = (">", ">=")
UPPER_BOUNDS = ("<", "<=")
INCLUSIONS = ("=", "in")
EXCLUSIONS = ("!=", "not in")
SET_OPERATORS = ("in", "not in")
NULL_OPERATORS = ("is missing", "is not missing")

_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@dataclass(frozen=True)
class Condition:
    """`values` are encoded: one for a comparison, some for a set, none for a test of missingness.

    Only `is missing` holds on a missing value.
    """

    feature: int
    op: Operator
    values: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "feature", int(self.feature))
        object.__setattr__(self, "values", tuple(map(float, self.values)))

    @cached_property
    def holds(self) -> Callable[[float], bool]:
        """The test for one encoded value."""
        if self.op in _COMPARISONS:
            compare, bound = _COMPARISONS[self.op], self.values[0]
            return lambda value: compare(value, bound)
        if self.op == "is missing":
            return math.isnan
        members = frozenset(self.values)
        if self.op == "in":
            return members.__contains__
        return lambda value: value not in members and not math.isnan(value)

    def __reduce__(self) -> tuple[Any, ...]:
        return Condition, (self.feature, self.op, self.values)

    def mask(self, rows: Floats) -> Mask:
        """The same test, for many encoded rows."""
        column = rows[:, self.feature]
        if self.op in _COMPARISONS:
            compared: Mask = _COMPARISONS[self.op](column, self.values[0])
            return compared
        if self.op == "is missing":
            return np.isnan(column)
        members = np.isin(column, self.values)
        return members if self.op == "in" else ~(members | np.isnan(column))

    def audit(self, schema: Schema) -> None:
        require(0 <= self.feature < len(schema.features), "a condition's feature is out of range")
        feature, count = schema.features[self.feature], len(self.values)
        wanted = 0 if self.op in NULL_OPERATORS else max(count, 1) if self.op in SET_OPERATORS else 1
        require(count == wanted, f"a '{self.op}' condition has {count} values")
        require(all(map(math.isfinite, self.values)), "a condition's value is not finite")
        if not feature.numeric:
            require(self.op not in LOWER_BOUNDS + UPPER_BOUNDS, "a condition orders categories")
            known = all(code.is_integer() and 0 <= code < len(feature.values) for code in self.values)
            require(known, "a condition's category is out of range")

    def as_json(self, schema: Schema) -> Json:
        feature = schema.features[self.feature]
        values = [feature.decode(value) for value in self.values]
        value = values if self.op in SET_OPERATORS else values[0] if values else None
        return {"feature": feature.name, "op": self.op, "value": value}

    def evidence(self, batch: Batch, row: int) -> Json:
        evidence = self.as_json(batch.schema)
        evidence["observed"] = batch.observed(row, self.feature)
        return evidence


def all_hold(conditions: Iterable[Condition], rows: Floats) -> Mask:
    holding = np.ones(len(rows), dtype=bool)
    for condition in conditions:
        holding &= condition.mask(rows)
    return holding


def among(position: int, feature: Feature, codes: Collection[float]) -> Condition:
    """The shortest condition that holds on just these categories, of which there is at least one."""
    chosen = set(codes)
    others = [code for code in range(feature.code_count) if code not in chosen]
    takes_unlisted = len(feature.values) in chosen
    if takes_unlisted or (not feature.open and 0 < len(others) < len(chosen)):
        return listing(position, others, excluded=True)
    return listing(position, sorted(chosen), excluded=False)


def none_of(position: int, feature: Feature) -> Condition:
    """What holds of a category that is none of the known ones."""
    return listing(position, range(len(feature.values)), excluded=True)


def listing(position: int, codes: Collection[float], *, excluded: bool) -> Condition:
    if excluded:
        op: Operator = "not in" if len(codes) > 1 else "!=" if codes else "is not missing"
        return Condition(position, op, tuple(codes))
    return Condition(position, "=" if len(codes) == 1 else "in", tuple(codes))


def merged(conditions: Iterable[Condition], schema: Schema, *, exact: bool = False) -> tuple[Condition, ...]:
    """The same conjunction with each feature's conditions brought together, and implied ones left out.

    If `exact`, it is also the same for a category that is none of the known ones.
    """
    by_feature: dict[int, dict[Condition, None]] = {}
    for condition in conditions:
        by_feature.setdefault(condition.feature, {})[condition] = None
    kept: list[Condition] = []
    for position, distinct in by_feature.items():
        feature, group = schema.features[position], list(distinct)
        if len(group) > 1:
            group = _tightest(group) if feature.numeric else _intersection(position, feature, group, exact)
        kept += group
    return tuple(kept)


def _tightest(group: list[Condition]) -> list[Condition]:
    lower = sorted((c for c in group if c.op in LOWER_BOUNDS), key=lambda c: (-c.values[0], c.op != ">"))
    upper = sorted((c for c in group if c.op in UPPER_BOUNDS), key=lambda c: (c.values[0], c.op != "<"))
    return lower[:1] + upper[:1] + [c for c in group if c.op not in LOWER_BOUNDS + UPPER_BOUNDS]


def _intersection(position: int, feature: Feature, group: list[Condition], exact: bool) -> list[Condition]:
    if exact and all(c.holds(OTHER) for c in group):
        return [listing(position, sorted({code for c in group for code in c.values}), excluded=True)]
    codes = [code for code in range(feature.code_count) if all(c.holds(code) for c in group)]
    if not codes:
        return group  # A contradiction stays as it was written, where its author can see it.
    return [listing(position, codes, excluded=False) if exact else among(position, feature, codes)]


def value_text(feature: Feature, encoded: float) -> str:
    return number_text(encoded) if feature.numeric else quoted(feature.values[int(encoded)])


def condition_text(condition: Condition, schema: Schema, *, source: bool = False) -> str:
    """People read a feature's label. Only `source`, which must compile, has its name."""
    feature = schema.features[condition.feature]
    test = f"{quoted(feature.name if source else feature.title)} {condition.op}"
    if condition.op in NULL_OPERATORS:
        return test
    values = ", ".join(value_text(feature, value) for value in condition.values)
    return f"{test} {{{values}}}" if condition.op in SET_OPERATORS else f"{test} {values}"


def clauses(conditions: Iterable[Condition], schema: Schema, *, source: bool = False) -> list[str]:
    """One text per merged condition, with two bounds on one feature as an interval: `30 < age <= 45`."""
    texts: list[str] = []
    lower: Condition | None = None
    for condition in merged(conditions, schema, exact=True):
        text = condition_text(condition, schema, source=source)
        if lower and lower.feature == condition.feature and condition.op in UPPER_BOUNDS:
            texts[-1] = f"{number_text(lower.values[0])} {lower.op.replace('>', '<')} {text}"
        else:
            texts.append(text)
        lower = condition if condition.op in LOWER_BOUNDS else None
    return texts


def rule_text(
    identifier: str, conditions: Iterable[Condition], outcome: str, schema: Schema, *, source: bool = False
) -> str:
    return (
        f"{quoted(identifier)}: IF {' AND '.join(clauses(conditions, schema, source=source))} THEN {outcome}"
    )
