"""Turns records or columns into a batch. Ordinary values take a short path; the rest are inspected."""

import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from whyso.errors import InvalidRecords, shown
from whyso.schema.batch import Batch
from whyso.schema.features import Schema
from whyso.schema.inspection import ABSENT, Inspection, usual_range
from whyso.schema.types import Floats, Unseen

MOST_DETAILS = 100


class Coded:
    """A column as its distinct values and each row's place among them, -1 for unknown."""

    def __init__(self, codes: NDArray[np.integer[Any]], values: Sequence[object]) -> None:
        self.codes = codes
        self.values = values

    def __len__(self) -> int:
        return len(self.codes)


# A list holds JSON values, with None for unknown; an array holds numbers, with NaN for unknown.
Column: TypeAlias = list[Any] | NDArray[Any] | Coded


class _Slot(NamedTuple):
    name: str
    position: int
    codes: dict[str, int] | None
    low: float
    high: float


class Encoder:
    """Checks the features that a model uses or requires, and passes over its table's other columns."""

    def __init__(self, schema: Schema, used: Iterable[int], largest: float = sys.float_info.max) -> None:
        required = [position for position, feature in enumerate(schema.features) if feature.required]
        self.schema = schema
        self.needed = tuple(sorted({*used, *required}))
        self._largest = largest
        self._columns = np.array(self.needed, dtype=np.intp)
        self._slots = [self._slot(position) for position in self.needed]

    def _slot(self, position: int) -> _Slot:
        feature = self.schema.features[position]
        codes = None if feature.numeric else feature.vocabulary.exact
        return _Slot(feature.name, position, codes, *usual_range(feature, self._largest))

    def records(self, records: Sequence[Any], unseen: Unseen, most_details: int = MOST_DETAILS) -> Batch:
        inspection = Inspection(self.schema, unseen, self._largest, most_details)
        known = self.schema.known_columns
        encoded: list[float] = []
        append = encoded.append
        for row, record in enumerate(records):
            if type(record) is not dict and not isinstance(record, Mapping):
                inspection.refuse(row, None, "must be an object of feature names and values")
                encoded.extend([math.nan] * len(self._slots))
                continue
            if not known.issuperset(record):
                inspection.check_names(row, record)
            for name, position, codes, low, high in self._slots:
                value = record.get(name, ABSENT)
                kind = type(value)
                if codes is None and (kind is float or kind is int) and low <= value <= high:
                    append(value)
                elif codes is not None and kind is str and value in codes:
                    append(codes[value])
                else:
                    append(inspection.encode(row, position, value))
        rows = self._blank(len(records))
        rows[:, self._columns] = np.array(encoded, dtype=np.float64).reshape(len(records), len(self._slots))
        return inspection.finish(rows)

    def columns(
        self, columns: Mapping[str, Column], count: int, unseen: Unseen, most_details: int = MOST_DETAILS
    ) -> Batch:
        for name, column in columns.items():
            if len(column) != count:
                raise InvalidRecords(f"The column {shown(name)} has {len(column)} values, not {count}.")
        inspection = Inspection(self.schema, unseen, self._largest, most_details)
        inspection.check_names(None, columns)
        rows = self._blank(count)
        for slot in self._slots:
            if slot.name in columns:
                rows[:, slot.position] = self._column(slot, columns[slot.name], inspection)
            else:
                inspection.refuse_absent(None, self.schema.features[slot.position])
        return inspection.finish(rows)

    def _blank(self, count: int) -> Floats:
        # Column-major zeros: the pages of columns that nobody writes are never allocated.
        return np.zeros((count, len(self.schema.features)), order="F")

    def _column(self, slot: _Slot, column: Column, inspection: Inspection) -> Floats:
        encoded = self._ordinary(slot, column)
        for row in np.flatnonzero(np.isnan(encoded)).tolist():
            encoded[row] = inspection.encode(row, slot.position, _value_at(column, row))
        return encoded

    def _ordinary(self, slot: _Slot, column: Column) -> Floats:
        """The column's ordinary values, with NaN wherever one needs inspection."""
        _, position, codes, low, high = slot
        if isinstance(column, Coded):
            vocabulary = self.schema.features[position].vocabulary
            found = [*map(vocabulary.find, column.values), None]
            return np.take(np.array(found, dtype=np.float64), column.codes)
        if isinstance(column, np.ndarray):
            if codes is None and column.dtype.kind in "iuf":
                numbers = column.astype(np.float64, copy=False)
                return np.where((low <= numbers) & (numbers <= high), numbers, np.nan)
            return np.full(len(column), np.nan)
        if codes is None:
            values = [v if type(v) in (float, int) and low <= v <= high else None for v in column]
        else:
            values = [codes.get(v) if type(v) is str else None for v in column]
        return np.array(values, dtype=np.float64)


def _value_at(column: Column, row: int) -> object:
    if isinstance(column, Coded):
        code = column.codes[row]
        return None if code < 0 else column.values[code]
    if isinstance(column, np.ndarray):
        value = column.item(row)
        return None if isinstance(value, float) and math.isnan(value) else value
    return column[row]
