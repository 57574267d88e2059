"""A data set in the form that the compiled loops read.

Rows are summed into *totals*: each adds its weighted target at its label, and its weight to one more entry at
the end. In classification every target is 1; in regression every label is 0.

A categorical feature, or a numeric one with few values, has a *bin* for missing values and then one for each
value. One pass over a node's rows fills their histogram. Other features are sorted again at each node.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from whyso.schema import Floats, Ints, Mask, Schema
from whyso.tables.datasets.dataset import Dataset

# Unsigned, so that compiled code need not check for negative indices.
Indices: TypeAlias = NDArray[np.uint32]
Codes: TypeAlias = NDArray[np.int32]

NO_BINS = -1
_MAX_NUMBERS_IN_BINS = 256


class BinnedData(NamedTuple):
    columns: Floats
    numeric: Mask
    levels: Ints  # per feature, how many values it has
    codes: Codes  # per feature and row, a category or a number's rank; -1 if missing
    numbers: Floats  # the values of each numeric feature in turn, in order
    first_number: Ints
    bins: Indices  # per row, its bin of each feature that has bins
    first_bin: Ints  # per feature, the bin of its first value, or NO_BINS
    labels: Indices
    targets: Floats
    class_count: int
    directions: Ints  # per feature, 1 or -1 if the first class's share may only rise or fall with it; else 0


def bin_data(data: Dataset) -> BinnedData:
    numeric = np.array([feature.numeric for feature in data.schema.features], dtype=bool)
    levels = np.array([len(feature.values) for feature in data.schema.features], dtype=np.int64)
    codes, numbers = np.empty(data.columns.shape, dtype=np.int32), [np.empty(0)]
    for position, column in enumerate(data.columns):
        if numeric[position]:
            codes[position], distinct = pd.factorize(column, sort=True)
            levels[position] = len(distinct)
            numbers.append(distinct)
        else:
            codes[position] = np.fmax(column, -1)
    has_bins = ~numeric | (levels <= _MAX_NUMBERS_IN_BINS)
    first_bin = np.where(has_bins, np.cumsum((levels + 1) * has_bins) - levels, NO_BINS)
    bins = codes[has_bins]
    bins += first_bin[has_bins, None].astype(np.int32)
    regression = data.schema.target.numeric
    return BinnedData(
        data.columns,
        numeric,
        levels,
        codes,
        numbers=np.concatenate(numbers),
        first_number=np.cumsum(levels * numeric) - levels * numeric,
        bins=bins.T.astype(np.uint32, order="C"),
        first_bin=first_bin,
        labels=np.zeros(len(data), dtype=np.uint32) if regression else data.labels.astype(np.uint32),
        targets=_normalise(data.labels) if regression else np.ones(len(data)),
        class_count=1 if regression else data.class_count,
        directions=_directions(data.schema),
    )


def _directions(schema: Schema) -> Ints:
    rising = 1 if schema.target.positive_index == 0 else -1
    signs = {None: 0, "increasing": rising, "decreasing": -rising}
    return np.array([signs[feature.monotone] for feature in schema.features], dtype=np.int64)


def _normalise(targets: Floats) -> Floats:
    """Centred and scaled to at most 1, so that squares neither overflow nor lose precision."""
    centred = targets - np.median(targets)
    normalised: Floats = centred / (np.abs(centred).max() or 1)
    return normalised
