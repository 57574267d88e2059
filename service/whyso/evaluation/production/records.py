"""Logged records as columns: how they are read, binned for drift, and given to a model again."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date
from itertools import islice, product
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from whyso.evaluation.production.engine import SQL, Database, Members
from whyso.export.sql_syntax import case
from whyso.models.base import Model
from whyso.monitoring.drift import Drift
from whyso.monitoring.log_files import DAMAGED_GZIP, open_log
from whyso.monitoring.log_reader import UNREADABLE, decode_decision
from whyso.schema import Coded, Column, Feature, Schema

_LINES_SAMPLED = 20
_FEATURES_PER_QUERY = 16


class RecordColumns:
    """A column for each input of any version: of numbers, or else of each value's JSON."""

    def __init__(self, schemas: Sequence[Schema], files: Iterable[Path]) -> None:
        inputs = dict.fromkeys((own.name, own.numeric) for schema in schemas for own in schema.inputs)
        self._names = {key: f"input_{place}" for place, key in enumerate(inputs)}
        # A record is logged as it was sent, perhaps with spaces around its keys.
        self._keys = {name: {name} for name, _ in inputs}
        for key in _sampled_keys(files):
            for name in {schema.own_name(key) for schema in schemas} & self._keys.keys():
                self._keys[name].add(key)
        types = {
            key: "JSON" if (name, False) in inputs else "DOUBLE"
            for name, keys in self._keys.items()
            for key in keys
        }
        self.members = Members("record", types)

    def selected(self) -> list[str]:
        """Each column, from a line's `record`."""
        return [
            f"TRY_CAST(coalesce({', '.join(self.members[key] for key in self._keys[name])}) "
            f"AS {'DOUBLE' if numeric else 'VARCHAR'}) AS {column}"
            for (name, numeric), column in self._names.items()
        ]

    def name(self, feature: Feature) -> str:
        return self._names[feature.name, feature.numeric]

    def column(self, feature: Feature, rows: Any) -> Column:
        """From a batch of Arrow rows."""
        values = rows[self.name(feature)]
        if feature.numeric:
            return np.asarray(values, dtype=np.float64)
        encoded = values.dictionary_encode()
        distinct = list(map(orjson.loads, encoded.dictionary.to_pylist()))
        return Coded(np.asarray(encoded.indices.fill_null(-1)), distinct)

    def drifts(self, database: Database, model: Model, queries: Sequence[str]) -> dict[date, Drift]:
        """By the `period` of the rows that the queries select."""
        drifts: dict[date, Drift] = defaultdict(lambda: Drift(model.schema))
        features = Drift(model.schema).features
        for start, decisions in product(range(0, len(features), _FEATURES_PER_QUERY), queries):
            some = features[start : start + _FEATURES_PER_QUERY]
            rows = database.execute(self._counting(some, decisions))
            while lines := rows.fetchmany(10_000):
                for period, place, cell, count in lines:
                    if some[place].numeric and cell is not None:
                        drifts[period].add_to_bin(some[place], int(cell), count)
                    else:
                        drifts[period].add_value(some[place], cell and orjson.loads(cell), count)
        # Callers may leave out what the model does not read, which the engine takes for null.
        needed = {feature.name for feature in model.encoder.features}
        for drift in drifts.values():
            drift.forget_if_only_null(own for own in drift.features if own.name not in needed)
        return dict(drifts)

    def _counting(self, features: Sequence[Feature], decisions: str) -> str:
        """The count of each bin of numbers, and of each other value, in one pass."""
        cells = {f"cell_{place}": self._cell(feature) for place, feature in enumerate(features)}
        which = case(((f"grouping({cell}) = 0", str(place)) for place, cell in enumerate(cells)), "NULL")
        named = ", ".join(f"{how} AS {cell}" for cell, how in cells.items())
        return f"""
            SELECT period, {which}, coalesce({", ".join(f"{cell}::VARCHAR" for cell in cells)}), count(*)
            FROM (SELECT period, {named} FROM ({decisions}))
            GROUP BY GROUPING SETS ({", ".join(f"(period, {cell})" for cell in cells)})
        """

    def _cell(self, feature: Feature) -> str:
        column = self.name(feature)
        if not feature.numeric or feature.profile is None:
            return column
        nulls = [f"{column} IS NULL", *(f"{column} = {SQL.double(own)}" for own in feature.sentinels.numbers)]
        edges = feature.profile.edges
        bins = [(f"{column} <= {SQL.double(edge)}", str(place)) for place, edge in enumerate(edges)]
        return case([(" OR ".join(nulls), "NULL"), *bins], str(len(edges)))


def _sampled_keys(files: Iterable[Path]) -> set[str]:
    keys: set[str] = set()
    for file in files:
        with suppress(*UNREADABLE, *DAMAGED_GZIP), open_log(file) as lines:
            for line in islice(lines, _LINES_SAMPLED):
                keys.update(decode_decision(line).record)
    return keys
