"""The shape of an ensemble's trees, as flat arrays over all their nodes."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whyso.models.audit import require
from whyso.models.base import PYTHON_STEP
from whyso.schema import Floats, Ints, Mask

LEAF = -1
MAX_DEPTH = 500
BLOCK_CELLS = 2**15
# The work units of a call, however short its arrays.
NUMPY_CALL = 3 * PYTHON_STEP
# Finding the repeated columns takes a step for each split and each of its ancestors.
_MAX_ANCESTORS = 120_000_000
# A product of shares stays above this, so that it can be divided by.
_LEAST_SHARE = 1e-100


class Forest:
    """Nodes are in level order over all trees: the roots, then the two children of each split in turn.

    `tests` is [node], `columns` and `left_shares` are [split], and `values` is [leaf, output]. A tree's
    outputs go to the classes in its line of `classes`.
    """

    def __init__(
        self, tests: Ints, columns: Ints, left_shares: Floats, values: Floats, classes: Ints
    ) -> None:
        self.tests, self.columns, self.left_shares = tests, columns, left_shares
        self.values, self.classes, self.tree_count = values, classes, len(classes)
        self.splits, self.leaves = np.flatnonzero(tests != LEAF), np.flatnonzero(tests == LEAF)
        self.first_children = self.tree_count + 2 * np.arange(len(self.splits))
        whole = len(tests) == self.tree_count + 2 * len(self.splits)
        require(whole and (self.splits < self.first_children).all(), "its nodes do not form trees")
        self.parents = np.concatenate([np.arange(self.tree_count), self.splits.repeat(2)])
        self.levels = self._levels()

    def _levels(self) -> list[slice]:
        """The nodes at each depth below the roots."""
        levels, start, ancestors = list[slice](), self.tree_count, 0
        while start < len(self.tests):
            levels.append(slice(start, self.tree_count + 2 * int(self.splits.searchsorted(start))))
            ancestors += len(levels) * (levels[-1].stop - start) // 2
            require(len(levels) <= MAX_DEPTH and ancestors <= _MAX_ANCESTORS, "its trees are too deep")
            start = levels[-1].stop
        return levels

    def splits_above(self, level: slice) -> slice:
        """The places in `splits` of a level's parents."""
        return slice((level.start - self.tree_count) // 2, (level.stop - self.tree_count) // 2)

    def by_child(self, by_split: NDArray[Any], at_roots: float) -> NDArray[Any]:
        """[node]: what each node's parent has."""
        return np.concatenate([np.full(self.tree_count, at_roots, by_split.dtype), by_split.repeat(2)])

    def downward(self, join: np.ufunc, own: NDArray[Any], above: Ints | None = None) -> NDArray[Any]:
        """Joins each node's entry, on the last axis and in place, with that of its parent or of `above`."""
        above = self.parents if above is None else above
        for level in self.levels:
            join(own[..., level], own.take(above[level], axis=-1), out=own[..., level])
        return own

    def upward(self, join: np.ufunc, own: NDArray[Any]) -> NDArray[Any]:
        """Sets each split's entry, on the last axis and in place, by joining those of its children."""
        for level in reversed(self.levels):
            children = own[..., level]
            own[..., self.splits[self.splits_above(level)]] = join(children[..., ::2], children[..., 1::2])
        return own

    @cached_property
    def trees(self) -> Ints:
        """[node]"""
        own = np.zeros(len(self.tests), dtype=np.int64)
        own[: self.tree_count] = range(self.tree_count)
        return self.downward(np.add, own)

    @cached_property
    def shares(self) -> Floats:
        """[node]: its share of its parent's training weight."""
        pairs = np.column_stack([self.left_shares, 1 - self.left_shares])
        return np.concatenate([np.ones(self.tree_count), pairs.ravel()])

    @cached_property
    def node_values(self) -> Floats:
        """[output, node], with zeros at the splits."""
        values = np.zeros((self.values.shape[1], len(self.tests)))
        values[:, self.leaves] = self.values.T
        return values

    @cached_property
    def previous(self) -> Ints:
        """[node]: the nearest ancestor that a split on the same column led to; node 0 if there is none."""
        led_by = self.by_child(self.columns, LEAF)
        found = np.zeros(len(self.splits), dtype=np.int64)
        seeking, nodes = np.arange(len(self.splits)), self.splits
        while len(seeking):
            same = led_by[nodes] == self.columns[seeking]
            found[seeking[same]] = nodes[same]
            going_on = ~same & (nodes >= self.tree_count)
            seeking, nodes = seeking[going_on], self.parents[nodes[going_on]]
        return self.by_child(found, 0)

    @cached_property
    def widths(self) -> Ints:
        """[node]: how many distinct columns its path tests."""
        new = (self.previous == 0).astype(np.int64)
        new[: self.tree_count] = 0
        return self.downward(np.add, new)

    @cached_property
    def column_shares(self) -> Floats:
        """[node]: the product of the shares at those splits on its path that test its parent's column."""
        return self.downward(np.multiply, self.shares.copy(), self.previous).clip(_LEAST_SHARE)

    def parts(self, groups: Ints) -> Iterator["Forest"]:
        """A forest for each group of trees, in the order of the groups' numbers."""

        def by_group(array: NDArray[Any], owners: Ints) -> list[NDArray[Any]]:
            order = np.argsort(owners, kind="stable")
            return np.split(array[order], owners[order].searchsorted(np.unique(groups)[1:]))

        nodes = groups[self.trees]
        return map(
            Forest,
            by_group(self.tests, nodes),
            by_group(self.columns, nodes[self.splits]),
            by_group(self.left_shares, nodes[self.splits]),
            by_group(self.values, nodes[self.leaves]),
            by_group(self.classes, groups),
        )

    @cached_property
    def _steps(self) -> tuple[Ints, Ints]:
        """[node]: its first child, where a leaf is its own; and its place among the leaves."""
        first_children = np.arange(len(self.tests))
        first_children[self.splits] = self.first_children
        return first_children, np.cumsum(self.tests == LEAF) - 1

    def reached_values(self, go_right: Callable[[Ints], Mask], rows: int) -> Floats:
        """[row, tree, output]. `go_right` takes tests as [row, tree], and is false of `LEAF`."""
        first_children, leaf_places = self._steps
        nodes = np.arange(self.tree_count)[None].repeat(rows, axis=0)
        for _ in self.levels:
            nodes = first_children.take(nodes) + go_right(self.tests.take(nodes))
        return self.values.take(leaf_places.take(nodes), axis=0)


def sums_by_row(bins: Ints, amounts: Floats, count: int) -> Floats:
    """[row, bin]. Each row's amounts are added in their order, so its sums are the same in any batch."""
    rows = len(amounts)
    if rows > 1:
        bins = np.add.outer(count * np.arange(rows), bins)
    sums: Floats = np.bincount(bins.ravel(), amounts.ravel(), rows * count).astype(np.float64, copy=False)
    return sums.reshape(rows, count)


def row_blocks(count: int, cells_per_row: int) -> list[slice]:
    """Blocks whose working arrays stay in the processor's cache, unless one row's do not."""
    step = 1 + BLOCK_CELLS // (cells_per_row + 1)
    return [slice(start, start + step) for start in range(0, count, step)]
