"""Validation of any value that is not plainly in order: it is accepted, warned of or refused."""

import math
from collections.abc import Iterable
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from whyso.errors import InvalidInput, InvalidRecords, listed, shown, suggestion
from whyso.schema.batch import Batch, warning
from whyso.schema.dates import EARLIEST, EXAMPLES, LATEST, encode_date
from whyso.schema.features import Feature, Schema
from whyso.schema.numbers import number_text
from whyso.schema.types import OTHER, UNSEEN_CHOICES, Floats, Json, NotGiven, Unseen
from whyso.schema.vocabulary import spellings

ABSENT = object()


def usual_range(feature: Feature, largest: float) -> tuple[float, float]:
    """Outside it a number is refused, or lies more than the training range's width outside that range."""
    if not feature.numeric:
        return (EARLIEST, LATEST) if feature.is_date else (0, math.inf)
    least, most = max(feature.bounds[0], -largest), min(feature.bounds[1], largest)
    if feature.profile is None:
        return least, most
    low, high = feature.profile.low, feature.profile.high
    width = high - low or abs(high) or 1.0
    return max(low - width, least), min(high + width, most)


class Validator:
    """Gathers the problems and warnings of one batch, which is accepted whole or not at all."""

    def __init__(self, schema: Schema, unseen: Unseen, largest: float, max_details: int) -> None:
        if not isinstance(unseen, NotGiven) and unseen not in UNSEEN_CHOICES:
            raise InvalidInput(f"'unseen' must be 'error', 'missing' or 'other', not {shown(unseen)}.")
        self._schema = schema
        self._unseen = unseen
        self._largest = largest
        self._max_details = max_details
        self._problems: list[Json] = []
        self._warnings: dict[int, list[Json]] = {}
        self._unlisted: dict[tuple[int, int], str] = {}

    def encode(self, row: int, position: int, value: object) -> float:
        feature = self._schema.features[position]
        if value is ABSENT:
            self.refuse_absent(row, feature)
        elif value is None:
            if feature.required:
                self.refuse(row, feature.name, "is required, so it cannot be null")
        elif feature.missing and value in feature.sentinels:
            return self._sentinel(row, feature, value)
        elif feature.numeric:
            return self._number(row, feature, value)
        elif feature.is_date:
            return self._date(row, feature, value)
        else:
            return self._category(row, position, value)
        return math.nan

    def check_names(self, row: int | None, names: Iterable[object]) -> None:
        known = self._schema.known_columns
        for name in names:
            if name not in known and name in self._schema.positions:
                self.refuse(row, str(name), "is computed by the model, so leave it out")
            elif name not in known:
                self.refuse(row, str(name), f"is not a column of this model{suggestion(str(name), known)}")

    def refuse_absent(self, row: int | None, feature: Feature) -> None:
        self.refuse(row, feature.name, "is absent" + ("" if feature.required else "; null means unknown"))

    def refuse(self, row: int | None, feature: str | None, problem: str) -> None:
        subject = "The record" if feature is None else shown(feature)
        if expression := self._expression_of(feature):
            subject += f", derived as {expression},"
        self._problems.append({"record": row, "feature": feature, "message": f"{subject} {problem}."})
        if len(self._problems) >= self._max_details:
            raise self._refusal()

    def raise_problems(self) -> None:
        if self._problems:
            raise self._refusal()

    def finish(self, rows: Floats) -> Batch:
        self.raise_problems()
        return Batch(self._schema, rows, self._warnings, self._unlisted)

    def _expression_of(self, name: str | None) -> str | None:
        position = self._schema.positions.get(name) if name else None
        return None if position is None else self._schema.features[position].expression

    def _refusal(self) -> InvalidRecords:
        problems = sorted(self._problems, key=lambda problem: problem["record"] or 0)
        first = problems[0]
        place = "" if first["record"] is None else f"Record {first['record']}: "
        more = f" (and {len(problems) - 1} more)" if len(problems) > 1 else ""
        return InvalidRecords(f"{place}{first['message'].removesuffix('.')}{more}.", problems)

    def _warn(self, row: int, code: str, feature: Feature, message: str) -> None:
        self._warnings.setdefault(row, []).append(warning(code, feature.name, message))

    def _sentinel(self, row: int, feature: Feature, value: object) -> float:
        if feature.required:
            self.refuse(row, feature.name, f"is required, and {_described(value)} counts as null")
        return math.nan

    def _number(self, row: int, feature: Feature, value: object) -> float:
        if isinstance(value, Decimal) and value.is_finite():
            value = float(value)
        if isinstance(value, bool | np.bool_) or not isinstance(value, Real):
            self.refuse(row, feature.name, f"takes a number, not {_described(value)}")
            return math.nan
        number: Any = value.item() if isinstance(value, np.generic) else value
        if not abs(number) <= self._largest:
            limit = f"a finite number within ±{self._largest:.2g}"
            self.refuse(row, feature.name, f"takes {limit}, not {shown(number)}")
            return math.nan
        if not feature.bounds[0] <= float(number) <= feature.bounds[1]:
            self.refuse(
                row, feature.name, f"takes numbers {feature.bounds_text}, not {number_text(float(number))}"
            )
            return math.nan
        low, high = usual_range(feature, self._largest)
        if feature.profile and not low <= float(number) <= high:
            seen = f"{number_text(feature.profile.low)} to {number_text(feature.profile.high)}"
            message = f"{number_text(float(number))} is far outside the training range, {seen}."
            self._warn(row, "out_of_range", feature, message)
        return float(number)

    def _date(self, row: int, feature: Feature, value: object) -> float:
        if (seconds := encode_date(value)) is None:
            self.refuse(row, feature.name, f"takes a date such as {EXAMPLES}, not {_described(value)}")
            return math.nan
        if seconds in feature.sentinels.dates:
            return self._sentinel(row, feature, value)
        return seconds

    def _category(self, row: int, position: int, value: object) -> float:
        feature = self._schema.features[position]
        code = feature.vocabulary.find(value)
        if code is not None:
            return code
        texts = spellings(value)
        if not texts:
            self.refuse(row, feature.name, f"takes a category, not {_described(value)}")
        elif feature.open:
            self._unlisted[row, position] = texts[0]
            return len(feature.values)
        elif feature.on_unseen(self._unseen) == "other":
            self._unlisted[row, position] = texts[0]
            message = f"{shown(value)} was not seen in training, and counts as none of the known categories."
            self._warn(row, "unseen_category", feature, message)
            return OTHER
        elif feature.on_unseen(self._unseen) == "missing" and not feature.required:
            message = f"{shown(value)} was not seen in training, and counts as missing."
            self._warn(row, "unseen_category", feature, message)
        else:
            allowed = listed(feature.values, most=50)
            self.refuse(row, feature.name, f"has no category {shown(value)}; allowed: {allowed}")
        return math.nan


def _described(value: object) -> str:
    # Containers are named, not printed: they may be huge or deeply nested.
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "an object"
    return f"the text {shown(value)}" if isinstance(value, str) else shown(value)
