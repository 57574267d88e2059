"""What the splitters work on: a node's histogram, the buffers beside it, and the best cut through it."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from whyso.schema import Floats, Ints
from whyso.training.compiled import inlined
from whyso.training.trees.binned_data import NO_BINS, BinnedData, Codes, Indices
from whyso.training.trees.criteria import TIE, binary_gain, follows, may_gain, purity
from whyso.training.trees.sorting import DIGITS, INDEX_MASK

CANDIDATE = np.dtype(
    [
        ("branches", np.int64),  # 0 if the feature cannot be split
        ("gain", np.float64),  # per unit of the node's weight, so missing values dilute it
        ("information", np.float64),  # the entropy of the branches' sizes; missing values count as a branch
        ("below", np.int64),  # the codes on either side of a threshold
        ("above", np.int64),
        ("gap", np.float64),  # the share of the column's distinct values that a threshold skips
    ]
)


class Settings(NamedTuple):
    criterion: int
    by_value: bool  # whether a categorical feature may have a branch for each value
    by_subset: bool  # whether it may be split in two
    min_leaf: float  # just under the option, so that a sum still reaches it after rounding
    max_depth: int
    min_gain: float
    error_tolerance: float


class Cut(NamedTuple):
    gain: float
    end: int  # the last entry on the left
    weight: float  # of the left
    tried: int


class Scratch(NamedTuple):
    labels: Indices  # of the node's rows, contiguous
    targets: Floats  # the same, weighted
    totals: Floats  # of the node
    known: Floats  # the totals of those rows that have a value of the current feature
    left: Floats
    histogram: Floats  # totals per bin
    routes: Codes  # per bin of a category, its branch in the feature's candidate
    present: Ints  # the values that have rows
    entries: Ints
    spare: Ints
    digit_starts: Ints
    candidates: NDArray[Any]


def scratch_for(binned: BinnedData) -> Scratch:
    features, rows = binned.codes.shape
    bins, width = (binned.levels[binned.first_bin != NO_BINS] + 1).sum(), binned.class_count + 1
    return Scratch(
        labels=np.empty(rows, dtype=np.uint32),
        targets=np.empty(rows),
        totals=np.empty(width),
        known=np.empty(width),
        left=np.empty(width),
        histogram=np.zeros((bins, width)),
        routes=np.empty(bins, dtype=np.int32),
        present=np.empty(bins, dtype=np.int64),
        entries=np.empty(rows, dtype=np.int64),
        spare=np.empty(rows, dtype=np.int64),
        digit_starts=np.empty(DIGITS, dtype=np.int64),
        candidates=np.zeros(features, dtype=CANDIDATE),
    )


@inlined
def fill_histogram(binned: BinnedData, scratch: Scratch, rows: Indices, weights: Floats) -> None:
    histogram, last = scratch.histogram, binned.class_count
    for filled in range(len(histogram)):
        if histogram[filled, last]:
            for k in range(last + 1):
                histogram[filled, k] = 0.0
    for i in range(len(rows)):
        bins, k = binned.bins[rows[i]], scratch.labels[i]
        target, weight = scratch.targets[i], weights[i]
        for position in range(len(bins)):
            totals = histogram[bins[position]]
            totals[k] += target
            totals[-1] += weight


@inlined
def list_present(scratch: Scratch, histogram: Floats) -> int:
    """Lists the values that have rows, sums the known totals, and returns the number of those values."""
    known, count = scratch.known, 0
    for k in range(len(known)):
        known[k] = 0.0
    for code in range(len(histogram)):
        if histogram[code, -1]:
            scratch.entries[count] = scratch.present[count] = code
            count += 1
            for k in range(len(known)):
                known[k] += histogram[code, k]
    return count


@inlined
def best_cut(
    criterion: int, min_leaf: float, direction: int, scratch: Scratch, histogram: Floats, count: int
) -> Cut:
    """Tries each cut between the first `count` entries that leaves `min_leaf` on both sides."""
    known, left = scratch.known, scratch.left
    for k in range(len(left)):
        left[k] = 0.0
    before = purity(criterion, known)
    best_gain, best_end, best_weight, tried = -math.inf, 0, 0.0, 0
    for end in range(count - 1):
        for k in range(len(left)):
            left[k] += histogram[scratch.entries[end] & INDEX_MASK, k]
        if left[-1] >= min_leaf and known[-1] - left[-1] >= min_leaf and follows(direction, left, known):
            tried += 1
            if not may_gain(criterion, left, known, best_gain):
                continue
            gain = binary_gain(criterion, left, known, before)
            if gain > best_gain + TIE * known[-1]:
                best_gain, best_end, best_weight = gain, end, left[-1]
    return Cut(best_gain, best_end, best_weight, tried)
