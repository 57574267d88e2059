"""Turns records or columns into a batch. Ordinary values take a short path; the rest go to the validator."""

import math
import struct
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

import msgspec
import numpy as np
from numpy.typing import NDArray

from whyso.errors import InvalidRecords, shown
from whyso.schema.batch import Batch
from whyso.schema.dates import encode_date, encode_dates
from whyso.schema.expressions.evaluation import FEW_ROWS
from whyso.schema.features import Feature, Schema
from whyso.schema.types import Floats, Mask, Unseen
from whyso.schema.validation import ABSENT, Validator, usual_range

MAX_DETAILS = 100

# From this many records, it is quicker to turn them into columns.
_MANY_RECORDS = 24
_NUMBER_TYPES = frozenset({float, int, type(None)})
_TEXT_TYPES = frozenset({str, type(None)})


class Coded:
    """A column as its distinct values and each row's index among them, -1 for unknown."""

    def __init__(self, codes: NDArray[np.integer[Any]], values: Sequence[object]) -> None:
        self.codes = codes
        self.values = values

    def __len__(self) -> int:
        return len(self.codes)


# A list holds JSON values, with None for unknown; an array holds numbers or dates, with NaN or NaT.
Column: TypeAlias = list[Any] | NDArray[Any] | Coded


class _Input(NamedTuple):
    name: str
    position: int
    codes: dict[str, int] | None
    low: float
    high: float


