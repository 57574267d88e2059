"""A data set in the form that the compiled loops read.

Rows are summed into *totals*: each adds its weighted amount to its slot, and its weight to one more entry at
the end. A class is a slot, with the amount 1. A numeric target has a single slot, and is itself the amount.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from whyso.schema.types import Floats, Ints, Mask
from whyso.training.dataset import Dataset

Codes: TypeAlias = NDArray[np.int32]


class Table(NamedTuple):
    columns: Floats
    codes: Codes  # per feature and row, a category or a number's rank; negative if missing
    levels: Ints  # per feature, how many codes it has
    numeric: Mask
    numbers: Floats  # the distinct values of each numeric feature in turn, in order
    number_start: Ints
    slots: Codes
    amounts: Floats
    slot_count: int


def table_of(data: Dataset) -> Table:
    features = data.schema.features
    codes = np.empty(data.columns.shape, dtype=np.int32)
    levels = np.array([len(feature.values) for feature in features], dtype=np.int64)
    numbers = [np.empty(0)]
    for position, column in enumerate(data.columns):
        if features[position].numeric:
            codes[position], distinct = pd.factorize(column, sort=True)
            levels[position] = len(distinct)
            numbers.append(distinct)
        else:
            codes[position] = np.fmax(column, -1)
    numeric = np.array([feature.numeric for feature in features], dtype=bool)
    if data.schema.target.numeric:
        slots, amounts = np.zeros(len(data), dtype=np.int32), _normalised(data.labels)
    else:
        slots, amounts = data.labels.astype(np.int32), np.ones(len(data))
    starts = np.cumsum(levels * numeric) - levels * numeric
    return Table(
        data.columns,
        codes,
        levels,
        numeric,
        np.concatenate(numbers),
        starts,
        slots,
        amounts,
        max(data.class_count, 1),
    )


def _normalised(targets: Floats) -> Floats:
    """Centred and brought within 1, so that squares neither overflow nor drown their differences."""
    centred = targets / 2 - np.median(targets / 2)
    normalised: Floats = centred / (np.abs(centred).max() or 1)
    return normalised
