"""Path-dependent TreeSHAP (Lundberg et al., 2020), in two exact forms.

Take a leaf with the value v. For each column j on its path, let z_j be the product of the training shares at
the splits on j, and s_j be 1 if the record follows them all, else 0. With f_j(t) = s_j t + z_j (1 - t), the
leaf adds this to the Shapley value of column i:

    v * integral from 0 to 1 of (s_i - z_i) / f_i(t) * product of all f_j(t) dt

The integrand is a polynomial, so Gauss-Legendre quadrature gives it exactly. `Tables` hold the result for
every s, as in Fast TreeSHAP (Yang, 2021). `Sweep` shares the products among a tree's leaves, as in Linear
TreeShap (Yu et al., 2022), and needs memory only in proportion to the nodes.
"""

import math
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whyso.models.ensemble.forest import BLOCK_CELLS, LEAF, NUMPY_CALL, Forest, row_blocks, sums_by_row
from whyso.schema import Floats, Ints, Mask

MAX_TABLE_CELLS = 2**23
_MAX_TABLE_WIDTH = 12
_SWEPT_CELLS = 2**17
# The groups of the trees that are not swept.
_TABLED, _WITHOUT_SPLITS = -1, -2


class TreeShap:
    """Trees get tables while these fit, the narrowest first. The rest are swept, a few at a time.

    `places` holds each column's feature, counted among the model's `features`.
    """

    def __init__(self, forest: Forest, places: Ints, classes: int, features: int) -> None:
        self._forest, self._places, self._shape = forest, places, (classes, features)
        widths, nodes = np.zeros(forest.tree_count, dtype=np.int64), np.bincount(forest.trees)
        np.maximum.at(widths, forest.trees, forest.widths)
        order = np.argsort(widths, kind="stable")
        tabled, self.table_cells = _tabled_trees(forest, widths, order)
        swept = order[((widths > 0) & ~tabled)[order]]
        self._groups = np.where(tabled, _TABLED, _WITHOUT_SPLITS)
        self._groups[swept] = (nodes * _point_count(widths))[swept].cumsum() // _SWEPT_CELLS
        # A group has a cell for each node, and for each point that its last and widest tree needs.
        lasts = np.flatnonzero(np.diff(self._groups[swept], append=-1))
        cells = np.diff(nodes[swept].cumsum()[lasts], prepend=0) * _point_count(widths[swept[lasts]])
        self.largest_array = int(cells.max(initial=0))
        outputs = forest.values.shape[1]
        self._row_work = float(
            nodes[tabled].sum() * (3 + widths[tabled].max(initial=0) / 2)
            + ((4 + 3 * outputs) * cells + outputs * classes * features).sum()
        )
        self._calls: int = (len(forest.levels) + 1) * (3 + len(cells) * (4 + 4 * outputs))
        self._block_rows = BLOCK_CELLS / (self.largest_array + 1) + 1

    def work(self, rows: int) -> float:
        return rows * self._row_work + math.ceil(rows / self._block_rows) * self._calls * NUMPY_CALL

    @cached_property
    def _parts(self) -> list["Tables | Sweep"]:
        parts = zip(np.unique(self._groups).tolist(), self._forest.parts(self._groups), strict=True)
        return [
            (Tables if group == _TABLED else Sweep)(part, self._places, *self._shape)
            for group, part in parts
            if group != _WITHOUT_SPLITS
        ]

    def terms(self, right: Mask) -> Floats:
        """[row, class, feature], from whether each row goes right at each test."""
        sums = np.zeros((len(right), self._shape[0] * self._shape[1]))
        for part in self._parts:
            for block in row_blocks(len(right), part.cells_per_row):
                sums[block] += part.sums(right[block])
        return sums.reshape(len(right), *self._shape)


def _tabled_trees(forest: Forest, widths: Ints, order: Ints) -> tuple[Mask, int]:
    """Also returns the size of their table."""
    twigs = forest.splits[_twigs(forest)]
    keys = 2.0 ** (forest.widths[twigs] + 1)
    cells = np.empty(forest.tree_count)
    cells[order] = np.bincount(forest.trees[twigs], keys, forest.tree_count)[order].cumsum() * widths[order]
    fitting = (cells <= MAX_TABLE_CELLS) & (widths > 0) & (widths <= _MAX_TABLE_WIDTH)
    fitting &= forest.values.shape[1] == 1
    return fitting, int(cells[fitting].max(initial=0))


def _twigs(forest: Forest) -> Ints:
    """The places of the splits that have a leaf as a child."""
    return np.flatnonzero((forest.tests[forest.tree_count :] == LEAF).reshape(-1, 2).any(axis=1))


def _point_count(widths: Ints) -> Ints:
    return (widths + 1) // 2