class Encoder:
    """Checks the inputs that a model uses or requires, and ignores its table's other columns."""

    def __init__(self, schema: Schema, used: Iterable[int], largest: float = sys.float_info.max) -> None:
        required = [position for position, feature in enumerate(schema.inputs) if feature.required]
        self.schema = schema
        self.needed = tuple(sorted({*used, *required}))
        self.features = [schema.features[position] for position in self.needed]
        self._largest = largest
        self.computed = _computable(schema, self.needed)
        self._derived = [
            (position, schema.formulas[position], *usual_range(schema.features[position], largest))
            for position in self.computed
        ]
        self._columns = np.array(self.needed, dtype=np.intp)
        self._inputs = [self._input(position) for position in self.needed]
        # A row per input.
        ranges = [usual_range(own, largest) for own in self.features]
        self._lows, self._highs = np.array(ranges, dtype=np.float64).reshape(-1, 2, 1).swapaxes(0, 1)
        self._sentinels = [
            (place, own.sentinels.numbers)
            for place, own in enumerate(self.features)
            if own.numeric and own.missing
        ]

    def for_made_up_records(self) -> "Encoder":
        """Values that were drawn one by one need not give derived values within the spec."""
        lenient = copy(self)
        lenient._derived = []
        return lenient

    def _input(self, position: int) -> _Input:
        feature = self.schema.features[position]
        codes = None if feature.numeric else feature.vocabulary.exact
        low, high = usual_range(feature, self._largest)
        if any(low <= sentinel <= high for sentinel in feature.sentinels.numbers):
            low = math.inf  # Every number goes to the validator, and other models pay for no further test.
        return _Input(feature.name, position, codes, low, high)

    def records(self, records: Sequence[Any], unseen: Unseen, max_details: int = MAX_DETAILS) -> Batch:
        validator = Validator(self.schema, unseen, self._largest, max_details)
        known = self.schema.known_columns
        if len(records) >= _MANY_RECORDS and (columns := self._transposed(records)) is not None:
            return self._from_columns(columns, len(records), validator)
        encoded: list[float] = []
        append = encoded.append
        for row, record in enumerate(records):
            if type(record) is not dict and not isinstance(record, Mapping):
                validator.refuse(row, None, "must be an object of feature names and values")
                encoded.extend([math.nan] * len(self._inputs))
                continue
            if not known.issuperset(record):
                record = self._with_own_names(record)
                validator.check_names(row, record)
            for name, position, codes, low, high in self._inputs:
                value = record.get(name, ABSENT)
                kind = type(value)
                if codes is None and (kind is float or kind is int) and low <= value <= high:
                    append(value)
                elif codes is not None and kind is str and value in codes:
                    append(codes[value])
                else:
                    append(validator.encode(row, position, value))
        rows = self._blank(len(records))
        rows[:, self._columns] = np.array(encoded, dtype=np.float64).reshape(len(records), len(self._inputs))
        return self.finish(rows, validator)

    def columns(
        self, columns: Mapping[str, Column], count: int, unseen: Unseen, max_details: int = MAX_DETAILS
    ) -> Batch:
        for name, column in columns.items():
            if len(column) != count:
                raise InvalidRecords(f"The column {shown(name)} has {len(column)} values, not {count}.")
        validator = Validator(self.schema, unseen, self._largest, max_details)
        columns = self._with_own_names(columns)
        validator.check_names(None, columns)
        for needed in self._inputs:
            if needed.name not in columns:
                validator.refuse_absent(None, self.schema.features[needed.position])
        return self._from_columns([columns.get(needed.name) for needed in self._inputs], count, validator)

    def _with_own_names(self, given: Mapping[str, Any]) -> Mapping[str, Any]:
        """If two names are one column's, both stay as they are, and one of them is refused."""
        renamed = dict(zip(map(self.schema.own_name, given), given.values(), strict=True))
        return renamed if len(renamed) == len(given) else given

    def _transposed(self, records: Sequence[Any]) -> list[Column] | None:
        """A column per needed input, if every record is a dict with the needed keys and no unknown one."""
        if set(map(type, records)) == {dict} and set().union(*records) <= self.schema.known_columns:
            with suppress(KeyError):
                return [list(map(itemgetter(needed.name), records)) for needed in self._inputs]
        return None

    def _from_columns(self, columns: Sequence[Column | None], count: int, validator: Validator) -> Batch:
        """None stands for a column that was refused as absent."""
        rows = self._blank(count)
        for needed, column in zip(self._inputs, columns, strict=True):
            if column is not None:
                rows[:, needed.position] = self._plain(needed, column)
        used = rows.T if len(self._inputs) == rows.shape[1] else rows.T[self._columns]
        usual = (self._lows <= used) & (used <= self._highs)
        for place, sentinels in self._sentinels:
            usual[place] &= ~np.isin(used[place], sentinels)
        if not usual.all():
            for place, (feature, column) in enumerate(zip(self.features, columns, strict=True)):
                if not feature.required and isinstance(column, Coded | np.ndarray):
                    usual[place] |= _nulls(column)
            for row, place in zip(*(places.tolist() for places in np.nonzero(~usual.T)), strict=True):
                if (column := columns[place]) is not None:
                    position = self.needed[place]
                    rows[row, position] = validator.encode(row, position, _value_at(column, row))
        return self.finish(rows, validator)

    def finish(self, rows: Floats, validator: Validator) -> Batch:
        """Derived values are held to their bounds and ranges, as inputs are."""
        if self._derived:
            validator.raise_problems()
            (self._check_few if len(rows) <= FEW_ROWS else self._check_many)(rows, validator)
        return validator.finish(rows)

    def _check_few(self, rows: Floats, validator: Validator) -> None:
        for row, values in enumerate(rows.tolist()):
            for position, formula, low, high in self._derived:
                rows[row, position] = values[position] = value = formula.value(values)
                if not low <= value <= high:
                    validator.encode(row, position, None if math.isnan(value) else value)

    def _check_many(self, rows: Floats, validator: Validator) -> None:
        for position, formula, low, high in self._derived:
            rows[:, position] = values = formula(rows)
            unusual = (values < low) | (values > high)
            if self.schema.features[position].required:
                unusual |= np.isnan(values)
            for row in unusual.nonzero()[0].tolist():
                validator.encode(row, position, _value_at(values, row))

    def _blank(self, count: int) -> Floats:
        # Column-major zeros: the pages of columns that nobody writes are never allocated.
        return np.zeros((count, len(self.schema.features)), order="F")

    def _plain(self, needed: _Input, column: Column) -> NDArray[Any]:
        """The column's plain numbers or codes, with NaN for any other value."""
        if (feature := self.schema.features[needed.position]).is_date:
            return _plain_dates(feature, column)
        if isinstance(column, Coded):
            found = [*map(feature.vocabulary.find, column.values), None]
            return np.take(np.array(found, dtype=np.float64), column.codes)
        if isinstance(column, np.ndarray):
            numbers = needed.codes is None and column.dtype.kind in "iuf"
            return column if numbers else np.full(len(column), np.nan)
        if needed.codes is None:
            with suppress(msgspec.ValidationError):  # Three times as quick as the general way below.
                return np.frombuffer(struct.pack(f"{len(column)}d", *msgspec.convert(column, list[float])))
        kinds = set(map(type, column))
        if needed.codes is not None:
            texts = column if kinds <= _TEXT_TYPES else [v if type(v) is str else None for v in column]
            return np.array(list(map(needed.codes.get, texts)), dtype=np.float64)  # type: ignore[arg-type]
        if kinds <= _NUMBER_TYPES:
            with suppress(OverflowError):
                return np.fromiter(column, np.float64, len(column))
        return np.array([v if type(v) is float else None for v in column], dtype=np.float64)


def _computable(schema: Schema, inputs: Iterable[int]) -> tuple[int, ...]:
    """The derived features that follow from these inputs by expressions alone."""
    known = set(inputs)
    for position, formula in schema.formulas.items():
        if known.issuperset(formula.sources):
            known.add(position)
    return tuple(position for position in schema.formulas if position in known)


def _plain_dates(feature: Feature, column: Column) -> Floats:
    if isinstance(column, np.ndarray):
        seconds = encode_dates(column) if column.dtype.kind == "M" else np.full(len(column), np.nan)
    elif isinstance(column, Coded):
        seconds = np.array([*map(encode_date, column.values), None], dtype=np.float64)[column.codes]
    else:
        seconds = np.array(list(map(encode_date, column)), dtype=np.float64)
    return np.where(np.isin(seconds, feature.sentinels.dates), np.nan, seconds)


def _nulls(column: Coded | NDArray[Any]) -> Mask | bool:
    if isinstance(column, Coded):
        return column.codes < 0
    return column.dtype.kind == "f" and np.isnan(column)


def _value_at(column: Column, row: int) -> object:
    if isinstance(column, Coded):
        code = column.codes[row]
        return None if code < 0 else column.values[code]
    if isinstance(column, np.ndarray):
        value = column.item(row)
        return None if isinstance(value, float) and math.isnan(value) else value
    return column[row]
