"""The two policies that do away with missing values before a tree is grown."""

import numpy as np

from whyso.errors import InvalidInput
from whyso.schema.types import Floats
from whyso.tables.datasets.dataset import Dataset


def complete_rows(data: Dataset) -> Dataset:
    complete = np.isnan(data.rows).sum(axis=1) == 0
    if not complete.any():
        raise InvalidInput(
            "Every row has a missing value, so missing=drop leaves none; use missing=fractional."
        )
    return data.subset(complete)


def typical_values(data: Dataset) -> Floats:
    """Per feature, the commonest category or the median. An empty column has none, and stays missing."""
    typical = np.full(len(data.schema.features), np.nan)
    for position, column in enumerate(data.columns):
        known = ~np.isnan(column)
        if known.any():
            find = _median if data.schema.features[position].numeric else _commonest
            typical[position] = find(column[known], data.weights[known])
    return typical


def filled(data: Dataset, typical: Floats) -> Dataset:
    return Dataset.of(
        data.schema, np.where(np.isnan(data.rows), typical, data.rows), data.labels, data.weights
    )


def _commonest(codes: Floats, weights: Floats) -> float:
    return float(np.bincount(codes.astype(np.int64), weights).argmax())


def _median(numbers: Floats, weights: Floats) -> float:
    lower = np.quantile(numbers, 0.5, weights=weights, method="inverted_cdf")
    upper = -np.quantile(-numbers, 0.5, weights=weights, method="inverted_cdf")
    return float(lower / 2 + upper / 2)
