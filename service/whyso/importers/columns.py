"""An original's columns and classes as whyso's features and target, and encoded values as its own again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from whyso.errors import InvalidInput, listed, shown
from whyso.importers.lineage import Columns, Transformed, unsupported
from whyso.schema import Feature, Floats, Ints, Target, spellings
from whyso.tables.limits import check_categories, check_classes


@dataclass(frozen=True)
class NativeCategories:
    """The inputs that an estimator itself takes as categorical. If `typed`, they need the dtype category."""

    values: Mapping[int, list[Any]] = field(default_factory=dict)
    typed: bool = False


@dataclass(frozen=True, eq=False)
class RawColumn:
    """`by_code` holds a categorical column's raw values: its categories, an unseen one, and its null."""

    position: int
    feature: Feature
    by_code: NDArray[Any] | None = None
    typed: bool = False

    def raw(self, encoded: Floats) -> "pd.Series[Any]":
        assert self.by_code is not None
        values = self.by_code[np.nan_to_num(encoded, nan=-1).astype(np.int64)]
        column = pd.Series(values, dtype=object)
        if self.typed:
            # XGBoost refuses an unknown category that is only declared.
            declared = self.by_code[: -1 if (encoded == len(self.feature.values)).any() else -2]
            return column.astype(pd.CategoricalDtype(declared.tolist()))
        return column if isinstance(self.by_code[-2], str) else column.infer_objects()


def native_input(column: Transformed, categories: list[Any], name: str) -> Transformed:
    if not column.is_raw:
        raise unsupported(f"the categories of {shown(name)}, which pass through a scaler")
    return replace(column, categories=np.array(categories, dtype=object))


def raw_column(name: str, uses: Columns, typed: bool) -> RawColumn:
    position = uses[0].source
    value_uses = [use for use in uses if not use.indicator]
    encoded = [use for use in value_uses if use.categories is not None]
    if not encoded:
        least = max((use.least for use in value_uses if use.least is not None), default=None)
        return RawColumn(position, Feature(name, "numeric", min=least))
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
    return RawColumn(position, Feature(name, "nominal", texts), by_code, typed)


def target_of(estimator: Any, name: str | None, given: Sequence[str]) -> tuple[Target, Ints]:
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
