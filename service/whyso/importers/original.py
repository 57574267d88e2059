"""Runs a fitted scikit-learn model on rows in whyso's encoding."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from whyso.errors import InvalidInput, listed, shown
from whyso.importers.lineage import Columns, Transformed, trace, unsupported
from whyso.importers.wrappers import Parts
from whyso.schema import Feature, Floats, Ints, Schema, Target, spellings
from whyso.tables.limits import check_categories, check_classes, check_columns

_BLOCK_CELLS = 2**21


@dataclass(frozen=True)
class NativeCategories:
    """The inputs that an estimator itself takes as categorical. If `typed`, they need the dtype category."""

    values: Mapping[int, list[Any]] = field(default_factory=dict)
    typed: bool = False


@dataclass(frozen=True, eq=False)
class _RawColumn:
    """`by_code` holds a categorical column's raw values: its categories, an unseen one, and its null."""

    position: int
    feature: Feature
    by_code: NDArray[Any] | None = None
    typed: bool = False

    def raw(self, encoded: Floats) -> "pd.Series[Any]":
        if self.by_code is None:
            return pd.Series(encoded)
        values = self.by_code[np.nan_to_num(encoded, nan=-1).astype(np.int64)]
        column = pd.Series(values, dtype=object)
        if self.typed:
            # XGBoost refuses an unknown category that is only declared.
            declared = self.by_code[: -1 if (encoded == len(self.feature.values)).any() else -2]
            return column.astype(pd.CategoricalDtype(declared.tolist()))
        return column if isinstance(self.by_code[-2], str) else column.infer_objects()


class Original:
    """`sources` holds, for each input of the final estimator, the position of its feature in `schema`.

    A feature is required where the original refuses a null, and open where it accepts an unknown category.
    """

    def __init__(
        self, parts: Parts, target_name: str | None, classes: Sequence[str], native: NativeCategories
    ) -> None:
        self.model, self._steps, self.estimator, self._native = (
            parts.whole,
            parts.steps,
            parts.estimator,
            native,
        )
        steps = [*parts.steps, parts.estimator]
        self.named = hasattr(steps[0], "feature_names_in_")
        count = getattr(steps[0], "n_features_in_", self.estimator.n_features_in_)
        check_columns(count)
        self._names = (
            list(map(str, steps[0].feature_names_in_)) if self.named else [f"x{i}" for i in range(count)]
        )
        inputs = [Transformed(position) for position in range(count)]
        for step in self._steps:
            inputs = trace(step, inputs)
        self._bare = {column for column in native.values if inputs[column].categories is None}
        self.columns = inputs = [
            _native_input(own, native.values[at], self._names[own.source]) if at in self._bare else own
            for at, own in enumerate(inputs)
        ]
        typed = {inputs[column].source for column in self._bare if native.typed}
        by_source: dict[int, Columns] = {}
        for derived in inputs:
            by_source.setdefault(derived.source, []).append(derived)
        self._columns = [
            _raw_column(self._names[source], by_source[source], source in typed)
            for source in sorted(by_source)
        ]
        self.sources = np.searchsorted(sorted(by_source), [derived.source for derived in inputs])
        target, self.class_order = _target(self.estimator, target_name, classes)
        self.call("predict", self.baseline_rows(1))
        features = tuple(map(self._feature, range(len(self._columns))))
        if any(feature.name == target_name for feature in features):
            raise InvalidInput(f"{shown(target_name)} is one of the model's inputs, so it is not the target.")
        others = (name for position, name in enumerate(self._names) if position not in by_source)
        self.schema = Schema(features, target, tuple(others))

    def baseline_rows(self, count: int) -> Floats:
        """Rows in which every category is the first, and every number 0, or 1 under a logarithm."""
        rows = np.tile([float(column.feature.min is not None) for column in self._columns], (count, 1))
        rows[:, [not (column.feature.numeric or column.feature.values) for column in self._columns]] = np.nan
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
        cells = np.array(
            table.toarray() if sparse.issparse(table) else table, object if self._native.values else float
        )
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
        numbers[:, [column.position for column in self._columns]] = rows
        table = pd.DataFrame(numbers, columns=self._names)
        for column, encoded in zip(self._columns, rows.T, strict=True):
            if not column.feature.numeric:
                table[column.feature.name] = column.raw(encoded)
        return table if self.named else table.to_numpy()

    def _feature(self, position: int) -> Feature:
        feature = self._columns[position].feature
        accepts_unknown = not feature.numeric and self._accepts(position, len(feature.values))
        return replace(feature, required=not self._accepts(position, np.nan), open=accepts_unknown)

    def _accepts(self, position: int, value: float) -> bool:
        rows = self.baseline_rows(1)
        rows[0, position] = value
        try:
            self.call("predict", rows)
        except (ValueError, TypeError):
            return False
        return True


def _native_input(column: Transformed, categories: list[Any], name: str) -> Transformed:
    if not column.is_raw:
        raise unsupported(f"the categories of {shown(name)}, which pass through a scaler")
    return replace(column, categories=np.array(categories, dtype=object))


def _raw_column(name: str, uses: Columns, typed: bool) -> _RawColumn:
    position = uses[0].source
    value_uses = [use for use in uses if not use.indicator]
    encoded = [use for use in value_uses if use.categories is not None]
    if not encoded:
        least = max((use.least for use in value_uses if use.least is not None), default=None)
        return _RawColumn(position, Feature(name, "numeric", min=least))
    if len(encoded) < len(value_uses):
        raise unsupported(f"the use of {shown(name)} both as a number and as a category")
    categories = (value for use in dict.fromkeys(encoded) for value in use.categories.tolist())
    known = [value for value in categories if not pd.isna(value)]
    by_text = {_text(value, name): value for value in known}
    check_categories(name, len(by_text))
    texts = tuple(sorted(by_text))
    numeric = bool(known) and not any(isinstance(value, str) for value in known)
    unknown = max(known) + 1 if numeric else max(texts, default="") + "?"
    by_code = np.array([*map(by_text.get, texts), unknown, encoded[0].null], dtype=object)
    return _RawColumn(position, Feature(name, "nominal", texts), by_code, typed)


def _target(estimator: Any, name: str | None, given: Sequence[str]) -> tuple[Target, Ints]:
    """Returns the target, and the position of each of its classes in the estimator."""
    texts = [_text(label, "the target") for label in getattr(estimator, "classes_", [])]
    if given and texts != list(map(str, range(len(texts)))):
        raise InvalidInput(
            f"--classes is for classes that are numbered from 0, and this has {listed(texts) or 'none'}."
        )
    if given and (len(set(given)) != len(given) or len(given) != len(texts) or not all(given)):
        raise InvalidInput(f"--classes needs {len(texts)} distinct names, not {listed(given)}.")
    texts = list(map(str, given)) or texts
    check_classes(name or "y", len(texts))
    order = np.array(sorted(range(len(texts)), key=texts.__getitem__), dtype=np.int64)
    return Target(name, tuple(sorted(texts)), (0.0,) * len(texts)), order


def _text(value: object, column: str) -> str:
    if not (texts := spellings(value)):
        remedy = "a category is text, a number or a boolean"
        raise unsupported(f"the value {shown(value)} of {column}", remedy)
    return texts[0]
