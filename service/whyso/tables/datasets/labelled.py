"""Builds training data from a labelled table: selects the rows and infers the column types."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from whyso.errors import InvalidInput, apply_to_all, argument, listed, shown
from whyso.schema import Floats, Mask
from whyso.schema.sentinels import Sentinels
from whyso.tables.columns import kinds
from whyso.tables.columns.categories import Categories
from whyso.tables.columns.dates import Dates
from whyso.tables.columns.numbers import MISSING_NUMBER, Numbers
from whyso.tables.datasets.dataset import Dataset, FoldColumn
from whyso.tables.datasets.fold_columns import group_column, period_order, time_column
from whyso.tables.datasets.frames import dataset_of
from whyso.tables.datasets.roles import Roles, resolve_roles
from whyso.tables.limits import MAX_WEIGHT
from whyso.tables.read_options import ReadOptions
from whyso.tables.readers.formats import open_table
from whyso.tables.table import Chunk, Table

IGNORED = "is ignored"


@dataclass(frozen=True, eq=False)
class LabelledTable:
    """`set_aside` maps each column that is not a feature to the reason."""

    data: Dataset
    unlabelled: int
    zero_weight: int
    set_aside: dict[str, str]


def read_labelled_table(
    source: str,
    reading: ReadOptions,
    roles: Roles,
    *,
    regression: bool = False,
    threshold: float | None = None,
) -> LabelledTable:
    if roles.target is None:
        raise InvalidInput("Name the column to predict with --target.")
    with open_table(source, [roles.target], reading) as table:
        target = table.names.require(roles.target, "for --target")
        roles = resolve_roles(roles, target, table.names, regression=regression)
        chunks = list(table.chunks)
    if not chunks:
        raise InvalidInput("The table has a header but no rows to learn from.")
    columns = _Columns(table, Chunk.concat(chunks), reading, roles)
    del chunks
    unlabelled = columns.keep(columns.labelled(target, regression), f"has a label in {shown(target)}")
    weights = columns.weights(roles.weight)
    zero_weight = 0 if weights is None else columns.keep(weights > 0, "has any weight")
    features = columns.features(name for name in table.names if name not in (target, roles.weight))
    data = dataset_of(
        pd.DataFrame(features, copy=False),
        pd.Series(columns.labels(target, regression), name=target),
        None if weights is None else weights[weights > 0],
        regression=regression,
        positive=roles.positive,
        threshold=threshold,
        spec=roles.spec,
        place=columns.place,
    )
    written = table.names.written
    others = tuple(
        dict.fromkeys(written[name] for name in written if name not in features and name != target)
    )
    with_units = tuple(replace(f, unit=columns.unit(f.name)) for f in data.schema.features)
    schema = replace(data.schema, features=with_units, other_columns=others)
    group = columns.groups(roles.group) if roles.group else None
    time = columns.times(roles.time) if roles.time else None
    data = replace(data, schema=schema, group=group, time=time)
    return LabelledTable(data, unlabelled, zero_weight, columns.set_aside)


class _Columns:
    def __init__(self, table: Table, rows: Chunk, reading: ReadOptions, roles: Roles) -> None:
        self._table, self._rows, self._reading, self._roles = table, rows, reading, roles
        self._spec = spec = roles.spec
        self._sentinels = {name: Sentinels(spec[name].missing) for name in table.names}
        read = (name for name in table.names if not spec.leaves_out(name))
        numeric = (name for name in read if spec[name].kind in (None, "numeric"))
        self._numbers = Numbers({name: self._sentinels[name] for name in numeric}, table.separator, reading)
        self._dates = Dates(reading)
        self.set_aside: dict[str, str] = {}

    def place(self, row: int) -> str:
        return self._rows.place(row)

    def keep(self, kept: Mask, requirement: str) -> int:
        """Drops the other rows, and returns their count."""
        if not kept.any():
            raise InvalidInput(f"No row {requirement}, so there are no rows to learn from.")
        self._rows = self._rows.only(kept)
        return int((~kept).sum())

    def labelled(self, target: str, regression: bool) -> Mask:
        if regression:
            return ~np.isnan(self._numeric(target, "predict classes with another --algorithm"))
        return self._categories(target).known

    def labels(self, target: str, regression: bool) -> Any:
        return self._numeric(target) if regression else self._categorical(target, self._categories(target))

    def groups(self, name: str) -> FoldColumn:
        return group_column(name, self._categories(name), self._reading.notify)

    def times(self, name: str) -> FoldColumn:
        written, sentinels = self._categories(name), self._sentinels[name]
        numbers = Numbers({name: sentinels}, self._table.separator, self._reading)
        if (order := period_order(written.values)) is not None:
            times = order[written.codes]
        elif numbers.numerals(self._rows, name)[1].any():
            times = self._dates.parse(self._rows, name, sentinels)
        else:
            times = numbers.parse(self._rows, name)
        return time_column(name, written, times, self.place)

    def unit(self, name: str) -> str | None:
        return self._numbers.units.get(name)

    def weights(self, name: str | None) -> Floats | None:
        """Those of the column, times any that the file gives its rows."""
        weights = self._rows.weights
        if weights is not None and (weights != 1).any():
            self._reading.notify("The rows have weights of their own, which are used.")
        elif name is None:
            return None
        weights = (1 if weights is None else weights) * (
            self._numeric(name) if name else np.ones(len(self._rows))
        )
        if (bad := ~((weights >= 0) & (weights <= MAX_WEIGHT))).any():
            place, which = self._rows.place(int(bad.argmax())), f" {shown(name)}" if name else ""
            raise InvalidInput(f"The weight{which} on {place} must be from 0 to {MAX_WEIGHT:g}.")
        return weights

    def features(self, names: Iterable[str]) -> dict[str, Any]:
        features = {}
        for name, column in apply_to_all(self._feature, names).items():
            if isinstance(column, str):
                self.set_aside[name] = column
                continue
            self._table.names.check_single(
                name, f", or add --ignore {argument(self._table.names.written[name])} to leave all out"
            )
            if self._spec[name].required and (absent := pd.isna(column)).any():
                place = self._rows.place(int(absent.argmax()))
                self._reading.notify(f"The required column {shown(name)} has gaps, the first on {place}.")
            features[name] = column
        if not features:
            why = "".join(f"; {shown(name)} {why}" for name, why in list(self.set_aside.items())[:5])
            raise InvalidInput(f"No column is left to learn from{why}. --nominal or --numeric keeps one.")
        return features

    def _feature(self, name: str) -> Any:
        """Returns the column's numbers or categories, or a string that says why it is skipped."""
        spec = self._spec[written := self._table.names.written[name]]
        if self._spec.leaves_out(written):
            return IGNORED
        if spec.kind == "date":
            return self._dates.parse(self._rows, name, self._sentinels[name])
        forced = spec.kind or spec.required
        if name in self._table.names.unnamed and not forced:
            return "has no name"
        if self._is_numeric(name):
            return self._amounts(name, bool(forced))
        categories = self._categories(name)
        skip_reason = None if forced else kinds.categorical_skip_reason(name, categories)
        if skip_reason and name not in self._table.categorical:
            # Many amounts with one unit, such as 70 kg, are numbers, though a few are categories.
            with suppress(InvalidInput):
                values = self._numeric(name)
                if self.unit(name):
                    return kinds.numeric_skip_reason(name, values) or values
        return skip_reason or self._categorical(name, categories)

    def _amounts(self, name: str, forced: bool) -> Floats | str:
        try:
            values = self._numeric(name, f"add --nominal {argument(name)} to take the column as categories")
        except InvalidInput:
            cells = self._rows.columns[name]
            labels = kinds.unlike_amounts(name, cells, self._numbers.numerals(self._rows, name)[1])
            if forced or not labels.any():
                raise
            row = int(labels.argmax())
            value = cells.text[row].as_py().strip()
            return (
                f"holds numbers, but {self._rows.place(row)} has {shown(value)} "
                f"(add --missing {argument(value)} if they are amounts)"
            )
        return (None if forced else kinds.numeric_skip_reason(name, values)) or values

    def _is_numeric(self, name: str) -> bool:
        if kind := self._spec[name].kind:
            return kind == "numeric"
        if name in self._table.categorical:
            return False
        cells = self._rows.columns[name]
        numeral, other = self._numbers.numerals(self._rows, name)
        non_numeric = kinds.digit_codes(cells)
        advice = f"; add --numeric {argument(name)} if they are amounts"
        if not non_numeric.any():
            if kinds.holds_numbers(cells, numeral, other):
                return True
            non_numeric, advice = other, " (see --numeric and --missing)"
        if numeral.sum() > other.sum():
            row = int(non_numeric.argmax())
            self._reading.notify(
                f"The column {shown(name)} is taken as categories, not numbers, "
                f"since {self._rows.place(row)} has {shown(cells.text[row].as_py())}{advice}."
            )
        return False

    def _numeric(self, name: str, *alternatives: str) -> Floats:
        return self._numbers.parse(self._rows, name, *alternatives)

    def _categories(self, name: str) -> Categories:
        cells, missing = self._rows.columns[name], self._reading.missing
        return Categories.of(cells, missing, self._sentinels[name], keep_case=self._roles.keep_case)

    def _categorical(self, name: str, categories: Categories) -> "pd.Categorical":
        """Converts to pandas, with notices of merged spellings and likely missing-value markers."""
        notify = self._reading.notify
        if merged := categories.merged:
            variant, usual = next(iter(merged.items()))
            notify(
                f"In {shown(name)}, spellings that differ only in case are merged, such as {shown(variant)} "
                f"into {shown(usual)}; --keep-case keeps them apart."
            )
        if markers := sorted(v for v in categories.values if v.lower() in MISSING_NUMBER and v != "none"):
            notify(
                f"In {shown(name)}, the categories include {listed(markers)}; "
                f"add --missing {argument(markers[0])} if that means unknown."
            )
        return pd.Categorical.from_codes(categories.codes, pd.Index(categories.values, dtype=object))
