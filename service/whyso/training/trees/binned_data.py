"""A data set in the form that the compiled loops read.

Rows are summed into *totals*: each adds its weighted amount to its slot, and its weight to one more entry at
the end. A class is a slot, with the amount 1. A numeric target has a single slot, and is itself the amount.

A nominal feature, or a numeric one with few values, has a *bin* for each value, after one for missing values.
One pass over a node's rows fills all the bins. Any other feature is sorted anew at each node.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from whyso.schema.types import Floats, Ints, Mask
from whyso.tables.datasets.dataset import Dataset

# Unsigned, so that compiled code need not allow for counting from the end.
Places: TypeAlias = NDArray[np.uint32]
Codes: TypeAlias = NDArray[np.int32]

NO_BINS = -1
_MAX_NUMBERS_IN_BINS = 256


class Table(NamedTuple):
    columns: Floats
    numeric: Mask
    levels: Ints  # per feature, how many values it has
    codes: Codes  # per feature and row, a category or a number's rank; -1 if missing
    numbers: Floats  # the values of each numeric feature in turn, in order
    first_number: Ints
    bins: Places  # per row, its bin of each feature that has bins
    first_bin: Ints  # per feature, the bin of its first value, or NO_BINS
    slots: Places
    amounts: Floats
    slot_count: int


def table_of(data: Dataset) -> Table:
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
    binned = ~numeric | (levels <= _MAX_NUMBERS_IN_BINS)
    first_bin = np.where(binned, np.cumsum((levels + 1) * binned) - levels, NO_BINS)
    bins = codes[binned]
    bins += first_bin[binned, None].astype(np.int32)
    regression = data.schema.target.numeric
    return Table(
        data.columns,
        numeric,
        levels,
        codes,
        numbers=np.concatenate(numbers),
        first_number=np.cumsum(levels * numeric) - levels * numeric,
        bins=bins.T.astype(np.uint32, order="C"),
        first_bin=first_bin,
        slots=np.zeros(len(data), dtype=np.uint32) if regression else data.labels.astype(np.uint32),
        amounts=_normalised(data.labels) if regression else np.ones(len(data)),
        slot_count=1 if regression else data.class_count,
    )


def _normalised(targets: Floats) -> Floats:
    """Centred and brought within 1, so that squares neither overflow nor drown their differences."""
    centred = targets - np.median(targets)
    normalised: Floats = centred / (np.abs(centred).max() or 1)
    return normalised
