"""What the splitters share: the settings of the search, its scratch space, and the record of a candidate."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from whyso.schema.types import Floats, Ints
from whyso.training.trees.binned_data import NO_BINS, Codes, Places, Table
from whyso.training.trees.sorting import DIGITS

CANDIDATE = np.dtype(
    [
        ("branches", np.int64),  # 0 if the feature cannot be split
        ("gain", np.float64),  # per unit of the node's weight, so missing values dilute it
        ("information", np.float64),  # the entropy of the branches' sizes; missing values count as a branch
        ("below", np.int64),  # the codes on either side of a threshold
        ("above", np.int64),
        ("gap", np.float64),  # the share of the column's distinct values that a threshold passes over
    ]
)


class Settings(NamedTuple):
    criterion: int
    by_value: bool  # whether a nominal feature may have a branch for each value
    by_subset: bool  # whether it may be split in two
    min_leaf: float  # a hair under the option, so that the rounding of a sum cannot fall short of it
    max_depth: int
    min_gain: float
    error_tolerance: float


class Cut(NamedTuple):
    gain: float
    end: int  # the last entry on the left
    weight: float  # of the left
    tried: int


class Scratch(NamedTuple):
    slots: Places  # of the node's rows, side by side
    amounts: Floats  # the same, weighted
    totals: Floats  # of the node
    known: Floats  # the totals of those rows that have a value of the feature in hand
    left: Floats
    tallies: Floats  # totals per bin
    routes: Codes  # per bin of a category, its branch in the feature's candidate
    present: Ints  # the values that have rows
    entries: Ints
    spare: Ints
    digit_starts: Ints
    candidates: NDArray[Any]


def scratch_for(table: Table) -> Scratch:
    features, rows = table.codes.shape
    bins, width = (table.levels[table.first_bin != NO_BINS] + 1).sum(), table.slot_count + 1
    return Scratch(
        slots=np.empty(rows, dtype=np.uint32),
        amounts=np.empty(rows),
        totals=np.empty(width),
        known=np.empty(width),
        left=np.empty(width),
        tallies=np.zeros((bins, width)),
        routes=np.empty(bins, dtype=np.int32),
        present=np.empty(bins, dtype=np.int64),
        entries=np.empty(rows, dtype=np.int64),
        spare=np.empty(rows, dtype=np.int64),
        digit_starts=np.empty(DIGITS, dtype=np.int64),
        candidates=np.zeros(features, dtype=CANDIDATE),
    )
