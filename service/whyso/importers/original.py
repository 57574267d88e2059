"""Runs a fitted scikit-learn model on rows in whyso's encoding."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from whyso.errors import InvalidInput, shown
from whyso.importers.columns import NativeCategories, native_input, raw_column, target_of
from whyso.importers.lineage import Columns, Transformed, trace
from whyso.importers.wrappers import Parts
from whyso.schema import Feature, Floats, Ints, Schema
from whyso.tables.limits import check_columns

_BLOCK_CELLS = 2**21


class Original:
    """`columns` are the final estimator's inputs, and `sources` the positions of their features in `schema`.

    A feature is required where the original refuses a null, and open where it accepts an unknown category.
    """

    def __init__(
        self, parts: Parts, target_name: str | None, classes: Sequence[str], native: NativeCategories
    ) -> None:
        self.model, self.estimator = parts.whole, parts.estimator
        self._steps, self._native = parts.steps, native
        first = [*parts.steps, parts.estimator][0]
        self.named = hasattr(first, "feature_names_in_")
        count = getattr(first, "n_features_in_", self.estimator.n_features_in_)
        check_columns(count)
        names = first.feature_names_in_ if self.named else (f"x{i}" for i in range(count))
        self._names = list(map(str, names))
        inputs = [Transformed(position) for position in range(count)]
        for step in self._steps:
            inputs = trace(step, inputs)
        # The native categories that no encoder comes before.
        self._bare = {column for column in native.values if inputs[column].categories is None}
        self.columns = inputs = [
            native_input(own, native.values[at], self._names[own.source]) if at in self._bare else own
            for at, own in enumerate(inputs)
        ]
        typed = {inputs[column].source for column in self._bare if native.typed}
        by_source: dict[int, Columns] = {}
        for derived in inputs:
            by_source.setdefault(derived.source, []).append(derived)
        self._raw_columns = [
            raw_column(self._names[source], by_source[source], source in typed)
            for source in sorted(by_source)
        ]
        self.sources = np.searchsorted(sorted(by_source), [derived.source for derived in inputs])
        target, self.class_order = target_of(self.estimator, target_name, classes)
        self.call("predict", self.baseline_rows(1))
        features = self._features()
        if any(feature.name == target_name for feature in features):
            raise InvalidInput(f"{shown(target_name)} is one of the model's inputs, so it is not the target.")
        others = (name for position, name in enumerate(self._names) if position not in by_source)
        self.schema = Schema(features, target, tuple(others))

    def baseline_rows(self, count: int) -> Floats:
        """Rows in which every category is the first, and every number 0, or 1 under a logarithm."""
        rows = np.tile([float(column.feature.min is not None) for column in self._raw_columns], (count, 1))
        rows[:, [not (column.feature.numeric or column.feature.values) for column in self._raw_columns]] = (
            np.nan
        )
        return rows

    def call(self, method: str, rows: Floats) -> NDArray[Any]:
        function = getattr(self.model, method)
        return np.concatenate([function(self._raw(rows[block])) for block in self._blocks(len(rows))])

    def inputs(self, positions: Ints, values: Floats, wanted: Ints) -> Floats:
        """The estimator's inputs `wanted[i, :]` for a record whose feature `positions[i]` is `values[i]`."""
        found = np.empty(wanted.shape)
        for block in self._blocks(len(values)):
            rows = self.baseline_rows(len(values[block]))
            rows[np.arange(len(rows)), positions[block]] = values[block]
            found[block] = np.take_along_axis(self._numbers(self.transformed(rows)), wanted[block], axis=1)
        return found

    def inputs_by_code(self) -> Floats:
        """[row, input]: in row i each feature has its code i, and in the last it is null, where it can be."""
        counts = np.array([feature.code_count for feature in self.schema.features])
        codes = np.arange(counts.max() + 1)[:, None]
        rows = np.where(codes < counts, codes, self.baseline_rows(1))
        rows[-1, [not feature.required for feature in self.schema.features]] = np.nan
        return self._numbers(self.transformed(rows))

    def transformed(self, rows: Floats) -> Any:
        """The table that the estimator gets."""
        table = self._raw(rows)
        for step in self._steps:
            table = step.transform(table)
        return table

    @property
    def sparse(self) -> bool:
        return bool(sparse.issparse(self.transformed(self.baseline_rows(1))))

    def coded_features(self) -> list[str]:
        """Those whose native categories are whole numbers, which may stand for names."""
        features = (self.schema.features[self.sources[column]] for column in sorted(self._bare))
        return [own.name for own in features if not self._native.typed and all(map(str.isdigit, own.values))]

    def _numbers(self, table: Any) -> Floats:
        """A native category becomes its place in its list, and an unknown one the length of that list."""
        dense = table.toarray() if sparse.issparse(table) else table
        cells = np.array(dense, dtype=object if self._native.values else np.float64)
        for column, known in self._native.values.items():
            places = pd.Index(known, dtype=object).get_indexer(pd.Index(cells[:, column], dtype=object))
            cells[:, column] = np.where(pd.isna(cells[:, column]), np.nan, places % (len(known) + 1))
        return cells.astype(np.float64, copy=False)

    def inputs_of(self, position: int, values: Floats, wanted: Ints) -> Floats:
        """Returns a [value, input] array for several values of one feature."""
        each = np.broadcast_to(wanted, (len(values), len(wanted)))
        return self.inputs(np.full(len(values), position), values, each)

    def _blocks(self, count: int) -> list[slice]:
        step = 1 + _BLOCK_CELLS // (len(self._names) + len(self.sources))
        return [slice(start, start + step) for start in range(0, count, step)]

    def _raw(self, rows: Floats) -> Any:
        numbers = np.zeros((len(rows), len(self._names)))
        numbers[:, [column.position for column in self._raw_columns]] = rows
        pairs = zip(self._raw_columns, rows.T, strict=True)
        categories = {own.feature.name: own.raw(encoded) for own, encoded in pairs if own.feature.categorical}
        table = pd.DataFrame(dict(zip(self._names, numbers.T, strict=True)) | categories)
        return table if self.named else table.to_numpy()

    def _features(self) -> tuple[Feature, ...]:
        features = [column.feature for column in self._raw_columns]
        nullable = self._accepted(dict.fromkeys(range(len(features)), np.nan))
        opened = self._accepted({at: len(own.values) for at, own in enumerate(features) if own.categorical})
        return tuple(
            replace(own, required=at not in nullable, open=at in opened) for at, own in enumerate(features)
        )

    def _accepted(self, values: dict[int, float]) -> set[int]:
        """The features that take their values. Most models take all of them, which one record shows."""
        if self._accepts(values):
            return set(values)
        return {position for position, value in values.items() if self._accepts({position: value})}

    def _accepts(self, values: dict[int, float]) -> bool:
        rows = self.baseline_rows(1)
        rows[0, list(values)] = list(values.values())
        try:
            self.call("predict", rows)
        except (ValueError, TypeError):
            return False
        return True
