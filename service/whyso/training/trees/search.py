"""What the splitters share: the settings of the search, its scratch space, and the record of a candidate."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from whyso.schema.types import Floats, Ints
from whyso.training.trees.sorting import DIGITS
from whyso.training.trees.table import Codes, Table

ABSENT = -1
MOST_CELLS = 2**13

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
    min_leaf: float
    max_depth: int
    min_gain: float
    error_tolerance: float


class Scratch(NamedTuple):
    slots: Codes  # of the node's rows, side by side
    amounts: Floats  # the same, weighted
    cell_slots: Codes  # a cell sums the rows with one number and one slot
    cell_amounts: Floats
    cell_weights: Floats
    entries: Ints
    spare: Ints
    digit_starts: Ints
    known: Floats  # the totals of the rows that have a value
    left: Floats
    tallies: Floats  # totals per category
    present: Ints  # the categories that have rows
    routes: Codes  # per feature and category, the branch that its candidate gives it, or ABSENT
    candidates: NDArray[Any]


def scratch_for(table: Table) -> Scratch:
    features, rows = table.codes.shape
    categories, width = int(table.levels[~table.numeric].max(initial=0)), table.slot_count + 1
    return Scratch(
        slots=np.empty(rows, dtype=np.int32),
        amounts=np.empty(rows),
        cell_slots=np.arange(MOST_CELLS, dtype=np.int32) % table.slot_count,
        cell_amounts=np.empty(MOST_CELLS),
        cell_weights=np.empty(MOST_CELLS),
        entries=np.empty(rows, dtype=np.int64),
        spare=np.empty(rows, dtype=np.int64),
        digit_starts=np.empty(DIGITS, dtype=np.int64),
        known=np.empty(width),
        left=np.empty(width),
        tallies=np.zeros((categories, width)),
        present=np.empty(categories, dtype=np.int64),
        routes=np.empty((features, categories), dtype=np.int32),
        candidates=np.zeros(features, dtype=CANDIDATE),
    )
