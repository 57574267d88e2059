"""Warnings about training data that is readable but probably not what the user intended."""

import unicodedata
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from whyso.errors import listed, shown
from whyso.schema import Feature, Floats, Schema
from whyso.schema.derived import date_advice
from whyso.tables.columns.numbers import matching
from whyso.tables.datasets.dataset import Dataset

_MIN_ROWS = 10
_MAX_NUMBERED_CLASSES = 20


def data_warnings(data: Dataset) -> Iterator[str]:
    target = data.schema.target
    for name, values in (target.name, target.classes), *((f.name, f.values) for f in data.schema.features):
        if pair := _look_alike(values):
            yield f"In {shown(name)}, {listed(pair)} look alike, but are kept apart."
    yield from _about_derived(data.schema)
    if target.numeric:
        return
    if _look_continuous(target.classes):
        yield (
            f"The target {shown(target.name)} looks continuous, yet each of its {len(target.classes):,} "
            "numbers is a class; to predict a number, use --algorithm cart-regression."
        )
    if len(data) < _MIN_ROWS:
        return
    for feature, column in zip(data.schema.features, data.columns, strict=True):
        if not feature.learnable:
            continue
        if _leaks_label(feature, column, data):
            yield (
                f"The column {shown(feature.name)} alone gives the label away; "
                "if it is not known before the label is, leave it out with --ignore."
            )
        elif feature.numeric and column[0] in (0, 1) and (np.diff(column) == 1).all():
            yield f"The column {shown(feature.name)} may only count the rows; if so, --ignore it."


def _about_derived(schema: Schema) -> Iterator[str]:
    features, read = schema.features, schema.sources_of(schema.formulas)
    for position, feature in enumerate(features):
        if feature.is_date and position not in read:
            yield f"Nothing reads the dates in {shown(feature.name)}; {date_advice(feature.name)}."
        if not feature.derived:
            continue
        if feature.profile is None:
            yield f"The derived feature {shown(feature.name)} is null in every row."
        monotone = [
            features[own].name for own in sorted(schema.sources_of([position])) if features[own].monotone
        ]
        if monotone and feature.learnable and not feature.monotone:
            yield (
                f"The risk need not be monotone in {listed(monotone)}, since {shown(feature.name)} is "
                "derived from it and has no monotone of its own."
            )


def _look_alike(values: tuple[str, ...]) -> tuple[str, ...]:
    """Returns two values that differ only by a trailing `.` or `.0`, inner spaces or character width."""
    first: dict[str, str] = {}
    for value in values:
        plain = " ".join(unicodedata.normalize("NFKC", value).split()).removesuffix(".0").rstrip(".")
        if first.setdefault(plain, value) != value:
            return first[plain], value
    return ()


def _look_continuous(classes: tuple[str, ...]) -> bool:
    texts = pa.array(classes)
    most = _MAX_NUMBERED_CLASSES // (4 if matching(texts, r"[.,]\d*[1-9]").any() else 1)
    return len(classes) > most and bool(matching(texts, r"^[+-]?[\d.,]+([eE][+-]?\d+)?$").all())


def _leaks_label(feature: Feature, column: Floats, data: Dataset) -> bool:
    """Whether each category has a single class, or each class a single interval of the numbers."""
    known = ~np.isnan(column)
    if known.mean() < 0.9:
        return False
    order = np.argsort(column[known])
    new_value, new_label = np.diff(column[known][order]) != 0, np.diff(data.labels[known][order]) != 0
    if not new_label.any() or (new_label & ~new_value).any():
        return False
    groups = 1 + int((new_label if feature.numeric else new_value).sum())
    return 2 * groups <= len(data) and (not feature.numeric or groups <= data.class_count)