@cache
def _quadrature(width: int) -> tuple[Floats, Floats]:
    """Points and weights on [0, 1] that are exact for paths of up to `width` columns."""
    points, weights = np.polynomial.legendre.leggauss((width + 1) // 2)
    return (points + 1) / 2, weights / 2


class Tables:
    """Each column on a path has a slot. A split's key has a bit for the side that the record takes there,
    and above it one for each slot in whose column the record has left the path. For each key, a twig has a
    line in the table: what its leaves add to each slot.
    """

    def __init__(self, forest: Forest, places: Ints, classes: int, features: int) -> None:
        slots = forest.downward(
            np.add, np.where(forest.previous == 0, forest.widths[forest.parents], 0), forest.previous
        )
        self._tests, self._twigs = forest.tests[forest.splits], _twigs(forest)
        self._above = forest.splits.searchsorted(forest.parents[forest.splits])
        self._is_right = (forest.splits - forest.tree_count) % 2 == 1
        self._bits = np.where(forest.splits < forest.tree_count, 0, 2 << slots[forest.splits]).astype("u2")
        self._levels = list(map(forest.splits_above, forest.levels[1:]))
        key_counts = 2 << forest.widths[forest.splits[self._twigs]]
        self._starts = key_counts.cumsum() - key_counts
        self._table = np.zeros((key_counts.sum(), forest.widths.max()))
        firsts = forest.first_children[self._twigs]
        for width in np.unique(forest.widths[firsts]).tolist():
            alike = np.flatnonzero(forest.widths[firsts] == width)
            for block in row_blocks(len(alike), width << width):
                own, keys = alike[block], np.arange(2 << width)
                wanted = keys < key_counts[own, None]
                lines = sum(_lines(forest, slots, firsts[own] + side, side, width) for side in (0, 1))
                self._table[(self._starts[own, None] + keys)[wanted], :width] = np.asarray(lines)[wanted]
        owners = _by_slot(
            forest, slots, firsts, forest.by_child(places[forest.columns], 0), forest.widths.max()
        )
        bins = (forest.classes[forest.trees[firsts]] * features + owners).ravel()
        # The slots in use, sorted by class and feature: adding up runs is quicker than scattering.
        used = np.flatnonzero(np.arange(owners.shape[1]) < forest.widths[firsts, None])
        self._order = used[np.argsort(bins[used], kind="stable")]
        self._bins, self._runs = np.unique(bins[self._order], return_index=True)
        self._count, self.cells_per_row = classes * features, len(bins)

    def sums(self, right: Mask) -> Floats:
        right = right.take(self._tests, axis=1)
        keys = (right.take(self._above, axis=1) ^ self._is_right) * self._bits
        for level in self._levels:
            keys[:, level] |= keys.take(self._above[level], axis=1)
        keys |= right
        lines = self._table.take(keys.take(self._twigs, axis=1) + self._starts, axis=0)
        slots = lines.reshape(len(right), -1).take(self._order, axis=1)
        sums = np.zeros((len(right), self._count))
        sums[:, self._bins] = np.add.reduceat(slots, self._runs, axis=1)
        return sums


def _by_slot(forest: Forest, slots: Ints, nodes: Ints, by_node: NDArray[Any], width: int) -> NDArray[Any]:
    """[node, slot]: the entry of the lowest node on each path that has the slot."""
    lowest, paths = np.zeros((len(nodes), width), dtype=np.int64), np.arange(len(nodes))
    while len(nodes):
        lowest[paths, slots[nodes]] = np.maximum(lowest[paths, slots[nodes]], nodes)
        below_root = forest.parents[nodes] >= forest.tree_count
        paths, nodes = paths[below_root], forest.parents[nodes[below_root]]
    return by_node[lowest]


def _lines(forest: Forest, slots: Ints, children: Ints, side: int, width: int) -> Floats:
    """[child, key of its parent, slot]. A child that is no leaf has the value 0."""
    t, weights = _quadrature(width)
    z = _by_slot(forest, slots, children, forest.column_shares, width)[:, :, None]
    strayed, followed = z * (1 - t), z * (1 - t) + t
    # [child, set of slots in which the record strays, point]
    products = forest.node_values[0, children, None, None] * weights
    for slot in range(width):
        products = np.hstack([products * followed[:, None, slot], products * strayed[:, None, slot]])
    strays = np.arange(1 << width)[:, None] >> np.arange(width) & 1
    if_followed = products @ ((1 - z) / followed).swapaxes(1, 2)
    lines = np.where(strays, products @ (-1 / (1 - t))[:, None], if_followed)
    keys = np.arange(2 << width)
    sets = keys >> 1 | (keys & 1 ^ side) << slots[children, None]
    by_key: Floats = lines[np.arange(len(children))[:, None], sets]
    return by_key


class Sweep:
    """Goes down the trees with the products, and up with their sums over the leaves below each node. A
    node then credits its parent's column, less what the previous node on that column has credited.
    """

    def __init__(self, forest: Forest, places: Ints, classes: int, features: int) -> None:
        self._forest, self._count = forest, classes * features
        self._points, self._weights = _quadrature(forest.widths.max())
        self._tests = forest.tests[forest.splits]
        self._bins = forest.classes[forest.trees].T * features + forest.by_child(places[forest.columns], 0)
        self.cells_per_row = len(forest.tests) * len(self._points)

    def sums(self, right: Mask) -> Floats:
        forest, t, z = self._forest, self._points[:, None], self._forest.column_shares
        follows = np.ones((len(right), 1, len(z)), dtype=bool)
        follows[:, 0, forest.tree_count + 1 :: 2] = right = right.take(self._tests, axis=1)
        follows[:, 0, forest.tree_count :: 2] = ~right
        gaps = forest.downward(np.logical_and, follows, forest.previous) - z
        factors = gaps * t  # [row, point, node]
        factors += z
        products = factors / factors.take(forest.previous, axis=-1)
        forest.downward(np.multiply, products)
        credits = np.divide(gaps, factors, out=factors)
        credits -= credits.take(forest.previous, axis=-1)
        sums = np.zeros((len(right), self._count))
        for values, bins in zip(forest.node_values, self._bins, strict=True):
            below = forest.upward(np.add, products * values)
            below *= credits
            sums += sums_by_row(bins, self._weights @ below, self._count)
        return sums
